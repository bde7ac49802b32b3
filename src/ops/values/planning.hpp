#pragma once

#include "ops/derive.hpp"
#include "ops/values/formula.hpp"

// How the steps of any family put a Formula into their plan.
namespace pixloom::ops {

/// Plans `formula`, whose `source` and `channels` are the picture's: in the pass where it can be,
/// else as a routine. `seed` is that of noise.
void apply_formula(Plan& plan, Formula formula, std::vector<Input> inputs, std::int64_t seed = 0);

/// The operation that stands for `formula` in a pass, without its constants.
pixel::Op operation_of(const Formula& formula);

/// Multiplies the first 3 of 3 or 4 channels, of any dtype, by `matrix`: (3, 3), or (3, 4) with
/// offsets, or one of those for each image.
inline void twist_in_double(Plan& plan, const Numbers& matrix) {
  apply_formula(plan,
                {.kind = Formula::Kind::twist,
                 .target = plan.format.dtype,
                 .variant = static_cast<int>(matrix.shape().back())},
                {{&matrix, 2}});
}

/// Throws if `numbers` has `rank` dimensions or more, and the last is neither 1 nor the picture's
/// number of channels.
void require_channels_fit(const Plan& plan, const char* name, const Numbers& numbers, int rank);

}  // namespace pixloom::ops
