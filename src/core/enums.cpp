
#include "core/check.hpp"
#include "core/names.hpp"
#include "core/text.hpp"

namespace pixloom {

PIXLOOM_NAMES(DType, "dtype", "uint8", "int8", "uint16", "int16", "uint32", "int32", "int64",
              "float16", "bfloat16", "float32", "float64");
PIXLOOM_NAMES(Color, "color", "gray", "rgb", "bgr", "rgba", "bgra", "nv12", "nv21", "i420", "yuyv",
              "uyvy", "yv12", "yvyu", "p010", "yuv", "ycrcb", "xyz", "lab", "hsv", "hsv_full",
              "hls", "hls_full", "bayer_rggb", "bayer_bggr", "bayer_grbg", "bayer_gbrg");
PIXLOOM_NAMES(YuvMatrix, "matrix", "bt601", "bt709", "bt2020");
PIXLOOM_NAMES(YuvRange, "range", "limited", "full");
PIXLOOM_NAMES(Like, "reference", "opencv", "pillow", "torchvision", "opencv5", "torchvision_v1");
PIXLOOM_NAMES(Filter, "filter", "nearest", "nearest_exact", "linear", "cubic", "lanczos", "area",
              "box", "hamming", "gaussian", "catmull_rom");
PIXLOOM_NAMES(Border, "border", "constant", "replicate", "reflect", "reflect101", "wrap");
PIXLOOM_NAMES(Direction, "direction", "horizontal", "vertical", "both");
PIXLOOM_NAMES(Anchor, "anchor", "top_left", "center");
PIXLOOM_NAMES(BoxFormat, "box_format", "xywh", "xyxy");
PIXLOOM_NAMES(Memory, "memory", "host", "pinned", "device", "managed");

std::size_t core::Names::check(std::size_t index) const {
  if (index >= all.size()) unknown(text(index));
  return index;
}

std::size_t core::Names::find(std::string_view name) const {
  const std::string wanted = lower_case(name);
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (all[i] == wanted) return i;
  }
  unknown(text('"', name, '"'));
}

void core::Names::unknown(const std::string& found) const {
  std::string allowed;
  for (const auto name : all) add_word(allowed, name);
  fail("unknown ", kind, " ", found, "; use one of ", allowed);
}

}  // namespace pixloom
