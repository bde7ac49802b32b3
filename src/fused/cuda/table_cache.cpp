#include "fused/cuda/table_cache.hpp"

#include <bit>
#include <map>
#include <utility>

#include "cuda/runtime.hpp"
#include "cuda/transfer.hpp"
#include "fused/cuda/kernels.hpp"
#include "fused/tables.hpp"

namespace pixloom::fused::gpu {
namespace {

using std::int64_t;

constexpr int64_t arena_words = (16 << 20) / 4;

// Where tables begin in a block, in words. A list looks up hundreds in each call, and may add as
// many, so this is one array with linear probing and not a map of nodes.
class Offsets {
 public:
  static constexpr int64_t absent = -1;

  int64_t find(const TableKey& key) const {
    return entries_.empty() ? absent : entries_[place_of(key)].offset;
  }

  void add(const TableKey& key, int64_t offset) {
    reserve(1);
    entries_[place_of(key)] = {key, offset};
    ++count_;
  }

  /// Makes room for `more` keys, such that half of the places stay empty.
  void reserve(std::size_t more) {
    if (2 * (count_ + more) <= entries_.size()) return;
    const std::vector<Entry> old =
        std::exchange(entries_, std::vector<Entry>(std::bit_ceil(2 * (count_ + more))));
    for (const Entry& entry : old) {
      if (entry.offset != absent) entries_[place_of(entry.key)] = entry;
    }
  }

  void clear() {
    std::ranges::fill(entries_, Entry{});
    count_ = 0;
  }

 private:
  struct Entry {
    TableKey key{};
    int64_t offset = absent;
  };

  // That of `key`, or the empty one where it would go.
  std::size_t place_of(const TableKey& key) const {
    constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;
    const std::uint64_t mixed = (key.form ^ std::rotl(key.region * golden, 32)) * golden;
    std::size_t place = mixed >> (64 - std::countr_zero(entries_.size()));
    while (entries_[place].offset != absent && entries_[place].key != key) {
      place = (place + 1) & (entries_.size() - 1);
    }
    return place;
  }

  std::vector<Entry> entries_;
  std::size_t count_ = 0;
};

// Tables one after the other in one block, so that a call on hundreds of sizes orders itself
// against one Storage. A full arena is replaced whole, and lives on while work or a graph uses it.
struct Arena {
  core::StoragePtr storage;
  int64_t used = 0;
  Offsets tables;

  int* words() const { return storage ? reinterpret_cast<int*>(storage->data()) : nullptr; }
};

// The tables that a launch lacks, laid out one after the other.
struct Missing {
  struct Wish {
    Axis* axis;
    int64_t offset;
    bool is_first;  // for its table
  };
  std::vector<Wish> wishes;
  Offsets tables;
  int64_t words = 0;

  void add(Axis& axis, const TableKey& key) {
    const int64_t known = tables.find(key);
    const bool is_first = known == Offsets::absent;
    wishes.push_back({&axis, is_first ? words : known, is_first});
    if (!is_first) return;
    tables.add(key, words);
    // Entries of two taps are read as one 16-byte word.
    words += core::round_up(int64_t{axis.stride} * axis.table.out, 4);
  }
};

// Binds what the arena has.
Missing bind_known(const Arena& arena, std::span<Job> jobs) {
  Missing missing;
  const int* const words = arena.words();
  const auto bind = [&](Axis& axis) {
    const TableKey key = key_of(axis.table);
    axis.stride = axis.table.stride();
    if (const int64_t offset = arena.tables.find(key); offset != Offsets::absent) {
      axis.words = words + offset;
      return;
    }
    if (missing.wishes.empty()) {
      missing.wishes.reserve(2 * jobs.size());
      missing.tables.reserve(std::min<std::size_t>(2 * jobs.size(), 512));
    }
    missing.add(axis, key);
  };
  for (Job& job : jobs) {
    if (job.sampler == Sampler::none) continue;
    bind(job.x);
    bind(job.y);
  }
  return missing;
}

// Queues the building of the tables from `words` on, and binds them.
void build(const Missing& missing, int* words, core::Work& work) {
  std::vector<Order> orders;
  orders.reserve(missing.wishes.size());
  for (const auto& [axis, offset, is_first] : missing.wishes) {
    axis->words = words + offset;
    if (is_first) orders.push_back({axis->table, words + offset});
  }
  const Order* list =
      orders.size() <= few_orders
          ? orders.data()
          : reinterpret_cast<const Order*>(send(std::as_bytes(std::span(orders)), work));
  launch_tables(list, static_cast<int>(orders.size()), work.queue().handle);
  cuda::check(cudaGetLastError(), "launch the building of resize tables");
}

// Adds the tables to an arena that has room for them, and that `work` has declared. Another thread
// may find them before this call ends, so they get their fence, `built()`, first.
template <class Built>
void append(const Missing& missing, Arena& arena, core::Work& work, const Built& built) {
  const int64_t first = std::exchange(arena.used, arena.used + missing.words);
  build(missing, arena.words() + first, work);
  arena.storage->note(built(), core::Access::write);
  for (const auto& [axis, offset, is_first] : missing.wishes) {
    if (is_first) arena.tables.add(key_of(axis->table), first + offset);
  }
}

// Tables take a few blocks for 5 to 30 microseconds, with the rest of the GPU idle. So those of a
// large pass are built on another stream, while the call before still runs. A small pass waits for
// the host and not for the GPU, and would only pay for the ordering.
bool is_large(const Launch& launch) {
  constexpr double least_pixels = 8 << 20;
  const auto extent = [](const Axis& axis) -> double { return std::max(axis.table.in, axis.size); };
  const Job& job = launch.jobs[0];
  return static_cast<double>(launch.images()) * extent(job.x) * extent(job.y) >= least_pixels;
}

}  // namespace

const std::byte* send(std::span<const std::byte> items, core::Work& work) {
  const auto fill = [&](std::byte* to, int64_t begin, int64_t end) {
    std::memcpy(to, items.data() + begin, end - begin);
  };
  return core::gpu(work.device()).upload(std::ssize(items), fill, work);
}

void bind_tables(const Launch& launch, core::Work& work) {
  static std::mutex mutex;
  static auto* const arenas = new std::map<int, Arena>;
  const std::scoped_lock lock(mutex);
  Arena& shared = (*arenas)[work.device().index()];
  Missing missing = bind_known(shared, launch.jobs);
  if (missing.words == 0) {
    work.use(shared.storage, core::Access::read);
    work.keep_for_graph(shared.storage);
    return;
  }
  // What a graph builds does not exist until it is replayed, so other calls cannot share it.
  const bool capturing = work.queue().capturing;
  const bool fits = shared.storage && shared.used + missing.words <= arena_words && !capturing;
  if (fits && is_large(launch)) {
    const Stream lane = cuda::lane_beside(work.queue());
    core::Work ahead(work.device(), lane);
    ahead.use(shared.storage, core::Access::read);
    append(missing, shared, ahead, [&] { return ahead.finish(); });
    work.use(shared.storage, core::Access::read);
    return;
  }
  if (fits) {
    work.use(shared.storage, core::Access::read);
  } else {
    missing = bind_known(Arena{}, launch.jobs);
    if (missing.words > arena_words || capturing) {
      build(missing, reinterpret_cast<int*>(work.allocate(missing.words * 4)->data()), work);
      return;
    }
    shared.storage = work.allocate(arena_words * 4);
    shared.used = 0;
    shared.tables.clear();
  }
  append(missing, shared, work, [&] { return std::make_shared<const core::Fence>(work.queue()); });
}

}  // namespace pixloom::fused::gpu
