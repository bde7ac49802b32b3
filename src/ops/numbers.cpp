#include <pixloom/numbers.hpp>

#include "core/check.hpp"
#include "core/strided.hpp"
#include "pixel/numeric.hpp"

namespace pixloom {
namespace {

using core::require;
using std::int64_t;

// More than any argument needs; a larger tensor was given by mistake.
constexpr int64_t most_numbers = int64_t{1} << 26;

}  // namespace

Numbers::Numbers(std::vector<double> values, Dims shape)
    : values_(std::move(values)), shape_(std::move(shape)) {
  core::check_shape("Numbers", shape_, DType::float64);
  require(core::element_count(shape_) == std::ssize(values_), "Numbers: there are ", values_.size(),
          " values for the shape ", shape_);
}

Numbers::Numbers(std::initializer_list<std::initializer_list<double>> rows)
    : shape_{std::ssize(rows), rows.size() == 0 ? 0 : std::ssize(*rows.begin())} {
  for (const auto& row : rows) {
    require(std::ssize(row) == shape_[1], "Numbers: a row has ", row.size(),
            " values but the first has ", shape_[1]);
    values_.insert(values_.end(), row);
  }
}

Numbers::Numbers(const Tensor& tensor) {
  if (!tensor) return;
  shape_ = tensor.shape();
  if (tensor.device().is_cuda()) {
    tensor_ = tensor;
    return;
  }
  require(tensor.size() <= most_numbers, "Numbers: the shape ", shape_, " exceeds the limit of ",
          most_numbers, " values");
  const Tensor packed = tensor.packed();
  const auto* next = static_cast<const std::uint8_t*>(packed.data());
  values_.resize(packed.size());
  for (double& value : values_) {
    value = pixel::load_number(packed.dtype(), next);
    next += size_of(packed.dtype());
  }
}

}  // namespace pixloom
