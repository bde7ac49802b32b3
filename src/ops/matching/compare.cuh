#pragma once

#include <type_traits>

#include "cuda/copies.cuh"
#include "ops/matching/search.hpp"

// The kernel that compares descriptors. A block takes 128 queries through a stretch of the train
// set, in tiles of 64 rows and chunks of 64 bytes. A thread holds the sums of 4 queries with 16
// rows, placed as `multiply_bytes` has them.

namespace pixloom::ops::matching {

constexpr int compare_threads = 128;
constexpr int tile_queries = 128;
constexpr int tile_rows = 64;
/// The 16-byte pieces of a chunk.
constexpr int chunk_pieces = 4;

/// What the kernel adds up. Hamming distance is the squared distance of bits that are spread to
/// bytes, and the tensor cores multiply those faster than the others count bits.
enum class Work : uint8_t { byte_products, byte_differences, float_differences, float_squares };

/// Descriptors that are padded with zeros to whole chunks.
struct Padded {
  uint4* pieces;
  /// Of each row's squares, for `byte_products`.
  int* sums;
  /// The rows from one set to the next.
  int step;
  Counts count;
};

struct Comparison {
  Padded query;
  Padded train;
  int sets;
  int chunks;
  Norm norm;
  /// The rows of the train set to look at, and the blocks that share them.
  int begin;
  int window;
  int splits;
  /// Either gets each query's two nearest merged in,
  Neighbor* nearest;
  /// or, if it is not null, this gets each query's `window` sums.
  float* sums;
};

struct TwoNearest {
  Neighbor first = nobody;
  Neighbor second = nobody;

  __device__ void take(Neighbor neighbor) {
    second = pixel::min(second, pixel::max(first, neighbor));
    first = pixel::min(first, neighbor);
  }
  /// `index` is above those of earlier calls, or `sum` is at least theirs.
  __device__ void offer(int index, float sum, Norm norm) {
    if (!(sum > bound_of(second, norm))) take(neighbor_at(index, sum, norm));
  }
};

template <Work work>
struct Tile {
  static constexpr bool on_bytes = work <= Work::byte_differences;
  /// The pieces from row to row in shared memory, such that reads meet no bank twice.
  static constexpr int pitch = work == Work::byte_products ? chunk_pieces : chunk_pieces + 1;
  using Sum = std::conditional_t<on_bytes, int, float>;

  Sum sums[2][8][4] = {};

  /// Where a thread's query `i` and row `slot` lie in the tile.
  __device__ static int query_of(int i) {
    return threadIdx.x / 32 * 32 + threadIdx.x % 32 / 4 + 8 * i;
  }
  __device__ static int row_of(int slot) { return slot / 2 * 8 + threadIdx.x % 4 * 2 + slot % 2; }
  __device__ Sum& at(int i, int slot) { return sums[i / 2][slot / 2][i % 2 * 2 + slot % 2]; }

  __device__ static void add_word(Sum& sum, unsigned a, unsigned b) {
    if constexpr (on_bytes) {
      sum += static_cast<int>(__vsadu4(a, b));
    } else {
      const float apart = __uint_as_float(a) - __uint_as_float(b);
      sum = work == Work::float_squares ? fmaf(apart, apart, sum) : sum + fabsf(apart);
    }
  }

  __device__ __forceinline__ void add_chunk(const uint4* queries, const uint4* rows) {
    uint4 a[4];
    if constexpr (work == Work::byte_products) {
      // The order of the bytes does not matter to a sum, so each lane takes a whole piece.
#pragma unroll
      for (int i = 0; i < 4; ++i) a[i] = queries[query_of(i) * pitch + threadIdx.x % 4];
#pragma unroll
      for (int n = 0; n < 8; ++n) {
        const uint4 b = rows[n * 8 * pitch + threadIdx.x % 32];
#pragma unroll
        for (int m = 0; m < 2; ++m) {
          const uint4 upper = a[2 * m];
          const uint4 lower = a[2 * m + 1];
          cuda::multiply_bytes(sums[m][n], {upper.x, lower.x, upper.y, lower.y}, {b.x, b.y});
          cuda::multiply_bytes(sums[m][n], {upper.z, lower.z, upper.w, lower.w}, {b.z, b.w});
        }
      }
    } else {
#pragma unroll 1
      for (int piece = 0; piece < chunk_pieces; ++piece) {
#pragma unroll
        for (int i = 0; i < 4; ++i) a[i] = queries[query_of(i) * pitch + piece];
#pragma unroll
        for (int slot = 0; slot < 16; ++slot) {
          const uint4 b = rows[row_of(slot) * pitch + piece];
#pragma unroll
          for (int i = 0; i < 4; ++i) {
            add_word(at(i, slot), a[i].x, b.x);
            add_word(at(i, slot), a[i].y, b.y);
            add_word(at(i, slot), a[i].z, b.z);
            add_word(at(i, slot), a[i].w, b.w);
          }
        }
      }
    }
  }
};

/// Offers the best two of a query's 16 `sums`, which it finds without a branch. Returns false, and
/// offers none, if they are so large that others could tie with them.
template <class Tile>
__device__ __forceinline__ bool offer_best(const int (&sums)[16], int first_row, Norm norm,
                                           TwoNearest& nearest) {
  constexpr int distinct_roots = 1 << 22;
  int first = INT32_MAX;
  int second = INT32_MAX;
#pragma unroll
  for (int slot = 0; slot < 16; ++slot) {
    const int key = sums[slot] * 16 + slot;
    second = min(second, max(first, key));
    first = min(first, key);
  }
  if (second / 16 >= distinct_roots) return false;
  nearest.offer(first_row + Tile::row_of(first & 15), static_cast<float>(first >> 4), norm);
  nearest.offer(first_row + Tile::row_of(second & 15), static_cast<float>(second >> 4), norm);
  return true;
}

template <Work work>
__global__ void __launch_bounds__(compare_threads, Tile<work>::on_bytes ? 3 : 2)
    compare_kernel(const __grid_constant__ Comparison job) {
  using Sums = Tile<work>;
  __shared__ uint4 stages[2][(tile_queries + tile_rows) * Sums::pitch];

  const int64_t set = cuda::grid_image();
  if (set >= job.sets) return;
  const int first_query = blockIdx.x / job.splits * tile_queries;
  const int queries = job.query.count[set];
  const int last = min(job.train.count[set], job.begin + job.window);
  const int stretch =
      (last - job.begin + job.splits * tile_rows - 1) / (job.splits * tile_rows) * tile_rows;
  const int begin = job.begin + blockIdx.x % job.splits * stretch;
  const int end = min(last, begin + stretch);
  if (first_query >= queries || last <= job.begin || begin >= end) return;

  // Rows past the end repeat the last one.
  const auto fetch = [&](const Padded& from, int first, int count, int limit, int chunk,
                         uint4* to) {
    const int piece = threadIdx.x % chunk_pieces;
#pragma unroll
    for (int pass = 0; pass < count; pass += compare_threads / chunk_pieces) {
      const int i = pass + threadIdx.x / chunk_pieces;
      const int64_t row = set * from.step + min(first + i, limit - 1);
      const uint4* source = from.pieces + (row * job.chunks + chunk) * chunk_pieces + piece;
      cuda::copy_to(cuda::copy_target(to + i * Sums::pitch + piece), source);
    }
  };
  constexpr int rows_at = tile_queries * Sums::pitch;
  fetch(job.query, first_query, tile_queries, queries, 0, stages[0]);
  fetch(job.train, begin, tile_rows, end, 0, stages[0] + rows_at);

  int query_sums[4] = {};
  if constexpr (work == Work::byte_products) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int query = min(first_query + Sums::query_of(i), queries - 1);
      query_sums[i] = __ldg(job.query.sums + set * job.query.step + query);
    }
  }
  // Whether a sum leaves four bits to spare.
  const bool is_small = job.norm != Norm::l2 || job.chunks <= 32;

  TwoNearest nearest[4];
  int stage = 0;
  for (int first_row = begin; first_row < end; first_row += tile_rows) {
    int row_sums[16] = {};
    if constexpr (work == Work::byte_products) {
      const int* all = job.train.sums + set * job.train.step;
#pragma unroll
      for (int slot = 0; slot < 16; ++slot) {
        row_sums[slot] = __ldg(all + min(first_row + Sums::row_of(slot), end - 1));
      }
    }

    Sums tile;
    for (int chunk = 0; chunk < job.chunks; ++chunk, stage ^= 1) {
      cuda::finish_copies();
      __syncthreads();
      const int next_chunk = chunk + 1 < job.chunks ? chunk + 1 : 0;
      const int next_row = first_row + (next_chunk == 0 ? tile_rows : 0);
      if (next_row < end) {
        // Queries of one or two chunks stay in the two stages.
        if (job.chunks > 2 || (first_row == begin && chunk == 0)) {
          fetch(job.query, first_query, tile_queries, queries, next_chunk, stages[stage ^ 1]);
        }
        fetch(job.train, next_row, tile_rows, end, next_chunk, stages[stage ^ 1] + rows_at);
      }
      tile.add_chunk(stages[stage], stages[stage] + rows_at);
    }

#pragma unroll
    for (int i = 0; i < 4; ++i) {
      typename Sums::Sum sums[16];
#pragma unroll
      for (int slot = 0; slot < 16; ++slot) {
        sums[slot] = tile.at(i, slot);
        if constexpr (work == Work::byte_products) {
          sums[slot] = (query_sums[i] - sums[slot]) + (row_sums[slot] - sums[slot]);
        }
      }
      if (job.sums != nullptr) {
        const int query = first_query + Sums::query_of(i);
        if (query >= queries) continue;
        float* to =
            job.sums + (set * job.query.count.most + query) * job.window + (first_row - job.begin);
#pragma unroll
        for (int slot = 0; slot < 16; slot += 2) {
          *reinterpret_cast<float2*>(to + Sums::row_of(slot)) = {
              static_cast<float>(sums[slot]), static_cast<float>(sums[slot + 1])};
        }
        continue;
      }
      if constexpr (Sums::on_bytes) {
        if (is_small && first_row + tile_rows <= end &&
            offer_best<Sums>(sums, first_row, job.norm, nearest[i])) {
          continue;
        }
      }
      // The sums move up, so that one copy of `offer` serves all without an index into registers.
#pragma unroll 1
      for (int slot = 0; slot < 16; slot += 4) {
#pragma unroll
        for (int j = 0; j < 4; ++j) {
          const int row = first_row + Sums::row_of(slot + j);
          if (row < end) nearest[i].offer(row, static_cast<float>(sums[j]), job.norm);
        }
#pragma unroll
        for (int j = 0; j < 12; ++j) sums[j] = sums[j + 4];
      }
    }
  }
  if (job.sums != nullptr) return;

#pragma unroll
  for (int i = 0; i < 4; ++i) {
    for (int step = 1; step <= 2; step *= 2) {
      const Neighbor first = __shfl_xor_sync(cuda::whole_warp, nearest[i].first, step);
      const Neighbor second = __shfl_xor_sync(cuda::whole_warp, nearest[i].second, step);
      nearest[i].take(first);
      nearest[i].take(second);
    }
  }
  // The four lanes that share four queries now merge one each. Whatever loses the first place is
  // offered to the second, so the order of the blocks does not matter.
  TwoNearest own;
#pragma unroll
  for (int i = 0; i < 4; ++i) {
    if (static_cast<int>(threadIdx.x % 4) == i) own = nearest[i];
  }
  const int query = first_query + Sums::query_of(threadIdx.x % 4);
  if (query >= queries) return;
  Neighbor* to = job.nearest + 2 * (set * job.query.count.most + query);
  const Neighbor loser = pixel::max(atomicMin(to, own.first), own.first);
  atomicMin(to + 1, pixel::min(loser, own.second));
}

}  // namespace pixloom::ops::matching
