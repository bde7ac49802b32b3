#pragma once

#include "fused/cuda/feed.cuh"

// The first axis of bands.cu: slabs of source rows, and their products with the weights along x.

namespace pixloom::fused::gpu {

constexpr int band_columns = 16;
constexpr int slab = 16;
/// The inputs that a product sums over. Along x, each is one step.
constexpr int depth = 32;

/// A warp that takes few steps has the registers for a second band.
constexpr int bands_of(int steps) { return steps <= 2 ? 2 : 1; }

// The three bytes of a lane's weights, for one step along x.
struct Across {
  unsigned low[4];
  unsigned middle[4];
  unsigned high[4];
};

// A warp's part of the source, which has a `Dense` format. Sixteen rows on, each row lies in its
// aligned chunks as before, so all but the slab's address is worked out once.
template <class Format, int Steps>
class Slabs {
  static constexpr int C = Format::pixel;
  static constexpr int planes = Format::lines;
  static constexpr int channels = Format::channels;
  static constexpr int bands = bands_of(Steps);
  // Eight lanes copy a row, each up to so many chunks.
  static constexpr int chunks = (bands * Steps * depth * C - 2) / cache_line + 2;

 public:
  // The source columns `across` may be none.
  __device__ __forceinline__ Slabs(const Batch& batch, const Tile& tile, Reach across, Reach down,
                                   int pitch, std::uint8_t* lines)
      : pitch_(pitch), lines_(lines) {
    const Window view = tile.job.y.view;
    const int chunk = 16 * (threadIdx.x % 8);
    const int r = threadIdx.x % 32 / 8;
    const int g = threadIdx.x % 32 / 4;
    // Rows 4t to 4t + 3 go to lines 2t, 2t + 1, 8 + 2t and 8 + 2t + 1, where lane t finds them.
    target_ = kept_copy_target(lines) + (r / 2 * 8 + r % 2) * pitch + chunk;
    rows_left_ = down.high + 1 - down.low - r;
    const int bytes = across.high < across.low ? -16 : (across.high + 1 - across.low) * C;
#pragma unroll
    for (int p = 0; p < planes; ++p) {
      const Plane& plane = tile.job.source.planes[p];
      const std::int64_t step = plane.row * view.step;
      const std::uint8_t* top = plane.data + tile.image * batch.source_step + across.low * C +
                                view.inner(down.low) * plane.row;
      const auto phase = [&](int row) {
        return static_cast<int>((low_bits(top) + row * static_cast<unsigned>(step)) % cache_line);
      };
      next_[p] = top + r * step + chunk;
      steps_[p] = 4 * step;
      phases_[p] = phase(r) | phase(4 + r) << 8 | phase(8 + r) << 16 | phase(12 + r) << 24;
#pragma unroll
      for (int i = 0; i < 4 * chunks; ++i) {
        const int at = chunk + i % chunks * cache_line - phase(i / chunks * 4 + r);
        wanted_ |= (at > -16 && at < bytes) << ((i / chunks * planes + p) * chunks + i % chunks);
      }
#pragma unroll
      for (int pair = 0; pair < 2; ++pair) {
        starts_[p][pair] = (p * slab + 8 * pair + g) * pitch + threadIdx.x % 4 * 4 * C +
                           phase(g / 2 * 4 + 2 * pair + g % 2) % sector;
      }
    }
  }

  // Starts copying the next slab.
  __device__ __forceinline__ void request(int buffer) {
    const int quarters = pixel::clamp((rows_left_ + 3) >> 2, 0, 4);
    const unsigned wanted = wanted_ & ~__funnelshift_lc(0, ~0U, quarters * planes * chunks);
    rows_left_ -= slab;
#pragma unroll
    for (int i = 0; i < 4 * planes; ++i) {
      const int p = i % planes;
      const unsigned phase = __byte_perm(opaque(phases_[p]), 0, 0x4440 | i / planes);
      const CopyTarget to =
          opaque(target_ + ((buffer * planes + p) * slab + i / planes * 2) * pitch_ -
                 phase / sector * sector);
      const std::uint8_t* from = opaque(next_[p] - phase);
      next_[p] += steps_[p];
#pragma unroll
      for (int k = 0; k < chunks; ++k) {
        if ((wanted >> (i * chunks + k) & 1) != 0)
          copy_to<true>(to + cache_line * k, from + cache_line * k);
      }
    }
  }

  // The slab's products for the band that starts `offset` columns in: each channel's columns g and
  // g + 8, for rows 4t and 4t + 1, and then the next two. `half` is what rounding adds, over 2^8.
  template <int Used>
  __device__ __forceinline__ void filter(int buffer, int offset, const Across (&weights)[Steps],
                                         bool weighs, int half,
                                         int (&sums)[2 * channels][4]) const {
#pragma unroll
    for (int pair = 0; pair < 2; ++pair) {
      unsigned inputs[2 * Used][channels];
#pragma unroll
      for (int p = 0; p < planes; ++p) {
        const unsigned at = starts_[p][pair] + offset * C + buffer * planes * slab * pitch_;
        const auto* words = reinterpret_cast<const unsigned*>(lines_ + (at & ~3U));
#pragma unroll
        for (int i = 0; i < 2 * Used * C; ++i) {
          const unsigned* word = words + i / C * 4 * C + i % C;
          inputs[i / C][p + i % C] = bytes_from(word[0], word[1], at);
        }
      }
      if (channels == 4 && weighs) {
#pragma unroll
        for (auto& quads : inputs) {
          if (planes > 1) separate(quads);
#pragma unroll
          for (unsigned& pixel : quads) pixel = premultiply(pixel);
          if (planes > 1) separate(quads);
        }
      }
#pragma unroll
      for (auto& quads : inputs) {
        if (C > 1) separate(quads);
      }
#pragma unroll
      for (int i = 0; i < 3 * channels; ++i) {
        const int part = i / channels;
        int (&sum)[4] = sums[i % channels * 2 + pair];
#pragma unroll
        for (int& value : sum) value = part == 0 ? 0 : value * 256U + (part == 1 ? half : 0);
#pragma unroll
        for (int step = 0; step < Used; ++step) {
          const uint2 quads{inputs[2 * step][i % channels], inputs[2 * step + 1][i % channels]};
          part == 0
              ? multiply_bytes<Signed::first>(sum, weights[step].high, quads)
              : multiply_bytes(sum, part == 1 ? weights[step].middle : weights[step].low, quads);
        }
      }
    }
  }

 private:
  const std::uint8_t* next_[planes];
  std::int64_t steps_[planes];
  // Where the lane's four rows start in a cache line, a byte each.
  unsigned phases_[planes];
  unsigned starts_[planes][2];
  // A bit for each of the lane's chunks of a slab.
  unsigned wanted_ = 0;
  int rows_left_;
  int pitch_;
  const std::uint8_t* lines_;
  CopyTarget target_;
};

}  // namespace pixloom::fused::gpu
