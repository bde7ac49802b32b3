#pragma once

#include <span>

#include "ops/constants.hpp"
#include "pixel/any_type.hpp"
#include "pixel/tone_ops.hpp"

struct CUstream_st;

namespace pixloom::ops {

/// Arithmetic on each value of an image of any dtype, for the host and the device. It is the rule
/// that makes the constants of a pass's operation, and it defines the routine that takes over, in
/// double, where a pass cannot.
struct Formula {
  /// With its arguments. The first three give `(x * a - b) * c * scale + offset`.
  enum class Kind : std::uint8_t {
    cast,
    standardize,          ///< mean, factor
    brightness_contrast,  ///< brightness, contrast, offset, center
    threshold,            ///< level, value
    noise,                ///< mean, sigma
    lookup,               ///< table
    twist,                ///< matrix
  };
  struct Terms {
    double a = 1;
    double b = 0;
    double c = 1;
    double d = 0;
  };

  Kind kind = Kind::cast;
  DType source = DType::uint8;
  DType target = DType::uint8;
  int channels = 0;
  /// `pixel::ThresholdPicks`, `pixel::Noise`, or the columns of a matrix.
  int variant = 0;
  double scale = 1;
  double offset = 0;
  /// Of standardize: how many of H, W and C each argument has, and whether those vary over H or W.
  int ranks[2] = {};
  bool varies = false;
  /// Of standardize, if it is given a deviation instead of a factor.
  bool divides = false;
  double epsilon = 0;
  /// Of a threshold: whether its level is its value too, and the levels if it measures them, four
  /// for each image.
  bool truncates = false;
  const float* levels = nullptr;
  std::uint64_t key = 0;

  /// Then the routine rounds each step to float32, as a pass would.
  PIXLOOM_HD bool is_narrow() const {
    return pixel::is_pixel_type(source) && pixel::is_pixel_type(target);
  }

  PIXLOOM_HD double factor_of(double given) const {
    return divides ? 1 / sqrt(given * given + epsilon) : given;
  }

  /// Argument `index` of standardize, with the dimensions (N, H, W, C).
  PIXLOOM_HD Values broadcast(const Values* arguments, int index) const {
    Values values = arguments[index];
    for (int rank = ranks[index]; rank < 3; ++rank) {
      values.strides[3] = values.strides[2];
      values.strides[2] = values.strides[1];
      values.strides[1] = 0;
    }
    return values;
  }

  PIXLOOM_HD Terms terms(const Values* arguments, pixel::Where at, int c) const {
    const auto argument = [&](int index) { return arguments[index](at.image, c); };
    const double white = pixel::white_of(source);
    const bool is_integer = !pixel::is_float(source);
    switch (kind) {
      case Kind::standardize:
        return {1, broadcast(arguments, 0)(at.image, at.y, at.x, c),
                factor_of(broadcast(arguments, 1)(at.image, at.y, at.x, c))};
      case Kind::brightness_contrast: {
        const double center = arguments[3].given ? argument(3) : is_integer ? ceil(white / 2) : 0.5;
        return {argument(0) * argument(1),
                0 - (argument(2) + argument(0) * center * (1 - argument(1)))};
      }
      case Kind::threshold: {
        double level = levels != nullptr ? levels[at.image * std::int64_t{4} + c] : argument(0);
        if (is_integer) level = floor(level);
        const double value = truncates ? level : arguments[1].given ? argument(1) : white;
        return {level, is_integer ? rint(value) : value, static_cast<double>(variant)};
      }
      case Kind::noise: return {argument(0), argument(1)};
      case Kind::twist: {
        if (c == 3) return {};
        const Values& m = arguments[0];
        return {m(at.image, c, 0), m(at.image, c, 1), m(at.image, c, 2),
                variant == 4 ? m(at.image, c, 3) : 0};
      }
      default: return {};
    }
  }

  /// As the rule of `Derive`.
  PIXLOOM_HD void operator()(const Values* arguments, std::int64_t image,
                             pixel::Constants& out) const {
    for (int c = 0; c < pixel::max_channels; ++c) {
      const Terms own =
          terms(arguments, {.image = static_cast<int>(image)}, pixel::min(c, channels - 1));
      out.a[c] = static_cast<float>(own.a);
      out.b[c] = static_cast<float>(own.b);
      out.c[c] = static_cast<float>(own.c);
    }
  }

  /// The first three kinds, with each step rounded to `T`. Subtracting a negated offset keeps the
  /// sign of a zero.
  template <class T>
  PIXLOOM_HD T line(double x, double a, double b, double c) const {
    const T centred = static_cast<T>(x) * static_cast<T>(a) - static_cast<T>(b);
    return centred * static_cast<T>(c) * static_cast<T>(scale) - static_cast<T>(0 - offset);
  }

  PIXLOOM_HD static double twisted(const Terms& row, double first, double second, double third) {
    return row.a * first + row.b * second + row.c * third + row.d;
  }

  /// Computes and stores channel `c` of one pixel, whose terms are `own`.
  PIXLOOM_HD void evaluate(const Values* arguments, const Terms& own, const Task& task, int x,
                           int y, int c) const {
    const std::int64_t first = std::int64_t{x} * channels;
    const auto load = [&](int channel) {
      return pixel::load_number(source, task.source.line(y) + (first + channel) * size_of(source));
    };
    double value = load(c);
    if (kind <= Kind::brightness_contrast) {
      value = is_narrow() ? line<float>(value, own.a, own.b, own.c)
                          : line<double>(value, own.a, own.b, own.c);
    } else if (kind == Kind::threshold) {
      value = pixel::threshold(value, own.a, own.b, variant);
    } else if (kind == Kind::noise) {
      const pixel::Pixel z = pixel::normal_deviates(key, {x, y, task.image});
      value = pixel::add_noise<double>(
          value, own.a, own.b, z.pick((variant & pixel::Noise::gray) != 0 ? 0 : c), variant);
    } else if (kind == Kind::lookup) {
      value = arguments[0](task.image, static_cast<int>(value), c);
    } else if (c < 3) {
      value = twisted(own, load(0), load(1), load(2));
    }
    pixel::store_number(target, task.target.line(y) + (first + c) * size_of(target), value);
  }
};

/// A formula with its arguments, in the memory of the device that does the work.
struct BoundFormula {
  Formula formula;
  Values arguments[4];
};

void run_formula_on_cpu(const BoundFormula& bound, std::span<const Task> tasks);
void run_formula_on_gpu(const BoundFormula& bound, const TaskList& tasks, CUstream_st* stream);

}  // namespace pixloom::ops
