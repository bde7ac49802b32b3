#pragma once

#include <cstddef>
#include <span>

#include "fused/tables.hpp"

// The SIMD kernels of a pass. Each works on one row, with a plane for each channel.
// Unless a parameter is said to be the caller's memory, it is a scratch row: 64-byte aligned, with
// `slack` bytes behind it that a kernel may read and write.

namespace pixloom::fused::simd {

inline constexpr std::size_t slack = 512;
/// The bytes that `MoveKernels::stream` stores between two turns of its fetcher.
inline constexpr std::size_t stream_turn = 256;

using Row = std::uint8_t*;
using Planes = Channels<Row>;

/// The axis with a table, not yet bound, that leaves `length` inputs as they are.
inline Axis unchanged(Axis axis, int length) {
  axis.table = {.coding = axis.table.coding, .in = length, .out = length};
  return axis;
}

/// Memory that will be read next. Fetching it during the arithmetic on this row hides its latency,
/// which the processor's own prefetcher cannot do for rows that are cropped or skipped.
struct Upcoming {
  const std::uint8_t* data = nullptr;
  std::size_t bytes = 0;
};

/// Spreads the fetching of some rows over the turns of a loop, since a burst would stall it.
class Fetcher {
 public:
  Fetcher(std::span<const Upcoming> rows, std::size_t turns) : rows_(rows) {
    for (const Upcoming& row : rows) lines_ += row.bytes / 64 + 2;
    lines_ = lines_ == 0 ? 0 : static_cast<unsigned>(lines_ - 1) / static_cast<unsigned>(turns) + 1;
  }

  [[gnu::always_inline]] void take_turn() {
    for (std::size_t left = lines_; left > 0; --left, at_ += 64) {
      if (at_ >= end_) [[unlikely]] {
        if (rows_.empty()) return;
        at_ = reinterpret_cast<std::uintptr_t>(rows_[0].data) / 64 * 64;
        end_ = reinterpret_cast<std::uintptr_t>(rows_[0].data) + rows_[0].bytes;
        rows_ = rows_.subspan(1);
      }
      __builtin_prefetch(reinterpret_cast<const void*>(at_), 0, 2);
    }
  }

 private:
  std::span<const Upcoming> rows_;
  std::size_t lines_ = 0;
  std::uintptr_t at_ = 0;
  std::uintptr_t end_ = 0;
};

/// Moving elements of 1, 2 or 4 bytes.
struct MoveKernels {
  /// From `channels` interleaved in the caller's memory.
  void (*split_and_fetch)(const std::uint8_t* from, int size, int channels, std::size_t count,
                          const Planes& to, std::span<const Upcoming> upcoming);
  /// To `channels` interleaved.
  void (*merge)(const Planes& from, int size, int channels, std::size_t count, Row to);
  /// `to` may be unaligned. Reads up to a vector before `from`.
  void (*reverse)(const std::uint8_t* from, int size, std::size_t count, Row to);
  /// From the caller's memory. `to` may be unaligned.
  void (*copy)(const std::uint8_t* from, std::size_t bytes, Row to);
  /// To the caller's memory, bypassing the cache. Call `finish_streams` before others read it.
  /// The fetcher gets turns meanwhile, so that reading and writing overlap.
  void (*stream)(const std::uint8_t* from, std::size_t bytes, std::uint8_t* to, Fetcher& fetcher);
  void (*finish_streams)();

  void split(const std::uint8_t* from, int size, int channels, std::size_t count,
             const Planes& to) const {
    split_and_fetch(from, size, channels, count, to, {});
  }
};

/// Per-pixel arithmetic. Rows may be unaligned.
struct PixelKernels {
  void (*widen)(const std::uint8_t* from, DType dtype, std::size_t count, float* to);
  /// Rounds as `pixel::round_to`.
  void (*narrow)(const float* from, DType dtype, std::size_t count, Row to);
  void (*affine)(const pixel::Op& op, int channel, const float* from, std::size_t count, float* to);
  /// The same on `count` elements, in which `period` channels interleave.
  void (*affine_pixels)(const pixel::Op& op, int period, const float* from, std::size_t count,
                        float* to);
  void (*gray)(const pixel::Op& op, const float* red, const float* green, const float* blue,
               std::size_t count, float* to);
  /// A shortcut's gray.
  void (*gray_bytes)(const pixel::Shortcut& shortcut, const Planes& from, std::size_t count,
                     Row to);
  /// A shortcut's `fma` or `split`, to `dtype`. Null on targets without a fused multiply-add.
  void (*shortcut)(const pixel::Shortcut& shortcut, int channel, const std::uint8_t* from,
                   DType dtype, std::size_t count, Row to);
  /// U and V have one value for every two of Y.
  void (*decode_yuv)(const pixel::YuvWeights& weights, const Planes& yuv, std::size_t count,
                     const Planes& rgb);
  void (*premultiply)(const std::uint8_t* alpha, std::size_t count, Row values);
  void (*unpremultiply)(const std::uint8_t* alpha, std::size_t count, Row values);
};

/// An operation of one image on floats: `Op::Kind::color` on all four rows, of which those that the
/// image lacks hold anything.
void color_row(const pixel::Op& op, const Channels<float*>& from, std::size_t count,
               const Channels<float*>& to);
/// The same on bytes, for a result of 3 or 4 `channels`.
void color_bytes(const pixel::Op& op, const Planes& from, int channels, std::size_t count,
                 const Planes& to);

/// Those of the selected SIMD target.
const MoveKernels& move_kernels();
const PixelKernels& pixel_kernels();

}  // namespace pixloom::fused::simd
