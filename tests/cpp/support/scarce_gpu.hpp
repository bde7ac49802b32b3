#pragma once

#include <deque>
#include <utility>

#include "core/backend.hpp"

namespace pixloom::test {

/// Stands before the GPU back end, real or not, and makes some of its allocations find no room.
class ScarceGpu final : public core::Gpu {
 public:
  /// Puts a new one in place for as long as the result lives. It is never destroyed, since cached
  /// tables refer to it.
  static auto install() {
    static auto* const all = new std::deque<ScarceGpu>;
    ScarceGpu& gpu = all->emplace_back(*core::gpu_backend());
    core::replace_gpu_backend(&gpu);
    const auto restore = [](ScarceGpu* self) { core::replace_gpu_backend(&self->real_); };
    return std::unique_ptr<ScarceGpu, decltype(restore)>(&gpu);
  }
  explicit ScarceGpu(core::Gpu& real) : real_(real) {}

  /// After `spared` more allocations, `failures` in a row fail. Returns how many of those that the
  /// last call ordered have not happened.
  int ration(std::int64_t spared, int failures) {
    spared_ = spared;
    return std::exchange(failures_, failures);
  }

  void* allocate(const core::Queue& queue, Memory memory, std::int64_t bytes) override {
    if (spared_-- > 0 || failures_ == 0) return real_.allocate(queue, memory, bytes);
    --failures_;
    return nullptr;
  }

  void scribble(const core::Queue& queue, void* data, std::int64_t bytes) override {
    real_.scribble(queue, data, bytes);
  }
  int count() override { return real_.count(); }
  std::string absence() override { return real_.absence(); }
  std::string name(Device device) override { return real_.name(device); }
  core::Location locate(const void* pointer) override { return real_.locate(pointer); }
  CUstream_st* create_stream(Device device) override { return real_.create_stream(device); }
  void destroy_stream(Device device, CUstream_st* handle) noexcept override {
    real_.destroy_stream(device, handle);
  }
  Device device_of(CUstream_st* handle) override { return real_.device_of(handle); }
  core::Queue open(Device device, CUstream_st* handle) override {
    return real_.open(device, handle);
  }
  void synchronize(const core::Queue& queue) override { real_.synchronize(queue); }
  void synchronize(Device device) override { real_.synchronize(device); }
  core::Event record(const core::Queue& queue) override { return real_.record(queue); }
  void recycle(Device device, core::Event event) noexcept override { real_.recycle(device, event); }
  bool reached(Device device, core::Event event) noexcept override {
    return real_.reached(device, event);
  }
  void wait(Device device, core::Event event) override { real_.wait(device, event); }
  void wait(const core::Queue& queue, core::Event event) override { real_.wait(queue, event); }
  void free(Device device, Memory memory, void* block, const core::Queue* queue) noexcept override {
    real_.free(device, memory, block, queue);
  }
  MemoryStats stats(Device device) override { return real_.stats(device); }
  void set_limit(Device device, std::int64_t bytes) override { real_.set_limit(device, bytes); }
  void trim(Device device) override { real_.trim(device); }
  const std::byte* upload(std::int64_t bytes, const Fill& fill, core::Work& work) override {
    return real_.upload(bytes, fill, work);
  }
  void copy(const Tensor& source, const Tensor& target, core::Work& work) override {
    real_.copy(source, target, work);
  }

 private:
  core::Gpu& real_;
  std::int64_t spared_ = 0;
  int failures_ = 0;
};

}  // namespace pixloom::test
