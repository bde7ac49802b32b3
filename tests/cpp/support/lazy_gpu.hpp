#pragma once

#include <deque>
#include <map>
#include <mutex>

#include "fused/launch.hpp"
#include "support/support.hpp"

namespace pixloom::test {

/// Two GPUs made of host memory, which stand in for the real back end while this object lives.
/// A stream runs nothing until something waits for it, and free blocks are filled with `poison`.
/// So work that is not ordered, or memory that is freed too soon, gives a wrong result every time.
class LazyGpu final : public core::Gpu {
 public:
  static constexpr std::uint8_t poison = 0xdd;

  /// A way to take one kind of ordering away, to show that a test depends on it.
  enum class Fault : std::uint8_t {
    none,
    streams_do_not_wait,
    host_does_not_wait,
    events_fire_early,
  };
  using Task = std::function<void()>;
  using Graph = std::vector<Task>;

  LazyGpu();
  ~LazyGpu() override;
  LazyGpu(const LazyGpu&) = delete;
  LazyGpu& operator=(const LazyGpu&) = delete;

  void set_fault(Fault fault) { fault_ = fault; }
  /// The most bytes that each GPU can reserve.
  void set_capacity(int64_t bytes) { capacity_ = bytes; }

  /// Queues a kernel of the caller's.
  void enqueue(const Stream& stream, Task task);
  /// The tasks on all streams that have not run.
  int64_t backlog();
  int64_t live_events() const { return live_events_; }
  int64_t uploaded_bytes() const { return uploaded_bytes_; }

  /// Until `end_capture`, the stream collects its tasks, and refuses what a CUDA graph cannot hold.
  void begin_capture(const Stream& stream);
  Graph end_capture(const Stream& stream);

  int count() override { return 2; }
  std::string absence() override { return {}; }
  std::string name(Device /*device*/) override { return "lazy GPU"; }
  core::Location locate(const void* pointer) override;
  CUstream_st* create_stream(Device device) override;
  void destroy_stream(Device device, CUstream_st* handle) noexcept override;
  Device device_of(CUstream_st* handle) override;
  core::Queue open(Device device, CUstream_st* handle) override;
  void synchronize(const core::Queue& queue) override;
  void synchronize(Device device) override;
  core::Event record(const core::Queue& queue) override;
  void recycle(Device device, core::Event event) noexcept override;
  bool reached(Device device, core::Event event) noexcept override;
  void wait(Device device, core::Event event) override;
  void wait(const core::Queue& queue, core::Event event) override;
  void* allocate(const core::Queue& queue, Memory memory, int64_t bytes) override;
  void free(Device device, Memory memory, void* block, const core::Queue* queue) noexcept override;
  MemoryStats stats(Device device) override;
  void set_limit(Device device, int64_t bytes) override;
  void trim(Device device) override;
  const std::byte* upload(int64_t bytes, const Fill& fill, core::Work& work) override;
  void copy(const Tensor& source, const Tensor& target, core::Work& work) override;

 private:
  struct Line {
    Device device;
    std::uint64_t id = 0;
    std::deque<Task> tasks{};
    int64_t done = 0;
    bool destroyed = false;
    std::optional<Graph> captured{};
  };
  // A point in a line.
  struct Mark {
    Line* line = nullptr;
    int64_t position = 0;

    bool reached() const { return line == nullptr || line->done >= position; }
    void reach() const;
  };
  struct Block {
    core::Location location;
    int64_t bytes = 0;
    enum class State : std::uint8_t { used, cached, trimmed } state = State::used;
    Mark free_from{};
  };

  static void launch(const fused::Launch& launch, core::Work& work);
  Line& line_of(Device device, CUstream_st* handle);
  Line& line_of(const core::Queue& queue) { return line_of(queue.device, queue.handle); }
  Line& running_line(const core::Queue& queue);
  static Mark end_of(Line& line);
  void enqueue(const core::Queue& queue, Task task);

  // What the stand-in allocates under its lock is the driver's affair, so no Shortage strikes it.
  struct Mutex {
    void lock();
    void unlock();
    std::recursive_mutex inner;
  };

  static inline LazyGpu* current_ = nullptr;
  Mutex mutex_;
  std::deque<Line> lines_;  // the first two are the default streams
  std::map<std::byte*, Block, std::less<>> blocks_;
  std::array<MemoryStats, 2> stats_{};
  Fault fault_ = Fault::none;
  int64_t capacity_ = 256 << 20;
  std::atomic<int64_t> live_events_ = 0;
  std::atomic<int64_t> uploaded_bytes_ = 0;
};

}  // namespace pixloom::test
