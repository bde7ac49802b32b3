#include "core/claims.hpp"

#include <algorithm>

#include "core/storage.hpp"

namespace pixloom::core {
namespace {

Extent addresses_of(const Tensor& tensor) {
  const TensorData& data = tensor.internal();
  const auto first = reinterpret_cast<std::intptr_t>(data.first);
  const Extent extent = extent_of(data.shape, data.strides, data.dtype);
  return {first + extent.begin, first + extent.end};
}

}  // namespace

Claims::Claims(std::span<const Tensor> tensors) {
  claims_.reserve(tensors.size());
  for (const Tensor& tensor : tensors) {
    const auto [begin, end] = addresses_of(tensor);
    claims_.push_back({begin, end, &tensor});
  }
  std::ranges::sort(claims_, {}, &Claim::begin);
  for (std::size_t i = 1; i < claims_.size(); ++i) {
    claims_[i].reach = std::max(claims_[i].reach, claims_[i - 1].reach);
  }
}

bool Claims::overlap_each_other() const {
  for (std::size_t i = 1; i < claims_.size(); ++i) {
    if (overlap(*claims_[i].tensor, i)) return true;
  }
  return false;
}

bool Claims::overlap(const Tensor& other, std::size_t count) const {
  const auto [begin, end] = addresses_of(other);
  const auto candidates = std::span(claims_).first(count);
  auto claim = std::ranges::lower_bound(candidates, end, {}, &Claim::begin);
  while (claim != candidates.begin() && std::prev(claim)->reach > begin) {
    if (core::overlap(*(--claim)->tensor, other)) return true;
  }
  return false;
}

}  // namespace pixloom::core
