// Images: their requirements and construction.

#include <nvcv/Image.hpp>

#include "nvcv/objects.hpp"

using namespace pixloom::compat;

namespace {

nvcv::ImageFormat checked_format(NVCVImageFormat value, NVCVStatus if_blocked) {
  const nvcv::ImageFormat format(value);
  require(format.numPlanes() > 0, "the format is NONE");
  if (format.memLayout() != nvcv::MemLayout::PL) fail(if_blocked, format, " is block-linear");
  return format;
}

nvcv::Size2D checked_size(int32_t width, int32_t height) {
  require(width >= 0 && height >= 0, "the size ", width, "x", height, " is negative");
  return {width, height};
}

// Why the buffer does not hold pixels that operators understand; empty if it does.
std::string problem_of(nvcv::ImageFormat format, const NVCVImageBufferStrided& buffer) {
  if (buffer.numPlanes != format.numPlanes())
    return text("it has ", buffer.numPlanes, " planes but ", format, " has ", format.numPlanes());
  if (format.chromaSubsampling() != nvcv::ChromaSubsampling::NONE)
    return text(format, " is subsampled");
  for (int p = 0; p < buffer.numPlanes; ++p) {
    const NVCVImagePlaneStrided& plane = buffer.planes[p];
    const nvcv::DataType type = format.planeDataType(p);
    if (!element_of(type).exact || type.strideBytes() != format.planePixelStrideBytes(p) ||
        type != format.planeDataType(0)) {
      return text(format, " does not have channels of one real type, in one plane or in one each");
    }
    const int64_t row_bytes = int64_t{plane.width} * type.strideBytes();
    if (plane.height > 1 && std::abs(int64_t{plane.rowStride}) < row_bytes) {
      return text("its rowStride ", plane.rowStride, " is less than a row's ", row_bytes, " bytes");
    }
  }
  return {};
}

// Whether the planes are the channels of one tensor.
bool evenly_spaced(nvcv::ImageFormat format, const NVCVImageBufferStrided& buffer) {
  if (buffer.numPlanes != format.numPlanes() || buffer.numPlanes != format.numChannels())
    return false;
  const NVCVImagePlaneStrided& first = buffer.planes[0];
  const int64_t step = buffer.planes[1].basePtr - first.basePtr;
  for (int p = 1; p < buffer.numPlanes; ++p) {
    const NVCVImagePlaneStrided& plane = buffer.planes[p];
    if (plane.width != first.width || plane.height != first.height ||
        plane.rowStride != first.rowStride || plane.basePtr - first.basePtr != p * step) {
      return false;
    }
  }
  return step > 0;
}

// Completes an object that has its `backing` and `data`.
void* finish(const std::shared_ptr<ImageObject>& image) {
  const nvcv::ImageFormat format(image->data.format);
  const NVCVImageBufferStrided& buffer = image->data.buffer.strided;
  const auto view = [&](int p, bool all_planes) {
    const NVCVImagePlaneStrided& plane = buffer.planes[p];
    const Element element = element_of(format.planeDataType(p));
    const int64_t pixel = format.planePixelStrideBytes(p);
    const int64_t value = size_of(element.dtype);
    pixloom::Foreign what{.shape = {plane.height, plane.width, pixel / value},
                          .strides = {plane.rowStride, pixel, value},
                          .dtype = element.dtype};
    if (all_planes) {
      what.shape = {buffer.numPlanes, plane.height, plane.width};
      what.strides = {buffer.planes[1].basePtr - plane.basePtr, plane.rowStride, pixel};
      what.layout = "CHW";
    }
    return image->backing->view(plane.basePtr, std::move(what));
  };
  image->problem = problem_of(format, buffer);
  const bool single = buffer.numPlanes == 1 && format.numPlanes() == 1;
  if (single || (image->problem.empty() && evenly_spaced(format, buffer))) {
    image->whole = view(0, !single);
  } else {
    for (int p = 0; p < std::min(buffer.numPlanes, format.numPlanes()); ++p)
      image->planes.push_back(view(p, false));
  }
  if (image->data.bufferType == NVCV_IMAGE_BUFFER_STRIDED_CUDA) {
    image->old_data.emplace(image->data);
    if (image->problem.empty())
      image->problem = check_cuda_claim(image->whole ? image->whole : image->planes[0]);
  }
  return publish(image);
}

}  // namespace

NVCVStatus nvcvImageCalcRequirements(int32_t width, int32_t height, NVCVImageFormat format,
                                     int32_t base_alignment, int32_t row_alignment,
                                     NVCVImageRequirements* requirements) {
  return answer(requirements, [&] {
    const nvcv::ImageFormat pixels = checked_format(format, NVCV_ERROR_NOT_IMPLEMENTED);
    const Alignments alignments =
        alignments_of(base_alignment, row_alignment, pixels.planeDataType(0));
    NVCVImageRequirements needs{width, height, format, {}, alignments.base, {}};
    for (int p = 0; p < pixels.numPlanes(); ++p) {
      const nvcv::Size2D size = pixels.planeSize(checked_size(width, height), p);
      const int64_t row =
          round_up(int64_t{size.w} * pixels.planePixelStrideBytes(p), alignments.row);
      require(row <= INT32_MAX, "a row of ", row, " bytes is too long for an Image");
      needs.planeRowStride[p] = static_cast<int32_t>(row);
      add_buffer(needs.mem.cudaMem, product(row, size.h), alignments.base);
    }
    return needs;
  });
}

NVCVStatus nvcvImageConstruct(const NVCVImageRequirements* requirements,
                              NVCVAllocatorHandle allocator, NVCVImageHandle* handle) {
  return answer(handle, [&] {
    const NVCVImageRequirements& needs = given(requirements);
    const nvcv::ImageFormat format = checked_format(needs.format, NVCV_ERROR_NOT_IMPLEMENTED);
    NVCVImageBufferStrided buffer{format.numPlanes(), {}};
    std::vector<int64_t> offsets{0};
    for (int p = 0; p < buffer.numPlanes; ++p) {
      const nvcv::Size2D size = format.planeSize(checked_size(needs.width, needs.height), p);
      const int32_t row = needs.planeRowStride[p];
      require(row >= int64_t{size.w} * format.planePixelStrideBytes(p), "the row stride ", row,
              " is too short for ", size.w, " pixels of ", format);
      buffer.planes[p] = {size.w, size.h, row, nullptr};
      offsets.push_back(offsets.back() + product(row, size.h));
    }
    const auto image = std::make_shared<ImageObject>();
    image->allocator = allocator_of(allocator);
    const NVCVResourceType home = image->allocator->home;
    image->backing = std::make_shared<Backing>(
        image->allocator.shared(), home, block_size(needs.mem, offsets.back(), needs.alignBytes),
        needs.alignBytes);
    for (int p = 0; p < buffer.numPlanes; ++p)
      buffer.planes[p].basePtr = image->backing->data() + offsets[p];
    image->data = {format,
                   home == NVCV_RESOURCE_MEM_CUDA ? NVCV_IMAGE_BUFFER_STRIDED_CUDA
                                                  : NVCV_IMAGE_BUFFER_STRIDED_HOST,
                   {buffer}};
    return finish(image);
  });
}

NVCVStatus nvcvImageWrapDataConstruct(const NVCVImageData* data, NVCVImageDataCleanupFunc cleanup,
                                      void* ctx, NVCVImageHandle* handle) {
  return answer(handle, [&] {
    const NVCVImageBufferType type = given(data).bufferType;
    require(nvcv::ImageDataStrided::IsCompatibleKind(type), "the buffer type ",
            static_cast<int>(type), " cannot be wrapped");
    NVCVImageBufferStrided buffer{data->buffer.strided.numPlanes, {}};
    require(buffer.numPlanes >= 1 && buffer.numPlanes <= NVCV_MAX_PLANE_COUNT, "numPlanes is ",
            buffer.numPlanes, " but must be 1 to ", NVCV_MAX_PLANE_COUNT);
    for (int p = 0; p < buffer.numPlanes; ++p) {
      const NVCVImagePlaneStrided& plane = buffer.planes[p] = data->buffer.strided.planes[p];
      require(plane.width >= 1 && plane.height >= 1, "plane ", p, " is ", plane.width, "x",
              plane.height, ", which is empty");
      require(plane.basePtr != nullptr, "the basePtr of plane ", p, " is null");
    }
    const auto image = std::make_shared<ImageObject>();
    image->backing = std::make_shared<Backing>();
    image->data = {checked_format(data->format, NVCV_ERROR_INVALID_ARGUMENT), type, {buffer}};
    std::function<void()> last;  // made now, since nothing may fail once there is a handle
    if (cleanup != nullptr) last = [cleanup, ctx, own = image->data] { cleanup(ctx, &own); };
    void* made = finish(image);
    image->backing->then(std::move(last));
    return made;
  });
}

NVCVStatus nvcvImageGetType(NVCVImageHandle handle, NVCVTypeImage* type) {
  return answer(type, [&] {
    return find<ImageObject>(handle)->allocator.shared() ? NVCV_TYPE_IMAGE
                                                         : NVCV_TYPE_IMAGE_WRAPDATA;
  });
}
NVCVStatus nvcvImageGetSize(NVCVImageHandle handle, int32_t* width, int32_t* height) {
  return protect([&] {
    const nvcv::Size2D size = find<ImageObject>(handle)->size();
    std::tie(given(width), given(height)) = std::pair(size.w, size.h);
  });
}
NVCVStatus nvcvImageGetFormat(NVCVImageHandle handle, NVCVImageFormat* format) {
  return answer(format, [&] { return find<ImageObject>(handle)->data.format; });
}
NVCVStatus nvcvImageGetAllocator(NVCVImageHandle handle, NVCVAllocatorHandle* allocator) {
  return answer(allocator, [&] { return find<ImageObject>(handle)->allocator.lend(); });
}
NVCVStatus nvcvImageExportData(NVCVImageHandle handle, NVCVImageData* data) {
  return answer(data, [&] {
    const auto image = find<ImageObject>(handle);
    image->backing->expose();
    return image->data;
  });
}
NVCVStatus nvcv::detail::nvcvDetailImageExportPointer(NVCVImageHandle handle,
                                                      const ImageDataStridedCuda** data) {
  return answer(data, [&] {
    const auto image = find<ImageObject>(handle);
    image->backing->expose();
    return image->old_data ? &*image->old_data : nullptr;
  });
}
