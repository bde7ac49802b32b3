#include "fused/tables.hpp"

#include "core/cache.hpp"

namespace pixloom::fused {

TableWords bind_host_table(Axis& axis) {
  static auto* const cache = new core::Cache<std::uint64_t, std::vector<int>>(32 << 20);
  const pixel::Table& table = axis.table;
  TableWords words = cache->get(key_of(table), [&] {
    std::vector<int> made(table.words());
    pixel::fill_table(table, pixel::precision(table, 0, table.out), 0, table.out, made.data());
    return std::pair(std::move(made), table.words() * 4);
  });
  axis.stride = table.stride();
  axis.words = words->data();
  return words;
}

Span placed(const Axis& axis) {
  Window window = axis.place;
  window.clip(axis.size);
  return {window.begin, window.begin + window.count};
}

Span inputs_of(const Axis& axis, Span span) {
  if (span.size() <= 0) return {};
  if (axis.words == nullptr) {
    const int first = axis.place.inner(span.begin);
    const int last = axis.place.inner(span.end - 1);
    return {std::min(first, last), std::max(first, last) + 1};
  }
  // Entries are trimmed of zero weights, so their ends need not rise with the position.
  Span inputs{axis.table.in, 0};
  for (int at = span.begin; at < span.end; ++at) {
    const int* entry = axis.entry(axis.place.inner(at));
    inputs.begin = std::min(inputs.begin, entry[0]);
    inputs.end = std::max(inputs.end, axis.table.is_pair() ? entry[1] + 1 : entry[0] + entry[1]);
  }
  return inputs;
}

}  // namespace pixloom::fused
