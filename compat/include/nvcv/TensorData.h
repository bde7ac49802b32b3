#pragma once

#include <nvcv/DataType.h>
#include <nvcv/TensorShape.h>

/// Strides are in bytes. Those past the rank are not read.
typedef struct NVCVTensorBufferStridedRec {
  int64_t strides[NVCV_TENSOR_MAX_RANK];
  NVCVByte* basePtr;
} NVCVTensorBufferStrided;

typedef enum NVCV_DETAIL_ANY_INT {
  NVCV_TENSOR_BUFFER_NONE = 0,
  NVCV_TENSOR_BUFFER_STRIDED_CUDA = 1,
  NVCV_TENSOR_BUFFER_STRIDED_HOST = 2  ///< Pixloom's addition
} NVCVTensorBufferType;

typedef union NVCVTensorBufferRec {
  NVCVTensorBufferStrided strided;
} NVCVTensorBuffer;

typedef struct NVCVTensorDataRec {
  NVCVDataType dtype;
  NVCVTensorLayout layout;
  int32_t rank;
  int64_t shape[NVCV_TENSOR_MAX_RANK];
  NVCVTensorBufferType bufferType;
  NVCVTensorBuffer buffer;
} NVCVTensorData;
