// Erosion, dilation and their pairs: what their arguments may be, and the stencil that they
// describe.

#include "core/names.hpp"
#include "ops/filters/describe.hpp"

namespace pixloom {
PIXLOOM_NAMES(WindowShape, "window shape", "rectangle", "ellipse", "cross");
}  // namespace pixloom

namespace pixloom::ops {
namespace {

using namespace filters;

// Whether the host can see that no window has gaps. OpenCV then merges the iterations into one
// window, which gives other values than repeating it where the border reflects.
template <class How>
bool is_rectangle(const How& how) {
  if (how.mask) return !how.mask.tensor() && std::ranges::count(how.mask.values(), 0) == 0;
  const auto is_thin = [](const Axis& axis) {
    const std::vector<double>& sides = axis.side.values();
    return !sides.empty() && std::ranges::count(sides, 1) == std::ssize(sides);
  };
  const auto [across, down] = axes_of(how);
  // An ellipse of one row is only its middle.
  return how.shape == WindowShape::rectangle || is_thin(across) ||
         (how.shape == WindowShape::cross && is_thin(down));
}

template <class How>
void check_morphology(const How& how) {
  const char* op = op_of<How>;
  const auto check_side = [&](const char* name, double side) {
    const double reach = (side - 1) * static_cast<double>(how.iterations) + 1;
    require(reach <= max_separable_window, op, ": ", how.iterations, " iterations with ", name,
            " = ", side, " make a window of ", reach, " pixels, but the limit is ",
            max_separable_window);
    require(is_rectangle(how) || side <= max_window, op, ": ", name, " = ", side, " exceeds ",
            max_window, ", the limit for the shape ", how.shape);
  };
  if (!how.mask) {
    require(how.size || (how.width && how.height), op, ": give size, width and height, or mask");
    check_anchors(how, axes_of(how));
    for (const Axis& axis : axes_of(how)) {
      for (const double side : axis.side.values()) check_side(axis.name, side);
    }
    return;
  }
  require(!how.size && !how.width && !how.height && how.shape == WindowShape::rectangle, op,
          ": a mask has its own size and shape, so give no other");
  const Size sides = sides_of(op, "mask", how.mask);
  check_array(how, "mask", sides.width, sides.height, max_window);
  check_side("width", sides.width);
  check_side("height", sides.height);
  const std::vector<double>& all = how.mask.values();
  const int area = sides.width * sides.height;
  for (auto mask = all.begin(); mask != all.end(); mask += area) {
    require(std::count(mask, mask + area, 0) < area, op,
            ": a mask is all 0, so it selects nothing");
  }
}

// `phases` says, for each run of iterations, whether it dilates.
template <class How>
void plan_morphology(const How& how, Plan& plan, std::initializer_list<bool> phases) {
  const bool in_one = is_rectangle(how) || how.iterations == 0;
  const Form form = how.mask                            ? Form::kernel
                    : how.shape == WindowShape::ellipse ? Form::ellipse
                                                        : Form::cross;
  Description made =
      in_one ? describe(how, plan, Form::rectangle, Method::extreme, max_separable_window)
             : describe(how, plan, form, Method::masked_extreme, max_window);
  if (how.mask) made.rule.sides = sides_of(plan.op, "mask", how.mask);
  if (in_one) {
    made.rule.iterations = static_cast<int>(how.iterations);
  } else {
    made.arguments[Rule::kernel] = &how.mask;
  }
  made.passes.clear();
  for (const bool dilates : phases) {
    made.passes.insert(made.passes.end(), in_one ? 1 : how.iterations, dilates);
  }
  add_filter(made, plan);
}

void check(const Erode& how) { check_morphology(how); }
void check(const Dilate& how) { check_morphology(how); }
void check(const Opening& how) { check_morphology(how); }
void check(const Closing& how) { check_morphology(how); }
void plan(const Erode& how, Plan& plan) { plan_morphology(how, plan, {false}); }
void plan(const Dilate& how, Plan& plan) { plan_morphology(how, plan, {true}); }
void plan(const Opening& how, Plan& plan) { plan_morphology(how, plan, {false, true}); }
void plan(const Closing& how, Plan& plan) { plan_morphology(how, plan, {true, false}); }

}  // namespace

#define MORPHOLOGY(Type, summary)                                                                \
  PIXLOOM_STEP(Type,                                                                             \
               summary                                                                           \
               "\n\nThe window is a `shape` (rectangle, ellipse or cross) of `size`, or of "     \
               "`width` and `height`;\nor the elements of `mask` that are not 0. An even side "  \
               "needs its anchor. Without a `border`,\nwhat lies outside the image is ignored.", \
               PIXLOOM_SIDE(size, 1, max_separable_window),                                      \
               PIXLOOM_SIDE(width, 1, max_separable_window),                                     \
               PIXLOOM_SIDE(height, 1, max_separable_window), PIXLOOM_FIELD(shape),              \
               PIXLOOM_FIELD(mask).ranks(2, 3), PIXLOOM_ANCHORS,                                 \
               PIXLOOM_FIELD(iterations).within(0, max_separable_window), PIXLOOM_BORDER)

MORPHOLOGY(Erode, "The least value in a window, as OpenCV's erode.");
MORPHOLOGY(Dilate, "The greatest value in a window, as OpenCV's dilate.");
MORPHOLOGY(Opening, "Erodes `iterations` times, then dilates as often: removes bright specks.");
MORPHOLOGY(Closing, "Dilates `iterations` times, then erodes as often: fills dark holes.");

}  // namespace pixloom::ops
