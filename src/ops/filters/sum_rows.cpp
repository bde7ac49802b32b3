#include <bit>

#include "cpu/targets.hpp"
#include "ops/filters/evaluate.hpp"
#include "ops/filters/rows.hpp"

// Highway compiles the rest of this file once for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/filters/sum_rows.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixloom::ops::filters::HWY_NAMESPACE {
namespace {
#if HWY_TARGET != HWY_SCALAR

using namespace cpu::HWY_NAMESPACE;
using std::uint16_t;
using std::uint32_t;
using std::uint8_t;

constexpr DF df;
constexpr DI32 di;
constexpr DU32 du;
constexpr DI16 ds;
constexpr DU16 dw;
constexpr DU8 db;
using VU16 = hn::Vec<DU16>;

void weigh(Taps taps, const float* weights, size_t count, float scale, float offset, float* to) {
  for (size_t i = 0; i < count; i += 4 * lanes) {
    VF sums[4] = {hn::Zero(df), hn::Zero(df), hn::Zero(df), hn::Zero(df)};
    for (size_t t = 0; t < taps.size(); ++t) {
      const VF weight = hn::Set(df, weights[t]);
      const float* from = as<float>(taps[t]) + i;
      HWY_UNROLL(4)
      for (size_t k = 0; k < 4; ++k) {
        sums[k] = hn::Add(sums[k], hn::Mul(weight, hn::LoadU(df, from + k * lanes)));
      }
    }
    HWY_UNROLL(4)
    for (size_t k = 0; k < 4; ++k) {
      hn::StoreU(hn::Add(hn::Mul(sums[k], hn::Set(df, scale)), hn::Set(df, offset)), df,
                 to + i + k * lanes);
    }
  }
}

void weigh_whole(Taps taps, const uint32_t* weights, size_t count, int offset, DType dtype, Row to,
                 const uint8_t* ahead) {
  constexpr size_t n = hn::MaxLanes(ds);
  const VI16 start = hn::Set(ds, offset);
  for (size_t i = 0; i < count; i += 4 * n) {
    hwy::Prefetch(ahead + i);
    VI16 sums[4] = {start, start, start, start};
    for (size_t t = 0; t < taps.size(); ++t) {
      const VI16 weight = hn::BitCast(ds, hn::Set(du, weights[t]));
      HWY_UNROLL(4)
      for (size_t k = 0; k < 4; ++k) {
        sums[k] = hn::Add(sums[k], hn::Mul(weight, load_wide(ds, taps[t] + i + k * n)));
      }
    }
    HWY_UNROLL(4)
    for (size_t k = 0; k < 4; ++k) {
      if (dtype == DType::uint8) {
        store_narrow(sums[k], to + i + k * n);
      } else {
        hn::StoreU(sums[k], ds, as<std::int16_t>(to) + i + k * n);
      }
    }
  }
}

// Two bytes are summed as one 16-bit lane, and the odd ones again on their own. The difference is
// the even ones' sum, so no byte is ever shuffled. Sums are stored less 2^15, as signed numbers.
void weigh_across(const uint8_t* from, const uint32_t* weights, int side, size_t step, size_t count,
                  Row to, const uint8_t* ahead) {
  const int radius = side / 2;
  const auto load = [&](size_t at) HWY_ATTR { return hn::BitCast(dw, hn::LoadU(db, from + at)); };
  const auto weight = [&](int t) HWY_ATTR { return hn::BitCast(dw, hn::Set(du, weights[t])); };
  const VU16 bias = hn::Set(dw, 0x8000);
  for (size_t i = 0; i < count; i += hn::Lanes(db)) {
    hwy::Prefetch(ahead + i);
    const VU16 middle = load(i + radius * step);
    VU16 both = hn::Mul(middle, weight(radius));
    VU16 odd = hn::Mul(hn::ShiftRight<8>(middle), weight(radius));
    size_t left = i;
    size_t right = i + (side - 1) * step;
    for (int t = 0; t < radius; ++t, left += step, right -= step) {
      const VU16 a = load(left);
      const VU16 b = load(right);
      both = hn::Add(both, hn::Mul(hn::Add(a, b), weight(t)));
      odd = hn::Add(odd, hn::Mul(hn::Add(hn::ShiftRight<8>(a), hn::ShiftRight<8>(b)), weight(t)));
    }
    hn::Store(hn::Xor(hn::Sub(both, hn::ShiftLeft<8>(odd)), bias), dw, as<uint16_t>(to) + i);
    hn::Store(hn::Xor(odd, bias), dw, as<uint16_t>(to) + i + hn::Lanes(dw));
  }
}

void weigh_down(Taps rows, const uint32_t* weights, size_t count, Row to) {
  const size_t radius = rows.size() / 2;
  const VI32 start = hn::Set(di, 256 * 0x8000 + 0x8000);
  const VI16 middle_weight = hn::BitCast(ds, hn::Set(du, weights[radius] & 0xffff));
  for (size_t i = 0; i < count; i += hn::Lanes(db)) {
    VI32 sums[2][2] = {{start, start}, {start, start}};
    const auto add = [&](Row upper, Row lower, VI16 weight) HWY_ATTR {
      HWY_UNROLL(2)
      for (size_t odd = 0; odd < 2; ++odd) {
        const VI16 a = hn::Load(ds, as<std::int16_t>(upper) + i + odd * hn::Lanes(ds));
        const VI16 b = hn::Load(ds, as<std::int16_t>(lower) + i + odd * hn::Lanes(ds));
        sums[odd][0] = hn::Add(sums[odd][0], dot_pairs(hn::InterleaveLower(ds, a, b), weight));
        sums[odd][1] = hn::Add(sums[odd][1], dot_pairs(hn::InterleaveUpper(ds, a, b), weight));
      }
    };
    add(rows[radius], rows[radius], middle_weight);
    for (size_t t = 0; t < radius; ++t) {
      add(rows[t], rows[2 * radius - t], hn::BitCast(ds, hn::Set(du, weights[t])));
    }
    const auto bytes = [&](int odd) HWY_ATTR {
      return hn::ReorderDemote2To(ds, hn::ShiftRight<16>(sums[odd][0]),
                                  hn::ShiftRight<16>(sums[odd][1]));
    };
    hn::StoreU(hn::BitCast(db, hn::Or(bytes(0), hn::ShiftLeft<8>(bytes(1)))), db, to + i);
  }
}

// Whether the window's sums fit in 16 bits, and one 16-bit product divides them exactly.
bool is_small(const Window& window) { return window.area() > 1 && window.area() <= 128; }

template <class D>
HWY_INLINE void enter_as(D d, const uint8_t* row, size_t values, hn::TFromD<D>* sums) {
  for (size_t i = 0; i < values; i += hn::Lanes(d)) {
    hn::Store(hn::Add(hn::Load(d, sums + i), load_wide(d, row + i)), d, sums + i);
  }
}

void enter(const Window& window, const uint8_t* row, size_t values, Row sums) {
  if (is_small(window)) return enter_as(dw, row, values, as<uint16_t>(sums));
  enter_as(du, row, values, as<uint32_t>(sums));
}

// Gives `columns` the sums of all `rows`, and moves `sums` down by one.
template <class D>
HWY_INLINE void slide(D d, Taps rows, size_t values, hn::TFromD<D>* sums, hn::TFromD<D>* columns) {
  const uint8_t* first = rows.front();
  const uint8_t* last = rows.back();
  for (size_t i = 0; i < values; i += hn::Lanes(d)) {
    const auto all = hn::Add(hn::Load(d, sums + i), load_wide(d, last + i));
    hn::Store(all, d, columns + i);
    hn::Store(hn::Sub(all, load_wide(d, first + i)), d, sums + i);
  }
}

void small_mean(const Window& window, const uint16_t* columns, size_t step, size_t count, Row to,
                const uint8_t* ahead) {
  const int area = window.area();
  const int shift = std::bit_width(static_cast<unsigned>(area - 1)) - 1;
  const VU16 factor = hn::Set(dw, ((1 << (16 + shift)) + area - 1) / area);
  const VU16 bias = hn::Set(dw, mean_bias(area));
  const size_t reach = window.width * step;
  constexpr size_t n = hn::MaxLanes(dw);
  for (size_t i = 0; i < count; i += 4 * n) {
    hwy::Prefetch(ahead + i);
    if (n > 16) hwy::Prefetch(ahead + i + 64);
    VU16 sums[4] = {bias, bias, bias, bias};
    for (size_t at = i; at < i + reach; at += step) {
      HWY_UNROLL(4)
      for (size_t k = 0; k < 4; ++k)
        sums[k] = hn::Add(sums[k], hn::LoadU(dw, columns + at + k * n));
    }
    HWY_UNROLL(4)
    for (size_t k = 0; k < 4; ++k) {
      store_narrow(hn::BitCast(ds, hn::ShiftRightSame(hn::MulHigh(sums[k], factor), shift)),
                   to + i + k * n);
    }
  }
}

void large_mean(const Window& window, uint32_t* columns, size_t step, size_t count, Row to) {
  const size_t reach = window.width * step;
  // For each column, the sum of those to its left, which may wrap. A store's spare lanes are
  // replaced by the next.
  uint32_t* const before = columns + count + reach + 16;
  const hn::FixedTag<uint32_t, pixel::max_channels> d;
  auto running = hn::Zero(d);
  for (size_t i = 0; i < count + reach; i += step) {
    hn::StoreU(running, d, before + i);
    running = hn::Add(running, hn::LoadU(d, columns + i));
  }
  const VI32 area = hn::Set(di, window.area());
  const VI32 bias = hn::Set(di, mean_bias(window.area()));
  const VI32 tie = hn::Set(di, mean_ties_to_even(window.area()) ? 1 : 0);
  const VF unit = hn::Set(df, 1.F / static_cast<float>(window.area()));
  for (size_t i = 0; i < count; i += lanes) {
    const VU32 sum = hn::Sub(hn::LoadU(du, before + i + reach), hn::LoadU(du, before + i));
    const VI32 biased = hn::Add(hn::BitCast(di, sum), bias);
    // The nearest whole quotient is the wanted one, or one too many.
    const VI32 guess = hn::NearestInt(hn::Mul(hn::ConvertTo(df, biased), unit));
    const VI32 rest = hn::Sub(biased, hn::Mul(guess, area));
    const VI32 mean = hn::Add(guess, hn::BroadcastSignBit(rest));
    store_narrow(hn::AndNot(hn::IfThenElseZero(hn::Eq(rest, hn::Zero(di)), tie), mean), to + i);
  }
}

void mean(const Window& window, Taps rows, size_t step, size_t count, Row sums, Row spare, Row to,
          const uint8_t* ahead) {
  const size_t values = count + (window.width - 1) * step;
  if (is_small(window)) {
    slide(dw, rows, values, as<uint16_t>(sums), as<uint16_t>(spare));
    small_mean(window, as<uint16_t>(spare), step, count, to, ahead);
  } else {
    slide(du, rows, values, as<uint32_t>(sums), as<uint32_t>(spare));
    large_mean(window, as<uint32_t>(spare), step, count, to);
  }
}

void threshold(const Window& window, bool inverts, const uint8_t* source, size_t count, Row means) {
  const VI16 lead = hn::Set(ds, window.lead);
  const VI16 above = hn::Set(ds, inverts ? 0 : window.value);
  const VI16 below = hn::Set(ds, inverts ? window.value : 0);
  for (size_t i = 0; i < count; i += hn::Lanes(ds)) {
    const auto is_above =
        hn::Gt(hn::Add(load_wide(ds, source + i), lead), load_wide(ds, means + i));
    store_narrow(hn::IfThenElse(is_above, above, below), means + i);
  }
}

void sharpen(DType dtype, float amount, const float* middle, size_t count, float* blurred) {
  const bool whole = !pixel::is_float(dtype);
  const VF high = hn::Set(df, brightest(dtype));
  for (size_t i = 0; i < count; i += lanes) {
    const VF own = hn::LoadU(df, middle + i);
    const VF soft = hn::LoadU(df, blurred + i);
    VF value = fused_add(hn::Sub(whole ? hn::Round(soft) : soft, own), hn::Set(df, amount), own);
    // Comparisons keep NaN on every target.
    value = hn::IfThenZeroElse(hn::Lt(value, hn::Zero(df)), value);
    value = hn::IfThenElse(hn::Gt(value, high), high, value);
    hn::StoreU(whole ? hn::Trunc(value) : value, df, blurred + i);
  }
}

// `bell` for several vectors in step, since each is one long chain. On most processors that is
// faster than gathering from a table.
template <size_t N>
HWY_INLINE void bells(VF steepness, VF (&values)[N]) {
  const VF rounder = hn::Set(df, Bell::rounder);
  VF powers[N];
  VF rounded[N];
  VF fractions[N];
  HWY_UNROLL(4)
  for (size_t k = 0; k < N; ++k) {
    powers[k] = hn::Mul(hn::Mul(values[k], values[k]), steepness);
    rounded[k] = hn::Add(powers[k], rounder);
    fractions[k] = hn::Sub(powers[k], hn::Sub(rounded[k], rounder));
    values[k] = hn::Set(df, Bell::term(Bell::degree));
  }
  HWY_UNROLL(8)
  for (int n = Bell::degree - 1; n >= 0; --n) {
    HWY_UNROLL(4)
    for (size_t k = 0; k < N; ++k) {
      values[k] = fused_add(values[k], fractions[k], hn::Set(df, Bell::term(n)));
    }
  }
  HWY_UNROLL(4)
  for (size_t k = 0; k < N; ++k) {
    const VU32 bits =
        hn::Add(hn::BitCast(du, values[k]), hn::ShiftLeft<23>(hn::BitCast(du, rounded[k])));
    values[k] = hn::IfThenElseZero(hn::Gt(powers[k], hn::Set(df, Bell::least_power)),
                                   hn::BitCast(df, bits));
  }
}

void closeness(const float* a, const float* b, FloatPlanes planes, float space, float steepness,
               size_t count, float* to) {
  for (size_t i = 0; i < count; i += 4 * lanes) {
    const auto apart = [&](size_t at) HWY_ATTR {
      return hn::AbsDiff(hn::LoadU(df, a + at), hn::LoadU(df, b + at));
    };
    VF values[4] = {apart(i), apart(i + lanes), apart(i + 2 * lanes), apart(i + 3 * lanes)};
    for (int c = 1; c < planes.count; ++c) {
      HWY_UNROLL(4)
      for (size_t k = 0; k < 4; ++k) {
        values[k] = hn::Add(values[k], apart(c * planes.step + i + k * lanes));
      }
    }
    bells(hn::Set(df, steepness), values);
    HWY_UNROLL(4)
    for (size_t k = 0; k < 4; ++k) {
      hn::Store(hn::Mul(hn::Set(df, space), values[k]), df, to + i + k * lanes);
    }
  }
}

template <int C>
void average(Taps taps, const Row* weights, size_t plane, bool is_first, bool is_last, size_t count,
             float* to) {
  for (size_t i = 0; i < count; i += 2 * lanes) {
    // Two vectors of each plane, the weights' last.
    VF sums[2 * C + 2];
    const auto place = [&](int k) { return k / 2 * plane + i + k % 2 * lanes; };
    HWY_UNROLL(10)
    for (int k = 0; k < 2 * C + 2; ++k) {
      sums[k] = is_first ? hn::Zero(df) : hn::Load(df, to + place(k));
    }
    for (size_t t = 0; t < taps.size(); ++t) {
      const VF weight[2] = {hn::LoadU(df, as<float>(weights[t]) + place(0)),
                            hn::LoadU(df, as<float>(weights[t]) + place(1))};
      HWY_UNROLL(10)
      for (int k = 0; k < 2 * C + 2; ++k) {
        sums[k] = k >= 2 * C ? hn::Add(sums[k], weight[k % 2])
                             : fused_add(hn::LoadU(df, as<float>(taps[t]) + place(k)),
                                         weight[k % 2], sums[k]);
      }
    }
    if (is_last) {
      const VF unit[2] = {hn::Div(hn::Set(df, 1), sums[2 * C]),
                          hn::Div(hn::Set(df, 1), sums[2 * C + 1])};
      HWY_UNROLL(8)
      for (int k = 0; k < 2 * C; ++k) sums[k] = hn::Mul(sums[k], unit[k % 2]);
    }
    HWY_UNROLL(10)
    for (int k = 0; k < 2 * C + 2; ++k) hn::Store(sums[k], df, to + place(k));
  }
}

void widen_words(const uint8_t* from, size_t count, float* to) {
  for (size_t i = 0; i < count; i += lanes) {
    hn::StoreU(hn::ConvertTo(df, hn::LoadU(di, as<std::int32_t>(from) + i)), df, to + i);
  }
}

void narrow_words(const float* from, size_t count, Row to) {
  for (size_t i = 0; i < count; i += lanes) {
    const VF value = hn::LoadU(df, from + i);
    hn::StoreU(hn::NearestInt(hn::IfThenElseZero(hn::Eq(value, value), value)), di,
               as<std::int32_t>(to) + i);
  }
}

constexpr SumKernels kernels{weigh,        weigh_whole,
                             weigh_across, weigh_down,
                             enter,        mean,
                             threshold,    sharpen,
                             closeness,    {average<1>, average<2>, average<3>, average<4>},
                             widen_words,  narrow_words};

#else
constexpr SumKernels kernels{};  // never selected
#endif

const SumKernels& all_sums() { return kernels; }

}  // namespace
}  // namespace pixloom::ops::filters::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixloom::ops::filters {
HWY_EXPORT(all_sums);
const SumKernels& sum_kernels() { return PIXLOOM_DISPATCH(all_sums)(); }
}  // namespace pixloom::ops::filters
#endif
