#include <algorithm>
#include <array>

#include "cpu/targets.hpp"
#include "fused/cpu/move_pixels.hpp"

// Highway compiles the rest of this file once for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fused/cpu/move_rows.cpp"
#include <hwy/foreach_target.h>

#include "cpu/blocks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixloom::fused::simd::HWY_NAMESPACE {
namespace {
#if HWY_TARGET != HWY_SCALAR

using namespace cpu::HWY_NAMESPACE;

template <class T, int C>
void split_as(const std::uint8_t* from, size_t count, const Planes& planes,
              std::span<const Upcoming> upcoming) {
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
  Fetcher fetcher(upcoming, count / n);
  for (size_t next = 0; next < count; next += n) {
    fetcher.take_turn();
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

void split(const std::uint8_t* from, int size, int channels, size_t count, const Planes& to,
           std::span<const Upcoming> upcoming) {
  const auto& kernels = size == 1   ? splitters<std::uint8_t>
                        : size == 2 ? splitters<std::uint16_t>
                                    : splitters<std::uint32_t>;
  kernels[channels - 2](from, count, to, upcoming);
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

// For a row, glibc's memcpy is a string instruction, which on AMD is slow behind streamed stores.
void copy(const std::uint8_t* from, size_t bytes, Row to) {
  const DU8 d;
  constexpr size_t n = hn::MaxLanes(d);
  if (bytes < n) {
    std::memcpy(to, from, bytes);
    return;
  }
  HWY_UNROLL(4)
  for (size_t i = 0; i + n < bytes; i += n) hn::StoreU(hn::LoadU(d, from + i), d, to + i);
  hn::StoreU(hn::LoadU(d, from + bytes - n), d, to + bytes - n);
}

// Wider vectors would spend on joining and parting their blocks what they save.
void shuffle_pixels(const PixelMove& move, const std::uint8_t* from, size_t count, Row to,
                    std::span<const Upcoming> upcoming) {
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
  const auto shuffle_at = [&](std::ptrdiff_t i) HWY_ATTR {
    shuffle(from + i * pixels * from_step, to + i * pixels * to_step);
  };
  constexpr std::ptrdiff_t turn = 8;
  const std::ptrdiff_t windows = last / pixels + 1;
  Fetcher fetcher(upcoming, windows / turn + 1);
  std::ptrdiff_t i = 0;
  for (; i + turn <= windows; i += turn) {
    fetcher.take_turn();
    HWY_UNROLL(8)
    for (std::ptrdiff_t k = 0; k < turn; ++k) shuffle_at(i + k);
  }
  for (; i < windows; ++i) shuffle_at(i);
  shuffle(from + last * from_step, to + last * to_step);
}

// The shuffles that halve a row of integers.
struct Halving {
  // So many of 16 bytes are whole pairs of pixels, and two windows make a block of as many.
  size_t window;
  // These widen each pair's pixels.
  alignas(16) std::uint8_t left[16];
  std::uint8_t right[16];
  // This closes the gap between two windows' results.
  std::uint8_t joined[16];
};

constexpr Halving halving_of(size_t size, size_t period) {
  Halving halving{period == 3 ? size_t{12} : 16, {}, {}, {}};
  const size_t pixel = size * period;
  const size_t half = halving.window / 2;
  for (size_t i = 0; i < 16; ++i) {
    const size_t result = i / size / 2 * size + i % size;
    const size_t left = result / pixel * 2 * pixel + result % pixel;
    const bool is_zero = i / size % 2 == 1 || result >= half;
    halving.left[i] = is_zero ? 0x80 : left;
    halving.right[i] = is_zero ? 0x80 : left + pixel;
    halving.joined[i] = i < half ? i : (i - half + 8) % 16;
  }
  return halving;
}

constexpr Halving halvings[2][max_channels] = {
    {halving_of(1, 1), halving_of(1, 2), halving_of(1, 3), halving_of(1, 4)},
    {halving_of(2, 1), halving_of(2, 2), halving_of(2, 3), halving_of(2, 4)}};

template <int Size>
HWY_FLATTEN void halve_as(const std::uint8_t* top, const std::uint8_t* bottom, int period,
                          size_t count, Row to) {
  const DU8 d8;
  const std::conditional_t<Size == 1, DI16, DI32> d;
  const Halving& halving = halvings[Size - 1][period - 1];
  const size_t window = halving.window;
  const VU8 left = hn::LoadDup128(d8, halving.left);
  const VU8 right = hn::LoadDup128(d8, halving.right);
  const VU8 joined = hn::LoadDup128(d8, halving.joined);
  const auto add_pairs = [&](const std::uint8_t* row) HWY_ATTR {
    const VU8 bytes = window < 16
                          ? load_blocks([&](size_t block) { return row + 2 * window * block; })
                          : hn::LoadU(d8, row);
    return hn::Add(hn::BitCast(d, hn::TableLookupBytesOr0(bytes, left)),
                   hn::BitCast(d, hn::TableLookupBytesOr0(bytes, right)));
  };
  const auto mean = [&](size_t at) HWY_ATTR {
    const auto sum = hn::Add(add_pairs(top + at), add_pairs(bottom + at));
    if constexpr (Size == 1) {
      return hn::ShiftRight<2>(hn::Add(sum, hn::Set(d, 2)));
    } else {
      // Halves go to even, as floats round. The offset is for narrowing, which is signed.
      const VI32 odd = hn::And(hn::ShiftRight<2>(sum), hn::Set(d, 1));
      return hn::ShiftRight<2>(hn::Add(hn::Add(sum, odd), hn::Set(d, 1 - 4 * 0x8000)));
    }
  };
  for (size_t i = 0; i < count * Size; i += window * lanes / 4) {
    const auto first = mean(2 * i);
    const auto second = mean(2 * i + (window < 16 ? window : 4 * lanes));
    VU8 bytes;
    if constexpr (Size == 1) {
      bytes = narrow_blocks(first, second);
    } else {
      bytes = hn::BitCast(
          d8, hn::Xor(hn::ReorderDemote2To(DI16{}, first, second), hn::Set(DI16{}, -0x8000)));
    }
    if (window < 16) {
      store_blocks(hn::TableLookupBytes(bytes, joined), to + i, window);
    } else {
      hn::Store(in_order<2>(bytes), d8, to + i);
    }
  }
}

void halve_floats(const std::uint8_t* top, const std::uint8_t* bottom, size_t count, Row to) {
  const DF d;
  const auto mean = [&](VF a, VF b) HWY_ATTR {
    return hn::Add(hn::Mul(a, hn::Set(d, 0.5F)), hn::Mul(b, hn::Set(d, 0.5F)));
  };
  const auto along_x = [&](const float* from) HWY_ATTR {
    const VF first = hn::LoadU(d, from);
    const VF second = hn::LoadU(d, from + lanes);
    return mean(hn::ConcatEven(d, second, first), hn::ConcatOdd(d, second, first));
  };
  for (size_t i = 0; i < count; i += lanes)
    hn::Store(mean(along_x(as<float>(top) + 2 * i), along_x(as<float>(bottom) + 2 * i)), d,
              as<float>(to) + i);
}

void halve_rows(const std::uint8_t* top, const std::uint8_t* bottom, int size, int period,
                size_t count, Row to) {
  if (size == 4) return halve_floats(top, bottom, count, to);
  (size == 1 ? halve_as<1> : halve_as<2>)(top, bottom, period, count, to);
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

constexpr MoveKernels kernels{split, merge, reverse, copy, stream, finish_streams};

#else
constexpr MoveKernels kernels{};  // never selected
void shuffle_pixels(const PixelMove&, const std::uint8_t*, std::size_t, Row,
                    std::span<const Upcoming>) {}
void halve_rows(const std::uint8_t*, const std::uint8_t*, int, int, std::size_t, Row) {}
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
void move_pixels(const PixelMove& move, const std::uint8_t* from, std::size_t count, Row to,
                 std::span<const Upcoming> upcoming) {
  PIXLOOM_DISPATCH(shuffle_pixels)(move, from, count, to, upcoming);
}

HWY_EXPORT(halve_rows);
void halve(const std::uint8_t* top, const std::uint8_t* bottom, DType dtype, int period,
           std::size_t count, Row to) {
  PIXLOOM_DISPATCH(halve_rows)(top, bottom, size_of(dtype), period, count, to);
}
}  // namespace pixloom::fused::simd
#endif
