#pragma once

#include <functional>
#include <pixloom/drawing.hpp>

#include "ops/drawing/marks.hpp"

namespace pixloom::ops::drawing {

/// As a Mark holds it.
inline std::uint32_t word_of(Rgba color) {
  return color.red | color.green << 8 | color.blue << 16 | std::uint32_t{color.alpha} << 24;
}

/// What a Drawing holds: the parts of a Sheet, on the host.
struct Content {
  std::int64_t elements = 0;
  std::vector<Mark> marks;
  std::vector<Edge> edges;
  /// Empty, or with `stamp_slack` at the end.
  std::vector<std::uint8_t> bytes;
  /// The masks that are on a GPU, as HW, and their stencils, which each call points at them.
  std::vector<Tensor> masks;
  std::vector<Stencil> stencils;
  bool blurs = false;
};

/// Where a text lies.
struct Lettering {
  TextSize size;
  /// Of its coverage, from the block's corner. Letters may stick out of the block.
  Area area;
};

/// Once nothing can be wrong with the text, `place` is asked where its coverage goes: zeros for the
/// area and `stamp_slack` more, or null for nowhere.
TextSize set_text(const char* op, std::string_view text, const TextStyle& style,
                  const std::function<std::uint8_t*(const Lettering&)>& place);

/// Throws unless marks can be drawn on such an image.
void require_canvas(const char* op, std::int64_t image, DType dtype, int channels,
                    std::optional<Color> color);

}  // namespace pixloom::ops::drawing
