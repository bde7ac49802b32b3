#pragma once

#include "fused/cuda/bytes.cuh"

namespace pixloom::fused::gpu {

/// The rows that a warp finishes together. That shares out the cost of branches and constants.
constexpr int rows_at_once = 4;

/// A channel in each byte, for each of those rows.
using Pixels = unsigned[rows_at_once];

/// Names global memory, which the compiler cannot tell from a pointer in a job.
template <class T>
__device__ __forceinline__ void put(std::uint8_t* at, unsigned bits) {
  __builtin_assume(__isGlobal(at));
  *reinterpret_cast<T*>(at) = static_cast<T>(bits);
}

__device__ __forceinline__ void put(int size, std::uint8_t* at, unsigned bits) {
  if (size == 4) put<unsigned>(at, bits);
  if (size == 2) put<std::uint16_t>(at, bits);
  if (size == 1) put<std::uint8_t>(at, bits);
}

/// Fills the tile's rows of the column that starts at `top`, but for those from `begin` to `end`.
__device__ __forceinline__ void fill_column(const Pass& pass, const Tile& tile, std::uint8_t* top,
                                            int begin, int end) {
  if (end - begin == tile.y_end - tile.y) return;
  const Target& target = tile.job.target;
  const auto row = static_cast<unsigned>(target.row);
#pragma unroll 1
  for (int c = 0; c < pass.target_channels; ++c, top += target.channel) {
    const unsigned bits = pixel::bits_of(pass.target_type, pass.fill[c]);
    const int size = size_of(pass.target_type);
#pragma unroll 1
    for (int y = tile.y; y < tile.y_end; ++y) {
      std::uint8_t* at = stepped(top, y, row);
      if (y >= begin && y < end) continue;
      put(size, at, bits);
    }
  }
}

/// The output side of a pass on bytes, for a warp whose lanes have 32 adjacent columns: every store
/// of a planar float is then one full line. The form of the epilogue is a branch that the whole
/// grid takes alike, since a kernel for each would multiply the build time. The whole warp must
/// make each call, lanes past the image's edge too. With 16 columns, each half of the warp brings
/// rows of its own.
template <int Columns>
class ColumnWriter {
 public:
  __device__ __forceinline__ ColumnWriter(const Pass& pass, const Batch& batch, const Tile& tile)
      : pass_(pass), batch_(batch) {
    const Job& job = tile.job;
    const int x = tile.x + threadIdx.x % Columns;
    const Window across = job.x.place;
    const Window down = job.y.place;
    const int x_begin = max(across.begin, tile.x);
    const int x_end = min(min(across.begin + across.count, tile.x + Columns), job.x.size);
    begin = max(down.begin, tile.y);
    end = x_begin < x_end ? min(down.begin + down.count, tile.y_end) : 0;
    column = across.inner(pixel::clamp(x, x_begin, x_end - 1));
    top_ = job.target.data + tile.image * batch.target_step + x * job.target.column;
    channel_ = job.target.channel;
    row_ = static_cast<int>(job.target.row);
    exists_ = x < job.x.size;
    shown_ = across.holds(x);
    selector_ = kept(selector_of(pass.shortcut));
    store_ = kept(store_for(pass, job.target, tile.x + Columns <= job.x.size));
  }

  /// The tile's rows that show the image.
  int begin;
  int end;
  /// The sampler's column for this lane. One that shows the fill samples a neighbour's, so that no
  /// load needs a branch.
  int column;

  /// Writes the tile's other rows.
  __device__ __forceinline__ void fill_rest(const Tile& tile) const {
    if (exists_) fill_column(pass_, tile, top_, begin, end);
  }

  /// Finishes and stores `pixels` in `rows`. To write fewer rows, repeat one.
  __device__ __forceinline__ void write(const int (&rows)[rows_at_once], Pixels& pixels) const {
    mix_bytes(pass_.shortcut, pixels);
    if (store_ <= Store::bytes) {
      write_bytes(rows, pixels);
    } else if (store_ == Store::floats) {
      write_floats<DType::float32>(rows, pixels);
    } else if (store_ == Store::halves) {
      write_floats<DType::float16>(rows, pixels);
    } else if (store_ == Store::bfloats) {
      write_floats<DType::bfloat16>(rows, pixels);
    } else if (store_ == Store::interleaved) {
      write_interleaved(rows, pixels);
    } else if (exists_) {
      write_one_by_one(rows, pixels);
    }
  }

 private:
  using Form = pixel::Shortcut::Form;
  enum class Store { triples, words, bytes, floats, halves, bfloats, interleaved, one_by_one };

  __device__ __forceinline__ Store store_for(const Pass& pass, const Target& target,
                                             bool is_whole) const {
    const Form form = pass.shortcut.form;
    const int channels = pass.target_channels;
    const int size = size_of(pass.target_type);
    const bool dense = is_whole && channel_ == size && target.column == size * channels;
    if (pass.target_type == DType::uint8 && form != Form::none) {
      const bool whole_words = dense && channels >= 3 && (low_bits(top_) | row_) % 4 == 0;
      return !whole_words ? Store::bytes : channels == 3 ? Store::triples : Store::words;
    }
    return form == Form::none || form == Form::table ? Store::one_by_one
           : dense && channels > 1                   ? Store::interleaved
           : pass.target_type == DType::float32      ? Store::floats
           : pass.target_type == DType::float16      ? Store::halves
                                                     : Store::bfloats;
  }

  __device__ __forceinline__ static void put_float(DType dtype, std::uint8_t* at, float value) {
    if (dtype == DType::float32) return put<unsigned>(at, __float_as_uint(value));
    put<std::uint16_t>(at,
                       dtype == DType::float16 ? pixel::to_half(value) : pixel::to_bfloat(value));
  }

  // The byte that target channel `c` is computed from, or 255 for `opaque`. Putting it in the last
  // bits of 2^23 is faster than a conversion.
  __device__ __forceinline__ float input(int c, unsigned pixel) const {
    return __uint_as_float(permute(pixel, 0x4b0000ff, 0x7650 | (selector_ >> 4 * c & 7))) - 0x1p23F;
  }

  __device__ __forceinline__ void compute(int c, float (&values)[rows_at_once]) const {
    if (pass_.shortcut.form == Form::fma) {
#pragma unroll
      for (float& value : values) value = pass_.shortcut.fma(c, value);
    } else {
#pragma unroll
      for (float& value : values) value = pass_.shortcut.split(c, value);
    }
  }

  template <DType Type>
  __device__ __forceinline__ void write_floats(const int (&rows)[rows_at_once],
                                               const Pixels& pixels) const {
    if (!exists_) return;
    std::uint8_t* plane = top_;
#pragma unroll
    for (int c = 0; c < max_channels; ++c, plane += channel_) {
      if (c > 0 && c == pass_.target_channels) break;
      float values[rows_at_once];
#pragma unroll
      for (int i = 0; i < rows_at_once; ++i) values[i] = input(c, pixels[i]);
      compute(c, values);
#pragma unroll
      for (int i = 0; i < rows_at_once; ++i) {
        put_float(Type, stepped(plane, rows[i], row_), shown_ ? values[i] : pass_.fill[c]);
      }
    }
  }

  // A store of one channel from each lane would write every sector in pieces. So the lanes take
  // the row's elements in their order, and fetch each one's pixel from the lane that has it.
  __device__ __forceinline__ void write_interleaved(const int (&rows)[rows_at_once],
                                                    const Pixels& pixels) const {
    const unsigned channels = pass_.target_channels;
    const unsigned lane = threadIdx.x % Columns;
    const unsigned shown = __ballot_sync(whole_warp, shown_);
#pragma unroll 1
    for (unsigned element = lane; element < Columns * channels; element += Columns) {
      const unsigned owner = channels == 3 ? element / 3 : element >> channels / 2;
      const int c = element - owner * channels;
      std::uint8_t* top = top_ + static_cast<int>(element - lane * channels) * channel_;
      float values[rows_at_once];
#pragma unroll
      for (int i = 0; i < rows_at_once; ++i)
        values[i] = input(c, __shfl_sync(whole_warp, pixels[i], owner, Columns));
      compute(c, values);
#pragma unroll
      for (int i = 0; i < rows_at_once; ++i) {
        put_float(pass_.target_type, stepped(top, rows[i], row_),
                  (shown >> owner & 1) != 0 ? values[i] : pass_.fill[c]);
      }
    }
  }

  // The bits of target channel `c`, for a pixel whose channels are in the target's order.
  __device__ __forceinline__ unsigned looked_up(int c, unsigned selected) const {
    return __ldg(batch_.lookup_of(grid_image()) + 256 * c + (selected >> 8 * c & 0xff));
  }

  __device__ __forceinline__ void write_bytes(const int (&rows)[rows_at_once],
                                              const Pixels& pixels) const {
    const int channels = pass_.target_channels;
    const int lane = threadIdx.x % Columns;
    Pixels values;
    std::uint8_t* at[rows_at_once];
#pragma unroll
    for (int i = 0; i < rows_at_once; ++i) {
      values[i] = permute(pixels[i], 0xff, selector_);
      at[i] = stepped(top_, rows[i], row_);
    }
    if (pass_.shortcut.form == Form::table) {
#pragma unroll 1
      for (int c = 0; c < channels; ++c) {
#pragma unroll
        for (unsigned& value : values) {
          value = __byte_perm(value, looked_up(c, value), 0x3210 + ((4 - c) << 4 * c));
        }
      }
    }
    if (!shown_) {
#pragma unroll
      for (unsigned& value : values) value = bytes_of(pass_.fill);
    }
    if (store_ == Store::triples) {
      // Four lanes' pixels make three words.
      const int phase = lane % 4;
      const unsigned join = phase == 0 ? 0x4210 : phase == 1 ? 0x5421 : 0x6542;
#pragma unroll
      for (int i = 0; i < rows_at_once; ++i) {
        const unsigned word = permute(values[i], __shfl_down_sync(whole_warp, values[i], 1), join);
        if (phase < 3) put<unsigned>(at[i] + phase, word);
      }
    } else if (store_ == Store::words) {
#pragma unroll
      for (int i = 0; i < rows_at_once; ++i) put<unsigned>(at[i], values[i]);
    } else if (exists_) {
#pragma unroll 1
      for (int c = 0; c < channels; ++c) {
#pragma unroll
        for (int i = 0; i < rows_at_once; ++i) {
          put<std::uint8_t>(at[i], values[i]);
          at[i] += channel_;
          values[i] >>= 8;
        }
      }
    }
  }

  __device__ __forceinline__ void write_one_by_one(const int (&rows)[rows_at_once],
                                                   const Pixels& pixels) const {
#pragma unroll 1
    for (int i = 0; i < rows_at_once; ++i) {
      const unsigned bytes =
          Channels<unsigned>{{pixels[0], pixels[1], pixels[2], pixels[3]}}.pick(i);
      std::uint8_t* at =
          stepped(top_, Channels<int>{{rows[0], rows[1], rows[2], rows[3]}}.pick(i), row_);
      const bool looks_up = shown_ && pass_.shortcut.form == Form::table;
      Pixel value = pass_.fill;
      if (shown_ && !looks_up) {
#pragma unroll
        for (int c = 0; c < max_channels; ++c) value[c] = float_of_byte(bytes, c);
        value = pass_.after(value);
      }
      const unsigned selected = permute(bytes, 0xff, selector_);
      const int size = size_of(pass_.target_type);
#pragma unroll 1
      for (int c = 0; c < pass_.target_channels; ++c, at += channel_) {
        const unsigned bits =
            looks_up ? looked_up(c, selected) : pixel::bits_of(pass_.target_type, value.pick(c));
        put(size, at, bits);
      }
    }
  }

  const Pass& pass_;
  const Batch& batch_;
  std::uint8_t* top_;
  std::int64_t channel_;
  int row_;
  bool exists_;
  bool shown_;
  unsigned selector_;
  Store store_;
};

using Writer = ColumnWriter<32>;

}  // namespace pixloom::fused::gpu
