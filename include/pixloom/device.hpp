#pragma once

#include <memory>
#include <optional>
#include <pixloom/export.hpp>
#include <string>
#include <string_view>
#include <utility>

struct CUstream_st;  // cudaStream_t points to this

namespace pixloom {

/// Where memory lives and work runs: the CPU or one CUDA GPU. Naming a GPU does not touch it.
class PIXLOOM_API Device {
 public:
  constexpr Device() = default;
  static constexpr Device cpu() { return {}; }
  static Device cuda(int index = 0);
  /// Reads "cpu", "cuda", "cuda:N" or "auto", which is the first GPU if there is one.
  static Device parse(std::string_view text);

  constexpr bool is_cpu() const { return index_ < 0; }
  constexpr bool is_cuda() const { return index_ >= 0; }
  /// The GPU's ordinal; -1 for the CPU.
  constexpr int index() const { return index_; }
  /// "cpu" or "cuda:N".
  std::string str() const;

  constexpr bool operator==(const Device&) const = default;

 private:
  int index_ = -1;
};

/// A CUDA stream, own or borrowed. Copies refer to the same stream.
class PIXLOOM_API Stream {
 public:
  /// No stream in particular: a call that gets this uses the thread's current stream.
  Stream() = default;
  /// Borrows a `cudaStream_t`; null is the legacy default stream. The caller may destroy it as soon
  /// as the calls that were given it have returned.
  Stream(CUstream_st* handle) : handle_(handle) {}
  Stream(const Stream&) = default;
  /// Leaves `other` naming no stream, since its own may be gone before it is.
  Stream(Stream&& other) noexcept { swap(other); }
  Stream& operator=(Stream other) noexcept {
    swap(other);
    return *this;
  }
  /// A new non-blocking stream, destroyed with its last copy.
  static Stream create(Device device = Device::cuda());
  /// This thread's current stream on `device`: at first the legacy default stream.
  static Stream current(Device device = Device::cuda());

  /// Whether this names a stream.
  explicit operator bool() const { return handle_.has_value(); }
  /// The `cudaStream_t`; null if none is named.
  CUstream_st* handle() const { return handle_.value_or(nullptr); }
  /// The GPU of a stream from `create` or `current`. A borrowed one takes that of the work.
  std::optional<Device> device() const { return device_; }
  /// Blocks until the work queued so far is done.
  void synchronize() const;

 private:
  void swap(Stream& other) noexcept {
    std::swap(handle_, other.handle_);
    std::swap(device_, other.device_);
    owner_.swap(other.owner_);
  }

  std::optional<CUstream_st*> handle_;
  std::optional<Device> device_;
  std::shared_ptr<void> owner_;
};

/// Makes `stream` the calling thread's current stream until the scope ends. Scopes nest, and each
/// must end on the thread that began it.
class PIXLOOM_API StreamScope {
 public:
  explicit StreamScope(Stream stream);
  ~StreamScope();
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;

 private:
  Stream stream_;
};

}  // namespace pixloom
