// Dominant boxes on the GPU: each that is not left out meets all others, in no order.

#include "ops/detection/rivals.cuh"

namespace pixloom::ops::detection {
namespace {

// The boxes that are not left out, in any order.
template <class Real>
struct Entrants {
  struct Entry {
    Box<Real> box;
    uint64_t rank;
    int index;
  };
  BoxLists lists;
  Entry* entries;
  int* counts;
  uint8_t* mask;
};

template <class Real>
__global__ void __launch_bounds__(tile) enter_kernel(const __grid_constant__ Entrants<Real> all) {
  const BoxLists& lists = all.lists;
  const int list = grid_image();
  if (list >= lists.count) return;
  const int index = static_cast<int>(blockIdx.x) * tile + own_thread();
  const uint64_t rank = index < lists.length_of(list) ? lists.rank(list, index) : no_rank;
  if (index < lists.length) all.mask[list * lists.length + index] = rank != no_rank ? 1 : 0;
  const unsigned entering = __ballot_sync(whole_warp, rank != no_rank);
  int place = 0;
  if (own_lane() == 0 && entering != 0) place = atomicAdd(all.counts + list, __popc(entering));
  place = __shfl_sync(whole_warp, place, 0) + __popc(entering & earlier_lanes());
  if (rank == no_rank) return;
  all.entries[list * lists.length + place] = {lists.box<Real>(list, index), rank, index};
}

template <class Real>
__global__ void __launch_bounds__(tile) dominate_kernel(const __grid_constant__ Entrants<Real> all,
                                                        Overlap<Real> overlap, int helpers) {
  __shared__ Box<Real> others[slab];
  __shared__ uint64_t ranks[slab];
  const int list = grid_image();
  if (list >= all.lists.count) return;
  const int count = all.counts[list];
  const int first = static_cast<int>(blockIdx.x) / helpers * tile;
  if (first >= count) return;
  const auto* const entries = all.entries + list * all.lists.length;
  const auto& own = entries[pixel::min(first + own_thread(), count - 1)];
  const Box<Real> box = own.box;
  const uint64_t rank = own.rank;
  bool alive = true;
  for (int at = static_cast<int>(blockIdx.x) % helpers * slab; at < count; at += helpers * slab) {
    if (own_thread() < slab) {
      const auto& other = entries[pixel::min(at + own_thread(), count - 1)];
      others[own_thread()] = other.box;
      ranks[own_thread()] = other.rank;
    }
    __syncthreads();
#pragma unroll 1
    for (int some = 0; alive && some < slab; some += 16) {
      for (unsigned rivals = rivals_among<16>(box, others + some, overlap); rivals != 0;
           rivals &= rivals - 1) {
        const int i = some + __ffs(static_cast<int>(rivals)) - 1;
        if (ranks[i] < rank || (ranks[i] == rank && others[i].area > box.area)) alive = false;
      }
    }
    if (__syncthreads_or(alive) == 0) break;
  }
  if (!alive) all.mask[list * all.lists.length + own.index] = 0;
}

template <class Real>
void dominate(const BoxLists& lists, uint8_t* mask, Context& context) {
  const int64_t count = lists.count;
  const Entrants<Real> all{lists,
                           context.allocate<typename Entrants<Real>::Entry>(count * lists.length),
                           context.allocate<int>(count), mask};
  set_bytes(all.counts, 0, count * int64_t{sizeof(int)}, context.stream());
  const int tiles = pieces(lists.length, tile);
  enter_kernel<<<grid_of(tiles, count), tile, 0, context.stream()>>>(all);
  // Most tiles are empty if there is a least score.
  const int helpers = sharers(lists.length, count * pieces(tiles, 4), context);
  dominate_kernel<<<grid_of(int64_t{tiles} * helpers, count), tile, 0, context.stream()>>>(
      all, Overlap<Real>(lists.iou), helpers);
}

}  // namespace

void dominate_on_gpu(const BoxLists& lists, uint8_t* mask, Context& context) {
  (lists.has_wide_boxes() ? dominate<double> : dominate<float>)(lists, mask, context);
}

}  // namespace pixloom::ops::detection
