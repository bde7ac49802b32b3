#pragma once

#include "pixel/numeric.hpp"

namespace pixloom::pixel {

/// YUV to RGB with 20 fraction bits.
struct YuvWeights {
  static constexpr int shift = 20;
  int black = 0;
  int luma = 0;
  int red_v = 0;
  int green_u = 0;
  int green_v = 0;
  int blue_u = 0;
};

inline YuvWeights yuv_weights(YuvMatrix matrix, YuvRange range) {
  const bool full = range == YuvRange::full;
  if (matrix == YuvMatrix::bt601) {
    // OpenCV's, which come from three decimals: those of NV12, and the 14-bit ones of YCrCb.
    if (!full) return {16, 1220542, 1673527, -409993, -852492, 2116026};
    return {0, 1 << 20, 22987 * 64, -5636 * 64, -11698 * 64, 29049 * 64};
  }
  const double red = matrix == YuvMatrix::bt709 ? 0.2126 : 0.2627;
  const double blue = matrix == YuvMatrix::bt709 ? 0.0722 : 0.0593;
  const double green = 1 - red - blue;
  const double chroma = full ? 2.0 : 2.0 * 255 / 224;
  const auto fixed = [](double x) { return static_cast<int>(std::lround(x * (1 << 20))); };
  return {full ? 0 : 16,
          fixed(full ? 1.0 : 255.0 / 219),
          fixed(chroma * (1 - red)),
          fixed(-chroma * (1 - blue) * blue / green),
          fixed(-chroma * (1 - red) * red / green),
          fixed(chroma * (1 - blue))};
}

/// R, G and B, not yet clamped to a byte.
PIXLOOM_HD Channels<int> yuv_to_rgb(const YuvWeights& w, int y, int u, int v) {
  const int base = max(y - w.black, 0) * w.luma + (1 << (YuvWeights::shift - 1));
  u -= 128;
  v -= 128;
  return {{(base + w.red_v * v) >> YuvWeights::shift,
           (base + w.green_u * u + w.green_v * v) >> YuvWeights::shift,
           (base + w.blue_u * u) >> YuvWeights::shift, 0}};
}

/// Pillow's value * alpha / 255, rounded.
PIXLOOM_HD int premultiply(int value, int alpha) {
  const int product = value * alpha + 128;
  return (product + (product >> 8)) >> 8;
}

/// Pillow's way back, which rounds down and leaves transparent pixels alone.
PIXLOOM_HD int unpremultiply(int value, int alpha) {
  return alpha == 0 ? value : min(value * 255 / alpha, 255);
}

}  // namespace pixloom::pixel
