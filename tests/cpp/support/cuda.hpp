#pragma once

#include <cuda_runtime_api.h>

#include "support/support.hpp"

// For tests that use the CUDA runtime as a caller's program would.

namespace pixloom::test {

/// A test that needs a real GPU.
class CudaTest : public testing::Test {
 protected:
  void SetUp() override { need_gpu(); }
};

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// A non-blocking stream that Pixloom only ever borrows.
using OwnStream = std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)>;
inline OwnStream own_stream() {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  return {stream, cudaStreamDestroy};
}

/// A block of the given kind, straight from the runtime.
inline std::shared_ptr<void> own_memory(Memory memory, std::size_t bytes) {
  void* block = nullptr;
  check(memory == Memory::pinned    ? cudaMallocHost(&block, bytes)
        : memory == Memory::managed ? cudaMallocManaged(&block, bytes, cudaMemAttachGlobal)
                                    : cudaMalloc(&block, bytes));
  return {block, memory == Memory::pinned ? cudaFreeHost : cudaFree};
}

/// Rows from `cudaMallocPitch`.
struct PitchedMemory {
  PitchedMemory(std::size_t row_bytes, std::size_t rows) {
    void* first = nullptr;
    check(cudaMallocPitch(&first, &pitch, row_bytes, rows));
    block = {first, cudaFree};
  }

  std::shared_ptr<void> block;
  std::size_t pitch = 0;
};

}  // namespace pixloom::test
