// Label and the function under it, against OpenCV.

#include <cvcuda/OpLabel.hpp>
#include <map>
#include <pixloom/regions.hpp>

#include "support.hpp"

namespace pixloom::test {
namespace {

class CompatRegions : public CompatTest {
 protected:
  const cvcuda::Label op;
  const nvcv::Tensor none;
  static constexpr auto islands = NVCV_REMOVE_ISLANDS_OUTSIDE_MASK_ONLY;
};
PIXLOOM_ON_EACH_DEVICE(CompatRegions);

// Each region of equal values as the index of its first pixel.
cv::Mat first_pixels(const cv::Mat& image, int connectivity) {
  cv::Mat1i result(image.size());
  for (int value = 0; value < 3; ++value) {
    cv::Mat1i labels;
    cv::connectedComponents(image == value, labels, connectivity);
    std::map<int, int> firsts;
    for (int i = 0; i < static_cast<int>(labels.total()); ++i) {
      if (labels(i) != 0) result(i) = firsts.try_emplace(labels(i), i).first->second;
    }
  }
  return result;
}

TEST_P(CompatRegions, FastLabelsAreFirstPixels) {
  for (const int depth : {CV_8U, CV_16S, CV_32S}) {
    const Mats images = mapped(pictures(3, 37, 21, CV_8UC1), [&](const cv::Mat& mat, int) {
      cv::Mat classes;
      mat.convertTo(classes, depth, 1.0 / 128);
      return classes;
    });
    EXPECT_TENSOR(mapped(images, [](auto& mat, int) { return first_pixels(mat, 4); }), 0,
                  op(stream, tensor(images), out, none, none, none, none, none, none, none,
                     NVCV_CONNECTIVITY_4_2D, NVCV_LABEL_FAST, islands));
    EXPECT_TENSOR(mapped(images, [](auto& mat, int) { return first_pixels(mat, 8); }), 0,
                  op(stream, tensor(images), out, none, none, none, none, none, none,
                     NVCV_CONNECTIVITY_8_2D, NVCV_LABEL_FAST));
  }
}

TEST_P(CompatRegions, IslandsOutsideTheMaskAreRemovedButListed) {
  const nvcv::TensorShape shape{{3, 5}, "HW"};
  const nvcv::Tensor in = parameter<uint8_t>(shape, nvcv::TYPE_U8,
                                             {9, 0, 7, 8, 200,  //
                                              0, 0, 0, 9, 0,    //
                                              6, 0, 1, 0, 0});
  std::vector<int8_t> inside(15);
  inside[10] = -1;
  const nvcv::Tensor out = allocate(shape, nvcv::TYPE_U32);
  const nvcv::Tensor count = allocate({{1, 1}, "NC"}, nvcv::TYPE_U32);
  const nvcv::Tensor stats = allocate({{1, 4, 7}, "NMA"}, nvcv::TYPE_U32);
  const auto byte = [](uint8_t value) { return each<uint8_t>(nvcv::TYPE_U8, {value}); };
  const auto run = [&](NVCVLabelType type) {
    op(stream, in, out, byte(0), byte(5), byte(9), each<int>(nvcv::TYPE_S32, {2}), count, stats,
       parameter(shape, nvcv::TYPE_S8, inside), NVCV_CONNECTIVITY_4_2D, type, islands);
  };
  run(NVCV_LABEL_SEQUENTIAL);
  EXPECT_EQ(values_of<int>(out), (std::vector{0, 0, 2, 2, 0, 0, 0, 0, 2, 0, 3, 0, 0, 0, 0}));
  EXPECT_EQ(values_of<int>(count), std::vector{3});
  EXPECT_EQ(values_of<int>(stats), (std::vector{1, 0, 0, 1, 1, 1, 1, 2, 2, 0, 2, 2, 3, 0,  //
                                                3, 0, 2, 1, 1, 1, 2, 0, 0, 0, 0, 0, 0, 0}));
  run(NVCV_LABEL_FAST);
  EXPECT_EQ(values_of<int>(out), (std::vector{0, 0, 2, 2, 0, 0, 0, 0, 2, 0, 10, 0, 0, 0, 0}));
  EXPECT_EQ(values_of<int>(stats)[0], 15);
}

TEST_P(CompatRegions, VolumesKeepTheirBackgroundValue) {
  const nvcv::TensorShape shape{{2, 2, 1, 3, 1}, "NDHWC"};
  const nvcv::Tensor in =
      parameter<int16_t>(shape, nvcv::TYPE_S16, {4, -7, 4, 4, 4, -7, /**/ 5, 1, 5, 6, 1, 5});
  const nvcv::Tensor out = allocate(shape, nvcv::TYPE_S32);
  const nvcv::Tensor count = allocate({{2}, "N"}, nvcv::TYPE_S32);
  // As before version 0.7, without a mark.
  const nvcv::Tensor stats = allocate({{2, 1, 8}, "NMA"}, nvcv::TYPE_S32);
  op(stream, in, out, each<int16_t>(nvcv::TYPE_S16, {-7, 1}), none, none, none, count, stats,
     NVCV_CONNECTIVITY_6_3D, NVCV_LABEL_SEQUENTIAL);
  EXPECT_EQ(values_of<int>(out), (std::vector{0, -7, 1, 0, 0, -7, /**/ 0, 1, 2, 3, 1, 2}));
  EXPECT_EQ(values_of<int>(count), (std::vector{2, 3}));
  EXPECT_EQ(values_of<int>(stats),
            (std::vector{0, 0, 0, 0, 2, 1, 2, 3, /**/ 0, 0, 0, 0, 1, 1, 1, 1}));
}

TEST_P(CompatRegions, TheNativeFunctionTakesTensorsAndLists) {
  const nvcv::Tensor mask = parameter<uint8_t>({{2, 4}, "HW"}, nvcv::TYPE_U8,
                                               {0, 5, 0, 1,  //
                                                9, 0, 0, 0});
  const Components<> one = connected_components(mask, {.max_count = 2});
  EXPECT_EQ(values_of<int>(one.labels), (std::vector{0, 1, 0, 2, 1, 0, 0, 0}));
  EXPECT_EQ(values_of<int>(one.boxes()), (std::vector{0, 0, 2, 2, 3, 0, 1, 1}));
  EXPECT_EQ(values_of<int>(one.areas()), (std::vector{2, 1}));
  const Components<Batch> two =
      connected_components({wrap(mask), wrap(mask).region({0, 0, 2, 1})}, {.connectivity = 4});
  EXPECT_EQ(values_of<int>(two.count), (std::vector{3, 1}));
  EXPECT_EQ(values_of<int>(two.labels[1]), (std::vector{0, 1}));
}

TEST_P(CompatRegions, MisuseIsRefused) {
  const nvcv::Tensor in = tensor(pictures(2, 5, 4, CV_8UC1));
  const nvcv::Tensor out = tensor(pictures(2, 5, 4, CV_32SC1));
  const nvcv::Tensor two = each<int>(nvcv::TYPE_S32, {0, 0});
  const auto flat = NVCV_CONNECTIVITY_4_2D;
  const auto fast = NVCV_LABEL_FAST;
  EXPECT_REFUSED("connectivity 3", op(stream, in, out, none, none, none, none, none, none,
                                      NVCV_CONNECTIVITY_26_3D, fast));
  EXPECT_REFUSED("[N]DHW[C]", op(stream, in, out, none, none, none, none, none, none,
                                 NVCV_CONNECTIVITY_6_3D, fast));
  EXPECT_REFUSED("S32 or U32", op(stream, in, in, none, none, none, none, none, none, flat, fast));
  EXPECT_REFUSED("bgLabel is int32",
                 op(stream, in, out, two, none, none, none, none, none, flat, fast));
  EXPECT_REFUSED("minSize needs bgLabel",
                 op(stream, in, out, none, none, none, two, none, none, flat, fast));
  EXPECT_REFUSED("stats has the shape",
                 op(stream, in, out, none, none, none, none, two, two, flat, fast));
  EXPECT_REFUSED("SEQUENTIAL needs stats", op(stream, in, out, none, none, none, none, two, none,
                                              flat, NVCV_LABEL_SEQUENTIAL));
}

}  // namespace
}  // namespace pixloom::test
