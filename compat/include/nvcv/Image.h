#pragma once

#include <nvcv/ImageData.h>
#include <nvcv/alloc/Allocator.h>
#include <nvcv/alloc/Requirements.h>

typedef enum NVCV_DETAIL_ANY_INT {
  NVCV_TYPE_IMAGE = 0,
  NVCV_TYPE_IMAGE_WRAPDATA = 1
} NVCVTypeImage;

/// What an image will be. Its planes lie back to back in one block.
typedef struct NVCVImageRequirementsRec {
  int32_t width, height;
  NVCVImageFormat format;
  int32_t planeRowStride[NVCV_MAX_PLANE_COUNT];
  int32_t alignBytes;
  NVCVRequirements mem;
} NVCVImageRequirements;

/// Runs once, when the last reference is dropped, after the operators that use the memory are done.
typedef void (*NVCVImageDataCleanupFunc)(void* ctx, const NVCVImageData* data);

NVCV_DETAIL_HANDLE_FUNCTIONS(Image);

/// An alignment of 0 is the default: 512 bytes for the base, and packed rows.
NVCV_API nvcvImageCalcRequirements(int32_t width, int32_t height, NVCVImageFormat format,
                                   int32_t base_alignment, int32_t row_alignment,
                                   NVCVImageRequirements* requirements);
/// A null allocator takes memory on the current GPU, which any stream may use at once.
NVCV_API nvcvImageConstruct(const NVCVImageRequirements* requirements,
                            NVCVAllocatorHandle allocator, NVCVImageHandle* handle);
/// `cleanup` may be null, and does not run if this fails.
NVCV_API nvcvImageWrapDataConstruct(const NVCVImageData* data, NVCVImageDataCleanupFunc cleanup,
                                    void* ctx, NVCVImageHandle* handle);

NVCV_API nvcvImageGetType(NVCVImageHandle handle, NVCVTypeImage* type);
NVCV_API nvcvImageGetSize(NVCVImageHandle handle, int32_t* width, int32_t* height);
NVCV_API nvcvImageGetFormat(NVCVImageHandle handle, NVCVImageFormat* format);
/// A new reference; null for wrapped memory.
NVCV_API nvcvImageGetAllocator(NVCVImageHandle handle, NVCVAllocatorHandle* allocator);
NVCV_API nvcvImageExportData(NVCVImageHandle handle, NVCVImageData* data);
