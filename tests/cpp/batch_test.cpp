// Images with planes, lists and batches.

#include "support/support.hpp"

namespace pixloom::test {
namespace {

const ConvertColor to_rgb{.target = Color::rgb};

Tensor bytes(Dims shape, const Bytes& values) {
  return tensor_of(std::move(shape), DType::uint8, values.data());
}

using Planes = DeviceTest;
PIXLOOM_ON_EACH_DEVICE(Planes);

TEST_P(Planes, EveryYuvFormatFindsItsChroma) {
  const Tensor luma = filled({2, 2}, 81);
  const std::vector<Image> reds{{Color::nv12, {luma, bytes({1, 2}, {90, 240})}},
                                {Color::nv21, {luma, bytes({1, 1, 2}, {240, 90})}},
                                {Color::i420, {luma, filled({1, 1}, 90), filled({1, 1, 1}, 240)}},
                                {Color::yuyv, {bytes({1, 2, 2}, {81, 90, 81, 240})}},
                                {Color::uyvy, {bytes({1, 2, 2}, {90, 81, 240, 81})}}};
  for (const Image& red : reds) {
    EXPECT_EQ(bytes_of(convert_color(red.to(device()), to_rgb)[0]), (Bytes{254, 0, 0, 254, 0, 0}))
        << name_of(red.format());
  }
}

TEST_P(Planes, CarryTheirRangeUnlessTheStepNamesOne) {
  const Image full = Image(Color::nv12, {filled({1, 1}, 81), bytes({1, 2}, {90, 240})},
                           YuvMatrix::bt601, YuvRange::full)
                         .to(device());
  EXPECT_EQ(bytes_of(convert_color(full, to_rgb)), (Bytes{238, 14, 14}));
  EXPECT_EQ(bytes_of(convert_color(full, {.range = YuvRange::limited})), (Bytes{254, 0, 0}));
}

TEST_P(Planes, OfRgbActLikeOneTensor) {
  const Tensor planar = noise({3, 11, 13}, 1, DType::uint16, "CHW").to(device());
  const Image image(Color::bgr, {planar[0].clone(), planar[1], planar[2].clone()});
  const Tensor result = resize(image, to_8x6);
  EXPECT_EQ(result.color(), Color::bgr);
  EXPECT_TRUE(same(result, resize(planar, to_8x6).permute("HWC")));
}

TEST_P(Planes, AreAllocatedWithHalvesRoundedUp) {
  const Image image = Image::empty(Color::nv12, 5, 3, {.device = device(), .row_alignment = 32});
  EXPECT_EQ(image.device(), device());
  EXPECT_EQ(image.planes()[1].shape(), (Dims{2, 3, 2}));
  EXPECT_EQ(image.planes()[1].strides(), (Dims{32, 2, 1}));
}

TEST(Image, RefusesPlanesThatDoNotFit) {
  const Tensor luma = noise({4, 6});
  EXPECT_INVALID("nv12 has 2 planes but 1 were given", Image(Color::nv12, {luma}));
  EXPECT_INVALID("plane 1 of nv12 at 6x4 must be (2, 3, 2), not (4, 6)",
                 Image(Color::nv12, {luma, luma}));
  EXPECT_INVALID("plane 1 is uint16", Image(Color::nv12, {luma, noise({2, 6}, 1, DType::uint16)}));
  EXPECT_INVALID("even width", Image(Color::yuyv, {noise({4, 5, 2})}));
  EXPECT_INVALID("first plane", Image(Color::gray, {}));
  EXPECT_INVALID("0x4 is empty", Image::empty(Color::i420, 0, 4));
}

using Batches = DeviceTest;
PIXLOOM_ON_EACH_DEVICE(Batches);

TEST_P(Batches, MixedSizesResizeIntoOneTensor) {
  const std::vector<Tensor> list{noise({45, 50, 3}).to(device()), noise({35, 50, 3}).to(device())};
  const Batch batch = resize(list, to_8x6);
  ASSERT_EQ(batch.size(), 2);
  EXPECT_EQ(batch.tensor().layout(), "NHWC");
  EXPECT_TRUE(batch.tensor().is_packed());
  EXPECT_EQ(batch.tensor().address(), batch[0].address());
  EXPECT_TRUE(same(batch[0], resize(list[0], to_8x6)));
  EXPECT_TRUE(same(batch[-1], resize(list[1], to_8x6)));
  EXPECT_INVALID("index 2 is out of range for 2", batch[2]);
}

TEST_P(Batches, OfDifferentSizesDoNotStackButFeedTheNextCall) {
  const Batch batch =
      flip({noise({4, 5, 3}), noise({6, 5, 3})}, Direction::both, {.device = device()});
  EXPECT_INVALID("cannot stack image 1", batch.tensor());
  EXPECT_TRUE(same(flip(batch, Direction::both)[1], noise({6, 5, 3})));
}

TEST_P(Batches, KeepEachImagesChannelOrder) {
  const Tensor image = noise({6, 8, 3}).to(device());
  const Batch batch = resize({image, image.with_color(Color::bgr)}, to_8x6);
  EXPECT_EQ(batch[1].color(), Color::bgr);
  EXPECT_TRUE(same(convert_color(batch, to_rgb)[1], image.slice(2, 2, 3, -1)));
  EXPECT_EQ(batch.tensor().shape(), (Dims{2, 6, 8, 3}));
}

TEST_P(Batches, WriteToAListOfOuts) {
  const std::vector<Tensor> out{filled({6, 8, 3}, 0).to(device()),
                                filled({6, 8, 3}, 0).to(device())};
  const Batch batch = resize({noise({4, 5, 3}), noise({6, 5, 3})}, to_8x6, {.out = out});
  EXPECT_EQ(batch[1].address(), out[1].address());
  EXPECT_TRUE(same(batch.tensor()[1], resize(noise({6, 5, 3}), to_8x6)));
}

TEST_P(Batches, MayBeEmpty) {
  EXPECT_EQ(resize(std::vector<Tensor>{}, to_8x6).size(), 0);
  const Tensor none = crop_resize(noise({9, 9, 3}).to(device()), boxes_of({}),
                                  {.box_format = BoxFormat::xyxy, .width = 4, .height = 2});
  EXPECT_EQ(none.shape(), (Dims{0, 2, 4, 3}));
}

TEST_P(Batches, BoxesRoundOutwardAndEmptyOnesGiveFill) {
  const Tensor image = noise({20, 30, 3}).to(device());
  const Tensor boxes = boxes_of({{2.9, 3.1, 10.1, 9},
                                 {-5, 15, 8, 99},
                                 {7, 7, 7, 9},
                                 {30, 0, 40, 9},
                                 {NAN, 0, 5, 5},
                                 {0, 0, HUGE_VAL, 5}});
  const Tensor crops =
      crop_resize(image, boxes.to(device()),
                  {.box_format = BoxFormat::xyxy, .width = 8, .height = 6, .fill = 9});
  EXPECT_TRUE(same(crops[0], resize(image.region({2, 3, 9, 6}), to_8x6)));
  EXPECT_TRUE(same(crops[1], resize(image.region({0, 15, 8, 5}), to_8x6)));
  EXPECT_TRUE(same(crops.slice(0, 2, 4), filled({4, 6, 8, 3}, 9)));
}

TEST_P(Batches, OfAHundredThousandImagesWork) {
  constexpr int64_t count = 100'000;
  const Tensor batch = noise({count, 2, 3, 1});
  const Resize doubled{.width = 6, .height = 2, .filter = Filter::nearest};
  const Tensor there = batch.to(device());
  const Tensor result = resize(there, doubled);
  EXPECT_TRUE(same(result.slice(2, 1, 3, 2), batch));
  EXPECT_TRUE(same(resize(Batch(there), doubled).tensor(), result));

  std::vector<Box> rows(count, {0, 0, 3, 1});
  for (int64_t i = 0; i < count; ++i) rows[i][1] = static_cast<double>(i);
  const Tensor tall = there.select(1, 0).with_layout("HWC");
  const Tensor crops = crop_resize(tall, boxes_of(rows).to(device()),
                                   {.box_format = BoxFormat::xywh, .width = 3, .height = 1});
  EXPECT_TRUE(same(crops, batch.slice(1, 0, 1)));
}

}  // namespace
}  // namespace pixloom::test
