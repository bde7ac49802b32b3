#include "core/storage.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <deque>
#include <map>
#include <set>
#include <utility>

#include "core/check.hpp"
#include "core/fork_mutex.hpp"

namespace pixloom::core {
namespace {

// The blocks of destroyed Storages that GPU work still uses. Later calls release them: a thread
// of our own would run users' callbacks at moments they cannot foresee, such as interpreter exit.
class Retired {
 public:
  struct Block {
    std::vector<FencePtr> fences;  // one for each stream
    Storage::Release release;
  };

  static Retired& instance() {
    static auto* const retired = new Retired;  // outlives every static Tensor
    return *retired;
  }

  // Takes `release` only if it does not throw.
  void add(std::vector<FencePtr> fences, Storage::Release& release, bool stream_ordered) {
    const Key key{fences.front()->queue_id(), stream_ordered && fences.size() == 1};
    const std::scoped_lock lock(fork_mutex<Retired>());
    Block& block = lines_[key].emplace_back();
    block = {std::move(fences), std::move(release)};
    any_ = true;
  }

  // `current` takes over the pool blocks that only it still uses, so a loop that runs ahead of
  // the GPU keeps reusing the same memory.
  void release(const Queue* current, bool wait) {
    if (!any_) return;
    std::vector<std::pair<Block, const Queue*>> ready;
    try {
      const std::scoped_lock lock(fork_mutex<Retired>());
      for (auto line = lines_.begin(); line != lines_.end();) {
        auto& [key, blocks] = *line;
        const bool inherit = current != nullptr && key == Key{current->id, true};
        while (!blocks.empty() &&
               (inherit || wait || std::ranges::all_of(blocks.front().fences, &Fence::reached))) {
          ready.emplace_back(std::move(blocks.front()), inherit ? current : nullptr);
          blocks.pop_front();
        }
        line = blocks.empty() ? lines_.erase(line) : std::next(line);
      }
      any_ = !lines_.empty();
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): the rest can go next time
    }
    for (const auto& [block, queue] : ready) {
      if (wait) std::ranges::for_each(block.fences, &Fence::wait);
      block.release(queue);
    }
  }

 private:
  using Key = std::pair<std::uint64_t, bool>;  // a stream; whether it may reuse the blocks
  std::map<Key, std::deque<Block>> lines_;
  std::atomic<bool> any_ = false;
};

std::atomic<std::uint64_t> next_serial = 0;

// Only a thread's outermost GPU work releases retired blocks: an inner one may hold a lock.
thread_local int open_works = 0;

[[noreturn]] void out_of_memory(std::int64_t bytes, Location where) {
  fail<OutOfMemory>("cannot allocate ", bytes, " bytes of ", where.memory, " memory on ",
                    where.device);
}

// Gives the block back, in the order of `queue`, if there is no memory for its Storage.
template <class Release>
StoragePtr own_block(Location where, void* first, const Release& release,
                     const Queue* queue = nullptr) {
  try {
    return std::make_shared<Storage>(where, static_cast<std::byte*>(first), release,
                                     queue != nullptr);
  } catch (const std::bad_alloc&) {
    release(queue);
    throw;
  }
}

// For work that the host has no memory to keep track of: it is over before its blocks can go.
void drain(const Queue& queue) {
  if (!queue.capturing) gpu(queue.device).synchronize(queue);
}

std::byte* aligned_in(void* block, std::int64_t alignment) {
  const auto address = reinterpret_cast<std::intptr_t>(block);
  return static_cast<std::byte*>(block) + (round_up(address, alignment) - address);
}

StoragePtr allocate_host(std::int64_t bytes, std::int64_t alignment) {
  // A fresh result is otherwise dominated by page faults.
  constexpr std::int64_t huge_page = 2 << 20;
  const bool huge = bytes >= 2 * huge_page;
  alignment = std::max(alignment, huge ? huge_page : 64);
#ifdef __SANITIZE_ADDRESS__
  void* block = std::aligned_alloc(alignment, round_up(bytes, alignment));  // margins hide overruns
#else
  // glibc's aligned_alloc cannot reuse a block for another of the same size, so a loop would keep
  // getting fresh pages.
  void* block = std::malloc(round_up(bytes, alignment) + alignment);
#endif
  if (block == nullptr) out_of_memory(bytes, {});
  std::byte* first = aligned_in(block, alignment);
  if (huge) madvise(first, bytes, MADV_HUGEPAGE);
  return own_block({}, first, [block](const Queue*) { std::free(block); });
}

StoragePtr allocate_custom(const std::shared_ptr<Allocator>& allocator, Location where,
                           std::int64_t bytes, std::int64_t alignment) {
  void* block = allocator->allocate(bytes, alignment, where.device);
  if (block == nullptr) out_of_memory(bytes, where);
  auto storage = own_block(
      where, block, [=](const Queue*) { allocator->deallocate(block, bytes, where.device); });
  require(reinterpret_cast<std::uintptr_t>(block) % alignment == 0, "the allocator returned ",
          block, ", which is not a multiple of the alignment ", alignment);
  return storage;
}

StoragePtr allocate_gpu(const Queue& queue, Location where, std::int64_t bytes,
                        std::int64_t alignment) {
  Gpu& backend = gpu(queue.device);
  const std::int64_t padded = bytes + (alignment > 256 ? alignment : 0);
  void* block = backend.allocate(queue, where.memory, padded);
  if (block == nullptr && !queue.capturing) {
    trim_memory(queue.device);
    block = backend.allocate(queue, where.memory, padded);
  }
  if (block == nullptr) out_of_memory(bytes, where);
  return own_block(
      where, aligned_in(block, alignment),
      [&backend, device = queue.device, memory = where.memory, block](const Queue* on) {
        backend.free(device, memory, block, on);
      },
      where.memory == Memory::device ? &queue : nullptr);
}

}  // namespace

Fence::Fence(const Queue& queue)
    : gpu_(gpu(queue.device)),
      device_(queue.device),
      queue_id_(queue.id),
      serial_(next_serial++),
      event_(gpu_.record(queue)) {}

Fence::~Fence() { gpu_.recycle(device_, event_); }

bool Fence::reached() const noexcept {
  if (!reached_ && gpu_.reached(device_, event_)) reached_ = true;
  return reached_;
}

void Fence::wait() const {
  if (!reached_) gpu_.wait(device_, event_);
  reached_ = true;
}

void Fence::hold(const Queue& queue) const {
  if (queue.capturing) {
    wait();  // a graph cannot depend on work outside it
  } else if (queue.id != queue_id_ && !reached()) {
    gpu_.wait(queue, event_);
  }
}

Storage::Storage(Location location, std::byte* data, Release release, bool stream_ordered)
    : location_(location),
      data_(data),
      release_(std::move(release)),
      stream_ordered_(stream_ordered) {}

Storage::~Storage() {
  if (!release_) return;
  try {
    std::vector<FencePtr> fences;
    for (const Pending& pending : pending_) {
      if (!pending.last->reached()) fences.push_back(pending.last);
    }
    if (!fences.empty()) {
      Retired::instance().add(std::move(fences), release_, stream_ordered_);
      return;
    }
  } catch (const std::bad_alloc&) {
    // There is no memory to note the block, so this once the host waits.
    try {
      for (const Pending& pending : pending_) pending.last->wait();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a lost GPU runs no work
    }
  }
  release_(nullptr);
}

void Storage::wait(Access access) const {
  if (!used_by_gpu_) return;
  std::vector<FencePtr> fences;
  {
    const std::scoped_lock lock(mutex_);
    for (const Pending& pending : pending_) {
      if (const FencePtr& fence = pending.before(access)) fences.push_back(fence);
    }
  }
  std::ranges::for_each(fences, &Fence::wait);
}

void Storage::hold(const Queue& queue, Access access) const {
  if (!used_by_gpu_ || (!queue.capturing && queue.id == sole_queue_)) return;
  const std::scoped_lock lock(mutex_);
  for (const Pending& pending : pending_) {
    if (const FencePtr& fence = pending.before(access)) fence->hold(queue);
  }
}

void Storage::note(const FencePtr& fence, Access access) {
  const std::scoped_lock lock(mutex_);
  used_by_gpu_.store(true, std::memory_order_release);
  const auto here = [&](const Pending& p) { return p.last->queue_id() == fence->queue_id(); };
  auto own = std::ranges::find_if(pending_, here);
  if (own == pending_.end()) {
    std::erase_if(pending_, [](const Pending& other) { return other.last->reached(); });
    own = pending_.insert(pending_.end(), {fence, nullptr});
    sole_queue_ = pending_.size() == 1 ? fence->queue_id() : ~std::uint64_t{0};
  }
  // Threads that share a stream may get here in another order than they recorded in.
  const auto advance = [&](FencePtr& old) {
    if (!old || old->serial() < fence->serial()) old = fence;
  };
  advance(own->last);
  if (access != Access::read) advance(own->last_write);
}

void release_finished(bool wait) { Retired::instance().release(nullptr, wait); }

Queue open_queue(Device device, const Stream& stream) {
  Gpu& backend = gpu(device);
  if (!stream) return backend.open(device, Stream::current(device).handle());
  const Device home = stream.device().value_or(device);
  require(home == device, "the stream belongs to ", home, " but the work is on ", device);
  return backend.open(device, stream.handle());
}

Work::Work(Device device, const Stream& stream) {
  if (device.is_cpu()) return;
  queue_ = open_queue(device, stream);
  if (!queue_.capturing && open_works == 0) Retired::instance().release(&queue_, false);
  ++open_works;
  open_ = true;
}

Work::~Work() {
  try {
    finish();  // after an exception, what was queued still has to be waited for
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first error is on its way
  }
}

void Work::use(const StoragePtr& storage, Access access) {
  // A repeated use is skipped, but another stream may have added to a shared block in between.
  if (!used_.empty() && used_.back() == std::pair(storage.get(), access)) {
    storage->hold(queue_, access);
  }
  use(*kept_.emplace_back(storage), access);
}

void Work::use(Storage& storage, Access access) {
  if (storage.location().device.is_cpu() || device().is_cpu()) {
    storage.wait(access);
  } else if (used_.empty() || used_.back() != std::pair(&storage, access)) {
    storage.hold(queue_, access);
    used_.emplace_back(&storage, access);
  }
}

StoragePtr Work::allocate(std::int64_t bytes, std::int64_t alignment,
                          const std::shared_ptr<Allocator>& allocator,
                          std::optional<Memory> memory) {
  bytes = std::max<std::int64_t>(bytes, 1);
  const Location where{device(),
                       memory.value_or(device().is_cpu() ? Memory::host : Memory::device)};
  StoragePtr storage;
  if (allocator) {
    storage = allocate_custom(allocator, where, round_up(bytes, 16), alignment);
  } else if (where.memory == Memory::host) {
    storage = allocate_host(bytes, alignment);
  } else {
    storage =
        allocate_gpu(device().is_cpu() ? Queue{Device::cuda()} : queue_, where, bytes, alignment);
  }
  try {
    if (device().is_cuda()) use(storage, Access::write);
  } catch (const std::bad_alloc&) {
    drain(queue_);  // earlier work on it may still use the block
    throw;
  }
  keep_for_graph(storage);
  if (where.memory == Memory::device) pad(storage->data() + bytes);
  return storage;
}

bool Work::fills_padding() const {
  static const bool asked = std::getenv("PIXLOOM_FILL_PADDING") != nullptr;
  return asked && device().is_cuda() && !queue_.capturing;
}

void Work::pad_structs(void* first, std::int64_t bytes) const {
  if (fills_padding()) gpu(device()).scribble(queue_, first, bytes);
}

void Work::pad(std::byte* end, std::int64_t count, std::int64_t step) const {
  if (!fills_padding()) return;
  const auto rest = static_cast<std::int64_t>(-reinterpret_cast<std::uintptr_t>(end) % 16);
  for (std::int64_t i = 0; rest > 0 && i < count; ++i) {
    gpu(device()).scribble(queue_, end + i * step, rest);
  }
}

void Work::keep_for_graph(std::shared_ptr<const void> object) const {
  if (!queue_.capturing) return;
  static auto* const kept = new std::set<std::shared_ptr<const void>>;
  const std::scoped_lock lock(fork_mutex<Work>());
  kept->insert(std::move(object));
}

FencePtr Work::finish() {
  if (!std::exchange(open_, false)) return nullptr;
  --open_works;
  if (queue_.capturing) return nullptr;
  try {
    auto fence = std::make_shared<const Fence>(queue_);
    for (const auto& [storage, access] : used_) storage->note(fence, access);
    return fence;
  } catch (const std::bad_alloc&) {
    drain(queue_);
    throw;
  }
}

}  // namespace pixloom::core
