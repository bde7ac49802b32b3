#include <algorithm>

#include "cuda/copies.cuh"
#include "cuda/together.cuh"
#include "ops/context.hpp"
#include "ops/matching/fit.hpp"

namespace pixloom::ops::matching {
namespace {

using namespace cuda;

/// What the kernels hand on about a set.
struct Progress {
  Score best[max_rounds];
  int links;
};

// Lists the usable links, and marks them in `inliers`.
__global__ void __launch_bounds__(max_threads)
    gather_kernel(const __grid_constant__ Fit fit, Link* links, Progress* progress) {
  const int64_t set = blockIdx.x;
  const int most = fit.pairs.count.most;
  const int given = fit.pairs.count[set];
  int total = 0;
  for (int first = 0; first < most; first += max_threads) {
    const int i = first + threadIdx.x;
    Link link{};
    const bool is_usable = i < given && fit.read(set, i, link);
    const int place = block_compact(is_usable, total);
    if (is_usable) links[set * most + place] = link;
    if (i < most) fit.inliers[set * most + i] = is_usable ? 1 : 0;
  }
  if (threadIdx.x < max_rounds) progress[set].best[threadIdx.x] = 0;
  if (threadIdx.x == 0) progress[set].links = total;
}

// The best of the rounds that end at or before sample `end`. Returns whether the search is over.
__device__ bool replay(const Fit& fit, const Progress& progress, int end, Score& best) {
  best = 0;
  if (fit.iterations == 0 || progress.links < 4) return true;
  for (int round = 0; first_round << round <= end; ++round) {
    best = pixel::max(best, progress.best[round]);
    if (fit.ends_after(round, best, progress.links)) return true;
  }
  return false;
}

constexpr int score_warps = 4;

// A block scores 32 samples at a time, one in each lane, and its warps share out the links.
__global__ void __launch_bounds__(32 * score_warps)
    score_kernel(const __grid_constant__ Fit fit, const Link* __restrict__ links,
                 Progress* progress, int begin, int end) {
  constexpr int tile_links = 1024;
  __shared__ Link tile[tile_links];
  __shared__ float matrices[9][32];
  __shared__ int counts[score_warps][32];
  const int64_t set = grid_image();
  if (set >= fit.sets) return;
  Score best;
  if (replay(fit, progress[set], begin, best)) return;
  links += set * fit.pairs.count.most;
  const int count = progress[set].links;
  const int lane = threadIdx.x % 32;
  const int warp = threadIdx.x / 32;

  for (int sample = begin + blockIdx.x * 32 + lane; sample - lane < end; sample += gridDim.x * 32) {
    Gate gate({}, fit.squared_threshold);
    if (warp == 0) {
      gate = Gate(fit.draw(links, count, sample), fit.squared_threshold);
#pragma unroll
      for (int i = 0; i < 9; ++i) matrices[i][lane] = gate.m[i];
    }
    int inliers = 0;
    for (int first = 0; first < count; first += tile_links) {
      const int size = min(tile_links, count - first);
      if (first > 0) __syncthreads();
      for (int i = threadIdx.x; i < size; i += 32 * score_warps) {
        copy_to(copy_target(tile + i), links + first + i);
      }
      finish_copies();
      __syncthreads();
#pragma unroll
      for (int i = 0; i < 9; ++i) gate.m[i] = matrices[i][lane];
#pragma unroll 4
      for (int i = warp; i < size; i += score_warps) inliers += gate.fits(tile[i]) ? 1 : 0;
    }
    counts[warp][lane] = inliers;
    __syncthreads();
    if (warp != 0) continue;

    for (int i = 1; i < score_warps; ++i) inliers += counts[i][lane];
    best = warp_max<Score>(sample < end ? score_of(sample, inliers) : 0);
    const int round = 32 - __clz(sample / first_round);
    if (lane == 0) atomicMax(&progress[set].best[round], best);
  }
}

// Adds up terms over a set's links with a whole block, which gets the same sums in each thread.
struct BlockSum {
  // The padding spreads the groups of different sums over the banks.
  using Partial = double[Equations::count][sum_lanes + sum_groups];

  const Link* links;
  int count;
  Partial& partial;
  double* sums;

  template <class Terms>
  __device__ __forceinline__ const double* operator()(const Terms& terms) const {
    double own[Terms::count] = {};
    int i = threadIdx.x;
    for (Link next = i < count ? links[i] : Link{}; i < count;) {
      const Link link = next;
      i += sum_lanes;
      if (i < count) next = links[i];
      terms(link, [&](int sum, double term) { own[sum] += term; });
    }
#pragma unroll
    for (int sum = 0; sum < Terms::count; ++sum) partial[sum][threadIdx.x] = own[sum];
    __syncthreads();
    const int sum = min(static_cast<int>(threadIdx.x / sum_groups), Terms::count - 1);
    double total = 0;
#pragma unroll 8
    for (int lane = 0; lane < sum_lanes; lane += sum_groups) {
      total += partial[sum][lane + threadIdx.x % sum_groups];
    }
    total += __shfl_xor_sync(whole_warp, total, 1);
    total += __shfl_xor_sync(whole_warp, total, 2);
    if (static_cast<int>(threadIdx.x) == sum * sum_groups) sums[sum] = total;
    __syncthreads();
    return sums;
  }
};

// A block takes a set. All its threads solve the same equations, and so take the same branches.
__global__ void __launch_bounds__(sum_lanes)
    refine_kernel(const __grid_constant__ Fit fit, const Link* __restrict__ links,
                  const Progress* progress) {
  __shared__ BlockSum::Partial partial;
  __shared__ double sums[Equations::count];
  __shared__ int total;
  const int64_t set = blockIdx.x;
  links += set * fit.pairs.count.most;
  const int count = progress[set].links;
  if (threadIdx.x == 0) total = 0;

  Score best;
  replay(fit, progress[set], max_iterations, best);
  Gate gate = first_gate(fit, links, count, best);
  const Matrix matrix = refine(BlockSum{links, count, partial, sums}, gate);
  if (threadIdx.x == 0) fit.put(set, matrix);
  if (gate.is_open != 0) {
    if (threadIdx.x == 0) fit.count[set] = count;
    return;
  }

  const int given = fit.pairs.count[set];
  int inliers = 0;
  for (int i = threadIdx.x; i < given; i += sum_lanes) {
    // Unless some were left out, the list has each link at its own place.
    Link link{};
    if (count == given) link = links[i];
    const bool is_inlier = (count == given || fit.read(set, i, link)) && gate.fits(link);
    fit.inliers[set * fit.pairs.count.most + i] = is_inlier ? 1 : 0;
    inliers += is_inlier ? 1 : 0;
  }
  atomicAdd(&total, inliers);
  __syncthreads();
  if (threadIdx.x == 0) fit.count[set] = total;
}

}  // namespace

void fit_on_gpu(const Fit& fit, Context& context) {
  const cudaStream_t stream = context.stream();
  auto* const links = context.allocate<Link>(int64_t{fit.sets} * fit.pairs.count.most + 1);
  auto* const progress = context.allocate<Progress>(fit.sets);
  gather_kernel<<<fit.sets, max_threads, 0, stream>>>(fit, links, progress);
  // Each launch has several rounds, and its blocks leave at once if the search has ended before.
  const int most_blocks = std::max(1024 / fit.sets, 2);
  for (int begin = 0; begin < fit.iterations;) {
    const int end = std::min(std::max(8 * begin, 4 * first_round), fit.iterations);
    const dim3 grid = grid_of(std::min((end - begin + 31) / 32, most_blocks), fit.sets);
    score_kernel<<<grid, 32 * score_warps, 0, stream>>>(fit, links, progress, begin, end);
    begin = end;
  }
  refine_kernel<<<fit.sets, sum_lanes, 0, stream>>>(fit, links, progress);
}

}  // namespace pixloom::ops::matching
