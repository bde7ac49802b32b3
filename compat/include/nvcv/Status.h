#pragma once

#include <nvcv/Export.h>
#include <stdarg.h>

typedef enum NVCV_DETAIL_ANY_INT {
  NVCV_SUCCESS = 0,
  NVCV_ERROR_NOT_IMPLEMENTED,
  NVCV_ERROR_INVALID_ARGUMENT,
  NVCV_ERROR_INVALID_IMAGE_FORMAT,
  NVCV_ERROR_INVALID_OPERATION,
  NVCV_ERROR_DEVICE,
  NVCV_ERROR_NOT_READY,
  NVCV_ERROR_OUT_OF_MEMORY,
  NVCV_ERROR_INTERNAL,
  NVCV_ERROR_NOT_COMPATIBLE,
  NVCV_ERROR_OVERFLOW,
  NVCV_ERROR_UNDERFLOW
} NVCVStatus;

/// Declares an exported function that reports a status.
#define NVCV_API NVCV_PUBLIC NVCVStatus

/// With the terminating zero.
#define NVCV_MAX_STATUS_MESSAGE_LENGTH 256

NVCV_PUBLIC const char* nvcvStatusGetName(NVCVStatus status);

/// The calling thread's last failure, which these clear. A successful call leaves it alone.
NVCV_API nvcvGetLastError(void);
NVCV_API nvcvGetLastErrorMessage(char* buffer, int32_t length);
/// The same without clearing it.
NVCV_API nvcvPeekAtLastError(void);
NVCV_API nvcvPeekAtLastErrorMessage(char* buffer, int32_t length);

/// `format` is as for printf, or null.
NVCV_PUBLIC void nvcvSetThreadStatus(NVCVStatus status, const char* format, ...)
    __attribute__((format(printf, 2, 3)));
NVCV_PUBLIC void nvcvSetThreadStatusVarArgList(NVCVStatus status, const char* format,
                                               va_list values);
