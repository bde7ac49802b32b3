// From a video decoder's pitched NV12 surface to a detector's input, and from its boxes back to the
// frame.

#include <algorithm>
#include <cmath>
#include <iostream>
#include <pixloom/pixloom.hpp>

namespace px = pixloom;

namespace {

constexpr std::int64_t pitch = 2048;
constexpr std::int64_t luma_rows = 1088;  // decoders round the height up too
constexpr px::Rect object{.x = 600, .y = 300, .width = 450, .height = 240};

// Stands in for the decoder: a white object in a black frame of 1920x1080.
px::Tensor decode(px::Device device) {
  const px::Tensor surface = px::Tensor::empty({luma_rows * 3 / 2, pitch});
  auto* bytes = static_cast<std::uint8_t*>(surface.data());
  std::fill_n(std::fill_n(bytes, luma_rows * pitch, 16), luma_rows / 2 * pitch, 128);
  for (std::int64_t y = object.y; y < object.y + object.height; ++y) {
    std::fill_n(bytes + y * pitch + object.x, object.width, 235);
  }
  return surface.to(device);
}

// Stands in for the detector: the corners of what is bright.
px::Box detect(const px::Tensor& input) {
  const px::Tensor red = input[0][0].to(px::Device::cpu());
  const auto* value = static_cast<const float*>(red.data());
  px::Box box{HUGE_VAL, HUGE_VAL, 0, 0};
  for (int y = 0; y < red.height(); ++y) {
    for (int x = 0; x < red.width(); ++x) {
      if (*value++ < 0.9F) continue;
      box = {std::fmin(box[0], x), std::fmin(box[1], y), std::fmax(box[2], x + 1), y + 1.0};
    }
  }
  return box;
}

}  // namespace

int main() {
  const px::Device device = px::Device::parse("auto");
  const px::Tensor surface = decode(device);
  void* luma = surface.data();
  void* chroma = surface[luma_rows].data();
  const px::Tensor engine_input =
      px::Tensor::empty({1, 3, 640, 640}, px::DType::float32, {.layout = "NCHW", .device = device});

  const px::Image frame(px::Color::nv12,
                        {px::wrap(luma, {.shape = {1080, 1920}, .pitch = pitch}),
                         px::wrap(chroma, {.shape = {540, 1920}, .pitch = pitch})},
                        px::YuvMatrix::bt709);
  const auto prepare = px::presets::yolo().to_layout("NCHW");
  prepare(frame, {.out = engine_input});

  const px::Box found = detect(engine_input);
  const px::Box box = prepare.geometry(1920, 1080).to_input(found, px::BoxFormat::xyxy);

  std::cout << "found (" << box[0] << ", " << box[1] << ") to (" << box[2] << ", " << box[3]
            << ") on " << device.str() << '\n';
  const px::Box drawn{object.x, object.y, object.x + object.width, object.y + object.height};
  return std::ranges::equal(box, drawn, [](double a, double b) { return std::abs(a - b) < 0.5; })
             ? 0
             : 1;
}
