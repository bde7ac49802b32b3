// Copies, nearest and linear resizes of 16-bit and float images. The general kernel would wait for
// each tap in turn; with at most two taps on an axis, all loads can be in flight at once.

#include "fused/cuda/tile.cuh"
#include "fused/evaluate.hpp"

namespace pixloom::fused::gpu {
namespace {

constexpr int warps = 4;

// Where one output takes its inputs along an axis.
struct Pair {
  template <bool Resizes>
  __device__ __forceinline__ static Pair of(const Axis& axis, int position) {
    const Window place = axis.place;
    // Positions that show the fill sample the nearest that does not.
    const int end = min(place.begin + place.count, axis.size);
    const int output = place.inner(pixel::clamp(position, max(place.begin, 0), end - 1));
    if constexpr (!Resizes) return {{axis.view.inner(output)}};
    const int* entry = axis.entry(output);
    const int last = __ldg(entry + 1) - 1;
    return {{axis.view.inner(__ldg(entry)), axis.view.inner(__ldg(entry) + last)},
            {__int_as_float(__ldg(entry + 2)), __int_as_float(__ldg(entry + 2 + last))},
            last > 0};
  }

  __device__ __forceinline__ float weigh(float first, float second) const {
    return has_second ? first * weights[0] + second * weights[1] : first * weights[0];
  }

  int at[2];
  float weights[2];
  bool has_second;
};

__device__ __forceinline__ bool shows_any(const Axis& axis) {
  return min(axis.place.begin + axis.place.count, axis.size) > max(axis.place.begin, 0);
}

template <class Bits, bool Resizes>
__global__ void __launch_bounds__(32 * warps, 6)
    values_kernel(const __grid_constant__ Pass pass, const __grid_constant__ Batch batch) {
  constexpr int taps = Resizes ? 2 : 1;
  constexpr int rows = Resizes ? 1 : 4;
  const Tile tile(batch, blockIdx.x * warps + threadIdx.x / 32);
  const Job& job = tile.job;
  const int x = tile.x + threadIdx.x % 32;
  if (!tile.exists || x >= job.x.size) return;
  Target target = job.target;
  target.data += tile.image * batch.target_step;
  if (!job.x.place.holds(x) || !shows_any(job.y)) {
    for (int y = tile.y; y < tile.y_end; ++y) store(pass, target, x, y, pass.fill);
    return;
  }

  const Pair across = Pair::of<Resizes>(job.x, x);
  const Axis down_axis = job.y;
  const bool rounds_between = job.rounds_between;
  const std::uint8_t* tops[max_channels][taps];
  unsigned pitches[max_channels];
#pragma unroll
  for (int c = 0; c < max_channels; ++c) {
    const Plane& plane = job.source.planes[c];
    pitches[c] = static_cast<unsigned>(plane.row);
#pragma unroll
    for (int t = 0; t < taps; ++t)
      tops[c][t] = plane.at(across.at[t], 0) + tile.image * batch.source_step;
  }

  for (int y = tile.y; y < tile.y_end; y += rows) {
    Pair down[rows];
    Bits bits[rows][max_channels][taps * taps] = {};
#pragma unroll
    for (int i = 0; i < rows; ++i) {
      down[i] = Pair::of<Resizes>(down_axis, y + i);
#pragma unroll
      for (int c = 0; c < max_channels; ++c) {
#pragma unroll
        for (int t = 0; t < taps * taps && c < pass.source_channels; ++t) {
          bits[i][c][t] = __ldg(reinterpret_cast<const Bits*>(
              stepped(tops[c][t % taps], down[i].at[t / taps], pitches[c])));
        }
      }
    }
    const DType dtype = sizeof(Bits) == 4 ? DType::float32 : pass.source_type;
#pragma unroll
    for (int i = 0; i < rows; ++i) {
      if (y + i >= tile.y_end) break;
      Pixel value;
#pragma unroll
      for (int c = 0; c < max_channels; ++c) {
        const auto input = [&](int t) { return pixel::value_of(dtype, bits[i][c][t]); };
        const auto line = [&](int t) {
          const float sum = across.weigh(input(t), input(t + 1));
          return rounds_between ? pixel::round_to(dtype, sum) : sum;
        };
        value[c] = input(0);
        if constexpr (Resizes) value[c] = pixel::round_to(dtype, down[i].weigh(line(0), line(2)));
      }
      store(pass, target, x, y + i, down_axis.place.holds(y + i) ? pass.after(value) : pass.fill);
    }
  }
}

template <class Bits>
auto kernel_for(Sampler sampler) {
  return sampler == Sampler::none ? values_kernel<Bits, false> : values_kernel<Bits, true>;
}

}  // namespace

bool launch_values(const Pass& pass, Batch& batch, const Survey& survey, cudaStream_t stream) {
  if (size_of(pass.source_type) == 1 || max(survey.taps_x, survey.taps_y) > 2) return false;
  const auto kernel = pass.source_type == DType::float32 ? kernel_for<unsigned>(batch.sampler)
                                                         : kernel_for<std::uint16_t>(batch.sampler);
  const Tiling tiling{32, 16, 4, 6 * warps, 2};
  const dim3 grid = tile(batch, survey, 32, tiling.height(survey, batch.images), warps);
  kernel<<<grid, 32 * warps, 0, stream>>>(pass, batch);
  return true;
}

}  // namespace pixloom::fused::gpu
