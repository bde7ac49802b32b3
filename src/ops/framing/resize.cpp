// The operators that resize.

#include <algorithm>
#include <cmath>
#include <pixloom/framing.hpp>
#include <utility>

#include "core/names.hpp"
#include "fused/resample.hpp"
#include "ops/kind.hpp"
#include "pixel/random.hpp"

namespace pixloom {
PIXLOOM_NAMES(SizeRule, "size_rule", "torchvision", "detr");
}

namespace pixloom::ops {
namespace {

using core::require;
using std::int64_t;

void check_filter(const char* op, Filter filter, Like like) {
  if (fused::has_filter(like, filter)) return;
  std::string allowed;
  for (const std::string_view name : names<Filter>()) {
    if (fused::has_filter(like, parse<Filter>(name))) core::add_word(allowed, name);
  }
  core::fail(op, ": ", like, " has no filter ", filter, "; it has ", allowed);
}

void check_region(const Resize& how) {
  require_shape("resize", "region", how.region, {4});
  require(how.box_format.has_value(), "resize: region needs a box_format, xywh or xyxy");
  require(how.width && how.height, "resize: region needs both width and height");
  require(how.filter != Filter::area, "resize: area takes no region; Pillow's box filter does");
}

void check(const Resize& how) {
  const int ways = static_cast<int>(how.width || how.height) +
                   static_cast<int>(how.shorter.has_value()) +
                   static_cast<int>(how.longer.has_value());
  require(ways == 1, "resize: give width and height, or one of width, height, shorter and longer");
  require(!how.size_rule || how.max_size, "resize: size_rule only goes with max_size");
  if (how.max_size) {
    require(how.shorter.has_value(), "resize: max_size only goes with shorter");
    require(*how.max_size >= *how.shorter, "resize: max_size = ", *how.max_size,
            " is less than shorter = ", *how.shorter);
  }
  check_filter("resize", how.filter, how.like);
  if (how.grow_filter) check_filter("resize", *how.grow_filter, how.like);
  if (fused::is_opencv(how.like)) {
    require(!how.antialias.value_or(false), "resize: ", how.like,
            " cannot antialias; use its area filter, or like pillow or torchvision");
    require(!how.grow_filter, "resize: ", how.like,
            " has one filter for both axes; grow_filter needs like pillow or torchvision");
  }
  if (how.region) check_region(how);
  require(how.region || !how.box_format, "resize: box_format only goes with region");
}

void plan(const Resize& how, Plan& plan) {
  fused::Pass& pass = plan.resize(how.filter, how.like);
  pass.has_grow_filter = how.grow_filter.has_value();
  pass.grow_filter = how.grow_filter.value_or(how.filter);
  pass.antialias = how.antialias.value_or(true);
  pass.has_alpha = how.premultiply;
}

bool sizes_vary(const Resize& how) { return is_per_image(how.width) || is_per_image(how.height); }
bool varies(const Resize& how) { return sizes_vary(how) || is_per_image(how.region, 1); }
bool fixes_size(const Resize& how) { return how.width && how.height && !sizes_vary(how); }

Motion move_region(const Resize& how, const Site& site) {
  const double* box = &how.region.values()[is_per_image(how.region, 1) ? 4 * site.image : 0];
  // Returns whether the axis is mirrored.
  const auto read = [&](int axis, int side, float& low, float& high) {
    low = static_cast<float>(box[axis]);
    high = static_cast<float>(box[axis + 2] + (how.box_format == BoxFormat::xywh ? box[axis] : 0));
    const bool mirrors = low > high;
    if (mirrors) std::swap(low, high);
    require(low < high && high > 0 && low < static_cast<float>(side), "resize: the region spans ",
            axis == 0 ? "x" : "y", " = ", low, " to ", high, ", which has nothing of the ",
            site.size.width, "x", site.size.height, " image ", site.image);
    return mirrors;
  };
  Motion motion = site.resized(site.side(how.width, 0), site.side(how.height, 0));
  motion.mirror_x = read(0, site.size.width, motion.region.left, motion.region.right);
  motion.mirror_y = read(1, site.size.height, motion.region.top, motion.region.bottom);
  return motion;
}

// The shorter and the longer side. The doubles matter: they may leave the longer one pixel short.
std::pair<int64_t, int64_t> detr_sides(const Resize& how, double short_in, double long_in) {
  auto exact = static_cast<double>(*how.shorter);
  const auto limit = static_cast<double>(*how.max_size);
  if (long_in / short_in * exact > limit) exact = limit * short_in / long_in;
  const double shorter = std::nearbyint(exact);
  return {shorter, shorter == short_in ? long_in : exact * long_in / short_in};
}

Motion move(const Resize& how, const Site& site) {
  if (how.region) return move_region(how, site);
  const int64_t w = site.size.width;
  const int64_t h = site.size.height;
  if (how.width || how.height) {
    const int64_t width = site.side(how.width, 0);
    const int64_t height = site.side(how.height, 0);
    return site.resized(how.width ? width : height * w / h, how.height ? height : width * h / w);
  }
  const int64_t short_in = std::min(w, h);
  const int64_t long_in = std::max(w, h);
  int64_t longer = how.longer.value_or(0);
  int64_t shorter = how.shorter.value_or(longer * short_in / long_in);
  if (how.shorter) longer = shorter * long_in / short_in;
  if (how.size_rule == SizeRule::detr) {
    std::tie(shorter, longer) = detr_sides(how, short_in, long_in);
  } else if (how.max_size && longer > *how.max_size) {
    shorter = *how.max_size * shorter / longer;
    longer = *how.max_size;
  }
  return w <= h ? site.resized(shorter, longer) : site.resized(longer, shorter);
}

void check(const Letterbox& how) { check_filter("letterbox", how.filter, how.like); }

void plan(const Letterbox& how, Plan& plan) {
  plan.resize(how.filter, how.like);
  plan.pad(Border::constant, how.fill);
}

bool fixes_size(const Letterbox& /*how*/) { return true; }

Motion move(const Letterbox& how, const Site& site) {
  const Size in = site.size;
  const double ratio = std::min(static_cast<double>(how.width) / in.width,
                                static_cast<double>(how.height) / in.height);
  Motion motion = site.resized(std::llrint(in.width * ratio), std::llrint(in.height * ratio));
  motion.size = site.sized(how.width, how.height);
  motion.x = -((motion.size.width - motion.resized.width) / 2);
  motion.y = -((motion.size.height - motion.resized.height) / 2);
  return motion;
}

void check(const CropResize& how) { check_filter("crop_resize", how.filter, how.like); }

void plan(const CropResize& how, Plan& plan) {
  plan.resize(how.filter, how.like, how.box_format);
  plan.pad(Border::constant, how.fill);  // an empty box is all padding
}

bool fixes_size(const CropResize& /*how*/) { return true; }

Motion move(const CropResize& how, const Site& site) { return site.resized(how.width, how.height); }

void check(const RandomResizedCrop& how) {
  const auto check_range = [](const char* name, double least, double most) {
    require(least > 0 && least <= most, "random_resized_crop: min_", name, " = ", least,
            " must be above 0 and at most max_", name, " = ", most);
  };
  check_range("scale", how.min_scale, how.max_scale);
  check_range("ratio", how.min_ratio, how.max_ratio);
  check_filter("random_resized_crop", how.filter, how.like);
}

void plan(const RandomResizedCrop& how, Plan& plan) { plan.resize(how.filter, how.like); }
bool varies(const RandomResizedCrop& /*how*/) { return true; }
bool fixes_size(const RandomResizedCrop& /*how*/) { return true; }

// SplitMix64. Unlike the standard library's distributions, it draws the same everywhere.
class Draws {
 public:
  Draws(std::initializer_list<int64_t> keys) {
    for (const int64_t key : keys) state_ = next() ^ static_cast<std::uint64_t>(key);
  }

  double between(double low, double high) {
    return low + (high - low) * (static_cast<double>(next() >> 11) * 0x1p-53);
  }

 private:
  std::uint64_t next() {
    return pixel::split_mix(std::exchange(state_, state_ + pixel::split_mix_step));
  }

  std::uint64_t state_ = 0;
};

Region crop_of(double x, double y, double width, double height) {
  const auto left = static_cast<float>(std::floor(x));
  const auto top = static_cast<float>(std::floor(y));
  return {left, top, left + static_cast<float>(width), top + static_cast<float>(height), true};
}

// Ten tries for a box that fits, then the largest in the middle whose ratio is allowed.
Region draw_crop(const RandomResizedCrop& how, const Site& site) {
  const double w = site.size.width;
  const double h = site.size.height;
  Draws draws{how.seed, site.seed, site.image};
  for (int attempt = 0; attempt < 10; ++attempt) {
    const double area = w * h * draws.between(how.min_scale, how.max_scale);
    const double ratio = std::exp(draws.between(std::log(how.min_ratio), std::log(how.max_ratio)));
    const double width = std::rint(std::sqrt(area * ratio));
    const double height = std::rint(std::sqrt(area / ratio));
    if (width < 1 || width > w || height < 1 || height > h) continue;
    const double y = draws.between(0, h - height + 1);
    return crop_of(draws.between(0, w - width + 1), y, width, height);
  }
  const double width = std::clamp(std::rint(h * how.max_ratio), 1.0, w);
  const double height = std::clamp(std::rint(w / how.min_ratio), 1.0, h);
  return crop_of((w - width) / 2, (h - height) / 2, width, height);
}

Motion move(const RandomResizedCrop& how, const Site& site) {
  Motion motion = site.resized(how.width, how.height);
  motion.region = draw_crop(how, site);
  return motion;
}

}  // namespace

PIXLOOM_STEP(
    Resize,
    "Resizes with the pixels of the reference `like`.\n\n"
    "Give `width` and `height`, or one of `width`, `height`, `shorter` and `longer`: then the\n"
    "other side keeps the aspect ratio and rounds down. With `shorter`, `max_size` limits the\n"
    "longer side. Each image of a list may have its own `width` and `height`.\n\n"
    "filter: nearest, nearest_exact, linear, cubic, lanczos; for OpenCV also area, and for\n"
    "    Pillow box and hamming; for all but OpenCV also catmull_rom and gaussian.\n"
    "like: opencv, opencv5, pillow, torchvision or torchvision_v1.\n"
    "region: the part to resize, (4) or (N, 4) as `box_format` says, like Pillow's `box`.\n"
    "antialias: False keeps Pillow's and torchvision's filters from widening.\n"
    "grow_filter: another filter for the axes that do not shrink.\n"
    "premultiply: whether Pillow takes the last of 2 or 4 channels as alpha.\n"
    "size_rule: whose rounding once `max_size` applies: torchvision (the default) or detr.",
    PIXLOOM_FIELD(width).side(), PIXLOOM_FIELD(height).side(), PIXLOOM_FIELD(shorter),
    PIXLOOM_FIELD(longer), PIXLOOM_FIELD(max_size), PIXLOOM_FIELD(filter), PIXLOOM_FIELD(like),
    PIXLOOM_FIELD(region).on_host().ranks(1, 2).within(-max_side, max_side),
    PIXLOOM_FIELD(box_format), PIXLOOM_FIELD(antialias), PIXLOOM_FIELD(grow_filter),
    PIXLOOM_FIELD(premultiply), PIXLOOM_FIELD(size_rule));

PIXLOOM_STEP(
    RandomResizedCrop,
    "Crops a random box, drawn as torchvision does, and resizes it.\n\n"
    "The scales bound the box's share of the area, and the ratios its width over its height.\n"
    "The box depends on the image's size, its place in the call, `seed` and the `seed` of a\n"
    "pipeline's call. `Pipeline.geometry` gives it.",
    PIXLOOM_FIELD(width).required(), PIXLOOM_FIELD(height).required(), PIXLOOM_FIELD(min_scale),
    PIXLOOM_FIELD(max_scale), PIXLOOM_FIELD(min_ratio), PIXLOOM_FIELD(max_ratio),
    PIXLOOM_FIELD(seed).seed(), PIXLOOM_FIELD(filter), PIXLOOM_FIELD(like));

PIXLOOM_STEP(Letterbox,
             "Scales by the smaller ratio, rounds the size, and centres the image on `fill`.\n\n"
             "`Pipeline.geometry` maps boxes back.",
             PIXLOOM_FIELD(width).required(), PIXLOOM_FIELD(height).required(), PIXLOOM_FIELD(fill),
             PIXLOOM_FIELD(filter), PIXLOOM_FIELD(like));

PIXLOOM_STEP(
    CropResize,
    "Cuts each of N boxes out of one image and resizes it. The result has a leading N.\n\n"
    "The boxes are (N, 4) as `box_format` says (xywh or xyxy), on the host or the device. Each\n"
    "is rounded outward to whole pixels and clipped; an empty or non-finite one gives `fill`.",
    PIXLOOM_FIELD(box_format).required(), PIXLOOM_FIELD(width).required(),
    PIXLOOM_FIELD(height).required(), PIXLOOM_FIELD(filter), PIXLOOM_FIELD(like),
    PIXLOOM_FIELD(fill));

}  // namespace pixloom::ops
