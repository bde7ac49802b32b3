// The operators on boxes and contours, against OpenCV.

#include <cvcuda/OpMinAreaRect.hpp>
#include <cvcuda/OpNonMaximumSuppression.hpp>

#include "support.hpp"

namespace pixloom::test {
namespace {

class CompatDetection : public CompatTest {};
PIXLOOM_ON_EACH_DEVICE(CompatDetection);

TEST_P(CompatDetection, SuppressedBoxesStillSuppress) {
  const cvcuda::NonMaximumSuppression op;
  const std::vector<int16_t> boxes{// A chain whose ends do not compete, and a box with a low score.
                                   0, 0, 10, 10, 3, 0, 10, 10, 6, 0, 10, 10, 50, 50, 5, 5,
                                   // Two that are the same, and two of one score.
                                   -9, -9, 8, 8, -9, -9, 8, 8, 20, 20, 10, 10, 20, 20, 10, 11};
  const std::vector<float> values{0.9F, 0.8F, 0.7F, 0.1F, 0.5F, 0.5F, 0.25F, 0.25F};
  const std::vector<uint8_t> expected{1, 0, 0, 0, 1, 1, 0, 1};
  const nvcv::TensorShape flat{{2, 4}, "NW"};
  const nvcv::TensorShape deep{{2, 4, 1}, "NWC"};
  const nvcv::Tensor in = parameter({{2, 4, 4}, "NWC"}, nvcv::TYPE_S16, boxes);
  for (const nvcv::TensorShape& shape : {flat, deep}) {
    for (const nvcv::Tensor& given : {in, parameter(shape, nvcv::TYPE_4S16, boxes)}) {
      const nvcv::Tensor out = parameter(shape, nvcv::TYPE_U8, std::vector<uint8_t>(8, 7));
      op(stream, given, out, parameter(shape, nvcv::TYPE_F32, values), 0.25F, 0.5F);
      EXPECT_EQ(values_of<uint8_t>(out), expected);
    }
  }
  const nvcv::Tensor scores = parameter(flat, nvcv::TYPE_F32, values);
  const nvcv::Tensor out = allocate(flat, nvcv::TYPE_U8);
  EXPECT_REFUSED("iouThreshold is 0", op(stream, in, out, scores, 0, 0));
  EXPECT_REFUSED("in is", op(stream, scores, out, scores, 0, 0.5F));
  EXPECT_REFUSED("[N,K,4]", op(stream, allocate(flat, nvcv::TYPE_S16), out, scores, 0, 0.5F));
  EXPECT_REFUSED("must be (2, 4)",
                 op(stream, in, allocate({{2, 3}, "NW"}, nvcv::TYPE_U8), scores, 0, 0.5F));
}

TEST_P(CompatDetection, MinAreaRectIsOpenCVs) {
  constexpr int contours = 5;
  constexpr int most = 37;
  const std::vector<int32_t> lengths{37, 20, 2, 11, 37};
  const cv::Mat bytes = picture(most, contours, CV_8UC2);
  const std::vector<uint8_t> numbers(bytes.datastart, bytes.dataend);
  const nvcv::TensorShape shape{{contours, most, 2}, "NWC"};
  const auto as = [&]<class T>(nvcv::DataType type, T /*zero*/) {
    return parameter(shape, type, std::vector<T>(numbers.begin(), numbers.end()));
  };
  const nvcv::Tensor counts = parameter({{1, contours}, "NW"}, nvcv::TYPE_S32, lengths);
  const nvcv::Tensor out =
      parameter({{contours, 8}, "NW"}, nvcv::TYPE_F32, std::vector<float>(8 * contours, -7));
  const cvcuda::MinAreaRect op(contours);
  for (const nvcv::Tensor& in :
       {as(nvcv::TYPE_U16, uint16_t{}), as(nvcv::TYPE_S16, int16_t{}), as(nvcv::TYPE_S32, 0)}) {
    op(stream, in, out, counts, contours - 1);
    const std::vector<float> corners = values_of<float>(out);
    for (int i = 0; i < contours - 1; ++i) {
      cv::Mat points;
      bytes.row(i).colRange(0, lengths[i]).convertTo(points, CV_32S);
      cv::Point2f expected[4];
      cv::minAreaRect(points).points(expected);
      for (const cv::Point2f corner : expected) {
        double nearest = 1e9;
        for (int k = 8 * i; k < 8 * i + 8; k += 2) {
          nearest = std::min(nearest, cv::norm(corner - cv::Point2f(corners[k], corners[k + 1])));
        }
        EXPECT_LT(nearest, 1e-3) << "contour " << i;
      }
    }
    EXPECT_EQ(corners.back(), -7);
  }

  const std::vector<int16_t> upright{1, 2, 9, 2, 9, 5, 1, 5};
  const nvcv::Tensor in = parameter({{1, 4, 2}, "NWC"}, nvcv::TYPE_S16, upright);
  const nvcv::Tensor one = allocate({{1, 8}, "NW"}, nvcv::TYPE_F32);
  op(stream, in, one, each(nvcv::TYPE_S32, std::vector{4}), 1);
  EXPECT_EQ(values_of<float>(one), (std::vector<float>{1, 5, 1, 2, 9, 2, 9, 5}));
  EXPECT_REFUSED("made for 0 to 5", op(stream, in, out, counts, 6));
  EXPECT_REFUSED("[K,P,2]", op(stream, in, out, counts, 2));
  EXPECT_REFUSED("[K,8]", op(stream, as(nvcv::TYPE_S32, 0), one, counts, 2));
  EXPECT_REFUSED("U16, S16", op(stream, as(nvcv::TYPE_U8, uint8_t{}), out, counts, 2));
}

}  // namespace
}  // namespace pixloom::test
