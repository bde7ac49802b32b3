#include "pipeline/validate.hpp"

#include <algorithm>
#include <cmath>

#include "core/check.hpp"
#include "core/color.hpp"
#include "core/layout.hpp"
#include "fused/resample.hpp"
#include "pipeline/fields.hpp"

namespace pixloom::pipeline {
namespace {

using core::require;

// What holds for every argument of a type. All integers count pixels.
struct FieldCheck {
  const char* op;

  void operator()(const char* name, std::int64_t value) const {
    const bool is_offset = std::ranges::count(offsets, std::string_view(name)) != 0;
    const std::int64_t least = is_offset ? 0 : 1;
    require(value >= least && value <= max_side, op, ": ", name, " = ", value, " is not between ",
            least, " and ", max_side);
  }
  void operator()(const char* name, double value) const {
    require(std::isfinite(static_cast<float>(value)), op, ": ", name, " = ", value,
            " is not a finite float32");
  }
  void operator()(const char* name, const PerChannel& each) const {
    require(!each.values.empty() && each.values.size() <= pixel::max_channels, op, ": ", name,
            " has ", each.values.size(), " values; give one, or one for each of up to 4 channels");
    for (const double value : each.values) (*this)(name, value);
  }
  void operator()(const char* /*name*/, const std::string& /*text*/) const {}
  template <class Enum>
    requires std::is_enum_v<Enum>
  void operator()(const char* /*name*/, Enum value) const {
    name_of(value);
  }
  template <class T>
  void operator()(const char* name, const std::optional<T>& value) const {
    if (value) (*this)(name, *value);
  }

  static constexpr std::array<std::string_view, 6> offsets{"x",      "y",    "top",
                                                           "bottom", "left", "right"};
};

void check_filter(const char* op, Filter filter, Like like) {
  if (fused::has_filter(like, filter)) return;
  std::string allowed;
  for (const std::string_view name : names<Filter>()) {
    if (fused::has_filter(like, parse<Filter>(name))) core::add_word(allowed, name);
  }
  core::fail(op, ": ", like, " has no filter ", filter, "; it has ", allowed);
}

void check(const Resize& how) {
  const int ways = static_cast<int>(how.width || how.height) +
                   static_cast<int>(how.shorter.has_value()) +
                   static_cast<int>(how.longer.has_value());
  require(ways == 1, "resize: give width and height, or one of width, height, shorter and longer");
  if (how.max_size) {
    require(how.shorter.has_value(), "resize: max_size only goes with shorter");
    require(*how.max_size >= *how.shorter, "resize: max_size = ", *how.max_size,
            " is less than shorter = ", *how.shorter);
  }
  check_filter("resize", how.filter, how.like);
}

void check(const Letterbox& how) { check_filter("letterbox", how.filter, how.like); }

void check(const CropResize& how) {
  require(how.box_format.has_value(), "crop_resize: box_format is required: xywh or xyxy");
  check_filter("crop_resize", how.filter, how.like);
}

void check(const PadTo& how) {
  require(how.multiple ? !how.width && !how.height : how.width && how.height,
          "pad_to: give width and height, or multiple");
}

void check(const ConvertColor& how) {
  require(!core::is_yuv(how.target), "convert_color: cannot convert to ", how.target,
          "; the target is one of gray, rgb, bgr, rgba, bgra");
  require(!(how.matrix || how.range) || core::is_yuv(how.source.value_or(Color::nv12)),
          "convert_color: matrix and range only go with a YUV source, not ",
          how.source.value_or(Color::nv12));
}

void check(const Normalize& how) {
  require(pixel::is_float(how.dtype) && pixel::is_pixel_type(how.dtype), "normalize: dtype is ",
          how.dtype, " but must be float32, float16 or bfloat16");
  require(static_cast<float>(how.scale) != 0, "normalize: scale is 0");
  for (const double deviation : how.std.values) {
    require(static_cast<float>(deviation) != 0, "normalize: std has a 0, which it would divide by");
  }
}

void check(const Cast& how) { check_pixel_type("cast", "dtype", how.dtype); }

void check(const ToLayout& how) {
  std::string layout = core::capitals(how.layout);
  if (layout.starts_with('N')) layout.erase(0, 1);
  require(layout == "HWC" || layout == "CHW" || layout == "HW", "to_layout: \"", how.layout,
          "\" is not one of HWC, CHW, HW, NHWC, NCHW, NHW");
}

}  // namespace

void check_pixel_type(const char* op, const char* role, DType dtype) {
  require(pixel::is_pixel_type(dtype), op, ": ", role, " is ", dtype,
          " but must be uint8, int8, uint16, int16, float16, bfloat16 or float32");
}

void validate(const Step& step) {
  std::visit(
      []<class S>(const S& how) {
        for_each_field(how, FieldCheck{declaration<S>.name});
        if constexpr (requires { check(how); }) check(how);
      },
      step);
}

}  // namespace pixloom::pipeline
