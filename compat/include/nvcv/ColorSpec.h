#pragma once

#include <nvcv/Status.h>

typedef enum NVCV_DETAIL_ANY_INT {
  NVCV_COLOR_MODEL_UNDEFINED = 0,
  NVCV_COLOR_MODEL_YCbCr = 1,
  NVCV_COLOR_MODEL_RGB = 2,
  NVCV_COLOR_MODEL_RAW = 9,
  NVCV_COLOR_MODEL_XYZ = 10,
  NVCV_COLOR_MODEL_HSV = 11,
  NVCV_COLOR_MODEL_CMYK = 12,
  NVCV_COLOR_MODEL_YCCK = 13
} NVCVColorModel;

/// A name that ends in R is its partner turned by a quarter.
typedef enum NVCV_DETAIL_ANY_INT {
  NVCV_CSS_NONE = 0,
  NVCV_CSS_444 = 0,
  NVCV_CSS_422 = 1,
  NVCV_CSS_422R = 2,
  NVCV_CSS_440 = 2,
  NVCV_CSS_411 = 3,
  NVCV_CSS_411R = 4,
  NVCV_CSS_420 = 5,
  NVCV_CSS_410 = 6,
  NVCV_CSS_410R = 7
} NVCVChromaSubsampling;

typedef enum NVCV_DETAIL_ANY_INT {
  NVCV_RAW_BAYER_RGGB,
  NVCV_RAW_BAYER_BGGR,
  NVCV_RAW_BAYER_GRBG,
  NVCV_RAW_BAYER_GBRG
} NVCVRawPattern;

// clang-format off
/// ER is full range.
#define NVCV_DETAIL_COLOR_SPECS(F)                                                               \
  F(UNDEFINED, 0x1) F(BT601, 0x54a1) F(BT601_ER, 0x14a1) F(BT709, 0x5521) F(BT709_ER, 0x1521)    \
  F(BT709_LINEAR, 0x5501) F(BT2020, 0x55aa) F(BT2020_ER, 0x15aa) F(BT2020_LINEAR, 0x5582)        \
  F(BT2020_PQ, 0x559a) F(BT2020_PQ_ER, 0x159a) F(BT2020c_ER, 0x162a) F(MPEG2_BT601, 0x24a1)      \
  F(MPEG2_BT709, 0x2521) F(MPEG2_SMPTE240M, 0x26b1) F(sRGB, 0x9) F(sYCC, 0x2891)                 \
  F(SMPTE240M, 0x56b1) F(DISPLAYP3, 0xb) F(DISPLAYP3_LINEAR, 0x3)
// clang-format on

#define NVCV_DETAIL_ENTRY(name, value) NVCV_COLOR_SPEC_##name = (value),
typedef enum NVCV_DETAIL_ANY_INT { NVCV_DETAIL_COLOR_SPECS(NVCV_DETAIL_ENTRY) } NVCVColorSpec;
#undef NVCV_DETAIL_ENTRY

NVCV_PUBLIC const char* nvcvColorSpecGetName(NVCVColorSpec spec);
