#pragma once

#include "pixel/program.hpp"

namespace pixloom::fused {

/// The cheapest form that gives the bits of `program`, which takes bytes to `channels` of `dtype`.
pixel::Shortcut find_shortcut(const pixel::Program& program, int channels, DType dtype);

}  // namespace pixloom::fused
