#pragma once

#include "ops/regions/components.hpp"
#include "ops/regions/forest.cuh"

// Two ways for each thread of a tile to test the 32 pixels of its word. Whole warps call them. Bits
// for which a pixel lies outside the picture are undefined.

namespace pixloom::ops::regions {

/// Each thread reads its own bytes.
class ByteReader {
 public:
  __device__ ByteReader(const Picture& picture, const Sheet& sheet, const Place& at)
      : picture_(picture),
        x_(at.x * 32),
        row_(at.z * sheet.height + min(at.y, sheet.height - 1)),
        own_(load(0, 0)) {}

  __device__ unsigned inside(const Range& range) const { return inside(own_, range); }

  /// Which equal the pixel `dx` to the right and `rows` up; with `classes`, in being in that range.
  __device__ unsigned equal(int dx, int rows, const Range* classes) const {
    const Bytes other = load(dx, rows);
    if (classes != nullptr) return ~(inside(own_, *classes) ^ inside(other, *classes));
    return zeros([&](int i) { return own_.words[i] ^ other.words[i]; });
  }

 private:
  struct Bytes {
    unsigned words[8];
  };

  __device__ Bytes load(int dx, int rows) const {
    const std::uint8_t* const line = picture_.line(max(row_ - rows, 0));
    const int x = x_ + dx;
    if (x >= 0 && x + 32 <= picture_.width && cuda::low_bits(line + x) % 16 == 0) {
      const uint4 a = __ldg(reinterpret_cast<const uint4*>(line + x));
      const uint4 b = __ldg(reinterpret_cast<const uint4*>(line + x) + 1);
      return {{a.x, a.y, a.z, a.w, b.x, b.y, b.z, b.w}};
    }
    const int skew = cuda::low_bits(line + x) % 4;
    const auto word = [&](int i) {
      const int first = x - skew + 4 * i;
      return first > -4 && first < picture_.width ? __ldg(cuda::word_of(line + x) + i) : 0U;
    };
    Bytes bytes;
    unsigned low = word(0);
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const unsigned high = word(i + 1);
      bytes.words[i] = __funnelshift_r(low, high, 8 * skew);
      low = high;
    }
    return bytes;
  }

  // The bytes of `word(0)` to `word(7)` that are 0. The product gathers their highest bits.
  template <class Word>
  __device__ static unsigned zeros(const Word& word) {
    unsigned bits = 0;
#pragma unroll
    for (int i = 7; i >= 0; --i) {
      const unsigned highest = cuda::nonzero_flags(word(i)) ^ 0x80808080;
      bits = __funnelshift_l(highest * 0x00204081, bits, 4);
    }
    return bits;
  }

  __device__ static unsigned inside(const Bytes& bytes, const Range& range) {
    const unsigned low = range.low % 256 * 0x01010101;
    const unsigned span = range.span % 256 * 0x01010101;
    const unsigned bits =
        span == 0 ? zeros([&](int i) { return bytes.words[i] ^ low; })
                  : zeros([&](int i) { return __vcmpgtu4(__vsub4(bytes.words[i], low), span); });
    return range.inverted ? ~bits : bits;
  }

  Picture picture_;
  int x_;
  int row_;
  Bytes own_;
};

/// A warp reads each of its words together, a pixel to a lane.
template <class T>
class WideReader {
 public:
  __device__ WideReader(const Picture& picture, const Sheet& sheet, const Place& at)
      : picture_(picture),
        lane_(threadIdx.x % 32),
        x_((at.x - lane_ % tile_words) * 32 + lane_),
        row_(at.z * sheet.height + at.y - lane_ / tile_words) {}

  __device__ unsigned inside(const Range& range) const {
    return gather([&](int x, int row) { return range.has(load(x, row)); });
  }
  __device__ unsigned equal(int dx, int rows, const Range* classes) const {
    return gather([&](int x, int row) {
      const T own = load(x, row);
      const T other = load(x + dx, row - rows);
      return classes != nullptr ? classes->has(own) == classes->has(other) : own == other;
    });
  }

 private:
  __device__ T load(int x, int row) const {
    return picture_.line<T>(
        pixel::clamp(row, 0, picture_.height - 1))[pixel::clamp(x, 0, picture_.width - 1)];
  }

  template <class Test>
  __device__ unsigned gather(const Test& test) const {
    unsigned own = 0;
#pragma unroll 1
    for (int y = 0; y < 32 / tile_words; ++y) {
      bool passed[tile_words];
#pragma unroll
      for (int i = 0; i < tile_words; ++i) passed[i] = test(x_ + 32 * i, row_ + y);
#pragma unroll
      for (int i = 0; i < tile_words; ++i) {
        const unsigned bits = __ballot_sync(cuda::whole_warp, passed[i]);
        if (lane_ == y * tile_words + i) own = bits;
      }
    }
    return own;
  }

  Picture picture_;
  int lane_;
  int x_;
  int row_;
};

}  // namespace pixloom::ops::regions
