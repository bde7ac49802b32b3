#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <pixloom/enums.hpp>
#include <string>
#include <variant>
#include <vector>

// The arguments of each operator. The same struct serves the free function and the pipeline step.

namespace pixloom {

/// The longest side of an image that operators take or make.
inline constexpr std::int64_t max_side = std::int64_t{1} << 24;

/// One number for all channels, or one for each.
struct PerChannel {
  PerChannel(double all) : values{all} {}
  PerChannel(std::initializer_list<double> each) : values(each) {}
  PerChannel(std::vector<double> each) : values(std::move(each)) {}
  bool operator==(const PerChannel&) const = default;

  std::vector<double> values;
};

/// Give `width` and `height`, or just one of `width`, `height`, `shorter` and `longer`. Then the
/// other side keeps the aspect ratio and rounds down.
struct Resize {
  std::optional<std::int64_t> width{};
  std::optional<std::int64_t> height{};
  std::optional<std::int64_t> shorter{};
  std::optional<std::int64_t> longer{};
  /// With `shorter`: a limit on the longer side, which wins.
  std::optional<std::int64_t> max_size{};
  Filter filter = Filter::linear;
  Like like = Like::opencv;
};

/// The rectangle must lie inside every image.
struct Crop {
  std::int64_t x = 0;
  std::int64_t y = 0;
  std::int64_t width = 0;
  std::int64_t height = 0;
};

/// The offset rounds down; torchvision rounds halves to even.
struct CenterCrop {
  std::int64_t width = 0;
  std::int64_t height = 0;
  Like like = Like::opencv;
};

/// Scales by the smaller ratio, rounds the size, and centres the image; the offset rounds down.
struct Letterbox {
  std::int64_t width = 0;
  std::int64_t height = 0;
  PerChannel fill = 114;
  Filter filter = Filter::linear;
  Like like = Like::opencv;
};

/// Cuts each box out of one image and resizes it. A box is rounded outward to whole pixels and
/// clipped to the image; an empty or non-finite one gives `fill`.
struct CropResize {
  /// Required.
  std::optional<BoxFormat> box_format{};
  std::int64_t width = 0;
  std::int64_t height = 0;
  Filter filter = Filter::linear;
  Like like = Like::opencv;
  PerChannel fill = 0;
};

/// `fill` is in the values the image has at this step, rounded and clamped to its dtype.
struct Pad {
  std::int64_t top = 0;
  std::int64_t bottom = 0;
  std::int64_t left = 0;
  std::int64_t right = 0;
  Border border = Border::constant;
  PerChannel fill = 0;
};

/// Pads to `width` by `height`, or to the next `multiple` on both axes.
struct PadTo {
  std::optional<std::int64_t> width{};
  std::optional<std::int64_t> height{};
  std::optional<std::int64_t> multiple{};
  Anchor anchor = Anchor::top_left;
  Border border = Border::constant;
  PerChannel fill = 0;
};

struct Flip {
  Direction direction = Direction::horizontal;
};

/// A tensor holds NV12, NV21 and I420 as (H * 3/2, W), and YUYV and UYVY as (H, W, 2).
struct ConvertColor {
  /// Empty: the image's tag, or without one gray, RGB or RGBA by the number of channels.
  std::optional<Color> source{};
  Color target = Color::rgb;
  /// For YUV. Empty: an Image's own, else BT.601 and limited range, as OpenCV.
  std::optional<YuvMatrix> matrix{};
  std::optional<YuvRange> range{};
  /// Whose gray.
  Like like = Like::opencv;
};

/// Each operation rounds to float32, in the order of the reference:
///
/// | like                   | result                                                     |
/// |------------------------|------------------------------------------------------------|
/// | torchvision            | (x * scale - mean) / std                                   |
/// | torchvision_v1, pillow | (x / (1 / scale) - mean) / std                             |
/// | opencv, opencv5        | (x - mean) * (scale / std), as `blobFromImage`             |
struct Normalize {
  double scale = 1.0 / 255;
  PerChannel mean = 0;
  PerChannel std = 1;
  /// float32, float16 or bfloat16.
  DType dtype = DType::float32;
  Like like = Like::torchvision;
};

/// `x * scale + offset` in float32. Integers round half to even and saturate; NaN becomes 0.
struct Cast {
  DType dtype = DType::float32;
  double scale = 1;
  double offset = 0;
};

/// HWC, CHW or, for one channel, HW. A batch keeps its N; a leading N gives one to a single image.
struct ToLayout {
  std::string layout{};
};

using Step = std::variant<Resize, Crop, CenterCrop, Letterbox, CropResize, Pad, PadTo, Flip,
                          ConvertColor, Normalize, Cast, ToLayout>;

}  // namespace pixloom
