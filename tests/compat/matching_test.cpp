// PairwiseMatcher against the search under cv::BFMatcher, and FindHomography on known matrices.

#include <cvcuda/OpFindHomography.hpp>
#include <cvcuda/OpPairwiseMatcher.hpp>

#include "support.hpp"

namespace pixloom::test {
namespace {

class CompatMatching : public CompatTest {
 protected:
  // [N,rows,columns] with the values of these.
  template <class T>
  static nvcv::Tensor sets(nvcv::DataType type, const Mats& mats) {
    std::vector<T> values;
    for (const cv::Mat& mat : mats) {
      const cv::Mat_<T> converted = mat;
      values.insert(values.end(), converted.begin(), converted.end());
    }
    if (type.numChannels() == 2) {
      return parameter({{std::ssize(mats), mats[0].rows}, "NW"}, type, values);
    }
    return parameter({{std::ssize(mats), mats[0].rows, mats[0].cols}, "NWC"}, type, values);
  }
};
PIXLOOM_ON_EACH_DEVICE(CompatMatching);

TEST_P(CompatMatching, PairwiseMatcherFindsWhatOpenCvFinds) {
  const cvcuda::PairwiseMatcher op(NVCV_BRUTE_FORCE);
  const Mats first{picture(20, 30, CV_8UC1, 1), picture(20, 30, CV_8UC1, 2)};
  const Mats second{picture(20, 41, CV_8UC1, 3), picture(20, 41, CV_8UC1, 4)};
  const std::vector<int> used1{30, 11};
  const std::vector<int> used2{25, 41};
  constexpr int room = 100;
  for (const auto& [norm, theirs] :
       {std::pair(NVCV_NORM_HAMMING, cv::NORM_HAMMING), std::pair(NVCV_NORM_L1, cv::NORM_L1),
        std::pair(NVCV_NORM_L2, cv::NORM_L2)}) {
    for (const auto& [k, cross] : {std::pair(1, true), std::pair(1, false), std::pair(3, false)}) {
      SCOPED_TRACE(testing::Message() << norm << " " << k << " " << cross);
      std::vector<int> pairs(2 * room * 2, -1);
      std::vector<float> lengths(2 * room);
      std::vector<int> counts(2);
      for (int n = 0; n < 2; ++n) {
        const cv::Mat a = first[n].rowRange(0, used1[n]);
        const cv::Mat b = second[n].rowRange(0, used2[n]);
        cv::Mat found;
        cv::Mat nearest;
        cv::batchDistance(a, b, found, norm == NVCV_NORM_L2 ? CV_32F : CV_32S, nearest, theirs, k,
                          cv::noArray(), 0, cross);
        found.convertTo(found, CV_32F);
        for (int i = 0; i < a.rows * k; ++i) {
          if (nearest.at<int>(i) < 0) continue;
          const int place = n * room + counts[n]++;
          pairs[2 * place] = i / k;
          pairs[2 * place + 1] = nearest.at<int>(i);
          lengths[place] = found.at<float>(i);
        }
      }
      const auto set = [&](const Mats& mats) {
        return norm == NVCV_NORM_L1 ? sets<float>(nvcv::TYPE_F32, mats)
                                    : sets<uchar>(nvcv::TYPE_U8, mats);
      };
      const nvcv::Tensor matches = allocate({{2, room, 2}, "NMD"}, nvcv::TYPE_S32);
      const nvcv::Tensor distances = allocate({{2, room}, "NM"}, nvcv::TYPE_F32);
      const nvcv::Tensor count = allocate({{2}, "N"}, nvcv::TYPE_S32);
      op(stream, set(first), set(second), each(nvcv::TYPE_S32, used1), each(nvcv::TYPE_S32, used2),
         matches, count, distances, cross, k, norm);
      EXPECT_EQ(values_of<int>(matches), pairs);
      EXPECT_EQ(values_of<float>(distances), lengths);
      EXPECT_EQ(values_of<int>(count), counts);
    }
  }
}

TEST_P(CompatMatching, PairwiseMatcherTakesEmptyTensorsAndRefusesMisuse) {
  const cvcuda::PairwiseMatcher op(NVCV_BRUTE_FORCE);
  const nvcv::Tensor set = sets<uchar>(nvcv::TYPE_U8, {picture(8, 2, CV_8UC1)});
  const nvcv::Tensor matches = allocate({{1, 2, 2}, "NMD"}, nvcv::TYPE_S32);
  const nvcv::Tensor none;
  op(stream, set, set, none, none, matches, none, none, false, 1, NVCV_NORM_L2);
  EXPECT_EQ(values_of<int>(matches), (std::vector{0, 0, 1, 1}));

  EXPECT_REFUSED("needs numMatches",
                 op(stream, set, set, none, none, matches, none, none, true, 1, NVCV_NORM_L2));
  EXPECT_REFUSED("k is 65",
                 op(stream, set, set, none, none, matches, none, none, false, 65, NVCV_NORM_L2));
  EXPECT_REFUSED("HAMMING, L1 or L2",
                 op(stream, set, set, none, none, matches, none, none, false, 1, NVCV_NORM_C));
  EXPECT_REFUSED("set2 is empty",
                 op(stream, set, none, none, none, matches, none, none, false, 1, NVCV_NORM_L2));
}

const cv::Matx33f truth(0.9F, 0.1F, 12, -0.05F, 1.1F, -7, 2e-4F, -1e-4F, 1);

// As rows of x and y.
cv::Mat spots(int count, int seed) { return cv::Mat1f(picture(2, count, CV_8UC1, seed)); }
cv::Mat landed(const cv::Mat& points, int /*index*/ = 0) {
  cv::Mat result;
  cv::perspectiveTransform(points.reshape(2), result, truth);
  return result.reshape(1);
}

void expect_truth(const nvcv::Tensor& models) {
  const std::vector<float> all = values_of<float>(models);
  for (std::size_t i = 0; i < all.size(); ++i) {
    EXPECT_NEAR(all[i] / truth.val[i % 9], 1, 1e-3) << i;
  }
}

TEST_P(CompatMatching, FindHomographyRecoversAMatrix) {
  const cvcuda::FindHomography op(2, 50);
  const auto models = [&](int count) { return allocate({{count, 3, 3}, "NHW"}, nvcv::TYPE_F32); };
  const Mats points{spots(50, 1), spots(50, 2)};
  for (const nvcv::DataType type : {nvcv::TYPE_F32, nvcv::TYPE_2F32}) {
    const nvcv::Tensor out = models(2);
    op(stream, sets<float>(type, points), sets<float>(type, mapped(points, landed)), out);
    expect_truth(out);
  }

  nvcv::TensorBatch src(2);
  nvcv::TensorBatch dst(2);
  nvcv::TensorBatch out(2);
  for (const int count : {9, 200}) {
    src.pushBack(sets<float>(nvcv::TYPE_2F32, {spots(count, 3)}));
    dst.pushBack(sets<float>(nvcv::TYPE_2F32, {landed(spots(count, 3))}));
    out.pushBack(models(1));
  }
  op(stream, src, dst, out);
  for (int i = 0; i < 2; ++i) expect_truth(out[i]);

  const nvcv::Tensor three = sets<float>(nvcv::TYPE_F32, {spots(3, 1)});
  EXPECT_REFUSED("at least 4", op(stream, three, three, models(1)));
  EXPECT_REFUSED("dst has the shape", op(stream, src[0], dst[1], models(1)));
  EXPECT_REFUSED("must be [1,3,3]", op(stream, src[0], dst[0], models(2)));
  out.popTensors(1);
  EXPECT_REFUSED("2, 2 and 1 tensors", op(stream, src, dst, out));
}

}  // namespace
}  // namespace pixloom::test
