// The least rectangle on the GPU, with a block for each set. The hull grows as in Quickhull, but at
// all edges at once: each takes in the farthest point beyond it, and the points that are then
// inside are dropped. After that each thread tries the rectangles on some edges.

#include <algorithm>
#include <bit>

#include "cuda/runtime.hpp"
#include "cuda/together.cuh"
#include "ops/detection/hull.hpp"

namespace pixloom::ops::detection {
namespace {

using namespace cuda;
using std::int64_t;
using Word = unsigned long long;

// Arrays with an entry for each point, of which a set uses as many as it has.
struct Room {
  static constexpr int words = 6;

  __device__ Room(Word* all, int64_t first, int length)
      : points(reinterpret_cast<Spot*>(all + first * words)),
        hull(points + length),
        next_hull(hull + length),
        distances(reinterpret_cast<Word*>(next_hull + length)),
        apexes(distances + length),
        edges(reinterpret_cast<int*>(apexes + length)),
        moved(edges + length) {}

  // The points that are still outside. A thread has every `block_threads()`th place to itself.
  Spot* points;
  Spot* hull;
  Spot* next_hull;
  // For each edge, how far its farthest points are, and the greatest key among them.
  Word* distances;
  Word* apexes;
  // The edge that each point is beyond.
  int* edges;
  // Each edge's place in the next hull.
  int* moved;
};

__device__ Bounds bounds_of(const PointSets::Set& set) {
  Bounds own;
  for (int i = own_thread(); i < set.length; i += block_threads()) {
    const auto x = set.points.get<double>(0, i, 0);
    const auto y = set.points.get<double>(0, i, 1);
    if (is_usable(x, y)) own.add({x, y, x, y});
  }
  return {block_min(own.left), block_min(own.top), -block_min(-own.right), -block_min(-own.bottom)};
}

// Assigns each of the thread's points, up to `end`, to the edge `parent(old edge)` or the one after
// it, or drops it. Raises the edges' distances, and returns the new end.
template <class Parent>
__device__ int assign(const Room& room, const Hull& hull, int end, const Parent& parent) {
  int kept = own_thread();
  int last_edge = 0;
  int64_t farthest = 0;
  for (int i = own_thread(); i < end; i += block_threads()) {
    const Spot point = room.points[i];
    int edge = parent(i);
    int64_t distance = beyond(hull[edge], hull[edge + 1], point);
    if (distance <= 0) {
      ++edge;
      distance = beyond(hull[edge], hull[edge + 1], point);
    }
    if (distance <= 0) continue;
    room.points[kept] = point;
    room.edges[kept] = edge;
    kept += block_threads();
    if (edge != last_edge && farthest > 0) {
      atomicMax(room.distances + last_edge, static_cast<Word>(farthest));
      farthest = 0;
    }
    last_edge = edge;
    farthest = pixel::max(farthest, distance);
  }
  if (farthest > 0) atomicMax(room.distances + last_edge, static_cast<Word>(farthest));
  return kept;
}

// Starts from the hull of `first` and `last`, which differ.
__device__ Hull grow_hull(Room& room, int end, Spot first, Spot last) {
  if (own_thread() < 2) {
    room.hull[own_thread()] = own_thread() == 0 ? first : last;
    room.distances[own_thread()] = 0;
    room.apexes[own_thread()] = 0;
  }
  __syncthreads();
  Hull hull{room.hull, 2};
  end = assign(room, hull, end, [](int) { return 0; });
  while (__syncthreads_or(end > own_thread()) != 0) {
    for (int i = own_thread(); i < end; i += block_threads()) {
      const int edge = room.edges[i];
      const Spot point = room.points[i];
      if (static_cast<Word>(beyond(hull[edge], hull[edge + 1], point)) == room.distances[edge]) {
        atomicMax(room.apexes + edge, static_cast<Word>(point.key()));
      }
    }
    __syncthreads();
    int count = 0;
    for (int start = 0; start < hull.count; start += block_threads()) {
      const int edge = start + own_thread();
      const int vertices = edge >= hull.count ? 0 : room.distances[edge] == 0 ? 1 : 2;
      const auto sums = block_sums(vertices);
      const int place = count + sums.before;
      if (vertices > 0) {
        room.moved[edge] = place;
        room.next_hull[place] = hull[edge];
      }
      if (vertices > 1) room.next_hull[place + 1] = Spot::of(room.apexes[edge]);
      count += sums.total;
    }
    __syncthreads();
    for (int i = own_thread(); i < count; i += block_threads()) {
      room.distances[i] = 0;
      room.apexes[i] = 0;
    }
    hull = {room.next_hull, count};
    room.next_hull = room.hull;
    room.hull = const_cast<Spot*>(hull.vertices);
    __syncthreads();
    end = assign(room, hull, end, [&](int i) { return room.moved[room.edges[i]]; });
  }
  return hull;
}

// With offsets, sets take their room from `used`: bad offsets can make them overlap.
__global__ void __launch_bounds__(max_threads)
    rect_kernel(const __grid_constant__ PointSets sets, Word* words, Word* used) {
  __shared__ int64_t first_point;
  const auto index = static_cast<int>(blockIdx.x);
  const PointSets::Set set = sets[index];
  if (own_thread() == 0) {
    first_point = used == nullptr ? int64_t{index} * sets.length
                                  : static_cast<int64_t>(atomicAdd(used, Word(set.length)));
  }
  __syncthreads();
  const bool has_room = used == nullptr || first_point + set.length <= sets.length;
  const Bounds bounds = has_room ? bounds_of(set) : Bounds{};
  if (bounds.empty()) {
    if (own_thread() == 0) sets.write_empty(index);
    return;
  }

  const Grid grid(bounds);
  Room room(words, first_point, set.length);
  int end = own_thread();
  Word least = ~Word{0};
  Word greatest = 0;
  for (int i = own_thread(); i < set.length; i += block_threads()) {
    const auto x = set.points.get<double>(0, i, 0);
    const auto y = set.points.get<double>(0, i, 1);
    if (!is_usable(x, y)) continue;
    const Spot point = grid(x, y);
    room.points[end] = point;
    end += block_threads();
    least = pixel::min<Word>(least, point.key());
    greatest = pixel::max<Word>(greatest, point.key());
  }
  least = block_min(least);
  greatest = ~block_min(~greatest);
  if (least == greatest) {
    if (own_thread() == 0) sets.write(index, {}, grid);
    return;
  }

  const Hull hull = grow_hull(room, end, Spot::of(least), Spot::of(greatest));
  Calipers best;
  double best_area = DBL_MAX;
  int best_edge = INT32_MAX;
  for (int i = own_thread(); i < hull.count; i += block_threads()) {
    const Calipers one(hull, i, hull.farthest(i, 1), hull.farthest(i, 2), hull.farthest(i, 3));
    if (const double area = one.area(); area < best_area) {
      best = one;
      best_area = area;
      best_edge = i;
    }
  }
  const bool is_least = block_min(best_area) == best_area;
  if (block_min(is_least ? best_edge : INT32_MAX) == best_edge) sets.write(index, best, grid);
}

}  // namespace

void fit_rects_on_gpu(const PointSets& sets, Context& context) {
  const bool is_ragged = sets.offsets.data != nullptr;
  const int64_t points = is_ragged ? sets.length : int64_t{sets.count} * sets.length;
  Word* const words = context.allocate<Word>(points * Room::words + 1);
  Word* const used = is_ragged ? words + points * Room::words : nullptr;
  if (is_ragged) set_bytes(used, 0, sizeof *used, context.stream());
  // Some 8 points for a thread, and fewer while that leaves the GPU idle. Ragged sets get more
  // threads, since the longest decides.
  const int64_t mean = points / sets.count;
  const int64_t spare = int64_t{multiprocessors(context.work().device())} * 512 / sets.count;
  const int64_t wanted =
      std::max(mean / 8, is_ragged ? std::min(spare, points) : std::min(spare, mean));
  const auto threads =
      std::bit_floor(static_cast<unsigned>(std::clamp<int64_t>(wanted, +warp_size, +max_threads)));
  rect_kernel<<<sets.count, threads, 0, context.stream()>>>(sets, words, used);
}

}  // namespace pixloom::ops::detection
