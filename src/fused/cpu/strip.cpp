#include "fused/cpu/strip.hpp"

#include <algorithm>
#include <utility>

#include "fused/cpu/antialias.hpp"
#include "fused/cpu/move_pixels.hpp"
#include "fused/cpu/resampler.hpp"
#include "fused/cpu/source_rows.hpp"
#include "fused/cpu/target_rows.hpp"
#include "fused/cpu/warp.hpp"

namespace pixloom::fused::simd {
namespace {

using std::size_t;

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
  } else if (job.sampler == Sampler::real_tall) {
    TallRows tall(pass, job, columns, scratch);
    strip.copy(tall, tall.period());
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
