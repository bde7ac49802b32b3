// The small pieces that the manual shows: wrapping, views, streams, DLPack and errors.

#include <iostream>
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
  try {
    px::crop(image, {.x = 600, .y = 0, .width = 50, .height = 50});
  } catch (const px::InvalidArgument& error) {
    std::cout << error.what() << '\n';  // crop: x + width = 650 exceeds the width 640 of image 0
    return true;
  }
  return false;
}

}  // namespace

int main() {
  const px::Tensor image = wrapping();
  const bool has_gpu = px::cuda_device_count() > 0;
  return views(image) && dlpack(image) && errors(image) && (!has_gpu || streams(image)) ? 0 : 1;
}
