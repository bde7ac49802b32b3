#pragma once

#include "ops/context.hpp"

// Sorting in the GPU's memory, by CUB. It is here once, because each use of it takes long to
// compile. Call it inside `Context::launching`, on a GPU.

namespace pixloom::ops {

/// Keys, and a value that travels with each.
struct Pairs {
  std::uint64_t* keys;
  std::int32_t* values;
};

/// Sorts `count` pairs by the lowest `bits` of their keys, from the least up; equal ones keep their
/// order. The result is `pairs` or new memory, and then `pairs` holds rubbish. To sort many lists
/// at once, put each one's number in the highest of those bits.
Pairs sort_on_gpu(Pairs pairs, int count, int bits, Context& context);

}  // namespace pixloom::ops
