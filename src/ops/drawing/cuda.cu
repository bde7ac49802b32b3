// The GPU's schedule. A block takes a tile: it copies it, finds the marks that reach it, and then
// each thread takes four pixels of a row through those marks in order. So no two threads ever draw
// the same pixel.

#include "cuda/together.cuh"
#include "ops/drawing/jobs.hpp"
#include "ops/each.cuh"

namespace pixloom::ops {
namespace drawing {
namespace {

using namespace cuda;
using std::uint8_t;

constexpr int threads = 256;
constexpr int warps = threads / 32;
static_assert(tile_width == 4 * 32 && tile_height % warps == 0);

// Empty if the picture has fewer tiles.
__device__ __forceinline__ Area tile_of(const Picture& picture) {
  const unsigned across = (picture.width + tile_width - 1) / tile_width;
  const unsigned down = (picture.height + tile_height - 1) / tile_height;
  const int top = min(blockIdx.x / across, down) * tile_height;
  const int left = blockIdx.x % across * tile_width;
  return {left, top, min(left + tile_width, picture.width), min(top + tile_height, picture.height)};
}

// Four pixels, each in the low bytes of a word.
using Quad = pixel::Channels<unsigned>;

// Only the first `count` are read.
__device__ __forceinline__ Quad load_quad(const uint8_t* at, int channels, int count) {
  if (count >= 4 && low_bits(at) % 4 == 0) {
    const auto* const words = reinterpret_cast<const unsigned*>(at);
    const unsigned a = words[0];
    if (channels == 1) return {{a, a >> 8, a >> 16, a >> 24}};
    const unsigned b = words[1];
    const unsigned c = words[2];
    if (channels == 4) return {{a, b, c, words[3]}};
    return {{a, __byte_perm(a, b, 0x6543), __byte_perm(b, c, 0x5432), c >> 8}};
  }
  Quad quad{};
#pragma unroll
  for (int i = 0; i < 4; ++i) {
#pragma unroll
    for (int c = 0; c < 4; ++c) {
      if (i < count && c < channels) quad[i] |= unsigned{at[i * channels + c]} << 8 * c;
    }
  }
  return quad;
}

// Bit `i` of `which` says whether pixel `i` is written.
__device__ __forceinline__ void store_quad(uint8_t* at, int channels, const Quad& quad,
                                           unsigned which) {
  if (which == 15 && low_bits(at) % 4 == 0) {
    auto* const words = reinterpret_cast<unsigned*>(at);
    if (channels == 1) {
      words[0] = low_bytes(quad[0], quad[1], quad[2], quad[3]);
    } else if (channels == 3) {
      words[0] = __byte_perm(quad[0], quad[1], 0x4210);
      words[1] = __byte_perm(quad[1], quad[2], 0x5421);
      words[2] = __byte_perm(quad[2], quad[3], 0x6542);
    } else {
#pragma unroll
      for (int i = 0; i < 4; ++i) words[i] = quad[i];
    }
    return;
  }
#pragma unroll
  for (int i = 0; i < 4; ++i) {
#pragma unroll
    for (int c = 0; c < 4; ++c) {
      if ((which >> i & 1) != 0 && c < channels) at[i * channels + c] = quad[i] >> 8 * c;
    }
  }
}

// The first `count` pixels of a quad, for any `count`.
__device__ __forceinline__ unsigned first(int count) { return (1U << clamp(count, 0, 4)) - 1; }

// A thread has all its rows' loads in flight before it stores.
template <class Unit>
__device__ __forceinline__ void copy_rows(const Picture& from, const Picture& to, const Area& tile,
                                          int offset, int bytes) {
  constexpr int rows = tile_height / warps;
  constexpr int size = sizeof(Unit);
#pragma unroll 1
  for (int at = offset + own_lane() * size; at < offset + bytes; at += 32 * size) {
    Unit units[rows] = {};
#pragma unroll
    for (int i = 0; i < rows; ++i) {
      const int y = tile.top + own_warp() + i * warps;
      if (y < tile.bottom) units[i] = *reinterpret_cast<const Unit*>(from.line(y) + at);
    }
#pragma unroll
    for (int i = 0; i < rows; ++i) {
      const int y = tile.top + own_warp() + i * warps;
      if (y < tile.bottom) *reinterpret_cast<Unit*>(to.line(y) + at) = units[i];
    }
  }
}

__device__ __forceinline__ void copy_tile(const Picture& from, const Picture& to, const Area& tile,
                                          int channels) {
  const int offset = tile.left * channels;
  const int bytes = (tile.right - tile.left) * channels;
  const unsigned bits =
      low_bits(from.data) | low_bits(to.data) | static_cast<unsigned>(from.row | to.row | bytes);
  if (bits % 16 == 0) {
    copy_rows<uint4>(from, to, tile, offset, bytes);
  } else if (bits % 4 == 0) {
    copy_rows<unsigned>(from, to, tile, offset, bytes);
  } else {
    copy_rows<uint8_t>(from, to, tile, offset, bytes);
  }
}

// It may say yes for a mark that draws nothing there.
__device__ __forceinline__ bool reaches(const Sheet& sheet, const Mark& mark, const Area& tile) {
  const Area area = mark.area;
  const Area part = area.within(tile);
  if (part.is_empty()) return false;
  if (mark.shape == Shape::frame) return !area.grown(-mark.size).holds(part);
  if (mark.shape != Shape::path || mark.size > 4 || mark.is_filled) return true;
  // A long slanted line misses most tiles of its area. Its spans move one way from row to row.
  for (int i = 0; i < mark.size; ++i) {
    const Edge& edge = sheet.edges[mark.first + i];
    const Area near = edge.area.within(tile);
    if (near.is_empty()) continue;
    const Span top = edge.span(near.top);
    const Span bottom = edge.span(near.bottom - 1);
    if (min(top.begin, bottom.begin) < tile.right && max(top.end, bottom.end) > tile.left) {
      return true;
    }
  }
  return false;
}

// Draws `count` marks that are no blurs. Pixels are read only once a mark covers them.
__device__ __forceinline__ void paint(const Sheet& sheet, const int* list, int count,
                                      const Picture& target, const Area& tile, int channels) {
  const int x = tile.left + 4 * own_lane();
  if (x >= tile.right) return;
  for (int y = tile.top + own_warp(); y < tile.bottom; y += warps) {
    uint8_t* const at = target.line(y) + x * channels;
    Quad quad{};
    unsigned drawn = 0;
    for (int m = 0; m < count; ++m) {
      const Mark& mark = sheet.marks[list[m]];
      const Area area = mark.area;
      if (y < area.top || y >= area.bottom || x + 4 <= area.left || x >= area.right) continue;
      const pixel::Channels<int> cover = cover_four(sheet, mark, x, y);
      if ((cover[0] | cover[1] | cover[2] | cover[3]) == 0) continue;
      if (drawn == 0) quad = load_quad(at, channels, tile.right - x);
      const unsigned ink = ink_of(mark.color, channels, sheet.is_blue_first);
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        quad[i] = blend(quad[i], ink, pixel::premultiply(cover[i], ink >> 24));
        if (cover[i] != 0) drawn |= 1U << i;
      }
    }
    if (drawn != 0) store_quad(at, channels, quad, drawn & first(tile.right - x));
  }
}

// The columns that the windows of a tile's row span, and one that the last slide may read.
constexpr int most_columns = tile_width + max_blur + 1;

// A pixel's channels in 16 bits each.
__device__ __forceinline__ uint2 load_wide(const uint8_t* at, int channels) {
  if (channels == 1) return {at[0], 0};
  const unsigned alpha = channels == 4 ? at[3] : 0;
  return {at[0] | unsigned{at[1]} << 16, at[2] | alpha << 16};
}

__device__ __forceinline__ void add(pixel::Channels<int>& sums, uint2 column, int sign = 1) {
  sums[0] += sign * static_cast<int>(column.x & 0xffff);
  sums[1] += sign * static_cast<int>(column.x >> 16);
  sums[2] += sign * static_cast<int>(column.y & 0xffff);
  sums[3] += sign * static_cast<int>(column.y >> 16);
}

// A warp turns the sums of `count` columns into a row's means, four for each lane.
__device__ __forceinline__ Quad means_of(const uint2* columns, int count, int size, int channels) {
  const auto column = [&](int i) { return i < count ? columns[i] : uint2{0, 0}; };
  // A lane's first window is that of lane 0, and what the lanes before it gain by sliding.
  pixel::Channels<int> sums{};
  pixel::Channels<int> gain{};
  for (int i = own_lane(); i < size; i += 32) add(sums, columns[i]);
  uint2 in[4];
  uint2 out[4];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    add(gain, in[i] = column(4 * own_lane() + i + size));
    add(gain, out[i] = column(4 * own_lane() + i), -1);
  }
#pragma unroll
  for (int c = 0; c < 4; ++c) {
    if (c >= channels) break;
    sums[c] = warp_sum(sums[c]) + warp_prefix(gain[c]) - gain[c];
  }
  const Mean mean(size);
  Quad quad{};
#pragma unroll
  for (int i = 0; i < 4; ++i) {
#pragma unroll
    for (int c = 0; c < 4; ++c) {
      if (c < channels) quad[i] |= static_cast<unsigned>(mean(sums[c])) << 8 * c;
    }
    add(sums, in[i]);
    add(sums, out[i], -1);
  }
  return quad;
}

// All threads blur `part` of the tile: each slides the windows of two columns down, and then each
// warp takes one of those rows.
__device__ __forceinline__ void blur(const Picture& source, int size, const Area& part,
                                     const Picture& target, int channels) {
  __shared__ uint2 columns[warps][most_columns];
  static_assert(most_columns <= 2 * threads);
  const int left = part.left & ~3;
  const int count = part.right - left + size - 1;
  const auto load = [&](int offset, int y) {
    const int row = pixel::fold(Border::reflect101, y - size / 2, source.height);
    return load_wide(source.line(row) + offset, channels);
  };
  int offsets[2];
  uint2 sums[2] = {};
#pragma unroll
  for (int j = 0; j < 2; ++j) {
    const int i = threadIdx.x + j * threads;
    offsets[j] = pixel::fold(Border::reflect101, left + i - size / 2, source.width) * channels;
    if (i >= count) continue;
#pragma unroll 4
    for (int y = part.top; y < part.top + size - 1; ++y) {
      const uint2 more = load(offsets[j], y);
      sums[j] = {sums[j].x + more.x, sums[j].y + more.y};
    }
  }
  for (int top = part.top; top < part.bottom; top += warps) {
    const int rows = min(warps, part.bottom - top);
#pragma unroll
    for (int j = 0; j < 2; ++j) {
      const int i = threadIdx.x + j * threads;
      if (i >= count) continue;
#pragma unroll 2
      for (int r = 0; r < rows; ++r) {
        const uint2 in = load(offsets[j], top + r + size - 1);
        const uint2 out = load(offsets[j], top + r);
        const uint2 full{sums[j].x + in.x, sums[j].y + in.y};
        columns[r][i] = full;
        sums[j] = {full.x - out.x, full.y - out.y};
      }
    }
    __syncthreads();
    if (own_warp() < rows) {
      const Quad quad = means_of(columns[own_warp()], count, size, channels);
      const int x = left + 4 * own_lane();
      store_quad(target.line(top + own_warp()) + x * channels, channels, quad,
                 first(part.right - x) & ~first(part.left - x));
    }
    __syncthreads();
  }
}

template <bool Blurs>
__global__ void __launch_bounds__(threads, resident(Blurs ? 3 : 4, threads))
    draw_kernel(const __grid_constant__ Job job, const __grid_constant__ TaskList tasks,
                const Picture* originals) {
  __shared__ int list[threads];
  const int index = grid_image();
  if (index >= tasks.count) return;
  const Task task = tasks[index];
  const Area tile = tile_of(task.target);
  if (tile.is_empty()) return;
  const Sheet sheet = job.sheet(task.image);
  const bool is_in_place = task.source.data == task.target.data;
  if (!is_in_place) copy_tile(task.source, task.target, tile, job.channels);

  for (int start = 0; start < sheet.count; start += threads) {
    const int own = start + threadIdx.x;
    const bool hit = own < sheet.count && reaches(sheet, sheet.marks[own], tile);
    // This also orders the copy, and the round before, ahead of what follows.
    const int count = __syncthreads_count(hit);
    if (count == 0) continue;
    const int place = block_sums(hit ? 1 : 0).before;
    if (hit) list[place] = own;
    __syncthreads();
    for (int begin = 0; begin < count;) {
      int end = Blurs ? begin : count;
      while (end < count && sheet.marks[list[end]].shape != Shape::blur) ++end;
      if (end > begin) paint(sheet, list + begin, end - begin, task.target, tile, job.channels);
      if constexpr (Blurs) {
        // Its barriers come between its stores and those of the marks on either side.
        if (end < count) {
          const Mark& mark = sheet.marks[list[end]];
          Picture source = task.source;
          if (is_in_place) source = originals[task.image];
          blur(source, mark.size, mark.area.within(tile), task.target, job.channels);
        }
      }
      begin = end + 1;
    }
  }
}

// Copies the tiles that blurs will read.
__global__ void __launch_bounds__(threads)
    keep_kernel(const __grid_constant__ Job job, const __grid_constant__ TaskList tasks,
                const Picture* originals) {
  const int index = grid_image();
  if (index >= tasks.count) return;
  const Task task = tasks[index];
  const Area tile = tile_of(task.source);
  const Picture original = originals[task.image];
  if (tile.is_empty() || original.data == nullptr) return;
  const Sheet sheet = job.sheet(task.image);
  bool is_read = false;
  for (int i = threadIdx.x; i < sheet.count; i += threads) {
    const Mark& mark = sheet.marks[i];
    is_read = is_read || (mark.shape == Shape::blur && !read_by_blur(mark).within(tile).is_empty());
  }
  if (__syncthreads_or(is_read) != 0) copy_tile(task.source, original, tile, job.channels);
}

__global__ void __launch_bounds__(threads, resident(5, threads))
    tint_kernel(const __grid_constant__ Tinting tinting, const __grid_constant__ TaskList tasks) {
  const int index = grid_image();
  if (index >= tasks.count) return;
  const Task task = tasks[index];
  const Area tile = tile_of(task.source);
  const int x = tile.left + 4 * own_lane();
  if (tile.is_empty() || x >= tile.right) return;
  const Picture map = tinting.map(task.image);
  const int channels = tinting.channels;
  pixel::Channels<int> columns;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    columns[i] = stretched(min(x + i, tile.right - 1), map.width, task.source.width);
  }
#pragma unroll 1
  for (int y = tile.top + own_warp(); y < tile.bottom; y += warps) {
    Quad quad = load_quad(task.source.line(y) + x * channels, channels, tile.right - x);
    const int row = stretched(y, map.height, task.source.height);
    const Quad inks = tinting.with_type([&](auto type) {
      const auto* const line = map.line<decltype(type)>(row);
      const decltype(type) labels[4] = {line[columns[0]], line[columns[1]], line[columns[2]],
                                        line[columns[3]]};
      return Quad{{tinting.ink(labels[0]), tinting.ink(labels[1]), tinting.ink(labels[2]),
                   tinting.ink(labels[3])}};
    });
#pragma unroll
    for (int i = 0; i < 4; ++i) quad[i] = blend(quad[i], inks[i], inks[i] >> 24);
    store_quad(task.target.line(y) + x * channels, channels, quad, first(tile.right - x));
  }
}

}  // namespace

void draw_on_gpu(const Job& job, const TaskList& tasks, const Picture* originals,
                 std::int64_t tiles, cudaStream_t stream) {
  const dim3 grid = grid_of(tiles, tasks.count);
  if (originals != nullptr) keep_kernel<<<grid, threads, 0, stream>>>(job, tasks, originals);
  if (job.blurs) {
    draw_kernel<true><<<grid, threads, 0, stream>>>(job, tasks, originals);
  } else {
    draw_kernel<false><<<grid, threads, 0, stream>>>(job, tasks, originals);
  }
}

void tint_on_gpu(const Tinting& tinting, const TaskList& tasks, std::int64_t tiles,
                 cudaStream_t stream) {
  tint_kernel<<<grid_of(tiles, tasks.count), threads, 0, stream>>>(tinting, tasks);
}

}  // namespace drawing

PIXLOOM_FOR_EACH(drawing::MakeMarks);
PIXLOOM_FOR_EACH(drawing::MakeInks);

}  // namespace pixloom::ops
