#pragma once

#include <cstdint>
#include <pixloom/device.hpp>

namespace pixloom {

/// A source of memory of the caller's, for `Allocation::allocator` and `Run::allocator`.
class PIXLOOM_API Allocator {
 public:
  virtual ~Allocator() = default;
  /// Returns `bytes` on `device` that any stream may use at once, or null if there is no room.
  virtual void* allocate(std::int64_t bytes, std::int64_t alignment, Device device) = 0;
  /// Called once for each block, after its last view is gone and GPU work on it has finished.
  virtual void deallocate(void* data, std::int64_t bytes, Device device) noexcept = 0;
};

/// The state of one GPU's pool, in bytes.
struct MemoryStats {
  std::int64_t used = 0;      ///< held by tensors and by cached tables
  std::int64_t reserved = 0;  ///< taken from the driver: `used`, and what is kept for reuse
  std::int64_t peak = 0;      ///< the highest `reserved` so far
  std::int64_t limit = 0;     ///< see `set_pool_limit`
};

PIXLOOM_API MemoryStats memory_stats(Device device = Device::cuda());

/// While the pool reserves more than `bytes`, its unused memory goes back to the driver at each
/// synchronisation. The default is 1 GiB. Live tensors are not limited.
PIXLOOM_API void set_pool_limit(std::int64_t bytes, Device device = Device::cuda());

/// Waits for work on dropped tensors, then returns the pool's unused memory to the driver.
PIXLOOM_API void trim_memory(Device device = Device::cuda());

}  // namespace pixloom
