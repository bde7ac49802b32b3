#pragma once

#include "ops/volume/stage.hpp"

namespace pixloom::ops {

/// All of a stage, with SIMD and on all threads.
void run_on_cpu(const VolumeStage& stage);

}  // namespace pixloom::ops
