#include <pixloom/tensor.hpp>

#include "core/check.hpp"
#include "core/color.hpp"
#include "core/layout.hpp"
#include "core/storage.hpp"

namespace pixloom {

using core::require;

namespace {

Dims strides_of(Foreign& what, const std::string& layout) {
  if (!what.strides.empty()) {
    require(!what.pitch, "wrap: give strides or pitch, not both");
    require(what.strides.size() == what.shape.size(), "wrap: the strides ", what.strides,
            " do not match the shape ", what.shape);
    return std::move(what.strides);
  }
  Dims strides = core::packed_strides(what.shape, what.dtype);
  if (!what.pitch) return strides;
  const int row_axis = core::axis_of(layout, 'H');
  require(row_axis >= 0, "wrap: pitch needs an H in the layout");
  require(*what.pitch >= strides[row_axis], "wrap: the pitch ", *what.pitch,
          " is less than a row's ", strides[row_axis], " bytes");
  require(*what.pitch <= (std::int64_t{1} << 48), "wrap: the pitch ", *what.pitch, " is too large");
  return core::packed_strides(what.shape, what.dtype, row_axis, *what.pitch);
}

core::Location locate(const void* data, bool is_empty, std::optional<Device> claim) {
  if (claim && claim->is_cuda()) core::gpu(*claim);
  if (is_empty) {
    const Device device = claim.value_or(Device::cpu());
    return {device, device.is_cpu() ? Memory::host : Memory::device};
  }
  core::Gpu* backend = core::gpu_backend();
  core::Location found = backend != nullptr ? backend->locate(data) : core::Location{};
  if (!claim || *claim == found.device) return found;
  // Managed memory is good on every device.
  require(found.memory == Memory::managed, "wrap: the pointer is said to be on ", *claim,
          " but is ", found.memory, " memory on ", found.device);
  return claim->is_cuda() ? core::Location{*claim, Memory::managed} : found;
}

}  // namespace

Tensor wrap(void* data, Foreign what) {
  core::check_shape("wrap", what.shape, what.dtype);
  std::string layout = core::checked_layout("wrap", what.layout, what.shape);
  Dims strides = strides_of(what, layout);
  const core::Extent extent = core::extent_of(what.shape, strides, what.dtype);
  const bool is_empty = extent.end == 0;
  require(data != nullptr || is_empty, "wrap: the pointer is null");
  if (what.buffer_size) {
    require(extent.begin >= 0 && extent.end <= *what.buffer_size, "wrap: the shape ", what.shape,
            " with strides ", strides, " spans bytes ", extent.begin, " to ", extent.end,
            " but the buffer has ", *what.buffer_size);
  }
  if (what.color) {
    name_of(*what.color);
    const int axis = core::axis_of(layout, 'C');
    const std::int64_t channels = axis < 0 ? 1 : what.shape[axis];
    require(core::channels_of(*what.color) == channels, "wrap: the color ", name_of(*what.color),
            " has ", core::channels_of(*what.color), " channels but the shape ", what.shape, " ",
            layout, " has ", channels);
  }
  const core::Location location = locate(data, is_empty, what.device);
  core::FencePtr filled;
  if (what.stream && location.memory != Memory::host) {
    const Device device = location.device.is_cuda() ? location.device : Device::cuda();
    const core::Queue queue = core::open_queue(device, what.stream);
    if (!queue.capturing) {
      core::release_finished();  // a loop may wrap and drop frames without ever running an operator
      filled = std::make_shared<const core::Fence>(queue);
    }
  }

  core::Storage::Release release;
  if (what.owner || what.release) {
    release = [owner = std::move(what.owner), run = std::move(what.release)](const core::Queue*) {
      if (run) run();
    };
  }
  auto* first = static_cast<std::byte*>(data);
  const auto storage = std::make_shared<core::Storage>(location, first, nullptr);
  if (filled) storage->note(filled, core::Access::write);
  Tensor tensor =
      core::TensorData{
          storage,           first,      std::move(what.shape), std::move(strides), what.dtype,
          std::move(layout), what.color, what.read_only}
          .handle();
  storage->set_release(std::move(release));  // last, so that it runs only if the call returns
  return tensor;
}

Tensor wrap(const void* data, Foreign what) {
  what.read_only = true;
  return wrap(const_cast<void*>(data), std::move(what));
}

}  // namespace pixloom
