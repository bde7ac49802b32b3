// The GPU's extremes, matches and moments: a block summarises each part, and then a warp each slot.

#include "cuda/runtime.hpp"
#include "ops/each.cuh"
#include "ops/statistics/measures.hpp"
#include "ops/statistics/walk.cuh"

namespace pixloom::ops {
namespace statistics {
namespace {

__device__ uint32_t fourfold(uint64_t byte) {
  return __byte_perm(static_cast<uint32_t>(byte), 0, 0);
}

// Hands on the summary of channel `c` of the block's part, which is one of `task`.
template <class Job>
__device__ void report(const Job& job, int task, int c, const typename Job::Summary& summary) {
  const int channels = job.parts.channels;
  if constexpr (std::is_same_v<Job, CountMatches>) {
    if (job.summaries == nullptr) {
      atomicAdd(reinterpret_cast<Count*>(job.counts[0]) + int64_t{task} * channels + c,
                static_cast<Count>(summary.sides[0]));
      return;
    }
  }
  job.summaries[int64_t{blockIdx.x} * channels + c] = summary;
}

// What a thread, and then a block, knows of one channel of bytes: two numbers that join by `join`.
template <class Job>
struct OfBytes;

// For each side the best rank, above 0xffff less the first pixel of the first unit that has it.
template <>
struct OfBytes<FindExtremes> {
  uint32_t flip;

  __device__ static OfBytes of(const FindExtremes& job, int64_t /*slot*/) {
    return {fourfold(job.order.flip)};
  }

  __device__ static uint32_t join(uint32_t a, uint32_t b) { return pixel::max(a, b); }
  __device__ void take(const uint32_t (&words)[4], const uint32_t (&keep)[4], int pixel,
                       uint32_t (&found)[2]) const {
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      // Of the largest 16 bits, the upper byte is the largest too.
      uint32_t most = 0;
#pragma unroll
      for (int k = 0; k < 4; ++k) {
        const uint32_t ranks = (words[k] ^ (side == 0 ? ~flip : flip)) & keep[k];
        most = __vmaxu2(__vmaxu2(most, ranks), ranks << 8);
      }
      found[side] = join(found[side], (join(most, most << 16) & 0xff000000) | (0xffff - pixel));
    }
  }
  __device__ static Range summary(const FindExtremes& /*job*/, const Part& part, uint32_t count,
                                  uint32_t least, uint32_t most) {
    const auto extreme = [&](uint32_t found) {
      return Extreme::at(found >> 24, part.first + 0xffff - (found & 0xffff));
    };
    return count == 0 ? Range{} : Range{{extreme(least), extreme(most)}};
  }
};
static_assert(part_pixels < 0xffff);

// For each side, 128 times the pixels that differ.
template <>
struct OfBytes<CountMatches> {
  uint32_t patterns[2];

  __device__ static OfBytes of(const CountMatches& job, int64_t slot) {
    return {{fourfold(job.pattern(slot, 0).bits), fourfold(job.pattern(slot, 1).bits)}};
  }

  __device__ static uint32_t join(uint32_t a, uint32_t b) { return a + b; }
  __device__ void take(const uint32_t (&words)[4], const uint32_t (&keep)[4], int /*pixel*/,
                       uint32_t (&found)[2]) const {
#pragma unroll
    for (int k = 0; k < 8; ++k) {
      const uint32_t flags = nonzero_flags(words[k / 2] ^ patterns[k % 2]);
      found[k % 2] = __dp4a(flags, keep[k / 2] & 0x01010101U, found[k % 2]);
    }
  }
  __device__ static Tally summary(const CountMatches& job, const Part& /*part*/, uint32_t count,
                                  uint32_t first, uint32_t second) {
    return job.tally(count, first / 128, second / 128);
  }
};

// The sum, and that of the squares.
template <>
struct OfBytes<FindMoments> {
  uint32_t flip;

  __device__ static OfBytes of(const FindMoments& job, int64_t /*slot*/) {
    return {fourfold(job.order.flip)};
  }

  __device__ static uint32_t join(uint32_t a, uint32_t b) { return a + b; }
  __device__ void take(const uint32_t (&words)[4], const uint32_t (&keep)[4], int /*pixel*/,
                       uint32_t (&found)[2]) const {
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      const uint32_t values = (words[k] ^ flip) & keep[k];
      found[0] = __dp4a(values, 0x01010101U, found[0]);
      found[1] = __dp4a(values, values, found[1]);
    }
  }
  __device__ static Sums summary(const FindMoments& job, const Part& /*part*/, uint32_t count,
                                 uint32_t sum, uint32_t squares) {
    return job.of_bytes(count, sum, squares);
  }
};

template <class Job, int C>
__global__ void __launch_bounds__(part_lanes) bytes_kernel(const __grid_constant__ Job job) {
  using Rule = OfBytes<Job>;
  __shared__ uint32_t of_warps[part_lanes / warp_size][2 * C + 1];
  const int task = job.parts.task_of(blockIdx.x);
  const Part part = job.parts.part(task, blockIdx.x);
  const int threads = blockDim.x;
  Rule rules[C];
#pragma unroll
  for (int c = 0; c < C; ++c) rules[c] = Rule::of(job, int64_t{task} * C + c);
  uint32_t found[C][2] = {};
  uint32_t count = 0;
  walk_bytes<C>(part, threads, [&](const Unit<C>& unit, int pixel) {
    const int own = unit.count();
    if (own == 0) return;
    count += own;
#pragma unroll
    for (int c = 0; c < C; ++c) {
      const uint32_t words[4] = {unit.channel(c, 0), unit.channel(c, 1), unit.channel(c, 2),
                                 unit.channel(c, 3)};
      rules[c].take(words, unit.keep, pixel, found[c]);
    }
  });

#pragma unroll
  for (int k = 0; k <= 2 * C; ++k) {
    const uint32_t value =
        k < 2 * C ? warp_join(found[k / 2 % C][k % 2], Rule::join) : warp_sum(count);
    if (threadIdx.x % warp_size == 0) of_warps[threadIdx.x / warp_size][k] = value;
  }
  __syncthreads();
  const int c = threadIdx.x;
  if (c >= C) return;
  uint32_t all[3] = {};
#pragma unroll 2
  for (int warp = 0; warp < threads / warp_size; ++warp) {
    all[0] += of_warps[warp][2 * C];
    all[1] = Rule::join(all[1], of_warps[warp][2 * c]);
    all[2] = Rule::join(all[2], of_warps[warp][2 * c + 1]);
  }
  report(job, task, c, Rule::summary(job, part, all[0], all[1], all[2]));
}

// A thread's summary of values of more than a byte.

template <class Bits>
using Word = std::conditional_t<sizeof(Bits) == 8, uint64_t, uint32_t>;

template <class Bits>
__device__ Range summarise(const FindExtremes& job, const Part& part, int64_t /*slot*/) {
  Word<Bits> least = ~Word<Bits>{0};
  Word<Bits> most = 0;
  int least_at = -1;
  int most_at = -1;
  walk_values<Bits>(part, job.parts.channels, [&](Word<Bits> bits, int pixel) {
    const bool counts = job.order.is_number(bits);
    const Word<Bits> key = job.order.key_of(bits);
    if (counts && key < least) least = key, least_at = pixel;
    if (counts && key > most) most = key, most_at = pixel;
  });
  // If only one side has moved, all values equal the other's start.
  if (least_at < 0 && most_at < 0) return {};
  return {
      {Extreme::at(job.order.rank_of(0, least), part.first + (least_at < 0 ? most_at : least_at)),
       Extreme::at(most, part.first + (most_at < 0 ? least_at : most_at))}};
}

template <class Bits>
__device__ Tally summarise(const CountMatches& job, const Part& part, int64_t slot) {
  const Pattern patterns[2] = {job.pattern(slot, 0), job.pattern(slot, 1)};
  int count = 0;
  int differing[2] = {};
  walk_values<Bits>(part, job.parts.channels, [&](Word<Bits> bits, int /*pixel*/) {
    ++count;
    if (patterns[0].differs(bits)) ++differing[0];
    if (patterns[1].differs(bits)) ++differing[1];
  });
  return job.tally(count, differing[0], differing[1]);
}

// The first pixel that counts, or `part.count`.
__device__ int first_shown(const Part& part) {
  __shared__ int first;
  if (part.mask == nullptr) return 0;
  if (threadIdx.x == 0) first = part.count;
  __syncthreads();
  for (int start = 0; start < part.count; start += part_lanes) {
    const int i = start + static_cast<int>(threadIdx.x);
    const bool counts = i < part.count && part.at(i).counts();
    if (counts) atomicMin(&first, i);
    if (__syncthreads_or(counts) != 0) break;
  }
  return first;
}

template <class Bits>
__device__ Sums summarise(const FindMoments& job, const Part& part, int64_t /*slot*/) {
  const int channels = job.parts.channels;
  const int first = first_shown(part);
  if (first == part.count) return {};
  const auto* pixel = reinterpret_cast<const Bits*>(part.at(first).data);
  Sums sums{0, Sums::pivot_for(number_of(job.parts.dtype, pixel[threadIdx.x % channels])), 0, 0};
  int count = 0;
  walk_values<Bits>(part, channels, [&](Bits bits, int /*pixel*/) {
    ++count;
    sums.add(number_of(job.parts.dtype, bits));
  });
  sums.count = count;
  return sums;
}

template <class Job, class Bits>
__global__ void __launch_bounds__(part_lanes) values_kernel(const __grid_constant__ Job job) {
  using Summary = typename Job::Summary;
  __shared__ Summary lanes[part_lanes];
  const int lane = threadIdx.x;
  const int channels = job.parts.channels;
  const int task = job.parts.task_of(blockIdx.x);
  Summary own = summarise<Bits>(job, job.parts.part(task, blockIdx.x),
                                int64_t{task} * channels + lane % channels);
  lanes[lane] = own;
  __syncthreads();
#pragma unroll 1
  for (int half = part_lanes / 2; half >= last_lanes; half /= 2) {
    if (lane < half) {
      own.join(lanes[lane + half]);
      lanes[lane] = own;
    }
    __syncthreads();
  }
  if (lane >= channels) return;
#pragma unroll 1
  for (int other = lane + channels; other < last_lanes; other += channels) own.join(lanes[other]);
  report(job, task, lane, own);
}

static_assert(slot_lanes == warp_size);

// That of the block's slot, for all lanes of its one warp.
template <class Job, class Summary = typename Job::Summary>
__device__ Summary slot_summary(const Job& job) {
  __shared__ Summary lanes[slot_lanes];
  const PartList& parts = job.parts;
  const int lane = threadIdx.x;
  const int task = static_cast<int>(blockIdx.x) / parts.channels;
  const Summary* summaries = job.summaries + blockIdx.x % parts.channels;
  Summary own{};
  const int end = parts.start_of(task + 1);
  for (int i = parts.start_of(task) + lane; i < end; i += slot_lanes) {
    own.join(summaries[int64_t{i} * parts.channels]);
  }
  for (int half = slot_lanes; half > 0; half /= 2) {
    if (lane < half) {
      if (half < slot_lanes) own.join(lanes[lane + half]);
      lanes[lane] = own;
    }
    __syncwarp();
  }
  return lanes[0];
}

__global__ void moments_kernel(const __grid_constant__ FindMoments job) {
  const Sums all = slot_summary(job);
  if (threadIdx.x == 0) job.store(blockIdx.x, all);
}

// A summary places its extreme within 16 pixels, which half a warp searches.
__global__ void extremes_kernel(const __grid_constant__ FindExtremes job) {
  const PartList& parts = job.parts;
  const Range all = slot_summary(job);
  const int side = static_cast<int>(threadIdx.x) / 16;
  const int i = static_cast<int>(threadIdx.x) % 16;
  const Extreme extreme = side == 0 ? all.sides[0] : all.sides[1];
  bool matches = false;
  if (extreme.lead != 0) {
    const int size = size_of(parts.dtype);
    const Part part(parts.tasks[static_cast<int>(blockIdx.x) / parts.channels],
                    parts.channels * size, parts.masked, extreme.from(), 16);
    if (i < part.count) {
      const Part::Place place = part.at(i);
      const uint64_t bits = bits_at(place.data + blockIdx.x % parts.channels * size, size);
      matches = place.counts() && job.order.rank_of(side, job.order.key_of(bits)) == extreme.rank;
    }
  }
  const int found = static_cast<int>(__ballot_sync(whole_warp, matches) >> 16 * side & 0xffff);
  if (i == 0) job.store(blockIdx.x, side, found == 0 ? -1 : extreme.from() + __ffs(found) - 1);
}

// Also turns each part's summary into the sum up to and with it.
__global__ void matches_kernel(const __grid_constant__ CountMatches job) {
  const PartList& parts = job.parts;
  const int task = static_cast<int>(blockIdx.x) / parts.channels;
  const int end = parts.start_of(task + 1);
  Tally total{};
  for (int start = parts.start_of(task); start < end; start += warp_size) {
    const int i = start + static_cast<int>(threadIdx.x);
    const int64_t index = int64_t{i} * parts.channels + blockIdx.x % parts.channels;
    Tally own = i < end ? job.summaries[index] : Tally{};
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      own.sides[side] = total.sides[side] + warp_prefix(static_cast<int>(own.sides[side]));
      total.sides[side] = __shfl_sync(whole_warp, own.sides[side], warp_size - 1);
    }
    if (i < end) job.summaries[index] = own;
  }
  if (threadIdx.x == 0) job.store(blockIdx.x, total);
}

// A block for each part, channel and side. A warp notes the matches of a stretch of pixels, and
// each of its lanes then lists those of 64.
__global__ void __launch_bounds__(part_lanes)
    locate_kernel(const __grid_constant__ CountMatches job) {
  const PartList& parts = job.parts;
  const int c = static_cast<int>(blockIdx.y) / 2;
  const int side = static_cast<int>(blockIdx.y) % 2;
  const int task = parts.task_of(blockIdx.x);
  const Tally* own = job.summaries + int64_t{blockIdx.x} * parts.channels + c;
  const bool is_first = static_cast<int>(blockIdx.x) == parts.start_of(task);
  const int64_t before = is_first ? 0 : own[-parts.channels].sides[side];
  if (before >= job.capacity || own->sides[side] == before) return;

  const Part part = parts.part(task, blockIdx.x);
  const int64_t slot = int64_t{task} * parts.channels + c;
  const Pattern pattern = job.pattern(slot, side);
  const int size = size_of(parts.dtype);
  const int lane = static_cast<int>(threadIdx.x) % warp_size;
  const int first = static_cast<int>(threadIdx.x) * 64;
  uint64_t hits = 0;
#pragma unroll 2
  for (int k = 0; k < 64; ++k) {
    const int i = first - lane * 64 + k * warp_size + lane;
    const Part::Place place = part.at(pixel::min(i, part.count - 1));
    const bool matches = !pattern.differs(bits_at(place.data + c * size, size));
    const uint64_t found = __ballot_sync(whole_warp, matches && place.counts() && i < part.count);
    if (k / 2 == lane) hits |= found << k % 2 * warp_size;
  }
  int64_t index = before + block_sums(__popcll(hits)).before;
  const int width = parts.tasks[task].source.width;
  for (; hits != 0 && index < job.capacity; hits &= hits - 1) {
    const int offset = __ffsll(static_cast<long long>(hits)) - 1;
    job.locate(slot, side, index++, part.first + first + offset, width);
  }
}
static_assert(part_pixels == 64 * part_lanes);

template <class Job>
void summarise_parts(const Job& job, cudaStream_t stream) {
  const int size = size_of(job.parts.dtype);
  const auto of_bytes = with_channels(
      job.parts.channels, [](auto channels) { return &bytes_kernel<Job, channels.value>; });
  const auto kernel = size == 1   ? of_bytes
                      : size == 2 ? values_kernel<Job, std::uint16_t>
                      : size == 4 ? values_kernel<Job, uint32_t>
                                  : values_kernel<Job, uint64_t>;
  // Of bytes, `part_lanes` threads would each take longer to start and end than to read their
  // share. So there are only as many as keep a large GPU busy.
  const int count = job.parts.count;
  const int threads = size > 1 || count < 500 ? part_lanes : count < 2000 ? 128 : 64;
  kernel<<<count, threads, 0, stream>>>(job);
}

unsigned slot_blocks(const PartList& parts) { return static_cast<unsigned>(parts.slots()); }

}  // namespace

void run_on_gpu(const FindExtremes& job, cudaStream_t stream) {
  summarise_parts(job, stream);
  extremes_kernel<<<slot_blocks(job.parts), warp_size, 0, stream>>>(job);
}

void run_on_gpu(const CountMatches& job, cudaStream_t stream) {
  if (job.summaries == nullptr) {
    const std::size_t bytes = job.parts.slots() * sizeof(Count);
    set_bytes(job.counts[0], 0, bytes, stream);
  }
  summarise_parts(job, stream);
  if (job.summaries == nullptr) return;
  matches_kernel<<<slot_blocks(job.parts), warp_size, 0, stream>>>(job);
  if (job.capacity == 0) return;
  for (std::int32_t* locations : job.locations) {
    const std::size_t bytes = job.parts.slots() * job.capacity * 2 * sizeof *locations;
    set_bytes(locations, 0xff, bytes, stream);
  }
  const dim3 grid(job.parts.count, 2 * job.parts.channels);
  locate_kernel<<<grid, part_lanes, 0, stream>>>(job);
}

void run_on_gpu(const FindMoments& job, cudaStream_t stream) {
  summarise_parts(job, stream);
  moments_kernel<<<slot_blocks(job.parts), warp_size, 0, stream>>>(job);
}

}  // namespace statistics

PIXLOOM_FOR_EACH(statistics::CopyArea);

}  // namespace pixloom::ops
