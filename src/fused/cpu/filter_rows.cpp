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

// A vector of outputs from its record in a Packed. `Steps` is the table's if that is 2 or 4, else
// 0. All lanes may take `fewest` taps. With `Ragged`, each then stops at its own count, so as not
// to add 0 times an infinity.
template <Packed::Window Window, int Steps, bool Ragged>
HWY_INLINE VF sum_taps(const std::uint8_t* from, const std::int32_t* starts,
                       const std::uint8_t* record, const std::int32_t* counts, int fewest,
                       int steps, size_t pixel) {
  using enum Packed::Window;
  const float* weights = as<float>(record) + (Window == of_vector ? lanes : 0);
  if (Steps > 0) steps = Steps;
  VF sum = hn::Set(df, -0.F);
  const auto add_four = [&](int first, auto is_whole) HWY_ATTR {
    [[maybe_unused]] VU32 taps[4];
    if constexpr (Window == of_output) {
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
      if constexpr (Window == of_output) {
        term = hn::Mul(hn::BitCast(df, taps[tap]), hn::Load(df, weights + tap * lanes));
      } else if constexpr (Window == of_vector) {
        const auto order = hn::IndicesFromVec(df, hn::Load(di, as<std::int32_t>(record)));
        term = hn::Mul(hn::TableLookupLanes(hn::LoadU(df, as<float>(from + *starts) + tap), order),
                       hn::Load(df, weights + tap * lanes));
      } else {
        term = hn::Mul(hn::BitCast(df, load_blocks(from + tap * pixel, starts)),
                       hn::Broadcast<tap>(hn::Load(df, weights)));
      }
      const VF next = Steps > 0 && tap == 0 ? term : hn::Add(sum, term);
      if constexpr (Ragged && !decltype(is_whole)::value) {
        const auto is_own = hn::Lt(hn::Set(di, first + tap), hn::LoadU(di, counts));
        sum = hn::IfThenElse(hn::RebindMask(df, is_own), next, sum);
      } else {
        sum = next;
      }
    };
    add(std::integral_constant<int, 0>{});
    if (is_whole || first + 1 < steps) add(std::integral_constant<int, 1>{});
    if (is_whole || first + 2 < steps) add(std::integral_constant<int, 2>{});
    if (is_whole || first + 3 < steps) add(std::integral_constant<int, 3>{});
    from += 4 * pixel;
    weights += Window == of_pixel ? lanes : 4 * lanes;
  };
  int first = 0;
  for (; Steps == 0 && first + 4 <= fewest; first += 4) add_four(first, std::true_type{});
  for (; first < steps; first += 4) add_four(first, std::false_type{});
  return sum;
}

template <Packed::Window Window, int Steps>
void weigh_floats(const Packed& table, const std::uint8_t* from, bool is_finite, Row to,
                  std::span<const Upcoming> upcoming) {
  using enum Packed::Window;
  const int steps = table.steps;
  const size_t pixel = sizeof(float) * (Window == of_pixel ? table.period : 1);
  const size_t record_bytes = vector_bytes * table.record_vectors();
  constexpr size_t outputs = Window == of_pixel ? lanes / 4 : lanes;
  const std::int32_t* starts = table.starts.data();
  const std::uint8_t* record = table.data.get();
  const auto weigh = [&](int first, int fewest, auto ragged) HWY_ATTR {
    const std::int32_t* counts = table.counts.data() + first * lanes;
    for (int left = std::min(table.vectors - first, Packed::turn); left > 0; --left) {
      const VF sum =
          sum_taps<Window, Steps, ragged.value>(from, starts, record, counts, fewest, steps, pixel);
      if constexpr (Window == of_pixel) {
        store_blocks(hn::BitCast(d8, sum), to, pixel);
      } else {
        hn::Store(sum, df, as<float>(to));
      }
      starts += Window == of_vector ? 1 : outputs;
      record += record_bytes;
      counts += lanes;
      to += outputs * pixel;
    }
  };
  Fetcher fetcher(upcoming, table.fewest.size());
  for (int first = 0; const int fewest : table.fewest) {
    fetcher.take_turn();
    fewest < steps && !is_finite ? weigh(first, fewest, std::true_type{})
                                 : weigh(first, steps, std::false_type{});
    first += Packed::turn;
  }
}

template <Packed::Window Window>
auto float_weigher(int steps) {
  return steps == 2   ? weigh_floats<Window, 2>
         : steps == 4 ? weigh_floats<Window, 4>
                      : weigh_floats<Window, 0>;
}

void floats_along_x(const Packed& table, const float* from, bool is_finite, float* to,
                    std::span<const Upcoming> upcoming) {
  using enum Packed::Window;
  const auto weigh = table.window == of_pixel    ? float_weigher<of_pixel>(table.steps)
                     : table.window == of_output ? float_weigher<of_output>(table.steps)
                                                 : float_weigher<of_vector>(table.steps);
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

// Calls `store(i, sums)` for four vectors at a time, since each sum is one chain of additions. The
// first `Held` taps stay in registers, where no store can touch them.
template <int Held, class D, class Store>
HWY_INLINE void weigh_held_rows(D d, const int* entry, const Row* rows, size_t count, Store store) {
  using T = hn::TFromD<D>;
  const auto weight_of = [&](int tap)
                             HWY_ATTR { return hn::Set(d, std::bit_cast<T>(entry[header + tap])); };
  const int taps = entry[1];
  Row from[Held];
  hn::Vec<D> weights[Held];
  for (int tap = 0; tap < Held; ++tap) {
    from[tap] = rows[tap];
    weights[tap] = weight_of(tap);
  }
  for (size_t i = 0; i < count; i += 4 * lanes) {
    hn::Vec<D> sums[4];
    const auto add = [&](Row row, hn::Vec<D> weight, bool is_first) HWY_ATTR {
      HWY_UNROLL(4)
      for (size_t k = 0; k < 4; ++k) {
        const auto term = hn::Mul(hn::Load(d, as<T>(row) + i + k * lanes), weight);
        sums[k] = is_first ? term : hn::Add(sums[k], term);
      }
    };
    HWY_UNROLL(4)
    for (int tap = 0; tap < Held; ++tap) add(from[tap], weights[tap], tap == 0);
    for (int tap = Held; tap < taps; ++tap) add(rows[tap], weight_of(tap), false);
    store(i, sums);
  }
}

template <class D, class Store>
void weigh_rows(D d, const int* entry, const Row* rows, size_t count, Store store) {
  if (entry[1] >= 4) return weigh_held_rows<4>(d, entry, rows, count, store);
  if (entry[1] >= 2) return weigh_held_rows<2>(d, entry, rows, count, store);
  weigh_held_rows<1>(d, entry, rows, count, store);
}

// Saturates.
HWY_INLINE void store_bytes(VI32 a, VI32 b, VI32 c, VI32 d, Row to) {
  hn::Store(
      in_order<4>(narrow_blocks(hn::ReorderDemote2To(d16, a, b), hn::ReorderDemote2To(d16, c, d))),
      d8, to);
}

void bytes_along_y(Sampler sampler, const int* entry, const Row* rows, float cell_scale,
                   size_t count, Row to) {
  if (sampler == Sampler::linear) return blend_rows(entry, rows, count, to);
  const auto round = [=](VI32 sum) HWY_ATTR {
    return sampler == Sampler::block
               ? hn::NearestInt(hn::Mul(hn::ConvertTo(df, sum), hn::Set(df, cell_scale)))
               : round_fixed22(sum);
  };
  weigh_rows(di, entry, rows, count, [=](size_t i, const VI32* sums) HWY_ATTR {
    store_bytes(round(sums[0]), round(sums[1]), round(sums[2]), round(sums[3]), to + i);
  });
}

void floats_along_y(const int* entry, const Row* rows, DType dtype, size_t count, Row to) {
  // Sums of 16-bit values are far below 2^22, so adding this leaves the nearest integer in the low
  // bits.
  const auto round = [](VF sum) HWY_ATTR {
    const VF rounder = hn::Set(df, 0x1.8p23F);
    return hn::Sub(hn::BitCast(di, hn::Add(sum, rounder)), hn::BitCast(di, rounder));
  };
  weigh_rows(df, entry, rows, count, [=](size_t i, const VF* sums) HWY_ATTR {
    if (dtype == DType::uint8)
      return store_bytes(round(sums[0]), round(sums[1]), round(sums[2]), round(sums[3]), to + i);
    HWY_UNROLL(4)
    for (size_t k = 0; k < 4; ++k, i += lanes) {
      if (dtype == DType::uint16) {
        store_narrow(round(sums[k]), as<std::uint16_t>(to) + i);
      } else {
        hn::Store(sums[k], df, as<float>(to) + i);
      }
    }
  });
}

constexpr FilterKernels kernels{static_cast<int>(lanes), bytes_along_x, floats_along_x,
                                bytes_along_y, floats_along_y};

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
