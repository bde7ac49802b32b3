#include <cub/device/device_radix_sort.cuh>

#include "cuda/runtime.hpp"
#include "ops/sort.hpp"

namespace pixloom::ops {

Pairs sort_on_gpu(Pairs pairs, int count, int bits, Context& context) {
  if (count <= 1) return pairs;
  cub::DoubleBuffer keys(pairs.keys, context.allocate<std::uint64_t>(count));
  cub::DoubleBuffer values(pairs.values, context.allocate<std::int32_t>(count));
  std::size_t bytes = 0;
  const auto sort = [&](void* room) {
    cuda::check(cub::DeviceRadixSort::SortPairs(room, bytes, keys, values, count, 0, bits,
                                                context.stream()),
                "sort");
  };
  sort(nullptr);  // CUB only says how much room it needs
  sort(context.allocate<std::byte>(static_cast<std::int64_t>(bytes) + 1));
  return {keys.Current(), values.Current()};
}

}  // namespace pixloom::ops
