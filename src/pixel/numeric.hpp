#pragma once

#include <cmath>
#include <cstdint>
#include <cstring>
#include <pixloom/enums.hpp>

// Everything under pixel/ compiles for the host and the device, and gives the same bits on both.
// That needs FMA contraction off, which the build sees to; a fused multiply-add is spelled fmaf.

#ifdef __CUDACC__
#define PIXLOOM_HD __host__ __device__ __forceinline__
#define PIXLOOM_HD_LARGE __host__ __device__ __noinline__ inline
#else
#define PIXLOOM_HD inline
#define PIXLOOM_HD_LARGE inline
#endif
#ifdef __CUDA_ARCH__
#define PIXLOOM_UNROLL _Pragma("unroll")
// For outer loops: unrolled, they only cost the GPU registers and the build time.
#define PIXLOOM_ROLLED _Pragma("unroll 1")
#else
#define PIXLOOM_UNROLL
#define PIXLOOM_ROLLED
#endif

namespace pixloom::pixel {

inline constexpr int max_channels = 4;

/// One value for each channel.
template <class T>
struct Channels {
  T v[max_channels];
  PIXLOOM_HD T& operator[](int c) { return v[c]; }
  PIXLOOM_HD const T& operator[](int c) const { return v[c]; }
  /// For an index that is data: keeps the values in registers on the GPU.
  PIXLOOM_HD T pick(int c) const { return c == 0 ? v[0] : c == 1 ? v[1] : c == 2 ? v[2] : v[3]; }
  bool operator==(const Channels&) const = default;
};

/// A pixel of any dtype that `is_pixel_type`: float holds all their values exactly.
using Pixel = Channels<float>;

PIXLOOM_HD Pixel all(double value) {
  const auto narrow = static_cast<float>(value);
  return {{narrow, narrow, narrow, narrow}};
}

constexpr bool is_float(DType dtype) {
  return dtype == DType::float16 || dtype == DType::bfloat16 || dtype == DType::float32 ||
         dtype == DType::float64;
}
constexpr bool is_pixel_type(DType dtype) { return size_of(dtype) <= 2 || dtype == DType::float32; }

template <class T>
PIXLOOM_HD T min(T a, T b) {
  return b < a ? b : a;
}
template <class T>
PIXLOOM_HD T max(T a, T b) {
  return a < b ? b : a;
}
template <class T>
PIXLOOM_HD T clamp(T value, T low, T high) {
  return min(max(value, low), high);
}
PIXLOOM_HD int clamp_byte(int value) { return clamp(value, 0, 255); }

template <class To, class From>
PIXLOOM_HD To bits_as(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

/// Rounds to nearest, ties to even.
PIXLOOM_HD std::uint16_t to_half(float value) {
#ifdef __CUDA_ARCH__
  std::uint16_t half;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
  return half;
#else
  const auto bits = bits_as<std::uint32_t>(value);
  const std::uint32_t sign = (bits >> 16) & 0x8000;
  const std::uint32_t size = bits & 0x7fffffff;
  if (size > 0x7f800000) return 0x7fff;
  if (size >= 0x47800000) return sign | 0x7c00;
  // Below 2^-14, adding 0.5 makes the float unit round to the half's fixed step of 2^-24.
  if (size < 0x38800000) return sign | (bits_as<std::uint32_t>(fabsf(value) + 0.5F) & 0x7ff);
  return sign | ((size - 0x38000000 + 0xfff + ((size >> 13) & 1)) >> 13);
#endif
}

PIXLOOM_HD float from_half(std::uint16_t half) {
#ifdef __CUDA_ARCH__
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(half));
  return value;
#else
  const std::uint32_t size = half & 0x7fffU;
  const float value = size < 0x400    ? static_cast<float>(size) * 0x1p-24F
                      : size < 0x7c00 ? bits_as<float>((size << 13) + 0x38000000)
                                      : bits_as<float>((size << 13) | 0x7f800000);
  return (half & 0x8000) != 0 ? -value : value;
#endif
}

PIXLOOM_HD std::uint16_t to_bfloat(float value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  std::uint16_t rounded;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(rounded) : "f"(value));
  return rounded;
#else
  const auto bits = bits_as<std::uint32_t>(value);
  if ((bits & 0x7fffffff) > 0x7f800000) return 0x7fff;
  return (bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
#endif
}

PIXLOOM_HD float from_bfloat(std::uint16_t bits) {
  return bits_as<float>(static_cast<std::uint32_t>(bits) << 16);
}

/// The limits of an integer pixel type.
PIXLOOM_HD float lowest(DType dtype) {
  return dtype == DType::int8 ? -128.F : dtype == DType::int16 ? -32768.F : 0.F;
}
PIXLOOM_HD float highest(DType dtype) {
  return lowest(dtype) + (size_of(dtype) == 1 ? 255.F : 65535.F);
}

/// The nearest value of `dtype`, ties to even. Integers saturate, and take NaN as 0.
PIXLOOM_HD float round_to(DType dtype, float value) {
  if (dtype == DType::float32) return value;
  if (dtype == DType::float16) return from_half(to_half(value));
  if (dtype == DType::bfloat16) return from_bfloat(to_bfloat(value));
  if (value != value) return 0;
  return rintf(clamp(value, lowest(dtype), highest(dtype))) + 0.F;  // integers have no -0
}

/// Reads and writes at any alignment.
template <class T>
PIXLOOM_HD T read(const std::uint8_t* address) {
#ifdef __CUDA_ARCH__
  if (reinterpret_cast<std::uintptr_t>(address) % sizeof(T) == 0) {
    return *reinterpret_cast<const T*>(address);
  }
#endif
  T value;
  memcpy(&value, address, sizeof value);
  return value;
}

template <class T>
PIXLOOM_HD void write(std::uint8_t* address, T value) {
#ifdef __CUDA_ARCH__
  if (reinterpret_cast<std::uintptr_t>(address) % sizeof(T) == 0) {
    *reinterpret_cast<T*>(address) = value;
    return;
  }
#endif
  memcpy(address, &value, sizeof value);
}

/// The element of `dtype` whose bits are in the low end of `bits`.
PIXLOOM_HD float value_of(DType dtype, std::uint32_t bits) {
  if (dtype == DType::float32) return bits_as<float>(bits);
  if (dtype == DType::float16) return from_half(bits);
  if (dtype == DType::bfloat16) return from_bfloat(bits);
  if (dtype == DType::int8) return static_cast<std::int8_t>(bits);
  return dtype == DType::int16 ? static_cast<std::int16_t>(bits) : static_cast<float>(bits);
}

PIXLOOM_HD float load(DType dtype, const std::uint8_t* address) {
  if (dtype == DType::uint8) return *address;
  if (dtype == DType::float32) return read<float>(address);
  return value_of(dtype, dtype == DType::int8 ? *address : read<std::uint16_t>(address));
}

/// The bits of `value` as `dtype`, in the low end. An integer `dtype` must be able to hold it.
PIXLOOM_HD std::uint32_t bits_of(DType dtype, float value) {
  if (dtype == DType::float32) return bits_as<std::uint32_t>(value);
  if (dtype == DType::float16) return to_half(value);
  return dtype == DType::bfloat16 ? to_bfloat(value) : static_cast<int>(value);
}

PIXLOOM_HD void store(DType dtype, std::uint8_t* address, float value) {
  const std::uint32_t bits = bits_of(dtype, value);
  if (dtype == DType::float32) {
    write(address, bits);
  } else if (size_of(dtype) == 1) {
    *address = static_cast<std::uint8_t>(bits);
  } else {
    write(address, static_cast<std::uint16_t>(bits));
  }
}

/// An element of any dtype.
PIXLOOM_HD double load_number(DType dtype, const std::uint8_t* address) {
  switch (dtype) {
    case DType::uint32: return read<std::uint32_t>(address);
    case DType::int32: return read<std::int32_t>(address);
    case DType::int64: return static_cast<double>(read<std::int64_t>(address));
    case DType::float64: return read<double>(address);
    default: return load(dtype, address);
  }
}

}  // namespace pixloom::pixel
