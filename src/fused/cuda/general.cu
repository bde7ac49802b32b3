// The kernels for any pass: any dtype, strides, borders and per-pixel steps on both sides.

#include "fused/cuda/tile.cuh"
#include "fused/evaluate.hpp"

namespace pixloom::fused::gpu {
namespace {

constexpr int threads = 256;

// Each pixel on its own.
template <Sampler S>
__global__ void __launch_bounds__(threads)
    direct_kernel(const __grid_constant__ Pass pass, const __grid_constant__ Batch batch) {
  const Tile tile(batch, blockIdx.x);
  if (!tile.exists) return;
  const Job& job = share_job(batch, tile);
  const int x = tile.x + threadIdx.x % 32;
  if (x >= job.x.size) return;
#pragma unroll 1
  for (int y = tile.y + threadIdx.x / 32; y < tile.y_end; y += threads / 32)
    evaluate<S>(pass, job, x, y);
}

// `Separable::first_axis`, without the checks for each tap where the source needs no decoding.
template <Sampler S>
__device__ __forceinline__ auto along_x(const Pass& pass, const Job& job, const int* entry,
                                        int line) {
  using Stages = Separable<S>;
  using Value = typename Stages::Value;
  if (!pass.samples_source() || pass.is_yuv || job.premultiplies) {
    return Stages::first_axis(pass, job, entry, line);
  }
  const std::uint8_t* next[max_channels];
  std::int64_t step[max_channels];
#pragma unroll
  for (int c = 0; c < max_channels; ++c) {
    const Plane& plane = job.source.planes[c];
    next[c] = plane.at(job.x.view.inner(entry[0]), job.y.view.inner(line));
    step[c] = plane.column * job.x.view.step;
  }
  const auto weigh = [&](auto load) {
    return Stages::weigh(pass, job, entry, [&](int /*at*/) {
      typename Stages::Sum value{};
#pragma unroll
      for (int c = 0; c < max_channels; ++c) {
        if (c < pass.source_channels) value[c] = load(next[c]);
        next[c] += step[c];
      }
      return value;
    });
  };
  if (S != Sampler::real || pass.source_type == DType::uint8) {
    return weigh([](const std::uint8_t* at) { return static_cast<Value>(__ldg(at)); });
  }
  return weigh([&](const std::uint8_t* at) {
    return static_cast<Value>(pixel::load(pass.source_type, at));
  });
}

// A thread for each pixel of a tile. The block filters the input rows along x into shared memory, a
// chunk at a time, so that no ratio is too large, and each thread adds those that are its taps.
template <Sampler S>
__global__ void __launch_bounds__(threads)
    separable_kernel(const __grid_constant__ Pass pass, const __grid_constant__ Batch batch) {
  using Stages = Separable<S>;
  constexpr int capacity = 4 * threads;
  __shared__ typename Stages::Value lines[max_channels][capacity];
  __shared__ int inputs[2];

  const Tile tile(batch, blockIdx.x);
  if (!tile.exists) return;
  if (threadIdx.x == 0) {
    inputs[0] = INT32_MAX;
    inputs[1] = 0;
  }
  const Job& job = share_job(batch, tile);
  const int width = batch.tile_width;
  const int column = threadIdx.x % width;
  const int row = threadIdx.x / width;
  const int x = tile.x + column;
  const int y = tile.y + row;
  const bool has_column = x < job.x.size && job.x.place.holds(x);
  const bool has_pixel = has_column && y < tile.y_end && job.y.place.holds(y);
  const int* across = has_column ? job.x.entry(job.x.place.inner(x)) : nullptr;
  const int* down = has_pixel ? job.y.entry(job.y.place.inner(y)) : nullptr;
  const int first = has_pixel ? down[0] : 0;
  const int end = has_pixel ? first + down[1] : 0;
  if (has_pixel && x == max(job.x.place.begin, tile.x)) {
    atomicMin(&inputs[0], first);
    atomicMax(&inputs[1], end);
  }
  __syncthreads();

  auto sum = Stages::start();
  for (int chunk = inputs[0]; chunk < inputs[1]; chunk += capacity / width) {
    const int chunk_end = min(chunk + capacity / width, inputs[1]);
#pragma unroll 1
    for (int line = chunk + row; has_column && line < chunk_end; line += threads / width) {
      const auto value = along_x<S>(pass, job, across, line);
#pragma unroll
      for (int c = 0; c < max_channels; ++c) lines[c][(line - chunk) * width + column] = value[c];
    }
    __syncthreads();
    for (int line = max(chunk, first); line < min(chunk_end, end); ++line) {
      typename Stages::Sum value;
#pragma unroll
      for (int c = 0; c < max_channels; ++c) value[c] = lines[c][(line - chunk) * width + column];
      Stages::add(sum, value, down, line - first);
    }
    __syncthreads();
  }
  if (x < job.x.size && y < tile.y_end) {
    store(pass, job.target, x, y,
          has_pixel ? apply(pass.after, Stages::finish(pass, job, sum), {x, y, job.image})
                    : pass.fill);
  }
}

}  // namespace

void launch_general(const Pass& pass, Batch& batch, const Survey& survey, cudaStream_t stream) {
  with_sampler(batch.sampler, [&](auto sampler) {
    constexpr Sampler S = decltype(sampler)::value;
    if constexpr (S != Sampler::none && S != Sampler::linear && !is_tall(S) && S != Sampler::warp) {
      if (!survey.skips_rows || S == Sampler::antialias || S == Sampler::block) {
        // An extreme reduction leaves few pixels with much work each. Narrower tiles give more
        // blocks, and more threads to each column's rows.
        int width = 32;
        dim3 grid = tile(batch, survey, width, threads / 32);
        while (width > 1 && survey.taps_y * width > 2 * threads / 8 &&
               batch.tiles * batch.images < 2 * survey.multiprocessors) {
          grid = tile(batch, survey, width /= 2, threads / 32);
        }
        separable_kernel<S><<<grid, threads, 0, stream>>>(pass, batch);
        return;
      }
    }
    if constexpr (S != Sampler::antialias && S != Sampler::block) {
      const dim3 grid = tile(batch, survey, 32, 32);
      direct_kernel<S><<<grid, threads, 0, stream>>>(pass, batch);
    }
  });
}

}  // namespace pixloom::fused::gpu
