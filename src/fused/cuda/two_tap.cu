// Copies and OpenCV's linear resize of bytes. Memory bounds both, so what matters is that a warp's
// loads touch few cache lines, and that many are in flight: a lane takes one column, and four rows
// at a time.

#include "fused/cuda/writer.cuh"

namespace pixloom::fused::gpu {
namespace {

constexpr int warps = 4;

// A reader fetches a lane's two source columns, `left` and `right`, which are equal or adjacent.
// `load` only issues loads. `pairs` gives the left and right byte of channel 0, then of channel 1,
// and in a second word those of channels 2 and 3. `single` gives the left pixel. `blocks` on a
// multiprocessor leave the registers to have all loads in flight.

// Pixels side by side: up to three aligned words hold both.
template <int C>
class Interleaved {
 public:
  static constexpr int channels = C;
  static constexpr int blocks = 7;
  struct Loaded {
    unsigned words[3];
    unsigned shift;
  };

  __device__ Interleaved(const Pass&, const Source& source, std::int64_t offset, int left,
                         int right)
      : top_(source.planes[0].data + offset + left * C),
        row_(static_cast<int>(source.planes[0].row)),
        bytes_((right - left + 1) * C) {}

  __device__ void prefetch(int /*y*/) const {}

  template <int Taps>
  __device__ Loaded load(int y) const {
    const std::uint8_t* at = stepped(top_, y, row_);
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
  static constexpr int blocks = C == 3 ? 6 : 5;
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

  // A warp's byte loads are too short to cover the memory's latency. So each lane first asks for
  // the warp's part of one row, `y`, to be brought into the L2 cache.
  __device__ void prefetch(int y) const {
#pragma unroll
    for (int c = 0; c < C; ++c) {
#pragma unroll
      for (const int lane : {0, 16, 31}) {
        const auto top = __shfl_sync(whole_warp, reinterpret_cast<std::uintptr_t>(left_[c]), lane);
        const std::uint8_t* at =
            stepped(reinterpret_cast<const std::uint8_t*>(top), row_of(c, y), row_[c]);
        cuda::prefetch(at);
      }
    }
  }

  template <int Taps>
  __device__ Loaded load(int y) const {
    Loaded in{};
#pragma unroll
    for (int c = 0; c < C; ++c) {
      const int row = row_of(c, y);
      in.left[c] = __ldg(stepped(left_[c], row, row_[c]));
      // With its factors swapped, or the compiler would share the product and spend two additions.
      if (Taps > 1) in.right[c] = __ldg(stepped(right_[c], row_[c], row));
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
  __device__ int row_of(int c, int y) const { return Yuv && c > 0 ? y >> pass_.chroma_shift : y; }
  __device__ Channels<int> decoded(const Channels<int>& in) const {
    return Yuv ? pixel::yuv_to_rgb(pass_.yuv, in[0], in[1], in[2]) : in;
  }

  const Pass& pass_;
  const std::uint8_t* left_[C];
  const std::uint8_t* right_[C];
  int row_[C];
};

// `blend_rows` for each channel; `across` holds the two 16-bit weights along x. With the weights
// along y scaled by 64 the result is the top byte, and one mask does for both truncations.
template <int C>
__device__ __forceinline__ unsigned blend(uint2 top, uint2 bottom, unsigned across,
                                          unsigned top_weight, unsigned bottom_weight) {
  unsigned blended[max_channels] = {};
#pragma unroll
  for (int c = 0; c < C; ++c) {
    const auto sum = [&](uint2 pairs) {
      const unsigned word = c < 2 ? pairs.x : pairs.y;
      return (c % 2 == 0 ? __dp2a_lo(across, word, 0U) : __dp2a_hi(across, word, 0U)) >> 4;
    };
    blended[c] = ((sum(top) * (top_weight * 64) + (2 << 22)) & 0xffc00000) +
                 sum(bottom) * (bottom_weight * 64);
  }
  const unsigned first_two = __byte_perm(blended[0], blended[1], 0x73);
  if (C <= 3) return __byte_perm(first_two, blended[2], 0x710);
  return __byte_perm(first_two, __byte_perm(blended[2], blended[3], 0x73), 0x5410);
}

template <class Reader, int Taps>
__global__ void __launch_bounds__(32 * warps, Reader::blocks)
    two_tap_kernel(const __grid_constant__ Pass pass, const __grid_constant__ Batch batch) {
  const Tile tile(batch, blockIdx.x * warps + threadIdx.x / 32);
  if (!tile.exists) return;
  const Job& job = tile.job;
  const Writer writer(pass, batch, tile);
  writer.fill_rest(tile);
  if (writer.begin >= writer.end) return;

  const int column = writer.column;
  const int4 entry =
      Taps == 1 ? int4{column, column} : __ldg(reinterpret_cast<const int4*>(job.x.words) + column);
  const int first = job.x.view.inner(entry.x);
  const int second = job.x.view.inner(entry.y);
  const unsigned weights = first == second  ? entry.z + entry.w
                           : first < second ? entry.z | entry.w << 16
                                            : entry.w | entry.z << 16;
  const Reader reader(pass, job.source, tile.image * batch.source_step, min(first, second),
                      max(first, second));
  const Window down = job.y.place;
  const Window view = job.y.view;
  const auto* table = reinterpret_cast<const int4*>(job.y.words);

  if constexpr (Taps == 2) {
    const int lane = threadIdx.x % 32;
    const int output = down.inner(min(writer.begin + lane / 2, writer.end - 1));
    reader.prefetch(view.inner(__ldg(&table[output].x + lane % 2)));
  }

  for (int y = writer.begin; y < writer.end; y += rows_at_once) {
    int rows[rows_at_once];
    int4 entries[rows_at_once];
    typename Reader::Loaded top[rows_at_once];
    typename Reader::Loaded bottom[rows_at_once];
    Pixels pixels;
#pragma unroll
    for (int i = 0; i < rows_at_once; ++i) {
      rows[i] = min(y + i, writer.end - 1);
      entries[i] = Taps == 1 ? int4{down.inner(rows[i])} : __ldg(table + down.inner(rows[i]));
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
    writer.write(rows, pixels);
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
  const dim3 grid =
      tile(batch, survey, 32, survey.rows_per_warp(batch.images, 16, 6 * warps, 2), warps);
  kernel<<<grid, 32 * warps, 0, stream>>>(pass, batch);
}

}  // namespace pixloom::fused::gpu
