#include "fused/cpu/warp_rows.hpp"

#include <algorithm>
#include <array>
#include <bit>

#include "cpu/targets.hpp"

// Highway compiles the rest of this file once for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fused/cpu/warp_rows.cpp"
#include <hwy/foreach_target.h>

#include "fused/cpu/warp_places-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixloom::fused::simd::HWY_NAMESPACE {
namespace {
#if HWY_TARGET != HWY_SCALAR

using namespace warps;

constexpr DI16 d16;
constexpr DU8 d8;

// Where the inputs of some places are, `more` bytes on.
struct Offsets {
  HWY_INLINE Offsets(const Gather& from, const Places& places, int count, int more) {
    const int origin = static_cast<int>(0U + from.x_origin + from.y_origin + more);
    for (int i = 0; i < count; i += step) {
      const VI32 across = scaled(hn::Load(di, places.x + i), from.column, origin);
      hn::Store(hn::Add(across, hn::Mul(hn::Load(di, places.y + i), hn::Set(di, from.row))), di,
                at + i);
    }
    length = std::ptrdiff_t{at[count - 1]} - at[0];
  }

  // The next tile most likely lies as far on as this one is long.
  HWY_INLINE void prefetch(const std::uint8_t* base, int i) const {
    __builtin_prefetch(base + at[i] + length);
  }

  alignas(64) int at[tile_width];
  std::ptrdiff_t length;
};

// In each 16-byte block, eight bytes at each of the first two of its four `offsets`.
template <class D>
HWY_INLINE hn::Vec<D> load_pairs(D d, const std::uint8_t* base, const int* offsets) {
  if constexpr (hn::MaxLanes(d) == 8) {
    return hn::LoadU(d, base + *offsets);
  } else {
    const hn::Half<D> half;
    constexpr size_t later = hn::MaxLanes(d) == 16 ? 1 : hn::MaxLanes(d) / 8;
    return hn::Combine(d, load_pairs(half, base, offsets + later), load_pairs(half, base, offsets));
  }
}

// For two channels, each output's left and right byte as the halves of a 32-bit lane.
HWY_INLINE void spread(const hn::Vec<DU8> (&pairs)[2], hn::Vec<DU8> order, VI16 (&to)[2]) {
  const hn::ScalableTag<std::uint64_t> d;
  const auto early = hn::BitCast(d, hn::TableLookupBytesOr0(pairs[0], order));
  const auto late = hn::BitCast(d, hn::TableLookupBytesOr0(pairs[1], order));
  to[0] = hn::BitCast(d16, hn::InterleaveLower(d, early, late));
  to[1] = hn::BitCast(d16, hn::InterleaveUpper(d, early, late));
}

template <bool IsFixed>
struct Bilinear {
  HWY_INLINE Bilinear(VF u, VF v) {
    if constexpr (IsFixed) {
      const VI32 right = hn::NearestInt(hn::Mul(u, hn::Set(df, 32)));
      const VI32 lower = hn::NearestInt(hn::Mul(v, hn::Set(df, 32)));
      const VI16 across =
          hn::BitCast(d16, hn::Or(hn::Sub(hn::Set(di, 32), right), hn::ShiftLeft<16>(right)));
      fixed[1] = hn::Mul(across, hn::BitCast(d16, hn::Or(lower, hn::ShiftLeft<16>(lower))));
      fixed[0] = hn::Sub(hn::ShiftLeft<5>(across), fixed[1]);
    } else {
      const VF left = hn::Sub(hn::Set(df, 1), u);
      const VF upper = hn::Sub(hn::Set(df, 1), v);
      real[0] = hn::Mul(upper, left);
      real[1] = hn::Mul(upper, u);
      real[2] = hn::Mul(v, left);
      real[3] = hn::Mul(v, u);
    }
  }

  HWY_INLINE VI32 operator()(VI16 top, VI16 bottom) const {
    if constexpr (IsFixed) {
      const VI32 sum = hn::Add(dot_pairs(top, fixed[0]), dot_pairs(bottom, fixed[1]));
      return hn::ShiftRight<10>(hn::Add(sum, hn::Set(di, 512)));
    } else {
      const auto term = [&](VI16 row, int tap) HWY_ATTR {
        const VI32 pair = hn::BitCast(di, row);
        const VI32 value =
            tap % 2 == 0 ? hn::And(pair, hn::Set(di, 0xff)) : hn::ShiftRight<16>(pair);
        return hn::Mul(hn::ConvertTo(df, value), real[tap]);
      };
      return hn::NearestInt(
          hn::Add(hn::Add(hn::Add(term(top, 0), term(top, 1)), term(bottom, 2)), term(bottom, 3)));
    }
  }

  VI16 fixed[2];
  VF real[4];
};

template <bool IsFixed>
void blend_bytes_as(const Gather& shared, const Places at, int count, const Planes& planes) {
  const Gather from = shared;
  const Planes to = planes;
  const int left = std::max(-from.column, 0);  // within the pair
  // For each two channels, the shuffle that `spread` needs.
  alignas(16) std::uint16_t orders[2][8];
  for (int i = 0; i < 16; ++i) {
    orders[i / 8][i % 8] = 0x8000 + (i & 2) * 4 + left + i % 2 * from.column + from.offsets[i / 4];
  }
  const Offsets offsets(from, at, count, -left);
  const std::uint8_t* below = from.base + from.row;
  for (int i = 0; i < count; i += step) {
    offsets.prefetch(below, i);
    const Bilinear<IsFixed> blend(hn::Load(df, at.u + i), hn::Load(df, at.v + i));
    const hn::Vec<DU8> top[2] = {load_pairs(d8, from.base, offsets.at + i),
                                 load_pairs(d8, from.base, offsets.at + i + 2)};
    const hn::Vec<DU8> bottom[2] = {load_pairs(d8, below, offsets.at + i),
                                    load_pairs(d8, below, offsets.at + i + 2)};
    HWY_UNROLL(2)
    for (int c = 0; c < max_channels; c += 2) {
      if (c >= from.channels) break;
      const auto order = hn::BitCast(d8, hn::LoadDup128(DU16{}, orders[c / 2]));
      VI16 upper[2];
      VI16 lower[2];
      spread(top, order, upper);
      spread(bottom, order, lower);
      store_narrow(blend(upper[0], lower[0]), to[from.first_channel + c] + i);
      if (c + 1 < from.channels)
        store_narrow(blend(upper[1], lower[1]), to[from.first_channel + c + 1] + i);
    }
  }
}

void blend_bytes(const Gather& gather, bool is_fixed, const Places& places, int count,
                 const Planes& to) {
  (is_fixed ? blend_bytes_as<true> : blend_bytes_as<false>)(gather, places, count, to);
}

// A vector holds the channels of one pixel.
template <class T>
void blend_pixels_as(const Gather& shared, int taps, const float* products, const Places& places,
                     int count, float* to) {
  const Gather from = shared;
  const hn::Full128<float> d;
  const auto load = [&](const std::uint8_t* at) HWY_ATTR {
    if constexpr (std::is_same_v<T, float>) {
      return hn::LoadU(d, as<T>(at));
    } else {
      return hn::ConvertTo(d, load_wide(hn::Full128<int>{}, as<T>(at)));
    }
  };
  const Offsets offsets(from, places, count,
                        static_cast<int>(-taps_before(taps) * (0U + from.column + from.row)));
  const std::ptrdiff_t column = from.column;
  // Two outputs at a time, since each sum is one chain of additions.
  for (int i = 0; i < count; i += 2, to += 2 * from.width()) {
    const std::uint8_t* first = from.base + offsets.at[i];
    const std::ptrdiff_t apart = std::ptrdiff_t{offsets.at[i + 1]} - offsets.at[i];
    const float* weight = products + i;
    auto sum = hn::Set(d, -0.F);
    auto other = sum;
    offsets.prefetch(from.base + std::ptrdiff_t{from.row} * (taps - 1), i);
    for (int j = 0; j < taps; ++j, first += from.row) {
      const std::uint8_t* at = first;
      for (int k = 0; k < taps; k += 2) {
        HWY_UNROLL(2)
        for (int twice = 0; twice < 2; ++twice, at += column, weight += tile_width) {
          sum = hn::Add(sum, hn::Mul(load(at), hn::Set(d, weight[0])));
          other = hn::Add(other, hn::Mul(load(at + apart), hn::Set(d, weight[1])));
        }
      }
    }
    hn::StoreU(sum, d, to);
    hn::StoreU(other, d, to + from.width());
  }
}

void blend_pixels(const Gather& gather, DType dtype, int taps, const float* products,
                  const Places& places, int count, float* to) {
  const auto kernel = dtype == DType::uint8    ? blend_pixels_as<std::uint8_t>
                      : dtype == DType::uint16 ? blend_pixels_as<std::uint16_t>
                      : dtype == DType::int16  ? blend_pixels_as<std::int16_t>
                                               : blend_pixels_as<float>;
  kernel(gather, taps, products, places, count, to);
}

bool resolve(const Pass& pass, const Axis& axis, const int* indices, int tap, int count, int* to) {
  const Window view = axis.view;
  const Span plain{std::max(view.begin, 0), std::min(view.begin + view.count, axis.table.in)};
  bool fills = false;
  for (int i = 0; i < count; i += step) {
    const VI32 at = hn::Add(hn::Load(di, indices + i), hn::Set(di, tap));
    hn::Store(scaled(at, view.step, view.inner(0)), di, to + i);
    if (hn::AllTrue(di, holds(plain, at))) continue;
    for (int k = i; k < i + step; ++k) {
      // The lanes past the end hold anything.
      const int input =
          pixel::fold(pass.warp_border, indices[std::min(k, count - 1)] + tap, axis.table.in);
      to[k] = input < 0 ? shows_warp_fill : view.shown(pass.border, input);
      fills = fills || to[k] < 0;
    }
  }
  return fills;
}

// Separate loads, which on most processors are no slower than a gather instruction.
template <size_t Bytes>
void gather_as(const Gather& shared, const int* columns, const int* rows, int count, Row to) {
  const Gather from = shared;
  alignas(64) int offsets[tile_width];
  bool has_room = true;
  for (int i = 0; i < count; i += step) {
    const VI32 x = hn::Load(di, columns + i);
    const VI32 y = hn::Load(di, rows + i);
    const auto fills = hn::Lt(hn::Or(x, y), hn::Zero(di));
    const VI32 across = hn::IfThenZeroElse(
        fills, scaled(hn::ShiftRightSame(x, from.x_shift), from.column, from.x_origin));
    const VI32 down = hn::IfThenZeroElse(
        fills, scaled(hn::ShiftRightSame(y, from.y_shift), from.row, from.y_origin));
    hn::Store(hn::Add(across, down), di, offsets + i);
    has_room =
        has_room && hn::AllFalse(di, hn::Gt(across, hn::Set(di, from.row_bytes - int{Bytes})));
  }
  if (!has_room) {
    for (int i = 0; i < count; ++i)
      std::memcpy(to + i * Bytes, from.base + offsets[i], from.pixel_bytes);
    return;
  }
  const std::uint8_t* ahead = from.base + offsets[count - 1] - offsets[0];
  for (int i = 0; i < count; i += 4) {
    __builtin_prefetch(ahead + offsets[i]);
    HWY_UNROLL(4)
    for (int k = i; k < i + 4; ++k) std::memcpy(to + k * Bytes, from.base + offsets[k], Bytes);
  }
}

void gather(const Gather& from, int size, const int* columns, const int* rows, int count, Row to) {
  constexpr std::array kernels{gather_as<1>, gather_as<2>, gather_as<4>, gather_as<8>,
                               gather_as<16>};
  kernels[std::countr_zero(0U + size * from.width())](from, columns, rows, count, to);
}

void decode_yuv(const pixel::YuvWeights& weights, const Planes& yuv, int count, const Planes& rgb) {
  const pixel::YuvWeights w = weights;
  constexpr int shift = pixel::YuvWeights::shift;
  for (int i = 0; i < count; i += step) {
    const VI32 luma =
        hn::Max(hn::Sub(load_wide(di, yuv[0] + i), hn::Set(di, w.black)), hn::Zero(di));
    const VI32 base = scaled(luma, w.luma, 1 << (shift - 1));
    const VI32 u = hn::Sub(load_wide(di, yuv[1] + i), hn::Set(di, 128));
    const VI32 v = hn::Sub(load_wide(di, yuv[2] + i), hn::Set(di, 128));
    const VI32 chroma[3] = {scaled(v, w.red_v, 0),
                            hn::Add(scaled(u, w.green_u, 0), scaled(v, w.green_v, 0)),
                            scaled(u, w.blue_u, 0)};
    HWY_UNROLL(3)
    for (int c = 0; c < 3; ++c)
      store_narrow(hn::ShiftRight<shift>(hn::Add(base, chroma[c])), rgb[c] + i);
  }
}

void weigh(Filter filter, const float* fractions, int count, float* const* to) {
  const float a = cubic_parameter(filter);
  const auto all = [](float value) HWY_ATTR { return hn::Set(df, value); };
  const auto near = [&](VF x) HWY_ATTR { return (all(a + 2) * x - all(a + 3)) * x * x + all(1); };
  for (int i = 0; i < count; i += step) {
    const VF t = hn::Load(df, fractions + i);
    if (filter == Filter::linear) {
      hn::Store(all(1) - t, df, to[0] + i);
      hn::Store(t, df, to[1] + i);
      continue;
    }
    const VF x = t + all(1);
    const VF first = ((all(a) * x - all(5 * a)) * x + all(8 * a)) * x - all(4 * a);
    hn::Store(first, df, to[0] + i);
    hn::Store(near(t), df, to[1] + i);
    hn::Store(near(all(1) - t), df, to[2] + i);
    hn::Store(all(1) - first - near(t) - near(all(1) - t), df, to[3] + i);
  }
}

void multiply(const Weights& weights, int taps, int count, float* products) {
  const bool is_fixed = weights.rest_taps != nullptr;
  for (int tap = 0; tap < taps * taps; ++tap) {
    const float* across = weights.across[tap % taps];
    const float* down = weights.down[tap / taps];
    for (int i = 0; i < count; i += step) {
      VF weight = hn::Mul(hn::Load(df, down + i), hn::Load(df, across + i));
      if (is_fixed) {
        // From 256 on, floats lie 2^-15 apart.
        weight = hn::Sub(hn::Add(weight, hn::Set(df, 384)), hn::Set(df, 384));
        weight = hn::Min(weight, hn::Set(df, 1 - 0x1p-15F));
      }
      hn::Store(weight, df, products + tap * tile_width + i);
    }
  }
  for (int i = 0; is_fixed && i < count; ++i) {
    products[weights.rest_taps[i] * tile_width + i] += weights.rest_weights[i];
  }
}

void add_tap(const float* weights, bool first, const std::uint8_t* values, bool are_bytes,
             int count, float* sums) {
  for (int i = 0; i < count; i += step) {
    const VF value = are_bytes ? hn::ConvertTo(df, load_wide(di, values + i))
                               : hn::Load(df, as<float>(values) + i);
    const VF term = hn::Mul(value, hn::Load(df, weights + i));
    hn::Store(first ? term : hn::Add(hn::Load(df, sums + i), term), df, sums + i);
  }
}

void round_halves_up(float* values, int count) {
  for (int i = 0; i < count; i += step) {
    hn::Store(hn::Floor(hn::Add(hn::Load(df, values + i), hn::Set(df, 0.5F))), df, values + i);
  }
}

// Interleaving the two halves of n rows log2(n) times transposes them.
template <class T>
void transpose_as(const std::uint8_t* from, size_t pitch, int count, const Row* to, int x) {
  const hn::Full128<T> d;
  constexpr size_t n = 16 / sizeof(T);
  for (int i = 0; i < count; i += n) {
    hn::Vec<decltype(d)> rows[2][n];
    HWY_UNROLL(16)
    for (size_t j = 0; j < n; ++j) rows[0][j] = hn::Load(d, as<T>(from + j * pitch) + i);
    constexpr size_t rounds = std::countr_zero(n);
    HWY_UNROLL(4)
    for (size_t round = 0; round < rounds; ++round) {
      const auto& old = rows[round % 2];
      HWY_UNROLL(8)
      for (size_t j = 0; j < n / 2; ++j) {
        rows[1 - round % 2][2 * j] = hn::InterleaveLower(d, old[j], old[j + n / 2]);
        rows[1 - round % 2][2 * j + 1] = hn::InterleaveUpper(d, old[j], old[j + n / 2]);
      }
    }
    HWY_UNROLL(16)
    for (size_t j = 0; j < n; ++j) hn::Store(rows[rounds % 2][j], d, as<T>(to[i + j]) + x);
  }
}

void transpose(const std::uint8_t* from, size_t pitch, int size, int count, const Row* to, int x) {
  constexpr std::array kernels{transpose_as<std::uint8_t>, transpose_as<std::uint16_t>,
                               transpose_as<std::uint32_t>};
  kernels[size / 2](from, pitch, count, to, x);
}

constexpr WarpKernels kernels{locate,   survey,  blend_bytes,     blend_pixels,
                              resolve,  gather,  decode_yuv,      weigh,
                              multiply, add_tap, round_halves_up, transpose};

#else
constexpr WarpKernels kernels{};  // never selected
#endif

const WarpKernels& all_kernels() { return kernels; }

}  // namespace
}  // namespace pixloom::fused::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixloom::fused::simd {
HWY_EXPORT(all_kernels);
const WarpKernels& warp_kernels() { return PIXLOOM_DISPATCH(all_kernels)(); }
}  // namespace pixloom::fused::simd
#endif
