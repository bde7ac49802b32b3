#include "pipeline/pixel_ops.hpp"

#include "core/check.hpp"
#include "fused/resample.hpp"

namespace pixloom::pipeline {
namespace {

using pixel::Op;
using pixel::Pixel;

Pixel all(double value) {
  const auto narrow = static_cast<float>(value);
  return {{narrow, narrow, narrow, narrow}};
}

// Where red, green, blue and alpha are. Swapping red and blue undoes itself, so for a colour target
// this also says which of them each channel holds.
pixel::Channels<std::uint8_t> places(Color color) {
  switch (color) {
    case Color::gray: return {{0, 0, 0, Op::opaque}};
    case Color::rgb: return {{0, 1, 2, Op::opaque}};
    case Color::bgr: return {{2, 1, 0, Op::opaque}};
    case Color::rgba: return {{0, 1, 2, 3}};
    default: return {{2, 1, 0, 3}};
  }
}

Op gray_op(Color source, Like like, DType dtype) {
  Op op{.kind = Op::Kind::gray_sum, .dtype = dtype, .from = places(source)};
  if (like == Like::torchvision || like == Like::torchvision_v1) {
    if (like == Like::torchvision) op.kind = Op::Kind::gray_fma;
    op.a = {{0.2989F, 0.587F, 0.114F}};
    op.truncate = !pixel::is_float(dtype);
  } else if (dtype == DType::uint8 || dtype == DType::uint16) {
    op.kind = Op::Kind::gray_fixed;
    op.a =
        like == Like::pillow ? Pixel{{19595, 38470, 7471}} : Pixel{{2 * 9798, 2 * 19235, 2 * 3735}};
  } else {
    op.a = {{0.299F, 0.587F, 0.114F}};
  }
  return op;
}

}  // namespace

Pixel per_channel(const char* op, const char* name, const PerChannel& each, int channels) {
  const auto count = std::ssize(each.values);
  core::require(count == 1 || count == channels, op, ": ", name, " has ", count,
                " values but the image has ", channels, channels == 1 ? " channel" : " channels");
  Pixel result = all(each.values[0]);
  for (int c = 1; c < count; ++c) result[c] = static_cast<float>(each.values[c]);
  return result;
}

Op color_op(Color source, Color target, Like like, DType dtype) {
  if (target == Color::gray) return gray_op(source, like, dtype);
  Op op{.kind = Op::Kind::shuffle, .dtype = dtype};
  op.a[0] = pixel::is_float(dtype) ? 1 : pixel::highest(dtype);
  for (int c = 0; c < pixel::max_channels; ++c) {
    const int meaning = places(target)[c];
    op.from[c] = meaning == Op::opaque ? 0 : places(source)[meaning];
  }
  return op;
}

Op normalize_op(const Normalize& how, int channels) {
  Op op{.kind = Op::Kind::affine,
        .dtype = how.dtype,
        .a = all(how.scale),
        .b = per_channel("normalize", "mean", how.mean, channels),
        .c = per_channel("normalize", "std", how.std, channels)};
  if (fused::is_opencv(how.like)) {
    PerChannel factors = how.std;
    for (double& factor : factors.values) factor = how.scale / factor;
    op.a = all(1);
    op.c = per_channel("normalize", "std", factors, channels);
    return op;
  }
  op.divide_by_c = op.c != all(1);
  op.divide_by_a = how.like != Like::torchvision;
  if (op.divide_by_a) op.a = all(1 / how.scale);
  return op;
}

Op cast_op(const Cast& how) {
  // With no offset, b is +0, the one zero whose subtraction keeps the sign of a zero.
  return {.kind = Op::Kind::affine,
          .dtype = how.dtype,
          .a = all(how.scale),
          .b = all(0 - how.offset),
          .c = all(1)};
}

}  // namespace pixloom::pipeline
