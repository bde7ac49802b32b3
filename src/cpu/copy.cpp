#include "cpu/copy.hpp"

#include <algorithm>
#include <cstring>

#include "core/backend.hpp"
#include "cpu/threads.hpp"

namespace pixloom {
namespace {

// `Run` is the run's length where that is short enough for a call of memcpy to dominate.
template <int Run>
void copy_runs(const std::byte* from, std::int64_t from_stride, std::byte* to,
               std::int64_t to_stride, std::int64_t count, std::int64_t run) {
  for (std::int64_t i = 0; i < count; ++i) {
    std::memcpy(to + i * to_stride, from + i * from_stride, Run > 0 ? Run : run);
  }
}

auto copier_for(std::int64_t run) {
  switch (run) {
    case 1: return copy_runs<1>;
    case 2: return copy_runs<2>;
    case 3: return copy_runs<3>;
    case 4: return copy_runs<4>;
    case 8: return copy_runs<8>;
    default: return copy_runs<0>;
  }
}

}  // namespace

void cpu::copy_part(const core::CopyPlan& plan, std::int64_t begin, std::int64_t end) {
  const int inner = plan.rank - 1;
  while (begin < end) {
    const std::int64_t index = begin / plan.run;
    const std::int64_t skip = begin % plan.run;
    const std::byte* from = plan.source + skip;
    std::byte* to = plan.target + skip;
    std::int64_t rest = index;
    for (int axis = inner; axis >= 0; --axis) {
      from += rest % plan.shape[axis] * plan.source_strides[axis];
      to += rest % plan.shape[axis] * plan.target_strides[axis];
      rest /= plan.shape[axis];
    }
    if (inner < 0 || skip > 0 || end - begin < plan.run) {
      const std::int64_t bytes = std::min(plan.run - skip, end - begin);
      std::memcpy(to, from, bytes);
      begin += bytes;
    } else {
      const std::int64_t count =
          std::min(plan.shape[inner] - index % plan.shape[inner], (end - begin) / plan.run);
      copier_for(plan.run)(from, plan.source_strides[inner], to, plan.target_strides[inner], count,
                           plan.run);
      begin += count * plan.run;
    }
  }
}

void core::copy_on_host(const CopyPlan& plan) {
  constexpr std::int64_t piece = 256 << 10;
  const std::int64_t bytes = plan.runs() * plan.run;
  cpu::parallel_for(ceil_div(bytes, piece), [&](std::int64_t i) {
    cpu::copy_part(plan, i * piece, std::min((i + 1) * piece, bytes));
  });
}

}  // namespace pixloom
