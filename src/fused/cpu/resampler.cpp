#include "fused/cpu/resampler.hpp"

#include <algorithm>

#include "core/strided.hpp"
#include "fused/cpu/target_rows.hpp"
#include "fused/evaluate.hpp"

namespace pixloom::fused::simd {
namespace {

using std::size_t;

// The `ready_period` to resample with. Interleaved channels are filtered as they are, unless they
// have to be parted anyway and there are fewer inputs than outputs to part.
int period_to_resample(const Pass& pass, const Job& job) {
  const int period = ready_period(pass, job);
  const pixel::Table& table = job.x.table;
  const bool pays = period > 2 && (table.out <= table.in || keeps_pixels(pass, job));
  return period == 1 || pays ? period : 0;
}

}  // namespace

Resampler::Resampler(const Pass& pass, const Job& job, Span columns, Scratch& scratch,
                     Resampler* earlier)
    : pass_(pass),
      job_(job),
      cell_scale_(job.sampler == Sampler::block ? block_scale(job) : 0),
      earlier_(earlier),
      ready_period_(earlier != nullptr ? earlier->period() : period_to_resample(pass, job)),
      table_(pack(job.x, columns, filters_.lanes, std::max(ready_period_, 1))),
      planes_(pass.sample_channels / table_->period),
      plane_(core::round_up(columns.size(), 64)),
      count_(plane_ * (planes_ - 1) + static_cast<size_t>(columns.size()) * period()),
      size_(job.sampler == Sampler::linear ? 2 : 4),
      ring_(job.y.stride - pixel::Table::header),
      taps_(ring_.size()),
      result_(scratch.row(count_ * 4)) {
  if (earlier == nullptr)
    source_.emplace(pass, job, table_->inputs, table_->overrun, scratch, ready_period_);
  for (Slot& slot : ring_) slot.row = scratch.row(count_ * size_);
  if (job.sampler == Sampler::real && pass.sample_type != DType::float32) {
    const size_t pixel = sizeof(float) * table_->period;
    widened_ = scratch.row(pixel * (table_->inputs.size() + table_->overrun));
    std::memset(widened_ + pixel * table_->inputs.size(), 0, pixel * table_->overrun + 16);
    narrowed_ = scratch.row(count_ * size_of(pass.sample_type));
  }
}

Planes Resampler::get(int y) {
  const int* entry = job_.y.entry(y);
  const bool is_pair = job_.sampler == Sampler::linear;
  const int step = job_.y.place.step;
  const int* following = job_.y.entry(pixel::clamp(y + step, 0, job_.y.table.out - 1));
  if (is_pair) {
    const int next = following[following[0] == entry[1] ? 1 : 0];
    taps_[0] = input(entry[0], entry[0] == entry[1] ? next : entry[1]);
    taps_[1] = input(entry[1], next);
  }
  for (int tap = 0; !is_pair && tap < entry[1]; ++tap) {
    const int next = entry[0] + tap + 1;
    taps_[tap] = input(next - 1, tap + 1 < entry[1] ? next : std::max(next, following[0]));
  }
  const DType dtype = pass_.sample_type;
  if (job_.sampler == Sampler::real) {
    filters_.floats_along_y(entry, taps_.data(), dtype, count_, result_);
  } else {
    filters_.bytes_along_y(job_.sampler, entry, taps_.data(), cell_scale_, count_, result_);
  }
  if (dtype == DType::uint8 || dtype == DType::uint16 || dtype == DType::float32)
    return planes(result_, size_of(dtype));
  pixels_.narrow(floats(result_), dtype, count_, narrowed_);
  return planes(narrowed_, size_of(dtype));
}

Planes Resampler::planes(Row row, size_t size) const {
  Planes result{};
  for (int c = 0; c < planes_; ++c) result[c] = row + c * plane_ * size;
  return result;
}

Row Resampler::input(int y, int next) {
  Slot& slot = ring_[static_cast<unsigned>(y) % static_cast<unsigned>(ring_.size())];
  if (slot.y == y) return slot.row;
  slot.y = y;
  const Planes from = source_ ? source_->get(y) : earlier_->get(y);
  const Planes to = planes(slot.row, size_);
  std::span<const Upcoming> upcoming;
  if (source_) upcoming = source_->memory_of(next);
  if (job_.sampler != Sampler::real) {
    filters_.bytes_along_x(*table_, job_.sampler, from, planes_, to, upcoming);
    return slot.row;
  }
  const size_t count = static_cast<size_t>(table_->inputs.size()) * table_->period;
  for (int c = 0; c < planes_; ++c, upcoming = {}) {
    if (widened_ != nullptr) pixels_.widen(from[c], pass_.sample_type, count, floats(widened_));
    filters_.floats_along_x(*table_, floats(widened_ != nullptr ? widened_ : from[c]),
                            !pixel::is_float(pass_.sample_type), floats(to[c]), upcoming);
  }
  if (job_.rounds_between) {
    pixels_.narrow(floats(slot.row), pass_.sample_type, count_, narrowed_);
    pixels_.widen(narrowed_, pass_.sample_type, count_, floats(slot.row));
  }
  return slot.row;
}

TallRows::Half::Half(const Job& whole, Axis Job::* kept, int length) : job(whole) {
  job.sampler = Sampler::real;
  job.rounds_between = false;  // each half rounds its result
  job.*kept = unchanged(job.*kept, length);
  words = bind_host_table(job.*kept);
}

TallRows::TallRows(const Pass& pass, const Job& job, Span columns, Scratch& scratch)
    : first_(job, &Job::x, job.x.table.in),
      second_(job, &Job::y, job.y.table.out),
      along_y_(pass, first_.job, inputs_of(job.x, columns), scratch),
      along_x_(pass, second_.job, columns, scratch, &along_y_) {}

}  // namespace pixloom::fused::simd
