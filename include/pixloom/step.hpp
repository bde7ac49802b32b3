#pragma once

#include <pixloom/batch.hpp>
#include <pixloom/numbers.hpp>
#include <span>

/// Every operator: the struct of its arguments, and its name as a function, as a builder of
/// Pipeline, and in JSON. Each group is defined in the header above it. For the library's own use.
// clang-format off
#define PIXLOOM_STEPS(X)                                                                           \
  /* framing.hpp */                                                                                \
  X(Resize, resize) X(Crop, crop) X(CenterCrop, center_crop) X(Letterbox, letterbox)               \
  X(CropResize, crop_resize) X(RandomResizedCrop, random_resized_crop) X(Pad, pad)                 \
  X(PadTo, pad_to) X(Flip, flip) X(ToLayout, to_layout)                                            \
  /* values.hpp */                                                                                 \
  X(Normalize, normalize) X(Standardize, standardize) X(Cast, cast)                                \
  /* warps.hpp */                                                                                  \
  X(WarpAffine, warp_affine) X(WarpPerspective, warp_perspective) X(Remap, remap)                  \
  X(Rotate, rotate) X(Turn, turn) X(Transpose, transpose) X(Reframe, reframe)                      \
  /* filters.hpp */                                                                                \
  X(GaussianBlur, gaussian_blur) X(BoxBlur, box_blur) X(MedianBlur, median_blur)                   \
  X(Convolve, convolve) X(ConvolveSeparable, convolve_separable) X(Laplacian, laplacian)           \
  X(Sobel, sobel) X(BilateralFilter, bilateral_filter)                                             \
  X(JointBilateralFilter, joint_bilateral_filter) X(Erode, erode) X(Dilate, dilate)                \
  X(Opening, opening) X(Closing, closing) X(AdjustSharpness, adjust_sharpness)                     \
  X(AdaptiveThreshold, adaptive_threshold)                                                         \
  /* color.hpp */                                                                                  \
  X(ConvertColor, convert_color) X(ReorderChannels, reorder_channels) X(ColorTwist, color_twist)   \
  X(PremultiplyAlpha, premultiply_alpha) X(UnpremultiplyAlpha, unpremultiply_alpha)                \
  X(AdjustHue, adjust_hue) X(AdjustSaturation, adjust_saturation)                                  \
  X(JpegDistortion, jpeg_distortion)                                                               \
  /* tone.hpp */                                                                                   \
  X(BrightnessContrast, brightness_contrast) X(AdjustBrightness, adjust_brightness)                \
  X(AdjustContrast, adjust_contrast) X(AdjustGamma, adjust_gamma) X(AutoContrast, auto_contrast)   \
  X(Invert, invert) X(Posterize, posterize) X(Solarize, solarize) X(Lookup, lookup)                \
  X(Threshold, threshold) X(Composite, composite) X(Erase, erase) X(GaussianNoise, gaussian_noise) \
  /* statistics.hpp, regions.hpp, repair.hpp */                                                    \
  X(Equalize, equalize) X(Clahe, clahe) X(Canny, canny) X(Inpaint, inpaint)                        \
  /* drawing.hpp */                                                                                \
  X(DrawBoxes, draw_boxes) X(DrawPoints, draw_points) X(DrawMasks, draw_masks)                     \
  X(BlurBoxes, blur_boxes)
// clang-format on

namespace pixloom {

/// The longest side of an image that operators take or make.
inline constexpr std::int64_t max_side = std::int64_t{1} << 24;

/// The name of the operator whose arguments are a `How`; empty for any other type.
template <class How>
inline constexpr std::string_view step_name{};

#define PIXLOOM_NAME_STEP(How, name) \
  struct How;                        \
  template <>                        \
  inline constexpr std::string_view step_name<How> = #name;
PIXLOOM_STEPS(PIXLOOM_NAME_STEP)
#undef PIXLOOM_NAME_STEP

/// Any argument of any operator. An enumerator is its name, and one that is not given is empty.
using Value = std::variant<std::monostate, bool, std::int64_t, double, std::string, PerChannel,
                           Numbers, Tensor, Images>;

/// What a front end must know about one argument of an operator.
struct Parameter {
  /// The alternative of Value that it takes; a `dtype` is a `word`.
  enum class Type : std::uint8_t {
    flag,
    integer,
    number,
    word,
    dtype,
    per_channel,
    numbers,
    tensor,
    images
  };

  const char* name = "";
  Type type = Type::integer;
  bool is_required = false;
  /// Whether Python takes it without its name too.
  bool is_positional = false;
  /// Whether it can be empty.
  bool is_optional = false;
  /// Whether it is a tensor that calls write to.
  bool is_written = false;
};

/// An operator, as Python, JSON and other front ends see it.
struct Operator {
  const char* name = "";
  const char* summary = "";
  /// The positional ones come first.
  std::vector<Parameter> parameters;
};

/// All of them, by name.
PIXLOOM_API std::span<const Operator* const> operators();

/// An operator with its arguments, which never change.
class PIXLOOM_API Step {
 public:
  template <class How>
    requires(!step_name<How>.empty())
  Step(const How& how) : Step(step_name<How>, &how) {}
  /// `op` is one of `operators()`. Value `i` is for its parameter `i`; one that is missing or
  /// has no value gets the default.
  Step(const Operator& op, std::span<const std::optional<Value>> arguments);

  const Operator& op() const { return *op_; }
  const char* name() const { return op_->name; }
  /// That of parameter `index`.
  Value argument(std::size_t index) const;
  /// Null if this is another operator.
  template <class How>
  const How* get_if() const {
    return name() == step_name<How> ? static_cast<const How*>(how_.get()) : nullptr;
  }

  // For the library's own use.
  const void* internal() const { return how_.get(); }

 private:
  Step(std::string_view name, const void* how);

  const Operator* op_;
  std::shared_ptr<const void> how_;
};

}  // namespace pixloom
