// The operators that crop, pad, mirror and rearrange.

#include <pixloom/framing.hpp>

#include "core/text.hpp"
#include "ops/kind.hpp"

namespace pixloom::ops {
namespace {

using core::require;
using std::int64_t;

void plan(const Crop& /*how*/, Plan& plan) { plan.frame(); }
bool fixes_size(const Crop& /*how*/) { return true; }

Motion move(const Crop& how, const Site& site) {
  require(how.x + how.width <= site.size.width, "crop: x + width = ", how.x + how.width,
          " exceeds the width ", site.size.width, " of image ", site.image);
  require(how.y + how.height <= site.size.height, "crop: y + height = ", how.y + how.height,
          " exceeds the height ", site.size.height, " of image ", site.image);
  return site.framed(how.x, how.y, how.width, how.height);
}

void plan(const CenterCrop& how, Plan& plan) {
  if (how.fill) {
    plan.pad(Border::constant, *how.fill);
  } else {
    plan.frame();
  }
}

bool fixes_size(const CenterCrop& /*how*/) { return true; }

Motion move(const CenterCrop& how, const Site& site) {
  const Size in = site.size;
  require(how.fill || (how.width <= in.width && how.height <= in.height),
          "center_crop: ", how.width, "x", how.height, " exceeds the size ", in.width, "x",
          in.height, " of image ", site.image);
  const bool to_even = how.like == Like::torchvision || how.like == Like::torchvision_v1;
  const auto half = [&](int64_t spare) {
    // torchvision puts an odd row or column of fill last; rounding down puts it first.
    if (spare < 0) return (spare - (to_even ? 0 : 1)) / 2;
    return spare / 2 + (to_even && spare % 4 == 3 ? 1 : 0);
  };
  return site.framed(half(in.width - how.width), half(in.height - how.height), how.width,
                     how.height);
}

void plan(const Pad& how, Plan& plan) { plan.pad(how.border, how.fill); }

Motion move(const Pad& how, const Site& site) {
  return site.framed(-how.left, -how.top, site.size.width + how.left + how.right,
                     site.size.height + how.top + how.bottom);
}

void check(const PadTo& how) {
  require(how.multiple ? !how.width && !how.height : how.width && how.height,
          "pad_to: give width and height, or multiple");
}

void plan(const PadTo& how, Plan& plan) { plan.pad(how.border, how.fill); }
bool fixes_size(const PadTo& how) { return !how.multiple; }

Motion move(const PadTo& how, const Site& site) {
  const Size in = site.size;
  const int64_t width = how.width.value_or(core::round_up(in.width, how.multiple.value_or(1)));
  const int64_t height = how.height.value_or(core::round_up(in.height, how.multiple.value_or(1)));
  require(width >= in.width && height >= in.height, "pad_to: ", width, "x", height,
          " is smaller than the size ", in.width, "x", in.height, " of image ", site.image);
  if (how.anchor == Anchor::top_left) return site.framed(0, 0, width, height);
  return site.framed(-((width - in.width) / 2), -((height - in.height) / 2), width, height);
}

void plan(const Flip& /*how*/, Plan& plan) { plan.frame(); }

Motion move(const Flip& how, const Site& site) {
  return {.resized = site.size,
          .size = site.size,
          .mirror_x = how.direction != Direction::vertical,
          .mirror_y = how.direction != Direction::horizontal};
}

void check(const ToLayout& how) {
  std::string layout = core::capitals(how.layout);
  if (layout.starts_with('N')) layout.erase(0, 1);
  require(layout == "HWC" || layout == "CHW" || layout == "HW", "to_layout: \"", how.layout,
          "\" is not one of HWC, CHW, HW, NHWC, NCHW, NHW");
}

void plan(const ToLayout& how, Plan& plan) {
  const std::string layout = core::capitals(how.layout);
  Format& format = plan.format;
  if (layout.starts_with('N')) plan.add_batch();
  format.order = layout.ends_with("HWC")   ? Order::hwc
                 : layout.ends_with("CHW") ? Order::chw
                                           : Order::hw;
  require(format.order != Order::hw || format.channels == 1, "to_layout: ", layout,
          " has room for 1 channel but image ", plan.image, " has ", format.channels);
}

}  // namespace

PIXLOOM_STEP(Crop,
             "Copies a rectangle, which must lie inside every image. `Tensor.region` gives a view.",
             PIXLOOM_FIELD(x).at_least(0), PIXLOOM_FIELD(y).at_least(0),
             PIXLOOM_FIELD(width).required(), PIXLOOM_FIELD(height).required());

PIXLOOM_STEP(CenterCrop,
             "Copies the middle. The offset rounds down; torchvision rounds halves to even.\n\n"
             "With `fill`, an image that is smaller than the crop is padded instead of refused.",
             PIXLOOM_FIELD(width).required(), PIXLOOM_FIELD(height).required(), PIXLOOM_FIELD(like),
             PIXLOOM_FIELD(fill));

PIXLOOM_STEP(Pad,
             "Adds rows and columns.\n\n"
             "border: constant (`fill`), replicate, reflect, reflect101 or wrap, as in OpenCV.",
             PIXLOOM_FIELD(top).at_least(0), PIXLOOM_FIELD(bottom).at_least(0),
             PIXLOOM_FIELD(left).at_least(0), PIXLOOM_FIELD(right).at_least(0),
             PIXLOOM_FIELD(border), PIXLOOM_FIELD(fill));

PIXLOOM_STEP(PadTo,
             "Pads to `width` by `height`, or to the next `multiple` on both axes.\n\n"
             "anchor: top_left or center. `border` and `fill` are those of `pad`.",
             PIXLOOM_FIELD(width), PIXLOOM_FIELD(height), PIXLOOM_FIELD(multiple),
             PIXLOOM_FIELD(anchor), PIXLOOM_FIELD(border), PIXLOOM_FIELD(fill));

PIXLOOM_STEP(Flip, "Mirrors: horizontal swaps left and right, vertical top and bottom, or both.",
             PIXLOOM_FIELD(direction).required().positional());

PIXLOOM_STEP(ToLayout,
             "Rearranges to HWC, CHW or, for one channel, HW.\n\n"
             "A batch keeps its N; a leading N gives one to a single image.",
             PIXLOOM_FIELD(layout).required().positional());

}  // namespace pixloom::ops
