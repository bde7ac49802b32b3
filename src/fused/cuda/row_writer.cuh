#pragma once

#include "fused/cuda/writer.cuh"

namespace pixloom::fused::gpu {

/// The columns of a lane, which lie 32 apart.
constexpr int columns_at_once = 4;
constexpr int row_pixels = 32 * columns_at_once;

template <class T>
__device__ __forceinline__ void put_if(bool wanted, std::uint8_t* at, int offset, unsigned bits) {
  __builtin_assume(__isGlobal(at));
  if (wanted) *reinterpret_cast<T*>(at + offset) = static_cast<T>(bits);
}

/// Whether a `RowWriter` can finish the pass.
inline bool writes_rows(const Pass& pass, const Survey& survey, int channels) {
  using Form = pixel::Shortcut::Form;
  const Form form = pass.shortcut.form;
  return !pass.shortcut.grays && pass.target_channels == channels &&
         (form == Form::bytes ? survey.planar_target || survey.interleaved_target
                              : (form == Form::fma || form == Form::split) && survey.planar_target);
}

/// `Writer`'s counterpart for a warp that finishes a row of 128 pixels at a time, as bytes or as
/// planar floats. A lane's pixels then share one address, which halves the cost of each.
template <int C>
class RowWriter {
 public:
  __device__ __forceinline__ RowWriter(const Pass& pass, const Batch& batch, const Tile& tile)
      : pass_(pass), across_(tile.job.x.place), x_(tile.x + threadIdx.x % 32) {
    const Job& job = tile.job;
    const Target& target = job.target;
    const Window down = job.y.place;
    x_begin_ = max(across_.begin, tile.x);
    x_end_ = min(min(across_.begin + across_.count, tile.x + row_pixels), job.x.size);
    begin = max(down.begin, tile.y);
    end = x_begin_ < x_end_ ? min(down.begin + down.count, tile.y_end) : 0;
    top_ = target.data + tile.image * batch.target_step + x_ * target.column;
    channel_ = target.channel;
    row_ = static_cast<int>(target.row);
    selector_ = kept(selector_of(pass.shortcut));
    store_ = kept(pass.target_type == DType::float32    ? Store::floats
                  : pass.target_type == DType::float16  ? Store::halves
                  : pass.target_type == DType::bfloat16 ? Store::bfloats
                  : target.column == 1                  ? Store::planes
                  : C == 3                              ? Store::triples
                  : (low_bits(top_) | row_) % 4 == 0    ? Store::words
                                                        : Store::odd_words);
    bool is_single = true;
#pragma unroll
    for (int c = 0; c < C; ++c) {
      const float a = pass.shortcut.a[c];
      is_single = is_single && pass.shortcut.a_rest[c] == 0 && a > 0 && a < 0x1p100F;
    }
    formula_ = kept(pass.shortcut.form == pixel::Shortcut::Form::fma ? Formula::fma
                    : is_single                                      ? Formula::product
                                                                     : Formula::split);
#pragma unroll
    for (int j = 0; j < columns_at_once; ++j) {
      const int x = x_ + 32 * j;
      places_ |= (x >= x_begin_ && x < x_end_) << j | (x >= x_begin_ && x + 1 < x_end_) << (4 + j) |
                 (x == x_begin_) << (8 + j) | (x + 1 == x_end_) << (12 + j);
    }
  }

  /// The tile's rows that show the image.
  int begin;
  int end;

  /// The sampler's column for the lane's pixel `j`; a neighbour's if that shows the fill.
  __device__ __forceinline__ int column(int j) const {
    return across_.inner(pixel::clamp(x_ + 32 * j, x_begin_, x_end_ - 1));
  }

  /// Writes all of the tile that shows the fill.
  __device__ __forceinline__ void fill_rest(const Tile& tile) const {
#pragma unroll 1
    for (int j = 0; j < columns_at_once && x_ + 32 * j < tile.job.x.size; ++j) {
      fill_column(pass_, tile, top_ + 32 * j * tile.job.target.column, begin, shown(j) ? end : 0);
    }
  }

  /// The whole warp must call.
  __device__ __forceinline__ void write(int y, const unsigned (&pixels)[columns_at_once]) const {
    std::uint8_t* at = stepped(top_, y, row_);
    if (store_ <= Store::bfloats) return write_floats(at, pixels);
    unsigned ordered[columns_at_once];
#pragma unroll
    for (int j = 0; j < columns_at_once; ++j)
      ordered[j] = C == 1 ? pixels[j] : permute(pixels[j], 0xff, selector_);
    const auto byte = [&](int j, int c) { return ordered[j] >> 8 * c; };
    if (C == 1 || store_ == Store::planes) {
      write_elements<std::uint8_t, 1>(at, channel_, byte);
    } else if (C == 3) {
      write_triples(at, ordered);
    } else if (store_ == Store::odd_words) {
      write_elements<std::uint8_t, 4>(at, 1, byte);
    } else {
#pragma unroll
      for (int j = 0; j < columns_at_once; ++j) {
        if (shown(j)) put<unsigned>(at + 128 * j, ordered[j]);
      }
    }
  }

 private:
  // `product` is `split` where the first factor is a single float.
  enum class Formula { fma, product, split };
  enum class Store { floats, halves, bfloats, planes, triples, words, odd_words };

  __device__ __forceinline__ bool shown(int j) const { return (places_ >> j & 1) != 0; }

  template <class T, int Column = sizeof(T), class Bits>
  __device__ __forceinline__ void write_elements(std::uint8_t* at, std::int64_t channel,
                                                 const Bits& bits) const {
#pragma unroll
    for (int c = 0; c < C; ++c, at += channel) {
#pragma unroll
      for (int j = 0; j < columns_at_once; ++j)
        put_if<T>(shown(j), at, 32 * j * Column, bits(j, c));
    }
  }

  __device__ __forceinline__ void write_floats(std::uint8_t* at,
                                               const unsigned (&pixels)[columns_at_once]) const {
    const pixel::Shortcut& shortcut = pass_.shortcut;
    float values[columns_at_once][C];
    const auto change = [&](auto formula) {
#pragma unroll
      for (int i = 0; i < columns_at_once * C; ++i) values[i / C][i % C] = formula(i / C, i % C);
    };
    // Putting a byte in the last bits of 2^23 is faster than a conversion.
    change([&](int j, int c) {
      const unsigned from = C == 1 ? 0 : selector_ >> 4 * c & 7;
      return __uint_as_float(permute(pixels[j], 0x4b0000ff, 0x7650 | from));
    });
    if (formula_ == Formula::product) {
      change([&](int j, int c) {
        const float product = fmaf(values[j][c], shortcut.a[c], shortcut.a[c] * -0x1p23F);
        const float centred = product - shortcut.b[c];
        return fmaf(centred, shortcut.c[c], centred * shortcut.c_rest[c]);
      });
    } else if (formula_ == Formula::split) {
      change([&](int j, int c) { return shortcut.split(c, values[j][c] - 0x1p23F); });
    } else {
      change([&](int j, int c) { return shortcut.fma(c, values[j][c] - 0x1p23F); });
    }
    if (store_ == Store::floats) {
      write_elements<unsigned>(at, channel_,
                               [&](int j, int c) { return __float_as_uint(values[j][c]); });
    } else if (store_ == Store::halves) {
      write_elements<std::uint16_t>(at, channel_,
                                    [&](int j, int c) { return pixel::to_half(values[j][c]); });
    } else {
      write_elements<std::uint16_t>(at, channel_,
                                    [&](int j, int c) { return pixel::to_bfloat(values[j][c]); });
    }
  }

  // A lane writes the aligned word that starts in its pixel, if one does, with the help of the next
  // pixel. What that leaves of the first and last goes byte by byte.
  __device__ __forceinline__ void write_triples(std::uint8_t* at,
                                                const unsigned (&pixels)[columns_at_once]) const {
    const unsigned lane = threadIdx.x % 32;
    const unsigned skip = -low_bits(at) % 4;
    const auto join = static_cast<unsigned>(0x654254214210ULL >> 16 * skip);
    const unsigned starts = skip < 3 ? places_ : 0;
#pragma unroll
    for (int j = 0; j < columns_at_once; ++j) {
      const unsigned offered = j + 1 < columns_at_once && lane == 0 ? pixels[j + 1] : pixels[j];
      const unsigned word = permute(pixels[j], __shfl_sync(whole_warp, offered, lane + 1), join);
      put_if<unsigned>((starts >> (4 + j) & 1) != 0, at + skip, 96 * j, word);
    }
    const unsigned ends = (skip > 0 ? places_ >> 8 & 15 : 0) | starts >> 12;
    if (ends == 0) return;
#pragma unroll
    for (int i = 0; i < 3 * columns_at_once; ++i) {
      const int j = i / 3;
      put_if<std::uint8_t>((ends >> j & 1) != 0, at, 96 * j + i % 3, pixels[j] >> i % 3 * 8);
    }
  }

  const Pass& pass_;
  Window across_;
  int x_;
  int x_begin_;
  int x_end_;
  std::uint8_t* top_;
  std::int64_t channel_;
  int row_;
  unsigned selector_;
  Store store_;
  Formula formula_;
  // Four bits for each question: is the pixel shown, is the next too, is it the first, the last.
  unsigned places_ = 0;
};

}  // namespace pixloom::fused::gpu
