// The GPU's schedule for SIFT's scale space and the search in it.

#include <type_traits>

#include "ops/features/jobs.cuh"

namespace pixloom::ops::features {
namespace {

using pixel::max;
using pixel::min;

// Cuts some octaves into tiles, leaving out `inset` samples on each side.
struct Tiling {
  int first;
  int end;
  int width;
  int height;
  int inset = 0;

  struct Tile {
    int octave;
    int x;
    int y;
  };

  PIXLOOM_HD int across(const Pyramid& pyramid, int octave) const {
    return ((pyramid.size.width >> octave) - 2 * inset + width - 1) / width;
  }
  PIXLOOM_HD int in_octave(const Pyramid& pyramid, int octave) const {
    return across(pyramid, octave) *
           (((pyramid.size.height >> octave) - 2 * inset + height - 1) / height);
  }

  // The most that an image has.
  int count(const Group& group) const {
    int most = 0;
    for (const Job& job : group.on_host) {
      int sum = 0;
      for (int octave = first; octave < min(end, job.pyramid.octaves); ++octave) {
        sum += in_octave(job.pyramid, octave);
      }
      most = max(most, sum);
    }
    return most;
  }

  // Its octave is -1 if the image has no such tile.
  __device__ Tile find(const Pyramid& pyramid, int index) const {
    for (int octave = first; octave < min(end, pyramid.octaves); ++octave) {
      const int own = in_octave(pyramid, octave);
      if (index < own) {
        const int columns = across(pyramid, octave);
        return {octave, inset + index % columns * width, inset + index / columns * height};
      }
      index -= own;
    }
    return {-1, 0, 0};
  }
};

constexpr int blur_threads = 256;
constexpr int blur_rows = 16;

// The columns on each side of a tile that its block blurs down, in whole sectors.
constexpr int apron_of(int radius) { return (radius + 7) / 8 * 8; }

// Blurs `Count` values in a line, of which `value(0)` is the first. With a `Radius` all of them
// are loaded before any is used, and only once.
template <int Radius, int Count, class Value>
__device__ __forceinline__ void blur_line(const Blur& blur, const Value& value,
                                          float (&sums)[Count]) {
  if constexpr (Radius > 0) {
    float window[Count + 2 * Radius];
#pragma unroll
    for (int i = 0; i < Count + 2 * Radius; ++i) window[i] = value(i - Radius);
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      sums[i] = blur.weights[0] * window[Radius + i];
#pragma unroll
      for (int k = 1; k <= Radius; ++k) {
        sums[i] += blur.weights[k] * (window[Radius + i - k] + window[Radius + i + k]);
      }
    }
  } else {
    // Two windows move apart, by one value for each weight.
    float before[Count];
    float after[Count];
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      before[i] = after[i] = value(i);
      sums[i] = blur.weights[0] * before[i];
    }
#pragma unroll 2
    for (int k = 1; k <= blur.radius; ++k) {
#pragma unroll
      for (int i = 0; i + 1 < Count; ++i) {
        before[Count - 1 - i] = before[Count - 2 - i];
        after[i] = after[i + 1];
      }
      before[0] = value(-k);
      after[Count - 1] = value(Count - 1 + k);
#pragma unroll
      for (int i = 0; i < Count; ++i) sums[i] += blur.weights[k] * (before[i] + after[i]);
    }
  }
}

// Makes a tile of `plane`. Each thread blurs a column into shared memory, and then runs of four
// along the rows. `Radius` is at least the blur's, or 0 for any.
template <int Radius, bool FromImage>
__global__ void __launch_bounds__(blur_threads,
                                  resident(FromImage || Radius == 0 ? 3 : 4, blur_threads))
    blur_kernel(const Job* __restrict__ jobs, const __grid_constant__ Blur blur, const Rules rules,
                const Tiling tiling, int plane) {
  __shared__ float4 blurred[blur_rows][blur_threads / 4];
  // Where each row of the tile and around it comes from.
  __shared__ std::conditional_t<FromImage, Rules::Lines, int>
      rows[blur_rows + 2 * (Radius > 0 ? Radius : max_radius)];
  const int radius = Radius > 0 ? Radius : blur.radius;
  const int apron = apron_of(radius);
  const int thread = static_cast<int>(threadIdx.x);
  const Pyramid& pyramid = jobs[blockIdx.y].pyramid;
  const Tiling::Tile tile = tiling.find(pyramid, static_cast<int>(blockIdx.x));
  if (tile.octave < 0) return;
  const Octave octave = pyramid[tile.octave];
  if (thread < blur_rows + 2 * radius) {
    const int y = mirrored(tile.y - radius + thread, octave.height);
    if constexpr (FromImage) {
      rows[thread] = rules.lines(pyramid.source, y);
    } else {
      rows[thread] = y * octave.row_step;
    }
  }
  __syncthreads();

  float sums[blur_rows] = {};
  if (const int column = tile.x - apron + thread; column < octave.width + radius) {
    const int x = mirrored(column, octave.width);
    if constexpr (FromImage) {
      const int width = pyramid.source.width;
      blur_line<Radius>(
          blur, [&](int i) { return rules.unblurred(rows[radius + i], x, width); }, sums);
    } else {
      const float* top = octave.line(plane - 1, 0) + x;
      blur_line<Radius>(blur, [&](int i) { return __ldg(top + rows[radius + i]); }, sums);
    }
  }
#pragma unroll
  for (int i = 0; i < blur_rows; ++i) reinterpret_cast<float*>(blurred[i])[thread] = sums[i];
  __syncthreads();

  constexpr int runs = blur_threads / 4;
  const int run = thread % runs;
  const int x = tile.x + 4 * run;
  if (4 * run >= tiling.width || x >= octave.width) return;
  const bool starts_next = plane == rules.layers && tile.octave + 1 < pyramid.octaves;
  const Octave next = pyramid[tile.octave + (starts_next ? 1 : 0)];
#pragma unroll 1
  for (int row = thread / runs; row < min(blur_rows, octave.height - tile.y); row += 4) {
    const float4* own = blurred[row] + apron / 4 + run;
    float four[4];
    if constexpr (Radius > 0) {
      constexpr int side = (Radius + 3) / 4;
      float near[8 * side + 4];
#pragma unroll
      for (int i = 0; i <= 2 * side; ++i) {
        const float4 some = own[i - side];
        near[4 * i] = some.x;
        near[4 * i + 1] = some.y;
        near[4 * i + 2] = some.z;
        near[4 * i + 3] = some.w;
      }
      blur_line<Radius>(blur, [&](int i) { return near[4 * side + i]; }, four);
    } else {
      blur_line<0>(blur, [&](int i) { return reinterpret_cast<const float*>(own)[i]; }, four);
    }
    // What passes the width falls into the gap between rows.
    const int y = tile.y + row;
    *reinterpret_cast<float4*>(octave.line(plane, y) + x) = {four[0], four[1], four[2], four[3]};
    if (starts_next && y % 2 == 0 && y / 2 < next.height && x / 2 < next.width) {
      *reinterpret_cast<float2*>(next.line(0, y / 2) + x / 2) = {four[0], four[2]};
    }
  }
}

template <int Radius, bool FromImage = false>
void launch_blur(const Search& search, const Group& group, int plane, int first, int end) {
  const Blur& blur = search.blurs[plane];
  const Tiling tiling{first, end, blur_threads - 2 * apron_of(max(Radius, blur.radius)), blur_rows};
  if (const int tiles = tiling.count(group); tiles > 0) {
    blur_kernel<Radius, FromImage><<<group.grid(tiles), blur_threads, 0, group.stream>>>(
        group.jobs, blur, search.rules, tiling, plane);
  }
}

// Makes `plane` of some octaves. The radii are those of the default arguments.
void make_plane(const Search& search, const Group& group, int plane, int first, int end) {
  const int radius = search.blurs[plane].radius;
  const auto launch = plane == 0     ? (radius <= 6 ? launch_blur<6, true> : launch_blur<0, true>)
                      : radius <= 6  ? launch_blur<6>
                      : radius <= 8  ? launch_blur<8>
                      : radius <= 10 ? launch_blur<10>
                      : radius <= 13 ? launch_blur<13>
                                     : launch_blur<0>;
  launch(search, group, plane, first, end);
}

// A warp searches all layers of a tile, with a lane for each column and for the two beside it.
constexpr int search_rows = 8;
constexpr int search_warps = 4;

__device__ void note(const Job& job, Key key) {
  if (key == no_key) return;
  const unsigned bit = 1U << place_of(key) % 32;
  if ((atomicOr(job.marks + place_of(key) / 32, bit) & bit) != 0) return;
  const int index = atomicAdd(job.count, 1);
  if (index < job.capacity) job.keys[index] = key;
}

__global__ void __launch_bounds__(search_warps* warp_size)
    search_kernel(const Job* __restrict__ jobs, const Rules rules, const Tiling tiling) {
  constexpr int rows = search_rows + 2;
  const int lane = static_cast<int>(threadIdx.x) % warp_size;
  const Job& job = jobs[blockIdx.y];
  const Tiling::Tile tile = tiling.find(
      job.pyramid, static_cast<int>(blockIdx.x * search_warps + threadIdx.x / warp_size));
  if (tile.octave < 0) return;
  const Octave octave = job.pyramid[tile.octave];
  const int x = tile.x - 1 + lane;
  const int last_row = octave.height - margin - tile.y;
  const bool is_inside = lane >= 1 && lane <= tiling.width && x < octave.width - margin;
  const unsigned own_rows = is_inside ? (1U << min(last_row, search_rows)) - 1 : 0;

  const float* column = octave.line(0, tile.y - 1) + min(x, octave.width - 1);
  const auto load = [&](float (&to)[rows]) {
#pragma unroll
    for (int i = 0; i < rows; ++i) to[i] = __ldg(column + min(i, last_row + 1) * octave.row_step);
    column += octave.plane_step;
  };
  float below[rows];
  float own[rows];
  float sharper[rows];
  load(below);
  load(own);
  load(sharper);
#pragma unroll
  for (int i = 0; i < rows; ++i) {
    below[i] = own[i] - below[i];
    own[i] = sharper[i] - own[i];
  }

  // A bit for each layer and row.
  std::uint64_t low_layers = 0;
  std::uint64_t high_layers = 0;
  for (int layer = 0; layer < rules.layers; ++layer) {
    float softer[rows];
    load(softer);
    float most[rows];
    float least[rows];
#pragma unroll
    for (int i = 0; i < rows; ++i) {
      const float above = softer[i] - sharper[i];
      most[i] = fmaxf(fmaxf(below[i], own[i]), above);
      least[i] = fminf(fminf(below[i], own[i]), above);
      below[i] = own[i];
      own[i] = above;
      sharper[i] = softer[i];
    }
    unsigned found = 0;
#pragma unroll
    for (int i = 1; i <= search_rows; ++i) {
      const float value = below[i];
      float top = fmaxf(fmaxf(most[i - 1], most[i]), most[i + 1]);
      float bottom = fminf(fminf(least[i - 1], least[i]), least[i + 1]);
      top = fmaxf(top, __shfl_up_sync(whole_warp, top, 1));
      top = fmaxf(top, __shfl_down_sync(whole_warp, top, 1));
      bottom = fminf(bottom, __shfl_up_sync(whole_warp, bottom, 1));
      bottom = fminf(bottom, __shfl_down_sync(whole_warp, bottom, 1));
      const bool is_extreme =
          fabsf(value) > rules.least_sample && value == (value > 0 ? top : bottom);
      found |= is_extreme ? 1U << (i - 1) : 0;
    }
    const std::uint64_t bits = std::uint64_t{found & own_rows} << layer % 8 * search_rows;
    low_layers |= layer < 8 ? bits : 0;
    high_layers |= layer < 8 ? 0 : bits;
  }

  while ((low_layers | high_layers) != 0) {
    const bool is_low = low_layers != 0;
    const int bit = __ffsll(static_cast<long long>(is_low ? low_layers : high_layers)) - 1;
    high_layers &= high_layers - (is_low ? 0 : 1);
    low_layers &= low_layers - 1;
    const int layer = (is_low ? 1 : 9) + bit / search_rows;
    note(job, settle(rules, job.pyramid, octave, layer, x, tile.y + bit % search_rows));
  }
}

}  // namespace

void find_spots(const Search& search, const Group& group) {
  const Rules& rules = search.rules;
  int octaves = 0;
  for (const Job& job : group.on_host) octaves = max(octaves, job.pyramid.octaves);
  if (octaves == 0) return;
  make_plane(search, group, 0, 0, 1);
  for (int octave = 0; octave < octaves; ++octave) {
    for (int plane = 1; plane <= rules.layers; ++plane) {
      make_plane(search, group, plane, octave, octave + 1);
    }
  }
  // No octave waits for the last two planes of another.
  for (int plane = rules.layers + 1; plane < rules.planes(); ++plane) {
    make_plane(search, group, plane, 0, octaves);
  }
  const Tiling tiling{0, octaves, warp_size - 2, search_rows, margin};
  const int blocks = (tiling.count(group) + search_warps - 1) / search_warps;
  search_kernel<<<group.grid(blocks), search_warps * warp_size, 0, group.stream>>>(group.jobs,
                                                                                   rules, tiling);
}

}  // namespace pixloom::ops::features
