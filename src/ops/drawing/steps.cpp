// The steps that draw: their shapes become marks on the device that does the work.

#include <algorithm>

#include "core/color.hpp"
#include "ops/drawing/content.hpp"
#include "ops/drawing/jobs.hpp"
#include "ops/kind.hpp"

namespace pixloom::ops {
namespace {

using namespace drawing;
using core::require;
using std::int64_t;

constexpr int64_t max_shapes = 1 << 20;
constexpr int64_t max_marks = 1 << 26;
constexpr int64_t max_colors = 1 << 20;

// Neighbours differ in hue, and all stand out on a photograph.
constexpr Rgba preset_colors[Palette::presets] = {
    {0, 200, 80},  {255, 64, 56},   {40, 120, 255},  {255, 200, 0},   {200, 60, 230},
    {0, 210, 220}, {255, 128, 0},   {150, 230, 30},  {255, 100, 170}, {120, 90, 240},
    {0, 140, 120}, {180, 30, 70},   {130, 200, 255}, {170, 110, 40},  {220, 170, 255},
    {30, 70, 170}, {255, 180, 140}, {110, 140, 0},   {140, 255, 190}, {130, 30, 140}};

void check_colors(const char* op, const Numbers& colors) {
  if (!colors) return;
  const Dims& shape = colors.shape();
  require(colors.rank() > 0 && (shape.back() == 3 || shape.back() == 4) && shape[0] > 0 &&
              shape[0] <= max_colors,
          op, ": colors has the shape ", shape,
          " but must be (3), (4), (P, 3) or (P, 4), with P from 1 to ", max_colors);
}

Palette palette_of(const Numbers& colors, Context& context) {
  Palette palette{.values = context.bind(colors, 2)};
  // One colour is a palette of one row.
  if (colors.rank() == 1) std::swap(palette.values.strides[1], palette.values.strides[2]);
  if (colors) {
    palette.count = colors.rank() == 1 ? 1 : static_cast<int>(colors.shape()[0]);
    palette.channels = static_cast<int>(colors.shape().back());
  }
  std::ranges::transform(preset_colors, palette.preset, word_of);
  return palette;
}

// K. An empty list has lost the dimensions behind its 0.
int64_t count_of(const Numbers& places) {
  return std::ranges::count(places.shape(), 0) != 0 ? 0 : places.shape().end()[-2];
}

void check_places(const char* op, const char* name, const Numbers& places, int64_t numbers) {
  const Dims& shape = places.shape();
  const bool is_empty_list = places.rank() > 0 && places.rank() < 3 && shape.back() == 0;
  require(is_empty_list || (places.rank() >= 2 && shape.back() == numbers), op, ": ", name,
          " has the shape ", shape, " but must be (K, ", numbers, ") or (N, K, ", numbers, ")");
  require(count_of(places) <= max_shapes, op, ": there are ", count_of(places), " ", name,
          " for an image, but at most ", max_shapes, " are allowed");
}

void check_each(const char* op, const char* name, const Numbers& each, const Numbers& places) {
  const int64_t count = count_of(places);
  const bool has_no_images = places.rank() == 3 && places.shape()[0] == 0;
  require(each.rank() == 0 || each.shape().back() == count || has_no_images, op, ": ", name,
          " has the shape ", each.shape(), " but must be (", count, ") or (N, ", count, ")");
}

// Fractions would be a detector's scores, given by mistake.
void check_classes(const char* op, const Numbers& classes, const Numbers& places) {
  check_each(op, "classes", classes, places);
  for (const double index : classes.values()) {
    require(!(std::floor(index) < index), op, ": classes has ", index,
            ", which is not a whole number");
  }
}

// The arguments that list shapes, which outlive the routine.
struct Shapes {
  const Numbers& places;
  const Numbers& counts;
  const Numbers* colors = nullptr;
  const Numbers* classes = nullptr;
  const Numbers* sizes = nullptr;
};

class Marking final : public Routine {
 public:
  Marking(const char* op, const Shapes& shapes, const MakeMarks& make, const Format& format)
      : op_(op),
        shapes_(shapes),
        make_(make),
        is_blue_first_(core::is_blue_first(format.color.value_or(Color::rgb))) {}

  void run(std::span<const Task> tasks, int channels, Context& context) const override {
    MakeMarks make = make_;
    make.count = static_cast<int>(count_of(shapes_.places));
    Job job{.first = {.count = make.count * make.layers(), .is_blue_first = is_blue_first_},
            .channels = channels,
            .blurs = make.shape == Shape::blur};
    if (make.count > 0) {
      const Numbers& each = shapes_.sizes != nullptr ? *shapes_.sizes : *shapes_.classes;
      const bool differ =
          is_per_image(shapes_.places, 2) || is_per_image(shapes_.counts) || is_per_image(each, 1);
      const int64_t total = make.count * (differ ? context.images() : 1);
      require(total <= max_marks, op_, ": there are ", total, " shapes in all, but at most ",
              max_marks, " are allowed");
      make.places = context.bind(shapes_.places, 2);
      make.counts = context.bind(shapes_.counts);
      (shapes_.sizes != nullptr ? make.sizes : make.classes) = context.bind(each, 1);
      if (shapes_.colors != nullptr) make.palette = palette_of(*shapes_.colors, context);
      job.first.marks = make.out = context.allocate<Mark>(total * make.layers());
      job.step = differ ? job.first.count : 0;
      context.for_each(total, make);
    }
    if (!context.on_gpu()) {
      draw_on_cpu(job, tasks);
    } else if constexpr (with_cuda) {
      draw_on_gpu(job, context.list(tasks), nullptr, most_tiles(tasks), context.stream());
    }
  }

 private:
  const char* op_;
  Shapes shapes_;
  MakeMarks make_;
  bool is_blue_first_;
};

void add_routine(std::shared_ptr<const Routine> routine, Plan& plan) {
  const Format& format = plan.format;
  require_canvas(plan.op, plan.image, format.dtype, format.channels, format.color);
  plan.run(std::move(routine), format.dtype, format.channels);
}

void add_marking(const Shapes& shapes, const MakeMarks& make, Plan& plan) {
  add_routine(std::make_shared<Marking>(plan.op, shapes, make, plan.format), plan);
}

void check(const DrawBoxes& how) {
  check_places("draw_boxes", "boxes", how.boxes, 4);
  check_colors("draw_boxes", how.colors);
  check_classes("draw_boxes", how.classes, how.boxes);
}

void plan(const DrawBoxes& how, Plan& plan) {
  MakeMarks make;
  make.format = *how.box_format;
  make.thickness = static_cast<int>(how.thickness);
  make.fill_opacity = how.fill_opacity;
  add_marking({how.boxes, how.count, &how.colors, &how.classes}, make, plan);
}

void check(const DrawPoints& how) {
  check_places("draw_points", "points", how.points, 2);
  check_colors("draw_points", how.colors);
  check_classes("draw_points", how.classes, how.points);
}

void plan(const DrawPoints& how, Plan& plan) {
  MakeMarks make;
  make.shape = Shape::ring;
  make.radius = how.radius;
  make.is_smooth = how.antialias;
  add_marking({how.points, how.count, &how.colors, &how.classes}, make, plan);
}

void check(const BlurBoxes& how) {
  check_places("blur_boxes", "boxes", how.boxes, 4);
  check_each("blur_boxes", "size", how.size, how.boxes);
  for (const double size : how.size.values()) {
    require(size >= 1 && size <= max_blur && size == std::floor(size), "blur_boxes: size = ", size,
            " is not a whole number from 1 to ", max_blur);
  }
}

void plan(const BlurBoxes& how, Plan& plan) {
  MakeMarks make;
  make.shape = Shape::blur;
  make.format = *how.box_format;
  add_marking({.places = how.boxes, .counts = how.count, .sizes = &how.size}, make, plan);
}

// An array of three dimensions is taken for HWC, but what a model's argmax gives is NHW.
Images maps_of(const Images& labels) {
  if (labels.is_list()) return labels;
  const auto& all = std::get<Tensor>(labels.items()[0]);
  return all.layout() == "HWC" && all.channels() != 1 ? all.with_layout("NHW") : all;
}

class Tint final : public Routine {
 public:
  Tint(const DrawMasks& how, const Format& format)
      : how_(how),
        maps_(maps_of(how.labels)),
        is_blue_first_(core::is_blue_first(format.color.value_or(Color::rgb))) {}

  void run(std::span<const Task> tasks, int channels, Context& context) const override {
    const int64_t count = side_count("draw_masks", "labels", maps_);
    require(count == 1 || count == context.images(), "draw_masks: labels is for ", count,
            " images, but the call has ", context.images());
    const std::vector<Picture> maps = context.pictures(maps_);
    MakeInks make{palette_of(how_.colors, context), how_.opacity, channels, is_blue_first_};
    make.out = context.allocate<std::uint32_t>(make.palette.count);
    context.for_each(make.palette.count, make);
    Tinting tinting{.first = maps[0],
                    .dtype = std::get<Tensor>(maps_.items()[0]).dtype(),
                    .inks = make.out,
                    .count = make.palette.count,
                    .background = static_cast<int>(how_.background),
                    .channels = channels};
    if (count > 1 && maps_.is_list()) {
      tinting.maps = context.share<Picture>(maps);
    } else if (count > 1) {
      tinting.step = maps[1].data - maps[0].data;
    }
    if (!context.on_gpu()) {
      tint_on_cpu(tinting, tasks);
    } else if constexpr (with_cuda) {
      tint_on_gpu(tinting, context.list(tasks), most_tiles(tasks), context.stream());
    }
  }

 private:
  const DrawMasks& how_;
  Images maps_;
  bool is_blue_first_;
};

void check(const DrawMasks& how) {
  check_colors("draw_masks", how.colors);
  const Images maps = maps_of(how.labels);
  const int64_t count = side_count("draw_masks", "labels", maps);
  for (int64_t i = 0; i < (maps.is_list() ? count : std::min<int64_t>(count, 1)); ++i) {
    const Tensor map = side_picture("draw_masks", "labels", maps, i);
    require(map.channels() == 1 && !pixel::is_float(map.dtype()),
            "draw_masks: the labels of image ", i, " are ", map.shape(), " ", map.dtype(),
            " but must be one channel of integers");
    require(std::max(map.width(), map.height()) <= max_side, "draw_masks: the labels of image ", i,
            " are ", map.width(), "x", map.height(), " but no side may exceed ", max_side);
    const DType first = std::get<Tensor>(maps.items()[0]).dtype();
    require(map.dtype() == first, "draw_masks: the labels of image ", i, " are ", map.dtype(),
            " but those of image 0 are ", first);
  }
}

void plan(const DrawMasks& how, Plan& plan) {
  add_routine(std::make_shared<Tint>(how, plan.format), plan);
}

}  // namespace

// A list for each image, or one for all. It may be empty and hold any number.
#define PIXLOOM_SHAPES(member, rank) PIXLOOM_FIELD(member).listed(rank).ranks(rank, (rank) + 1)
#define PIXLOOM_COUNTS PIXLOOM_FIELD(count).whole().at_least(0)
#define PIXLOOM_COLORS PIXLOOM_FIELD(colors).listed(2).within(0, 255)
#define PIXLOOM_COLORS_HELP \
  "colors: RGB or RGBA from 0 to 255, one or a list; by default 20 distinct ones.\n"
#define PIXLOOM_SHAPES_HELP                                                                      \
  "count: how many of the K are drawn; one number, or one for each image.\n" PIXLOOM_COLORS_HELP \
  "classes: (K) or (N, K), the index of each one's colour; a negative one is not drawn.\n"       \
  "    By default they take the colours in turn."

PIXLOOM_STEP(
    DrawBoxes,
    "Draws the outlines of boxes, inside them, on a copy of the images.\n\n"
    "boxes: (K, 4) or (N, K, 4). One that is empty or not finite is left out.\n" PIXLOOM_SHAPES_HELP
    "\nfill_opacity: from 0 to 1, of a fill in each box's colour.",
    PIXLOOM_SHAPES(boxes, 2).required().positional(), PIXLOOM_FIELD(box_format).required(),
    PIXLOOM_COUNTS, PIXLOOM_COLORS, PIXLOOM_SHAPES(classes, 1),
    PIXLOOM_FIELD(thickness).at_least(0), PIXLOOM_FIELD(fill_opacity).within(0, 1));

PIXLOOM_STEP(DrawPoints,
             "Draws filled circles on a copy of the images.\n\n"
             "points: x and y, (K, 2) or (N, K, 2); whole numbers are the centres of "
             "pixels.\n" PIXLOOM_SHAPES_HELP,
             PIXLOOM_SHAPES(points, 2).required().positional(), PIXLOOM_COUNTS, PIXLOOM_COLORS,
             PIXLOOM_SHAPES(classes, 1), PIXLOOM_FIELD(radius).within(0, max_side),
             PIXLOOM_FIELD(antialias));

PIXLOOM_STEP(
    DrawMasks,
    "Blends each pixel with the colour of its label.\n\n"
    "labels: integers, (H, W) for all images, or (N, H, W) or a list with a map for each.\n"
    "    A map of another size is stretched over its image.\n" PIXLOOM_COLORS_HELP
    "background: the label that, like negative ones, leaves its pixels; -1 for none.",
    PIXLOOM_FIELD(labels).required().positional(), PIXLOOM_COLORS,
    PIXLOOM_FIELD(opacity).within(0, 1), PIXLOOM_FIELD(background).within(-1, INT32_MAX));

PIXLOOM_STEP(BlurBoxes,
             "Copies the images, with what `box_blur` makes of them inside the boxes.\n\n"
             "boxes: (K, 4) or (N, K, 4). One that is empty or not finite is left out.\n"
             "size: the window's side, from 1 to 255; one number, (K) or (N, K).\n"
             "count: how many of the K are blurred; one number, or one for each image.",
             PIXLOOM_SHAPES(boxes, 2).required().positional(), PIXLOOM_FIELD(box_format).required(),
             PIXLOOM_SHAPES(size, 1).required(), PIXLOOM_COUNTS);

}  // namespace pixloom::ops
