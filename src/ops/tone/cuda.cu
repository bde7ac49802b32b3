// The GPU's schedules for what the tone operators do outside a pass.

#include "cuda/runtime.hpp"
#include "cuda/together.cuh"
#include "ops/each.cuh"
#include "ops/tone/kernels.hpp"

namespace pixloom::ops {
namespace {

using namespace cuda;
using pixel::Channels;
using pixel::max_channels;
using std::int64_t;
using std::uint32_t;
using std::uint8_t;

// The kernels have a warp for each row.
constexpr int block_rows = 8;
const dim3 row_block(warp_size, block_rows);

dim3 row_grid(Size most, int images) {
  return grid_of((most.height + block_rows - 1) / block_rows, images);
}

__device__ int own_row() { return static_cast<int>(blockIdx.x * block_rows + threadIdx.y); }

template <class... Pointers>
__device__ bool are_aligned(int unit, Pointers... pointers) {
  return (reinterpret_cast<std::uintptr_t>(pointers) | ...) % unit == 0;
}

template <class T>
__device__ void join_sums(T sum, T* to) {
  sum = warp_sum(sum);
  if (threadIdx.x == 0) atomicAdd(reinterpret_cast<Count*>(to), static_cast<Count>(sum));
}

__device__ void join_maxima(uint32_t most, uint32_t* to) {
  most = warp_max(most);
  if (threadIdx.x == 0) atomicMax(to, most);
}

// With the type known, the loads of several pixels overlap.
template <DType Type>
__device__ void take_row(Survey survey, const Channels<const uint8_t*>& lines, int width,
                         Channels<pixel::Summary>& summaries) {
  survey.dtype = Type;
  survey.gray.kind = pixel::Op::Kind::gray_fma;
  survey.gray.dtype = DType::float32;
#pragma unroll 4
  for (int x = threadIdx.x; x < width; x += warp_size) survey.take(lines, x, summaries);
}

__global__ void survey_kernel(const __grid_constant__ Survey survey,
                              const __grid_constant__ TaskList tasks) {
  const int y = own_row();
  const int index = grid_image() * survey.planes;
  if (index >= tasks.count) return;
  const Task task = tasks[index];
  if (y >= task.source.height) return;
  Channels<const uint8_t*> lines{};
#pragma unroll
  for (int c = 0; c < max_channels; ++c) {
    if (c < survey.planes) lines[c] = tasks[index + c].source.line(y);
  }
  Channels<pixel::Summary> summaries{};
  if (survey.dtype == DType::uint8) {
    take_row<DType::uint8>(survey, lines, task.source.width, summaries);
  } else {
    for (int x = threadIdx.x; x < task.source.width; x += warp_size) {
      survey.take(lines, x, summaries);
    }
  }
  pixel::Summary* to = survey.out + int64_t{task.image} * max_channels;
  if (survey.sums_gray) {
    join_sums(summaries[0].whole, &to->whole);
    join_sums(summaries[0].fraction, &to->fraction);
    join_sums(summaries[0].count, &to->count);
    return;
  }
#pragma unroll
  for (int c = 0; c < max_channels; ++c) {
    if (c >= survey.channels * survey.planes) break;
    join_maxima(summaries[c].top, &to[c].top);
    join_maxima(summaries[c].bottom, &to[c].bottom);
  }
}

// Four pixels of bytes at a time, as whole words. Returns how many pixels that made.
template <int C, int Out>
__device__ int mix_words(const uint8_t* over, const uint8_t* under, const uint8_t* mask,
                         uint8_t* to, int width) {
  const auto word = [](const uint8_t* row, int index) {
    return __ldg(reinterpret_cast<const uint32_t*>(row) + index);
  };
  for (int quad = threadIdx.x; quad < width / 4; quad += warp_size) {
    const uint32_t weights = word(mask, quad);
    uint32_t above[C];
    uint32_t below[C];
#pragma unroll
    for (int k = 0; k < C; ++k) {
      above[k] = word(over, quad * C + k);
      below[k] = word(under, quad * C + k);
    }
    uint32_t result[Out] = {};
#pragma unroll
    for (int i = 0; i < 4 * Out; ++i) {
      const int from = i / Out * C + pixel::min(i % Out, C - 1);
      const auto byte = [](uint32_t bits, int place) {
        return static_cast<uint8_t>(bits >> place % 4 * 8);
      };
      const uint32_t mixed = pixel::mix_bytes(byte(above[from / 4], from),
                                              byte(below[from / 4], from), byte(weights, i / Out));
      result[i / 4] |= (i % Out < C ? mixed : 255U) << i % 4 * 8;
    }
#pragma unroll
    for (int k = 0; k < Out; ++k) reinterpret_cast<uint32_t*>(to)[quad * Out + k] = result[k];
  }
  return width / 4 * 4;
}

__global__ void overlay_kernel(const __grid_constant__ Overlay overlay,
                               const __grid_constant__ TaskList tasks) {
  const int y = own_row();
  const int index = grid_image();
  if (index >= tasks.count) return;
  const Task task = tasks[index];
  if (y >= task.source.height) return;
  const int width = task.source.width;
  const uint8_t* over = task.source.line(y);
  const uint8_t* under = overlay.backgrounds[task.image].line(y);
  const uint8_t* mask = overlay.masks[task.image].line(y);
  uint8_t* to = task.target.line(y);
  int done = 0;
  if (overlay.is_bytes() && are_aligned(4, over, under, mask, to)) {
    const int channels = overlay.adds_alpha ? -overlay.channels : overlay.channels;
    if (channels == 1) done = mix_words<1, 1>(over, under, mask, to, width);
    if (channels == 3) done = mix_words<3, 3>(over, under, mask, to, width);
    if (channels == -3) done = mix_words<3, 4>(over, under, mask, to, width);
    if (channels == 4) done = mix_words<4, 4>(over, under, mask, to, width);
  }
  for (int x = done + threadIdx.x; x < width; x += warp_size) {
    overlay.evaluate(over, under, mask, to, x);
  }
}

// A warp copies its row, and then paints the patches that cross it, in their order.
__global__ void patch_kernel(const __grid_constant__ Patchwork work,
                             const __grid_constant__ TaskList tasks) {
  const int y = own_row();
  const int lane = threadIdx.x;
  const int index = grid_image();
  if (index >= tasks.count) return;
  const Task task = tasks[index];
  if (y >= task.source.height) return;
  warp_copy(task.source.line(y), task.target.line(y),
            task.source.width * work.channels * size_of(work.dtype));

  const int64_t end = work.is_one_each ? task.image + 1 : work.count;
  for (int64_t first = work.is_one_each ? task.image : 0; first < end; first += warp_size) {
    const Patch* patches = work.patches + first;
    const bool crosses = first + lane < end && patches[lane].image == task.image &&
                         patches[lane].top <= y && y < patches[lane].bottom;
    for (unsigned found = __ballot_sync(whole_warp, crosses); found != 0; found &= found - 1) {
      const Patch& patch = patches[__ffs(static_cast<int>(found)) - 1];
      const int right = pixel::min(patch.right, task.target.width);
      __syncwarp();
      for (int x = pixel::max(patch.left, 0) + lane; x < right; x += warp_size) {
        work.paint(patch, task, x, y);
      }
    }
  }
}

}  // namespace

void run_on_gpu(const Survey& survey, int64_t images, const TaskList& tasks, cudaStream_t stream) {
  set_bytes(survey.out, 0, int64_t{sizeof(pixel::Summary)} * images * max_channels, stream);
  const dim3 grid = row_grid(tasks.most, tasks.count / survey.planes);
  survey_kernel<<<grid, row_block, 0, stream>>>(survey, tasks);
}

void run_on_gpu(const Overlay& overlay, const TaskList& tasks, cudaStream_t stream) {
  overlay_kernel<<<row_grid(tasks.most, tasks.count), row_block, 0, stream>>>(overlay, tasks);
}

void run_on_gpu(const Patchwork& work, const TaskList& tasks, cudaStream_t stream) {
  patch_kernel<<<row_grid(tasks.most, tasks.count), row_block, 0, stream>>>(work, tasks);
}

PIXLOOM_FOR_EACH(Derive<ToneRule>);
PIXLOOM_FOR_EACH(CopyEntry);
PIXLOOM_FOR_EACH(ChooseLevel);
PIXLOOM_FOR_EACH(MakePatch);

}  // namespace pixloom::ops
