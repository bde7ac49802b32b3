// Turns a Drawing's elements into marks.

#include <numbers>

#include "core/check.hpp"
#include "ops/drawing/content.hpp"
#include "pixel/any_type.hpp"

namespace pixloom {
namespace {

using namespace ops::drawing;
using core::require;
using std::int64_t;

constexpr int64_t max_elements = 1 << 24;
constexpr int64_t max_points = 1 << 20;
constexpr int64_t max_mask_values = 1 << 30;

void add(Content& content, Mark mark, Rgba color) {
  mark.color = word_of(color);
  if (!mark.area.is_empty() && color.alpha != 0) content.marks.push_back(mark);
}

Area area_of(const Box& box, BoxFormat format) {
  name_of(format);  // throws for what is no enumerator
  return ops::drawing::area_of(box[0], box[1], box[2], box[3], format);
}

void check(const char* op, const ShapeStyle& style, bool is_closed = true) {
  require(style.thickness >= 0 && style.thickness <= max_side, op,
          ": thickness = ", style.thickness, " is not between 0 and ", max_side);
  require(is_closed || !style.fill, op, ": there is a fill, but only closed shapes have one");
}

void check_length(const char* op, const char* name, double value) {
  require(!(value < 0) || std::isinf(value), op, ": ", name, " = ", value, " is less than 0");
}

void check_points(const char* op, const std::vector<Point>& points) {
  require(std::ssize(points) <= max_points, op, ": there are ", points.size(),
          " points, but at most ", max_points, " are allowed");
}

// Calls `layer(color, thickness)` for the fill, whose thickness is empty, and for the outline.
template <class Layer>
void each_layer(const ShapeStyle& style, const Layer& layer) {
  if (style.fill) layer(*style.fill, std::optional<int64_t>());
  if ((style.color || !style.fill) && style.thickness > 0) {
    layer(style.color.value_or(Rgba{0, 255, 0}), std::optional(style.thickness));
  }
}

Edge edge_of(Point a, Point b, const Mark& mark) {
  const auto narrow = [](double value) { return static_cast<float>(value); };
  const double width = b.x - a.x;
  const double height = b.y - a.y;
  const double length = std::sqrt(width * width + height * height);
  const double dx = length > 0 ? width / length : 1;
  const double dy = length > 0 ? height / length : 0;
  const double top = std::min(a.y, b.y);
  const double bottom = std::max(a.y, b.y);
  const bool is_flat = std::abs(dy) < 1e-12;
  const double slope = is_flat ? 0 : width / height;
  // A whole row, since float32 holds that, and a nearly flat edge moves far within a rounding.
  const double row = static_cast<float>(rounded_up(std::clamp(0.0, top, bottom)));
  return {.area = area_around(std::min(a.x, b.x), top, std::max(a.x, b.x), bottom, mark.reach),
          .crossed = {rounded_up(top), rounded_up(bottom)},
          .x = narrow(a.x + slope * (row - a.y)),
          .y = narrow(row),
          .slope = narrow(slope),
          .half = is_flat ? 0x1p31F : narrow(mark.extent() / std::abs(dy)),
          .dx = narrow(dx),
          .dy = narrow(dy),
          .across = narrow(a.y * dx - a.x * dy),
          .start = narrow(a.x * dx + a.y * dy),
          .end = narrow(b.x * dx + b.y * dy)};
}

// A fill covers the line of thickness 1 around it too, as OpenCV's and Pillow's do.
void add_path(Content& content, std::span<const Point> points, bool is_closed,
              const ShapeStyle& style) {
  if (points.empty()) return;
  Point low = points[0];
  Point high = low;
  for (const Point& point : points) {
    if (!is_near(point.x) || !is_near(point.y)) return;
    low = {std::min(low.x, point.x), std::min(low.y, point.y)};
    high = {std::max(high.x, point.x), std::max(high.y, point.y)};
  }
  const std::size_t count = points.size() - (is_closed || points.size() == 1 ? 0 : 1);
  each_layer(style, [&](Rgba color, std::optional<int64_t> thickness) {
    if (color.alpha == 0) return;
    const float reach = reach_of(thickness.value_or(1));
    const Mark mark{.area = area_around(low.x, low.y, high.x, high.y, reach),
                    .shape = Shape::path,
                    .is_filled = !thickness,
                    .is_smooth = style.antialias,
                    .size = static_cast<int>(count),
                    .reach = reach,
                    .first = std::ssize(content.edges)};
    content.edges.resize(mark.first + count);
    for (std::size_t i = 0; i < count; ++i) {
      content.edges[mark.first + i] =
          edge_of(points[i], points[i + 1 < points.size() ? i + 1 : 0], mark);
    }
    add(content, mark, color);
  });
}

// Adds a mark, and returns the room for its coverage.
std::uint8_t* add_stamp(Content& content, const Area& area, int width, int height, Rgba color) {
  const int64_t first = std::max<int64_t>(std::ssize(content.bytes) - stamp_slack, 0);
  content.bytes.resize(first + int64_t{width} * height + stamp_slack);
  add(content,
      {.area = area, .shape = Shape::stamp, .first = first, .width = width, .height = height},
      color);
  return content.bytes.data() + first;
}

// Adds the marks of a text, and returns the room for its coverage, if it has any.
std::uint8_t* add_text(Content& content, const Lettering& lettering, Point corner,
                       const TextStyle& style) {
  if (!is_near(corner.x) || !is_near(corner.y)) return nullptr;
  const auto x = static_cast<int>(std::floor(corner.x + 0.5));
  const auto y = static_cast<int>(std::floor(corner.y + 0.5));
  if (style.background) {
    const Area block{x, y, x + static_cast<int>(lettering.size.width),
                     y + static_cast<int>(lettering.size.height)};
    // No larger than it must be: a block may reach past `farthest`.
    add(content, {.area = block, .size = block.bottom - block.top}, *style.background);
  }
  const Area& ink = lettering.area;
  if (ink.is_empty()) return nullptr;
  return add_stamp(content, {x + ink.left, y + ink.top, x + ink.right, y + ink.bottom},
                   ink.right - ink.left, ink.bottom - ink.top, style.color);
}

// As two dimensions.
Tensor checked_mask(const Tensor& mask, const MaskStyle& style) {
  require(static_cast<bool>(mask), "mask: the mask is missing");
  Tensor plane = mask;
  if (plane.rank() == 3 && plane.shape()[2] == 1) plane = plane.select(2, 0);
  if (plane.rank() == 3 && plane.shape()[0] == 1) plane = plane[0];
  require(plane.rank() == 2, "mask: the mask has the shape ", mask.shape(),
          " but must be (H, W), (H, W, 1) or (1, H, W)");
  require(
      std::max(plane.shape()[0], plane.shape()[1]) <= max_side && plane.size() <= max_mask_values,
      "mask: the mask has the shape ", mask.shape(), " but no side may exceed ", max_side,
      ", nor their product ", max_mask_values);
  require(!std::isnan(style.threshold.value_or(0)), "mask: threshold is not a number");
  return plane;
}

// The coverage of a row of a mask. The two usual cases are loops that the compiler vectorises.
void cover_row(const Stencil& stencil, int y, int width, std::uint8_t* __restrict to) {
  const std::uint8_t* const from = stencil.data + y * stencil.row;
  const bool compares = !stencil.weighs && stencil.column == size_of(stencil.dtype);
  if (compares && stencil.dtype == DType::uint8) {
    const int level = static_cast<int>(std::floor(std::clamp(stencil.level, -1.0, 255.0)));
    for (int x = 0; x < width; ++x) to[x] = from[x] > level ? 255 : 0;
  } else if (compares && stencil.dtype == DType::float32) {
    auto level = static_cast<float>(stencil.level);
    if (level > stencil.level) level = std::nextafter(level, -INFINITY);
    for (int x = 0; x < width; ++x) to[x] = pixel::read<float>(from + 4 * x) > level ? 255 : 0;
  } else {
    for (int x = 0; x < width; ++x) to[x] = stencil.coverage(x, y);
  }
}

void add_mask(Content& content, const Tensor& plane, const Area& area, const MaskStyle& style) {
  if (area.is_empty() || plane.size() == 0) return;
  const auto height = static_cast<int>(plane.shape()[0]);
  const auto width = static_cast<int>(plane.shape()[1]);
  Stencil stencil{.row = plane.strides()[0],
                  .column = plane.strides()[1],
                  .dtype = plane.dtype(),
                  .weighs = !style.threshold,
                  .level = style.threshold.value_or(255 / pixel::white_of(plane.dtype()))};
  if (plane.device().is_cuda()) {
    content.masks.push_back(plane);
    content.stencils.push_back(stencil);
    const int64_t index = std::ssize(content.stencils) - 1;
    add(content,
        {.area = area, .shape = Shape::stencil, .first = index, .width = width, .height = height},
        style.color);
    return;
  }
  stencil.data = static_cast<const std::uint8_t*>(plane.data());
  std::uint8_t* const to = add_stamp(content, area, width, height, style.color);
  for (int y = 0; y < height; ++y) cover_row(stencil, y, width, to + int64_t{y} * width);
}

}  // namespace

const Content& Drawing::internal() const {
  static const auto* const nothing = new Content;
  return content_ ? *content_ : *nothing;
}

int64_t Drawing::size() const { return internal().elements; }

Content& Drawing::add_element() {
  require(size() < max_elements, "Drawing: there can be at most ", max_elements, " elements");
  if (content_.use_count() != 1) content_ = std::make_shared<Content>(internal());
  ++content_->elements;
  return *content_;
}

Drawing& Drawing::box(const Box& box, BoxFormat box_format, const ShapeStyle& style) {
  check("box", style);
  const Area area = area_of(box, box_format);
  Content& content = add_element();
  each_layer(style, [&](Rgba color, std::optional<int64_t> thickness) {
    add(content, {.area = area, .size = static_cast<int>(thickness.value_or(solid))}, color);
  });
  return *this;
}

Drawing& Drawing::rotated_box(Point center, double width, double height, double angle,
                              const ShapeStyle& style) {
  check("rotated_box", style);
  check_length("rotated_box", "width", width);
  check_length("rotated_box", "height", height);
  // Quarter turns are exact, so that an upright box has straight sides.
  const double radians = std::fmod(angle, 360) * std::numbers::pi / 180;
  const bool is_upright = std::fmod(angle, 90) == 0;
  const double cosine = is_upright ? std::round(std::cos(radians)) : std::cos(radians);
  const double sine = is_upright ? std::round(std::sin(radians)) : std::sin(radians);
  const auto corner = [&](double x, double y) {
    return Point{center.x + (x * cosine - y * sine) / 2, center.y + (x * sine + y * cosine) / 2};
  };
  const Point corners[] = {corner(-width, -height), corner(width, -height), corner(width, height),
                           corner(-width, height)};
  add_path(add_element(), corners, true, style);
  return *this;
}

Drawing& Drawing::line(Point start, Point end, const ShapeStyle& style) {
  check("line", style, false);
  add_path(add_element(), std::array{start, end}, false, style);
  return *this;
}

Drawing& Drawing::arrow(Point start, Point end, const ShapeStyle& style,
                        std::optional<double> head) {
  check("arrow", style, false);
  check_length("arrow", "head", head.value_or(0));
  const double length = std::hypot(start.x - end.x, start.y - end.y);
  const double scale = length > 0 ? head.value_or(length / 10) / length / std::numbers::sqrt2 : 0;
  const double x = (start.x - end.x) * scale;
  const double y = (start.y - end.y) * scale;
  // One path, so that a translucent arrow is no darker at its tip.
  const Point points[] = {
      start, end, {end.x + x - y, end.y + y + x}, end, {end.x + x + y, end.y + y - x}};
  add_path(add_element(), points, false, style);
  return *this;
}

Drawing& Drawing::polyline(const std::vector<Point>& points, const ShapeStyle& style) {
  check("polyline", style, false);
  check_points("polyline", points);
  add_path(add_element(), points, false, style);
  return *this;
}

Drawing& Drawing::polygon(const std::vector<Point>& points, const ShapeStyle& style) {
  check("polygon", style);
  check_points("polygon", points);
  add_path(add_element(), points, true, style);
  return *this;
}

Drawing& Drawing::circle(Point center, double radius, const ShapeStyle& style) {
  check("circle", style);
  check_length("circle", "radius", radius);
  Content& content = add_element();
  each_layer(style, [&](Rgba color, std::optional<int64_t> thickness) {
    Mark mark = ring_of(center.x, center.y, radius, reach_of(thickness.value_or(1)));
    mark.is_filled = !thickness;
    mark.is_smooth = style.antialias;
    add(content, mark, color);
  });
  return *this;
}

Drawing& Drawing::point(Point center, Rgba color, double radius) {
  check_length("point", "radius", radius);
  return circle(center, radius, {.fill = color});
}

Drawing& Drawing::text(std::string_view text, Point corner, const TextStyle& style) {
  const auto place = [&](const Lettering& lettering) {
    return add_text(add_element(), lettering, corner, style);
  };
  set_text("text", text, style, std::ref(place));
  return *this;
}

Drawing& Drawing::mask(const Tensor& mask, const MaskStyle& style) {
  const Tensor plane = checked_mask(mask, style);
  const Area area{0, 0, static_cast<int>(plane.shape()[1]), static_cast<int>(plane.shape()[0])};
  add_mask(add_element(), plane, area, style);
  return *this;
}

Drawing& Drawing::mask(const Tensor& mask, const Box& box, BoxFormat box_format,
                       const MaskStyle& style) {
  const Tensor plane = checked_mask(mask, style);
  const Area area = area_of(box, box_format);
  add_mask(add_element(), plane, area, style);
  return *this;
}

Drawing& Drawing::blur(const Box& box, BoxFormat box_format, int64_t size) {
  require(size >= 1 && size <= max_blur, "blur: size = ", size, " is not between 1 and ", max_blur);
  const Area area = area_of(box, box_format);
  Content& content = add_element();
  add(content, {.area = area, .shape = Shape::blur, .size = static_cast<int>(size)}, {});
  content.blurs = content.blurs || !area.is_empty();
  return *this;
}

}  // namespace pixloom
