#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <pixloom/device.hpp>
#include <pixloom/enums.hpp>
#include <pixloom/memory.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pixloom {

namespace core {
struct TensorData;
}

/// A shape, or strides in bytes.
using Dims = std::vector<std::int64_t>;

/// The most dimensions a tensor can have.
inline constexpr int max_rank = 8;

/// A rectangle of pixels.
struct Rect {
  std::int64_t x = 0;
  std::int64_t y = 0;
  std::int64_t width = 0;
  std::int64_t height = 0;
};

/// How `Tensor::empty` allocates.
struct Allocation {
  /// One capital letter a dimension. Empty: HW, HWC and NHWC for ranks 2, 3 and 4, else none.
  std::string layout{};
  Device device{};
  /// `Memory::pinned` for page-locked host memory. By default the device's ordinary memory.
  std::optional<Memory> memory{};
  /// The stride of H is rounded up to this power of two. 1 packs the rows.
  std::int64_t row_alignment = 1;
  /// The first element's address is a multiple of this power of two, and of `row_alignment`.
  std::int64_t alignment = 64;
  Stream stream{};
  std::shared_ptr<Allocator> allocator{};
};

/// Specialise with `static Tensor wrap(const T&)` to let a `T` stand wherever a Tensor is taken.
template <class T>
struct Adapter;

/// A reference-counted handle to strided memory on one device. Copies and views share the memory.
/// A handle never changes, so threads may share one.
class PIXLOOM_API Tensor {
 public:
  /// Refers to nothing; every query but `operator bool` throws.
  Tensor() = default;
  template <class T>
    requires requires(const T& foreign) { Adapter<T>::wrap(foreign); }
  Tensor(const T& foreign) : Tensor(Adapter<T>::wrap(foreign)) {}

  /// Allocates without initialising.
  static Tensor empty(Dims shape, DType dtype = DType::uint8, const Allocation& how = {});

  explicit operator bool() const { return data_ != nullptr; }

  const Dims& shape() const;
  /// In bytes; may be zero, negative or unaligned.
  const Dims& strides() const;
  int rank() const { return static_cast<int>(shape().size()); }
  DType dtype() const;
  /// One letter a dimension, such as "HWC"; empty if the dimensions have no names.
  const std::string& layout() const;
  Device device() const;
  Memory memory() const;
  std::optional<Color> color() const;
  bool read_only() const;
  /// The number of elements.
  std::int64_t size() const;
  /// `size()` times the size of an element.
  std::int64_t nbytes() const { return size() * size_of(dtype()); }
  /// Whether the elements lie in row-major order without gaps.
  bool is_packed() const;
  /// The extents of W, H and C. Without a C, `channels` is 1; without W or H, these throw.
  std::int64_t width() const;
  std::int64_t height() const;
  std::int64_t channels() const;

  /// The first element's address, after waiting for the work pending on the tensor.
  void* data() const;
  /// The same for use on `stream`, which waits in the host's place. Call `record` once your own
  /// work is queued.
  void* data(const Stream& stream) const;
  /// The same without any waiting: for comparing or printing.
  void* address() const;
  /// Notes that work just queued on `stream` uses this memory: Pixloom's later work, and the
  /// memory's release, will wait for it.
  void record(const Stream& stream) const;
  /// Blocks until the work pending on the tensor is done.
  void synchronize() const;

  /// This tensor if it is on `device`, else a packed copy there.
  Tensor to(Device device, const Stream& stream = {}) const;
  /// This tensor if it is packed, else a packed copy.
  Tensor packed(const Stream& stream = {}) const;
  /// A packed copy on the same device.
  Tensor clone(const Stream& stream = {}) const;

  // Views: none of these copies.

  /// Drops the first dimension. A negative index counts from the end.
  Tensor operator[](std::int64_t index) const { return select(0, index); }
  /// Drops dimension `axis`, keeping position `index`. Negative values count from the end.
  Tensor select(int axis, std::int64_t index) const;
  /// `count` positions of `axis`, from `start` in steps of `step`, which may be negative.
  Tensor slice(int axis, std::int64_t start, std::int64_t count, std::int64_t step = 1) const;
  /// A rectangle of W and H.
  Tensor region(const Rect& rect) const;
  /// Dimension `i` of the result is dimension `order[i]` of this tensor.
  Tensor permute(const std::vector<int>& order) const;
  /// The same by name: `permute("CHW")`.
  template <std::convertible_to<std::string_view> Text>
  Tensor permute(const Text& layout) const {
    return permute(axes_of(layout));
  }
  /// One extent may be -1. Throws if the strides do not allow a view: call `packed()` first.
  Tensor reshape(Dims shape, std::string_view layout = {}) const;
  /// Renames the dimensions without moving them.
  Tensor with_layout(std::string_view layout) const;
  /// Sets or clears the colour tag without touching the pixels.
  Tensor with_color(std::optional<Color> color) const;

  /// For example "Tensor(480x640x3 HWC uint8 bgr, cuda:0)".
  std::string str() const;

  // For the library's own use.
  explicit Tensor(std::shared_ptr<const core::TensorData> data) : data_(std::move(data)) {}
  const core::TensorData& internal() const;

 private:
  std::vector<int> axes_of(std::string_view labels) const;

  std::shared_ptr<const core::TensorData> data_;
};

/// Describes memory that Pixloom did not allocate.
struct Foreign {
  Dims shape{};
  /// In bytes. Empty: packed, or with rows `pitch` apart.
  Dims strides{};
  /// The bytes from one row to the next, in place of `strides`.
  std::optional<std::int64_t> pitch{};
  DType dtype = DType::uint8;
  /// As `Allocation::layout`.
  std::string layout{};
  std::optional<Color> color{};
  /// Where the memory lives. Empty: ask the driver. A wrong claim is an error.
  std::optional<Device> device{};
  /// The bytes available from the pointer on. Strides that leave them are an error.
  std::optional<std::int64_t> buffer_size{};
  bool read_only = false;
  /// The stream whose queued work fills the memory, if any.
  Stream stream{};
  /// Kept until the last view is gone and GPU work on the memory has finished.
  std::shared_ptr<const void> owner{};
  /// Runs once, at that same moment. Must not throw. Does not run if `wrap` throws.
  std::function<void()> release{};
};

/// A tensor over `data`, without a copy.
PIXLOOM_API Tensor wrap(void* data, Foreign what);
/// The same, read-only.
PIXLOOM_API Tensor wrap(const void* data, Foreign what);

/// Copies between tensors of one shape and dtype, with any strides, on any devices. They must not
/// overlap. On return a host `source` has been read and a host `target` is complete.
PIXLOOM_API void copy(const Tensor& source, const Tensor& target, const Stream& stream = {});

}  // namespace pixloom
