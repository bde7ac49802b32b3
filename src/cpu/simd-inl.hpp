// Helpers for SIMD kernels. Highway includes this once for each target, hence the odd guard.
#if defined(PIXLOOM_CPU_SIMD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PIXLOOM_CPU_SIMD_INL
#undef PIXLOOM_CPU_SIMD_INL
#else
#define PIXLOOM_CPU_SIMD_INL
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pixloom::cpu::HWY_NAMESPACE {
#if HWY_TARGET != HWY_SCALAR

namespace hn = hwy::HWY_NAMESPACE;
using std::size_t;

// Whole vectors.
using DF = hn::ScalableTag<float>;
using DI32 = hn::ScalableTag<std::int32_t>;
using DU32 = hn::ScalableTag<std::uint32_t>;
using DI16 = hn::ScalableTag<std::int16_t>;
using DU16 = hn::ScalableTag<std::uint16_t>;
using DU8 = hn::ScalableTag<std::uint8_t>;
using VF = hn::Vec<DF>;
using VI32 = hn::Vec<DI32>;
using VU32 = hn::Vec<DU32>;
using VI16 = hn::Vec<DI16>;
using VU8 = hn::Vec<DU8>;

/// The 32-bit lanes of a vector.
inline constexpr size_t lanes = hn::MaxLanes(DF{});

template <class T>
HWY_INLINE const T* as(const std::uint8_t* row) {
  return reinterpret_cast<const T*>(row);
}
template <class T>
HWY_INLINE T* as(std::uint8_t* row) {
  return reinterpret_cast<T*>(row);
}

/// As many `T` as `D` has lanes, widened to them.
template <class D, class T>
HWY_INLINE hn::Vec<D> load_wide(D d, const T* from) {
  return hn::PromoteTo(d, hn::LoadU(hn::Rebind<T, D>{}, from));
}

/// Stores each lane as a `T`, saturated.
template <class V, class T>
HWY_INLINE void store_narrow(V v, T* to) {
  const hn::Rebind<T, hn::DFromV<V>> d;
  hn::StoreU(hn::DemoteTo(d, v), d, to);
}

/// In each 32-bit lane, the sum of the products of its two 16-bit halves.
HWY_INLINE VI32 dot_pairs(VI16 a, VI16 b) {
  VI32 rest = hn::Zero(DI32{});
  const VI32 sum = hn::ReorderWidenMulAccumulate(DI32{}, a, b, hn::Zero(DI32{}), rest);
  return hn::RearrangeToOddPlusEven(sum, rest);
}

/// `even` and `odd` in each 32-bit lane, for `dot_pairs`.
HWY_INLINE VI16 pairs_of(int even, int odd) {
  return hn::BitCast(DI16{}, hn::Set(DU32{}, (even & 0xffffU) | static_cast<unsigned>(odd) << 16));
}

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

/// A vector whose 16-byte blocks come from `address(0)`, `address(1)` and so on.
template <size_t First = 0, class D, class Address>
HWY_INLINE hn::Vec<D> load_blocks(D d, Address address) {
  if constexpr (hn::MaxLanes(D{}) == 16) {
    return hn::LoadU(d, address(First));
  } else {
    const hn::Half<D> half;
    return hn::Combine(d, load_blocks<First + hn::MaxLanes(D{}) / 32>(half, address),
                       load_blocks<First>(half, address));
  }
}

/// The same from `row + starts[0]`, `row + starts[1]` and so on.
HWY_INLINE VU8 load_blocks(const std::uint8_t* row, const std::int32_t* starts) {
  return load_blocks(DU8{}, [=](size_t block) { return row + starts[block]; });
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
