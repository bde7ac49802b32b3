// The operators that change values and colours, against OpenCV.

#include <cvcuda/OpAdvCvtColor.hpp>
#include <cvcuda/OpChannelReorder.hpp>
#include <cvcuda/OpConvertTo.hpp>
#include <cvcuda/OpCropFlipNormalizeReformat.hpp>
#include <cvcuda/OpCvtColor.hpp>
#include <cvcuda/OpNormalize.hpp>

#include "support.hpp"

namespace pixloom::test {
namespace {

class CompatValues : public CompatTest {
 protected:
  static nvcv::Tensor channels(const std::vector<float>& values) {
    return parameter({{1, 1, 1, std::ssize(values)}, "NHWC"}, nvcv::TYPE_F32, values);
  }

  // Runs both forms of CvtColor. OpenCV's matrix of 4:2:2 has two channels, and the layer's one.
  static void expect_conversion(const Mats& inputs, const Mats& expected, int code,
                                double tolerance = 0) {
    SCOPED_TRACE(testing::Message() << "code " << code << ", type " << inputs[0].type());
    const Mats given = mapped(
        inputs, [](const cv::Mat& mat, int) { return mat.channels() == 2 ? mat.reshape(1) : mat; });
    const nvcv::ImageBatchVarShape images = batch_for(expected);
    cvcuda::CvtColor{}(stream, batch(given), images, static_cast<NVCVColorConversionCode>(code));
    EXPECT_TRUE(close(download(images), expected, tolerance));
    const nvcv::Tensor out = tensor_for(Mats(2, expected[0]));
    cvcuda::CvtColor{}(stream, tensor(Mats(2, given[0])), out,
                       static_cast<NVCVColorConversionCode>(code));
    EXPECT_TRUE(close(download(out), Mats(2, expected[0]), tolerance));
  }

  static void expect_opencvs(const std::vector<int>& codes, int type, double tolerance = 0,
                             double scale = 1) {
    const Mats inputs{picture(36, 24, type, 1) * scale, picture(150, 12, type, 2) * scale};
    for (const int code : codes) {
      expect_conversion(inputs,
                        mapped(inputs,
                               [&](const cv::Mat& mat, int) {
                                 return cv_convert(mat,
                                                   static_cast<cv::ColorConversionCodes>(code));
                               }),
                        code, tolerance);
    }
  }
};
PIXLOOM_ON_EACH_DEVICE(CompatValues);

// (mat - base) * scale + shift, in float64.
cv::Mat normalized(const cv::Mat& mat, const cv::Scalar& base, const cv::Scalar& scale,
                   double shift, int depth) {
  cv::Mat result;
  cv::multiply(converted(mat, CV_64F) - base, scale, result);
  return converted(result, depth, 1, shift);
}

// I420 with its chroma interleaved, V first for NV21.
cv::Mat interleaved(const cv::Mat& i420, bool v_first) {
  const int rows = i420.rows / 3;
  const cv::Mat chroma = i420.rowRange(2 * rows, i420.rows).reshape(1, 2 * rows);
  Mats planes{chroma.rowRange(0, rows), chroma.rowRange(rows, 2 * rows)};
  if (v_first) std::swap(planes[0], planes[1]);
  cv::Mat result;
  cv::merge(planes, result);
  cv::vconcat(i420.rowRange(0, 2 * rows), result.reshape(1), result);
  return result;
}

TEST_P(CompatValues, ConvertToIsOpenCvsForEveryPairOfTypes) {
  constexpr int depths[] = {CV_8U, CV_8S, CV_16U, CV_16S, CV_32S, CV_32F, CV_64F};
  for (const int from : depths) {
    for (const int to : depths) {
      // Both factors are exact, so every order of operations gives the same ties.
      const Mats inputs = pictures(2, 37, 9, CV_MAKETYPE(from, 1 + (from + to) % 4));
      const Mats expected =
          mapped(inputs, [&](const cv::Mat& mat, int) { return converted(mat, to, 2.5, -100); });
      const nvcv::Tensor in = tensor(inputs);
      const nvcv::Tensor out = from == to ? in : tensor_for(expected);
      cvcuda::ConvertTo{}(stream, in, out, 2.5, -100);
      EXPECT_TRUE(close(download(out), expected, from >= CV_32F && to >= CV_32F ? 1e-4 : 0))
          << from << " to " << to;
    }
  }
  EXPECT_REFUSED("that of out is 4x5", cvcuda::ConvertTo{}(stream, tensor(pictures(1, 5, 4)),
                                                           tensor(pictures(1, 4, 5)), 1, 0));
}

TEST_P(CompatValues, NormalizeTakesAScaleOrADeviation) {
  const cvcuda::Normalize op;
  for (const int depth : {CV_8U, CV_16S, CV_32S, CV_32F}) {
    const Mats inputs = pictures(1, 37, 9, CV_MAKETYPE(depth, 3));
    const nvcv::Tensor in_place = tensor(inputs, "HWC");
    op(stream, in_place, channels({10, 20, 30}), channels({0.25F}), in_place, 3, 7, 1000);
    EXPECT_TRUE(close(download(in_place),
                      {normalized(inputs[0], {10, 20, 30}, cv::Scalar::all(0.75), 7, depth)},
                      depth == CV_32F ? 1e-4 : 0));
  }
  const Mats inputs = mixed_pictures();
  const Mats expected = mapped(inputs, [](const cv::Mat& mat, int) {
    return normalized(mat, cv::Scalar::all(128), {2.0 / 5, 2.0 / 3, 2 / std::sqrt(10)}, 1, CV_32F);
  });
  const nvcv::ImageBatchVarShape out = batch_for(expected);
  op(stream, batch(inputs), channels({128}), channels({4, 0, 1}), out, 2, 1, 9,
     CVCUDA_NORMALIZE_SCALE_IS_STDDEV);
  EXPECT_TRUE(close(download(out), expected, 1e-4));
  EXPECT_REFUSED("base is empty", op(stream, batch(inputs), nullptr, channels({1}), out, 1, 0, 0));
  EXPECT_REFUSED("Normalize",
                 op(stream, batch(inputs), channels({1, 2}), channels({1}), out, 1, 0, 0));
}

TEST_P(CompatValues, NormalizeRepeatsParametersAlongAnyAxis) {
  const Mats inputs = pictures(2, 13, 6, CV_32FC3);
  const cv::Mat base = picture(13, 6, CV_32FC3, 9);
  const Mats expected =
      mapped(inputs, [&](const cv::Mat& mat, int i) { return cv::Mat((mat - base) * (i + 2)); });
  const nvcv::Tensor out = tensor_for(expected);
  cvcuda::Normalize{}(stream, tensor(inputs), tensor({base}),
                      parameter({{2, 1, 1, 1}, "NHWC"}, nvcv::TYPE_F32, std::vector{2.F, 3.F}), out,
                      1, 0, 0);
  EXPECT_TRUE(close(download(out), expected, 1e-3));
}

TEST_P(CompatValues, CropFlipNormalizeReformatIsItsParts) {
  const Mats inputs = mixed_pictures();
  const std::vector<cv::Rect> crops{
      {3, 4, 30, 20}, {-5, 10, 24, 20}, {10, -2, 30, 11}, {0, 0, 1, 1}};
  const std::vector<int> codes{1, 0, -1, 2};
  const nvcv::Tensor rectangles = parameter({{4, 1, 1, 4}, "NHWC"}, nvcv::TYPE_S32, crops);
  const nvcv::Tensor flips = parameter({{4}, "N"}, nvcv::TYPE_S32, codes);

  // The same pixels as planes, which for the last image lie apart.
  nvcv::ImageBatchVarShape planar(4);
  std::vector<Tensor> kept;
  for (const cv::Mat& mat : inputs) {
    const Tensor planes = kept.emplace_back(
        Tensor::empty({4, mat.rows, mat.cols}, DType::uint8, {.device = device()}));
    nvcv::ImageBufferStrided buffer{3, {}};
    for (int p = 0; p < 3; ++p) {
      const Tensor plane = planes[p == 2 && kept.size() == 4 ? 3 : p];
      copy(wrap(mat).select(2, p), plane);
      buffer.planes[p] = {mat.cols, mat.rows, mat.cols, static_cast<NVCVByte*>(plane.data())};
    }
    planar.pushBack(nvcv::ImageWrapData(nvcv::ImageData(
        {nvcv::FMT_RGB8p,
         device().is_cpu() ? NVCV_IMAGE_BUFFER_STRIDED_HOST : NVCV_IMAGE_BUFFER_STRIDED_CUDA,
         {buffer}})));
  }

  for (const NVCVBorderType border : {NVCV_BORDER_CONSTANT, NVCV_BORDER_REFLECT101}) {
    const Mats expected = mapped(inputs, [&](const cv::Mat& mat, int i) {
      cv::Mat part;
      cv::copyMakeBorder(mat, part, 40, 40, 40, 40, border, cv::Scalar::all(50));
      part = part(crops[i] + cv::Point(40, 40)).clone();
      if (codes[i] != 2) cv::flip(part, part, codes[i]);
      cv::Mat whole = cv::Mat::zeros(20, 30, CV_32FC3);
      normalized(part, {10, 20, 30}, {0.5, 1, 2}, 3, CV_32F).copyTo(whole({{}, part.size()}));
      return whole;
    });
    for (const char* layout : {"NHWC", "NCHW"}) {
      for (const nvcv::ImageBatchVarShape& in : {batch(inputs), planar}) {
        const nvcv::Tensor out = tensor_for(expected, layout);
        cvcuda::CropFlipNormalizeReformat{}(stream, in, out, rectangles, border, 50, flips,
                                            channels({10, 20, 30}), channels({1, 2, 4}), 0.5F, 3,
                                            0);
        EXPECT_TRUE(close(download(out), expected, 1e-4)) << border << layout << in.uniqueFormat();
      }
    }
  }
}

TEST_P(CompatValues, CvtColorMovesChannelsOfAnyType) {
  for (const int depth : {CV_8U, CV_16U, CV_32F}) {
    expect_opencvs({0, 2, 4}, CV_MAKETYPE(depth, 3));
    expect_opencvs({1, 3, 5}, CV_MAKETYPE(depth, 4));
    expect_opencvs({8, 9}, depth);
    expect_opencvs({6, 7}, CV_MAKETYPE(depth, 3), depth == CV_32F ? 1e-4 : 0);
    expect_opencvs({6, 10, 11}, CV_MAKETYPE(depth, 4), depth == CV_32F ? 1e-4 : 0);
  }
  for (const int depth : {CV_8S, CV_16S, CV_32S, CV_64F, CV_16F}) {  // which cv::cvtColor lacks
    const cv::Mat input = picture(9, 5, CV_MAKETYPE(depth, 3));
    Mats planes;
    cv::split(input, planes);
    cv::Mat swapped;
    cv::merge(Mats(planes.rbegin(), planes.rend()), swapped);
    expect_conversion({input}, {swapped}, NVCV_COLOR_BGR2RGB);
  }
}

TEST_P(CompatValues, CvtColorBetweenSpacesIsOpenCvs) {
  expect_opencvs({82, 83, 84, 85, 32, 33, 34, 35, 36, 37, 38, 39, 40, 41, 66, 67}, CV_8UC3);
  expect_opencvs({82, 83}, CV_16UC3);
  expect_opencvs({84, 85}, CV_16UC3, 1);  // the bound of docs/color.md
  expect_opencvs({54, 55, 70, 71}, CV_8UC3, 1, 0.7);
  expect_opencvs({82, 83, 84, 85, 40, 41, 54, 55}, CV_32FC3, 1e-3, 1.0 / 255);
  expect_opencvs({46, 47, 48, 49}, CV_8UC1);
  expect_opencvs({86, 87, 88, 89}, CV_8UC1, 1);
  expect_opencvs({44, 45, 56, 57, 52, 53, 68, 69}, CV_8UC3, 1);
  expect_opencvs({60, 61, 72, 73}, CV_8UC3, 1, 0.7);
}

TEST_P(CompatValues, CvtColorDecodesAndEncodesVideo) {
  expect_opencvs({90, 91, 92, 93, 94, 95, 96, 97, 98, 99, 100, 101, 102, 103, 104, 105, 106},
                 CV_8UC1);
  expect_opencvs({107, 108, 111, 112, 115, 116, 117, 118, 119, 120, 121, 122, 123, 124}, CV_8UC2);
  expect_opencvs({127, 128, 131, 132}, CV_8UC3);
  expect_opencvs({129, 130, 133, 134}, CV_8UC4);
  for (int code = NVCV_COLOR_RGB2YUV_NV12; code <= NVCV_COLOR_BGRA2YUV_NV21; ++code) {
    const bool alpha = code >= NVCV_COLOR_RGBA2YUV_NV12;
    const cv::Mat input = picture(36, 24, alpha ? CV_8UC4 : CV_8UC3);
    const int planar = cv::COLOR_RGB2YUV_I420 + (alpha ? 2 : 0) + code % 2;
    expect_conversion({input},
                      {interleaved(cv_convert(input, static_cast<cv::ColorConversionCodes>(planar)),
                                   code % 4 >= 2)},
                      code);
  }
}

TEST_P(CompatValues, CvtColorRefusesWhatDoesNotFitTheCode) {
  const cvcuda::CvtColor op;
  const nvcv::Tensor rgb = tensor(pictures(1, 6, 6));
  const nvcv::Tensor gray = tensor(pictures(1, 6, 6, CV_8UC1));
  EXPECT_REFUSED("code 12 is not supported", op(stream, rgb, gray, NVCV_COLOR_BGR2BGR565));
  EXPECT_REFUSED("3 channels", op(stream, gray, rgb, NVCV_COLOR_BGR2RGB));
  EXPECT_REFUSED("out is", op(stream, gray, rgb, NVCV_COLOR_YUV2RGB_NV12));
  EXPECT_REFUSED("no multiple of 4", op(stream, gray, rgb, NVCV_COLOR_YUV2RGB_UYVY));
}

TEST_P(CompatValues, AdvCvtColorUsesTheFullRangeOfItsMatrix) {
  const cvcuda::AdvCvtColor op;
  const std::tuple<nvcv::ColorSpec, double, double> standards[] = {
      {nvcv::CSPEC_BT601, 0.299, 0.114},
      {nvcv::CSPEC_BT709, 0.2126, 0.0722},
      {nvcv::CSPEC_BT2020_ER, 0.2627, 0.0593}};
  for (const auto& [spec, red, blue] : standards) {
    const auto run = [&, which = spec](const cv::Mat& in, const cv::Mat& expected,
                                       NVCVColorConversionCode code) {
      const nvcv::Tensor out = tensor_for({expected});
      op(stream, tensor({in}), out, code, which);
      EXPECT_TRUE(close(download(out), {converted(expected, CV_8U)}, 1)) << which << " " << code;
    };
    const double green = 1 - red - blue;
    const double u = 0.5 / (1 - blue);
    const double v = 0.5 / (1 - red);
    const cv::Matx33d to_yuv(red, green, blue, -red * u, -green * u, 0.5, 0.5, -green * v,
                             -blue * v);
    const cv::Scalar centre(0, 128, 128);
    const auto times = [](const cv::Matx33d& matrix, const cv::Mat& mat) {
      cv::Mat result;
      cv::transform(mat, result, matrix);
      return result;
    };
    const auto decoded = [&](const cv::Mat& yuv) {
      return converted(times(to_yuv.inv(), converted(yuv, CV_64F) - centre), CV_8U);
    };
    const cv::Mat input = picture(36, 24);
    const cv::Mat yuv = times(to_yuv, converted(input, CV_64F)) + centre;
    run(input, converted(yuv, CV_8U), NVCV_COLOR_RGB2YUV);
    run(input, cv_convert(decoded(input), cv::COLOR_RGB2BGR), NVCV_COLOR_YUV2BGR);

    Mats planes;
    cv::split(yuv, planes);
    cv::Mat chroma;
    cv::merge(Mats{planes[1], planes[2]}, chroma);
    cv::resize(chroma, chroma, {18, 12}, 0, 0, cv::INTER_AREA);
    cv::Mat nv12;
    cv::vconcat(converted(planes[0], CV_8U), converted(chroma, CV_8U).reshape(1), nv12);
    run(input, nv12, NVCV_COLOR_RGB2YUV_NV12);
    cv::resize(converted(chroma, CV_8U), chroma, {36, 24}, 0, 0, cv::INTER_NEAREST);
    cv::Mat repeated;
    cv::merge(Mats{nv12.rowRange(0, 24), chroma}, repeated);
    run(nv12, decoded(repeated), NVCV_COLOR_YUV2RGB_NV12);
  }
  const nvcv::Tensor rgb = tensor(pictures(1, 6, 6));
  EXPECT_REFUSED("sRGB", op(stream, rgb, rgb, NVCV_COLOR_RGB2YUV, nvcv::CSPEC_sRGB));
  EXPECT_REFUSED("code 4", op(stream, rgb, rgb, NVCV_COLOR_BGR2RGB, nvcv::CSPEC_BT601));
}

TEST_P(CompatValues, ChannelReorderHasAnOrderForEachImage) {
  const std::vector<int> orders{2, 1, 0, 3, 0, 0, 0, 0, -1, 3, 1, 2, 1, 2, -1, -1};
  for (const int depth : {CV_8U, CV_16S, CV_32S, CV_32F}) {
    for (const int count : {3, 4}) {
      const Mats inputs = mixed_pictures(CV_MAKETYPE(depth, 4));
      const Mats expected = mapped(inputs, [&](const cv::Mat& mat, int i) {
        cv::Mat result(mat.size(), CV_MAKETYPE(depth, count));
        for (int c = 0; c < count; ++c) cv::mixChannels(mat, result, {orders[4 * i + c], c});
        return result;
      });
      const nvcv::ImageBatchVarShape out = batch_for(expected);
      cvcuda::ChannelReorder{}(stream, batch(inputs), out,
                               parameter({{4, 4}, "NC"}, nvcv::TYPE_S32, orders));
      EXPECT_TRUE(close(download(out), expected)) << depth << " " << count;
      EXPECT_REFUSED("orders has the shape {2, 8}",
                     cvcuda::ChannelReorder{}(stream, batch(inputs), out,
                                              parameter({{2, 8}, "NC"}, nvcv::TYPE_S32, orders)));
    }
  }
}

}  // namespace
}  // namespace pixloom::test
