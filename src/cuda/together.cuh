#pragma once

#include <type_traits>

#include "cuda/words.cuh"

// Steps that a whole warp or a whole block takes together. A block is whole warps, in x.

namespace pixloom::cuda {

constexpr int warp_size = 32;
constexpr int max_threads = 1024;

__device__ __forceinline__ int own_thread() { return static_cast<int>(threadIdx.x); }
__device__ __forceinline__ int own_lane() { return threadIdx.x % warp_size; }
__device__ __forceinline__ int own_warp() { return threadIdx.x / warp_size; }
__device__ __forceinline__ int block_threads() { return static_cast<int>(blockDim.x); }
__device__ __forceinline__ unsigned earlier_lanes() { return (1U << own_lane()) - 1; }

/// `join` of the values of all lanes, in each of them.
template <class T, class Join>
__device__ __forceinline__ T warp_join(T value, const Join& join) {
#pragma unroll
  for (int gap = warp_size / 2; gap > 0; gap /= 2)
    value = join(value, __shfl_xor_sync(whole_warp, value, gap));
  return value;
}

template <class T>
__device__ __forceinline__ T warp_sum(T value) {
  return warp_join(value, [](T a, T b) { return a + b; });
}

template <class T>
__device__ __forceinline__ T warp_max(T value) {
  return warp_join(value, [](T a, T b) { return a < b ? b : a; });
}

template <class T>
__device__ __forceinline__ T warp_min(T value) {
#if __CUDA_ARCH__ >= 800
  if constexpr (std::is_same_v<T, int>) return __reduce_min_sync(whole_warp, value);
#endif
  return warp_join(value, [](T a, T b) { return b < a ? b : a; });
}

/// The sum of `value` over this lane and those before it.
template <class T>
__device__ __forceinline__ T warp_prefix(T value) {
#pragma unroll
  for (int gap = 1; gap < warp_size; gap *= 2) {
    const T other = __shfl_up_sync(whole_warp, value, gap);
    if (own_lane() >= gap) value += other;
  }
  return value;
}

template <class T>
struct BlockSums {
  T before;
  T total;
};

/// The sums of `value` over the threads before this one, and over all.
template <class T>
__device__ __forceinline__ BlockSums<T> block_sums(T value) {
  __shared__ T of_warps[warp_size];
  const T in_warp = warp_prefix(value);
  if (own_lane() == warp_size - 1) of_warps[own_warp()] = in_warp;
  __syncthreads();
  const T one = own_lane() < block_threads() / warp_size ? of_warps[own_lane()] : 0;
  __syncthreads();
  const T warps = warp_prefix(one);
  return {__shfl_sync(whole_warp, warps - one, own_warp()) + in_warp - value,
          __shfl_sync(whole_warp, warps, warp_size - 1)};
}

/// The place of a thread's item behind the `total` that are kept so far, which grows by those of
/// the block.
__device__ __forceinline__ int block_compact(bool keep, int& total) {
  const auto sums = block_sums(keep ? 1 : 0);
  total += sums.total;
  return total - sums.total + sums.before;
}

/// The least `value` of all threads.
template <class T>
__device__ __forceinline__ T block_min(T value) {
  __shared__ T of_warps[warp_size];
  value = warp_min(value);
  if (block_threads() == warp_size) return value;
  if (own_lane() == 0) of_warps[own_warp()] = value;
  __syncthreads();
  if (own_lane() < block_threads() / warp_size) value = of_warps[own_lane()];
  __syncthreads();
  return warp_min(value);
}

/// A warp copies `bytes` between rows that do not overlap, in the largest units that both share.
__device__ __forceinline__ void warp_copy(const std::uint8_t* from, std::uint8_t* to, int bytes) {
  const auto copy = [&](auto unit, int begin, int end) {
    using Unit = decltype(unit);
    constexpr int size = sizeof(Unit);
#pragma unroll 4
    for (int at = begin + size * own_lane(); at < end; at += size * warp_size) {
      *reinterpret_cast<Unit*>(to + at) = __ldg(reinterpret_cast<const Unit*>(from + at));
    }
  };
  const unsigned apart = low_bits(from) - low_bits(to);
  const int size = apart % 16 == 0 ? 16 : 4;
  const int head = apart % 4 != 0 ? bytes : min(bytes, static_cast<int>(-low_bits(to) % size));
  const int end = head + ((bytes - head) & -size);
  copy(std::uint8_t{}, 0, head);
  size == 16 ? copy(uint4{}, head, end) : copy(0U, head, end);
  copy(std::uint8_t{}, end, bytes);
}

}  // namespace pixloom::cuda
