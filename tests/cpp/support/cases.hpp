#pragma once

#include "support/support.hpp"

namespace pixloom::test {

/// A valid call of a pipeline.
struct Case {
  Pipeline pipeline;
  std::vector<Images::Item> items;
  bool is_list = false;
  /// Set if the pipeline has a `crop_resize`.
  Tensor boxes;

  /// One result for each item.
  std::vector<Tensor> operator()(const Run& run = {}) const;
  Images images() const;
};

/// A case in packed host memory. Half are what models need: bytes or NV12, one resize, then
/// framing, colour, normalize and layout. The others chain any steps on any input.
Case random_case(std::uint64_t seed);

}  // namespace pixloom::test
