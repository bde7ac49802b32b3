#pragma once

#include "ops/filters/stencil.hpp"
#include "ops/task.hpp"
#include "pixel/border.hpp"
#include "pixel/color.hpp"

// All drawing is a list of marks, each one shape in one colour. Here is how much of a pixel a mark
// covers and what that makes of the pixel. Every back end gives these bits.

namespace pixloom::ops::drawing {

using pixel::clamp;
using pixel::max;
using pixel::min;

/// No coordinate of a mark is larger, so that sums of a few fit an int.
inline constexpr int farthest = 1 << 29;
/// A column of this many bytes sums to 16 bits.
inline constexpr int max_blur = 255;

/// Pixels from `begin` up to `end`, of one row.
struct Span {
  int begin = 0;
  int end = 0;

  PIXLOOM_HD bool holds(int x) const { return x >= begin && x < end; }
};

/// Pixels from `left` and `top` up to `right` and `bottom`.
struct alignas(16) Area {
  int left = 0;
  int top = 0;
  int right = 0;
  int bottom = 0;

  PIXLOOM_HD bool is_empty() const { return left >= right || top >= bottom; }
  PIXLOOM_HD Area within(const Area& other) const {
    return {max(left, other.left), max(top, other.top), min(right, other.right),
            min(bottom, other.bottom)};
  }
  PIXLOOM_HD Area grown(int by) const { return {left - by, top - by, right + by, bottom + by}; }
  PIXLOOM_HD bool holds(const Area& other) const {
    return other.left >= left && other.top >= top && other.right <= right && other.bottom <= bottom;
  }
};

/// A box, rounded outward. Empty if it is, or is not finite.
PIXLOOM_HD Area area_of(double left, double top, double third, double fourth, BoxFormat format) {
  const double right = format == BoxFormat::xywh ? left + third : third;
  const double bottom = format == BoxFormat::xywh ? top + fourth : fourth;
  const auto is_finite = [](double value) { return fabs(value) <= 1.7976931348623157e308; };
  if (!(right > left && bottom > top && is_finite(left) && is_finite(top) && is_finite(right) &&
        is_finite(bottom))) {
    return {};
  }
  const auto whole = [](double value) {
    return static_cast<int>(clamp<double>(value, -farthest, farthest));
  };
  return {whole(floor(left)), whole(floor(top)), whole(ceil(right)), whole(ceil(bottom))};
}

/// False for NaN too.
PIXLOOM_HD bool is_near(double value) { return fabs(value) <= farthest; }

/// `ceil` of a number that an int holds. Before SSE4, `ceil` itself is a call.
template <class Real>
PIXLOOM_HD int rounded_up(Real value) {
#ifdef __CUDA_ARCH__
  return static_cast<int>(ceil(value));
#else
  const auto whole = static_cast<int>(value);
  return whole + (static_cast<Real>(whole) < value ? 1 : 0);
#endif
}

/// The first pixel from `low` to `high` that is at or past `x`.
PIXLOOM_HD int first_from(float x, int low, int high) {
  return clamp(rounded_up(clamp(x, -0x1p30F, 0x1p30F)), low, high);
}

/// A straight part of a path. Its numbers count from the image's origin and not from its own ends,
/// so they are precise where it is seen, however far away those are.
struct Edge {
  /// What its stroke may touch.
  Area area;
  /// The rows whose middle it crosses.
  Span crossed;
  /// It passes (x, y), and goes `slope` to the right for each row.
  float x = 0;
  float y = 0;
  float slope = 0;
  /// How far along a row its stroke reaches from there.
  float half = 0;
  /// Its direction, of length 1.
  float dx = 1;
  float dy = 0;
  /// Where it lies across that direction, and where it starts and ends along it.
  float across = 0;
  float start = 0;
  float end = 0;

  PIXLOOM_HD float middle(int row) const { return x + slope * (static_cast<float>(row) - y); }
  PIXLOOM_HD Span span(int row) const {
    const float at = middle(row);
    return {first_from(at - half, area.left, area.right),
            first_from(at + half, area.left, area.right)};
  }
  /// The first pixel to its right, in a row that it crosses.
  PIXLOOM_HD int crossing(int row) const { return first_from(middle(row), area.left, area.right); }
  PIXLOOM_HD float distance(float px, float py) const {
    const float along = px * dx + py * dy;
    const float off = (py * dx - across) - px * dy;
    const float past = max(max(start - along, along - end), 0.F);
    return sqrtf(off * off + past * past);
  }
};

/// A mask in its own type.
struct Stencil {
  const std::uint8_t* data = nullptr;
  /// In bytes.
  std::int64_t row = 0;
  std::int64_t column = 0;
  DType dtype = DType::uint8;
  /// Whether values times `level` are coverage. Otherwise those above `level` cover in full.
  bool weighs = false;
  double level = 0;

  PIXLOOM_HD int coverage(int x, int y) const {
    const double value = pixel::load_number(dtype, data + y * row + x * column);
    if (!weighs) return value > level ? 255 : 0;
    return value > 0 ? static_cast<int>(min(value * level, 255.0) + 0.5) : 0;
  }
};

enum class Shape : std::uint8_t {
  frame,    ///< the outer `size` pixels of the area
  ring,     ///< a circle of `radius` around (x, y)
  path,     ///< `size` edges from the `first` on
  stamp,    ///< `width` by `height` bytes of coverage from the `first` on, stretched over the area
  stencil,  ///< the same from stencil number `first`
  blur,     ///< the source's mean over a window of `size`
};

struct Mark {
  /// It draws nothing outside this.
  Area area;
  /// Red is the lowest byte and alpha the highest.
  std::uint32_t color = 0;
  Shape shape = Shape::frame;
  /// Of a ring or a path: whether it covers its inside too, and whether it covers pixels in part.
  bool is_filled = false;
  bool is_smooth = false;
  int size = 0;
  /// Of a ring or a path: the distance from it at which coverage has fallen to 0.
  float reach = 0;
  std::int64_t first = 0;
  int width = 0;
  int height = 0;
  float x = 0;
  float y = 0;
  float radius = 0;

  PIXLOOM_HD int alpha() const { return static_cast<int>(color >> 24); }
  /// How far from a ring or a path it draws. A centre on the very outline counts as inside.
  PIXLOOM_HD float extent() const { return is_smooth ? reach : reach - (0.5F - 0x1p-9F); }
  /// From 0 to 255, of a pixel at that distance from a ring or a path.
  PIXLOOM_HD int coverage_at(float distance) const {
    const float share = reach - distance;
    if (!is_smooth) return share >= 0.5F ? 255 : 0;
    return static_cast<int>(clamp(share, 0.F, 1.F) * 255.F + 0.5F);
  }
  PIXLOOM_HD float ring_distance(float px, float py) const {
    const float off = sqrtf((px - x) * (px - x) + (py - y) * (py - y)) - radius;
    return is_filled ? max(off, 0.F) : fabsf(off);
  }
  /// The pixels of a row that are nearer than `limit` to a ring's centre.
  PIXLOOM_HD Span chord(int row, float limit) const {
    const float dy = static_cast<float>(row) - y;
    if (!(fabsf(dy) < limit)) return {};
    const float half = sqrtf((limit - dy) * (limit + dy));
    return {first_from(x - half, area.left, area.right),
            first_from(x + half, area.left, area.right)};
  }
  /// A ring draws nothing outside `outer`. Inside `inner` it covers all if it is filled, and else
  /// nothing. Between them, one that is not smooth covers all.
  PIXLOOM_HD Span outer(int row) const { return chord(row, radius + extent()); }
  PIXLOOM_HD Span inner(int row) const {
    return chord(row, !is_filled ? radius - extent() : is_smooth ? radius : 0.F);
  }
  /// Whether a path covers all of an edge's span: it is not smooth, and the row is far from the
  /// edge's round ends.
  PIXLOOM_HD bool covers_span(const Edge& edge, int row) const {
    const auto ends = static_cast<int>(2 * reach);
    return !is_smooth && row >= edge.area.top + ends && row < edge.area.bottom - ends;
  }
};

/// The `size` of a frame that is filled.
inline constexpr int solid = 2 * farthest;

PIXLOOM_HD float reach_of(std::int64_t thickness) { return static_cast<float>(thickness + 1) / 2; }

/// The pixels that are nearer than `reach` to these bounds.
PIXLOOM_HD Area area_around(double left, double top, double right, double bottom, double reach) {
  return {1 - rounded_up(reach - left), 1 - rounded_up(reach - top), rounded_up(right + reach),
          rounded_up(bottom + reach)};
}

/// Its area is empty unless its numbers are near, and the radius is not negative.
PIXLOOM_HD Mark ring_of(double x, double y, double radius, float reach) {
  Mark mark;
  if (!(is_near(x) && is_near(y) && is_near(radius) && radius >= 0)) return mark;
  mark.area = area_around(x, y, x, y, radius + reach);
  mark.shape = Shape::ring;
  mark.reach = reach;
  mark.x = static_cast<float>(x);
  mark.y = static_cast<float>(y);
  mark.radius = static_cast<float>(radius);
  return mark;
}

/// Of `from` positions stretched over `to`, the one under the centre of position `at`.
PIXLOOM_HD int stretched(int at, int from, int to) {
  if (from == to) return at;
  return static_cast<int>((2 * std::uint64_t{static_cast<unsigned>(at)} + 1) * from /
                          (2 * std::uint64_t{static_cast<unsigned>(to)}));
}

/// The marks of one image, and what they refer to.
struct Sheet {
  const Mark* marks = nullptr;
  const Edge* edges = nullptr;
  /// `stamp_slack` more can be read past the last.
  const std::uint8_t* bytes = nullptr;
  const Stencil* stencils = nullptr;
  int count = 0;
  bool is_blue_first = false;
};
inline constexpr int stamp_slack = 16;

/// The coverage of four pixels from (x, y) on. That is a row of the mark's area, which is no blur.
PIXLOOM_HD pixel::Channels<int> cover_four(const Sheet& sheet, const Mark& mark, int x, int y) {
  const Area area = mark.area;
  const Span columns{area.left, area.right};
  const auto py = static_cast<float>(y);
  pixel::Channels<int> cover{};
  if (mark.shape == Shape::frame) {
    const bool is_rim = y < area.top + mark.size || y >= area.bottom - mark.size;
    const Span hole{area.left + mark.size, area.right - mark.size};
    PIXLOOM_UNROLL
    for (int i = 0; i < 4; ++i) {
      if (columns.holds(x + i) && (is_rim || !hole.holds(x + i))) cover[i] = 255;
    }
  } else if (mark.shape == Shape::ring) {
    const Span outer = mark.outer(y);
    const Span inner = mark.inner(y);
    PIXLOOM_UNROLL
    for (int i = 0; i < 4; ++i) {
      if (inner.holds(x + i)) {
        cover[i] = mark.is_filled ? 255 : 0;
      } else if (outer.holds(x + i)) {
        const float distance = mark.ring_distance(static_cast<float>(x + i), py);
        cover[i] = mark.is_smooth ? mark.coverage_at(distance) : 255;
      }
    }
  } else if (mark.shape == Shape::path) {
    const Edge* const edges = sheet.edges + mark.first;
    unsigned inside = 0;
    for (int e = 0; e < mark.size; ++e) {
      const Edge& edge = edges[e];
      const Area near = edge.area;
      if (y < near.top || y >= near.bottom || x + 4 <= near.left) continue;
      if (mark.is_filled && edge.crossed.holds(y))
        inside ^= 15U << clamp(edge.crossing(y) - x, 0, 4);
      const Span span = edge.span(y);
      if (x + 4 <= span.begin || x >= span.end) continue;
      const bool is_whole = mark.covers_span(edge, y);
      PIXLOOM_UNROLL
      for (int i = 0; i < 4; ++i) {
        const int own = mark.coverage_at(edge.distance(static_cast<float>(x + i), py));
        if (span.holds(x + i)) cover[i] = max(cover[i], is_whole ? 255 : own);
      }
    }
    PIXLOOM_UNROLL
    for (int i = 0; i < 4; ++i) {
      if ((inside >> i & 1) != 0) cover[i] = 255;
    }
  } else {
    const int row = stretched(y - area.top, mark.height, area.bottom - area.top);
    PIXLOOM_UNROLL
    for (int i = 0; i < 4; ++i) {
      if (!columns.holds(x + i)) continue;
      const int column = stretched(x + i - area.left, mark.width, area.right - area.left);
      cover[i] = mark.shape == Shape::stamp
                     ? sheet.bytes[mark.first + std::int64_t{row} * mark.width + column]
                     : sheet.stencils[mark.first].coverage(column, row);
    }
  }
  return cover;
}

/// A colour in the order of an image's channels, with its alpha still in the highest byte. One
/// channel gets Pillow's gray.
PIXLOOM_HD std::uint32_t ink_of(std::uint32_t color, int channels, bool is_blue_first) {
  const std::uint32_t red = color & 255;
  const std::uint32_t blue = color >> 16 & 255;
  if (channels == 1) {
    const std::uint32_t green = color >> 8 & 255;
    return (color & 0xff000000) | (red * 19595 + green * 38470 + blue * 7471 + 0x8000) >> 16;
  }
  return is_blue_first ? (color & 0xff00ff00) | red << 16 | blue : color;
}

/// An image's own alpha is blended toward this, so an opaque image stays opaque.
inline constexpr std::uint32_t opaque = 0xff000000;

/// Each byte of `pixel` goes `weight` / 255 of the way to that of `ink`, rounded as by Pillow.
PIXLOOM_HD std::uint32_t blend(std::uint32_t pixel, std::uint32_t ink, std::uint32_t weight) {
  constexpr std::uint32_t two = 0x00ff00ff;
  const std::uint32_t even = (pixel & two) * (255 - weight) + (ink & two) * weight + 0x00800080;
  const std::uint32_t odd =
      (pixel >> 8 & two) * (255 - weight) + ((ink | opaque) >> 8 & two) * weight + 0x00800080;
  return ((even + (even >> 8 & two)) >> 8 & two) | ((odd + (odd >> 8 & two)) & ~two);
}

/// Turns the sum of a square window into `cv::blur`'s byte.
struct Mean {
  PIXLOOM_HD explicit Mean(int size)
      : area(size * size),
        bias(filters::mean_bias(area)),
        tie(filters::mean_ties_to_even(area) ? 1 : 0),
        unit(1.F / static_cast<float>(area)) {}

  PIXLOOM_HD int operator()(int sum) const {
    // The product is at most one off.
    int mean = static_cast<int>(static_cast<float>(sum + bias) * unit);
    const int rest = sum + bias - mean * area;
    mean += rest >= area ? 1 : rest < 0 ? -1 : 0;
    return min(rest == 0 || rest == area ? mean & ~tie : mean, 255);
  }

  int area;
  int bias;
  int tie;
  float unit;
};

/// All that the blur of an area reads, with room for kernels that work on groups of pixels.
PIXLOOM_HD Area read_by_blur(const Mark& mark) { return mark.area.grown(mark.size / 2 + 4); }

}  // namespace pixloom::ops::drawing
