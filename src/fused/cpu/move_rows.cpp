#include <algorithm>
#include <array>

#include "cpu/targets.hpp"
#include "fused/cpu/move_pixels.hpp"

// Highway compiles the rest of this file once for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fused/cpu/move_rows.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixloom::fused::simd::HWY_NAMESPACE {
namespace {
#if HWY_TARGET != HWY_SCALAR

using namespace cpu::HWY_NAMESPACE;

template <class T, int C>
void split_as(const std::uint8_t* from, size_t count, const Planes& planes) {
  const hn::ScalableTag<T> d;
  constexpr size_t n = hn::MaxLanes(d);
  const Planes to = planes;
  // Nothing past the caller's row is read: the last vector overlaps the one before.
  alignas(64) std::uint8_t few[n * C * sizeof(T)];
  if (count < n) {
    std::memset(few, 0, sizeof few);
    from = static_cast<std::uint8_t*>(std::memcpy(few, from, count * C * sizeof(T)));
    count = n;
  }
  for (size_t next = 0; next < count; next += n) {
    const size_t i = std::min(next, count - n);
    hn::Vec<decltype(d)> v[C];
    if constexpr (C == 2) hn::LoadInterleaved2(d, as<T>(from) + C * i, v[0], v[1]);
    if constexpr (C == 3) hn::LoadInterleaved3(d, as<T>(from) + C * i, v[0], v[1], v[2]);
    if constexpr (C == 4) hn::LoadInterleaved4(d, as<T>(from) + C * i, v[0], v[1], v[2], v[3]);
    HWY_UNROLL(4)
    for (int c = 0; c < C; ++c) hn::StoreU(v[c], d, as<T>(to[c]) + i);
  }
}

template <class T, int C>
void merge_as(const Planes& planes, size_t count, Row to) {
  const hn::ScalableTag<T> d;
  const Planes from = planes;
  for (size_t i = 0; i < count; i += hn::Lanes(d)) {
    hn::Vec<decltype(d)> v[C];
    HWY_UNROLL(4)
    for (int c = 0; c < C; ++c) v[c] = hn::LoadU(d, as<T>(from[c]) + i);
    if constexpr (C == 2) hn::StoreInterleaved2(v[0], v[1], d, as<T>(to) + C * i);
    if constexpr (C == 3) hn::StoreInterleaved3(v[0], v[1], v[2], d, as<T>(to) + C * i);
    if constexpr (C == 4) hn::StoreInterleaved4(v[0], v[1], v[2], v[3], d, as<T>(to) + C * i);
  }
}

template <class T>
constexpr std::array splitters{split_as<T, 2>, split_as<T, 3>, split_as<T, 4>};
template <class T>
constexpr std::array mergers{merge_as<T, 2>, merge_as<T, 3>, merge_as<T, 4>};

void split(const std::uint8_t* from, int size, int channels, size_t count, const Planes& to) {
  const auto& kernels = size == 1   ? splitters<std::uint8_t>
                        : size == 2 ? splitters<std::uint16_t>
                                    : splitters<std::uint32_t>;
  kernels[channels - 2](from, count, to);
}

void merge(const Planes& from, int size, int channels, size_t count, Row to) {
  const auto& kernels = size == 1   ? mergers<std::uint8_t>
                        : size == 2 ? mergers<std::uint16_t>
                                    : mergers<std::uint32_t>;
  kernels[channels - 2](from, count, to);
}

void reverse(const std::uint8_t* from, int size, size_t count, Row to) {
  const DU8 d;
  // Reverses the 32-bit lanes, then the elements within each.
  const auto order = hn::Xor(hn::And(hn::Iota(d, 0), hn::Set(d, 15)), hn::Set(d, 4 - size));
  const size_t bytes = count * size;
  for (size_t i = 0; i < bytes; i += hn::Lanes(d)) {
    const auto words = hn::BitCast(DU32{}, hn::LoadU(d, from + bytes - i - hn::Lanes(d)));
    hn::StoreU(hn::TableLookupBytes(hn::BitCast(d, hn::Reverse(DU32{}, words)), order), d, to + i);
  }
}

// Wider vectors would spend on joining and parting their blocks what they save.
void shuffle_pixels(const PixelMove& move, const std::uint8_t* from, size_t count, Row to) {
  const hn::Full128<std::uint8_t> d;
  const auto order = hn::Load(d, move.order);
  const auto opaque = hn::VecFromMask(d, hn::Eq(order, hn::Set(d, 0xff)));
  const auto shuffle = [&](const std::uint8_t* window, Row target) HWY_ATTR {
    hn::StoreU(hn::Or(hn::TableLookupBytesOr0(hn::LoadU(d, window), order), opaque), d, target);
  };
  const std::ptrdiff_t pixels = move.pixels;
  const std::ptrdiff_t last = static_cast<std::ptrdiff_t>(count) - pixels;
  const std::ptrdiff_t from_step = move.mirrors ? -move.from_pixel : move.from_pixel;
  const std::ptrdiff_t to_step = move.to_pixel;
  if (move.mirrors) from -= last * from_step;
  HWY_UNROLL(4)
  for (std::ptrdiff_t i = 0, turns = last / pixels; i <= turns; ++i)
    shuffle(from + i * pixels * from_step, to + i * pixels * to_step);
  shuffle(from + last * from_step, to + last * to_step);
}

void stream(const std::uint8_t* from, size_t bytes, std::uint8_t* to, Fetcher& shared) {
  // Only whole cache lines: a partial one would be written to memory piecemeal.
  const size_t head = std::min(-reinterpret_cast<std::uintptr_t>(to) % 64, bytes);
  const size_t end = head + (bytes - head) / 64 * 64;
  if (head > 0) std::memcpy(to, from, head);
  const DU8 d;
  Fetcher fetcher = shared;
  for (size_t i = head; i < end;) {
    fetcher.take_turn();
    for (const size_t stop = std::min(i + stream_turn, end); i < stop; i += hn::Lanes(d))
      hn::Stream(hn::LoadU(d, from + i), d, to + i);
  }
  shared = fetcher;
  if (end < bytes) std::memcpy(to + end, from + end, bytes - end);
}

void finish_streams() { hwy::FlushStream(); }

constexpr MoveKernels kernels{split, merge, reverse, stream, finish_streams};

#else
constexpr MoveKernels kernels{};  // never selected
void shuffle_pixels(const PixelMove&, const std::uint8_t*, std::size_t, Row) {}
#endif

const MoveKernels& all_kernels() { return kernels; }

}  // namespace
}  // namespace pixloom::fused::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixloom::fused::simd {
HWY_EXPORT(all_kernels);
const MoveKernels& move_kernels() { return PIXLOOM_DISPATCH(all_kernels)(); }

HWY_EXPORT(shuffle_pixels);
void move_pixels(const PixelMove& move, const std::uint8_t* from, std::size_t count, Row to) {
  PIXLOOM_DISPATCH(shuffle_pixels)(move, from, count, to);
}
}  // namespace pixloom::fused::simd
#endif
