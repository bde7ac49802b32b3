#pragma once

#include "cuda/together.cuh"
#include "ops/statistics/parts.hpp"

// How a block reads a part. It has `part_lanes` threads, unless it says otherwise.

namespace pixloom::ops::statistics {

using namespace cuda;

/// `kernel_for(std::integral_constant<int, channels>{})`.
template <class Choose>
auto with_channels(int channels, const Choose& kernel_for) {
  using std::integral_constant;
  return channels == 1   ? kernel_for(integral_constant<int, 1>{})
         : channels == 2 ? kernel_for(integral_constant<int, 2>{})
         : channels == 3 ? kernel_for(integral_constant<int, 3>{})
                         : kernel_for(integral_constant<int, 4>{});
}

/// Calls `take(bits, pixel)` for every `part_lanes`th value that counts, in order. They are all of
/// the channel `threadIdx.x % channels`.
template <class Bits, class Take>
__device__ __forceinline__ void walk_values(const Part& part, int channels, const Take& take) {
  constexpr int loads = 8;
  const int step = part_lanes / channels;
  const int c = static_cast<int>(threadIdx.x) % channels;
  int i = static_cast<int>(threadIdx.x) / channels;
  if (part.is_run() && part.mask == nullptr) {
    const Bits* next = reinterpret_cast<const Bits*>(part.at(0).data) + threadIdx.x;
    for (; i + (loads - 1) * step < part.count; i += loads * step, next += loads * part_lanes) {
      Bits loaded[loads];
#pragma unroll
      for (int k = 0; k < loads; ++k) loaded[k] = __ldg(next + k * part_lanes);
#pragma unroll
      for (int k = 0; k < loads; ++k) take(loaded[k], i + k * step);
    }
  }
  if (i >= part.count) return;
  const int down = step / part.width;
  const int across = step - down * part.width;
  int y = (part.x + i) / part.width;
  int x = part.x + i - y * part.width;
  constexpr int ahead = 4;
#pragma unroll 1
  for (; i < part.count; i += ahead * step) {
    Bits loaded[ahead] = {};
    uint8_t counts[ahead] = {};
#pragma unroll
    for (int k = 0; k < ahead; ++k) {
      if (i + k * step < part.count) {
        const auto* line = reinterpret_cast<const Bits*>(part.data + y * part.row);
        loaded[k] = __ldg(line + int64_t{x} * channels + c);
        counts[k] = part.mask == nullptr ? 1 : __ldg(part.mask + y * part.mask_row + x);
      }
      const bool wraps = x + across >= part.width;
      x += across - (wraps ? part.width : 0);
      y += down + (wraps ? 1 : 0);
    }
#pragma unroll
    for (int k = 0; k < ahead; ++k) {
      if (counts[k] != 0) take(loaded[k], i + k * step);
    }
  }
}

/// Up to 16 pixels of bytes.
template <int C>
struct Unit {
  uint32_t words[4 * C];
  /// 255 for each pixel that counts, else 0.
  uint32_t keep[4];

  /// Channel `c` of four pixels from `4 * quad` on.
  __device__ __forceinline__ uint32_t channel(int c, int quad) const {
    uint32_t own[C];
#pragma unroll
    for (int k = 0; k < C; ++k) own[k] = words[quad * C + k];
    separate(own);
    return own[c];
  }
  __device__ __forceinline__ int count() const {
    return (__popc(keep[0]) + __popc(keep[1]) + __popc(keep[2]) + __popc(keep[3])) / 8;
  }
};

template <int Words>
__device__ __forceinline__ void load_aligned(const uint8_t* from, uint32_t (&to)[Words]) {
#pragma unroll
  for (int k = 0; k < Words; k += 4) {
    const uint4 chunk = __ldg(reinterpret_cast<const uint4*>(from) + k / 4);
    to[k] = chunk.x;
    to[k + 1] = chunk.y;
    to[k + 2] = chunk.z;
    to[k + 3] = chunk.w;
  }
}

/// From any address. What follows the `bytes` in `to` is undefined.
template <int Words>
__device__ __forceinline__ void load_bytes(const uint8_t* from, int bytes, uint32_t (&to)[Words]) {
  if (bytes == 4 * Words && low_bits(from) % 16 == 0) return load_aligned(from, to);
  const uint32_t* words = word_of(from);
  const int skipped = static_cast<int>(low_bits(from) % 4);
  uint32_t loaded[Words + 1];
#pragma unroll
  for (int k = 0; k <= Words; ++k) loaded[k] = 4 * k < skipped + bytes ? __ldg(words + k) : 0;
#pragma unroll
  for (int k = 0; k < Words; ++k) to[k] = __funnelshift_r(loaded[k], loaded[k + 1], 8 * skipped);
}

/// Calls `take(unit, pixel)` for the thread's share of a part of bytes. `pixel` is the unit's
/// first.
template <int C, class Take>
__device__ __forceinline__ void walk_bytes(const Part& part, int threads, const Take& take) {
  constexpr int loads = C == 1 ? 4 : C == 2 ? 2 : 1;
  int index = static_cast<int>(threadIdx.x);
  if (part.x == 0 && part.is_run() && part.mask == nullptr && low_bits(part.data) % 16 == 0) {
#pragma unroll 1
    for (; index + (loads - 1) * threads < part.count / 16; index += loads * threads) {
      Unit<C> units[loads];
#pragma unroll
      for (int k = 0; k < loads; ++k) {
        load_aligned(part.data + int64_t{index + k * threads} * 16 * C, units[k].words);
#pragma unroll
        for (uint32_t& keep : units[k].keep) keep = ~0U;
      }
#pragma unroll
      for (int k = 0; k < loads; ++k) take(units[k], (index + k * threads) * 16);
    }
    if (index * 16 >= part.count) return;
  }
  // Units are counted from the start of each row, and none spans two.
  const int in_row = (part.width + 15) / 16;
#pragma unroll 1
  for (index += part.x / 16;; index += threads) {
    const int y = index < in_row ? 0 : index / in_row;
    const int edge = (index - y * in_row) * 16;
    const int x = y == 0 ? pixel::max(edge, part.x) : edge;
    const int64_t first = int64_t{y} * part.width + x - part.x;
    if (first >= part.count) return;
    const int count =
        pixel::min(pixel::min(edge + 16, part.width) - x, part.count - static_cast<int>(first));
    Unit<C> unit;
    load_bytes(part.data + y * part.row + int64_t{x} * C, count * C, unit.words);
    uint32_t mask[4] = {~0U, ~0U, ~0U, ~0U};
    if (part.mask != nullptr) load_bytes(part.mask + y * part.mask_row + x, count, mask);
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      const int absent = pixel::max(4 * k + 4 - count, 0);
      unit.keep[k] = absent >= 4 ? 0 : (nonzero_flags(mask[k]) >> 7) * 255 & ~0U >> 8 * absent;
    }
    take(unit, static_cast<int>(first));
  }
}

/// A block's histograms of bytes, in shared memory. Each lane has counters in a bank of its own, so
/// that even a flat image makes none wait. With more channels, two or four lanes share theirs.
template <int C>
struct ByteCounters {
  static constexpr int copies = C == 1 ? 32 : C == 2 ? 16 : 8;
  alignas(16) uint32_t counts[C * byte_levels * copies];

  __device__ __forceinline__ void clear() {
    for (int i = threadIdx.x; i < C * byte_levels * copies / 4; i += part_lanes) {
      reinterpret_cast<uint4*>(counts)[i] = {};
    }
  }
  __device__ __forceinline__ void add(int c, uint32_t level, uint32_t count = 1) {
    atomicAdd(counts + threadIdx.x % copies + (c * byte_levels + level) * copies, count);
  }
  /// Pixels that do not count go in as 0 and are taken out again, which needs no branch.
  __device__ __forceinline__ void add(const Part& part) {
    const uint32_t own = threadIdx.x % copies * 4;
    uint32_t hidden = 0;
    walk_bytes<C>(part, part_lanes, [&](const Unit<C>& unit, int /*pixel*/) {
      const int count = unit.count();
      if (count == 0) return;
      hidden += 16 - count;
#pragma unroll
      for (int quad = 0; quad < 4 * C; ++quad) {
        const uint32_t word = unit.channel(quad % C, quad / C) & unit.keep[quad / C];
#pragma unroll
        for (int k = 0; k < 4; ++k) {
          // One instruction picks the byte and makes an offset of it.
          const uint32_t offset = __dp4a(word, uint32_t{4 * copies} << 8 * k, own);
          auto* table = reinterpret_cast<uint8_t*>(counts + quad % C * byte_levels * copies);
          atomicAdd(reinterpret_cast<uint32_t*>(table + offset), 1U);
        }
      }
    });
    for (int c = 0; c < C && hidden != 0; ++c) add(c, 0, 0 - hidden);
  }
  /// `bin` is `c * byte_levels + level`.
  __device__ __forceinline__ uint32_t total(int bin) const {
    uint32_t sum = 0;
#pragma unroll
    for (int k = 0; k < copies / 4; ++k) {
      const uint4 four =
          reinterpret_cast<const uint4*>(counts + bin * copies)[(k + bin) % (copies / 4)];
      sum += four.x + four.y + four.z + four.w;
    }
    return sum;
  }
};

}  // namespace pixloom::ops::statistics
