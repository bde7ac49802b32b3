#pragma once

#include "pixel/numeric.hpp"

// Resize tables. For each output position of an axis, a table has one entry of `stride()` words:
//
//   Coding::pair   first input, second input, their weights
//   otherwise      first input, the number of inputs, their weights, zeros
//
// All of a reference's quirks in placing and rounding weights live here, so the kernels are plain
// sums. docs/exactness.md describes them.

namespace pixloom::pixel {

/// Where an output takes its inputs, and with what weights.
enum class Kernel : std::uint8_t {
  nearest_opencv,
  nearest_opencv4_exact,
  nearest_running,  ///< Pillow's, and OpenCV 5's exact one
  nearest_center,   ///< Pillow's for 16 bits
  nearest_torch,
  nearest_torch_small,  ///< PyTorch's exact one for small images, which rounds once less
  nearest_torch_exact,
  linear,
  linear_area,  ///< OpenCV's area when an axis grows
  cubic,
  lanczos4,
  area,
  block,  ///< whole cells with a weight of 1
  // Pillow's filters, which widen when shrinking.
  wide_box,
  wide_linear,
  wide_hamming,
  wide_cubic,
  wide_lanczos,
  wide_gaussian,
  torch_cubic,  ///< PyTorch's without antialiasing: a = -0.75, and the edge repeats
};

/// How weights are stored.
enum class Coding : std::uint8_t {
  pair,           ///< two weights of 11 bits; outside the image the edge pixel gets both
  pair_vertical,  ///< the same, but the edge row is named twice, which truncates differently
  pair_gathered,  ///< vertical, for an input that holds just the two rows of each output in turn
  fixed11,
  fixed22,
  fixed16,  ///< rounded to as many bits as keep the axis's largest within 16, then scaled to 22
  real,     ///< float
};

struct Table {
  static constexpr int header = 2;

  Kernel kernel = Kernel::nearest_opencv;
  Coding coding = Coding::pair;
  /// Whether a wide filter does widen.
  bool widens = true;
  int in = 0;
  int out = 0;
  /// If they differ, the outputs span these edges and not all inputs. They may lie outside.
  float low = 0;
  float high = 0;

  bool operator==(const Table&) const = default;

  PIXLOOM_HD bool is_nearest() const { return kernel <= Kernel::nearest_torch_exact; }
  PIXLOOM_HD bool is_wide() const { return kernel >= Kernel::wide_box; }
  PIXLOOM_HD bool is_pair() const { return coding <= Coding::pair_gathered; }
  PIXLOOM_HD bool has_region() const { return low != high; }
  PIXLOOM_HD bool is_unchanged() const { return in == out && !has_region(); }
  /// Pillow subtracts in float.
  PIXLOOM_HD double length() const { return has_region() ? high - low : static_cast<double>(in); }
  PIXLOOM_HD double ratio() const { return length() / out; }
  /// OpenCV's ratio, which can differ in the last bit.
  PIXLOOM_HD double inverted_ratio() const { return 1 / (out / length()); }
  PIXLOOM_HD double widening() const { return widens ? max(ratio(), 1.0) : 1; }

  /// How far a wide filter reaches to each side, in inputs.
  PIXLOOM_HD double reach() const {
    const double radius = kernel == Kernel::wide_box                                      ? 0.5
                          : kernel == Kernel::wide_cubic || kernel == Kernel::torch_cubic ? 2
                          : kernel == Kernel::wide_lanczos                                ? 3
                                                                                          : 1;
    return radius * widening();
  }

  /// No entry has more inputs than this.
  PIXLOOM_HD int taps() const {
    if (is_pair()) return 2;
    if (is_nearest()) return 1;
    const int whole = (in + out - 1) / out;
    switch (kernel) {
      case Kernel::linear:
      case Kernel::linear_area: return min(2, in);
      case Kernel::cubic: return min(4, in);
      case Kernel::lanczos4: return min(8, in);
      case Kernel::block: return whole;
      case Kernel::area: return min(whole + 1, in);
      case Kernel::wide_box: return min(static_cast<int>(ceil(widening())) + 1, in);
      // A further input could only lie at the very end of the filter, where it is 0.
      default: return min(static_cast<int>(ceil(2 * reach() - 1e-9)), in);
    }
  }
  PIXLOOM_HD int stride() const { return header + taps(); }
  PIXLOOM_HD std::int64_t words() const { return static_cast<std::int64_t>(stride()) * out; }
};

/// Keys's cubic at the four inputs around a place that is `t` past the second, in OpenCV's
/// arithmetic.
PIXLOOM_HD void cubic_weights(float a, float t, float* weights) {
  const auto near = [a](float x) { return ((a + 2) * x - (a + 3)) * x * x + 1; };
  weights[0] = ((a * (t + 1) - 5 * a) * (t + 1) + 8 * a) * (t + 1) - 4 * a;
  weights[1] = near(t);
  weights[2] = near(1 - t);
  weights[3] = 1 - weights[0] - weights[1] - weights[2];
}

namespace detail {

inline constexpr double pi = 3.14159265358979323846;

// An input and the fraction of the way to the next.
struct Position {
  int index;
  float fraction;
};

PIXLOOM_HD Position opencv_position(const Table& table, int d) {
  if (table.kernel == Kernel::linear_area) {
    const int index = static_cast<int>(floor(d * table.inverted_ratio()));
    const auto past =
        static_cast<float>((d + 1) - (index + 1) * (static_cast<double>(table.out) / table.in));
    return {index, past <= 0 ? 0.F : past - floorf(past)};
  }
  const auto at = static_cast<float>((d + 0.5) * table.inverted_ratio() - 0.5 + table.low);
  return {static_cast<int>(floorf(at)), at - floorf(at)};
}

// `running` is Pillow's position, which is a sum and not a product.
PIXLOOM_HD int nearest_index(const Table& table, int d, double running) {
  const float torch_ratio = static_cast<float>(table.length()) / static_cast<float>(table.out);
  switch (table.kernel) {
    case Kernel::nearest_opencv: return static_cast<int>(d * table.inverted_ratio() + table.low);
    case Kernel::nearest_opencv4_exact: {
      const std::int64_t step = (std::int64_t{65536} * table.in + table.out / 2) / table.out;
      return static_cast<int>(max<std::int64_t>(step * d + step / 2 - table.in % 2, 0) >> 16);
    }
    case Kernel::nearest_center: return static_cast<int>((d + 0.5) * table.ratio() + table.low);
    case Kernel::nearest_torch:
      return static_cast<int>(static_cast<float>(d) * torch_ratio + table.low);
    case Kernel::nearest_torch_small:
      return static_cast<int>(static_cast<float>((d + 0.5) * torch_ratio) + table.low);
    case Kernel::nearest_torch_exact:
      return static_cast<int>(static_cast<float>((d + 0.5) * torch_ratio - 0.5) + 0.5F + table.low);
    default: return static_cast<int>(running);
  }
}

// OpenCV's interpolating kernels, in its float arithmetic. Returns the number of weights.
PIXLOOM_HD int opencv_weights(Kernel kernel, float t, float* weights) {
  if (kernel == Kernel::cubic) {
    cubic_weights(-0.75F, t, weights);
    return 4;
  }
  if (kernel == Kernel::lanczos4) {
    // sin(pi x) has one magnitude at all eight taps, so it cancels and only its sign is kept.
    float total = 0;
    for (int i = 0; i < 8; ++i) {
      const float distance = t + 3 - static_cast<float>(i);
      const double angle = -distance * pi * 0.25;
      const double window = sin(-(t + 3) * pi * 0.25 + i * (pi * 0.25));
      weights[i] = fabsf(distance) < 1e-6F
                       ? 1e30F
                       : static_cast<float>((i % 2 == 0 ? window : -window) / (angle * angle));
      total += weights[i];
    }
    for (int i = 0; i < 8; ++i) weights[i] *= 1 / total;
    return 8;
  }
  weights[0] = 1 - t;
  weights[1] = t;
  return 2;
}

PIXLOOM_HD double sinc(double x) { return x == 0 ? 1 : sin(x * pi) / (x * pi); }

// exp(-x) for x from 0 to 4. The host's and the device's own differ in the last bit.
PIXLOOM_HD double decay(double x) {
  double growth = 1;
  for (int term = 32; term > 0; --term) growth = 1 + growth * x / term;
  return 1 / growth;
}

PIXLOOM_HD_LARGE double wide_filter(Kernel kernel, double signed_x) {
  const double x = fabs(signed_x);
  switch (kernel) {
    case Kernel::wide_box: return signed_x > -0.5 && signed_x <= 0.5 ? 1 : 0;
    case Kernel::wide_linear: return x < 1 ? 1 - x : 0;
    // Pillow's constants are floats, so they do not quite add up to 1.
    case Kernel::wide_hamming:
      return x == 0 ? 1 : x < 1 ? sinc(x) * (0.54F + 0.46F * cos(x * pi)) : 0;
    case Kernel::wide_cubic:
      return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
    case Kernel::torch_cubic:
      return x < 1   ? (1.25 * x - 2.25) * x * x + 1
             : x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.75
                     : 0;
    // It ends with a step, so rounding must not decide about an input that lies just there.
    case Kernel::wide_gaussian: return x < 1 - 1e-7 ? decay(4 * x * x) : 0;
    default: return x < 3 ? sinc(x) * sinc(x / 3) : 0;
  }
}

// The inputs of one output under a wide filter, cut off at the image's edge and renormalised.
struct WideSpan {
  PIXLOOM_HD WideSpan(const Table& table, int d)
      : kernel(table.kernel),
        last(table.in - 1),
        centre(clamp(table.low + (d + 0.5) * table.ratio(), 1e-9, table.in - 1e-7)),
        narrowing(1 / table.widening()),
        begin(max(static_cast<int>(centre - table.reach() + 0.5), 0)),
        end(min(static_cast<int>(centre + table.reach() + 0.5), table.in)) {
    for (int x = begin; x < end; ++x) total += raw(x);
    if (total == 0) total = 1;
    while (end - begin > 1 && fabs(raw(begin)) < 1e-8) ++begin;
    while (end - begin > 1 && fabs(raw(end - 1)) < 1e-8) --end;
  }
  PIXLOOM_HD double filter(int x) const {
    return wide_filter(kernel, (x - centre + 0.5) * narrowing);
  }
  PIXLOOM_HD double raw(int x) const {
    double sum = filter(x);
    for (int beyond = 1; kernel == Kernel::torch_cubic && beyond <= 2; ++beyond) {
      sum += (x == 0 ? filter(-beyond) : 0) + (x == last ? filter(last + beyond) : 0);
    }
    return sum;
  }
  PIXLOOM_HD double weight(int x) const { return raw(x) / total; }

  Kernel kernel;
  int last;
  double centre;  // just inside the image, if a region leaves that
  double narrowing;
  int begin;
  int end;
  double total = 0;
};

PIXLOOM_HD int eleven_bits(float weight) { return static_cast<int>(rintf(weight * 2048)); }

PIXLOOM_HD void nearest_entry(const Table& table, int index, int* entry) {
  entry[0] = clamp(index, 0, table.in - 1);
  entry[1] = table.is_pair() ? entry[0] : 1;
  entry[2] = table.coding == Coding::real     ? bits_as<int>(1.F)
             : table.coding > Coding::fixed11 ? 1 << 22
                                              : 1 << 11;
}

PIXLOOM_HD void pair_entry(const Table& table, int d, int* entry) {
  auto [index, fraction] = opencv_position(table, d);
  if (table.coding == Coding::pair && (index < 0 || index >= table.in - 1)) fraction = 0;
  entry[0] = clamp(index, 0, table.in - 1);
  entry[2] = eleven_bits(1 - fraction);
  entry[3] = eleven_bits(fraction);
  entry[1] = entry[3] == 0 ? entry[0] : clamp(index + 1, 0, table.in - 1);  // spares reading a row
}

// Taps outside the image repeat its edge, so their weights go to the edge's.
PIXLOOM_HD void opencv_entry(const Table& table, int d, int* entry) {
  const Position position = opencv_position(table, d);
  float weights[8];
  const int count = opencv_weights(table.kernel, position.fraction, weights);
  const int start = position.index + 1 - count / 2;
  entry[0] = clamp(start, 0, table.in - 1);
  for (int i = 0; i < count; ++i) {
    const int tap = clamp(start + i, 0, table.in - 1) - entry[0];
    int& word = entry[Table::header + tap];
    word = table.coding == Coding::real ? bits_as<int>(bits_as<float>(word) + weights[i])
                                        : word + eleven_bits(weights[i]);
    entry[1] = tap + 1;
  }
}

// Each input weighs its share of the output's cell; OpenCV drops slivers.
PIXLOOM_HD void area_entry(const Table& table, int d, int* entry) {
  const double ratio = table.inverted_ratio();
  const double left = d * ratio;
  const double right = left + ratio;
  const double cell = min(ratio, table.in - left);
  const int end = min(static_cast<int>(floor(right)), table.in - 1);
  const int begin = min(static_cast<int>(ceil(left)), end);
  const bool has_left = begin - left > 1e-3;
  entry[0] = has_left ? begin - 1 : begin;
  const auto add = [&](double share) {
    entry[Table::header + entry[1]++] = bits_as<int>(static_cast<float>(share / cell));
  };
  if (has_left) add(begin - left);
  for (int x = begin; x < end; ++x) add(1);
  if (right - end > 1e-3) add(min(min(right - end, 1.0), cell));
}

PIXLOOM_HD void wide_entry(const Table& table, int d, int bits, int taps, int* entry) {
  const WideSpan span(table, d);
  entry[0] = span.begin;
  entry[1] = min(span.end - span.begin, taps);
  for (int i = 0; i < entry[1]; ++i) {
    const double weight = span.weight(span.begin + i);
    const double scaled = weight * (1 << bits);
    entry[Table::header + i] =
        table.coding == Coding::real
            ? bits_as<int>(static_cast<float>(weight))
            : static_cast<int>(scaled + (scaled < 0 ? -0.5 : 0.5)) * (1 << (22 - bits));
  }
}

}  // namespace detail

/// The fraction bits that entries `begin` to `end` allow. The table's is the least over its parts.
PIXLOOM_HD_LARGE int precision(const Table& table, int begin, int end) {
  if (table.coding != Coding::fixed16 || !table.is_wide()) return 22;
  double largest = 0;
  for (int d = begin; d < end; ++d) {
    const detail::WideSpan span(table, d);
    for (int x = span.begin; x < span.end; ++x) largest = max(largest, span.weight(x));
  }
  int bits = 0;
  while (bits < 22 && static_cast<int>(0.5 + largest * (2 << bits)) < (1 << 15)) ++bits;
  return bits;
}

/// Writes entries `begin` to `end` of the table that starts at `words`.
PIXLOOM_HD_LARGE void fill_table(const Table& table, int bits, int begin, int end, int* words) {
  const int taps = table.taps();
  const double ratio = table.ratio();
  double running = table.low + ratio / 2;
  if (table.kernel == Kernel::nearest_running) {
    for (int d = 0; d < begin; ++d) running += ratio;
  }
  for (int d = begin; d < end; ++d, running += ratio) {
    int* entry = words + static_cast<std::int64_t>(d) * (Table::header + taps);
    for (int i = 0; i < Table::header + taps; ++i) entry[i] = 0;
    if (table.is_nearest()) {
      detail::nearest_entry(table, detail::nearest_index(table, d, running), entry);
    } else if (table.is_pair()) {
      detail::pair_entry(table, d, entry);
    } else if (table.is_wide()) {
      detail::wide_entry(table, d, bits, taps, entry);
    } else if (table.kernel == Kernel::area) {
      detail::area_entry(table, d, entry);
    } else if (table.kernel == Kernel::block) {
      entry[0] = d * taps;
      entry[1] = taps;
      for (int i = 0; i < taps; ++i) entry[Table::header + i] = 1;
    } else {
      detail::opencv_entry(table, d, entry);
    }
    if (table.coding == Coding::pair_gathered) {
      entry[0] = 2 * d;
      entry[1] = 2 * d + 1;
    }
  }
}

}  // namespace pixloom::pixel
