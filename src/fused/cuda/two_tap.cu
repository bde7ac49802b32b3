// Copies and OpenCV's linear resize of bytes. Memory bounds both, so what matters is that a warp's
// loads touch few cache lines, and that many are in flight: a lane takes one column, and four rows
// at a time.

#include "fused/cuda/writer.cuh"
#include "fused/evaluate.hpp"

namespace pixloom::fused::gpu {
namespace {

constexpr int warps = 4;
constexpr int rows_at_once = 4;

// A reader fetches a lane's two source columns, `left` and `right`, which are equal or adjacent.
// `load` only issues loads. `pairs` gives the left and right byte of channel 0, then of channel 1,
// and in a second word those of channels 2 and 3. `single` gives the left pixel.

// Pixels side by side: up to three aligned words hold both.
template <int C>
class Interleaved {
 public:
  static constexpr int channels = C;
  struct Loaded {
    unsigned words[3];
    unsigned shift;
  };

  __device__ Interleaved(const Pass&, const Source& source, std::int64_t offset, int left,
                         int right)
      : top_(source.planes[0].data + offset + left * C),
        row_(static_cast<int>(source.planes[0].row)),
        bytes_((right - left + 1) * C) {}

  template <int Taps>
  __device__ Loaded load(int y) const {
    const std::uint8_t* at = top_ + static_cast<std::int64_t>(y) * row_;
    const unsigned* words = word_of(at);
    const int end = low_bits(at) % 4 + bytes_;
    return {{__ldg(words), Taps * C > 1 && end > 4 ? __ldg(words + 1) : 0,
             Taps * C > 5 && end > 8 ? __ldg(words + 2) : 0},
            low_bits(at) * 8};
  }
  __device__ unsigned single(const Loaded& in) const {
    return __funnelshift_r(in.words[0], in.words[1], in.shift);
  }
  __device__ uint2 pairs(const Loaded& in) const {
    const unsigned low = single(in);
    const unsigned high = __funnelshift_r(in.words[1], in.words[2], in.shift);
    constexpr unsigned first_two = C << 4 | 1 << 8 | (C + 1) << 12;
    return {__byte_perm(low, high, first_two), __byte_perm(low, high, first_two + 0x2222)};
  }

 private:
  const std::uint8_t* top_;
  int row_;
  int bytes_;
};

// Any strides, a byte at a time; with `Yuv`, decoded.
template <int C, bool Yuv>
class Planar {
 public:
  static constexpr int channels = C;
  struct Loaded {
    Channels<int> left;
    Channels<int> right;
  };

  __device__ Planar(const Pass& pass, const Source& source, std::int64_t offset, int left,
                    int right)
      : pass_(pass) {
#pragma unroll
    for (int c = 0; c < C; ++c) {
      const Plane& plane = source.planes[min(c, pass.source_channels - 1)];
      const int shift = Yuv && c > 0 ? 1 : 0;
      left_[c] = plane.data + offset + (left >> shift) * plane.column;
      right_[c] = plane.data + offset + (right >> shift) * plane.column;
      row_[c] = static_cast<int>(plane.row);
    }
  }

  template <int Taps>
  __device__ Loaded load(int y) const {
    Loaded in{};
#pragma unroll
    for (int c = 0; c < C; ++c) {
      const std::int64_t down =
          static_cast<std::int64_t>(Yuv && c > 0 ? y >> pass_.chroma_shift : y) * row_[c];
      in.left[c] = __ldg(left_[c] + down);
      if (Taps > 1) in.right[c] = __ldg(right_[c] + down);
    }
    return in;
  }
  __device__ unsigned single(const Loaded& in) const {
    const Channels<int> v = decoded(in.left);
    return pack_clamped(v[0], v[1], pack_clamped(v[2], v[3]));
  }
  __device__ uint2 pairs(const Loaded& in) const {
    const Channels<int> l = decoded(in.left);
    const Channels<int> r = decoded(in.right);
    return {pack_clamped(l[0], r[0], pack_clamped(l[1], r[1])),
            pack_clamped(l[2], r[2], C > 3 ? pack_clamped(l[3], r[3]) : 0)};
  }

 private:
  __device__ Channels<int> decoded(const Channels<int>& in) const {
    return Yuv ? pixel::yuv_to_rgb(pass_.yuv, in[0], in[1], in[2]) : in;
  }

  const Pass& pass_;
  const std::uint8_t* left_[C];
  const std::uint8_t* right_[C];
  int row_[C];
};

// `across` holds the two 16-bit weights along x.
template <int C>
__device__ __forceinline__ unsigned blend(uint2 top, uint2 bottom, unsigned across, int top_weight,
                                          int bottom_weight) {
  unsigned pixel = 0;
#pragma unroll
  for (int c = 0; c < C; ++c) {
    const auto sum = [&](uint2 pairs) {
      const unsigned word = c < 2 ? pairs.x : pairs.y;
      return static_cast<int>(c % 2 == 0 ? __dp2a_lo(across, word, 0U)
                                         : __dp2a_hi(across, word, 0U));
    };
    pixel += blend_rows(sum(top), sum(bottom), top_weight, bottom_weight) << 8 * c;
  }
  return pixel;
}

template <class Reader, int Taps>
__global__ void __launch_bounds__(32 * warps)
    two_tap_kernel(const __grid_constant__ Pass pass, const __grid_constant__ Batch batch) {
  const Tile tile(batch, blockIdx.x * warps + threadIdx.x / 32);
  if (!tile.exists) return;
  const Job& job = tile.job;
  const int x = tile.x + threadIdx.x % 32;
  const Writer writer(pass, batch, tile, x);
  const Shown shown(tile);
  shown.fill_rest(tile, writer);
  if (shown.rows() <= 0) return;

  const int column = shown.column(job, x);
  const int4 entry =
      Taps == 1 ? int4{column, column} : __ldg(reinterpret_cast<const int4*>(job.x.words) + column);
  const int first = job.x.view.inner(entry.x);
  const int second = job.x.view.inner(entry.y);
  const unsigned weights = first == second  ? entry.z + entry.w
                           : first < second ? entry.z | entry.w << 16
                                            : entry.w | entry.z << 16;
  const Reader reader(pass, job.source, tile.image * batch.source_step, min(first, second),
                      max(first, second));
  const unsigned is_shown = job.x.place.holds(x) ? (1U << rows_at_once) - 1 : 0;
  const Window down = job.y.place;
  const Window view = job.y.view;
  const auto* rows = reinterpret_cast<const int4*>(job.y.words);

  for (int y = shown.y_begin; y < shown.y_end; y += rows_at_once) {
    int4 entries[rows_at_once];
    typename Reader::Loaded top[rows_at_once];
    typename Reader::Loaded bottom[rows_at_once];
    unsigned pixels[rows_at_once];
#pragma unroll
    for (int i = 0; i < rows_at_once; ++i) {
      const int row = down.inner(min(y + i, shown.y_end - 1));
      entries[i] = Taps == 1 ? int4{row} : __ldg(rows + row);
    }
#pragma unroll
    for (int i = 0; i < rows_at_once; ++i) {
      top[i] = reader.template load<Taps>(view.inner(entries[i].x));
      if (Taps > 1) bottom[i] = reader.template load<Taps>(view.inner(entries[i].y));
    }
#pragma unroll
    for (int i = 0; i < rows_at_once; ++i) {
      pixels[i] = Taps == 1 ? reader.single(top[i])
                            : blend<Reader::channels>(reader.pairs(top[i]), reader.pairs(bottom[i]),
                                                      weights, entries[i].z, entries[i].w);
    }
    writer.write(y, min(shown.y_end - y, rows_at_once), pixels, is_shown);
  }
}

template <class Reader>
auto kernel_for(Sampler sampler) {
  return sampler == Sampler::none ? two_tap_kernel<Reader, 1> : two_tap_kernel<Reader, 2>;
}

}  // namespace

void launch_two_tap(const Pass& pass, Batch& batch, const Survey& survey, cudaStream_t stream) {
  const int channels = survey.interleaved ? pass.source_channels : 0;
  const auto kernel = pass.is_yuv                 ? kernel_for<Planar<3, true>>(batch.sampler)
                      : channels == 1             ? kernel_for<Interleaved<1>>(batch.sampler)
                      : channels == 3             ? kernel_for<Interleaved<3>>(batch.sampler)
                      : channels == 4             ? kernel_for<Interleaved<4>>(batch.sampler)
                      : pass.source_channels <= 3 ? kernel_for<Planar<3, false>>(batch.sampler)
                                                  : kernel_for<Planar<4, false>>(batch.sampler);
  const int rows = survey.rows_per_warp(batch.images, rows_at_once, tuning("ROWS", 16));
  const dim3 grid =
      tile(batch, survey, 32, static_cast<int>(core::round_up(rows, rows_at_once)), warps);
  kernel<<<grid, 32 * warps, 0, stream>>>(pass, batch);
}

}  // namespace pixloom::fused::gpu
