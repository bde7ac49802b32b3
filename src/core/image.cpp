#include <pixloom/image.hpp>

#include "core/check.hpp"
#include "core/color.hpp"
#include "core/strided.hpp"

namespace pixloom {

using core::require;

namespace {

std::vector<Dims> plane_shapes(Color format, std::int64_t width, std::int64_t height) {
  name_of(format);
  require(width > 0 && height > 0, "Image: the size ", width, "x", height, " is empty");
  const Dims full{height, width};
  core::check_shape("Image", full, DType::uint8);
  const Dims half{core::ceil_div(height, 2), core::ceil_div(width, 2)};
  if (core::is_planar_yuv(format)) return {full, half, half};
  if (core::is_yuv420(format)) return {full, {half[0], half[1], 2}};
  if (core::is_yuv422(format)) {
    require(width % 2 == 0, "Image: ", format, " needs an even width, not ", width);
    return {{height, width, 2}};
  }
  return std::vector<Dims>(core::channels_of(format), full);
}

}  // namespace

Image::Image(Color format, std::vector<Tensor> planes, YuvMatrix matrix, YuvRange range)
    : format_(format), matrix_(matrix), range_(range), planes_(std::move(planes)) {
  name_of(matrix);
  name_of(range);
  require(!planes_.empty() && planes_[0].rank() >= 2, "Image: the first plane must be (H, W)");
  const std::vector<Dims> shapes = plane_shapes(format, width(), height());
  require(planes_.size() == shapes.size(), "Image: ", format, " has ", shapes.size(),
          " planes but ", planes_.size(), " were given");
  const DType element = core::is_yuv(format) ? core::yuv_dtype(format) : dtype();
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    Tensor& plane = planes_[i];
    const Dims& shape = shapes[i];
    // Decoders describe interleaved chroma as rows of elements, and a plane may have a C of 1.
    const bool alias = shape.size() == 3 ? i > 0 && plane.shape() == Dims{shape[0], shape[1] * 2}
                                         : plane.shape() == Dims{shape[0], shape[1], 1};
    require(plane.shape() == shape || alias, "Image: plane ", i, " of ", format, " at ", width(),
            "x", height(), " must be ", shape, ", not ", plane.shape());
    require(plane.dtype() == element, "Image: plane ", i, " is ", plane.dtype(), ", not ", element);
    require(plane.device() == device(), "Image: plane ", i, " is on ", plane.device(),
            " but plane 0 is on ", device());
    if (alias) plane = plane.reshape(shape);
  }
}

const Tensor& Image::first() const {
  require(!planes_.empty(), "this Image has no planes: it was moved from");
  return planes_[0];
}

Image Image::empty(Color format, std::int64_t width, std::int64_t height, const Allocation& how) {
  require(how.layout.empty(), "Image: the format decides the layout; do not give one");
  std::vector<Tensor> planes;
  for (const Dims& shape : plane_shapes(format, width, height)) {
    planes.push_back(Tensor::empty(shape, core::yuv_dtype(format), how));
  }
  return {format, std::move(planes)};
}

Image Image::to(Device device, const Stream& stream) const {
  Image moved = *this;
  for (Tensor& plane : moved.planes_) plane = plane.to(device, stream);
  return moved;
}

}  // namespace pixloom
