#pragma once

#include "fused/cpu/band_rows.hpp"
#include "fused/cpu/source_rows.hpp"

namespace pixloom::fused::simd {

/// `Sampler::antialias` and `antialias_tall`: bands of input rows are filtered along x into a ring,
/// which holds as many as an output has taps along y.
class AntialiasedRows {
 public:
  /// For the sampler's outputs in `columns` and `rows`.
  AntialiasedRows(const Pass& pass, const Job& job, Span columns, Span rows, Scratch& scratch);

  Planes get(int y);

 private:
  struct Slot {
    Row pairs = nullptr;
    int band = -1;
  };

  Planes get_premultiplied(int y);
  void make_band(int band, Row to);
  /// The input that a row of a band holds.
  int input_of(int band, int row) const;
  Planes read(int y, const Planes& spare);

  const Pass& pass_;
  const Job& job_;
  const BandKernels& kernels_ = band_kernels();
  int first_output_;
  std::shared_ptr<const Paired> x_;
  std::shared_ptr<const Paired> y_;
  /// Those that the outputs read. Bands count from the first.
  Span pairs_;

  /// The inputs come from the source or, for a tall image, from a resize along y alone.
  std::optional<SourceRows> source_;
  std::unique_ptr<Job> upright_job_;
  std::unique_ptr<AntialiasedRows> upright_;
  /// For the rows of a band that cannot be read where they lie.
  Planes spare_[max_band_rows];
  Upcoming upcoming_[max_channels * max_band_rows];

  Band band_;
  std::vector<Slot> ring_;
  std::vector<Row> taps_;
  Row result_;
};

}  // namespace pixloom::fused::simd
