#include "pipeline/picture.hpp"

#include "core/check.hpp"
#include "core/color.hpp"
#include "core/storage.hpp"

namespace pixloom::pipeline {
namespace {

using core::require;
using fused::Plane;
using fused::Source;
using std::int64_t;

// The last two or three dimensions of a tensor.
struct Frame {
  int row;
  int column;
  int channel;  // -1 if there is none

  Frame(int rank, Order order)
      : row(rank - (order == Order::hwc ? 3 : 2)),
        column(row + 1),
        channel(order == Order::hw    ? -1
                : order == Order::hwc ? rank - 1
                                      : rank - 3) {}
};

Size checked_size(const char* op, int64_t width, int64_t height, int64_t image) {
  require(width > 0 && height > 0 && width <= max_side && height <= max_side, op, ": image ", image,
          " is ", width, "x", height, " but each side must be between 1 and ", max_side);
  return {static_cast<int>(width), static_cast<int>(height)};
}

Source in_yuv_order(Color format, const Plane& luma, const Plane& first, const Plane& second) {
  return core::is_v_first(format) ? Source{{luma, second, first}} : Source{{luma, first, second}};
}

// Y, U and V from planes of interleaved bytes: luma and chroma, or for 4:2:2 the even and odd ones.
Source interleaved_yuv(Color format, const Plane& first, const Plane& second, int64_t next_byte) {
  const Plane& luma = format == Color::uyvy ? second : first;
  const Plane& chroma = format == Color::uyvy ? first : second;
  const Plane lower{chroma.data, chroma.row,
                    core::is_yuv422(format) ? 2 * chroma.column : chroma.column};
  const Plane upper{lower.data + next_byte, lower.row, lower.column};
  return in_yuv_order(format, luma, lower, upper);
}

Picture read_tensor(const char* op, const Tensor& tensor, int64_t image) {
  const core::TensorData& data = tensor.internal();
  const bool batched = data.layout.starts_with('N');
  const std::string_view labels = std::string_view(data.layout).substr(batched ? 1 : 0);
  require(labels == "HWC" || labels == "CHW" || labels == "HW", op, ": image ", image,
          " has the shape ", data.shape, " and the layout \"", data.layout,
          "\", but must be HW, HWC, CHW, NHW, NHWC or NCHW");
  const Order order = labels == "HWC" ? Order::hwc : labels == "CHW" ? Order::chw : Order::hw;
  const Frame frame(static_cast<int>(data.shape.size()), order);
  const int64_t channels = frame.channel < 0 ? 1 : data.shape[frame.channel];
  require(channels >= 1 && channels <= pixel::max_channels, op, ": image ", image, " has ",
          channels, " channels but 1 to 4 are allowed; if the shape ", data.shape, " is not ",
          data.layout, ", give its layout");
  const Size size = checked_size(op, data.shape[frame.column], data.shape[frame.row], image);
  return {.format = {data.dtype, static_cast<int>(channels), order, data.color},
          .size = size,
          .source = source_of(target_of(tensor, order), static_cast<int>(channels)),
          .device = data.storage->location().device,
          .count = batched ? std::optional(data.shape[0]) : std::nullopt,
          .step = batched ? data.strides[0] : 0};
}

Picture read_image(const char* op, const Image& picture, int64_t image) {
  const Color format = picture.format();
  const std::vector<Tensor>& planes = picture.planes();
  require(!planes.empty(), "this Image has no planes: it was moved from");
  Source source;
  for (std::size_t i = 0; i < planes.size(); ++i) {
    const Dims& strides = planes[i].strides();
    source.planes[i] = {static_cast<const std::uint8_t*>(planes[i].address()), strides[0],
                        strides[1]};
  }
  const Plane first = source.planes[0];
  if (core::is_yuv422(format)) {
    const Plane second{first.data + planes[0].strides()[2], first.row, first.column};
    source = interleaved_yuv(format, first, second, first.column);
  } else if (core::is_planar_yuv(format)) {
    source = in_yuv_order(format, first, source.planes[1], source.planes[2]);
  } else if (core::is_yuv420(format)) {
    source = interleaved_yuv(format, first, source.planes[1], planes[1].strides()[2]);
  }
  return {.format = {picture.dtype(), core::channels_of(format), Order::hwc, format,
                     core::has_matrix(format), picture.matrix(), picture.range()},
          .size = checked_size(op, picture.width(), picture.height(), image),
          .source = source,
          .device = picture.device()};
}

}  // namespace

Picture read_picture(const char* op, const Images::Item& item, int64_t image) {
  const Tensor* tensor = std::get_if<Tensor>(&item);
  return tensor != nullptr ? read_tensor(op, *tensor, image)
                           : read_image(op, std::get<Image>(item), image);
}

std::span<const Tensor> tensors_of(const Images::Item& item) {
  if (const Tensor* tensor = std::get_if<Tensor>(&item)) return {tensor, 1};
  return std::get<Image>(item).planes();
}

Source unpack_yuv(Color format, const Source& tensor, Size size) {
  const Plane& bytes = tensor.planes[0];
  if (core::is_yuv422(format))
    return interleaved_yuv(format, bytes, tensor.planes[1], bytes.column);
  const int height = size.height / 3 * 2;
  const std::uint8_t* chroma = bytes.at(0, height);
  if (!core::is_planar_yuv(format)) {
    return interleaved_yuv(format, bytes, {chroma, bytes.row, 2 * bytes.column}, bytes.column);
  }
  const Plane first{chroma, bytes.row / 2, bytes.column};
  return in_yuv_order(format, bytes, first, {first.at(0, height / 2), first.row, first.column});
}

Dims shape_of(const Format& format, Size size, std::optional<int64_t> count) {
  Dims shape;
  shape.reserve(4);
  if (count) shape.push_back(*count);
  if (format.order == Order::chw) shape.push_back(format.channels);
  shape.insert(shape.end(), {size.height, size.width});
  if (format.order == Order::hwc) shape.push_back(format.channels);
  return shape;
}

std::string layout_of(const Format& format, bool batched) {
  const char* labels = format.order == Order::hwc   ? "NHWC"
                       : format.order == Order::chw ? "NCHW"
                                                    : "NHW";
  return labels + (batched ? 0 : 1);
}

fused::Target target_of(const Tensor& tensor, Order order) {
  const core::TensorData& data = tensor.internal();
  const Frame frame(static_cast<int>(data.shape.size()), order);
  return {reinterpret_cast<std::uint8_t*>(data.first), data.strides[frame.row],
          data.strides[frame.column],
          frame.channel < 0 ? size_of(data.dtype) : data.strides[frame.channel]};
}

Source source_of(const fused::Target& target, int channels) {
  Source source;
  for (int c = 0; c < channels; ++c) {
    source.planes[c] = {target.data + c * target.channel, target.row, target.column};
  }
  return source;
}

}  // namespace pixloom::pipeline
