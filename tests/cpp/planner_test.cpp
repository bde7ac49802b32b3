// How many passes and launches the planner takes, as `explain` reports them.

#include "support/support.hpp"

namespace pixloom::test {
namespace {

const Resize shrink{.width = 32, .height = 24};
const Pad mirrored{.left = 3, .border = Border::reflect};

int passes(const Pipeline& pipeline, const Images& images = noise({48, 64, 3})) {
  return std::stoi(pipeline.explain(images));
}

TEST(Planner, OneResizeWithAllAroundItIsOnePass) {
  const Pipeline all = Pipeline{}
                           .crop({.x = 1, .y = 2, .width = 50, .height = 40})
                           .flip(Direction::vertical)
                           .convert_color(Color::bgr, Color::rgb)
                           .pad(mirrored)
                           .resize(shrink)
                           .center_crop({.width = 20, .height = 20})
                           .pad({.top = 2, .fill = 7})
                           .flip(Direction::horizontal)
                           .normalize({.mean = 0.5, .std = 0.25})
                           .cast(DType::float16)
                           .to_layout("NCHW");
  EXPECT_EQ(passes(all), 1);
}

TEST(Planner, PresetsTakeOnePassOverMixedSizes) {
  const std::vector<Tensor> photos{noise({300, 400, 3}), noise({500, 260, 3})};
  for (const char* name : {"imagenet", "clip", "yolo"}) {
    const Pipeline preset = presets::by_name(name);
    EXPECT_EQ(passes(preset, photos), 1) << name;
    EXPECT_EQ(passes(preset, photos[0].with_color(Color::bgr)), 1) << name;
    EXPECT_EQ(passes(preset, Image::empty(Color::nv12, 640, 360)), 1) << name;
  }
}

TEST(Planner, APadMayStandOnEitherSideOfNormalize) {
  EXPECT_EQ(passes(Pipeline{}.resize(shrink).pad({.top = 1, .fill = 9}).normalize()), 1);
  EXPECT_EQ(passes(Pipeline{}.resize(shrink).normalize().pad({.top = 1, .fill = 9})), 1);
}

TEST(Planner, TwoResizesAreNeverMerged) {
  EXPECT_EQ(passes(Pipeline{}.resize(shrink).resize({.width = 16, .height = 12})), 2);
  EXPECT_EQ(passes(Pipeline{}.resize(shrink).normalize().resize(shrink).resize(shrink)), 3);
}

TEST(Planner, PadsShareAPassWhileTheirFillsAgree) {
  const Pipeline padded = Pipeline{}.resize(shrink).pad({.top = 1, .fill = 9});
  EXPECT_EQ(passes(padded.pad({.left = 1, .fill = 9})), 1);
  EXPECT_EQ(passes(padded.pad({.left = 1, .fill = 8})), 2);
  EXPECT_EQ(passes(Pipeline{}.pad(mirrored).pad({.top = 1})), 1);
  EXPECT_EQ(passes(Pipeline{}.resize(shrink).pad(mirrored)), 2);
}

TEST(Planner, EachFormatInAListTakesItsOwnPass) {
  const std::vector<Tensor> list{noise({8, 8, 3}), noise({9, 9, 4}), noise({7, 5, 3})};
  EXPECT_EQ(passes(Pipeline{}.resize(shrink), list), 2);
}

TEST(Planner, BoxesAreOnePass) {
  const Pipeline crops = Pipeline{}
                             .convert_color({.target = Color::rgb})
                             .crop_resize({.box_format = BoxFormat::xywh, .width = 8, .height = 8})
                             .normalize();
  const std::string text =
      crops.explain(Image::empty(Color::nv12, 64, 48), boxes_of({{0, 0, 9, 9}, {1, 1, 5, 5}}));
  EXPECT_TRUE(text.starts_with("1 pass on cpu")) << text;
  EXPECT_TRUE(contains(text, "2 images"));
}

TEST(Planner, AGpuTakesOneLaunchForEachSampler) {
  const Pipeline area = Pipeline{}.resize({.width = 10, .height = 10, .filter = Filter::area});
  const pixloom::Run gpu{.device = Device::cuda()};
  const std::vector<Tensor> fractions{noise({25, 25, 3}), noise({37, 13, 3})};
  const std::vector<Tensor> one_whole{noise({25, 25, 3}), noise({30, 30, 3})};
  EXPECT_TRUE(contains(area.explain(fractions, gpu), "1 pass on cuda:0, 1 launch\n"));
  EXPECT_TRUE(contains(area.explain(one_whole, gpu), "1 pass on cuda:0, 2 launches\n"));
}

TEST(Planner, CountsOnlyTheBytesThatAreRead) {
  const Tensor image = noise({100, 200, 3});
  const Pipeline corner = Pipeline{}.crop({.x = 5, .y = 5, .width = 20, .height = 10}).normalize();
  EXPECT_TRUE(contains(corner.explain(image), "reads 600 bytes, writes 2400 bytes"));
  // Each of the 10 output rows needs 2 input rows.
  const Pipeline flatter = Pipeline{}.resize({.width = 200, .height = 10});
  EXPECT_TRUE(contains(flatter.explain(image, {.device = Device::cuda()}), "uploads 12000 bytes"));
}

}  // namespace
}  // namespace pixloom::test
