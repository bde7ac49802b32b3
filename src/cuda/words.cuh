#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>

// The small parts that kernels on bytes share.

namespace pixloom::cuda {

constexpr unsigned whole_warp = 0xffffffff;
/// The shared memory that a block gets on every GPU without asking.
constexpr int shared_limit = 48 << 10;

/// A grid with `blocks` for each of `images`, which may be more than one dimension holds.
inline dim3 grid_of(std::int64_t blocks, std::int64_t images) {
  const std::int64_t layers = (images + 65534) / 65535;
  return {static_cast<unsigned>(blocks), static_cast<unsigned>((images + layers - 1) / layers),
          static_cast<unsigned>(layers)};
}

/// The block's image in such a grid. The last few may be past the end.
__device__ __forceinline__ int grid_image() { return blockIdx.z * gridDim.y + blockIdx.y; }

/// For `__launch_bounds__`: `blocks`, or as many as a multiprocessor of this architecture holds.
constexpr int resident(int blocks, int threads = 32) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ != 800 && __CUDA_ARCH__ != 900 && __CUDA_ARCH__ != 1000
  const int most = threads <= 64 ? 16 : 1024 / threads;
  return blocks < most ? blocks : most;
#else
  return blocks;
#endif
}

/// Two sums as bytes 0 and 1, clamped, behind which follow the low bytes of `rest`.
__device__ __forceinline__ unsigned pack_clamped(int first, int second, unsigned rest = 0) {
  unsigned packed;
  asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %3;"
      : "=r"(packed)
      : "r"(second), "r"(first), "r"(rest));
  return packed;
}

/// Byte `index` of `word`. Putting it in the last bits of 2^23 is faster than a conversion.
__device__ __forceinline__ float float_of_byte(unsigned word, int index) {
  return __uint_as_float(__byte_perm(word, 0x4b000000, 0x7650 | index)) - 0x1p23F;
}

/// `__byte_perm` for a selector without stray bits, which that spends an instruction on.
__device__ __forceinline__ unsigned permute(unsigned low, unsigned high, unsigned selector) {
  unsigned picked;
  asm("prmt.b32 %0, %1, %2, %3;" : "=r"(picked) : "r"(low), "r"(high), "r"(selector));
  return picked;
}

/// The four bytes that start `at % 4` bytes into `low`.
__device__ __forceinline__ unsigned bytes_from(unsigned low, unsigned high, unsigned at) {
  unsigned joined;
  asm("prmt.b32.f4e %0, %1, %2, %3;" : "=r"(joined) : "r"(low), "r"(high), "r"(at));
  return joined;
}

/// The lowest byte of each, in one word.
__device__ __forceinline__ unsigned low_bytes(unsigned a, unsigned b, unsigned c, unsigned d) {
  return __byte_perm(__byte_perm(a, b, 0x40), __byte_perm(c, d, 0x40), 0x5410);
}

/// From four pixels side by side to a word for each channel. With four, also the other way.
template <int C>
__device__ __forceinline__ void separate(unsigned (&w)[C]) {
  if constexpr (C == 2) {
    const unsigned first = __byte_perm(w[0], w[1], 0x6420);
    w[1] = __byte_perm(w[0], w[1], 0x7531);
    w[0] = first;
  } else if constexpr (C == 3) {
    const unsigned early = __byte_perm(w[0], w[1], 0x4130);  // r0 r1 g0 g1
    const unsigned late = __byte_perm(w[1], w[2], 0x6352);   // r2 r3 g2 g3
    const unsigned blue = __byte_perm(__byte_perm(w[0], w[1], 0x52), w[2], 0x7410);
    w[0] = __byte_perm(early, late, 0x5410);
    w[1] = __byte_perm(early, late, 0x7632);
    w[2] = blue;
  } else if constexpr (C == 4) {
    const unsigned a = __byte_perm(w[0], w[1], 0x5140);
    const unsigned b = __byte_perm(w[2], w[3], 0x5140);
    const unsigned c = __byte_perm(w[0], w[1], 0x7362);
    const unsigned d = __byte_perm(w[2], w[3], 0x7362);
    w[0] = __byte_perm(a, b, 0x5410);
    w[1] = __byte_perm(a, b, 0x7632);
    w[2] = __byte_perm(c, d, 0x5410);
    w[3] = __byte_perm(c, d, 0x7632);
  }
}

/// 128 in each byte that is not 0, and 0 in the others.
__device__ __forceinline__ unsigned nonzero_flags(unsigned word) {
  return (((word & 0x7f7f7f7f) + 0x7f7f7f7f) | word) & 0x80808080;
}

/// Each of the four lowest bits as a byte.
__device__ __forceinline__ unsigned spread_bits(unsigned bits) {
  return (bits & 15) * 0x00204081 & 0x01010101;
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

/// The first lane's `value`. The compiler keeps that, and does not work it out anew for each row.
template <class T>
__device__ __forceinline__ T kept(T value) {
  return static_cast<T>(__shfl_sync(whole_warp, static_cast<int>(value), 0));
}

/// Hides where `value` comes from. The compiler would else move what follows from it out of a loop,
/// into registers that it does not have, or fail to make constant offsets part of an instruction.
template <class T>
__device__ __forceinline__ T opaque(T value) {
  if constexpr (sizeof(T) == 4) asm volatile("" : "+r"(value));
  if constexpr (sizeof(T) == 8) asm volatile("" : "+l"(value));
  return value;
}

/// Which operand of `multiply_bytes` has signed bytes.
enum class Signed { neither, first, second };

/// The warp adds a 16 by 32 matrix of bytes times a 32 by 8 one to `sums`, on the tensor cores.
/// With g = lane / 4 and t = lane % 4, and k counting along the 32, a lane holds
///
///   a[0], a[1]   rows g and g + 8, k from 4t on     a[2], a[3]   the same, k from 16 + 4t on
///   b.x, b.y     column g, k from 4t and from 16 + 4t on
///   sums         columns 2t and 2t + 1 of row g, then of row g + 8
template <Signed S = Signed::neither>
__device__ __forceinline__ void multiply_bytes(int (&sums)[4], const unsigned (&a)[4], uint2 b) {
#if __CUDA_ARCH__ >= 800
#define PIXLOOM_MULTIPLY(types)                                    \
  asm("mma.sync.aligned.m16n8k32.row.col.s32." types               \
      ".s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
      : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3]) \
      : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b.x), "r"(b.y))
#else
#define PIXLOOM_MULTIPLY(types)                                                            \
  _Pragma("unroll") for (int part = 0; part < 4; ++part) asm(                              \
      "mma.sync.aligned.m8n8k16.row.col.s32." types ".s32 {%0,%1}, {%2}, {%3}, {%0,%1};" : \
      "+r"(sums[part % 2 * 2]), "+r"(sums[part % 2 * 2 + 1]) : "r"(a[part]),               \
      "r"(part < 2 ? b.x : b.y))
#endif
  if constexpr (S == Signed::first) {
    PIXLOOM_MULTIPLY("s8.u8");
  } else if constexpr (S == Signed::second) {
    PIXLOOM_MULTIPLY("u8.s8");
  } else {
    PIXLOOM_MULTIPLY("u8.u8");
  }
#undef PIXLOOM_MULTIPLY
}

/// Starts bringing the line that holds `address` into the second-level cache.
__device__ __forceinline__ void prefetch(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

}  // namespace pixloom::cuda
