// The GPU's schedule from SIFT's spots to its results. No count reaches the host, so grids are
// sized for `max_count`, and blocks without work leave at once.

#include "ops/features/jobs.cuh"

namespace pixloom::ops::features {
namespace {

using pixel::max;
using pixel::min;
using std::int64_t;
using std::uint64_t;

// Of the kernels that have one block for each image.
constexpr int image_threads = 512;

// The part of the block's image.
__device__ Shortlist own_part(const Shortlist& list, const Rules& rules) {
  const int64_t first = int64_t{blockIdx.y} * rules.max_count;
  return {list.count + blockIdx.y, list.keys + first, list.places + first, list.spots + first,
          list.owners + first};
}

// The block's threads share the job's keys. If they did not all fit, they are made anew from the
// marks, which is slow but needs no room.
template <class Visit>
__device__ void for_each_key(const Job& job, const Visit& visit) {
  const int count = *job.count;
  if (count <= job.capacity) {
    for (int i = own_thread(); i < count; i += image_threads) visit(job.keys[i]);
    return;
  }
  const Pyramid& pyramid = job.pyramid;
  for (int word = own_thread(); word <= pyramid.floats() / 32; word += image_threads) {
    for (unsigned rest = job.marks[word]; rest != 0; rest &= rest - 1) {
      const int place = word * 32 + __ffs(static_cast<int>(rest)) - 1;
      visit(Fit(pyramid[octave_of(pyramid, place)], pyramid.data + place).key(place));
    }
  }
}

// Lists the `max_count` least keys in any order. Their bound is found a byte at a time.
__global__ void __launch_bounds__(image_threads)
    select_kernel(const Job* __restrict__ jobs, const Rules rules, const Shortlist all) {
  __shared__ int tallies[image_threads];
  __shared__ int byte_shared;
  __shared__ int wanted_shared;
  __shared__ int among_shared;
  __shared__ int taken;
  const Job& job = jobs[blockIdx.y];
  const Shortlist list = own_part(all, rules);
  const int thread = own_thread();

  // `among` keys have the bytes of `bound` so far, and `wanted` of them are to be kept.
  Key bound = no_key;
  int among = *job.count;
  int wanted = min(among, rules.max_count);
  if (thread == 0) {
    *list.count = wanted;
    taken = 0;
  }
  for (int shift = 56; wanted < among; shift -= 8) {
    tallies[thread] = 0;
    __syncthreads();
    for_each_key(job, [&](Key key) {
      if ((key ^ bound) >> shift >> 8 == 0) atomicAdd(&tallies[key >> shift & 255], 1);
    });
    __syncthreads();
    const int own = tallies[thread];
    const int before = block_sums(own).before;
    if (before < wanted && wanted <= before + own) {
      byte_shared = thread;
      wanted_shared = wanted - before;
      among_shared = own;
    }
    __syncthreads();
    bound ^= static_cast<Key>(255 - byte_shared) << shift;
    wanted = wanted_shared;
    among = among_shared;
  }
  __syncthreads();
  for_each_key(job, [&](Key key) {
    if (key <= bound) list.keys[atomicAdd(&taken, 1)] = key;
  });
}

constexpr int rank_warps = 8;

// A key's position is the number of lesser ones. Each lane has a key, and the warps share the
// counting. That is quadratic, but costs less than the pyramid up to some 100,000 keys.
__global__ void __launch_bounds__(rank_warps* warp_size)
    rank_kernel(const Rules rules, const Shortlist all) {
  __shared__ int parts[rank_warps][warp_size];
  __shared__ Key others[rank_warps][warp_size];
  const Shortlist list = own_part(all, rules);
  const int count = *list.count;
  const int first = static_cast<int>(blockIdx.x) * warp_size;
  if (first >= count) return;
  const int lane = own_lane();
  const int warp = own_warp();
  const Key key = list.keys[min(first + lane, count - 1)];
  int lesser = 0;
  for (int start = warp * warp_size; start < count; start += rank_warps * warp_size) {
    others[warp][lane] = start + lane < count ? list.keys[start + lane] : no_key;
    __syncwarp();
#pragma unroll
    for (int i = 0; i < warp_size; ++i) lesser += others[warp][i] < key ? 1 : 0;
    __syncwarp();
  }
  parts[warp][lane] = lesser;
  __syncthreads();
  if (warp != 0 || first + lane >= count) return;
  for (int i = 1; i < rank_warps; ++i) lesser += parts[i][lane];
  list.places[lesser] = place_of(key);
}

// A histogram in shared memory. Neighbouring threads tend to one bin, so they use different copies.
template <int Bins, int Copies>
struct Tallies {
  int counts[Bins * Copies];

  __device__ void clear(int thread, int threads) {
    for (int i = thread; i < Bins * Copies; i += threads) counts[i] = 0;
  }
  // The threads share the samples of the patch, row after row.
  template <class Histogram>
  __device__ __forceinline__ void poll(const Histogram& histogram, int thread, int threads) {
    const Patch& patch = histogram.patch;
    const int width = patch.width();
    const int across = threads % width;
    const int down = threads / width;
    int* const own = counts + thread % Copies;
    int x = patch.left + thread % width;
    for (int y = patch.top + thread / width; y <= patch.bottom; y += down) {
      histogram.poll(x, y, [&](int bin, int votes) { atomicAdd(own + bin * Copies, votes); });
      x += across;
      if (x > patch.right) {
        x -= width;
        ++y;
      }
    }
  }
  __device__ int sum(int bin) const {
    int sum = 0;
#pragma unroll
    for (int i = 0; i < Copies; ++i) sum += counts[bin * Copies + (i + bin * Copies / 32) % Copies];
    return sum;
  }
};

constexpr int orient_warps = 4;

// A warp for each spot.
__global__ void __launch_bounds__(orient_warps* warp_size)
    orient_kernel(const Job* __restrict__ jobs, const Rules rules, const Shortlist all) {
  __shared__ Tallies<compass_bins, 8> all_tallies[orient_warps];
  __shared__ int all_votes[orient_warps][compass_bins];
  __shared__ float all_heights[orient_warps][compass_bins];
  const Pyramid& pyramid = jobs[blockIdx.y].pyramid;
  const Shortlist list = own_part(all, rules);
  const int lane = own_lane();
  const int warp = own_warp();
  auto& tallies = all_tallies[warp];
  int* const votes = all_votes[warp];
  float* const heights = all_heights[warp];
  const int count = *list.count;
  for (int i = blockIdx.x * orient_warps + warp; i < count; i += gridDim.x * orient_warps) {
    const Spot spot = spot_at(rules, pyramid, list.places[i]);
    const Compass compass(pyramid[spot.octave], spot);
    tallies.clear(lane, warp_size);
    __syncwarp();
    tallies.poll(compass, lane, warp_size);
    __syncwarp();
    for (int bin = lane; bin < compass_bins; bin += warp_size) votes[bin] = tallies.sum(bin);
    __syncwarp();
    float highest = 0;
    for (int bin = lane; bin < compass_bins; bin += warp_size) {
      heights[bin] = Compass::smoothed(votes, bin);
      highest = fmaxf(highest, heights[bin]);
    }
    highest = warp_max(highest);
    __syncwarp();

    // Each lane looks at two bins, of which at most one is a peak.
    float angle = -1;
    if (lane < max_angles) {
      angle = fmaxf(Compass::peak(heights, highest, 2 * lane),
                    Compass::peak(heights, highest, 2 * lane + 1));
    }
    const unsigned peaks = __ballot_sync(whole_warp, angle >= 0);
    Oriented& result = list.spots[i];
    if (angle >= 0) result.angles[__popc(peaks & earlier_lanes())] = angle;
    if (lane == 0) {
      result.spot = spot;
      result.count = max(__popc(peaks), 1);
      if (peaks == 0) result.angles[0] = 0;
    }
  }
}

// Gives each angle of each spot a slot in the results, and clears the slots that remain.
__global__ void __launch_bounds__(image_threads)
    assign_kernel(const Rules rules, const Shortlist all, const Results results, int64_t first) {
  const Shortlist list = own_part(all, rules);
  const int count = *list.count;
  int used = 0;
  for (int start = 0; start < count && used < rules.max_count; start += image_threads) {
    const int i = start + own_thread();
    const int own = i < count ? list.spots[i].count : 0;
    const auto [before, together] = block_sums(own);
    for (int k = 0; k < min(own, rules.max_count - used - before); ++k) {
      list.owners[used + before + k] = i * max_angles + k;
    }
    used = min(used + together, rules.max_count);
  }
  const int64_t image = first + blockIdx.y;
  if (own_thread() == 0) results.count[image] = used;
  for (int slot = used + own_thread(); slot < rules.max_count; slot += image_threads) {
    results.clear(image * rules.max_count + slot);
  }
}

constexpr int describe_warps = descriptor_size / warp_size;

__device__ uint64_t block_sum(uint64_t value, uint64_t (&parts)[describe_warps]) {
  value = warp_sum(value);
  if (threadIdx.x % warp_size == 0) parts[threadIdx.x / warp_size] = value;
  __syncthreads();
  return parts[0] + parts[1] + parts[2] + parts[3];
}

// A block for each keypoint.
__global__ void __launch_bounds__(descriptor_size)
    describe_kernel(const Job* __restrict__ jobs, const Rules rules, const Shortlist all,
                    const Results results, int64_t first) {
  __shared__ Tallies<descriptor_size, 16> tallies;
  __shared__ uint64_t parts[2][describe_warps];
  const Pyramid& pyramid = jobs[blockIdx.y].pyramid;
  const Shortlist list = own_part(all, rules);
  const int thread = own_thread();
  const int64_t image = first + blockIdx.y;
  const int count = results.count[image];
  for (int i = blockIdx.x; i < rules.max_count; i += gridDim.x) {
    const int64_t slot = image * rules.max_count + i;
    std::uint8_t& byte = results.descriptors[slot * descriptor_size + thread];
    if (i >= count) {
      byte = 0;
      continue;
    }
    const Oriented& owner = list.spots[list.owners[i] / max_angles];
    const Spot spot = owner.spot;
    const float angle = owner.angles[list.owners[i] % max_angles];
    if (thread == 0) results.set(slot, rules, spot, angle);
    const Grid grid(pyramid[spot.octave], spot, angle);
    tallies.clear(thread, descriptor_size);
    __syncthreads();
    tallies.poll(grid, thread, descriptor_size);
    __syncthreads();
    const uint64_t level = level_of(tallies.sum(thread));
    const uint64_t cut = cut_off(level, block_sum(level * level, parts[0]));
    byte = byte_of(cut, block_sum(cut * cut, parts[1]));
  }
}

}  // namespace

void describe_spots(const Search& search, const Group& group, const Shortlist& list) {
  const Rules& rules = search.rules;
  const cudaStream_t stream = group.stream;
  // Blocks for as many keypoints as are likely. They take several each if there are more.
  int likely = 1;
  for (const Job& job : group.on_host) likely = max(likely, job.capacity / 4);
  const auto grid = [&](int count, int each) { return group.grid((count + each - 1) / each); };
  const int busy = min(min(likely, rules.max_count), 8192);

  select_kernel<<<group.grid(1), image_threads, 0, stream>>>(group.jobs, rules, list);
  rank_kernel<<<grid(rules.max_count, warp_size), rank_warps * warp_size, 0, stream>>>(rules, list);
  orient_kernel<<<grid(busy, orient_warps), orient_warps * warp_size, 0, stream>>>(group.jobs,
                                                                                   rules, list);
  assign_kernel<<<group.grid(1), image_threads, 0, stream>>>(rules, list, search.results,
                                                             group.first);
  describe_kernel<<<group.grid(busy), descriptor_size, 0, stream>>>(group.jobs, rules, list,
                                                                    search.results, group.first);
}

}  // namespace pixloom::ops::features
