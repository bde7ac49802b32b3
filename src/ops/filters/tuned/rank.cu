// Erosion, dilation and medians. GPUs compare pairs of 16-bit numbers but not bytes. The high byte
// decides such a comparison, so a word as it is stands for its odd bytes, and shifted for its even
// ones.

#include "ops/filters/tuned/sort.cuh"
#include "ops/filters/tuned/tile.cuh"

namespace pixloom::ops::tuned {
namespace {

constexpr int tile_bytes = 256;
constexpr int columns = tile_bytes / 4;

// Four bytes, each at the top of 16 bits.
struct Lanes {
  unsigned odd;
  unsigned even;

  __device__ __forceinline__ static Lanes of(unsigned word) { return {word, word << 8}; }
  __device__ __forceinline__ unsigned word() const { return __byte_perm(even, odd, 0x7351); }
};

__device__ __forceinline__ Lanes lower(Lanes a, Lanes b) {
  return {__vminu2(a.odd, b.odd), __vminu2(a.even, b.even)};
}
__device__ __forceinline__ Lanes higher(Lanes a, Lanes b) {
  return {__vmaxu2(a.odd, b.odd), __vmaxu2(a.even, b.even)};
}

constexpr int extreme_threads = 256;

// Along y in place, each thread four rows of one chunk; then along x.
template <bool Largest>
__global__ void __launch_bounds__(extreme_threads, resident(5, extreme_threads))
    extreme_kernel(const __grid_constant__ Tiling tiling) {
  const Tile tile(tiling);
  if (!tile.exists) return;
  tile.load();
  const auto best = [](Lanes a, Lanes b) { return Largest ? higher(a, b) : lower(a, b); };

  if (const int height = 2 * tiling.halo + 1; height > 1) {
    const int top = threadIdx.x / tiling.chunks * 4;
    const int byte = threadIdx.x % tiling.chunks * 16;
    using Chunk = pixel::Channels<Lanes>;
    const auto read = [&](int row) {
      const uint4 in = *tile.at<uint4>(top + row, byte);
      return Chunk{{Lanes::of(in.x), Lanes::of(in.y), Lanes::of(in.z), Lanes::of(in.w)}};
    };
    const auto join = [&](const Chunk& a, const Chunk& b) {
      return Chunk{{best(a[0], b[0]), best(a[1], b[1]), best(a[2], b[2]), best(a[3], b[3])}};
    };
    const auto packed = [](const Chunk& c) {
      return uint4{c[0].word(), c[1].word(), c[2].word(), c[3].word()};
    };
    uint4 results[4];
    if (top < tile.rows) {
      // Rows 3 to height - 1 are in all four windows.
      const Lanes neutral = Lanes::of(Largest ? 0 : ~0U);
      Chunk shared{{neutral, neutral, neutral, neutral}};
      for (int row = 3; row < height; ++row) shared = join(shared, read(row));
      const Chunk above = join(shared, read(2));
      const Chunk upper = join(above, read(1));
      const Chunk next = read(height);
      const Chunk below = join(next, read(height + 1));
      results[0] = packed(join(upper, read(0)));
      results[1] = packed(join(upper, next));
      results[2] = packed(join(above, below));
      results[3] = packed(join(join(shared, below), read(height + 2)));
    }
    __syncthreads();
    if (top < tile.rows) {
#pragma unroll
      for (int i = 0; i < 4; ++i) *tile.at<uint4>(top + i, byte) = results[i];
    }
    __syncthreads();
  }

  // Eight bytes of two rows. The words on either side are read once, from the centre outwards,
  // and give all the taps that end in them.
  constexpr int at_once = 2;
  constexpr int lanes = tile_bytes / 8;
  const int byte = threadIdx.x % lanes * 8;
#pragma unroll 1
  for (int top = threadIdx.x / lanes * at_once; top < tile.rows;
       top += extreme_threads / lanes * at_once) {
    uint2 left[at_once];
    uint2 right[at_once];
    Lanes results[at_once][2];
#pragma unroll
    for (int i = 0; i < at_once; ++i) {
      left[i] = right[i] = *tile.at<uint2>(top + i, byte + tiling.lead);
      results[i][0] = Lanes::of(left[i].x);
      results[i][1] = Lanes::of(left[i].y);
    }
    int distance = tiling.channels;
#pragma unroll 1
    for (int far = 8; far - 8 < tiling.reach; far += 8) {
      unsigned before[at_once][4];
      unsigned behind[at_once][4];
#pragma unroll
      for (int i = 0; i < at_once; ++i) {
        before[i][2] = left[i].x, before[i][3] = left[i].y;
        behind[i][0] = right[i].x, behind[i][1] = right[i].y;
        left[i] = *tile.at<uint2>(top + i, byte + tiling.lead - far);
        right[i] = *tile.at<uint2>(top + i, byte + tiling.lead + far);
        before[i][0] = left[i].x, before[i][1] = left[i].y;
        behind[i][2] = right[i].x, behind[i][3] = right[i].y;
      }
#pragma unroll
      for (int word = 0; word < 2; ++word) {
        const int near = far - 8 + 4 * word;
#pragma unroll 1
        for (; distance <= min(near + 4, tiling.reach); distance += tiling.channels) {
          const int shift = 8 * (distance - near);
#pragma unroll
          for (int k = 0; k < 2 * at_once; ++k) {
            const unsigned* a = before[k / 2] + k % 2 + 1 - word;
            const unsigned* b = behind[k / 2] + k % 2 + word;
            Lanes& result = results[k / 2][k % 2];
            result = best(best(result, Lanes::of(__funnelshift_lc(a[0], a[1], shift))),
                          Lanes::of(__funnelshift_rc(b[0], b[1], shift)));
          }
        }
      }
    }
#pragma unroll
    for (int i = 0; i < at_once; ++i) {
      tile.store<32>(top + i, byte, {results[i][0].word(), results[i][1].word()});
    }
  }
}

constexpr int median_threads = 128;
constexpr int median_rows = 32;

// A thread walks down one word's column. Each row is sorted once, and two results at a time share
// the merging of the rows that both windows have.
template <int Size>
__global__ void __launch_bounds__(median_threads)
    median_kernel(const __grid_constant__ Tiling tiling) {
  const Tile tile(tiling);
  if (!tile.exists) return;
  tile.load();
  const int byte = threadIdx.x % columns * 4;
  const int top = threadIdx.x / columns * median_rows;
  const int end = min(top + median_rows, tile.rows);
  if (top >= end) return;
  const auto row = [&](int y) {
    return sort<Size>([&](int i) {
      if (i == Size / 2) return Lanes::of(*tile.at<unsigned>(y, byte + tiling.lead));
      return Lanes::of(word_at(tile.at(y, byte), tiling.lead + (i - Size / 2) * tiling.channels));
    });
  };
  const auto put = [&](int y, const auto& shared, const Sorted<Lanes, Size>& above,
                       const Sorted<Lanes, Size>& below) {
    tile.store<32>(y, byte, {middle(shared, above).word()});
    tile.store<32>(y + 1, byte, {middle(shared, below).word()});
  };
  Sorted<Lanes, Size> first = row(top);
  if constexpr (Size == 3) {
    Sorted<Lanes, 3> second = row(top + 1);
    for (int y = top; y < end; y += 2) {
      const Sorted<Lanes, 3> third = row(y + 2);
      const Sorted<Lanes, 3> last = row(y + 3);
      put(y, merge(second, third), first, last);
      first = third;
      second = last;
    }
  } else {
    Sorted<Lanes, 5> third = row(top + 2);
    Sorted<Lanes, 10> upper = merge(row(top + 1), third);
    Sorted<Lanes, 5> fourth = row(top + 3);
    for (int y = top; y < end; y += 2) {
      const Sorted<Lanes, 5> fifth = row(y + 4);
      const Sorted<Lanes, 5> last = row(y + 5);
      const Sorted<Lanes, 10> lower_rows = merge(fourth, fifth);
      put(y, merge(upper, lower_rows), first, last);
      first = third;
      third = fifth;
      upper = lower_rows;
      fourth = last;
    }
  }
}

}  // namespace

bool extreme(const Window& window, bool largest) {
  Tiling tiling(window, tile_bytes, 0);
  tiling.rows = extreme_threads / tiling.chunks * 4;
  return tiling.rows > 0 && tiling.launch(largest ? extreme_kernel<true> : extreme_kernel<false>,
                                          extreme_threads, 0, window.stream);
}

bool median(const Window& window) {
  if (window.width != window.height || (window.width != 3 && window.width != 5)) return false;
  return Tiling(window, tile_bytes, median_threads / columns * median_rows)
      .launch(window.width == 3 ? median_kernel<3> : median_kernel<5>, median_threads, 0,
              window.stream);
}

}  // namespace pixloom::ops::tuned
