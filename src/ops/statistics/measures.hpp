#pragma once

#include "ops/statistics/parts.hpp"
#include "pixel/any_type.hpp"

// Extremes, matches and moments. Each has a summary of one channel of one part, which is empty if
// it is all zeros, and a job that turns the summaries of a slot into results. `summaries` has
// `channels` for each part. Of two sides, 0 is the minimum's and 1 the maximum's.

namespace pixloom::ops::statistics {

/// Maps the bits of a type's values to unsigned keys of the same size and in the values' order.
struct Ordering {
  explicit Ordering(DType dtype)
      : sign(uint64_t{1} << (8 * size_of(dtype) - 1)),
        is_float(pixel::is_float(dtype)),
        flip(is_float || pixel::least_of(dtype) < 0 ? sign : 0),
        largest(is_float ? pixel::nearest_bits(dtype, INFINITY) : sign - 1) {}

  /// `Word` is at least as wide as the type. Both zeros have one key.
  template <class Word>
  PIXLOOM_HD Word key_of(Word bits) const {
    const auto top = static_cast<Word>(sign);
    return is_float && bits >= top ? 2 * top - bits : bits ^ static_cast<Word>(flip);
  }
  template <class Word>
  PIXLOOM_HD bool is_number(Word bits) const {
    return (bits & static_cast<Word>(sign - 1)) <= static_cast<Word>(largest);
  }
  /// Grows towards the side's end. Twice gives the key back.
  PIXLOOM_HD uint64_t rank_of(int side, uint64_t key) const {
    return side == 0 ? 2 * sign - 1 - key : key;
  }

  uint64_t sign;
  bool is_float;
  uint64_t flip;
  /// The largest magnitude that is no NaN.
  uint64_t largest;
};

/// The values that equal one number.
struct Pattern {
  uint64_t bits;
  uint64_t relevant;

  template <class Word>
  PIXLOOM_HD bool differs(Word other) const {
    return (other & static_cast<Word>(relevant)) != static_cast<Word>(bits);
  }
};

PIXLOOM_HD Pattern pattern_of(const Ordering& order, uint64_t key) {
  if (!order.is_float || key > order.sign) return {key ^ order.flip, ~uint64_t{0}};
  return key == order.sign ? Pattern{0, order.sign - 1}
                           : Pattern{2 * order.sign - key, ~uint64_t{0}};
}

struct Extreme {
  uint64_t rank;
  /// INT64_MAX less the number of a pixel that is not behind the first with this rank.
  int64_t lead;

  PIXLOOM_HD static Extreme at(uint64_t rank, int64_t pixel) { return {rank, INT64_MAX - pixel}; }
  PIXLOOM_HD int64_t from() const { return INT64_MAX - lead; }
  PIXLOOM_HD void join(const Extreme& other) {
    if (other.rank > rank || (other.rank == rank && other.lead > lead)) *this = other;
  }
};

struct Range {
  Extreme sides[2];

  PIXLOOM_HD void join(const Range& other) {
    sides[0].join(other.sides[0]);
    sides[1].join(other.sides[1]);
  }
};

struct FindExtremes {
  using Summary = Range;

  PartList parts;
  Ordering order;
  Range* summaries;
  uint8_t* values[2];
  /// The first locations, or null.
  std::int32_t* locations[2];
  /// Two for each slot, or null.
  Pattern* patterns;

  /// `pixel` is the number of the first one that has the extreme, or -1 if none counts.
  PIXLOOM_HD void store(int64_t slot, int side, int64_t pixel) const {
    const int size = size_of(parts.dtype);
    const Picture source = parts.tasks[static_cast<int>(slot / parts.channels)].source;
    const int y = pixel < 0 ? -1 : static_cast<int>(pixel / source.width);
    const int x = pixel < 0 ? -1 : static_cast<int>(pixel - int64_t{y} * source.width);
    const int64_t offset = (int64_t{x} * parts.channels + slot % parts.channels) * size;
    // If no pixel counts, then none that is not masked matches 0 either.
    const uint64_t bits = pixel < 0 ? 0 : bits_at(source.line(y) + offset, size);
    pixel::store_bits(size, values[side] + slot * size, bits);
    if (patterns != nullptr) patterns[2 * slot + side] = pattern_of(order, order.key_of(bits));
    if (locations[side] == nullptr) return;
    locations[side][2 * slot] = x;
    locations[side][2 * slot + 1] = y;
  }
};

struct Tally {
  int64_t sides[2];

  PIXLOOM_HD void join(const Tally& other) {
    sides[0] += other.sides[0];
    sides[1] += other.sides[1];
  }
};

/// With `patterns`, counts and locates the values that match them. Without, counts those that are
/// not 0, as side 0.
struct CountMatches {
  using Summary = Tally;

  PartList parts;
  Ordering order;
  /// Null on a GPU without `patterns`: there each part adds to its count itself.
  Tally* summaries;
  int64_t* counts[2];
  const Pattern* patterns = nullptr;
  /// `capacity` for each slot.
  std::int32_t* locations[2] = {};
  int64_t capacity = 0;

  PIXLOOM_HD Pattern pattern(int64_t slot, int side) const {
    return patterns != nullptr ? patterns[2 * slot + side] : pattern_of(order, order.flip);
  }
  /// Of `count` pixels, from how many of them differ.
  PIXLOOM_HD Tally tally(int count, int first, int second) const {
    return patterns != nullptr ? Tally{{count - first, count - second}} : Tally{{first, 0}};
  }
  PIXLOOM_HD void store(int64_t slot, const Tally& total) const {
    counts[0][slot] = total.sides[0];
    if (patterns != nullptr) counts[1][slot] = total.sides[1];
  }
  PIXLOOM_HD void locate(int64_t slot, int side, int64_t index, int64_t pixel, int width) const {
    std::int32_t* to = locations[side] + 2 * (slot * capacity + index);
    to[0] = static_cast<int>(pixel % width);
    to[1] = static_cast<int>(pixel / width);
  }
};

/// Sums of the distances from a pivot. That lies among the values, so a large mean does not drown a
/// small deviation.
struct Sums {
  double count;
  double pivot;
  double sum;
  double squares;

  PIXLOOM_HD static double pivot_for(double first) { return fabs(first) < INFINITY ? first : 0; }
  /// From the exact sums of bytes that stand for themselves plus `offset`.
  PIXLOOM_HD static Sums of_bytes(uint32_t count, uint32_t sum, uint32_t squares, int offset) {
    if (count == 0) return {};
    const int64_t mean = sum / count;
    const int64_t rest = sum - mean * count;
    return {static_cast<double>(count), static_cast<double>(mean + offset),
            static_cast<double>(rest), static_cast<double>(squares - mean * (sum + rest))};
  }

  PIXLOOM_HD void add(double value) {
    const double distance = value - pivot;
    sum += distance;
    squares += distance * distance;
  }
  PIXLOOM_HD void join(const Sums& other) {
    if (other.count == 0) return;
    if (count == 0) pivot = other.pivot;
    const double shift = other.pivot - pivot;
    const double moved = other.sum + other.count * shift;
    count += other.count;
    sum += moved;
    squares += other.squares + shift * (other.sum + moved);
  }
};

/// Both back ends add in one order. In a part, whose pivot is the first value that counts, value
/// `i` goes to lane `i % part_lanes`. The upper half of the lanes joins the lower until there are
/// `last_lanes`, which join from the left. In a slot, part `i` goes to lane `i % slot_lanes`, and
/// these are halved down to one.
inline constexpr int last_lanes = 12;
inline constexpr int slot_lanes = 32;

struct FindMoments {
  using Summary = Sums;

  PartList parts;
  Ordering order;
  Sums* summaries;
  double* means;
  double* deviations;

  PIXLOOM_HD Sums of_bytes(uint32_t count, uint32_t sum, uint32_t squares) const {
    return Sums::of_bytes(count, sum, squares, -static_cast<int>(order.flip));
  }
  PIXLOOM_HD void store(int64_t slot, const Sums& all) const {
    const double count = pixel::max(all.count, 1.0);
    const double variance = (all.squares - all.sum / count * all.sum) / count;
    means[slot] = all.sum == 0 ? all.pivot : fma(all.pivot, count, all.sum) / count;
    deviations[slot] = sqrt(variance < 0 ? 0 : variance);
  }
};

void run_on_cpu(const FindExtremes& job);
void run_on_cpu(const CountMatches& job);
void run_on_cpu(const FindMoments& job);
void run_on_gpu(const FindExtremes& job, CUstream_st* stream);
void run_on_gpu(const CountMatches& job, CUstream_st* stream);
void run_on_gpu(const FindMoments& job, CUstream_st* stream);

/// Writes the images' areas.
struct CopyArea {
  /// Or if that is null, `each`.
  const int64_t* areas;
  int64_t each;
  int64_t* out;

  PIXLOOM_HD void operator()(int64_t i) const { out[i] = areas != nullptr ? areas[i] : each; }
};

}  // namespace pixloom::ops::statistics
