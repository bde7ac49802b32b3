#include "support/lazy_gpu.hpp"

#include <bit>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "core/check.hpp"
#include "support/heap.hpp"

namespace pixloom::test {

using core::Queue;

void LazyGpu::Mutex::lock() {
  inner.lock();
  ++Shortage::exemptions;
}

void LazyGpu::Mutex::unlock() {
  --Shortage::exemptions;
  inner.unlock();
}

LazyGpu::LazyGpu() {
  current_ = this;
  core::release_finished(true);
  for (int i = 0; i < 2; ++i) LazyGpu::create_stream(Device::cuda(i));
  core::replace_gpu_backend(this);
  fused::replace_gpu_runner(launch);
  set_simd_target("reference");  // reads no byte that it does not need, as uploads assume
}

LazyGpu::~LazyGpu() {
  fault_ = Fault::none;
  for (Line& line : lines_) end_of(line).reach();
  core::release_finished(true);
  EXPECT_EQ(live_events_, 0);
  set_simd_target("");
  fused::replace_gpu_runner(nullptr);
  core::replace_gpu_backend(nullptr);
  for (const auto& [first, block] : blocks_) std::free(first);
}

void LazyGpu::Mark::reach() const {
  while (!reached()) {
    line->tasks.front()();
    line->tasks.pop_front();
    ++line->done;
  }
}

LazyGpu::Mark LazyGpu::end_of(Line& line) { return {&line, line.done + std::ssize(line.tasks)}; }

LazyGpu::Line& LazyGpu::line_of(Device device, CUstream_st* handle) {
  Line& line = handle == nullptr ? lines_[device.index()] : *reinterpret_cast<Line*>(handle);
  EXPECT_FALSE(line.destroyed) << "a stream was used after it was destroyed";
  return line;
}

LazyGpu::Line& LazyGpu::running_line(const Queue& queue) {
  Line& line = line_of(queue);
  EXPECT_FALSE(line.captured) << "this would spoil the capture of a CUDA graph";
  return line;
}

void LazyGpu::enqueue(const Queue& queue, Task task) {
  const std::scoped_lock lock(mutex_);
  Line& line = line_of(queue);
  line.captured ? line.captured->push_back(std::move(task)) : line.tasks.push_back(std::move(task));
}

void LazyGpu::enqueue(const Stream& stream, Task task) {
  enqueue(open(device_of(stream.handle()), stream.handle()), std::move(task));
}

int64_t LazyGpu::backlog() {
  const std::scoped_lock lock(mutex_);
  int64_t tasks = 0;
  for (const Line& line : lines_) tasks += std::ssize(line.tasks);
  return tasks;
}

void LazyGpu::begin_capture(const Stream& stream) {
  line_of(Device::cuda(), stream.handle()).captured.emplace();
}

LazyGpu::Graph LazyGpu::end_capture(const Stream& stream) {
  return std::exchange(line_of(Device::cuda(), stream.handle()).captured, {}).value_or(Graph{});
}

core::Location LazyGpu::locate(const void* pointer) {
  const std::scoped_lock lock(mutex_);
  const auto* byte = static_cast<const std::byte*>(pointer);
  const auto next = blocks_.upper_bound(byte);
  if (next == blocks_.begin()) return {};
  const auto& [first, block] = *std::prev(next);
  return byte < first + block.bytes ? block.location : core::Location{};
}

CUstream_st* LazyGpu::create_stream(Device device) {
  const std::scoped_lock lock(mutex_);
  return reinterpret_cast<CUstream_st*>(&lines_.emplace_back(Line{device, lines_.size() + 1}));
}

void LazyGpu::destroy_stream(Device device, CUstream_st* handle) noexcept {
  const std::scoped_lock lock(mutex_);
  line_of(device, handle).destroyed = true;  // its tasks still run, as in CUDA
}

Device LazyGpu::device_of(CUstream_st* handle) {
  const std::scoped_lock lock(mutex_);
  return line_of(Device::cuda(), handle).device;
}

Queue LazyGpu::open(Device device, CUstream_st* handle) {
  const std::scoped_lock lock(mutex_);
  const Line& line = line_of(device, handle);
  core::require(line.device == device, "the stream belongs to ", line.device);
  return {device, handle, line.captured ? 0 : line.id, line.captured.has_value()};
}

void LazyGpu::synchronize(const Queue& queue) {
  const std::scoped_lock lock(mutex_);
  end_of(running_line(queue)).reach();
}

void LazyGpu::synchronize(Device device) {
  const std::scoped_lock lock(mutex_);
  for (Line& line : lines_) {
    if (line.device == device) end_of(line).reach();
  }
}

core::Event LazyGpu::record(const Queue& queue) {
  const std::scoped_lock lock(mutex_);
  ++live_events_;
  return new Mark(end_of(running_line(queue)));
}

void LazyGpu::recycle(Device /*device*/, core::Event event) noexcept {
  --live_events_;
  delete static_cast<Mark*>(event);
}

bool LazyGpu::reached(Device /*device*/, core::Event event) noexcept {
  const std::scoped_lock lock(mutex_);
  return fault_ == Fault::events_fire_early || static_cast<Mark*>(event)->reached();
}

void LazyGpu::wait(Device /*device*/, core::Event event) {
  const std::scoped_lock lock(mutex_);
  if (fault_ != Fault::host_does_not_wait) static_cast<Mark*>(event)->reach();
}

void LazyGpu::wait(const Queue& queue, core::Event event) {
  const std::scoped_lock lock(mutex_);
  if (fault_ == Fault::streams_do_not_wait) return;
  running_line(queue).tasks.emplace_back([mark = *static_cast<Mark*>(event)] { mark.reach(); });
}

void* LazyGpu::allocate(const Queue& queue, Memory memory, int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  const Device home = memory == Memory::pinned ? Device::cpu() : queue.device;
  const Line* ordered = memory == Memory::device && !queue.capturing ? &line_of(queue) : nullptr;
  MemoryStats& stats = stats_.at(queue.device.index());
  bytes = static_cast<int64_t>(std::bit_ceil<std::uint64_t>(std::max<int64_t>(bytes, 256)));
  for (auto& [first, block] : blocks_) {
    if (block.state == Block::State::cached && block.bytes == bytes &&
        block.location.device == home && block.location.memory == memory &&
        (block.free_from.reached() || block.free_from.line == ordered)) {
      block.state = Block::State::used;
      stats.used += bytes;
      return first;
    }
  }
  if (stats.reserved + bytes > capacity_) return nullptr;
  auto* first = static_cast<std::byte*>(std::aligned_alloc(256, bytes));
  std::memset(first, poison, bytes);
  blocks_[first] = {{home, memory}, bytes};
  stats.used += bytes;
  stats.reserved += bytes;
  stats.peak = std::max(stats.peak, stats.reserved);
  return first;
}

void LazyGpu::free(Device device, Memory memory, void* block, const Queue* queue) noexcept {
  const std::scoped_lock lock(mutex_);
  Block& freed = blocks_[static_cast<std::byte*>(block)];
  EXPECT_TRUE(freed.bytes > 0 && freed.state == Block::State::used) << "not an allocated block";
  EXPECT_TRUE(freed.location.memory == memory && (queue == nullptr || queue->device == device));
  const auto spoil = [block, bytes = freed.bytes] { std::memset(block, poison, bytes); };
  queue != nullptr ? enqueue(*queue, spoil) : spoil();
  freed.free_from = queue != nullptr ? end_of(running_line(*queue)) : Mark{};
  freed.state = Block::State::cached;
  stats_[device.index()].used -= freed.bytes;
}

MemoryStats LazyGpu::stats(Device device) {
  const std::scoped_lock lock(mutex_);
  return stats_.at(device.index());
}

void LazyGpu::set_limit(Device device, int64_t bytes) { stats_.at(device.index()).limit = bytes; }

// The blocks stay allocated, so that the wrong order gives a wrong result and not a crash.
void LazyGpu::trim(Device device) {
  const std::scoped_lock lock(mutex_);
  for (auto& [first, block] : blocks_) {
    if (block.state != Block::State::cached || block.location.device != device) continue;
    block.free_from.reach();
    block.state = Block::State::trimmed;
    stats_.at(device.index()).reserved -= block.bytes;
  }
}

const std::byte* LazyGpu::upload(int64_t bytes, const Fill& fill, core::Work& work) {
  std::byte* target = work.allocate(bytes)->data();
  EXPECT_FALSE(work.queue().capturing);
  // Threads fill a real upload in pieces, which begin and end anywhere.
  std::vector<std::byte> staging(bytes);
  Random random(bytes);
  for (int64_t end = bytes; end > 0;) {
    const int64_t begin = std::max<int64_t>(end - random.between(1, bytes / 3 + 1), 0);
    std::vector<std::byte> piece(end - begin, std::byte{poison});
    fill(piece.data(), begin, end);
    std::memcpy(&staging[begin], piece.data(), piece.size());
    end = begin;
  }
  uploaded_bytes_ += bytes;
  enqueue(work.queue(),
          [target, sent = std::move(staging)] { std::memcpy(target, sent.data(), sent.size()); });
  return target;
}

void LazyGpu::copy(const Tensor& source, const Tensor& target, core::Work& work) {
  const Tensor staging = source.device().is_cpu() ? source.clone() : Tensor{};
  EXPECT_FALSE(staging && work.queue().capturing);
  enqueue(work.queue(), [staging, plan = core::plan_copy(staging ? staging : source, target)] {
    core::copy_on_host(plan);
  });
  if (target.device().is_cpu()) synchronize(work.queue());
}

void LazyGpu::launch(const fused::Launch& launch, core::Work& work) {
  LazyGpu& self = *current_;
  std::vector<fused::Job> jobs(launch.jobs.begin(), launch.jobs.end());
  for (const fused::Job& job : jobs) {
    EXPECT_EQ(self.locate(job.target.data).device, work.device());
    // The CUDA kernels read whole groups of taps, so all of a view has to be there.
    const fused::Window& x = job.x.view;
    const fused::Window& y = job.y.view;
    for (int corner = 0; corner < 4 && x.count > 0 && y.count > 0; ++corner) {
      const std::uint8_t* pixel =
          job.source.planes[0].at(x.first + corner % 2 * x.step * (x.count - 1),
                                  y.first + corner / 2 * y.step * (y.count - 1));
      EXPECT_TRUE(self.locate(pixel).device.is_cuda()) << "corner " << corner << " of the view";
    }
  }
  if (launch.boxes) {
    EXPECT_EQ(self.locate(launch.boxes->data).device, work.device());
  }
  self.enqueue(work.queue(), [how = launch, pass = launch.pass, jobs] {
    std::vector<fused::Job> own = jobs;
    fused::run_on_cpu({pass, own, how.repeat, how.source_step, how.target_step, how.boxes});
  });
}

}  // namespace pixloom::test
