// BndBox and BoxBlur against OpenCV, and OSD against the Drawing that each element stands for.

#include <cvcuda/OpBndBox.hpp>
#include <cvcuda/OpBoxBlur.hpp>
#include <cvcuda/OpOSD.hpp>
#include <numbers>
#include <pixloom/drawing.hpp>

#include "support.hpp"

namespace pixloom::test {
namespace {

class CompatDrawing : public CompatTest {};
PIXLOOM_ON_EACH_DEVICE(CompatDrawing);

constexpr NVCVColorRGBA red{200, 10, 20, 255};
constexpr NVCVColorRGBA veil{5, 90, 250, 100};
constexpr NVCVColorRGBA nothing{};

Mats copies(const Mats& mats) {
  return mapped(mats, [](const cv::Mat& mat, int) { return mat.clone(); });
}

Mats drawn(const Mats& mats, const Drawing& drawing) {
  Mats result = copies(mats);
  const Tensor first = wrap(result[0]).with_color({});
  draw(first, drawing, {.out = first});
  return result;
}

TEST_P(CompatDrawing, BndBoxIsARectangle) {
  const cvcuda::BndBox op;
  int32_t counts[] = {2, 0, 2};
  NVCVBndBoxI boxes[] = {{{5, 6, 30, 20}, 1, red, nothing},
                         {{40, -3, 30, 12}, -1, red, veil},
                         {{10, 10, 20, 20}, 5, red, {1, 2, 3, 255}},
                         {{10, 10, 0, 20}, 5, red, veil}};
  const NVCVBndBoxesI list{3, counts, boxes};
  const cv::Scalar ink(200, 10, 20, 255);
  for (const int type : {CV_8UC3, CV_8UC4}) {
    const Mats mats = pictures(4, 61, 47, type);
    Mats expected = copies(mats);
    cv::rectangle(expected[0], cv::Rect(5, 6, 30, 20), ink);
    cv::rectangle(expected[0], cv::Rect(40, -3, 30, 12), ink, cv::FILLED);
    cv::rectangle(expected[2], cv::Rect(8, 8, 24, 24), ink, cv::FILLED);
    cv::rectangle(expected[2], cv::Rect(13, 13, 14, 14), {1, 2, 3, 255}, cv::FILLED);
    const nvcv::Tensor in = tensor(mats);
    EXPECT_TENSOR(expected, 0, op(stream, in, out, list));
    op(stream, in, in, list);
    EXPECT_TRUE(close(download(in), expected));
  }
}

TEST_P(CompatDrawing, BoxBlurIsAMeanThatGrowsWithTheBox) {
  const cvcuda::BoxBlur op;
  int32_t counts[] = {1, 3};
  NVCVBlurBoxI boxes[] = {
      {{4, 5, 32, 20}, 7}, {{10, 0, 40, 96}, 5}, {{60, 5, 2, 20}, 7}, {{60, 40, 9, 9}, 0}};
  const Mats mats = pictures(2, 75, 100);
  Mats expected = copies(mats);
  for (const auto& [image, size] : {std::pair(0, 7), std::pair(1, 15)}) {
    const NVCVBoxI& box = boxes[image].box;
    const cv::Rect rect(box.x, box.y, box.width, box.height);
    cv::Mat blurred;
    cv::blur(mats[image], blurred, {size, size});
    blurred(rect).copyTo(expected[image](rect));
  }
  const nvcv::Tensor in = tensor(mats);
  EXPECT_TENSOR(expected, 0, op(stream, in, out, {2, counts, boxes}));
  op(stream, in, in, {2, counts, boxes});
  EXPECT_TRUE(close(download(in), expected));
}

TEST_P(CompatDrawing, OsdDrawsEachShapeInOrder) {
  const cv::Mat1f scores = (cv::Mat1f(2, 3) << 0.9F, 0.1F, 0.7F, 0.2F, 0.8F, 0.3F);
  const Tensor there = wrap(scores).to(device());
  int32_t corners[] = {5, 70, 30, 50, 60, 75, 20, 60};
  NVCVBndBoxI box{{3, 3, 20, 20}, 1, red, veil};
  NVCVSegment segment{{50, 2, 30, 20}, 1, static_cast<float*>(there.data()), 3, 2, 0.5F, red, veil};
  NVCVPoint point{{20, 20}, 4, veil};
  NVCVLine line{{0, 0}, {89, 70}, 3, red, true};
  NVCVPolyLine polyline{corners, nullptr, 4, 2, false, red, veil, false};
  NVCVRotatedBox rotated{{45, 40}, 30, 10, 0.5F, 2, red, veil, true};
  NVCVCircle circle{{70, 50}, 12, -1, veil, red};
  NVCVArrow arrow{{80, 5}, {10, 40}, 8, 1, red, false};
  NVCVElement elements[] = {
      {NVCV_OSD_RECT, &box},    {NVCV_OSD_SEGMENT, &segment},   {NVCV_OSD_POINT, &point},
      {NVCV_OSD_LINE, &line},   {NVCV_OSD_POLYLINE, &polyline}, {NVCV_OSD_ROTATED_RECT, &rotated},
      {NVCV_OSD_NONE, nullptr}, {NVCV_OSD_CIRCLE, &circle},     {NVCV_OSD_ARROW, &arrow}};
  int32_t count = std::size(elements);

  const Rgba ink{200, 10, 20};
  const Rgba tint{5, 90, 250, 100};
  const std::vector<Point> points{{5, 70}, {30, 50}, {60, 75}, {20, 60}};
  Drawing same;
  same.box({3, 3, 20, 20}, BoxFormat::xywh, {ink, tint, 1})
      .mask(scores, {50, 2, 30, 20}, BoxFormat::xywh, {tint})
      .box({50, 2, 30, 20}, BoxFormat::xywh, {ink, {}, 1})
      .point({20, 20}, tint, 4)
      .line({0, 0}, {89, 70}, {ink, {}, 3})
      .polygon(points, {.fill = tint, .antialias = false})
      .polyline(points, {ink, {}, 2, false})
      .rotated_box({45, 40}, 30, 10, 0.5 * (180 / std::numbers::pi), {ink, tint, 2})
      .circle({70, 50}, 12, {.fill = tint})
      .arrow({80, 5}, {10, 40}, {ink, {}, 1, false}, 8);
  const Mats mats = pictures(2, 90, 80);
  EXPECT_TENSOR(drawn(mats, same), 0,
                cvcuda::OSD{}(stream, tensor(mats), out, {1, &count, elements}));
}

TEST_P(CompatDrawing, OsdWritesTextAndTheTime) {
  const char* font = DEFAULT_OSD_FONT;
  std::tm noon{};
  noon.tm_year = 2020 - 1900;
  noon.tm_mon = 1;
  noon.tm_mday = 29;
  noon.tm_hour = 12;
  noon.tm_isdst = -1;
  NVCVText text{"Größe 5", 14, nullptr, {2, 3}, red, veil};
  NVCVClock clock{YYMMDD_HHMMSS, std::mktime(&noon), 9, font, {1, 25}, red, nothing};
  NVCVElement elements[] = {{NVCV_OSD_TEXT, &text}, {NVCV_OSD_CLOCK, &clock}};
  int32_t count = 2;
  Drawing same;
  same.text("Größe 5", {2, 3}, {{200, 10, 20}, Rgba{5, 90, 250, 100}, 14, font})
      .text("2020-02-29 12:00:00", {1, 25}, {{200, 10, 20}, {}, 9, font});
  const Mats mats = pictures(1, 120, 40);
  const cvcuda::OSD op;
  EXPECT_TENSOR(drawn(mats, same), 0, op(stream, tensor(mats), out, {1, &count, elements}));

  text.utf8Text = "caf\xe9";
  EXPECT_REFUSED("not UTF-8", op(stream, tensor(mats), tensor(mats), {1, &count, elements}));
}

TEST_P(CompatDrawing, BadListsAreRefused) {
  const cvcuda::OSD op;
  const nvcv::Tensor in = tensor(pictures(1, 8, 8));
  int32_t counts[] = {1, -1};
  NVCVElement element{NVCV_OSD_LINE, nullptr};
  EXPECT_REFUSED("null", op(stream, in, in, {1, counts, &element}));
  EXPECT_REFUSED("null", op(stream, in, in, {1, nullptr, &element}));
  EXPECT_REFUSED("negative", op(stream, in, in, {1, counts + 1, &element}));
  EXPECT_REFUSED("for 2 images", op(stream, in, in, {2, counts, &element}));
  element.type = NVCV_OSD_MAX;
  EXPECT_REFUSED("not the type", op(stream, in, in, {1, counts, &element}));
  EXPECT_REFUSED("must be U8", op(stream, tensor(pictures(1, 8, 8, CV_32FC3)), in, {}));
  EXPECT_REFUSED("out is", op(stream, in, tensor(pictures(1, 9, 8)), {}));
}

}  // namespace
}  // namespace pixloom::test
