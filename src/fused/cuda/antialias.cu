// Pillow's and torchvision's resize of interleaved bytes. Arithmetic bounds it, so both axes use
// dp4a, which multiplies four bytes by four: a 22-bit weight is exactly three bytes, and four
// inputs in a word (a quad) cost three instructions.
//
// A lane owns one output column and walks down the source. It filters four rows at a time along x,
// keeps them as quads in its own ring in shared memory, and filters those along y.

#include <bit>

#include "fused/cuda/quads.cuh"

namespace pixloom::fused::gpu {
namespace {

// How shared memory is divided. Counts are in quads.
struct Room {
  int across;  // of a column's weights
  int down;    // of a row's weights, which start at a multiple of four rows
  int ring;    // a power of two

  bool is_short() const { return across == 1 && down == 2; }
};

struct Sum {
  // No default values: nvcc 13.0 applies them only to the first row of an array of arrays.
  unsigned low;
  unsigned middle;
  int high;

  template <int N>
  __device__ __forceinline__ static void start(Sum (&sums)[N]) {
#pragma unroll
    for (Sum& sum : sums) sum = {1 << 21, 0, 0};
  }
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

// Filters one column of the source along x. With `Short`, all its taps are in one quad, and those
// along y in two.
template <int C, bool Short>
class Column {
 public:
  // `store` has room for this lane's weights, 32 words apart.
  __device__ __forceinline__ Column(const Job& job, std::int64_t offset, int output,
                                    unsigned* store)
      : store_(store),
        quads_(Short ? 1 : (job.x.stride - pixel::Table::header + 3) / 4),
        source_rows_(job.y.view) {
    const Entry entry(job.x.entry(output));
    const int left = entry.start(job.x.view, quads_);
    for (int q = 0; q < quads_; ++q) {
      only_ = split(entry.quad_at(job.x.view, left + 4 * q));
      if constexpr (!Short) {
        store[(3 * q) * 32] = only_.low;
        store[(3 * q + 1) * 32] = only_.middle;
        store[(3 * q + 2) * 32] = only_.high;
      }
    }
    const Plane& plane = job.source.planes[0];
    top_ = plane.data + offset + left * C;
    row_ = static_cast<unsigned>(plane.row);
  }

  // Starts loading input rows `row` to `row + 3`.
  __device__ __forceinline__ void request(int row) {
#pragma unroll
    for (int r = 0; r < 4; ++r) {
      const std::uint8_t* at = stepped(top_, source_rows_[row + r], row_);
      rows_[r].at = word_of(at);
      rows_[r].shift = low_bits(at) * 8;
      rows_[r].words[0] = __ldg(rows_[r].at);
      load_rest(rows_[r], quads_ == 1);
    }
  }

  // The results for the requested rows, as a quad for each channel. Requests those at `next_row`,
  // which then arrive during the work along y.
  __device__ __forceinline__ void filter(int next_row, unsigned (&result)[C]) {
    Sum sums[4][C];
#pragma unroll
    for (auto& row : sums) Sum::start(row);
    const auto add_quad = [&](const Weights& weights, auto load_next) {
      unsigned quads[4][C];
#pragma unroll
      for (int r = 0; r < 4; ++r) {
#pragma unroll
        for (int k = 0; k < C; ++k) {
          quads[r][k] = __funnelshift_r(rows_[r].words[k], rows_[r].words[k + 1], rows_[r].shift);
        }
      }
      load_next();
#pragma unroll
      for (int r = 0; r < 4; ++r) {
        separate(quads[r]);
#pragma unroll
        for (int c = 0; c < C; ++c) sums[r][c].add(quads[r][c], weights);
      }
    };
    if constexpr (!Short) {
#pragma unroll 1
      for (int q = 0; q < quads_ - 1; ++q) {
        add_quad({store_[(3 * q) * 32], store_[(3 * q + 1) * 32], store_[(3 * q + 2) * 32]},
                 [&] { advance(q == quads_ - 2); });
      }
    }
    add_quad(only_, [&] { request(next_row); });
#pragma unroll
    for (int c = 0; c < C; ++c) {
      result[c] = pack_clamped(sums[0][c].value(), sums[1][c].value(),
                               pack_clamped(sums[2][c].value(), sums[3][c].value()));
    }
  }

 private:
  // The words that hold a row's current quad, from bit `shift` of the first.
  struct Row {
    unsigned words[C + 1];
    unsigned shift;
    const unsigned* at;
  };

  __device__ __forceinline__ static void load_rest(Row& row, bool is_last) {
#pragma unroll
    for (int k = 1; k <= C; ++k) {
      // The word after an aligned last quad may not be the image's.
      row.words[k] = k < C || !is_last || row.shift % 32 != 0 ? __ldg(row.at + k) : 0;
    }
  }

  __device__ __forceinline__ void advance(bool is_last) {
#pragma unroll
    for (Row& row : rows_) {
      row.words[0] = row.words[C];
      row.at += C;
      load_rest(row, is_last);
    }
  }

  Row rows_[4];
  const unsigned* store_;
  int quads_;
  Rows source_rows_;
  Weights only_;  // those of the last quad
  const std::uint8_t* top_;
  unsigned row_;
};

template <int C, bool Short>
__global__ void __launch_bounds__(32, resident(Short ? 24 : 16))
    antialias_kernel(const __grid_constant__ Pass pass, const __grid_constant__ Batch batch,
                     const Room room) {
  extern __shared__ uint4 shared[];
  const int lane = threadIdx.x;
  const Tile tile(batch, blockIdx.x);
  if (!tile.exists) return;
  const Job& job = tile.job;
  const Writer writer(pass, batch, tile);
  writer.fill_rest(tile);
  const Walk walk(job, writer.begin, writer.end);
  if (walk.count <= 0) return;
  const int down = Short ? 2 : room.down;
  const int ring_mask = Short ? 3 : room.ring - 1;

  // For each output row, its quads' weights. The fourth word of the first says at which quad they
  // start, and that of the second where they end.
  const int ring_words = (ring_mask + 1) * C * 32;
  uint4* row_weights = shared + ring_words / 4;
  unsigned* ring = reinterpret_cast<unsigned*>(shared) + lane;

  int next = INT32_MAX;  // the quads of input rows that are still to be filtered
  int last = 0;
  for (int i = lane; i < walk.count * down; i += 32) {
    const Entry entry(job.y.entry(walk.first_output + i / down));
    const int q = i % down;
    const int begin = entry.first / 4;
    const int end = (entry.first + entry.count + 3) / 4;
    const Weights weights = split(entry.quad((begin + q) * 4));
    row_weights[i] = {weights.low, weights.middle, weights.high,
                      static_cast<unsigned>(q == 0 ? begin : end)};
    next = min(next, begin);
    last = max(last, end - 1);
  }
  for (int apart = 16; apart > 0; apart /= 2) {
    next = min(next, __shfl_xor_sync(whole_warp, next, apart));
    last = max(last, __shfl_xor_sync(whole_warp, last, apart));
  }
  __syncwarp();

  Column<C, Short> column(job, tile.image * batch.source_step, writer.column,
                          ring + ring_words + 4 * batch.tile_height * down);
  column.request(4 * next);
  walk.write<Short>(writer, [&](int i) {
    const uint4* weights = row_weights + i * down;
    const uint4 leading[2] = {weights[0], weights[1]};
    const int begin = leading[0].w;
    const int end = leading[1].w;
#pragma unroll 1
    for (; next < end; ++next) {
      unsigned quads[C];
      column.filter(4 * min(next + 1, last), quads);
#pragma unroll
      for (int c = 0; c < C; ++c) ring[(next & ring_mask) * (C * 32) + c * 32] = quads[c];
    }
    Sum sums[max_channels];
    Sum::start(sums);
    const auto add_quad = [&](int q, const uint4& w) {
#pragma unroll
      for (int c = 0; c < C; ++c)
        sums[c].add(ring[(q & ring_mask) * (C * 32) + c * 32], {w.x, w.y, w.z});
    };
    // A second quad that the row does not have has weights of 0.
    add_quad(begin, leading[0]);
    add_quad(begin + 1, leading[1]);
#pragma unroll 2
    for (int q = 2; !Short && q < end - begin; ++q) add_quad(begin + q, weights[q]);
    return pack_clamped(sums[0].value(), sums[1].value(),
                        pack_clamped(sums[2].value(), sums[3].value()));
  });
}

template <int C>
auto kernel_for(const Room& room) {
  return room.is_short() ? antialias_kernel<C, true> : antialias_kernel<C, false>;
}

}  // namespace

bool launch_antialias(const Pass& pass, Batch& batch, const Survey& survey, cudaStream_t stream) {
  const int channels = pass.source_channels;
  // A row's taps may start anywhere in a quad.
  Room room{.across = (survey.taps_x + 3) / 4, .down = max((survey.taps_y + 6) / 4, 2)};
  if (batch.sampler != Sampler::antialias || !survey.interleaved || channels == 2 ||
      survey.least_columns < 4 * room.across || room.down > 512) {
    return false;
  }
  // One more, since an entry that is trimmed of zeros may start after the one that follows it.
  room.ring = static_cast<int>(std::bit_ceil(room.down + 1U));
  const int rows =
      survey.rows_per_warp(batch.images, min(256 / room.down, 32), room.is_short() ? 24 : 16, 5);
  const int bytes = 16 * rows * room.down + 128 * (room.ring * channels + 3 * room.across);
  if (bytes > shared_limit) return false;
  const auto kernel = channels == 1   ? kernel_for<1>(room)
                      : channels == 3 ? kernel_for<3>(room)
                                      : kernel_for<4>(room);
  // A block is one warp, so that none holds its registers while it waits for another to end.
  const dim3 grid = tile(batch, survey, 32, rows);
  kernel<<<grid, 32, bytes, stream>>>(pass, batch, room);
  return true;
}

}  // namespace pixloom::fused::gpu
