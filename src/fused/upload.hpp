#pragma once

#include "fused/launch.hpp"

namespace pixloom::fused {

/// Sends the rows and columns of host memory that `launch` reads to the GPU of `work`, and points
/// its jobs there. The host memory has been read on return.
void upload_sources(Launch& launch, core::Work& work);

/// The bytes that `upload_sources` would send, which are those the pass reads.
std::int64_t source_bytes(const Launch& launch);

}  // namespace pixloom::fused
