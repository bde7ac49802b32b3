#include "ops/statistics/rows.hpp"

#include "cpu/targets.hpp"

// Highway compiles the rest of this file once for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/statistics/rows.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixloom::ops::statistics::HWY_NAMESPACE {
namespace {
#if HWY_TARGET != HWY_SCALAR

using namespace cpu::HWY_NAMESPACE;
using std::int32_t;
using std::uint16_t;

using DD = hn::ScalableTag<double>;
using VD = hn::Vec<DD>;
constexpr int doubles = hn::MaxLanes(DD{});

// All bits in the lanes of unsigned `D` whose byte of `mask` is not 0.
template <class D>
HWY_INLINE hn::Vec<D> keep_of(D d, const uint8_t* mask) {
  const auto shown = [&](auto wide) {
    return hn::Not(hn::VecFromMask(d, hn::Eq(wide, hn::Zero(d))));
  };
  if constexpr (sizeof(hn::TFromD<D>) == 1) {
    return shown(hn::LoadU(d, mask));
  } else if constexpr (sizeof(hn::TFromD<D>) == 8) {
    return shown(hn::PromoteTo(d, load_wide(hn::Rebind<uint32_t, D>{}, mask)));
  } else {
    return shown(load_wide(d, mask));
  }
}

// Calls `take(bits, keep)` for each vector, where `keep` has all bits in the lanes that count.
template <class D, class Take>
HWY_INLINE void each_vector(D d, const Stretch& values, const Take& take) {
  using T = hn::TFromD<D>;
  constexpr int n = hn::MaxLanes(d);
  const T* from = as<T>(values.data);
  const uint8_t* mask = values.mask;
  const int64_t count = values.count;
  int64_t i = 0;
  if (mask == nullptr) {
    const auto all = hn::Set(d, static_cast<T>(-1));
    // These loops wait for memory, and the processor's own fetching stops at the end of each page.
    constexpr int line = 64 / sizeof(T);
    HWY_UNROLL(2)
    for (; i + line <= count; i += line) {
      hwy::Prefetch(from + i + 32 * line);
      HWY_UNROLL(4)
      for (int k = 0; k < line; k += n) take(hn::LoadU(d, from + i + k), all);
    }
    for (; i + n <= count; i += n) take(hn::LoadU(d, from + i), all);
  }
  HWY_UNROLL(2)
  for (; i + n <= count; i += n) take(hn::LoadU(d, from + i), keep_of(d, mask + i));
  if (i == count) return;
  if (count >= n) {  // the last vector overlaps the one before
    const auto fresh = hn::Not(hn::VecFromMask(d, hn::FirstN(d, i + n - count)));
    return take(hn::LoadU(d, from + count - n),
                mask == nullptr ? fresh : hn::And(fresh, keep_of(d, mask + count - n)));
  }
  T rest[n] = {};
  uint8_t shown[n] = {};
  for (int k = 0; k < count - i; ++k) {
    std::memcpy(rest + k, from + i + k, sizeof(T));
    shown[k] = mask == nullptr ? 1 : mask[i + k];
  }
  take(hn::LoadU(d, rest), keep_of(d, shown));
}

template <class D>
HWY_INLINE uint64_t highest(D d, hn::Vec<D> v) {
  constexpr int size = sizeof(hn::TFromD<D>);
  if constexpr (size == 8) {
    return hn::GetLane(hn::MaxOfLanes(d, v));
  } else {
    const DU32 words;
    if (size < 2) v = hn::Max(v, hn::BitCast(d, hn::ShiftLeft<8>(hn::BitCast(words, v))));
    if (size < 4) v = hn::Max(v, hn::BitCast(d, hn::ShiftLeft<16>(hn::BitCast(words, v))));
    return hn::GetLane(hn::MaxOfLanes(words, hn::BitCast(words, v))) >> (32 - 8 * size);
  }
}

// The extremes of the lanes that count, as unsigned numbers.
template <class D>
struct Span {
  HWY_INLINE void include(hn::Vec<D> v, hn::Vec<D> keep) {
    least = hn::Min(least, hn::Or(v, hn::Xor(keep, hn::Set(D{}, static_cast<hn::TFromD<D>>(-1)))));
    most = hn::Max(most, hn::And(v, keep));
  }
  HWY_INLINE bool store(uint64_t* ranks) const {
    ranks[0] = highest(D{}, hn::Not(least));
    ranks[1] = highest(D{}, most);
    return (ranks[0] | ranks[1]) != 0;
  }

  hn::Vec<D> least;
  hn::Vec<D> most;
};

template <class T>
HWY_FLATTEN bool ranks_of_integers(const Stretch& values, const Ordering& order, uint64_t* found) {
  const hn::ScalableTag<T> d;
  const auto flip = hn::Set(d, static_cast<T>(order.flip));
  Span<hn::ScalableTag<T>> keys{hn::Set(d, static_cast<T>(-1)), hn::Zero(d)};
  if (sizeof(T) == 1 && order.flip == 0) {  // the usual image, for a third less arithmetic
    each_vector(d, values, [&](auto bits, auto keep) HWY_ATTR { keys.include(bits, keep); });
  } else {
    each_vector(d, values,
                [&](auto bits, auto keep) HWY_ATTR { keys.include(hn::Xor(bits, flip), keep); });
  }
  return keys.store(found);
}

// Floats of one sign are ordered as their bits, so three extremes of the bits give the two of the
// keys. If one of them is a NaN, the values are read again without those.
template <class T>
HWY_FLATTEN bool ranks_of_floats(const Stretch& values, const Ordering& order, uint64_t* found) {
  const hn::ScalableTag<T> d;
  const auto sign = hn::Set(d, static_cast<T>(order.sign));
  const auto infinity = hn::Set(d, static_cast<T>(order.largest));
  uint64_t negative = 0;
  uint64_t positive = 0;
  const auto search = [&](auto skips_nan) HWY_ATTR {
    Span<hn::ScalableTag<T>> all{hn::Set(d, static_cast<T>(-1)), hn::Zero(d)};
    auto most_signed = hn::Zero(d);
    each_vector(d, values, [&](auto bits, auto keep) HWY_ATTR {
      if constexpr (decltype(skips_nan)::value) {
        keep = hn::IfThenZeroElse(hn::Gt(hn::AndNot(sign, bits), infinity), keep);
      }
      all.include(bits, keep);
      most_signed = hn::Max(most_signed, hn::And(hn::Xor(bits, sign), keep));
    });
    const bool any = all.store(found);
    negative = found[1];
    positive = highest(d, most_signed) ^ order.sign;
    return any;
  };
  if (!search(std::false_type{})) return false;
  if (!(order.is_number(negative) && order.is_number(positive)) && !search(std::true_type{}))
    return false;
  const uint64_t smallest = order.rank_of(0, found[0]);
  found[0] = order.rank_of(0, order.key_of(negative >= order.sign ? negative : smallest));
  found[1] = order.key_of(positive < order.sign ? positive : smallest);
  return true;
}

bool ranks(const Stretch& values, const Ordering& order, uint64_t* found) {
  switch (size_of(values.dtype) * (order.is_float ? -1 : 1)) {
    case 1: return ranks_of_integers<uint8_t>(values, order, found);
    case 2: return ranks_of_integers<uint16_t>(values, order, found);
    case 4: return ranks_of_integers<uint32_t>(values, order, found);
    case 8: return ranks_of_integers<uint64_t>(values, order, found);
    case -2: return ranks_of_floats<uint16_t>(values, order, found);
    case -4: return ranks_of_floats<uint32_t>(values, order, found);
    default: return ranks_of_floats<uint64_t>(values, order, found);
  }
}

template <class T>
HWY_FLATTEN int differing_as(const Stretch& values, const Pattern& pattern) {
  const hn::ScalableTag<T> d;
  const auto wanted = hn::Set(d, static_cast<T>(pattern.bits));
  const auto relevant = hn::Set(d, static_cast<T>(pattern.relevant));
  // Counting by the byte is the cheapest.
  size_t bytes = 0;
  size_t equal = 0;
  each_vector(d, values, [&](auto bits, auto keep) HWY_ATTR {
    const auto difference = hn::And(hn::Xor(bits, wanted), hn::And(relevant, keep));
    const auto same = hn::BitCast(DU8{}, hn::VecFromMask(d, hn::Eq(difference, hn::Zero(d))));
    bytes += hn::MaxLanes(DU8{});
    equal += hn::CountTrue(DU8{}, hn::MaskFromVec(same));
  });
  return static_cast<int>((bytes - equal) / sizeof(T));
}

int differing(const Stretch& values, const Pattern& pattern) {
  const int size = size_of(values.dtype);
  const auto kernel = size == 1   ? differing_as<uint8_t>
                      : size == 2 ? differing_as<uint16_t>
                      : size == 4 ? differing_as<uint32_t>
                                  : differing_as<uint64_t>;
  return kernel(values, pattern);
}

HWY_FLATTEN void sum_bytes(const Stretch& values, uint8_t flip, uint32_t* sums) {
  const DU8 d;
  const DU32 words;
  auto sum = hn::Zero(words);
  auto squares = hn::Zero(DI32{});
  each_vector(d, values, [&](auto bits, auto keep) HWY_ATTR {
    const auto bytes = hn::And(hn::Xor(bits, hn::Set(d, flip)), keep);
    const auto pairs = hn::BitCast(DU16{}, bytes);
    const VI16 even = hn::BitCast(DI16{}, hn::And(pairs, hn::Set(DU16{}, 255)));
    const VI16 odd = hn::BitCast(DI16{}, hn::ShiftRight<8>(pairs));
    sum = hn::Add(sum, hn::BitCast(words, hn::SumsOf8(bytes)));
    squares = hn::Add(squares, hn::Add(dot_pairs(even, even), dot_pairs(odd, odd)));
  });
  sums[0] += hn::GetLane(hn::SumOfLanes(words, sum));
  sums[1] += hn::GetLane(hn::SumOfLanes(words, hn::BitCast(words, squares)));
}

HWY_INLINE VD load_reals(const float* from) { return load_wide(DD{}, from); }
HWY_INLINE VD load_reals(const double* from) { return hn::LoadU(DD{}, from); }
HWY_INLINE VD keep_reals(const uint8_t* mask) {
  return hn::BitCast(DD{}, keep_of(hn::RebindToUnsigned<DD>{}, mask));
}

template <class T, bool Masked>
HWY_FLATTEN void sum_reals_as(const Stretch& values, Lanes& to) {
  constexpr int ways = 4;
  const DD d;
  const T* from = as<T>(values.data);
  const uint8_t* mask = values.mask;
  const int whole = values.count / part_lanes * part_lanes;
  for (int lane = 0; lane < part_lanes; lane += ways * doubles) {
    VD pivot[ways];
    VD sum[ways];
    VD square[ways];
    HWY_UNROLL(4)
    for (int k = 0; k < ways; ++k) {
      pivot[k] = hn::LoadU(d, to.pivots + lane + k * doubles);
      sum[k] = hn::LoadU(d, to.sums + lane + k * doubles);
      square[k] = hn::LoadU(d, to.squares + lane + k * doubles);
    }
    for (int i = lane; i < whole; i += part_lanes) {
      // The processor does not foresee this order, so the next stretch is fetched meanwhile.
      for (size_t line = 0; line < ways * doubles * sizeof(T); line += 64)
        hwy::Prefetch(values.data + (whole + i) * sizeof(T) + line);
      HWY_UNROLL(4)
      for (int k = 0; k < ways; ++k) {
        VD distance = hn::Sub(load_reals(from + i + k * doubles), pivot[k]);
        if (Masked) distance = hn::And(distance, keep_reals(mask + i + k * doubles));
        sum[k] = hn::Add(sum[k], distance);
        square[k] = hn::Add(square[k], hn::Mul(distance, distance));
      }
    }
    HWY_UNROLL(4)
    for (int k = 0; k < ways; ++k) {
      hn::StoreU(sum[k], d, to.sums + lane + k * doubles);
      hn::StoreU(square[k], d, to.squares + lane + k * doubles);
    }
  }
  for (int i = whole; i < values.count; ++i) {
    const double distance = Masked && mask[i] == 0 ? 0 : from[i] - to.pivots[i - whole];
    to.sums[i - whole] += distance;
    to.squares[i - whole] += distance * distance;
  }
}

void sum_reals(const Stretch& values, Lanes& to) {
  const bool masked = values.mask != nullptr;
  const auto kernel = values.dtype == DType::float32
                          ? (masked ? sum_reals_as<float, true> : sum_reals_as<float, false>)
                          : (masked ? sum_reals_as<double, true> : sum_reals_as<double, false>);
  kernel(values, to);
}

template <class T>
HWY_FLATTEN void find_bins_as(const Stretch& values, const Binning binning, int32_t* bins) {
  const DD d;
  const hn::Rebind<int32_t, DD> indices;
  const T* from = as<T>(values.data);
  const uint8_t* mask = values.mask;
  const int count = values.count;
  int i = 0;
  for (; i + doubles <= count; i += doubles) {
    const VD value = load_reals(from + i);
    auto counts =
        hn::And(hn::Ge(value, hn::Set(d, binning.low)), hn::Lt(value, hn::Set(d, binning.high)));
    if (mask != nullptr) counts = hn::And(counts, hn::MaskFromVec(keep_reals(mask + i)));
    VD place = hn::Add(hn::Mul(value, hn::Set(d, binning.scale)), hn::Set(d, binning.offset));
    place = hn::Min(place, hn::Set(d, binning.bins - 1));
    place = hn::IfThenElse(counts, place, hn::Set(d, binning.bins));
    hn::StoreU(hn::DemoteTo(indices, place), indices, bins + i);
  }
  for (; i < count; ++i) {
    bins[i] = mask != nullptr && mask[i] == 0 ? binning.bins : binning.bin_of(from[i]);
  }
}

HWY_FLATTEN void find_word_bins(const Stretch& values, const Binning binning, int32_t* bins) {
  const DU32 d;
  const uint16_t* from = as<uint16_t>(values.data);
  const uint8_t* mask = values.mask;
  const size_t count = values.count;
  size_t i = 0;
  for (; i + lanes <= count; i += lanes) {
    VU32 place = hn::Sub(hn::Xor(load_wide(d, from + i), hn::Set(d, binning.flip)),
                         hn::Set(d, binning.start));
    if (mask != nullptr) place = hn::Or(place, hn::Not(keep_of(d, mask + i)));
    place = hn::Min(hn::ShiftRightSame(place, binning.shift), hn::Set(d, binning.bins));
    hn::StoreU(hn::BitCast(DI32{}, place), DI32{}, bins + i);
  }
  for (; i < count; ++i) {
    bins[i] = mask != nullptr && mask[i] == 0 ? binning.bins : binning.bin_of_word(from[i]);
  }
}

void find_bins(const Stretch& values, const Binning& binning, int32_t* bins) {
  if (binning.shift >= 0) return find_word_bins(values, binning, bins);
  (values.dtype == DType::float32 ? find_bins_as<float> : find_bins_as<double>)(values, binning,
                                                                                bins);
}

// `blend`, rounded. The integer is in the low bits of the sum with 2^23.
HWY_INLINE VI32 blend_lanes(const VI32 (&corners)[4], const float* shares, float share) {
  const DF d;
  const VF right = hn::LoadU(d, shares);
  const VF left = hn::Sub(hn::Set(d, 1), right);
  const auto across = [&](int first, float weight) HWY_ATTR {
    return hn::Mul(hn::Add(hn::Mul(hn::ConvertTo(d, corners[first]), left),
                           hn::Mul(hn::ConvertTo(d, corners[first + 1]), right)),
                   hn::Set(d, weight));
  };
  const VF sum = hn::Add(hn::Add(across(0, 1 - share), across(2, share)), hn::Set(d, 0x1p23F));
  return hn::And(hn::BitCast(DI32{}, sum), hn::Set(DI32{}, 0xffff));
}

// Scalar look-ups fill a buffer first: gathers are no faster, and on some processors far slower.
constexpr int blend_chunk = 256;

HWY_FLATTEN void blend_bytes(const uint8_t* from, const uint32_t* cells, Columns columns,
                             float share, int count, uint8_t* to) {
  const DI32 d;
  alignas(64) int32_t found[blend_chunk] = {};
  alignas(64) uint8_t results[blend_chunk];
  for (int done = 0; done < count; done += blend_chunk) {
    const int size = std::min(blend_chunk, count - done);
    HWY_UNROLL(8)
    for (int i = done; i < done + size; ++i) {
      found[i - done] = static_cast<int32_t>(cells[columns.tables[i] + from[i]]);
    }
    uint8_t* out = size == blend_chunk ? to + done : results;
    for (int i = 0; i < size; i += lanes) {
      const VI32 four = hn::Load(d, found + i);
      const VI32 byte = hn::Set(d, 255);
      const VI32 corners[4] = {hn::And(four, byte), hn::And(hn::ShiftRight<8>(four), byte),
                               hn::And(hn::ShiftRight<16>(four), byte),
                               hn::BitCast(d, hn::ShiftRight<24>(hn::BitCast(DU32{}, four)))};
      store_narrow(blend_lanes(corners, columns.shares + done + i, share), out + i);
    }
    if (out == results) std::memcpy(to + done, results, size);
  }
}

HWY_FLATTEN void blend_words(const uint16_t* from, const uint16_t* upper, const uint16_t* lower,
                             Columns columns, const int32_t* steps, float share, int count,
                             uint16_t* to) {
  const DI32 d;
  alignas(64) uint16_t found[4][blend_chunk] = {};
  alignas(64) uint16_t results[blend_chunk];
  for (int done = 0; done < count; done += blend_chunk) {
    const int size = std::min(blend_chunk, count - done);
    for (int i = 0; i < size; ++i) {
      const int left = columns.tables[done + i] + from[done + i];
      const int right = left + steps[done + i];
      found[0][i] = upper[left];
      found[1][i] = upper[right];
      found[2][i] = lower[left];
      found[3][i] = lower[right];
    }
    for (int i = 0; i < size; i += lanes) {
      const VI32 corners[4] = {load_wide(d, found[0] + i), load_wide(d, found[1] + i),
                               load_wide(d, found[2] + i), load_wide(d, found[3] + i)};
      store_narrow(blend_lanes(corners, columns.shares + done + i, share), results + i);
    }
    std::memcpy(to + done, results, size * sizeof *to);
  }
}

// The excess is shared out as `TileTable::entry` has it, without its division.
HWY_FLATTEN void tile_table(uint32_t* counts, int levels, int area, int limit, uint16_t* table) {
  const DI32 d;
  auto* kept = reinterpret_cast<int32_t*>(counts);
  VI32 total = hn::Zero(d);
  for (int i = 0; i < levels; i += lanes) {
    const VI32 within = hn::Min(hn::LoadU(d, kept + i), hn::Set(d, limit));
    hn::StoreU(within, d, kept + i);
    total = hn::Add(total, within);
  }
  const TileTable rule(levels, area, hn::GetLane(hn::SumOfLanes(d, total)));
  for (int k = 0; k < rule.remainder; ++k) ++kept[k * rule.spacing];
  int sum = 0;
  HWY_UNROLL(8)
  for (int i = 0; i < levels; ++i) kept[i] = sum += kept[i];
  VI32 shared = hn::Mul(hn::Iota(d, 1), hn::Set(d, rule.each));
  for (int i = 0; i < levels; i += lanes) {
    const VF sums = hn::ConvertTo(DF{}, hn::Add(hn::LoadU(d, kept + i), shared));
    store_narrow(hn::NearestInt(hn::Mul(sums, hn::Set(DF{}, rule.scale))), table + i);
    hn::StoreU(hn::Zero(d), d, kept + i);
    shared = hn::Add(shared, hn::Set(d, rule.each * static_cast<int>(lanes)));
  }
}

constexpr RowKernels kernels{ranks,     differing,   sum_bytes,   sum_reals,
                             find_bins, blend_bytes, blend_words, tile_table};

#else
constexpr RowKernels kernels{};  // never selected
#endif

const RowKernels& all_kernels() { return kernels; }

}  // namespace
}  // namespace pixloom::ops::statistics::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixloom::ops::statistics {
HWY_EXPORT(all_kernels);
const RowKernels& row_kernels() { return PIXLOOM_DISPATCH(all_kernels)(); }
}  // namespace pixloom::ops::statistics
#endif
