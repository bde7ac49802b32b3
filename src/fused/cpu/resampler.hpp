#pragma once

#include "fused/cpu/filter_rows.hpp"
#include "fused/cpu/source_rows.hpp"

namespace pixloom::fused::simd {

/// The samplers that filter each row along x by itself. Its rows hold the planes one after the
/// other, so that one call filters all of them along y.
class Resampler {
 public:
  /// Its inputs are the source's rows or, if it is given, the outputs of `earlier`.
  Resampler(const Pass& pass, const Job& job, Span columns, Scratch& scratch,
            Resampler* earlier = nullptr);

  int period() const { return table_->output_period; }

  /// Output row `y`, in the sample type.
  Planes get(int y);

 private:
  struct Slot {
    Row row = nullptr;
    int y = -1;
  };

  Planes planes(Row row, std::size_t size) const;
  /// Input row `y`, filtered along x. Row `next` is likely to follow.
  Row input(int y, int next);

  const Pass& pass_;
  const Job& job_;
  const FilterKernels& filters_ = filter_kernels();
  const PixelKernels& pixels_ = pixel_kernels();
  float cell_scale_;
  Resampler* earlier_;
  int ready_period_;
  std::shared_ptr<const Packed> table_;
  std::optional<SourceRows> source_;
  int planes_;
  std::size_t plane_;  ///< elements from one plane to the next
  std::size_t count_;  ///< in all planes
  std::size_t size_;   ///< of an element between the axes
  std::vector<Slot> ring_;
  std::vector<Row> taps_;
  Row result_;
  Row widened_ = nullptr;
  Row narrowed_ = nullptr;
};

/// `Sampler::real_tall`: a resize along y alone, and then one along x alone.
class TallRows {
 public:
  TallRows(const Pass& pass, const Job& job, Span columns, Scratch& scratch);

  int period() const { return along_x_.period(); }
  Planes get(int y) { return along_x_.get(y); }

 private:
  /// A job that resizes one axis, and the table that leaves the other as it is.
  struct Half {
    Half(const Job& whole, Axis Job::* kept, int length);

    Job job;
    TableWords words;
  };

  Half first_;
  Half second_;
  Resampler along_y_;
  Resampler along_x_;
};

}  // namespace pixloom::fused::simd
