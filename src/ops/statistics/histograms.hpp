#pragma once

#include "ops/statistics/parts.hpp"

// Histograms, and the tables that equalise them.

namespace pixloom::ops::statistics {

/// Bins of equal width. The operations and their roundings are OpenCV's.
struct Binning {
  Binning(DType dtype, int bins, double low, double high)
      : bins(bins), low(low), high(high), scale(bins / (high - low)), offset(-scale * low) {
    const bool is_word = dtype == DType::uint16 || dtype == DType::int16;
    if (!is_word || low != floor(low) || fabs(low) > 0x1p16) return;
    for (int k = 0; k <= 16; ++k) {
      if (high - low == ldexp(bins, k) && high <= 0x1p24) shift = k;
    }
    flip = dtype == DType::int16 ? 0x8000 : 0;
    start = flip + static_cast<int>(low);
  }

  /// `bins` for a value that is in none.
  PIXLOOM_HD int bin_of(double value) const {
    if (!(value >= low && value < high)) return bins;
    return pixel::min(static_cast<int>(value * scale + offset), bins - 1);
  }
  /// The same from the bits, if there is a `shift`.
  PIXLOOM_HD int bin_of_word(uint32_t bits) const {
    return static_cast<int>(pixel::min<uint32_t>(((bits ^ flip) - start) >> shift, bins));
  }

  int bins;
  double low;
  double high;
  double scale;
  double offset;
  /// For integers of 16 bits in bins that hold 2^`shift` each; else -1.
  int shift = -1;
  uint32_t flip = 0;
  uint32_t start = 0;
};

/// Sets `byte_levels` counts for each slot, by the bits of its bytes.
struct CountBytes {
  PartList parts;
  Count* counts;
};

/// Sets the bins of each slot, for values of more than a byte.
struct CountValues {
  PartList parts;
  Binning binning;
  Count* counts;
};

/// Makes one bin of one slot from what `CountBytes` has found.
struct MergeLevels {
  const Count* levels;
  bool is_signed;
  Binning binning;
  Count* counts;

  PIXLOOM_HD void operator()(int64_t index) const {
    const int bin = static_cast<int>(index % binning.bins);
    const Count* own = levels + index / binning.bins * byte_levels;
    const int end = is_signed ? 128 : 256;
    int value = end - byte_levels;
    for (int step = byte_levels / 2; step > 0; step /= 2) {
      const int last = value + step - 1;
      if (last < binning.low || binning.bin_of(last) < bin) value += step;
    }
    Count sum = 0;
    for (; value < end && binning.bin_of(value) == bin; ++value) sum += own[value & 255];
    counts[index] = sum;
  }
};

/// Makes a table of `byte_levels` floats for each channel of each image, from `CountBytes`.
struct MakeEqualizers {
  TaskList tasks;
  /// Of a task, and of an image.
  int channels;
  int image_channels;
  bool like_opencv;
  const Count* counts;
  float* tables;

  PIXLOOM_HD float* table_of(int64_t slot) const {
    const Task task = tasks[static_cast<int>(slot / channels)];
    return tables +
           (int64_t{task.image} * image_channels + task.channel + slot % channels) * byte_levels;
  }

  /// `below` values are less than `level`, and `own` equal it. `first` and `last` are the counts of
  /// the outermost levels that occur.
  PIXLOOM_HD float entry(int level, Count below, Count own, Count first, Count last,
                         Count total) const {
    if (like_opencv) {
      if (first == total) return static_cast<float>(level);
      const float scale = 255.F / static_cast<float>(total - first);
      return rintf(static_cast<float>(pixel::max(below + own, first) - first) * scale);
    }
    const Count step = (total - last) / 255;
    return static_cast<float>(step == 0 ? level
                                        : pixel::min<Count>((below + step / 2) / step, 255));
  }
};

void run_on_cpu(const CountBytes& job);
void run_on_cpu(const CountValues& job);
void run_on_cpu(const MakeEqualizers& job);
void run_on_gpu(const CountBytes& job, CUstream_st* stream);
void run_on_gpu(const CountValues& job, CUstream_st* stream);
void run_on_gpu(const MakeEqualizers& job, CUstream_st* stream);

}  // namespace pixloom::ops::statistics
