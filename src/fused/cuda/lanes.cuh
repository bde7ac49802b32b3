#pragma once

#include "fused/cuda/segments.cuh"

// A lane's adjacent pixels, between segments of any format and its registers. The format is a
// branch that the whole grid takes alike, since a kernel for each would multiply the build time.

namespace pixloom::fused::gpu {

/// The lane's pixels as floats. As `Words`, they have a channel in each byte.
using Floats = Pixel[4];

/// The lane's pixels in one row of the tile's source.
struct Row {
  const Input& input;
  const std::uint8_t* memory;
  int slot;   // of its first segment
  int first;  // the lowest of the pixels in a segment

  // Where they start in `memory`, for the row's segment `index`. The whole warp must ask.
  __device__ __forceinline__ int at(const Segments& in, int index) const {
    return input.start(slot + index) + first * in.pixel;
  }
};

/// As a product, since permutations and shifts have enough to do.
__device__ __forceinline__ int byte_of(unsigned word, int index) {
  return static_cast<int>(__dp4a(word, 1U << 8 * index, 0U));
}

/// Byte j of word i becomes byte i of word j: planes become pixels, and pixels planes.
__device__ __forceinline__ Words<4> transposed(unsigned a, unsigned b, unsigned c, unsigned d) {
  unsigned words[] = {a, b, c, d};
  separate(words);
  return {words[0], words[1], words[2], words[3]};
}

template <int N>
__device__ __forceinline__ Words<N> read_bytes(const Pass& pass, const Segments& in, const Row& row,
                                               bool v_first) {
  Words<N> p;
  const auto each = [&](auto pixel) {
#pragma unroll
    for (int k = 0; k < N; ++k) p[k] = pixel(k);
  };
  if (in.pixel == 3) {
    const auto w = words_at<N / 4 * 3>(row.memory, row.at(in, 0));
    each([&](int k) { return __funnelshift_r(w[3 * k / 4], w[(3 * k + 2) / 4], 24 * k); });
  } else if (pass.is_yuv) {
    const auto luma = words_at<N / 4>(row.memory, row.at(in, 0));
    const auto chroma = words_at<N / 4>(row.memory, row.at(in, 1));
    each([&](int k) {
      const auto rgb = pixel::yuv_to_rgb(pass.yuv, byte_of(luma[k / 4], k % 4),
                                         byte_of(chroma[k / 4], (k & 2) + (v_first ? 1 : 0)),
                                         byte_of(chroma[k / 4], (k & 2) + (v_first ? 0 : 1)));
      return pack_clamped(rgb[0], rgb[1], pack_clamped(rgb[2], 0));
    });
  } else if (in.pixel == 4) {
    p = words_at<N>(row.memory, row.at(in, 0));
  } else if (in.pixel == 2) {
    const auto w = words_at<N / 2>(row.memory, row.at(in, 0));
    each([&](int k) { return w[k / 2] >> k % 2 * 16; });
  } else if (in.count == 1) {
    const auto w = words_at<N / 4>(row.memory, row.at(in, 0));
    each([&](int k) { return w[k / 4] >> k % 4 * 8; });
  } else {
    Words<N / 4> w[max_channels] = {};
#pragma unroll
    for (int c = 0; c < max_channels; ++c) {
      if (c < 2 || c < in.count) w[c] = words_at<N / 4>(row.memory, row.at(in, c));
    }
    each([&](int k) {
      return transposed(w[0][k / 4], w[1][k / 4], w[2][k / 4], w[3][k / 4])[k % 4];
    });
  }
  return p;
}

template <int N>
__device__ __forceinline__ void write_bytes(const Segments& out, const Words<N>& p, int member,
                                            std::uint8_t* memory) {
  if (out.pixel == 3) {
    put_words<N / 4 * 3>(memory, member, [&](int i) {
      return __byte_perm(p[4 * i / 3], p[4 * i / 3 + 1],
                         i % 3 == 0   ? 0x4210
                         : i % 3 == 1 ? 0x5421
                                      : 0x6542);
    });
  } else if (out.pixel == 1) {
#pragma unroll
    for (int c = 0; c < max_channels; ++c) {
      if (c > 0 && c == out.count) break;
      put_words<N / 4>(memory + c * out.pitch, member, [&](int i) {
        return transposed(p[4 * i], p[4 * i + 1], p[4 * i + 2], p[4 * i + 3])[c];
      });
    }
  } else if (out.pixel == 4) {
    put_words<N>(memory, member, [&](int i) { return p[i]; });
  } else {
    put_words<N / 2>(memory, member,
                     [&](int i) { return __byte_perm(p[2 * i], p[2 * i + 1], 0x5410); });
  }
}

/// Calls `function(channels, index)` for each of a row's segments of float32, with constants.
template <class Function>
__device__ __forceinline__ void each_segment_of_floats(const Segments& side, Function function) {
  if (side.pixel == 12) return function(std::integral_constant<int, 3>{}, 0);
  if (side.pixel == 16) return function(std::integral_constant<int, 4>{}, 0);
  if (side.pixel == 8) return function(std::integral_constant<int, 2>{}, 0);
#pragma unroll
  for (int index = 0; index < max_channels; ++index) {
    if (index < side.count) function(std::integral_constant<int, 1>{}, index);
  }
}

__device__ __forceinline__ void read_floats(const Pass& pass, const Segments& in, const Row& row,
                                            bool v_first, Floats& pixels) {
  if (pass.source_type == DType::uint8) {
    const auto words = read_bytes<4>(pass, in, row, v_first);
#pragma unroll
    for (int k = 0; k < 4; ++k) {
#pragma unroll
      for (int c = 0; c < max_channels; ++c) pixels[k][c] = float_of_byte(words[k], c);
    }
    return;
  }
  const int size = size_of(pass.source_type);
  if (size == 4) {
    return each_segment_of_floats(in, [&](auto channels, int index) {
      const auto words = words_at<4 * channels()>(row.memory, row.at(in, index));
#pragma unroll
      for (int i = 0; i < 4 * channels(); ++i) {
        pixels[i / channels()][index + i % channels()] = __uint_as_float(words[i]);
      }
    });
  }
#pragma unroll
  for (int c = 0; c < max_channels; ++c) {
    if (c == pass.source_channels) break;
    const std::uint8_t* at = row.memory + (in.count > 1 ? row.at(in, c) : row.at(in, 0) + c * size);
#pragma unroll
    for (int k = 0; k < 4; ++k, at += in.pixel) {
      pixels[k][c] = pixel::value_of(pass.source_type,
                                     size == 1 ? *at : *reinterpret_cast<const std::uint16_t*>(at));
    }
  }
}

__device__ __forceinline__ void write_floats(const Pass& pass, const Segments& out,
                                             const Floats& pixels, std::uint8_t* memory) {
  if (pass.target_type == DType::uint8) {
    Words<4> words;
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      // Adding 2^23 leaves a whole number in the low bits.
      const auto bits = [&](int c) { return __float_as_uint(pixels[k][c] + 0x1p23F); };
      words[k] = low_bytes(bits(0), bits(1), bits(2), bits(3));
    }
    return write_bytes<4>(out, words, own_lane(), memory);
  }
  const int size = size_of(pass.target_type);
  if (size == 4) {
    return each_segment_of_floats(out, [&](auto channels, int index) {
      put_words<4 * channels()>(memory + index * out.pitch, own_lane(), [&](int i) {
        return __float_as_uint(pixels[i / channels()][index + i % channels()]);
      });
    });
  }
#pragma unroll
  for (int c = 0; c < max_channels; ++c) {
    if (c == pass.target_channels) break;
    std::uint8_t* at = memory + 4 * own_lane() * out.pixel + c * (out.count > 1 ? out.pitch : size);
#pragma unroll
    for (int k = 0; k < 4; ++k, at += out.pixel) {
      const unsigned bits = pixel::bits_of(pass.target_type, pixels[k][c]);
      if (size == 2) *reinterpret_cast<std::uint16_t*>(at) = bits;
      if (size == 1) *at = bits;
    }
  }
}

}  // namespace pixloom::fused::gpu
