// Copies of bytes, and OpenCV's nearest, linear and cubic resize where outputs share few inputs.
// Memory bounds those, so what matters is that a warp's loads touch few cache lines, and that many
// are in flight: a lane takes one column, and reads each output's inputs straight from the source.

#include "fused/cuda/few_taps.cuh"

namespace pixloom::fused::gpu {
namespace {

constexpr int warps = 4;

// A reader fetches a lane's source columns, of which there are at most `T`. `load` only issues
// loads, and `taps` sorts what they bring. `blocks` on a multiprocessor leave the registers to have
// all loads in flight.

// `C` channels side by side in each of `Planes` planes, as the aligned words that hold them.
template <int T, int C, int Planes = 1>
class Words {
 public:
  static constexpr int channels = C * Planes;
  static constexpr int blocks = Planes == 1 ? 7 : 5;
  static constexpr int count = (T * C + 6) / 4;
  struct Loaded {
    unsigned words[Planes][count + 1];
    unsigned at[Planes];
  };

  __device__ Words(const Pass&, const Source& source, std::int64_t offset, Reach columns)
      : bytes_((columns.high + 1 - columns.low) * C) {
#pragma unroll
    for (int p = 0; p < Planes; ++p) {
      tops_[p] = source.planes[p].data + offset + columns.low * C;
      rows_[p] = static_cast<int>(source.planes[p].row);
    }
  }

  __device__ void prefetch(int /*y*/) const {}

  __device__ Loaded load(int y) const {
    Loaded in{};
#pragma unroll
    for (int p = 0; p < Planes; ++p) {
      const std::uint8_t* at = stepped(tops_[p], y, rows_[p]);
      in.at[p] = low_bits(at);
#pragma unroll
      for (int i = 0; i < count; ++i) {
        if (i == 0 || in.at[p] % 4 + bytes_ > 4 * i) in.words[p][i] = __ldg(word_of(at) + i);
      }
    }
    return in;
  }
  __device__ auto taps(const Loaded& in) const {
    Taps<channels, C == 1> taps{};
#pragma unroll
    for (int p = 0; p < Planes; ++p) {
#pragma unroll
      for (int i = 0; i < (T * C + 3) / 4; ++i) {
        taps.words[p + i] = bytes_from(in.words[p][i], in.words[p][i + 1], in.at[p]);
      }
    }
    return taps;
  }

 private:
  const std::uint8_t* tops_[Planes];
  int rows_[Planes];
  unsigned bytes_;
};

// Any strides, a byte at a time; with `Yuv`, decoded.
template <int T, int C, bool Yuv = false>
class Strided {
 public:
  static constexpr int channels = C;
  static constexpr int blocks = C == 3 ? 6 : 5;
  struct Loaded {
    Channels<int> left;
    Channels<int> right;
  };

  __device__ Strided(const Pass& pass, const Source& source, std::int64_t offset, Reach columns)
      : pass_(pass) {
#pragma unroll
    for (int c = 0; c < C; ++c) {
      const Plane& plane = source.planes[min(c, pass.source_channels - 1)];
      const int shift = Yuv && c > 0 ? 1 : 0;
      left_[c] = plane.data + offset + (columns.low >> shift) * plane.column;
      right_[c] = plane.data + offset + (columns.high >> shift) * plane.column;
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

  __device__ Loaded load(int y) const {
    Loaded in{};
#pragma unroll
    for (int c = 0; c < C; ++c) {
      const int row = row_of(c, y);
      in.left[c] = __ldg(stepped(left_[c], row, row_[c]));
      // With its factors swapped, or the compiler would share the product and spend two additions.
      if (T > 1) in.right[c] = __ldg(stepped(right_[c], row_[c], row));
    }
    return in;
  }
  __device__ Taps<C, true> taps(const Loaded& in) const {
    const Channels<int> l = decoded(in.left);
    const Channels<int> r = decoded(in.right);
    return {{pack_clamped(l[0], r[0]), pack_clamped(l[1], r[1]), pack_clamped(l[2], r[2]),
             C > 3 ? pack_clamped(l[3], r[3]) : 0}};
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

// An output row's input rows, and their weights.
template <int T>
struct Down {
  int rows[T];
  int4 weights;
};

template <int T>
__device__ __forceinline__ Down<T> down_of(const int* words, int stride, int output) {
  if constexpr (T == 1) {
    return {{output}};
  } else if constexpr (T == 2) {
    const int4 entry = __ldg(reinterpret_cast<const int4*>(words) + output);
    return {{entry.x, entry.y}, {entry.z, entry.w}};
  } else {
    const Entry entry(words + static_cast<std::int64_t>(output) * stride);
    const auto row = [&](int tap) { return entry.first + min(tap, entry.count - 1); };
    return {{row(0), row(1), row(2), row(3)}, entry.quad(entry.first)};
  }
}

template <int T, class Reader>
__global__ void __launch_bounds__(32 * warps, Reader::blocks)
    gather_kernel(const __grid_constant__ Pass pass, const __grid_constant__ Batch batch) {
  constexpr Sampler S = T == 4 ? Sampler::polynomial : Sampler::linear;
  using Filter = FewTaps<S>;
  constexpr int C = Reader::channels;
  // The outputs whose loads are in flight together.
  constexpr int together = T == 4 ? 1 : rows_at_once;
  const Tile tile(batch, blockIdx.x * warps + threadIdx.x / 32);
  if (!tile.exists) return;
  const Job& job = tile.job;
  const Writer writer(pass, batch, tile);
  writer.fill_rest(tile);
  if (writer.begin >= writer.end) return;

  Reach columns{job.x.view.inner(writer.column), job.x.view.inner(writer.column)};
  decltype(Filter::across({})) across{};
  if constexpr (T > 1) {
    const Entry entry = entry_of<S>(job.x, writer.column);
    columns = entry.reach(job.x.view);
    across = Filter::across(entry.quad_at(job.x.view, columns.low));
  }
  const Reader reader(pass, job.source, tile.image * batch.source_step, columns);
  const Window place = job.y.place;
  const Window view = job.y.view;
  const int* words = job.y.words;
  const int stride = job.y.stride;
  const auto down_at = [&](int y) {
    return down_of<T>(words, stride, place.inner(min(y, writer.end - 1)));
  };
  if constexpr (T == 2) {
    const Down<T> down = down_at(writer.begin + threadIdx.x % 32 / 2);
    reader.prefetch(view.inner(threadIdx.x % 2 == 0 ? down.rows[0] : down.rows[1]));
  }

  for (int y = writer.begin; y < writer.end; y += rows_at_once) {
    Pixels pixels = {};
#pragma unroll 1
    for (int first = 0; first < rows_at_once; first += together) {
      Down<T> down[together];
      typename Reader::Loaded loaded[together][T];
#pragma unroll
      for (int i = 0; i < together; ++i) down[i] = down_at(y + first + i);
#pragma unroll
      for (int i = 0; i < together * T; ++i) {
        loaded[i / T][i % T] = reader.load(view.inner(down[i / T].rows[i % T]));
      }
#pragma unroll
      for (int i = 0; i < together; ++i) {
#pragma unroll
        for (int k = 1; k < rows_at_once; ++k) pixels[k - 1] = pixels[k];
        decltype(reader.taps({})) taps[T];
#pragma unroll
        for (int k = 0; k < T; ++k) taps[k] = reader.taps(loaded[i][k]);
        typename Filter::Rows rows[C] = {};
#pragma unroll
        for (int k = 0; k < T * C; ++k)
          rows[k / T].push(Filter::along_x(taps[k % T], k / T, across));
        pixels[rows_at_once - 1] =
            T == 1 ? taps[0].first() : pixel_of<S>(rows, Filter::down(down[i].weights));
      }
    }
    int rows[rows_at_once];
#pragma unroll
    for (int i = 0; i < rows_at_once; ++i) rows[i] = min(y + i, writer.end - 1);
    writer.write(rows, pixels);
  }
}

// Null if no reader suits the source.
template <int T>
auto kernel_for(const Pass& pass, const Survey& survey)
    -> decltype(&gather_kernel<T, Words<T, 1>>) {
  const int channels = pass.source_channels;
  if (survey.interleaved && channels != 2) {
    return channels == 1   ? gather_kernel<T, Words<T, 1>>
           : channels == 3 ? gather_kernel<T, Words<T, 3>>
                           : gather_kernel<T, Words<T, 4>>;
  }
  if constexpr (T <= 2) {
    return pass.is_yuv     ? gather_kernel<T, Strided<T, 3, true>>
           : channels <= 3 ? gather_kernel<T, Strided<T, 3>>
                           : gather_kernel<T, Strided<T, 4>>;
  } else {
    if (!survey.is_dense(channels)) return nullptr;
    return channels == 3 ? gather_kernel<T, Words<T, 1, 3>> : gather_kernel<T, Words<T, 1, 4>>;
  }
}

}  // namespace

bool launch_gather(const Pass& pass, Batch& batch, const Survey& survey, cudaStream_t stream) {
  const bool is_cubic =
      batch.sampler == Sampler::polynomial && max(survey.taps_x, survey.taps_y) <= 4;
  const auto kernel = batch.sampler == Sampler::none     ? kernel_for<1>(pass, survey)
                      : batch.sampler == Sampler::linear ? kernel_for<2>(pass, survey)
                      : is_cubic                         ? kernel_for<4>(pass, survey)
                                                         : nullptr;
  if (kernel == nullptr) return false;
  // Short tiles keep the GPU's accesses close together, but cost more where a row is little work or
  // a tile has to fetch its job.
  const int most = pass.source_channels == 1 ? 32 : batch.jobs != nullptr || pass.is_yuv ? 16 : 8;
  const Tiling tiling{32, 1.0 * most, rows_at_once, 6 * warps, 2};
  const dim3 grid = tile(batch, survey, 32, tiling.height(survey, batch.images), warps);
  kernel<<<grid, 32 * warps, 0, stream>>>(pass, batch);
  return true;
}

}  // namespace pixloom::fused::gpu
