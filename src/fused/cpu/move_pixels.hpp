#pragma once

#include "fused/cpu/rows.hpp"

// Kernels that shuffle whole pixels.

namespace pixloom::fused::simd {

/// How interleaved pixels become others by moving bytes alone: channels are reordered, dropped or
/// made opaque, and the row may be mirrored. One shuffle does as many pixels as fit 16 bytes.
struct PixelMove {
  /// In bytes.
  int from_pixel = 0;
  int to_pixel = 0;
  int pixels = 0;
  bool mirrors = false;
  /// The input of each byte; 0xff makes it 0xff.
  alignas(16) std::uint8_t order[16]{};
};

/// For at least `move.pixels`. `from` may be unaligned, and nothing in front of it is read.
void move_pixels(const PixelMove& move, const std::uint8_t* from, std::size_t count, Row to,
                 std::span<const Upcoming> upcoming);

/// Whether `halve` takes rows of this type in which so many channels interleave.
constexpr bool can_halve(DType dtype, int period) {
  return dtype == DType::float32 ? period == 1
                                 : (dtype == DType::uint8 || dtype == DType::uint16) && period > 0;
}

/// `count` elements that are each the mean of 2x2, rounded as the linear filter does. The inputs
/// may be unaligned.
void halve(const std::uint8_t* top, const std::uint8_t* bottom, DType dtype, int period,
           std::size_t count, Row to);

}  // namespace pixloom::fused::simd
