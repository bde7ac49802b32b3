#pragma once

#include <opencv2/imgproc.hpp>
#include <pixloom/opencv.hpp>

#include "support/support.hpp"

namespace pixloom::test {

inline cv::Mat random_mat(int width, int height, int type = CV_8UC3, std::uint64_t seed = 1) {
  cv::Mat mat(height, width, type);
  cv::Mat bytes(height, width * static_cast<int>(mat.elemSize()), CV_8U, mat.data);
  cv::RNG(seed).fill(bytes, cv::RNG::UNIFORM, 0, 256);
  return mat;
}

inline cv::Mat cv_resize(const cv::Mat& mat, int width, int height) {
  cv::Mat result;
  cv::resize(mat, result, {width, height});
  return result;
}

inline cv::Mat cv_convert(const cv::Mat& mat, cv::ColorConversionCodes code) {
  cv::Mat result;
  cv::cvtColor(mat, result, code);
  return result;
}

/// Whether size, type and bytes agree, without the help of the adapter under test.
inline testing::AssertionResult same_mat(const cv::Mat& actual, const cv::Mat& expected) {
  if (actual.size() != expected.size() || actual.type() != expected.type()) {
    return testing::AssertionFailure()
           << actual.size() << " of type " << actual.type() << " should be " << expected.size()
           << " of " << expected.type();
  }
  const Dims shape{actual.rows, actual.cols, static_cast<int64_t>(actual.elemSize())};
  return same(tensor_of(shape, DType::uint8, actual.clone().data),
              tensor_of(shape, DType::uint8, expected.clone().data));
}

}  // namespace pixloom::test
