#pragma once

#include <optional>

#include "fused/cpu/move_pixels.hpp"
#include "fused/cpu/row_program.hpp"

namespace pixloom::fused::simd {

/// Whether the target takes rows in which the sampler's channels interleave, without parting them.
bool keeps_pixels(const Pass& pass, const Job& job);

/// The output side of a pass: `after`, the placement with its fill, and the store.
class TargetRows {
 public:
  /// With `streams`, stores bypass the cache, which saves reading what they replace. Rows come as
  /// planes or, with a `period` above 1, as one row with so many elements for each pixel.
  TargetRows(const Pass& pass, const Job& job, bool streams, int period, Scratch& scratch);
  ~TargetRows();
  TargetRows(const TargetRows&) = delete;
  TargetRows& operator=(const TargetRows&) = delete;

  /// Row `y` from the sampler's outputs for the placed columns, in the sampler's order.
  void put(int y, Planes sampled, std::span<const Upcoming> upcoming);
  /// Row `y` as all fill.
  void fill(int y);

 private:
  Planes finish(int y, const Planes& sampled);
  void store_bytes(const std::uint8_t* from, std::size_t bytes, std::uint8_t* to,
                   Fetcher& fetcher) const;
  void store(int y, const Planes& rows, std::span<const Upcoming> upcoming) const;

  const Pass& pass_;
  const Job& job_;
  const MoveKernels& move_ = move_kernels();
  const PixelKernels& pixels_ = pixel_kernels();
  bool streams_;
  int period_;
  /// The channels that interleave in each of the `rows_` that make a row of the target.
  int kept_;
  int rows_;
  /// In elements of those.
  Span placed_;
  std::size_t width_;
  int size_;
  Planes parted_{};
  Planes mirrored_{};
  /// Set if there is no shortcut to take.
  std::optional<RowProgram> after_;
  Row opaque_ = nullptr;
  Row gray_ = nullptr;
  /// Whole rows of the target: one being made, and one of fill.
  Planes line_{};
  Planes filled_{};
  /// Set if the target's channels interleave.
  Row merged_ = nullptr;
  /// Set if that row can be made without parting the channels.
  std::optional<PixelMove> pixel_move_;
};

}  // namespace pixloom::fused::simd
