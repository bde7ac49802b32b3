#pragma once

#include <pixloom/steps.hpp>

namespace pixloom::pipeline {

struct Size {
  int width = 0;
  int height = 0;
  bool operator==(const Size&) const = default;
};

/// What any step does to positions: it resizes, then frames, then mirrors.
struct Motion {
  Size resized;
  /// The frame, on the resized image. A crop's lies inside it and a pad's around it.
  int x = 0;
  int y = 0;
  Size size;
  bool mirror_x = false;
  bool mirror_y = false;
};

/// Whether the step leaves every pixel in its place.
inline bool is_per_pixel(const Step& step) {
  return std::holds_alternative<ConvertColor>(step) || std::holds_alternative<Normalize>(step) ||
         std::holds_alternative<Cast>(step) || std::holds_alternative<ToLayout>(step);
}

/// Throws if the step does not fit a picture of this size. `image` numbers it in messages.
Motion motion_of(const Step& step, Size size, std::int64_t image);

}  // namespace pixloom::pipeline
