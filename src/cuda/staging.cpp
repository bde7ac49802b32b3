#include "cuda/staging.hpp"

#include <algorithm>
#include <deque>

#include "cuda/runtime.hpp"

namespace pixloom::cuda {
namespace {

// Buffers come in three sizes. Each size has its own line, oldest transfer first, and its own
// bound.
struct Line {
  std::int64_t capacity;
  std::size_t most;
  std::deque<Staging::Buffer> buffers{};

  bool oldest_is_idle() const {
    return !buffers.empty() && (!buffers.front().busy || buffers.front().busy->reached());
  }
  Staging::Buffer take() {
    Staging::Buffer oldest = std::move(buffers.front());
    buffers.pop_front();
    return oldest;
  }
};

struct Pool {
  std::mutex mutex;
  std::array<Line, 3> lines{{{128 << 10, 128}, {1 << 20, 16}, {Staging::max_bytes, 4}}};

  Line& line_for(std::int64_t bytes) {
    return *std::ranges::lower_bound(lines, bytes, {}, &Line::capacity);
  }
};

Pool& pool() {
  static auto* const shared = new Pool;
  return *shared;
}

}  // namespace

Staging::Staging(std::int64_t bytes) {
  Line& line = pool().line_for(bytes);
  {
    const std::scoped_lock lock(pool().mutex);
    if (line.buffers.size() >= line.most || line.oldest_is_idle()) buffer_ = line.take();
  }
  if (buffer_.busy) wait();
  if (buffer_.data != nullptr) return;
  void* data = nullptr;
  check(cudaHostAlloc(&data, line.capacity, cudaHostAllocPortable),
        "allocate pinned memory for a transfer");
  buffer_ = {static_cast<std::byte*>(data), line.capacity};
}

core::FencePtr Staging::sent(const core::Queue& queue) {
  captured_ = queue.capturing;
  if (captured_) return nullptr;
  return buffer_.busy = std::make_shared<const core::Fence>(queue);
}

Staging::~Staging() {
  if (captured_) return;
  Line& line = pool().line_for(buffer_.capacity);
  Buffer surplus;
  {
    const std::scoped_lock lock(pool().mutex);
    line.buffers.push_back(std::move(buffer_));
    // Threads that transfer at once each get a buffer, and so grow the line.
    if (line.buffers.size() > 2 * line.most && line.oldest_is_idle()) surplus = line.take();
  }
  if (surplus.data != nullptr) cudaFreeHost(surplus.data);
}

}  // namespace pixloom::cuda
