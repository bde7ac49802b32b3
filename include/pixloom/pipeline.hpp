#pragma once

#include <pixloom/geometry.hpp>
#include <pixloom/step.hpp>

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

  // A builder for each operator, such as `Pipeline resize(const Resize& how) const`. There can be
  // only one `crop_resize`, whose boxes come with each call.
#define PIXLOOM_BUILDER(How, name) \
  Pipeline name(const How& how) const { return then(Step(how)); }
  PIXLOOM_STEPS(PIXLOOM_BUILDER)
#undef PIXLOOM_BUILDER

  // Short forms.
  Pipeline flip(Direction direction) const;
  Pipeline convert_color(Color source, Color target) const;
  Pipeline cast(DType dtype) const;
  Pipeline to_layout(std::string_view layout) const;
  Pipeline normalize() const { return with_defaults(step_name<Normalize>); }
  Pipeline turn() const { return with_defaults(step_name<Turn>); }
  Pipeline transpose() const { return with_defaults(step_name<Transpose>); }
  Pipeline laplacian() const { return with_defaults(step_name<Laplacian>); }
  Pipeline premultiply_alpha() const { return with_defaults(step_name<PremultiplyAlpha>); }
  Pipeline unpremultiply_alpha() const { return with_defaults(step_name<UnpremultiplyAlpha>); }
  Pipeline auto_contrast() const { return with_defaults(step_name<AutoContrast>); }
  Pipeline equalize() const { return with_defaults(step_name<Equalize>); }
  Pipeline clahe() const { return with_defaults(step_name<Clahe>); }
  Pipeline invert() const { return with_defaults(step_name<Invert>); }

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

  /// Maps points and boxes between a picture of this size and its result. Steps that are random or
  /// have arguments for each image need the picture's place in the call, and the call's seed.
  Geometry geometry(std::int64_t width, std::int64_t height, std::optional<std::int64_t> image = {},
                    std::int64_t seed = 0) const;

  /// Versioned JSON, which every later release reads. Arguments that are tensors are stored with
  /// the values they have now, and come back on the host.
  std::string to_json() const;
  static Pipeline from_json(std::string_view text);
  /// The steps of a Hugging Face image processor, from its preprocessor_config.json or the model's
  /// folder. `like` is the back end of transformers to reproduce: pillow or torchvision.
  static Pipeline from_huggingface(const std::string& path, Like like = Like::pillow);

  bool operator==(const Pipeline& other) const;

 private:
  struct Data;

  /// The steps have been checked.
  explicit Pipeline(std::vector<Step> steps);
  /// A pipeline that was moved from has no steps.
  const Data& data() const;
  Pipeline with_defaults(std::string_view name) const;
  Tensor run_one(const Images& image, const Run& run) const;
  Batch run_list(const Images& images, const Run& run) const;

  std::shared_ptr<const Data> data_;
};

/// For the library's own use. Defines an operator as a function, which is a pipeline of one step.
/// `images` is anything that `Images` accepts, or a braced list of tensors.
#define PIXLOOM_FUNCTION(How, name, ...)                                                     \
  template <class Input = std::vector<Tensor>>                                               \
  Result<Input> name(const Input& images, const How& how __VA_ARGS__, const Run& run = {}) { \
    return Pipeline{}.name(how)(images, run);                                                \
  }
/// The same for one that needs no argument.
#define PIXLOOM_FUNCTION_WITH_DEFAULTS(How, name) PIXLOOM_FUNCTION(How, name, = {})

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
