#pragma once

#include <pixloom/enums.hpp>

namespace pixloom::core {

constexpr bool is_yuv420(Color color) {
  return color == Color::nv12 || color == Color::nv21 || color == Color::i420;
}
constexpr bool is_yuv422(Color color) { return color == Color::yuyv || color == Color::uyvy; }
constexpr bool is_yuv(Color color) { return is_yuv420(color) || is_yuv422(color); }

/// The channels of a tensor that holds `color`.
constexpr int channels_of(Color color) {
  if (color == Color::gray || is_yuv420(color)) return 1;
  if (is_yuv422(color)) return 2;
  return color == Color::rgba || color == Color::bgra ? 4 : 3;
}

}  // namespace pixloom::core
