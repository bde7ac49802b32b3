#pragma once

#include <atomic>
#include <mutex>

#include "core/backend.hpp"

// Memory, and the order of the GPU work on it.

namespace pixloom::core {

/// A point in a stream.
class Fence {
 public:
  explicit Fence(const Queue& queue);
  ~Fence();
  Fence(const Fence&) = delete;
  Fence& operator=(const Fence&) = delete;

  std::uint64_t queue_id() const { return queue_id_; }
  /// On one stream, a fence follows all the work of the calls whose fences have lower serials.
  std::uint64_t serial() const { return serial_; }
  bool reached() const noexcept;
  /// Blocks the host.
  void wait() const;
  /// Holds back what is put on `queue` from now on.
  void hold(const Queue& queue) const;

 private:
  Gpu& gpu_;
  Device device_;
  std::uint64_t queue_id_;
  std::uint64_t serial_;
  Event event_;
  mutable std::atomic<bool> reached_ = false;
};
using FencePtr = std::shared_ptr<const Fence>;

enum class Access : std::uint8_t { read, write };

/// One block of memory and the work pending on it. The block is released after the Storage is
/// destroyed and that work is done; the destructor does not wait.
class Storage {
 public:
  /// Gives the block back; `queue` is null unless `stream_ordered`.
  using Release = std::function<void(const Queue* queue)>;

  /// A `stream_ordered` block may be released early, on the one stream that still uses it.
  Storage(Location location, std::byte* data, Release release, bool stream_ordered = false);
  ~Storage();
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;

  Location location() const { return location_; }
  std::byte* data() const { return data_; }
  /// For a block that is taken over only when nothing more can fail.
  void set_release(Release release) noexcept { release_ = std::move(release); }

  /// Blocks until the host may access the block in this way.
  void wait(Access access) const;
  /// Holds back `queue` until it may.
  void hold(const Queue& queue, Access access) const;
  /// Notes work that was held by `hold` and ends at `fence`.
  void note(const FencePtr& fence, Access access);

 private:
  // What one stream has queued.
  struct Pending {
    FencePtr last;
    FencePtr last_write;
    const FencePtr& before(Access access) const {
      return access == Access::write ? last : last_write;
    }
  };

  Location location_;
  std::byte* data_;
  Release release_;
  bool stream_ordered_;
  std::atomic<bool> used_by_gpu_ = false;
  /// The id of the only stream with work pending, which needs no holding back; else all ones.
  std::atomic<std::uint64_t> sole_queue_ = ~std::uint64_t{0};
  mutable std::mutex mutex_;
  std::vector<Pending> pending_;
};
using StoragePtr = std::shared_ptr<Storage>;

/// What a Tensor handle points to.
struct TensorData {
  StoragePtr storage;
  std::byte* first = nullptr;
  Dims shape;
  Dims strides;
  DType dtype = DType::uint8;
  std::string layout;
  std::optional<Color> color{};
  bool read_only = false;

  Tensor handle() && { return Tensor(std::make_shared<const TensorData>(std::move(*this))); }
};

/// Releases the blocks of destroyed Storages whose work is done, or after `wait` all of them.
/// Runs users' callbacks, so call it with no lock held.
void release_finished(bool wait = false);

/// What one call does on one device. Declare the memory it touches, queue the work, then `finish`.
/// On the CPU, declaring waits for pending GPU work and nothing else happens.
class Work {
 public:
  /// Without a stream, uses the thread's current one.
  Work(Device device, const Stream& stream);
  ~Work();
  Work(const Work&) = delete;
  Work& operator=(const Work&) = delete;

  Device device() const { return queue_.device; }
  const Queue& queue() const { return queue_; }

  /// Orders this work after what is pending on `storage`, and later work after this.
  void use(const StoragePtr& storage, Access access);
  /// The same for a tensor that outlives this object.
  void use(const Tensor& tensor, Access access) { use(*tensor.internal().storage, access); }
  /// Makes room for that many more calls of `use`.
  void expect(std::size_t uses) { used_.reserve(used_.size() + uses); }
  /// A new block that this work writes. During graph capture it is never freed.
  StoragePtr allocate(std::int64_t bytes, std::int64_t alignment = 64,
                      const std::shared_ptr<Allocator>& allocator = nullptr,
                      std::optional<Memory> memory = {});
  /// Says that an image ends at `end`, in a new block, and `count - 1` more each `step` further.
  /// Kernels load the whole 16 bytes around an end, which compute-sanitizer's initcheck reports
  /// though the rest is not used. So PIXLOOM_FILL_PADDING has this write the rest.
  void pad(std::byte* end, std::int64_t count = 1, std::int64_t step = 0) const;
  /// The same for new structs that one kernel writes field by field and another copies as words.
  void pad_structs(void* first, std::int64_t bytes) const;
  /// During graph capture, keeps `object` for the life of the process, since the graph may.
  void keep_for_graph(std::shared_ptr<const void> object) const;
  /// Marks the end of the work. Null on the CPU, during capture, and the second time.
  FencePtr finish();

 private:
  void use(Storage& storage, Access access);
  bool fills_padding() const;

  Queue queue_;
  bool open_ = false;
  std::vector<std::pair<Storage*, Access>> used_;
  std::vector<StoragePtr> kept_;
};

/// The queue of `stream` on `device`; without a stream, that of the thread's current one.
Queue open_queue(Device device, const Stream& stream);

}  // namespace pixloom::core
