#pragma once

#include <pixloom/device.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace pixloom {

/// The library's version, as "major.minor.patch".
PIXLOOM_API std::string_view version();

/// Whether the CUDA back end was compiled in.
PIXLOOM_API bool built_with_cuda();
/// The number of usable GPUs: 0 without a driver or without the CUDA back end. Creates no context.
PIXLOOM_API int cuda_device_count();
/// The GPU that `cudaSetDevice` has selected for this thread, else the first. Pixloom's own calls
/// do not depend on it. Throws DeviceError if there is no GPU.
PIXLOOM_API Device current_cuda_device();
/// The model of the processor or GPU.
PIXLOOM_API std::string device_name(Device device);
/// Blocks until all work on `device` is done, and releases the memory that waited for it.
PIXLOOM_API void synchronize(Device device = Device::cuda());

/// How many threads a CPU call may use, the caller's included.
PIXLOOM_API int num_threads();
/// Sets that number, up to 1024. 0 restores the default: `PIXLOOM_NUM_THREADS` if set, else the
/// cores in the affinity mask.
PIXLOOM_API void set_num_threads(int count);

/// The instruction sets that the CPU back end can use here, best first. The last is "reference",
/// the scalar definition that the others are tested against.
PIXLOOM_API std::vector<std::string> simd_targets();
/// The one in use.
PIXLOOM_API std::string simd_target();
/// Selects one of `simd_targets()` for the process; "" restores the best. Results do not change.
PIXLOOM_API void set_simd_target(std::string_view name);

}  // namespace pixloom
