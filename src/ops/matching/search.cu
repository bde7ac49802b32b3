#include <algorithm>

#include "cuda/runtime.hpp"
#include "cuda/together.cuh"
#include "ops/context.hpp"
#include "ops/matching/compare.cuh"

namespace pixloom::ops::matching {
namespace {

using namespace cuda;
using core::ceil_div;

constexpr int threads = 128;

struct Padding {
  Sets from[2];
  Padded to[2];
  int sets;
  int chunks;
  bool spreads_bits;
  /// The blocks of `from[0]`. The others have `from[1]`.
  unsigned first_blocks;
};

// Piece `index` of a padded descriptor.
__device__ uint4 piece_of(const Sets& sets, const uint8_t* row, int index, bool spreads_bits) {
  const auto byte = [&](int i) -> unsigned { return i < sets.row_bytes ? row[i] : 0; };
  if (spreads_bits) {
    const unsigned low = byte(2 * index);
    const unsigned high = byte(2 * index + 1);
    return {spread_bits(low), spread_bits(low >> 4), spread_bits(high), spread_bits(high >> 4)};
  }
  uint4 piece;
  const int at = 16 * index;
  if (low_bits(row) % 16 == 0 && at + 16 <= sets.row_bytes) {
    piece = __ldg(reinterpret_cast<const uint4*>(row + at));
  } else {
    const auto word = [&](int i) {
      return byte(i) | byte(i + 1) << 8 | byte(i + 2) << 16 | byte(i + 3) << 24;
    };
    piece = {word(at), word(at + 4), word(at + 8), word(at + 12)};
  }
  if (sets.dtype != DType::uint32) return piece;
  const auto rounded = [](unsigned value) { return __float_as_uint(static_cast<float>(value)); };
  return {rounded(piece.x), rounded(piece.y), rounded(piece.z), rounded(piece.w)};
}

// Four lanes take a row.
__global__ void __launch_bounds__(threads) pad_kernel(const __grid_constant__ Padding job) {
  const int64_t set = grid_image();
  const int side = blockIdx.x < job.first_blocks ? 0 : 1;
  const Sets& from = job.from[side];
  const Padded& to = job.to[side];
  if (set >= (from.shared ? 1 : job.sets)) return;
  const int row = ((blockIdx.x - side * job.first_blocks) * threads + threadIdx.x) / chunk_pieces;
  const bool is_used = row < (from.shared ? from.count.most : from.count[set]);
  const int64_t place = set * to.step + row;
  const int pieces = is_used ? job.chunks * chunk_pieces : 0;
  unsigned sum = 0;
  for (int i = threadIdx.x % chunk_pieces; i < pieces; i += chunk_pieces) {
    const uint4 piece = piece_of(from, from.row(set, row), i, job.spreads_bits);
    to.pieces[place * pieces + i] = piece;
    sum = __dp4a(piece.x, piece.x, __dp4a(piece.y, piece.y, sum));
    sum = __dp4a(piece.z, piece.z, __dp4a(piece.w, piece.w, sum));
  }
  sum += __shfl_xor_sync(whole_warp, sum, 1);
  sum += __shfl_xor_sync(whole_warp, sum, 2);
  if (is_used && threadIdx.x % chunk_pieces == 0) to.sums[place] = static_cast<int>(sum);
}

// A warp merges a query's window of sums into its `kept` nearest, of which each lane holds two.
__global__ void __launch_bounds__(threads)
    select_kernel(const __grid_constant__ Comparison job, int kept) {
  const int64_t set = grid_image();
  const int query = blockIdx.x * (threads / 32) + threadIdx.x / 32;
  if (set >= job.sets || query >= job.query.count[set]) return;
  const int lane = threadIdx.x % 32;
  const int count = min(job.train.count[set] - job.begin, job.window);
  const float* sums = job.sums + (set * job.query.count.most + query) * job.window;
  Neighbor* nearest = job.nearest + (set * job.query.count.most + query) * kept + 2 * lane;
  Neighbor even = 2 * lane < kept ? nearest[0] : nobody;
  Neighbor odd = 2 * lane + 1 < kept ? nearest[1] : nobody;
  const auto worst = [&] {
    return __shfl_sync(whole_warp, kept % 2 == 0 ? odd : even, (kept - 1) / 2);
  };
  Neighbor last = worst();

  for (int first = 0; first < count; first += 4 * 32) {
    float loaded[4];
#pragma unroll
    for (int part = 0; part < 4; ++part) {
      loaded[part] = sums[min(first + 32 * part + lane, count - 1)];
    }
#pragma unroll
    for (int part = 0; part < 4; ++part) {
      const int i = first + 32 * part + lane;
      const bool is_near = i < count && !(loaded[part] > bound_of(last, job.norm));
      unsigned waiting = __ballot_sync(whole_warp, is_near);
      if (waiting == 0) continue;
      const Neighbor own = neighbor_at(job.begin + i, loaded[part], job.norm);
      while (waiting != 0) {
        const Neighbor next = __shfl_sync(whole_warp, own, __ffs(waiting) - 1);
        const Neighbor before = __shfl_up_sync(whole_warp, odd, 1);
        odd = pixel::min(odd, pixel::max(even, next));
        even = pixel::min(even, lane == 0 ? next : pixel::max(before, next));
        last = worst();
        waiting &= (waiting - 1) & __ballot_sync(whole_warp, own < last);
      }
    }
  }
  if (2 * lane < kept) nearest[0] = even;
  if (2 * lane + 1 < kept) nearest[1] = odd;
}

// Without a filter, each place of the result knows its query.
__global__ void __launch_bounds__(threads)
    list_kernel(const __grid_constant__ Search search, const Neighbor* nearest) {
  const int64_t set = grid_image();
  if (set >= search.sets) return;
  const int place = blockIdx.x * threads + threadIdx.x;
  const int each = min(search.k, search.train.count[set]);
  const int count = min(search.query.count[set] * each, search.capacity);
  if (place == 0) search.count[set] = count;
  if (place < count) {
    const int row = place / each;
    const int64_t first = (set * search.query.count.most + row) * neighbors_kept(search);
    search.put(set, place, row, nearest[first + place % each]);
  } else if (place < search.capacity) {
    search.clear(set, place);
  }
}

__global__ void __launch_bounds__(max_threads)
    filter_kernel(const __grid_constant__ Search search, const Neighbor* nearest,
                  const Neighbor* back) {
  const int64_t set = blockIdx.x;
  nearest += 2 * set * search.query.count.most;
  if (search.cross_check) back += 2 * set * search.train.count.most;
  const int queries = search.query.count[set];
  int total = 0;
  for (int first = 0; first < queries; first += max_threads) {
    const int row = first + threadIdx.x;
    const bool keep = row < queries && search.keeps(row, nearest + 2 * row, back);
    const int place = block_compact(keep, total);
    if (keep && place < search.capacity) search.put(set, place, row, nearest[2 * row]);
  }
  if (threadIdx.x == 0) search.count[set] = min(total, search.capacity);
  for (int place = total + threadIdx.x; place < search.capacity; place += max_threads) {
    search.clear(set, place);
  }
}

// Both sides of a search, padded.
Comparison pad(const Search& search, Context& context) {
  const bool spreads_bits = search.norm == Norm::hamming;
  const int bytes = search.query.row_bytes * (spreads_bits ? 8 : 1);
  Padding job{.from = {search.query, search.train},
              .to = {},
              .sets = search.sets,
              .chunks = static_cast<int>(ceil_div(bytes, chunk_pieces * sizeof(uint4))),
              .spreads_bits = spreads_bits,
              .first_blocks = 0};
  int64_t blocks = 0;
  for (int side = 0; side < 2; ++side) {
    const Sets& from = job.from[side];
    const int64_t rows = int64_t{from.shared ? 1 : search.sets} * from.count.most;
    const int64_t pieces = rows * job.chunks * chunk_pieces;
    auto* const memory = context.allocate<uint4>(pieces + ceil_div(rows, 4));
    job.to[side] = {memory, reinterpret_cast<int*>(memory + pieces),
                    from.shared ? 0 : from.count.most, from.count};
    job.first_blocks = static_cast<unsigned>(blocks);
    blocks += ceil_div(from.count.most, threads / chunk_pieces);
  }
  pad_kernel<<<grid_of(blocks, search.sets), threads, 0, context.stream()>>>(job);
  return {.query = job.to[0],
          .train = job.to[1],
          .sets = search.sets,
          .chunks = job.chunks,
          .norm = search.norm,
          .begin = 0,
          .window = 0,
          .splits = 1,
          .nearest = nullptr,
          .sums = nullptr};
}

void compare(Comparison job, bool on_floats, cudaStream_t stream) {
  // Few queries share the train set out, so that a large GPU has a few rounds of blocks.
  constexpr int64_t enough_blocks = 1024;
  const int64_t blocks = ceil_div(job.query.count.most, tile_queries);
  job.splits = static_cast<int>(
      std::min(ceil_div(enough_blocks, blocks * job.sets), ceil_div(job.window, tile_rows)));
  const dim3 grid = grid_of(blocks * job.splits, job.sets);
  if (on_floats && job.norm == Norm::l2) {
    compare_kernel<Work::float_squares><<<grid, compare_threads, 0, stream>>>(job);
  } else if (on_floats) {
    compare_kernel<Work::float_differences><<<grid, compare_threads, 0, stream>>>(job);
  } else if (job.norm == Norm::l1) {
    compare_kernel<Work::byte_differences><<<grid, compare_threads, 0, stream>>>(job);
  } else {
    compare_kernel<Work::byte_products><<<grid, compare_threads, 0, stream>>>(job);
  }
}

void find_nearest(Comparison job, bool on_floats, int kept, Context& context) {
  const int rows = job.train.count.most;
  job.window = rows;
  if (kept == 2) return compare(job, on_floats, context.stream());

  // More than two do not fit the registers. Their sums go through memory, a window at a time.
  constexpr int64_t most_sums = 1 << 24;
  const int64_t queries = int64_t{job.sets} * job.query.count.most;
  const int64_t window = std::min<int64_t>(rows, std::max<int64_t>(most_sums / queries, 256));
  job.window = static_cast<int>(ceil_div(window, tile_rows) * tile_rows);
  job.sums = context.allocate<float>(queries * job.window);
  const dim3 grid = grid_of(ceil_div(job.query.count.most, threads / 32), job.sets);
  for (; job.begin < rows; job.begin += job.window) {
    compare(job, on_floats, context.stream());
    select_kernel<<<grid, threads, 0, context.stream()>>>(job, kept);
  }
}

}  // namespace

void search_on_gpu(const Search& search, Context& context) {
  const cudaStream_t stream = context.stream();
  const int kept = neighbors_kept(search);
  const int64_t forth = int64_t{search.sets} * search.query.count.most * kept;
  const int64_t back = search.cross_check ? int64_t{search.sets} * search.train.count.most * 2 : 0;
  auto* const nearest = context.allocate<Neighbor>(forth + back + 1);
  set_bytes(nearest, 0xff, (forth + back + 1) * sizeof(Neighbor), stream);

  if (search.query.count.most > 0 && search.train.count.most > 0) {
    Comparison job = pad(search, context);
    job.nearest = nearest;
    find_nearest(job, search.on_floats(), kept, context);
    if (search.cross_check) {
      std::swap(job.query, job.train);
      job.nearest += forth;
      find_nearest(job, search.on_floats(), 2, context);
    }
  }
  if (search.filters()) {
    filter_kernel<<<search.sets, max_threads, 0, stream>>>(search, nearest, nearest + forth);
  } else {
    const dim3 grid = grid_of(search.capacity / threads + 1, search.sets);
    list_kernel<<<grid, threads, 0, stream>>>(search, nearest);
  }
}

}  // namespace pixloom::ops::matching
