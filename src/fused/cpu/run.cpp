#include "cpu/threads.hpp"
#include "fused/evaluate.hpp"
#include "fused/launch.hpp"
#include "fused/resample.hpp"
#include "fused/tables.hpp"

namespace pixloom::fused {

void run_on_cpu(const Launch& launch) {
  cpu::parallel_for(launch.images(), [&](std::int64_t i) {
    const std::int64_t repeat = i % launch.repeat;
    Job job = launch.jobs[i / launch.repeat];
    job.advance(repeat * launch.source_step, repeat * launch.target_step);
    if (launch.boxes) apply_box(launch.pass, *launch.boxes, i, job);
    TableWords x_words;
    TableWords y_words;
    if (job.sampler != Sampler::none) {
      x_words = bind_host_table(job.x);
      y_words = bind_host_table(job.y);
    }
    with_sampler(job.sampler, [&](auto sampler) {
      for (int y = 0; y < job.y.size; ++y) {
        for (int x = 0; x < job.x.size; ++x) evaluate<sampler.value>(launch.pass, job, x, y);
      }
    });
  });
}

}  // namespace pixloom::fused
