#pragma once

#include "fused/cuda/kernels.hpp"

namespace pixloom::fused::gpu {

constexpr unsigned whole_warp = 0xffffffff;
/// The shared memory that a block gets on every GPU without asking.
constexpr int shared_limit = 48 << 10;

/// The part of one image that a block or a warp works on.
struct Tile {
  __device__ __forceinline__ Tile(const Batch& batch, unsigned index)
      : image(blockIdx.z * gridDim.y + blockIdx.y),
        job(batch.jobs != nullptr ? batch.jobs[min(image, static_cast<unsigned>(batch.images - 1))]
                                  : batch.job),
        x(index % batch.tiles_across * batch.tile_width),
        y(index / batch.tiles_across * batch.tile_height),
        y_end(min(y + batch.tile_height, job.y.size)),
        exists(image < batch.images && job.sampler == batch.sampler && x < job.x.size &&
               y < y_end) {}

  unsigned image;
  /// Its memory is that of image 0 of a uniform batch.
  const Job& job;
  int x;
  int y;
  int y_end;
  /// False for the tiles that a smaller image of the batch does not have.
  bool exists;
};

/// Two sums as bytes 0 and 1, clamped, behind which follow the low bytes of `rest`.
__device__ __forceinline__ unsigned pack_clamped(int first, int second, unsigned rest = 0) {
  unsigned packed;
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;"
      : "=r"(packed)
      : "r"(second), "r"(first), "r"(rest));
  return packed;
}

/// The aligned word that holds the byte at `address`. Reading it whole cannot fault.
__device__ __forceinline__ const unsigned* word_of(const std::uint8_t* address) {
  return reinterpret_cast<const unsigned*>(reinterpret_cast<std::uintptr_t>(address) &
                                           ~std::uintptr_t{3});
}

/// `base + count * stride` in one instruction. Signed operands would take three.
template <class Byte>
__device__ __forceinline__ Byte* stepped(Byte* base, unsigned count, unsigned stride) {
  Byte* result;
  asm("mad.wide.u32 %0, %1, %2, %3;" : "=l"(result) : "r"(count), "r"(stride), "l"(base));
  return result;
}

__device__ __forceinline__ unsigned low_bits(const void* address) {
  return static_cast<unsigned>(reinterpret_cast<std::uintptr_t>(address));
}

}  // namespace pixloom::fused::gpu
