// The small pieces that the manual shows: wrapping, views, streams, DLPack, errors, files,
// drawing and the viewer. It works in a temporary folder, and opens no window.

#include <cstdlib>
#include <filesystem>
#include <pixloom/dlpack.hpp>
#include <pixloom/pixloom.hpp>

namespace px = pixloom;

namespace {

px::Tensor wrapping() {
  const auto buffer = std::make_shared<std::vector<std::uint8_t>>(480 * 2048);
  px::Tensor image = px::wrap(buffer->data(), {.shape = {480, 640, 3},
                                               .pitch = 2048,
                                               .color = px::Color::bgr,
                                               .buffer_size = std::ssize(*buffer),
                                               .owner = buffer});
  return image;
}

bool views(const px::Tensor& image) {
  // The image is (480, 640, 3) with the strides (2048, 3, 1).
  const px::Tensor part = image.region({.x = 3, .y = 7, .width = 101, .height = 50});
  const px::Tensor planes = part.permute("CHW");  // strides (1, 2048, 3): nothing has moved
  const px::Tensor dense = planes.packed();       // strides (5050, 101, 1): a copy
  return planes.strides() == px::Dims{1, 2048, 3} && dense.strides() == px::Dims{5050, 101, 1};
}

bool streams(const px::Tensor& image) {
  const px::Stream first = px::Stream::create();
  const px::Stream second = px::Stream::create();
  const px::Tensor there = image.to(px::Device::cuda(), first);
  const px::Tensor small = px::resize(there, {.width = 320}, {.stream = second});  // waits
  const px::Tensor back = small.to(px::Device::cpu());  // waits, and is complete on return
  return back.height() == 240;
}

bool dlpack(const px::Tensor& image) {
  DLManagedTensorVersioned* managed = px::to_dlpack_versioned(image);
  const px::Tensor again = px::from_dlpack(managed, {.layout = "HWC"});  // takes it over
  return again.address() == image.address();
}

bool errors(const px::Tensor& image) {
  std::string message;
  try {
    px::crop(image, {.x = 600, .y = 0, .width = 50, .height = 50});
  } catch (const px::InvalidArgument& error) {
    message = error.what();  // crop: x + width = 650 exceeds the width 640 of image 0
  }
  return message == "crop: x + width = 650 exceeds the width 640 of image 0";
}

bool files() {
  px::Tensor photo = px::load("cat.jpg");                   // RGB, uint8, HWC, upright
  px::Tensor depth = px::load("depth.png", {.color = {}});  // the file's channels and depth
  px::save("cat.png", photo);
  std::vector<std::uint8_t> bytes = px::encode(photo, "jpeg", {.quality = 90});
  px::Tensor again = px::decode(bytes);
  return again.shape() == photo.shape() && depth.dtype() == px::DType::uint16;
}

bool loading(const std::vector<std::filesystem::path>& paths, px::Device device) {
  px::Loader loader(paths, px::presets::imagenet(), {.batch_size = 256, .device = device});
  px::NpyWriter writer("batch.npy");
  for (const px::Loaded& batch : loader) writer.append(batch.images.tensor());
  writer.finish();
  return px::load("batch.npy", {.color = {}}).shape() == px::Dims{std::ssize(paths), 3, 224, 224};
}

bool drawing(const px::Tensor& frame) {
  px::Drawing overlay;
  overlay.box({20, 30, 60, 70}, px::BoxFormat::xywh, {.color = px::Rgba{255, 0, 0}, .thickness = 3})
      .circle({50, 65}, 10, {.fill = px::Rgba{255, 255, 0, 128}});
  px::draw(frame, overlay, {.out = frame});
  return *static_cast<const std::uint8_t*>(frame[30][20][2].data()) == 255;  // the red of BGR
}

void viewing(const px::Tensor& photo) {
  px::show(photo);
  px::show({photo, px::invert(photo)}, {.title = "before and after"});
}

}  // namespace

int main() {
  std::string folder = std::filesystem::temp_directory_path() / "pixloom-tour-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return 1;
  std::filesystem::current_path(folder);
  setenv("TMPDIR", folder.c_str(), 1);
  unsetenv("DISPLAY");
  unsetenv("WAYLAND_DISPLAY");

  const px::Tensor image = wrapping();
  px::save("cat.jpg", image);
  px::save("depth.png", px::cast(image, px::DType::uint16));
  viewing(image);
  const px::Device device = px::Device::parse("auto");
  const bool right = views(image) && dlpack(image) && errors(image) &&
                     (device.is_cpu() || streams(image)) && files() &&
                     loading({"cat.jpg", "cat.png"}, device) && drawing(image);
  std::filesystem::remove_all(folder);
  return right ? 0 : 1;
}
