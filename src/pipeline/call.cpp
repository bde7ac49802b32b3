#include "pipeline/call.hpp"

#include <algorithm>

#include "core/check.hpp"
#include "core/fork_mutex.hpp"
#include "fused/upload.hpp"
#include "pipeline/fields.hpp"

namespace pixloom::pipeline {
namespace {

using core::Access;
using core::require;
using std::int64_t;

// Gives the jobs packed targets in new memory. Returns the bytes of one repeat.
int64_t allocate_targets(const fused::Launch& launch, core::Work& work,
                         std::vector<core::StoragePtr>& kept) {
  const int element = size_of(launch.pass.target_type);
  const int64_t pixel = int64_t{element} * launch.pass.target_channels;
  const auto bytes_of = [&](const fused::Job& job) {
    return core::round_up(pixel * job.x.size * job.y.size, 16);
  };
  double total = 0;  // exact up to far more than can be allocated
  for (const fused::Job& job : launch.jobs) total += static_cast<double>(bytes_of(job));
  const auto bytes =
      static_cast<int64_t>(std::min(total * static_cast<double>(launch.repeat), 0x1p56));
  auto* next = reinterpret_cast<std::uint8_t*>(kept.emplace_back(work.allocate(bytes))->data());
  for (fused::Job& job : launch.jobs) {
    job.target = {next, pixel * job.x.size, pixel, element};
    next += bytes_of(job);
  }
  return static_cast<int64_t>(total);
}

}  // namespace

const char* Plans::name() const { return steps_.size() == 1 ? step_name(steps_[0]) : "pipeline"; }

bool Plans::takes_boxes() const {
  return std::ranges::any_of(
      steps_, [](const Step& step) { return std::holds_alternative<CropResize>(step); });
}

bool Plans::reads_i420(const Format& format) const {
  const auto* first = steps_.empty() ? nullptr : std::get_if<ConvertColor>(steps_.data());
  return first != nullptr && !format.is_yuv_image &&
         (first->source ? first->source : format.color) == Color::i420;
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

  std::vector<Outcome> outcomes;
  outcomes.reserve(images.items().size());
  for (std::size_t i = 0; i < images.items().size(); ++i) outcomes.push_back(add_picture(i));

  std::optional<int64_t> count = first_.count;
  if (boxes != nullptr) {
    boxes_ = *boxes;
    check_boxes();
    count = boxes_.shape()[0];
  } else if (images.is_list() || (!count && groups_[0].recipe->adds_batch)) {
    count = std::ssize(outcomes);
  }
  output_.emplace(op, std::move(outcomes), count, run.out);
  for (const Images::Item& item : images.items()) {
    for (const Tensor& tensor : tensors_of(item)) output_->check_apart(tensor);
  }
  if (boxes_) output_->check_apart(boxes_);
  choose_device();
}

Outcome Call::add_picture(std::size_t index) {
  const char* op = plans_.name();
  const auto number = static_cast<int64_t>(index);
  Picture picture = read_picture(op, images_.items()[index], number);
  // Only I420 cares, and other batches must not be split by it.
  const fused::Plane& bytes = picture.source.planes[0];
  picture.format.is_pitched =
      plans_.reads_i420(picture.format) && bytes.row != picture.size.width * bytes.column;
  if (index == 0) first_ = picture;
  require(picture.device == first_.device, op, ": image ", index, " is on ", picture.device,
          " but image 0 is on ", first_.device);
  require(!images_.is_list() || !picture.count, op, ": item ", index,
          " of the list is a batch; a list holds single images");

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
    fused::Job& job = group->jobs[stage].emplace_back();
    lay_out(plans_.steps(), *group->recipe, stage, size, number, job);
    size = {job.x.size, job.y.size};
  }
  const std::optional<Color> yuv = group->recipe->stages[0].packed_yuv;
  group->jobs[0].back().source =
      yuv ? unpack_yuv(*yuv, picture.source, picture.size) : picture.source;
  return {&group->recipe->output, size};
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

fused::Launch Call::launch_of(Group& group, std::size_t stage) const {
  const std::vector<Recipe::Stage>& stages = group.recipe->stages;
  fused::Launch launch{
      .pass = stages[stage].pass, .jobs = group.jobs[stage], .repeat = first_.count.value_or(1)};
  if (stage == 0) launch.source_step = first_.step;
  for (std::size_t i = 0; i <= stage; ++i) {
    if (stages[i].box_format) launch.repeat = boxes_.shape()[0];
  }
  if (const auto format = stages[stage].box_format) {
    launch.boxes = {static_cast<const std::uint8_t*>(boxes_.address()), boxes_.strides()[0],
                    boxes_.strides()[1], boxes_.dtype(), *format};
    launch.source_step = 0;
  }
  return launch;
}

void Call::run_group(Group& group, core::Work& work) {
  const std::vector<Recipe::Stage>& stages = group.recipe->stages;
  std::vector<core::StoragePtr> intermediates;
  int64_t written_step = 0;
  for (std::size_t stage = 0; stage < stages.size(); ++stage) {
    fused::Launch launch = launch_of(group, stage);
    if (stage > 0 && !launch.boxes) launch.source_step = written_step;
    for (std::size_t i = 0; stage > 0 && i < launch.jobs.size(); ++i) {
      const fused::Job& writer = group.jobs[stage - 1][i];
      const fused::Source written =
          source_of(writer.target, stages[stage - 1].pass.target_channels);
      const std::optional<Color> yuv = stages[stage].packed_yuv;
      launch.jobs[i].source =
          yuv ? unpack_yuv(*yuv, written, {writer.x.size, writer.y.size}) : written;
    }
    if (stage == 0 && first_.device.is_cpu() && device_.is_cuda())
      fused::upload_sources(launch, work);
    if (stage + 1 < stages.size()) {
      launch.target_step = written_step = allocate_targets(launch, work, intermediates);
    } else {
      for (std::size_t i = 0; i < launch.jobs.size(); ++i)
        launch.jobs[i].target = output_->target(group.pictures[i]);
      launch.target_step = output_->step();
    }
    fused::run(launch, work);
    if (intermediates.size() > 1) intermediates.erase(intermediates.begin());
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
  for (Group& group : groups_) run_group(group, work);
  work.finish();
  return output_->deliver(run_.stream);
}

}  // namespace pixloom::pipeline
