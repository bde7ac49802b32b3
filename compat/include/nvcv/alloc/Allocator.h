#pragma once

#include <nvcv/detail/Handle.h>

typedef enum NVCV_DETAIL_ANY_INT {
  NVCV_RESOURCE_MEM_HOST = 0,
  NVCV_RESOURCE_MEM_CUDA = 1,
  NVCV_RESOURCE_MEM_HOST_PINNED = 2
} NVCVResourceType;

#define NVCV_NUM_RESOURCE_TYPES 3

/// Returns null on failure.
typedef void* (*NVCVMemAllocFunc)(void* ctx, int64_t size, int32_t alignment);
typedef void (*NVCVMemFreeFunc)(void* ctx, void* data, int64_t size, int32_t alignment);

/// The source of one kind of memory.
typedef struct NVCVResourceAllocatorRec {
  void* ctx;
  NVCVResourceType resType;
  union {
    struct {
      NVCVMemAllocFunc fnAlloc;
      NVCVMemFreeFunc fnFree;
    } mem;
  } res;
  /// Null, or called once when the allocator and all its memory are gone.
  void (*cleanup)(void* ctx, struct NVCVResourceAllocatorRec* self);
} NVCVResourceAllocator;

NVCV_DETAIL_HANDLE_FUNCTIONS(Allocator);

/// Kinds that are left out use the default.
NVCV_API nvcvAllocatorConstructCustom(const NVCVResourceAllocator* sources, int32_t count,
                                      NVCVAllocatorHandle* handle);
/// Pixloom's addition: tensors and images made with this allocator lie in host memory.
NVCV_API nvcvAllocatorConstructHost(NVCVAllocatorHandle* handle);

// A null handle is the default allocator. A size is a multiple of its alignment, a power of two.
NVCV_API nvcvAllocatorGet(NVCVAllocatorHandle handle, NVCVResourceType type,
                          NVCVResourceAllocator* source);
NVCV_API nvcvAllocatorAllocHostMemory(NVCVAllocatorHandle handle, void** data, int64_t size,
                                      int32_t alignment);
NVCV_API nvcvAllocatorAllocHostPinnedMemory(NVCVAllocatorHandle handle, void** data, int64_t size,
                                            int32_t alignment);
NVCV_API nvcvAllocatorAllocCudaMemory(NVCVAllocatorHandle handle, void** data, int64_t size,
                                      int32_t alignment);
NVCV_API nvcvAllocatorFreeHostMemory(NVCVAllocatorHandle handle, void* data, int64_t size,
                                     int32_t alignment);
NVCV_API nvcvAllocatorFreeHostPinnedMemory(NVCVAllocatorHandle handle, void* data, int64_t size,
                                           int32_t alignment);
NVCV_API nvcvAllocatorFreeCudaMemory(NVCVAllocatorHandle handle, void* data, int64_t size,
                                     int32_t alignment);

NVCV_PUBLIC const char* nvcvResourceTypeGetName(NVCVResourceType type);
