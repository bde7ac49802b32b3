#include "pipeline/call.hpp"

#include <algorithm>
#include <pixloom/color.hpp>

#include "core/color.hpp"
#include "core/fork_mutex.hpp"

namespace pixloom::pipeline {

using core::Access;
using core::require;
using std::int64_t;

namespace {

// Becomes a job in its place. GCC clears a blank one with a string instruction, whose start alone
// takes a twentieth of a long list's time.
struct NewJob {
  const fused::Source& source;
  int image;

  operator fused::Job() const {
    return {.source = source, .target = {}, .x = {}, .y = {}, .image = image};
  }
};

}  // namespace

Plans::Plans(std::vector<Step> steps) : steps_(std::move(steps)) {
  for (const Step& step : steps_) {
    const ops::Kind& kind = ops::kind_of(step);
    takes_boxes_ = takes_boxes_ || step.get_if<CropResize>() != nullptr;
    const auto* convert = step.get_if<ConvertColor>();
    reads_i420_ = reads_i420_ || (convert != nullptr &&
                                  core::is_planar_yuv(convert->source.value_or(Color::gray)));
    varies_ = varies_ || kind.varies(step.internal());
    for (const ops::Field& field : kind.fields) {
      if (field.type < Parameter::Type::numbers) continue;
      const void* member = field.locate(const_cast<void*>(step.internal()));
      Live live{.op = kind.name, .parameter = &field, .is_for_boxes = takes_boxes_};
      if (field.type == Parameter::Type::numbers) {
        const auto& numbers = *static_cast<const Numbers*>(member);
        if (numbers.rank() > field.rank) live.count = numbers.shape()[0];
        if (numbers.tensor()) live.tensors = {numbers.tensor()};
      } else if (field.type == Parameter::Type::tensor) {
        const auto& tensor = *static_cast<const Tensor*>(member);
        if (tensor) live.tensors = {tensor};
        if (tensor && tensor.rank() > field.rank) live.count = tensor.shape()[0];
      } else if (const auto& side = *static_cast<const Images*>(member)) {
        live.count = ops::side_count(kind.name, field.name, side);
        for (const Images::Item& item : side.items()) {
          std::ranges::copy(tensors_of(item), std::back_inserter(live.tensors));
        }
      }
      if (live.count != 1 || !live.tensors.empty()) live_.push_back(std::move(live));
    }
  }
}

const char* Plans::name() const { return steps_.size() == 1 ? steps_[0].name() : "pipeline"; }

bool Plans::reads_i420(const Format& format) const {
  if (format.is_yuv_image) return false;
  return reads_i420_ || core::is_planar_yuv(format.color.value_or(Color::gray));
}

std::shared_ptr<const Recipe> Plans::recipe(const Format& format, int64_t image) const {
  {
    const std::scoped_lock lock(core::fork_mutex<Plans>());
    for (const auto& known : recipes_) {
      if (known->input == format) return known;
    }
  }
  auto made = std::make_shared<const Recipe>(plan(steps_, format, image));
  const std::scoped_lock lock(core::fork_mutex<Plans>());
  if (recipes_.size() == 16) recipes_.erase(recipes_.begin());
  return recipes_.emplace_back(std::move(made));
}

Call::Call(const Plans& plans, const Images& images, const Tensor* boxes, const Run& run)
    : plans_(plans), run_(run), images_(images) {
  const char* op = plans.name();
  require(static_cast<bool>(images), op, ": there is no image");
  require(boxes != nullptr || !plans.takes_boxes(), "crop_resize: the call needs boxes");
  require(boxes == nullptr || plans.takes_boxes(), op,
          ": boxes were given, but no step is crop_resize");
  require(images.is_list() || !run.out.is_list(), op, ": out is a list, but the input is not");

  require(!plans.varies() || boxes == nullptr, op,
          ": a pipeline with crop_resize cannot also move each image in its own way");
  if (boxes != nullptr) boxes_ = *boxes;
  first_ = read_item(0);
  if (boxes != nullptr) check_boxes();
  count_ = boxes != nullptr ? boxes_.shape()[0] : first_.count.value_or(std::ssize(images.items()));
  require(count_ <= INT32_MAX, op, ": there are ", count_, " images, but at most ", INT32_MAX,
          " are allowed");
  check_counts();

  // One job serves all images of a tensor, unless they are moved in different ways.
  const bool splits = plans.varies() && first_.count.value_or(0) > 1;
  if (!splits) repeat_ = first_.count.value_or(1);
  const std::size_t pictures = splits ? count_ : images.items().size();
  std::vector<Outcome> outcomes(pictures);
  Picture picture = first_;
  for (std::size_t i = 0; i < pictures; ++i) {
    if (i > 0 && !splits) {
      add_picture(read_item(i), i, outcomes[i]);
      continue;
    }
    add_picture(picture, i, outcomes[i]);
    if (!splits) continue;
    require(outcomes[i].size == outcomes[0].size, op,
            ": the images of one tensor must stay of one size; give a list of them");
    for (fused::Plane& plane : std::span(picture.source.planes, picture.format.channels)) {
      plane.data += picture.step;
    }
  }

  const bool stacks =
      boxes != nullptr || first_.count || images.is_list() || groups_[0].recipe->adds_batch;
  output_.emplace(op, std::move(outcomes), stacks ? std::optional(count_) : std::nullopt, run.out);
  for (const Images::Item& item : images.items()) {
    for (const Tensor& tensor : tensors_of(item)) output_->check_apart(tensor);
  }
  if (boxes_) output_->check_apart(boxes_);
  choose_device();
  for (const Plans::Live& live : plans.live_arguments()) {
    for (const Tensor& tensor : live.tensors) {
      output_->check_apart(tensor);
      require(
          tensor.device() == device_ || (tensor.device().is_cpu() && !live.parameter->is_written),
          live.op, ": ", live.parameter->name, " is on ", tensor.device(), " but the work is on ",
          device_);
    }
  }
}

void Call::check_counts() const {
  for (const Plans::Live& live : plans_.live_arguments()) {
    const int64_t count = boxes_ && !live.is_for_boxes ? 1 : count_;
    require(live.count == count || (live.count == 1 && !live.parameter->is_written), live.op, ": ",
            live.parameter->name, " is for ", live.count, " images, but the call has ", count);
  }
}

Picture Call::read_item(std::size_t index) const {
  const char* op = plans_.name();
  Picture picture = read_picture(op, images_.items()[index], static_cast<int64_t>(index));
  // Only I420 and YV12 care, and other batches must not be split by it.
  const fused::Plane& bytes = picture.source.planes[0];
  picture.format.is_pitched =
      plans_.reads_i420(picture.format) && bytes.row != picture.size.width * bytes.column;
  require(index == 0 || picture.device == first_.device, op, ": image ", index, " is on ",
          picture.device, " but image 0 is on ", first_.device);
  require(!images_.is_list() || !picture.count, op, ": item ", index,
          " of the list is a batch; a list holds single images");
  return picture;
}

void Call::add_picture(const Picture& picture, std::size_t index, Outcome& outcome) {
  const auto number = static_cast<int64_t>(index);
  auto group = std::ranges::find_if(
      groups_, [&](const Group& g) { return g.recipe->input == picture.format; });
  if (group == groups_.end()) {
    group = groups_.insert(group, {plans_.recipe(picture.format, number)});
    group->jobs.resize(group->recipe->stages.size());
    if (index == 0) {
      group->pictures.reserve(images_.items().size());
      group->jobs[0].reserve(images_.items().size());
    }
  }
  group->pictures.push_back(index);
  Size size = picture.size;
  for (std::size_t stage = 0; stage < group->jobs.size(); ++stage) {
    // Later stages get their own sources when they run.
    fused::Job& job =
        group->jobs[stage].emplace_back(NewJob{picture.source, static_cast<int>(index)});
    lay_out(plans_.steps(), group->recipe->stages[stage], size, run_.seed, job);
    size = {job.x.size, job.y.size};
  }
  if (const std::optional<Color>& yuv = group->recipe->stages[0].packed_yuv) {
    group->jobs[0].back().source = unpack_yuv(*yuv, picture.source, picture.size);
  }
  outcome = {&group->recipe->output, size};
}

void Call::check_boxes() const {
  require(first_.count.value_or(1) == 1, "crop_resize: it takes one image, not a batch of ",
          first_.count.value_or(1));
  require(boxes_.rank() == 2 && boxes_.shape()[1] == 4, "crop_resize: the boxes have the shape ",
          boxes_.shape(), " but must be (N, 4)");
}

void Call::choose_device() {
  const char* op = plans_.name();
  const Device out = run_.out ? std::get<Tensor>(run_.out.items()[0]).device() : Device::cpu();
  device_ = run_.device.value_or(first_.device.is_cuda() ? first_.device : out);
  require(out.is_cpu() || out == device_, op, ": out is on ", out, " but the work is on ", device_);
  if (boxes_) {
    require(boxes_.device().is_cpu() || boxes_.device() == device_,
            "crop_resize: the boxes are on ", boxes_.device(), " but the work is on ", device_);
  }
}

std::vector<Tensor> Call::execute() {
  if (first_.device.is_cuda() && first_.device != device_) {
    // Across devices the input travels whole. The stream serves the GPU that does the work.
    std::vector<Images::Item> moved;
    for (const Images::Item& item : images_.items()) {
      std::visit([&](const auto& one) { moved.emplace_back(one.to(device_, run_.stream)); }, item);
    }
    const Images local = images_.is_list()
                             ? Images(std::move(moved))
                             : std::visit([](const auto& one) { return Images(one); }, moved[0]);
    return Call(plans_, local, boxes_ ? &boxes_ : nullptr, run_).execute();
  }
  core::Work work(device_, run_.stream);
  const bool all_on_gpu =
      first_.device.is_cuda() && output_->is_on(device_) && (!boxes_ || boxes_.device().is_cuda());
  require(!work.queue().capturing || all_on_gpu, plans_.name(),
          ": a CUDA graph can only capture calls whose input, boxes and out are on the GPU");
  if (boxes_) boxes_ = boxes_.to(device_, run_.stream);
  if (device_.is_cuda()) work.expect(images_.items().size() + 4);
  for (const Images::Item& item : images_.items()) {
    for (const Tensor& tensor : tensors_of(item)) work.use(tensor, Access::read);
  }
  if (boxes_) work.use(boxes_, Access::read);
  output_->prepare(work, run_.allocator);
  ops::Context context(work, run_, count_);
  for (Group& group : groups_) run_group(group, context);
  work.finish();
  return output_->deliver(run_.stream);
}

}  // namespace pixloom::pipeline
