#pragma once

#include <type_traits>

#include "fused/warp.hpp"
#include "pixel/apply.hpp"

// What a pass computes, one pixel at a time. Every kernel must give these bits; the general CUDA
// kernels are built from the pieces here.

namespace pixloom::fused {

/// The sampler's input at (x, y).
PIXLOOM_HD Pixel fetch(const Pass& pass, const Job& job, int x, int y) {
  x = job.x.view.shown(pass.border, x);
  y = job.y.view.shown(pass.border, y);
  if (x < 0 || y < 0) return pass.border_fill;
  const Plane* planes = job.source.planes;
  Pixel value{};
  if (pass.keeps_yuv) {
    value[0] = pixel::load(pass.source_type, planes[0].at(x, y));
    value[1] = pixel::load(pass.source_type, planes[1].at(x / 2, y >> pass.chroma_shift));
    value[2] = pixel::load(pass.source_type, planes[2].at(x / 2, y >> pass.chroma_shift));
  } else if (pass.is_yuv) {
    const int row = y >> pass.chroma_shift;
    const auto rgb = pixel::yuv_to_rgb(pass.yuv, *planes[0].at(x, y), *planes[1].at(x / 2, row),
                                       *planes[2].at(x / 2, row));
    PIXLOOM_UNROLL
    for (int c = 0; c < 3; ++c) value[c] = static_cast<float>(pixel::clamp_byte(rgb[c]));
  } else {
    PIXLOOM_UNROLL
    for (int c = 0; c < max_channels; ++c) {
      if (c < pass.source_channels) value[c] = pixel::load(pass.source_type, planes[c].at(x, y));
    }
  }
  return apply(pass.before, value, {.image = job.image});
}

/// OpenCV's linear filter along y. It truncates in three stages to stay within 16 bits.
PIXLOOM_HD int blend_rows(int top, int bottom, int top_weight, int bottom_weight) {
  return (((top_weight * (top >> 4)) >> 16) + ((bottom_weight * (bottom >> 4)) >> 16) + 2) >> 2;
}

/// A sum under weights with 22 fraction bits, as a byte.
PIXLOOM_HD int round_fixed22(unsigned sum) {
  return pixel::clamp_byte(static_cast<int>(sum + (1U << 21)) >> 22);
}

/// What `Sampler::block` multiplies a cell's sum by.
PIXLOOM_HD float block_scale(const Job& job) {
  return 1 / static_cast<float>(static_cast<std::int64_t>(job.x.stride - pixel::Table::header) *
                                (job.y.stride - pixel::Table::header));
}

/// Applies `weigh` to each colour channel and the alpha behind them.
template <class Weigh>
PIXLOOM_HD void with_alpha(Pixel& value, int channels, Weigh weigh) {
  const int alpha = static_cast<int>(value.pick(channels - 1));
  PIXLOOM_UNROLL
  for (int c = 0; c < max_channels - 1; ++c) {
    if (c < channels - 1) value[c] = static_cast<float>(weigh(static_cast<int>(value[c]), alpha));
  }
}

/// The stages of a sampler that sums a table's taps along each axis.
template <Sampler S>
struct Separable {
  static constexpr bool is_real = S == Sampler::real || S == Sampler::real_tall;
  // Integer sums wrap like OpenCV's; a cell of more than 2^24 pixels needs the longer type.
  using Value =
      std::conditional_t<is_real, float,
                         std::conditional_t<S == Sampler::block, std::uint64_t, unsigned>>;
  using Sum = Channels<Value>;
  static constexpr bool is_antialias = S == Sampler::antialias || S == Sampler::antialias_tall;

  /// An empty sum. Adding to -0 changes no float, so a single tap of 1 copies a -0 too.
  PIXLOOM_HD static Sum start() {
    const Value zero = -Value{0};
    return {{zero, zero, zero, zero}};
  }

  /// Adds the term of the entry's `tap`.
  PIXLOOM_HD static void add(Sum& sum, const Sum& value, const int* entry, int tap) {
    const int word = entry[pixel::Table::header + tap];
    const Value weight =
        is_real ? static_cast<Value>(pixel::bits_as<float>(word)) : static_cast<Value>(word);
    PIXLOOM_UNROLL
    for (int c = 0; c < max_channels; ++c) sum[c] += value[c] * weight;
  }

  /// The first axis's result for table entry `entry`, on input line `line` of the other axis.
  PIXLOOM_HD static Sum first_axis(const Pass& pass, const Job& job, const int* entry, int line) {
    return weigh(pass, job, entry, [&](int at) {
      Pixel input = is_tall(S) ? fetch(pass, job, line, at) : fetch(pass, job, at, line);
      if (is_antialias && job.premultiplies) {
        with_alpha(input, pass.sample_channels,
                   [](int v, int a) { return pixel::premultiply(v, a); });
      }
      Sum value;
      PIXLOOM_UNROLL
      for (int c = 0; c < max_channels; ++c) value[c] = static_cast<Value>(input[c]);
      return value;
    });
  }

  /// The same for the inputs that `read(position)` gives.
  template <class Read>
  PIXLOOM_HD static Sum weigh(const Pass& pass, const Job& job, const int* entry, Read read) {
    Sum sum = start();
    const int first = entry[0];
    const int count = entry[1];
    for (int tap = 0; tap < count; ++tap) add(sum, read(first + tap), entry, tap);
    PIXLOOM_UNROLL
    for (int c = 0; c < max_channels; ++c) {
      if constexpr (is_antialias) sum[c] = round_fixed22(sum[c]);
      if constexpr (is_real) {
        if (job.rounds_between) sum[c] = pixel::round_to(pass.sample_type, sum[c]);
      }
    }
    return sum;
  }

  PIXLOOM_HD static Pixel finish(const Pass& pass, const Job& job, const Sum& sum) {
    Pixel value;
    PIXLOOM_UNROLL
    for (int c = 0; c < max_channels; ++c) {
      if constexpr (is_real) {
        value[c] = pixel::round_to(pass.sample_type, sum[c]);
      } else if constexpr (S == Sampler::block) {
        value[c] = pixel::round_to(DType::uint8, static_cast<float>(sum[c]) * block_scale(job));
      } else {
        value[c] = static_cast<float>(round_fixed22(sum[c]));
      }
    }
    if (is_antialias && job.premultiplies) {
      with_alpha(value, pass.sample_channels,
                 [](int v, int a) { return pixel::unpremultiply(v, a); });
    }
    return value;
  }
};

/// The sampler's output at (x, y).
template <Sampler S>
PIXLOOM_HD Pixel sample(const Pass& pass, const Job& job, int x, int y) {
  if constexpr (S == Sampler::none) {
    return fetch(pass, job, x, y);
  } else if constexpr (S == Sampler::warp) {
    return sample_warp(pass, job, warp_of(pass, job.image), x, y,
                       [&](int column, int row) { return fetch(pass, job, column, row); });
  } else if constexpr (S == Sampler::linear) {
    const int* across = job.x.entry(x);
    const int* down = job.y.entry(y);
    Channels<int> top{};
    Channels<int> bottom{};
    for (int corner = 0; corner < 4; ++corner) {
      const Pixel input = fetch(pass, job, across[corner % 2], down[corner / 2]);
      PIXLOOM_UNROLL
      for (int c = 0; c < max_channels; ++c) {
        const int term = static_cast<int>(input[c]) * across[2 + corner % 2];
        top[c] += corner < 2 ? term : 0;
        bottom[c] += corner < 2 ? 0 : term;
      }
    }
    Pixel value;
    PIXLOOM_UNROLL
    for (int c = 0; c < max_channels; ++c) {
      value[c] = static_cast<float>(blend_rows(top[c], bottom[c], down[2], down[3]));
    }
    return value;
  } else {
    using Stages = Separable<S>;
    const int* first = is_tall(S) ? job.y.entry(y) : job.x.entry(x);
    const int* second = is_tall(S) ? job.x.entry(x) : job.y.entry(y);
    auto sum = Stages::start();
    for (int tap = 0; tap < second[1]; ++tap) {
      Stages::add(sum, Stages::first_axis(pass, job, first, second[0] + tap), second, tap);
    }
    return Stages::finish(pass, job, sum);
  }
}

PIXLOOM_HD void store(const Pass& pass, const Target& target, int x, int y, const Pixel& value) {
  PIXLOOM_UNROLL
  for (int c = 0; c < max_channels; ++c) {
    if (c < pass.target_channels) {
      pixel::store(pass.target_type, target.at(x, y) + c * target.channel, value[c]);
    }
  }
}

/// Computes and stores the target's pixel (x, y).
template <Sampler S>
PIXLOOM_HD void evaluate(const Pass& pass, const Job& job, int x, int y) {
  Pixel value = pass.fill;
  if (job.x.place.holds(x) && job.y.place.holds(y)) {
    value = apply(pass.after, sample<S>(pass, job, job.x.place.inner(x), job.y.place.inner(y)),
                  {x, y, job.image});
  }
  store(pass, job.target, x, y, value);
}

/// Calls `function` with `sampler` as a `std::integral_constant`.
template <class Function>
auto with_sampler(Sampler sampler, Function&& function) {
  const auto call = [&]<Sampler S>() { return function(std::integral_constant<Sampler, S>{}); };
  switch (sampler) {
    case Sampler::none: return call.template operator()<Sampler::none>();
    case Sampler::linear: return call.template operator()<Sampler::linear>();
    case Sampler::polynomial: return call.template operator()<Sampler::polynomial>();
    case Sampler::block: return call.template operator()<Sampler::block>();
    case Sampler::antialias: return call.template operator()<Sampler::antialias>();
    case Sampler::antialias_tall: return call.template operator()<Sampler::antialias_tall>();
    case Sampler::real_tall: return call.template operator()<Sampler::real_tall>();
    case Sampler::warp: return call.template operator()<Sampler::warp>();
    default: return call.template operator()<Sampler::real>();
  }
}

}  // namespace pixloom::fused
