#pragma once

#include <nvcv/Export.h>

/// OpenCV's values and meanings.
typedef enum NVCV_DETAIL_ANY_INT {
  NVCV_BORDER_CONSTANT = 0,
  NVCV_BORDER_REPLICATE = 1,
  NVCV_BORDER_REFLECT = 2,
  NVCV_BORDER_WRAP = 3,
  NVCV_BORDER_REFLECT101 = 4
} NVCVBorderType;
