// Runs the stages of a call's group: chooses the memory between them, and completes their passes.

#include <algorithm>

#include "fused/upload.hpp"
#include "pipeline/call.hpp"

namespace pixloom::pipeline {
namespace {

using Stage = Recipe::Stage;
using std::int64_t;

// Gives the jobs packed targets in new memory. Returns the bytes of one repeat.
int64_t allocate_targets(const fused::Launch& launch, bool planar, core::Work& work,
                         std::vector<core::StoragePtr>& kept) {
  const int64_t element = size_of(launch.pass.target_type);
  const int64_t pixel = element * launch.pass.target_channels;
  const auto bytes_of = [&](const fused::Job& job) {
    return core::round_up(pixel * job.x.size * job.y.size, 16);
  };
  double total = 0;  // exact up to far more than can be allocated
  for (const fused::Job& job : launch.jobs) total += static_cast<double>(bytes_of(job));
  const auto bytes =
      static_cast<int64_t>(std::min(total * static_cast<double>(launch.repeat), 0x1p56));
  auto* next = reinterpret_cast<std::uint8_t*>(kept.emplace_back(work.allocate(bytes))->data());
  for (fused::Job& job : launch.jobs) {
    const int64_t line = element * job.x.size;
    job.target = planar ? fused::Target{next, line, element, line * job.y.size}
                        : fused::Target{next, pixel * job.x.size, pixel, element};
    work.pad(reinterpret_cast<std::byte*>(next) + pixel * job.x.size * job.y.size, launch.repeat,
             static_cast<int64_t>(total));
    next += bytes_of(job);
  }
  return static_cast<int64_t>(total);
}

// Whether a routine can use this memory, and that of the images `step` apart, as it is.
bool suits(const Stage& routine, const fused::Source& memory, int64_t step, DType dtype,
           int channels) {
  const int size = size_of(dtype);
  const auto is_dense = [&](const fused::Plane& plane) {
    return (reinterpret_cast<std::intptr_t>(plane.data) | plane.row | step) % size == 0 &&
           (!routine.is_planar || plane.column == size);
  };
  return std::all_of(memory.planes, memory.planes + channels, is_dense) &&
         (routine.is_planar || memory.is_interleaved(channels, size));
}

// A task for each image of the launch, or for each of its planes.
std::vector<ops::Task> tasks_of(const fused::Launch& launch, int planes) {
  std::vector<ops::Task> tasks;
  tasks.reserve(launch.images() * planes);
  for (fused::Job job : launch.jobs) {
    for (int64_t i = 0; i < launch.repeat; ++i) {
      for (int c = 0; c < planes; ++c) {
        const fused::Plane& from = job.source.planes[c];
        const fused::Target& to = job.target;
        tasks.push_back(
            {{const_cast<std::uint8_t*>(from.data), from.row, job.x.table.in, job.y.table.in},
             {to.data + c * to.channel, to.row, job.x.table.out, job.y.table.out},
             job.image,
             c});
      }
      job.advance(1, launch.source_step, launch.target_step);
    }
  }
  return tasks;
}

void run_stage(const Stage& stage, const fused::Launch& launch, ops::Context& context) {
  const int channels = stage.pass.source_channels;
  if (stage.routine) {
    const std::vector<ops::Task> tasks = tasks_of(launch, stage.is_planar ? channels : 1);
    context.launching([&] { stage.routine->run(tasks, stage.is_planar ? 1 : channels, context); });
    return;
  }
  if (stage.op_binders.empty() && !stage.warp_binder) return fused::run(launch, context.work());
  fused::Pass pass = stage.pass;
  context.launching([&] {
    for (pixel::Program* program : {&pass.before, &pass.after}) {
      for (pixel::Op& op : std::span(program->ops, program->count)) {
        if (op.slot >= 0) stage.op_binders[op.slot](op, context);
      }
    }
    if (stage.warp_binder) stage.warp_binder(pass, tasks_of(launch, 1), context);
  });
  fused::run(
      {pass, launch.jobs, launch.repeat, launch.source_step, launch.target_step, launch.boxes},
      context.work());
}

}  // namespace

fused::Launch Call::launch_of(Group& group, std::size_t stage) const {
  const std::vector<Stage>& stages = group.recipe->stages;
  fused::Launch launch{.pass = stages[stage].pass, .jobs = group.jobs[stage], .repeat = repeat_};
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

bool Call::is_left_out(const Group& group, std::size_t index) const {
  const std::vector<Stage>& stages = group.recipe->stages;
  if (stages.size() == 1 || !stages[index].only_copies()) return false;
  const DType dtype = stages[index].pass.source_type;
  const int channels = stages[index].pass.source_channels;
  if (index == 0) {
    return stages[1].routine && std::ranges::all_of(group.jobs[0], [&](const fused::Job& job) {
             return suits(stages[1], job.source, first_.step, dtype, channels);
           });
  }
  const Stage& before = stages[index - 1];
  if (!before.routine || before.only_measures) return false;
  if (index + 1 < stages.size()) {
    return stages[index + 1].routine && before.is_planar == stages[index + 1].is_planar;
  }
  return std::ranges::all_of(group.pictures, [&](std::size_t picture) {
    const auto [target, step] = output_->foresee(picture, device_);
    return suits(before, source_of(target, channels), step, dtype, channels);
  });
}

void Call::run_group(Group& group, ops::Context& context) {
  const std::vector<Stage>& stages = group.recipe->stages;
  const std::size_t last = stages.size() - (is_left_out(group, stages.size() - 1) ? 2 : 1);
  std::vector<core::StoragePtr> intermediates;
  // The stages in front of the boxes work on one image.
  ops::Context one_image(context.work(), run_, 1);
  bool awaits_boxes = plans_.takes_boxes();
  bool wrote = false;
  int64_t step = 0;
  for (std::size_t index = 0; index <= last; ++index) {
    const Stage& stage = stages[index];
    const bool left_out = is_left_out(group, index);
    awaits_boxes = awaits_boxes && !stage.box_format;
    fused::Launch launch = launch_of(group, index);
    if (index > 0 && !launch.boxes) launch.source_step = step;
    for (std::size_t i = 0; index > 0 && i < launch.jobs.size(); ++i) {
      const fused::Job& earlier = group.jobs[index - 1][i];
      const fused::Source pixels =
          wrote ? source_of(earlier.target, stages[index - 1].pass.target_channels)
                : earlier.source;
      launch.jobs[i].source =
          stage.packed_yuv ? unpack_yuv(*stage.packed_yuv, pixels, {earlier.x.size, earlier.y.size})
                           : pixels;
    }
    if (index == 0 && first_.device.is_cpu() && device_.is_cuda()) {
      fused::upload_sources(launch, context.work());
    }
    wrote = !left_out && !stage.only_measures;
    if (index == last) {
      output_->aim(launch.jobs, group.pictures);
      launch.target_step = output_->step();
    } else if (wrote) {
      const bool planar = stage.routine ? stage.is_planar : stages[index + 1].is_planar;
      launch.target_step = allocate_targets(launch, planar, context.work(), intermediates);
    }
    step = wrote ? launch.target_step : launch.source_step;
    if (!left_out && launch.images() > 0)
      run_stage(stage, launch, awaits_boxes ? one_image : context);
    if (intermediates.size() > 1) intermediates.erase(intermediates.begin());
  }
}

}  // namespace pixloom::pipeline
