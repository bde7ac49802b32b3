// Nearest and linear warps of interleaved bytes. A turned row of outputs crosses many rows of the
// source, which makes loads from global memory slow. So a block first copies the box that its tile
// is likely to read into shared memory. That is only a cache: any other tap is read where it lies.

#include "cuda/copies.cuh"
#include "cuda/together.cuh"
#include "fused/cuda/writer.cuh"
#include "fused/warp.hpp"

namespace pixloom::fused::gpu {
namespace {

constexpr int warps = 4;
constexpr int rows_per_warp = 16;
constexpr int box_bytes = 24 << 10;

enum class Blend : std::uint8_t {
  nearest,
  fixed,  // linear, on places in 32nds
  real,   // linear, on places in floats
};

template <Blend B>
constexpr int bits_in = B == Blend::fixed ? 5 : 0;
template <Blend B>
constexpr int taps_in = B == Blend::nearest ? 1 : 2;

// A place: whole, in 1024ths of which only the 32nds count, or the bits of a float that is not -0.
struct Spot {
  int x;
  int y;

  // The `x` of an output that gives the fill whatever the border.
  static constexpr int nowhere = INT32_MIN;
};

template <Blend B>
__device__ __forceinline__ int index_of(int coordinate) {
  if constexpr (B != Blend::real) return B == Blend::fixed ? coordinate >> 10 : coordinate;
  return coordinate == Spot::nowhere ? Place::nowhere : __float2int_rd(__int_as_float(coordinate));
}

// `place_of`. `Affine` says that a place is the sum of a term for its column and one for its row.
template <Blend B, bool Affine>
struct Locator {
  const Pass& pass;
  const Job& job;
  const Warp& warp;

  __device__ __forceinline__ static int real_spot(float place) {
    return __float_as_int(confine<float>(place, -Place::far, Place::far) + 0.F);
  }

  __device__ __forceinline__ Spot spot(int x, int y) const {
    const auto packed = [](const Coordinate& at) {
      if constexpr (B == Blend::real) return real_spot(at.sum());
      if constexpr (B == Blend::nearest) return at.index;
      return static_cast<int>(static_cast<unsigned>(at.index) << 10) +
             static_cast<int>(at.fraction * 1024);
    };
    if constexpr (Affine) {
      const auto along = [&](const double* m) {
        if constexpr (B == Blend::real) return real_spot(real_sum(m, x, y));
        return packed(
            from_fixed(affine_fixed(affine_column(m, x), affine_row(m, y, bits_in<B>), bits_in<B>),
                       bits_in<B>, INT16_MAX));
      };
      return {along(warp.m), along(warp.m + 3)};
    } else {
      const Place place = place_of(pass, job, warp, x, y);
      return {place.x.index == Place::nowhere ? Spot::nowhere : packed(place.x), packed(place.y)};
    }
  }

  // An affine warp's terms for the lane's column, and for one row.
  struct Terms {
    int across[2];
    int down[2];
    // Whether all the warp's sums fit, and are too near for OpenCV's limit on an index.
    bool are_usable = Affine;

    // In the row of lane `lane`.
    __device__ __forceinline__ Spot spot(int lane) const {
      const auto along = [&](int axis) {
        const int row = __shfl_sync(whole_warp, down[axis], lane);
        if constexpr (B != Blend::real)
          return (across[axis] + row) >> (B == Blend::nearest ? 10 : 0);
        return real_spot(__int_as_float(across[axis]) + __int_as_float(row));
      };
      return {along(0), along(1)};
    }
  };

  __device__ __forceinline__ Terms terms(int x, int y) const {
    Terms terms{};
#pragma unroll
    for (int axis = 0; Affine && axis < 2; ++axis) {
      const double* m = warp.m + 3 * axis;
      if constexpr (B == Blend::real) {
        terms.across[axis] = __float_as_int(static_cast<float>(m[0]) * static_cast<float>(x));
        terms.down[axis] = __float_as_int(real_row(m, y));
      } else {
        const double across = m[0] * x;
        const double down = m[1] * y + m[2];
        terms.are_usable = terms.are_usable && fabs(across) < 16000 && fabs(down) < 16000;
        terms.across[axis] = __double2int_rn(across * 1024);
        terms.down[axis] = __double2int_rn(down * 1024) + (512 >> bits_in<B>);
      }
    }
    terms.are_usable = Affine && __all_sync(whole_warp, terms.are_usable);
    return terms;
  }
};

// The sampler's inputs in global memory.
struct Inputs {
  const std::uint8_t* origin;
  std::int64_t pitch;
  int width;
  int height;
};

// Up to two rows of two pixels, each row in the first bytes of its words.
struct Taps {
  uint2 rows[2];
};

// The inputs that are in shared memory.
struct Box {
  int left;
  int top;
  int width;
  int height;
  int pitch;
  int start;  // of input (left, top)
  const std::uint8_t* corner;
};

// The inputs around each lane's (x, y), or as many of their rows as there is room for.
__device__ __forceinline__ Box box_around(int x, int y, const Inputs& inputs, int channels) {
  x = pixel::clamp(x, -4, inputs.width + 4);
  y = pixel::clamp(y, -4, inputs.height + 4);
  Box box{max(warp_min(x) - 1, 0), max(warp_min(y) - 1, 0)};
  // Two rows always fit, since a spot outside the box reads the first two.
  box.width = pixel::clamp(min(3 - warp_min(-x), inputs.width) - box.left, 0, box_bytes / 16);
  box.height = max(min(3 - warp_min(-y), inputs.height) - box.top, 0);
  // Rows keep their alignment, so that the chunks of the source are copied as they lie. An odd
  // number of chunks in a row spreads a column over the banks.
  box.pitch = 16 * ((box.width * channels + 30) / 16 | 1) + (static_cast<int>(inputs.pitch) & 15);
  box.height = box.width == 0 ? 0 : min(box.height, (box_bytes - 48) / box.pitch);
  box.corner = inputs.origin + box.top * inputs.pitch + box.left * channels;
  box.start = low_bits(box.corner) % 16;
  return box;
}

// The whole block fills the box, and waits for it.
__device__ __forceinline__ void fill_box(const Box& box, std::int64_t pitch, int channels,
                                         std::uint8_t* memory) {
  // A thread's rows are 16 apart, so they all have the same alignment.
  constexpr int lanes = 32 * warps / 16;
  const int row = threadIdx.x / lanes;
  const int start = box.start + row * box.pitch;
  const int end = box.start + box.height * box.pitch;
#pragma unroll 1
  for (int at = threadIdx.x % lanes * 16 - (start & 15); at < box.width * channels;
       at += 16 * lanes) {
    const std::uint8_t* from = box.corner + row * pitch + at;
#pragma unroll 1
    for (int to = start + at; to < end + at; to += 16 * box.pitch, from += 16 * pitch) {
      copy_to(copy_target(memory + to), from);
    }
  }
  finish_copies();
  __syncthreads();
}

// From shared memory, which has room behind the box.
template <int Count>
__device__ __forceinline__ Taps read_box(const std::uint8_t* memory, int at, int pitch) {
  Taps taps{};
#pragma unroll
  for (int j = 0; j < Count; ++j, at += pitch) {
    const auto* words = reinterpret_cast<const unsigned*>(memory + (at & ~3));
    taps.rows[j].x = __funnelshift_r(words[0], words[1], at * 8);
    if (Count > 1) taps.rows[j].y = __funnelshift_r(words[1], words[2], at * 8);
  }
  return taps;
}

// From global memory, and with the border.
template <int Count>
__device__ __forceinline__ Taps gather(const Pass& pass, const Inputs& inputs, int x, int y) {
  const int channels = pass.source_channels;
  std::uint64_t rows[2] = {};
#pragma unroll
  for (int tap = 0; tap < Count * Count; ++tap) {
    const int column = pixel::fold(pass.warp_border, x + tap % 2, inputs.width);
    const int row = pixel::fold(pass.warp_border, y + tap / 2, inputs.height);
    unsigned bytes = bytes_of(pass.warp_fill);
    if ((row | column) >= 0) {
      const std::uint8_t* at = inputs.origin + row * inputs.pitch + column * channels;
      const unsigned* words = word_of(at);
      bytes = __funnelshift_r(__ldg(words), low_bits(at) % 4 + channels > 4 ? __ldg(words + 1) : 0,
                              low_bits(at) * 8);
    }
    rows[tap / 2] |= std::uint64_t{bytes & ~0U >> (32 - 8 * channels)} << tap % 2 * 8 * channels;
  }
  return {{pixel::bits_as<uint2>(rows[0]), pixel::bits_as<uint2>(rows[1])}};
}

// Of `channels`, which are at most `Most`.
template <Blend B, int Most = max_channels>
__device__ __forceinline__ unsigned blend(const Taps& taps, Spot spot, int channels) {
  if constexpr (B == Blend::nearest) return taps.rows[0].x;
  // The left and right byte of an even channel, and then of the next.
  const auto pairs = [&](int j, int c) {
    if (Most == 1) return taps.rows[j].x;
    return __byte_perm(taps.rows[j].x, taps.rows[j].y, 0x1100 + channels * 0x1010 + c / 2 * 0x2222);
  };
  unsigned values[max_channels] = {};
  if constexpr (B == Blend::fixed) {
    // Pairs of weights that add up to 2^16, so that the result is byte 2. One that has it all does
    // not fit, but a unit less rounds to the same byte.
    const unsigned across = 1024 + (spot.x & 0x3e0) * 0xffff;
    const unsigned lower = across * (spot.y >> 4 & 62);
    const unsigned upper = ((spot.x | spot.y) & 0x3e0) == 0 ? 0xffff : across * 64 - lower;
#pragma unroll
    for (int c = 0; c < Most; ++c) {
      values[c] = c % 2 == 0
                      ? __dp2a_lo(lower, pairs(1, c), __dp2a_lo(upper, pairs(0, c), 0x8000U))
                      : __dp2a_hi(lower, pairs(1, c), __dp2a_hi(upper, pairs(0, c), 0x8000U));
    }
  } else {
    const float u = __int_as_float(spot.x) - floorf(__int_as_float(spot.x));
    const float v = __int_as_float(spot.y) - floorf(__int_as_float(spot.y));
    const float weights[] = {(1 - v) * (1 - u), (1 - v) * u, v * (1 - u), v * u};
#pragma unroll
    for (int c = 0; c < Most; ++c) {
      float sum = -0.F;
#pragma unroll
      for (int tap = 0; tap < 4; ++tap)
        sum += float_of_byte(pairs(tap / 2, c), c % 2 * 2 + tap % 2) * weights[tap];
      values[c] = __float_as_uint(sum + 0x1p23F);  // byte 0
    }
  }
  constexpr unsigned byte = B == Blend::fixed ? 2 : 0;
  unsigned packed = __byte_perm(values[0], values[1], 0x40 + byte * 0x11);
  if (Most > 2) packed = __byte_perm(packed, values[2], 0x410 + byte * 0x100);
  if (Most > 3) packed = __byte_perm(packed, values[3], 0x4210 + byte * 0x1000);
  return packed;
}

template <Blend B, bool Affine>
__global__ void __launch_bounds__(32 * warps, resident(6, 32 * warps))
    warp_kernel(const __grid_constant__ Pass pass, const __grid_constant__ Batch batch) {
  __shared__ uint4 chunks[box_bytes / 16];
  __shared__ Box shared_box;
  auto* memory = reinterpret_cast<std::uint8_t*>(chunks);
  Tile tile(batch, blockIdx.x);
  if (!tile.exists) return;
  const Job& job = tile.job;
  const int lane = threadIdx.x % 32;
  const int channels = pass.source_channels;
  const Window down = job.y.place;
  const Locator<B, Affine> locator{pass, job, warp_of(pass, tile.place_in_call(batch))};
  const auto inputs = [&] {
    const Plane& plane = job.source.planes[0];
    return Inputs{
        plane.at(job.x.view.inner(0), job.y.view.inner(0)) + tile.image * batch.source_step,
        plane.row * job.y.view.step, job.x.table.in, job.y.table.in};
  };

  if (threadIdx.x < 32) {
    // A grid of 4 by 8 outputs, with the tile's corners. The other warps wait for the box, so an
    // affine one comes from floats, which are near enough.
    constexpr Blend rough = Affine ? Blend::real : B;
    const int x = min(tile.x + lane % 4 * 31 / 3, job.x.size - 1);
    const int y = tile.y + lane / 4 * (tile.y_end - 1 - tile.y) / 7;
    const Spot spot = Locator<rough, Affine>{pass, job, locator.warp}.spot(
        pixel::clamp(job.x.place.inner(x), 0, job.x.table.out - 1),
        pixel::clamp(down.inner(y), 0, job.y.table.out - 1));
    const Box box =
        box_around(index_of<rough>(spot.x), index_of<rough>(spot.y), inputs(), channels);
    if (lane == 0) shared_box = box;
  }
  tile.y = min(tile.y + static_cast<int>(threadIdx.x / 32) * rows_per_warp, tile.y_end);
  tile.y_end = min(tile.y + rows_per_warp, tile.y_end);
  const Writer writer(pass, batch, tile);
  writer.fill_rest(tile);
  const auto target_row = [&](int i) { return min(writer.begin + i, writer.end - 1); };
  const auto terms = locator.terms(writer.column, down.inner(target_row(lane)));
  __syncthreads();
  const Box box = shared_box;
  fill_box(box, job.source.planes[0].row * job.y.view.step, channels, memory);

  constexpr int more = taps_in<B> - 1;
  const unsigned box_columns = max(box.width - more, 0);
  const unsigned box_rows = max(box.height - more, 0);
  const auto holds = [&](Spot spot) {
    return static_cast<unsigned>(index_of<B>(spot.x)) - box.left < box_columns &&
           static_cast<unsigned>(index_of<B>(spot.y)) - box.top < box_rows;
  };
  // Along a column, an affine warp's places lie between those of its ends.
  bool holds_all = false;
  if (terms.are_usable) {
    const Spot ends[] = {terms.spot(0), terms.spot(rows_per_warp - 1)};
    holds_all = __all_sync(whole_warp, holds(ends[0]) && holds(ends[1]));
  }
  const unsigned origin = box.start - box.top * box.pitch - box.left * channels;
#pragma unroll 1
  for (int group = 0; writer.begin + group < writer.end; group += rows_at_once) {
    Channels<Spot> spots{};
    int target_rows[rows_at_once];
#pragma unroll
    for (int i = 0; i < rows_at_once; ++i) {
      target_rows[i] = target_row(group + i);
      if constexpr (Affine) spots[i] = terms.spot(group + i);
    }
#pragma unroll 1
    for (int i = 0; !terms.are_usable && i < rows_at_once; ++i) {
      spots = {{spots[1], spots[2], spots[3],
                locator.spot(writer.column, down.inner(target_row(group + i)))}};
    }

    int starts[rows_at_once];
#pragma unroll
    for (int i = 0; i < rows_at_once; ++i) {
      starts[i] = origin + static_cast<unsigned>(index_of<B>(spots[i].y)) * box.pitch +
                  static_cast<unsigned>(index_of<B>(spots[i].x)) * channels;
    }
    unsigned others = 0;  // a bit for each spot with a tap outside the box
    if (!holds_all) {
#pragma unroll
      for (int i = 0; i < rows_at_once; ++i) {
        others |= holds(spots[i]) ? 0 : 1 << i;
        starts[i] = holds(spots[i]) ? starts[i] : 0;
      }
    }
    Pixels pixels = {};
    const auto blend_all = [&](auto most, int count) {
#pragma unroll
      for (int i = 0; i < rows_at_once; ++i) {
        pixels[i] =
            blend<B, most()>(read_box<taps_in<B>>(memory, starts[i], box.pitch), spots[i], count);
      }
    };
    // The common numbers of channels do not pay for four.
    if (others != (1 << rows_at_once) - 1) {
      if (more > 0 && channels == 3) {
        blend_all(std::integral_constant<int, 3>{}, 3);
      } else if (more > 0 && channels == 1) {
        blend_all(std::integral_constant<int, 1>{}, 1);
      } else {
        blend_all(std::integral_constant<int, max_channels>{}, channels);
      }
    }
    if (others != 0) {
      const Inputs all = inputs();
#pragma unroll
      for (int i = 0; i < rows_at_once; ++i) {
        const bool misses = static_cast<unsigned>(index_of<B>(spots[i].x)) + more >=
                                static_cast<unsigned>(all.width + more) ||
                            static_cast<unsigned>(index_of<B>(spots[i].y)) + more >=
                                static_cast<unsigned>(all.height + more);
        if (spots[i].x != Spot::nowhere && !(misses && pass.warp_border == Border::constant))
          continue;
        pixels[i] = bytes_of(pass.warp_fill);
        others &= ~(1 << i);
      }
      for (; others != 0; others &= others - 1) {
        const int i = __ffs(others) - 1;
        const Spot spot = spots.pick(i);
        const unsigned value =
            blend<B>(gather<taps_in<B>>(pass, all, index_of<B>(spot.x), index_of<B>(spot.y)), spot,
                     channels);
#pragma unroll
        for (int k = 0; k < rows_at_once; ++k) pixels[k] = k == i ? value : pixels[k];
      }
    }
    __syncwarp();
    writer.write(target_rows, pixels);
  }
}

template <Blend B>
auto kernel_for(const Pass& pass) {
  const bool is_affine =
      pass.mapping == Mapping::affine && !pass.warp_clips && quantises(pass) == (B != Blend::real);
  return is_affine ? warp_kernel<B, true> : warp_kernel<B, false>;
}

}  // namespace

bool launch_warp(const Pass& pass, Batch& batch, const Survey& survey, cudaStream_t stream) {
  if (pass.source_type != DType::uint8 || !survey.interleaved || survey.mirrors ||
      taps_of(pass.filter) > 2 || survey.most_inputs >= INT16_MAX) {
    return false;
  }
  const auto kernel = is_nearest(pass.filter) ? kernel_for<Blend::nearest>(pass)
                      : quantises(pass)       ? kernel_for<Blend::fixed>(pass)
                                              : kernel_for<Blend::real>(pass);
  kernel<<<tile(batch, survey, 32, warps * rows_per_warp), 32 * warps, 0, stream>>>(pass, batch);
  return true;
}

}  // namespace pixloom::fused::gpu
