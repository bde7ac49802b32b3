// OpenMP's and TBB's pools hang or lose their workers in a forked child, and PyTorch's DataLoader
// forks. This one starts afresh there.

#include "cpu/threads.hpp"

#include <hwy/cache_control.h>
#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <mutex>
#include <pixloom/runtime.hpp>
#include <thread>

#include "core/check.hpp"
#include "core/text.hpp"
#include "cpu/signals.hpp"

namespace pixloom {
namespace {

constexpr int max_threads = 1024;

// One call of parallel_for.
struct Loop {
  const std::function<void(std::int64_t)>& task;
  std::int64_t count;
  int vacancies;                 // how many more workers may join; under the pool's mutex
  std::atomic<int> workers = 0;  // how many are inside; changed under it
  std::atomic<std::int64_t> next = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr error = nullptr;

  void drain() {
    try {
      for (std::int64_t i = next++; i < count; i = next++) task(i);
    } catch (...) {
      next = count;
      if (!failed.exchange(true)) error = std::current_exception();
    }
  }
};

// Sleeping and waking take about as long as a small image does, so a thread first polls for a
// moment. Takes the lock once it `is_done`, or when that moment is over.
template <class IsDone>
void poll(std::unique_lock<std::mutex>& lock, IsDone is_done) {
  const auto end = std::chrono::steady_clock::now() + std::chrono::microseconds(50);
  while (std::chrono::steady_clock::now() < end) {
    if (is_done() && lock.try_lock()) {
      if (is_done()) return;
      lock.unlock();
    }
    hwy::Pause();
  }
  lock.lock();
}

class Pool {
 public:
  void run(Loop& loop) {
    const int helpers = loop.vacancies;
    std::unique_lock lock(mutex_);
    grow(helpers);
    loops_.push_back(&loop);
    has_loops_ = true;
    const int sleepers = loops_.size() == 1 ? helpers - polling_ : helpers;
    lock.unlock();
    for (int i = 0; i < sleepers; ++i) posted_.notify_one();
    loop.drain();
    lock.lock();
    withdraw(loop);
    lock.unlock();
    const auto is_empty = [&] { return loop.workers == 0; };
    poll(lock, is_empty);
    left_.wait(lock, is_empty);
  }

 private:
  void withdraw(Loop& loop) {
    std::erase(loops_, &loop);
    has_loops_ = !loops_.empty();
  }

  void grow(int size) {
    if (size_ >= size) return;
    const cpu::SignalsBlocked blocked;
    try {
      for (; size_ < size; ++size_) std::thread([this] { serve(); }).detach();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): fewer threads will do
    }
  }

  [[noreturn]] void serve() {
    std::unique_lock lock(mutex_);
    for (;;) {
      const auto has_work = [this] { return has_loops_.load(); };
      ++polling_;
      lock.unlock();
      poll(lock, has_work);
      --polling_;
      posted_.wait(lock, has_work);
      Loop& loop = *loops_.front();
      ++loop.workers;
      // Once it has no tasks left, joining it would only hold up its caller.
      if (--loop.vacancies == 0 || loop.next >= loop.count) withdraw(loop);
      lock.unlock();
      loop.drain();
      lock.lock();
      if (--loop.workers == 0) left_.notify_all();
    }
  }

  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable left_;
  std::vector<Loop*> loops_;
  std::atomic<bool> has_loops_ = false;
  int size_ = 0;
  int polling_ = 0;  // workers that will see a new loop without being woken
};

std::atomic<Pool*> shared_pool = nullptr;
std::atomic<int> chosen_count = 0;
std::atomic<int> default_count = 0;

// A child has none of the workers, and may be given other cores.
[[maybe_unused]] const int fork_handler = pthread_atfork(nullptr, nullptr, [] {
  shared_pool = nullptr;
  default_count = 0;
});

Pool& pool() {
  Pool* current = shared_pool;
  if (current != nullptr) return *current;
  auto fresh = std::make_unique<Pool>();
  // Never destroyed: its workers run until the process ends.
  return shared_pool.compare_exchange_strong(current, fresh.get()) ? *fresh.release() : *current;
}

int find_default_count() {
  if (const std::string text = core::environment("PIXLOOM_NUM_THREADS"); !text.empty()) {
    char* end = nullptr;
    const auto count = std::strtol(text.c_str(), &end, 10);
    core::require(*end == '\0' && count >= 1 && count <= max_threads, "PIXLOOM_NUM_THREADS is \"",
                  text, "\" but must be a number from 1 to ", max_threads);
    return static_cast<int>(count);
  }
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) == 0) return CPU_COUNT(&cores);
  return std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, max_threads);
}

}  // namespace

int num_threads() {
  if (const int chosen = chosen_count; chosen > 0) return chosen;
  if (default_count == 0) default_count = find_default_count();
  return default_count;
}

void set_num_threads(int count) {
  core::require(count >= 0 && count <= max_threads, "set_num_threads: ", count,
                " is not between 0 and ", max_threads);
  chosen_count = count;
  default_count = 0;
}

void cpu::parallel_for(std::int64_t count, const std::function<void(std::int64_t)>& task) {
  const auto threads = static_cast<int>(std::min<std::int64_t>(num_threads(), count));
  Loop loop{.task = task, .count = count, .vacancies = threads - 1};
  if (threads > 1) {
    pool().run(loop);
  } else {
    loop.drain();
  }
  if (loop.error) std::rethrow_exception(loop.error);
}

}  // namespace pixloom
