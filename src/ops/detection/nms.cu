// Suppression on the GPU. Greedy suppression takes the boxes in order, a chunk at a time: each is
// tested against all that were kept so far, and then the chunk is settled warp by warp. No table of
// all pairs is made.
//
// If few may be kept, one block does all that for a list, in one launch. Otherwise each chunk takes
// two: the whole GPU tests the pairs, and one block settles them.

#include <bit>

#include "ops/detection/selection.cuh"
#include "ops/each.cuh"
#include "ops/sort.hpp"

namespace pixloom::ops::detection {
namespace {

// The lanes that stay, of those `alive`, if each falls to any of its earlier `rivals` that stays.
// Each turn decides at least one more lane.
__device__ unsigned settle_warp(bool alive, unsigned rivals) {
  rivals &= earlier_lanes();
  unsigned stay = __ballot_sync(whole_warp, alive);
  for (unsigned before = 0; stay != before;) {
    before = stay;
    stay = __ballot_sync(whole_warp, alive && (rivals & before) == 0);
  }
  return stay;
}

// ---- The order of the boxes, by one sort of all lists

// Each list's boxes, best first.
struct Order {
  // A box's place among those of all lists, with its bits flipped if it is left out.
  const int32_t* places = nullptr;
  int length = 0;

  // Negative past the last.
  __device__ int operator()(int list, int position) const {
    if (position >= length) return -1;
    const int place = places[list * length + position];
    return place < 0 ? -1 : place - list * length;
  }
};

struct MakeKeys {
  BoxLists lists;
  Pairs pairs;
  // Wide ranks leave no room for the list's number, which is then the key of a second sort.
  bool second;

  __device__ void operator()(int64_t at) const {
    if (second) {
      const int place = pairs.values[at];
      pairs.keys[at] = (place < 0 ? ~place : place) / lists.length;
      return;
    }
    const auto place = static_cast<int>(at);
    const int list = place / lists.length;
    const int index = place % lists.length;
    const uint64_t rank = index < lists.length_of(list) ? lists.rank(list, index) : no_rank;
    pairs.keys[at] =
        lists.has_wide_scores() ? rank : static_cast<uint64_t>(list) << 32 | (rank & 0xffffffff);
    pairs.values[at] = rank == no_rank ? ~place : place;
  }
};

Order sort_lists(const BoxLists& lists, Context& context) {
  const int all = lists.count * lists.length;
  const int list_bits = std::bit_width(static_cast<unsigned>(lists.count - 1));
  Pairs pairs{context.allocate<uint64_t>(all), context.allocate<int32_t>(all)};
  for_each_on_gpu(all, MakeKeys{lists, pairs, false}, context.stream());
  pairs = sort_on_gpu(pairs, all, lists.has_wide_scores() ? 64 : 32 + list_bits, context);
  if (lists.has_wide_scores() && list_bits > 0) {
    for_each_on_gpu(all, MakeKeys{lists, pairs, true}, context.stream());
    pairs = sort_on_gpu(pairs, all, list_bits, context);
  }
  return {pairs.values, lists.length};
}

// ---- One block for a list

// The earlier lanes whose boxes compete with this one's.
__device__ unsigned rivals_in_warp(const Box<float>& box, const Overlap<float>& overlap) {
  unsigned rivals = 0;
#pragma unroll 4
  for (int lane = 0; lane < warp_size; ++lane) {
    const auto from = [&](float value) { return __shfl_sync(whole_warp, value, lane); };
    const Box<float> other{from(box.x1), from(box.y1),   from(box.x2),
                           from(box.y2), from(box.area), box.label};
    if (overlap.is_likely(box, other) && lane < own_lane() && overlap(box, other)) {
      rivals |= 1U << lane;
    }
  }
  return rivals & __match_any_sync(whole_warp, static_cast<unsigned long long>(box.label));
}

// The block is a power of two. At most a chunk of boxes can be kept.
__global__ void __launch_bounds__(chunk, 1)
    list_kernel(const __grid_constant__ BoxLists lists, Order order, Overlap<float> overlap,
                Kept kept) {
  __shared__ Box<float> winners[chunk];
  __shared__ int totals[warp_size];
  const auto list = static_cast<int>(blockIdx.x);
  int64_t* const indices = kept.indices + int64_t{list} * kept.width;
  Selection selection(lists, list);
  int total = 0;
  for (int start = 0; total < kept.width; start += block_threads()) {
    const int index =
        order.places != nullptr ? order(list, start + own_thread()) : selection.next();
    bool alive = index >= 0;
    const int warps = pieces(__syncthreads_count(alive), warp_size);
    if (warps == 0) break;
    const Box<float> box = alive ? lists.box<float>(list, index) : Box<float>{};
    int tested = 0;
    const auto meet_winners = [&] {
      for (; alive && tested < total; tested += 8) {
        alive = rivals_among<8>(box, winners + tested, overlap, total - tested) == 0;
      }
      tested = total;
    };
    meet_winners();
    const unsigned rivals = __any_sync(whole_warp, alive) ? rivals_in_warp(box, overlap) : 0;
    for (int warp = 0; warp < warps && total < kept.width; ++warp) {
      meet_winners();
      if (warp == own_warp()) {
        const unsigned stay = settle_warp(alive, rivals);
        const int place = total + __popc(stay & earlier_lanes());
        if ((stay >> own_lane() & 1) != 0 && place < kept.width) {
          winners[place] = box;
          indices[place] = index;
        }
        if (own_lane() == 0) totals[warp] = pixel::min(total + __popc(stay), kept.width);
        alive = false;
      }
      __syncthreads();
      total = totals[warp];
    }
  }
  for (int i = total + own_thread(); i < kept.width; i += block_threads()) indices[i] = -1;
  if (own_thread() == 0) kept.counts[list] = total;
}

// ---- The whole GPU for each chunk

template <class Real>
struct Rounds {
  BoxLists lists;
  Order order;
  Overlap<Real> overlap;
  Kept kept;
  // A chunk, or less for short lists: whole warps.
  int size;
  // The most winners of a list.
  int room;
  // For each list: the boxes kept so far; whether each of the chunk falls to one of them; and for
  // each warp of the chunk and each box of it, the lanes that compete with the box.
  Box<Real>* winners;
  uint8_t* fallen;
  unsigned* rivals;

  __device__ bool is_done(int list, int start) const {
    return list >= lists.count || kept.counts[list] >= room || order(list, start) < 0;
  }
  __device__ unsigned& rivals_of(int list, int warp, int box) const {
    return rivals[(int64_t{list} * (size / warp_size) + warp) * size + box];
  }
  __device__ Box<Real> box(int list, int index) const {
    return index < 0 ? Box<Real>{} : lists.box<Real>(list, index);
  }
};

// Each tile of the chunk has a block for each slab of the chunk, and `helpers` for the winners.
template <class Real>
__global__ void __launch_bounds__(tile)
    test_kernel(const __grid_constant__ Rounds<Real> rounds, int start, int helpers) {
  __shared__ Box<Real> others[slab];
  const int list = grid_image();
  const int tiles = pieces(rounds.size, tile);
  const int first = static_cast<int>(blockIdx.x) % tiles * tile;
  const int job = static_cast<int>(blockIdx.x) / tiles;
  if (rounds.is_done(list, start + first)) return;
  const int total = rounds.kept.counts[list];
  const int from = (job < helpers ? job : job - helpers) * slab;
  if (from >= (job < helpers ? total : first + tile)) return;
  const int own = first + own_thread();
  const int index = own < rounds.size ? rounds.order(list, start + own) : -1;
  const Box<Real> box = rounds.box(list, index);
  const Overlap<Real> overlap = rounds.overlap;

  if (job >= helpers) {
    if (own_thread() < slab) {
      others[own_thread()] = rounds.box(list, rounds.order(list, start + from + own_thread()));
    }
    __syncthreads();
    for (int at = 0; index >= 0 && at < slab && from + at <= own; at += warp_size) {
      rounds.rivals_of(list, (from + at) / warp_size, own) =
          rivals_among<warp_size>(box, others + at, overlap);
    }
    return;
  }
  const Box<Real>* const winners = rounds.winners + int64_t{list} * rounds.room;
  bool alive = index >= 0;
  for (int at = from; at < total; at += helpers * slab) {
    if (own_thread() < slab) {
      others[own_thread()] = at + own_thread() < total ? winners[at + own_thread()] : Box<Real>{};
    }
    __syncthreads();
#pragma unroll 1
    for (int i = 0; alive && i < slab; i += 16) {
      alive = rivals_among<16>(box, others + i, overlap) == 0;
    }
    __syncthreads();
  }
  if (index >= 0 && !alive) rounds.fallen[int64_t{list} * rounds.size + own] = 1;
}

// Has a thread for each box of the chunk.
template <class Real>
__global__ void __launch_bounds__(chunk, 1)
    settle_kernel(const __grid_constant__ Rounds<Real> rounds, int start) {
  __shared__ unsigned stays[warp_size];
  const auto list = static_cast<int>(blockIdx.x);
  if (rounds.is_done(list, start)) return;
  const int index = rounds.order(list, start + own_thread());
  const int before = rounds.kept.counts[list];
  uint8_t& fallen = rounds.fallen[int64_t{list} * rounds.size + own_thread()];
  bool alive = index >= 0 && fallen == 0;
  fallen = 0;
  const unsigned own_rivals = alive ? rounds.rivals_of(list, own_warp(), own_thread()) : 0;
  unsigned rivals[warp_size];
#pragma unroll
  for (int warp = 0; warp < warp_size; ++warp) {
    rivals[warp] = alive && warp < own_warp() ? rounds.rivals_of(list, warp, own_thread()) : 0;
  }
#pragma unroll
  for (int warp = 0; warp < warp_size; ++warp) {
    if (warp >= block_threads() / warp_size) break;
    if (warp == own_warp()) {
      const unsigned stay = settle_warp(alive, own_rivals);
      alive = (stay >> own_lane() & 1) != 0;
      if (own_lane() == 0) stays[warp] = stay;
    }
    __syncthreads();
    if ((rivals[warp] & stays[warp]) != 0) alive = false;
  }
  const auto sums = block_sums(alive ? 1 : 0);
  if (const int place = before + sums.before; alive && place < rounds.room) {
    rounds.winners[int64_t{list} * rounds.room + place] = rounds.box(list, index);
    rounds.kept.indices[int64_t{list} * rounds.kept.width + place] = index;
  }
  if (own_thread() == 0) rounds.kept.counts[list] = pixel::min(before + sums.total, rounds.room);
}

template <class Real>
void suppress_in_rounds(const BoxLists& lists, const Kept& kept, Context& context) {
  const int64_t count = lists.count;
  const int size = std::min(chunk, pieces(lists.length, warp_size) * warp_size);
  const int room = std::min(kept.width, lists.length);
  const Rounds<Real> rounds{lists,
                            sort_lists(lists, context),
                            Overlap<Real>(lists.iou),
                            kept,
                            size,
                            room,
                            context.allocate<Box<Real>>(count * room),
                            context.allocate<uint8_t>(count * size),
                            context.allocate<unsigned>(count * size * (size / warp_size))};
  set_bytes(kept.indices, 0xff, count * kept.width * int64_t{sizeof(int64_t)}, context.stream());
  set_bytes(kept.counts, 0, count * int64_t{sizeof(int32_t)}, context.stream());
  set_bytes(rounds.fallen, 0, count * size, context.stream());
  const int tiles = pieces(size, tile);
  for (int start = 0; start < lists.length; start += size) {
    const int helpers = sharers(std::min(start, room), count * tiles, context);
    const dim3 grid = grid_of(tiles * (helpers + pieces(size, slab)), count);
    test_kernel<<<grid, tile, 0, context.stream()>>>(rounds, start, helpers);
    settle_kernel<<<lists.count, size, 0, context.stream()>>>(rounds, start);
  }
}

}  // namespace

void suppress_on_gpu(const BoxLists& lists, const Kept& kept, Context& context) {
  const int room = std::min(kept.width, lists.length);
  if (room > 0 && lists.has_wide_boxes()) return suppress_in_rounds<double>(lists, kept, context);
  if (room > chunk) return suppress_in_rounds<float>(lists, kept, context);
  const bool sorts = room > 0 && (lists.has_wide_scores() || lists.length > max_selected_length);
  const Order order = sorts ? sort_lists(lists, context) : Order{};
  const unsigned threads = std::bit_ceil<unsigned>(std::clamp(lists.length, +warp_size, +chunk));
  list_kernel<<<lists.count, threads, 0, context.stream()>>>(lists, order,
                                                             Overlap<float>(lists.iou), kept);
}

}  // namespace pixloom::ops::detection
