// The operators that change tone or add patches and noise, against OpenCV.

#include <cvcuda/OpBrightnessContrast.hpp>
#include <cvcuda/OpColorTwist.hpp>
#include <cvcuda/OpComposite.hpp>
#include <cvcuda/OpCvtColor.hpp>
#include <cvcuda/OpErase.hpp>
#include <cvcuda/OpGammaContrast.hpp>
#include <cvcuda/OpGaussianNoise.hpp>
#include <cvcuda/OpThreshold.hpp>

#include "support.hpp"

namespace pixloom::test {
namespace {

class CompatToning : public CompatTest {
 protected:
  // As F64 for images of S32, else as F32.
  static nvcv::Tensor reals(int type, const nvcv::TensorShape& shape,
                            const std::vector<double>& values) {
    if (CV_MAT_DEPTH(type) == CV_32S) return parameter(shape, nvcv::TYPE_F64, values);
    return parameter(shape, nvcv::TYPE_F32, std::vector<float>(values.begin(), values.end()));
  }
};
PIXLOOM_ON_EACH_DEVICE(CompatToning);

TEST_P(CompatToning, ColorTwistIsATransform) {
  const cvcuda::ColorTwist op;
  // In 64ths, so that no sum is rounded.
  const cv::Mat1d rows = converted(picture(4, 12, CV_8UC1) / 2, CV_64F, 1.0 / 64, -0.5);
  const std::vector<double> values(rows.begin(), rows.end());
  const auto twist = [&](const cv::Mat& mat, int i) {
    cv::Mat exact = converted(mat, CV_64F);
    cv::Mat colors(mat.size(), CV_64FC3);
    const std::vector<int> three{0, 0, 1, 1, 2, 2};
    cv::mixChannels(exact, colors, three);
    cv::transform(colors.clone(), colors, rows.rowRange(3 * i, 3 * i + 3));
    cv::mixChannels(colors, exact, three);
    return converted(exact, mat.depth());
  };
  for (const int type : {CV_8UC3, CV_8UC4, CV_16SC3, CV_32SC4, CV_32FC3}) {
    SCOPED_TRACE(type);
    const double tolerance = type == CV_32FC3 ? 1e-3 : 0;
    const Mats same = pictures(4, 37, 21, type);
    const Mats mixed = mixed_pictures(type);
    const nvcv::Tensor all = reals(type, {{4, 3, 4}, "NHW"}, values);
    EXPECT_TENSOR(mapped(same, twist), tolerance, op(stream, tensor(same), out, all));
    EXPECT_BATCH(mapped(mixed, twist), tolerance, op(stream, batch(mixed), out, all));
    EXPECT_BATCH(mapped(mixed, [&](auto& mat, int) { return twist(mat, 0); }), tolerance,
                 op(stream, batch(mixed), out,
                    reals(type, {{3, 4}, "HW"}, {values.begin(), values.begin() + 12})));
  }
  const Mats same = pictures(4, 37, 21);
  const std::vector<float> floats(values.begin(), values.end());
  EXPECT_TENSOR(mapped(same, twist), 0,
                op(stream, tensor(same), out, parameter({{4, 3}, "NH"}, nvcv::TYPE_4F32, floats)));
  const nvcv::Tensor in = tensor(same);
  EXPECT_REFUSED("[3,4] or [N,3,4]", op(stream, in, in, reals(CV_8U, {{4, 4, 3}, "NHW"}, values)));
  EXPECT_REFUSED("twist is", op(stream, in, in, reals(CV_32S, {{4, 3, 4}, "NHW"}, values)));
}

TEST_P(CompatToning, BrightnessContrastIsItsFormula) {
  const cvcuda::BrightnessContrast op;
  const std::vector<double> brightness{1.5, 0.5, 1, 2};
  const std::vector<double> shifts{-20, 3, 0.25, 7};
  const std::tuple<int, int, double> cases[] = {
      {CV_8UC3, CV_8U, 128},     {CV_8UC1, CV_32F, 128},      {CV_16UC2, CV_16S, 32768},
      {CV_16SC4, CV_16S, 16384}, {CV_32SC1, CV_32S, 1 << 30}, {CV_32FC3, CV_32F, 0.5}};
  for (const auto& one : cases) {
    const int type = std::get<0>(one);
    const int depth = std::get<1>(one);
    SCOPED_TRACE(type);
    const auto adjust = [&](const cv::Mat& mat, int i, double center) {
      return converted(
          converted(mat, CV_64F, brightness[i] * 0.75, shifts[i] + brightness[i] * center * 0.25),
          depth);
    };
    const auto list = [&](const std::vector<double>& values) {
      return reals(type, {{std::ssize(values)}, "N"}, values);
    };
    const double tolerance = depth == CV_32F ? 1e-3 : 0;
    const Mats same = pictures(4, 37, 21, type);
    const Mats expected =
        mapped(same, [&](auto& mat, int i) { return adjust(mat, i, std::get<2>(one)); });
    for (const char* layout : {"NHWC", "NCHW"}) {
      const nvcv::Tensor out = tensor_for(expected, layout);
      op(stream, tensor(same, layout), out, list(brightness), list({0.75}), list(shifts),
         nvcv::Tensor());
      EXPECT_TRUE(close(download(out), expected, tolerance));
    }
    const Mats mixed = mixed_pictures(type);
    EXPECT_BATCH(
        mapped(mixed, [&](auto& mat, int i) { return adjust(mat, i, 40); }), tolerance,
        op(stream, batch(mixed), out, list(brightness), list({0.75}), list(shifts), list({40})));
    EXPECT_BATCH(mapped(mixed, [&](auto& mat, int) { return converted(mat, depth); }), tolerance,
                 op(stream, batch(mixed), out, {}, {}, {}, {}));
    EXPECT_REFUSED("each of 4",
                   op(stream, batch(mixed), batch_for(mixed), list({1, 2}), {}, {}, {}));
  }
}

TEST_P(CompatToning, GammaContrastHasAPowerForEachImageOrChannel) {
  const cvcuda::GammaContrast op(4, 3);
  const std::vector<float> powers{0.5F, 2.2F, 1, 0.8F, 3, 1.5F, 0.3F, 1.1F, 2, 0.9F, 0.45F, 4};
  for (const int type : {CV_8UC3, CV_32FC3}) {
    const double white = type == CV_8UC3 ? 255 : 1;
    // Floats exceed 1.
    const Mats mixed = mapped(mixed_pictures(type), [&](auto& mat, int) {
      return converted(mat, -1, type == CV_8UC3 ? 1 : 0.005);
    });
    for (const int count : {1, 3}) {
      const Mats expected = mapped(mixed, [&](const cv::Mat& mat, int i) {
        Mats planes;
        cv::split(converted(mat, CV_64F, 1 / white), planes);
        for (int c = 0; c < 3; ++c)
          cv::pow(cv::min(planes[c], 1), powers[i * count + c % count], planes[c]);
        cv::Mat all;
        cv::merge(planes, all);
        return converted(all, mat.depth(), white);
      });
      EXPECT_BATCH(expected, type == CV_8UC3 ? 0 : 1e-5,
                   op(stream, batch(mixed), out,
                      each<float>(nvcv::TYPE_F32, {powers.begin(), powers.begin() + 4 * count})));
    }
  }
  const nvcv::ImageBatchVarShape in = batch(mixed_pictures());
  EXPECT_REFUSED("1 or 3 for each of 4",
                 op(stream, in, in, each<float>(nvcv::TYPE_F32, {1, 1, 1})));
  EXPECT_REFUSED("made for 1",
                 cvcuda::GammaContrast(4, 1)(stream, in, in, each(nvcv::TYPE_F32, powers)));
}

TEST_P(CompatToning, ThresholdIsOpenCvs) {
  const std::vector<double> levels{100.7, -3, 254, 31};
  const std::vector<double> values{200.6, 7, 300, 1};
  for (int mode = cv::THRESH_BINARY; mode <= cv::THRESH_TOZERO_INV; ++mode) {
    const cvcuda::Threshold op(1U << mode, 4);
    const auto decide = [&](const cv::Mat& mat, int i) {
      cv::Mat result;
      cv::threshold(mat, result, levels[i], values[i], mode);
      return result;
    };
    for (const int type : {CV_8UC3, CV_16UC1, CV_16SC2, CV_32FC4, CV_64FC1}) {
      SCOPED_TRACE(testing::Message() << "mode " << mode << ", type " << type);
      const Mats same = pictures(4, 37, 21, type);
      const Mats mixed = mixed_pictures(type);
      const nvcv::Tensor thresh = each(nvcv::TYPE_F64, levels);
      const nvcv::Tensor maxval = each(nvcv::TYPE_F64, values);
      EXPECT_TENSOR(mapped(same, decide), 0, op(stream, tensor(same), out, thresh, maxval));
      EXPECT_BATCH(mapped(mixed, decide), 0, op(stream, batch(mixed), out, thresh, maxval));
    }
  }
}

TEST_P(CompatToning, OtsuAndTriangleWriteTheirLevels) {
  const auto humped = [](const cv::Mat& mat, int i) {
    cv::Mat result;
    cv::blur(mat, result, {2, 2 + i});
    return converted(result, -1, 1, 20 * i - 30);
  };
  const Mats same = mapped(pictures(4, 37, 21, CV_8UC1), humped);
  const Mats mixed = mapped(mixed_pictures(CV_8UC1), humped);
  for (const bool otsu : {true, false}) {
    const cvcuda::Threshold op(
        NVCV_THRESH_BINARY_INV | (otsu ? NVCV_THRESH_OTSU : NVCV_THRESH_TRIANGLE), 4);
    cv::Mat1d levels(4, 1);
    const auto decide = [&](const cv::Mat& mat, int i) {
      cv::Mat result;
      levels(i) =
          cv::threshold(mat, result, 0, 99,
                        cv::THRESH_BINARY_INV | (otsu ? cv::THRESH_OTSU : cv::THRESH_TRIANGLE));
      return result;
    };
    const nvcv::Tensor thresh = each(nvcv::TYPE_F64, std::vector<double>(4, NAN));
    const nvcv::Tensor maxval = each(nvcv::TYPE_F64, std::vector<double>(4, 99));
    const auto chosen = [&] { return Mats{to_mat(wrap(thresh).reshape({4, 1}))}; };
    EXPECT_TENSOR(mapped(same, decide), 0, op(stream, tensor(same), out, thresh, maxval));
    EXPECT_TRUE(close(chosen(), {levels}));
    EXPECT_BATCH(mapped(mixed, decide), 0, op(stream, batch(mixed), out, thresh, maxval));
    EXPECT_TRUE(close(chosen(), {levels}));
    const nvcv::Tensor colored = tensor(pictures(4, 9, 9));
    EXPECT_REFUSED("one channel", op(stream, colored, colored, thresh, maxval));
  }
  EXPECT_REFUSED("one mode", cvcuda::Threshold(NVCV_THRESH_BINARY | NVCV_THRESH_TRUNC, 1));
  EXPECT_REFUSED(
      "either", cvcuda::Threshold(NVCV_THRESH_BINARY | NVCV_THRESH_OTSU | NVCV_THRESH_TRIANGLE, 1));
}

TEST_P(CompatToning, CompositeBlendsByItsMask) {
  const cvcuda::Composite op;
  const auto others = [](const Mats& mats, int type) {
    return mapped(
        mats, [&](auto& mat, int i) { return picture(mat.cols, mat.rows, type, 70 + type + i); });
  };
  const auto blended = [&](const Mats& over, bool alpha) {
    return mapped(over, [&](const cv::Mat& mat, int i) {
      const cv::Mat under = converted(others(over, CV_8UC3)[i], CV_64F);
      const cv::Mat weight =
          converted(cv_convert(others(over, CV_8UC1)[i], cv::COLOR_GRAY2BGR), CV_64F, 1.0 / 255);
      const cv::Mat result = converted(under + (converted(mat, CV_64F) - under).mul(weight), CV_8U);
      return alpha ? cv_convert(result, cv::COLOR_BGR2BGRA) : result;
    });
  };
  const Mats same = pictures(2, 37, 21);
  const Mats mixed = mixed_pictures();
  const nvcv::Tensor background = tensor(others(same, CV_8UC3));
  const nvcv::Tensor mask = tensor(others(same, CV_8UC1));
  for (const bool alpha : {false, true}) {
    EXPECT_TENSOR(blended(same, alpha), 0, op(stream, tensor(same), background, mask, out));
    EXPECT_BATCH(blended(mixed, alpha), 0,
                 op(stream, batch(mixed), batch(others(mixed, CV_8UC3)),
                    batch(others(mixed, CV_8UC1)), out));
  }
  op(stream, tensor(same), background, mask, background);
  EXPECT_TRUE(close(download(background), blended(same, false)));
  EXPECT_REFUSED("mask", op(stream, tensor(same), background, background, tensor(same)));
  EXPECT_REFUSED("or one more", op(stream, tensor(same), background, mask, mask));
}

TEST_P(CompatToning, EraseFillsItsAreas) {
  const cvcuda::Erase op(3);
  const std::vector<int> corners{3, 2, 10, 15, 0, 5};
  const std::vector<int> extents{8, 6, 0xff, 100, 100, 0b101, 7, 9, 0b010};
  const std::vector<int> images{1, 2, 1};
  // There are 4 values for each area, but those of the second start at the fourth.
  const std::vector<float> values{1, 2, 300, 40, 50, 60, 70, 80.6F, 90, 0, 0, 0};
  const auto erase = [&](const cv::Mat& mat, int i) {
    Mats planes;
    cv::split(mat, planes);
    for (std::size_t k = 0; k < 3; ++k) {
      const cv::Rect area(corners[2 * k], corners[2 * k + 1], extents[3 * k], extents[3 * k + 1]);
      for (int c = 0; c < 3 && images[k] == i; ++c) {
        if ((extents[3 * k + 2] >> c & 1) != 0)
          planes[c](area & cv::Rect({}, mat.size())) = values[3 * k + c];
      }
    }
    cv::Mat result;
    cv::merge(planes, result);
    return result;
  };
  const nvcv::Tensor anchor = each(nvcv::TYPE_2S32, corners);
  const nvcv::Tensor erasing = each(nvcv::TYPE_3S32, extents);
  const nvcv::Tensor fills = each(nvcv::TYPE_F32, values);
  const nvcv::Tensor index = each(nvcv::TYPE_S32, images);
  for (const int type : {CV_8UC3, CV_16SC3, CV_32SC3, CV_32FC3}) {
    const Mats same = pictures(4, 37, 21, type);
    const Mats mixed = mixed_pictures(type);
    const nvcv::Tensor in_place = tensor(same);
    op(stream, in_place, in_place, anchor, erasing, fills, index, false, 0);
    EXPECT_TRUE(close(download(in_place), mapped(same, erase)));
    EXPECT_BATCH(mapped(mixed, erase), 0,
                 op(stream, batch(mixed), out, anchor, erasing, fills, index, false, 0));
  }

  const Mats black(3, cv::Mat::zeros(21, 37, CV_8UC3));
  const auto noise = [&](uint32_t seed) {
    const nvcv::Tensor out = tensor_for(black);
    op(stream, tensor(black), out, anchor, erasing, fills, index, true, seed);
    return download(out);
  };
  EXPECT_TRUE(close(noise(1), noise(1)));
  EXPECT_FALSE(close(noise(1), noise(2)));
  const cv::Scalar mean = cv::mean(noise(1)[2]({10, 15, 27, 6}));
  EXPECT_NEAR(mean[0], 127.5, 25);
  EXPECT_EQ(mean[1], 0);
  const nvcv::Tensor in = tensor(black);
  EXPECT_REFUSED("made for 2",
                 cvcuda::Erase(2)(stream, in, in, anchor, erasing, fills, index, false, 0));
  EXPECT_REFUSED("3 for each of 3 areas",
                 op(stream, in, in, anchor, anchor, fills, index, false, 0));
}

TEST_P(CompatToning, GaussianNoiseHasItsMeanAndDeviation) {
  const cvcuda::GaussianNoise op(2);
  const Mats gray(2, cv::Mat(100, 100, CV_8UC3, cv::Scalar::all(100)));
  const std::vector<float> means{-10, 30};
  const std::vector<float> sigmas{4, 20};
  const nvcv::Tensor mu = each(nvcv::TYPE_F32, means);
  const nvcv::Tensor sigma = each(nvcv::TYPE_F32, sigmas);
  const auto noisy = [&](bool per_channel, unsigned long long seed) {
    const nvcv::Tensor out = tensor_for(gray);
    op(stream, tensor(gray), out, mu, sigma, per_channel, seed);
    return download(out);
  };
  for (const bool per_channel : {true, false}) {
    const Mats results = noisy(per_channel, 5);
    for (int i = 0; i < 2; ++i) {
      cv::Scalar mean;
      cv::Scalar deviation;
      cv::meanStdDev(results[i].reshape(1), mean, deviation);
      EXPECT_NEAR(mean[0], 100 + means[i], 0.04 * sigmas[i]);
      EXPECT_NEAR(deviation[0], sigmas[i], 0.04 * sigmas[i]);
      Mats planes;
      cv::split(results[i], planes);
      EXPECT_EQ(cv::norm(planes[0], planes[2]) > 0, per_channel);
    }
  }

  const Mats first = noisy(true, 9);
  EXPECT_FALSE(close(noisy(true, 9), first));
  for (const unsigned long long seed : {8ULL, 9ULL | 1ULL << 63})
    EXPECT_FALSE(close(noisy(true, seed), first));
  EXPECT_BATCH(first, 0, op(stream, batch(gray), out, mu, sigma, true, 9));

  const nvcv::Tensor floats = tensor(Mats(2, cv::Mat(9, 9, CV_32FC1, 0.5)));
  ASSERT_EQ(cvcudaGaussianNoiseSubmit(op.handle(), stream, floats.handle(), floats.handle(),
                                      mu.handle(), sigma.handle(), 1, 3),
            NVCV_SUCCESS);
  for (const cv::Mat& mat : download(floats))
    EXPECT_TRUE(cv::checkRange(mat, true, nullptr, 0, 1.0001));
}

TEST_P(CompatToning, CvtColorPremultipliesAsOpenCv) {
  const cvcuda::CvtColor op;
  for (const auto code : {NVCV_COLOR_RGBA2mRGBA, NVCV_COLOR_mRGBA2RGBA}) {
    const auto convert = [&](const cv::Mat& mat, int) {
      return cv_convert(mat, static_cast<cv::ColorConversionCodes>(code));
    };
    const Mats mixed = mapped(mixed_pictures(CV_8UC4),
                              [](auto& mat, int) { return cv_convert(mat, cv::COLOR_RGBA2mRGBA); });
    EXPECT_BATCH(mapped(mixed, convert), 0, op(stream, batch(mixed), out, code));
    EXPECT_TENSOR({convert(mixed[0], 0)}, 0, op(stream, tensor({mixed[0]}), out, code));
    const nvcv::Tensor rgb = tensor(pictures(1, 9, 9));
    EXPECT_REFUSED("must have 4", op(stream, rgb, rgb, code));
  }
}

}  // namespace
}  // namespace pixloom::test
