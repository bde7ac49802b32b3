#pragma once

#include <cstddef>
#include <functional>

namespace pixloom::cli {

/// Runs `task(0)`, `task(1)` and so on, on `num_threads()` threads, until `count` have begun or one
/// returns false. Returns how many ran. If some threw, rethrows the exception of the first.
std::size_t for_each_index(std::size_t count, const std::function<bool(std::size_t)>& task);

/// From now on, Ctrl-C and requests to terminate make `check_interrupt` and `for_each_index` throw,
/// so that unfinished output is removed. A second signal ends the process at once.
void defer_interrupts();
void check_interrupt();
/// Ends the process by the deferred signal, if there was one.
void deliver_interrupt();

}  // namespace pixloom::cli
