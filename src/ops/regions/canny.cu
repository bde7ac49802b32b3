// Canny's edges on the GPU. The peaks of the gradient become a forest in which the strong ones are
// anchors, so the number of launches does not depend on how long an edge is.

#include <algorithm>

#include "ops/each.cuh"
#include "ops/regions/canny.hpp"
#include "ops/regions/forest.cuh"

namespace pixloom::ops {
namespace regions {
namespace {

// A block finds the peaks of a patch. For that it needs the gradients of one more row above and
// below, and of one more group of 4 pixels on each side. A thread has a strip of groups.
constexpr int patch_width = 128;
constexpr int patch_height = 40;
constexpr int patch_threads = 256;
constexpr int groups = patch_width / 4 + 2;
constexpr int strip_rows = 6;
constexpr int gradient_rows = patch_height + 2;
constexpr int strips = gradient_rows / strip_rows;
static_assert(strips * strip_rows == gradient_rows && strips * groups <= patch_threads);
// The source has one more group again.
constexpr int source_words = groups + 2;

__device__ unsigned load_unaligned(const std::uint8_t* from) {
  const unsigned skew = cuda::low_bits(from) % 4;
  const unsigned* const word = cuda::word_of(from);
  return __funnelshift_r(__ldg(word), skew != 0 ? __ldg(word + 1) : 0, 8 * skew);
}

// Fills a plane for each channel with bytes less 128, which `__dp4a` takes with signed weights.
template <int rows>
__device__ void load_patch(const Picture& source, int channels, int left, int top, unsigned* to) {
  constexpr int plane = rows * source_words;
  constexpr unsigned signs = 0x80808080;
  for (int i = threadIdx.x; i < plane; i += patch_threads) {
    const int x = left + i % source_words * 4;
    const std::uint8_t* const line =
        source.line(pixel::clamp(top + i / source_words, 0, source.height - 1));
    const bool is_whole = x >= 0 && x + 4 <= source.width;
    if (is_whole && channels == 1) {
      to[i] = load_unaligned(line + x) ^ signs;
    } else if (is_whole && channels == 3) {
      unsigned words[3];
#pragma unroll
      for (int k = 0; k < 3; ++k) words[k] = load_unaligned(line + 3 * x + 4 * k);
      cuda::separate(words);
#pragma unroll
      for (int c = 0; c < 3; ++c) to[c * plane + i] = words[c] ^ signs;
    } else {
      for (int c = 0; c < channels; ++c) {
        unsigned word = 0;
#pragma unroll
        for (int k = 0; k < 4; ++k) {
          const unsigned byte = line[pixel::clamp(x + k, 0, source.width - 1) * channels + c];
          word |= byte << 8 * k;
        }
        to[c * plane + i] = word ^ signs;
      }
    }
  }
}

template <int size>
struct Weights {
  int smooth[8]{};
  int slope[8]{};
  // The same as bytes.
  unsigned smooth_words[2]{};
  unsigned slope_words[2]{};

  constexpr Weights() {
    for (int i = 0; i < size; ++i) {
      smooth[i] = smooth_weight(size, i);
      slope[i] = slope_weight(size, i);
      smooth_words[i / 4] |= (smooth[i] & 255U) << i % 4 * 8;
      slope_words[i / 4] |= (slope[i] & 255U) << i % 4 * 8;
    }
  }
};

// The magnitude times 4, plus the way to the neighbours that it must exceed: 0 is horizontal, and
// 1 to 3 are down and to the left, down, and down and to the right.
template <int size>
__device__ int gradient_of(int dx, int dy, bool is_l2) {
  if constexpr (size == 7) {  // in sixteenths, with ties to even
    dx = (dx + 7 + (dx >> 4 & 1)) >> 4;
    dy = (dy + 7 + (dy >> 4 & 1)) >> 4;
  }
  const int across = abs(dx);
  const int down = abs(dy);
  const int flat = across * tangent >> 15;
  const int way = down <= flat ? 0 : down > flat + 2 * across ? 2 : (dx ^ dy) < 0 ? 1 : 3;
  return (is_l2 ? dx * dx + dy * dy : across + down) * 4 + way;
}

// Raises `best` to the gradients of one channel's strip. `from` is the word left of its first row.
template <int size>
__device__ void add_strip(const unsigned* from, bool is_l2, int (&best)[strip_rows][4]) {
  constexpr Weights<size> weights;
  int smooth[strip_rows + size - 1][4];
  int slope[strip_rows + size - 1][4];
#pragma unroll
  for (int y = 0; y < strip_rows + size - 1; ++y) {
    const unsigned* const row = from + y * source_words;
    const unsigned words[4] = {row[0], row[1], row[2], 0};
#pragma unroll
    for (int x = 0; x < 4; ++x) {
      smooth[y][x] = slope[y][x] = 0;
#pragma unroll
      for (int part = 0; part <= size / 4; ++part) {
        const int byte = 4 + x - size / 2 + 4 * part;
        const int taps = __funnelshift_r(words[byte / 4], words[byte / 4 + 1], byte % 4 * 8);
        smooth[y][x] = __dp4a(taps, static_cast<int>(weights.smooth_words[part]), smooth[y][x]);
        slope[y][x] = __dp4a(taps, static_cast<int>(weights.slope_words[part]), slope[y][x]);
      }
      const int first = y - (size - 1);
      if (first < 0) continue;
      int dx = 0;
      int dy = 0;
#pragma unroll
      for (int i = 0; i < size; ++i) {
        dx += weights.smooth[i] * slope[first + i][x];
        dy += weights.slope[i] * smooth[first + i][x];
      }
      const int gradient = gradient_of<size>(dx, dy, is_l2);
      if (gradient > (best[first][x] | 3)) best[first][x] = gradient;
    }
  }
}

template <int size>
__global__ void __launch_bounds__(patch_threads, size == 3 ? 4 : 2)
    peak_kernel(const __grid_constant__ Forest forest, const __grid_constant__ Edging call) {
  constexpr int source_rows = gradient_rows + size - 1;
  constexpr int plane = source_rows * source_words;
  constexpr int gradient_step = 4 * groups;
  // First the source, then the gradients.
  __shared__ uint4 memory[plane];
  static_assert(plane >= gradient_rows * groups);
  const Sheet sheet(forest);
  if (sheet.words == 0) return;
  const Picture& source = sheet.task.source;
  const int across = (source.width + patch_width - 1) / patch_width;
  const int left = blockIdx.x % across * patch_width;
  const int top = blockIdx.x / across * patch_height;
  if (top >= source.height) return;
  auto* const planes = reinterpret_cast<unsigned*>(memory);
  load_patch<source_rows>(source, call.channels, left - 8, top - 1 - size / 2, planes);
  __syncthreads();

  const int group = threadIdx.x % groups;
  const int first_row = threadIdx.x / groups * strip_rows;
  const bool has_strip = first_row < gradient_rows;
  int best[strip_rows][4] = {};
#pragma unroll 1
  for (int c = 0; has_strip && c < call.channels; ++c) {
    add_strip<size>(planes + c * plane + first_row * source_words + group, call.is_l2, best);
  }
  __syncthreads();
#pragma unroll
  for (int i = 0; i < strip_rows; ++i) {
    const unsigned y = top - 1 + first_row + i;
    const auto inside = [&](int k) -> unsigned {
      const unsigned x = left - 4 + 4 * group + k;
      return x < source.width && y < source.height ? best[i][k] : 0;
    };
    if (!has_strip) break;
    memory[(first_row + i) * groups + group] =
        make_uint4(inside(0), inside(1), inside(2), inside(3));
  }
  __syncthreads();

  // A warp has five rows of four words, and a lane keeps the bits of one of those.
  constexpr int words = patch_width / 32;
  constexpr int rows = patch_height / (patch_threads / 32);
  const Levels levels = call.levels[sheet.task.image];
  const int lane = threadIdx.x % 32;
  const int row = threadIdx.x / 32 * rows;
  const int* const first = reinterpret_cast<int*>(memory) + (row + 1) * gradient_step + 4 + lane;
  unsigned peaks = 0;
  unsigned strong = 0;
#pragma unroll
  for (int i = 0; i < rows * words; ++i) {
    const int* const own = first + i / words * gradient_step + i % words * 32;
    const int way = *own & 3;
    const int magnitude = *own >> 2;
    const int step = way == 0 ? 1 : gradient_step - 2 + way;
    // A tie with the later neighbour is a peak, but not along a diagonal.
    const bool is_peak =
        magnitude > max(levels.low, own[-step] >> 2) && magnitude >= (own[step] >> 2) + (way & 1);
    const unsigned all = __ballot_sync(cuda::whole_warp, is_peak);
    const unsigned high = __ballot_sync(cuda::whole_warp, magnitude > levels.high);
    if (lane == i) {
      peaks = all;
      strong = all & high;
    }
  }
  const int x = left / 32 + lane % words;
  const int y = top + row + lane / words;
  if (lane >= rows * words || x >= sheet.pitch || y >= source.height) return;
  sheet.bits(on, y * sheet.pitch + x) = peaks;
  sheet.bits(marked, y * sheet.pitch + x) = strong;
}

// A thread writes half a word.
__global__ void __launch_bounds__(2 * tile_threads)
    edge_kernel(const __grid_constant__ Forest forest) {
  const Sheet sheet(forest);
  const int word = blockIdx.x * tile_threads + threadIdx.x / 2;
  if (word >= sheet.words) return;
  const int shift = threadIdx.x % 2 * 16;
  const unsigned strong = sheet.bits(marked, word);
  unsigned edges = 0;
  sheet.segments(word).for_each([&](int rank, unsigned bits) {
    if ((bits >> shift & 0xffff) == 0) return;
    if ((bits & strong) != 0 || root_of(sheet, key_of(word, rank)).entry == anchored) edges |= bits;
  });
  edges >>= shift;

  const Picture& target = sheet.task.target;
  const int x = word % sheet.pitch * 32 + shift;
  const int count = target.width - x;
  std::uint8_t* const to = target.line(word / sheet.pitch) + x;
  const auto four = [&](int i) { return cuda::spread_bits(edges >> 4 * i) * 255; };
  if (count >= 16 && cuda::low_bits(to) % 16 == 0) {
    *reinterpret_cast<uint4*>(to) = make_uint4(four(0), four(1), four(2), four(3));
  } else if (count >= 16 && cuda::low_bits(to) % 4 == 0) {
    for (int i = 0; i < 4; ++i) reinterpret_cast<unsigned*>(to)[i] = four(i);
  } else {
    for (int i = 0; i < min(count, 16); ++i) to[i] = (edges >> i & 1) * 255;
  }
}

}  // namespace

void find_edges_on_gpu(const Edging& call, std::span<const Task> tasks, Context& context) {
  const cudaStream_t stream = context.stream();
  Forest forest = plant(tasks, 8, 1, false, context);
  forest.has_anchors = true;
  int patches = 0;
  for (const Task& task : tasks) {
    patches = std::max(patches, (task.source.width + patch_width - 1) / patch_width *
                                    ((task.source.height + patch_height - 1) / patch_height));
  }
  const auto peaks = call.size == 3   ? peak_kernel<3>
                     : call.size == 5 ? peak_kernel<5>
                                      : peak_kernel<7>;
  peaks<<<cuda::grid_of(patches, forest.tasks.count), patch_threads, 0, stream>>>(forest, call);
  grow(forest, stream);
  edge_kernel<<<forest.word_grid(), 2 * tile_threads, 0, stream>>>(forest);
}

}  // namespace regions

PIXLOOM_FOR_EACH(regions::Fill<regions::MakeLevels>);

}  // namespace pixloom::ops
