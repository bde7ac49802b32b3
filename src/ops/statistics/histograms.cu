// The GPU's histograms, and the tables that equalise them.

#include "cuda/runtime.hpp"
#include "ops/each.cuh"
#include "ops/statistics/histograms.hpp"
#include "ops/statistics/walk.cuh"

namespace pixloom::ops {
namespace statistics {
namespace {

template <int C>
__global__ void __launch_bounds__(part_lanes, resident(C == 1 ? 4 : 3, part_lanes))
    count_bytes_kernel(const __grid_constant__ CountBytes job) {
  __shared__ ByteCounters<C> counters;
  const int task = job.parts.task_of(blockIdx.x);
  counters.clear();
  __syncthreads();
  counters.add(job.parts.part(task, blockIdx.x));
  __syncthreads();
  for (int bin = threadIdx.x; bin < C * byte_levels; bin += part_lanes) {
    const Count sum = counters.total(bin);
    if (sum != 0) atomicAdd(job.counts + int64_t{task} * C * byte_levels + bin, sum);
  }
}

// With `copies` of each counter in shared memory, or without any straight into the result. There a
// thread gathers equal neighbours first, lest a flat image queue up at one address.
template <class Bits, bool Shifts = false>
__global__ void __launch_bounds__(part_lanes)
    count_values_kernel(const __grid_constant__ CountValues job, int copies) {
  extern __shared__ uint32_t value_counters[];
  const PartList& parts = job.parts;
  const int bins = job.binning.bins;
  const int all = parts.channels * bins;
  const int task = parts.task_of(blockIdx.x);
  const int first = static_cast<int>(threadIdx.x) % parts.channels * bins;
  Count* const counts = job.counts + int64_t{task} * all;
  for (int i = threadIdx.x; i < all * copies; i += part_lanes) value_counters[i] = 0;
  __syncthreads();

  const int own = first * copies + (static_cast<int>(threadIdx.x) & (copies - 1));
  int last = 0;
  uint32_t run = 0;
  walk_values<Bits>(parts.part(task, blockIdx.x), parts.channels, [&](Bits bits, int /*pixel*/) {
    const int bin =
        Shifts ? job.binning.bin_of_word(bits) : job.binning.bin_of(number_of(parts.dtype, bits));
    if (bin == bins) return;
    if (copies > 0) {
      atomicAdd(value_counters + own + bin * copies, 1U);
      return;
    }
    if (bin != last && run != 0) atomicAdd(counts + first + last, Count{run});
    run = bin == last ? run + 1 : 1;
    last = bin;
  });
  if (run != 0) atomicAdd(counts + first + last, Count{run});
  __syncthreads();

  for (int bin = threadIdx.x; copies > 0 && bin < all; bin += part_lanes) {
    uint32_t sum = 0;
    for (int k = 0; k < copies; ++k)
      sum += value_counters[bin * copies + ((k + bin) & (copies - 1))];
    if (sum != 0) atomicAdd(counts + bin, Count{sum});
  }
}

__global__ void __launch_bounds__(byte_levels)
    equalizers_kernel(const __grid_constant__ MakeEqualizers job) {
  __shared__ Count first;
  __shared__ Count last;
  const int level = threadIdx.x;
  const Count own = job.counts[int64_t{blockIdx.x} * byte_levels + level];
  const auto [below, total] = block_sums(own);
  if (own != 0 && below == 0) first = own;
  if (own != 0 && below + own == total) last = own;
  __syncthreads();
  job.table_of(blockIdx.x)[level] = job.entry(level, below, own, first, last, total);
}

}  // namespace

void run_on_gpu(const CountBytes& job, cudaStream_t stream) {
  set_bytes(job.counts, 0, job.parts.slots() * byte_levels * sizeof(Count), stream);
  const auto kernel = with_channels(
      job.parts.channels, [](auto channels) { return &count_bytes_kernel<channels.value>; });
  kernel<<<job.parts.count, part_lanes, 0, stream>>>(job);
}

void run_on_gpu(const CountValues& job, cudaStream_t stream) {
  set_bytes(job.counts, 0, job.parts.slots() * job.binning.bins * sizeof(Count), stream);
  const int bytes = job.parts.channels * job.binning.bins * static_cast<int>(sizeof(uint32_t));
  int copies = warp_size;
  while (int64_t{copies} * bytes > shared_limit) copies /= 2;
  const int size = size_of(job.parts.dtype);
  const auto kernel = job.binning.shift >= 0 ? count_values_kernel<std::uint16_t, true>
                      : size == 2            ? count_values_kernel<std::uint16_t>
                      : size == 4            ? count_values_kernel<uint32_t>
                                             : count_values_kernel<uint64_t>;
  kernel<<<job.parts.count, part_lanes, copies * bytes, stream>>>(job, copies);
}

void run_on_gpu(const MakeEqualizers& job, cudaStream_t stream) {
  equalizers_kernel<<<job.tasks.count * job.channels, byte_levels, 0, stream>>>(job);
}

}  // namespace statistics

PIXLOOM_FOR_EACH(statistics::MergeLevels);

}  // namespace pixloom::ops
