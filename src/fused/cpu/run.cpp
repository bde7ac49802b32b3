// Cuts a launch into strips of rows and spreads them over the threads.

#include <algorithm>
#include <pixloom/runtime.hpp>

#include "cpu/targets.hpp"
#include "cpu/threads.hpp"
#include "fused/cpu/recent.hpp"
#include "fused/cpu/strip.hpp"
#include "fused/evaluate.hpp"
#include "fused/launch.hpp"
#include "fused/resample.hpp"
#include "fused/shortcut.hpp"

namespace pixloom::fused {
namespace {

using std::int64_t;

// Below this many pixels, waking another thread costs more than it saves.
constexpr int64_t least_strip_cost = 1 << 16;
// A result larger than this has left the cache by the time it is read.
constexpr int64_t least_streamed_bytes = 16 << 20;

// In pixels read and written.
int64_t cost_of(const Job& job) {
  return int64_t{job.x.table.in} * job.y.table.in / 2 + int64_t{job.x.size} * job.y.size;
}

// The pass with the constants of one image.
Pass pass_of(Pass pass, int image) {
  for (pixel::Program* program : {&pass.before, &pass.after}) {
    for (pixel::Op& op : std::span(program->ops, program->count)) op = op.of(image);
  }
  if (pass.sample_type == DType::uint8) {
    pass.shortcut = find_shortcut(pass.after, pass.target_channels, pass.target_type);
  }
  return pass;
}

TableWords bind(Axis& axis) {
  TableWords words =
      simd::find_recent(axis.table, key_of(axis.table), [&] { return bind_host_table(axis); });
  axis.stride = axis.table.stride();
  axis.words = words->data();
  return words;
}

void run_rows(const Pass& pass, Job& job, Span rows, bool streams) {
  const bool has_tables = pass.resizes;
  const TableWords x_words = has_tables ? bind(job.x) : nullptr;
  const TableWords y_words = has_tables ? bind(job.y) : nullptr;
  if (!cpu::use_reference() && simd::can_run(pass, job)) {
    simd::run_strip(pass, job, rows, streams);
    return;
  }
  with_sampler(job.sampler, [&](auto sampler) {
    for (int y = rows.begin; y < rows.end; ++y) {
      for (int x = 0; x < job.x.size; ++x) evaluate<sampler.value>(pass, job, x, y);
    }
  });
}

}  // namespace

void run_on_cpu(const Launch& launch) {
  const Pass& pass = launch.pass;
  double cost = 0;
  int64_t pixels = 0;
  for (const Job& job : launch.jobs) {
    cost += static_cast<double>(cost_of(job)) * static_cast<double>(launch.repeat);
    pixels += int64_t{job.x.size} * job.y.size * launch.repeat;
  }
  const bool streams =
      pixels * pass.target_channels * size_of(pass.target_type) >= least_streamed_bytes;

  // Neighbouring strips filter some rows twice, so there are only enough to keep the threads level.
  const int threads = num_threads();
  const double strip_cost =
      std::max<double>(cost / (threads == 1 ? 1 : 4 * threads), least_strip_cost);
  std::vector<int64_t> starts{0};  // the first strip of each job
  for (const Job& job : launch.jobs) {
    const auto wanted = std::llround(static_cast<double>(cost_of(job)) / strip_cost);
    starts.push_back(starts.back() + std::clamp<int64_t>(wanted, 1, core::ceil_div(job.y.size, 8)));
  }

  const bool is_plain = pass.before.is_plain() && pass.after.is_plain();
  cpu::parallel_for(starts.back() * launch.repeat, [&](int64_t task) {
    const int64_t repeat = task / starts.back();
    const auto next = std::ranges::upper_bound(starts, task % starts.back());
    const int64_t strips = *next - *std::prev(next);
    const int64_t strip = task % starts.back() - *std::prev(next);
    Job job = launch.jobs[next - starts.begin() - 1];
    job.advance(repeat, launch.source_step, launch.target_step);
    if (launch.boxes) apply_box(pass, *launch.boxes, repeat, job);
    const auto row = [&](int64_t index) { return static_cast<int>(job.y.size * index / strips); };
    const Span rows{row(strip), row(strip + 1)};
    if (is_plain) return run_rows(pass, job, rows, streams);
    run_rows(pass_of(pass, job.image), job, rows, streams);
  });
}

}  // namespace pixloom::fused
