#include "ops/matching/kernels.hpp"

#include <algorithm>

#include "cpu/targets.hpp"

// Highway compiles the rest of this file once for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/matching/kernels.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixloom::ops::matching::HWY_NAMESPACE {
namespace {
#if HWY_TARGET != HWY_SCALAR

using namespace cpu::HWY_NAMESPACE;

constexpr DF df;
constexpr DI32 di;
constexpr DU32 du;
constexpr DU8 db;
constexpr hn::ScalableTag<std::uint64_t> dq;

// What each query adds up with the rows whose first words are at `rows`.
template <Measure measure>
HWY_INLINE void add_words(const Meeting& meeting, const uint32_t* rows, VU32* totals) {
  const size_t words = meeting.words;
  VU32 sums[group_rows];
#pragma GCC unroll 8
  for (VU32& sum : sums) sum = hn::Zero(du);
  constexpr size_t unit = measure <= Measure::minima ? 2 : 1;
  for (size_t word = 0; word < words; word += unit) {
    const VU32 train = hn::LoadU(du, rows + word * panel_rows);
#pragma GCC unroll 8
    for (size_t i = 0; i < group_rows; ++i) {
      const auto* at = reinterpret_cast<const uint8_t*>(meeting.queries + i * words + word);
      if constexpr (unit == 2) {
        const auto a = hn::BitCast(db, hn::Set(dq, pixel::read<std::uint64_t>(at)));
        const auto b = hn::BitCast(db, train);
        const auto bytes =
            measure == Measure::bits ? hn::PopulationCount(hn::Xor(a, b)) : hn::Min(a, b);
        sums[i] = hn::Add(sums[i], hn::BitCast(du, hn::SumsOf8(bytes)));
      } else if constexpr (measure == Measure::products) {
        const VI16 query = hn::BitCast(DI16{}, hn::Set(du, pixel::read<uint32_t>(at)));
        sums[i] = hn::Add(sums[i], hn::BitCast(du, dot_pairs(query, hn::BitCast(DI16{}, train))));
      } else {
        const VF apart = hn::Sub(hn::Set(df, pixel::read<float>(at)), hn::BitCast(df, train));
        const VF sum = hn::BitCast(df, sums[i]);
        sums[i] = hn::BitCast(du, measure == Measure::squares ? fused_add(apart, apart, sum)
                                                              : hn::Add(sum, hn::Abs(apart)));
      }
    }
  }
#pragma GCC unroll 8
  for (size_t i = 0; i < group_rows; ++i) totals[i] = sums[i];
}

// Offers the rows from `first` on to a query, and returns its new bound.
HWY_NOINLINE float offer_lanes(const Meeting& meeting, int query, int first, const float* sums) {
  Neighbor* const nearest = meeting.nearest + query * meeting.kept;
  float bound = bound_of(nearest[meeting.kept - 1], meeting.norm);
  for (int i = 0; i < std::min<int>(lanes, meeting.end - first); ++i) {
    if (sums[i] > bound) continue;
    offer(nearest, meeting.kept, neighbor_at(first + i, sums[i], meeting.norm));
    bound = bound_of(nearest[meeting.kept - 1], meeting.norm);
  }
  return bound;
}

template <Measure measure>
void meet(const Meeting& meeting) {
  float bounds[group_rows];
  for (int i = 0; i < group_rows; ++i) {
    bounds[i] = bound_of(meeting.nearest[(i + 1) * meeting.kept - 1], meeting.norm);
  }
  for (int first = meeting.begin; first < meeting.end; first += lanes) {
    const int place = first % panel_rows;
    const uint32_t* rows = meeting.panels + int64_t{first - place} * meeting.words + place;
    constexpr int halves = measure <= Measure::minima ? 2 : 1;
    VU32 totals[halves][group_rows];
#pragma GCC unroll 1
    for (int half = 0; half < halves; ++half) {
      add_words<measure>(meeting, rows + half * panel_rows, totals[half]);
    }
#pragma GCC unroll 1
    for (int i = 0; i < group_rows; ++i) {
      VI32 total = hn::BitCast(di, totals[0][i]);
      if constexpr (halves == 2) {
        total = hn::Or(total, hn::BitCast(di, hn::ShiftLeft<32>(hn::BitCast(dq, totals[1][i]))));
      }
      if constexpr (measure == Measure::minima || measure == Measure::products) {
        total = hn::Add(hn::Sub(hn::Set(di, meeting.query_biases[i]), total),
                        hn::Sub(hn::LoadU(di, meeting.train_biases + first), total));
      }
      const VF sum =
          measure <= Measure::products ? hn::ConvertTo(df, total) : hn::BitCast(df, total);
      if (HWY_LIKELY(hn::AllTrue(df, hn::Gt(sum, hn::Set(df, bounds[i]))))) continue;
      alignas(64) float sums[lanes];
      hn::Store(sum, df, sums);
      bounds[i] = offer_lanes(meeting, i, first, sums);
    }
  }
}

// The compiler vectorises these two, so that they share their arithmetic with the GPU.

HWY_FLATTEN int count_inliers(const Columns& links, const Gate& gate) {
  int count = 0;
  for (int i = 0; i < links.count; ++i) count += gate.fits(links[i]) ? 1 : 0;
  return count;
}

template <class Terms>
HWY_FLATTEN void add_terms(const Columns& columns, const Terms& given, double* sums) {
  // Copies, which the stores below cannot alias.
  const Columns links = columns;
  const Terms terms = given;
  // The padding keeps the rows in different sets of the cache.
  alignas(64) double partial[Terms::count][sum_lanes + 8];
  const int used = std::min(sum_lanes, (links.count + sum_groups - 1) / sum_groups * sum_groups);
  for (auto& row : partial) std::fill_n(row, used, 0);
  for (int first = 0; first < links.count; first += sum_lanes) {
    const int count = std::min(sum_lanes, links.count - first);
    for (int lane = 0; lane < count; ++lane) {
      terms(links[first + lane], [&](int sum, double term) { partial[sum][lane] += term; });
    }
  }
  for (int sum = 0; sum < Terms::count; ++sum) {
    double groups[sum_groups] = {};
    for (int lane = 0; lane < used; lane += sum_groups) {
      for (int i = 0; i < sum_groups; ++i) groups[i] += partial[sum][lane + i];
    }
    sums[sum] = (groups[0] + groups[1]) + (groups[2] + groups[3]);
  }
}

constexpr Kernels table{{meet<Measure::bits>, meet<Measure::minima>, meet<Measure::products>,
                         meet<Measure::differences>, meet<Measure::squares>},
                        count_inliers,
                        add_terms<Moments>,
                        add_terms<Equations>};

#else
constexpr Kernels table{};  // never selected
#endif

const Kernels& all_kernels() { return table; }

}  // namespace
}  // namespace pixloom::ops::matching::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixloom::ops::matching {
HWY_EXPORT(all_kernels);
const Kernels& kernels() { return PIXLOOM_DISPATCH(all_kernels)(); }
}  // namespace pixloom::ops::matching
#endif
