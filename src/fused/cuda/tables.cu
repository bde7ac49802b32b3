#include <algorithm>

#include "fused/cuda/kernels.hpp"
#include "fused/resample.hpp"

namespace pixloom::fused::gpu {
namespace {

constexpr int threads = 256;

// Builds part `part` of `parts` of a table. Where the weights' precision depends on all entries,
// each block works that out for itself.
__device__ void build(const pixel::Table& table, int* words, int part = 0, int parts = 1) {
  __shared__ int bits;
  const auto share_of = [&](int index, int count) {
    const int share = (table.out + count - 1) / count;
    const int begin = static_cast<int>(min(std::int64_t{index} * share, std::int64_t{table.out}));
    return int2{begin, min(begin + share, table.out)};
  };
  if (threadIdx.x == 0) bits = 22;
  __syncthreads();
  const int2 all = share_of(threadIdx.x, threads);
  atomicMin(&bits, pixel::precision(table, all.x, all.y));
  __syncthreads();
  const int2 own = share_of(part * threads + threadIdx.x, parts * threads);
  if (own.x < own.y) pixel::fill_table(table, bits, own.x, own.y, words);
}

struct Orders {
  Order few[few_orders];
  const Order* many;
};

__global__ void __launch_bounds__(threads) tables_kernel(const __grid_constant__ Orders orders) {
  const Order order = (orders.many != nullptr ? orders.many : orders.few)[blockIdx.x];
  build(order.table, order.words, blockIdx.y, gridDim.y);
}

// A block for each axis of each box.
__global__ void __launch_bounds__(threads)
    boxes_kernel(const __grid_constant__ Pass pass, const __grid_constant__ Batch batch,
                 const Boxes boxes, const BoxRoom room) {
  const std::int64_t index = blockIdx.x;
  Job job = batch.job;
  job.advance(index, 0, batch.target_step);
  apply_box(pass, boxes, index, job);
  int* x_words = room.words + index * (room.x_words + room.y_words);
  int* y_words = x_words + room.x_words;
  job.x.words = x_words;
  job.y.words = y_words;
  job.x.stride = job.x.table.stride();
  job.y.stride = job.y.table.stride();
  if (blockIdx.y == 0 && threadIdx.x == 0) room.jobs[index] = job;
  const pixel::Table table = blockIdx.y == 0 ? job.x.table : job.y.table;
  build(table, blockIdx.y == 0 ? x_words : y_words);
}

}  // namespace

void launch_tables(const Order* orders, int count, cudaStream_t stream) {
  Orders argument{};
  if (count <= few_orders) {
    std::copy_n(orders, count, argument.few);
  } else {
    argument.many = orders;
  }
  // A few tables get a thread for each entry, as the pass waits for the slowest.
  tables_kernel<<<dim3(count, std::clamp(256 / count, 1, 16)), threads, 0, stream>>>(argument);
}

void launch_boxes(const Pass& pass, const Batch& batch, const Boxes& boxes, const BoxRoom& room,
                  cudaStream_t stream) {
  boxes_kernel<<<dim3(batch.images, 2), threads, 0, stream>>>(pass, batch, boxes, room);
}

}  // namespace pixloom::fused::gpu
