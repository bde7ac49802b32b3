#include "fused/cpu/band_rows.hpp"

#include <array>

#include "cpu/targets.hpp"

// Highway compiles the rest of this file once for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fused/cpu/band_rows.cpp"
#include <hwy/foreach_target.h>

#include "cpu/blocks-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixloom::fused::simd::HWY_NAMESPACE {
namespace {
#if HWY_TARGET != HWY_SCALAR

using namespace cpu::HWY_NAMESPACE;

constexpr DI32 di;
constexpr DI16 d16;
constexpr DU8 d8;
constexpr size_t vector_bytes = 4 * lanes;
constexpr int group = Paired::group;
static_assert(lanes <= max_band_rows);

// Four bytes in this order are two pairs once their even and odd ones are parted.
constexpr int parted[4] = {0, 2, 1, 3};

HWY_INLINE VU8 even_bytes(VU8 v) {
  return hn::BitCast(d8, hn::And(hn::BitCast(DU16{}, v), hn::Set(DU16{}, 0xff)));
}

HWY_INLINE VU8 odd_bytes(VU8 v) {
  return hn::BitCast(d8, hn::ShiftRight<8>(hn::BitCast(DU16{}, v)));
}

// Turns `pairs` of the rows on their side: a vector for each pair and channel, `pitch` bytes from
// one pair to the next.
template <int Period>
void turn(const std::uint8_t* const* rows, Span pairs, size_t pitch, Row to) {
  // 16 bytes hold this many runs of four pixels, and each run's channel becomes a 32-bit lane.
  constexpr int runs = 4 / Period;
  alignas(16) static constexpr auto order = [] {
    std::array<std::uint8_t, 16> bytes{};
    for (int i = 0; i < 4 * runs * Period; ++i)
      bytes[i] = (i / 4 / Period * 4 + parted[i % 4]) * Period + i / 4 % Period;
    return bytes;
  }();
  const VU8 shuffle = hn::LoadDup128(d8, order.data());
  const size_t end = size_t{2} * pairs.end * Period;
  for (size_t at = size_t{2} * pairs.begin * Period; at < end; at += 4 * runs * Period) {
    VU32 words[4];
    HWY_UNROLL(4)
    for (int i = 0; i < 4; ++i) {
      const auto row = [&](size_t block) { return rows[4 * block + parted[i]] + at; };
      words[i] = hn::BitCast(DU32{}, hn::TableLookupBytes(load_blocks(row), shuffle));
    }
    transpose_blocks(words);
    HWY_UNROLL(4)
    for (int i = 0; i < runs * Period; ++i) {
      const Row first = to + i / Period * 2 * pitch + i % Period * vector_bytes;
      hn::Store(even_bytes(hn::BitCast(d8, words[i])), d8, first);
      hn::Store(odd_bytes(hn::BitCast(d8, words[i])), d8, first + pitch);
    }
    to += 2 * runs * pitch;
  }
}

// A weighted sum. With `Vnni`, a product and its addition are one instruction; Highway has that
// only in a further target, which would have to be compiled for every kernel of the library.
template <int Parts, bool Vnni>
struct Sum {
  VI32 parts[Parts];

  // One that GCC made would lack the target's attributes, which NEON's vectors need.
  HWY_INLINE Sum() {}  // NOLINT(modernize-use-equals-default)

  HWY_INLINE void start(int shift) {
    parts[0] = hn::Zero(di);
    parts[Parts - 1] = hn::Set(di, 1 << (Parts == 1 ? 21 - shift : 21));
  }

  HWY_INLINE void add(const std::uint8_t* pairs, const std::int32_t* weights) {
    const VI16 inputs = hn::Load(d16, as<std::int16_t>(pairs));
    HWY_UNROLL(2)
    for (int p = 0; p < Parts; ++p) {
      const VI16 weight = hn::BitCast(d16, hn::Set(di, weights[p]));
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
      if constexpr (Vnni) {
        asm("vpdpwssd %2, %1, %0" : "+v"(parts[p].raw) : "v"(inputs.raw), "v"(weight.raw));
        continue;
      }
#endif
      parts[p] = hn::Add(parts[p], dot_pairs(inputs, weight));
    }
  }

  HWY_INLINE VI32 rounded(int shift) const {
    if constexpr (Parts == 1) return hn::ShiftRightSame(parts[0], 22 - shift);
    return hn::ShiftRight<22>(hn::Add(hn::ShiftLeft<Paired::low_bits>(parts[0]), parts[Parts - 1]));
  }
};

// Each block has the lanes of that block of all four.
HWY_INLINE VU8 to_bytes(const VI32 (&values)[4]) {
  return narrow_blocks(hn::ReorderDemote2To(d16, values[0], values[1]),
                       hn::ReorderDemote2To(d16, values[2], values[3]));
}

// A tile's outputs for C neighbouring channels, which share the loading of the weights.
template <int Parts, bool Vnni, int C>
void weigh_tile(const Paired& table, const Paired::Tile& tile, const Band& band, int channel,
                Fetcher& fetcher) {
  // As many outputs at once as hide the latency of a sum, and fit the registers.
  constexpr int together = C == 1 || (Vnni && Parts == 1) ? 4 : Vnni || Parts == 1 ? 2 : 1;
  const size_t pitch = band.channels * vector_bytes;
  const size_t length = table.steps * pitch;
  const int shift = table.shift;
  for (size_t x = tile.outputs.begin; x < static_cast<size_t>(tile.outputs.end); x += group) {
    fetcher.take_turn();
    VI32 values[C][group];
    HWY_UNROLL(4)
    for (int first = 0; first < group; first += together) {
      const std::uint8_t* from[together];
      Sum<Parts, Vnni> sums[together * C];
      HWY_UNROLL(4)
      for (int k = 0; k < together; ++k) {
        from[k] = band.tile + (table.pairs[x + first + k].begin - tile.pairs.begin) * pitch +
                  channel * vector_bytes;
      }
      HWY_UNROLL(12)
      for (auto& sum : sums) sum.start(shift);
      const std::int32_t* weights = table.weights.data() + (x * table.steps + first) * Parts;
      size_t at = 0;
      do {
        HWY_UNROLL(12)
        for (int i = 0; i < together * C; ++i)
          sums[i].add(from[i / C] + at + i % C * vector_bytes, weights + i / C * Parts);
        weights += group * Parts;
      } while ((at += pitch) < length);
      HWY_UNROLL(12)
      for (int i = 0; i < together * C; ++i) values[i % C][first + i / C] = sums[i].rounded(shift);
    }
    HWY_UNROLL(3)
    for (int c = 0; c < C; ++c) {
      // The place from which `to_bytes` will bring these four outputs back into order.
      const size_t i = ((channel + c) * band.plane + x) / group;
      const Row to =
          band.to + i / lanes * 4 * vector_bytes + i % 4 * vector_bytes + i % lanes / 4 * 16;
      const VU8 bytes = to_bytes(values[c]);
      const size_t row = band.pitch;
      store_blocks(even_bytes(bytes), to, 2 * row);
      store_blocks(odd_bytes(bytes), to + row, 2 * row);
    }
  }
}

template <bool Vnni>
void along_x(const Paired& table, const Band& band) {
  const auto three = table.parts == 1 ? weigh_tile<1, Vnni, 3> : weigh_tile<2, Vnni, 3>;
  const auto one = table.parts == 1 ? weigh_tile<1, Vnni, 1> : weigh_tile<2, Vnni, 1>;
  const auto turn_rows = band.period == 1 ? turn<1> : band.period == 3 ? turn<3> : turn<4>;
  Fetcher fetcher(band.upcoming, table.pairs.size() / group);
  for (const Paired::Tile& tile : table.tiles) {
    for (int c = 0; c < band.channels; c += band.period)
      turn_rows(band.rows[c], tile.pairs, band.channels * vector_bytes,
                band.tile + c * vector_bytes);
    for (int c = 0; c < band.channels; c += band.channels - c >= 3 ? 3 : 1)
      (band.channels - c >= 3 ? three : one)(table, tile, band, c, fetcher);
  }
}

template <int Parts, bool Vnni>
void weigh_rows(const Paired& table, int output, const Row* pairs, size_t count, Row to) {
  const std::int32_t* weights = table.weights_of(output);
  const size_t steps = table.pairs[output].size();
  const int shift = table.shift;
  for (size_t i = 0; i < count; i += vector_bytes) {
    Sum<Parts, Vnni> sums[4];
    HWY_UNROLL(4)
    for (auto& sum : sums) sum.start(shift);
    size_t step = 0;
    do {
      HWY_UNROLL(4)
      for (size_t k = 0; k < 4; ++k)
        sums[k].add(pairs[step] + 4 * i + k * vector_bytes, weights + step * group * Parts);
    } while (++step < steps);
    hn::Store(to_bytes({sums[0].rounded(shift), sums[1].rounded(shift), sums[2].rounded(shift),
                        sums[3].rounded(shift)}),
              d8, to + i);
  }
}

template <bool Vnni>
void along_y(const Paired& table, int output, const Row* pairs, size_t count, Row to) {
  (table.parts == 1 ? weigh_rows<1, Vnni> : weigh_rows<2, Vnni>)(table, output, pairs, count, to);
}

template <bool Vnni>
constexpr BandKernels kernels{static_cast<int>(lanes), along_x<Vnni>, along_y<Vnni>};

const BandKernels& all_kernels() {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  if (__builtin_cpu_supports("avx512vnni")) return kernels<true>;
#endif
  return kernels<false>;
}

#else
constexpr BandKernels kernels{};  // never selected
const BandKernels& all_kernels() { return kernels; }
#endif

}  // namespace
}  // namespace pixloom::fused::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixloom::fused::simd {
HWY_EXPORT(all_kernels);
const BandKernels& band_kernels() { return PIXLOOM_DISPATCH(all_kernels)(); }
}  // namespace pixloom::fused::simd
#endif
