// Pillow's and torchvision's resize of bytes on the tensor cores, for more taps than slide.cu takes.
// Along each axis it is the product of the image and a banded matrix, whose 22-bit weights are
// exactly three matrices of bytes.
//
// A warp owns 16 columns, keeps their weights in registers, and goes down the source a slab of 16
// rows at a time, while the next slab is copied to its shared memory. The products along x leave
// each lane the very bytes that it brings to those along y, which make 8 rows at a time.
//
// A warp takes at most 96 source columns. Wider filters get more warps, which add their sums to the
// first one's, so the few outputs of an extreme ratio still fill the GPU.

#include "cuda/runtime.hpp"
#include "fused/cuda/quads.cuh"

namespace pixloom::fused::gpu {
namespace {

constexpr int columns = 16;
constexpr int slab = 16;
// The output rows of one product, and the inputs that any product sums over.
constexpr int group = 8;
constexpr int depth = 32;
constexpr int most_steps = 3;
constexpr int most_warps = 12;

// Shared memory holds the first warp's finished pixels, its ring of slabs between the axes, the
// other warps' sums if there are any, and each warp's source rows. Products read past what they
// need, within a line, and give that a weight of 0.
struct Room {
  // The products that a warp takes along x.
  int steps;
  // From one source row to the next: an odd multiple of 16, which spreads the lanes over the banks.
  int pitch;
  int ring_slabs;
  // Where these start, in bytes.
  int sums;
  int lines;
};
constexpr int finished_bytes = 4 * columns * group;

// The three bytes of a lane's weights: the first operand of a product along x, the second along y.
struct AcrossBand {
  unsigned low[4];
  unsigned middle[4];
  unsigned high[4];
};
struct DownBand {
  Weights early;
  Weights late;
};

// `C` channels side by side in each of `Planes` planes.
template <int C, int Planes>
class Slabs {
 public:
  static constexpr int channels = C * Planes;

  // The warp's source columns are `across`, and may be none.
  __device__ __forceinline__ Slabs(const Batch& batch, const Tile& tile, Reach across, int bottom,
                                   int pitch, std::uint8_t* lines)
      : view_(tile.job.y.view),
        bottom_(bottom),
        bytes_(across.high < across.low ? -16 : (across.high + 1 - across.low) * C),
        pitch_(pitch),
        lines_(lines) {
#pragma unroll
    for (int p = 0; p < Planes; ++p) {
      const Plane& plane = tile.job.source.planes[p];
      lefts_[p] = plane.data + tile.image * batch.source_step + across.low * C;
      pitches_[p] = static_cast<unsigned>(plane.row);
    }
  }

  // Starts copying the slab whose first row is `top`, in aligned chunks. Eight lanes take a row.
  // Rows 4t to 4t + 3 go to lines 2t, 2t + 1, 8 + 2t and 8 + 2t + 1, where lane t finds them.
  __device__ __forceinline__ void request(int top, int buffer) const {
    const int r = threadIdx.x % 32 / 8;
    const int first = 16 * (threadIdx.x % 8);
    std::uint8_t* const to = line(buffer, 0, r / 2 * 8 + r % 2) + first;
#pragma unroll
    for (int i = 0; i < 4 * Planes; ++i) {
      const int row = top + i % 4 * 4 + r;
      const std::uint8_t* from = stepped(lefts_[i / 4], view_.inner(row), pitches_[i / 4]);
      const int phase = low_bits(from) % 16;
      const int left = row < bottom_ ? phase + bytes_ - first : 0;
      auto* chunks = reinterpret_cast<uint4*>(to + (i / 4 * slab + i % 4 * 2) * pitch_);
#pragma unroll
      for (int k = 0; 128 * k < 15 + most_steps * depth * C; ++k) {
        if (left > 128 * k) copy_aligned_chunk(chunks + 8 * k, from + (first - phase) + 128 * k);
      }
    }
  }

  // Adds the slab's products to `sums`: those of columns g and g + 8, for rows 4t to 4t + 3.
  template <int Steps>
  __device__ __forceinline__ void filter(int top, int buffer, const AcrossBand (&bands)[most_steps],
                                         bool weighs, int (&sums)[2 * channels][4]) const {
    const int g = threadIdx.x % 32 / 4;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const unsigned source = view_.inner(top + g / 2 * 4 + 2 * half + g % 2);
      unsigned inputs[2 * Steps][channels];
#pragma unroll
      for (int p = 0; p < Planes; ++p) {
        const unsigned phase = (low_bits(lefts_[p]) + source * pitches_[p]) % 16;
        const auto* words =
            reinterpret_cast<const unsigned*>(line(buffer, p, 8 * half + g) + (phase & 12)) +
            threadIdx.x % 4 * C;
#pragma unroll
        for (int i = 0; i < 2 * Steps * C; ++i) {
          const unsigned* at = words + i / C * 4 * C + i % C;
          inputs[i / C][p + i % C] = bytes_from(at[0], at[1], phase);
        }
      }
#pragma unroll
      for (auto& quads : inputs) {
        if (channels == 4 && weighs) {
          if (Planes > 1) separate(quads);
#pragma unroll
          for (unsigned& pixel : quads) pixel = premultiply(pixel);
        }
        if (C > 1 || (channels == 4 && weighs)) separate(quads);
      }
#pragma unroll
      for (int part = 0; part < 3 * channels; ++part) {
        const int c = part % channels;
        int(&sum)[4] = sums[2 * c + half];
#pragma unroll
        for (int& value : sum) value *= part < channels ? 1 : 256U;
#pragma unroll
        for (int step = 0; step < Steps; ++step) {
          const uint2 quads{inputs[2 * step][c], inputs[2 * step + 1][c]};
          const AcrossBand& band = bands[step];
          part < channels ? multiply_bytes<Signed::first>(sum, band.high, quads)
                          : multiply_bytes(sum, part < 2 * channels ? band.middle : band.low, quads);
        }
      }
    }
  }

 private:
  __device__ __forceinline__ std::uint8_t* line(int buffer, int plane, int index) const {
    return lines_ + ((buffer * Planes + plane) * slab + index) * pitch_;
  }

  const std::uint8_t* lefts_[Planes];
  unsigned pitches_[Planes];
  Window view_;
  int bottom_;
  int bytes_;
  int pitch_;
  std::uint8_t* lines_;
};

// Eight output rows. A lane has the entry of row g, and the weights of the first product.
struct Group {
  __device__ __forceinline__ Group(const Axis& axis, const Walk& walk, int first, int top)
      : entry(axis.entry(walk.first_output + min(first + threadIdx.x % 32 / 4, walk.count - 1U))) {
    const Reach rows = Reach{entry.first, entry.first + entry.count - 1}.across_lanes(4, 16);
    slabs = {(rows.low - top) / slab, (rows.high - top) / slab};
    load(top + slabs.low * slab);
  }

  __device__ __forceinline__ void load(int row) {
    early = entry.quad(row + threadIdx.x % 4 * 4);
    late = entry.quad(row + slab + threadIdx.x % 4 * 4);
  }

  // Gives the pixels of columns g and g + 8 in rows 2t and 2t + 1. The lane's part of the ring
  // starts at `ring`, and has the first of the slabs at `slot`.
  template <int Channels>
  __device__ __forceinline__ void filter(int top, const uint2* ring, int slot, int slots,
                                         Pixels& pixels) {
    int totals[Channels][4];
#pragma unroll
    for (int i = 0; i < 4 * Channels; ++i) totals[i / 4][i % 4] = 1 << 21;
#pragma unroll 1
    for (int at = slabs.low;;) {
      const Weights a = split(early);
      const Weights b = split(late);
      const uint2* one = ring + slot * (32 * Channels);
      slot = slot + 1 == slots ? 0 : slot + 1;
      const uint2* other = ring + slot * (32 * Channels);
      slot = slot + 1 == slots ? 0 : slot + 1;
#pragma unroll
      for (int c = 0; c < Channels; ++c) {
        const unsigned inputs[] = {one[32 * c].x, one[32 * c].y, other[32 * c].x, other[32 * c].y};
        int upper[4] = {};
        multiply_bytes<Signed::second>(upper, inputs, {a.high, b.high});
#pragma unroll
        for (int& sum : upper) sum *= 256U;
        multiply_bytes(upper, inputs, {a.middle, b.middle});
#pragma unroll
        for (int i = 0; i < 4; ++i) totals[c][i] += 256U * upper[i];
        multiply_bytes(totals[c], inputs, {a.low, b.low});
      }
      if ((at += 2) > slabs.high) break;
      load(top + at * slab);
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      pixels[i] = pack_pixel<Channels>([&](int c) { return totals[c][i] >> 22; });
    }
  }

  Entry entry;
  Reach slabs;
  int4 early;
  int4 late;
};

// The other warps add their sums to `shared`, and the first takes them and leaves zeros.
template <int N>
__device__ __forceinline__ void join_sums(int (&sums)[N][4], int* shared) {
  if (threadIdx.x >= 32) {
#pragma unroll
    for (int i = 0; i < 4 * N; ++i) atomicAdd(shared + 32 * i, sums[i / 4][i % 4]);
  }
  __syncthreads();
  if (threadIdx.x >= 32) return;
#pragma unroll
  for (int i = 0; i < 4 * N; ++i) {
    sums[i / 4][i % 4] += static_cast<unsigned>(shared[32 * i]);
    shared[32 * i] = 0;
  }
}

template <int C, int Planes>
__global__ void __launch_bounds__(C * Planes == 1   ? 640
                                  : C * Planes == 3 ? 512
                                                    : 32 * most_warps)
    bands_kernel(const __grid_constant__ Pass pass, const __grid_constant__ Batch batch,
                 const Room room) {
  constexpr int channels = C * Planes;
  constexpr int sum_count = 8 * channels;
  extern __shared__ uint4 shared[];
  auto* const memory = reinterpret_cast<std::uint8_t*>(shared);
  const int warp = threadIdx.x / 32;
  const int lane = threadIdx.x % 32;
  const Tile tile(batch, blockIdx.x);
  if (!tile.exists) return;
  const Job& job = tile.job;
  const ColumnWriter<columns> writer(pass, batch, tile);
  if (warp == 0) writer.fill_rest(tile);
  const Walk walk(job, writer.begin, writer.end);
  if (walk.count <= 0) return;

  Reach down{INT32_MAX, 0};
  for (int i = lane; i < walk.count; i += 32) {
    const Entry entry(job.y.entry(walk.first_output + i));
    down = down.with({entry.first, entry.first + entry.count - 1});
  }
  const Window view = job.x.view;
  const Entry entries[] = {Entry(job.x.entry(__shfl_sync(whole_warp, writer.column, lane / 4))),
                           Entry(job.x.entry(__shfl_sync(whole_warp, writer.column, 8 + lane / 4)))};
  down = down.across_lanes(1, 16);
  const Reach all = entries[0].reach(view).with(entries[1].reach(view)).across_lanes(4, 16);
  // The first warp has the most other work, so it takes the last columns, which may be fewer.
  const int left = all.low + (blockDim.x / 32 - 1 - warp) * room.steps * depth;
  const Reach across{left, min(all.high, left + room.steps * depth - 1)};
  const int steps = kept((across.high - left) / depth + 1);
  const Slabs<C, Planes> slabs(batch, tile, across, down.high + 1, room.pitch,
                               memory + room.lines + warp * 2 * Planes * slab * room.pitch);
  slabs.request(down.low, 0);

  AcrossBand bands[most_steps];
#pragma unroll
  for (int i = 0; i < 4 * most_steps; ++i) {
    Weights weights{};
    if (i / 4 < steps) weights = split(entries[i % 2].quad_at(view, left + i / 2 * 16 + lane % 4 * 4));
    bands[i / 4].low[i % 4] = weights.low;
    bands[i / 4].middle[i % 4] = weights.middle;
    bands[i / 4].high[i % 4] = weights.high;
  }
  int* const others = reinterpret_cast<int*>(memory + room.sums);
  if (blockDim.x > 32) {
    for (int i = threadIdx.x; i < 2 * 32 * sum_count; i += blockDim.x) others[i] = 0;
    __syncthreads();
  }

  uint2* const ring = reinterpret_cast<uint2*>(memory + finished_bytes) + lane;
  const bool weighs = channels == 4 && job.premultiplies;
  int first = 0;
  Group next(job.y, walk, first, down.low);
#pragma unroll 1
  for (int at = 0, slot = 0, top = down.low; top <= down.high; ++at, top += slab) {
    finish_copies();
    __syncwarp();
    slabs.request(top + slab, ~at & 1);
    int sums[2 * channels][4];
#pragma unroll
    for (int i = 0; i < sum_count; ++i) sums[i / 4][i % 4] = warp == 0 ? 1 << 5 : 0;
    steps <= 1   ? slabs.template filter<1>(top, at & 1, bands, weighs, sums)
    : steps == 2 ? slabs.template filter<2>(top, at & 1, bands, weighs, sums)
                 : slabs.template filter<3>(top, at & 1, bands, weighs, sums);
    if (blockDim.x > 32) {
      join_sums(sums, others + (at & 1) * 32 * sum_count + lane);
      if (warp > 0) continue;
    }
#pragma unroll
    for (int c = 0; c < channels; ++c) {
      const auto quad = [&](int i) {
        return pack_clamped(sums[2 * c][i] >> 22, sums[2 * c][i + 1] >> 22,
                            pack_clamped(sums[2 * c + 1][i] >> 22, sums[2 * c + 1][i + 1] >> 22));
      };
      ring[(slot * channels + c) * 32] = {quad(0), quad(2)};
    }

#pragma unroll 1
    while (first < walk.count && next.slabs.high <= at) {
      const int oldest = slot - (at - next.slabs.low);
      Pixels pixels;
      next.filter<channels>(down.low, ring, oldest < 0 ? oldest + room.ring_slabs : oldest,
                            room.ring_slabs, pixels);
      const int done = first;
      next = Group(job.y, walk, first += group, down.low);
      // To the writer's order: lanes 0 to 15 have four rows of a column, the others the next four.
      auto* const pairs = reinterpret_cast<uint2*>(shared) + lane / 4 * 2 + lane % 2 + (lane & 2) * 16;
      pairs[0] = {pixels[0], pixels[1]};
      pairs[16] = {pixels[2], pixels[3]};
      __syncwarp();
      const uint4 four = shared[lane];
      __syncwarp();
      Pixels own = {four.x, four.y, four.z, four.w};
      int rows[rows_at_once];
#pragma unroll
      for (int k = 0; k < rows_at_once; ++k) {
        if (weighs) own[k] = unpremultiply(own[k]);
        rows[k] = walk.first_y + min(done + lane / 16 * 4 + k, walk.count - 1) * walk.step;
      }
      writer.write(rows, own);
    }
    slot = slot + 1 == room.ring_slabs ? 0 : slot + 1;
  }
}

// Lets the kernel's blocks have `bytes` of shared memory, if this GPU has so much.
template <class Kernel>
bool grant(Kernel kernel, int bytes) {
  if (bytes <= shared_limit) return true;
  int device = 0;
  int most = 0;
  check(cudaGetDevice(&device), "query the GPU");
  check(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
        "query the GPU");
  if (bytes > most) return false;
  check(cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel),
                             cudaFuncAttributeMaxDynamicSharedMemorySize, most),
        "grant shared memory");
  return true;
}

}  // namespace

bool launch_bands(const Pass& pass, Batch& batch, const Survey& survey, cudaStream_t stream) {
  const int channels = pass.source_channels;
  if (batch.sampler != Sampler::antialias || channels == 2 ||
      !(survey.interleaved || survey.column == 1) ||
      std::max({survey.ratio_x, survey.ratio_y, survey.taps_y / 8.0}) > 128 || knob("PX_BANDS", 1) == 0) {
    return false;
  }
  const int planes = survey.interleaved ? 1 : channels;
  const int steps = (inputs_of(columns, survey.ratio_x, survey.taps_x) + depth - 1) / depth;
  const int each = knob("PX_STEPS", most_steps);
  const int warps = (steps + each - 1) / each;
  if (warps > most_warps) return false;
  Room room{.steps = (steps + warps - 1) / warps};
  room.pitch = room.steps * depth * channels / planes + 16;
  // An entry that is trimmed of zeros may start or end a little after the ones that follow it.
  room.ring_slabs = (inputs_of(group, survey.ratio_y, survey.taps_y) + 2 * slab) / slab;
  room.sums = finished_bytes + room.ring_slabs * slab * columns * channels;
  room.lines = room.sums + (warps > 1 ? 2 * 4 * slab * columns * channels : 0);
  const int bytes = room.lines + warps * 2 * planes * slab * room.pitch;
  const auto kernel = channels == 1   ? bands_kernel<1, 1>
                      : planes == 3   ? bands_kernel<1, 3>
                      : planes == 4   ? bands_kernel<1, 4>
                      : channels == 3 ? bands_kernel<3, 1>
                                      : bands_kernel<4, 1>;
  if (!grant(kernel, bytes)) return false;
  // Tall tiles share the cost of the weights, and of the rows that two of them both filter.
  const double tallest = std::max(knob("PX_TALL", 300) / std::max(survey.ratio_y, 1.0),
                                  6.0 * survey.taps_y / std::max(survey.ratio_y, 1.0));
  int rows = survey.rows_per_tile(batch.images, columns, tallest, group, knob("PX_WAVES", 24) / warps);
  rows = knob("PX_FORCE", rows);
  const dim3 grid = tile(batch, survey, columns, rows);
  kernel<<<grid, 32 * warps, bytes, stream>>>(pass, batch, room);
  return true;
}

}  // namespace pixloom::fused::gpu
