// connected_components on the GPU: pixels to bits, the forest, numbers for its roots, and labels.

#include "cuda/runtime.hpp"
#include "cuda/together.cuh"
#include "ops/each.cuh"
#include "ops/regions/readers.cuh"
#include "ops/regions/tally.cuh"

namespace pixloom::ops {
namespace regions {
namespace {

// The first `count` bits, which may be any number.
__device__ unsigned first_bits(int count) {
  return count >= 32 ? ~0U : count > 0 ? (1U << count) - 1 : 0;
}

template <class Reader>
__global__ void __launch_bounds__(tile_threads)
    pack_kernel(const __grid_constant__ Forest forest, const __grid_constant__ Labeling call) {
  const Sheet sheet(forest);
  if (!sheet.has_tile()) return;
  const Place at = sheet.place(threadIdx.x);
  const Setting setting = call.settings[sheet.index];
  const Reader reader(sheet.task.source, sheet, at);
  const int columns = sheet.task.source.width - at.x * 32;
  const unsigned pixels = reader.inside(setting.foreground) & first_bits(columns);
  if (at.is_inside) sheet.bits(on, at.word) = pixels;
  if (!call.by_value) return;

  const int last = call.connectivity == 4 ? up : call.connectivity == 6 ? behind : up_right;
#pragma unroll 1
  for (int plane = left; plane <= last; ++plane) {
    const bool is_behind = call.connectivity == 6 && plane == behind;
    const int dx = plane == up || is_behind ? 0 : plane == up_right ? 1 : -1;
    const int rows = is_behind ? sheet.height : plane == left ? 0 : 1;
    unsigned bits = call.has_thresholds ? reader.equal(dx, rows, &setting.inside)
                                        : reader.equal(dx, rows, nullptr);
    bits &= pixels & first_bits(columns - dx) & (dx < 0 && at.x == 0 ? ~1U : ~0U);
    if (is_behind ? at.z == 0 : at.y < rows) bits = 0;
    if (at.is_inside) sheet.bits(static_cast<Plane>(plane), at.word) = bits;
  }
}

// Gives each root its region's area. `keep` may have no tasks.
__global__ void __launch_bounds__(tile_threads)
    weigh_kernel(const __grid_constant__ Forest forest, const __grid_constant__ TaskList keep) {
  __shared__ PartTable table;
  const Sheet sheet(forest);
  if (!sheet.has_tile()) return;
  const Place at = sheet.place(threadIdx.x);
  const Segments own = at.is_inside ? sheet.segments(at.word) : Segments{};
  unsigned spared = 0;
  if (keep.count > 0 && own.pixels != 0) {
    spared = ByteReader(keep[sheet.index].source, sheet, at).inside({0, 0, true});
  }
  const auto sink = [&](unsigned key, const Part& part) {
    atomicAdd(forest.areas + sheet.slot(key), part.area());
  };
  Tally tally(table, sink);
  own.for_each([&](int rank, unsigned bits) {
    const unsigned key = root_of(sheet, key_of(at.word, rank)).key;
    tally.add(key, bits);
    if ((bits & spared) == 0) return;
    unsigned* const area = forest.areas + sheet.slot(key);
    if (*static_cast<volatile unsigned*>(area) < touches_keep) atomicOr(area, touches_keep);
  });
  tally.finish();
}

// The value of a tree. Its root's word is in a chunk of `tile_threads` words.
struct Verdict {
  // How many regions start before it in that chunk.
  unsigned number;
  unsigned first_bit;
  Mark mark;

  __device__ unsigned packed() const { return number << 7 | first_bit << 2 | mark; }
  __device__ static Verdict of(unsigned value) {
    return {value >> 7, value >> 2 & 31, static_cast<Mark>(value & 3)};
  }
};

// Gives each tree its verdict, and counts the regions of each chunk.
__global__ void __launch_bounds__(tile_threads)
    number_kernel(const __grid_constant__ Forest forest, const __grid_constant__ Labeling call,
                  unsigned* chunks) {
  const Sheet sheet(forest);
  if (blockIdx.x * tile_threads >= sheet.words) return;
  const int word = blockIdx.x * tile_threads + threadIdx.x;
  const Setting setting = call.settings[sheet.index];
  const auto mark_of = [&](unsigned key) {
    return call.removes ? setting.mark(forest.areas[sheet.slot(key)]) : unmarked;
  };
  const Segments own = word < sheet.words ? sheet.segments(word) : Segments{};
  unsigned roots = 0;
  unsigned count = 0;
  own.for_each([&](int rank, unsigned bits) {
    const unsigned key = key_of(word, rank);
    if (*sheet.entry(key) != key) return;
    roots |= bits & -bits;
    if (call.is_counted(mark_of(key))) ++count;
  });
  auto [number, total] = cuda::block_sums(count);
  if (threadIdx.x == 0) chunks[sheet.first / tile_threads + blockIdx.x] = total;
  for (; roots != 0; roots &= roots - 1) {
    const unsigned bit = __ffs(roots) - 1;
    const unsigned key = key_of(word, own.rank_at(bit));
    const Mark mark = mark_of(key);
    *sheet.entry(key) = Verdict{number, bit, mark}.packed();
    if (call.is_counted(mark)) ++number;
  }
}

// Turns an image's counts into the regions before each chunk.
__global__ void __launch_bounds__(tile_threads)
    count_kernel(const __grid_constant__ Forest forest, unsigned* chunks, unsigned* counts) {
  const Sheet sheet(forest);
  if (sheet.words == 0) return;
  chunks += sheet.first / tile_threads;
  const int count = (sheet.words + tile_threads - 1) / tile_threads;
  unsigned sum = 0;
  for (int base = 0; base < count; base += tile_threads) {
    const int i = base + threadIdx.x;
    const auto [before, total] = cuda::block_sums(i < count ? chunks[i] : 0);
    if (i < count) chunks[i] = sum + before;
    sum += total;
  }
  if (threadIdx.x == 0) counts[sheet.index] = sum;
}

__device__ void add_to(Record& record, int axis, unsigned long long sum, unsigned least,
                       unsigned most) {
  atomicAdd(&record.sums[axis], sum);
  atomicMax(&record.not_least[axis], ~least);
  atomicMax(&record.most[axis], most);
}

// Between the labels of two ranks, so that those of four neighbouring words share no bank.
constexpr int rank_step = tile_threads + 4;

// Writes the 32 words of a warp, `n` pixels to a lane. `labels` is that of the warp's first word.
template <int n>
__device__ void write_labels(const Sheet& sheet, const Place& corner, Segments own,
                             const unsigned* labels, unsigned background) {
  const Picture& target = sheet.task.target;
  const int lane = threadIdx.x % 32;
  const int bit = lane * n % 32;
#pragma unroll 4
  for (int first = 0; first < 32; first += n) {
    const int word = first + lane * n / 32;
    const Segments segments{__shfl_sync(cuda::whole_warp, own.pixels, word),
                            __shfl_sync(cuda::whole_warp, own.starts, word)};
    const int x = (corner.x + word % tile_words) * 32 + bit;
    const int y = corner.y + word / tile_words;
    if (x >= target.width || y >= sheet.height) continue;
    const auto label = [&](int i) {
      if ((segments.pixels >> (bit + i) & 1) == 0) return background;
      return labels[segments.rank_at(bit + i) * rank_step + word];
    };
    unsigned* const to = target.line<unsigned>(corner.z * sheet.height + y) + x;
    if constexpr (n == 4) {
      *reinterpret_cast<uint4*>(to) = make_uint4(label(0), label(1), label(2), label(3));
    } else {
      *to = label(0);
    }
  }
}

__global__ void __launch_bounds__(tile_threads, cuda::resident(5, tile_threads))
    paint_kernel(const __grid_constant__ Forest forest, const __grid_constant__ Labeling call,
                 const unsigned* chunks) {
  extern __shared__ unsigned labels[];
  __shared__ PartTable table;
  const Sheet sheet(forest);
  if (!sheet.has_tile()) return;
  const int thread = threadIdx.x;
  const Place at = sheet.place(thread);
  const Setting setting = call.settings[sheet.index];
  const Picture& target = sheet.task.target;
  Record* const records = call.records + std::int64_t{sheet.index} * call.capacity;
  const auto sink = [&](unsigned number, const Part& part) {
    Record& record = records[number];
    const unsigned long long area = part.area();
    const unsigned x = at.x / tile_words * tile_words * 32;
    const unsigned y = at.y / tile_rows * tile_rows;
    atomicAdd(&record.area, part.area());
    add_to(record, 0, area * x + part.sum_x, x + ~part.not_least_x, x + part.most_x);
    add_to(record, 1, area * y + part.sum_y(), y + __ffs(part.rows) - 1, y + 31 - __clz(part.rows));
    if (call.connectivity == 6) add_to(record, 2, area * at.z, at.z, at.z);
  };
  const Segments own = at.is_inside ? sheet.segments(at.word) : Segments{};
  Tally tally(table, sink);
  own.for_each([&](int rank, unsigned bits) {
    const unsigned key = key_of(at.word, rank);
    const Root root = root_of(sheet, key);
    const Verdict verdict = Verdict::of(root.entry);
    const unsigned word = word_in(root.key);
    const unsigned number = chunks[(sheet.first + word) / tile_threads] + verdict.number;
    unsigned label = setting.sequential_label(number);
    if (!call.sequential) {
      const unsigned index = word / sheet.pitch * target.width + word % sheet.pitch * 32;
      label = setting.place_label(index + verdict.first_bit, target.width * target.height);
    }
    labels[rank * rank_step + thread] = verdict.mark == removed ? setting.background_label : label;
    if (number >= call.capacity || !call.is_counted(verdict.mark)) return;
    tally.add(number, bits);
    if (root.key != key) return;
    records[number].label = label;
    records[number].mark = verdict.mark;
  });
  __syncwarp();

  const int lane = thread % 32;
  const Place corner{at.x - lane % tile_words, at.y - lane / tile_words, at.z};
  if ((cuda::low_bits(target.data) | target.row) % 16 == 0) {
    write_labels<4>(sheet, corner, own, labels + thread - lane, setting.background_label);
  } else {
    write_labels<1>(sheet, corner, own, labels + thread - lane, setting.background_label);
  }
  if (call.capacity > 0) tally.finish();
}

}  // namespace

void label_on_gpu(const Labeling& call, std::span<const Task> tasks, std::span<const Task> keep,
                  Context& context) {
  const cudaStream_t stream = context.stream();
  Forest forest = plant(tasks, call.connectivity, call.depth, call.by_value, context);
  if (call.removes) forest.areas = context.allocate<unsigned>(forest.words * forest.slots);
  unsigned* const chunks = context.allocate<unsigned>(forest.words / tile_threads);
  const TaskList masks = keep.empty() ? TaskList{} : context.list(keep);
  if (call.capacity > 0) {
    cuda::set_bytes(call.records, 0, tasks.size() * call.capacity * sizeof(Record), stream);
  }

  const dim3 tiles = forest.tile_grid();
  const auto pack = call.size == 1   ? pack_kernel<ByteReader>
                    : call.size == 2 ? pack_kernel<WideReader<std::uint16_t>>
                    : call.size == 4 ? pack_kernel<WideReader<std::uint32_t>>
                                     : pack_kernel<WideReader<std::uint64_t>>;
  pack<<<tiles, tile_threads, 0, stream>>>(forest, call);
  grow(forest, stream);
  if (call.removes) weigh_kernel<<<tiles, tile_threads, 0, stream>>>(forest, masks);
  number_kernel<<<forest.word_grid(), tile_threads, 0, stream>>>(forest, call, chunks);
  const dim3 images = cuda::grid_of(1, forest.tasks.count);
  count_kernel<<<images, tile_threads, 0, stream>>>(forest, chunks, call.counts);
  const int shared = forest.slots * rank_step * sizeof(unsigned);
  paint_kernel<<<tiles, tile_threads, shared, stream>>>(forest, call, chunks);
}

}  // namespace regions

PIXLOOM_FOR_EACH(regions::Fill<regions::MakeSetting>);
PIXLOOM_FOR_EACH(regions::Report);

}  // namespace pixloom::ops
