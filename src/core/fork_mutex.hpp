#pragma once

#include <pthread.h>

#include <mutex>

namespace pixloom::core {

/// The process-wide mutex of `Owner`. `fork` takes it first, so a child never inherits it locked
/// or the data under it half-changed. Never take another such mutex while holding one.
template <class Owner>
std::mutex& fork_mutex() {
  static constinit std::mutex mutex;
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
  return mutex;
}

}  // namespace pixloom::core
