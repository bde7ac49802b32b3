#pragma once

#include "cuda/words.cuh"

// Copies from global to shared memory. They are there after `finish_copies`.

namespace pixloom::cuda {

/// Eight lanes that copy one aligned cache line make one request to the second-level cache, and
/// more where their target is not aligned alike. That cache bounds many kernels as much as the
/// memory.
constexpr int cache_line = 128;
constexpr int sector = 32;

#if __CUDA_ARCH__ >= 800
using CopyTarget = unsigned;
__device__ __forceinline__ CopyTarget copy_target(void* shared) {
  return static_cast<unsigned>(__cvta_generic_to_shared(shared));
}
#else
using CopyTarget = std::uint8_t*;
__device__ __forceinline__ CopyTarget copy_target(void* shared) {
  return static_cast<std::uint8_t*>(shared);
}
#endif

/// For the whole warp to keep. Each copy would otherwise work the address out anew.
__device__ __forceinline__ CopyTarget kept_copy_target(void* shared) {
#if __CUDA_ARCH__ >= 800
  return kept(copy_target(shared));
#else
  return copy_target(shared);
#endif
}

/// Copies 16 aligned bytes. `WholeLine` has the rest of their line fetched, for the next tile.
template <bool WholeLine = false>
__device__ __forceinline__ void copy_to(CopyTarget to, const void* from) {
#if __CUDA_ARCH__ >= 800
  if constexpr (WholeLine) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" ::"r"(to), "l"(from)
                 : "memory");
  } else {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
  }
#else
  *reinterpret_cast<uint4*>(to) = __ldg(static_cast<const uint4*>(from));
#endif
}

/// The same from a multiple of 4.
__device__ __forceinline__ void copy_words_to(CopyTarget to, const void* from) {
  if (low_bits(from) % 16 == 0) return copy_to(to, from);
  const auto* words = static_cast<const unsigned*>(from);
#if __CUDA_ARCH__ >= 800
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to + 4 * i), "l"(words + i)
                 : "memory");
  }
#else
  *reinterpret_cast<uint4*>(to) = {__ldg(words), __ldg(words + 1), __ldg(words + 2),
                                   __ldg(words + 3)};
#endif
}

/// Waits for the thread's own copies.
__device__ __forceinline__ void finish_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

}  // namespace pixloom::cuda
