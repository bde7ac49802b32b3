#pragma once

#include <list>

#include "core/storage.hpp"

namespace pixloom::cuda {

/// A pinned buffer for one transfer, from a pool of up to 64 MiB, or twice that with many threads.
class Staging {
 public:
  /// Large enough for the link's full rate, small enough that filling one overlaps sending another.
  static constexpr std::int64_t max_bytes = 8 << 20;

  /// Waits for an earlier transfer if the pool is at its bound. Needs a Scope.
  explicit Staging(std::int64_t bytes);
  ~Staging();
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;

  std::byte* data() const { return own_.front().data; }
  /// Call after queuing the transfer: the buffer is not lent again before that is done. One that a
  /// graph has captured is never lent again. Returns the transfer's end, unless it was captured.
  core::FencePtr sent(const core::Queue& queue);
  /// Blocks until the transfer is done.
  void wait() const { own_.front().busy->wait(); }

  struct Buffer {
    std::byte* data = nullptr;
    std::int64_t capacity = 0;
    core::FencePtr busy{};
  };

 private:
  // One node, which moves to and from the pool without allocating.
  std::list<Buffer> own_;
  bool captured_ = false;
};

}  // namespace pixloom::cuda
