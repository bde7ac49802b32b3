#include <algorithm>
#include <bit>
#include <span>

#include "cpu/targets.hpp"
#include "fused/cpu/rows.hpp"

// Highway compiles the rest of this file once for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fused/cpu/filter_rows.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixloom::fused::simd::HWY_NAMESPACE {
namespace {
#if HWY_TARGET != HWY_SCALAR

using namespace cpu::HWY_NAMESPACE;

constexpr DF df;
constexpr DI32 di;
constexpr DI16 d16;
constexpr DU8 d8;
constexpr size_t vector_bytes = 4 * lanes;
constexpr int header = pixel::Table::header;

HWY_INLINE VI32 round_fixed22(VI32 sum) {
  return hn::ShiftRight<22>(hn::Add(sum, hn::Set(di, 1 << 21)));
}

// The sums of neighbouring lanes: those of `first`, then those of `second`.
HWY_INLINE VI32 add_neighbours(VI32 first, VI32 second) {
  return hn::Add(hn::ConcatEven(di, second, first), hn::ConcatOdd(di, second, first));
}

// Where the reading of a Packed has got to.
struct Cursor {
  const std::int32_t* starts;
  const std::uint8_t* data;
  int steps;
  int shift;
  bool roomy;
};

// The next vector of sums for each of C planes, which share the loading of the table.
// `Steps` is the table's where that is so few that the loop would cost more than the work, else 0.
template <int Spread, int Parts, int Steps, int C>
HWY_INLINE void weigh_blocks(Cursor& at, const Row* from, VI32 (&sums)[C]) {
  const auto shuffle = hn::Load(d8, at.data);
  at.data += vector_bytes;
  VI32 parts[C][Parts];
  HWY_UNROLL(6)
  for (int i = 0; i < C * Parts; ++i) parts[i / Parts][i % Parts] = hn::Zero(di);
  const auto add_step = [&](int c, auto window, auto order, const std::uint8_t* weights) HWY_ATTR {
    const VI16 inputs = hn::BitCast(d16, hn::TableLookupBytesOr0(window, order));
    HWY_UNROLL(2)
    for (int p = 0; p < Parts; ++p) {
      parts[c][p] =
          hn::Add(parts[c][p],
                  dot_pairs(inputs, hn::Load(d16, as<std::int16_t>(weights + p * vector_bytes))));
    }
  };
  constexpr size_t step_bytes = Parts * vector_bytes;
  const std::ptrdiff_t steps = Steps > 0 ? Steps : at.steps;
  std::ptrdiff_t step = 0;
  if (Steps == 2 || (Steps == 0 && at.roomy)) {
    const auto further = hn::Add(shuffle, hn::Set(d8, 2 * Spread));
    for (; step + 1 < steps; step += 2, at.data += 2 * step_bytes) {
      HWY_UNROLL(3)
      for (int c = 0; c < C; ++c) {
        const auto window = load_blocks(d8, from[c] + step * 2 * Spread, at.starts);
        add_step(c, window, shuffle, at.data);
        add_step(c, window, further, at.data + step_bytes);
      }
    }
  }
  for (; step < steps; ++step, at.data += step_bytes) {
    HWY_UNROLL(3)
    for (int c = 0; c < C; ++c)
      add_step(c, load_blocks(d8, from[c] + step * 2 * Spread, at.starts), shuffle, at.data);
  }
  at.starts += lanes / 4;
  HWY_UNROLL(3)
  for (int c = 0; c < C; ++c) {
    sums[c] = parts[c][0];
    if constexpr (Parts == 2) sums[c] = hn::Add(hn::ShiftLeftSame(sums[c], at.shift), parts[c][1]);
  }
}

// The next vector of outputs: `Count` vectors of sums, with each output's lanes added up.
template <int Count, int Spread, int Parts, int Steps, int C>
HWY_INLINE void weigh_outputs(Cursor& at, const Row* from, VI32 (&sums)[C]) {
  if constexpr (Count == 1) {
    weigh_blocks<Spread, Parts, Steps>(at, from, sums);
  } else {
    VI32 second[C];
    weigh_outputs<Count / 2, Spread, Parts, Steps>(at, from, sums);
    weigh_outputs<Count / 2, Spread, Parts, Steps>(at, from, second);
    HWY_UNROLL(3)
    for (int c = 0; c < C; ++c) sums[c] = add_neighbours(sums[c], second[c]);
  }
}

template <int Spread, int Parts, int Steps, int C>
void weigh_planes(const Packed& table, Sampler sampler, const Row* sources, const Row* targets,
                  Upcoming upcoming) {
  Row from[C];
  Row to[C];
  std::copy_n(sources, C, from);
  std::copy_n(targets, C, to);
  Cursor at{table.starts.data(), table.data.get(), table.steps, table.shift, table.roomy};
  const size_t count = table.vectors * lanes;
  const size_t lines = (upcoming.bytes / 64 + table.vectors) / table.vectors;
  for (size_t i = 0; i < count; i += lanes) {
    for (size_t line = 0; line < lines; ++line, upcoming.data += 64)
      __builtin_prefetch(upcoming.data, 0, 2);
    VI32 sums[C];
    weigh_outputs<Spread, Spread, Parts, Steps>(at, from, sums);
    if (Parts == 1 && sampler == Sampler::linear) {
      HWY_UNROLL(3)
      for (int c = 0; c < C; ++c)
        store_narrow(hn::ShiftRight<4>(sums[c]), as<std::int16_t>(to[c]) + i);
    } else if (Parts == 2 || sampler == Sampler::antialias) {
      HWY_UNROLL(3)
      for (int c = 0; c < C; ++c) {
        const VI32 sum = Parts == 1 ? hn::ShiftLeftSame(sums[c], at.shift) : sums[c];
        const hn::Rebind<std::int16_t, DI32> d;
        const auto value = hn::DemoteTo(d, round_fixed22(sum));
        hn::Store(hn::Clamp(value, hn::Zero(d), hn::Set(d, 255)), d, as<std::int16_t>(to[c]) + i);
      }
    } else {
      HWY_UNROLL(3)
      for (int c = 0; c < C; ++c) hn::Store(sums[c], di, as<std::int32_t>(to[c]) + i);
    }
  }
}

template <int Parts, int C>
auto weigher_for(const Packed& table) {
  if (table.spread == 4) return weigh_planes<4, Parts, 0, C>;
  if (table.spread == 2) return weigh_planes<2, Parts, 0, C>;
  if (table.steps == 1) return weigh_planes<1, Parts, 1, C>;
  return table.steps == 2 && table.roomy ? weigh_planes<1, Parts, 2, C>
                                         : weigh_planes<1, Parts, 0, C>;
}

void bytes_along_x(const Packed& table, Sampler sampler, const Planes& from, int channels,
                   const Planes& to, Upcoming upcoming) {
  const auto three = table.parts == 1 ? weigher_for<1, 3>(table) : weigher_for<2, 3>(table);
  const auto one = table.parts == 1 ? weigher_for<1, 1>(table) : weigher_for<2, 1>(table);
  for (int c = 0; c < channels; c += channels - c >= 3 ? 3 : 1) {
    (channels - c >= 3 ? three : one)(table, sampler, &from[c], &to[c], upcoming);
  }
}

void floats_along_x(const Packed& table, const float* from, float* to) {
  const auto* weights = as<float>(static_cast<const std::uint8_t*>(table.data.get()));
  const size_t count = table.vectors * lanes;
  const int steps = table.steps;
  for (size_t i = 0; i < count; i += lanes) {
    const VI32 first = hn::LoadU(di, &table.starts[2 * i]);
    const VI32 taps = hn::LoadU(di, &table.starts[2 * i + lanes]);
    VF sum = hn::Set(df, -0.F);
    for (int tap = 0; tap < steps; ++tap, weights += lanes) {
      // A lane with fewer taps must not add 0 times an infinity.
      const VF term = hn::Mul(hn::GatherIndex(df, from + tap, first), hn::Load(df, weights));
      sum = hn::IfThenElse(hn::RebindMask(df, hn::Lt(hn::Set(di, tap), taps)), hn::Add(sum, term),
                           sum);
    }
    hn::Store(sum, df, to + i);
  }
}

void blend_rows(const int* entry, const Row* rows, size_t count, Row to) {
  const VI16 top_weight = hn::Set(d16, static_cast<std::int16_t>(entry[header]));
  const VI16 bottom_weight = hn::Set(d16, static_cast<std::int16_t>(entry[header + 1]));
  const auto* top = as<std::int16_t>(rows[0]);
  const auto* bottom = as<std::int16_t>(rows[1]);
  HWY_UNROLL(2)
  for (size_t i = 0; i < count; i += 2 * lanes) {
    const VI16 sum = hn::Add(hn::MulHigh(hn::Load(d16, top + i), top_weight),
                             hn::MulHigh(hn::Load(d16, bottom + i), bottom_weight));
    store_narrow(hn::ShiftRight<2>(hn::Add(sum, hn::Set(d16, 2))), to + i);
  }
}

// Two rows, and the parts of their weights side by side.
struct RowPair {
  const std::int16_t* first;
  const std::int16_t* second;
  std::int16_t weights[2][2];
};

template <int Parts>
void weigh_row_pairs(std::span<const RowPair> pairs, int shift, size_t count, Row to) {
  for (size_t i = 0; i < count; i += 2 * lanes) {
    VI32 low[2] = {hn::Zero(di), hn::Zero(di)};
    VI32 high[2] = {hn::Zero(di), hn::Zero(di)};
    for (const RowPair& pair : pairs) {
      const VI16 first = hn::Load(d16, pair.first + i);
      const VI16 second = hn::Load(d16, pair.second + i);
      HWY_UNROLL(2)
      for (int p = 0; p < Parts; ++p) {
        const VI16 weights =
            hn::BitCast(d16, hn::Set(di, std::bit_cast<std::int32_t>(pair.weights[p])));
        low[p] = hn::Add(low[p], dot_pairs(hn::InterleaveLower(d16, first, second), weights));
        high[p] = hn::Add(high[p], dot_pairs(hn::InterleaveUpper(d16, first, second), weights));
      }
    }
    // Narrowing works within 16-byte blocks, and so undoes the interleaving.
    store_narrow(
        hn::ReorderDemote2To(d16, round_fixed22(hn::Add(hn::ShiftLeftSame(low[0], shift), low[1])),
                             round_fixed22(hn::Add(hn::ShiftLeftSame(high[0], shift), high[1]))),
        to + i);
  }
}

void antialias_rows(const int* entry, const Row* rows, size_t count, Row to) {
  const int taps = entry[1];
  const int* weights = entry + header;
  Split split;
  split.include(weights, taps);
  thread_local std::vector<RowPair> pairs;
  pairs.clear();
  for (int tap = 0; tap < taps; tap += 2) {
    const bool alone = tap + 1 == taps;
    const int next = alone ? 0 : weights[tap + 1];
    pairs.push_back({as<std::int16_t>(rows[tap]),
                     as<std::int16_t>(rows[alone ? tap : tap + 1]),
                     {{split.part(weights[tap], 0), split.part(next, 0)},
                      {split.part(weights[tap], 1), split.part(next, 1)}}});
  }
  (split.parts == 1 ? weigh_row_pairs<1> : weigh_row_pairs<2>)(pairs, split.shift, count, to);
}

// Two vectors at a time, since each sum is one chain of additions.
template <class D>
HWY_INLINE void weigh_rows(D d, const int* entry, const Row* rows, size_t i,
                           hn::Vec<D> (&sums)[2]) {
  using T = hn::TFromD<D>;
  sums[0] = sums[1] = hn::Set(d, -T{0});
  for (int tap = 0; tap < entry[1]; ++tap) {
    const auto weight = hn::Set(d, std::bit_cast<T>(entry[header + tap]));
    sums[0] = hn::Add(sums[0], hn::Mul(hn::Load(d, as<T>(rows[tap]) + i), weight));
    sums[1] = hn::Add(sums[1], hn::Mul(hn::Load(d, as<T>(rows[tap]) + i + lanes), weight));
  }
}

void along_y(Sampler sampler, const int* entry, const Row* rows, float cell_scale, size_t count,
             Row to) {
  if (sampler == Sampler::linear) {
    blend_rows(entry, rows, count, to);
  } else if (sampler == Sampler::antialias) {
    antialias_rows(entry, rows, count, to);
  } else if (sampler == Sampler::real) {
    for (size_t i = 0; i < count; i += 2 * lanes) {
      VF sums[2];
      weigh_rows(df, entry, rows, i, sums);
      hn::Store(sums[0], df, as<float>(to) + i);
      hn::Store(sums[1], df, as<float>(to) + i + lanes);
    }
  } else {
    for (size_t i = 0; i < count; i += 2 * lanes) {
      VI32 sums[2];
      weigh_rows(di, entry, rows, i, sums);
      HWY_UNROLL(2)
      for (size_t k = 0; k < 2; ++k) {
        store_narrow(sampler == Sampler::block ? hn::NearestInt(hn::Mul(hn::ConvertTo(df, sums[k]),
                                                                        hn::Set(df, cell_scale)))
                                               : round_fixed22(sums[k]),
                     to + i + k * lanes);
      }
    }
  }
}

constexpr FilterKernels kernels{static_cast<int>(lanes), bytes_along_x, floats_along_x, along_y};

#else
constexpr FilterKernels kernels{};  // never selected
#endif

const FilterKernels& all_kernels() { return kernels; }

}  // namespace
}  // namespace pixloom::fused::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixloom::fused::simd {
HWY_EXPORT(all_kernels);
const FilterKernels& filter_kernels() { return PIXLOOM_DISPATCH(all_kernels)(); }
}  // namespace pixloom::fused::simd
#endif
