// The resizes of bytes that no faster kernel takes: mainly OpenCV's Lanczos, and float sums of many
// taps. A lane owns one output column and walks down the source. It filters four rows at a time
// along x, a byte a tap, and keeps the sums in its own ring in shared memory.

#include <bit>

#include "fused/cuda/quads.cuh"

namespace pixloom::fused::gpu {
namespace {

// The arithmetic of `Separable<S>` in 32 bits.
template <Sampler S>
struct Terms {
  using Value = std::conditional_t<S == Sampler::real, float, unsigned>;

  __device__ static Value weigh_byte(unsigned byte, int weight) {
    if constexpr (S == Sampler::real) {
      // The byte sits in the last bits of 2^23, whose product with the weight cancels exactly.
      const float real = __int_as_float(weight);
      return fmaf(__uint_as_float(0x4b000000 | byte), real, real * -0x1p23F);
    } else {
      return byte * weight;
    }
  }
  // Rounded, but not yet clamped.
  __device__ static int finish(Value sum) {
    return S == Sampler::real ? __float2int_rn(sum) : static_cast<int>(sum + (1 << 21)) >> 22;
  }
};

// `Column` is the bytes from pixel to pixel, known here so that taps need no address arithmetic.
template <Sampler S, int Column>
__global__ void __launch_bounds__(32, resident(20))
    taps_kernel(const __grid_constant__ Pass pass, const __grid_constant__ Batch batch,
                int ring_rows) {
  using Value = typename Terms<S>::Value;
  extern __shared__ int4 shared[];
  const Tile tile(batch, blockIdx.x);
  if (!tile.exists) return;
  const Job& job = tile.job;
  const Writer writer(pass, batch, tile);
  writer.fill_rest(tile);
  const Walk walk(job, writer.begin, writer.end);
  if (walk.count <= 0) return;
  const int channels = pass.source_channels;
  constexpr int most_channels = Column == 3 ? 3 : max_channels;
  Value* ring = reinterpret_cast<Value*>(shared) + threadIdx.x;
  int4* weights = shared + ring_rows * most_channels * 8 + threadIdx.x;

  const Entry across(job.x.entry(writer.column));
  const int quads = (job.x.stride - pixel::Table::header + 3) / 4;
  const int left = across.start(job.x.view, quads);
  for (int q = 0; q < quads; ++q) weights[q * 32] = across.quad_at(job.x.view, left + 4 * q);
  const std::uint8_t* tops[most_channels];
  unsigned pitches[most_channels];
#pragma unroll
  for (int c = 0; c < most_channels; ++c) {
    tops[c] = job.source.planes[c].data + tile.image * batch.source_step + left * Column;
    pitches[c] = static_cast<unsigned>(job.source.planes[c].row);
  }

  const Rows source_rows(job.y.view);
  const auto filter_rows = [&](int row) {
    unsigned sources[4];
#pragma unroll
    for (int r = 0; r < 4; ++r) sources[r] = source_rows[row + r];
#pragma unroll
    for (int c = 0; c < most_channels; ++c) {
      if (c == channels) break;
      Value sums[4] = {};
#pragma unroll 1
      for (int q = 0; q < quads; ++q) {
        const int4 quad = weights[q * 32];
        const int w[4] = {quad.x, quad.y, quad.z, quad.w};
#pragma unroll
        for (int r = 0; r < 4; ++r) {
          const std::uint8_t* at = stepped(tops[c] + 4 * Column * q, sources[r], pitches[c]);
#pragma unroll
          for (int k = 0; k < 4; ++k) sums[r] += Terms<S>::weigh_byte(__ldg(at + k * Column), w[k]);
        }
      }
#pragma unroll
      for (int r = 0; r < 4; ++r) {
        ring[(((row & (ring_rows - 1)) + r) * most_channels + c) * 32] = sums[r];
      }
    }
  };

  const int* entries = job.y.entry(walk.first_output);
  const int stride = job.y.stride;
  int begin = 0;  // the ring has the input rows from here to `end`, as far as it has room
  int end = 0;
  walk.write(writer, [&](int i) {
    const int* down = entries + i * stride;
    const int top = __ldg(down);
    const int bottom = top + __ldg(down + 1);
    if (top < begin || top >= end + 4) begin = end = top & ~3;
#pragma unroll 1
    for (; end < bottom; end += 4) filter_rows(end);
    Value sums[max_channels] = {};
#pragma unroll 4
    for (int row = top; row < bottom; ++row) {
      const auto weight = pixel::bits_as<Value>(__ldg(down + pixel::Table::header + row - top));
#pragma unroll
      for (int c = 0; c < most_channels; ++c)
        sums[c] += ring[((row & (ring_rows - 1)) * most_channels + c) * 32] * weight;
    }
    const auto done = [&](int c) { return c < most_channels ? Terms<S>::finish(sums[c]) : 0; };
    return pack_clamped(done(0), done(1), pack_clamped(done(2), done(3)));
  });
}

template <Sampler S>
auto kernel_for(std::int64_t column) {
  return column == 1 ? taps_kernel<S, 1> : column == 3 ? taps_kernel<S, 3> : taps_kernel<S, 4>;
}

}  // namespace

bool launch_taps(const Pass& pass, Batch& batch, const Survey& survey, cudaStream_t stream) {
  const int quads = (survey.taps_x + 3) / 4;
  const bool known_column =
      survey.column == 1 || survey.column == 4 || (survey.column == 3 && pass.source_channels <= 3);
  // Taps are added from left to right in memory, which for floats must be the reference's order.
  if (!known_column || (batch.sampler != Sampler::polynomial && batch.sampler != Sampler::real) ||
      survey.least_columns < 4 * quads || (batch.sampler == Sampler::real && survey.mirrors) ||
      max(survey.taps_x, survey.taps_y) > 256) {
    return false;
  }
  // Rows come in fours, and an entry that is trimmed of zeros may start after the next one.
  const auto ring_rows = static_cast<int>(std::bit_ceil(survey.taps_y + 4U));
  const int bytes = 128 * (ring_rows * (survey.column == 3 ? 3 : max_channels) + 4 * quads);
  if (bytes > shared_limit) return false;
  const auto kernel = batch.sampler == Sampler::polynomial
                          ? kernel_for<Sampler::polynomial>(survey.column)
                          : kernel_for<Sampler::real>(survey.column);
  const Tiling tiling{32, 32, rows_at_once, 20, 5};
  const dim3 grid = tile(batch, survey, 32, tiling.height(survey, batch.images));
  kernel<<<grid, 32, bytes, stream>>>(pass, batch, ring_rows);
  return true;
}

}  // namespace pixloom::fused::gpu
