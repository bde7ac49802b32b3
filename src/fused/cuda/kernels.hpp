#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cmath>

#include "core/strided.hpp"
#include "fused/pass.hpp"

// The kernels of a pass. run.cpp chooses among them; each returns after queuing one launch.

namespace pixloom::fused::gpu {

/// The images of one launch, as a kernel argument.
struct Batch {
  /// Without `jobs`, every image is this one, moved on by the steps.
  Job job;
  const Job* jobs = nullptr;
  std::int64_t source_step = 0;
  std::int64_t target_step = 0;
  std::int64_t images = 0;
  /// A kernel leaves the jobs with another sampler to another launch.
  Sampler sampler = Sampler::none;
  /// The tiles that cover the largest image; set by `tile`.
  int tile_width = 0;
  int tile_height = 0;
  int tiles_across = 0;
  int tiles = 0;
  /// For `Form::table`: the bits of 256 results for each channel, and the words between images.
  const unsigned* lookup = nullptr;
  int lookup_step = 0;

  PIXLOOM_HD const unsigned* lookup_of(std::int64_t image) const {
    return lookup + image * lookup_step;
  }
};

/// What the host knows about all jobs of a launch.
struct Survey {
  /// The largest of each.
  int width = 0;
  int height = 0;
  int taps_x = 0;
  int taps_y = 0;
  /// Inputs for each output.
  double ratio_x = 0;
  double ratio_y = 0;
  /// Along either axis.
  int most_inputs = 0;
  /// Whether some job's outputs lie so far apart along y that rows between them go unread.
  bool skips_rows = false;
  /// Whether each source has its pixels' elements side by side.
  bool interleaved = true;
  /// The bytes from pixel to pixel if all planes of all sources agree, else 0.
  std::int64_t column = 0;
  /// Whether each source is NV12 or NV21; and whether each even column of its target starts a pair.
  bool semi_planar = true;
  bool pairs_chroma = true;
  /// Whether all targets have rows without gaps, in one of the two ways.
  bool interleaved_target = true;
  bool planar_target = true;
  /// Whether some target shows the fill.
  bool fills = false;
  /// Whether some view runs from right to left.
  bool mirrors = false;
  /// The fewest source columns that a job may read.
  int least_columns = INT32_MAX;
  int multiprocessors = 0;

  /// Whether sources of so many channels have a `Dense` format.
  bool is_dense(int channels) const { return channels != 2 && (interleaved || column == 1); }
};

/// The tiles that suit a kernel whose warps each go down some columns.
struct Tiling {
  int columns;
  /// About so many rows, a multiple of `unit`.
  double rows;
  int unit;
  /// The tiles that a multiprocessor works on at a time, and the rows that starting one costs.
  int resident;
  double overhead;

  /// A height that shares an image evenly. A last wave of tiles that is nearly empty takes as long
  /// as a full one, so a little more or less than `rows` may be better.
  int height(const Survey& survey, std::int64_t images) const {
    const std::int64_t strips = images * core::ceil_div(survey.width, columns);
    const std::int64_t wave = std::int64_t{survey.multiprocessors} * resident;
    const double wanted =
        std::min({rows, 1.0 * survey.height, 1.0 * survey.height * strips / wave});
    int best = 0;
    double least = HUGE_VAL;
    for (const double share : {1.0, 0.9, 1.1, 0.8, 1.2, 0.7}) {
      const auto down = static_cast<int>(std::ceil(survey.height / std::max(wanted * share, 1.0)));
      const auto height =
          static_cast<int>(core::round_up(core::ceil_div(survey.height, down), unit));
      const double waves = 1.0 * strips * core::ceil_div(survey.height, height) / wave;
      const double cost = (waves + std::ceil(waves)) * (height + overhead);
      best = cost < least ? height : best;
      least = std::min(cost, least);
    }
    return best;
  }
};

/// The blocks with so much shared memory that a multiprocessor holds, if it is a large one.
inline int blocks_within(int shared_bytes) { return (228 << 10) / (shared_bytes + 1024); }

/// Runs any pass.
void launch_general(const Pass& pass, Batch& batch, const Survey& survey, cudaStream_t stream);

// The tuned kernels need a pass without `before`, row strides from 0 to 2^31 and aligned elements.
// Those that return false have found a source or a number of taps that they cannot take, and done
// nothing.

/// `Sampler::none`, with any border but a constant one.
bool launch_pixels(const Pass& pass, Batch& batch, const Survey& survey, cudaStream_t stream);

// The others also need a pass that `samples_source`, and whose `after` is plain or has a shortcut.
// They take bytes unless they say otherwise.

/// Up to two taps on each axis of a 16-bit or float source.
bool launch_values(const Pass& pass, Batch& batch, const Survey& survey, cudaStream_t stream);
/// Up to four taps on each axis, of inputs that lie close together.
bool launch_slide(const Pass& pass, Batch& batch, const Survey& survey, cudaStream_t stream);
/// `Sampler::none`, `Sampler::linear`, and `Sampler::polynomial` with up to four taps.
bool launch_gather(const Pass& pass, Batch& batch, const Survey& survey, cudaStream_t stream);
/// `Sampler::antialias`, shrinking up to about 80 times.
bool launch_bands(const Pass& pass, Batch& batch, const Survey& survey, cudaStream_t stream);
/// OpenCV's area filter, shrinking.
bool launch_cells(const Pass& pass, Batch& batch, const Survey& survey, cudaStream_t stream);

/// `Sampler::warp`, nearest or linear, on interleaved pixels.
bool launch_warp(const Pass& pass, Batch& batch, const Survey& survey, cudaStream_t stream);

/// `Sampler::warp` on any type, up to cubic.
bool launch_warp_values(const Pass& pass, Batch& batch, const Survey& survey, cudaStream_t stream);

/// `Sampler::polynomial` and `Sampler::real` with any number of taps.
bool launch_taps(const Pass& pass, Batch& batch, const Survey& survey, cudaStream_t stream);

/// Fills the `lookup` of `count` images.
void launch_lookup(const Pass& pass, const Batch& batch, std::int64_t count, cudaStream_t stream);

/// A table to build, and where.
struct Order {
  pixel::Table table;
  int* words = nullptr;
};
/// The orders are on the device unless there are at most `few_orders`.
inline constexpr int few_orders = 8;
void launch_tables(const Order* orders, int count, cudaStream_t stream);

/// Writes a job for each box to `jobs`, and its tables to `words`, which has this much room a box.
struct BoxRoom {
  Job* jobs = nullptr;
  int* words = nullptr;
  std::int64_t x_words = 0;
  std::int64_t y_words = 0;
};
void launch_boxes(const Pass& pass, const Batch& batch, const Boxes& boxes, const BoxRoom& room,
                  cudaStream_t stream);

}  // namespace pixloom::fused::gpu
