#include "fused/launch.hpp"

#include <algorithm>

#include "fused/resample.hpp"
#include "pixel/any_type.hpp"

namespace pixloom::fused {
namespace {

std::atomic<GpuRunner> gpu_runner = nullptr;

// A pass on a type that float32 cannot hold only moves pixels. So each four bytes of an element
// travel as the bits of a float32, in a run of their own.
void run_wide(const Launch& launch, core::Work& work) {
  const DType dtype = launch.pass.source_type;
  for (int offset = 0; offset < size_of(dtype); offset += 4) {
    Pass pass = launch.pass;
    pass.source_type = pass.sample_type = pass.target_type = DType::float32;
    const auto carry = [&](Pixel& pixel) {
      for (float& value : pixel.v) {
        const auto bits =
            static_cast<std::uint32_t>(pixel::nearest_bits(dtype, value) >> 8 * offset);
        value = pixel::bits_as<float>(bits);
      }
    };
    for (Pixel* fill : {&pass.border_fill, &pass.warp_fill, &pass.fill}) carry(*fill);
    for (pixel::Program* program : {&pass.before, &pass.after}) {
      for (pixel::Op& op : std::span(program->ops, program->count)) carry(op.a);
    }
    std::vector<Job> jobs(launch.jobs.begin(), launch.jobs.end());
    for (Job& job : jobs) {
      const int image = job.image;
      job.advance(offset, 1, 1);
      job.image = image;
    }
    run({pass, jobs, launch.repeat, launch.source_step, launch.target_step}, work);
  }
}

}  // namespace

std::vector<Sampler> samplers_of(const Launch& launch) {
  std::vector<Sampler> samplers;
  const auto add = [&](Sampler sampler) {
    if (std::ranges::count(samplers, sampler) == 0) samplers.push_back(sampler);
  };
  for (const Job& job : launch.jobs) add(job.sampler);
  if (!launch.boxes) return samplers;
  // What `choose_sampler` can make of a smaller input.
  const Pass& pass = launch.pass;
  const pixel::Table& rows = launch.jobs[0].y.table;
  const bool bytes = pass.sample_type == DType::uint8;
  if (bytes && pass.filter == Filter::area) {
    for (const Sampler sampler : {Sampler::linear, Sampler::block, Sampler::real}) add(sampler);
  } else if (bytes && pass.filter == Filter::linear && is_opencv(pass.like)) {
    add(Sampler::linear);
    if (pass.sample_channels == 2) add(Sampler::block);
  } else if (pass.like == Like::pillow && !is_nearest(pass.filter)) {
    add(bytes ? Sampler::antialias : Sampler::real);
    if (rows.in > std::max(rows.out, 100) && !pixel::is_float(pass.sample_type)) {
      add(bytes ? Sampler::antialias_tall : Sampler::real_tall);
    }
  }
  return samplers;
}

void replace_gpu_runner(GpuRunner runner) { gpu_runner = runner; }

void run(const Launch& launch, core::Work& work) {
  if (launch.images() == 0) return;
  if (!pixel::is_pixel_type(launch.pass.source_type)) {
    run_wide(launch, work);
  } else if (work.device().is_cpu()) {
    run_on_cpu(launch);
  } else if (const GpuRunner other = gpu_runner) {
    other(launch, work);
  } else {
    run_on_cuda(launch, work);
  }
}

}  // namespace pixloom::fused
