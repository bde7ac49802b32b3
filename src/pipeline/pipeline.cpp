#include <algorithm>
#include <pixloom/pipeline.hpp>

#include "core/check.hpp"
#include "core/layout.hpp"
#include "pipeline/call.hpp"
#include "pipeline/validate.hpp"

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

const Pipeline::Data& Pipeline::data() const { return data_ ? *data_ : *Pipeline().data_; }

const std::vector<Step>& Pipeline::steps() const { return data().steps(); }

Pipeline Pipeline::then(const Step& step) const {
  pipeline::validate(step);
  require(steps().size() < max_steps, "a pipeline has at most ", max_steps, " steps");
  require(!std::holds_alternative<CropResize>(step) || !data().takes_boxes(),
          "crop_resize: a pipeline can have only one");
  std::vector<Step> longer = steps();
  if (auto* how = std::get_if<ToLayout>(&longer.emplace_back(step)))
    how->layout = core::capitals(how->layout);
  Pipeline result = *this;
  result.data_ = std::make_shared<const Data>(std::move(longer));
  return result;
}

Pipeline Pipeline::then(const Pipeline& more) const {
  Pipeline result = *this;
  for (const Step& step : more.steps()) result = result.then(step);
  return result;
}

bool Pipeline::fixes_size() const {
  // No step makes a fixed size vary again.
  const auto fixes = []<class S>(const S& how) {
    if constexpr (std::is_same_v<S, Resize> || std::is_same_v<S, PadTo>) {
      return how.width && how.height;
    } else {
      return requires { how.width; };
    }
  };
  return std::ranges::any_of(steps(), [&](const Step& step) { return std::visit(fixes, step); });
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

bool Pipeline::operator==(const Pipeline& other) const { return to_json() == other.to_json(); }

}  // namespace pixloom
