// Stands in for this folder in a build without CUDA.

#include "core/check.hpp"
#include "fused/launch.hpp"

void pixloom::fused::run_on_cuda(const Launch& /*launch*/, core::Work& /*work*/) {
  core::fail<DeviceError>("Pixloom was built without CUDA");
}
