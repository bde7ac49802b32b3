#include "cpu/targets.hpp"
#include "fused/cpu/rows.hpp"

// Highway compiles the rest of this file once for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fused/cpu/pixel_rows.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixloom::fused::simd::HWY_NAMESPACE {
namespace {
#if HWY_TARGET != HWY_SCALAR

using namespace cpu::HWY_NAMESPACE;

constexpr DF df;
constexpr DI32 di;
constexpr DU32 du;
constexpr hn::Rebind<std::uint16_t, DF> d_halves;

// Highway's own conversions of halves drop infinities and truncate where it has no instruction.
#define PIXLOOM_NATIVE_HALF (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2)

HWY_INLINE VF from_half(hn::Vec<decltype(d_halves)> halves) {
#if PIXLOOM_NATIVE_HALF
  return hn::PromoteTo(df, hn::BitCast(hn::Rebind<hwy::float16_t, DF>{}, halves));
#else
  const VI32 bits = hn::PromoteTo(di, halves);
  const VI32 size = hn::And(bits, hn::Set(di, 0x7fff));
  const VI32 small = hn::BitCast(di, hn::Mul(hn::ConvertTo(df, size), hn::Set(df, 0x1p-24F)));
  const VI32 bias = hn::IfThenElse(hn::Lt(size, hn::Set(di, 0x7c00)), hn::Set(di, 0x38000000),
                                   hn::Set(di, 0x70000000));
  const VI32 value = hn::IfThenElse(hn::Lt(size, hn::Set(di, 0x400)), small,
                                    hn::Add(hn::ShiftLeft<13>(size), bias));
  return hn::BitCast(df, hn::Or(value, hn::ShiftLeft<16>(hn::Xor(bits, size))));
#endif
}

// `bits` without its last `Drop` bits, rounded to even.
template <int Drop>
HWY_INLINE VI32 round_bits(VI32 bits) {
  const VU32 u = hn::BitCast(du, bits);
  const VU32 odd = hn::And(hn::ShiftRight<Drop>(u), hn::Set(du, 1));
  return hn::BitCast(
      di, hn::ShiftRight<Drop>(hn::Add(hn::Add(u, odd), hn::Set(du, (1 << (Drop - 1)) - 1))));
}

HWY_INLINE auto halves_or_nan(VF value, VI32 bits) {
  return hn::DemoteTo(d_halves, hn::IfThenElse(hn::RebindMask(di, hn::Eq(value, value)), bits,
                                               hn::Set(di, 0x7fff)));
}

HWY_INLINE auto to_half(VF value) {
#if PIXLOOM_NATIVE_HALF
  return hn::BitCast(d_halves, hn::DemoteTo(hn::Rebind<hwy::float16_t, DF>{}, value));
#else
  const VI32 size = hn::BitCast(di, hn::Abs(value));
  const VI32 small =
      hn::And(hn::BitCast(di, hn::Add(hn::Abs(value), hn::Set(df, 0.5F))), hn::Set(di, 0x7ff));
  const VI32 normal =
      hn::Min(round_bits<13>(hn::Sub(size, hn::Set(di, 0x38000000))), hn::Set(di, 0x7c00));
  const VI32 sign = hn::And(hn::ShiftRight<16>(hn::BitCast(di, value)), hn::Set(di, 0x8000));
  return halves_or_nan(
      value, hn::Or(sign, hn::IfThenElse(hn::Lt(size, hn::Set(di, 0x38800000)), small, normal)));
#endif
}
#undef PIXLOOM_NATIVE_HALF

HWY_INLINE auto to_bfloat(VF value) {
  return halves_or_nan(value, round_bits<16>(hn::BitCast(di, value)));
}

HWY_INLINE VF from_bfloat(hn::Vec<decltype(d_halves)> bits) {
  return hn::BitCast(df, hn::ShiftLeft<16>(hn::PromoteTo(di, bits)));
}

HWY_INLINE VI32 to_integer(DType dtype, VF value) {
  const VF number = hn::IfThenElseZero(hn::Eq(value, value), value);
  return hn::NearestInt(
      hn::Clamp(number, hn::Set(df, pixel::lowest(dtype)), hn::Set(df, pixel::highest(dtype))));
}

// In these three, `dtype` is the same for the whole row, so its branches cost next to nothing.

HWY_INLINE VF round_to(DType dtype, VF value) {
  if (dtype == DType::float32) return value;
  if (dtype == DType::float16) return from_half(to_half(value));
  if (dtype == DType::bfloat16) return from_bfloat(to_bfloat(value));
  return hn::ConvertTo(df, to_integer(dtype, value));
}

HWY_INLINE VF load(DType dtype, const std::uint8_t* row, size_t i) {
  if (dtype == DType::uint8) return hn::ConvertTo(df, load_wide(di, row + i));
  if (dtype == DType::float32) return hn::LoadU(df, as<float>(row) + i);
  if (dtype == DType::int8) return hn::ConvertTo(df, load_wide(di, as<std::int8_t>(row) + i));
  if (dtype == DType::int16) return hn::ConvertTo(df, load_wide(di, as<std::int16_t>(row) + i));
  const auto bits = hn::LoadU(d_halves, as<std::uint16_t>(row) + i);
  if (dtype == DType::uint16) return hn::ConvertTo(df, hn::PromoteTo(di, bits));
  return dtype == DType::float16 ? from_half(bits) : from_bfloat(bits);
}

HWY_INLINE void store(DType dtype, VF value, Row row, size_t i) {
  if (dtype == DType::float32) {
    hn::StoreU(value, df, as<float>(row) + i);
  } else if (pixel::is_float(dtype)) {
    hn::StoreU(dtype == DType::float16 ? to_half(value) : to_bfloat(value), d_halves,
               as<std::uint16_t>(row) + i);
  } else if (size_of(dtype) == 1) {
    store_narrow(hn::And(to_integer(dtype, value), hn::Set(di, 0xff)), row + i);
  } else {
    store_narrow(hn::And(to_integer(dtype, value), hn::Set(di, 0xffff)),
                 as<std::uint16_t>(row) + i);
  }
}

// Resizes of bytes by area and of 16 bits do little else to each element, so those get own loops.

void widen(const std::uint8_t* from, DType dtype, size_t count, float* to) {
  const auto loop = [&](auto type) HWY_ATTR {
    for (size_t i = 0; i < count; i += lanes) hn::StoreU(load(type, from, i), df, to + i);
  };
  if (dtype == DType::uint8) return loop(std::integral_constant<DType, DType::uint8>{});
  if (dtype == DType::uint16) return loop(std::integral_constant<DType, DType::uint16>{});
  loop(dtype);
}

template <class T>
void narrow_unsigned(const float* from, size_t count, T* to) {
  const VF top = hn::Set(df, hwy::LimitsMax<T>());
  const VF rounder = hn::Set(df, 0x1p23F);  // a sum with it has the nearest integer in its low bits
  for (size_t i = 0; i < count; i += lanes) {
    const VF x = hn::LoadU(df, from + i);
    const VF sum = hn::Add(hn::Min(hn::IfThenElseZero(hn::Gt(x, hn::Zero(df)), x), top), rounder);
    store_narrow(hn::BitCast(di, hn::Xor(sum, rounder)), to + i);
  }
}

void narrow(const float* from, DType dtype, size_t count, Row to) {
  if (dtype == DType::uint8) return narrow_unsigned(from, count, to);
  if (dtype == DType::uint16) return narrow_unsigned(from, count, as<std::uint16_t>(to));
  for (size_t i = 0; i < count; i += lanes) store(dtype, hn::LoadU(df, from + i), to, i);
}

HWY_INLINE VF affine_of(const pixel::Op& op, VF x, VF a, VF b, VF c) {
  x = hn::Sub(op.divide_by_a ? hn::Div(x, a) : hn::Mul(x, a), b);
  return round_to(op.dtype, op.divide_by_c ? hn::Div(x, c) : hn::Mul(x, c));
}

void affine(const pixel::Op& shared, int channel, const float* from, size_t count, float* to) {
  const pixel::Op op = shared;
  const VF a = hn::Set(df, op.a[channel]);
  const VF b = hn::Set(df, op.b[channel]);
  const VF c = hn::Set(df, op.c[channel]);
  for (size_t i = 0; i < count; i += lanes)
    hn::StoreU(affine_of(op, hn::LoadU(df, from + i), a, b, c), df, to + i);
}

void affine_pixels(const pixel::Op& shared, int period, const float* from, size_t count,
                   float* to) {
  const pixel::Op op = shared;
  // Three vectors are whole pixels of any period.
  alignas(64) float constants[3][3 * lanes];
  for (int i = 0, c = 0; i < static_cast<int>(3 * lanes); ++i, c = c + 1 == period ? 0 : c + 1) {
    constants[0][i] = op.a[c];
    constants[1][i] = op.b[c];
    constants[2][i] = op.c[c];
  }
  for (size_t i = 0, k = 0; i < count; i += lanes, k = k == 2 * lanes ? 0 : k + lanes) {
    hn::StoreU(affine_of(op, hn::LoadU(df, from + i), hn::Load(df, constants[0] + k),
                         hn::Load(df, constants[1] + k), hn::Load(df, constants[2] + k)),
               df, to + i);
  }
}

void gray(const pixel::Op& shared, const float* red, const float* green, const float* blue,
          size_t count, float* to) {
  using Kind = pixel::Op::Kind;
  const pixel::Op op = shared;
  if (op.kind == Kind::gray_fma && HWY_NATIVE_FMA == 0) {
    for (size_t i = 0; i < count; ++i) to[i] = op.gray(red[i], green[i], blue[i]);
    return;
  }
  const VF w[3] = {hn::Set(df, op.a[0]), hn::Set(df, op.a[1]), hn::Set(df, op.a[2])};
  for (size_t i = 0; i < count; i += lanes) {
    const VF x[3] = {hn::LoadU(df, red + i), hn::LoadU(df, green + i), hn::LoadU(df, blue + i)};
    if (op.kind == Kind::gray_fixed) {
      VU32 sum = hn::Set(du, 0x8000);
      HWY_UNROLL(3)
      for (int c = 0; c < 3; ++c) {
        sum = hn::Add(sum,
                      hn::BitCast(du, hn::Mul(hn::ConvertTo(di, x[c]), hn::ConvertTo(di, w[c]))));
      }
      hn::StoreU(hn::ConvertTo(df, hn::BitCast(di, hn::ShiftRight<16>(sum))), df, to + i);
      continue;
    }
    const VF first = hn::Mul(x[0], w[0]);
    const VF sum = op.kind == Kind::gray_fma
                       ? hn::MulAdd(x[2], w[2], hn::MulAdd(x[1], w[1], first))
                       : hn::Add(hn::Add(first, hn::Mul(x[1], w[1])), hn::Mul(x[2], w[2]));
    hn::StoreU(round_to(op.dtype, op.truncate ? hn::Trunc(sum) : sum), df, to + i);
  }
}

void gray_bytes(const pixel::Shortcut& shortcut, const Planes& planes, size_t count, Row to) {
  const DI16 d;
  const Planes from = planes;
  const auto& weights = shortcut.gray_weights;
  const VI16 outer = pairs_of(weights[0], weights[2]);
  // Green's weight is too large for 15 bits, so green counts twice.
  const VI16 green = pairs_of(weights[1] / 2, weights[1] - weights[1] / 2);
  const auto weigh = [&](VI16 ends, VI16 greens) HWY_ATTR {
    return hn::ShiftRight<16>(
        hn::Add(hn::Add(dot_pairs(ends, outer), dot_pairs(greens, green)), hn::Set(di, 0x8000)));
  };
  for (size_t i = 0; i < count; i += 2 * lanes) {
    const VI16 first = load_wide(d, from[0] + i);
    const VI16 middle = load_wide(d, from[1] + i);
    const VI16 last = load_wide(d, from[2] + i);
    const VI32 low =
        weigh(hn::InterleaveLower(d, first, last), hn::InterleaveLower(d, middle, middle));
    const VI32 high =
        weigh(hn::InterleaveUpper(d, first, last), hn::InterleaveUpper(d, middle, middle));
    store_narrow(hn::ReorderDemote2To(d, low, high), to + i);
  }
}

template <bool Split, DType Type>
void shortcut_as(const pixel::Shortcut& form, int channel, const std::uint8_t* from, size_t count,
                 Row to) {
  const VF a = hn::Set(df, form.a[channel]);
  const VF a_rest = hn::Set(df, form.a_rest[channel]);
  const VF b = hn::Set(df, form.b[channel]);
  const VF c = hn::Set(df, form.c[channel]);
  const VF c_rest = hn::Set(df, form.c_rest[channel]);
  HWY_UNROLL(2)
  for (size_t i = 0; i < count; i += lanes) {
    VF x = load(DType::uint8, from, i);
    if constexpr (Split) {
      x = hn::Sub(hn::MulAdd(x, a, hn::Mul(x, a_rest)), b);
      x = hn::MulAdd(x, c, hn::Mul(x, c_rest));
    } else {
      x = hn::MulSub(x, a, b);
    }
    store(Type, x, to, i);
  }
}

template <bool Split>
auto shortcut_to(DType dtype) {
  return dtype == DType::float32   ? shortcut_as<Split, DType::float32>
         : dtype == DType::float16 ? shortcut_as<Split, DType::float16>
                                   : shortcut_as<Split, DType::bfloat16>;
}

[[maybe_unused]] void shortcut(const pixel::Shortcut& form, int channel, const std::uint8_t* from,
                               DType dtype, size_t count, Row to) {
  const bool split = form.form == pixel::Shortcut::Form::split;
  (split ? shortcut_to<true>(dtype) : shortcut_to<false>(dtype))(form, channel, from, count, to);
}

// A weight of 22 bits times a byte is one `dot_pairs`: of its low 7 bits and the rest, with the
// byte and 128 times the byte.
HWY_INLINE VI16 split_weight(int weight) { return pairs_of(weight & 127, weight >> 7); }

// The low halves of the 32-bit lanes of `low`, each with the high half of `high`'s.
template <class A, class B>
HWY_INLINE VI16 halves(A low, B high) {
  return hn::OddEven(hn::BitCast(DI16{}, high), hn::BitCast(DI16{}, low));
}

HWY_INLINE VI16 load_chroma(const std::uint8_t* from) {
  const VI32 centred = hn::Sub(load_wide(di, from), hn::Set(di, 128));
  return halves(centred, hn::ShiftLeft<16 + 7>(centred));
}

void decode_yuv(const pixel::YuvWeights& weights, const Planes& yuv, size_t count,
                const Planes& rgb) {
  constexpr int shift = pixel::YuvWeights::shift;
  const Planes from = yuv;
  const Planes to = rgb;
  const auto black = hn::Set(DU16{}, weights.black);
  const VI32 half = hn::Set(di, 1 << (shift - 1));
  const VI16 luma = split_weight(weights.luma);
  const VI16 red_v = split_weight(weights.red_v);
  const VI16 green_u = split_weight(weights.green_u);
  const VI16 green_v = split_weight(weights.green_v);
  const VI16 blue_u = split_weight(weights.blue_u);
  // A 32-bit lane takes the two pixels that share their chroma.
  for (size_t i = 0; i < count; i += 2 * lanes) {
    const auto y = hn::SaturatedSub(load_wide(DU16{}, from[0] + i), black);
    const VU32 both = hn::BitCast(du, y);
    const VI32 even = hn::Add(dot_pairs(halves(both, hn::ShiftLeft<16 + 7>(both)), luma), half);
    const VI32 odd =
        hn::Add(dot_pairs(halves(hn::ShiftRight<16>(both), hn::ShiftLeft<7>(y)), luma), half);
    const VI16 u = load_chroma(from[1] + i / 2);
    const VI16 v = load_chroma(from[2] + i / 2);
    const VI32 tints[3] = {dot_pairs(v, red_v),
                           hn::Add(dot_pairs(u, green_u), dot_pairs(v, green_v)),
                           dot_pairs(u, blue_u)};
    HWY_UNROLL(3)
    for (int c = 0; c < 3; ++c) {
      store_narrow(halves(hn::ShiftRight<shift>(hn::Add(even, tints[c])),
                          hn::ShiftRight<shift - 16>(hn::Add(odd, tints[c]))),
                   to[c] + i);
    }
  }
}

void premultiply(const std::uint8_t* alpha, size_t count, Row values) {
  const DU16 d;
  for (size_t i = 0; i < count; i += 2 * lanes) {
    const auto product =
        hn::Add(hn::Mul(load_wide(d, values + i), load_wide(d, alpha + i)), hn::Set(d, 128));
    store_narrow(
        hn::BitCast(DI16{}, hn::ShiftRight<8>(hn::Add(product, hn::ShiftRight<8>(product)))),
        values + i);
  }
}

void unpremultiply(const std::uint8_t* alpha, size_t count, Row values) {
  // A quotient of such small integers is never rounded up to a whole number.
  const VF full = hn::Set(df, 255);
  for (size_t i = 0; i < count; i += lanes) {
    const VF a = load(DType::uint8, alpha, i);
    const VF divisor = hn::IfThenElse(hn::Eq(a, hn::Zero(df)), full, a);
    const VF quotient = hn::Div(hn::Mul(load(DType::uint8, values, i), full), divisor);
    store_narrow(hn::ConvertTo(di, hn::Min(quotient, full)), values + i);
  }
}

constexpr PixelKernels kernels{widen,
                               narrow,
                               affine,
                               affine_pixels,
                               gray,
                               gray_bytes,
                               HWY_NATIVE_FMA != 0 ? shortcut : nullptr,
                               decode_yuv,
                               premultiply,
                               unpremultiply};

#else
constexpr PixelKernels kernels{};  // never selected
#endif

const PixelKernels& all_kernels() { return kernels; }

}  // namespace
}  // namespace pixloom::fused::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixloom::fused::simd {
HWY_EXPORT(all_kernels);
const PixelKernels& pixel_kernels() { return PIXLOOM_DISPATCH(all_kernels)(); }
}  // namespace pixloom::fused::simd
#endif
