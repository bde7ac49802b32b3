// OpenCV's area resize of bytes, for larger cells than slide.cu takes. Its float sums must keep
// their order, so a lane adds up one column's cells, row by row, from shared memory.

#include "fused/cuda/feed.cuh"
#include "fused/cuda/few_taps.cuh"
#include "fused/evaluate.hpp"

namespace pixloom::fused::gpu {
namespace {

// Up to so many bytes add up exactly as floats, which lets `Sampler::block` come here too.
constexpr int largest_cell = 1 << 16;

template <class Format>
__global__ void __launch_bounds__(32, resident(24))
    cells_kernel(const __grid_constant__ Pass pass, const __grid_constant__ Batch batch,
                 const __grid_constant__ Lines lines) {
  using Filter = FewTaps<Sampler::real>;
  constexpr int C = Format::channels;
  // Before the lines lie each lane's weights along x.
  extern __shared__ int4 shared[];
  const auto* const memory = reinterpret_cast<std::uint8_t*>(shared);
  auto* const weights = reinterpret_cast<float4*>(shared + Lines::head / 16) + threadIdx.x;
  const Tile tile(batch, blockIdx.x);
  if (!tile.exists) return;
  const Job& job = tile.job;
  const Writer writer(pass, batch, tile);
  writer.fill_rest(tile);
  const Walk walk(job, writer.begin, writer.end);
  if (walk.count <= 0) return;

  const int* const entries = job.y.entry(walk.first_output);
  const int stride = job.y.stride;
  const Entry last(entries + (walk.count - 1) * stride);
  const Entry across(job.x.entry(writer.column));
  const Reach own = across.reach(job.x.view);
  const Reach columns = own.across_lanes(1, 16);
  Feed<Format> feed(pass, batch, tile, columns, {__ldg(entries), last.first + last.count - 1},
                    lines, shared);

  const bool is_block = batch.sampler == Sampler::block;
  const auto as_float = [&](int weight) { return is_block ? weight * __float_as_int(1) : weight; };
  const int quads = (job.x.stride - pixel::Table::header + 3) / 4;
  for (int q = 0; q < quads; ++q) {
    const int4 w = across.quad_at(job.x.view, own.low + 4 * q);
    weights[32 * q] = Filter::across({as_float(w.x), as_float(w.y), as_float(w.z), as_float(w.w)});
  }

  const float scale = is_block ? block_scale(job) : 1;
  float line[C] = {};  // the last row's sums, which two cells may share
  walk.write(writer, [&](int i) {
    const int* down = entries + i * stride;
    const int top = __ldg(down);
    const int end = top + __ldg(down + 1);
    float cell[C] = {};
#pragma unroll 1
    for (int row = top; row < end; ++row) {
      const float weight = __int_as_float(as_float(__ldg(down + pixel::Table::header + row - top)));
#pragma unroll 1
      while (feed.row <= row) {
        const int4 starts = feed.take();
#pragma unroll
        for (float& sum : line) sum = 0;
#pragma unroll 2
        for (int q = 0; q < quads; ++q) {
          const int x = (own.low - columns.low + 4 * q) * Format::pixel;
          const auto taps = Format::template read<4>(pass, memory, starts, x);
#pragma unroll
          for (int c = 0; c < C; ++c) line[c] = Filter::added(line[c], taps, c, weights[32 * q]);
        }
      }
#pragma unroll
      for (int c = 0; c < C; ++c) cell[c] += line[c] * weight;
    }
    return pack_pixel<C>([&](int c) { return Filter::rounded(cell[c] * scale); });
  });
}

}  // namespace

bool launch_cells(const Pass& pass, Batch& batch, const Survey& survey, cudaStream_t stream) {
  const int channels = pass.source_channels;
  const bool is_area = batch.sampler == Sampler::block ||
                       (batch.sampler == Sampler::real && pass.filter == Filter::area &&
                        !pass.has_grow_filter && !survey.mirrors);
  if (!is_area || !survey.is_dense(channels) ||
      std::int64_t{survey.taps_x} * survey.taps_y > largest_cell) {
    return false;
  }
  const int count = survey.interleaved ? 1 : channels;
  const int quads = (survey.taps_x + 3) / 4;
  const int bytes = inputs_of(32, survey.ratio_x, 4 * quads) * channels / count;
  // Copy as many rows at a time as leave room for enough warps.
  constexpr int most = 4000;
  const Lines lines(count, bytes,
                    4 * count * bytes <= most   ? 4
                    : 2 * count * bytes <= most ? 2
                                                : 1,
                    512 * quads);
  if (lines.end > shared_limit) return false;
  const auto kernel = with_dense_format(channels, survey.interleaved,
                                        [](auto format) { return cells_kernel<decltype(format)>; });
  const double tallest = 40000 / (count * bytes * survey.ratio_y);
  const Tiling tiling{32, tallest, 1, std::min(24, blocks_within(lines.end)), 0.5};
  const int rows = tiling.height(survey, batch.images);
  kernel<<<tile(batch, survey, 32, rows), 32, lines.end, stream>>>(pass, batch, lines);
  return true;
}

}  // namespace pixloom::fused::gpu
