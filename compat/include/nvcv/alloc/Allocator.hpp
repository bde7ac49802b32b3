#pragma once

#include <nvcv/alloc/Allocator.h>

#include <cstddef>
#include <nvcv/CoreResource.hpp>
#include <nvcv/alloc/Fwd.hpp>
#include <nvcv/detail/Cleanup.hpp>

namespace nvcv {

NVCV_DETAIL_BIND_HANDLE(Allocator);

/// A view of one of an allocator's sources.
class ResourceAllocator {
 public:
  ResourceAllocator() = default;
  explicit ResourceAllocator(const NVCVResourceAllocator& source) : source_(source) {}

  const NVCVResourceAllocator& cdata() const { return source_; }

 protected:
  NVCVResourceAllocator source_{};
};

class MemAllocator : public ResourceAllocator {
 public:
  static constexpr int32_t DEFAULT_ALIGN = alignof(std::max_align_t);
  using ResourceAllocator::ResourceAllocator;

  void* alloc(int64_t size, int32_t align = DEFAULT_ALIGN) const {
    nvcvGetLastError();
    void* data = source_.res.mem.fnAlloc(source_.ctx, size, align);
    if (data == nullptr) detail::CheckThrow(nvcvPeekAtLastError());
    return data;
  }
  void free(void* data, int64_t size, int32_t align = DEFAULT_ALIGN) const noexcept {
    source_.res.mem.fnFree(source_.ctx, data, size, align);
  }
};

template <NVCVResourceType type>
class MemAllocatorWithKind : public MemAllocator {
 public:
  static constexpr NVCVResourceType kResourceType = type;
  using MemAllocator::MemAllocator;
};
using HostMemAllocator = MemAllocatorWithKind<NVCV_RESOURCE_MEM_HOST>;
using CudaMemAllocator = MemAllocatorWithKind<NVCV_RESOURCE_MEM_CUDA>;
using HostPinnedMemAllocator = MemAllocatorWithKind<NVCV_RESOURCE_MEM_HOST_PINNED>;

/// An empty one is the default allocator.
class Allocator : public CoreResource<NVCVAllocatorHandle, Allocator> {
 public:
  using CoreResource::CoreResource;

  ResourceAllocator get(NVCVResourceType type) const {
    return ResourceAllocator(detail::Get<NVCVResourceAllocator>(nvcvAllocatorGet, handle(), type));
  }
  template <class Kind>
  Kind get() const {
    return Kind(get(Kind::kResourceType).cdata());
  }
  HostMemAllocator hostMem() const { return get<HostMemAllocator>(); }
  CudaMemAllocator cudaMem() const { return get<CudaMemAllocator>(); }
  HostPinnedMemAllocator hostPinnedMem() const { return get<HostPinnedMemAllocator>(); }
};

/// Pixloom's addition: tensors and images made with this allocator lie in host memory.
inline Allocator HostAllocator() {
  return Allocator(detail::Get<NVCVAllocatorHandle>(nvcvAllocatorConstructHost));
}

/// A source of one kind of memory, made of two callables: `void*(int64_t size, int32_t align)` and
/// `void(void* data, int64_t size, int32_t align)`.
template <class Kind>
class CustomMemAllocator {
 public:
  template <class Allocate, class Free>
  CustomMemAllocator(Allocate allocate, Free free) {
    using Both = std::pair<Allocate, Free>;
    source_.resType = Kind::kResourceType;
    if (detail::IsNull(allocate) || detail::IsNull(free)) {
      throw Exception(Status::ERROR_INVALID_ARGUMENT, "a function of the allocator is null");
    }
    source_.ctx = new Both(std::move(allocate), std::move(free));
    source_.res.mem.fnAlloc = [](void* both, int64_t size, int32_t align) -> void* {
      return static_cast<Both*>(both)->first(size, align);
    };
    source_.res.mem.fnFree = [](void* both, void* data, int64_t size, int32_t align) {
      static_cast<Both*>(both)->second(data, size, align);
    };
    source_.cleanup = [](void* both, NVCVResourceAllocator* /*self*/) {
      delete static_cast<Both*>(both);
    };
  }
  CustomMemAllocator(CustomMemAllocator&& other) noexcept : source_(other.release()) {}
  CustomMemAllocator& operator=(CustomMemAllocator&& other) noexcept {
    reset(other.release());
    return *this;
  }
  ~CustomMemAllocator() { reset(); }

  bool needsCleanup() const noexcept { return source_.cleanup != nullptr; }
  const NVCVResourceAllocator& cdata() const noexcept { return source_; }
  /// Leaves the cleanup to the caller.
  NVCVResourceAllocator release() noexcept { return std::exchange(source_, {}); }
  void reset(const NVCVResourceAllocator& source = {}) noexcept {
    if (needsCleanup()) source_.cleanup(source_.ctx, &source_);
    source_ = source;
  }

 private:
  NVCVResourceAllocator source_{};
};
using CustomHostMemAllocator = CustomMemAllocator<HostMemAllocator>;
using CustomCudaMemAllocator = CustomMemAllocator<CudaMemAllocator>;
using CustomHostPinnedMemAllocator = CustomMemAllocator<HostPinnedMemAllocator>;

/// Kinds that are left out use the default. It adds no members, so it may be sliced.
template <class... Sources>
class CustomAllocator final : public Allocator {
 public:
  explicit CustomAllocator(Sources&&... sources) {
    const NVCVResourceAllocator list[] = {sources.cdata()..., {}};
    reset(detail::Get<NVCVAllocatorHandle>(nvcvAllocatorConstructCustom, list,
                                           static_cast<int32_t>(sizeof...(sources))));
    (sources.release(), ...);
  }
};

template <class... Sources>
CustomAllocator<Sources...> CreateCustomAllocator(Sources... sources) {
  return CustomAllocator<Sources...>(std::move(sources)...);
}

}  // namespace nvcv
