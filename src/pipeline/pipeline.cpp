#include <algorithm>
#include <pixloom/color.hpp>
#include <pixloom/framing.hpp>
#include <pixloom/values.hpp>

#include "core/check.hpp"
#include "core/text.hpp"
#include "pipeline/call.hpp"

namespace pixloom {

using core::require;
using pipeline::Call;

struct Pipeline::Data : pipeline::Plans {
  using Plans::Plans;
};

Pipeline::Pipeline() {
  static const auto* const none =
      new std::shared_ptr(std::make_shared<const Data>(std::vector<Step>{}));
  data_ = *none;
}

Pipeline::Pipeline(std::vector<Step> steps)
    : data_(std::make_shared<const Data>(std::move(steps))) {}

const Pipeline::Data& Pipeline::data() const { return data_ ? *data_ : *Pipeline().data_; }

const std::vector<Step>& Pipeline::steps() const { return data().steps(); }

void pipeline::append(std::vector<Step>& steps, const Step& step) {
  ops::validate(step);
  require(steps.size() < max_steps, "a pipeline has at most ", max_steps, " steps");
  const auto takes_boxes = [](const Step& one) { return one.get_if<CropResize>() != nullptr; };
  require(!takes_boxes(step) || std::ranges::none_of(steps, takes_boxes),
          "crop_resize: a pipeline can have only one");
  const auto* layout = step.get_if<ToLayout>();
  steps.push_back(layout == nullptr ? step : ToLayout{core::capitals(layout->layout)});
}

Pipeline Pipeline::then(const Step& step) const {
  std::vector<Step> longer = steps();
  pipeline::append(longer, step);
  return Pipeline(std::move(longer));
}

Pipeline Pipeline::then(const Pipeline& more) const {
  if (more.steps().empty()) return *this;
  std::vector<Step> longer = steps();
  for (const Step& step : more.steps()) pipeline::append(longer, step);
  return Pipeline(std::move(longer));
}

Pipeline Pipeline::with_defaults(std::string_view name) const {
  const auto called = [&](const Operator* op) { return op->name == name; };
  return then(Step(**std::ranges::find_if(operators(), called), {}));
}

Pipeline Pipeline::flip(Direction direction) const { return flip(Flip{direction}); }
Pipeline Pipeline::cast(DType dtype) const { return cast(Cast{.dtype = dtype}); }
Pipeline Pipeline::convert_color(Color source, Color target) const {
  return convert_color({.source = source, .target = target});
}
Pipeline Pipeline::to_layout(std::string_view layout) const {
  return to_layout(ToLayout{std::string(layout)});
}

bool Pipeline::fixes_size() const {
  bool fixed = false;
  for (const Step& step : steps()) {
    const ops::Kind& kind = ops::kind_of(step);
    fixed = kind.fixes_size(step.internal()) || (fixed && !kind.varies(step.internal()));
  }
  return fixed;
}

Tensor Pipeline::run_one(const Images& image, const Run& run) const {
  return Call(data(), image, nullptr, run).execute()[0];
}

Batch Pipeline::run_list(const Images& images, const Run& run) const {
  if (images.is_list() && images.items().empty()) return {};
  Call call(data(), images, nullptr, run);
  std::vector<Tensor> results = call.execute();
  return call.stacked() ? Batch(results[0]) : Batch(std::move(results));
}

Tensor Pipeline::operator()(const Images& image, const Tensor& boxes, const Run& run) const {
  require(!image.is_list(), "crop_resize: it takes one image, not a list");
  return Call(data(), image, &boxes, run).execute()[0];
}

std::string Pipeline::explain(const Images& images, const Run& run) const {
  if (images.is_list() && images.items().empty()) return "0 passes: there are no images\n";
  return Call(data(), images, nullptr, run).explain();
}

std::string Pipeline::explain(const Images& image, const Tensor& boxes, const Run& run) const {
  require(!image.is_list(), "crop_resize: it takes one image, not a list");
  return Call(data(), image, &boxes, run).explain();
}

bool Pipeline::operator==(const Pipeline& other) const {
  if (data_ == other.data_) return true;
  try {
    return to_json() == other.to_json();
  } catch (const InvalidArgument&) {
    return false;  // one that cannot be stored equals only its copies
  }
}

}  // namespace pixloom
