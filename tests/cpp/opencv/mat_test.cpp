// The OpenCV adapter, through the shared library and against OpenCV's own results.

#include <cstring>

#include "opencv/mats.hpp"

namespace px = pixloom;

namespace pixloom::test {
namespace {

TEST(Mat, WrapsInPlaceAndStaysAlive) {
  cv::Mat photo = random_mat(41, 29);
  const cv::Rect part(3, 7, 20, 10);
  const Tensor region = wrap(photo(part));
  EXPECT_EQ(region.address(), photo.ptr(7, 3));
  EXPECT_EQ(region.shape(), (Dims{10, 20, 3}));
  EXPECT_EQ(region.strides(), (Dims{123, 3, 1}));
  EXPECT_EQ(photo.u->refcount, 2);
  wrap(photo)[0];
  EXPECT_EQ(photo.u->refcount, 2);
  photo = random_mat(41, 29, CV_8UC3, 2);
  EXPECT_TRUE(same_mat(to_mat(region), random_mat(41, 29)(part)));
}

TEST(Mat, IsBgrUnlessTold) {
  EXPECT_EQ(wrap(random_mat(4, 6, CV_8UC1)).color(), Color::gray);
  EXPECT_EQ(wrap(random_mat(4, 6, CV_8UC2)).color(), std::nullopt);
  EXPECT_EQ(wrap(random_mat(4, 6, CV_8UC3)).color(), Color::bgr);
  EXPECT_EQ(wrap(random_mat(4, 6, CV_8UC4)).color(), Color::bgra);
  EXPECT_EQ(wrap(random_mat(4, 6), Color::rgb).color(), Color::rgb);
  EXPECT_INVALID("nv12 has 1 channels", wrap(random_mat(4, 6), Color::nv12));
  // The tag steers conversions, but never the adapter.
  EXPECT_TRUE(same_mat(to_mat(wrap(random_mat(4, 6), Color::rgb)), random_mat(4, 6)));
}

TEST(Mat, RefusesWhatTheOtherSideCannotHold) {
  EXPECT_INVALID("the Mat is empty", wrap(cv::Mat()));
  EXPECT_INVALID("an out was not allocated",
                 flip(noise({4, 4, 3}), Direction::both, {.out = cv::Mat()}));
  EXPECT_INVALID("index a batch first", to_mat(noise({2, 4, 4, 3})));
  EXPECT_INVALID("index a batch first", to_mat(noise({4})));
  EXPECT_INVALID("cast it first", to_mat(noise({4, 4}, 1, DType::bfloat16)));
  EXPECT_INVALID("larger than a Mat can be", to_mat(noise({2, 2, 600})));
  EXPECT_TRUE(to_mat(noise({0, 4, 3})).empty());
}

using Mats = DeviceTest;
PIXLOOM_ON_EACH_DEVICE(Mats);

TEST_P(Mats, EveryDepthMakesTheRoundTrip) {
  const std::vector<std::pair<int, DType>> depths{
      {CV_8U, DType::uint8},    {CV_8S, DType::int8},    {CV_16U, DType::uint16},
      {CV_16S, DType::int16},   {CV_32S, DType::int32},  {CV_16F, DType::float16},
      {CV_32F, DType::float32}, {CV_64F, DType::float64}};
  for (const auto& [depth, dtype] : depths) {
    for (const int channels : {1, 2, 3, 4, 7}) {
      const cv::Mat whole = random_mat(13, 9, CV_MAKETYPE(depth, channels));
      for (const cv::Mat& mat : {whole, whole({2, 1, 5, 7}), whole.row(3), whole.col(4)}) {
        const Tensor there = wrap(mat).to(device());
        ASSERT_EQ(there.dtype(), dtype);
        ASSERT_TRUE(same_mat(to_mat(there), mat));
      }
    }
  }
}

TEST_P(Mats, AnyLayoutOrPitchComesBackContinuous) {
  const cv::Mat photo = random_mat(101, 50);
  const Tensor pitched =
      Tensor::empty({50, 101, 3}, DType::uint8, {.device = device(), .row_alignment = 256});
  copy(photo, pitched);
  EXPECT_TRUE(to_mat(pitched).isContinuous());
  EXPECT_TRUE(same_mat(to_mat(pitched), photo));
  EXPECT_TRUE(same_mat(to_mat(to_layout(pitched, "CHW")), photo));
  cv::Mat green;
  cv::extractChannel(photo, green, 1);
  EXPECT_TRUE(same_mat(to_mat(pitched.select(2, 1)), green));
}

TEST_P(Mats, AResizeSurvivesAFlatCopyAtAnyWidth) {
  const cv::Mat photo = random_mat(1280, 960);
  for (const cv::Size size : {cv::Size(320, 240), cv::Size(300, 225)}) {
    const Tensor small =
        resize(wrap(photo).to(device()), {.width = size.width, .height = size.height});
    ASSERT_TRUE(small.is_packed());
    cv::Mat flat(size, CV_8UC3);
    std::memcpy(flat.data, small.to(Device::cpu()).data(), small.nbytes());
    EXPECT_TRUE(same_mat(flat, cv_resize(photo, size.width, size.height)));
    EXPECT_TRUE(same_mat(to_mat(small), flat));
  }
}

TEST_P(Mats, ACropHasPackedRows) {
  const cv::Mat photo = random_mat(640, 480);
  const Tensor part = crop(wrap(photo).to(device()), {.x = 3, .y = 7, .width = 101, .height = 50});
  const Tensor flat = wrap(part.data(), {.shape = {50, 101, 3}});
  EXPECT_TRUE(same_mat(to_mat(flat), photo({3, 7, 101, 50})));
}

TEST_P(Mats, APitchedSurfaceKeepsItsPadding) {
  const cv::Mat surface = random_mat(2048, 1080, CV_8UC1);
  const Tensor there = wrap(surface.clone()).to(device());
  const Tensor image = wrap(there.data(), {.shape = {1080, 1920}, .pitch = 2048});
  const cv::Mat small = to_mat(resize(image, {.width = 333, .height = 200}));
  EXPECT_TRUE(same_mat(small, cv_resize(surface.colRange(0, 1920), 333, 200)));

  resize(wrap(small).select(2, 0), {.width = 1920, .height = 1080}, {.out = image}).synchronize();
  cv_resize(small, 1920, 1080).copyTo(surface.colRange(0, 1920));
  EXPECT_TRUE(same_mat(to_mat(there), surface));
}

TEST_P(Mats, AMatAndItsRegionResizeAsInOpenCv) {
  const cv::Mat3b photo = random_mat(641, 479);
  for (const cv::Mat3b& mat : {photo, photo(cv::Rect(17, 33, 100, 80))}) {
    const Tensor result = resize(mat, {.width = 224, .height = 224}, {.device = device()});
    EXPECT_EQ(result.device(), device());
    EXPECT_TRUE(same_mat(to_mat(result), cv_resize(mat, 224, 224)));
  }
}

TEST_P(Mats, AreListsAndOuts) {
  const std::vector<cv::Mat> photos{random_mat(50, 45), random_mat(33, 70)};
  const Pipeline gray =
      Pipeline{}.resize({.width = 20, .height = 10}).convert_color({.target = Color::gray});
  const cv::Mat canvas(10, 45, CV_8UC1, cv::Scalar(7));
  const std::vector<cv::Mat> tiles{canvas.colRange(0, 20), canvas.colRange(25, 45)};
  gray(photos, {.out = tiles, .device = device()});
  const Batch braced = gray({photos[0], photos[1]}, {.device = device()});
  for (int i = 0; i < 2; ++i) {
    const cv::Mat expected = cv_convert(cv_resize(photos[i], 20, 10), cv::COLOR_BGR2GRAY);
    EXPECT_TRUE(same_mat(tiles[i], expected));
    EXPECT_TRUE(same_mat(to_mat(braced[i]), expected));
  }
  EXPECT_EQ(cv::countNonZero(canvas.colRange(20, 25) != 7), 0);
}

TEST_P(Mats, ABlobIsAnOut) {
  const cv::Mat photo = random_mat(8, 6);
  cv::Mat blob(std::vector{1, 3, 6, 8}, CV_32F);
  Pipeline{}.cast(DType::float32).to_layout("NCHW")(photo, {.out = blob, .device = device()});
  std::vector<cv::Mat> planes;
  cv::split(cv::Mat3f(photo), planes);
  for (int c = 0; c < 3; ++c) EXPECT_TRUE(same_mat({6, 8, CV_32F, blob.ptr(0, c)}, planes[c]));
}

TEST_P(Mats, ACameraFrameConvertsFromEveryKindOfMemory) {
  const cv::Mat frame = random_mat(640, 480, CV_8UC2);
  std::vector<Allocation> places{{}};
  if (device().is_cuda()) {
    places.push_back({.memory = Memory::pinned});
    places.push_back({.device = device(), .memory = Memory::managed});
  }
  for (const Allocation& place : places) {
    const Tensor buffer = Tensor::empty({480, 640, 2}, DType::uint8, place);
    copy(frame, buffer);
    const Tensor camera = wrap(cv::Mat(480, 640, CV_8UC2, buffer.data()), Color::yuyv);
    EXPECT_EQ(camera.memory(), buffer.memory());
    EXPECT_TRUE(
        same_mat(to_mat(convert_color(camera, {.target = Color::rgb}, {.device = device()})),
                 cv_convert(frame, cv::COLOR_YUV2RGB_YUYV)));
  }
}

TEST_P(Mats, ADecodersPlanesLieApart) {
  cv::Mat stacked = random_mat(1920, 1620, CV_8UC1);
  stacked.row(0) = 81;
  stacked.row(1080).reshape(2) = cv::Scalar(90, 240);
  const Image surface =
      Image::empty(Color::nv12, 1920, 1080, {.device = device(), .row_alignment = 2048});
  copy(wrap(stacked.rowRange(0, 1080)).select(2, 0), surface.planes()[0]);
  copy(stacked.rowRange(1080, 1620).reshape(2), surface.planes()[1]);
  const Image frame(Color::nv12,
                    {wrap(surface.planes()[0].data(), {.shape = {1080, 1920}, .pitch = 2048}),
                     wrap(surface.planes()[1].data(), {.shape = {540, 1920}, .pitch = 2048})});
  const cv::Mat rgb = to_mat(convert_color(frame, {.target = Color::rgb}));
  EXPECT_EQ(rgb.at<cv::Vec3b>(0, 1919), cv::Vec3b(254, 0, 0));
  EXPECT_TRUE(same_mat(rgb, cv_convert(stacked, cv::COLOR_YUV2RGB_NV12)));
}

TEST_P(Mats, ADetectorsBoxesBecomeAClassifiersBatch) {
  const cv::Mat frame = random_mat(1920, 1080);
  std::vector<cv::Rect> rects{{5, 5, 1, 1}, {1800, 1000, 120, 80}, {100, 100, 448, 448}};
  for (cv::RNG random(1); rects.size() < 17;) {
    rects.push_back({random.uniform(0, 1400), random.uniform(0, 580), random.uniform(1, 500),
                     random.uniform(1, 500)});
  }
  const Tensor boxes = wrap(cv::Mat(rects)).reshape({-1, 4});
  const Pipeline prepare =
      Pipeline{}
          .crop_resize({.box_format = BoxFormat::xywh, .width = 224, .height = 224})
          .normalize({.mean = {0.485, 0.456, 0.406}, .std = {0.229, 0.224, 0.225}})
          .to_layout("CHW");
  const Tensor there = wrap(frame).to(device());
  const Tensor batch = prepare(there, boxes);
  ASSERT_EQ(batch.shape(), (Dims{17, 3, 224, 224}));
  EXPECT_TRUE(same(prepare(there, boxes.to(device())), batch));
  constexpr std::array mean{0.485F, 0.456F, 0.406F};
  constexpr std::array deviation{0.229F, 0.224F, 0.225F};
  for (int i = 0; i < 17; ++i) {
    cv::Mat3f expected = cv_resize(frame(rects[i]), 224, 224);
    auto* value = expected.ptr<float>();
    for (int at = 0; at < 224 * 224 * 3; ++at) {
      value[at] = (value[at] * static_cast<float>(1.0 / 255) - mean[at % 3]) / deviation[at % 3];
    }
    ASSERT_TRUE(same_mat(to_mat(batch[i]), expected)) << rects[i];
  }
  EXPECT_EQ(prepare(there, boxes.slice(0, 0, 0)).shape(), (Dims{0, 3, 224, 224}));
}

TEST_P(Mats, FramesOfMixedSizesFillAnEnginesInput) {
  const std::vector<cv::Mat> frames{random_mat(1280, 720), random_mat(300, 400)};
  const Tensor engine_input = Tensor::empty({2, 3, 640, 640}, DType::float16, {.device = device()});
  const Stream owned = device().is_cuda() ? Stream::create() : Stream{};
  CUstream_st* my_cuda_stream = owned.handle();

  const auto prepare = px::Pipeline{}
                           .letterbox({.width = 640, .height = 640, .fill = 114})
                           .convert_color(px::Color::bgr, px::Color::rgb)
                           .normalize({.dtype = px::DType::float16})
                           .to_layout("CHW");
  prepare(frames, {.out = engine_input, .stream = my_cuda_stream});

  cv::Mat expected;
  cv::copyMakeBorder(cv_convert(cv_resize(frames[0], 640, 360), cv::COLOR_BGR2RGB), expected, 140,
                     140, 0, 0, cv::BORDER_CONSTANT, cv::Scalar::all(114));
  expected.convertTo(expected, CV_32F, 1.0 / 255);
  expected.convertTo(expected, CV_16F);
  EXPECT_TRUE(same_mat(to_mat(engine_input.with_layout("NCHW")[0]), expected));
}

}  // namespace
}  // namespace pixloom::test
