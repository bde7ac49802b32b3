#pragma once

#include <array>
#include <forward_list>
#include <pixloom/image.hpp>

#include "interpreter.hpp"

// Memory shared with other libraries, and the order of their GPU work and ours.
//
// The library orders its own work, but cannot see what PyTorch or CuPy queue. So once either has
// seen some memory, each call on that memory runs on, or between two waits with, that framework's
// current stream. Everything here needs the GIL.

namespace pixloom::python {

/// The libraries that have a current stream.
enum class Framework : std::uint8_t { none, torch, cupy };
inline constexpr std::array<Framework, 2> frameworks{Framework::torch, Framework::cupy};

/// The framework's current stream on `device`; none if the program does not use it on a GPU.
Stream current_stream(Framework framework, Device device);

/// Who else knows some GPU memory. All views of it share one.
struct Peers {
  explicit Peers(Device home) : device(home) {}
  ~Peers();
  Peers(const Peers&) = delete;
  Peers& operator=(const Peers&) = delete;

  void add(Framework framework) { seen_by |= 1U << static_cast<unsigned>(framework); }
  bool has(Framework framework) const {
    return (seen_by >> static_cast<unsigned>(framework) & 1U) != 0;
  }

  Device device;
  unsigned seen_by = 0;
  /// The stream that its owner named in `__cuda_array_interface__`.
  Stream stream;
  /// Its owner has no stream that could wait for us, so a call that writes it finishes first.
  bool opaque_owner = false;
  /// Set once the address was given to a consumer that will not say when it is done.
  Tensor lent;
};

/// Python's Tensor.
struct Handle {
  Handle() = default;
  explicit Handle(Tensor own, Framework framework = Framework::none);
  /// Another tensor over the same memory.
  Handle view(Tensor other) const;

  Tensor tensor;
  /// Whose stream calls follow: the memory's owner, or the owner of what this was computed from.
  Framework follows = Framework::none;
  bool is_foreign = false;
  /// Null on the CPU.
  std::shared_ptr<Peers> peers;
};

/// Python's Image.
struct Surface {
  Image image;
  std::vector<Handle> planes;
};

/// Chooses the stream of one call, and orders the call against the other users of its memory.
class Ordering {
 public:
  /// `stream` and `device` are the caller's, if given.
  explicit Ordering(Stream stream, std::optional<Device> device = {})
      : stream_(std::move(stream)), device_(device) {}
  Ordering(const Ordering&) = delete;
  Ordering& operator=(const Ordering&) = delete;

  void expect(std::size_t uses) { uses_.reserve(uses); }
  void reads(Handle handle) { uses(owned_.emplace_front(std::move(handle)), false); }
  void writes(Handle handle) { uses(owned_.emplace_front(std::move(handle)), true); }
  /// The same for a handle that outlives this object, which spares a copy.
  void uses(const Handle& handle, bool is_written) { uses_.push_back({&handle, is_written}); }

  /// Returns `work(stream)`, which runs without the GIL.
  template <class Work>
  auto run(const Work& work) {
    plan();
    const WithoutGil released;
    before();
    auto result = work(stream_);
    after();
    return result;
  }

  /// `tensor`, which the call made, as Python's.
  Handle result(Tensor tensor) const { return Handle(std::move(tensor), follows_); }

 private:
  struct Use {
    const Handle* handle;
    bool is_written;
  };

  void plan();
  void before() const;
  void after() const;

  Stream stream_;
  std::optional<Device> device_;
  Framework follows_ = Framework::none;
  std::forward_list<Handle> owned_;
  std::vector<Use> uses_;
  std::vector<std::pair<Tensor, Stream>> others_;
  std::vector<Tensor> awaited_;
};

/// Blocks until our work and its peers' on `handle` is done.
void wait_for(const Handle& handle);

/// The `with` blocks of Streams on this thread.
void enter_stream(const Stream& stream);
void leave_stream(const Stream& stream);

/// Keeps memory that work on an unknown stream may still read, until the GPU is next idle. Needs no
/// GIL.
void quarantine(Tensor tensor) noexcept;
/// Waits for the GPUs and frees that memory, if there is much of it or if `always`.
void clear_quarantine(bool always);

}  // namespace pixloom::python
