#pragma once

#include <pixloom/tensor.hpp>

namespace pixloom {

/// One picture whose planes may lie apart, such as a video decoder's surface.
///
/// | format             | planes                                                               |
/// |--------------------|----------------------------------------------------------------------|
/// | nv12, nv21, p010   | luma (H, W); chroma (H/2, W/2, 2) or (H/2, W)                        |
/// | i420, yv12         | luma (H, W); U and V, or for yv12 V and U, each (H/2, W/2)           |
/// | yuyv, uyvy, yvyu   | (H, W, 2), with an even W                                            |
/// | rgb, yuv, hsv...   | one (H, W) for each channel, in the format's order                   |
///
/// Halves round up. The planes of the first three rows are uint8, but p010's are uint16 with the
/// value in the high bits. `matrix` and `range` also go with yuv and ycrcb.
class PIXLOOM_API Image {
 public:
  Image(Color format, std::vector<Tensor> planes, YuvMatrix matrix = YuvMatrix::bt601,
        YuvRange range = YuvRange::limited);
  /// Allocates each plane without initialising it.
  static Image empty(Color format, std::int64_t width, std::int64_t height,
                     const Allocation& how = {});

  Color format() const { return format_; }
  YuvMatrix matrix() const { return matrix_; }
  YuvRange range() const { return range_; }
  const std::vector<Tensor>& planes() const { return planes_; }
  std::int64_t width() const { return first().shape()[1]; }
  std::int64_t height() const { return first().shape()[0]; }
  DType dtype() const { return first().dtype(); }
  Device device() const { return first().device(); }

  /// This image if it is on `device`, else a copy there.
  Image to(Device device, const Stream& stream = {}) const;

 private:
  /// Throws if the image was moved from.
  const Tensor& first() const;

  Color format_;
  YuvMatrix matrix_;
  YuvRange range_;
  std::vector<Tensor> planes_;
};

}  // namespace pixloom
