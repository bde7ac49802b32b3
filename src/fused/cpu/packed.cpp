#include "fused/cpu/packed.hpp"

#include <algorithm>
#include <span>

#include "core/cache.hpp"
#include "core/strided.hpp"
#include "fused/cpu/recent.hpp"

namespace pixloom::fused::simd {
namespace {

using std::int64_t;

constexpr int block_bytes = 16;

// One element of the outputs, whatever the table's coding.
struct Entry {
  // In elements from the table's first input.
  int first;
  int count;
  const int* weights;

  int weight(int tap) const { return tap < count ? weights[tap] : 0; }
};

// With `elements` for each pixel. The last repeats, up to a multiple of `unit`.
std::vector<Entry> entries_of(const Axis& axis, Span outputs, const Packed& packed, int elements,
                              int unit) {
  std::vector<Entry> entries;
  const int64_t size = core::round_up(int64_t{outputs.size()} * elements, unit);
  entries.reserve(size);
  for (int d = outputs.begin; d < outputs.end; ++d) {
    const int* entry = axis.entry(d);
    for (int c = 0; c < elements; ++c) {
      entries.push_back(
          {(entry[0] - packed.inputs.begin) * packed.period + std::min(c, packed.period - 1),
           axis.table.is_pair() ? entry[1] - entry[0] + 1 : entry[1],
           entry + pixel::Table::header});
    }
  }
  entries.resize(size, entries.back());
  return entries;
}

int most_taps(std::span<const Entry> entries) {
  return std::max(std::ranges::max(entries, {}, &Entry::count).count, 1);
}

// The first inputs of a block's outputs.
Span firsts(const Entry* entries, int count) {
  Span span{entries[0].first, entries[0].first};
  for (const Entry& entry : std::span(entries, count))
    span = {std::min(span.begin, entry.first), std::max(span.end, entry.first)};
  return span;
}

// Whether each block's window holds so many taps of all its outputs.
bool fits(std::span<const Entry> entries, int per_block, int taps, int period) {
  for (std::size_t i = 0; i < entries.size(); i += per_block) {
    if (firsts(&entries[i], per_block).size() + (taps - 1) * period >= block_bytes) return false;
  }
  return true;
}

int64_t allocate(Packed& packed, int64_t bytes) {
  packed.data = hwy::AllocateAligned<std::uint8_t>(bytes);
  if (!packed.data) throw std::bad_alloc();
  return bytes;
}

// The shuffle of a block and, each a vector further, its weights.
void pack_block(const Entry* entries, int start, const Packed& packed, int64_t vector_bytes,
                std::uint8_t* to) {
  const int taps = 2 * packed.spread;
  for (int lane = 0; lane < 8; lane += taps, ++entries) {
    const Entry entry = *entries;
    for (int tap = 0; tap < taps; ++tap, to += 2) {
      to[0] = static_cast<std::uint8_t>(entry.first - start + tap * packed.period);
      to[1] = 0x80;  // gives 0
      for (int step = 0; step < packed.steps; ++step)
        pixel::write(to + (1 + step) * vector_bytes,
                     static_cast<std::int16_t>(entry.weight(step * taps + tap)));
    }
  }
}

int64_t pack_bytes(const Axis& axis, Span outputs, int lanes, Packed& packed) {
  const int period = packed.period;
  // The linear filter narrows two vectors at once, which takes their blocks in turn.
  const int together = axis.table.is_pair() ? 2 : 1;
  std::vector<Entry> entries = entries_of(axis, outputs, packed, period, together * lanes);
  if (period == 3 && !fits(entries, 4, 2, period)) {
    packed.output_period = 4;
    entries = entries_of(axis, outputs, packed, 4, together * lanes);
  }
  while (!fits(entries, 4 / packed.spread, 2 * packed.spread, period)) packed.spread *= 2;
  const int spread = packed.spread;
  const int per_block = 4 / spread;
  packed.roomy = fits(entries, per_block, 4 * spread, period);
  packed.steps = static_cast<int>(core::ceil_div(most_taps(entries), int64_t{2} * spread));
  packed.overrun = packed.steps * 2 * spread;
  packed.vectors = static_cast<int>(std::ssize(entries) / lanes);

  const int64_t vector_bytes = int64_t{4} * lanes;
  const int64_t record = vector_bytes * (1 + packed.steps);
  const int64_t bytes = allocate(packed, record * packed.vectors * spread);
  packed.starts.reserve(entries.size() / per_block);
  std::uint8_t* to = packed.data.get();
  int64_t within = 0;
  for (int64_t vector = 0; vector < packed.vectors; ++vector) {
    const int64_t second = vector & (together - 1);
    const Entry* four = &entries[(vector - second) * lanes + 4 * second];
    for (int lane = 0; lane < lanes; lane += 4, four += int64_t{4} * together) {
      for (int i = 0; i < 4; i += per_block) {
        packed.starts.push_back(firsts(four + i, per_block).begin);
        pack_block(four + i, packed.starts.back(), packed, vector_bytes, to + within);
        within = (within + block_bytes) & (vector_bytes - 1);
        if (within == 0) to += record;
      }
    }
  }
  return bytes;
}

Packed::Window window_for(std::span<const Entry> entries, int lanes, int period) {
  if (period > 1) return Packed::Window::of_pixel;
  for (std::size_t i = 0; i < entries.size(); i += lanes) {
    if (firsts(&entries[i], lanes).size() >= lanes) return Packed::Window::of_output;
  }
  return Packed::Window::of_vector;
}

int64_t pack_floats(const Axis& axis, Span outputs, int lanes, Packed& packed) {
  using enum Packed::Window;
  const std::vector<Entry> entries =
      entries_of(axis, outputs, packed, packed.period == 1 ? 1 : 4, lanes);
  const Packed::Window window = packed.window = window_for(entries, lanes, packed.period);
  packed.steps = most_taps(entries);
  packed.overrun = packed.steps + (window == of_vector ? lanes : 0);
  packed.vectors = static_cast<int>(std::ssize(entries) / lanes);
  packed.fewest.resize(core::ceil_div(packed.vectors, Packed::turn), packed.steps);
  packed.counts.reserve(entries.size());
  const int64_t vector_bytes = int64_t{4} * lanes;
  const int64_t record = vector_bytes * packed.record_vectors();
  const int64_t bytes = allocate(packed, record * packed.vectors);
  const Entry* entry = entries.data();
  for (int64_t vector = 0; vector < packed.vectors; ++vector) {
    if (window == of_vector) packed.starts.push_back(4 * firsts(entry, lanes).begin);
    for (int lane = 0; lane < lanes; ++lane, ++entry) {
      std::uint8_t* to = &packed.data[vector * record + int64_t{4} * lane];
      const std::uint8_t* const end = to + record;
      if (window == of_vector) {
        pixel::write(to, entry->first - packed.starts.back() / 4);
        to += vector_bytes;
      } else if (window == of_output || lane % 4 == 0) {
        packed.starts.push_back(4 * entry->first);
      }
      for (int load = 0; to < end; ++load, to += vector_bytes)
        pixel::write(to, entry->weight(window == of_pixel ? 4 * load + lane % 4 : load));
      packed.counts.push_back(entry->count);
      std::int32_t& fewest = packed.fewest[vector / Packed::turn];
      fewest = std::min(fewest, entry->count);
    }
  }
  return bytes + 4 * std::ssize(packed.counts);
}

}  // namespace

std::shared_ptr<const Packed> pack(const Axis& axis, Span outputs, int lanes, int period) {
  using Key = std::tuple<TableKey, int, int, int, int>;
  static auto* const cache = new core::Cache<Key, Packed>(16 << 20);
  const auto make = [&] {
    Packed packed;
    packed.inputs = inputs_of(axis, outputs);
    packed.period = packed.output_period = period;
    const auto arrange = axis.table.coding == pixel::Coding::real ? pack_floats : pack_bytes;
    const int64_t bytes = arrange(axis, outputs, lanes, packed);
    const int64_t starts = 4 * std::ssize(packed.starts);
    return std::pair(std::move(packed), bytes + starts);
  };
  const Key key{key_of(axis.table), outputs.begin, outputs.end, lanes, period};
  return find_recent(axis.table, key, [&] { return cache->get(key, make); });
}

}  // namespace pixloom::fused::simd
