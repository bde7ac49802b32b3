#pragma once

#include "fused/cuda/tile.cuh"

namespace pixloom::fused::gpu {

/// Finishes and stores the bytes that a sampler gives. Each lane of a warp has one of 32 adjacent
/// columns, so every store of a planar float is one full line. The form of the epilogue is a branch
/// that the whole grid takes alike, which costs less than a kernel for each would in build time.
class Writer {
 public:
  /// The whole warp must make each call, lanes past the image's edge too.
  __device__ __forceinline__ Writer(const Pass& pass, const Batch& batch, const Tile& tile, int x)
      : pass_(pass),
        top_(tile.job.target.data + tile.image * batch.target_step + x * tile.job.target.column),
        channel_(tile.job.target.channel),
        row_(static_cast<int>(tile.job.target.row)),
        exists_(x < tile.job.x.size),
        dense_(channel_ == 1 && tile.job.target.column == pass.target_channels &&
               tile.x + 32 <= tile.job.x.size) {}

  /// Writes rows `y` to `y + count`, at most N. Each pixel has a channel in each byte; the fill
  /// stands in for those whose bit of `shown` is clear.
  template <int N>
  __device__ __forceinline__ void write(int y, int count, const unsigned (&pixels)[N],
                                        unsigned shown) const {
    using Form = pixel::Shortcut::Form;
    const pixel::Shortcut& shortcut = pass_.shortcut;
    std::uint8_t* first = top_ + static_cast<std::int64_t>(y) * row_;
    if (shortcut.form == Form::bytes) {
      write_bytes(first, count, pixels, shown);
    } else if (!exists_) {
      return;
    } else if (shortcut.form == Form::none) {
      write_program(first, count, pixels, shown);
    } else if (pass_.target_type != DType::float32) {
      write_floats(
          first, count, pixels, shown, [&](int c, float x) { return formula(c, x); },
          [&](std::uint8_t* at, float value) {
            *reinterpret_cast<std::uint16_t*>(at) = pass_.target_type == DType::float16
                                                        ? pixel::to_half(value)
                                                        : pixel::to_bfloat(value);
          });
    } else if (shortcut.form == Form::fma) {
      write_floats(
          first, count, pixels, shown, [&](int c, float x) { return shortcut.fma(c, x); },
          store_float);
    } else {
      write_floats(
          first, count, pixels, shown, [&](int c, float x) { return shortcut.split(c, x); },
          store_float);
    }
  }

 private:
  __device__ __forceinline__ static void store_float(std::uint8_t* at, float value) {
    __stcs(reinterpret_cast<float*>(at), value);
  }

  __device__ __forceinline__ float formula(int c, float x) const {
    const pixel::Shortcut& shortcut = pass_.shortcut;
    return shortcut.form == pixel::Shortcut::Form::fma ? shortcut.fma(c, x) : shortcut.split(c, x);
  }

  template <int N, class Compute, class Store>
  __device__ __forceinline__ void write_floats(std::uint8_t* at, int count,
                                               const unsigned (&pixels)[N], unsigned shown,
                                               Compute compute, Store store) const {
#pragma unroll
    for (int c = 0; c < max_channels; ++c) {
      if (c == pass_.target_channels) break;
      // Puts the byte, or 255 for `opaque`, in the last bits of 2^23: faster than a conversion.
      const unsigned selector = 0x7650 | pass_.shortcut.from[c];
#pragma unroll
      for (int i = 0; i < N; ++i) {
        const float x = __uint_as_float(__byte_perm(pixels[i], 0x4b0000ff, selector)) - 0x1p23F;
        const float value = (shown >> i & 1) != 0 ? compute(c, x) : pass_.fill[c];
        if (N == 1 || i < count) store(at + static_cast<std::int64_t>(i) * row_, value);
      }
      at += channel_;
    }
  }

  template <int N>
  __device__ __forceinline__ void write_bytes(std::uint8_t* at, int count,
                                              const unsigned (&pixels)[N], unsigned shown) const {
    const int channels = pass_.target_channels;
    const int lane = threadIdx.x % 32;
    const auto& from = pass_.shortcut.from;
    const unsigned selector = from[0] | from[1] << 4 | from[2] << 8 | from[3] << 12;
    unsigned fill = 0;
    if (shown != (1U << N) - 1) {
#pragma unroll
      for (int c = 0; c < max_channels; ++c)
        fill |= (static_cast<unsigned>(pass_.fill[c]) & 0xff) << 8 * c;
    }
#pragma unroll
    for (int i = 0; i < N; ++i, at += row_) {
      if (i == count) break;
      const unsigned value = (shown >> i & 1) != 0 ? __byte_perm(pixels[i], 0xff, selector) : fill;
      const bool whole_words = dense_ && (low_bits(at) - lane * channels) % 4 == 0;
      if (whole_words && channels == 3) {
        // Four lanes' pixels make three words.
        const unsigned next = __shfl_down_sync(whole_warp, value, 1);
        const int phase = lane % 4;
        const unsigned word = __byte_perm(value, next,
                                          phase == 0   ? 0x4210
                                          : phase == 1 ? 0x5421
                                                       : 0x6542);
        if (phase < 3) *reinterpret_cast<unsigned*>(at + phase) = word;
      } else if (whole_words && channels == 4) {
        *reinterpret_cast<unsigned*>(at) = value;
      } else if (exists_) {
#pragma unroll
        for (int c = 0; c < max_channels; ++c) {
          if (c < channels) at[c * channel_] = static_cast<std::uint8_t>(value >> 8 * c);
        }
      }
    }
  }

  template <int N>
  __device__ __forceinline__ void write_program(std::uint8_t* at, int count,
                                                const unsigned (&pixels)[N], unsigned shown) const {
#pragma unroll 1
    for (int i = 0; i < count; ++i, at += row_) {
      unsigned bytes = pixels[0];
#pragma unroll
      for (int k = 1; k < N; ++k) bytes = k == i ? pixels[k] : bytes;
      Pixel value;
#pragma unroll
      for (int c = 0; c < max_channels; ++c) value[c] = static_cast<float>(bytes >> 8 * c & 0xff);
      value = (shown >> i & 1) != 0 ? pass_.after(value) : pass_.fill;
#pragma unroll 1
      for (int c = 0; c < pass_.target_channels; ++c)
        pixel::store(pass_.target_type, at + c * channel_, value.pick(c));
    }
  }

  const Pass& pass_;
  std::uint8_t* top_;
  std::int64_t channel_;
  int row_;
  bool exists_;
  bool dense_;  // whether the warp's bytes of a row lie side by side
};

/// The part of a warp's tile that shows the image and not the fill.
struct Shown {
  __device__ __forceinline__ explicit Shown(const Tile& tile) {
    const Window& across = tile.job.x.place;
    const Window& down = tile.job.y.place;
    x_begin = max(across.begin, tile.x);
    x_end = min(min(across.begin + across.count, tile.x + 32), tile.job.x.size);
    y_begin = max(down.begin, tile.y);
    y_end = x_begin < x_end ? min(down.begin + down.count, tile.y_end) : 0;
  }

  __device__ __forceinline__ int rows() const { return y_end - y_begin; }

  /// The sampler's column for a lane. One that shows the fill samples a neighbour's, so that no
  /// load needs a branch.
  __device__ __forceinline__ int column(const Job& job, int x) const {
    return job.x.place.inner(pixel::clamp(x, x_begin, x_end - 1));
  }

  /// Writes the tile's rows that are all fill.
  __device__ __forceinline__ void fill_rest(const Tile& tile, const Writer& writer) const {
    if (rows() == tile.y_end - tile.y) return;
    const unsigned none[1] = {};
#pragma unroll 1
    for (int y = tile.y; y < tile.y_end; ++y) {
      if (y < y_begin || y >= y_end) writer.write(y, 1, none, 0);
    }
  }

  int x_begin;
  int x_end;
  int y_begin;
  int y_end;
};

}  // namespace pixloom::fused::gpu
