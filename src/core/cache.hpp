#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "core/fork_mutex.hpp"

namespace pixloom::core {

/// Shared, immutable values within a budget of bytes. When the newer half of the budget is full,
/// what has not been used since it was last full is dropped.
template <class Key, class Value>
class Cache {
 public:
  explicit Cache(std::int64_t budget) : budget_(budget) {}

  /// `make` returns the value and its bytes. It runs without the lock, so possibly twice for a key.
  template <class Make>
  std::shared_ptr<const Value> get(const Key& key, Make make) {
    std::unique_lock lock(fork_mutex<Cache>());
    if (const auto found = newer_.find(key); found != newer_.end()) return found->second.value;
    Entry entry;
    if (auto node = older_.extract(key)) {
      entry = std::move(node.mapped());
    } else {
      lock.unlock();
      auto [value, bytes] = make();
      entry = {std::make_shared<const Value>(std::move(value)), bytes + overhead};
      if (entry.bytes > budget_ / 2) return entry.value;
      lock.lock();
    }
    if (bytes_ + entry.bytes > budget_ / 2) {
      older_ = std::move(newer_);
      newer_.clear();
      bytes_ = 0;
    }
    bytes_ += entry.bytes;
    return newer_.emplace(key, std::move(entry)).first->second.value;
  }

 private:
  static constexpr std::int64_t overhead = 256;
  struct Entry {
    std::shared_ptr<const Value> value;
    std::int64_t bytes = 0;
  };

  std::int64_t budget_;
  std::int64_t bytes_ = 0;
  std::map<Key, Entry> newer_;
  std::map<Key, Entry> older_;
};

}  // namespace pixloom::core
