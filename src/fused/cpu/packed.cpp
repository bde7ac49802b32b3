#include "fused/cpu/packed.hpp"

#include <algorithm>

#include "core/cache.hpp"
#include "core/strided.hpp"

namespace pixloom::fused::simd {
namespace {

using std::int64_t;

constexpr int block_bytes = 16;

// The table's entries in one form, whatever its coding, for each element of the outputs. Past the
// last they repeat, to fill a vector.
class Entries {
 public:
  Entries(const Axis& axis, Span outputs, int period, int output_period)
      : axis_(axis), outputs_(outputs), period_(period), output_period_(output_period) {}

  int64_t size() const { return int64_t{outputs_.size()} * output_period_; }
  // In elements.
  int first(int64_t i) const {
    return entry(i)[0] * period_ + std::min(static_cast<int>(i) % output_period_, period_ - 1);
  }
  int count(int64_t i) const {
    return axis_.table.is_pair() ? entry(i)[1] - entry(i)[0] + 1 : entry(i)[1];
  }
  int weight(int64_t i, int tap) const {
    return tap < count(i) ? entry(i)[pixel::Table::header + tap] : 0;
  }

 private:
  const int* entry(int64_t i) const {
    return axis_.entry(outputs_.begin +
                       std::min(static_cast<int>(i) / output_period_, outputs_.size() - 1));
  }

  const Axis& axis_;
  Span outputs_;
  int period_;
  int output_period_;
};

// The first inputs of `count` outputs from `i` on.
Span firsts(const Entries& entries, int64_t i, int count) {
  Span span{entries.first(i), entries.first(i)};
  for (int k = 1; k < count; ++k) {
    span = {std::min(span.begin, entries.first(i + k)), std::max(span.end, entries.first(i + k))};
  }
  return span;
}

// Whether each block's window holds so many taps of all its outputs.
bool fits(const Entries& entries, int per_block, int taps, int period) {
  for (int64_t i = 0; i < entries.size(); i += per_block) {
    if (firsts(entries, i, per_block).size() + (taps - 1) * period >= block_bytes) return false;
  }
  return true;
}

int64_t allocate(Packed& packed, int64_t bytes) {
  packed.data = hwy::AllocateAligned<std::uint8_t>(bytes);
  if (!packed.data) throw std::bad_alloc();
  return bytes;
}

int64_t pack_bytes(const Axis& axis, Span outputs, int taps, int lanes, Packed& packed) {
  const int period = packed.period;
  if (period > 1 && !fits({axis, outputs, period, period}, 4, 2, period)) packed.output_period = 4;
  const Entries entries(axis, outputs, period, packed.output_period);
  while (!fits(entries, 4 / packed.spread, 2 * packed.spread, period)) packed.spread *= 2;
  const int spread = packed.spread;
  const int per_block = 4 / spread;
  packed.roomy = fits(entries, per_block, 4 * spread, period);
  packed.steps = static_cast<int>(core::ceil_div(taps, int64_t{2} * spread));
  packed.overrun = packed.steps * 2 * spread;
  // The linear filter narrows two vectors at once, which takes their blocks in turn.
  const int64_t together = axis.table.is_pair() ? 2 : 1;
  packed.vectors = static_cast<int>(core::ceil_div(entries.size(), together * lanes) * together);
  const int blocks = lanes / 4;
  const auto output_at = [&](int64_t lane) {
    const int64_t block = lane / 4 % (together * blocks);
    return lane + (block % blocks * together + block / blocks - block) * 4;
  };

  const int64_t vector_bytes = int64_t{4} * lanes;
  const int64_t record = vector_bytes * (1 + packed.steps);
  const int64_t bytes = allocate(packed, record * packed.vectors * spread);
  for (int64_t block = 0; block < int64_t{packed.vectors} * spread * blocks; ++block) {
    const int64_t first_output = output_at(block * per_block);
    const int start = firsts(entries, first_output, per_block).begin;
    packed.starts.push_back(start - packed.inputs.begin * period);
    std::uint8_t* shuffle = &packed.data[block / blocks * record + block % blocks * block_bytes];
    for (int64_t lane = 0; lane < 8; ++lane) {
      const int64_t output = first_output + static_cast<int>(lane) / 2 / spread;
      const auto tap = static_cast<int>(lane) % (2 * spread);
      shuffle[2 * lane] = static_cast<std::uint8_t>(entries.first(output) - start + tap * period);
      shuffle[2 * lane + 1] = 0x80;  // gives 0
      for (int step = 0; step < packed.steps; ++step) {
        pixel::write(shuffle + (1 + step) * vector_bytes + 2 * lane,
                     static_cast<std::int16_t>(entries.weight(output, step * 2 * spread + tap)));
      }
    }
  }
  return bytes;
}

int64_t pack_floats(const Axis& axis, Span outputs, int taps, int lanes, Packed& packed) {
  const bool is_plane = packed.period == 1;
  const Entries entries(axis, outputs, packed.period, is_plane ? 1 : 4);
  packed.steps = packed.overrun = taps;
  packed.vectors = static_cast<int>(core::ceil_div(entries.size(), lanes));
  const int64_t loads = is_plane ? taps : core::ceil_div(taps, 4);
  const int64_t record = int64_t{4} * lanes * (1 + loads);
  const int64_t bytes = allocate(packed, record * packed.vectors);
  for (int64_t i = 0; i < int64_t{packed.vectors} * lanes; ++i) {
    if (is_plane || i % 4 == 0)
      packed.starts.push_back(4 * (entries.first(i) - packed.inputs.begin * packed.period));
    std::uint8_t* lane = &packed.data[i / lanes * record + i % lanes * 4];
    pixel::write(lane, entries.count(i));
    for (int load = 0; load < loads; ++load) {
      pixel::write(lane + int64_t{4} * lanes * (1 + load),
                   entries.weight(i, is_plane ? load : 4 * load + static_cast<int>(i % 4)));
    }
  }
  return bytes;
}

}  // namespace

std::shared_ptr<const Packed> pack(const Axis& axis, Span outputs, int lanes, int period) {
  using Key = std::tuple<TableKey, int, int, int, int>;
  static auto* const cache = new core::Cache<Key, Packed>(16 << 20);
  return cache->get({key_of(axis.table), outputs.begin, outputs.end, lanes, period}, [&] {
    Packed packed;
    packed.inputs = inputs_of(axis, outputs);
    packed.period = packed.output_period = period;
    const Entries entries(axis, outputs, 1, 1);
    int taps = 1;
    for (int i = 0; i < outputs.size(); ++i) taps = std::max(taps, entries.count(i));
    const auto arrange = axis.table.coding == pixel::Coding::real ? pack_floats : pack_bytes;
    const int64_t bytes = arrange(axis, outputs, taps, lanes, packed);
    const int64_t starts = 4 * std::ssize(packed.starts);
    return std::pair(std::move(packed), bytes + starts);
  });
}

}  // namespace pixloom::fused::simd
