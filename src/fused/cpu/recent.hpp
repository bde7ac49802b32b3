#pragma once

#include <memory>
#include <utility>

#include "pixel/taps.hpp"

namespace pixloom::fused::simd {

/// What `find` takes from a cache for `table`. Threads that share a batch of small images would
/// queue at the cache's lock and counts, so each keeps its last two for every place of call.
template <class Key, class Find>
auto find_recent(const pixel::Table& table, const Key& key, Find find) {
  using Pointer = decltype(find());
  if (table.in > 1024 || table.out > 1024) return find();
  thread_local std::pair<Key, Pointer> recent[2];
  if (!recent[0].second || recent[0].first != key) std::swap(recent[0], recent[1]);
  if (!recent[0].second || recent[0].first != key) {
    const auto own = std::make_shared<Pointer>(find());
    recent[0] = {key, Pointer(own, own->get())};
  }
  return recent[0].second;
}

}  // namespace pixloom::fused::simd
