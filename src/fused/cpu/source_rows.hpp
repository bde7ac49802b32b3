#pragma once

#include <optional>

#include "fused/cpu/row_program.hpp"

namespace pixloom::fused::simd {

/// The input side of a pass: reading, decoding, `before`, and the view with its border.
class SourceRows {
 public:
  /// For the sampler's `columns`, behind which `extra` more may be read.
  SourceRows(const Pass& pass, const Job& job, Span columns, int extra, Scratch& scratch);

  /// Input row `y` of the sampler, in the sample type. The caller may change it; channels do not
  /// share memory.
  Planes get(int y);
  /// The main part of what `get(y)` would read. Any `y` will do.
  Upcoming memory_of(int y) const;

 private:
  // Pixels of several interleaved `channels`, or one channel at any stride.
  struct Read {
    Plane plane;
    int channels = 1;
    int first = 0;
    int count = 0;
    int row_shift = 0;
    Planes to{};  // null for a channel that is not used
    bool has_gaps = false;
    int last_row = -1;
  };

  void plan_reads(Scratch& scratch, std::size_t room);
  void fetch(Read& read, int row);
  void apply_view(const Planes& from);

  const Pass& pass_;
  const Job& job_;
  const MoveKernels& move_ = move_kernels();
  Span columns_;
  /// The source columns behind them.
  Span read_;
  Read reads_[max_channels];
  int read_count_ = 0;
  Planes raw_{};
  Row unused_ = nullptr;
  Planes decoded_{};
  std::optional<RowProgram> before_;
  Planes prepared_{};
  /// Unset if the view shows the columns read, in their order.
  Planes viewed_{};
};

}  // namespace pixloom::fused::simd
