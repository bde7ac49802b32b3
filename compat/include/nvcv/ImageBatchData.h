#pragma once

#include <nvcv/ImageData.h>

/// `formatList` and `imageList` are where the images are.
typedef struct NVCVImageBatchVarShapeBufferStridedRec {
  NVCVImageFormat uniqueFormat;
  int32_t maxWidth, maxHeight;
  NVCVImageFormat* formatList;
  const NVCVImageFormat* hostFormatList;
  NVCVImageBufferStrided* imageList;
} NVCVImageBatchVarShapeBufferStrided;

typedef enum NVCV_DETAIL_ANY_INT {
  NVCV_IMAGE_BATCH_BUFFER_NONE = 0,
  NVCV_IMAGE_BATCH_VARSHAPE_BUFFER_STRIDED_CUDA = 1,
  NVCV_IMAGE_BATCH_VARSHAPE_BUFFER_STRIDED_HOST = 2  ///< Pixloom's addition
} NVCVImageBatchBufferType;

typedef union NVCVImageBatchBufferRec {
  NVCVImageBatchVarShapeBufferStrided varShapeStrided;
} NVCVImageBatchBuffer;

typedef struct NVCVImageBatchDataRec {
  int32_t numImages;
  NVCVImageBatchBufferType bufferType;
  NVCVImageBatchBuffer buffer;
} NVCVImageBatchData;
