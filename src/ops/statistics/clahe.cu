// CLAHE on the GPU: a block makes the tables of each tile, and then a thread blends a few columns.

#include "cuda/runtime.hpp"
#include "ops/statistics/clahe.hpp"
#include "ops/statistics/walk.cuh"

namespace pixloom::ops::statistics {
namespace {

using std::uint16_t;

// The tile of a block in a grid that has one for each of each task.
struct OwnTile {
  __device__ explicit OwnTile(const EqualizeTiles& job)
      : task(static_cast<int>(blockIdx.x) / job.tiles()),
        x(static_cast<int>(blockIdx.x) % job.tiles_x),
        y(static_cast<int>(blockIdx.x) / job.tiles_x % job.tiles_y),
        tile(job.tile(job.tasks[task].source, x, y)) {}

  int task;
  int x;
  int y;
  Tile tile;
};

template <int C>
__global__ void __launch_bounds__(part_lanes, resident(C == 1 ? 4 : 3, part_lanes))
    byte_tables_kernel(const __grid_constant__ EqualizeTiles job) {
  __shared__ ByteCounters<C> counters;
  const OwnTile own(job);
  const Tile& tile = own.tile;
  counters.clear();
  __syncthreads();
  for (int i = threadIdx.x; i < tile.reflections(); i += part_lanes) {
    const uint8_t* pixel = tile.reflection(i);
    for (int c = 0; c < C; ++c) counters.add(c, pixel[c]);
  }
  const int area = tile.area();
  counters.add(tile.inside());
  __syncthreads();

  const int level = threadIdx.x;
  const uint32_t limit = job.limit(area, byte_levels);
#pragma unroll 1
  for (int c = 0; c < C; ++c) {
    const int kept =
        level < byte_levels ? pixel::min(counters.total(c * byte_levels + level), limit) : 0;
    const auto [below, total] = block_sums(kept);
    if (level >= byte_levels) continue;
    const TileTable table(byte_levels, area, total);
    const auto entry = static_cast<uint8_t>(table.entry(level, below + kept));
    job.each_corner(own.task, own.x, own.y, c,
                    [&](uint8_t* entries) { entries[4 * level] = entry; });
  }
}

constexpr int word_threads = 1024;

// The histograms are too large for shared memory. Each warp makes a stretch of the table, 128
// entries at a time.
__global__ void __launch_bounds__(word_threads)
    word_tables_kernel(const __grid_constant__ EqualizeTiles job) {
  const OwnTile own(job);
  const Tile& tile = own.tile;
  const int c = blockIdx.y;
  uint16_t* const table = job.table_of(own.task, own.x, own.y, c);
  uint32_t* const counts = job.counts + (table - job.tables);
  const Part part = tile.inside();
  uint32_t last = 0;
  uint32_t run = 0;
  for (int i = threadIdx.x; i < tile.area(); i += word_threads) {
    const uint8_t* pixel = i < part.count ? part.at(i).data : tile.reflection(i - part.count);
    const uint32_t level = __ldg(reinterpret_cast<const uint16_t*>(pixel) + c);
    if (level != last && run != 0) atomicAdd(counts + last, run);
    run = level == last ? run + 1 : 1;
    last = level;
  }
  if (run != 0) atomicAdd(counts + last, run);
  __syncthreads();

  constexpr int stretch = word_levels / (word_threads / warp_size);
  const int lane = static_cast<int>(threadIdx.x) % warp_size;
  const int first = static_cast<int>(threadIdx.x) / warp_size * stretch + 4 * lane;
  const uint32_t limit = job.limit(tile.area(), word_levels);
  // Running sums over the four levels from `level` on.
  const auto kept_at = [&](int level) {
    const uint4 four = *reinterpret_cast<const uint4*>(counts + level);
    int4 kept;
    kept.x = pixel::min(four.x, limit);
    kept.y = kept.x + pixel::min(four.y, limit);
    kept.z = kept.y + pixel::min(four.z, limit);
    kept.w = kept.z + pixel::min(four.w, limit);
    return kept;
  };
  int sum = 0;
#pragma unroll 4
  for (int i = 0; i < stretch; i += 4 * warp_size) sum += kept_at(first + i).w;
  const auto sums = block_sums(sum);
  int before = __shfl_sync(whole_warp, sums.before, 0);
  const TileTable rule(word_levels, tile.area(), sums.total);
#pragma unroll 1
  for (int level = first; level < first + stretch; level += 4 * warp_size) {
    const int4 kept = kept_at(level);
    const int upto = before + warp_prefix(kept.w);
    const auto entry = [&](int k, int own_sum) -> uint32_t {
      return rule.entry(level + k, upto - kept.w + own_sum);
    };
    *reinterpret_cast<uint2*>(table + level) = {entry(0, kept.x) | entry(1, kept.y) << 16,
                                                entry(2, kept.z) | entry(3, kept.w) << 16};
    before = __shfl_sync(whole_warp, upto, warp_size - 1);
  }
}

// A block blends so many rows, of which each thread has four bytes or one word.
constexpr int blend_threads = 128;
constexpr int blend_rows = 32;

struct OwnPatch {
  __device__ OwnPatch(const EqualizeTiles& job, int index, int across)
      : task(job.tasks[index]),
        column(static_cast<int>(blockIdx.x % across * blend_threads + threadIdx.x)),
        top(static_cast<int>(blockIdx.x / across) * blend_rows),
        rows(pixel::min(task.source.height - top, int{blend_rows})),
        tile(job.tile_size({task.source.width, task.source.height})) {}

  Task task;
  int column;
  int top;
  int rows;
  Size tile;
};

// The integer that is nearest, ties to even, in the low bits.
__device__ uint32_t rounded_bits(float value) { return __float_as_uint(value + 0x1p23F); }

__global__ void __launch_bounds__(blend_threads)
    blend_bytes_kernel(const __grid_constant__ EqualizeTiles job, int across) {
  __shared__ Between of_rows[blend_rows];
  const int index = grid_image();
  if (index >= job.tasks.count) return;
  const OwnPatch patch(job, index, across);
  const Picture& source = patch.task.source;
  const Picture& target = patch.task.target;
  if (threadIdx.x < blend_rows) {
    Between row = TileAxis(job.tiles_y, patch.tile.height).between(patch.top + threadIdx.x);
    row.cell *= job.cells_in_row();
    of_rows[threadIdx.x] = row;
  }
  __syncthreads();
  const int first = 4 * patch.column;
  const int count = pixel::min(source.width * job.channels - first, 4);
  if (count <= 0) return;

  const TileAxis columns(job.tiles_x, patch.tile.width);
  uint32_t tables[4];
  float rights[4];
  float lefts[4];
#pragma unroll
  for (int k = 0; k < 4; ++k) {
    const int x = (first + k) / job.channels;
    const Between column = columns.between(x);
    tables[k] = (column.cell * job.channels + first + k - x * job.channels) * byte_levels;
    rights[k] = column.share;
    lefts[k] = 1 - column.share;
  }
  const auto* const cells = reinterpret_cast<const uint8_t*>(job.cell_row(index, 0));
  // The blend of bytes exceeds 255 by far less than a half.
  const auto blended = [&](uint32_t levels, const Between& row) {
    const uint8_t* own_cells = stepped(cells, row.cell, sizeof(uint32_t));
    uint32_t results[4];
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      const uint32_t entry = __dp4a(levels, 1U << 8 * k, tables[k]);
      const uint32_t four =
          __ldg(reinterpret_cast<const uint32_t*>(stepped(own_cells, entry, sizeof(uint32_t))));
      results[k] = rounded_bits(blend(float_of_byte(four, 0), float_of_byte(four, 1),
                                      float_of_byte(four, 2), float_of_byte(four, 3), lefts[k],
                                      rights[k], 1 - row.share, row.share));
    }
    return low_bytes(results[0], results[1], results[2], results[3]);
  };

  const uint8_t* from = source.line(patch.top) + first;
  uint8_t* to = target.line(patch.top) + first;
  int y = 0;
  if (count == 4 && (low_bits(from) | low_bits(to) | source.row | target.row) % 4 == 0) {
    constexpr int loads = 4;
#pragma unroll 1
    for (; y + loads <= patch.rows; y += loads) {
      uint32_t levels[loads];
#pragma unroll
      for (int k = 0; k < loads; ++k, from += source.row) {
        levels[k] = __ldg(reinterpret_cast<const uint32_t*>(from));
      }
#pragma unroll
      for (int k = 0; k < loads; ++k, to += target.row) {
        *reinterpret_cast<uint32_t*>(to) = blended(levels[k], of_rows[y + k]);
      }
    }
  }
#pragma unroll 1
  for (; y < patch.rows; ++y, from += source.row, to += target.row) {
    uint32_t levels = 0;
#pragma unroll
    for (int k = 0; k < 4; ++k) levels |= k < count ? uint32_t{__ldg(from + k)} << 8 * k : 0;
    const uint32_t results = blended(levels, of_rows[y]);
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      if (k < count) to[k] = static_cast<uint8_t>(results >> 8 * k);
    }
  }
}

__global__ void __launch_bounds__(blend_threads)
    blend_words_kernel(const __grid_constant__ EqualizeTiles job, int across) {
  const int index = grid_image();
  if (index >= job.tasks.count) return;
  const OwnPatch patch(job, index, across);
  if (patch.column >= patch.task.source.width * job.channels) return;
  const TileAxis columns(job.tiles_x, patch.tile.width);
  const TileAxis rows(job.tiles_y, patch.tile.height);
  const Between column = columns.between(patch.column / job.channels);
  const int c = patch.column % job.channels;
#pragma unroll 2
  for (int y = patch.top; y < patch.top + patch.rows; ++y) {
    const Between row = rows.between(y);
    const int level = __ldg(patch.task.source.line<uint16_t>(y) + patch.column);
    const auto corner = [&](int right, int lower) -> float {
      return __ldg(level + job.table_of(index, columns.tile_at(column.cell, right),
                                        rows.tile_at(row.cell, lower), c));
    };
    patch.task.target.line<uint16_t>(y)[patch.column] = static_cast<uint16_t>(
        rounded_bits(blend(corner(0, 0), corner(1, 0), corner(0, 1), corner(1, 1), 1 - column.share,
                           column.share, 1 - row.share, row.share)));
  }
}

}  // namespace

void run_on_gpu(const EqualizeTiles& job, cudaStream_t stream) {
  const bool is_bytes = job.dtype == DType::uint8;
  const int tiles = job.tasks.count * job.tiles();
  if (is_bytes) {
    const auto kernel = with_channels(
        job.channels, [](auto channels) { return &byte_tables_kernel<channels.value>; });
    kernel<<<tiles, part_lanes, 0, stream>>>(job);
  } else {
    const std::size_t bytes = sizeof(uint32_t) * word_levels * tiles * job.channels;
    set_bytes(job.counts, 0, bytes, stream);
    word_tables_kernel<<<dim3(tiles, job.channels), word_threads, 0, stream>>>(job);
  }
  const Size most = job.tasks.most;
  const int across = (most.width * job.channels - 1) / (blend_threads * (is_bytes ? 4 : 1)) + 1;
  const dim3 grid =
      grid_of(int64_t{across} * ((most.height - 1) / blend_rows + 1), job.tasks.count);
  const auto kernel = is_bytes ? blend_bytes_kernel : blend_words_kernel;
  kernel<<<grid, blend_threads, 0, stream>>>(job, across);
}

}  // namespace pixloom::ops::statistics
