#pragma once

#include <pixloom/steps.hpp>
#include <span>

#include "fused/pass.hpp"
#include "pipeline/motion.hpp"

// The planner. Where passes are cut and what they do to values depends only on the kind of input,
// so that is worked out once (`plan`). Sizes then only decide a few integers for each image
// (`lay_out`), and a batch of mixed sizes shares its passes.

namespace pixloom::pipeline {

/// The order of one picture's dimensions.
enum class Order : std::uint8_t { hw, hwc, chw };

/// Everything about a picture but its size and memory.
struct Format {
  DType dtype = DType::uint8;
  int channels = 0;
  Order order = Order::hwc;
  std::optional<Color> color{};
  /// Whether the picture is an Image in a YUV format, not a tensor that holds one.
  bool is_yuv_image = false;
  YuvMatrix matrix = YuvMatrix::bt601;
  YuvRange range = YuvRange::limited;
  /// Whether a tensor that holds I420 has gaps between its rows.
  bool is_pitched = false;

  bool operator==(const Format&) const = default;
};

struct Recipe {
  struct Stage {
    fused::Pass pass;
    /// It runs the steps from the previous stage's end up to this one.
    int end = 0;
    /// The steps from this one on frame the sampler's output, the earlier ones its input.
    int first_placed = 0;
    /// The YUV format that a tensor read by this pass holds.
    std::optional<Color> packed_yuv{};
    /// Set if the pass resizes boxes.
    std::optional<BoxFormat> box_format{};
  };

  Format input;
  Format output;
  /// Whether a single picture's result gets a leading N.
  bool adds_batch = false;
  std::vector<Stage> stages;
};

/// Throws if a step does not fit the format. `image` numbers the picture in messages.
Recipe plan(std::span<const Step> steps, const Format& input, std::int64_t image);

/// Sets the windows, sizes and sampler of `job`, for stage `index` on a picture of `size`.
void lay_out(std::span<const Step> steps, const Recipe& recipe, std::size_t index, Size size,
             std::int64_t image, fused::Job& job);

}  // namespace pixloom::pipeline
