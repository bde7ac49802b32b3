// Resizes of bytes with at most four taps on an axis, where neighbouring outputs share inputs.
// Instructions bound those, so each source row is filtered once, and all that depends only on the
// row is shared by four pixels of each lane.
//
// A warp owns 128 columns and slides down the source, with the last rows' results along x in
// registers. While it works on four rows, the next four are copied to its shared memory.

#include "fused/cuda/few_taps.cuh"
#include "fused/cuda/row_writer.cuh"

namespace pixloom::fused::gpu {
namespace {

constexpr int rows_a_copy = 4;
// Copies start at a sector, and the last taps are read with the word behind them.
constexpr int sector = 32;
constexpr int slack = 20;

template <int N>
__device__ __forceinline__ void read_words(const std::uint8_t* memory, unsigned at, unsigned* to) {
  const auto* words = reinterpret_cast<const unsigned*>(memory + (at & ~3U));
#pragma unroll
  for (int i = 0; i < (N + 3) / 4; ++i) {
    to[i] = bytes_from(words[i], 4 * i + 1 < N ? words[i + 1] : 0, at);
  }
}

// A format says which lines make up a row, and reads `T` taps from them. `starts` are the lines'
// places in shared memory, and `x` counts from their first pixel.

template <int C>
struct Interleaved {
  static constexpr int channels = C;
  static constexpr int lines = 1;
  static constexpr int pixel = C;
  static constexpr bool is_yuv = false;

  template <int T>
  __device__ static Taps<C> read(const Pass&, const std::uint8_t* memory, int4 starts, int x) {
    Taps<C> taps{};
    read_words<T * C>(memory, starts.x + x, taps.words);
    return taps;
  }
};

template <int C>
struct Planar {
  static constexpr int channels = C;
  static constexpr int lines = C;
  static constexpr int pixel = 1;
  static constexpr bool is_yuv = false;

  template <int T>
  __device__ static auto read(const Pass&, const std::uint8_t* memory, int4 starts, int x) {
    const int each[] = {starts.x, starts.y, starts.z, starts.w};
    Taps<C, true> taps{};
#pragma unroll
    for (int c = 0; c < C; ++c) read_words<T>(memory, each[c] + x, taps.words + c);
    return taps;
  }
};

// NV12 and NV21. The second line is the chroma, and the starts of U and of V follow.
struct SemiPlanar {
  static constexpr int channels = 3;
  static constexpr int lines = 2;
  static constexpr int pixel = 1;
  static constexpr bool is_yuv = true;

  template <int T>
  __device__ static auto read(const Pass& pass, const std::uint8_t* memory, int4 starts, int x) {
    const auto decode = [&](int tap) {
      const int pair = (x + tap) & ~1;
      return pixel::yuv_to_rgb(pass.yuv, memory[starts.x + x + tap], memory[starts.y + pair],
                               memory[starts.z + pair]);
    };
    const Channels<int> left = decode(0);
    const Channels<int> right = decode(1);
    return Taps<3, true>{{pack_clamped(left[0], right[0]), pack_clamped(left[1], right[1]),
                          pack_clamped(left[2], right[2])}};
  }
};

// Brings source columns `low` to `high` of the sampler's rows to shared memory.
template <class Format>
class Feed {
 public:
  __device__ __forceinline__ Feed(const Pass& pass, const Batch& batch, const Tile& tile, int low,
                                  int high, int bottom, int pitch)
      : view_(tile.job.y.view),
        bottom_(bottom),
        last_(tile.job.y.table.in - 1),
        bytes_((high + 1 - low) * Format::pixel),
        pitch_(pitch),
        chroma_shift_(pass.chroma_shift) {
    const Plane* planes = tile.job.source.planes;
    v_first_ = Format::is_yuv && planes[2].data < planes[1].data;
#pragma unroll
    for (int i = 0; i < Format::lines; ++i) {
      lefts_[i] = planes[i].data - (i > 0 && v_first_) + tile.image * batch.source_step +
                  low * Format::pixel;
      pitches_[i] = static_cast<unsigned>(planes[i].row);
    }
  }

  // Starts copying the rows from `row` on to the slots from `slot` on. Eight lanes take each.
  __device__ __forceinline__ void request(int row, int slot, std::uint8_t* memory) const {
    row += threadIdx.x / 8;
    slot += threadIdx.x / 8;
    if (row >= bottom_) return;
    const unsigned source = view_.inner(pixel::clamp(row, 0, last_));
    int starts[4] = {};
#pragma unroll
    for (int i = 0; i < Format::lines; ++i) {
      const std::uint8_t* from = stepped(
          lefts_[i], Format::is_yuv && i > 0 ? source >> chroma_shift_ : source, pitches_[i]);
      const int line = 16 * 2 * rows_a_copy + (slot * Format::lines + i) * pitch_;
      const int phase = low_bits(from) % sector;
      const int first = 16 * (threadIdx.x % 8);
      starts[i] = line + phase;
      auto* to = reinterpret_cast<uint4*>(memory + line + first);
      from += first - phase;
#pragma unroll 1
      for (int left = phase + bytes_ - first; left > 0; left -= 256, to += 16, from += 256) {
        copy_aligned_chunk(to, from);
        if (left > 128) copy_aligned_chunk(to + 8, from + 128);
      }
    }
    if (Format::is_yuv) starts[2] = starts[1] + !v_first_;
    if (Format::is_yuv) starts[1] += v_first_;
    if (threadIdx.x % 8 == 0) {
      reinterpret_cast<int4*>(memory)[slot] = {starts[0], starts[1], starts[2], starts[3]};
    }
  }

 private:
  const std::uint8_t* lefts_[Format::lines];
  unsigned pitches_[Format::lines];
  Window view_;
  int bottom_;
  int last_;
  int bytes_;
  int pitch_;
  int chroma_shift_;
  bool v_first_;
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
  if (channels == 1) return 28;
  if (sampler == Sampler::polynomial || sampler == Sampler::real) return channels == 3 ? 16 : 12;
  return channels == 3 && lines == 1 ? 24 : 20;
}

template <Sampler S, class Format>
__global__ void __launch_bounds__(32, resident(blocks_of(S, Format::channels, Format::lines)))
    slide_kernel(const __grid_constant__ Pass pass, const __grid_constant__ Batch batch,
                 int pitch) {
  using Filter = FewTaps<S>;
  constexpr int T = Filter::taps;
  constexpr int C = Format::channels;
  constexpr bool may_weigh = S == Sampler::antialias && C == 4;
  // Each slot's starts, the slots, and for each output row its weights and the end of its inputs.
  extern __shared__ int4 shared[];
  auto* const memory = reinterpret_cast<std::uint8_t*>(shared);
  auto* const weights = reinterpret_cast<decltype(Filter::down({}))*>(
      shared + 2 * rows_a_copy * (1 + Format::lines * pitch / 16));
  int* const ends = reinterpret_cast<int*>(weights + batch.tile_height);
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

  // An entry that is trimmed of zeros may end before the one above it, but the window only advances.
  Reach rows{INT32_MAX, 0};
#pragma unroll 1
  for (int i = lane; i - lane < walk.count; i += 32) {
    const Entry entry = entry_of<S>(job.y, walk.first_output + min(i, walk.count - 1));
    int end = max(entry.first + entry.count, rows.high);
#pragma unroll
    for (int apart = 1; apart < 32; apart *= 2)
      end = max(end, __shfl_up_sync(whole_warp, end, apart));
    if (i < walk.count) {
      weights[i] = Filter::down(entry.quad(end - T));
      ends[i] = end;
    }
    rows = rows.with(Reach{entry.first, end}.across_lanes(1, 16));
  }

  const Feed<Format> feed(pass, batch, tile, columns.low, columns.high, rows.high, pitch);
  feed.request(rows.low, 0, memory);
  __syncwarp();
  const bool weighs = may_weigh && job.premultiplies;
  typename Filter::Rows window[columns_at_once][C] = {};
  int next = rows.low;
  int slot = 0;
#pragma unroll 1
  for (int i = 0, y = walk.first_y; i < walk.count; ++i, y += walk.step) {
    const auto down = weights[i];
#pragma unroll 1
    for (const int end = ends[i]; next < end; ++next, slot = (slot + 1) % (2 * rows_a_copy)) {
      if (slot % rows_a_copy == 0) {
        finish_copies();
        __syncwarp();
        feed.request(next + rows_a_copy, slot ^ rows_a_copy, memory);
      }
      const int4 starts = shared[slot];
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
      pixels[j] = pack_pixel<C>([&](int c) { return Filter::along_y(window[j][c], down); });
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
  const bool has_format = pass.is_yuv ? survey.semi_planar && is_linear
                                      : channels != 2 && (survey.interleaved || survey.column == 1);
  // Further apart, outputs would skip inputs that this kernel copies and filters.
  const double apart = is_linear ? knob("PX_APART", 200) / 100.0 : 4;
  if (!has_filter || !has_format || !writes_rows(pass, survey, channels) ||
      max(survey.taps_x, survey.taps_y) > 4 || survey.ratio_y > apart || survey.ratio_x > 4 ||
      knob("PX_SLIDE", 1) == 0) {
    return false;
  }
  const int lines = pass.is_yuv ? 2 : survey.interleaved ? 1 : channels;
  const int bytes = (inputs_of(row_pixels, survey.ratio_x, 4) + 2) * (lines == 1 ? channels : 1);
  const auto pitch = static_cast<int>(core::round_up(bytes + sector + slack, 16));
  const auto kernel = pass.is_yuv     ? slide_kernel<Sampler::linear, SemiPlanar>
                      : channels == 1 ? kernel_for<Interleaved<1>>(sampler)
                      : lines == 3    ? kernel_for<Planar<3>>(sampler)
                      : lines == 4    ? kernel_for<Planar<4>>(sampler)
                      : channels == 3 ? kernel_for<Interleaved<3>>(sampler)
                                      : kernel_for<Interleaved<4>>(sampler);
  const int most = static_cast<int>(knob("PX_ROWS", 48) / std::max(survey.ratio_y, 0.5));
  int rows = survey.rows_per_warp(batch.images, most, blocks_of(sampler, channels, lines), 4, row_pixels);
  rows = knob("PX_FORCE", rows);
  const dim3 grid = tile(batch, survey, row_pixels, rows);
  kernel<<<grid, 32, 2 * rows_a_copy * (16 + lines * pitch) + 20 * rows, stream>>>(pass, batch,
                                                                                  pitch);
  return true;
}

}  // namespace pixloom::fused::gpu
