#include "cuda/staging.hpp"

#include <algorithm>

#include "cuda/runtime.hpp"

namespace pixloom::cuda {
namespace {

// Buffers come in three sizes. Each size has its own line, oldest transfer first, and its own
// bound.
struct Line {
  std::int64_t capacity;
  std::size_t most;
  std::list<Staging::Buffer> buffers{};

  bool oldest_is_idle() const {
    return !buffers.empty() && (!buffers.front().busy || buffers.front().busy->reached());
  }
  void give_oldest(std::list<Staging::Buffer>& to) {
    to.splice(to.end(), buffers, buffers.begin());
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
    if (line.buffers.size() >= line.most || line.oldest_is_idle()) line.give_oldest(own_);
  }
  if (!own_.empty()) {
    if (own_.front().busy) wait();
    return;
  }
  Buffer& buffer = own_.emplace_back(Buffer{.capacity = line.capacity});
  check(cudaHostAlloc(reinterpret_cast<void**>(&buffer.data), line.capacity, cudaHostAllocPortable),
        "allocate pinned memory for a transfer");
}

core::FencePtr Staging::sent(const core::Queue& queue) {
  captured_ = queue.capturing;
  if (captured_) return nullptr;
  try {
    return own_.front().busy = std::make_shared<const core::Fence>(queue);
  } catch (...) {
    cudaStreamSynchronize(queue.handle);  // without a fence, the buffer counts as idle
    throw;
  }
}

Staging::~Staging() {
  if (captured_) return;
  Line& line = pool().line_for(own_.front().capacity);
  {
    const std::scoped_lock lock(pool().mutex);
    line.buffers.splice(line.buffers.end(), own_);
    // Threads that transfer at once each get a buffer, and so grow the line.
    if (line.buffers.size() > 2 * line.most && line.oldest_is_idle()) line.give_oldest(own_);
  }
  if (!own_.empty()) cudaFreeHost(own_.front().data);
}

}  // namespace pixloom::cuda
