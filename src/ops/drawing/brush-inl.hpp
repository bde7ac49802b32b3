// Puts one ink on interleaved pixels. Highway includes this once for each target.
#if defined(PIXLOOM_DRAWING_BRUSH_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef PIXLOOM_DRAWING_BRUSH_INL
#undef PIXLOOM_DRAWING_BRUSH_INL
#else
#define PIXLOOM_DRAWING_BRUSH_INL
#endif

#include <array>

#include "cpu/simd-inl.hpp"
#include "ops/drawing/rows.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixloom::ops::drawing::HWY_NAMESPACE {
namespace {
#if HWY_TARGET != HWY_SCALAR

using namespace cpu::HWY_NAMESPACE;
using std::int64_t;
using std::uint8_t;

// A group is 4 or 8 pixels, with a float or 16 bits for each.
constexpr hn::CappedTag<float, 8> df;
constexpr hn::Rebind<std::uint16_t, hn::CappedTag<float, 8>> dg;
using Reals = hn::Vec<std::remove_const_t<decltype(df)>>;
using Group = hn::Vec<std::remove_const_t<decltype(dg)>>;
constexpr int group = hn::MaxLanes(df);
static_assert(group <= stamp_slack);

// For each number of channels, shuffles that give each byte of a row of pixels:
struct Shuffles {
  // its channel's byte of an ink; the same in 16 bits; and its pixel's 16 bits of a group.
  uint8_t channel[96];
  std::uint16_t wide_channel[96];
  std::uint16_t pixel[32];
};
constexpr auto shuffles = [] {
  std::array<Shuffles, 5> all{};
  for (int channels = 1; channels <= 4; ++channels) {
    for (int i = 0; i < 96; ++i) {
      all[channels].channel[i] = i % channels;
      all[channels].wide_channel[i] = 0x8000 + i % channels;
      if (i < 32) all[channels].pixel[i] = 0x0100 + 0x0202 * (i / channels);
    }
  }
  return all;
}();

// 255 for the first `count` pixels of a group, for any `count`. It is no mask, since GCC 12 fails
// on a masked load of bytes.
HWY_INLINE Group first(int count) {
  static constexpr std::uint16_t ramp[16] = {255, 255, 255, 255, 255, 255, 255, 255};
  return hn::LoadU(dg, ramp + 8 - clamp(count, 0, 8));
}

// Rounds a product of bytes over 255.
template <class V>
HWY_INLINE V scaled(V product) {
  const hn::DFromV<V> d;
  return hn::MulHigh(hn::Add(product, hn::Set(d, 128)), hn::Set(d, 257));
}

// `blend`, on bytes in 16 bits.
template <class V>
HWY_INLINE V mix(V own, V ink, V weight) {
  const V rest = hn::Xor(weight, hn::Set(hn::DFromV<V>{}, 255));
  return scaled(hn::Add(hn::Mul(own, rest), hn::Mul(ink, weight)));
}

template <class V>
HWY_INLINE void store_bytes(V values, uint8_t* to) {
  store_narrow(hn::BitCast(hn::RebindToSigned<hn::DFromV<V>>{}, values), to);
}

class Brush {
 public:
  Brush(const Picture& target, int channels, std::uint32_t ink)
      : target_(target), channels_(channels), ink_(ink | opaque), alpha_(ink >> 24) {}

  /// `coverage(x)` gives that of the group from `x` on.
  template <class Coverage>
  HWY_INLINE void stroke(Span span, int y, const Coverage& coverage) const {
    uint8_t* const line = target_.line(y);
    for (int x = span.begin; x < span.end; x += group) {
      const Group cover = hn::And(first(span.end - x), coverage(x));
      const Group weight = scaled(hn::Mul(cover, hn::Set(dg, alpha_)));
      if (HWY_LIKELY(x + group <= target_.width)) {
        blend_group(line + x * channels_, weight);
      } else {
        blend_last(line + x * channels_, target_.width - x, weight);
      }
    }
  }

  /// Covers a run of one row, which is often just a pixel or two.
  HWY_INLINE void fill(Span span, int y) const {
    const int count = span.end - span.begin;
    if (count <= 0) return;
    if (count > 12 || alpha_ != 255) return Brush(*this).fill({span.begin, y, span.end, y + 1});
    uint8_t* const first = target_.line(y) + span.begin * channels_;
    uint8_t* const last = first + (count - 1) * channels_;
    const auto put = [&](uint8_t* at) {
      at[0] = static_cast<uint8_t>(ink_);
      if (channels_ == 1) return;
      pixel::write(at + 1, static_cast<std::uint16_t>(ink_ >> 8));
      if (channels_ == 4) at[3] = 255;
    };
    put(first);
    put(last);
    for (uint8_t* at = first + channels_; at < last; at += channels_) put(at);
  }

  /// Covers all of `area`, which may be empty.
  HWY_NOINLINE void fill(const Area area) const {
    if (area.is_empty()) return;
    const Brush own = *this;  // which no store of bytes can change
    const int bytes = (area.right - area.left) * channels_;
    if (alpha_ != 255) return own.shade(area, bytes);
    if (bytes >= 48) return own.cover_long(area, bytes);
    if (bytes > 16) return own.cover_short<16>(area, bytes);
    if (bytes >= 8) return own.cover_short<8>(area, bytes);
    if (bytes >= 4) return own.cover_short<4>(area, bytes);
    bytes >= 2 ? own.cover_short<2>(area, bytes) : own.cover_short<1>(area, bytes);
  }

 private:
  // The ink's bytes in the order of a shuffle.
  template <class D>
  HWY_INLINE hn::Vec<D> pattern(D d, const hn::TFromD<D>* shuffle) const {
    const hn::Repartition<uint8_t, D> db;
    const auto ink = hn::BitCast(db, hn::Set(hn::Repartition<std::uint32_t, D>{}, ink_));
    return hn::BitCast(d, hn::TableLookupBytesOr0(ink, hn::BitCast(db, hn::LoadU(d, shuffle))));
  }

  HWY_INLINE void blend_group(uint8_t* at, Group weight) const {
    const Shuffles& order = shuffles[channels_];
    const auto part = [&](int i) HWY_ATTR {
      const Group own = hn::TableLookupBytes(weight, hn::LoadU(dg, order.pixel + i));
      store_bytes(mix(load_wide(dg, at + i), pattern(dg, order.wide_channel + i), own), at + i);
    };
    part(0);
    if (channels_ == 1) return;
    part(group);
    part(2 * group);
    if (channels_ == 4) part(3 * group);
  }

  // A group that would pass the end of the row.
  HWY_NOINLINE void blend_last(uint8_t* at, int pixels, Group weight) const {
    uint8_t whole[4 * group] = {};
    std::memcpy(whole, at, pixels * channels_);
    blend_group(whole, weight);
    std::memcpy(at, whole, pixels * channels_);
  }

  // Rows of `N` to 3 `N` bytes, as stores that overlap.
  template <int N>
  HWY_INLINE void cover_short(const Area& area, int bytes) const {
    const hn::Full128<uint8_t> d;
    const int last = bytes - N;
    const int middle = min(N, last);
    uint8_t ink[3][16];
    hn::StoreU(pattern(d, shuffles[channels_].channel), d, ink[0]);
    hn::StoreU(pattern(d, shuffles[channels_].channel + middle), d, ink[1]);
    hn::StoreU(pattern(d, shuffles[channels_].channel + last), d, ink[2]);
    for (int y = area.top; y < area.bottom; ++y) {
      uint8_t* const at = target_.line(y) + area.left * channels_;
      std::memcpy(at, ink[0], N);
      if constexpr (N == 16) std::memcpy(at + middle, ink[1], N);
      std::memcpy(at + last, ink[2], N);
    }
  }

  // Three vectors hold whole pixels of any size.
  HWY_INLINE void cover_long(const Area& area, int bytes) const {
    const hn::Full128<uint8_t> d;
    const uint8_t* const order = shuffles[channels_].channel;
    const auto a = pattern(d, order);
    const auto b = pattern(d, order + 16);
    const auto c = pattern(d, order + 32);
    for (int y = area.top; y < area.bottom; ++y) {
      uint8_t* const line = target_.line(y) + area.left * channels_;
      for (int i = 0; i < bytes; i += 48) {
        uint8_t* const at = line + min(i, bytes - 48);
        hn::StoreU(a, d, at);
        hn::StoreU(b, d, at + 16);
        hn::StoreU(c, d, at + 32);
      }
    }
  }

  HWY_INLINE void shade(const Area& area, int bytes) const {
    const DU16 d;
    constexpr int n = hn::MaxLanes(d);
    const auto weight = hn::Set(d, alpha_);
    const std::uint16_t* const order = shuffles[channels_].wide_channel;
    const auto a = pattern(d, order);
    const auto b = pattern(d, order + n);
    const auto c = pattern(d, order + 2 * n);
    const int whole = bytes / (3 * n) * (3 * n);
    const Span rest{area.left + whole / channels_, area.right};
    for (int y = area.top; y < area.bottom; ++y) {
      uint8_t* const line = target_.line(y) + area.left * channels_;
      for (uint8_t* at = line; at != line + whole; at += 3 * n) {
        store_bytes(mix(load_wide(d, at), a, weight), at);
        store_bytes(mix(load_wide(d, at + n), b, weight), at + n);
        store_bytes(mix(load_wide(d, at + 2 * n), c, weight), at + 2 * n);
      }
      stroke(rest, y, [](int /*x*/) HWY_ATTR { return hn::Set(dg, 255); });
    }
  }

  Picture target_;
  int channels_;
  std::uint32_t ink_;
  std::uint16_t alpha_;
};

#endif
}  // namespace
}  // namespace pixloom::ops::drawing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
