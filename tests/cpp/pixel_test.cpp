// The arithmetic that the back ends share.

#include <algorithm>
#include <limits>

#include "fused/resample.hpp"
#include "fused/tables.hpp"
#include "support/support.hpp"

namespace pixloom::test {
namespace {

using pixel::Table;

struct ShortFloat {
  int fraction_bits;
  std::uint16_t (*narrow)(float);
  float (*widen)(std::uint16_t);

  int infinity() const { return 0x7fff >> fraction_bits << fraction_bits; }
  // IEEE 754's definition, which for the bits of infinity gives the first value out of range.
  double value(int bits) const {
    const int bias = (1 << (14 - fraction_bits)) - 1;
    const int exponent = bits >> fraction_bits;
    const int fraction = bits % (1 << fraction_bits) + (exponent > 0 ? 1 << fraction_bits : 0);
    return std::ldexp(fraction, std::max(exponent, 1) - bias - fraction_bits);
  }
};
constexpr std::array<ShortFloat, 2> short_floats{
    {{10, pixel::to_half, pixel::from_half}, {7, pixel::to_bfloat, pixel::from_bfloat}}};

TEST(ShortFloats, EveryValueWidensExactlyAndNarrowsBack) {
  for (const ShortFloat& type : short_floats) {
    for (int bits = 0; bits <= 0xffff; ++bits) {
      const float wide = type.widen(bits);
      const int size = bits & 0x7fff;
      if (size > type.infinity()) {
        ASSERT_TRUE(std::isnan(wide) && std::isnan(type.widen(type.narrow(wide)))) << bits;
        continue;
      }
      ASSERT_EQ(std::abs(wide), size == type.infinity() ? HUGE_VAL : type.value(size)) << bits;
      ASSERT_EQ(std::signbit(wide), bits != size) << bits;
      ASSERT_EQ(type.narrow(wide), bits);
    }
  }
}

TEST(ShortFloats, RoundToNearestWithTiesToEven) {
  for (const ShortFloat& type : short_floats) {
    for (int bits = 0; bits < type.infinity(); ++bits) {
      const auto tie = static_cast<float>((type.value(bits) + type.value(bits + 1)) / 2);
      ASSERT_EQ(type.narrow(std::nextafter(tie, 0.F)), bits);
      ASSERT_EQ(type.narrow(tie), bits + bits % 2);
      ASSERT_EQ(type.narrow(-tie), 0x8000 + bits + bits % 2);
      ASSERT_EQ(type.narrow(std::nextafter(tie, HUGE_VALF)), bits + 1);
    }
    EXPECT_EQ(type.narrow(std::numeric_limits<float>::max()), type.infinity());
    // A NaN whose payload lies wholly in the bits that are dropped.
    EXPECT_TRUE(std::isnan(type.widen(type.narrow(pixel::bits_as<float>(0x7f800001)))));
  }
}

TEST(Rounding, IntegersSaturateAndTakeNanAsZero) {
  EXPECT_EQ(pixel::round_to(DType::uint8, 0.5F), 0);
  EXPECT_EQ(pixel::round_to(DType::uint8, 1.5F), 2);
  EXPECT_EQ(pixel::round_to(DType::uint8, 1e9F), 255);
  EXPECT_EQ(pixel::round_to(DType::int8, -HUGE_VALF), -128);
  EXPECT_EQ(pixel::round_to(DType::int16, 32767.5F), 32767);
  EXPECT_EQ(pixel::round_to(DType::uint16, NAN), 0);
  EXPECT_FALSE(std::signbit(pixel::round_to(DType::int8, -0.25F)));
}

TEST(Borders, FoldAsTheirNamesSay) {
  const auto shown = [](Border border) {
    std::string text;
    for (int at = -7; at < 10; ++at) text += "-abc"[pixel::fold(border, at, 3) + 1];
    return text;
  };
  EXPECT_EQ(shown(Border::constant), "-------abc-------");
  EXPECT_EQ(shown(Border::replicate), "aaaaaaaabcccccccc");
  EXPECT_EQ(shown(Border::reflect), "aabccbaabccbaabcc");
  EXPECT_EQ(shown(Border::reflect101), "bcbabcbabcbabcbab");
  EXPECT_EQ(shown(Border::wrap), "cabcabcabcabcabca");
}

// The tables of a random resize.
std::array<Table, 2> random_tables(Random& random) {
  fused::Pass pass;
  pass.sample_type = random.pick({DType::uint8, DType::uint8, DType::uint16, DType::float32});
  pass.sample_channels = static_cast<int>(random.between(1, 4));
  do {
    pass.like = static_cast<Like>(random.between(0, std::ssize(names<Like>()) - 1));
    pass.filter = static_cast<Filter>(random.between(0, std::ssize(names<Filter>()) - 1));
  } while (!fused::has_filter(pass.like, pass.filter));
  fused::Job job;
  const bool whole = random.percent(25);
  for (Table* table : {&job.x.table, &job.y.table}) {
    table->out = static_cast<int>(random.ratio(1, 400));
    table->in = whole ? table->out * static_cast<int>(random.between(1, 5))
                      : static_cast<int>(random.ratio(1, 1500));
  }
  fused::choose_sampler(pass, job);
  return {job.x.table, job.y.table};
}

std::string describe(const Table& table) {
  std::ostringstream out;
  out << "kernel " << static_cast<int>(table.kernel) << ", coding "
      << static_cast<int>(table.coding) << ", " << table.in << " to " << table.out;
  return out.str();
}

// The sum of an entry's weights, where 1 keeps the brightness.
double gain(const Table& table, const int* entry) {
  double sum = 0;
  for (int i = Table::header; i < table.stride(); ++i) {
    sum += table.coding == pixel::Coding::real ? double{pixel::bits_as<float>(entry[i])} : entry[i];
  }
  if (table.coding == pixel::Coding::real) return sum;
  if (table.kernel == pixel::Kernel::block) return sum / table.ratio();
  return sum / (table.coding <= pixel::Coding::fixed11 ? 1 << 11 : 1 << 22);
}

bool stays_inside(const Table& table, const int* entry) {
  if (table.is_pair()) return entry[0] >= 0 && entry[0] <= entry[1] && entry[1] < table.in;
  return entry[0] >= 0 && entry[1] >= 1 && entry[1] <= table.taps() &&
         entry[0] + entry[1] <= table.in &&
         std::all_of(entry + Table::header + entry[1], entry + table.stride(),
                     [](int weight) { return weight == 0; });
}

TEST(Tables, StayInsideTheImageAndKeepItsBrightness) {
  for (const std::uint64_t seed : seeds(2000)) {
    Random random(seed);
    for (const Table& table : random_tables(random)) {
      fused::Axis axis;
      axis.table = table;
      const fused::TableWords words = fused::bind_host_table(axis);
      for (int d = 0; d < table.out; ++d) {
        ASSERT_TRUE(stays_inside(table, axis.entry(d))) << describe(table) << ", entry " << d;
        // OpenCV rounds each of up to 8 weights to 11 bits, and drops slivers of a thousandth.
        ASSERT_NEAR(gain(table, axis.entry(d)), 1, 4.0 / 2048) << describe(table) << ", " << d;
      }
    }
  }
}

TEST(Tables, BuiltInPartsEqualThoseBuiltWhole) {
  for (const std::uint64_t seed : seeds(1000)) {
    Random random(seed);
    for (const Table& table : random_tables(random)) {
      const int bits = pixel::precision(table, 0, table.out);
      std::vector<int> whole(table.words(), -1);
      pixel::fill_table(table, bits, 0, table.out, whole.data());

      std::vector<int> parts(table.words(), -2);
      int least = 22;
      for (int end = table.out; end > 0;) {  // backwards, so that an overrun is not overwritten
        const int begin = std::max(end - static_cast<int>(random.between(1, 40)), 0);
        least = std::min(least, pixel::precision(table, begin, end));
        pixel::fill_table(table, bits, begin, end, parts.data());
        end = begin;
      }
      ASSERT_EQ(least, bits) << describe(table);
      ASSERT_TRUE(parts == whole) << describe(table);
    }
  }
}

}  // namespace
}  // namespace pixloom::test
