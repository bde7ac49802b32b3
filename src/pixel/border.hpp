#pragma once

#include "pixel/numeric.hpp"

namespace pixloom::pixel {

/// The position in [0, count) that `border` shows at `at`; -1 where it shows the constant.
PIXLOOM_HD int fold(Border border, int at, int count) {
  if (at >= 0 && at < count) return at;
  if (border == Border::constant) return -1;
  if (border == Border::replicate || count == 1) return at < 0 ? 0 : count - 1;
  const int period = border == Border::wrap      ? count
                     : border == Border::reflect ? 2 * count
                                                 : 2 * count - 2;
  at %= period;
  if (at < 0) at += period;
  if (at < count) return at;
  return period - at - (border == Border::reflect ? 1 : 0);
}

/// Any chain of crops and flips, and one kind of padding, along one axis: positions `begin` to
/// `begin + count` show `first`, `first + step` and so on, and the others show the border.
struct Window {
  int begin = 0;
  int count = 0;
  int first = 0;
  int step = 1;

  PIXLOOM_HD bool holds(int at) const {
    return static_cast<unsigned>(at - begin) < static_cast<unsigned>(count);
  }
  /// What a position that the window `holds` shows.
  PIXLOOM_HD int inner(int at) const { return first + step * (at - begin); }
  /// What any position shows; -1 for the constant.
  PIXLOOM_HD int shown(Border border, int at) const {
    const int offset = fold(border, at - begin, count);
    return offset < 0 ? -1 : first + step * offset;
  }

  /// Forgets what lies outside positions [0, size), so that padding does not bring it back.
  PIXLOOM_HD void clip(int size) {
    const int low = clamp(begin, 0, size);
    const int high = clamp(begin + count, low, size);
    first = high > low ? inner(low) : 0;
    begin = low;
    count = high - low;
  }
  /// Makes position `origin` the new 0.
  PIXLOOM_HD void move(int origin) { begin -= origin; }
  PIXLOOM_HD void mirror(int size) {
    first += step * (count - 1);
    step = -step;
    begin = size - begin - count;
  }
};

}  // namespace pixloom::pixel
