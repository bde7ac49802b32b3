#pragma once

#include "support/support.hpp"

namespace pixloom::test {

/// The elements from `first` on, in row-major order.
Bytes gather(const std::uint8_t* first, const Dims& shape, const Dims& strides, DType dtype);

/// A tensor with random strides inside a buffer of noise: packed, pitched, permuted, reversed, with
/// gaps or unaligned. In host memory it often touches a page that faults.
class Scattered {
 public:
  /// Has the shape, dtype and labels of `like` and, if `with_values`, its elements.
  Scattered(Random& random, const Tensor& like, bool with_values, Device device,
            std::optional<Memory> memory = {});

  const Tensor& tensor() const { return tensor_; }
  /// The tensor, its strides and its alignment.
  std::string str() const;
  /// Whether the elements are those of `expected` and all other bytes of the buffer are untouched.
  testing::AssertionResult holds(const Tensor& expected) const;

 private:
  Tensor tensor_;
  Tensor buffer_;
  Bytes initial_;
  int64_t offset_ = 0;
  const char* guard_ = "";
};

}  // namespace pixloom::test
