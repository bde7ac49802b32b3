#include "pipeline/motion.hpp"

#include <algorithm>
#include <cmath>

#include "core/check.hpp"
#include "core/strided.hpp"
#include "pipeline/fields.hpp"

namespace pixloom::pipeline {
namespace {

using core::require;
using std::int64_t;

struct Mover {
  const Step& step;
  Size in;
  int64_t image;

  Size sized(int64_t width, int64_t height) const {
    if (width > max_side || height > max_side) {
      core::fail(step_name(step), ": image ", image, " would become ", width, "x", height,
                 ", but no side may exceed ", max_side);
    }
    return {static_cast<int>(std::max<int64_t>(width, 1)),
            static_cast<int>(std::max<int64_t>(height, 1))};
  }
  Motion resized(int64_t width, int64_t height) const {
    const Size size = sized(width, height);
    return {.resized = size, .size = size};
  }
  Motion framed(int64_t x, int64_t y, int64_t width, int64_t height) const {
    return {in, static_cast<int>(x), static_cast<int>(y), sized(width, height)};
  }

  Motion operator()(const Resize& how) const {
    const int64_t w = in.width;
    const int64_t h = in.height;
    if (how.width) return resized(*how.width, how.height.value_or(*how.width * h / w));
    if (how.height) return resized(*how.height * w / h, *how.height);
    const int64_t short_in = std::min(w, h);
    const int64_t long_in = std::max(w, h);
    int64_t longer = how.longer.value_or(0);
    int64_t shorter = how.shorter.value_or(longer * short_in / long_in);
    if (how.shorter) longer = shorter * long_in / short_in;
    if (how.max_size && longer > *how.max_size) {
      shorter = *how.max_size * shorter / longer;
      longer = *how.max_size;
    }
    return w <= h ? resized(shorter, longer) : resized(longer, shorter);
  }

  Motion operator()(const Crop& how) const {
    require(how.x + how.width <= in.width, "crop: x + width = ", how.x + how.width,
            " exceeds the width ", in.width, " of image ", image);
    require(how.y + how.height <= in.height, "crop: y + height = ", how.y + how.height,
            " exceeds the height ", in.height, " of image ", image);
    return framed(how.x, how.y, how.width, how.height);
  }

  Motion operator()(const CenterCrop& how) const {
    require(how.width <= in.width && how.height <= in.height, "center_crop: ", how.width, "x",
            how.height, " exceeds the size ", in.width, "x", in.height, " of image ", image);
    const bool to_even = how.like == Like::torchvision || how.like == Like::torchvision_v1;
    const auto half = [&](int64_t spare) {
      return spare / 2 + (to_even && spare % 4 == 3 ? 1 : 0);
    };
    return framed(half(in.width - how.width), half(in.height - how.height), how.width, how.height);
  }

  Motion operator()(const Letterbox& how) const {
    const double ratio = std::min(static_cast<double>(how.width) / in.width,
                                  static_cast<double>(how.height) / in.height);
    Motion motion = resized(std::llrint(in.width * ratio), std::llrint(in.height * ratio));
    motion.size = sized(how.width, how.height);
    motion.x = -((motion.size.width - motion.resized.width) / 2);
    motion.y = -((motion.size.height - motion.resized.height) / 2);
    return motion;
  }

  Motion operator()(const CropResize& how) const { return resized(how.width, how.height); }

  Motion operator()(const Pad& how) const {
    return framed(-how.left, -how.top, in.width + how.left + how.right,
                  in.height + how.top + how.bottom);
  }

  Motion operator()(const PadTo& how) const {
    const int64_t width = how.width.value_or(core::round_up(in.width, how.multiple.value_or(1)));
    const int64_t height = how.height.value_or(core::round_up(in.height, how.multiple.value_or(1)));
    require(width >= in.width && height >= in.height, "pad_to: ", width, "x", height,
            " is smaller than the size ", in.width, "x", in.height, " of image ", image);
    if (how.anchor == Anchor::top_left) return framed(0, 0, width, height);
    return framed(-((width - in.width) / 2), -((height - in.height) / 2), width, height);
  }

  Motion operator()(const Flip& how) const {
    return {
        in, 0, 0, in, how.direction != Direction::vertical, how.direction != Direction::horizontal};
  }

  template <class PerPixel>
  Motion operator()(const PerPixel& /*how*/) const {
    return {.resized = in, .size = in};
  }
};

}  // namespace

Motion motion_of(const Step& step, Size size, std::int64_t image) {
  return std::visit(Mover{step, size, image}, step);
}

}  // namespace pixloom::pipeline
