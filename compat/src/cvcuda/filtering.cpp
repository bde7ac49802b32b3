// The operators that make each pixel from a window around it.

#include <cvcuda/OpAdaptiveThreshold.h>
#include <cvcuda/OpAverageBlur.h>
#include <cvcuda/OpBilateralFilter.h>
#include <cvcuda/OpConv2D.h>
#include <cvcuda/OpGaussian.h>
#include <cvcuda/OpJointBilateralFilter.h>
#include <cvcuda/OpLaplacian.h>
#include <cvcuda/OpMedianBlur.h>
#include <cvcuda/OpMorphology.h>

#include <cmath>
#include <pixloom/filters.hpp>

#include "cvcuda/call.hpp"

using namespace pixloom;
using namespace pixloom::compat;

// Each `..._steps` serves both forms: the one for tensors passes plain values, and so plans once.
#define PLANNED(steps) [](const auto&... arguments) { return steps(arguments...); }

namespace {

using nvcv::Size2D;

// A number for each axis.
struct Pair {
  Pair(Size2D size) : x(size.w), y(size.h) {}
  Pair(int2 both) : x(both.x), y(both.y) {}
  Pair(double2 both) : x(both.x), y(both.y) {}
  Pair(Call& call, NVCVTensorHandle handle, const char* name, DType dtype = DType::int32) {
    const Tensor both = call.per_image(handle, name, dtype, {2});
    x = both.select(1, 0);
    y = both.select(1, 1);
  }

  Numbers x;
  Numbers y;
};

NVCVStatus create_limited(NVCVOperatorHandle* handle, const char* name, Size2D most,
                          int32_t max_batch) {
  return create_checked(handle, name, max_batch, [&] {
    require(most.w > 0 && most.h > 0, "the largest window ", most, " is empty");
    return most;
  });
}

void check_side(const char* name, double side, int32_t most, int32_t least = 1) {
  require(side >= least && side <= most && std::fmod(side, 2) == 1, name, " is ", side,
          " but must be odd, and from ", least, " to the operator's maximum of ", most);
}

Pipeline average_steps(const Pair& size, const Pair& anchor, NVCVBorderType border, Size2D most) {
  for (const double side : size.x.values()) check_side("the kernel's width", side, most.w);
  for (const double side : size.y.values()) check_side("the kernel's height", side, most.h);
  return Pipeline{}.box_blur({.width = size.x,
                              .height = size.y,
                              .anchor_x = anchor.x,
                              .anchor_y = anchor.y,
                              .border = border_of(border)});
}

Pipeline gaussian_steps(const Pair& size, const Pair& sigma, NVCVBorderType border, Size2D most,
                        DType dtype) {
  for (std::size_t i = 0; i < size.x.values().size(); ++i) {
    const double across = sigma.x.tensor() ? 0 : sigma.x.values()[i];
    const double down = sigma.y.tensor() || sigma.y.values()[i] <= 0 ? across : sigma.y.values()[i];
    const auto check = [&](const char* name, double side, double spread, int32_t limit) {
      if (side > 0) return check_side(name, side, limit);
      if (!(spread > 0)) return;
      side = std::rint(spread * (dtype == DType::uint8 ? 6 : 8) + 1);
      require(side + 1 - std::fmod(side, 2) <= limit, "the sigma ", spread,
              " needs a kernel beyond the operator's maximum of ", limit);
    };
    check("the kernel's width", size.x.values()[i], across, most.w);
    check("the kernel's height", size.y.values()[i], down, most.h);
  }
  return Pipeline{}.gaussian_blur({.sigma = at_least(sigma.x, 0),
                                   .width = at_least(size.x, 0),
                                   .height = at_least(size.y, 0),
                                   .sigma_y = at_least(sigma.y, 0),
                                   .border = border_of(border)});
}

Pipeline median_steps(const Pair& size) {
  return Pipeline{}.median_blur({.width = size.x, .height = size.y});
}

Pipeline laplacian_steps(const Numbers& size, const Numbers& scale, NVCVBorderType border) {
  return Pipeline{}.laplacian({.size = size, .scale = scale, .border = border_of(border)});
}

// Joint if there is a guide.
Pipeline bilateral_steps(const Numbers& diameter, const Numbers& sigma_color,
                         const Numbers& sigma_space, NVCVBorderType border,
                         const Images& guide = {}) {
  const Numbers size = changed_on_host(diameter, [](double side) -> double {
    return side <= 0 ? 0 : static_cast<int32_t>(side) | 1;
  });
  const auto positive = [](double sigma) { return sigma <= 0 ? 1 : sigma; };
  const Numbers color = changed_on_host(sigma_color, positive);
  const Numbers space = changed_on_host(sigma_space, positive);
  const Border edge = border_of(border);
  if (!guide) return Pipeline{}.bilateral_filter({size, color, space, edge});
  return Pipeline{}.joint_bilateral_filter({guide, size, color, space, edge});
}

Pipeline bilateral_of_each(Call& call, NVCVTensorHandle diameter, NVCVTensorHandle sigma_color,
                           NVCVTensorHandle sigma_space, NVCVBorderType border,
                           const Images& guide = {}) {
  return bilateral_steps(call.per_image(diameter, "diameter", DType::int32),
                         call.per_image(sigma_color, "sigmaColor", DType::float32),
                         call.per_image(sigma_space, "sigmaSpace", DType::float32), border, guide);
}

Pipeline morphology_steps(NVCVMorphologyType type, const Pair& size, const Pair& anchor,
                          int32_t iterations, NVCVBorderType border) {
  require(static_cast<unsigned>(type) <= NVCV_CLOSE, static_cast<int>(type),
          " is not a morphology type");
  require(iterations >= 0, "iteration is ", iterations, " but must not be negative");
  // Repeats of one rectangle are a larger rectangle, except off centre at a border that reflects.
  const bool merges =
      type <= NVCV_DILATE && border != NVCV_BORDER_REFLECT && border != NVCV_BORDER_REFLECT101;
  const int32_t repeats = merges ? 1 : std::max(iterations, 1);
  require(repeats <= max_steps, "iteration is ", iterations, " but must be at most ", max_steps);
  const auto three = [](double side) { return side == -1 ? 3 : side; };
  const auto step = [&]<class How>() -> Step {
    return How{
        .width = changed_on_host(size.x, three),
        .height = changed_on_host(size.y, three),
        .anchor_x = anchor.x,
        .anchor_y = anchor.y,
        .iterations = iterations / repeats,
        .border = border == NVCV_BORDER_CONSTANT ? std::nullopt : std::optional(border_of(border))};
  };
  const Step once = type == NVCV_ERODE    ? step.operator()<Erode>()
                    : type == NVCV_DILATE ? step.operator()<Dilate>()
                    : type == NVCV_OPEN   ? step.operator()<Opening>()
                                          : step.operator()<Closing>();
  Pipeline steps;
  for (int32_t i = 0; i < repeats; ++i) steps = steps.then(once);
  return steps;
}

Pipeline adaptive_steps(const Numbers& value, NVCVAdaptiveThresholdType method,
                        NVCVThresholdType type, const Numbers& size, const Numbers& offset,
                        int32_t most) {
  require(static_cast<unsigned>(method) <= NVCV_ADAPTIVE_THRESH_GAUSSIAN_C,
          static_cast<int>(method), " is not an adaptive method");
  require(type == NVCV_THRESH_BINARY || type == NVCV_THRESH_BINARY_INV, "the threshold type is ",
          static_cast<int>(type), " but must be BINARY or BINARY_INV");
  for (const double side : size.values()) check_side("blockSize", side, most, 3);
  return Pipeline{}.adaptive_threshold(
      {.size = size,
       .offset = offset,
       .value = changed_on_host(value, [](double one) { return std::clamp(one, 0.0, 255.0); }),
       .method =
           method == NVCV_ADAPTIVE_THRESH_MEAN_C ? AdaptiveMethod::mean : AdaptiveMethod::gaussian,
       .invert = type == NVCV_THRESH_BINARY_INV});
}

}  // namespace

NVCVStatus cvcudaAverageBlurCreate(NVCVOperatorHandle* handle, int32_t maxKernelWidth,
                                   int32_t maxKernelHeight, int32_t maxVarShapeBatchSize) {
  return create_limited(handle, "AverageBlur", {maxKernelWidth, maxKernelHeight},
                        maxVarShapeBatchSize);
}
CVCUDA_SUBMIT(AverageBlurSubmit, NVCVTensorHandle in, NVCVTensorHandle out, int32_t kernelWidth,
              int32_t kernelHeight, int32_t kernelAnchorX, int32_t kernelAnchorY,
              NVCVBorderType borderMode) {
  return submit("AverageBlur", handle, stream, in, out, {}, [&](Call& call) {
    call.run(PLANNED(average_steps), Size2D(kernelWidth, kernelHeight),
             int2{kernelAnchorX, kernelAnchorY}, borderMode, call.settings<Size2D>());
  });
}
CVCUDA_SUBMIT(AverageBlurVarShapeSubmit, NVCVImageBatchHandle in, NVCVImageBatchHandle out,
              NVCVTensorHandle kernelSize, NVCVTensorHandle kernelAnchor,
              NVCVBorderType borderMode) {
  return submit("AverageBlur", handle, stream, in, out, {}, [&](Call& call) {
    call.run(average_steps({call, kernelSize, "kernelSize"}, {call, kernelAnchor, "kernelAnchor"},
                           borderMode, call.settings<Size2D>()));
  });
}

NVCVStatus cvcudaGaussianCreate(NVCVOperatorHandle* handle, int32_t maxKernelWidth,
                                int32_t maxKernelHeight, int32_t maxVarShapeBatchSize) {
  return create_limited(handle, "Gaussian", {maxKernelWidth, maxKernelHeight},
                        maxVarShapeBatchSize);
}
CVCUDA_SUBMIT(GaussianSubmit, NVCVTensorHandle in, NVCVTensorHandle out, int32_t kernelWidth,
              int32_t kernelHeight, double sigmaX, double sigmaY, NVCVBorderType borderMode) {
  return submit("Gaussian", handle, stream, in, out, {}, [&](Call& call) {
    call.run(PLANNED(gaussian_steps), Size2D(kernelWidth, kernelHeight), double2{sigmaX, sigmaY},
             borderMode, call.settings<Size2D>(), call.in.element.dtype);
  });
}
CVCUDA_SUBMIT(GaussianVarShapeSubmit, NVCVImageBatchHandle in, NVCVImageBatchHandle out,
              NVCVTensorHandle kernelSize, NVCVTensorHandle sigma, NVCVBorderType borderMode) {
  return submit("Gaussian", handle, stream, in, out, {}, [&](Call& call) {
    call.run(gaussian_steps({call, kernelSize, "kernelSize"},
                            {call, sigma, "sigma", DType::float64}, borderMode,
                            call.settings<Size2D>(), call.in.element.dtype));
  });
}

NVCVStatus cvcudaMedianBlurCreate(NVCVOperatorHandle* handle, int32_t maxVarShapeBatchSize) {
  return create(handle, "MedianBlur", maxVarShapeBatchSize);
}
CVCUDA_SUBMIT(MedianBlurSubmit, NVCVTensorHandle in, NVCVTensorHandle out, int32_t kernelWidth,
              int32_t kernelHeight) {
  return submit("MedianBlur", handle, stream, in, out, {}, [&](Call& call) {
    call.run(PLANNED(median_steps), Size2D(kernelWidth, kernelHeight));
  });
}
CVCUDA_SUBMIT(MedianBlurVarShapeSubmit, NVCVImageBatchHandle in, NVCVImageBatchHandle out,
              NVCVTensorHandle ksize) {
  return submit("MedianBlur", handle, stream, in, out, {},
                [&](Call& call) { call.run(median_steps({call, ksize, "ksize"})); });
}

NVCVStatus cvcudaConv2DCreate(NVCVOperatorHandle* handle) { return create(handle, "Conv2D"); }
CVCUDA_SUBMIT(Conv2DVarShapeSubmit, NVCVImageBatchHandle in, NVCVImageBatchHandle out,
              NVCVImageBatchHandle kernel, NVCVTensorHandle kernelAnchor,
              NVCVBorderType borderMode) {
  return submit("Conv2D", handle, stream, in, out, {}, [&](Call& call) {
    const Pair anchor(call, kernelAnchor, "kernelAnchor");
    call.run(Pipeline{}.convolve({.kernels = call.one_each(kernel, "kernel"),
                                  .anchor_x = at_least(anchor.x, -1),
                                  .anchor_y = at_least(anchor.y, -1),
                                  .border = border_of(borderMode)}));
  });
}

NVCVStatus cvcudaLaplacianCreate(NVCVOperatorHandle* handle) { return create(handle, "Laplacian"); }
CVCUDA_SUBMIT(LaplacianSubmit, NVCVTensorHandle in, NVCVTensorHandle out, int32_t ksize,
              float scale, NVCVBorderType borderMode) {
  return submit("Laplacian", handle, stream, in, out, {},
                [&](Call& call) { call.run(PLANNED(laplacian_steps), ksize, scale, borderMode); });
}
CVCUDA_SUBMIT(LaplacianVarShapeSubmit, NVCVImageBatchHandle in, NVCVImageBatchHandle out,
              NVCVTensorHandle ksize, NVCVTensorHandle scale, NVCVBorderType borderMode) {
  return submit("Laplacian", handle, stream, in, out, {}, [&](Call& call) {
    call.run(laplacian_steps(call.per_image(ksize, "ksize", DType::int32),
                             call.per_image(scale, "scale", DType::float32), borderMode));
  });
}

NVCVStatus cvcudaBilateralFilterCreate(NVCVOperatorHandle* handle) {
  return create(handle, "BilateralFilter");
}
CVCUDA_SUBMIT(BilateralFilterSubmit, NVCVTensorHandle in, NVCVTensorHandle out, int32_t diameter,
              float sigmaColor, float sigmaSpace, NVCVBorderType borderMode) {
  return submit("BilateralFilter", handle, stream, in, out, {}, [&](Call& call) {
    call.run(PLANNED(bilateral_steps), diameter, sigmaColor, sigmaSpace, borderMode);
  });
}
CVCUDA_SUBMIT(BilateralFilterVarShapeSubmit, NVCVImageBatchHandle in, NVCVImageBatchHandle out,
              NVCVTensorHandle diameter, NVCVTensorHandle sigmaColor, NVCVTensorHandle sigmaSpace,
              NVCVBorderType borderMode) {
  return submit("BilateralFilter", handle, stream, in, out, {}, [&](Call& call) {
    call.run(bilateral_of_each(call, diameter, sigmaColor, sigmaSpace, borderMode));
  });
}

NVCVStatus cvcudaJointBilateralFilterCreate(NVCVOperatorHandle* handle) {
  return create(handle, "JointBilateralFilter");
}
CVCUDA_SUBMIT(JointBilateralFilterSubmit, NVCVTensorHandle in, NVCVTensorHandle inColor,
              NVCVTensorHandle out, int32_t diameter, float sigmaColor, float sigmaSpace,
              NVCVBorderType borderMode) {
  return submit("JointBilateralFilter", handle, stream, in, out, {}, [&](Call& call) {
    call.run(bilateral_steps(diameter, sigmaColor, sigmaSpace, borderMode,
                             call.one_each(inColor, "inColor")));
  });
}
CVCUDA_SUBMIT(JointBilateralFilterVarShapeSubmit, NVCVImageBatchHandle in,
              NVCVImageBatchHandle inColor, NVCVImageBatchHandle out, NVCVTensorHandle diameter,
              NVCVTensorHandle sigmaColor, NVCVTensorHandle sigmaSpace, NVCVBorderType borderMode) {
  return submit("JointBilateralFilter", handle, stream, in, out, {}, [&](Call& call) {
    call.run(bilateral_of_each(call, diameter, sigmaColor, sigmaSpace, borderMode,
                               call.one_each(inColor, "inColor")));
  });
}

NVCVStatus cvcudaMorphologyCreate(NVCVOperatorHandle* handle) {
  return create(handle, "Morphology");
}
CVCUDA_SUBMIT(MorphologySubmit, NVCVTensorHandle in, NVCVTensorHandle out,
              NVCVTensorHandle /*workspace*/, NVCVMorphologyType morphType, int32_t maskWidth,
              int32_t maskHeight, int32_t anchorX, int32_t anchorY, int32_t iteration,
              NVCVBorderType borderMode) {
  return submit("Morphology", handle, stream, in, out, {}, [&](Call& call) {
    call.run(PLANNED(morphology_steps), morphType, Size2D(maskWidth, maskHeight),
             int2{anchorX, anchorY}, iteration, borderMode);
  });
}
CVCUDA_SUBMIT(MorphologyVarShapeSubmit, NVCVImageBatchHandle in, NVCVImageBatchHandle out,
              NVCVImageBatchHandle /*workspace*/, NVCVMorphologyType morphType,
              NVCVTensorHandle masks, NVCVTensorHandle anchors, int32_t iteration,
              NVCVBorderType borderMode) {
  return submit("Morphology", handle, stream, in, out, {}, [&](Call& call) {
    call.run(morphology_steps(morphType, {call, masks, "masks"}, {call, anchors, "anchors"},
                              iteration, borderMode));
  });
}

NVCVStatus cvcudaAdaptiveThresholdCreate(NVCVOperatorHandle* handle, int32_t maxBlockSize,
                                         int32_t maxVarShapeBatchSize) {
  return create_limited(handle, "AdaptiveThreshold", {maxBlockSize, maxBlockSize},
                        maxVarShapeBatchSize);
}
CVCUDA_SUBMIT(AdaptiveThresholdSubmit, NVCVTensorHandle in, NVCVTensorHandle out, double maxValue,
              NVCVAdaptiveThresholdType adaptiveMethod, NVCVThresholdType thresholdType,
              int32_t blockSize, double c) {
  return submit("AdaptiveThreshold", handle, stream, in, out, {}, [&](Call& call) {
    call.run(PLANNED(adaptive_steps), maxValue, adaptiveMethod, thresholdType, blockSize, c,
             call.settings<Size2D>().w);
  });
}
CVCUDA_SUBMIT(AdaptiveThresholdVarShapeSubmit, NVCVImageBatchHandle in, NVCVImageBatchHandle out,
              NVCVTensorHandle maxValue, NVCVAdaptiveThresholdType adaptiveMethod,
              NVCVThresholdType thresholdType, NVCVTensorHandle blockSize, NVCVTensorHandle c) {
  return submit("AdaptiveThreshold", handle, stream, in, out, {}, [&](Call& call) {
    call.run(adaptive_steps(call.per_image(maxValue, "maxValue", DType::float64), adaptiveMethod,
                            thresholdType, call.per_image(blockSize, "blockSize", DType::int32),
                            call.per_image(c, "c", DType::float64), call.settings<Size2D>().w));
  });
}
