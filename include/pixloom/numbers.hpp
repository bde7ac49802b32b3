#pragma once

#include <initializer_list>
#include <pixloom/tensor.hpp>
#include <type_traits>

// The two kinds of numeric argument that are more than one number.

namespace pixloom {

/// One number for all channels, or one for each.
struct PerChannel {
  PerChannel(double all) : values{all} {}
  PerChannel(std::initializer_list<double> each) : values(each) {}
  PerChannel(std::vector<double> each) : values(std::move(each)) {}
  bool operator==(const PerChannel&) const = default;

  std::vector<double> values;
};

/// An argument that all images share or, with one more dimension in front, one for each image of a
/// call: `sigma` is a number or (N), and an affine matrix is (2, 3) or (N, 2, 3).
///
/// Host values are copied and checked. A tensor on a GPU, of any dtype and strides, is read by each
/// call's work and never by the host, so its values cannot throw: each operator says what it makes
/// of a bad one.
class PIXLOOM_API Numbers {
 public:
  /// Not given.
  Numbers() = default;
  template <class T>
    requires std::is_arithmetic_v<T>
  Numbers(T one) : values_{static_cast<double>(one)} {}
  template <class T>
  Numbers(const std::optional<T>& maybe) : Numbers(maybe ? Numbers(*maybe) : Numbers()) {}
  Numbers(std::initializer_list<double> row) : Numbers(std::vector(row)) {}
  Numbers(std::initializer_list<std::initializer_list<double>> rows);
  template <class T>
    requires std::is_arithmetic_v<T>
  Numbers(const std::vector<T>& row)
      : Numbers(std::vector<double>(row.begin(), row.end()), Dims{std::ssize(row)}) {}
  /// `values` in row-major order.
  Numbers(std::vector<double> values, Dims shape);
  Numbers(const Tensor& tensor);
  /// A `cv::Mat`, for one. A single channel is no dimension.
  template <class T>
    requires requires(const T& foreign) { Adapter<T>::wrap(foreign); }
  Numbers(const T& foreign) : Numbers(without_channel(Adapter<T>::wrap(foreign))) {}

  /// Whether they are given. Those that were moved from are not.
  explicit operator bool() const { return !values_.empty() || !shape_.empty() || tensor_; }
  /// Empty for one number.
  const Dims& shape() const { return shape_; }
  int rank() const { return static_cast<int>(shape_.size()); }
  /// In row-major order. Empty if they are on a GPU.
  const std::vector<double>& values() const { return values_; }
  /// Refers to nothing unless they are on a GPU.
  const Tensor& tensor() const { return tensor_; }

 private:
  static Tensor without_channel(const Tensor& tensor) {
    return tensor.layout() == "HWC" && tensor.channels() == 1 ? tensor.select(2, 0) : tensor;
  }

  std::vector<double> values_;
  Dims shape_;
  Tensor tensor_;
};

}  // namespace pixloom
