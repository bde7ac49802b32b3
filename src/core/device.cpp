#include <charconv>
#include <pixloom/runtime.hpp>

#include "core/check.hpp"
#include "core/storage.hpp"
#include "core/text.hpp"

namespace pixloom {

using core::require;

namespace {

std::atomic<core::Gpu*> replacement = nullptr;

// The calling thread's open scopes, innermost last.
thread_local std::vector<const Stream*> scopes;

}  // namespace

core::Gpu* core::gpu_backend() {
  Gpu* const other = replacement;
  return other != nullptr ? other : cuda_backend();
}

void core::replace_gpu_backend(Gpu* backend) { replacement = backend; }

core::Gpu& core::gpu(Device device) {
  require(device.is_cuda(), "this needs a GPU, but the device is cpu");
  Gpu* const backend = gpu_backend();
  if (backend == nullptr) {
    fail<DeviceError>(device, " is not available: Pixloom was built without CUDA");
  }
  const int count = backend->count();
  if (count == 0) fail<DeviceError>(device, " is not available: ", backend->absence());
  if (device.index() >= count) {
    fail<DeviceError>(device, " is not available: the last GPU is ", Device::cuda(count - 1));
  }
  return *backend;
}

Device Device::cuda(int index) {
  require(index >= 0, "the GPU index ", index, " is negative");
  Device device;
  device.index_ = index;
  return device;
}

Device Device::parse(std::string_view text) {
  const std::string name = core::capitals(text);
  if (name == "CPU") return cpu();
  if (name == "CUDA") return cuda();
  if (name == "AUTO") return cuda_device_count() > 0 ? cuda() : cpu();
  if (name.starts_with("CUDA:")) {
    int index = -1;
    const char* last = name.data() + name.size();
    const auto [end, error] = std::from_chars(name.data() + 5, last, index);
    if (error == std::errc{} && end == last && index >= 0) return cuda(index);
  }
  core::fail("unknown device \"", text, "\"; use cpu, cuda, cuda:N or auto");
}

std::string Device::str() const { return is_cpu() ? "cpu" : "cuda:" + std::to_string(index_); }

Stream Stream::create(Device device) {
  core::Gpu& backend = core::gpu(device);
  Stream stream(backend.create_stream(device));
  stream.device_ = device;
  stream.owner_ = std::shared_ptr<CUstream_st>(
      stream.handle(),
      [&backend, device](CUstream_st* own) { backend.destroy_stream(device, own); });
  return stream;
}

Stream Stream::current(Device device) {
  require(device.is_cuda(), "the CPU has no streams");
  Stream stream(nullptr);
  for (const Stream* scope : scopes) {
    if (scope->device().value_or(device) == device) stream = *scope;
  }
  stream.device_ = device;
  return stream;
}

void Stream::synchronize() const {
  const Device device = device_ ? *device_ : core::gpu(Device::cuda()).device_of(handle());
  core::gpu(device).synchronize(core::open_queue(device, *this));
  core::release_finished();
}

StreamScope::StreamScope(Stream stream) : stream_(std::move(stream)) {
  require(static_cast<bool>(stream_), "StreamScope: the stream is default-constructed");
  scopes.push_back(&stream_);
}

StreamScope::~StreamScope() { std::erase(scopes, &stream_); }

std::string_view version() { return PIXLOOM_VERSION; }

bool built_with_cuda() { return core::cuda_backend() != nullptr; }

int cuda_device_count() {
  core::Gpu* const backend = core::gpu_backend();
  return backend != nullptr ? backend->count() : 0;
}

Device current_cuda_device() { return core::gpu(Device::cuda()).device_of(nullptr); }

std::string device_name(Device device) {
  return device.is_cpu() ? core::processor_name() : core::gpu(device).name(device);
}

void synchronize(Device device) {
  if (device.is_cuda()) core::gpu(device).synchronize(device);
  core::release_finished();
}

MemoryStats memory_stats(Device device) {
  core::Gpu& backend = core::gpu(device);
  core::release_finished();
  return backend.stats(device);
}

void set_pool_limit(std::int64_t bytes, Device device) {
  require(bytes >= 0, "set_pool_limit: ", bytes, " bytes is negative");
  core::gpu(device).set_limit(device, bytes);
}

void trim_memory(Device device) {
  core::Gpu& backend = core::gpu(device);
  core::release_finished(true);
  backend.trim(device);
}

}  // namespace pixloom
