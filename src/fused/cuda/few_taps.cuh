#pragma once

#include "fused/cuda/quads.cuh"

// The arithmetic of the samplers on bytes, where an axis has at most four taps. Each gives the bits
// of evaluate.hpp in the fewest instructions.

namespace pixloom::fused::gpu {

/// The four bytes that start `at % 4` bytes into `low`.
__device__ __forceinline__ unsigned bytes_from(unsigned low, unsigned high, unsigned at) {
  unsigned joined;
  asm("prmt.b32.f4e %0, %1, %2, %3;" : "=r"(joined) : "r"(low), "r"(high), "r"(at));
  return joined;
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
    return halves(__byte_perm(words[0], words[1], 0x40), __byte_perm(words[2], words[3], 0x40));
  }

  __device__ __forceinline__ unsigned byte(int tap, int c) const {
    const int at = ByChannel ? 4 * c + tap : tap * C + c;
    return __byte_perm(words[at / 4], 0, 0x4440 | at % 4);
  }
};

/// The results along x of the last `T` rows.
template <int T>
struct LastRows {
  int values[T];

  __device__ __forceinline__ void push(int value) {
#pragma unroll
    for (int k = 1; k < T; ++k) values[k - 1] = values[k];
    values[T - 1] = value;
  }
};

/// `across` and `down` turn a table's weights into the form that `along_x` and `along_y` take. The
/// latter's result is rounded, but not yet clamped.
template <Sampler S>
struct FewTaps;

// A whole number's bits are a denormal float, and a multiply-add that rounds down leaves a whole
// number of that kind: that is each of `blend_rows`'s truncations, at the full rate.
template <>
struct FewTaps<Sampler::linear> {
  static constexpr int taps = 2;
  using Rows = LastRows<taps>;

  __device__ static unsigned across(int4 w) { return halves(w.x, w.y); }
  __device__ static float2 down(int4 w) { return {w.x * 0x1p-20F, w.y * 0x1p-20F}; }
  template <class Inputs>
  __device__ static int along_x(const Inputs& in, int c, unsigned weights) {
    return in.template add<false>(0, c, weights, 0) & ~15;
  }
  __device__ static int along_y(const Rows& rows, float2 w) {
    const float top = __fmaf_rd(__int_as_float(rows.values[0]), w.x, __int_as_float(2));
    return __float_as_int(__fmaf_rd(__int_as_float(rows.values[1]), w.y, top)) >> 2;
  }
};

template <>
struct FewTaps<Sampler::polynomial> {
  static constexpr int taps = 4;
  using Rows = LastRows<taps>;

  __device__ static uint2 across(int4 w) { return {halves(w.x, w.y), halves(w.z, w.w)}; }
  __device__ static int4 down(int4 w) { return w; }
  template <class Inputs>
  __device__ static int along_x(const Inputs& in, int c, uint2 w) {
    return in.template add<true>(1, c, w.y, in.template add<true>(0, c, w.x, 0));
  }
  __device__ static int along_y(const Rows& rows, int4 w) {
    const auto term = [&](int i, unsigned weight) { return rows.values[i] * weight; };
    const unsigned sum = (1 << 21) + term(0, w.x) + term(1, w.y) + term(2, w.z) + term(3, w.w);
    return static_cast<int>(sum) >> 22;
  }
};

// A 22-bit weight is a signed upper and an unsigned lower half. The results along x are bytes, so
// four rows are one word, and both axes work alike.
template <>
struct FewTaps<Sampler::antialias> {
  static constexpr int taps = 4;
  struct Rows {
    unsigned bytes;

    __device__ __forceinline__ void push(int value) {
      bytes = __byte_perm(bytes, __vimin_s32_relu(value, 255), 0x4321);
    }
  };

  __device__ static uint4 across(int4 w) {
    return {halves(w.x, w.y), halves(w.z, w.w), halves(w.x >> 16, w.y >> 16),
            halves(w.z >> 16, w.w >> 16)};
  }
  __device__ static uint4 down(int4 w) { return across(w); }
  template <class Inputs>
  __device__ static int along_x(const Inputs& in, int c, uint4 w) {
    const int upper = in.template add<true>(1, c, w.w, in.template add<true>(0, c, w.z, 1 << 5));
    return in.template add<false>(1, c, w.y, in.template add<false>(0, c, w.x, upper << 16)) >> 22;
  }
  __device__ static int along_y(const Rows& rows, uint4 w) {
    return along_x(Taps<1>{{rows.bytes}}, 0, w);
  }
};

// A byte's bits are a denormal float too. With weights 2^126 times as large, every product and sum
// is the reference's times 2^-23, and has its rounding. No weight is as large as 4.
template <>
struct FewTaps<Sampler::real> {
  static constexpr int taps = 4;
  using Rows = LastRows<taps>;

  __device__ static float4 across(int4 weights) {
    const float4 w = down(weights);
    return {w.x * 0x1p126F, w.y * 0x1p126F, w.z * 0x1p126F, w.w * 0x1p126F};
  }
  __device__ static float4 down(int4 w) { return pixel::bits_as<float4>(w); }
  template <class Inputs>
  __device__ static int along_x(const Inputs& in, int c, float4 w) {
    const auto tap = [&](int i) { return __uint_as_float(in.byte(i, c)); };
    return __float_as_int(tap(0) * w.x + tap(1) * w.y + tap(2) * w.z + tap(3) * w.w);
  }
  __device__ static int along_y(const Rows& rows, float4 w) {
    const auto tap = [&](int i) { return __int_as_float(rows.values[i]); };
    // A negative sum keeps its sign bit, and so is clamped to 0.
    return __float_as_int((tap(0) * w.x + tap(1) * w.y + tap(2) * w.z + tap(3) * w.w) * 0x1p-126F);
  }
};

/// An entry of either coding, whose inputs follow each other.
template <Sampler S>
__device__ __forceinline__ Entry entry_of(const Axis& axis, int output) {
  Entry entry(axis.entry(output));
  if constexpr (S == Sampler::linear) {
    // An edge row that is named twice stands for itself and for the one beyond it.
    const bool twice = entry.count == entry.first && __ldg(axis.entry(output) + 3) != 0;
    entry.count = twice ? 2 : entry.count - entry.first + 1;
    if (twice && entry.first == 0) entry.first = -1;
  }
  return entry;
}

/// A pixel with `value(c)` in each byte, clamped.
template <int C, class Value>
__device__ __forceinline__ unsigned pack_pixel(const Value& value) {
  if constexpr (C == 1) return pack_clamped(value(0), 0);
  if constexpr (C == 3) return pack_clamped(value(0), value(1), pack_clamped(value(2), 0));
  if constexpr (C == 4) return pack_clamped(value(0), value(1), pack_clamped(value(2), value(3)));
}

}  // namespace pixloom::fused::gpu
