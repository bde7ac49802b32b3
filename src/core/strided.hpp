#pragma once

#include <array>
#include <cstddef>
#include <pixloom/tensor.hpp>

// Arithmetic on shapes and byte strides.

namespace pixloom::core {

constexpr std::int64_t ceil_div(std::int64_t value, std::int64_t unit) {
  return (value + unit - 1) / unit;
}
constexpr std::int64_t round_up(std::int64_t value, std::int64_t unit) {
  return ceil_div(value, unit) * unit;
}

/// Of a shape that `check_shape` has accepted.
inline std::int64_t element_count(const Dims& shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}

/// Throws unless the rank is allowed, no extent is negative and the bytes fit an address space.
void check_shape(const char* op, const Dims& shape, DType dtype);

/// Row-major strides; that of dimension `row_axis`, if any, is rounded up to `row_alignment`.
Dims packed_strides(const Dims& shape, DType dtype, int row_axis = -1,
                    std::int64_t row_alignment = 1);

/// The bytes a tensor touches lie in [begin, end), counted from its first element.
struct Extent {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};
Extent extent_of(const Dims& shape, const Dims& strides, DType dtype);

/// Whether two tensors may share a byte. Regions and channels that only interleave do not.
bool overlap(const Tensor& a, const Tensor& b);

/// Throws unless `tensor` may be written: not read-only, and no two elements at one address.
void check_writable(std::string_view op, const char* role, const Tensor& tensor);

/// A copy between two stride patterns as runs of contiguous bytes, in as few dimensions as
/// possible. The last dimension changes fastest, and is the one with the target's shortest stride.
struct CopyPlan {
  const std::byte* source = nullptr;
  std::byte* target = nullptr;
  std::int64_t run = 0;
  int rank = 0;
  std::array<std::int64_t, max_rank> shape{};
  std::array<std::int64_t, max_rank> source_strides{};
  std::array<std::int64_t, max_rank> target_strides{};

  std::int64_t runs() const;
};
CopyPlan plan_copy(const Tensor& source, const Tensor& target);

}  // namespace pixloom::core
