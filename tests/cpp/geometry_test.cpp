// Mapping points and boxes between an image and its result.

#include <algorithm>

#include "support/support.hpp"

namespace pixloom::test {
namespace {

TEST(Geometry, ALetterboxGivesItsScaleAndOffsets) {
  const Geometry map = presets::yolo().geometry(1280, 720);
  EXPECT_EQ((Dims{map.width, map.height}), (Dims{640, 640}));
  EXPECT_EQ((Box{map.scale_x, map.scale_y, map.offset_x, map.offset_y}), (Box{0.5, 0.5, 0, 140}));
  EXPECT_EQ(map.to_input({10, 150, 110, 200}, BoxFormat::xyxy), (Box{20, 20, 220, 120}));
  EXPECT_EQ(map.to_output({20, 20, 200, 100}, BoxFormat::xywh), (Box{10, 150, 100, 50}));
}

TEST(Geometry, AFlippedBoxKeepsItsCornersInOrder) {
  const Geometry map = Pipeline{}.flip(Direction::horizontal).geometry(100, 50);
  EXPECT_EQ(map.to_output({10, 5, 30, 15}, BoxFormat::xyxy), (Box{70, 5, 90, 15}));
  EXPECT_EQ(map.to_output({10, 5, 20, 10}, BoxFormat::xywh), (Box{70, 5, 20, 10}));
}

TEST(Geometry, SizesFollowTheAspectRatio) {
  const auto size = [](const Resize& how) {
    const Geometry map = Pipeline{}.resize(how).geometry(500, 333);
    return Dims{map.width, map.height};
  };
  EXPECT_EQ(size({.shorter = 256}), (Dims{384, 256}));
  EXPECT_EQ(size({.shorter = 256, .max_size = 300}), (Dims{300, 200}));
  EXPECT_EQ(size({.longer = 100}), (Dims{100, 66}));
  EXPECT_EQ(size({.height = 10}), (Dims{15, 10}));
  EXPECT_EQ(size({.width = 1}), (Dims{1, 1}));
  EXPECT_TRUE(presets::imagenet().fixes_size());
  EXPECT_FALSE(Pipeline{}.resize({.shorter = 8}).pad_to({.multiple = 8}).fixes_size());
}

// Each pixel holds the position of its centre.
Tensor positions(int width, int height) {
  std::vector<float> values;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) values.insert(values.end(), {x + 0.5F, y + 0.5F});
  }
  return tensor_of({height, width, 2}, DType::float32, values.data());
}

TEST(Geometry, AgreesWithWhereThePixelsGo) {
  const Tensor image = positions(24, 18);
  for (const std::uint64_t seed : seeds(200)) {
    Random random(seed);
    std::vector<Step> steps{
        Crop{random.between(0, 3), random.between(0, 3), 17, 13},
        Pad{random.between(0, 5), 1, random.between(0, 5), 2, Border::constant, -1},
        PadTo{.multiple = 7, .anchor = Anchor::center, .fill = -1},
        Flip{random.pick({Direction::horizontal, Direction::vertical, Direction::both})},
        Letterbox{random.between(40, 60), random.between(40, 60), -1, Filter::nearest,
                  Like::pillow}};
    for (int i = 4; i > 0; --i) std::swap(steps[i], steps[random.between(1, i)]);
    Pipeline pipeline;
    for (const Step& step : steps) pipeline = pipeline.then(step);

    const Geometry map = pipeline.geometry(24, 18);
    const Tensor result = pipeline(image);
    ASSERT_EQ(result.shape(), (Dims{map.height, map.width, 2}));
    const auto* shown = static_cast<const float*>(result.data());
    double farthest = -1;
    for (int y = 0; y < map.height; ++y) {
      for (int x = 0; x < map.width; ++x, shown += 2) {
        if (shown[0] < 0) continue;
        const Point from = map.to_input(Point{x + 0.5, y + 0.5});
        farthest = std::max({farthest, std::abs(from.x - shown[0]), std::abs(from.y - shown[1])});
      }
    }
    ASSERT_NEAR(farthest, 0, 0.5 + 1e-9) << pipeline.to_json();
  }
}

TEST(Geometry, RefusesWhatHasNoMapping) {
  EXPECT_INVALID("the size is 0x5", Pipeline{}.geometry(0, 5));
  EXPECT_INVALID("exceeds the width 4", Pipeline{}.crop({0, 0, 5, 5}).geometry(4, 9));
  EXPECT_INVALID("no one mapping", Pipeline{}.crop_resize({BoxFormat::xywh, 4, 4}).geometry(9, 9));
}

}  // namespace
}  // namespace pixloom::test
