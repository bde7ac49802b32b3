// Chooses the kernel for each sampler of a launch, and gets the jobs and tables to it.

#include <algorithm>

#include "cuda/runtime.hpp"
#include "fused/cuda/kernels.hpp"
#include "fused/cuda/table_cache.hpp"
#include "fused/launch.hpp"
#include "fused/resample.hpp"

namespace pixloom::fused {
namespace {

using std::int64_t;

// No box of the image has more taps than this.
int most_taps(const Pass& pass, const pixel::Table& whole) {
  const pixel::Table plain{.kernel = kernel_of(pass, pass.filter),
                           .coding = pixel::Coding::real,
                           .in = whole.in,
                           .out = whole.out};
  return std::max(plain.taps(), 2);
}

// The strides and addresses of all jobs, ORed together: one test at the end then serves them all.
class Strides {
 public:
  explicit Strides(const Launch& launch)
      : source_(launch.source_step), target_(launch.target_step) {}

  void add(const Job& job) {
    for (const Plane& plane : job.source.planes) {
      rows_ |= plane.row;
      source_ |= reinterpret_cast<std::intptr_t>(plane.data) | plane.row | plane.column;
    }
    const Target& target = job.target;
    rows_ |= target.row;
    target_ |=
        reinterpret_cast<std::intptr_t>(target.data) | target.row | target.column | target.channel;
  }

  bool suit_tuned_kernels(const Pass& pass) const {
    return rows_ >= 0 && rows_ < INT32_MAX && (source_ & (size_of(pass.source_type) - 1)) == 0 &&
           (target_ & (size_of(pass.target_type) - 1)) == 0;
  }

 private:
  int64_t rows_ = 0;
  int64_t source_;
  int64_t target_;
};

bool launch_tuned(const Pass& pass, gpu::Batch& batch, const gpu::Survey& survey,
                  cudaStream_t stream) {
  if (batch.sampler == Sampler::none && !(pass.has_border && pass.border == Border::constant) &&
      gpu::launch_pixels(pass, batch, survey, stream)) {
    return true;
  }
  if (pass.has_border ||
      (pass.shortcut.form == pixel::Shortcut::Form::none && !pass.after.is_plain())) {
    return false;
  }
  if (is_tall(batch.sampler)) return false;
  if (pass.warps) {
    return gpu::launch_warp(pass, batch, survey, stream) ||
           gpu::launch_warp_values(pass, batch, survey, stream);
  }
  if (pass.source_type != DType::uint8) return gpu::launch_values(pass, batch, survey, stream);
  return gpu::launch_slide(pass, batch, survey, stream) ||
         gpu::launch_gather(pass, batch, survey, stream) ||
         gpu::launch_bands(pass, batch, survey, stream) ||
         gpu::launch_cells(pass, batch, survey, stream) ||
         gpu::launch_taps(pass, batch, survey, stream);
}

// What only `launch_pixels` asks.
void survey_rows(const Pass& pass, const Job& job, gpu::Survey& survey) {
  for (const Axis* axis : {&job.x, &job.y}) {
    survey.fills = survey.fills || !axis->place.holds(0) || !axis->place.holds(axis->size - 1);
  }
  const int starts_odd = job.x.place.step == job.x.view.step ? 0 : 1;
  survey.pairs_chroma = survey.pairs_chroma && survey.semi_planar && pass.chroma_shift == 1 &&
                        (job.x.view.inner(job.x.place.inner(0)) & 1) == starts_odd;
}

bool is_semi_planar(const Pass& pass, const Plane* planes) {
  return pass.is_yuv && pass.source_type == DType::uint8 && planes[0].column == 1 &&
         planes[1].column == 2 && planes[2].column == 2 && planes[1].row == planes[2].row &&
         std::abs(planes[1].data - planes[2].data) == 1;
}

// One table for each channel, and for each image if an operation differs between them.
void make_lookup(const Pass& pass, gpu::Batch& batch, core::Work& work) {
  const bool differs =
      std::any_of(pass.after.ops, pass.after.ops + pass.after.count,
                  [](const pixel::Op& op) { return op.each != nullptr || op.table_step != 0; });
  const int words = 256 * pass.target_channels;
  const int64_t count = differs ? batch.images : 1;
  batch.lookup = reinterpret_cast<const unsigned*>(work.allocate(count * words * 4)->data());
  batch.lookup_step = differs ? words : 0;
  gpu::launch_lookup(pass, batch, count, work.queue().handle);
}

void launch_sampler(const Launch& launch, gpu::Batch& batch, const core::Queue& queue) {
  const Pass& pass = launch.pass;
  gpu::Survey survey{.multiprocessors = cuda::multiprocessors(queue.device)};
  survey.column = launch.jobs[0].source.planes[0].column;
  Strides strides(launch);
  const int source_size = size_of(pass.source_type);
  const int size = size_of(pass.target_type);
  for (const Job& job : launch.jobs) {
    if (job.sampler != batch.sampler && !launch.boxes) continue;
    const auto taps = [&](const Axis& axis) {
      return launch.boxes ? most_taps(pass, axis.table) : axis.stride - pixel::Table::header;
    };
    survey.width = std::max(survey.width, job.x.size);
    survey.height = std::max(survey.height, job.y.size);
    survey.taps_x = std::max(survey.taps_x, taps(job.x));
    survey.taps_y = std::max(survey.taps_y, taps(job.y));
    survey.ratio_x = std::max(survey.ratio_x, job.x.table.ratio());
    survey.ratio_y = std::max(survey.ratio_y, job.y.table.ratio());
    survey.most_inputs = std::max({survey.most_inputs, job.x.table.in, job.y.table.in});
    survey.skips_rows =
        survey.skips_rows || job.y.table.in > int64_t{taps(job.y)} * job.y.table.out;
    survey.interleaved = survey.interleaved && !pass.is_yuv &&
                         job.source.is_interleaved(pass.source_channels, source_size);
    survey.semi_planar = survey.semi_planar && is_semi_planar(pass, job.source.planes);
    survey.planar_target = survey.planar_target && job.target.column == size;
    survey.interleaved_target = survey.interleaved_target &&
                                job.target.column == size * pass.target_channels &&
                                (job.target.channel == size || pass.target_channels == 1);
    if (batch.sampler == Sampler::none) survey_rows(pass, job, survey);
    // The planes of an interleaved source agree with each other.
    for (int c = 0; c < (survey.interleaved ? 1 : pass.source_channels); ++c) {
      if (job.source.planes[c].column != survey.column || pass.is_yuv) survey.column = 0;
    }
    survey.mirrors = survey.mirrors || job.x.view.step < 0;
    survey.least_columns = std::min(survey.least_columns, job.x.view.count);
    strides.add(job);
  }
  const bool tuned = pass.before.count == 0 && !pass.keeps_yuv && strides.suit_tuned_kernels(pass);
  if (!tuned || !launch_tuned(pass, batch, survey, queue.handle)) {
    gpu::launch_general(pass, batch, survey, queue.handle);
  }
  cuda::check(cudaGetLastError(), "launch a pass");
}

const Job* make_box_jobs(const Launch& launch, const Boxes& boxes, const gpu::Batch& batch,
                         core::Work& work) {
  const auto words = [&](const Axis& axis) {
    const int64_t stride = pixel::Table::header + most_taps(launch.pass, axis.table);
    return core::round_up(stride * axis.table.out, 4);
  };
  gpu::BoxRoom room{.x_words = words(batch.job.x), .y_words = words(batch.job.y)};
  const int64_t table_bytes = launch.repeat * (room.x_words + room.y_words) * 4;
  std::byte* block = work.allocate(table_bytes + launch.repeat * int64_t{sizeof(Job)})->data();
  room.words = reinterpret_cast<int*>(block);
  room.jobs = reinterpret_cast<Job*>(block + table_bytes);
  work.pad_structs(room.jobs, launch.repeat * int64_t{sizeof(Job)});
  gpu::launch_boxes(launch.pass, batch, boxes, room, work.queue().handle);
  cuda::check(cudaGetLastError(), "launch the planning of boxes");
  return room.jobs;
}

}  // namespace

void run_on_cuda(const Launch& launch, core::Work& work) {
  const cuda::Scope scope(work.device());
  if (launch.pass.resizes && !launch.boxes) gpu::bind_tables(launch, work);
  gpu::Batch batch{.job = launch.jobs[0],
                   .source_step = launch.source_step,
                   .target_step = launch.target_step,
                   .images = launch.images()};
  if (launch.boxes) {
    batch.jobs = make_box_jobs(launch, *launch.boxes, batch, work);
  } else if (launch.jobs.size() > 1) {
    batch.jobs = reinterpret_cast<const Job*>(gpu::send(std::as_bytes(launch.jobs), work));
  }
  if (batch.jobs != nullptr) batch.source_step = batch.target_step = 0;
  if (launch.pass.shortcut.form == pixel::Shortcut::Form::table)
    make_lookup(launch.pass, batch, work);
  for (const Sampler sampler : samplers_of(launch)) {
    batch.sampler = sampler;
    launch_sampler(launch, batch, work.queue());
  }
}

}  // namespace pixloom::fused
