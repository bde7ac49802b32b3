#pragma once

#include "pixel/program.hpp"

// Random numbers that are a function of a key and a place, so that any schedule gives the same.

namespace pixloom::pixel {

/// SplitMix64 (Steele et al., 2014): the number that follows `state`, which then grows by the step.
inline constexpr std::uint64_t split_mix_step = 0x9e3779b97f4a7c15;
PIXLOOM_HD std::uint64_t split_mix(std::uint64_t state) {
  std::uint64_t bits = state + split_mix_step;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

/// The key of a step with `seed`, in a call with `call_seed`. Steps with the same seeds but another
/// `purpose` draw other numbers.
PIXLOOM_HD std::uint64_t random_key(std::uint64_t seed, std::uint64_t call_seed, int purpose) {
  return split_mix(split_mix(seed ^ static_cast<std::uint64_t>(purpose) << 56) + call_seed);
}

/// Philox 4x32 with ten rounds (Salmon et al., 2011).
struct Philox {
  static constexpr int rounds = 10;
  static constexpr std::uint32_t first_factor = 0xd2511f53;
  static constexpr std::uint32_t second_factor = 0xcd9e8d57;

  /// Word `half` of the key in a round.
  PIXLOOM_HD static std::uint32_t key_in(int round, int half, std::uint64_t key) {
    return static_cast<std::uint32_t>(key >> 32 * half) +
           round * (half == 0 ? 0x9e3779b9U : 0xbb67ae85U);
  }
};

/// Philox's words for the counter (x, y, image, 0).
PIXLOOM_HD Channels<std::uint32_t> random_words(std::uint64_t key, Where where) {
  using std::uint32_t;
  Channels<uint32_t> w{{static_cast<uint32_t>(where.x), static_cast<uint32_t>(where.y),
                        static_cast<uint32_t>(where.image), 0}};
  PIXLOOM_UNROLL
  for (int round = 0; round < Philox::rounds; ++round) {
    const std::uint64_t first = std::uint64_t{Philox::first_factor} * w[0];
    const std::uint64_t second = std::uint64_t{Philox::second_factor} * w[2];
    w = {{static_cast<uint32_t>(second >> 32) ^ w[1] ^ Philox::key_in(round, 0, key),
          static_cast<uint32_t>(second),
          static_cast<uint32_t>(first >> 32) ^ w[3] ^ Philox::key_in(round, 1, key),
          static_cast<uint32_t>(first)}};
  }
  return w;
}

/// Two independent standard normal deviates, of at most 6.66, by Box and Muller's method. The
/// logarithm, sine and cosine are series, since those of libm and CUDA differ in their last bits.
PIXLOOM_HD void normal_pair(std::uint32_t for_radius, std::uint32_t for_angle, float& first,
                            float& second) {
  const float uniform = (static_cast<float>(static_cast<int>(for_radius >> 1)) + 0.5F) * 0x1p-31F;
  // uniform = m * 2^exponent, with m between the square roots of 1/2 and of 2.
  constexpr int root_half = 0x3f3504f3;
  const int bits = bits_as<int>(uniform) - root_half;
  const auto m = bits_as<float>((bits & 0x7fffff) + root_half);
  const float s = (m - 1) / (m + 1);
  const float t = s * s;
  const float log = static_cast<float>(bits >> 23) * 0.693147181F +
                    s * (2 + t * (2.F / 3 + t * (2.F / 5 + t * (2.F / 7 + t * (2.F / 9)))));
  const float radius = sqrtf(-2 * log);

  // Half a turn, which the spare bit mirrors.
  const float angle = static_cast<float>(static_cast<int>(for_angle)) * (1.57079633F * 0x1p-31F);
  const float q = angle * angle;
  const float sine =
      angle *
      (1 - q * (1.F / 6 -
                q * (1.F / 120 - q * (1.F / 5040 - q * (1.F / 362880 - q * (1.F / 39916800))))));
  const float cosine =
      1 - q * (0.5F - q * (1.F / 24 - q * (1.F / 720 - q * (1.F / 40320 - q * (1.F / 3628800)))));
  first = radius * sine;
  second = bits_as<float>(bits_as<std::uint32_t>(radius * cosine) ^ for_radius << 31);
}

/// A standard normal deviate for each channel of a pixel.
PIXLOOM_HD Pixel normal_deviates(std::uint64_t key, Where where) {
  const Channels<std::uint32_t> words = random_words(key, where);
  Pixel z;
  normal_pair(words[0], words[1], z[0], z[1]);
  normal_pair(words[2], words[3], z[2], z[3]);
  return z;
}

}  // namespace pixloom::pixel
