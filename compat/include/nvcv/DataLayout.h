#pragma once

#include <nvcv/Status.h>

#define NVCV_MAX_CHANNEL_COUNT 4

typedef struct NVCVByteRec {
  uint8_t value;
} NVCVByte;

typedef enum NVCV_DETAIL_ANY_INT {
  NVCV_DATA_KIND_UNSPECIFIED = -1,
  NVCV_DATA_KIND_UNSIGNED,
  NVCV_DATA_KIND_SIGNED,
  NVCV_DATA_KIND_FLOAT,
  NVCV_DATA_KIND_COMPLEX
} NVCVDataKind;

/// Only pitch-linear memory can be allocated or wrapped.
typedef enum NVCV_DETAIL_ANY_INT {
  NVCV_MEM_LAYOUT_PITCH_LINEAR,
  NVCV_MEM_LAYOUT_BLOCK1_LINEAR,
  NVCV_MEM_LAYOUT_BLOCK2_LINEAR,
  NVCV_MEM_LAYOUT_BLOCK4_LINEAR,
  NVCV_MEM_LAYOUT_BLOCK8_LINEAR,
  NVCV_MEM_LAYOUT_BLOCK16_LINEAR,
  NVCV_MEM_LAYOUT_BLOCK32_LINEAR,
  NVCV_MEM_LAYOUT_BLOCK_LINEAR = NVCV_MEM_LAYOUT_BLOCK2_LINEAR,
  NVCV_MEM_LAYOUT_PL = NVCV_MEM_LAYOUT_PITCH_LINEAR,
  NVCV_MEM_LAYOUT_BL = NVCV_MEM_LAYOUT_BLOCK_LINEAR
} NVCVMemLayout;

// clang-format off
/// Name, components, and the bits of each. Those that a later plane can have come first.
#define NVCV_DETAIL_PACKINGS(F)                                                             \
  F(X8, 1, 8) F(X16, 1, 16) F(X32, 1, 32) F(X64, 1, 64)                                     \
  F(X8_Y8, 2, 8) F(X16_Y16, 2, 16) F(X32_Y32, 2, 32) F(X64_Y64, 2, 64)                      \
  F(X8_Y8_Z8, 3, 8) F(X16_Y16_Z16, 3, 16) F(X32_Y32_Z32, 3, 32) F(X64_Y64_Z64, 3, 64)       \
  F(X8_Y8_Z8_W8, 4, 8) F(X16_Y16_Z16_W16, 4, 16) F(X32_Y32_Z32_W32, 4, 32)                  \
  F(X64_Y64_Z64_W64, 4, 64) F(X128, 1, 128) F(X128_Y128, 2, 128)                            \
  F(X8_Y8__X8_Z8, 3, 8) F(Y8_X8__Z8_X8, 3, 8)

/// For each of a colour model's channels, the component of the pixel that holds it.
#define NVCV_DETAIL_SWIZZLES(F)                                                             \
  F(0000) F(X000) F(XY00) F(XYZ0) F(XYZW) F(1000) F(0001) F(ZYXW) F(WXYZ) F(WZYX) F(YZWX)   \
  F(XYZ1) F(YZW1) F(XXX1) F(XZY1) F(ZYX1) F(ZYX0) F(WZY1) F(XZY0) F(X001) F(XY01) F(YX00)   \
  F(YX01) F(0X00) F(00X0) F(000X) F(0XY0) F(0YX0) F(X00Y) F(Y00X) F(XXXY) F(YYYX) F(YXZ0)   \
  F(YXZ1) F(YZX0) F(YZX1) F(ZXY0) F(ZXY1) F(XYXZ) F(YXZX)
// clang-format on

#define NVCV_DETAIL_ENTRY(name, components, bits) NVCV_PACKING_##name,
typedef enum NVCV_DETAIL_ANY_INT {
  NVCV_PACKING_0,
  NVCV_DETAIL_PACKINGS(NVCV_DETAIL_ENTRY)
} NVCVPacking;
#undef NVCV_DETAIL_ENTRY

#define NVCV_DETAIL_ENTRY(name) NVCV_SWIZZLE_##name,
typedef enum NVCV_DETAIL_ANY_INT {
  NVCV_DETAIL_SWIZZLES(NVCV_DETAIL_ENTRY) NVCV_SWIZZLE_UNSUPPORTED = 63
} NVCVSwizzle;
#undef NVCV_DETAIL_ENTRY

typedef enum NVCV_DETAIL_ANY_INT { NVCV_ORDER_LSB, NVCV_ORDER_MSB } NVCVByteOrder;
typedef enum NVCV_DETAIL_ANY_INT { NVCV_ALPHA_ASSOCIATED, NVCV_ALPHA_UNASSOCIATED } NVCVAlphaType;
typedef enum NVCV_DETAIL_ANY_INT {
  NVCV_CHANNEL_0,
  NVCV_CHANNEL_X,
  NVCV_CHANNEL_Y,
  NVCV_CHANNEL_Z,
  NVCV_CHANNEL_W,
  NVCV_CHANNEL_1
} NVCVChannel;

/// Unspecified, depth, or a position in space.
typedef enum NVCV_DETAIL_ANY_INT {
  NVCV_EXTRA_CHANNEL_U,
  NVCV_EXTRA_CHANNEL_D,
  NVCV_EXTRA_CHANNEL_POS3D
} NVCVExtraChannel;

/// Up to 7 channels of 8 to 64 bits each that follow the colour in a pixel.
typedef struct {
  int32_t numChannels;
  int32_t bitsPerPixel;
  NVCVDataKind datakind;
  NVCVExtraChannel channelType;
} NVCVExtraChannelInfo;

typedef struct {
  NVCVByteOrder byteOrder;
  NVCVSwizzle swizzle;
  int32_t bits[NVCV_MAX_CHANNEL_COUNT];
} NVCVPackingParams;

NVCV_API nvcvMakePacking(NVCVPacking* packing, const NVCVPackingParams* params);
NVCV_API nvcvPackingGetParams(NVCVPacking packing, NVCVPackingParams* params);
NVCV_API nvcvPackingGetNumComponents(NVCVPacking packing, int32_t* count);
/// `bits` has room for four; unused ones are 0.
NVCV_API nvcvPackingGetBitsPerComponent(NVCVPacking packing, int32_t* bits);
NVCV_API nvcvPackingGetBitsPerPixel(NVCVPacking packing, int32_t* bits);
NVCV_API nvcvPackingGetAlignment(NVCVPacking packing, int32_t* bytes);

NVCV_API nvcvMakeSwizzle(NVCVSwizzle* swizzle, NVCVChannel x, NVCVChannel y, NVCVChannel z,
                         NVCVChannel w);
/// `channels` has room for four.
NVCV_API nvcvSwizzleGetChannels(NVCVSwizzle swizzle, NVCVChannel* channels);
NVCV_API nvcvSwizzleGetNumChannels(NVCVSwizzle swizzle, int32_t* count);
