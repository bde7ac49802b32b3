#pragma once

#include <functional>

#include "support/support.hpp"

// One valid call of each operator and of each function that takes tensors, for the tests that do
// the same to all of them.

namespace pixloom::test {

using Tensors = std::vector<Tensor>;

/// Seeded inputs of one size, at least 16 by 16, on one device.
struct Scenery {
  int64_t width = 24;
  int64_t height = 18;
  Device device{};

  Tensor picture(int64_t channels, std::uint64_t seed = 1) const {
    return noise({height, width, channels}, seed).to(device);
  }
  /// A fifth of its pixels are 255, the others 0.
  Tensor specks() const { return threshold(picture(1, 2), {.level = 204}); }
  /// float32, from 0 to `most`.
  Tensor reals(const Dims& shape, double most, std::uint64_t seed = 3) const {
    const Tensor bytes = noise(shape, seed).reshape({1, -1});
    return cast(bytes, {.scale = most / 255}).reshape(shape).to(device);
  }
  /// The picture that `step` takes.
  Tensor input_of(const Step& step) const {
    return picture(std::string_view(step.name()).ends_with("_alpha") ? 4 : 3);
  }
};

/// A step of each operator.
inline std::vector<Step> usual_steps(const Scenery& scenery) {
  constexpr BoxFormat xywh = BoxFormat::xywh;
  const int64_t width = scenery.width;
  const int64_t height = scenery.height;
  const Numbers boxes{{2, 3, 9, 8}, {5, 1, 7, 12}};
  return {
      Resize{.width = width * 2 / 3, .height = height / 2, .like = Like::pillow},
      Crop{.x = 1, .y = 2, .width = width - 3, .height = height - 2},
      CenterCrop{.width = width / 2, .height = height / 2},
      Letterbox{.width = width + 5, .height = width + 5},
      CropResize{.box_format = xywh, .width = 12, .height = 9},
      RandomResizedCrop{.width = 12, .height = 9},
      Pad{.top = 2, .right = 3, .border = Border::reflect},
      PadTo{.multiple = 32},
      Flip{},
      ToLayout{"CHW"},
      Normalize{.mean = {0.4, 0.5, 0.6}, .dtype = DType::float16},
      Standardize{.mean = 9, .std = 2},
      Cast{.dtype = DType::int32, .scale = 1.5},
      WarpAffine{.matrix = {{0.9, 0.2, 1.5}, {-0.1, 1.1, -2}}},
      WarpPerspective{.matrix = {{0.9, 0.2, 1.5}, {-0.1, 1.1, -2}, {0.002, 0.001, 1}}},
      Remap{.map = scenery.reals({height, width, 2}, 20)},
      Rotate{.angle = 20, .filter = Filter::cubic},
      Turn{},
      Transpose{},
      Reframe{.x = -2, .flip_code = 1},
      GaussianBlur{.size = 5, .sigma = 1.2},
      BoxBlur{.size = 5},
      MedianBlur{.size = 3},
      Convolve{.kernel = {{0, 0.25, 0}, {0.25, 0, 0.25}, {0, 0.25, 0}}},
      ConvolveSeparable{.kernel_x = {0.25, 0.5, 0.25}},
      Laplacian{},
      Sobel{.dx = 1, .dtype = DType::int16},
      BilateralFilter{.size = 3, .sigma_color = 40, .sigma_space = 3},
      JointBilateralFilter{
          .guide = scenery.picture(1, 4), .size = 3, .sigma_color = 40, .sigma_space = 3},
      Erode{.size = 3},
      Dilate{.size = 5, .shape = WindowShape::ellipse},
      Opening{.size = 3},
      Closing{.size = 3},
      AdjustSharpness{.factor = 1.7},
      AdaptiveThreshold{.size = 5, .offset = 2},
      ConvertColor{.target = Color::hsv},
      ReorderChannels{.order = {2, 0}},
      ColorTwist{.matrix = {{0.5, 0.2, 0, 3}, {0, 1, 0, 0}, {0.1, 0.1, 0.7, -4}}},
      PremultiplyAlpha{},
      UnpremultiplyAlpha{},
      AdjustHue{.factor = 0.2},
      AdjustSaturation{.factor = 1.4},
      JpegDistortion{.quality = 40},
      BrightnessContrast{.contrast = 1.3},
      AdjustBrightness{.factor = 1.3},
      AdjustContrast{.factor = 1.3},
      AdjustGamma{.gamma = 1.3},
      AutoContrast{},
      Invert{},
      Posterize{.bits = 3},
      Solarize{.threshold = 100},
      Lookup{.table = scenery.reals({256}, 255)},
      Threshold{.method = ThresholdMethod::otsu},
      Composite{.background = scenery.picture(3, 5), .mask = scenery.picture(1, 6)},
      Erase{.x = 2, .y = 3, .width = 9, .height = 4},
      GaussianNoise{.sigma = 3},
      Equalize{},
      Clahe{.clip_limit = 3, .tiles_x = 2, .tiles_y = 2},
      Canny{.low = 300, .high = 600},
      Inpaint{.mask = threshold(scenery.picture(1, 2), {.level = 250}), .radius = 2},
      DrawBoxes{.boxes = boxes, .box_format = xywh},
      DrawPoints{.points = {{2, 3}, {9, 8}}},
      DrawMasks{.labels = scenery.specks()},
      BlurBoxes{.boxes = boxes, .box_format = xywh, .size = 5},
  };
}

/// Runs a pipeline of one step, with boxes if it needs them.
inline Tensor run_step(const Pipeline& one, const Tensor& image, const Run& run = {}) {
  if (one.steps().at(0).get_if<CropResize>() == nullptr) return one(image, run);
  static const Tensor boxes = boxes_of({{2, 3, 9, 8}, {5, 1, 7, 12}});
  return one(image, boxes, run);
}

/// Threads may share one.
struct Sample {
  std::string name;
  std::function<Tensors(const Run&)> call;
};

/// A function with its tensors apart, so that a test can put others in their place.
struct Function {
  std::string name;
  Tensors inputs;
  std::function<Tensors(const Tensors&, const Run&)> call;
};

/// Each function that takes a `Run` and is no step.
inline std::vector<Function> usual_functions(const Scenery& scenery) {
  const Tensor rgb = scenery.picture(3);
  const Tensor specks = scenery.specks();
  const Tensors scored{scenery.reals({scenery.width, 4}, 50), scenery.reals({scenery.width}, 1)};
  const Tensor points = scenery.reals({scenery.height, 2}, 90);
  static const Nms ranked{.box_format = BoxFormat::xywh, .iou = 0.3};
#define PIXLOOM_CALL(...) [](const Tensors& in, const Run& run) -> Tensors { __VA_ARGS__; }
  return {
      {"histogram", {rgb, specks}, PIXLOOM_CALL(return {histogram(in[0], {.mask = in[1]}, run)})},
      {"min_max",
       {rgb},
       PIXLOOM_CALL(const Extremes found = min_max(in[0], {.capacity = 3}, run);
                    return {found.min, found.max, found.min_location, found.max_location})},
      {"count_nonzero", {specks}, PIXLOOM_CALL(return {count_nonzero(in[0], {}, run)})},
      {"mean_std",
       {rgb},
       PIXLOOM_CALL(const Moments found = mean_std(in[0], {}, run);
                    return {found.mean, found.std})},
      {"image_area", {rgb}, PIXLOOM_CALL(return {image_area(in[0], run)})},
      {"nms", scored, PIXLOOM_CALL(return {nms(in[0], in[1], ranked, run)})},
      {"nms_padded", scored, PIXLOOM_CALL(return {nms_padded(in[0], in[1], ranked, run).indices})},
      {"dominant_boxes", scored, PIXLOOM_CALL(return {dominant_boxes(in[0], in[1], ranked, run)})},
      {"min_area_rect", {points}, PIXLOOM_CALL(return {min_area_rect(in[0], {}, run).rects})},
      {"find_contours",
       {specks},
       PIXLOOM_CALL(
           return {find_contours(in[0], {}, {.out = run.out, .stream = run.stream}).points})},
      {"connected_components",
       {specks},
       PIXLOOM_CALL(const auto found = connected_components(in[0], {.max_count = 9}, run);
                    return {found.labels, found.count, found.stats})},
      {"sift",
       {gaussian_blur(scenery.picture(1), {.sigma = 1.5})},
       PIXLOOM_CALL(const Features found = sift(in[0], {.max_count = 16, .upscale = false}, run);
                    return {found.points, found.descriptors})},
      {"match_descriptors",
       {noise({scenery.width, 32}, 7).to(scenery.device),
        noise({scenery.height, 32}, 8).to(scenery.device)},
       PIXLOOM_CALL(return {match_descriptors(in[0], in[1], {.k = 2}, run).pairs})},
      {"find_homography",
       {points, scenery.reals(points.shape(), 45)},
       PIXLOOM_CALL(return {find_homography(in[0], in[1], {}, run).matrix})},
      {"resize_volume",
       {rgb.with_layout("DHW")},
       PIXLOOM_CALL(return {resize_volume(in[0], {.width = 5, .height = 7, .depth = 6}, run)})},
      {"split_channels", {rgb}, PIXLOOM_CALL(return split_channels(in[0], run))},
      {"merge_channels", {rgb, specks}, PIXLOOM_CALL(return {merge_channels(in, run)})},
      {"draw",
       {rgb, specks},
       PIXLOOM_CALL(Drawing drawing; drawing.circle({9, 8}, 6).polygon({{1, 1}, {14, 3}, {5, 12}});
                    drawing.mask(in[1]).blur({2, 3, 9, 8}, BoxFormat::xywh, 3);
                    return {draw(in[0], drawing, run)})},
  };
#undef PIXLOOM_CALL
}

/// The steps and the functions, and a chain on a list of mixed sizes.
inline std::vector<Sample> usual_samples(const Scenery& scenery) {
  std::vector<Sample> all;
  for (const Step& step : usual_steps(scenery)) {
    all.push_back({step.name(),
                   [one = Pipeline{}.then(step), image = scenery.input_of(step)](const Run& run) {
                     return Tensors{run_step(one, image, run)};
                   }});
  }
  for (const Function& function : usual_functions(scenery)) {
    all.push_back({function.name,
                   [function](const Run& run) { return function.call(function.inputs, run); }});
  }
  const Tensor rgb = scenery.picture(3);
  const Pipeline chain =
      Pipeline{}.resize({.shorter = 20}).center_crop({16, 16}).normalize().to_layout("CHW");
  all.push_back({"a chain", [chain, list = Tensors{rgb, rgb.region({1, 2, 13, 11})}](
                                const Run& run) { return Tensors{chain(list, run).tensor()}; }});
  return all;
}

/// The bytes of all of them in a row.
inline Bytes joined_bytes(const Tensors& tensors) {
  Bytes all;
  for (const Tensor& tensor : tensors) {
    const Tensor host = tensor.to(Device::cpu()).packed();
    const auto* first = static_cast<const std::uint8_t*>(host.data());
    all.insert(all.end(), first, first + host.nbytes());
  }
  return all;
}

}  // namespace pixloom::test
