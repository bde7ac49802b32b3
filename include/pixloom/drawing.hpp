#pragma once

#include <pixloom/pipeline.hpp>

// Shapes, text, masks and blurred regions on uint8 images of 1, 3 or 4 channels.
//
// Colours are red, green, blue and alpha whatever the image's order, which its colour tag gives.
// A box runs between the edges of pixels and is rounded outward. In any other place whole numbers
// are the centres of pixels, as in OpenCV. Shapes are clipped to the image, and one with a number
// that is not finite is left out.

namespace pixloom {

namespace ops::drawing {
struct Content;
}

/// An `alpha` of 255 is opaque.
struct Rgba {
  std::uint8_t red = 0;
  std::uint8_t green = 0;
  std::uint8_t blue = 0;
  std::uint8_t alpha = 255;

  bool operator==(const Rgba&) const = default;
};

/// How a shape is drawn: first its fill, then its outline.
struct ShapeStyle {
  /// Of the outline. Empty: there is none if the shape has a fill, and else it is green.
  std::optional<Rgba> color{};
  /// Lines, arrows and polylines have none.
  std::optional<Rgba> fill{};
  /// Of the outline, in pixels; 0 leaves it out.
  std::int64_t thickness = 2;
  /// Otherwise a pixel is drawn in full or not at all.
  bool antialias = true;
};

struct TextStyle {
  Rgba color{255, 255, 255};
  /// Fills the text's block.
  std::optional<Rgba> background{};
  /// The pixels of one em, from 1 to 1024.
  std::int64_t size = 16;
  /// The path of a font file or, without a folder and an extension, the name of one among the
  /// system's, such as "DejaVuSansMono". Empty: a sans-serif font of the system.
  std::string font{};
  /// Pixels between the text and each side of its block.
  std::int64_t padding = 0;
};

/// The block of a text, in pixels.
struct TextSize {
  std::int64_t width = 0;
  std::int64_t height = 0;
  /// From the top down to the line that the first row of letters stands on.
  std::int64_t baseline = 0;
};

/// Throws InvalidArgument unless `text` is UTF-8, and IoError if the font cannot be read.
PIXLOOM_API TextSize text_size(std::string_view text, const TextStyle& style = {});

struct MaskStyle {
  Rgba color{0, 255, 0, 128};
  /// The colour goes where the mask is above this. Empty: each value weighs the colour's alpha
  /// instead, from 0 to the white of its type.
  std::optional<double> threshold = 0.5;
};

/// What to draw on one image, in order: each element goes over those before it. Copies are cheap
/// and independent. Threads may share one that none of them changes.
class PIXLOOM_API Drawing {
 public:
  /// The outline lies inside the box.
  Drawing& box(const Box& box, BoxFormat box_format, const ShapeStyle& style = {});
  /// `angle` is in degrees, clockwise, as that of `cv::RotatedRect`.
  Drawing& rotated_box(Point center, double width, double height, double angle,
                       const ShapeStyle& style = {});
  /// Ends and corners are round.
  Drawing& line(Point start, Point end, const ShapeStyle& style = {});
  /// `head` is the length of the two strokes at `end`. Empty: a tenth of the arrow's.
  Drawing& arrow(Point start, Point end, const ShapeStyle& style = {},
                 std::optional<double> head = {});
  Drawing& polyline(const std::vector<Point>& points, const ShapeStyle& style = {});
  /// The fill follows the even-odd rule.
  Drawing& polygon(const std::vector<Point>& points, const ShapeStyle& style = {});
  Drawing& circle(Point center, double radius, const ShapeStyle& style = {});
  /// A filled circle.
  Drawing& point(Point center, Rgba color = {0, 255, 0}, double radius = 2);
  /// `corner` is the top-left pixel of the block that `text_size` measures. A line feed starts a
  /// new line. Throws as `text_size` does.
  Drawing& text(std::string_view text, Point corner, const TextStyle& style = {});
  /// `mask` is one channel of any dtype, which covers the image from its top-left pixel on. One on
  /// the host is copied; one on a GPU is read by each call of `draw`.
  Drawing& mask(const Tensor& mask, const MaskStyle& style = {});
  /// The same, stretched over `box` by taking the nearest value.
  Drawing& mask(const Tensor& mask, const Box& box, BoxFormat box_format,
                const MaskStyle& style = {});
  /// Shows in `box` the mean of a window of `size`, from 1 to 255, as `box_blur` gives it for the
  /// image without any drawing.
  Drawing& blur(const Box& box, BoxFormat box_format, std::int64_t size);

  /// How many elements were added.
  std::int64_t size() const;
  void clear() { content_.reset(); }

  // For the library's own use.
  const ops::drawing::Content& internal() const;

 private:
  ops::drawing::Content& add_element();

  std::shared_ptr<ops::drawing::Content> content_;
};

namespace ops::drawing {
// For the library's own use. One tensor gives a batch whose only item is the result.
PIXLOOM_API Batch draw_all(const Images& images, std::span<const Drawing> drawings, const Run& run);
}  // namespace ops::drawing

/// Draws on a batch in one launch. There is one drawing for all images, or one for each. `run.out`
/// may be `images` itself: then nothing is copied.
template <class Input = std::vector<Tensor>>
Result<Input> draw(const Input& images, std::span<const Drawing> drawings, const Run& run = {}) {
  if constexpr (SingleInput<Input>) {
    return ops::drawing::draw_all(images, drawings, run)[0];
  } else {
    return ops::drawing::draw_all(images, drawings, run);
  }
}
template <class Input = std::vector<Tensor>>
Result<Input> draw(const Input& images, const Drawing& drawing, const Run& run = {}) {
  return draw(images, std::span(&drawing, 1), run);
}

// The steps below take their arguments from the host or from the device, such as a detector's
// results. They have a palette: `colors` is (3), (4), (P, 3) or (P, 4), from 0 to 255, and by
// default 20 distinct colours. An index past its end starts again from the first.

/// Draws K boxes on each image, as `Drawing::box` does.
struct DrawBoxes {
  /// (K, 4) for all images, or (N, K, 4).
  Numbers boxes{};
  /// Required.
  std::optional<BoxFormat> box_format{};
  /// How many of the K are drawn: one number, or (N). Empty: all.
  Numbers count{};
  Numbers colors{};
  /// The index of each box's colour: (K) or (N, K). A negative one leaves the box out. Empty: its
  /// place among the K.
  Numbers classes{};
  std::int64_t thickness = 2;
  /// Fills each box with its colour: from 0, not at all, to 1.
  double fill_opacity = 0;
};

/// Draws K filled circles on each image. The arguments are those of `DrawBoxes`.
struct DrawPoints {
  /// x and y: (K, 2) for all images, or (N, K, 2).
  Numbers points{};
  Numbers count{};
  Numbers colors{};
  Numbers classes{};
  double radius = 2;
  bool antialias = true;
};

/// Blends each pixel with the colour of its label.
struct DrawMasks {
  /// One channel of integers: one picture for all images, or one for each. One of another size is
  /// stretched over its image. Negative labels leave their pixels as they are.
  Images labels{};
  Numbers colors{};
  /// From 0 to 1. It weighs the colours' own alpha.
  double opacity = 0.5;
  /// One more label that leaves its pixels; -1 for none.
  std::int64_t background = 0;
};

/// Blurs K boxes of each image, as `Drawing::blur` does.
struct BlurBoxes {
  /// (K, 4) for all images, or (N, K, 4).
  Numbers boxes{};
  /// Required.
  std::optional<BoxFormat> box_format{};
  /// The side of the window, from 1 to 255: one number, (K) or (N, K).
  Numbers size{};
  /// How many of the K are blurred: one number, or (N). Empty: all.
  Numbers count{};
};

PIXLOOM_FUNCTION(DrawBoxes, draw_boxes)
PIXLOOM_FUNCTION(DrawPoints, draw_points)
PIXLOOM_FUNCTION(DrawMasks, draw_masks)
PIXLOOM_FUNCTION(BlurBoxes, blur_boxes)

}  // namespace pixloom
