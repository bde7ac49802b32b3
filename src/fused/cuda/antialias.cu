// Pillow's and torchvision's resize of interleaved bytes. Arithmetic bounds it, so both axes use
// dp4a, which multiplies four bytes by four: a 22-bit weight is exactly three bytes, and four
// inputs in a word (a quad) cost three instructions.
//
// A lane owns one output column and walks down the source. It filters four rows at a time along x,
// keeps them as quads in its own ring in shared memory, and filters those along y.

#include <bit>

#include "fused/cuda/writer.cuh"

namespace pixloom::fused::gpu {
namespace {

constexpr int shared_limit = 48 << 10;

// How a warp's shared memory is divided. Counts are in quads.
struct Room {
  int across;  // of a column's weights
  int down;    // of a row's weights, which start at a multiple of four rows
  int ring;    // a power of two
  int words;   // all of it
};

// Four weights, each split into its low, middle and signed high byte.
struct Weights {
  unsigned low;
  unsigned middle;
  unsigned high;
};

// The weights of the table entry for inputs `from`, `from + step` and so on; 0 for those it lacks.
__device__ __forceinline__ Weights split(const int* entry, int first, int count, int from,
                                         int step) {
  unsigned w[4];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const unsigned tap = from + i * step - first;
    w[i] = tap < count ? __ldg(entry + pixel::Table::header + tap) : 0;
  }
  const unsigned a = __byte_perm(w[0], w[1], 0x5140);
  const unsigned b = __byte_perm(w[2], w[3], 0x5140);
  return {__byte_perm(a, b, 0x5410), __byte_perm(a, b, 0x7632),
          __byte_perm(__byte_perm(w[0], w[1], 0x62), __byte_perm(w[2], w[3], 0x62), 0x5410)};
}

struct Sum {
  unsigned low = 1 << 21;
  unsigned middle = 0;
  int high = 0;

  __device__ __forceinline__ void add(unsigned quad, const Weights& weights) {
    low = __dp4a(quad, weights.low, low);
    middle = __dp4a(quad, weights.middle, middle);
    asm("dp4a.u32.s32 %0, %1, %2, %0;" : "+r"(high) : "r"(quad), "r"(weights.high));
  }
  // Rounded, but not yet clamped.
  __device__ __forceinline__ int value() const {
    return static_cast<int>(low + ((middle + (high << 8)) << 8)) >> 22;
  }
};

// From four pixels side by side to a quad for each channel.
template <int C>
__device__ __forceinline__ void separate(unsigned (&w)[C]) {
  if constexpr (C == 3) {
    const unsigned early = __byte_perm(w[0], w[1], 0x4130);  // r0 r1 g0 g1
    const unsigned late = __byte_perm(w[1], w[2], 0x6352);   // r2 r3 g2 g3
    const unsigned blue = __byte_perm(__byte_perm(w[0], w[1], 0x52), w[2], 0x7410);
    w[0] = __byte_perm(early, late, 0x5410);
    w[1] = __byte_perm(early, late, 0x7632);
    w[2] = blue;
  } else if constexpr (C == 4) {
    const unsigned a = __byte_perm(w[0], w[1], 0x5140);
    const unsigned b = __byte_perm(w[2], w[3], 0x5140);
    const unsigned c = __byte_perm(w[0], w[1], 0x7362);
    const unsigned d = __byte_perm(w[2], w[3], 0x7362);
    w[0] = __byte_perm(a, b, 0x5410);
    w[1] = __byte_perm(a, b, 0x7632);
    w[2] = __byte_perm(c, d, 0x5410);
    w[3] = __byte_perm(c, d, 0x7632);
  }
}

// Filters one column of the source along x. With `Short`, all its taps are in one quad.
template <int C, bool Short>
class Column {
 public:
  // `store` has room for this lane's weights, 32 words apart.
  __device__ __forceinline__ Column(const Job& job, std::int64_t offset, int output,
                                    unsigned* store)
      : store_(store),
        quads_(Short ? 1 : (job.x.stride - pixel::Table::header + 3) / 4),
        last_row_(job.y.table.in - 1) {
    const Window view = job.x.view;
    const int* entry = job.x.entry(output);
    const int first = __ldg(entry);
    const int count = __ldg(entry + 1);
    // Whole quads are read, so near the right edge they start early.
    const int rightmost = max(view.first, view.first + view.step * (view.count - 1));
    const int left =
        min(min(view.inner(first), view.inner(first + count - 1)), rightmost + 1 - 4 * quads_);
    for (int q = 0; q < quads_; ++q) {
      only_ = split(entry, first, count, view.begin + view.step * (left + 4 * q - view.first),
                    view.step);
      if constexpr (!Short) {
        store[(3 * q) * 32] = only_.low;
        store[(3 * q + 1) * 32] = only_.middle;
        store[(3 * q + 2) * 32] = only_.high;
      }
    }
    const Plane& plane = job.source.planes[0];
    top_ = plane.data + offset + left * C + job.y.view.inner(0) * plane.row;
    row_ = static_cast<int>(plane.row) * job.y.view.step;
  }

  // The results for input rows `row` to `row + 3`, as a quad for each channel.
  __device__ __forceinline__ void filter(int row, unsigned (&result)[C]) const {
    const unsigned* words[4];
    unsigned shift[4];
    unsigned carry[4];
    Sum sums[4][C];
#pragma unroll
    for (int r = 0; r < 4; ++r) {
      const std::uint8_t* at = top_ + static_cast<std::int64_t>(min(row + r, last_row_)) * row_;
      words[r] = word_of(at);
      shift[r] = low_bits(at) % 4 * 8;
      carry[r] = __ldg(words[r]);
    }
    const auto add_quad = [&](const Weights& weights, bool is_last) {
      unsigned next[4][C];
#pragma unroll
      for (int r = 0; r < 4; ++r) {
#pragma unroll
        for (int k = 0; k < C; ++k) {
          // The word after an aligned last quad may not be the image's.
          next[r][k] = is_last && k == C - 1 && shift[r] == 0 ? 0 : __ldg(words[r] + k + 1);
        }
        words[r] += C;
      }
#pragma unroll
      for (int r = 0; r < 4; ++r) {
        unsigned quad[C];
#pragma unroll
        for (int k = 0; k < C; ++k) {
          quad[k] = __funnelshift_r(carry[r], next[r][k], shift[r]);
          carry[r] = next[r][k];
        }
        separate(quad);
#pragma unroll
        for (int c = 0; c < C; ++c) sums[r][c].add(quad[c], weights);
      }
    };
    if constexpr (!Short) {
#pragma unroll 2
      for (int q = 0; q < quads_ - 1; ++q) {
        add_quad({store_[(3 * q) * 32], store_[(3 * q + 1) * 32], store_[(3 * q + 2) * 32]}, false);
      }
    }
    add_quad(only_, true);
#pragma unroll
    for (int c = 0; c < C; ++c) {
      result[c] = pack_clamped(sums[0][c].value(), sums[1][c].value(),
                               pack_clamped(sums[2][c].value(), sums[3][c].value()));
    }
  }

 private:
  const unsigned* store_;
  int quads_;
  int last_row_;
  Weights only_;  // those of the last quad
  const std::uint8_t* top_;
  int row_;
};

template <int C, bool Short>
__global__ void __launch_bounds__(128)
    antialias_kernel(const __grid_constant__ Pass pass, const __grid_constant__ Batch batch,
                     const Room room) {
  extern __shared__ uint4 shared[];
  const int warp = threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  const Tile tile(batch, blockIdx.x * (blockDim.x / 32) + warp);
  if (!tile.exists) return;
  const Job& job = tile.job;
  const int x = tile.x + lane;
  const Writer writer(pass, batch, tile, x);
  const Shown shown(tile);
  shown.fill_rest(tile, writer);
  if (shown.rows() <= 0) return;

  // For each output row, its quads' weights; the fourth word of the first has where they start,
  // and that of the second where they end.
  uint4* row_weights = shared + warp * (room.words / 4);
  unsigned* ring = reinterpret_cast<unsigned*>(row_weights + batch.tile_height * room.down) + lane;

  // Outputs are taken in the source's order, which under a flip is from the bottom up.
  const int step = job.y.place.step;
  const int first_y = step > 0 ? shown.y_begin : shown.y_end - 1;
  const int first_output = job.y.place.inner(first_y);
  int next = INT32_MAX;  // the next quad of rows to filter
  for (int i = lane; i < shown.rows() * room.down; i += 32) {
    const int* entry = job.y.entry(first_output + i / room.down);
    const int first = __ldg(entry);
    const int count = __ldg(entry + 1);
    const int q = i % room.down;
    const Weights weights = split(entry, first, count, (first / 4 + q) * 4, 1);
    row_weights[i] = {weights.low, weights.middle, weights.high,
                      static_cast<unsigned>(q == 0 ? first / 4 : (first + count + 3) / 4)};
    next = min(next, first / 4);
  }
  for (int apart = 16; apart > 0; apart /= 2)
    next = min(next, __shfl_xor_sync(whole_warp, next, apart));
  __syncwarp();

  const Column<C, Short> column(job, tile.image * batch.source_step, shown.column(job, x),
                                ring + room.ring * C * 32);
  const unsigned is_shown = job.x.place.holds(x) ? 1 : 0;
  for (int i = 0; i < shown.rows(); ++i, row_weights += room.down) {
    const int begin = row_weights[0].w;
    const int end = row_weights[1].w;
    for (; next < end; ++next) {
      unsigned quads[C];
      column.filter(4 * next, quads);
#pragma unroll
      for (int c = 0; c < C; ++c) ring[((next & (room.ring - 1)) * C + c) * 32] = quads[c];
    }
    Sum sums[max_channels];
#pragma unroll 1
    for (int q = begin; q < end; ++q) {
      const uint4 weights = row_weights[q - begin];
#pragma unroll
      for (int c = 0; c < C; ++c) {
        sums[c].add(ring[((q & (room.ring - 1)) * C + c) * 32], {weights.x, weights.y, weights.z});
      }
    }
    const unsigned pixel[1] = {pack_clamped(sums[0].value(), sums[1].value(),
                                            pack_clamped(sums[2].value(), sums[3].value()))};
    writer.write(first_y + i * step, 1, pixel, is_shown);
  }
}

template <int C>
auto kernel_for(const Room& room) {
  return room.across == 1 ? antialias_kernel<C, true> : antialias_kernel<C, false>;
}

}  // namespace

bool launch_antialias(const Pass& pass, Batch& batch, const Survey& survey, cudaStream_t stream) {
  const int channels = pass.source_channels;
  // A filter's taps lie at worst one past those of the row before, in quads at any offset.
  Room room{.across = (survey.taps_x + 3) / 4, .down = max((survey.taps_y + 6) / 4, 2)};
  if (!survey.interleaved || channels == 2 || survey.least_columns < 4 * room.across ||
      room.down > 512)
    return false;
  room.ring = static_cast<int>(std::bit_ceil(room.down + 1U));
  const int rows =
      survey.rows_per_warp(batch.images, 4, pixel::clamp(256 / room.down, 4, tuning("AROWS", 32)));
  room.words =
      4 * rows * room.down + 32 * (room.ring * channels + (room.across > 1 ? 3 * room.across : 0));
  const int warps = min(shared_limit / 4 / room.words, tuning("AWARPS", 4));
  if (warps == 0) return false;
  const auto kernel = channels == 1   ? kernel_for<1>(room)
                      : channels == 3 ? kernel_for<3>(room)
                                      : kernel_for<4>(room);
  const dim3 grid = tile(batch, survey, 32, rows, warps);
  kernel<<<grid, 32 * warps, 4 * room.words * warps, stream>>>(pass, batch, room);
  return true;
}

}  // namespace pixloom::fused::gpu
