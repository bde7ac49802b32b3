// CLAHE on the CPU: threads make the tiles' tables, and then blend bands of rows.
#include <algorithm>

#include "ops/bands.hpp"
#include "ops/statistics/rows.hpp"

namespace pixloom::ops::statistics {

using fused::simd::Scratch;
using std::size_t;
using std::uint16_t;

namespace {

void make_byte_tables(const EqualizeTiles& job, int task, int x, int y) {
  const Tile tile = job.tile(job.tasks[task].source, x, y);
  ByteTallies tallies(job.channels);
  tallies.add(tile.inside());
  for (int i = 0; i < tile.reflections(); ++i) {
    const uint8_t* pixel = tile.reflection(i);
    for (int c = 0; c < job.channels; ++c) tallies.add(c, pixel[c]);
  }
  const int limit = job.limit(tile.area(), byte_levels);
  for (int c = 0; c < job.channels; ++c) {
    uint16_t table[byte_levels];
    row_kernels().tile_table(tallies.totals(c).data(), byte_levels, tile.area(), limit, table);
    job.each_corner(task, x, y, c, [&](uint8_t* entries) {
#pragma GCC unroll 8
      for (size_t level = 0; level < byte_levels; ++level) {
        entries[4 * level] = static_cast<uint8_t>(table[level]);
      }
    });
  }
}

void make_word_tables(const EqualizeTiles& job, int task, int x, int y) {
  const Tile tile = job.tile(job.tasks[task].source, x, y);
  const Part part = tile.inside();
  Scratch scratch;
  auto* counts = reinterpret_cast<uint32_t*>(scratch.row(word_levels * sizeof(uint32_t)));
  std::fill_n(counts, word_levels, 0);
  const int64_t channels = job.channels;
  for (int c = 0; c < channels; ++c) {
    for (int done = 0; done < part.count;) {
      const Part::Place place = part.at(done);
      const auto* levels = reinterpret_cast<const uint16_t*>(place.data) + c;
      for (int i = 0; i < place.run; ++i) ++counts[levels[i * channels]];
      done += place.run;
    }
    for (int i = 0; i < tile.reflections(); ++i) {
      ++counts[reinterpret_cast<const uint16_t*>(tile.reflection(i))[c]];
    }
    row_kernels().tile_table(counts, word_levels, tile.area(), job.limit(tile.area(), word_levels),
                             job.table_of(task, x, y, c));
  }
}

void blend_band(const EqualizeTiles& job, int index, int begin, int end) {
  const Task task = job.tasks[index];
  const bool is_bytes = job.dtype == DType::uint8;
  const Size tile = job.tile_size({task.source.width, task.source.height});
  const TileAxis across(job.tiles_x, tile.width);
  const TileAxis down(job.tiles_y, tile.height);
  const int count = task.source.width * job.channels;
  Scratch scratch;
  auto* tables = reinterpret_cast<std::int32_t*>(scratch.row(count * sizeof(std::int32_t)));
  auto* steps = reinterpret_cast<std::int32_t*>(scratch.row(count * sizeof(std::int32_t)));
  float* shares = fused::simd::floats(scratch.row(count * sizeof(float)));
  for (int x = 0, i = 0; x < task.source.width; ++x) {
    const Between column = across.between(x);
    const int left = is_bytes ? column.cell : across.tile_at(column.cell, 0);
    for (int c = 0; c < job.channels; ++c, ++i) {
      tables[i] = (left * job.channels + c) * (is_bytes ? byte_levels : word_levels);
      steps[i] = (across.tile_at(column.cell, 1) - left) * job.channels * word_levels;
      shares[i] = column.share;
    }
  }
  const RowKernels& kernels = row_kernels();
  for (int y = begin; y < end; ++y) {
    const Between row = down.between(y);
    if (is_bytes) {
      kernels.blend_bytes(task.source.line(y), job.cell_row(index, row.cell), {tables, shares},
                          row.share, count, task.target.line(y));
    } else {
      kernels.blend_words(task.source.line<uint16_t>(y),
                          job.table_of(index, 0, down.tile_at(row.cell, 0), 0),
                          job.table_of(index, 0, down.tile_at(row.cell, 1), 0), {tables, shares},
                          steps, row.share, count, task.target.line<uint16_t>(y));
    }
  }
}

}  // namespace

void run_on_cpu(const EqualizeTiles& job) {
  const auto make_tables = job.dtype == DType::uint8 ? make_byte_tables : make_word_tables;
  // Neighbours write to the same cache lines of `cells`, so a row of tiles stays on one thread.
  const int together = job.dtype == DType::uint8 ? job.tiles_x : 1;
  cpu::parallel_for(int64_t{job.tasks.count} * job.tiles() / together, [&](int64_t index) {
    for (int64_t i = index * together; i < (index + 1) * together; ++i) {
      const auto tile = static_cast<int>(i % job.tiles());
      make_tables(job, static_cast<int>(i / job.tiles()), tile % job.tiles_x, tile / job.tiles_x);
    }
  });
  std::vector<Task> tasks(job.tasks.count);
  for (int i = 0; i < job.tasks.count; ++i) tasks[i] = job.tasks[i];
  for_each_band(tasks, [&](size_t index, int begin, int end) {
    blend_band(job, static_cast<int>(index), begin, end);
  });
}

}  // namespace pixloom::ops::statistics
