#pragma once

#include <span>

#include "core/storage.hpp"
#include "fused/pass.hpp"

namespace pixloom::fused {

/// One pass over a batch: a job for each image, or one job that repeats.
struct Launch {
  const Pass& pass;
  std::span<Job> jobs;
  /// With one job: how often it runs, and the bytes from each image to the next.
  std::int64_t repeat = 1;
  std::int64_t source_step = 0;
  std::int64_t target_step = 0;
  /// With one job: a box for each repeat, in the memory of the device that does the work.
  std::optional<Boxes> boxes{};

  std::int64_t images() const { return std::ssize(jobs) * repeat; }
};

/// Runs the launch on the device of `work`, which has declared its memory. Changes the jobs.
void run(const Launch& launch, core::Work& work);

/// The samplers that the images need or, with boxes, may need. A GPU takes one launch for each.
std::vector<Sampler> samplers_of(const Launch& launch);

void run_on_cpu(const Launch& launch);
void run_on_cuda(const Launch& launch, core::Work& work);

/// What `run` calls for a GPU. Tests that replace the GPU back end replace this too.
using GpuRunner = void (*)(const Launch&, core::Work&);
void replace_gpu_runner(GpuRunner runner);

}  // namespace pixloom::fused
