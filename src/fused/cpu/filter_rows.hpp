#pragma once

#include "fused/cpu/packed.hpp"
#include "fused/cpu/rows.hpp"

namespace pixloom::fused::simd {

/// The samplers that work row by row. Along x they leave int16 for `linear`, int32 for `polynomial`
/// and `block`, and float for `real`. Along y they take the rows of an entry's taps.
/// Inputs along x may be unaligned.
struct FilterKernels {
  /// The 32-bit lanes of a vector.
  int lanes;
  void (*bytes_along_x)(const Packed& table, Sampler sampler, const Planes& from, int rows,
                        const Planes& to, std::span<const Upcoming> upcoming);
  /// `is_finite` promises that of the inputs and of the `overrun` behind them, and that the sign of
  /// a zero does not matter.
  void (*floats_along_x)(const Packed& table, const float* from, bool is_finite, float* to,
                         std::span<const Upcoming> upcoming);
  /// `cell_scale` is `block_scale`.
  void (*bytes_along_y)(Sampler sampler, const int* entry, const Row* rows, float cell_scale,
                        std::size_t count, Row to);
  /// Leaves `dtype` if that is uint8 or uint16, and else floats.
  void (*floats_along_y)(const int* entry, const Row* rows, DType dtype, std::size_t count, Row to);
};

/// Those of the selected SIMD target.
const FilterKernels& filter_kernels();

}  // namespace pixloom::fused::simd
