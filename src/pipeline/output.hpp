#pragma once

#include "core/claims.hpp"
#include "core/storage.hpp"
#include "pipeline/picture.hpp"

namespace pixloom::pipeline {

/// The format and size of one picture's result.
struct Outcome {
  const Format* format = nullptr;
  Size size;
};

/// Where a call's results go: the caller's `out`, checked, or new memory.
class Output {
 public:
  /// `count` is the N of a stacked result. The results of a list are stacked if they are alike.
  Output(const char* op, std::vector<Outcome> outcomes, std::optional<std::int64_t> count,
         const Images& out);

  /// Throws if `out` may share memory with `input`.
  void check_apart(const Tensor& input) const;

  /// Whether the results can be written in place by work on `device`.
  bool is_on(Device device) const { return given_.empty() || given_[0].device() == device; }

  /// Allocates what is missing and declares the writes.
  void prepare(core::Work& work, const std::shared_ptr<Allocator>& allocator);
  /// Gives each job the memory of the outcome that `indices` names for it.
  void aim(std::span<fused::Job> jobs, std::span<const std::size_t> indices) const;
  /// Before `prepare`: the strides and the alignment that `aim` and `step` will give.
  std::pair<fused::Target, std::int64_t> foresee(std::size_t index, Device device) const;
  /// The bytes from one picture to the next.
  std::int64_t step() const { return stacked() ? working_[0].strides()[0] : 0; }

  /// After the work has finished: fills a host `out` from the GPU, and returns the results with
  /// their layout and colour. That is one tensor if `stacked`, else one for each outcome.
  std::vector<Tensor> deliver(const Stream& stream);
  bool stacked() const { return count_.has_value(); }

 private:
  std::size_t tensor_count() const { return stacked() ? 1 : outcomes_.size(); }
  void adopt(const Images& out);

  const char* op_;
  std::vector<Outcome> outcomes_;
  std::optional<std::int64_t> count_;
  std::optional<Color> shared_color_;
  std::vector<Tensor> given_;
  core::Claims claims_;  // of `given_`
  std::vector<Tensor> working_;
};

}  // namespace pixloom::pipeline
