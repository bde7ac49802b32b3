#include "fused/launch.hpp"

#include <algorithm>

#include "fused/resample.hpp"

namespace pixloom::fused {
namespace {

std::atomic<GpuRunner> gpu_runner = nullptr;

}  // namespace

std::vector<Sampler> samplers_of(const Launch& launch) {
  std::vector<Sampler> samplers;
  const auto add = [&](Sampler sampler) {
    if (std::ranges::count(samplers, sampler) == 0) samplers.push_back(sampler);
  };
  for (const Job& job : launch.jobs) add(job.sampler);
  if (!launch.boxes || launch.pass.sample_type != DType::uint8) return samplers;
  // What `choose_sampler` can make of a smaller input.
  const Pass& pass = launch.pass;
  const pixel::Table& rows = launch.jobs[0].y.table;
  if (pass.filter == Filter::area) {
    for (const Sampler sampler : {Sampler::linear, Sampler::block, Sampler::real}) add(sampler);
  } else if (pass.filter == Filter::linear && is_opencv(pass.like)) {
    add(Sampler::linear);
    if (pass.sample_channels == 2) add(Sampler::block);
  } else if (pass.like == Like::pillow && !is_nearest(pass.filter)) {
    add(Sampler::antialias);
    if (rows.in > std::max(rows.out, 100)) add(Sampler::antialias_tall);
  }
  return samplers;
}

void replace_gpu_runner(GpuRunner runner) { gpu_runner = runner; }

void run(const Launch& launch, core::Work& work) {
  if (launch.images() == 0) return;
  if (work.device().is_cpu()) {
    run_on_cpu(launch);
  } else if (const GpuRunner other = gpu_runner) {
    other(launch, work);
  } else {
    run_on_cuda(launch, work);
  }
}

}  // namespace pixloom::fused
