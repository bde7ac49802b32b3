#pragma once

#include <pixloom/tensor.hpp>
#include <span>
#include <vector>

namespace pixloom::core {

/// The tensors that a call writes, sorted by address, so that a long list of them is soon checked
/// against a long list of inputs.
class Claims {
 public:
  Claims() = default;
  /// The tensors must outlive this.
  explicit Claims(std::span<const Tensor> tensors);

  bool overlap_each_other() const;
  bool overlap(const Tensor& other) const { return overlap(other, claims_.size()); }

 private:
  struct Claim {
    std::intptr_t begin;
    /// The highest end of this claim and those before it.
    std::intptr_t reach;
    const Tensor* tensor;
  };

  /// With one of the first `count`.
  bool overlap(const Tensor& other, std::size_t count) const;

  std::vector<Claim> claims_;
};

}  // namespace pixloom::core
