#pragma once

#include <nvcv/Status.h>
#include <string.h>

#define NVCV_TENSOR_MAX_RANK 15

/// One letter for each dimension, outermost first, and a zero after them.
typedef struct NVCVTensorLayoutRec {
  char data[NVCV_TENSOR_MAX_RANK + 1];
  int32_t rank;
} NVCVTensorLayout;

typedef enum NVCV_DETAIL_ANY_INT {
  NVCV_TLABEL_BATCH = 'N',
  NVCV_TLABEL_CHANNEL = 'C',
  NVCV_TLABEL_FRAME = 'F',
  NVCV_TLABEL_DEPTH = 'D',
  NVCV_TLABEL_HEIGHT = 'H',
  NVCV_TLABEL_WIDTH = 'W'
} NVCVTensorLabel;

// clang-format off
#define NVCV_DETAIL_LAYOUTS(F)                                                                   \
  F(W) F(WC) F(CW) F(NW) F(NWC) F(NCW) F(HW) F(NHW) F(FHW) F(NFHW) F(CHW) F(NCHW) F(HWC) F(NHWC) \
  F(CFHW) F(FCHW) F(FHWC) F(NCFHW) F(NFCHW) F(NFHWC) F(DHW) F(NDHW) F(CDHW) F(DHWC) F(NCDHW)     \
  F(NDHWC) F(FDHW) F(NFDHW) F(CFDHW) F(FCDHW) F(FDHWC) F(NCFDHW) F(NFCDHW) F(NFDHWC)

#ifdef __cplusplus
#define NVCV_TENSOR_LAYOUT_MAKE(text) (NVCVTensorLayout{text, sizeof(text) - 1})
#define NVCV_DETAIL_CONSTANT inline constexpr
#else
#define NVCV_TENSOR_LAYOUT_MAKE(text) ((NVCVTensorLayout){text, sizeof(text) - 1})
#define NVCV_DETAIL_CONSTANT static const __attribute__((unused))
#endif

NVCV_DETAIL_CONSTANT NVCVTensorLayout NVCV_TENSOR_NONE = {"", 0};
#define NVCV_DETAIL_ENTRY(name) \
  NVCV_DETAIL_CONSTANT NVCVTensorLayout NVCV_TENSOR_##name = {#name, sizeof(#name) - 1};
NVCV_DETAIL_LAYOUTS(NVCV_DETAIL_ENTRY)
#undef NVCV_DETAIL_ENTRY
// clang-format on

/// Null gives the empty layout.
NVCV_API nvcvTensorLayoutMake(const char* labels, NVCVTensorLayout* layout);
NVCV_API nvcvTensorLayoutMakeRange(const char* begin, const char* end, NVCVTensorLayout* layout);
/// `count` is clamped to the rank; a negative one takes from the other end.
NVCV_API nvcvTensorLayoutMakeFirst(NVCVTensorLayout whole, int32_t count, NVCVTensorLayout* layout);
NVCV_API nvcvTensorLayoutMakeLast(NVCVTensorLayout whole, int32_t count, NVCVTensorLayout* layout);
/// Negative positions count from the end.
NVCV_API nvcvTensorLayoutMakeSubRange(NVCVTensorLayout whole, int32_t begin, int32_t end,
                                      NVCVTensorLayout* layout);

/// In these, a layout whose rank is impossible counts as the empty one.
static inline int32_t nvcvTensorLayoutGetNumDim(NVCVTensorLayout layout) {
  return layout.rank >= 0 && layout.rank <= NVCV_TENSOR_MAX_RANK ? layout.rank : 0;
}

/// -1 if `label` is not at or after `start`.
static inline int32_t nvcvTensorLayoutFindDimIndex(NVCVTensorLayout layout, char label,
                                                   int32_t start) {
  const int32_t rank = nvcvTensorLayoutGetNumDim(layout);
  for (int32_t i = start < 0 ? start + rank : start; i >= 0 && i < rank; ++i) {
    if (layout.data[i] == label) return i;
  }
  return -1;
}

/// 0 if there is no such dimension.
static inline char nvcvTensorLayoutGetLabel(NVCVTensorLayout layout, int32_t index) {
  const int32_t rank = nvcvTensorLayoutGetNumDim(layout);
  if (index < -rank || index >= rank) return 0;
  return layout.data[index < 0 ? index + rank : index];
}

/// Orders by rank, then by labels.
static inline int32_t nvcvTensorLayoutCompare(NVCVTensorLayout a, NVCVTensorLayout b) {
  const int32_t rank = nvcvTensorLayoutGetNumDim(a);
  const int32_t more = rank - nvcvTensorLayoutGetNumDim(b);
  return more != 0 ? more : memcmp(a.data, b.data, (size_t)rank);
}

static inline int32_t nvcvTensorLayoutStartsWith(NVCVTensorLayout layout, NVCVTensorLayout part) {
  const int32_t rank = nvcvTensorLayoutGetNumDim(part);
  return rank <= nvcvTensorLayoutGetNumDim(layout) &&
         memcmp(layout.data, part.data, (size_t)rank) == 0;
}

static inline int32_t nvcvTensorLayoutEndsWith(NVCVTensorLayout layout, NVCVTensorLayout part) {
  const int32_t rank = nvcvTensorLayoutGetNumDim(part);
  const int32_t first = nvcvTensorLayoutGetNumDim(layout) - rank;
  return first >= 0 && memcmp(layout.data + first, part.data, (size_t)rank) == 0;
}

static inline const char* nvcvTensorLayoutGetName(const NVCVTensorLayout* layout) {
  return layout ? layout->data : "";
}
