// The operators that scale values and change their type.

#include <algorithm>
#include <pixloom/values.hpp>

#include "fused/resample.hpp"
#include "ops/kind.hpp"
#include "ops/values/planning.hpp"

namespace pixloom::ops {
namespace {

using core::require;
using pixel::all;
using pixel::Op;

void check(const Normalize& how) {
  require(pixel::is_float(how.dtype) && pixel::is_pixel_type(how.dtype), "normalize: dtype is ",
          how.dtype, " but must be float32, float16 or bfloat16");
  require(static_cast<float>(how.scale) != 0, "normalize: scale is 0");
  for (const double deviation : how.std.values) {
    require(static_cast<float>(deviation) != 0, "normalize: std has a 0, which it would divide by");
  }
}

void plan(const Normalize& how, Plan& plan) {
  Op op{.kind = Op::Kind::affine,
        .dtype = how.dtype,
        .a = all(how.scale),
        .b = plan.per_channel("mean", how.mean),
        .c = plan.per_channel("std", how.std)};
  if (fused::is_opencv(how.like)) {
    PerChannel factors = how.std;
    for (double& factor : factors.values) factor = how.scale / factor;
    op.a = all(1);
    op.c = plan.per_channel("std", factors);
  } else {
    op.divide_by_c = op.c != all(1);
    op.divide_by_a = how.like != Like::torchvision;
    if (op.divide_by_a) op.a = all(1 / how.scale);
  }
  plan.compute(op, plan.format.channels);
}

void plan(const Cast& how, Plan& plan) {
  if (how.dtype == plan.format.dtype && how.scale == 1 && how.offset == 0) return;
  apply_formula(plan, {.target = how.dtype, .scale = how.scale, .offset = how.offset}, {});
}

void check(const Standardize& how) {
  require(!how.std || !how.factor, "standardize: give std or factor, not both");
  require(how.epsilon == 0 || how.std, "standardize: epsilon only goes with std");
  const auto is_zero = [](double deviation) { return static_cast<float>(deviation) == 0; };
  require(how.epsilon > 0 || std::ranges::none_of(how.std.values(), is_zero),
          "standardize: std has a 0, which it would divide by; give an epsilon");
}

// The extent of `numbers` on the axis that is `back` from the last, by NumPy's broadcasting.
std::int64_t extent(const Numbers& numbers, int back) {
  return numbers.rank() > back ? numbers.shape()[numbers.rank() - 1 - back] : 1;
}

void plan(const Standardize& how, Plan& plan) {
  static const auto* const one = new Numbers(1);
  const Numbers& second = how.std ? how.std : how.factor ? how.factor : *one;
  require_channels_fit(plan, "mean", how.mean, 1);
  require_channels_fit(plan, how.std ? "std" : "factor", second, 1);
  Formula formula{.kind = Formula::Kind::standardize,
                  .target = how.dtype.value_or(plan.format.dtype),
                  .scale = how.scale,
                  .offset = how.offset,
                  .divides = static_cast<bool>(how.std),
                  .epsilon = how.epsilon};
  std::vector<Input> inputs{{&how.mean}, {&second}};
  for (int i = 0; i < 2; ++i) {
    const Numbers& numbers = *inputs[i].numbers;
    formula.ranks[i] = inputs[i].rank = std::min(numbers.rank(), 3);
    formula.varies = formula.varies || extent(numbers, 1) != 1 || extent(numbers, 2) != 1;
  }
  apply_formula(plan, formula, std::move(inputs));
}

std::uint64_t noise_key(std::int64_t seed, const Context& context) {
  return pixel::random_key(seed, context.seed(), 0);
}

class FormulaRoutine final : public Routine {
 public:
  FormulaRoutine(const Formula& formula, std::vector<Input> inputs, std::int64_t seed)
      : formula_(formula), inputs_(std::move(inputs)), seed_(seed) {}

  Size size_of_result(Size size, std::int64_t image) const override {
    for (std::size_t i = 0; formula_.varies && i < inputs_.size(); ++i) {
      const Numbers& numbers = *inputs_[i].numbers;
      const auto fits = [&](int back, int side) {
        return extent(numbers, back) == 1 || extent(numbers, back) == side;
      };
      require(fits(1, size.width) && fits(2, size.height), "standardize: ",
              i == 0             ? "mean"
              : formula_.divides ? "std"
                                 : "factor",
              " has the shape ", numbers.shape(), ", which does not broadcast against the ",
              Dims{size.height, size.width, formula_.channels}, " of image ", image);
    }
    return size;
  }

  void run(std::span<const Task> tasks, int /*channels*/, Context& context) const override {
    BoundFormula bound{formula_, {}};
    bound.formula.key = noise_key(seed_, context);
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      bound.arguments[i] = context.bind(*inputs_[i].numbers, inputs_[i].rank);
    }
    if (!context.on_gpu()) {
      run_formula_on_cpu(bound, tasks);
    } else if constexpr (with_cuda) {
      run_formula_on_gpu(bound, context.list(tasks), context.stream());
    }
  }

 private:
  Formula formula_;
  std::vector<Input> inputs_;
  std::int64_t seed_;
};

}  // namespace

void require_channels_fit(const Plan& plan, const char* name, const Numbers& numbers, int rank) {
  const int channels = plan.format.channels;
  require(numbers.rank() < rank || extent(numbers, 0) == 1 || extent(numbers, 0) == channels,
          plan.op, ": ", name, " has the shape ", numbers.shape(), ", which is for ",
          extent(numbers, 0), " channels, but image ", plan.image, " has ", channels);
}

Op operation_of(const Formula& formula) {
  Op op{.kind = Op::Kind::affine, .dtype = formula.target};
  if (formula.kind == Formula::Kind::threshold) {
    op.kind = Op::Kind::tone;
    op.variant = static_cast<std::uint8_t>(pixel::Tone::threshold);
  } else if (formula.kind == Formula::Kind::noise) {
    op.kind = Op::Kind::noise;
    op.variant = static_cast<std::uint8_t>(formula.variant);
  }
  return op;
}

void apply_formula(Plan& plan, Formula formula, std::vector<Input> inputs, std::int64_t seed) {
  using Kind = Formula::Kind;
  formula.source = plan.format.dtype;
  const int channels = formula.channels = plan.format.channels;
  if (!formula.is_narrow() || formula.varies || formula.kind >= Kind::lookup) {
    plan.run(std::make_shared<FormulaRoutine>(formula, std::move(inputs), seed), formula.target,
             channels);
    return;
  }
  Op op = operation_of(formula);
  if (formula.kind == Kind::noise) {
    plan.compute(op, channels, [formula, inputs, seed](Op& bound, Context& context) {
      bound.seed = noise_key(seed, context);
      bind_constants(bound, formula, inputs, context);
    });
    return;
  }
  const bool rescales = formula.kind == Kind::cast || formula.scale != 1 || formula.offset != 0;
  if (rescales) op.dtype = DType::float32;
  if (formula.kind != Kind::cast) compute(plan, op, channels, formula, std::move(inputs));
  if (!rescales) return;
  // With no offset, b is +0, the one zero whose subtraction keeps the sign of a zero.
  plan.compute({.kind = Op::Kind::affine,
                .dtype = formula.target,
                .a = all(formula.scale),
                .b = all(0 - formula.offset),
                .c = all(1)},
               channels);
}

PIXLOOM_STEP(Normalize,
             "`(x * scale - mean) / std`, each step rounded to float32 in the order of `like`.\n\n"
             "With opencv it is `(x - mean) * (scale / std)`, as `blobFromImage`.\n"
             "dtype: float32, float16 or bfloat16.",
             PIXLOOM_FIELD(scale), PIXLOOM_FIELD(mean), PIXLOOM_FIELD(std), PIXLOOM_FIELD(dtype),
             PIXLOOM_FIELD(like));

PIXLOOM_STEP(
    Standardize,
    "`(x - mean) * s * scale + offset`; `s` is `factor` or `1 / sqrt(std**2 + epsilon)`.\n\n"
    "mean, std, factor: broadcast against (N, H, W, C), on the host or the device.\n"
    "dtype: by default the image's. It computes and rounds as `cast` does.",
    PIXLOOM_FIELD(mean).ranks(3, 4), PIXLOOM_FIELD(std).ranks(3, 4),
    PIXLOOM_FIELD(factor).ranks(3, 4), PIXLOOM_FIELD(epsilon).at_least(0), PIXLOOM_FIELD(scale),
    PIXLOOM_FIELD(offset), PIXLOOM_FIELD(dtype));

PIXLOOM_STEP(Cast,
             "`x * scale + offset`. Integers round half to even and saturate; NaN gives 0.\n\n"
             "In float32, or in float64 if either type is int32, uint32, int64 or float64.",
             PIXLOOM_FIELD(dtype).required().positional(), PIXLOOM_FIELD(scale),
             PIXLOOM_FIELD(offset));

}  // namespace pixloom::ops
