#pragma once

#include <pixloom/pipeline.hpp>

// Connected regions and edges.

namespace pixloom {

/// Gives each connected region of an image of integers a label. Each `Numbers` is one number, or
/// (N) with one for each image.
struct ConnectedComponents {
  /// 4 or 8 neighbours. With 6 the input is a volume, DHW, or a batch of them, NDHW.
  std::int64_t connectivity = 8;
  /// Whether neighbours join only if they are equal. If not, all but the background join.
  bool by_value = false;
  /// The value that belongs to no region. Empty, with `by_value`: there is none.
  Numbers background = 0;
  /// With either, values from `low` to `high` count as 1 and the others as 0.
  Numbers low{};
  Numbers high{};
  /// Regions of fewer pixels become background.
  Numbers min_area{};
  /// Bytes of the image's size, for all images or for each. `min_area` spares a region that has a
  /// pixel where this is not 0.
  Images keep{};
  /// The rows of `stats` and `centroids`. With 0 these are not made.
  std::int64_t max_count = 0;
  /// Whether the labels count up from 0, leaving out `background_label`, in raster order of each
  /// region's first pixel. If not, a label is that pixel's index; in place of `background_label`
  /// it is the number of pixels.
  bool sequential = true;
  Numbers background_label = 0;
  /// Whether a region that `min_area` removes keeps its number, and its place in `count` and
  /// `stats`.
  bool count_removed = false;
};

/// `Labels` is a Tensor, or for a list a Batch. The other members have a leading N for a batch or a
/// list. As `Run::out` they come in this order, a list's labels one by one, and may be uint32 in
/// place of int32.
template <class Labels = Tensor>
struct Components {
  /// int32, with the input's shape.
  Labels labels;
  /// int32: the regions, which may be more than `max_count`. The background is none.
  Tensor count;
  /// int32 (max_count, 7): label, x, y, width, height, area, mark. For volumes (max_count, 9):
  /// label, x, y, z, width, height, depth, voxels, mark. The mark is 1 if the region was removed, 2
  /// if it touches `keep`, else 0. Rows past `count` are 0.
  Tensor stats;
  /// float64 (max_count, 2) or (max_count, 3): the mean x, y and z. Rows past `count` are 0.
  Tensor centroids;

  /// Views of `stats`.
  Tensor boxes() const { return stats.slice(stats.rank() - 1, 1, stats.shape().back() - 3); }
  Tensor areas() const { return stats.select(-1, -2); }
};

namespace detail {
// For the library's own use.
PIXLOOM_API Components<Batch> connected_components(const Images& images,
                                                   const ConnectedComponents& how, const Run& run);
}  // namespace detail

/// An image or volume has fewer than 2^31 pixels, with its width rounded up to a multiple of 32.
/// This is no step of a pipeline.
template <class Input = std::vector<Tensor>>
Components<Result<Input>> connected_components(const Input& images,
                                               const ConnectedComponents& how = {},
                                               const Run& run = {}) {
  Components<Batch> all = detail::connected_components(images, how, run);
  if constexpr (SingleInput<Input>) {
    return {all.labels[0], all.count, all.stats, all.centroids};
  } else {
    return all;
  }
}

/// The edges that `cv::Canny` finds in uint8, as one channel of 0 and 255. Of several channels,
/// the steepest counts at each pixel.
struct Canny {
  /// An edge has gradients above `low` throughout, and above `high` somewhere. Each is one number
  /// or (N), and they may come in either order.
  Numbers low{};
  Numbers high{};
  /// Of the Sobel filter: 3, 5 or 7.
  std::int64_t size = 3;
  /// Whether a gradient is measured by its length, not by `|dx| + |dy|`.
  bool l2_gradient = false;
};

PIXLOOM_FUNCTION(Canny, canny)

}  // namespace pixloom
