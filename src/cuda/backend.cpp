#include <deque>

#include "core/check.hpp"
#include "cuda/runtime.hpp"
#include "cuda/transfer.hpp"

namespace pixloom::cuda {
namespace {

using core::Event;
using core::Queue;

constexpr std::uint64_t default_pool_limit = std::uint64_t{1} << 30;

// What Pixloom keeps on one GPU. The pool is its own, so its settings leave other libraries alone.
struct State {
  std::once_flag started;
  cudaMemPool_t pool = nullptr;
  /// Never has work: a block freed on it can be reused at once, by any stream.
  cudaStream_t idle = nullptr;
  std::mutex mutex;
  std::vector<cudaEvent_t> spare_events;
};

// Cleaning up must not throw, and fails harmlessly at process exit or in a forked child.
template <class Action>
void quietly(Device device, const Action& action) noexcept {
  try {
    const Scope scope(device);
    action();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

class Backend final : public core::Gpu {
 public:
  int count() override {
    std::call_once(counted_, [this] {
      int found = 0;
      status_ = cudaGetDeviceCount(&found);
      states_.resize(status_ == cudaSuccess ? found : 0);
    });
    return static_cast<int>(states_.size());
  }

  std::string absence() override {
    if (status_ == cudaErrorInsufficientDriver) {
      return core::text("there is no NVIDIA driver, or it is too old for CUDA ",
                        CUDART_VERSION / 1000);
    }
    return cudaGetErrorString(status_ == cudaSuccess ? cudaErrorNoDevice : status_);
  }

  std::string name(Device device) override {
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, device.index()), "query the GPU");
    return properties.name;
  }

  core::Location locate(const void* pointer) override { return cuda::locate(pointer); }

  cudaStream_t create_stream(Device device) override {
    const Scope scope(device);
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    return stream;
  }

  void destroy_stream(Device device, cudaStream_t handle) noexcept override {
    quietly(device, [&] { check(cudaStreamDestroy(handle), "destroy a stream"); });
  }

  Device device_of(cudaStream_t handle) override { return cuda::device_of(handle); }

  Queue open(Device device, cudaStream_t handle) override {
    const Scope scope(device);
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    check(cudaStreamIsCapturing(handle, &capture), "use the stream");
    if (capture != cudaStreamCaptureStatusNone) return {device, handle, 0, true};
    if (count() > 1) {
      const Device home = device_of(handle);
      core::require(home == device, "the stream belongs to ", home, " but the work is on ", device);
    }
    unsigned long long id = 0;
    check(cudaStreamGetId(handle, &id), "use the stream");
    return {device, handle, id << 8 | static_cast<unsigned>(device.index()), false};
  }

  void synchronize(const Queue& queue) override {
    const Scope scope(queue.device);
    check(cudaStreamSynchronize(queue.handle), "finish the stream's work");
  }

  void synchronize(Device device) override {
    const Scope scope(device);
    check(cudaDeviceSynchronize(), "finish the GPU's work");
  }

  Event record(const Queue& queue) override {
    const Scope scope(queue.device);
    cudaEvent_t event = nullptr;
    State& state = states_[queue.device.index()];
    if (const std::scoped_lock lock(state.mutex); !state.spare_events.empty()) {
      event = state.spare_events.back();
      state.spare_events.pop_back();
    }
    if (event == nullptr)
      check(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
    const cudaError_t status = cudaEventRecord(event, queue.handle);
    if (status != cudaSuccess) recycle(queue.device, event);
    check(status, "record an event");
    return event;
  }

  void recycle(Device device, Event event) noexcept override {
    State& state = states_[device.index()];
    const std::scoped_lock lock(state.mutex);
    state.spare_events.push_back(static_cast<cudaEvent_t>(event));
  }

  bool reached(Device device, Event event) noexcept override {
    bool pending = false;  // after a failure nothing will run any more
    quietly(device, [&] {
      pending = cudaEventQuery(static_cast<cudaEvent_t>(event)) == cudaErrorNotReady;
    });
    cudaGetLastError();
    return !pending;
  }

  void wait(Device device, Event event) override {
    const Scope scope(device);
    check(cudaEventSynchronize(static_cast<cudaEvent_t>(event)), "finish the queued work");
  }

  void wait(const Queue& queue, Event event) override {
    const Scope scope(queue.device);
    check(cudaStreamWaitEvent(queue.handle, static_cast<cudaEvent_t>(event)), "order two streams");
  }

  void* allocate(const Queue& queue, Memory memory, std::int64_t bytes) override {
    const Scope scope(queue.device);
    void* block = nullptr;
    cudaError_t status = cudaSuccess;
    if (memory == Memory::pinned) {
      status = cudaHostAlloc(&block, bytes, cudaHostAllocPortable);
    } else if (memory == Memory::managed) {
      status = cudaMallocManaged(&block, bytes);
    } else {
      // A graph gets a block that exists now, and not a node that allocates on each replay.
      const State& state = started(queue.device);
      status = cudaMallocFromPoolAsync(&block, bytes, state.pool,
                                       queue.capturing ? state.idle : queue.handle);
      if (queue.capturing && status == cudaSuccess) status = cudaStreamSynchronize(state.idle);
    }
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();
      return nullptr;
    }
    check(status, "allocate");
    return block;
  }

  void free(Device device, Memory memory, void* block, const Queue* queue) noexcept override {
    quietly(device, [&] {
      check(memory == Memory::pinned ? cudaFreeHost(block)
            : memory == Memory::managed
                ? cudaFree(block)
                : cudaFreeAsync(block, queue != nullptr ? queue->handle : started(device).idle),
            "free");
    });
  }

  MemoryStats stats(Device device) override {
    const Scope scope(device);
    const auto get = [&](cudaMemPoolAttr attribute) {
      std::uint64_t value = 0;
      check(cudaMemPoolGetAttribute(started(device).pool, attribute, &value), "query the pool");
      return static_cast<std::int64_t>(value);
    };
    return {.used = get(cudaMemPoolAttrUsedMemCurrent),
            .reserved = get(cudaMemPoolAttrReservedMemCurrent),
            .peak = get(cudaMemPoolAttrReservedMemHigh),
            .limit = get(cudaMemPoolAttrReleaseThreshold)};
  }

  void set_limit(Device device, std::int64_t bytes) override {
    const Scope scope(device);
    limit(started(device).pool, bytes);
  }

  void trim(Device device) override {
    const Scope scope(device);
    // The pool only gives up blocks whose frees it has seen complete, on whichever stream.
    check(cudaDeviceSynchronize(), "finish the GPU's work");
    check(cudaMemPoolTrimTo(started(device).pool, 0), "trim the pool");
  }

  const std::byte* upload(std::int64_t bytes, const Fill& fill, core::Work& work) override {
    const Scope scope(work.device());
    return cuda::upload(bytes, fill, work);
  }

  void copy(const Tensor& source, const Tensor& target, core::Work& work) override {
    const Scope scope(work.device());
    cuda::copy(source, target, work);
  }

 private:
  static void limit(cudaMemPool_t pool, std::uint64_t bytes) {
    check(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &bytes), "limit the pool");
  }

  // Needs a Scope.
  State& started(Device device) {
    State& state = states_[device.index()];
    std::call_once(state.started, [&] {
      cudaMemPoolProps properties{};
      properties.allocType = cudaMemAllocationTypePinned;
      properties.location = {cudaMemLocationTypeDevice, device.index()};
      check(cudaMemPoolCreate(&state.pool, &properties), "create a memory pool");
      limit(state.pool, default_pool_limit);
      state.idle = create_stream(device);
    });
    return state;
  }

  std::once_flag counted_;
  cudaError_t status_ = cudaSuccess;
  std::deque<State> states_;
};

}  // namespace
}  // namespace pixloom::cuda

pixloom::core::Gpu* pixloom::core::cuda_backend() {
  static auto* const backend = new cuda::Backend;  // outlives every static Tensor
  return backend;
}
