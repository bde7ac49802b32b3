// Helpers for SIMD kernels. Highway includes this once for each target, hence the odd guard.
#if defined(PIXLOOM_CPU_SIMD_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PIXLOOM_CPU_SIMD_INL
#undef PIXLOOM_CPU_SIMD_INL
#else
#define PIXLOOM_CPU_SIMD_INL
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <cmath>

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

/// a * b + c with one rounding, also where no instruction does it.
HWY_INLINE VF fused_add(VF a, VF b, VF c) {
#if HWY_NATIVE_FMA
  return hn::MulAdd(a, b, c);
#else
  alignas(64) float parts[3][lanes];
  hn::Store(a, DF{}, parts[0]);
  hn::Store(b, DF{}, parts[1]);
  hn::Store(c, DF{}, parts[2]);
  for (size_t i = 0; i < lanes; ++i) parts[0][i] = fmaf(parts[0][i], parts[1][i], parts[2][i]);
  return hn::Load(DF{}, parts[0]);
#endif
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

#endif
}  // namespace pixloom::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
