#pragma once

#include <nvcv/Image.h>
#include <nvcv/ImageBatchData.h>

// A batch holds a reference to each of its images. A call that fails leaves it unchanged.

typedef enum NVCV_DETAIL_ANY_INT { NVCV_TYPE_IMAGEBATCH_VARSHAPE = 0 } NVCVTypeImageBatch;

typedef struct NVCVImageBatchVarShapeRequirementsRec {
  int32_t capacity;
  int32_t alignBytes;
  NVCVRequirements mem;
} NVCVImageBatchVarShapeRequirements;

/// Returns a reference for the batch to take over, or null at the end.
typedef NVCVImageHandle (*NVCVPushImageFunc)(void* ctx);

NVCV_DETAIL_HANDLE_FUNCTIONS(ImageBatch);

NVCV_API nvcvImageBatchVarShapeCalcRequirements(int32_t capacity,
                                                NVCVImageBatchVarShapeRequirements* requirements);
/// The allocator, which may be null, serves only `nvcvImageBatchExportData`.
NVCV_API nvcvImageBatchVarShapeConstruct(const NVCVImageBatchVarShapeRequirements* requirements,
                                         NVCVAllocatorHandle allocator,
                                         NVCVImageBatchHandle* handle);

NVCV_API nvcvImageBatchGetType(NVCVImageBatchHandle handle, NVCVTypeImageBatch* type);
NVCV_API nvcvImageBatchGetCapacity(NVCVImageBatchHandle handle, int32_t* capacity);
NVCV_API nvcvImageBatchGetNumImages(NVCVImageBatchHandle handle, int32_t* count);
/// A new reference.
NVCV_API nvcvImageBatchGetAllocator(NVCVImageBatchHandle handle, NVCVAllocatorHandle* allocator);
/// Queues the upload of the lists on `stream`. Operators do not need this.
NVCV_API nvcvImageBatchExportData(NVCVImageBatchHandle handle, CUstream stream,
                                  NVCVImageBatchData* data);

NVCV_API nvcvImageBatchVarShapePushImages(NVCVImageBatchHandle handle,
                                          const NVCVImageHandle* images, int32_t count);
NVCV_API nvcvImageBatchVarShapePushImagesCallback(NVCVImageBatchHandle handle,
                                                  NVCVPushImageFunc next, void* ctx);
NVCV_API nvcvImageBatchVarShapePopImages(NVCVImageBatchHandle handle, int32_t count);
NVCV_API nvcvImageBatchVarShapeClear(NVCVImageBatchHandle handle);
/// New references.
NVCV_API nvcvImageBatchVarShapeGetImages(NVCVImageBatchHandle handle, int32_t first,
                                         NVCVImageHandle* images, int32_t count);
/// On each axis. One of the results may be null.
NVCV_API nvcvImageBatchVarShapeGetMaxSize(NVCVImageBatchHandle handle, int32_t* width,
                                          int32_t* height);
/// NONE if the batch is empty or mixed.
NVCV_API nvcvImageBatchVarShapeGetUniqueFormat(NVCVImageBatchHandle handle,
                                               NVCVImageFormat* format);
