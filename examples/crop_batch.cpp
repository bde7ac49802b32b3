// Crops and resizes images of different sizes into one tensor, in one pass.

#include <algorithm>
#include <iostream>
#include <pixloom/pixloom.hpp>

namespace px = pixloom;

namespace {

// A white square on black.
px::Tensor draw(std::int64_t width, std::int64_t height) {
  const px::Tensor square = px::Tensor::empty({300, 300, 3});
  std::fill_n(static_cast<std::uint8_t*>(square.data()), square.size(), 255);
  return px::pad_to(square, {.width = width, .height = height, .anchor = px::Anchor::center});
}

}  // namespace

int main() {
  const std::vector<px::Tensor> images{draw(640, 480), draw(500, 375), draw(333, 500)};

  const auto prepare = px::Pipeline{}
                           .center_crop({.width = 300, .height = 300})
                           .resize({.width = 128, .height = 128, .like = px::Like::pillow});
  const px::Run run{.device = px::Device::parse("auto")};
  const px::Tensor batch = prepare(images, run).tensor();  // 3x128x128x3, NHWC
  std::cout << prepare.explain(images, run) << batch.str() << '\n';

  // Only the squares are left.
  const px::Tensor host = batch.to(px::Device::cpu());
  const auto* first = static_cast<const std::uint8_t*>(host.data());
  return std::count(first, first + host.size(), 255) == 3 * 128 * 128 * 3 ? 0 : 1;
}
