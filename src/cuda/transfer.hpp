#pragma once

#include <cuda_runtime_api.h>

#include "core/storage.hpp"

// Copies that involve a GPU. Each needs a Scope; core::Gpu says what they do.

namespace pixloom::cuda {

const std::byte* upload(std::int64_t bytes, const core::Gpu::Fill& fill, core::Work& work);
void copy(const Tensor& source, const Tensor& target, core::Work& work);

/// The calling thread's stream for what can be made ready beside the work that `queue` has queued.
Stream lane_beside(const core::Queue& queue);

/// Between two stride patterns in device memory.
void launch_copy(const core::CopyPlan& plan, cudaStream_t stream);

}  // namespace pixloom::cuda
