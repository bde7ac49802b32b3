#pragma once

#include <pixloom/pipeline.hpp>

// What follows a detector or a segmenter: choosing boxes, and outlining masks. docs/detection.md
// has the details.

namespace pixloom {

/// The most boxes in one list.
inline constexpr std::int64_t max_boxes = 1 << 22;

/// Boxes are (K, 4) with scores (K), or N lists of them: (N, K, 4) and (N, K).
struct Nms {
  /// Required.
  std::optional<BoxFormat> box_format{};
  /// From 0 to 1. Boxes compete if their intersection over their union is more than this.
  double iou = 0.5;
  /// Of the scores' shape. Only boxes of one class compete.
  Tensor classes{};
  /// Integers (N): only so many boxes of each list count.
  Tensor count{};
  /// Boxes with a lower score, or with NaN, are left out.
  std::optional<double> min_score{};
  /// The most boxes that are kept of each list.
  std::optional<std::int64_t> max_count{};
};

struct KeptBoxes {
  /// int64 (N, `max_count` or else K), best first, then -1.
  Tensor indices;
  /// int32 (N).
  Tensor count;
};

/// Greedy non-maximum suppression of one list, equal to torchvision's: the int64 indices of the
/// boxes kept, best first. It waits for the GPU, to learn their number. `run.out` must have room
/// for exactly the least of K and `max_count`; the result is its start.
PIXLOOM_API Tensor nms(const Tensor& boxes, const Tensor& scores, const Nms& how,
                       const Run& run = {});

/// The same for one list or N, without waiting. For one list the results have no N.
PIXLOOM_API KeptBoxes nms_padded(const Tensor& boxes, const Tensor& scores, const Nms& how,
                                 const Run& run = {});

/// Suppression that is not greedy: uint8 of the scores' shape, 1 for each box that competes with
/// none of a higher score, nor of the same score and a larger area. It takes no `max_count`.
PIXLOOM_API Tensor dominant_boxes(const Tensor& boxes, const Tensor& scores, const Nms& how,
                                  const Run& run = {});

/// Points are x, y: one set (P, 2), N sets (N, P, 2), or (P, 2) that `offsets` cuts into N sets.
struct MinAreaRect {
  /// Integers (N): only so many points of each set count.
  Tensor count{};
  /// Integers (N + 1): set `i` runs from `offsets[i]` up to `offsets[i + 1]`.
  Tensor offsets{};
};

/// float32. For one set there is no N.
struct RotatedRects {
  /// (N, 5): the centre's x and y, width, height, and the angle in degrees, above -45 and up to 45,
  /// by which the width is turned from x toward y.
  Tensor rects;
  /// (N, 4, 2): bottom left, top left, top right, bottom right, as from cv::boxPoints.
  Tensor corners;
};

/// The rectangle of least area around each set. Points that are not finite are left out, and an
/// empty set gives zeros.
PIXLOOM_API RotatedRects min_area_rect(const Tensor& points, const MinAreaRect& how = {},
                                       const Run& run = {});

/// Which contours are found and how they nest, as OpenCV's RETR_ modes.
enum class PIXLOOM_API ContourMode : std::uint8_t { external, list, ccomp, tree };

struct FindContours {
  ContourMode mode = ContourMode::tree;
  /// Keeps only the ends of straight runs, as CHAIN_APPROX_SIMPLE.
  bool simplify = true;
};

/// The C contours of all images, one image after another. All are int32, on the CPU.
struct Contours {
  /// (P, 2): x, y.
  Tensor points;
  /// (C + 1): contour `i` has the points from `offsets[i]` up to `offsets[i + 1]`.
  Tensor offsets;
  /// (C, 4): the next and the previous contour at its level, its first child and its parent, or -1.
  Tensor hierarchy;
  /// (C): the index of its image.
  Tensor image;
};

/// The borders of what is not zero in uint8 images of one channel, equal to cv::findContours. It
/// runs on the CPU only: images on a GPU are downloaded. It takes no `run.out`.
PIXLOOM_API Contours find_contours(const Images& images, const FindContours& how = {},
                                   const Run& run = {});

}  // namespace pixloom
