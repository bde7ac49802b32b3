#pragma once

#include "fused/cpu/rows.hpp"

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
void move_pixels(const PixelMove& move, const std::uint8_t* from, std::size_t count, Row to);

}  // namespace pixloom::fused::simd
