#pragma once

#include <nvcv/Config.h>

#include <nvcv/ImageBatch.hpp>
#include <nvcv/TensorBatch.hpp>

#include "hostile.hpp"

namespace pixloom::test::c {

/// Hands out an address that nothing uses.
inline NVCVResourceAllocator source_of(NVCVResourceType type) {
  const NVCVMemAllocFunc take = [](void*, int64_t, int32_t) -> void* {
    static char nothing;
    return &nothing;
  };
  return {nullptr, type, {{take, [](void*, void*, int64_t, int32_t) {}}}, nullptr};
}

inline NVCVAllocatorHandle custom(World& w) {
  const NVCVResourceAllocator sources[] = {source_of(NVCV_RESOURCE_MEM_HOST),
                                           source_of(NVCV_RESOURCE_MEM_CUDA),
                                           source_of(NVCV_RESOURCE_MEM_HOST_PINNED)};
  auto* made = w.result<NVCVAllocatorHandle>();
  nvcvAllocatorConstructCustom(sources, 3, made);
  return *made;
}

/// For a block of the default allocator, which is given back.
inline void** loan(World& w) {
  void** place = w.result<void*>();
  w.later([place] { nvcvAllocatorFreeHostMemory(nullptr, *place, 0, 0); });
  return place;
}

template <class Object, class Data>
Data* data_of(World& w, NVCVStatus (*export_data)(Object, Data*), Object object) {
  return w.keep(nvcv::detail::Get<Data>(export_data, object));
}

inline NVCVImageHandle one_image(void* place) {
  NVCVImageHandle image = std::exchange(*static_cast<NVCVImageHandle*>(place), nullptr);
  nvcvImageIncRef(image, nullptr);
  return image;
}

#define HANDLE_ROWS(Type, handle)                                                          \
  ROW(nvcv##Type##IncRef, handle, nullable(out)),                                          \
      ROW(nvcv##Type##DecRef, nullable(handle), nullable(out)),                            \
      ROW(nvcv##Type##RefCount, handle, out), ROW(nvcv##Type##SetUserPointer, handle, &w), \
      ROW(nvcv##Type##GetUserPointer, handle, out)
#define PARTS                                                                            \
  NVCV_MEM_LAYOUT_PL, NVCV_DATA_KIND_UNSIGNED, NVCV_SWIZZLE_XYZ0, NVCV_PACKING_X8_Y8_Z8, \
      NVCV_PACKING_0, NVCV_PACKING_0, NVCV_PACKING_0, NVCV_ALPHA_ASSOCIATED,             \
      nullable(w.keep(NVCVExtraChannelInfo{1, 8, NVCV_DATA_KIND_UNSIGNED, NVCV_EXTRA_CHANNEL_D}))

/// A valid call of each C function of <nvcv/...> that returns the status of its own work.
inline std::vector<Row> type_rows() {
  using namespace nvcv;
  static constexpr NVCVImageFormat nv12 = NVCV_IMAGE_FORMAT_NV12;
  static constexpr NVCVRequirements some{{{1, 1, 1, 1, 1}}, {}, {}};
  static constexpr std::array<int64_t, NVCV_TENSOR_MAX_RANK> shape{2, 12, 16, 3};
  static constexpr const char* labels = "NHWC";
  static constexpr auto plane = [](int index) -> NVCVImageFormat {
    return FMT_NV12.planeFormat(index);
  };
  static constexpr auto raw = [] {
    NVCVImageFormat format = 0;
    nvcvMakeRawImageFormat(&format, NVCV_RAW_BAYER_RGGB, NVCV_MEM_LAYOUT_PL,
                           NVCV_DATA_KIND_UNSIGNED, NVCV_SWIZZLE_X000, NVCV_PACKING_X8,
                           NVCV_PACKING_0, NVCV_PACKING_0, NVCV_PACKING_0, NVCV_ALPHA_ASSOCIATED,
                           nullptr);
    return format;
  };
  return {
      ROW(nvcvConfigSetRowAlignment, (w.later([] { nvcvConfigSetRowAlignment(0); }), 32)),
      ROW(nvcvConfigSetMaxImageCount, lax(1)),
      ROW(nvcvConfigSetMaxImageBatchCount, lax(1)),
      ROW(nvcvConfigSetMaxTensorCount, lax(1)),
      ROW(nvcvConfigSetMaxArrayCount, lax(1)),
      ROW(nvcvConfigSetMaxAllocatorCount, lax(1)),
      HANDLE_ROWS(Allocator, w.allocator()),
      HANDLE_ROWS(Tensor, w.pictures()),
      HANDLE_ROWS(Image, w.image()),
      HANDLE_ROWS(ImageBatch, w.batch()),
      HANDLE_ROWS(TensorBatch, w.tensors()),
      ROW(nvcvRequirementsInit, out),
      ROW(nvcvRequirementsAdd, w.keep(some), w.keep(some)),
      ROW(nvcvMemRequirementsAddBuffer, w.keep(some.cudaMem), 64, 16),
      ROW(nvcvMemRequirementsCalcTotalSizeBytes, w.keep(some.cudaMem), out),
      ROW(nvcvAllocatorConstructCustom, w.keep(source_of(NVCV_RESOURCE_MEM_HOST)), length(1), out),
      ROW(nvcvAllocatorConstructHost, out),
      ROW(nvcvAllocatorGet, nullable(w.allocator()), NVCV_RESOURCE_MEM_HOST, out),
      ROW(nvcvAllocatorAllocHostMemory, lax(custom(w)), out, 64, 16),
      ROW(nvcvAllocatorAllocHostPinnedMemory, lax(custom(w)), out, 64, 16),
      ROW(nvcvAllocatorAllocCudaMemory, lax(custom(w)), out, 64, 16),
      ROW(nvcvAllocatorFreeHostMemory, nullable(custom(w)), &w, lax(64), lax(16)),
      ROW(nvcvAllocatorFreeHostPinnedMemory, nullable(custom(w)), &w, lax(64), lax(16)),
      ROW(nvcvAllocatorFreeCudaMemory, nullable(custom(w)), &w, lax(64), lax(16)),
      ROW(nvcvAllocatorAllocHostMemory, lax(w.allocator()), loan(w), 64, 16),
      ROW(nvcvMakePacking, out,
          w.keep(NVCVPackingParams{NVCV_ORDER_MSB, NVCV_SWIZZLE_XY00, {8, 8}})),
      ROW(nvcvPackingGetParams, NVCV_PACKING_X8_Y8, out),
      ROW(nvcvPackingGetNumComponents, NVCV_PACKING_X8_Y8, out),
      ROW(nvcvPackingGetBitsPerComponent, NVCV_PACKING_X8_Y8, out),
      ROW(nvcvPackingGetBitsPerPixel, NVCV_PACKING_X8_Y8, out),
      ROW(nvcvPackingGetAlignment, NVCV_PACKING_X8_Y8, out),
      ROW(nvcvMakeSwizzle, out, NVCV_CHANNEL_X, NVCV_CHANNEL_Y, NVCV_CHANNEL_Z, NVCV_CHANNEL_W),
      ROW(nvcvSwizzleGetChannels, NVCV_SWIZZLE_XYZW, out),
      ROW(nvcvSwizzleGetNumChannels, NVCV_SWIZZLE_XYZW, out),
      ROW(nvcvMakeDataType, out, NVCV_DATA_KIND_FLOAT, NVCV_PACKING_X32),
      ROW(nvcvDataTypeGetPacking, NVCV_DATA_TYPE_3U8, out),
      ROW(nvcvDataTypeGetBitsPerPixel, NVCV_DATA_TYPE_3U8, out),
      ROW(nvcvDataTypeGetBitsPerChannel, NVCV_DATA_TYPE_3U8, out),
      ROW(nvcvDataTypeGetAlignment, NVCV_DATA_TYPE_3U8, out),
      ROW(nvcvDataTypeGetDataKind, NVCV_DATA_TYPE_3U8, out),
      ROW(nvcvDataTypeGetNumChannels, NVCV_DATA_TYPE_3U8, out),
      ROW(nvcvDataTypeGetStrideBytes, NVCV_DATA_TYPE_3U8, out),
      ROW(nvcvDataTypeGetChannelType, NVCV_DATA_TYPE_3U8, 1, out),
      ROW(nvcvMakeNonColorImageFormat, out, PARTS),
      ROW(nvcvMakeYCbCrImageFormat, out, NVCV_COLOR_SPEC_BT601, NVCV_CSS_444, PARTS),
      ROW(nvcvMakeColorImageFormat, out, NVCV_COLOR_MODEL_RGB, NVCV_COLOR_SPEC_sRGB, PARTS),
      ROW(nvcvMakeRawImageFormat, out, NVCV_RAW_BAYER_BGGR, PARTS),
      ROW(nvcvMakeImageFormatFromPlanes, out, plane(0), plane(1), 0, 0),
      ROW(nvcvMakeImageFormatFromFourCC, out, FMT_NV12.fourCC(), NVCV_COLOR_SPEC_BT709,
          NVCV_MEM_LAYOUT_PL),
      ROW(nvcvImageFormatGetNumPlanes, nv12, out),
      ROW(nvcvImageFormatGetNumChannels, nv12, out),
      ROW(nvcvImageFormatGetBitsPerChannel, nv12, out),
      ROW(nvcvImageFormatGetDataKind, nv12, out),
      ROW(nvcvImageFormatGetMemLayout, nv12, out),
      ROW(nvcvImageFormatGetSwizzle, nv12, out),
      ROW(nvcvImageFormatGetColorModel, nv12, out),
      ROW(nvcvImageFormatGetColorSpec, nv12, out),
      ROW(nvcvImageFormatGetChromaSubsampling, nv12, out),
      ROW(nvcvImageFormatGetAlphaType, nv12, out),
      ROW(nvcvImageFormatGetExtraChannelInfo, nv12, out),
      ROW(nvcvImageFormatGetFourCC, nv12, out),
      ROW(nvcvImageFormatGetRawPattern, raw(), out),
      ROW(nvcvImageFormatSetRawPattern, w.keep(raw()), NVCV_RAW_BAYER_GRBG),
      ROW(nvcvImageFormatSetDataKind, w.keep(nv12), NVCV_DATA_KIND_SIGNED),
      ROW(nvcvImageFormatSetMemLayout, w.keep(nv12), NVCV_MEM_LAYOUT_BL),
      ROW(nvcvImageFormatSetColorSpec, w.keep(nv12), NVCV_COLOR_SPEC_BT709),
      ROW(nvcvImageFormatSetChromaSubsampling, w.keep(nv12), NVCV_CSS_422),
      ROW(nvcvImageFormatSetAlphaType, w.keep(nv12), NVCV_ALPHA_UNASSOCIATED),
      ROW(nvcvImageFormatGetPlaneDataType, nv12, 1, out),
      ROW(nvcvImageFormatGetPlanePixelStrideBytes, nv12, 1, out),
      ROW(nvcvImageFormatGetPlaneNumChannels, nv12, 1, out),
      ROW(nvcvImageFormatGetPlaneBitsPerPixel, nv12, 1, out),
      ROW(nvcvImageFormatGetPlanePacking, nv12, 1, out),
      ROW(nvcvImageFormatGetPlaneRowAlignment, nv12, 1, out),
      ROW(nvcvImageFormatGetPlaneSwizzle, nv12, 1, out),
      ROW(nvcvImageFormatGetPlaneFormat, nv12, 1, out),
      ROW(nvcvImageFormatGetPlaneSize, nv12, 1, 16, 12, nullable(out), nullable(out)),
      ROW(nvcvImageFormatHasSameDataLayout, nv12, nv12, out),
      ROW(nvcvImageCalcRequirements, 16, 12, nv12, 0, 0, out),
      ROW(nvcvImageConstruct, w.keep(nvcv::Image::CalcRequirements({16, 12}, FMT_NV12)),
          nullable(w.allocator()), out),
      ROW(nvcvImageWrapDataConstruct, data_of(w, nvcvImageExportData, w.image()),
          nullable(+[](void*, const NVCVImageData*) {}), &w, out),
      ROW(nvcvImageGetType, w.image(), out),
      ROW(nvcvImageGetFormat, w.image(), out),
      ROW(nvcvImageGetAllocator, w.image(), out),
      ROW(nvcvImageExportData, w.image(), out),
      ROW(nvcvImageGetSize, w.image(), out, out),
      ROW(nvcvImageBatchVarShapeCalcRequirements, 2, out),
      ROW(nvcvImageBatchVarShapeConstruct, w.keep(ImageBatchVarShape::CalcRequirements(2)),
          nullable(w.allocator()), out),
      ROW(nvcvImageBatchGetType, w.batch(), out),
      ROW(nvcvImageBatchGetCapacity, w.batch(), out),
      ROW(nvcvImageBatchGetNumImages, w.batch(), out),
      ROW(nvcvImageBatchGetAllocator, w.batch(), out),
      ROW(nvcvImageBatchVarShapeGetUniqueFormat, w.batch(), out),
      ROW(nvcvImageBatchExportData, w.batch(), nullptr, out),
      ROW(nvcvImageBatchVarShapePushImages, w.batch(), w.keep(w.image()), length(1)),
      ROW(nvcvImageBatchVarShapePushImagesCallback, w.batch(), one_image,
          static_cast<void*>(w.keep(w.image()))),
      ROW(nvcvImageBatchVarShapePopImages, w.batch(), 1),
      ROW(nvcvImageBatchVarShapeClear, w.batch()),
      ROW(nvcvImageBatchVarShapeGetImages, w.batch(), 1, out, 1),
      ROW(nvcvImageBatchVarShapeGetMaxSize, w.batch(), nullable(out), nullable(out)),
      ROW(nvcvTensorLayoutMake, nullable(labels), out),
      ROW(nvcvTensorLayoutMakeRange, labels, labels + 2, out),
      ROW(nvcvTensorLayoutMakeFirst, NVCV_TENSOR_NHWC, lax(2), out),
      ROW(nvcvTensorLayoutMakeLast, NVCV_TENSOR_NHWC, lax(2), out),
      ROW(nvcvTensorLayoutMakeSubRange, NVCV_TENSOR_NHWC, lax(1), lax(3), out),
      ROW(nvcvTensorShapePermute, NVCV_TENSOR_NHWC, lax(w.keep(shape)->data()), NVCV_TENSOR_NCHW,
          out),
      ROW(nvcvTensorCalcRequirements, 4, w.keep(shape)->data(), NVCV_DATA_TYPE_U8, NVCV_TENSOR_NHWC,
          0, 0, out),
      ROW(nvcvTensorCalcRequirementsForImages, 2, 16, 12, NVCV_IMAGE_FORMAT_RGB8, 0, 0, out),
      ROW(nvcvTensorConstruct, w.keep(nvcv::Tensor::CalcRequirements(2, {16, 12}, FMT_RGB8)),
          nullable(w.allocator()), out),
      ROW(nvcvTensorWrapDataConstruct, data_of(w, nvcvTensorExportData, w.pictures()),
          nullable(+[](void*, const NVCVTensorData*) {}), &w, out),
      ROW(nvcvTensorWrapImageConstruct, w.image(), out),
      ROW(nvcvTensorReshape, w.pictures(), 4, w.keep(shape)->data(), NVCV_TENSOR_NHWC, out),
      ROW(nvcvTensorGetShape, w.pictures(), w.keep(4), nullable(out)),
      ROW(nvcvTensorGetLayout, w.pictures(), out),
      ROW(nvcvTensorGetDataType, w.pictures(), out),
      ROW(nvcvTensorGetAllocator, w.pictures(), out),
      ROW(nvcvTensorExportData, w.pictures(), out),
      ROW(nvcvTensorBatchCalcRequirements, 2, out),
      ROW(nvcvTensorBatchConstruct, w.keep(TensorBatch::CalcRequirements(2)),
          nullable(w.allocator()), out),
      ROW(nvcvTensorBatchPushTensors, w.tensors(), w.keep(w.pictures()), length(1)),
      ROW(nvcvTensorBatchSetTensors, w.tensors(), 0, w.keep(w.pictures()), length(1)),
      ROW(nvcvTensorBatchPopTensors, w.tensors(), 1),
      ROW(nvcvTensorBatchClear, w.tensors()),
      ROW(nvcvTensorBatchGetTensors, w.tensors(), 0, out, 1),
      ROW(nvcvTensorBatchExportData, w.tensors(), nullptr, out),
      ROW(nvcvTensorBatchGetNumTensors, w.tensors(), out),
      ROW(nvcvTensorBatchGetCapacity, w.tensors(), out),
      ROW(nvcvTensorBatchGetDType, w.tensors(), out),
      ROW(nvcvTensorBatchGetLayout, w.tensors(), out),
      ROW(nvcvTensorBatchGetRank, w.tensors(), out),
      ROW(nvcvTensorBatchGetType, w.tensors(), out),
      ROW(nvcvTensorBatchGetAllocator, w.tensors(), out),
  };
}

#undef PARTS
#undef HANDLE_ROWS

}  // namespace pixloom::test::c
