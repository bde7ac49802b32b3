// WarpAffine, WarpPerspective, Remap, Rotate and RandomResizedCrop.

#include <cvcuda/OpRandomResizedCrop.h>
#include <cvcuda/OpRemap.h>
#include <cvcuda/OpRotate.h>
#include <cvcuda/OpWarpAffine.h>
#include <cvcuda/OpWarpPerspective.h>

#include <array>
#include <cmath>
#include <pixloom/color.hpp>
#include <pixloom/framing.hpp>
#include <pixloom/tone.hpp>
#include <pixloom/values.hpp>
#include <pixloom/warps.hpp>
#include <random>

#include "cvcuda/call.hpp"

using namespace pixloom;
using namespace pixloom::compat;

namespace {

using Interpolation = NVCVInterpolationType;

// CV-CUDA does not round places to 1/32 pixel.
constexpr Like unrounded = Like::opencv5;

Filter filter_of(int interpolation, const char* name = "the interpolation") {
  constexpr Filter by_value[] = {Filter::nearest_exact, Filter::linear, Filter::catmull_rom};
  require(static_cast<unsigned>(interpolation) < std::size(by_value), name, " is ", interpolation,
          " but must be NEAREST, LINEAR or CUBIC");
  return by_value[interpolation];
}

Numbers matrix_of(Call& /*call*/, const float* values, std::int64_t rows) {
  require(values != nullptr, "the matrix is null");
  return {std::vector<double>(values, values + 3 * rows), Dims{rows, 3}};
}
Numbers matrix_of(Call& call, NVCVTensorHandle each, std::int64_t rows) {
  return call.per_image(each, "transMatrix", DType::float32, {rows, 3});
}

template <class Warp, class Matrix>
NVCVStatus warp(NVCVOperatorHandle handle, cudaStream_t stream, Operand::Handle in,
                Operand::Handle out, Matrix matrix, int32_t flags, NVCVBorderType border,
                float4 value) {
  constexpr bool is_affine = std::is_same_v<Warp, WarpAffine>;
  const char* name = is_affine ? "WarpAffine" : "WarpPerspective";
  return submit(name, handle, stream, in, out, {.other_size = true}, [&](Call& call) {
    call.run(Pipeline{}.then(Warp{.matrix = matrix_of(call, matrix, is_affine ? 2 : 3),
                                  .width = call.out.widths(),
                                  .height = call.out.heights(),
                                  .filter = filter_of(flags & ~NVCV_WARP_INVERSE_MAP),
                                  .border = border_of(border),
                                  .fill = fill_of(value, call.in),
                                  .inverse = (flags & NVCV_WARP_INVERSE_MAP) != 0,
                                  .like = unrounded}));
  });
}

NVCVStatus remap_all(NVCVOperatorHandle handle, cudaStream_t stream, Operand::Handle in,
                     Operand::Handle out, NVCVTensorHandle map, Interpolation interpolation,
                     Interpolation map_interpolation, NVCVRemapMapValueType kind,
                     bool align_corners, NVCVBorderType border, float4 value) {
  return submit("Remap", handle, stream, in, out, {.other_size = true}, [&](Call& call) {
    constexpr MapKind by_value[] = {MapKind::absolute, MapKind::normalized,
                                    MapKind::relative_normalized};
    require(static_cast<unsigned>(kind) < std::size(by_value), static_cast<int>(kind),
            " is not a type of map value");
    const Pictures& places = call.side(map, "map");
    require(places.count == 1 || places.count == call.in.count, "map has ", places.count,
            " samples but must have 1 or ", call.in.count);
    require(places.type == nvcv::TYPE_F32 && places.channels == 2 && !places.planar,
            "map must be NHWC or HWC with two F32 values for each pixel");
    call.run(Pipeline{}.remap({.map = places.images,
                               .width = call.out.widths(),
                               .height = call.out.heights(),
                               .filter = filter_of(interpolation, "inInterp"),
                               .border = border_of(border),
                               .fill = fill_of(value, call.in),
                               .map_kind = by_value[kind],
                               .align_corners = align_corners,
                               .map_filter = filter_of(map_interpolation, "mapInterp"),
                               .like = unrounded}));
  });
}

// CV-CUDA does not write the outputs whose place is outside the input, whereas a step writes them
// all. So the result is laid over a copy of the output, through a rotated white picture.
void rotate_over(const Call& call, const Numbers& angle, const Numbers& shift_x,
                 const Numbers& shift_y, Interpolation interpolation) {
  const Rotate how{.angle = angle,
                   .center_x = 0,
                   .center_y = 0,
                   .shift_x = shift_x,
                   .shift_y = shift_y,
                   .width = call.out.widths(),
                   .height = call.out.heights(),
                   .filter = filter_of(interpolation),
                   .border = Border::replicate,
                   .like = unrounded};
  Rotate outline = how;
  outline.filter = Filter::nearest_exact;
  outline.clip = true;
  const Pipeline masking = Pipeline{}
                               .reorder_channels({.order = std::vector{-1}})
                               .cast({.dtype = DType::uint8, .offset = 255})
                               .rotate(outline);
  const Device device = std::get<Tensor>(call.out.images.items()[0]).device();
  const Run there{.device = device.is_cuda() ? std::optional(device) : std::nullopt,
                  .stream = call.stream};
  // The images of a tensor share one mask.
  const Composite over =
      call.in.images.is_list()
          ? Composite{Pipeline{}(call.out.images, there), masking(call.in.images, there)}
          : Composite{Pipeline{}(call.out.tensor(), there), masking(call.in.tensor()[0], there)};
  call.run(Pipeline{}.rotate(how).composite(over));
}

// The boxes of a RandomResizedCrop. Unlike the step's, they come from one running generator.
class Boxes {
 public:
  Boxes(double min_scale, double max_scale, double min_ratio, double max_ratio, uint32_t seed)
      : min_scale_(min_scale),
        max_scale_(max_scale),
        min_ratio_(min_ratio),
        max_ratio_(max_ratio),
        generator_(seed != 0 ? seed : std::random_device()()) {
    require(min_scale >= 0 && min_scale <= max_scale && std::isfinite(max_scale), "the scales ",
            min_scale, " and ", max_scale, " must be finite, in order and not negative");
    require(min_ratio > 0 && min_ratio <= max_ratio && std::isfinite(max_ratio), "the ratios ",
            min_ratio, " and ", max_ratio, " must be finite, in order and positive");
  }

  // (N, 4) of x, y, width and height.
  Numbers draw(const Pictures& images) {
    const std::scoped_lock lock(mutex_);
    std::vector<double> all;
    for (std::int64_t i = 0; i < images.count; ++i)
      std::ranges::copy(draw(images.size(i).w, images.size(i).h), std::back_inserter(all));
    return {std::move(all), Dims{images.count, 4}};
  }

 private:
  // Ten tries for a box that fits, then the largest in the middle whose ratio is allowed.
  std::array<double, 4> draw(double w, double h) {
    require(w >= 1 && h >= 1, "an image of ", w, "x", h, " has no pixels to crop");
    const auto between = [&](double low, double high) {
      return std::uniform_real_distribution(low, high)(generator_);
    };
    const auto up_to = [&](double most) -> double {
      return std::uniform_int_distribution(0, static_cast<int>(most))(generator_);
    };
    for (int attempt = 0; attempt < 10; ++attempt) {
      const double area = w * h * between(min_scale_, max_scale_);
      const double ratio = std::exp(between(std::log(min_ratio_), std::log(max_ratio_)));
      const double width = std::round(std::sqrt(area * ratio));
      const double height = std::round(std::sqrt(area / ratio));
      if (width < 1 || width > w || height < 1 || height > h) continue;
      const double top = up_to(h - height);
      return {up_to(w - width), top, width, height};
    }
    const double width = std::clamp(std::round(h * max_ratio_), 1.0, w);
    const double height = std::clamp(std::round(w / min_ratio_), 1.0, h);
    return {std::floor((w - width) / 2), std::floor((h - height) / 2), width, height};
  }

  double min_scale_;
  double max_scale_;
  double min_ratio_;
  double max_ratio_;
  std::mutex mutex_;
  std::mt19937 generator_;
};

NVCVStatus random_resize(NVCVOperatorHandle handle, cudaStream_t stream, Operand::Handle in,
                         Operand::Handle out, Interpolation interpolation) {
  return submit("RandomResizedCrop", handle, stream, in, out, {.other_size = true},
                [&](Call& call) {
                  // The filters are those of Resize, so the cubic one is OpenCV's.
                  const Filter filter = filter_of(interpolation);
                  call.run(Pipeline{}.resize(
                      {.width = call.out.widths(),
                       .height = call.out.heights(),
                       .filter = filter == Filter::catmull_rom ? Filter::cubic : filter,
                       .like = filter == Filter::nearest_exact ? Like::torchvision : Like::opencv,
                       .region = call.settings<std::shared_ptr<Boxes>>()->draw(call.in),
                       .box_format = BoxFormat::xywh}));
                });
}

}  // namespace

NVCVStatus cvcudaWarpAffineCreate(NVCVOperatorHandle* handle, int32_t maxVarShapeBatchSize) {
  return create(handle, "WarpAffine", maxVarShapeBatchSize);
}
CVCUDA_SUBMIT(WarpAffineSubmit, NVCVTensorHandle in, NVCVTensorHandle out,
              const NVCVAffineTransform xform, int32_t flags, NVCVBorderType borderMode,
              float4 borderValue) {
  return warp<WarpAffine>(handle, stream, in, out, xform, flags, borderMode, borderValue);
}
CVCUDA_SUBMIT(WarpAffineVarShapeSubmit, NVCVImageBatchHandle in, NVCVImageBatchHandle out,
              NVCVTensorHandle transMatrix, int32_t flags, NVCVBorderType borderMode,
              float4 borderValue) {
  return warp<WarpAffine>(handle, stream, in, out, transMatrix, flags, borderMode, borderValue);
}

NVCVStatus cvcudaWarpPerspectiveCreate(NVCVOperatorHandle* handle, int32_t maxVarShapeBatchSize) {
  return create(handle, "WarpPerspective", maxVarShapeBatchSize);
}
CVCUDA_SUBMIT(WarpPerspectiveSubmit, NVCVTensorHandle in, NVCVTensorHandle out,
              const NVCVPerspectiveTransform transMatrix, int32_t flags, NVCVBorderType borderMode,
              float4 borderValue) {
  return warp<WarpPerspective>(handle, stream, in, out, transMatrix, flags, borderMode,
                               borderValue);
}
CVCUDA_SUBMIT(WarpPerspectiveVarShapeSubmit, NVCVImageBatchHandle in, NVCVImageBatchHandle out,
              NVCVTensorHandle transMatrix, int32_t flags, NVCVBorderType borderMode,
              float4 borderValue) {
  return warp<WarpPerspective>(handle, stream, in, out, transMatrix, flags, borderMode,
                               borderValue);
}

NVCVStatus cvcudaRemapCreate(NVCVOperatorHandle* handle) { return create(handle, "Remap"); }
CVCUDA_SUBMIT(RemapSubmit, NVCVTensorHandle in, NVCVTensorHandle out, NVCVTensorHandle map,
              Interpolation inInterp, Interpolation mapInterp, NVCVRemapMapValueType mapValueType,
              int8_t alignCorners, NVCVBorderType borderMode, float4 borderValue) {
  return remap_all(handle, stream, in, out, map, inInterp, mapInterp, mapValueType,
                   alignCorners != 0, borderMode, borderValue);
}
CVCUDA_SUBMIT(RemapVarShapeSubmit, NVCVImageBatchHandle in, NVCVImageBatchHandle out,
              NVCVTensorHandle map, Interpolation inInterp, Interpolation mapInterp,
              NVCVRemapMapValueType mapValueType, int8_t alignCorners, NVCVBorderType borderMode,
              float4 borderValue) {
  return remap_all(handle, stream, in, out, map, inInterp, mapInterp, mapValueType,
                   alignCorners != 0, borderMode, borderValue);
}

NVCVStatus cvcudaRotateCreate(NVCVOperatorHandle* handle, int32_t maxVarShapeBatchSize) {
  return create(handle, "Rotate", maxVarShapeBatchSize);
}
CVCUDA_SUBMIT(RotateSubmit, NVCVTensorHandle in, NVCVTensorHandle out, double angleDeg,
              double2 shift, Interpolation interpolation) {
  return submit("Rotate", handle, stream, in, out, {.other_size = true},
                [&](Call& call) { rotate_over(call, angleDeg, shift.x, shift.y, interpolation); });
}
CVCUDA_SUBMIT(RotateVarShapeSubmit, NVCVImageBatchHandle in, NVCVImageBatchHandle out,
              NVCVTensorHandle angleDeg, NVCVTensorHandle shift, Interpolation interpolation) {
  return submit("Rotate", handle, stream, in, out, {.other_size = true}, [&](Call& call) {
    const Tensor shifts = call.per_image(shift, "shift", DType::float64, {2});
    rotate_over(call, call.per_image(angleDeg, "angleDeg", DType::float64), shifts.select(1, 0),
                shifts.select(1, 1), interpolation);
  });
}

NVCVStatus cvcudaRandomResizedCropCreate(NVCVOperatorHandle* handle, double minScale,
                                         double maxScale, double minRatio, double maxRatio,
                                         int32_t maxBatchSize, uint32_t seed) {
  return create_checked(handle, "RandomResizedCrop", maxBatchSize, [&] {
    return std::make_shared<Boxes>(minScale, maxScale, minRatio, maxRatio, seed);
  });
}
CVCUDA_SUBMIT(RandomResizedCropSubmit, NVCVTensorHandle in, NVCVTensorHandle out,
              Interpolation interpolation) {
  return random_resize(handle, stream, in, out, interpolation);
}
CVCUDA_SUBMIT(RandomResizedCropVarShapeSubmit, NVCVImageBatchHandle in, NVCVImageBatchHandle out,
              Interpolation interpolation) {
  return random_resize(handle, stream, in, out, interpolation);
}
