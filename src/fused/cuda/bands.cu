// Pillow's and torchvision's resize of bytes on the tensor cores. Along each axis it is the product
// of the image and a banded matrix, whose 22-bit weights are exactly three matrices of bytes.
//
// A block owns 32 columns of up to 128 rows. It copies the source to shared memory, some rows at a
// time, and each warp filters them along x for 8 of the columns. The results stay there, column by
// column. Then each warp filters all columns along y, for 8 rows at a time.

#include <cmath>
#include <cstdlib>

#include "fused/cuda/quads.cuh"

namespace pixloom::fused::gpu {
namespace {

constexpr int warps = 4;
// The outputs of one product, and the inputs that it sums over.
constexpr int group = 8;
constexpr int depth = 32;
// The input rows that a warp filters at a time: a quad for each value of lane / 4.
constexpr int slab = 32;

// How shared memory is divided, in this order. Products read past what they need, into memory that
// nobody writes meanwhile, and give that a weight of 0.
struct Room {
  // The words of a column of one channel between the axes. 4 more than a multiple of 8, which keeps
  // the lanes in banks of their own.
  int column;
  int between_bytes;
  // The source's rows, `pitch` bytes apart, which is an odd multiple of 16. Later, finished pixels.
  int pitch;
  int rows;
  int source_bytes;
  // For each warp, so many products' weights along x.
  int steps;
  int ahead;

  int bytes() const { return between_bytes + source_bytes + warps * steps * 3 * 32 * 8; }
};

// A lane's part of the three matrices of weights.
struct Band {
  uint2 low;
  uint2 middle;
  uint2 high;
};

__device__ __forceinline__ Band band_of(int4 early, int4 late) {
  const Weights a = split(early);
  const Weights b = split(late);
  return {{a.low, b.low}, {a.middle, b.middle}, {a.high, b.high}};
}

// A lane's part of 16 lines of 8 outputs, as `multiply_bytes` lays it out.
struct Sums {
  int totals[4];

  __device__ __forceinline__ void start() {
#pragma unroll
    for (int& total : totals) total = 1 << 21;
  }
  // Each byte of the weights adds to the sums of the higher ones, which spares registers.
  __device__ __forceinline__ void add(const unsigned (&inputs)[4], const Band& band) {
    int upper[4] = {};
    multiply_bytes<true>(upper, inputs, band.high);
#pragma unroll
    for (int& sum : upper) sum *= 256;
    multiply_bytes(upper, inputs, band.middle);
#pragma unroll
    for (int i = 0; i < 4; ++i) totals[i] += 256U * upper[i];
    multiply_bytes(totals, inputs, band.low);
  }
  // Rounded, but not yet clamped.
  __device__ __forceinline__ int operator[](int i) const { return totals[i] >> 22; }
};

// The part of one plane, or of interleaved pixels, that a block reads. Rows count from its top.
struct Patch {
  const std::uint8_t* left;
  unsigned pitch;
  int bytes;
  int top;
  Rows rows;

  __device__ __forceinline__ const std::uint8_t* row(int index) const {
    return stepped(left, rows[top + index], pitch);
  }
};

// Copies the aligned chunks that hold rows `begin` to `end`. Within a slab, row 4q + r goes to line
// 8r + q.
__device__ __forceinline__ void copy_rows(const Patch& patch, int begin, int end, const Room& room,
                                          uint4* lines) {
#pragma unroll 1
  for (int row = threadIdx.x / 8; row < end - begin; row += 4 * warps) {
    const std::uint8_t* start = patch.row(begin + row);
    const int phase = low_bits(start) % 16;
    uint4* line = lines + ((row & -slab) + row % 4 * 8 + row % slab / 4) * (room.pitch / 16);
    // Eight lanes take whole sectors.
#pragma unroll 1
    for (int chunk = (threadIdx.x - low_bits(start) / 16 % 2) % 8; 16 * chunk < phase + patch.bytes;
         chunk += 8) {
      copy_aligned_chunk(line + chunk, start - phase + 16 * chunk);
    }
  }
}

__device__ __forceinline__ void prefetch_rows(const Patch& patch, int begin, int end) {
#pragma unroll 1
  for (int row = begin + threadIdx.x / 4; row < end; row += 8 * warps) {
    const std::uint8_t* start = patch.row(row);
#pragma unroll 1
    for (int at = threadIdx.x % 4 * 64; at < patch.bytes; at += 256) prefetch(start + at);
  }
}

// Filters the slab in `lines`, whose first row is `row`, along x. The warp's inputs start `offset`
// bytes into the patch. A lane gets its quad of rows for columns 2t and 2t + 1 of each channel.
template <int C>
__device__ __forceinline__ void filter_slab(const Patch& patch, int row, int offset, int steps,
                                            const uint2* weights, const unsigned* lines, int pitch,
                                            unsigned (&quads)[C][2]) {
  const int g = threadIdx.x % 32 / 4;
  const int t = threadIdx.x % 4;
  const unsigned* words[4];
  unsigned shifts[4];
#pragma unroll
  for (int r = 0; r < 4; ++r) {
    const unsigned byte = low_bits(patch.row(row + 4 * g + r)) % 16 + offset;
    words[r] = lines + (8 * r + g) * (pitch / 4) + byte / 4 + C * t;
    shifts[r] = byte * 8;
  }
  Sums sums[2][C];
#pragma unroll
  for (int i = 0; i < 2 * C; ++i) sums[i % 2][i / 2].start();
#pragma unroll 1
  for (int step = 0; step < steps; ++step) {
    const Band band{weights[step * 96], weights[step * 96 + 32], weights[step * 96 + 64]};
#pragma unroll
    for (int pair = 0; pair < 2; ++pair) {
      unsigned inputs[4][C];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const int r = 2 * pair + i % 2;
        const unsigned* at = words[r] + (step * 8 + i / 2 * 4) * C;
#pragma unroll
        for (int k = 0; k < C; ++k) inputs[i][k] = __funnelshift_r(at[k], at[k + 1], shifts[r]);
        separate(inputs[i]);
      }
#pragma unroll
      for (int c = 0; c < C; ++c) {
        sums[pair][c].add({inputs[0][c], inputs[1][c], inputs[2][c], inputs[3][c]}, band);
      }
    }
  }
#pragma unroll
  for (int i = 0; i < 2 * C; ++i) {
    const Sums &early = sums[0][i / 2], &late = sums[1][i / 2];
    const int e = i % 2;
    quads[i / 2][e] = pack_clamped(early[e], early[2 + e], pack_clamped(late[e], late[2 + e]));
  }
}

// Filters 8 rows along y; a lane brings the entry of row lane / 4. Leaves each column's 8 pixels in
// `pixels`. The columns of `between` start at input row `top`.
template <int Channels>
__device__ __forceinline__ void filter_columns(const Entry& entry, int top, const unsigned* between,
                                               int column, uint2* pixels) {
  const int g = threadIdx.x % 32 / 4;
  const int t = threadIdx.x % 4;
  const Reach reach = Reach{entry.first, entry.first + entry.count - 1}.across_lanes(4, 16);
  const int start = (reach.low - top) / 4 * 4 + top;
  Sums sums[2][Channels];
#pragma unroll
  for (int i = 0; i < 2 * Channels; ++i) sums[i % 2][i / 2].start();
#pragma unroll 1
  for (int row = start; row <= reach.high; row += depth) {
    const Band band = band_of(entry.quad(row + 4 * t), entry.quad(row + 16 + 4 * t));
#pragma unroll
    for (int i = 0; i < 2 * Channels; ++i) {
      const unsigned* at = between + (16 * i + g) * column + (row - top) / 4 + t;
      sums[i % 2][i / 2].add({at[0], at[8 * column], at[4], at[8 * column + 4]}, band);
    }
  }
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    const auto pixel = [&](int e) {
      const Sums* own = sums[i / 2];
      const int k = i % 2 * 2 + e;
      if constexpr (Channels == 1) return pack_clamped(own[0][k], 0);
      if constexpr (Channels == 3)
        return pack_clamped(own[0][k], own[1][k], pack_clamped(own[2][k], 0));
    };
    pixels[(8 * i + g) * 4 + t] = {pixel(0), pixel(1)};
  }
}

// `C` channels lie side by side in the source.
template <int C, int Channels>
__global__ void __launch_bounds__(32 * warps, resident(5, 32 * warps))
    bands_kernel(const __grid_constant__ Pass pass, const __grid_constant__ Batch batch,
                 const Room room) {
  extern __shared__ uint4 shared[];
  const int warp = threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  const Tile tile(batch, blockIdx.x);
  if (!tile.exists) return;
  const Job& job = tile.job;
  const Writer writer(pass, batch, tile);
  if (warp == 0) writer.fill_rest(tile);
  const Walk walk(job, writer.begin, writer.end);
  if (walk.count <= 0) return;
  auto* const between = reinterpret_cast<unsigned*>(shared);
  uint4* const lines = shared + room.between_bytes / 16;
  uint2* const weights =
      reinterpret_cast<uint2*>(lines + room.source_bytes / 16) + warp * room.steps * 96 + lane;

  Reach down{INT32_MAX, 0};
  for (int i = lane; i < walk.count; i += 32) {
    const Entry entry(job.y.entry(walk.first_output + i));
    down = {min(down.low, entry.first), max(down.high, entry.first + entry.count - 1)};
  }
  const Entry own(job.x.entry(writer.column));
  down = down.across_lanes(1, 16);
  const int height = down.high + 1 - down.low;
  const int ends[2] = {job.x.view.inner(own.first), job.x.view.inner(own.first + own.count - 1)};
  const Reach of_group = Reach{min(ends[0], ends[1]), max(ends[0], ends[1])}.across_lanes(1, 4);
  const Reach across = of_group.across_lanes(8, 16);
  const int left = __shfl_sync(whole_warp, of_group.low, group * warp);
  const int steps = (__shfl_sync(whole_warp, of_group.high, group * warp) - left) / depth + 1;

#pragma unroll 1
  for (int plane = 0; plane < Channels; plane += C) {
    const Plane& source = job.source.planes[plane];
    const Patch patch{source.data + tile.image * batch.source_step + across.low * C,
                      static_cast<unsigned>(source.row), (across.high + 1 - across.low) * C,
                      down.low, Rows(job.y.view)};
#pragma unroll 1
    for (int begin = 0; begin < height; begin += room.rows) {
      const int end = min(begin + room.rows, height);
      copy_rows(patch, begin, end, room, lines);
      if (room.ahead) prefetch_rows(patch, end, min(end + room.rows, height));
      if (plane + begin == 0) {  // while the first rows are on their way
        const Entry entry(
            job.x.entry(__shfl_sync(whole_warp, writer.column, group * warp + lane / 4)));
#pragma unroll 1
        for (int step = 0; step < steps; ++step) {
          const int x = left + step * depth + lane % 4 * 4;
          const Band band =
              band_of(entry.quad_at(job.x.view, x), entry.quad_at(job.x.view, x + 16));
          weights[step * 96] = band.low;
          weights[step * 96 + 32] = band.middle;
          weights[step * 96 + 64] = band.high;
        }
      }
      finish_copies();
      __syncthreads();
#pragma unroll 1
      for (int row = begin; row < end; row += slab) {
        unsigned quads[C][2];
        filter_slab(patch, row, (left - across.low) * C, steps, weights,
                    reinterpret_cast<unsigned*>(lines) + (row - begin) * (room.pitch / 4),
                    room.pitch, quads);
        const int quad = row / 4 + lane / 4;
        unsigned* to = between + (32 * plane + group * warp + lane % 4 * 2) * room.column + quad;
#pragma unroll
        for (int i = 0; i < 2 * C; ++i) {
          if (4 * quad < height) to[(i / 2 * 32 + i % 2) * room.column] = quads[i / 2][i % 2];
        }
      }
      __syncthreads();
    }
  }

  uint4* const finished = lines + warp * 64;
#pragma unroll 1
  for (int first = group * warp; first < walk.count; first += group * warps) {
    const Entry entry(job.y.entry(walk.first_output + min(first + lane / 4, walk.count - 1)));
    filter_columns<Channels>(entry, down.low, between, room.column,
                             reinterpret_cast<uint2*>(finished));
    __syncwarp();
#pragma unroll 1
    for (int i = first; i < min(first + group, walk.count); i += rows_at_once) {
      const uint4 four = finished[2 * lane + (i - first) / rows_at_once];
      Pixels pixels = {four.x, four.y, four.z, four.w};
      int rows[rows_at_once];
#pragma unroll
      for (int k = 0; k < rows_at_once; ++k) {
        rows[k] = walk.first_y + min(i + k, walk.count - 1) * walk.step;
      }
      writer.write(rows, pixels);
    }
    __syncwarp();
  }
}

Room room_for(int height, int side_by_side, int channels, const Survey& survey) {
  const int inputs = inputs_of(height, survey.ratio_y, survey.taps_y);
  const int bytes = inputs_of(32, survey.ratio_x, survey.taps_x) * side_by_side + 15;
  Room room{.column = static_cast<int>(core::round_up(core::ceil_div(inputs, 4) + 4, 8) - 4),
            .pitch = static_cast<int>(core::round_up(bytes + 16, 32) - 16),
            .steps = (inputs_of(group, survey.ratio_x, survey.taps_x) + depth - 1) / depth,
            .ahead = knob("PX_AHEAD", 1)};
  room.between_bytes = 4 * 32 * channels * room.column + depth;
  // As few copies as fit a share of the memory, all of one height.
  const auto slabs = core::ceil_div(inputs, slab);
  const auto copies =
      core::ceil_div(slabs, max(knob("PX_STAGE", 18 << 10) / (slab * room.pitch), 1));
  room.rows = static_cast<int>(core::ceil_div(slabs, copies)) * slab;
  room.source_bytes = max(room.rows * room.pitch, warps * 32 * group * 4);
  return room;
}

}  // namespace

bool launch_bands(const Pass& pass, Batch& batch, const Survey& survey, cudaStream_t stream) {
  const int channels = pass.source_channels;
  const int side_by_side = survey.column == 1 ? 1 : channels;
  if (batch.sampler != Sampler::antialias || channels % 2 == 0 ||
      !(survey.interleaved || survey.column == 1) ||
      std::max(survey.ratio_x, survey.ratio_y) > 64 || knob("PX_BANDS", 1) == 0) {
    return false;
  }
  // The tallest tiles that fit and leave every multiprocessor some, and then all of one height.
  const auto tiles_down = [&](int height) { return core::ceil_div(survey.height, height); };
  const std::int64_t strips = batch.images * core::ceil_div(survey.width, 32);
  int height = knob("PX_HEIGHT", 128);
  while (height > group &&
         (room_for(height, side_by_side, channels, survey).bytes() > knob("PX_ROOM", 44 << 10) ||
          strips * tiles_down(height) < 4 * survey.multiprocessors)) {
    height -= group;
  }
  height =
      static_cast<int>(core::round_up(core::ceil_div(survey.height, tiles_down(height)), group));
  const Room room = room_for(height, side_by_side, channels, survey);
  if (room.bytes() > shared_limit) return false;
  const auto kernel = channels == 1       ? bands_kernel<1, 1>
                      : side_by_side == 1 ? bands_kernel<1, 3>
                                          : bands_kernel<3, 3>;
  const dim3 grid = tile(batch, survey, 32, height);
  kernel<<<grid, 32 * warps, room.bytes(), stream>>>(pass, batch, room);
  return true;
}

}  // namespace pixloom::fused::gpu
