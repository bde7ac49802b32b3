#pragma once

#include <cstddef>

// Include this before Highway. Kernels need vectors of a fixed width, and SSE4 supersedes SSSE3.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_RVV)

namespace pixloom::cpu {

/// Whether `set_simd_target("reference")` is in force: operators then run their scalar definition.
bool use_reference();

/// The selected target's index in a table made by HWY_EXPORT. Highway's own choice is shared with
/// every other user of Highway in the process, so `set_simd_target` must not change it.
std::size_t target_index();

}  // namespace pixloom::cpu

/// The version of an HWY_EXPORT function for the selected target.
#define PIXLOOM_DISPATCH(function) (*HWY_DISPATCH_TABLE(function)[::pixloom::cpu::target_index()])
