// Inpainting on the GPU: exact depths, a counting sort of the marked pixels by front, and the fill.
//
// The host never learns how many fronts there are. The first few, which hold all of a scratch, get
// a launch each across the whole GPU. Then one block for each image walks through the rest.

#include <algorithm>

#include "cuda/runtime.hpp"
#include "cuda/together.cuh"
#include "ops/repair/kernels.hpp"

namespace pixloom::ops::telea {
namespace {

using cuda::grid_image;
using std::int64_t;
using std::uint8_t;

// A block takes a square tile, in which a thread has a few pixels of one column.
constexpr int tile_side = 32;
constexpr int tile_warps = 8;
constexpr int thread_rows = tile_side / tile_warps;
// The depths in a tile differ by less than this, so it tells its fronts apart by their remainders.
constexpr int tile_fronts = 64;

constexpr int line_threads = 128;
constexpr int scan_threads = 256;
constexpr int front_threads = 128;
constexpr int walk_threads = 512;

// The distance where a column has no known pixel. The sum of its square and that of a distance
// within a row fits an unsigned, and exceeds every true squared distance.
constexpr int nowhere = 48000;

// One column of a tile.
struct alignas(8) Strip {
  // Bit i says whether row i is known.
  unsigned known;
  // From its first row to the nearest known pixel above, and from its last to the nearest below.
  std::uint16_t above;
  std::uint16_t below;

  __device__ unsigned distance(int row) const {
    const unsigned upwards = known << (tile_side - 1 - row);
    const unsigned downwards = known >> row;
    return min(upwards != 0 ? __clz(upwards) : above + row,
               downwards != 0 ? __ffs(downwards) - 1 : below + (tile_side - 1 - row));
  }
};

// An image and its working memory.
struct Site {
  Picture source;
  Picture mask;
  Canvas canvas;
  // A row of them for each row of tiles.
  Strip* strips;
  // The marked pixels, front by front.
  Spot* spots;
  // For each front: at first its size, then where it begins, and after the sort where it ends.
  int* ends;
  int* has_known;

  __host__ __device__ int tiles_across() const { return (mask.width + tile_side - 1) / tile_side; }
  __host__ __device__ int tiles_down() const { return (mask.height + tile_side - 1) / tile_side; }
  // With the known pixels' in front, and an empty one behind.
  __host__ __device__ int most_fronts() const { return mask.width + mask.height; }
};

struct Sites {
  const Site* all;
  int count;
};

// A warp for each row.
__global__ void __launch_bounds__(tile_side* tile_warps) copy_kernel(Sites sites, int pixel_bytes) {
  if (grid_image() >= sites.count) return;
  const Site& site = sites.all[grid_image()];
  const int y = static_cast<int>(blockIdx.x * tile_warps + threadIdx.y);
  if (y >= site.source.height) return;
  cuda::warp_copy(site.source.line(y), site.canvas.picture.line(y),
                  site.source.width * pixel_bytes);
}

// A thread for each strip.
__global__ void __launch_bounds__(line_threads) pack_kernel(Sites sites, DType mask_dtype) {
  if (grid_image() >= sites.count) return;
  const Site& site = sites.all[grid_image()];
  const Picture mask = site.mask;
  const int index = static_cast<int>(blockIdx.x * line_threads + threadIdx.x);
  const int x = index % mask.width;
  const int top = index / mask.width * tile_side;
  if (top >= mask.height) return;
  const int rows = min(tile_side, mask.height - top);
  unsigned known = 0;
  if (size_of(mask_dtype) == 1 && rows == tile_side) {
#pragma unroll
    for (int row = 0; row < tile_side; ++row) {
      known |= (mask.line(top + row)[x] == 0 ? 1U : 0U) << row;
    }
  } else {
#pragma unroll 1
    for (int row = 0; row < rows; ++row) {
      known |= (is_marked(mask_dtype, mask.line(top + row), x) ? 0U : 1U) << row;
    }
  }
  site.strips[index] = {known, 0, 0};
}

// A thread for each column of the image.
__global__ void __launch_bounds__(line_threads) link_kernel(Sites sites) {
  if (grid_image() >= sites.count) return;
  const Site& site = sites.all[grid_image()];
  const int width = site.mask.width;
  const int count = site.tiles_down();
  const int x = static_cast<int>(blockIdx.x * line_threads + threadIdx.x);
  if (x >= width) return;
  Strip* const strips = site.strips + x;
  int above = nowhere;
  int below = nowhere;
  for (int i = 0; i < count; ++i) {
    Strip& upper = strips[i * width];
    Strip& lower = strips[(count - 1 - i) * width];
    const unsigned upper_known = upper.known;
    const unsigned lower_known = lower.known;
    upper.above = static_cast<std::uint16_t>(above);
    lower.below = static_cast<std::uint16_t>(below);
    above = upper_known != 0 ? __clz(upper_known) + 1 : min(above + tile_side, nowhere);
    below = lower_known != 0 ? __ffs(lower_known) : min(below + tile_side, nowhere);
  }
  if (above != nowhere) atomicOr(site.has_known, 1);
}

// A thread's pixels in the block's tile.
struct Place {
  __device__ explicit Place(const Site& site)
      : width(site.mask.width),
        tile_y(static_cast<int>(blockIdx.x) / site.tiles_across()),
        x(static_cast<int>(blockIdx.x % site.tiles_across() * tile_side + threadIdx.x)),
        row(static_cast<int>(threadIdx.y) * thread_rows),
        y(tile_y * tile_side + row),
        rows(x < width ? pixel::clamp(site.mask.height - y, 0, thread_rows) : 0),
        marked(rows > 0 ? ~(site.strips[tile_y * width + x].known >> row) & ((1U << rows) - 1)
                        : 0) {}

  __device__ bool is_marked(int i) const { return (marked >> i & 1) != 0; }
  __device__ int index(int i) const { return (y + i) * width + x; }

  int width;
  int tile_y;
  int x;
  int row;
  int y;
  // How many of them lie in the image, and a bit for each that is marked.
  int rows;
  unsigned marked;
};

// How many pixels a tile has in each front.
struct Tally {
  int counts[tile_fronts];
  int fronts[tile_fronts];

  // The whole block calls this. False if no thread has a marked pixel.
  __device__ bool start(const Place& place) {
    if (thread() < tile_fronts) counts[thread()] = 0;
    return __syncthreads_or(place.marked != 0) != 0;
  }

  // Returns the pixel's rank among the tile's in its front.
  __device__ int add(int front) {
    const int rank = atomicAdd(counts + front % tile_fronts, 1);
    if (rank == 0) fronts[front % tile_fronts] = front;
    return rank;
  }

  // The whole block calls this. Adds the counts to `totals`, and keeps what those were before.
  __device__ void submit(int* totals) {
    __syncthreads();
    if (const int i = thread(); i < tile_fronts && counts[i] > 0) {
      counts[i] = atomicAdd(totals + fronts[i], counts[i]);
    }
  }

  __device__ static int thread() { return static_cast<int>(threadIdx.y * tile_side + threadIdx.x); }
};

// Sets the depths and counts the fronts. A marked pixel tries the columns to its left and right
// until they are further away than the best so far.
__global__ void __launch_bounds__(tile_side* tile_warps)
    measure_kernel(Sites sites, int pixel_bytes) {
  __shared__ Tally tally;
  if (grid_image() >= sites.count) return;
  const Site& site = sites.all[grid_image()];
  const Place place(site);
  float* const depths = site.canvas.depths;
  if (*site.has_known == 0) {
    for (int i = 0; i < place.rows; ++i) {
      uint8_t* const to = site.canvas.picture.line(place.y + i) + place.x * pixel_bytes;
      for (int byte = 0; byte < pixel_bytes; ++byte) to[byte] = 0;
    }
    return;
  }
  for (int i = 0; i < place.rows; ++i) {
    if (!place.is_marked(i)) depths[place.index(i)] = 0;
  }
  if (!tally.start(place)) return;

  if (place.marked != 0) {
    const Strip* const strips = site.strips + place.tile_y * place.width;
    unsigned best[thread_rows];
#pragma unroll
    for (int i = 0; i < thread_rows; ++i) best[i] = place.is_marked(i) ? ~0U : 0;
    const int reach = max(place.x, place.width - 1 - place.x);
    unsigned worst = ~0U;
    for (int step = 0; step <= reach && static_cast<unsigned>(step * step) < worst; ++step) {
      // Beyond the image its edge stands in, which has already made a better offer.
      const Strip left = strips[max(place.x - step, 0)];
      const Strip right = strips[min(place.x + step, place.width - 1)];
      worst = 0;
#pragma unroll
      for (int i = 0; i < thread_rows; ++i) {
        const unsigned down = min(left.distance(place.row + i), right.distance(place.row + i));
        best[i] = min(best[i], down * down + step * step);
        worst = max(worst, best[i]);
      }
    }
#pragma unroll
    for (int i = 0; i < thread_rows; ++i) {
      if (!place.is_marked(i)) continue;
      const float depth = depth_of(static_cast<int>(best[i]));
      depths[place.index(i)] = depth;
      tally.add(front_of(depth));
    }
  }
  tally.submit(site.ends);
}

// Turns the fronts' sizes into their beginnings. A block for each image.
__global__ void __launch_bounds__(scan_threads) scan_kernel(Sites sites) {
  if (grid_image() >= sites.count) return;
  const Site& site = sites.all[grid_image()];
  int* const ends = site.ends;
  const int thread = static_cast<int>(threadIdx.x);
  const int each = (site.most_fronts() + scan_threads - 1) / scan_threads;
  const int begin = thread * each;
  const int end = min(begin + each, site.most_fronts());
  int own = 0;
  for (int i = begin; i < end; ++i) own += ends[i];
  int before = cuda::block_sums(own).before;
  for (int i = begin; i < end; ++i) {
    const int size = ends[i];
    ends[i] = before;
    before += size;
  }
}

// Lists the marked pixels by front. Those of a tile stay together, so that a warp that fills them
// reads few lines of the cache. Their order differs from run to run, which the result cannot show.
__global__ void __launch_bounds__(tile_side* tile_warps) sort_kernel(Sites sites) {
  __shared__ Tally tally;
  if (grid_image() >= sites.count) return;
  const Site& site = sites.all[grid_image()];
  const Place place(site);
  if (*site.has_known == 0 || !tally.start(place)) return;
  int fronts[thread_rows];
  int ranks[thread_rows];
#pragma unroll
  for (int i = 0; i < thread_rows; ++i) {
    fronts[i] = place.is_marked(i) ? front_of(site.canvas.depths[place.index(i)]) : 0;
    ranks[i] = place.is_marked(i) ? tally.add(fronts[i]) : 0;
  }
  tally.submit(site.ends);
  __syncthreads();
#pragma unroll
  for (int i = 0; i < thread_rows; ++i) {
    if (!place.is_marked(i)) continue;
    site.spots[tally.counts[fronts[i] % tile_fronts] + ranks[i]] = {
        static_cast<std::uint16_t>(place.x), static_cast<std::uint16_t>(place.y + i)};
  }
}

// Fills the fronts from `first` to `last`. Several need a single block for each image.
template <DType Type>
__global__ void __launch_bounds__(walk_threads)
    fill_kernel(Sites sites, int channels, const Tap* __restrict__ taps, int tap_count, int first,
                int last) {
  if (grid_image() >= sites.count) return;
  const Site& site = sites.all[grid_image()];
  if (first >= site.most_fronts()) return;
  const Canvas canvas = site.canvas;
  const int* const ends = site.ends;
  const Spot* const spots = site.spots;
  const int thread = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  const int threads = static_cast<int>(gridDim.x * blockDim.x);
  int begin = ends[first - 1];
  for (int front = first; front <= last; ++front) {
    const int end = ends[front];
    if (end == begin) return;
    for (int i = begin + thread; i < end; i += threads) {
      fill<Type, 4>(canvas, channels, taps, tap_count, spots[i]);
    }
    begin = end;
    __syncthreads();
  }
}

// Gives each image its share of the working memory, with the counters at zero.
std::vector<Site> lay_out(const Job& job, Context& context) {
  std::vector<Site> sites;
  int64_t pixels = 0;
  int64_t strips = 0;
  int64_t counters = 0;
  for (const Task& task : job.tasks) {
    const Site& site = sites.emplace_back(
        Site{task.source, job.masks[task.image], {task.target, nullptr}, {}, {}, {}, {}});
    pixels += int64_t{site.mask.width} * site.mask.height;
    strips += site.mask.width * site.tiles_down();
    counters += site.most_fronts() + 1;
  }
  auto* next_depth = context.allocate<float>(pixels);
  auto* next_spot = context.allocate<Spot>(pixels);
  auto* next_strip = context.allocate<Strip>(strips);
  auto* next_counter = context.allocate<int>(counters);
  cuda::set_bytes(next_counter, 0, counters * sizeof(int), context.stream());
  for (Site& site : sites) {
    site.canvas.depths = next_depth;
    site.spots = next_spot;
    site.strips = next_strip;
    site.has_known = next_counter;
    site.ends = next_counter + 1;
    next_depth += site.mask.width * site.mask.height;
    next_spot += site.mask.width * site.mask.height;
    next_strip += site.mask.width * site.tiles_down();
    next_counter += site.most_fronts() + 1;
  }
  return sites;
}

}  // namespace

void run_on_gpu(const Job& job, Context& context) {
  const std::vector<Site> all = lay_out(job, context);
  const Sites sites{context.share(std::span(all)), static_cast<int>(all.size())};
  const Tap* const taps = context.share(job.taps);
  const int tap_count = static_cast<int>(job.taps.size());
  const int pixel_bytes = job.channels * size_of(job.dtype);
  const cudaStream_t stream = context.stream();

  int width = 0;
  int height = 0;
  int strips = 0;
  int tiles = 0;
  for (const Site& site : all) {
    width = std::max(width, site.mask.width);
    height = std::max(height, site.mask.height);
    strips = std::max(strips, site.mask.width * site.tiles_down());
    tiles = std::max(tiles, site.tiles_across() * site.tiles_down());
  }
  const auto grid = [&](int items, int each = 1) {
    return cuda::grid_of((items + each - 1) / each, sites.count);
  };
  const dim3 tile_block(tile_side, tile_warps);
  copy_kernel<<<grid(height, tile_warps), tile_block, 0, stream>>>(sites, pixel_bytes);
  pack_kernel<<<grid(strips, line_threads), line_threads, 0, stream>>>(sites, job.mask_dtype);
  link_kernel<<<grid(width, line_threads), line_threads, 0, stream>>>(sites);
  measure_kernel<<<grid(tiles), tile_block, 0, stream>>>(sites, pixel_bytes);
  scan_kernel<<<grid(1), scan_threads, 0, stream>>>(sites);
  sort_kernel<<<grid(tiles), tile_block, 0, stream>>>(sites);

  // A launch costs microseconds even if its front is empty, so only large images get many.
  const int launches = std::min(static_cast<int>(std::sqrt(tiles)) / 2, 64);
  const int filling = 16 * cuda::multiprocessors(context.work().device());
  const int blocks = std::min(tiles, std::max(filling / sites.count, 8));
  const auto kernel = with_type(job.dtype, [](auto type) { return fill_kernel<type.value>; });
  for (int front = 1; front <= launches; ++front) {
    kernel<<<grid(blocks), front_threads, 0, stream>>>(sites, job.channels, taps, tap_count, front,
                                                       front);
  }
  kernel<<<grid(1), walk_threads, 0, stream>>>(sites, job.channels, taps, tap_count, launches + 1,
                                               2 * longest_side);
}

}  // namespace pixloom::ops::telea
