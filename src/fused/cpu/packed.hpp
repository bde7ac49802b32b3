#pragma once

#include <hwy/aligned_allocator.h>

#include "fused/tables.hpp"

namespace pixloom::fused::simd {

/// Part of a table along x, rearranged for vectors of some width.
///
/// Each 16-byte block of a vector loads its own window of the row.
///
/// For bytes, a shuffle spreads the window into four pairs of 16-bit inputs, and a multiply-add
/// weighs them. An output takes `spread` of the pairs: 1 while four outputs' inputs fit a window,
/// else 2 or 4, whose sums are added at the end. The window moves on by 2 * `spread` pixels in each
/// of `steps`.
///
/// For floats, a step is a tap.
struct Packed {
  /// What one load of floats takes.
  enum class Window : std::uint8_t {
    of_pixel,   ///< one tap of interleaved channels
    of_output,  ///< four taps of one output of a plane
    /// One tap of a whole vector of a plane's outputs, which is the fewest loads. It is chosen if
    /// they lie that close, as when enlarging.
    of_vector,
  };
  /// The vectors of floats that share an entry of `fewest`.
  static constexpr int turn = 16;

  int record_vectors() const {
    return window == Window::of_pixel ? (steps + 3) / 4 : steps + (window == Window::of_vector);
  }

  /// The pixels that it weighs; row positions count from their beginning.
  Span inputs;
  /// It reads up to so many behind them, and 16 bytes more.
  int overrun = 0;
  /// The elements of a pixel among the inputs, and among the outputs. Where the windows of a table
  /// for bytes would not reach across pixels, each gets a block, with a fourth element of no use.
  int period = 1;
  int output_period = 1;
  /// Vectors of outputs.
  int vectors = 0;
  int steps = 0;
  int spread = 1;
  /// Whether every window also holds the inputs of the step after its own.
  bool roomy = true;
  /// Where each window starts, in bytes.
  std::vector<std::int32_t> starts;
  /// Bytes: for each vector of sums its shuffle, then each step's weights.
  /// Floats: a record for each vector, with the weights of each step or, if channels interleave, of
  /// four steps in each block. In front of them, for `of_vector`, is each lane's place in the
  /// window.
  hwy::AlignedFreeUniquePtr<std::uint8_t[]> data;

  // Only for floats.
  Window window = Window::of_pixel;
  /// Each lane's number of taps, and the least of those in each turn.
  std::vector<std::int32_t> counts;
  std::vector<std::int32_t> fewest;
};

/// Entries `outputs` of the axis's bound table, for vectors of `lanes` and rows in which 1, 3 or 4
/// channels interleave. Cached, up to 16 MiB.
std::shared_ptr<const Packed> pack(const Axis& axis, Span outputs, int lanes, int period = 1);

}  // namespace pixloom::fused::simd
