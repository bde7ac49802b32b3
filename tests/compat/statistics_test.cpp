// Histograms and extremes, against OpenCV.

#include <cvcuda/OpHistogram.hpp>
#include <cvcuda/OpHistogramEq.hpp>
#include <cvcuda/OpMinMaxLoc.hpp>

#include "support.hpp"

namespace pixloom::test {
namespace {

class CompatStatistics : public CompatTest {};
PIXLOOM_ON_EACH_DEVICE(CompatStatistics);

TEST_P(CompatStatistics, HistogramOverwritesARowForEachImage) {
  const cvcuda::Histogram op;
  const Mats same = pictures(3, 37, 21, CV_8UC1);
  const Mats masks = mapped(
      same, [](auto& /*mat*/, int i) -> cv::Mat { return picture(37, 21, CV_8UC1, 9 + i) & 2; });
  const nvcv::Tensor mask = tensor(masks);
  const nvcv::Tensor out = allocate({{3, 256, 1}, "HWC"}, nvcv::TYPE_S32);
  for (const bool masked : {false, true}) {
    std::vector<int32_t> expected;
    for (int i = 0; i < 3; ++i) {
      cv::Mat counts;
      cv::calcHist(Mats{same[i]}, {0}, masked ? masks[i] : cv::Mat(), counts, {256}, {0, 256});
      expected.insert(expected.end(), counts.begin<float>(), counts.end<float>());
    }
    op(stream, tensor(same), masked ? nvcv::OptionalTensorConstRef(mask) : nvcv::NullOpt, out);
    EXPECT_EQ(values_of<int32_t>(out), expected);
  }
  EXPECT_REFUSED("1 of U8", op(stream, tensor(pictures(3, 5, 5)), nvcv::NullOpt, out));
  EXPECT_REFUSED("row of 256 for each of 2",
                 op(stream, tensor(pictures(2, 5, 5, CV_8UC1)), nvcv::NullOpt, out));
  EXPECT_REFUSED("must be 5x5", op(stream, tensor(pictures(3, 5, 5, CV_8UC1)),
                                   nvcv::OptionalTensorConstRef(mask), out));
}

TEST_P(CompatStatistics, HistogramEqIsEqualizeHistOfEachChannel) {
  const cvcuda::HistogramEq op(4);
  const auto dim = [](const cv::Mat& mat, int i) -> cv::Mat { return mat / (i + 2); };
  const auto equalized = [](const cv::Mat& mat, int /*i*/) {
    Mats planes;
    cv::split(mat, planes);
    for (cv::Mat& plane : planes) cv::equalizeHist(plane, plane);
    cv::Mat result;
    cv::merge(planes, result);
    return result;
  };
  for (const int type : {CV_8UC1, CV_8UC2, CV_8UC3, CV_8UC4}) {
    const Mats same = mapped(pictures(5, 37, 21, type), dim);
    const Mats mixed = mapped(mixed_pictures(type), dim);
    EXPECT_TENSOR(mapped(same, equalized), 0, op(stream, tensor(same), out));
    EXPECT_BATCH(mapped(mixed, equalized), 0, op(stream, batch(mixed), out));
  }
  const Mats five = pictures(5, 4, 4);
  EXPECT_REFUSED("made for 4", op(stream, batch(five), batch_for(five)));
  const Mats wide = pictures(1, 4, 4, CV_16UC1);
  EXPECT_REFUSED("uint16", op(stream, tensor(wide), tensor_for(wide)));
}

TEST_P(CompatStatistics, MinMaxLocListsTiesInRasterOrder) {
  const cvcuda::MinMaxLoc op;
  const std::pair<int, nvcv::DataType> cases[] = {
      {CV_8U, nvcv::TYPE_U32},  {CV_8S, nvcv::TYPE_S32},  {CV_16U, nvcv::TYPE_U32},
      {CV_16S, nvcv::TYPE_S32}, {CV_32S, nvcv::TYPE_S32}, {CV_32F, nvcv::TYPE_F32},
      {CV_64F, nvcv::TYPE_F64}};
  for (const auto& one : cases) {
    const int depth = one.first;
    SCOPED_TRACE(depth);
    const auto coarse = [&](const cv::Mat& mat, int i) {
      cv::Mat result;
      cv::Mat(mat / 8).convertTo(result, depth, 1, 7 * i - 10);
      return result;
    };
    const std::array<int, 2> room{3, 50};
    const auto outputs = [&](int side) {
      return std::array{allocate({{4, 1}, "NC"}, one.second),
                        allocate({{4, room[side]}, "NW"}, nvcv::TYPE_2S32),
                        allocate({{4}, "N"}, nvcv::TYPE_S32)};
    };
    const auto verify = [&](const Mats& mats, int side, const std::array<nvcv::Tensor, 3>& found) {
      std::vector<double> values;
      std::vector<int32_t> places;
      std::vector<int32_t> counts;
      for (const cv::Mat& mat : mats) {
        double ends[2];
        cv::minMaxLoc(mat, &ends[0], &ends[1]);
        std::vector<cv::Point> ties;
        cv::findNonZero(mat == ends[side], ties);
        values.push_back(ends[side]);
        counts.push_back(static_cast<int32_t>(ties.size()));
        ties.resize(room[side], {-1, -1});
        for (const cv::Point& tie : ties) places.insert(places.end(), {tie.x, tie.y});
      }
      EXPECT_EQ(Numbers(wrap(found[0]).to(Device::cpu())).values(), values);
      EXPECT_EQ(values_of<int32_t>(found[1]), places);
      EXPECT_EQ(values_of<int32_t>(found[2]), counts);
    };
    const auto low = outputs(0);
    const auto high = outputs(1);
    const Mats same = mapped(pictures(4, 37, 21, CV_8UC1), coarse);
    op(stream, tensor(same, depth == CV_8U ? "NCHW" : "NHWC"), low[0], low[1], low[2], high[0],
       high[1], high[2]);
    verify(same, 0, low);
    verify(same, 1, high);
    const Mats mixed = mapped(mixed_pictures(CV_8UC1), coarse);
    op(stream, batch(mixed), {}, {}, {}, high[0], high[1], high[2]);
    verify(mixed, 1, high);

    EXPECT_REFUSED("must be given", op(stream, batch(mixed), {}, {}, {}, {}, {}, {}));
    EXPECT_REFUSED("numMin is empty", op(stream, batch(mixed), low[0], low[1], {}, {}, {}, {}));
    EXPECT_REFUSED("3 channels",
                   op(stream, batch(mixed_pictures()), low[0], low[1], low[2], {}, {}, {}));
    EXPECT_REFUSED("each of 2 images",
                   op(stream, tensor({same[0], same[1]}), low[0], low[1], low[2], {}, {}, {}));
  }
}

}  // namespace
}  // namespace pixloom::test
