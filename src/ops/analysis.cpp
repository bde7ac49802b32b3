#include "ops/analysis.hpp"

#include <algorithm>
#include <pixloom/step.hpp>
#include <utility>

#include "core/check.hpp"
#include "core/claims.hpp"
#include "core/layout.hpp"

namespace pixloom::ops {
namespace {

using core::require;
using std::int64_t;

// Each block of GPU memory costs the host three calls of the driver, which is more than a launch
// does. So small results share one, of a size that matters little if only one of them is kept.
constexpr int64_t small_bytes = 1024;
constexpr int64_t most_sharing = 8;
constexpr int64_t shared_alignment = 256;

// Those that are given.
void add_tensors(const Images& images, std::vector<Tensor>& to) {
  for (const Images::Item& item : images.items()) {
    const Tensor* tensor = std::get_if<Tensor>(&item);
    if (tensor != nullptr && *tensor) to.push_back(*tensor);
  }
}

Device device_for(const Run& run, std::initializer_list<Images> inputs) {
  if (run.device) return *run.device;
  std::vector<Tensor> tensors;
  for (const Images& input : inputs) add_tensors(input, tensors);
  add_tensors(run.out, tensors);
  for (const Tensor& tensor : tensors) {
    if (tensor.device().is_cuda()) return tensor.device();
  }
  return Device::cpu();
}

bool is_plain(const Tensor& tensor) {
  return tensor.is_packed() &&
         reinterpret_cast<std::intptr_t>(tensor.address()) % size_of(tensor.dtype()) == 0;
}

// With that layout, and no colour tag.
Tensor labelled(const Tensor& out, const std::string& layout) {
  return out.layout() == layout && !out.color() ? out : out.with_layout(layout).with_color({});
}

}  // namespace

Gallery::Gallery(const char* op, const char* name, const Images& images)
    : images(images), count(std::ssize(images.items())), is_batch(images.is_list()) {
  require(static_cast<bool>(images), op, ": ", name, " is missing");
  for (const Images::Item& item : images.items()) {
    const Tensor* tensor = std::get_if<Tensor>(&item);
    require(tensor != nullptr, op, ": ", name,
            " must be a tensor, not an Image; convert_color makes one");
    const std::string& layout = tensor->layout();
    const bool has_n = layout.starts_with('N');
    const std::string_view labels = std::string_view(layout).substr(has_n ? 1 : 0);
    require(labels == "HWC" || labels == "CHW" || labels == "HW", op, ": ", name, " has the shape ",
            tensor->shape(), " and the layout \"", layout,
            "\", but must be HW, HWC, CHW, NHW, NHWC or NCHW");
    require(!has_n || !images.is_list(), op, ": item ", sizes.size(),
            " of the list is a batch; a list holds single images");
    const int64_t width = tensor->width();
    const int64_t height = tensor->height();
    require(std::min(width, height) > 0 && std::max(width, height) <= max_side, op, ": ", name,
            " is ", width, "x", height, " but each side must be between 1 and ", max_side);
    require(tensor->channels() >= 1 && tensor->channels() <= 4, op, ": ", name, " has ",
            tensor->channels(), " channels but 1 to 4 are allowed; if the shape ", tensor->shape(),
            " is not ", layout, ", give its layout");
    if (sizes.empty()) {
      dtype = tensor->dtype();
      channels = static_cast<int>(tensor->channels());
    }
    require(tensor->dtype() == dtype && tensor->channels() == channels, op, ": item ", sizes.size(),
            " of the list has ", tensor->channels(), " channels of ", tensor->dtype(),
            " but item 0 has ", channels, " of ", dtype);
    sizes.push_back({static_cast<int>(width), static_cast<int>(height)});
    if (has_n) count = tensor->shape()[0];
    is_batch = is_batch || has_n;
  }
  require(count <= INT32_MAX, op, ": there are ", count, " images, but at most ", INT32_MAX,
          " are allowed");
}

Dims Gallery::batched(Dims one) const {
  if (is_batch) one.insert(one.begin(), count);
  return one;
}

Analysis::Analysis(const char* op, const Run& run, std::initializer_list<Images> inputs,
                   int64_t images, int results)
    : Work(device_for(run, inputs), run.stream),
      Context(*this, run, images),
      op_(op),
      arguments_(run),
      most_results_(results) {
  results_.reserve(results);
  require(std::ssize(run.out.items()) <= results, op, ": out has ", run.out.items().size(),
          " tensors, but there are at most ", results, " results");
  std::vector<Tensor> read;
  std::vector<Tensor> written;
  for (const Images& input : inputs) add_tensors(input, read);
  add_tensors(run.out, written);
  const core::Claims claims(written);
  require(!claims.overlap_each_other(), op, ": out overlaps another tensor of out");
  for (const Tensor& input : read) {
    require(written.empty() || !claims.overlap(input), op, ": out overlaps an input");
    require(!queue().capturing || input.device() == device(), op,
            ": a CUDA graph can only capture calls whose arguments are on the GPU");
  }
}

Tensor Analysis::next_out() {
  const std::vector<Images::Item>& outs = arguments_.out.items();
  if (results_.size() >= outs.size()) return {};
  const Tensor* out = std::get_if<Tensor>(&outs[results_.size()]);
  require(out != nullptr, op_, ": out must be tensors, not an Image");
  return *out;
}

std::pair<core::StoragePtr, std::byte*> Analysis::place(
    int64_t bytes, const std::shared_ptr<Allocator>& allocator) {
  const int64_t padded = core::round_up(std::max<int64_t>(bytes, 1), shared_alignment);
  if (allocator || padded > std::max(room_, small_bytes)) {
    const core::StoragePtr own = Work::allocate(bytes, 64, allocator);
    return {own, own->data()};
  }
  if (padded > room_) {
    room_ = padded * std::clamp<int64_t>(most_results_ - std::ssize(results_), 1, most_sharing);
    shared_ = Work::allocate(room_);
    next_ = shared_->data();
  }
  room_ -= padded;
  pad(next_ + bytes);
  return {shared_, std::exchange(next_, next_ + padded)};
}

Tensor Analysis::result(const char* name, Dims shape, DType dtype, std::string_view layout) {
  core::check_shape(op_, shape, dtype);
  const Tensor out = next_out();
  if (out) {
    require(out.shape() == shape && out.dtype() == dtype, op_, ": out for ", name, " is ",
            out.shape(), " ", out.dtype(), " but must be ", shape, " ", dtype);
    require(out.device() == device() || (out.device().is_cpu() && !queue().capturing), op_,
            ": out is on ", out.device(), " but the work is on ", device());
    core::check_writable(op_, "out", out);
  }
  std::string labels = core::checked_layout(op_, layout, shape);
  if (out && out.device() == device() && is_plain(out)) {
    writes(out);
    keep_for_graph(out.internal().storage);
    return results_.emplace_back(labelled(out, labels));
  }
  Dims strides = core::packed_strides(shape, dtype);
  auto [storage, first] =
      place(core::extent_of(shape, strides, dtype).end, out ? nullptr : arguments_.allocator);
  return results_.emplace_back(core::TensorData{std::move(storage), first, std::move(shape),
                                                std::move(strides), dtype, std::move(labels)}
                                   .handle());
}

void Analysis::no_result(const char* name) {
  require(!next_out(), op_, ": out has a tensor for ", name, ", which this call does not make");
  results_.emplace_back();
}

Tensor Analysis::packed(const Tensor& tensor) {
  if (!tensor) return {};
  const Tensor here = tensor.to(device(), arguments_.stream);
  return reach(is_plain(here) ? here : here.clone(arguments_.stream));
}

std::vector<Task> Analysis::tasks(const Gallery& gallery) {
  std::vector<Task> all;
  if (gallery.count == 0) return all;
  const std::vector<Picture> sources = pictures(gallery.images);
  all.reserve(gallery.count);
  for (int i = 0; i < gallery.count; ++i) {
    all.push_back({sources[i], {.width = sources[i].width, .height = sources[i].height}, i});
  }
  return all;
}

std::vector<Tensor> Analysis::finish() {
  Work::finish();
  const std::vector<Images::Item>& outs = arguments_.out.items();
  for (std::size_t i = 0; i < std::min(outs.size(), results_.size()); ++i) {
    const auto& out = std::get<Tensor>(outs[i]);
    if (!out || out.address() == results_[i].address()) continue;
    copy(results_[i], out, arguments_.stream);
    results_[i] = labelled(out, results_[i].layout());
  }
  return std::move(results_);
}

}  // namespace pixloom::ops
