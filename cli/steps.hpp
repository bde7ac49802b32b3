#pragma once

#include <array>
#include <pixloom/pipeline.hpp>

namespace pixloom::cli {

/// A flag that adds steps. Except for a preset or a file, its value lists the step's arguments with
/// commas: first those in `unnamed`, all or none, and then any others as name=value.
struct StepFlag {
  const char* name;
  const char* form;
  std::array<const char*, 4> unnamed;
  const char* help;
};

// clang-format off: one flag a row
inline constexpr std::array<StepFlag, 13> step_flags{{
    {"--preset", "NAME", {}, "The steps of imagenet, clip or yolo"},
    {"--pipeline", "FILE", {}, "The steps of a pipeline's JSON file"},
    {"--resize", "WxH", {"width", "height"}, "Or shorter=, longer=, width=, height=. Also max_size=, filter=, like="},
    {"--crop", "X,Y,W,H", {"x", "y", "width", "height"}, "Cut out a rectangle"},
    {"--center-crop", "WxH", {"width", "height"}, "Also like="},
    {"--letterbox", "WxH", {"width", "height"}, "Fit and centre. Also fill=, filter=, like="},
    {"--pad", "T,B,L,R", {"top", "bottom", "left", "right"}, "Also border=, fill="},
    {"--pad-to", "WxH", {"width", "height"}, "Or multiple=. Also anchor=, border=, fill="},
    {"--flip", "DIRECTION", {"direction"}, "horizontal, vertical or both"},
    {"--convert-color", "COLOR", {"target"}, "gray, rgb, bgr, rgba or bgra. Also source=, like="},
    {"--normalize", "DTYPE", {"dtype"}, "(x * scale - mean) / std. Also scale= (1/255), mean=, std=, like="},
    {"--cast", "DTYPE", {"dtype"}, "x * scale + offset, saturating. Also scale=, offset="},
    {"--to-layout", "LAYOUT", {"layout"}, "HWC, CHW or HW"},
}};
// clang-format on

struct StepArgument {
  const StepFlag* flag;
  std::string value;

  bool is_file() const { return std::string_view(flag->name) == "--pipeline"; }
};

/// Throws with the flag and its value if one is wrong.
Pipeline pipeline_of(const std::vector<StepArgument>& arguments);

}  // namespace pixloom::cli
