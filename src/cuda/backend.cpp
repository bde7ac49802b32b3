#include <bit>
#include <chrono>
#include <deque>

#include "core/check.hpp"
#include "cuda/runtime.hpp"
#include "cuda/transfer.hpp"

namespace pixloom::cuda {
namespace {

using core::Event;
using core::Queue;

constexpr std::uint64_t default_pool_limit = std::uint64_t{1} << 30;

using Clock = std::chrono::steady_clock;
using Time = std::atomic<Clock::time_point>;

// Asking the driver about an event takes a microsecond, and the end of a call would ask for each
// tensor that it drops. So an event that was just recorded or found pending counts as pending for
// this long, unless the host has waited since. At worst that delays a release or adds a wait.
constexpr std::chrono::microseconds pending_lasts{5};

// What a core::Event points to.
struct Marker {
  cudaEvent_t event = nullptr;
  Time last_pending{};
};

Marker& marker_of(Event event) { return *static_cast<Marker*>(event); }

// What Pixloom keeps on one GPU. The pool is its own, so its settings leave other libraries alone.
struct State {
  std::once_flag started;
  cudaMemPool_t pool = nullptr;
  /// Never has work: a block freed on it can be reused at once, by any stream.
  cudaStream_t idle = nullptr;
  std::mutex mutex;
  /// Has room for all that were made, so that giving one back cannot fail.
  std::vector<std::unique_ptr<Marker>> spare_markers;
  std::size_t markers = 0;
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
    // Each call asks several times, and a function's static is the cheapest way to do this once.
    static const int gpus = [this] {
      int found = 0;
      status_ = cudaGetDeviceCount(&found);
      states_.resize(status_ == cudaSuccess ? found : 0);
      return static_cast<int>(states_.size());
    }();
    return gpus;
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
    note_wait();
  }

  void synchronize(Device device) override {
    const Scope scope(device);
    check(cudaDeviceSynchronize(), "finish the GPU's work");
    note_wait();
  }

  Event record(const Queue& queue) override {
    const Scope scope(queue.device);
    std::unique_ptr<Marker> marker;
    State& state = states_[queue.device.index()];
    if (const std::scoped_lock lock(state.mutex); !state.spare_markers.empty()) {
      marker = std::move(state.spare_markers.back());
      state.spare_markers.pop_back();
    } else {
      state.spare_markers.reserve(std::bit_ceil(++state.markers));
    }
    if (!marker) {
      marker = std::make_unique<Marker>();
      check(cudaEventCreateWithFlags(&marker->event, cudaEventDisableTiming), "create an event");
    }
    marker->last_pending.store(Clock::now(), std::memory_order_relaxed);
    const cudaError_t status = cudaEventRecord(marker->event, queue.handle);
    if (status != cudaSuccess) recycle(queue.device, marker.release());
    check(status, "record an event");
    return marker.release();
  }

  void recycle(Device device, Event event) noexcept override {
    State& state = states_[device.index()];
    const std::scoped_lock lock(state.mutex);
    state.spare_markers.emplace_back(&marker_of(event));
  }

  bool reached(Device device, Event event) noexcept override {
    Marker& marker = marker_of(event);
    const Clock::time_point now = Clock::now();
    const Clock::time_point known = marker.last_pending;
    if (known > last_wait_.load() && now - known < pending_lasts) return false;
    bool pending = false;  // after a failure nothing will run any more
    quietly(device, [&] { pending = cudaEventQuery(marker.event) == cudaErrorNotReady; });
    cudaGetLastError();
    if (pending) marker.last_pending.store(now, std::memory_order_relaxed);
    return !pending;
  }

  void wait(Device device, Event event) override {
    const Scope scope(device);
    check(cudaEventSynchronize(marker_of(event).event), "finish the queued work");
    note_wait();
  }

  void wait(const Queue& queue, Event event) override {
    const Scope scope(queue.device);
    check(cudaStreamWaitEvent(queue.handle, marker_of(event).event), "order two streams");
  }

  void* allocate(const Queue& queue, Memory memory, std::int64_t wanted) override {
    const Scope scope(queue.device);
    const std::int64_t bytes = core::round_up(wanted, 16);  // kernels load whole aligned chunks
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

  void scribble(const Queue& queue, void* data, std::int64_t bytes) override {
    const Scope scope(queue.device);
    set_bytes(data, 0xa5, bytes, queue.handle);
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
    synchronize(device);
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
  void note_wait() { last_wait_ = Clock::now(); }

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

  cudaError_t status_ = cudaSuccess;
  std::deque<State> states_;
  Time last_wait_{};
};

}  // namespace
}  // namespace pixloom::cuda

pixloom::core::Gpu* pixloom::core::cuda_backend() {
  static auto* const backend = new cuda::Backend;  // outlives every static Tensor
  return backend;
}
