#pragma once

#include <pixloom/tensor.hpp>

// Exchange with other libraries through DLPack, without a copy. Include your own <dlpack/dlpack.h>,
// before or after this file, to look inside the structs.

struct DLManagedTensor;
struct DLManagedTensorVersioned;

namespace pixloom {

/// What DLPack does not say about a tensor that comes in.
struct DLPackImport {
  /// As `Allocation::layout`.
  std::string layout{};
  std::optional<Color> color{};
  /// The stream whose queued work fills the memory, if any.
  Stream stream{};
};

/// A tensor over CPU, pinned, CUDA or managed memory. It takes `managed` over: the deleter runs
/// once, after the last view is gone and GPU work on it has finished. If this throws, `managed` is
/// still the caller's. An element of several lanes becomes a last dimension.
PIXLOOM_API Tensor from_dlpack(DLManagedTensor* managed, const DLPackImport& how = {});
/// The same for DLPack 1, whose read-only flag is honoured.
PIXLOOM_API Tensor from_dlpack(DLManagedTensorVersioned* managed, const DLPackImport& how = {});

/// How a tensor goes out.
struct DLPackExport {
  /// The consumer's stream, which must outlive the export. It waits for the work pending on the
  /// tensor, and the memory is not reused before what it holds when the deleter runs is done.
  /// Without a stream the host waits, and the consumer must be done before it calls the deleter.
  Stream stream{};
  /// False leaves all ordering to the caller.
  bool ordered = true;
  /// The kind of memory to declare. For consumers that know no other, pinned memory may go as
  /// `host`, and managed memory as `device` or `host`.
  std::optional<Memory> memory{};
  /// Sets the flag which says that the consumer is the only user of the memory.
  bool copied = false;
  /// Runs once, in the deleter, while the memory is still held. Must not throw.
  std::function<void()> release{};
};

/// Whether DLPack can describe `tensor`: it counts strides in whole elements.
PIXLOOM_API bool fits_dlpack(const Tensor& tensor);

/// Shares `tensor` until the result's deleter is called. Throws if it does not fit, or if it is
/// read-only, which this older struct cannot say.
PIXLOOM_API DLManagedTensor* to_dlpack(const Tensor& tensor, DLPackExport how = {});
/// The same as DLPack 1.0, which has a read-only flag.
PIXLOOM_API DLManagedTensorVersioned* to_dlpack_versioned(const Tensor& tensor,
                                                          DLPackExport how = {});

/// Calls the deleter of a tensor that no consumer took. Does nothing with null.
PIXLOOM_API void delete_dlpack(DLManagedTensor* managed) noexcept;
PIXLOOM_API void delete_dlpack(DLManagedTensorVersioned* managed) noexcept;

}  // namespace pixloom
