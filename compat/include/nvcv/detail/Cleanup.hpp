#pragma once

#include <functional>
#include <memory>
#include <type_traits>
#include <utility>

namespace nvcv::detail {

/// Whether a callable has nothing to call.
template <class F>
bool IsNull(const F& /*callable*/) {
  return false;
}
template <class F>
bool IsNull(F* const& pointer) {
  return pointer == nullptr;
}
template <class F>
bool IsNull(const std::function<F>& function) {
  return !function;
}

/// Holds any callable that takes a `Data` or, as clients of 0.2 write it, a `CudaData`, and offers
/// it as a C function with a context.
template <class CData, class Data, class CudaData, auto cuda_type>
class CleanupCallback {
  template <class F>
  static constexpr bool is_callable = std::disjunction_v<std::is_invocable<F&, const Data&>,
                                                         std::is_invocable<F&, const CudaData&>>;

 public:
  using Function = void (*)(void* context, const CData* data);

  CleanupCallback() = default;
  CleanupCallback(std::nullptr_t) {}
  template <class F, std::enable_if_t<is_callable<std::decay_t<F>>, int> = 0>
  CleanupCallback(F&& callable) {
    using Held = std::decay_t<F>;
    auto held = std::make_unique<Held>(std::forward<F>(callable));
    if (IsNull(*held)) return;
    held_ = {held.release(), [](void* context) { delete static_cast<Held*>(context); }};
    function_ = [](void* context, const CData* data) {
      const std::unique_ptr<Held> own(static_cast<Held*>(context));
      if constexpr (std::is_invocable_v<Held&, const Data&>) {
        (*own)(Data(*data));
      } else {
        CData relabelled = *data;  // 0.2 has no class for host memory
        relabelled.bufferType = cuda_type;
        (*own)(CudaData(relabelled));
      }
    };
  }

  explicit operator bool() const { return held_ != nullptr; }
  /// Calls the callable at `targetHandle()`, then destroys it.
  Function targetFunc() const { return held_ ? function_ : nullptr; }
  void* targetHandle() const { return held_.get(); }
  /// Leaves the callable to whoever will call `targetFunc()`.
  void* release() { return held_.release(); }
  void reset() { held_.reset(); }

 private:
  std::unique_ptr<void, void (*)(void*)> held_{nullptr, nullptr};
  Function function_ = nullptr;
};

}  // namespace nvcv::detail
