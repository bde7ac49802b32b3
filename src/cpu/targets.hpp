#pragma once

#include <cstddef>

// The kernels need vectors whose width is known when compiling. Include this before Highway.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

namespace pixloom::cpu {

/// Whether `set_simd_target("reference")` is in force: operators then run their scalar definition.
bool use_reference();

/// The selected target's index in a table made by HWY_EXPORT. Highway's own choice is shared with
/// every other user of Highway in the process, so `set_simd_target` must not change it.
std::size_t target_index();

}  // namespace pixloom::cpu

/// The version of an HWY_EXPORT function for the selected target.
#define PIXLOOM_DISPATCH(function) (*HWY_DISPATCH_TABLE(function)[::pixloom::cpu::target_index()])
