#pragma once

#include <cuda_runtime_api.h>

#include <pixloom/device.hpp>

#include "core/backend.hpp"

struct CUctx_st;

namespace pixloom::cuda {

/// Throws OutOfMemory or DeviceError unless `status` is success. `action` completes "CUDA could
/// not ...".
void check(cudaError_t status, const char* action);

/// Queues the setting of `count` bytes of device memory to `value`.
void set_bytes(void* data, int value, std::int64_t count, cudaStream_t stream);

/// Makes a GPU current for the calling thread, and lets it make calls that another stream's graph
/// capture would otherwise forbid. Both are undone at the end of the scope.
class Scope {
 public:
  explicit Scope(Device device);
  ~Scope();
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

 private:
  CUctx_st* previous_ = nullptr;
  bool switched_ = false;
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

/// What the driver knows of `pointer`. If the process has not started it, that is host memory.
core::Location locate(const void* pointer);

/// The GPU of a stream; for a default stream, the thread's current GPU.
Device device_of(cudaStream_t stream);

int multiprocessors(Device device);

}  // namespace pixloom::cuda
