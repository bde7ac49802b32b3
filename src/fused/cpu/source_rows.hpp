#pragma once

#include <algorithm>
#include <optional>

#include "fused/cpu/row_program.hpp"

namespace pixloom::fused::simd {

/// If the source's rows are what the sampler takes, but for a border: the number of channels that
/// interleave in them, which is 1 for planes. Else 0.
int ready_period(const Pass& pass, const Job& job);

/// The input side of a pass: reading, decoding, `before`, and the view with its border.
class SourceRows {
 public:
  /// For the sampler's `columns`, behind which `extra` more may be read. Given the job's
  /// `ready_period`, rows keep that form and are mostly the caller's own memory, which saves a
  /// trip through the cache: they are then unaligned, have no slack in front and must not be
  /// changed.
  SourceRows(const Pass& pass, const Job& job, Span columns, int extra, Scratch& scratch,
             int ready_period = 0);

  bool is_ready() const { return ready_period_ > 0; }
  /// The channels that interleave in a row.
  int period() const { return std::max(ready_period_, 1); }

  /// Input row `y` of the sampler, in the sample type. Channels do not share memory.
  Planes get(int y);
  /// The same for ready rows, using `spare` for one that needs a copy.
  Planes get_ready(int y, const Planes& spare) const;
  /// What `get(y)` would read, until the next call. Any `y` will do.
  std::span<const Upcoming> memory_of(int y);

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

  void plan_ready(Scratch& scratch, int extra);
  bool may_overrun(const Plane& plane, int row) const;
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
  Upcoming upcoming_[max_channels];

  int ready_period_;
  /// The bytes of a pixel in a ready row, and those that may be read behind the last.
  std::int64_t pixel_ = 0;
  std::int64_t overrun_ = 0;
  /// The columns that show the source and not the border, and where those on each side find theirs.
  Span middle_;
  std::vector<std::int64_t> sides_[2];
};

}  // namespace pixloom::fused::simd
