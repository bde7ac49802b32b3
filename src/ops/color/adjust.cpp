// The operators that mix the channels of each pixel within one colour space.

#include <pixloom/color.hpp>

#include "core/color.hpp"
#include "fused/resample.hpp"
#include "ops/color/rules.hpp"
#include "ops/color/spaces.hpp"
#include "ops/derive.hpp"
#include "ops/kind.hpp"
#include "ops/values/planning.hpp"

namespace pixloom::ops {
namespace {

using core::require;
using pixel::ColorOp;
using pixel::Op;

void check(const ReorderChannels& how) {
  const Dims& shape = how.order.shape();
  require(!shape.empty() && shape.back() <= pixel::max_channels,
          "reorder_channels: order has the shape ", shape,
          " but must be (C) or (N, C), with C from 1 to 4");
}

void plan(const ReorderChannels& how, Plan& plan) {
  const OrderRule rule{plan.format.channels, static_cast<int>(how.order.shape().back())};
  for (const double index : how.order.values()) {
    require(index < rule.source_channels, "reorder_channels: order has ", index, " but image ",
            plan.image, " has ", rule.source_channels, " channels");
  }
  Op op{.kind = Op::Kind::shuffle, .dtype = plan.format.dtype};
  if (is_constant(how.order, 1)) {
    const Values order = on_host(how.order, 1);
    pixel::Constants constants{};
    rule(&order, 0, constants);
    for (int c = 0; c < rule.target_channels; ++c)
      op.from[c] = static_cast<std::uint8_t>(constants.b[c]);
    plan.compute(op, rule.target_channels);
  } else {
    compute(plan, op, rule.target_channels, rule, {{&how.order, 1}});
  }
  plan.format.color.reset();
}

void check(const ColorTwist& how) {
  const Dims& shape = how.matrix.shape();
  require(shape.size() >= 2 && shape.end()[-2] == 3 && (shape.back() == 3 || shape.back() == 4),
          "color_twist: matrix has the shape ", shape,
          " but must be (3, 4) or (3, 3), or that for each image");
}

void plan(const ColorTwist& how, Plan& plan) {
  plan.require_channels({3, 4});
  if (!pixel::is_pixel_type(plan.format.dtype)) return twist_in_double(plan, how.matrix);
  compute(plan, color_op(ColorOp::twist, plan.format.dtype), plan.format.channels,
          TwistRule{static_cast<int>(how.matrix.shape().back())}, {{&how.matrix, 2}});
}

void check_like(const char* op, Like like) {
  require(fused::is_opencv(like) || like == Like::pillow, op, ": like is ", like,
          " but must be opencv or pillow");
}

// `nudge` makes rounding a byte to the nearest give what the reference's own rounding does.
void plan_alpha(Plan& plan, ColorOp variant, Like like, float nudge) {
  plan.require_channels({2, 4});
  plan.require_pixel_type();
  const DType dtype = plan.format.dtype;
  Op op = color_op(variant, dtype);
  op.a = {{white_of(dtype), dtype == DType::uint8 ? nudge : 0, like == Like::pillow ? 1.F : 0.F}};
  const bool is_gray = plan.format.channels == 2;
  if (is_gray) plan.compute({.dtype = dtype, .from = {{0, 0, 0, 1}}}, 4);
  plan.compute(op, 4);
  if (is_gray) plan.compute({.dtype = dtype, .from = {{0, 3}}}, 2);
}

void check(const PremultiplyAlpha& how) { check_like("premultiply_alpha", how.like); }
void check(const UnpremultiplyAlpha& how) { check_like("unpremultiply_alpha", how.like); }

// Pillow rounds to the nearest, and OpenCV up from 127 / 255.
void plan(const PremultiplyAlpha& how, Plan& plan) {
  plan_alpha(plan, ColorOp::premultiply, how.like, how.like == Like::pillow ? 0 : 1.F / 255);
}

// Pillow rounds down, and OpenCV halves up.
void plan(const UnpremultiplyAlpha& how, Plan& plan) {
  plan_alpha(plan, ColorOp::unpremultiply, how.like,
             (how.like == Like::pillow ? -0.5F : 0) + 0x1p-10F);
}

// Empty for gray, which has nothing to adjust.
std::optional<Op> adjustment(ColorOp variant, const Plan& plan) {
  plan.require_pixel_type();
  Op op = color_op(variant, plan.format.dtype, is_blue_first(plan));
  op.a[3] = pixel::is_float(op.dtype) ? 0 : 1;
  return plan.format.channels < 3 ? std::nullopt : std::optional(op);
}

void plan(const AdjustHue& how, Plan& plan) {
  std::optional<Op> op = adjustment(ColorOp::hue, plan);
  if (!op) return;
  const double white = white_of(op->dtype);
  op->a[1] = static_cast<float>(1 / white);
  // torchvision gives each integer an equal share of the floats from 0 to 1.
  op->a[2] = pixel::is_float(op->dtype) ? 1 : static_cast<float>(white + 0.999);
  compute(plan, *op, plan.format.channels, HueRule{}, {{&how.factor}});
}

void plan(const AdjustSaturation& how, Plan& plan) {
  std::optional<Op> op = adjustment(ColorOp::saturation, plan);
  if (!op) return;
  op->a[2] = white_of(op->dtype);
  compute(plan, *op, plan.format.channels, SaturationRule{}, {{&how.factor}});
}

}  // namespace

bool is_blue_first(const Plan& plan) {
  const Color color = plan.format.color.value_or(Color::rgb);
  require(core::is_direct(color), plan.op, ": image ", plan.image, " is ", color,
          "; convert_color it to rgb or bgr first");
  return core::is_blue_first(color);
}

PIXLOOM_STEP(ReorderChannels,
             "Channel `i` of the result is channel `order[i]`, or 0 if that is negative.\n\n"
             "order: 1 to 4 indices, or that many for each image. The result has no colour tag.",
             PIXLOOM_FIELD(order).required().positional().ranks(1, 2).whole());

PIXLOOM_STEP(ColorTwist,
             "The first three channels become `matrix @ (c0, c1, c2, 1)`. A fourth is copied.\n\n"
             "matrix: (3, 4) or, without offsets, (3, 3); or one for each image.",
             PIXLOOM_FIELD(matrix).required().positional().ranks(2, 3));

PIXLOOM_STEP(PremultiplyAlpha,
             "Multiplies the other channels by the last of 2 or 4.\n\n"
             "like: whose rounding of bytes, opencv or pillow.",
             PIXLOOM_FIELD(like));

PIXLOOM_STEP(UnpremultiplyAlpha,
             "Divides the other channels by the last of 2 or 4.\n\n"
             "like: opencv, which makes transparent pixels 0, or pillow, which leaves them.",
             PIXLOOM_FIELD(like));

PIXLOOM_STEP(AdjustHue, "Adds `factor` turns, from -0.5 to 0.5, to the hue, as torchvision does.",
             PIXLOOM_FIELD(factor).required().positional().within(-0.5, 0.5));

PIXLOOM_STEP(AdjustSaturation,
             "Blends with gray as torchvision does: a `factor` of 0 is gray, and 1 the image.",
             PIXLOOM_FIELD(factor).required().positional().at_least(0));

}  // namespace pixloom::ops
