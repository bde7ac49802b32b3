#include "core/strided.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/check.hpp"

namespace pixloom::core {
namespace {

// No address space is larger, and sums of a few such values cannot overflow.
constexpr std::int64_t max_bytes = std::int64_t{1} << 56;

bool product_fits(std::int64_t a, std::int64_t b, std::int64_t& product) {
  return !__builtin_mul_overflow(a, b, &product) && product <= max_bytes && product >= -max_bytes;
}

// The dimensions longer than 1, by falling stride.
struct Axes {
  explicit Axes(const Tensor& tensor) {
    const Dims& strides = tensor.strides();
    for (int i = 0; i < tensor.rank(); ++i) {
      if (tensor.shape()[i] <= 1) continue;
      int at = count++;
      for (; at > 0 && std::abs(strides[axis[at - 1]]) < std::abs(strides[i]); --at) {
        axis[at] = axis[at - 1];
      }
      axis[at] = i;
    }
  }
  std::array<int, max_rank> axis{};
  int count = 0;
};

// The tensor's addresses, leaving out the dimensions that step by a multiple of `period`.
Extent addresses(const Tensor& tensor, std::int64_t period = 0) {
  const auto first = reinterpret_cast<std::intptr_t>(tensor.address());
  Extent extent{first, first + size_of(tensor.dtype())};
  for (int i = 0; i < tensor.rank(); ++i) {
    const std::int64_t stride = tensor.strides()[i];
    if (period != 0 && stride % period == 0) continue;
    (stride < 0 ? extent.begin : extent.end) += stride * (tensor.shape()[i] - 1);
  }
  return extent;
}

}  // namespace

void check_shape(const char* op, const Dims& shape, DType dtype) {
  name_of(dtype);
  require(shape.size() <= max_rank, op, ": rank ", shape.size(), " exceeds the limit ", max_rank);
  std::int64_t bytes = size_of(dtype);
  for (const std::int64_t extent : shape) {
    require(extent >= 0, op, ": the shape ", shape, " has a negative extent");
    require(product_fits(bytes, std::max<std::int64_t>(extent, 1), bytes), op, ": the shape ",
            shape, " exceeds any address space");
  }
}

Dims packed_strides(const Dims& shape, DType dtype, int row_axis, std::int64_t row_alignment) {
  Dims strides(shape.size());
  std::int64_t stride = size_of(dtype);
  for (int i = static_cast<int>(shape.size()) - 1; i >= 0; --i) {
    strides[i] = i == row_axis ? round_up(stride, row_alignment) : stride;
    require(product_fits(strides[i], std::max<std::int64_t>(shape[i], 1), stride), "the shape ",
            shape, " exceeds any address space");
  }
  return strides;
}

Extent extent_of(const Dims& shape, const Dims& strides, DType dtype) {
  if (std::ranges::count(shape, 0) != 0) return {};
  Extent extent{0, size_of(dtype)};
  for (std::size_t i = 0; i < shape.size(); ++i) {
    std::int64_t reach = 0;
    require(product_fits(strides[i], shape[i] - 1, reach), "the strides ", strides,
            " exceed any address space");
    (reach < 0 ? extent.begin : extent.end) += reach;
  }
  return extent;
}

bool overlap(const Tensor& a, const Tensor& b) {
  const Extent all_a = addresses(a);
  const Extent all_b = addresses(b);
  if (all_a.end <= all_b.begin || all_b.end <= all_a.begin) return false;
  if (a.size() == 0 || b.size() == 0) return false;
  // Views of one buffer repeat with its pitch or pixel size. If their places within such a period
  // are disjoint, so are they.
  const auto apart = [&](std::int64_t stride) {
    const std::int64_t period = std::abs(stride);
    if (period == 0) return false;
    const Extent in_a = addresses(a, period);
    const Extent in_b = addresses(b, period);
    const std::int64_t gap = ((in_b.begin - in_a.begin) % period + period) % period;
    return gap >= in_a.end - in_a.begin && gap + (in_b.end - in_b.begin) <= period;
  };
  return std::ranges::none_of(a.strides(), apart) && std::ranges::none_of(b.strides(), apart);
}

void check_writable(std::string_view op, const char* role, const Tensor& tensor) {
  require(!tensor.read_only(), op, ": ", role, " is read-only");
  if (tensor.size() == 0) return;
  const Axes axes(tensor);
  std::int64_t inner = size_of(tensor.dtype());
  for (int i = axes.count - 1; i >= 0; --i) {
    const std::int64_t stride = std::abs(tensor.strides()[axes.axis[i]]);
    require(stride >= inner, op, ": the elements of ", role, " overlap each other (shape ",
            tensor.shape(), ", strides ", tensor.strides(), ")");
    inner += stride * (tensor.shape()[axes.axis[i]] - 1);
  }
}

std::int64_t CopyPlan::runs() const {
  std::int64_t count = 1;
  for (int i = 0; i < rank; ++i) count *= shape[i];
  return count;
}

CopyPlan plan_copy(const Tensor& source, const Tensor& target) {
  CopyPlan plan{.source = static_cast<const std::byte*>(source.address()),
                .target = static_cast<std::byte*>(target.address()),
                .run = size_of(target.dtype())};
  const Axes axes(target);
  for (int i = 0; i < axes.count; ++i) {
    const std::int64_t extent = target.shape()[axes.axis[i]];
    const std::int64_t from = source.strides()[axes.axis[i]];
    const std::int64_t to = target.strides()[axes.axis[i]];
    const int last = plan.rank - 1;
    const bool continues = last >= 0 && plan.source_strides[last] == from * extent &&
                           plan.target_strides[last] == to * extent;
    const int at = continues ? last : plan.rank++;
    plan.shape[at] = continues ? plan.shape[at] * extent : extent;
    plan.source_strides[at] = from;
    plan.target_strides[at] = to;
  }
  const int last = plan.rank - 1;
  if (last >= 0 && plan.source_strides[last] == plan.run && plan.target_strides[last] == plan.run) {
    plan.run *= plan.shape[last];
    --plan.rank;
  }
  return plan;
}

}  // namespace pixloom::core
