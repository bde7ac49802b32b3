#pragma once

#include <span>

#include "fused/launch.hpp"

namespace pixloom::fused::gpu {

/// Points the jobs that have a sampler to their tables in device memory. Each GPU caches 16 MiB of
/// tables; the missing ones are built there, by one launch. Needs a cuda::Scope.
void bind_tables(const Launch& launch, core::Work& work);

/// Queues a copy of `items` to new device memory.
const std::byte* send(std::span<const std::byte> items, core::Work& work);

}  // namespace pixloom::fused::gpu
