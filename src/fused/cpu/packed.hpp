#pragma once

#include <hwy/aligned_allocator.h>

#include "fused/tables.hpp"

namespace pixloom::fused::simd {

/// Part of a table along x, rearranged for vectors of some width.
///
/// For bytes, each 16-byte block of a vector loads its own window of the row. A shuffle spreads it
/// into four pairs of 16-bit inputs, and a multiply-add weighs them. An output takes `spread` of
/// the pairs: 1 while four outputs' inputs fit a window, else 2 or 4, whose sums are added at the
/// end. The window moves on by 2 * `spread` bytes in each of `steps`.
///
/// For floats, each lane gathers its own inputs, one a step.
struct Packed {
  /// The inputs that it reads; row positions count from their beginning.
  Span inputs;
  /// Vectors of outputs.
  int vectors = 0;
  int steps = 0;
  int spread = 1;
  /// Whether every window also holds the inputs of the step after its own.
  bool roomy = true;
  /// A weight is its first part shifted left by `shift`, plus its second if it has two.
  int parts = 1;
  int shift = 0;
  /// Bytes: where each block's window starts. Floats: each lane's first input, then their counts.
  std::vector<std::int32_t> starts;
  /// Bytes: for each vector of sums its shuffle, then the parts of each step's weights.
  /// Floats: the weights of each step.
  hwy::AlignedFreeUniquePtr<std::uint8_t[]> data;
};

/// Entries `outputs` of the axis's bound table, for vectors of `lanes`. Cached, up to 32 MiB.
std::shared_ptr<const Packed> pack(const Axis& axis, Span outputs, int lanes);

/// How weights become 16-bit parts: one where their low bits are all 0, as in torchvision, else
/// two.
struct Split {
  int parts = 1;
  int shift = 0;

  /// Makes the split suit these weights as well as those of earlier calls.
  void include(const int* weights, int count);
  std::int16_t part(int weight, int index) const {
    return static_cast<std::int16_t>(index == 0 ? weight >> shift : weight & ((1 << shift) - 1));
  }

 private:
  unsigned bits_ = 0;
  int largest_ = 0;
};

}  // namespace pixloom::fused::simd
