#pragma once

#include <array>

#include "fused/cpu/scratch.hpp"
#include "ops/statistics/clahe.hpp"
#include "ops/statistics/histograms.hpp"
#include "ops/statistics/measures.hpp"

// The CPU's kernels, and the stretches of a part that they work on.

namespace pixloom::ops::statistics {

/// Values without gaps. Nothing behind them, or behind the mask, may be read.
struct Stretch {
  const uint8_t* data;
  /// A byte for each value, or null.
  const uint8_t* mask;
  int count;
  DType dtype;
};

struct alignas(64) Lanes {
  double pivots[part_lanes];
  double sums[part_lanes];
  double squares[part_lanes];
};

/// What `blend_bytes` needs of each value of a row.
struct Columns {
  /// Where its table starts in a row of cells.
  const std::int32_t* tables;
  /// With a vector of slack.
  const float* shares;
};

struct RowKernels {
  /// The highest rank of each side. False if no value counts.
  bool (*ranks)(const Stretch& values, const Ordering& order, uint64_t* found);
  /// How many of the values that count differ from the pattern.
  int (*differing)(const Stretch& values, const Pattern& pattern);
  /// Adds the bytes, with the bits of `flip` turned over, and their squares to two sums.
  void (*sum_bytes)(const Stretch& values, uint8_t flip, uint32_t* sums);
  /// `Sums::add` of float32 or float64, with value `i` in lane `i % part_lanes`.
  void (*sum_reals)(const Stretch& values, Lanes& to);
  /// `Binning::bin_of` for float32 or float64, or its `bin_of_word`. What does not count is in
  /// none.
  void (*find_bins)(const Stretch& values, const Binning& binning, std::int32_t* bins);
  /// One row of CLAHE, between two rows of tiles of which the lower has `share`.
  void (*blend_bytes)(const uint8_t* from, const uint32_t* cells, Columns columns, float share,
                      int count, uint8_t* to);
  /// The same with the tables of the upper and the lower tiles. The right tile's is `steps` behind
  /// the left's, which is at `columns.tables`.
  void (*blend_words)(const std::uint16_t* from, const std::uint16_t* upper,
                      const std::uint16_t* lower, Columns columns, const std::int32_t* steps,
                      float share, int count, std::uint16_t* to);
  /// Turns a tile's histogram into its table, and clears it.
  void (*tile_table)(uint32_t* counts, int levels, int area, int limit, std::uint16_t* table);
};

/// Those of the selected SIMD target.
const RowKernels& row_kernels();

/// Takes parts apart into stretches. It has the thread's `Scratch`.
class Reader {
 public:
  /// The most pixels that it copies at once.
  static constexpr int most = 8 * part_lanes;

  explicit Reader(const PartList& parts);

  /// Reads some of the pixels from number `i` on, and returns how many: without `whole` as many as
  /// suit the memory, and with it `most` or all that are left.
  int read(const Part& part, int i, bool whole);
  /// One channel of what was read.
  Stretch channel(int c);
  /// All channels, interleaved.
  Stretch values();
  /// One of those as float32 or float64, after a `whole` read. It lasts until the next call.
  Stretch reals(Stretch values);

 private:
  DType dtype_;
  int channels_;
  fused::simd::Scratch scratch_;
  uint8_t* gathered_;
  uint8_t* gathered_mask_;
  uint8_t* spread_mask_;
  uint8_t* converted_;
  fused::simd::Planes planes_;
  Part::Place place_{};
  bool is_split_ = false;
};

/// Histograms of interleaved bytes. Twelve bytes in turn go to tables of their own, so that equal
/// neighbours do not wait for each other's counter. Any number of channels divides that.
class ByteTallies {
 public:
  explicit ByteTallies(int channels) : channels_(channels) {}

  void add(const Part& part);
  void add(int c, uint8_t level) { ++counts_[c][level]; }
  std::array<uint32_t, byte_levels> totals(int c) const;

 private:
  static constexpr int ways = 12;

  void add_run(const uint8_t* from, int64_t bytes);
  template <int C>
  void add_masked(const uint8_t* from, const uint8_t* mask, int pixels);

  int channels_;
  // Tables 4 KiB apart would look like one to the processor's first check of a load against stores.
  uint32_t counts_[ways][byte_levels + 16] = {};
};

}  // namespace pixloom::ops::statistics
