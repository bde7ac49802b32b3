#pragma once

#include <nvcv/Fwd.h>
#include <nvcv/ImageFormat.h>

#define NVCV_MAX_PLANE_COUNT 6

typedef struct NVCVImagePlaneStridedRec {
  int32_t width, height;
  int32_t rowStride;  ///< in bytes
  NVCVByte* basePtr;
} NVCVImagePlaneStrided;

/// Planes past `numPlanes` are not read.
typedef struct NVCVImageBufferStridedRec {
  int32_t numPlanes;
  NVCVImagePlaneStrided planes[NVCV_MAX_PLANE_COUNT];
} NVCVImageBufferStrided;

/// Can be described, but not wrapped.
typedef struct NVCVImageBufferCudaArrayRec {
  int32_t numPlanes;
  cudaArray_t planes[NVCV_MAX_PLANE_COUNT];
} NVCVImageBufferCudaArray;

typedef enum NVCV_DETAIL_ANY_INT {
  NVCV_IMAGE_BUFFER_NONE = 0,
  NVCV_IMAGE_BUFFER_STRIDED_CUDA = 1,
  NVCV_IMAGE_BUFFER_STRIDED_HOST = 2,
  NVCV_IMAGE_BUFFER_CUDA_ARRAY = 3
} NVCVImageBufferType;

typedef union NVCVImageBufferRec {
  NVCVImageBufferStrided strided;
  NVCVImageBufferCudaArray cudaarray;
} NVCVImageBuffer;

typedef struct NVCVImageDataRec {
  NVCVImageFormat format;
  NVCVImageBufferType bufferType;
  NVCVImageBuffer buffer;
} NVCVImageData;
