#pragma once

#include <pixloom/batch.hpp>

#include "pipeline/recipe.hpp"

// Tensors and Images as the planner and the passes see them.

namespace pixloom::pipeline {

/// One picture, or all those of a tensor with an N.
struct Picture {
  Format format;
  Size size;
  fused::Source source;
  Device device;
  /// Empty without an N.
  std::optional<std::int64_t> count{};
  /// The bytes from one picture to the next.
  std::int64_t step = 0;
};

/// Throws unless `item` is a picture that operators take. `image` numbers it in messages.
Picture read_picture(const char* op, const Images::Item& item, std::int64_t image);

/// The tensors that hold `item`.
std::span<const Tensor> tensors_of(const Images::Item& item);

/// The Y, U and V in a tensor of `size` that holds `format`.
fused::Source unpack_yuv(Color format, const fused::Source& tensor, Size size);

/// The packed form of pictures; `count` gives them an N.
Dims shape_of(const Format& format, Size size, std::optional<std::int64_t> count);
std::string layout_of(const Format& format, bool batched);

/// The first picture of a tensor whose dimensions are those of `shape_of`.
fused::Target target_of(const Tensor& tensor, Order order);

/// Reads what `target` was written with.
fused::Source source_of(const fused::Target& target, int channels);

}  // namespace pixloom::pipeline
