#pragma once

#include <cvcuda/detail/ColorCodes.h>
#include <nvcv/BorderType.h>
#include <stdint.h>

/// MAX masks the filter in a warp's flags. 0 to 4 and 16 are OpenCV's values.
typedef enum NVCV_DETAIL_ANY_INT {
  NVCV_INTERP_NEAREST = 0,
  NVCV_INTERP_LINEAR = 1,
  NVCV_INTERP_CUBIC = 2,
  NVCV_INTERP_AREA = 3,
  NVCV_INTERP_LANCZOS = 4,
  NVCV_INTERP_GAUSSIAN = 5,
  NVCV_INTERP_MAX = 7,
  NVCV_INTERP_HAMMING = 17,
  NVCV_INTERP_BOX = 18,
  NVCV_WARP_INVERSE_MAP = 16
} NVCVInterpolationType;

/// Not OpenCV's values.
typedef enum NVCV_DETAIL_ANY_INT {
  NVCV_THRESH_BINARY = 1,
  NVCV_THRESH_BINARY_INV = 2,
  NVCV_THRESH_TRUNC = 4,
  NVCV_THRESH_TOZERO = 8,
  NVCV_THRESH_TOZERO_INV = 16,
  NVCV_THRESH_MASK = 31,
  NVCV_THRESH_OTSU = 32,
  NVCV_THRESH_TRIANGLE = 64
} NVCVThresholdType;

typedef enum NVCV_DETAIL_ANY_INT {
  NVCV_ADAPTIVE_THRESH_MEAN_C = 0,
  NVCV_ADAPTIVE_THRESH_GAUSSIAN_C = 1
} NVCVAdaptiveThresholdType;

typedef enum NVCV_DETAIL_ANY_INT {
  NVCV_ERODE = 0,
  NVCV_DILATE = 1,
  NVCV_OPEN = 2,
  NVCV_CLOSE = 3
} NVCVMorphologyType;

typedef enum NVCV_DETAIL_ANY_INT {
  NVCV_CHANNEL_NO_OP = 0,
  NVCV_CHANNEL_REVERSE = 1
} NVCVChannelManip;

typedef enum NVCV_DETAIL_ANY_INT {
  NVCV_REMAP_ABSOLUTE = 0,
  NVCV_REMAP_ABSOLUTE_NORMALIZED = 1,
  NVCV_REMAP_RELATIVE_NORMALIZED = 2
} NVCVRemapMapValueType;

typedef enum NVCV_DETAIL_ANY_INT {
  NVCV_CONNECTIVITY_4_2D = 0,
  NVCV_CONNECTIVITY_6_3D = 1,
  NVCV_CONNECTIVITY_8_2D = 2,
  NVCV_CONNECTIVITY_26_3D = 3
} NVCVConnectivityType;

typedef enum NVCV_DETAIL_ANY_INT { NVCV_LABEL_FAST = 0, NVCV_LABEL_SEQUENTIAL = 1 } NVCVLabelType;

typedef enum NVCV_DETAIL_ANY_INT { NVCV_REMOVE_ISLANDS_OUTSIDE_MASK_ONLY = 0 } NVCVLabelMaskType;

typedef enum NVCV_DETAIL_ANY_INT {
  NVCV_SIFT_USE_ORIGINAL_INPUT = 0,
  NVCV_SIFT_USE_EXPANDED_INPUT = 1
} NVCVSIFTFlagType;

typedef enum NVCV_DETAIL_ANY_INT { NVCV_BRUTE_FORCE = 0 } NVCVPairwiseMatcherType;

typedef enum NVCV_DETAIL_ANY_INT {
  NVCV_NORM_HAMMING = 0,
  NVCV_NORM_L1 = 1,
  NVCV_NORM_L2 = 2,
  NVCV_NORM_C = 3,
  NVCV_NORM_L12 = 4,
  NVCV_NORM_FAIR = 5,
  NVCV_NORM_WELSCH = 6,
  NVCV_NORM_HUBER = 7
} NVCVNormType;

typedef enum NVCV_DETAIL_ANY_INT {
  NVCV_OSD_NONE = 0,
  NVCV_OSD_RECT = 1,
  NVCV_OSD_TEXT = 2,
  NVCV_OSD_SEGMENT = 3,
  NVCV_OSD_POINT = 4,
  NVCV_OSD_LINE = 5,
  NVCV_OSD_POLYLINE = 6,
  NVCV_OSD_ROTATED_RECT = 7,
  NVCV_OSD_CIRCLE = 8,
  NVCV_OSD_ARROW = 9,
  NVCV_OSD_CLOCK = 10,
  NVCV_OSD_MAX = 11
} NVCVOSDType;

typedef enum NVCV_DETAIL_ANY_INT {
#ifndef None  // X11 defines it, also as 0
  None = 0,
#endif
  YYMMDD_HHMMSS = 1,
  YYMMDD = 2,
  HHMMSS = 3
} NVCVClockFormat;

typedef struct {
  int32_t x, y, width, height;
} NVCVBoxI;

typedef struct {
  int32_t x, y;
} NVCVPointI;

typedef struct {
  uint8_t r, g, b, a;
} NVCVColorRGBA;

/// A flag of Normalize and CropFlipNormalizeReformat.
#define CVCUDA_NORMALIZE_SCALE_IS_STDDEV 1u
