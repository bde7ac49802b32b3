// The warps that only move whole pixels, and the bands of rows that all warps work in.

#include <algorithm>

#include "core/strided.hpp"
#include "fused/cpu/warp.hpp"

namespace pixloom::fused::simd {

using std::int64_t;
using std::size_t;

Planes planes_of_fill(const Pass& pass, size_t count, Scratch& scratch) {
  const Planes planes = scratch.planes(pass.sample_channels, count * size_of(pass.sample_type));
  for (int c = 0; c < pass.sample_channels; ++c) {
    fill_row(planes[c], pass.sample_type, count, pass.warp_fill[c]);
  }
  return planes;
}

Span outputs_in(const Job& job, Span rows) {
  const Span shown = placed(job.y);
  return shown_by(job.y.place, {std::max(rows.begin, shown.begin), std::min(rows.end, shown.end)});
}

int rows_in_cache(const Pass& pass, Span columns) {
  return (256 << 10) / (columns.size() * size_of(pass.sample_type) * pass.sample_channels);
}

Span band_from(int at, int step, int count, Span all) {
  return step > 0 ? Span{at, std::min(at + count, all.end)}
                  : Span{std::max(at + 1 - count, all.begin), at + 1};
}

bool only_shifts(const Pass& pass, const Job& job) {
  return pass.mapping == Mapping::whole && !pass.has_border && warp_of(pass, job.image).m[0] != 0;
}

ShiftedRows::ShiftedRows(const Pass& pass, const Job& job, Span columns, Scratch& scratch)
    : pass_(pass),
      job_(job),
      height_(warp_of(pass, job.image).height),
      bytes_(static_cast<size_t>(columns.size()) * size_of(pass.sample_type)),
      filled_(planes_of_fill(pass, columns.size(), scratch)) {
  const Warp& warp = warp_of(pass, job.image);
  const auto shift = [](Axis& axis, double step, double first) {
    axis.view.clip(axis.table.in);
    axis.view.move(static_cast<int>(first));
    if (step < 0) axis.view.mirror(1);
  };
  shift(job_.x, warp.m[0], warp.m[2]);
  shift(job_.y, warp.m[4], warp.m[5]);
  pass_.border = pass.warp_border;
  pass_.border_fill = pass.warp_fill;
  pass_.has_border = !job_.y.view.holds(0) || !job_.y.view.holds(job.y.table.out - 1);
  const Span shown{columns.begin, std::clamp(warp.width, columns.begin, columns.end)};
  if (shown.size() == 0) return;
  shown_bytes_ = static_cast<size_t>(shown.size()) * size_of(pass.sample_type);
  source_.emplace(pass_, job_, shown, columns.size() - shown.size(), scratch);
}

Planes ShiftedRows::get(int y) {
  if (!source_ || y >= height_) return filled_;
  const Planes rows = source_->get(y);
  for (int c = 0; c < pass_.sample_channels; ++c) {
    std::memcpy(rows[c] + shown_bytes_, filled_[c], bytes_ - shown_bytes_);
  }
  return rows;
}

bool only_turns(const Pass& pass, const Job& job) {
  return pass.mapping == Mapping::whole && warp_of(pass, job.image).m[0] == 0;
}

TurnedRows::TurnedRows(const Pass& pass, const Job& job, Span columns, Span rows, Scratch& scratch)
    : pass_(pass), job_(job), scratch_(scratch), columns_(columns) {
  const Window to_inputs{.first = whole_sum(warp_.m, 0, 0), .step = static_cast<int>(warp_.m[1])};
  inputs_ = shown_by(to_inputs, outputs_in(job, rows));
  const int64_t height = core::round_up(
      std::min(std::clamp(rows_in_cache(pass, columns), 16, 256), inputs_.size()), 16);
  for (int c = 0; c < pass.sample_channels; ++c) {
    band_[c].resize(height);
    for (Row& row : band_[c]) row = scratch.row(static_cast<size_t>(columns.size()) * size_);
    lines_[c] = scratch.row(16 * height);
  }
}

Planes TurnedRows::get(int y) {
  const int input = whole_sum(warp_.m, 0, y);
  if (input < made_.begin || input >= made_.end) {
    made_ = band_from(input, job_.y.place.step * static_cast<int>(warp_.m[1]),
                      static_cast<int>(band_[0].size()), inputs_);
    make_band();
  }
  Planes rows{};
  for (int c = 0; c < pass_.sample_channels; ++c) rows[c] = band_[c][input - made_.begin];
  return rows;
}

void TurnedRows::make_band() {
  SourceRows source(pass_, job_, made_, 0, scratch_);
  const WarpKernels& kernels = warp_kernels();
  const int side = 16 / size_;
  const size_t pitch = band_[0].size() * size_;
  const int step = static_cast<int>(warp_.m[3]);
  int row = whole_sum(warp_.m + 3, columns_.begin, 0);
  for (int x = 0; x < columns_.size(); x += side) {
    for (int j = 0; j < std::min(side, columns_.size() - x); ++j, row += step) {
      Fetcher(source.memory_of(row + 8 * step), 1).take_turn();
      const Planes line = source.get(row);
      for (int c = 0; c < pass_.sample_channels; ++c) {
        std::memcpy(lines_[c] + j * pitch, line[c], static_cast<size_t>(made_.size()) * size_);
      }
    }
    for (int c = 0; c < pass_.sample_channels; ++c) {
      kernels.transpose(lines_[c], pitch, size_, made_.size(), band_[c].data(), x);
    }
  }
}

}  // namespace pixloom::fused::simd
