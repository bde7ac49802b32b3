#pragma once

#include "fused/cpu/rows.hpp"

// The kernels of Pillow's and torchvision's filters on bytes. These have many taps, which along a
// row lie differently for each output. So a band of rows is turned on its side, a row to each lane:
// then both axes weigh whole vectors, each by one weight, and no tap needs a shuffle.

namespace pixloom::fused::simd {

/// The most rows that a band has on any target.
inline constexpr int max_band_rows = 16;

/// Part of a table, with its inputs counted in pairs and its weights in 16 bits.
struct Paired {
  /// Outputs are weighed in groups of this many; the last is filled up.
  static constexpr int group = 4;
  /// A weight of two parts is the first shifted left by this, plus the second.
  static constexpr int low_bits = 15;

  /// Outputs whose pairs fit the first-level cache together.
  struct Tile {
    Span outputs;
    Span pairs;
  };

  Span inputs;
  /// Along y, the inputs that some output reads. Pairs count these, and along x all `inputs`.
  std::vector<int> used;
  /// For each output.
  std::vector<Span> pairs;
  /// No output has more pairs.
  int steps = 0;
  /// One where the last `shift` bits of all weights are 0 and the rest fit, as in torchvision.
  int parts = 1;
  int shift = 0;
  /// For each group, step, output and part, the weights of a pair.
  std::vector<std::int32_t> weights;
  /// Along x.
  std::vector<Tile> tiles;
  int longest_tile = 0;

  /// Those of the output's first step.
  const std::int32_t* weights_of(std::size_t output) const {
    return &weights[(output / group * group * steps + output % group) * parts];
  }
};

/// Rows to be filtered along x.
struct Band {
  /// Either 3 or 4 channels interleave in `rows[0]`, or this is 1 and each has its own rows.
  int period = 1;
  int channels = 0;
  /// From the table's first input. `2 * steps + 16` pixels behind its last may be read.
  const std::uint8_t* rows[max_channels][max_band_rows]{};
  /// Outputs from one channel to the next, a multiple of 4.
  std::size_t plane = 0;
  /// Scratch for `longest_tile + 8` vectors of each channel.
  Row tile = nullptr;
  /// Each pair of rows leaves 4 bytes for an output, in an order that only `along_y` knows.
  Row to = nullptr;
  std::size_t pitch = 0;
  std::span<const Upcoming> upcoming;
};

struct BandKernels {
  /// In a band.
  int rows;
  void (*along_x)(const Paired& table, const Band& band);
  /// Row `output` as bytes, from what `along_x` left for each of its pairs. Rounds `count` up
  /// to 64.
  void (*along_y)(const Paired& table, int output, const Row* pairs, std::size_t count, Row to);
};

/// Those of the selected SIMD target.
const BandKernels& band_kernels();

}  // namespace pixloom::fused::simd
