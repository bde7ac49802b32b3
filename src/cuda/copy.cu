#include <algorithm>

#include "cuda/transfer.hpp"

namespace pixloom::cuda {
namespace {

// A thread moves one Unit. Index is 32 bits where that is enough, since it is divided.
template <class Unit, class Index>
__global__ void copy_kernel(const __grid_constant__ core::CopyPlan plan, Index units_per_run,
                            Index units) {
  const Index step = static_cast<Index>(gridDim.x) * blockDim.x;
  for (Index i = static_cast<Index>(blockIdx.x) * blockDim.x + threadIdx.x; i < units; i += step) {
    const std::int64_t within = (i % units_per_run) * sizeof(Unit);
    const std::byte* from = plan.source + within;
    std::byte* to = plan.target + within;
    Index rest = i / units_per_run;
    for (int axis = plan.rank - 1; axis >= 0; --axis) {
      const auto extent = static_cast<Index>(plan.shape[axis]);
      const auto at = static_cast<std::int64_t>(rest % extent);
      from += at * plan.source_strides[axis];
      to += at * plan.target_strides[axis];
      rest /= extent;
    }
    *reinterpret_cast<Unit*>(to) = *reinterpret_cast<const Unit*>(from);
  }
}

template <class Unit>
void launch(const core::CopyPlan& plan, cudaStream_t stream) {
  constexpr int threads = 256;
  const std::int64_t per_run = plan.run / sizeof(Unit);
  const std::int64_t units = per_run * plan.runs();
  const auto blocks =
      static_cast<unsigned>(std::min<std::int64_t>(core::ceil_div(units, threads), 1 << 14));
  if (units < (std::int64_t{1} << 31)) {
    copy_kernel<Unit, std::uint32_t><<<blocks, threads, 0, stream>>>(plan, per_run, units);
  } else {
    copy_kernel<Unit, std::uint64_t><<<blocks, threads, 0, stream>>>(plan, per_run, units);
  }
}

}  // namespace

void launch_copy(const core::CopyPlan& plan, cudaStream_t stream) {
  std::uint64_t bits = plan.run | reinterpret_cast<std::uintptr_t>(plan.source) |
                       reinterpret_cast<std::uintptr_t>(plan.target);
  for (int i = 0; i < plan.rank; ++i) bits |= plan.source_strides[i] | plan.target_strides[i];
  if (bits % 16 == 0) {
    launch<uint4>(plan, stream);
  } else if (bits % 4 == 0) {
    launch<std::uint32_t>(plan, stream);
  } else if (bits % 2 == 0) {
    launch<std::uint16_t>(plan, stream);
  } else {
    launch<std::uint8_t>(plan, stream);
  }
}

}  // namespace pixloom::cuda
