#pragma once

#include "cuda/runtime.hpp"
#include "cuda/together.cuh"
#include "ops/detection/boxes.hpp"

// How the GPU tests many pairs of boxes.

namespace pixloom::ops::detection {

using namespace cuda;
using std::int32_t;
using std::int64_t;
using std::uint64_t;
using std::uint8_t;

// A block that tests pairs has a thread for each box of a tile, and a slab of others in shared
// memory.
constexpr int tile = 256;
constexpr int slab = 64;

constexpr int pieces(int count, int size) { return (count + size - 1) / size; }

// A bit for each of the first `count` others, at most `Most`, that competes with `box`. The loop
// over all has no branch, so its loads overlap.
template <int Most, class Real>
__device__ unsigned rivals_among(const Box<Real>& box, const Box<Real>* others,
                                 const Overlap<Real>& overlap, int count = Most) {
  unsigned likely = 0;
#pragma unroll
  for (int i = 0; i < Most; ++i) {
    if (overlap.is_likely(box, others[pixel::min(i, count - 1)])) likely |= 1U << i;
  }
  if (count < Most) likely &= (1U << count) - 1;
  unsigned rivals = 0;
  for (; likely != 0; likely &= likely - 1) {
    const int i = __ffs(static_cast<int>(likely)) - 1;
    if (overlap(box, others[i])) rivals |= 1U << i;
  }
  return rivals;
}

// How many blocks share the slabs of `others` boxes for each of `tiles`, so that the GPU is full.
inline int sharers(int others, int64_t tiles, const Context& context) {
  const int64_t wanted = 8 * multiprocessors(context.work().device());
  return static_cast<int>(std::min<int64_t>(pieces(others, slab), (wanted + tiles - 1) / tiles));
}

}  // namespace pixloom::ops::detection
