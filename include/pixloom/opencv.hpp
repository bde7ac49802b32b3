#pragma once

// Tensors from and to OpenCV's matrices. Header-only: link OpenCV's core yourself. Nothing here
// reorders channels.

#include <climits>
#include <opencv2/core.hpp>
#include <pixloom/pixloom.hpp>

#if __has_include(<opencv2/core/cuda.hpp>)
#include <opencv2/core/cuda.hpp>
#define PIXLOOM_HAS_GPU_MAT 1
#endif

namespace pixloom {

namespace detail {

struct MatDepth {
  int depth;
  DType dtype;
};
inline constexpr MatDepth mat_depths[] = {
    {CV_8U, DType::uint8},    {CV_8S, DType::int8},     {CV_16U, DType::uint16},
    {CV_16S, DType::int16},   {CV_32S, DType::int32},   {CV_16F, DType::float16},
    {CV_32F, DType::float32}, {CV_64F, DType::float64},
#if CV_VERSION_MAJOR >= 5
    {CV_32U, DType::uint32},  {CV_64S, DType::int64},   {CV_16BF, DType::bfloat16},
#endif
};

// A cv::Mat or a GpuMat without its shape.
template <class Mat>
Foreign describe_elements(const Mat& mat) {
  if (mat.empty()) {
    throw InvalidArgument(
        "wrap: the Mat is empty; an image may have failed to load, or an out was not allocated");
  }
  for (const auto [depth, dtype] : mat_depths) {
    if (depth == mat.depth()) return {.dtype = dtype, .owner = std::make_shared<Mat>(mat)};
  }
  throw InvalidArgument("wrap: no dtype matches the Mat's depth " + std::to_string(mat.depth()));
}

template <class Mat>
Tensor wrap_picture(const Mat& mat, std::optional<Color> color) {
  Foreign what = describe_elements(mat);
  what.shape = {mat.rows, mat.cols, mat.channels()};
  what.pitch = static_cast<std::int64_t>(mat.rows > 1 ? mat.step : mat.cols * mat.elemSize());
  if (mat.channels() == 1) what.color = Color::gray;
  if (mat.channels() == 3) what.color = Color::bgr;
  if (mat.channels() == 4) what.color = Color::bgra;
  if (color) what.color = color;
  return wrap(mat.data, std::move(what));
}

template <class Mat>
Mat copy_picture(const std::string& op, const Tensor& image, const Stream& stream) {
  const std::string& layout = image.layout();
  if (layout.find_first_not_of("HWC") != std::string::npos ||
      layout.find('H') == std::string::npos || layout.find('W') == std::string::npos) {
    throw InvalidArgument(op + ": " + image.str() +
                          " is not one image with H, W and perhaps C; index a batch first");
  }
  const Tensor pixels = image.permute(image.rank() == 2 ? "HW" : "HWC");
  if (pixels.size() == 0) return Mat();
  if (pixels.width() > INT_MAX || pixels.height() > INT_MAX || pixels.channels() > CV_CN_MAX) {
    throw InvalidArgument(op + ": " + image.str() + " is larger than a Mat can be");
  }
  for (const auto [depth, dtype] : mat_depths) {
    if (dtype != pixels.dtype()) continue;
    Mat mat(static_cast<int>(pixels.height()), static_cast<int>(pixels.width()),
            CV_MAKETYPE(depth, static_cast<int>(pixels.channels())));
    const Tensor target = wrap_picture(mat, {});
    copy(pixels, pixels.rank() == 2 ? target.select(2, 0) : target, stream);
    target.synchronize();
    return mat;
  }
  throw InvalidArgument(op + ": OpenCV has no depth for " + image.str() + "; cast it first");
}

}  // namespace detail

/// A tensor over the pixels of `mat`, which may be a region of another. It keeps the Mat alive, as
/// a copy of the Mat would. The layout is HWC, also for one channel, and unless `color` is given,
/// 1, 3 and 4 channels are tagged gray, BGR and BGRA.
///
/// A Mat of more dimensions, such as a DNN blob, keeps them. It is untagged unless `color` is
/// given, and its channels are a last dimension only if there are several.
inline Tensor wrap(const cv::Mat& mat, std::optional<Color> color = {}) {
  if (mat.dims <= 2) return detail::wrap_picture(mat, color);
  Foreign what = detail::describe_elements(mat);
  for (int i = 0; i < mat.dims; ++i) {
    what.shape.push_back(mat.size[i]);
    what.strides.push_back(static_cast<std::int64_t>(mat.step[i]));
  }
  if (mat.channels() > 1) {
    what.shape.push_back(mat.channels());
    what.strides.push_back(size_of(what.dtype));
  }
  what.color = color;
  return wrap(mat.data, std::move(what));
}

/// Lets a Mat, or a vector of them, be an operator's input or its `out`.
template <std::derived_from<cv::Mat> Mat>
struct Adapter<Mat> {
  static Tensor wrap(const cv::Mat& mat) { return pixloom::wrap(mat); }
};

/// Waits for `image` and copies it into a new, continuous Mat. It may be on any device, with any
/// strides, and with H, W and C in any order.
inline cv::Mat to_mat(const Tensor& image, const Stream& stream = {}) {
  return detail::copy_picture<cv::Mat>("to_mat", image, stream);
}

#ifdef PIXLOOM_HAS_GPU_MAT

/// As for a Mat. `stream` is the one whose queued work fills `mat`, if any.
inline Tensor wrap(const cv::cuda::GpuMat& mat, std::optional<Color> color = {},
                   const Stream& stream = {}) {
  Tensor tensor = detail::wrap_picture(mat, color);
  if (stream) tensor.record(stream);
  return tensor;
}

template <>
struct Adapter<cv::cuda::GpuMat> {
  static Tensor wrap(const cv::cuda::GpuMat& mat) { return pixloom::wrap(mat); }
};

/// As `to_mat`, into memory that OpenCV allocates on the current GPU. It is complete on return.
inline cv::cuda::GpuMat to_gpu_mat(const Tensor& image, const Stream& stream = {}) {
  return detail::copy_picture<cv::cuda::GpuMat>("to_gpu_mat", image, stream);
}

#undef PIXLOOM_HAS_GPU_MAT
#endif

}  // namespace pixloom
