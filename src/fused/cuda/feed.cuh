#pragma once

#include "cuda/copies.cuh"
#include "fused/cuda/quads.cuh"

// Source rows on their way through a warp's shared memory. While it works on some, the next are
// copied, in aligned chunks whatever the pitch; each line keeps its place in a cache line.

namespace pixloom::fused::gpu {

/// How a warp's lines lie in shared memory: each slot's starts, and from `offset` the slots.
struct Lines {
  static constexpr int most_rows = 4;
  /// The bytes that the starts take at the beginning.
  static constexpr int head = 2 * most_rows * sizeof(int4);

  /// For `count` lines a row, of so many bytes, behind `between` bytes of the kernel's own. Taps
  /// are read in quads, with the word behind them.
  Lines(int count, int bytes, int rows, int between)
      : rows(rows),
        pitch(static_cast<int>(core::round_up(bytes + cache_line + 20, cache_line))),
        offset(static_cast<int>(core::round_up(head + between, cache_line))),
        end(offset + 2 * rows * count * pitch) {}

  /// In a copy: 1, 2 or 4. There are slots for two copies.
  int rows;
  int pitch;
  int offset;
  int end;
};

// A format says which lines make up a row, and reads `T` taps from them. `starts` are the lines'
// places in shared memory, and `x` counts bytes from there.

/// `C` channels side by side in each of `Planes` planes.
template <int C, int Planes = 1>
struct Dense {
  static constexpr int channels = C * Planes;
  static constexpr int lines = Planes;
  static constexpr int pixel = C;
  static constexpr bool is_yuv = false;

  template <int T>
  __device__ static auto read(const Pass&, const std::uint8_t* memory, int4 starts, int x) {
    const int each[] = {starts.x, starts.y, starts.z, starts.w};
    Taps<channels, C == 1> taps{};
#pragma unroll
    for (int p = 0; p < Planes; ++p) {
      const unsigned at = each[p] + x;
      const auto* words = reinterpret_cast<const unsigned*>(memory + (at & ~3U));
#pragma unroll
      for (int i = 0; 4 * i < T * C; ++i)
        taps.words[p + i] = bytes_from(words[i], words[i + 1], at);
    }
    return taps;
  }
};

/// NV12 and NV21, decoded. The second line is the chroma, and has a start for U and one for V.
struct SemiPlanar {
  static constexpr int channels = 3;
  static constexpr int lines = 2;
  static constexpr int pixel = 1;
  static constexpr bool is_yuv = true;

  template <int T>
  __device__ static auto read(const Pass& pass, const std::uint8_t* memory, int4 starts, int x) {
    static_assert(T == 2);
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

/// Calls `choose` with the `Dense` format of a source that has 1, 3 or 4 channels.
template <class Choose>
auto with_dense_format(int channels, bool interleaved, const Choose& choose) {
  if (channels == 1) return choose(Dense<1>{});
  if (channels == 3) return interleaved ? choose(Dense<3>{}) : choose(Dense<1, 3>{});
  return interleaved ? choose(Dense<4>{}) : choose(Dense<1, 4>{});
}

/// Gives a warp the sampler's input rows `rows.low` to `rows.high` in turn. `Rows` is that of the
/// lines, or 0 if it varies. Rows outside the image repeat its edge.
template <class Format, int Rows = 0>
class Feed {
 public:
  __device__ __forceinline__ Feed(const Pass& pass, const Batch& batch, const Tile& tile,
                                  Reach columns, Reach rows, const Lines& lines, int4* shared)
      : row(rows.low),
        shared_(shared),
        target_(kept_copy_target(shared)),
        lines_(lines),
        origin_(tile.job.y.view.inner(0)),
        step_(tile.job.y.view.step),
        bottom_(rows.high),
        last_(tile.job.y.table.in - 1),
        bytes_((columns.high + 1 - columns.low) * Format::pixel),
        chroma_shift_(pass.chroma_shift) {
    const Plane* planes = tile.job.source.planes;
    v_first_ = Format::is_yuv && planes[2].data < planes[1].data;
#pragma unroll
    for (int i = 0; i < Format::lines; ++i) {
      lefts_[i] = planes[i].data - (i > 0 && v_first_) + tile.image * batch.source_step +
                  columns.low * Format::pixel;
      pitches_[i] = static_cast<unsigned>(planes[i].row);
    }
    request(row, 0);
  }

  /// The starts of `row`, which then moves on. They hold until the next call.
  __device__ __forceinline__ int4 take() {
    if ((slot_ & (count() - 1)) == 0) {
      finish_copies();
      __syncwarp();
      request(row + count(), slot_ ^ count());
    }
    const int4 starts = shared_[slot_];
    slot_ = (slot_ + 1) & (2 * count() - 1);
    ++row;
    return starts;
  }

  int row;

 private:
  __device__ __forceinline__ int count() const { return Rows > 0 ? Rows : lines_.rows; }

  // The lanes share out the rows.
  __device__ __forceinline__ void request(int first_row, int first_slot) const {
    const unsigned own = threadIdx.x * count() / 32;
    const int stride = 16 * 32 >> count() / 2;
    const unsigned first = 16 * threadIdx.x - own * stride;
    if (first_row + static_cast<int>(own) > bottom_) return;
    const unsigned source = origin_ + step_ * pixel::clamp<int>(first_row + own, 0, last_);
    int starts[4] = {};
#pragma unroll
    for (int i = 0; i < Format::lines; ++i) {
      const std::uint8_t* from = stepped(
          lefts_[i], Format::is_yuv && i > 0 ? source >> chroma_shift_ : source, pitches_[i]);
      const int line = lines_.offset + ((first_slot + own) * Format::lines + i) * lines_.pitch;
      const unsigned phase = low_bits(from) % cache_line;
      starts[i] = line + phase;
      from = opaque(from + static_cast<int>(first - phase));
      const CopyTarget to = opaque(target_ + line + first);
      const int left = phase + bytes_ - first;
      constexpr int unrolled = Format::pixel == 1 ? 3 : 6;
#pragma unroll
      for (int k = 0; k < unrolled; ++k) {
        if (left > k * stride && (k > 0 || first + 16 > phase))
          copy_to(to + k * stride, from + k * stride);
      }
#pragma unroll 1
      for (unsigned at = unrolled * stride; static_cast<int>(at) < left; at += stride) {
        copy_to(to + at, from + at);
      }
    }
    if (Format::is_yuv) starts[2] = starts[1] + !v_first_;
    if (Format::is_yuv) starts[1] += v_first_;
    if (first == 0) shared_[first_slot + own] = {starts[0], starts[1], starts[2], starts[3]};
  }

  int4* shared_;
  CopyTarget target_;
  const Lines& lines_;
  const std::uint8_t* lefts_[Format::lines];
  unsigned pitches_[Format::lines];
  int origin_;
  int step_;
  int bottom_;
  int last_;
  int bytes_;
  int chroma_shift_;
  bool v_first_;
  int slot_ = 0;
};

}  // namespace pixloom::fused::gpu
