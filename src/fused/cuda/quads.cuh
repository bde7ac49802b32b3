#pragma once

#include <cmath>

#include "fused/cuda/writer.cuh"

// What the resize kernels on bytes share: a table's entries, and taps in groups of four, called
// quads.

namespace pixloom::fused::gpu {

/// No `outputs` in a row have more inputs than this.
inline int inputs_of(int outputs, double ratio, int taps) {
  return static_cast<int>(std::ceil((outputs - 1) * ratio)) + taps + 2;
}

/// Inputs `low` to `high`, both included.
struct Reach {
  int low;
  int high;

  __device__ __forceinline__ Reach with(const Reach& other) const {
    return {min(low, other.low), max(high, other.high)};
  }
  /// Joins those of the lanes that differ in the bits `from` to `to`.
  __device__ __forceinline__ Reach across_lanes(int from, int to) const {
    Reach all = *this;
#pragma unroll
    for (int apart = from; apart <= to; apart *= 2) {
      all = all.with({__shfl_xor_sync(whole_warp, all.low, apart),
                      __shfl_xor_sync(whole_warp, all.high, apart)});
    }
    return all;
  }
};

/// One entry of a table.
class Entry {
 public:
  __device__ __forceinline__ explicit Entry(const int* words)
      : first(__ldg(words)), count(__ldg(words + 1)), weights_(words + pixel::Table::header) {}

  /// The weights of the four inputs from `from` on; 0 for those that the entry lacks.
  __device__ __forceinline__ int4 quad(int from) const {
    const int tap = from - first;
    const int* at = weights_ + tap;
    const auto weight = [&](int i) {
      return static_cast<unsigned>(tap + i) < count ? __ldg(at + i) : 0;
    };
    return {weight(0), weight(1), weight(2), weight(3)};
  }

  /// Its source columns.
  __device__ __forceinline__ Reach reach(const Window& view) const {
    const int one = view.inner(first);
    const int other = view.inner(first + count - 1);
    return {min(one, other), max(one, other)};
  }

  /// The source column at which `quads` of them hold the taps. Near the right edge they start
  /// early, so that they stay within the view.
  __device__ __forceinline__ int start(const Window& view, int quads) const {
    const int rightmost = max(view.first, view.first + view.step * (view.count - 1));
    return min(min(view.inner(first), view.inner(first + count - 1)), rightmost + 1 - 4 * quads);
  }

  /// The weights of the four source columns from `column` on.
  __device__ __forceinline__ int4 quad_at(const Window& view, int column) const {
    const bool mirrors = view.step < 0;
    const int4 w = quad(view.begin + view.step * (column - view.first) - (mirrors ? 3 : 0));
    return mirrors ? int4{w.w, w.z, w.y, w.x} : w;
  }

  int first;
  int count;

 private:
  const int* weights_;
};

/// Four weights, each split into its low, middle and signed high byte.
struct Weights {
  unsigned low;
  unsigned middle;
  unsigned high;
};

__device__ __forceinline__ Weights split(int4 w) {
  const unsigned a = __byte_perm(w.x, w.y, 0x5140);
  const unsigned b = __byte_perm(w.z, w.w, 0x5140);
  return {__byte_perm(a, b, 0x5410), __byte_perm(a, b, 0x7632),
          __byte_perm(__byte_perm(w.x, w.y, 0x62), __byte_perm(w.z, w.w, 0x62), 0x5410)};
}

/// The low 16 bits of each, in one word.
__device__ __forceinline__ unsigned halves(int first, int second) {
  return __byte_perm(first, second, 0x5410);
}

/// One row's inputs of an output: pixels side by side, or a word for each channel.
template <int C, bool ByChannel = C == 1>
struct Taps {
  static constexpr int channels = C;
  unsigned words[4];

  /// Adds taps `2 * half` and the next, times a pair of weights.
  template <bool Signed>
  __device__ __forceinline__ int add(int half, int c, unsigned weights, int sum) const {
    const int at = 2 * half * C + c / 2 * 2;
    const unsigned two_channels = (C << 4 | 1 << 8 | (C + 1) << 12) + at % 4 * 0x1111;
    const unsigned bytes =
        ByChannel ? words[c] : __byte_perm(words[at / 4], words[at / 4 + 1], two_channels);
    const bool upper = ByChannel ? half == 1 : c % 2 == 1;
    if constexpr (!Signed) {
      const auto start = static_cast<unsigned>(sum);
      return upper ? __dp2a_hi(weights, bytes, start) : __dp2a_lo(weights, bytes, start);
    } else if (upper) {
      asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
    } else {
      asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(weights), "r"(bytes));
    }
    return sum;
  }

  /// The first pixel, with a channel in each byte.
  __device__ __forceinline__ unsigned first() const {
    if (!ByChannel || C == 1) return words[0];
    return low_bytes(words[0], words[1], words[2], words[3]);
  }

  __device__ __forceinline__ unsigned byte(int tap, int c) const {
    const int at = ByChannel ? 4 * c + tap : tap * C + c;
    return __byte_perm(words[at / 4], 0, 0x4440 | at % 4);
  }
};

/// A pixel with `value(c)` in each byte, clamped.
template <int C, class Value>
__device__ __forceinline__ unsigned pack_pixel(const Value& value) {
  if constexpr (C == 1) return pack_clamped(value(0), 0);
  if constexpr (C == 3) return pack_clamped(value(0), value(1), pack_clamped(value(2), 0));
  if constexpr (C == 4) return pack_clamped(value(0), value(1), pack_clamped(value(2), value(3)));
}

/// `pixel::premultiply` of a pixel's three colours by its fourth byte.
__device__ __forceinline__ unsigned premultiply(unsigned pixel) {
  const auto weigh = [&](unsigned two) {
    const unsigned products = two * (pixel >> 24) + 0x800080;
    return products + __byte_perm(products, 0, 0x4341);
  };
  return __byte_perm(weigh(pixel & 0xff00ff), weigh(__byte_perm(pixel, 0xff00, 0x4541)), 0x7351);
}

/// `pixel::unpremultiply` of them. A byte's bits are a denormal float, whose product with a factor
/// that errs slightly upwards, rounded down, is the quotient.
__device__ __forceinline__ unsigned unpremultiply(unsigned pixel) {
  const unsigned alpha = pixel >> 24;
  const float factor = __fdividef(255.001F, static_cast<float>(alpha == 0 ? 255 : alpha));
  const auto color = [&](int c) {
    return __float_as_int(__fmul_rd(__uint_as_float(__byte_perm(pixel, 0, 0x4440 | c)), factor));
  };
  return pack_clamped(color(0), color(1), pack_clamped(color(2), alpha));
}

/// The source rows of a view. Quads may reach past its ends, where they get the nearest row.
class Rows {
 public:
  __device__ __forceinline__ explicit Rows(const Window& view) : view_(view) {}
  __device__ __forceinline__ unsigned operator[](int row) const {
    return view_.first + view_.step * pixel::clamp(row - view_.begin, 0, view_.count - 1);
  }

 private:
  Window view_;
};

/// A tile's rows in the order of the source, which under a flip is from the bottom up.
struct Walk {
  __device__ __forceinline__ Walk(const Job& job, int begin, int end)
      : count(end - begin),
        step(job.y.place.step),
        first_y(step > 0 ? begin : end - 1),
        first_output(job.y.place.inner(first_y)) {}

  /// Writes `sample(i)` for each row `i` of the walk, in order.
  template <class Sample>
  __device__ __forceinline__ void write(const Writer& writer, Sample sample) const {
    for (int group = 0; group < count; group += rows_at_once) {
      int rows[rows_at_once];
      Pixels pixels = {};
#pragma unroll
      for (int i = 0; i < rows_at_once; ++i) rows[i] = first_y + min(group + i, count - 1) * step;
#pragma unroll 1
      for (int i = group; i < group + rows_at_once; ++i) {
#pragma unroll
        for (int k = 1; k < rows_at_once; ++k) pixels[k - 1] = pixels[k];
        if (i < count) pixels[rows_at_once - 1] = sample(i);
      }
      writer.write(rows, pixels);
    }
  }

  int count;
  int step;
  int first_y;
  int first_output;
};

}  // namespace pixloom::fused::gpu
