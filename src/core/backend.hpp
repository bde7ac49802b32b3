#pragma once

#include <pixloom/tensor.hpp>

#include "core/strided.hpp"

// What the back ends give the core. The rules of ordering and lifetime are not here but in
// storage.cpp, which all GPU back ends share, so tests check them without a GPU.

namespace pixloom::core {

/// A stream for the length of one call.
struct Queue {
  Device device;
  CUstream_st* handle = nullptr;
  /// Unlike handles, never reused. Not set during capture.
  std::uint64_t id = 0;
  /// Whether work goes into a CUDA graph instead of running.
  bool capturing = false;
};

struct Location {
  Device device;
  Memory memory = Memory::host;
};

class Work;
using Event = void*;

class Gpu {
 public:
  virtual ~Gpu() = default;

  virtual int count() = 0;
  /// Why `count` is 0.
  virtual std::string absence() = 0;
  virtual std::string name(Device device) = 0;
  /// Where `pointer` lives. Must not start the driver.
  virtual Location locate(const void* pointer) = 0;

  virtual CUstream_st* create_stream(Device device) = 0;
  virtual void destroy_stream(Device device, CUstream_st* handle) noexcept = 0;
  /// The GPU of a borrowed stream.
  virtual Device device_of(CUstream_st* handle) = 0;
  /// Throws if the stream belongs to another GPU.
  virtual Queue open(Device device, CUstream_st* handle) = 0;
  virtual void synchronize(const Queue& queue) = 0;
  virtual void synchronize(Device device) = 0;

  virtual Event record(const Queue& queue) = 0;
  virtual void recycle(Device device, Event event) noexcept = 0;
  virtual bool reached(Device device, Event event) noexcept = 0;
  virtual void wait(Device device, Event event) = 0;
  virtual void wait(const Queue& queue, Event event) = 0;

  /// Null if there is no room. Device memory may be used in the order of `queue`, the other kinds
  /// at once. Addresses are multiples of 256.
  virtual void* allocate(const Queue& queue, Memory memory, std::int64_t bytes) = 0;
  /// Queues the writing of bytes that mean nothing.
  virtual void scribble(const Queue& /*queue*/, void* /*data*/, std::int64_t /*bytes*/) {}
  /// Frees in the order of `queue` or, if that is null, a block that nothing uses.
  virtual void free(Device device, Memory memory, void* block, const Queue* queue) noexcept = 0;
  virtual MemoryStats stats(Device device) = 0;
  virtual void set_limit(Device device, std::int64_t bytes) = 0;
  virtual void trim(Device device) = 0;

  /// Writes bytes `begin` to `end` of an upload at `to`. Called on several threads at once.
  using Fill = std::function<void(std::byte* to, std::int64_t begin, std::int64_t end)>;
  /// New device memory that `work` may read, holding `bytes` from `fill`, which is done with on
  /// return.
  virtual const std::byte* upload(std::int64_t bytes, const Fill& fill, Work& work) = 0;
  /// Queues a copy that involves the GPU of `work`, and finishes the part in host memory.
  virtual void copy(const Tensor& source, const Tensor& target, Work& work) = 0;
};

/// The GPU back end; null in a build without one.
Gpu* gpu_backend();
/// The same, after checking that `device` exists.
Gpu& gpu(Device device);
/// Tests put their own in its place; null restores the built-in one.
void replace_gpu_backend(Gpu* backend);

/// Defined by src/cuda.
Gpu* cuda_backend();
/// Defined by src/cpu.
void copy_on_host(const CopyPlan& plan);
std::string processor_name();

}  // namespace pixloom::core
