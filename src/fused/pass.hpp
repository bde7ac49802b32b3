#pragma once

#include "pixel/border.hpp"
#include "pixel/color.hpp"
#include "pixel/program.hpp"
#include "pixel/taps.hpp"

// One pass over the pixels, as plain data for the host and the device:
//
//   source -> YUV decoding -> `before` -> view, with a border -> sampler -> `after`
//          -> placement, with a fill -> target
//
// A Pass holds what a batch shares and a Job what belongs to one image. evaluate.hpp defines what
// they mean.

namespace pixloom::fused {

using pixel::Channels;
using pixel::max_channels;
using pixel::Pixel;
using pixel::Window;

/// The arithmetic that combines inputs. Each sums along x, then along y.
enum class Sampler : std::uint8_t {
  none,
  linear,          ///< bytes, two taps, OpenCV's staged truncation; also nearest
  polynomial,      ///< bytes, 11-bit weights, one rounding at the end
  block,           ///< bytes, the mean of whole cells
  antialias,       ///< bytes, 22-bit weights, a byte between the axes
  antialias_tall,  ///< the same with y first, as Pillow does for very tall images
  real,            ///< float sums of any dtype
  real_tall,       ///< the same with y first, for Pillow's very tall images of integers
  warp,            ///< no tables: each output has its own place among the inputs
};
inline constexpr int sampler_count = 9;

PIXLOOM_HD constexpr bool is_tall(Sampler sampler) {
  return sampler == Sampler::antialias_tall || sampler == Sampler::real_tall;
}

/// How a warp finds each output's place among the inputs.
enum class Mapping : std::uint8_t {
  whole,  ///< by whole pixels: shifts, mirrors and quarter turns
  affine,
  perspective,
  map,
};

struct Warp;

struct Pass {
  DType source_type = DType::uint8;
  /// After decoding.
  int source_channels = 0;
  /// Whether the source's channels are Y, U and V, with U and V at half the width.
  bool is_yuv = false;
  /// 1 if they are at half the height too.
  int chroma_shift = 0;
  pixel::YuvWeights yuv{};
  /// Whether decoding stops at each pixel's Y, U and V. Only then may they be uint16.
  bool keeps_yuv = false;

  pixel::Program before{};
  Border border = Border::constant;
  /// Whether a view can show its border at all.
  bool has_border = false;
  /// In the values that `before` gives.
  Pixel border_fill{};

  DType sample_type = DType::uint8;
  int sample_channels = 0;
  bool resizes = false;
  Filter filter = Filter::linear;
  Like like = Like::opencv;
  /// Whether an axis that does not shrink takes `grow_filter` instead.
  bool has_grow_filter = false;
  Filter grow_filter = Filter::linear;
  /// Whether the filters that can do so widen when shrinking.
  bool antialias = true;
  /// Whether Pillow takes the last of 2 or 4 channels as alpha.
  bool has_alpha = true;

  bool warps = false;
  Mapping mapping = Mapping::whole;
  /// Whether a place outside the inputs gives the fill, whatever the border.
  bool warp_clips = false;
  /// What a warp finds outside its inputs. The fill is in the sample type.
  Border warp_border = Border::constant;
  Pixel warp_fill{};
  /// For each image of the call, or with a step of 0 for all. Set by each call.
  const Warp* warp = nullptr;
  int warp_step = 0;

  pixel::Program after{};
  /// `after` again, if it starts from bytes.
  pixel::Shortcut shortcut{};
  /// In the values that `after` gives.
  Pixel fill{};
  DType target_type = DType::uint8;
  int target_channels = 0;

  /// Whether the sampler reads the source's own values, or their RGB, as the tuned kernels need.
  PIXLOOM_HD bool samples_source() const { return before.count == 0 && !has_border && !keeps_yuv; }
};

/// The memory of one channel. Strides are in bytes.
struct Plane {
  const std::uint8_t* data = nullptr;
  std::int64_t row = 0;
  std::int64_t column = 0;

  PIXLOOM_HD const std::uint8_t* at(int x, int y) const { return data + y * row + x * column; }
};

struct Source {
  Plane planes[max_channels];

  /// Whether `channels` elements of `size` bytes lie pixel by pixel in each row, without gaps.
  bool is_interleaved(int channels, int size) const {
    for (int c = 0; c < channels; ++c) {
      const Plane& plane = planes[c];
      if (plane.data != planes[0].data + std::int64_t{c} * size || plane.row != planes[0].row ||
          plane.column != std::int64_t{channels} * size) {
        return false;
      }
    }
    return true;
  }
};

struct Target {
  std::uint8_t* data = nullptr;
  std::int64_t row = 0;
  std::int64_t column = 0;
  std::int64_t channel = 0;

  PIXLOOM_HD std::uint8_t* at(int x, int y) const { return data + y * row + x * column; }
};

struct Axis {
  /// From the sampler's `table.in` inputs to the source. A kernel may read all that it holds.
  Window view;
  /// From the target's `size` positions to the sampler's `table.out` outputs.
  Window place;
  int size = 0;
  pixel::Table table;
  /// The table's stride and words, in the memory of the device that runs the job. Set by it.
  int stride = 0;
  const int* words = nullptr;

  PIXLOOM_HD const int* entry(int d) const { return words + static_cast<std::int64_t>(d) * stride; }
};

struct Job {
  Source source;
  Target target;
  Axis x;
  Axis y;
  Sampler sampler = Sampler::none;
  /// Whether the last channel is an alpha that weighs the others, as in Pillow.
  bool premultiplies = false;
  /// Whether `Sampler::real` rounds to the sample type between the axes, as Pillow does.
  bool rounds_between = false;
  /// Its place among the call's images.
  int image = 0;

  /// Moves on by `count` images of a uniform batch, which lie the steps apart.
  PIXLOOM_HD void advance(std::int64_t count, std::int64_t source_step, std::int64_t target_step) {
    image += static_cast<int>(count);
    PIXLOOM_UNROLL
    for (Plane& plane : source.planes) {
      if (plane.data != nullptr) plane.data += count * source_step;
    }
    target.data += count * target_step;
  }
};

/// N rows of four numbers.
struct Boxes {
  const std::uint8_t* data = nullptr;
  std::int64_t row = 0;
  std::int64_t column = 0;
  DType dtype = DType::float32;
  BoxFormat format = BoxFormat::xywh;
};

}  // namespace pixloom::fused
