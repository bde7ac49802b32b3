#pragma once

#include <cuda_runtime_api.h>

#include "core/storage.hpp"

// Copies that involve a GPU. Each needs a Scope; core::Gpu says what they do.

namespace pixloom::cuda {

void upload(std::byte* target, std::int64_t bytes, const core::Gpu::Fill& fill,
            const core::Queue& queue);
void copy(const Tensor& source, const Tensor& target, core::Work& work);

/// Between two stride patterns in device memory.
void launch_copy(const core::CopyPlan& plan, cudaStream_t stream);

}  // namespace pixloom::cuda
