#pragma once

#include <pixloom/batch.hpp>
#include <pixloom/geometry.hpp>
#include <pixloom/steps.hpp>

namespace pixloom {

/// The most steps in one pipeline.
inline constexpr int max_steps = 256;

/// An immutable list of steps that runs in as few passes over the pixels as it can, with the result
/// of running them one by one. Threads may share one. Each builder returns a longer pipeline, and
/// checks what can be checked without an image.
class PIXLOOM_API Pipeline {
 public:
  Pipeline();

  Pipeline then(const Step& step) const;
  Pipeline then(const Pipeline& more) const;

  Pipeline resize(const Resize& how) const { return then(how); }
  Pipeline crop(const Crop& how) const { return then(how); }
  Pipeline center_crop(const CenterCrop& how) const { return then(how); }
  Pipeline letterbox(const Letterbox& how) const { return then(how); }
  /// At most once. The boxes come with each call.
  Pipeline crop_resize(const CropResize& how) const { return then(how); }
  Pipeline pad(const Pad& how) const { return then(how); }
  Pipeline pad_to(const PadTo& how) const { return then(how); }
  Pipeline flip(Direction direction) const { return then(Flip{direction}); }
  Pipeline convert_color(const ConvertColor& how) const { return then(how); }
  Pipeline convert_color(Color source, Color target) const {
    return then(ConvertColor{.source = source, .target = target});
  }
  Pipeline normalize(const Normalize& how = {}) const { return then(how); }
  Pipeline cast(const Cast& how) const { return then(how); }
  Pipeline cast(DType dtype) const { return then(Cast{.dtype = dtype}); }
  Pipeline to_layout(std::string_view layout) const { return then(ToLayout{std::string(layout)}); }

  const std::vector<Step>& steps() const;
  /// Whether the steps give every input the same width and height.
  bool fixes_size() const;

  /// Runs the steps. GPU work is only queued: the result remembers it.
  template <class Input = std::vector<Tensor>>
  Result<Input> operator()(const Input& images, const Run& run = {}) const {
    if constexpr (SingleInput<Input>) {
      return run_one(images, run);
    } else {
      return run_list(images, run);
    }
  }
  /// Runs a pipeline with a `crop_resize` step on one image. `boxes` is (N, 4), of any dtype, on
  /// the host or on the device that does the work. The result has a leading N.
  Tensor operator()(const Images& image, const Tensor& boxes, const Run& run = {}) const;

  /// The passes that a call with these arguments takes and the bytes it moves, as text. Runs
  /// nothing.
  std::string explain(const Images& images, const Run& run = {}) const;
  std::string explain(const Images& image, const Tensor& boxes, const Run& run = {}) const;

  /// Maps points and boxes between a picture of this size and its result.
  Geometry geometry(std::int64_t width, std::int64_t height) const;

  /// Versioned JSON, which every later release reads.
  std::string to_json() const;
  static Pipeline from_json(std::string_view text);

  bool operator==(const Pipeline& other) const;

 private:
  struct Data;

  /// A pipeline that was moved from has no steps.
  const Data& data() const;
  Tensor run_one(const Images& image, const Run& run) const;
  Batch run_list(const Images& images, const Run& run) const;

  std::shared_ptr<const Data> data_;
};

/// Each converts to RGB by the image's colour tag and ends in float32 CHW.
namespace presets {

/// torchvision's `Resize(256)`, `CenterCrop(224)`, `ToTensor` and `Normalize` on PIL images.
PIXLOOM_API Pipeline imagenet();
/// The Pillow-based CLIP processor: cubic to a shorter side of 224, centre 224, CLIP's statistics.
PIXLOOM_API Pipeline clip();
/// A 640 by 640 letterbox with OpenCV's linear filter and a fill of 114, divided by 255.
PIXLOOM_API Pipeline yolo();
/// The preset called `name`.
PIXLOOM_API Pipeline by_name(std::string_view name);

}  // namespace presets

}  // namespace pixloom
