// What the random cases are too small for: the CPU's reading of rows where they lie, its tiles and
// bands, and its streamed stores.

#include <sys/mman.h>
#include <unistd.h>

#include "support/support.hpp"

namespace pixloom::test {
namespace {

void expect_reference_on_each_target(const Pipeline& pipeline, const Tensor& image) {
  set_simd_target("reference");
  const Tensor expected = pipeline(image);
  for (const std::string& target : simd_targets()) {
    if (target == "reference") continue;
    set_simd_target(target);
    EXPECT_TRUE(same(pipeline(image), expected)) << target << ", " << image.str() << "\n"
                                                 << pipeline.to_json();
  }
  set_simd_target("");
}

// A copy in which a page that cannot be read follows each row.
Tensor fenced(const Tensor& image) {
  const int64_t page = sysconf(_SC_PAGESIZE);
  const int64_t height = image.shape()[0];
  const int64_t bytes = image.strides()[0];
  const int64_t room = (bytes + page - 1) / page * page;
  const int64_t size = height * (room + page);
  auto* block = static_cast<std::uint8_t*>(
      mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  for (int64_t y = 0; y < height; ++y)
    EXPECT_EQ(mprotect(block + y * (room + page), room, PROT_READ | PROT_WRITE), 0);
  Tensor result =
      wrap(block + room - bytes, {.shape = image.shape(),
                                  .strides = {room + page, image.strides()[1], image.strides()[2]},
                                  .dtype = image.dtype(),
                                  .release = [=] { munmap(block, size); }});
  copy(image, result);
  return result;
}

std::vector<Pipeline> resizes(int64_t width, int64_t height) {
  std::vector<Pipeline> all;
  for (const Filter filter : {Filter::nearest, Filter::linear, Filter::cubic, Filter::area})
    all.push_back(Pipeline{}.resize({.width = width, .height = height, .filter = filter}));
  for (const Like like : {Like::pillow, Like::torchvision})
    all.push_back(Pipeline{}.resize(
        {.width = width, .height = height, .filter = Filter::cubic, .like = like}));
  return all;
}

TEST(Strips, ReadNothingBetweenRowsThatLieApart) {
  for (const DType dtype : {DType::uint8, DType::uint16, DType::float32}) {
    for (const int64_t channels : {1, 3, 4}) {
      const Tensor image = fenced(noise({12, 70, channels}, 1, dtype));
      for (const int64_t width : {9, 35, 101}) {
        for (const Pipeline& resize : resizes(width, 6))
          expect_reference_on_each_target(resize, image);
      }
      expect_reference_on_each_target(Pipeline{}.flip(Direction::horizontal), image);
      expect_reference_on_each_target(Pipeline{}.normalize(), image);
      expect_reference_on_each_target(
          Pipeline{}.pad({.left = 3, .right = 5, .border = Border::reflect}), image);
    }
  }
}

TEST(Strips, ResizeRowsOfManyTiles) {
  for (const int64_t channels : {1, 3, 4}) {
    const Tensor image = noise({38, 1302, channels});
    for (const int64_t width : {26, 270, 651}) {
      for (const Pipeline& resize : resizes(width, width == 651 ? 19 : 5)) {
        expect_reference_on_each_target(resize, image);
        expect_reference_on_each_target(resize.flip(Direction::both).to_layout("CHW"), image);
      }
    }
  }
}

TEST(Strips, StreamTheBytesThatTheyOtherwiseStore) {
  // Together they are larger than the cache is taken to be, and each alone is not.
  const Tensor frames = noise({6, 1001, 1003, 3});
  const Pipeline start;
  for (const Pipeline& pipeline :
       {start.convert_color(Color::bgr, Color::rgb), start.to_layout("CHW"),
        start.flip(Direction::both), start.pad({.top = 2, .left = 7, .border = Border::reflect101}),
        start.cast(DType::uint16)}) {
    const Tensor together = pipeline(frames);
    for (const int64_t i : {0, 5})
      EXPECT_TRUE(same(together[i], pipeline(frames[i]))) << pipeline.to_json();
  }
}

}  // namespace
}  // namespace pixloom::test
