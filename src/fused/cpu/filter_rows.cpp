#include "fused/cpu/filter_rows.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "cpu/targets.hpp"

// Highway compiles the rest of this file once for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fused/cpu/filter_rows.cpp"
#include <hwy/foreach_target.h>

#include "cpu/blocks-inl.hpp"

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
  int period;
  bool roomy;
};

// The next vector of sums for each of C rows, which share the loading of the table.
// `Steps` is the table's where that is so few that the loop would cost more than the work, else 0.
template <int Spread, int Steps, int C>
HWY_INLINE void weigh_blocks(Cursor& at, const Row* from, VI32 (&sums)[C]) {
  const VU8 shuffle = hn::Load(d8, at.data);
  at.data += vector_bytes;
  HWY_UNROLL(3)
  for (int c = 0; c < C; ++c) sums[c] = hn::Zero(di);
  const auto add_step = [&](int c, VU8 window, VU8 order, const std::uint8_t* weights) HWY_ATTR {
    const VI16 inputs = hn::BitCast(d16, hn::TableLookupBytesOr0(window, order));
    sums[c] = hn::Add(sums[c], dot_pairs(inputs, hn::Load(d16, as<std::int16_t>(weights))));
  };
  const std::ptrdiff_t steps = Steps > 0 ? Steps : at.steps;
  const std::ptrdiff_t advance = Spread == 1 ? 2 * at.period : 2 * Spread;
  std::ptrdiff_t step = 0;
  if (Steps == 2 || (Steps == 0 && at.roomy)) {
    const VU8 further = hn::Add(shuffle, hn::Set(d8, static_cast<std::uint8_t>(advance)));
    for (; step + 1 < steps; step += 2, at.data += 2 * vector_bytes) {
      HWY_UNROLL(3)
      for (int c = 0; c < C; ++c) {
        const VU8 window = load_blocks(from[c] + step * advance, at.starts);
        add_step(c, window, shuffle, at.data);
        add_step(c, window, further, at.data + vector_bytes);
      }
    }
  }
  for (; step < steps; ++step, at.data += vector_bytes) {
    HWY_UNROLL(3)
    for (int c = 0; c < C; ++c)
      add_step(c, load_blocks(from[c] + step * advance, at.starts), shuffle, at.data);
  }
  at.starts += lanes / 4;
}

// The next vector of outputs: `Count` vectors of sums, with each output's lanes added up.
template <int Count, int Spread, int Steps, int C>
HWY_INLINE void weigh_outputs(Cursor& at, const Row* from, VI32 (&sums)[C]) {
  if constexpr (Count == 1) {
    weigh_blocks<Spread, Steps>(at, from, sums);
  } else {
    VI32 second[C];
    weigh_outputs<Count / 2, Spread, Steps>(at, from, sums);
    weigh_outputs<Count / 2, Spread, Steps>(at, from, second);
    HWY_UNROLL(3)
    for (int c = 0; c < C; ++c) sums[c] = add_neighbours(sums[c], second[c]);
  }
}

// `Steps` is 1 for `Sampler::linear` alone.
template <int Spread, int Steps, int C>
void weigh_bytes(const Packed& table, const Row* sources, const Row* targets,
                 std::span<const Upcoming> upcoming) {
  Row from[C];
  Row to[C];
  std::copy_n(sources, C, from);
  std::copy_n(targets, C, to);
  Cursor at{table.starts.data(), table.data.get(), table.steps, table.period, table.roomy};
  const size_t count = table.vectors * lanes;
  constexpr size_t turn = 8 * lanes;
  Fetcher fetcher(upcoming, (count + turn - 1) / turn);
  for (size_t i = 0; i < count;) {
    fetcher.take_turn();
    for (const size_t stop = std::min(i + turn, count); i < stop;
         i += (Steps == 1 ? 2 : 1) * lanes) {
      VI32 sums[C];
      weigh_outputs<Spread, Spread, Steps>(at, from, sums);
      if constexpr (Steps == 1) {
        VI32 second[C];
        weigh_outputs<Spread, Spread, Steps>(at, from, second);
        HWY_UNROLL(3)
        for (int c = 0; c < C; ++c) {
          hn::Store(
              hn::ReorderDemote2To(d16, hn::ShiftRight<4>(sums[c]), hn::ShiftRight<4>(second[c])),
              d16, as<std::int16_t>(to[c]) + i);
        }
      } else {
        HWY_UNROLL(3)
        for (int c = 0; c < C; ++c) hn::Store(sums[c], di, as<std::int32_t>(to[c]) + i);
      }
    }
  }
}

template <int C>
auto weigher_for(const Packed& table, Sampler sampler) {
  const bool is_linear = sampler == Sampler::linear;
  if (table.spread == 4) return is_linear ? weigh_bytes<4, 1, C> : weigh_bytes<4, 0, C>;
  if (table.spread == 2) return is_linear ? weigh_bytes<2, 1, C> : weigh_bytes<2, 0, C>;
  if (is_linear) return weigh_bytes<1, 1, C>;
  return table.steps == 2 && table.roomy ? weigh_bytes<1, 2, C> : weigh_bytes<1, 0, C>;
}

void bytes_along_x(const Packed& table, Sampler sampler, const Planes& from, int rows,
                   const Planes& to, std::span<const Upcoming> upcoming) {
  for (int c = 0; c < rows; c += rows - c >= 3 ? 3 : 1, upcoming = {}) {
    (rows - c >= 3 ? weigher_for<3>(table, sampler) : weigher_for<1>(table, sampler))(
        table, &from[c], &to[c], upcoming);
  }
}

// A vector of outputs from its record in a Packed. `Steps` is the table's if that is 2, else 0.
// With `Ragged`, a lane stops at its own last tap, so as not to add 0 times an infinity.
template <bool IsPlane, int Steps, bool Ragged>
HWY_INLINE VF sum_taps(const std::uint8_t* from, const std::int32_t* starts,
                       const std::uint8_t* record, int steps, size_t pixel) {
  const VI32 counts = hn::Load(di, as<std::int32_t>(record));
  const float* weights = as<float>(record + vector_bytes);
  if (Steps > 0) steps = Steps;
  VF sum = hn::Set(df, -0.F);
  for (int first = 0; first < steps;
       first += 4, from += 4 * pixel, weights += IsPlane ? 4 * lanes : lanes) {
    [[maybe_unused]] VU32 taps[4];
    if constexpr (IsPlane) {
      HWY_UNROLL(4)
      for (size_t i = 0; i < 4; ++i) {
        taps[i] = hn::BitCast(
            DU32{}, load_blocks([&](size_t block) { return from + starts[4 * block + i]; }));
      }
      transpose_blocks(taps);
    }
    const auto add = [&](auto constant) HWY_ATTR {
      constexpr int tap = constant.value;
      VF term;
      if constexpr (IsPlane) {
        term = hn::Mul(hn::BitCast(df, taps[tap]), hn::Load(df, weights + tap * lanes));
      } else {
        term = hn::Mul(hn::BitCast(df, load_blocks(from + tap * pixel, starts)),
                       hn::Broadcast<tap>(hn::Load(df, weights)));
      }
      const VF next = Steps > 0 && tap == 0 ? term : hn::Add(sum, term);
      sum = Ragged ? hn::IfThenElse(hn::RebindMask(df, hn::Lt(hn::Set(di, first + tap), counts)),
                                    next, sum)
                   : next;
    };
    add(std::integral_constant<int, 0>{});
    if (first + 1 < steps) add(std::integral_constant<int, 1>{});
    if (first + 2 < steps) add(std::integral_constant<int, 2>{});
    if (first + 3 < steps) add(std::integral_constant<int, 3>{});
  }
  return sum;
}

template <bool IsPlane, int Steps>
void weigh_floats(const Packed& table, const std::uint8_t* from, bool is_finite, Row to,
                  std::span<const Upcoming> upcoming) {
  const int steps = table.steps;
  const size_t pixel = sizeof(float) * (IsPlane ? 1 : table.period);
  const size_t record_bytes = vector_bytes * (1 + (IsPlane ? steps : (steps + 3) / 4));
  constexpr size_t outputs = IsPlane ? lanes : lanes / 4;
  const std::int32_t* starts = table.starts.data();
  const std::uint8_t* record = table.data.get();
  constexpr int turn = 8;
  Fetcher fetcher(upcoming, (table.vectors + turn - 1) / turn);
  for (int left = table.vectors; left > 0; left -= turn) {
    fetcher.take_turn();
    for (int i = std::min(left, turn); i > 0;
         --i, starts += outputs, record += record_bytes, to += outputs * pixel) {
      const VF sum = is_finite || hn::AllTrue(di, hn::Eq(hn::Load(di, as<std::int32_t>(record)),
                                                         hn::Set(di, steps)))
                         ? sum_taps<IsPlane, Steps, false>(from, starts, record, steps, pixel)
                         : sum_taps<IsPlane, Steps, true>(from, starts, record, steps, pixel);
      if constexpr (IsPlane) {
        hn::Store(sum, df, as<float>(to));
      } else {
        store_blocks(hn::BitCast(d8, sum), to, pixel);
      }
    }
  }
}

void floats_along_x(const Packed& table, const float* from, bool is_finite, float* to,
                    std::span<const Upcoming> upcoming) {
  const auto weigh = table.period == 1
                         ? (table.steps == 2 ? weigh_floats<true, 2> : weigh_floats<true, 0>)
                         : (table.steps == 2 ? weigh_floats<false, 2> : weigh_floats<false, 0>);
  weigh(table, reinterpret_cast<const std::uint8_t*>(from), is_finite, reinterpret_cast<Row>(to),
        upcoming);
}

void blend_rows(const int* entry, const Row* rows, size_t count, Row to) {
  const VI16 top_weight = hn::Set(d16, static_cast<std::int16_t>(entry[header]));
  const VI16 bottom_weight = hn::Set(d16, static_cast<std::int16_t>(entry[header + 1]));
  const auto* top = as<std::int16_t>(rows[0]);
  const auto* bottom = as<std::int16_t>(rows[1]);
  const auto blend = [&](size_t i) HWY_ATTR {
    const VI16 sum = hn::Add(hn::MulHigh(hn::Load(d16, top + i), top_weight),
                             hn::MulHigh(hn::Load(d16, bottom + i), bottom_weight));
    return hn::ShiftRight<2>(hn::Add(sum, hn::Set(d16, 2)));
  };
  for (size_t i = 0; i < count; i += vector_bytes)
    hn::Store(in_order<2>(narrow_blocks(blend(i), blend(i + 2 * lanes))), d8, to + i);
}

// Four vectors at a time, since each sum is one chain of additions.
template <class D>
HWY_INLINE void weigh_rows(D d, const int* entry, const Row* rows, size_t i,
                           hn::Vec<D> (&sums)[4]) {
  using T = hn::TFromD<D>;
  const auto term = [&](int tap, size_t k) HWY_ATTR {
    return hn::Mul(hn::Load(d, as<T>(rows[tap]) + i + k * lanes),
                   hn::Set(d, std::bit_cast<T>(entry[header + tap])));
  };
  HWY_UNROLL(4)
  for (size_t k = 0; k < 4; ++k) sums[k] = term(0, k);
  for (int tap = 1; tap < entry[1]; ++tap) {
    HWY_UNROLL(4)
    for (size_t k = 0; k < 4; ++k) sums[k] = hn::Add(sums[k], term(tap, k));
  }
}

void along_y(Sampler sampler, const int* entry, const Row* rows, float cell_scale, size_t count,
             Row to) {
  if (sampler == Sampler::linear) return blend_rows(entry, rows, count, to);
  for (size_t i = 0; i < count; i += 4 * lanes) {
    if (sampler == Sampler::real) {
      VF sums[4];
      weigh_rows(df, entry, rows, i, sums);
      HWY_UNROLL(4)
      for (size_t k = 0; k < 4; ++k) hn::Store(sums[k], df, as<float>(to) + i + k * lanes);
      continue;
    }
    VI32 sums[4];
    weigh_rows(di, entry, rows, i, sums);
    HWY_UNROLL(4)
    for (VI32& sum : sums) {
      sum = sampler == Sampler::block
                ? hn::NearestInt(hn::Mul(hn::ConvertTo(df, sum), hn::Set(df, cell_scale)))
                : round_fixed22(sum);
    }
    hn::Store(in_order<4>(narrow_blocks(hn::ReorderDemote2To(d16, sums[0], sums[1]),
                                        hn::ReorderDemote2To(d16, sums[2], sums[3]))),
              d8, to + i);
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
