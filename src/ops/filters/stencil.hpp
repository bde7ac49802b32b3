#pragma once

#include "ops/task.hpp"

// One application of a filter, as plain data for the host and the device. evaluate.hpp defines what
// it means.

namespace pixloom::ops::filters {

/// The arithmetic that combines a window's pixels. Taps whose weight is 0 are never read.
enum class Method : std::uint8_t {
  // These go along x, then along y. Weights are `width` across, then `height` down.
  weigh,        ///< float sums
  weigh_bytes,  ///< whole, symmetric weights that sum to 256 on each axis; halves round up
  mean,         ///< float sums, in groups of `group_of`; no weights
  mean_bytes,   ///< no weights
  extreme,      ///< no weights
  // Weights are `height` rows of `width`.
  convolve,
  sharpen,  ///< `convolve`, then a blend with the middle pixel
  masked_extreme,
  median,     ///< no weights
  bilateral,  ///< `width` weights, which serve both axes
};

constexpr bool is_separable(Method method) { return method <= Method::extreme; }
/// Whether it picks one of its inputs.
constexpr bool is_selection(Method method) {
  return method == Method::extreme || method == Method::masked_extreme || method == Method::median;
}

/// What can differ between images.
struct Window {
  int width = 1;
  int height = 1;
  /// The anchor.
  int left = 0;
  int top = 0;
  /// Where its weights start in `Stencil::weights`.
  std::int64_t first_weight = 0;
  /// Applied to a float sum.
  float scale = 1;
  float offset = 0;
  /// `sharpen`: the blurred image's share. `bilateral`: the steepness of the colours' `bell`.
  float amount = 0;
  /// A threshold gives `value` where pixel + `lead` > mean.
  int lead = 0;
  int value = 0;

  PIXLOOM_HD int area() const { return width * height; }
};

PIXLOOM_HD int weight_count(Method method, int width, int height) {
  switch (method) {
    case Method::weigh:
    case Method::weigh_bytes: return width + height;
    case Method::convolve:
    case Method::sharpen:
    case Method::masked_extreme: return width * height;
    case Method::bilateral: return width;
    default: return 0;
  }
}

struct Stencil {
  Method method = Method::weigh;
  DType source_type = DType::uint8;
  DType target_type = DType::uint8;
  int channels = 1;
  Border border = Border::constant;
  /// The bits of the source type, by the image's channel.
  pixel::Channels<std::uint32_t> fill{};
  /// Whether an extreme is the greatest value.
  bool largest = false;
  /// Whether the result, a byte, is only a threshold for the source's pixel.
  bool thresholds = false;
  bool inverts = false;

  /// For each image of the call, or null.
  const Picture* guides = nullptr;
  int guide_channels = 0;

  /// For each image of the call; if null, all have `shared`.
  const Window* windows = nullptr;
  Window shared{};
  const float* weights = nullptr;
  /// No window is wider or taller.
  Size most{};
};

/// A stencil on one picture.
struct Job {
  const Stencil& stencil;
  Task task;
  Window window;
  const float* weights;
  Picture guide;

  PIXLOOM_HD Job(const Stencil& all, const Task& one)
      : stencil(all),
        task(one),
        window(all.windows != nullptr ? all.windows[one.image] : all.shared),
        weights(all.weights + window.first_weight),
        guide(all.guides != nullptr ? all.guides[one.image] : Picture{}) {}
};

/// Calls `function` with the method as a constant.
template <int Next = 0, class Function>
void with_method(Method method, const Function& function) {
  constexpr auto next = static_cast<Method>(Next);
  if (method == next) {
    function(std::integral_constant<Method, next>{});
  } else if constexpr (next != Method::bilateral) {
    with_method<Next + 1>(method, function);
  }
}

/// `pixel::value_of`, for int32 too.
PIXLOOM_HD float real_of(DType dtype, std::uint32_t bits) {
  return dtype == DType::int32 ? static_cast<float>(static_cast<std::int32_t>(bits))
                               : pixel::value_of(dtype, bits);
}

/// The bits of the value of `dtype` that is nearest to `value`.
PIXLOOM_HD std::uint32_t nearest_bits(DType dtype, float value) {
  if (dtype != DType::int32) {
    const std::uint32_t bits = pixel::bits_of(dtype, pixel::round_to(dtype, value));
    return bits & (~0U >> (32 - 8 * size_of(dtype)));
  }
  if (value != value) return 0;
  return value >= 0x1p31F ? 0x7fffffff : static_cast<int>(rintf(pixel::max(value, -0x1p31F)));
}

/// Running sums of floats would drift, and carry NaN along. A long side is summed in groups of this
/// many instead, which windows share.
PIXLOOM_HD int group_of(int side) {
  return side < 12 ? 1 : static_cast<int>(sqrtf(static_cast<float>(side)));
}

/// OpenCV's mean of bytes is (sum + this) / area. Where it divides by a power of two in 16 bits,
/// it adds one too many.
PIXLOOM_HD int mean_bias(int area) {
  return area / 2 + (area > 1 && area <= 256 && (area & (area - 1)) == 0 ? 1 : 0);
}
/// Past 16 bits it multiplies floats, so halves go to even.
PIXLOOM_HD bool mean_ties_to_even(int area) { return area > 256 && area % 2 == 0; }

/// The pieces of `bell`, which the SIMD kernel shares.
struct Bell {
  /// Below 2 to this power it is 0, so that no product of three is subnormal.
  static constexpr float least_power = -40;
  /// Adding this rounds to a whole number, which lands in the low bits.
  static constexpr float rounder = 0x1.8p23F;
  static constexpr int degree = 4;
  /// Of the polynomial that is 1 at 0, and otherwise nearest to 2^x between -0.5 and 0.5.
  static constexpr float term(int n) {
    const float terms[] = {1, 0.6931242F, 0.24024099F, 0.055906482F, 0.009582873F};
    return terms[n];
  }
};

/// 2^(steepness * distance^2) within 4e-6, for a steepness that is not positive.
PIXLOOM_HD float bell(float steepness, float distance) {
  const float power = distance * distance * steepness;
  if (!(power > Bell::least_power)) return 0;
  const float rounded = power + Bell::rounder;
  const float fraction = power - (rounded - Bell::rounder);
  float value = Bell::term(Bell::degree);
  PIXLOOM_UNROLL
  for (int n = Bell::degree - 1; n >= 0; --n) value = fmaf(value, fraction, Bell::term(n));
  return pixel::bits_as<float>(pixel::bits_as<std::uint32_t>(value) +
                               (pixel::bits_as<std::uint32_t>(rounded) << 23));
}

/// The weight of tap (x, y) of a bilateral filter whose window has this side; 0 outside the disc.
PIXLOOM_HD float disc_weight(const float* weights, int side, int x, int y) {
  const int radius = side / 2;
  const int square = (x - radius) * (x - radius) + (y - radius) * (y - radius);
  return square <= radius * radius ? weights[x] * weights[y] : 0;
}

}  // namespace pixloom::ops::filters
