// Resizes of bytes with at most four taps on an axis, where neighbouring outputs share inputs.
// Instructions bound those, so each source row is filtered once, and all that depends only on the
// row is shared by four pixels of each lane.
//
// A warp owns 128 columns and slides down the source, with the last rows' results along x in
// registers. While it works on four rows, the next four are copied to its shared memory.

#include "fused/cuda/feed.cuh"
#include "fused/cuda/few_taps.cuh"
#include "fused/cuda/row_writer.cuh"

namespace pixloom::fused::gpu {
namespace {

// An output row's weights, and the last of its input rows.
template <class Filter>
struct alignas(16) Down {
  decltype(Filter::down({})) weights;
  int last;
};

// Pillow weighs the colours by their alpha first.
template <class Inputs>
__device__ __forceinline__ Taps<4> premultiplied(const Inputs& in, bool weighs) {
  Taps<4> taps{{in.words[0], in.words[1], in.words[2], in.words[3]}};
  if constexpr (!std::is_same_v<Inputs, Taps<4>>) separate(taps.words);
#pragma unroll
  for (unsigned& word : taps.words) word = weighs ? premultiply(word) : word;
  return taps;
}

// As many as leave each the registers that it needs.
constexpr int blocks_of(Sampler sampler, int channels, int lines) {
  if (channels == 1) return sampler == Sampler::real ? 24 : 28;
  if (sampler == Sampler::polynomial || sampler == Sampler::real) return channels == 3 ? 16 : 12;
  return channels == 4 && lines > 1 ? 16 : 20;
}

template <Sampler S, class Format>
__global__ void __launch_bounds__(32, resident(blocks_of(S, Format::channels, Format::lines)))
    slide_kernel(const __grid_constant__ Pass pass, const __grid_constant__ Batch batch,
                 const __grid_constant__ Lines lines) {
  using Filter = FewTaps<S>;
  constexpr int T = Filter::taps;
  constexpr int C = Format::channels;
  constexpr bool may_weigh = S == Sampler::antialias && C == 4;
  extern __shared__ int4 shared[];
  const auto* const memory = reinterpret_cast<std::uint8_t*>(shared);
  auto* const downs = reinterpret_cast<Down<Filter>*>(shared + Lines::head / 16);
  const int lane = threadIdx.x;

  const Tile tile(batch, blockIdx.x);
  if (!tile.exists) return;
  const Job& job = tile.job;
  const RowWriter<C> writer(pass, batch, tile);
  writer.fill_rest(tile);
  const Walk walk(job, writer.begin, writer.end);
  if (walk.count <= 0) return;

  int offsets[columns_at_once];
  decltype(Filter::across({})) across[columns_at_once];
  Reach columns{INT32_MAX, 0};
#pragma unroll
  for (int j = 0; j < columns_at_once; ++j) {
    const Entry entry = entry_of<S>(job.x, writer.column(j));
    const Reach own = entry.reach(job.x.view);
    offsets[j] = own.low;
    across[j] = Filter::across(entry.quad_at(job.x.view, own.low));
    columns = columns.with(own);
  }
  columns = columns.across_lanes(1, 16);
  if (Format::is_yuv) columns = {columns.low & ~1, columns.high | 1};
#pragma unroll
  for (int& offset : offsets) offset = (offset - columns.low) * Format::pixel;

  // An entry that is trimmed of zeros may end before the one above it, but the window only
  // advances.
  Reach rows{INT32_MAX, 0};
#pragma unroll 1
  for (int i = lane; i - lane < walk.count; i += 32) {
    const Entry entry = entry_of<S>(job.y, walk.first_output + min(i, walk.count - 1));
    int last = max(entry.first + entry.count - 1, rows.high);
#pragma unroll
    for (int apart = 1; apart < 32; apart *= 2)
      last = max(last, __shfl_up_sync(whole_warp, last, apart));
    if (i < walk.count) downs[i] = {Filter::down(entry.quad(last + 1 - T)), last};
    rows = rows.with(Reach{entry.first, last}.across_lanes(1, 16));
  }
  __syncwarp();

  Feed<Format, Lines::most_rows> feed(pass, batch, tile, columns, rows, lines, shared);
  const bool weighs = may_weigh && job.premultiplies;
  typename Filter::Rows window[columns_at_once][C] = {};
#pragma unroll 1
  for (int i = 0, y = walk.first_y; i < walk.count; ++i, y += walk.step) {
    const Down<Filter> down = downs[i];
#pragma unroll 1
    while (feed.row <= down.last) {
      const int4 starts = feed.take();
#pragma unroll
      for (int j = 0; j < columns_at_once; ++j) {
        const auto taps = [&] {
          const auto plain = Format::template read<T>(pass, memory, starts, offsets[j]);
          if constexpr (may_weigh) return premultiplied(plain, weighs);
          if constexpr (!may_weigh) return plain;
        }();
#pragma unroll
        for (int c = 0; c < C; ++c) window[j][c].push(Filter::along_x(taps, c, across[j]));
      }
    }
    unsigned pixels[columns_at_once];
#pragma unroll
    for (int j = 0; j < columns_at_once; ++j) {
      pixels[j] = pixel_of<S>(window[j], down.weights);
      if (weighs) pixels[j] = unpremultiply(pixels[j]);
    }
    writer.write(y, pixels);
  }
}

template <class Format>
auto kernel_for(Sampler sampler) {
  return sampler == Sampler::linear       ? slide_kernel<Sampler::linear, Format>
         : sampler == Sampler::polynomial ? slide_kernel<Sampler::polynomial, Format>
         : sampler == Sampler::antialias  ? slide_kernel<Sampler::antialias, Format>
                                          : slide_kernel<Sampler::real, Format>;
}

}  // namespace

bool launch_slide(const Pass& pass, Batch& batch, const Survey& survey, cudaStream_t stream) {
  const Sampler sampler = batch.sampler;
  const bool is_linear = sampler == Sampler::linear;
  const int channels = pass.source_channels;
  const bool has_filter = is_linear || sampler == Sampler::polynomial ||
                          sampler == Sampler::antialias ||
                          (sampler == Sampler::real && !survey.mirrors);
  const bool has_format = pass.is_yuv ? survey.semi_planar && is_linear : survey.is_dense(channels);
  // Further apart, outputs would skip inputs that this kernel copies and filters.
  const double apart = is_linear ? (channels == 1 ? 3 : 2) : 4;
  // Too few outputs to fill the GPU are sooner done by the kernel that starts faster.
  const bool is_small = (is_linear || sampler == Sampler::polynomial) &&
                        batch.images * survey.width * survey.height < 4096 * survey.multiprocessors;
  if (is_small || !has_filter || !has_format || !writes_rows(pass, survey, channels) ||
      max(survey.taps_x, survey.taps_y) > 4 || survey.ratio_y > apart || survey.ratio_x > 4) {
    return false;
  }
  const int count = pass.is_yuv ? 2 : survey.interleaved ? 1 : channels;
  const int bytes = (inputs_of(row_pixels, survey.ratio_x, 4) + 2) * (count == 1 ? channels : 1);
  const auto kernel = pass.is_yuv
                          ? slide_kernel<Sampler::linear, SemiPlanar>
                          : with_dense_format(channels, survey.interleaved, [&](auto format) {
                              return kernel_for<decltype(format)>(sampler);
                            });
  // Taller tiles would share their start among more rows, but spread the GPU's accesses further.
  const double moved =
      count * bytes * survey.ratio_y + row_pixels * channels * size_of(pass.target_type);
  const Tiling tiling{row_pixels, pixel::clamp(18000 / moved, 6.0, 56.0), 1,
                      blocks_of(sampler, channels, count), 4};
  const int rows = tiling.height(survey, batch.images);
  const Lines lines(count, bytes, Lines::most_rows, rows * (is_linear ? 16 : 32));
  kernel<<<tile(batch, survey, row_pixels, rows), 32, lines.end, stream>>>(pass, batch, lines);
  return true;
}

}  // namespace pixloom::fused::gpu
