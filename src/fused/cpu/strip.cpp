#include "fused/cpu/strip.hpp"

#include <algorithm>
#include <utility>

#include "core/strided.hpp"
#include "fused/cpu/antialias.hpp"
#include "fused/cpu/filter_rows.hpp"
#include "fused/cpu/move_pixels.hpp"
#include "fused/cpu/source_rows.hpp"
#include "fused/cpu/target_rows.hpp"
#include "fused/cpu/warp.hpp"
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

// The samplers that filter each row along x by itself. Its rows hold the planes one after the
// other, so that one call filters all of them along y.
class Resampler {
 public:
  Resampler(const Pass& pass, const Job& job, Span columns, Scratch& scratch)
      : pass_(pass),
        job_(job),
        ready_period_(period_to_resample(pass, job)),
        table_(pack(job.x, columns, filters_.lanes, std::max(ready_period_, 1))),
        source_(pass, job, table_->inputs, table_->overrun, scratch, ready_period_),
        planes_(pass.sample_channels / table_->period),
        plane_(core::round_up(columns.size(), 64)),
        count_(plane_ * (planes_ - 1) + static_cast<size_t>(columns.size()) * period()),
        size_(job.sampler == Sampler::linear ? 2 : 4),
        ring_(job.y.stride - pixel::Table::header),
        taps_(ring_.size()),
        result_(scratch.row(count_ * 4)) {
    for (Slot& slot : ring_) slot.row = scratch.row(count_ * size_);
    if (job.sampler == Sampler::real && pass.sample_type != DType::float32) {
      const size_t pixel = sizeof(float) * table_->period;
      widened_ = scratch.row(pixel * (table_->inputs.size() + table_->overrun));
      std::memset(widened_ + pixel * table_->inputs.size(), 0, pixel * table_->overrun + 16);
      narrowed_ = scratch.row(count_ * size_of(pass.sample_type));
    }
  }

  int period() const { return table_->output_period; }

  // Output row `y`, in the sample type.
  Planes get(int y) {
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
    filters_.along_y(job_.sampler, entry, taps_.data(), cell_scale_, count_, result_);
    if (narrowed_ != nullptr) pixels_.narrow(floats(result_), pass_.sample_type, count_, narrowed_);
    return planes(narrowed_ != nullptr ? narrowed_ : result_, size_of(pass_.sample_type));
  }

 private:
  struct Slot {
    Row row = nullptr;
    int y = -1;
  };

  Planes planes(Row row, size_t size) const {
    Planes result{};
    for (int c = 0; c < planes_; ++c) result[c] = row + c * plane_ * size;
    return result;
  }

  // Input row `y`, filtered along x. Row `next` is likely to follow.
  Row input(int y, int next) {
    Slot& slot = ring_[static_cast<unsigned>(y) % static_cast<unsigned>(ring_.size())];
    if (slot.y == y) return slot.row;
    slot.y = y;
    const Planes from = source_.get(y);
    const Planes to = planes(slot.row, size_);
    std::span<const Upcoming> upcoming = source_.memory_of(next);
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

  const Pass& pass_;
  const Job& job_;
  const FilterKernels& filters_ = filter_kernels();
  const PixelKernels& pixels_ = pixel_kernels();
  float cell_scale_ = job_.sampler == Sampler::block ? block_scale(job_) : 0;
  int ready_period_;
  std::shared_ptr<const Packed> table_;
  SourceRows source_;
  int planes_;
  size_t plane_;  // elements from one plane to the next
  size_t count_;  // in all planes
  size_t size_;   // of an element between the axes
  std::vector<Slot> ring_;
  std::vector<Row> taps_;
  Row result_;
  Row widened_ = nullptr;
  Row narrowed_ = nullptr;
};

// Whether the job only picks pixels, and copying each is quicker than weighing it by 1. Planes of
// bytes are quicker in vectors, while four outputs share a window.
bool picks_pixels(const Pass& pass, const Job& job) {
  const pixel::Table& x = job.x.table;
  return x.is_nearest() && job.y.table.is_nearest() &&
         (job.sampler == Sampler::real ||
          (job.sampler == Sampler::linear && (ready_period(pass, job) > 2 || x.in / 4 > x.out)));
}

class PickedRows {
 public:
  PickedRows(const Pass& pass, const Job& job, Span columns, Scratch& scratch)
      : job_(job),
        inputs_(inputs_of(job.x, columns)),
        source_(pass, job, inputs_, 0, scratch, ready_period(pass, job)),
        planes_(pass.sample_channels / period()),
        pixel_(static_cast<size_t>(period()) * size_of(pass.sample_type)),
        offsets_(columns.size()),
        result_(scratch.planes(planes_, columns.size() * pixel_)) {
    for (int x = 0; x < columns.size(); ++x)
      offsets_[x] =
          (job.x.entry(columns.begin + x)[0] - inputs_.begin) * static_cast<std::int64_t>(pixel_);
  }

  int period() const { return source_.period(); }

  Planes get(int y) {
    const int input = job_.y.entry(y)[0];
    if (std::exchange(held_, input) == input) return result_;
    const Planes from = source_.get(input);
    for (int c = 0; c < planes_; ++c) gather_pixels(from[c], offsets_, pixel_, result_[c]);
    return result_;
  }

 private:
  const Job& job_;
  Span inputs_;
  SourceRows source_;
  int planes_;
  size_t pixel_;  // in bytes
  std::vector<std::int64_t> offsets_;
  Planes result_;
  int held_ = -1;
};

// Whether each output is the mean of 2x2 ready inputs, which needs no weights and no ring.
bool only_halves(const Pass& pass, const Job& job) {
  // Past 2^23, the linear filter's places are floats without a fraction.
  const auto halves = [](const pixel::Table& table) {
    return (table.kernel == pixel::Kernel::linear || table.kernel == pixel::Kernel::area) &&
           table.in == 2 * table.out && table.in <= 1 << 23 && !table.has_region();
  };
  return job.sampler == (pass.sample_type == DType::uint8 ? Sampler::linear : Sampler::real) &&
         halves(job.x.table) && halves(job.y.table) &&
         can_halve(pass.sample_type, ready_period(pass, job));
}

class HalvedRows {
 public:
  HalvedRows(const Pass& pass, const Job& job, Span columns, Scratch& scratch)
      : source_(pass, job, {2 * columns.begin, 2 * columns.end}, 0, scratch,
                ready_period(pass, job)),
        planes_(pass.sample_channels / period()),
        count_(static_cast<size_t>(columns.size()) * period()),
        dtype_(pass.sample_type),
        spare_(scratch.planes(planes_, 2 * count_ * size_of(dtype_))),
        result_(scratch.planes(planes_, count_ * size_of(dtype_))) {}

  int period() const { return source_.period(); }

  Planes get(int y) {
    const Planes top = source_.get(2 * y);
    const Planes bottom = source_.get_ready(2 * y + 1, spare_);
    for (int c = 0; c < planes_; ++c)
      halve(top[c], bottom[c], dtype_, period(), count_, result_[c]);
    return result_;
  }

 private:
  SourceRows source_;
  int planes_;
  size_t count_;  // elements in each
  DType dtype_;
  Planes spare_;
  Planes result_;
};

// The target's rows of one task.
struct Strip {
  const Pass& pass;
  const Job& job;
  Span rows;
  bool streams;
  Scratch& scratch;

  // The sampler's outputs that they show.
  Span outputs() const { return outputs_in(job, rows); }

  template <class Rows>
  void copy(Rows&& sampled, int period = 1) const {
    TargetRows target(pass, job, streams, period, scratch);
    for (int y = rows.begin; y < rows.end; ++y) {
      if (!job.y.place.holds(y)) {
        target.fill(y);
        continue;
      }
      const int output = job.y.place.inner(y);
      const Planes row = sampled.get(output);
      // A sampler fetches ahead during its arithmetic. Without one, the store is the place for it.
      if constexpr (std::is_same_v<Rows, SourceRows&>) {
        target.put(y, row, sampled.memory_of(output + job.y.place.step));
      } else {
        target.put(y, row, {});
      }
    }
  }
};

// Whether each row of the target is a row of the source's bytes, looked up in one table.
bool only_looks_up(const Pass& pass, const Job& job) {
  const bool is_one_row = pass.target_channels == 1 ? job.target.column == 1 && job.x.place.step > 0
                                                    : keeps_pixels(pass, job);
  return job.sampler == Sampler::none && pass.shortcut.form == pixel::Shortcut::Form::table &&
         !pass.has_border && size_of(pass.target_type) == 1 &&
         pass.source_channels == pass.target_channels &&
         ready_period(pass, job) == pass.source_channels && is_one_row &&
         placed(job.x).size() == job.x.size && placed(job.y).size() == job.y.size;
}

void look_up_rows(const Pass& pass, const Job& job, Span rows, Scratch& scratch) {
  const RowProgram program(pass.after, DType::uint8, 1, pass.target_type, 1,
                           static_cast<size_t>(job.x.size) * pass.target_channels, scratch);
  const int x = job.x.view.inner(job.x.place.inner(0));
  for (int y = rows.begin; y < rows.end; ++y) {
    const std::uint8_t* from = job.source.planes[0].at(x, job.y.view.inner(job.y.place.inner(y)));
    program.run({{const_cast<Row>(from)}}, {{job.target.at(0, y)}});
  }
}

}  // namespace

bool can_run(const Pass& pass, const Job& job) {
  if (job.sampler == Sampler::warp) {
    return only_shifts(pass, job) || only_turns(pass, job) || can_gather(pass, job);
  }
  if (job.sampler == Sampler::real_tall) return false;  // too rare for kernels of its own
  // The sum of a larger cell passes 31 bits.
  return job.sampler != Sampler::block ||
         std::int64_t{job.x.table.taps()} * job.y.table.taps() <= 1 << 23;
}

void run_strip(const Pass& pass, const Job& job, Span rows, bool streams) {
  Scratch scratch;
  if (only_looks_up(pass, job)) return look_up_rows(pass, job, rows, scratch);
  const Strip strip{pass, job, rows, streams, scratch};
  const Span columns = outputs_of(job.x);
  if (columns.size() == 0 || strip.outputs().size() == 0) {
    TargetRows target(pass, job, streams, 1, scratch);
    for (int y = rows.begin; y < rows.end; ++y) target.fill(y);
  } else if (job.sampler == Sampler::none) {
    const int period = ready_period(pass, job);
    // Mirroring a plane reads in front of it.
    SourceRows source(pass, job, columns, 0, scratch,
                      period == 1 && job.x.place.step < 0 ? 0 : period);
    strip.copy(source, source.period());
  } else if (job.sampler == Sampler::warp && only_shifts(pass, job)) {
    strip.copy(ShiftedRows(pass, job, columns, scratch));
  } else if (job.sampler == Sampler::warp && only_turns(pass, job)) {
    strip.copy(TurnedRows(pass, job, columns, rows, scratch));
  } else if (job.sampler == Sampler::warp) {
    strip.copy(WarpedRows(pass, job, columns, rows, scratch));
  } else if (job.sampler == Sampler::antialias || job.sampler == Sampler::antialias_tall) {
    strip.copy(AntialiasedRows(pass, job, columns, strip.outputs(), scratch));
  } else if (only_halves(pass, job)) {
    HalvedRows halved(pass, job, columns, scratch);
    strip.copy(halved, halved.period());
  } else if (picks_pixels(pass, job)) {
    PickedRows picked(pass, job, columns, scratch);
    strip.copy(picked, picked.period());
  } else {
    Resampler resampler(pass, job, columns, scratch);
    strip.copy(resampler, resampler.period());
  }
}

}  // namespace pixloom::fused::simd
