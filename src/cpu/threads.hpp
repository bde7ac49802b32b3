#pragma once

#include <cstdint>
#include <functional>

namespace pixloom::cpu {

/// Runs `task(0)` to `task(count - 1)` on up to `num_threads()` threads, the caller's among them,
/// and rethrows the first exception. Several threads may call it at once, and so may a task.
void parallel_for(std::int64_t count, const std::function<void(std::int64_t)>& task);

}  // namespace pixloom::cpu
