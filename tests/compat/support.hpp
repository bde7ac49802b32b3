#pragma once

#include <cvcuda/IOperator.hpp>
#include <pixloom/nvcv.hpp>

#include "opencv/mats.hpp"

// Between OpenCV's matrices, the oracle, and the layer's objects in host or in CUDA memory.

namespace pixloom::test {

using Mats = std::vector<cv::Mat>;

/// Values that span the type: all bits for integers up to 16, else 0 to 255 with fractions.
cv::Mat picture(int width, int height, int type = CV_8UC3, std::uint64_t seed = 1);
/// `count` of one size.
Mats pictures(int count, int width, int height, int type = CV_8UC3);
/// Four of mixed sizes.
Mats mixed_pictures(int type = CV_8UC3);
/// `change` of each, which also gets the index.
Mats mapped(const Mats& mats, const std::function<cv::Mat(const cv::Mat&, int)>& change);

inline cv::Mat converted(const cv::Mat& mat, int depth, double scale = 1, double offset = 0) {
  cv::Mat result;
  mat.convertTo(result, depth, scale, offset);
  return result;
}

nvcv::DataType data_type(int depth);
/// One interleaved plane without colour.
nvcv::ImageFormat plain_format(int type);

/// The samples of an NHWC, NCHW, HWC or CHW tensor, interleaved.
Mats download(const nvcv::Tensor& tensor);
Mats download(const nvcv::ImageBatchVarShape& batch);

/// A tensor's values in row-major order.
template <class T>
std::vector<T> values_of(const Tensor& tensor) {
  const Tensor host = tensor.to(Device::cpu()).packed();
  const T* first = static_cast<const T*>(host.data());
  return {first, first + host.size()};
}

/// Whether the sizes and types agree, and no value differs by more than `tolerance`.
testing::AssertionResult close(const Mats& actual, const Mats& expected, double tolerance = 0);

/// Whether `action` throws an nvcv::Exception with `code`, and with `part` in its message.
testing::AssertionResult fails(nvcv::Status code, const std::string& part,
                               const std::function<void()>& action);
#define EXPECT_STATUS(code, part, ...) \
  EXPECT_TRUE(pixloom::test::fails(nvcv::Status::ERROR_##code, part, [&] { __VA_ARGS__; }))
#define EXPECT_REFUSED(part, ...) EXPECT_STATUS(INVALID_ARGUMENT, part, __VA_ARGS__)

/// Whether `call`, which writes to `out`, gives `expected`.
#define EXPECT_TENSOR(expected, tolerance, ...) \
  EXPECT_TRUE(fills_tensor(expected, tolerance, [&](const nvcv::Tensor& out) { __VA_ARGS__; }))
#define EXPECT_BATCH(expected, tolerance, ...) \
  EXPECT_TRUE(                                 \
      fills_batch(expected, tolerance, [&](const nvcv::ImageBatchVarShape& out) { __VA_ARGS__; }))

inline constexpr NVCVBorderType all_borders[] = {NVCV_BORDER_CONSTANT, NVCV_BORDER_REPLICATE,
                                                 NVCV_BORDER_REFLECT, NVCV_BORDER_WRAP,
                                                 NVCV_BORDER_REFLECT101};

/// A test in host memory and in that of the first GPU. Instantiate with PIXLOOM_ON_EACH_DEVICE.
/// Everything it makes has rows of a multiple of 32 bytes, so that strides matter.
class CompatTest : public DeviceTest {
 protected:
  static nvcv::Allocator allocator();
  static nvcv::Tensor allocate(const nvcv::TensorShape& shape, nvcv::DataType type);

  /// NHWC or NCHW with these samples, or HWC or CHW with the only one.
  static nvcv::Tensor tensor(const Mats& mats, const char* layout = "NHWC");
  static nvcv::ImageBatchVarShape batch(const Mats& mats);
  /// For results like these, filled with other values.
  static nvcv::Tensor tensor_for(const Mats& mats, const char* layout = "NHWC");
  static nvcv::ImageBatchVarShape batch_for(const Mats& mats);

  /// A parameter tensor with `values` in row-major order.
  template <class T>
  static nvcv::Tensor parameter(const nvcv::TensorShape& shape, nvcv::DataType type,
                                const std::vector<T>& values) {
    return filled_from(allocate(shape, type), values.data(), std::ssize(values) * sizeof(T));
  }

  /// The same as [N], where a `type` of several lanes takes as many values for each.
  template <class T>
  static nvcv::Tensor each(nvcv::DataType type, const std::vector<T>& values) {
    return parameter({{std::ssize(values) / type.numChannels()}, "N"}, type, values);
  }

  /// Whether `call` turns a tensor, or a batch, of other values into `expected`.
  static testing::AssertionResult fills_tensor(
      const Mats& expected, double tolerance, const std::function<void(const nvcv::Tensor&)>& call);
  static testing::AssertionResult fills_batch(
      const Mats& expected, double tolerance,
      const std::function<void(const nvcv::ImageBatchVarShape&)>& call);

  /// The legacy default stream.
  static constexpr cudaStream_t stream = nullptr;

 private:
  static nvcv::Tensor filled_from(nvcv::Tensor tensor, const void* values, int64_t bytes);
};

}  // namespace pixloom::test
