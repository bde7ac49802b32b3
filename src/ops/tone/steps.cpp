// The tone operators that are part of a pass, some after they have measured the image.

#include <pixloom/tone.hpp>

#include "core/names.hpp"
#include "fused/resample.hpp"
#include "ops/kind.hpp"
#include "ops/statistics/launch.hpp"
#include "ops/tone/kernels.hpp"
#include "ops/values/planning.hpp"

namespace pixloom {

PIXLOOM_NAMES(ThresholdMode, "threshold mode", "binary", "binary_inverse", "truncate", "to_zero",
              "to_zero_inverse");
PIXLOOM_NAMES(ThresholdMethod, "threshold method", "fixed", "otsu", "triangle");

namespace ops {
namespace {

using core::require;
using pixel::Op;
using pixel::Tone;
using std::int64_t;

struct Named {
  const char* name;
  const Numbers& numbers;
};

// Arguments that are one number, (N) or (N, C).
std::vector<Input> inputs_of(const Plan& plan, std::initializer_list<Named> arguments) {
  std::vector<Input> inputs;
  for (const Named& argument : arguments) {
    require_channels_fit(plan, argument.name, argument.numbers, 2);
    inputs.push_back({&argument.numbers});
  }
  return inputs;
}

Op tone_op(Tone tone, DType dtype) {
  return {.kind = Op::Kind::tone, .variant = static_cast<std::uint8_t>(tone), .dtype = dtype};
}

void apply_tone(Plan& plan, Tone tone, std::initializer_list<Named> arguments) {
  const Format format = plan.format;
  compute(plan, tone_op(tone, format.dtype), format.channels,
          ToneRule{tone, format.dtype, format.channels}, inputs_of(plan, arguments));
}

class Summarise final : public Routine {
 public:
  Summarise(const Format& format, bool sums_gray) : format_(format), sums_gray_(sums_gray) {}

  bool takes_planes() const override { return true; }

  void run(std::span<const Task> tasks, int channels, Context& context) const override {
    const std::uint8_t red = format_.color == Color::bgr ? 2 : 0;
    const Survey survey{format_.dtype,
                        channels,
                        format_.channels / channels,
                        sums_gray_,
                        {.kind = Op::Kind::gray_fma,
                         .dtype = DType::float32,
                         .from = {{red, 1, static_cast<std::uint8_t>(2 - red)}},
                         .a = {{0.2989F, 0.587F, 0.114F}}},
                        context.allocate<pixel::Summary>(context.images() * pixel::max_channels)};
    if (!context.on_gpu()) {
      run_on_cpu(survey, context.images(), tasks);
    } else if constexpr (with_cuda) {
      run_on_gpu(survey, context.images(), context.list(tasks), context.stream());
    }
    context.measured = survey.out;
  }

 private:
  Format format_;
  bool sums_gray_;
};

void measure_and_apply(Plan& plan, Tone tone, std::initializer_list<Named> arguments) {
  plan.require_pixel_type();
  const Format format = plan.format;
  plan.measure(std::make_shared<Summarise>(format, tone == Tone::blend));
  plan.compute(tone_op(tone, format.dtype), format.channels,
               [tone, format, inputs = inputs_of(plan, arguments)](Op& op, Context& context) {
                 const auto* summaries = static_cast<const pixel::Summary*>(context.measured);
                 bind_constants(op, ToneRule{tone, format.dtype, format.channels, summaries},
                                inputs, context);
               });
}

void plan(const BrightnessContrast& how, Plan& plan) {
  apply_formula(
      plan,
      {.kind = Formula::Kind::brightness_contrast, .target = how.dtype.value_or(plan.format.dtype)},
      inputs_of(plan, {{"brightness", how.brightness},
                       {"contrast", how.contrast},
                       {"offset", how.offset},
                       {"center", how.center}}));
}

void plan(const AdjustBrightness& how, Plan& plan) {
  apply_tone(plan, Tone::scale, {{"factor", how.factor}});
}

void plan(const AdjustContrast& how, Plan& plan) {
  plan.require_channels({1, 3});
  const Color color = plan.format.color.value_or(Color::rgb);
  require(plan.format.channels == 1 || color == Color::rgb || color == Color::bgr,
          "adjust_contrast: image ", plan.image, " is ", color, " but must be gray, rgb or bgr");
  measure_and_apply(plan, Tone::blend, {{"factor", how.factor}});
}

void check(const AdjustGamma& how) {
  require(how.like == Like::torchvision || fused::is_opencv(how.like), "adjust_gamma: like is ",
          how.like, " but must be torchvision, opencv or opencv5");
}

void plan(const AdjustGamma& how, Plan& plan) {
  apply_tone(plan, how.like == Like::torchvision ? Tone::gamma_truncated : Tone::gamma_rounded,
             {{"gamma", how.gamma}, {"gain", how.gain}});
}

void plan(const AutoContrast& /*how*/, Plan& plan) { measure_and_apply(plan, Tone::stretch, {}); }

void plan(const Invert& /*how*/, Plan& plan) { apply_tone(plan, Tone::invert, {}); }

void plan(const Posterize& how, Plan& plan) {
  apply_tone(plan, Tone::posterize, {{"bits", how.bits}});
}

void plan(const Solarize& how, Plan& plan) {
  apply_tone(plan, Tone::solarize, {{"threshold", how.threshold}});
}

void plan(const Lookup& how, Plan& plan) {
  plan.require_dtype({DType::uint8, DType::uint16});
  const Numbers& table = how.table;
  const int entries = plan.format.dtype == DType::uint8 ? 1 << 8 : 1 << 16;
  require(table.rank() > 0 && table.shape()[table.rank() / 3] == entries,
          "lookup: table has the shape ", table.shape(), " but for ", plan.format.dtype,
          " must be (", entries, "), (", entries, ", C) or (N, ", entries, ", C)");
  const int64_t columns = table.rank() > 1 ? table.shape().back() : 1;
  if (plan.format.channels == 1 && columns > 1 && columns <= pixel::max_channels) {
    plan.compute({.dtype = plan.format.dtype}, static_cast<int>(columns));
    plan.format.color.reset();
  }
  require_channels_fit(plan, "table", table, 2);

  const DType dtype = how.dtype.value_or(plan.format.dtype);
  if (!pixel::is_pixel_type(dtype)) {
    apply_formula(plan, {.kind = Formula::Kind::lookup, .target = dtype}, {{&table, 2}});
    return;
  }
  Op op = tone_op(Tone::lookup, dtype);
  op.b = pixel::all(entries - 1);
  for (int c = 0; c < pixel::max_channels; ++c) {
    op.a[c] = static_cast<float>(std::min<int64_t>(c, columns - 1) * entries);
  }
  plan.compute(op, plan.format.channels, [&table, entries, columns](Op& bound, Context& context) {
    const bool each = is_per_image(table, 2);
    const int64_t count = (each ? context.images() : 1) * columns * entries;
    const CopyEntry copy{context.bind(table, 2), entries, static_cast<int>(columns),
                         context.allocate<float>(count)};
    context.for_each(count, copy);
    bound.table = copy.out;
    bound.table_step = each ? columns * entries : 0;
  });
}

class ChooseLevels final : public Routine {
 public:
  explicit ChooseLevels(const Threshold& how) : how_(how) {}

  bool takes_planes() const override { return true; }

  void run(std::span<const Task> tasks, int channels, Context& context) const override {
    const int64_t histograms = std::ssize(tasks) * channels;
    auto* counts = context.allocate<Count>(histograms * bins);
    ChooseLevel choose{
        statistics::count_bytes({"threshold", tasks, DType::uint8, channels}, context, counts),
        channels,
        counts,
        how_.method == ThresholdMethod::otsu,
        context.allocate<float>(context.images() * pixel::max_channels),
        {}};
    if (const Tensor& chosen = how_.chosen) {
      context.writes(chosen);
      choose.chosen = {static_cast<const std::uint8_t*>(chosen.address()),
                       {chosen.strides().front(), chosen.strides().back()},
                       chosen.dtype()};
    }
    context.for_each(histograms, choose);
    context.measured = choose.levels;
  }

 private:
  const Threshold& how_;
};

void check(const Threshold& how) {
  if (how.method != ThresholdMethod::fixed) return;
  require(static_cast<bool>(how.level),
          "threshold: level is required, unless method is otsu or triangle");
  require(!how.chosen, "threshold: chosen only goes with the methods otsu and triangle");
}

int picks_of(ThresholdMode mode) {
  using Picks = pixel::ThresholdPicks;
  switch (mode) {
    case ThresholdMode::binary: return Picks::value_above;
    case ThresholdMode::binary_inverse: return Picks::value_below;
    case ThresholdMode::truncate: return Picks::value_above | Picks::self_below;
    case ThresholdMode::to_zero: return Picks::self_above;
    default: return Picks::self_below;
  }
}

void plan(const Threshold& how, Plan& plan) {
  const Format format = plan.format;
  const Formula formula{.kind = Formula::Kind::threshold,
                        .source = format.dtype,
                        .target = format.dtype,
                        .channels = format.channels,
                        .variant = picks_of(how.mode),
                        .truncates = how.mode == ThresholdMode::truncate};
  if (how.method == ThresholdMethod::fixed) {
    apply_formula(plan, formula, inputs_of(plan, {{"level", how.level}, {"value", how.value}}));
    return;
  }
  require(format.dtype == DType::uint8, "threshold: image ", plan.image, " is ", format.dtype,
          " but must be uint8 for ", how.method);
  if (const Tensor& chosen = how.chosen) {
    require(chosen.rank() == 2 ? chosen.shape()[1] == format.channels
                               : chosen.rank() == 1 && format.channels == 1,
            "threshold: chosen has the shape ", chosen.shape(), " but must be (N, ",
            format.channels, format.channels == 1 ? ") or (N)" : ")");
  }
  plan.measure(std::make_shared<ChooseLevels>(how));
  // The value stands in for the level, which is not read.
  const auto inputs = inputs_of(plan, {{"value", how.value}, {"value", how.value}});
  plan.compute(operation_of(formula), format.channels, [formula, inputs](Op& op, Context& context) {
    Formula measured = formula;
    measured.levels = static_cast<const float*>(context.measured);
    bind_constants(op, measured, inputs, context);
  });
}

void plan(const GaussianNoise& how, Plan& plan) {
  const bool clips = how.clip && pixel::is_float(plan.format.dtype);
  apply_formula(
      plan,
      {.kind = Formula::Kind::noise,
       .target = plan.format.dtype,
       .variant = (how.per_channel ? 0 : pixel::Noise::gray) | (clips ? pixel::Noise::clipped : 0)},
      inputs_of(plan, {{"mean", how.mean}, {"sigma", how.sigma}}), how.seed);
}

}  // namespace

#define PIXLOOM_NUMBERS(member) PIXLOOM_FIELD(member).ranks(0, 2)
#define PIXLOOM_EACH "\n\nA number may also be (N), with one for each image, or (N, C)."

PIXLOOM_STEP(
    BrightnessContrast,
    "`offset + brightness * (center + contrast * (x - center))`, rounded and saturated.\n\n"
    "center: by default half of the type's white, such as 128 or 0.5.\n"
    "dtype: by default the image's. Another does not rescale." PIXLOOM_EACH,
    PIXLOOM_NUMBERS(brightness), PIXLOOM_NUMBERS(contrast), PIXLOOM_NUMBERS(offset),
    PIXLOOM_NUMBERS(center), PIXLOOM_FIELD(dtype));

PIXLOOM_STEP(AdjustBrightness, "Multiplies by `factor`, as torchvision does." PIXLOOM_EACH,
             PIXLOOM_NUMBERS(factor).required().positional().at_least(0));

PIXLOOM_STEP(
    AdjustContrast,
    "Blends with the image's mean gray, as torchvision does: 0 gives that gray, and 1 the\n"
    "image." PIXLOOM_EACH,
    PIXLOOM_NUMBERS(factor).required().positional().at_least(0));

PIXLOOM_STEP(AdjustGamma,
             "`gain * x ** gamma`, on values scaled to a white of 1.\n\n"
             "like: torchvision truncates integers, and opencv rounds them." PIXLOOM_EACH,
             PIXLOOM_NUMBERS(gamma).required().positional().at_least(0), PIXLOOM_NUMBERS(gain),
             PIXLOOM_FIELD(like));

PIXLOOM_STEP(AutoContrast, "Stretches each channel to run from 0 to white, as torchvision does.");

PIXLOOM_STEP(Invert, "White minus each value, as torchvision does.");

PIXLOOM_STEP(Posterize, "Keeps the highest `bits` of each value, as torchvision does." PIXLOOM_EACH,
             PIXLOOM_NUMBERS(bits).required().positional().whole().within(0, 16));

PIXLOOM_STEP(Solarize,
             "Inverts the values that are `threshold` or more, as torchvision does." PIXLOOM_EACH,
             PIXLOOM_NUMBERS(threshold).required().positional());

PIXLOOM_STEP(Lookup,
             "Replaces each value by its entry in `table`, as `cv2.LUT` does.\n\n"
             "table: (256), (256, C) or (N, 256, C); 65536 entries for uint16. An image of one\n"
             "    channel gets the table's C.\n"
             "dtype: what the entries are rounded to; by default the image's type.",
             PIXLOOM_FIELD(table).required().positional().ranks(2, 3), PIXLOOM_FIELD(dtype));

PIXLOOM_STEP(
    Threshold,
    "Treats the values above `level` and the others by `mode`, as `cv2.threshold` does.\n\n"
    "mode: binary, binary_inverse, truncate, to_zero or to_zero_inverse.\n"
    "value: of the binary modes; by default the type's white.\n"
    "method: fixed; or otsu or triangle, which choose a level for each channel of uint8.\n"
    "chosen: an (N) or (N, C) array that receives those levels." PIXLOOM_EACH,
    PIXLOOM_NUMBERS(level).positional(), PIXLOOM_NUMBERS(value), PIXLOOM_FIELD(mode),
    PIXLOOM_FIELD(method), PIXLOOM_FIELD(chosen).written());

PIXLOOM_STEP(GaussianNoise,
             "Adds normal noise, in the image's own units, and the same on every device.\n\n"
             "per_channel: otherwise the channels of a pixel share their noise.\n"
             "clip: keeps floats between 0 and 1." PIXLOOM_EACH,
             PIXLOOM_NUMBERS(sigma).required().at_least(0), PIXLOOM_NUMBERS(mean),
             PIXLOOM_FIELD(per_channel), PIXLOOM_FIELD(clip), PIXLOOM_FIELD(seed).seed());

}  // namespace ops
}  // namespace pixloom
