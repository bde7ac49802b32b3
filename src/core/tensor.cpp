// A tensor's queries, allocation and copies. Views are in views.cpp.

#include <bit>
#include <pixloom/tensor.hpp>

#include "core/check.hpp"
#include "core/layout.hpp"
#include "core/storage.hpp"

namespace pixloom {

using core::Access;
using core::require;

namespace {

std::int64_t extent(const Tensor& tensor, char label) {
  const int axis = core::axis_of(tensor.layout(), label);
  require(axis >= 0, "the layout \"", tensor.layout(), "\" has no ", label);
  return tensor.shape()[axis];
}

// The GPU whose stream can be ordered against `tensor`.
Device stream_device(const Tensor& tensor, const Stream& stream) {
  if (tensor.device().is_cuda()) return tensor.device();
  return stream.device().value_or(Device::cuda());
}

Tensor packed_copy(const Tensor& source, Device device, const Stream& stream) {
  const Tensor target =
      Tensor::empty(source.shape(), source.dtype(),
                    {.layout = source.layout(), .device = device, .stream = stream});
  copy(source, target, stream);
  return source.color() ? target.with_color(source.color()) : target;
}

}  // namespace

const core::TensorData& Tensor::internal() const {
  require(data_ != nullptr, "this Tensor refers to nothing: it was default-constructed or moved");
  return *data_;
}

Tensor Tensor::empty(Dims shape, DType dtype, const Allocation& how) {
  core::check_shape("empty", shape, dtype);
  std::string layout = core::checked_layout("empty", how.layout, shape);
  for (const std::int64_t unit : {how.alignment, how.row_alignment}) {
    require(unit > 0 && unit <= (1 << 30) && std::has_single_bit(static_cast<std::uint64_t>(unit)),
            "empty: the alignment ", unit, " is not a power of two up to 2^30");
  }
  if (how.memory) {
    const bool on_cpu = how.memory == Memory::host || how.memory == Memory::pinned;
    require(on_cpu == how.device.is_cpu(), "empty: ", name_of(*how.memory),
            " memory cannot live on ", how.device);
  }
  const int row_axis = core::axis_of(layout, 'H');
  require(row_axis >= 0 || how.row_alignment == 1, "empty: row_alignment needs an H in the layout");
  Dims strides = core::packed_strides(shape, dtype, row_axis, how.row_alignment);

  core::Work work(how.device, how.stream);
  auto storage =
      work.allocate(shape.empty() ? size_of(dtype) : shape[0] * strides[0],
                    std::max(how.alignment, how.row_alignment), how.allocator, how.memory);
  work.finish();
  return core::TensorData{storage, storage->data(),  std::move(shape), std::move(strides),
                          dtype,   std::move(layout)}
      .handle();
}

const Dims& Tensor::shape() const { return internal().shape; }
const Dims& Tensor::strides() const { return internal().strides; }
DType Tensor::dtype() const { return internal().dtype; }
const std::string& Tensor::layout() const { return internal().layout; }
Device Tensor::device() const { return internal().storage->location().device; }
Memory Tensor::memory() const { return internal().storage->location().memory; }
std::optional<Color> Tensor::color() const { return internal().color; }
bool Tensor::read_only() const { return internal().read_only; }
std::int64_t Tensor::width() const { return extent(*this, 'W'); }
std::int64_t Tensor::height() const { return extent(*this, 'H'); }
std::int64_t Tensor::channels() const {
  return core::axis_of(layout(), 'C') < 0 ? 1 : extent(*this, 'C');
}

std::int64_t Tensor::size() const { return core::element_count(shape()); }

bool Tensor::is_packed() const {
  std::int64_t stride = size_of(dtype());
  for (int i = rank() - 1; i >= 0; --i) {
    if (shape()[i] != 1 && strides()[i] != stride) return size() == 0;
    stride *= shape()[i];
  }
  return true;
}

void* Tensor::address() const { return internal().first; }

void* Tensor::data() const {
  synchronize();
  return address();
}

void* Tensor::data(const Stream& stream) const {
  if (memory() == Memory::host) return address();
  internal().storage->hold(core::open_queue(stream_device(*this, stream), stream), Access::write);
  return address();
}

void Tensor::record(const Stream& stream) const {
  if (memory() == Memory::host) return;
  const core::Queue queue = core::open_queue(stream_device(*this, stream), stream);
  if (queue.capturing) return;
  core::release_finished();  // a loop may record and drop tensors without ever running an operator
  internal().storage->note(std::make_shared<const core::Fence>(queue), Access::write);
}

void Tensor::synchronize() const {
  internal().storage->wait(Access::write);
  core::release_finished();
}

Tensor Tensor::to(Device device, const Stream& stream) const {
  return device == this->device() ? *this : packed_copy(*this, device, stream);
}

Tensor Tensor::packed(const Stream& stream) const { return is_packed() ? *this : clone(stream); }

Tensor Tensor::clone(const Stream& stream) const { return packed_copy(*this, device(), stream); }

std::string Tensor::str() const {
  if (!*this) return "Tensor()";
  std::string result = "Tensor(";
  for (int i = 0; i < rank(); ++i) result += core::text(shape()[i], i + 1 < rank() ? "x" : " ");
  if (!layout().empty()) result += layout() + " ";
  result += name_of(dtype());
  if (const auto tag = color()) result += core::text(" ", *tag);
  return core::text(result, ", ", device(), ")");
}

void copy(const Tensor& source, const Tensor& target, const Stream& stream) {
  require(source.shape() == target.shape() && source.dtype() == target.dtype(),
          "copy: the source is ", source.shape(), " ", source.dtype(), " but the target is ",
          target.shape(), " ", target.dtype());
  core::check_writable("copy", "the target", target);
  require(!core::overlap(source, target), "copy: the source and the target overlap");
  if (target.size() == 0) return;
  const Device device = target.device().is_cuda() ? target.device() : source.device();
  if (source.device().is_cuda() && source.device() != device) {
    // Through the host, which needs no peer access. `stream` serves the target's GPU.
    copy(source.to(Device::cpu()), target, stream);
    return;
  }
  core::Work work(device, stream);
  require(!work.queue().capturing || source.device() == target.device(),
          "copy: a CUDA graph can only capture a copy within one GPU, not to or from the host");
  work.use(source, Access::read);
  work.use(target, Access::write);
  if (device.is_cpu()) {
    core::copy_on_host(core::plan_copy(source, target));
  } else {
    core::gpu(device).copy(source, target, work);
  }
  work.finish();
}

}  // namespace pixloom
