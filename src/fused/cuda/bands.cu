// Pillow's and torchvision's resize of bytes on the tensor cores, for more taps than slide.cu
// takes. Along each axis it is the product of the image and a banded matrix, whose 22-bit weights
// are exactly three matrices of bytes.
//
// A warp owns one or two bands of 16 columns, keeps their weights in registers, and goes down the
// source a slab of 16 rows at a time, while the next slab is copied to its shared memory. The
// products along x leave each lane the very bytes that it brings to those along y, which make 8
// rows at a time.
//
// A warp takes at most 128 source columns for a band. Wider filters get more warps, which add their
// sums to the first one's, so the few outputs of an extreme ratio still fill the GPU.

#include "cuda/runtime.hpp"
#include "fused/cuda/slabs.cuh"

namespace pixloom::fused::gpu {
namespace {

// The output rows of one product.
constexpr int group = 8;
constexpr int most_steps = 4;
constexpr int most_warps = 12;
constexpr int most_rows = 256;

// Shared memory holds the first warp's finished pixels, the slabs that each group needs, the ring
// of slabs between the axes, the other warps' sums if there are any, and each warp's source rows.
// Products read past what they need, within a line, and give that a weight of 0.
struct Room {
  static constexpr int groups = 4 * 32 * group;
  static constexpr int ring = groups + (most_rows / group + 2) * sizeof(Reach);

  // The source columns of a warp, and the bytes from row to row: an odd number of sectors, which
  // spreads the lanes over the banks.
  int share;
  int pitch;
  int ring_slabs;
  // Where these start, in bytes.
  int sums;
  int lines;
};

// Eight output rows. A lane has the entry of row g, and the weights of the next product.
struct Group {
  __device__ __forceinline__ void load(int top) {
    early = entry.quad(top + threadIdx.x % 4 * 4);
    late = entry.quad(top + slab + threadIdx.x % 4 * 4);
  }

  // Gives `Count` matrices of sums, one for each channel of each band: columns g and g + 8 in rows
  // 2t and 2t + 1. The lane's part of the ring starts at `ring`, and has the first slab at `slot`.
  template <int Count>
  __device__ __forceinline__ void filter(int top, const uint2* ring, int slot, int slots,
                                         int (&totals)[Count][4]) {
    // Each byte of the weights adds to the sums of the higher ones, which spares registers.
    const auto add = [&](bool is_first) {
      const Weights a = split(early);
      const Weights b = split(late);
      const uint2* one = ring + slot * (32 * Count);
      slot = slot + 1 == slots ? 0 : slot + 1;
      const uint2* other = ring + slot * (32 * Count);
      slot = slot + 1 == slots ? 0 : slot + 1;
#pragma unroll
      for (int m = 0; m < Count; ++m) {
        const unsigned inputs[] = {one[32 * m].x, one[32 * m].y, other[32 * m].x, other[32 * m].y};
        int upper[4] = {};
        multiply_bytes<Signed::second>(upper, inputs, {a.high, b.high});
#pragma unroll
        for (int& sum : upper) sum *= 256U;
        multiply_bytes(upper, inputs, {a.middle, b.middle});
#pragma unroll
        for (int i = 0; i < 4; ++i)
          totals[m][i] = (is_first ? 1 << 21 : totals[m][i]) + 256U * upper[i];
        multiply_bytes(totals[m], inputs, {a.low, b.low});
      }
    };
    add(true);
#pragma unroll 1
    for (int at = slabs.low + 2; at <= slabs.high; at += 2) {
      load(top + at * slab);
      add(false);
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

// The most that leave each thread the registers it needs.
constexpr int warps_of(int channels, int planes, int steps) {
  return channels == 1 || (channels == 3 && steps == 1 && planes == 1) ? 16 : most_warps;
}

template <class Format, int Steps>
__global__ void __launch_bounds__(32 * warps_of(Format::channels, Format::lines, Steps), 1)
    bands_kernel(const __grid_constant__ Pass pass, const __grid_constant__ Batch batch,
                 const Room room) {
  constexpr int channels = Format::channels;
  constexpr int bands = bands_of(Steps);
  constexpr int matrices = bands * channels;
  extern __shared__ uint4 shared[];
  auto* const memory = reinterpret_cast<std::uint8_t*>(shared);
  const int warps = bands == 1 ? blockDim.x / 32 : 1;
  const int warp = bands == 1 ? threadIdx.x / 32 : 0;
  const int lane = threadIdx.x % 32;
  const Tile tile(batch, blockIdx.x);
  if (!tile.exists) return;
  const Job& job = tile.job;
  const ColumnWriter<bands * band_columns> writer(pass, batch, tile);
  if (warp == 0) writer.fill_rest(tile);
  const Walk walk(job, writer.begin, writer.end);
  if (walk.count <= 0) return;

  const int* const y_entries = job.y.entry(walk.first_output);
  const int y_stride = job.y.stride;
  const auto row_entry = [&](int i) {
    return Entry(y_entries + min(i, walk.count - 1) * y_stride);
  };
  const Window view = job.x.view;
  const Reach own = Entry(job.x.entry(writer.column)).reach(view).across_lanes(1, 8);
  auto* const groups = reinterpret_cast<Reach*>(memory + Room::groups);
  Reach down{INT32_MAX, 0};
#pragma unroll 2
  for (int i = lane; i - lane < walk.count; i += 32) {
    const Entry entry = row_entry(i);
    const Reach rows = Reach{entry.first, entry.first + entry.count - 1}.across_lanes(1, 4);
    if (warp == 0 && lane % group == 0) groups[i / group] = rows;
    down = down.with(rows);
  }
  down = down.across_lanes(8, 16);
  // The first warp has the most other work, so it takes the last columns, which may be fewer.
  const int skipped = (warps - 1 - warp) * room.share;
  const Reach both = own.across_lanes(16, 16);
  const Reach across{both.low + skipped, min(both.high, both.low + skipped + room.share - 1)};
  const bool is_short = bands == 1 && kept(across.high - across.low < (Steps - 1) * depth);
  Slabs<Format, Steps> slabs(batch, tile, across, down, room.pitch,
                             memory + room.lines + warp * 2 * Format::lines * slab * room.pitch);
  slabs.request(0);

  Across weights[bands][Steps];
  int offsets[bands];
#pragma unroll
  for (int i = 0; i < 2 * bands; ++i) {
    const int left = __shfl_sync(whole_warp, own.low, i / 2 * band_columns) + skipped;
    const Entry entry(job.x.entry(__shfl_sync(whole_warp, writer.column, 8 * i + lane / 4)));
    offsets[i / 2] = bands == 1 ? 0 : left - across.low;
#pragma unroll
    for (int k = 0; k < 2 * Steps; ++k) {
      const int4 quad = entry.quad_at(view, left + 16 * k + lane % 4 * 4);
      const Weights parts = split(bands == 2 || 16 * k < room.share ? quad : int4{});
      Across& to = weights[i / 2][k / 2];
      to.low[k % 2 * 2 + i % 2] = parts.low;
      to.middle[k % 2 * 2 + i % 2] = parts.middle;
      to.high[k % 2 * 2 + i % 2] = parts.high;
    }
  }
  constexpr int sum_words = slab * band_columns * channels;
  int* const others = reinterpret_cast<int*>(memory + room.sums);
  for (int i = threadIdx.x; warps > 1 && i < 2 * sum_words; i += blockDim.x) others[i] = 0;
  __syncthreads();

  // Entries are fetched two groups ahead, and weights one, so that neither is waited for.
  int first = 0;
  Entry coming = row_entry(lane / 4);
  const auto next_group = [&] {
    const Reach rows = groups[min(first, walk.count - 1) / group];
    const auto slab_of = [&](unsigned row) { return static_cast<int>((row - down.low) / slab); };
    Group next{coming, {slab_of(rows.low), first < walk.count ? slab_of(rows.high) : INT32_MAX}};
    next.load(down.low + next.slabs.low * slab);
    coming = row_entry(first + group + lane / 4);
    return next;
  };
  Group next = next_group();
  uint2* const ring = reinterpret_cast<uint2*>(memory + Room::ring) + lane;
  const bool weighs = channels == 4 && job.premultiplies;
#pragma unroll 1
  for (int at = 0, slot = 0; at * slab <= down.high - down.low; ++at) {
    finish_copies();
    __syncwarp();
    slabs.request(~at & 1);
#pragma unroll
    for (int band = 0; band < bands; ++band) {
      int sums[2 * channels][4];
      const int half = warp == 0 ? 1 << 13 : 0;
      if constexpr (bands == 1) {
        is_short ? slabs.template filter<Steps - 1>(at & 1, 0, weights[0], weighs, half, sums)
                 : slabs.template filter<Steps>(at & 1, 0, weights[0], weighs, half, sums);
        if (warps > 1) join_sums(sums, others + (at & 1) * sum_words + lane);
        if (warp > 0) break;
      } else {
        slabs.template filter<Steps>(at & 1, offsets[band], weights[band], weighs, half, sums);
      }
#pragma unroll
      for (int c = 0; c < channels; ++c) {
        const auto quad = [&](int i) {
          return pack_clamped(sums[2 * c][i] >> 22, sums[2 * c][i + 1] >> 22,
                              pack_clamped(sums[2 * c + 1][i] >> 22, sums[2 * c + 1][i + 1] >> 22));
        };
        ring[(slot * matrices + band * channels + c) * 32] = {quad(0), quad(2)};
      }
    }

#pragma unroll 1
    while (warp == 0 && next.slabs.high <= at) {
      const int oldest = slot - (at - next.slabs.low);
      int totals[matrices][4];
      next.filter(down.low, ring, oldest < 0 ? oldest + room.ring_slabs : oldest, room.ring_slabs,
                  totals);
      // To the writer's order: each column's first four rows, and behind all those the next four.
      auto* const pairs = reinterpret_cast<uint2*>(shared) + lane / 4 * 2 + lane % 2 +
                          (lane & 2) * bands * band_columns;
#pragma unroll
      for (int i = 0; i < 4 * bands; i += 2) {
        const auto pixel = [&](int k) {
          return pack_pixel<channels>([&](int c) { return totals[i / 4 * channels + c][k] >> 22; });
        };
        pairs[8 * i] = {pixel(i % 4), pixel(i % 4 + 1)};
      }
      int done = first + (bands == 1 ? lane / band_columns * rows_at_once : 0);
      first += group;
      next = next_group();
      __syncwarp();
#pragma unroll 1
      for (int part = 0; part < bands; ++part, done += rows_at_once) {
        const uint4 four = shared[32 * part + lane];
        Pixels pixels = {four.x, four.y, four.z, four.w};
        int rows[rows_at_once];
#pragma unroll
        for (int k = 0; k < rows_at_once; ++k) {
          if (weighs) pixels[k] = unpremultiply(pixels[k]);
          rows[k] = walk.first_y + min(done + k, walk.count - 1) * walk.step;
        }
        writer.write(rows, pixels);
      }
      __syncwarp();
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
  if (batch.sampler != Sampler::antialias || !survey.is_dense(channels) ||
      std::max({survey.ratio_x, survey.ratio_y, survey.taps_y / 8.0}) > 128) {
    return false;
  }
  const int planes = survey.interleaved ? 1 : channels;
  // These reach the next band's first, even if the filter does not widen.
  const int inputs =
      inputs_of(band_columns, survey.ratio_x, std::max<int>(survey.taps_x, survey.ratio_x));
  const int warps = (inputs - 1) / (most_steps * depth) + 1;
  if (warps > most_warps) return false;
  const int steps = (inputs - 1) / (warps * depth) + 1;
  const int columns = bands_of(steps) * band_columns;
  // The second band's steps start where its inputs do. Trimmed zeros may put that a little later.
  const int second =
      std::min(inputs_of(band_columns + 1, survey.ratio_x, survey.taps_x / 2), steps * depth);
  Room room{.share = (bands_of(steps) == 2 ? second : 0) + steps * depth};
  room.pitch =
      static_cast<int>(core::round_up(room.share * channels / planes, 2 * sector)) + sector;
  // An entry that is trimmed of zeros may start or end a little after the ones that follow it.
  room.ring_slabs = (inputs_of(group, survey.ratio_y, survey.taps_y) + 2 * slab) / slab;
  room.sums = static_cast<int>(
      core::round_up(Room::ring + room.ring_slabs * slab * columns * channels, cache_line));
  room.lines = room.sums + (warps > 1 ? 2 * 4 * slab * columns * channels : 0);
  const int bytes = room.lines + warps * 2 * planes * slab * room.pitch;
  const auto kernel = with_dense_format(channels, survey.interleaved, [&](auto format) {
    using Format = decltype(format);
    return steps == 1   ? bands_kernel<Format, 1>
           : steps == 2 ? bands_kernel<Format, 2>
                        : bands_kernel<Format, most_steps>;
  });
  if (!grant(kernel, bytes)) return false;
  // Tall tiles share the cost of the weights, and of the rows that two of them both filter.
  const double tallest = std::max(400, 6 * survey.taps_y) / std::max(survey.ratio_y, 1.0);
  const int resident = std::min(warps_of(channels, planes, steps) / warps, blocks_within(bytes));
  const Tiling tiling{columns, std::min(tallest, most_rows / 1.3), group, resident,
                      (survey.taps_y + 3 * slab) / std::max(survey.ratio_y, 1.0)};
  const int rows = tiling.height(survey, batch.images);
  kernel<<<tile(batch, survey, columns, rows), 32 * warps, bytes, stream>>>(pass, batch, room);
  return true;
}

}  // namespace pixloom::fused::gpu
