// Vectors as 16-byte blocks, within which shuffles are cheap. Included once for each target.
#if defined(PIXLOOM_CPU_BLOCKS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PIXLOOM_CPU_BLOCKS_INL
#undef PIXLOOM_CPU_BLOCKS_INL
#else
#define PIXLOOM_CPU_BLOCKS_INL
#endif

#include <array>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixloom::cpu::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

using VU8 = hn::Vec<DU8>;

/// Each 16-byte block has the lanes of that block of `a`, then those of `b`'s, saturated.
HWY_INLINE VU8 narrow_blocks(VI16 a, VI16 b) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  return VU8{_mm512_packus_epi16(a.raw, b.raw)};
#elif HWY_ARCH_X86 && HWY_TARGET == HWY_AVX2
  return VU8{_mm256_packus_epi16(a.raw, b.raw)};
#else
  static_assert(lanes == 4);
  const hn::Half<DU8> half;
  return hn::Combine(DU8{}, hn::DemoteTo(half, b), hn::DemoteTo(half, a));
#endif
}

/// Narrowing `Count` vectors into one works within blocks, and leaves their parts in turn. This is
/// the order of the 32-bit lanes that puts them right.
template <size_t Count>
HWY_INLINE VU8 in_order(VU8 narrowed) {
  if constexpr (lanes == 4) return narrowed;
  static constexpr auto order = [] {
    std::array<std::int32_t, lanes> from{};
    constexpr size_t part = 4 / Count;
    for (size_t i = 0; i < lanes; ++i) {
      const size_t within = i % (lanes / Count);
      from[i] =
          static_cast<std::int32_t>(within / part * 4 + i / (lanes / Count) * part + within % part);
    }
    return from;
  }();
  return hn::BitCast(DU8{}, hn::TableLookupLanes(hn::BitCast(DI32{}, narrowed),
                                                 hn::SetTableIndices(DI32{}, order.data())));
}

/// A vector whose 16-byte blocks come from `address(0)`, `address(1)` and so on.
template <class Address>
HWY_INLINE VU8 load_blocks(Address address) {
  const auto block = [&](size_t i)
                         HWY_ATTR { return hn::LoadU(hn::Full128<std::uint8_t>{}, address(i)); };
  // Highway's `Combine` would first clear the upper half, and shuffle where loads can do the work.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  __m512i v = _mm512_castsi128_si512(block(0).raw);
  v = _mm512_inserti32x4(v, block(1).raw, 1);
  v = _mm512_inserti32x4(v, block(2).raw, 2);
  return VU8{_mm512_inserti32x4(v, block(3).raw, 3)};
#elif HWY_ARCH_X86 && HWY_TARGET == HWY_AVX2
  return VU8{_mm256_inserti128_si256(_mm256_castsi128_si256(block(0).raw), block(1).raw, 1)};
#else
  return block(0);
#endif
}

/// The same from `row + starts[0]`, `row + starts[1]` and so on.
HWY_INLINE VU8 load_blocks(const std::uint8_t* row, const std::int32_t* starts) {
  return load_blocks([=](size_t block) { return row + starts[block]; });
}

/// Stores the 16-byte blocks of a vector of bytes `step` bytes apart, the first one first.
template <class V>
HWY_INLINE void store_blocks(V v, std::uint8_t* to, size_t step) {
  using D = hn::DFromV<V>;
  if constexpr (hn::MaxLanes(D{}) == 16) {
    hn::StoreU(v, D{}, to);
  } else {
    const hn::Half<D> half;
    store_blocks(hn::LowerHalf(half, v), to, step);
    store_blocks(hn::UpperHalf(half, v), to + hn::MaxLanes(D{}) / 32 * step, step);
  }
}

/// Transposes the 4x4 lanes that each 16-byte block has in these vectors.
HWY_INLINE void transpose_blocks(VU32 (&v)[4]) {
  const DU32 d;
  const hn::Repartition<std::uint64_t, DU32> wide;
  const auto low01 = hn::BitCast(wide, hn::InterleaveLower(d, v[0], v[1]));
  const auto low23 = hn::BitCast(wide, hn::InterleaveLower(d, v[2], v[3]));
  const auto high01 = hn::BitCast(wide, hn::InterleaveUpper(d, v[0], v[1]));
  const auto high23 = hn::BitCast(wide, hn::InterleaveUpper(d, v[2], v[3]));
  v[0] = hn::BitCast(d, hn::InterleaveLower(wide, low01, low23));
  v[1] = hn::BitCast(d, hn::InterleaveUpper(wide, low01, low23));
  v[2] = hn::BitCast(d, hn::InterleaveLower(wide, high01, high23));
  v[3] = hn::BitCast(d, hn::InterleaveUpper(wide, high01, high23));
}

#endif
}  // namespace pixloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
