#include <algorithm>
#include <pixloom/tensor.hpp>

#include "core/check.hpp"
#include "core/color.hpp"
#include "core/layout.hpp"
#include "core/storage.hpp"
#include "core/text.hpp"

namespace pixloom {

using core::require;
using core::TensorData;

namespace {

std::int64_t checked_index(const char* op, const char* what, std::int64_t index,
                           std::int64_t count) {
  require(index >= -count && index < count, op, ": ", what, " ", index, " is out of range for ",
          count);
  return index < 0 ? index + count : index;
}

char label_of(const TensorData& view, std::int64_t axis) {
  return view.layout.empty() ? '?' : view.layout[axis];
}

// Whether the colour tag still holds when only part of dimension `axis` is kept.
bool tag_survives(const TensorData& view, std::int64_t axis) {
  const char label = label_of(view, axis);
  return label == 'N' || (label != 'C' && view.color && !core::is_mosaic(*view.color));
}

// Strides that give `shape` the same elements in the same order, if there are any.
std::optional<Dims> reshaped_strides(const TensorData& old, const Dims& shape) {
  Dims strides(shape.size());
  auto axis = std::ssize(old.shape);
  // The evenly spaced elements at the end of the old dimensions that are not yet given out.
  std::int64_t left = 1;
  std::int64_t stride = size_of(old.dtype);
  for (auto i = std::ssize(shape) - 1; i >= 0; --i) {
    while (left % shape[i] != 0) {
      --axis;
      if (old.shape[axis] == 1) continue;
      if (left == 1) stride = old.strides[axis];
      if (old.strides[axis] != stride * left) return std::nullopt;
      left *= old.shape[axis];
    }
    strides[i] = stride;
    stride *= shape[i];
    left /= shape[i];
  }
  return strides;
}

}  // namespace

Tensor Tensor::select(int axis, std::int64_t index) const {
  TensorData view = internal();
  const std::int64_t at = checked_index("select", "axis", axis, rank());
  view.first += checked_index("select", "index", index, view.shape[at]) * view.strides[at];
  if (!tag_survives(view, at)) view.color.reset();
  view.shape.erase(view.shape.begin() + at);
  view.strides.erase(view.strides.begin() + at);
  if (!view.layout.empty()) view.layout.erase(at, 1);
  return std::move(view).handle();
}

Tensor Tensor::slice(int axis, std::int64_t start, std::int64_t count, std::int64_t step) const {
  TensorData view = internal();
  const std::int64_t at = checked_index("slice", "axis", axis, rank());
  const std::int64_t extent = view.shape[at];
  require(step != 0 && count >= 0, "slice: step = ", step, " must not be 0 and count = ", count,
          " must not be negative");
  if (count <= 1) step = 1;
  if (count > 0) {
    const bool inside = start >= 0 && start < extent &&
                        count - 1 <= (step > 0 ? (extent - 1 - start) / step : -(start / step));
    require(inside, "slice: ", count, " positions from ", start, " in steps of ", step,
            " leave the extent ", extent, " of axis ", axis);
    view.first += start * view.strides[at];
  }
  if ((count != extent || step != 1) && !tag_survives(view, at)) view.color.reset();
  view.shape[at] = count;
  view.strides[at] *= step;
  return std::move(view).handle();
}

Tensor Tensor::region(const Rect& rect) const {
  require(rect.width > 0 && rect.height > 0, "region: the size ", rect.width, "x", rect.height,
          " is empty");
  require(rect.x >= 0 && rect.y >= 0 && rect.x <= width() - rect.width &&
              rect.y <= height() - rect.height,
          "region: ", rect.width, "x", rect.height, " at (", rect.x, ", ", rect.y,
          ") leaves the image of ", width(), "x", height());
  return slice(core::axis_of(layout(), 'W'), rect.x, rect.width)
      .slice(core::axis_of(layout(), 'H'), rect.y, rect.height);
}

Tensor Tensor::permute(const std::vector<int>& order) const {
  const TensorData& old = internal();
  TensorData view = old;
  require(std::ssize(order) == rank(), "permute: ", order.size(), " axes given for rank ", rank());
  std::array<bool, max_rank> taken{};
  for (int i = 0; i < rank(); ++i) {
    const std::int64_t from = checked_index("permute", "axis", order[i], rank());
    require(!taken[from], "permute: axis ", from, " is given twice");
    taken[from] = true;
    view.shape[i] = old.shape[from];
    view.strides[i] = old.strides[from];
    if (!old.layout.empty()) view.layout[i] = old.layout[from];
  }
  return std::move(view).handle();
}

std::vector<int> Tensor::axes_of(std::string_view labels) const {
  const std::string wanted = core::capitals(labels);
  require(std::ranges::is_permutation(wanted, layout()), "permute: \"", labels,
          "\" is no reordering of the layout \"", layout(), "\"");
  std::vector<int> order;
  for (const char label : wanted) order.push_back(core::axis_of(layout(), label));
  return order;
}

Tensor Tensor::reshape(Dims shape, std::string_view layout) const {
  TensorData view = internal();
  const Dims asked = shape;
  const auto open = std::ranges::find(shape, -1);
  if (open != shape.end()) *open = 1;
  core::check_shape("reshape", shape, dtype());
  std::int64_t count = core::element_count(shape);
  if (open != shape.end() && count > 0) {
    *open = size() / count;
    count *= *open;
  }
  require(count == size(), "reshape: ", asked, " does not hold the ", size(), " elements of ",
          view.shape);
  const auto strides =
      count == 0 ? core::packed_strides(shape, dtype()) : reshaped_strides(view, shape);
  if (!strides) {
    core::fail("reshape: ", view.shape, " with strides ", view.strides, " has no view of shape ",
               asked, "; call packed() first");
  }
  view.layout = core::checked_layout("reshape", layout, shape);
  view.shape = std::move(shape);
  view.strides = *strides;
  // Adding or removing dimensions around whole pixels keeps their meaning.
  const auto trails = [](const std::string& labels) { return labels.ends_with('C'); };
  const bool same_pixels = view.layout.ends_with(this->layout()) ||
                           this->layout().ends_with(view.layout) ||
                           (trails(view.layout) && trails(this->layout()));
  const int channel_axis = core::axis_of(view.layout, 'C');
  if (!same_pixels || (channel_axis < 0 ? 1 : view.shape[channel_axis]) != channels()) {
    view.color.reset();
  }
  return std::move(view).handle();
}

Tensor Tensor::with_layout(std::string_view layout) const {
  TensorData view = internal();
  view.layout = core::checked_layout("with_layout", layout, view.shape);
  if (core::axis_of(view.layout, 'C') != core::axis_of(this->layout(), 'C')) view.color.reset();
  return std::move(view).handle();
}

Tensor Tensor::with_color(std::optional<Color> color) const {
  TensorData view = internal();
  if (color) {
    name_of(*color);
    require(core::channels_of(*color) == channels(), "the color ", name_of(*color), " has ",
            core::channels_of(*color), " channels but the tensor ", shape(), " ", layout(), " has ",
            channels());
  }
  view.color = color;
  return std::move(view).handle();
}

}  // namespace pixloom
