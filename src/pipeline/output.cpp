#include "pipeline/output.hpp"

#include <algorithm>

#include "core/check.hpp"
#include "core/color.hpp"

namespace pixloom::pipeline {
namespace {

using core::require;

bool alike(const Outcome& a, const Outcome& b) {
  return a.size == b.size && a.format->dtype == b.format->dtype &&
         a.format->channels == b.format->channels && a.format->order == b.format->order;
}

// Whether the picture means the same without its tag.
bool needs_no_tag(const Format& format) {
  const Color color = format.color.value_or(Color::rgb);
  return core::is_direct(color) && !core::is_blue_first(color);
}

}  // namespace

Output::Output(const char* op, std::vector<Outcome> outcomes, std::optional<std::int64_t> count,
               const Images& out)
    : op_(op),
      outcomes_(std::move(outcomes)),
      count_(count),
      shared_color_(outcomes_[0].format->color) {
  for (std::size_t i = 1; i < outcomes_.size(); ++i) {
    const Outcome& first = outcomes_[0];
    const Outcome& other = outcomes_[i];
    if (other.format == first.format && other.size == first.size) continue;
    if (other.format->color != shared_color_) shared_color_.reset();
    // One tensor has one tag, and without its tag a BGR or HSV image would pass for RGB.
    if (!out && other.format->color != first.format->color &&
        !(needs_no_tag(*first.format) && needs_no_tag(*other.format))) {
      count_.reset();
    }
    if (alike(first, other)) continue;
    if (out && !out.is_list()) {
      core::fail(op, ": out is one tensor, but the result of image ", i, " is ",
                 shape_of(*other.format, other.size, {}), " ", other.format->dtype,
                 " and that of image 0 is ", shape_of(*first.format, first.size, {}), " ",
                 first.format->dtype);
    }
    count_.reset();
  }
  if (out.is_list()) count_.reset();
  if (out) adopt(out);
}

void Output::adopt(const Images& out) {
  require(out.items().size() == tensor_count(), op_, ": out has ", out.items().size(),
          " tensors for ", tensor_count(), " images");
  for (std::size_t i = 0; i < tensor_count(); ++i) {
    const Tensor* tensor = std::get_if<Tensor>(&out.items()[i]);
    require(tensor != nullptr, op_, ": out must be a tensor, not an Image");
    require(static_cast<bool>(*tensor), op_, ": item ", i,
            " of out is missing; give a tensor for each image, or no out");
    const Format& format = *outcomes_[i].format;
    const Dims shape = shape_of(format, outcomes_[i].size, count_);
    // Its layout is not compared: a wrapped array gets the default one, whatever it is meant for.
    require(tensor->shape() == shape && tensor->dtype() == format.dtype, op_, ": out is ",
            tensor->shape(), " ", tensor->dtype(), " but the result is ", shape, " ", format.dtype);
    core::check_writable(op_, "out", *tensor);
    given_.push_back(*tensor);
    require(tensor->device() == given_[0].device(), op_, ": out ", i, " is on ", tensor->device(),
            " but out 0 is on ", given_[0].device());
  }
  claims_ = core::Claims(given_);
  require(!claims_.overlap_each_other(), op_, ": out overlaps another tensor of out");
}

void Output::check_apart(const Tensor& input) const {
  require(given_.empty() || !claims_.overlap(input), op_, ": out overlaps the input");
}

void Output::prepare(core::Work& work, const std::shared_ptr<Allocator>& allocator) {
  if (!given_.empty() && is_on(work.device())) {
    working_ = given_;
    for (const Tensor& tensor : working_) work.use(tensor, core::Access::write);
    return;
  }
  // One block serves all results: a list of small images would otherwise spend its time allocating.
  std::vector<core::TensorData> results(tensor_count());
  std::vector<std::int64_t> offsets{0};
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Format& format = *outcomes_[i].format;
    core::TensorData& result = results[i];
    result.shape = shape_of(format, outcomes_[i].size, count_);
    core::check_shape(op_, result.shape, format.dtype);
    result.strides = core::packed_strides(result.shape, format.dtype);
    result.dtype = format.dtype;
    result.layout = layout_of(format, stacked());
    result.color = stacked() ? shared_color_ : format.color;
    offsets.push_back(offsets.back() + core::round_up(result.shape[0] * result.strides[0], 64));
    require(offsets.back() < (std::int64_t{1} << 60), op_,
            ": the results exceed any address space");
  }
  const core::StoragePtr storage =
      work.allocate(offsets.back(), 64, given_.empty() ? allocator : nullptr);
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i].storage = storage;
    results[i].first = storage->data() + offsets[i];
    work.pad(results[i].first + results[i].shape[0] * results[i].strides[0]);
    working_.push_back(std::move(results[i]).handle());
  }
}

void Output::aim(std::span<fused::Job> jobs, std::span<const std::size_t> indices) const {
  const std::int64_t apart = step();
  fused::Target first;
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    const std::size_t index = indices[i];
    if (i == 0 || !stacked()) {
      first = target_of(working_[stacked() ? 0 : index], outcomes_[index].format->order);
    }
    jobs[i].target = {first.data + static_cast<std::int64_t>(index) * apart, first.row,
                      first.column, first.channel};
  }
}

std::pair<fused::Target, std::int64_t> Output::foresee(std::size_t index, Device device) const {
  const Format& format = *outcomes_[index].format;
  if (!given_.empty() && is_on(device)) {
    const Tensor& tensor = given_[stacked() ? 0 : index];
    return {target_of(tensor, format.order), stacked() ? tensor.strides()[0] : 0};
  }
  alignas(64) static std::uint8_t aligned[64];
  const std::int64_t size = size_of(format.dtype);
  return {{aligned, 0, size * (format.order == Order::chw ? 1 : format.channels), size}, 0};
}

std::vector<Tensor> Output::deliver(const Stream& stream) {
  if (given_.empty()) return std::move(working_);
  for (std::size_t i = 0; i < given_.size(); ++i) {
    if (working_[i].device() != given_[i].device()) copy(working_[i], given_[i], stream);
    const Format& format = *outcomes_[i].format;
    const std::optional<Color> color = stacked() ? shared_color_ : format.color;
    std::string layout = layout_of(format, stacked());
    if (given_[i].layout() == layout && given_[i].color() == color) continue;
    core::TensorData labelled = given_[i].internal();
    labelled.layout = std::move(layout);
    labelled.color = color;
    given_[i] = std::move(labelled).handle();
  }
  return std::move(given_);
}

}  // namespace pixloom::pipeline
