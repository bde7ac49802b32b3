#pragma once

#include <stddef.h>
#include <stdint.h>

/// Marks a function with C linkage that the libraries export.
#ifdef __cplusplus
#define NVCV_PUBLIC extern "C" __attribute__((visibility("default")))
#else
#define NVCV_PUBLIC __attribute__((visibility("default")))
#endif

/// Follows `enum`. In C an enumeration holds any int; this makes it do so in C++ too, so that a
/// value without a name can be refused.
#ifdef __cplusplus
#define NVCV_DETAIL_ANY_INT : int
#else
#define NVCV_DETAIL_ANY_INT
#endif
