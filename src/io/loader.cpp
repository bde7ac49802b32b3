// The order of a loader's files, and how far its workers may run ahead. The work is in worker.cpp.

#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <cstdlib>
#include <deque>
#include <mutex>
#include <pixloom/runtime.hpp>
#include <thread>
#include <utility>

#include "core/check.hpp"
#include "core/color.hpp"
#include "core/strided.hpp"
#include "cpu/signals.hpp"
#include "io/file.hpp"
#include "io/worker.hpp"

namespace pixloom {
namespace {

using core::require;
using std::int64_t;
using Clock = std::chrono::steady_clock;
using Path = std::filesystem::path;

constexpr int64_t max_batch_size = 1 << 20;
constexpr int max_threads = 1024;

Loading checked(Loading how) {
  io::about("Loader", [&] {
    io::check(how.load);
    require(how.batch_size >= 1 && how.batch_size <= max_batch_size, "batch_size is ",
            how.batch_size, " but must be between 1 and ", max_batch_size);
    require(how.threads >= 0 && how.threads <= max_threads, "threads is ", how.threads,
            " but must be between 0 and ", max_threads);
    require(how.prefetch_bytes >= 0, "prefetch_bytes is ", how.prefetch_bytes,
            " but must not be negative");
  });
  if (how.threads == 0) how.threads = num_threads();
  return how;
}

// The message, if the file is at fault and not the machine.
std::optional<std::string> complaint_of(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (const IoError& fault) {
    return fault.what();
  } catch (const InvalidArgument& fault) {
    return fault.what();
  } catch (...) {
    return {};
  }
}

// So that adding one entry to each cannot fail halfway.
void make_room(auto&... lists) {
  ((lists.size() == lists.capacity() ? lists.reserve(2 * lists.size() + 1) : void()), ...);
}

// Keeps the host memory of a dropped batch for the next. The system would clear fresh pages, which
// takes about as long as a pipeline.
class Recycler final : public Allocator {
 public:
  Recycler() = default;
  ~Recycler() override { std::free(spare_); }
  Recycler(const Recycler&) = delete;
  Recycler& operator=(const Recycler&) = delete;

  void* allocate(int64_t bytes, int64_t alignment, Device /*device*/) override {
    if (usual_bytes_ == 0) usual_bytes_ = bytes;
    void* const spare = bytes == usual_bytes_ ? spare_.exchange(nullptr) : nullptr;
    return spare != nullptr ? spare
                            : std::aligned_alloc(alignment, core::round_up(bytes, alignment));
  }

  void deallocate(void* data, int64_t bytes, Device /*device*/) noexcept override {
    std::free(bytes == usual_bytes_ ? spare_.exchange(data) : data);
  }

 private:
  std::atomic<int64_t> usual_bytes_ = 0;
  std::atomic<void*> spare_ = nullptr;
};

}  // namespace

// Files wait in a queue, in order. Workers take them one by one, and put each back in its place
// when it is done. The caller's thread fills the queue at the back, and empties it at the front.
class Loader::State {
 public:
  State(Source source, const Pipeline& pipeline, const Loading& how)
      : source_(std::move(source)), pipeline_(pipeline), how_(checked(how)), due_(how.batch_size) {
    require(static_cast<bool>(source_), "Loader: the source of files is empty");
    if (how_.device.is_cuda()) gathering_.stream = Stream::create(how_.device);
    if (how_.device.is_cpu()) gathering_.allocator = std::make_shared<Recycler>();
    if (io::decodes_on_gpu(how_)) decoder = io::Worker::open_decoder(how_.device)->name();
  }

  ~State() {
    {
      const std::scoped_lock lock(mutex_);
      stops_ = true;
    }
    posted_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }
  State(const State&) = delete;
  State& operator=(const State&) = delete;

  /// A forked child has none of the threads, and may find the mutex locked for good.
  bool is_orphan() const { return !threads_.empty() && owner_ != ::getpid(); }

  bool ready(std::optional<Clock::time_point> deadline) {
    for (;;) {
      refill();
      std::unique_lock lock(mutex_);
      collect();
      if (is_complete() || (!queue_.empty() && queue_.front().item.error)) return true;
      if (queue_.empty()) continue;  // all were bad
      const auto has_news = [&] { return queue_.front().is_done; };
      if (!deadline) {
        finished_.wait(lock, has_news);
      } else if (Clock::now() >= *deadline || !finished_.wait_until(lock, *deadline, has_news)) {
        return false;
      }
    }
  }

  std::optional<Loaded> next() {
    ready({});
    std::unique_lock lock(mutex_);
    if (!is_complete()) std::rethrow_exception(drop_failure());
    // Once for each batch, which is kept for the next call if there is no memory to stack it.
    if (!std::exchange(is_handing_out_, true)) make_due(how_.batch_size);
    lock.unlock();
    if (results_.empty()) return {};
    batch_.images = pipeline_.fixes_size() ? stacked(results_) : Batch(std::move(results_));
    results_.clear();
    is_handing_out_ = false;
    return std::exchange(batch_, {});
  }

  std::vector<Failure> failures;
  std::string_view decoder = "libjpeg-turbo";

 private:
  struct Slot {
    /// A worker has it meanwhile.
    io::Item item;
    bool is_done = false;

    int64_t bytes() const { return item.result ? item.result.nbytes() : 0; }
  };

  // A pipeline without steps gathers them in one launch, but takes no YUV or Bayer mosaic.
  Batch stacked(const std::vector<Tensor>& results) const {
    if (!core::is_mosaic(results[0].color().value_or(Color::rgb)))
      return gather_(results, gathering_);
    return Batch(Batch(results).tensor());
  }

  // Two more batches, and enough for each worker to hold one group and fill another.
  void refill() {
    const int64_t lead = 2 * (how_.batch_size + int64_t{how_.threads} * io::Worker::max_group);
    while (source_ && back() < due_ + lead) {
      if (!taken_) taken_ = source_();
      if (!taken_) {
        source_ = nullptr;
        return;
      }
      // Before the file is queued, so that nothing ever waits for a thread that did not start.
      if (std::ssize(threads_) < how_.threads) start_thread();
      {
        const std::scoped_lock lock(mutex_);
        const int64_t index = back();
        io::Item& item = queue_.emplace_back().item;
        item.index = index;
        item.path = *std::exchange(taken_, {});
      }
      posted_.notify_one();
    }
  }

  void start_thread() {
    owner_ = ::getpid();
    const cpu::SignalsBlocked blocked;
    try {
      // The worker is made here, where a lack of memory can be thrown.
      threads_.emplace_back(&State::serve, this, std::make_unique<io::Worker>(pipeline_, how_));
    } catch (const std::system_error& error) {
      // Fewer threads will do.
      if (threads_.empty()) core::fail<Error>("Loader: cannot start a thread: ", error.what());
    }
  }

  // Only the caller's thread moves the ends of the queue, so it may read them without the lock.
  int64_t back() const { return front_ + std::ssize(queue_); }

  // The rest needs the lock.

  bool is_complete() const {
    return std::ssize(results_) == how_.batch_size || (queue_.empty() && !source_);
  }

  io::Item pop() {
    io::Item item = std::move(queue_.front().item);
    queue_.pop_front();
    ++front_;
    return item;
  }

  // Moves finished files into the batch, up to one whose error is to be thrown.
  void collect() {
    while (!is_complete() && !queue_.empty() && queue_.front().is_done) {
      if (const std::exception_ptr error = queue_.front().item.error) {
        if (!how_.skip_bad || !complaint_of(error)) return;
        drop_failure();
        continue;
      }
      make_room(results_, batch_.indices, batch_.paths, batch_.widths, batch_.heights);
      io::Item item = pop();
      results_.push_back(std::move(item.result));
      batch_.indices.push_back(item.index);
      batch_.paths.push_back(std::move(item.path));
      batch_.widths.push_back(item.width);
      batch_.heights.push_back(item.height);
    }
  }

  std::exception_ptr drop_failure() {
    std::optional<std::string> message = complaint_of(queue_.front().item.error);
    make_room(failures);
    io::Item item = pop();
    if (message) failures.push_back({item.index, std::move(item.path), std::move(*message)});
    make_due(1);
    return item.error;
  }

  void make_due(int64_t count) {
    for (int64_t index = due_; index < std::min(due_ + count, back()); ++index) {
      ahead_bytes_ -= queue_[index - front_].bytes();
    }
    due_ += count;
    posted_.notify_all();
  }

  bool may_begin() const {
    return begun_ < back() && (begun_ < due_ || ahead_bytes_ < how_.prefetch_bytes);
  }

  void serve(std::unique_ptr<io::Worker> own) {  // NOLINT(performance-unnecessary-value-param)
    io::Worker& worker = *own;
    std::unique_lock lock(mutex_);
    for (;;) {
      posted_.wait(lock, [&] { return stops_ || may_begin() || worker.has_group(); });
      if (stops_) break;
      std::optional<io::Item> item;
      if (may_begin()) item = std::move(queue_[begun_++ - front_].item);
      lock.unlock();
      if (item) {
        worker.add(std::move(*item));
      } else {
        worker.flush();
      }
      lock.lock();
      for (io::Item& done : worker.done()) {
        const int64_t index = done.index;
        Slot& slot = queue_[index - front_];
        slot = {std::move(done), true};
        if (index >= due_) ahead_bytes_ += slot.bytes();
        if (index == front_) finished_.notify_one();
      }
      worker.done().clear();
    }
  }

  Source source_;
  /// From the source, and not yet in the queue.
  std::optional<Path> taken_;
  const Pipeline pipeline_;
  const Pipeline gather_;
  const Loading how_;
  Run gathering_;
  Loaded batch_;
  std::vector<Tensor> results_;
  bool is_handing_out_ = false;
  std::vector<std::thread> threads_;
  pid_t owner_ = 0;

  std::mutex mutex_;
  std::condition_variable posted_;
  std::condition_variable finished_;
  std::deque<Slot> queue_;
  /// The indices of the first file in the queue, of the first that no worker has begun, and of the
  /// first that the next batch does not need.
  int64_t front_ = 0;
  int64_t begun_ = 0;
  int64_t due_;
  /// Of the results from `due_` on.
  int64_t ahead_bytes_ = 0;
  bool stops_ = false;
};

void Loader::Release::operator()(State* state) const noexcept {
  if (!state->is_orphan()) delete state;
}

Loader::Loader(Source files, const Pipeline& pipeline, const Loading& how)
    : state_(new State(std::move(files), pipeline, how)) {}

Loader::Loader(std::vector<Path> files, const Pipeline& pipeline, const Loading& how)
    : Loader(
          [list = std::move(files), next = std::size_t{0}]() mutable -> std::optional<Path> {
            if (next == list.size()) return {};
            return std::move(list[next++]);
          },
          pipeline, how) {}

Loader::~Loader() = default;
Loader::Loader(Loader&&) noexcept = default;
Loader& Loader::operator=(Loader&&) noexcept = default;

Loader::State& Loader::state() const {
  require(state_ != nullptr, "Loader: it was moved from");
  require(!state_->is_orphan(),
          "Loader: it was begun before this process was forked; begin another");
  return *state_;
}

std::optional<Loaded> Loader::next() { return state().next(); }

bool Loader::ready(std::chrono::milliseconds patience) {
  // Anything longer would overflow the clock.
  if (patience > std::chrono::years(100)) return state().ready({});
  return state().ready(Clock::now() + std::max(patience, {}));
}

const std::vector<Failure>& Loader::failures() const { return state().failures; }

std::string_view Loader::decoder() const { return state().decoder; }

}  // namespace pixloom
