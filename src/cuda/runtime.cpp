#include "cuda/runtime.hpp"

#include <cuda.h>
#include <dlfcn.h>
#include <link.h>

#include <array>
#include <atomic>

#include "core/check.hpp"

namespace pixloom::cuda {
namespace {

constexpr int max_devices = 256;

// Only the outermost Scope of a thread has to change its capture mode.
thread_local int open_scopes = 0;

// The few calls for which the runtime has no counterpart that leaves other GPUs untouched.
struct Driver {
  explicit Driver(void* library)
      : get_context(symbol<decltype(cuCtxGetCurrent)>(library, "cuCtxGetCurrent")),
        set_context(symbol<decltype(cuCtxSetCurrent)>(library, "cuCtxSetCurrent")),
        get_device(symbol<CUresult(CUdevice*)>(library, "cuCtxGetDevice")),
        stream_context(symbol<CUresult(CUstream, CUcontext*)>(library, "cuStreamGetCtx")),
        attributes(symbol<decltype(cuPointerGetAttributes)>(library, "cuPointerGetAttributes")) {}

  template <class Function>
  static Function* symbol(void* library, const char* name) {
    return reinterpret_cast<Function*>(dlsym(library, name));
  }

  decltype(&cuCtxGetCurrent) get_context;
  decltype(&cuCtxSetCurrent) set_context;
  CUresult (*get_device)(CUdevice*);
  CUresult (*stream_context)(CUstream, CUcontext*);
  decltype(&cuPointerGetAttributes) attributes;
};

// The driver if something in the process has loaded it, else null.
const Driver* loaded_driver() {
  static std::atomic<const Driver*> driver = nullptr;
  static std::atomic<std::uint64_t> loads_seen = 0;
  if (driver != nullptr) return driver;
  // A failing dlopen searches the disk, so only try again after a library has been loaded.
  std::uint64_t loads = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* count) {
        *static_cast<std::uint64_t*>(count) = info->dlpi_adds;
        return 1;
      },
      &loads);
  if (loads == loads_seen) return driver;
  if (void* library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD)) {
    static const Driver found(library);
    driver = &found;
  }
  loads_seen = loads;
  return driver;
}

const Driver& driver() {
  const Driver* found = loaded_driver();
  if (found == nullptr) core::fail<DeviceError>("the CUDA driver, libcuda.so.1, is not loaded");
  return *found;
}

}  // namespace

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // or the next launch would report it again
  const std::string message =
      core::text("CUDA could not ", action, ": ", cudaGetErrorString(status));
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory(message);
  if (status == cudaErrorInitializationError) {
    throw DeviceError(message +
                      " (a process forked after CUDA was started cannot use it; spawn it)");
  }
  throw DeviceError(message);
}

void set_bytes(void* data, int value, std::int64_t count, cudaStream_t stream) {
  if (count > 0) check(cudaMemsetAsync(data, value, count, stream), "fill memory");
}

Scope::Scope(Device device) {
  // Going back with cudaSetDevice would create a context on a GPU that the thread never used.
  static std::array<std::atomic<CUcontext>, max_devices> primary{};
  std::atomic<CUcontext>& own = primary.at(device.index());
  driver().get_context(&previous_);
  if (previous_ == nullptr || previous_ != own) {
    check(cudaSetDevice(device.index()), "select the GPU");
    CUcontext current = nullptr;
    driver().get_context(&current);
    own = current;
    switched_ = previous_ != nullptr || device.index() != 0;
  }
  if (open_scopes++ == 0) cudaThreadExchangeStreamCaptureMode(&mode_);
}

Scope::~Scope() {
  if (--open_scopes == 0) cudaThreadExchangeStreamCaptureMode(&mode_);
  if (switched_) loaded_driver()->set_context(previous_);
}

core::Location locate(const void* pointer) {
  const Driver* found = loaded_driver();
  if (found == nullptr) return {};
  unsigned type = 0;
  unsigned managed = 0;
  int index = 0;
  std::array asked{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED,
                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  std::array<void*, 3> answers{&type, &managed, &index};
  const CUresult status = found->attributes(asked.size(), asked.data(), answers.data(),
                                            reinterpret_cast<CUdeviceptr>(pointer));
  if (status != CUDA_SUCCESS || type == 0) return {};
  if (managed != 0) return {Device::cuda(std::max(index, 0)), Memory::managed};
  if (type == CU_MEMORYTYPE_HOST) return {Device::cpu(), Memory::pinned};
  return {Device::cuda(index), Memory::device};
}

Device device_of(cudaStream_t stream) {
  CUcontext previous = nullptr;
  driver().get_context(&previous);
  // The driver would refuse this, and compute-sanitizer report it.
  if (stream == nullptr && previous == nullptr) return Device::cuda();
  CUcontext context = nullptr;
  if (driver().stream_context(stream, &context) != CUDA_SUCCESS) return Device::cuda();
  CUdevice index = 0;
  if (context != previous) driver().set_context(context);
  driver().get_device(&index);
  if (context != previous) driver().set_context(previous);
  return Device::cuda(index);
}

int multiprocessors(Device device) {
  static std::array<std::atomic<int>, max_devices> counts{};
  std::atomic<int>& known = counts.at(device.index());
  if (known == 0) {
    int count = 0;
    check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, device.index()),
          "query the GPU");
    known = count;
  }
  return known;
}

}  // namespace pixloom::cuda
