#pragma once

#include "fused/cuda/writer.cuh"

// Copies from the source to shared memory in the fewest instructions and requests. They are there
// after `finish_copies`.

namespace pixloom::fused::gpu {

// Their target. From a pointer, each copy would work its address out anew.
#if __CUDA_ARCH__ >= 800
using CopyTarget = unsigned;
__device__ __forceinline__ CopyTarget copy_target(void* shared) {
  return kept(static_cast<unsigned>(__cvta_generic_to_shared(shared)));
}
#else
using CopyTarget = std::uint8_t*;
__device__ __forceinline__ CopyTarget copy_target(void* shared) {
  return static_cast<std::uint8_t*>(shared);
}
#endif

/// Hides where `value` comes from. The compiler would else move what follows from it out of a loop,
/// into registers that it does not have, or fail to make constant offsets part of an instruction.
template <class T>
__device__ __forceinline__ T opaque(T value) {
  if constexpr (sizeof(T) == 4) asm volatile("" : "+r"(value));
  if constexpr (sizeof(T) == 8) asm volatile("" : "+l"(value));
  return value;
}

/// Eight lanes that copy one aligned cache line make one request to the second-level cache, and
/// more where their target is not aligned alike. That cache bounds these kernels as much as the
/// memory.
constexpr int cache_line = 128;
constexpr int sector = 32;

/// Copies 16 aligned bytes. `WholeLine` has the rest of their line fetched, for the next tile.
template <bool WholeLine = false>
__device__ __forceinline__ void copy_to(CopyTarget to, const std::uint8_t* from) {
#if __CUDA_ARCH__ >= 800
  if constexpr (WholeLine) {
    asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" ::"r"(to), "l"(from)
                 : "memory");
  } else {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
  }
#else
  copy_aligned_chunk(reinterpret_cast<uint4*>(to), from);
#endif
}

}  // namespace pixloom::fused::gpu
