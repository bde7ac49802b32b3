#pragma once

#include "fused/cuda/quads.cuh"

// The arithmetic of the samplers on bytes, where an axis has at most four taps. Each gives the bits
// of evaluate.hpp in the fewest instructions.

namespace pixloom::fused::gpu {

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

/// `across` and `down` turn a table's weights into the form that `along_x` and `along_y` take.
template <Sampler S>
struct FewTaps;

// A whole number's bits are a denormal float, and a multiply-add that rounds down leaves a whole
// number of that kind: that is each of `blend_rows`'s truncations, at the full rate.
template <>
struct FewTaps<Sampler::linear> {
  static constexpr int taps = 2;
  using Rows = LastRows<taps>;

  __device__ static unsigned across(int4 w) { return halves(w.x, w.y); }
  __device__ static float2 down(int4 w) { return {w.x * 0x1p-16F, w.y * 0x1p-16F}; }
  template <class Inputs>
  __device__ static int along_x(const Inputs& in, int c, unsigned weights) {
    return __float_as_int(
        __fmul_rd(__int_as_float(in.template add<false>(0, c, weights, 0)), 0x1p-4F));
  }
  __device__ static int along_y(const Rows& rows, float2 w) {
    const float top = __fmaf_rd(__int_as_float(rows.values[0]), w.x, __int_as_float(2));
    return __float_as_int(__fmaf_rd(__int_as_float(rows.values[1]), w.y, top));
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
  __device__ static float added(float sum, const Inputs& in, int c, float4 w) {
    const auto tap = [&](int i) { return __uint_as_float(in.byte(i, c)); };
    return sum + tap(0) * w.x + tap(1) * w.y + tap(2) * w.z + tap(3) * w.w;
  }
  // A negative sum keeps its sign bit, and so is clamped to 0.
  __device__ static int rounded(float sum) { return __float_as_int(sum * 0x1p-126F); }

  template <class Inputs>
  __device__ static int along_x(const Inputs& in, int c, float4 w) {
    return __float_as_int(added(-0.0F, in, c, w));
  }
  __device__ static int along_y(const Rows& rows, float4 w) {
    const auto tap = [&](int i) { return __int_as_float(rows.values[i]); };
    return rounded(tap(0) * w.x + tap(1) * w.y + tap(2) * w.z + tap(3) * w.w);
  }
};

/// The pixel that each channel's `rows` give.
template <Sampler S, int C, class Weights>
__device__ __forceinline__ unsigned pixel_of(const typename FewTaps<S>::Rows (&rows)[C],
                                             Weights w) {
  const auto value = [&](int c) { return FewTaps<S>::along_y(rows[c], w); };
  if constexpr (S != Sampler::linear) return pack_pixel<C>(value);
  // These need no clamp, but have two more bits to lose.
  if constexpr (S == Sampler::linear && C == 1) return value(0) >> 2;
  if constexpr (S == Sampler::linear && C > 1) {
    const auto two = [&](int c) {
      return value(c) * 64U + (c + 1 < C ? value(c + 1) * (64U << 16) : 0);
    };
    return __byte_perm(two(0), two(2), 0x7531);
  }
}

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

}  // namespace pixloom::fused::gpu
