// The operators that warp.

#include "ops/warps/steps.hpp"

#include <algorithm>
#include <pixloom/warps.hpp>

#include "core/names.hpp"
#include "ops/kind.hpp"
#include "ops/warps/make.hpp"

namespace pixloom {
PIXLOOM_NAMES(MapKind, "map_kind", "absolute", "relative", "normalized", "relative_normalized");
}  // namespace pixloom

namespace pixloom::ops {
namespace {

using core::require;
using fused::Mapping;
using fused::Warp;
using std::int64_t;
using Form = WarpRule::Kind;

// A step that warps by a matrix, with its arguments as WarpRule orders them.
struct Arguments {
  Form form;
  std::array<const Numbers*, WarpRule::most_arguments> numbers{};
  bool inverse = false;

  int rank() const { return form <= Form::perspective ? 2 : 0; }

  template <class Test>
  bool any(Test test) const {
    return std::ranges::any_of(numbers, [&](const Numbers* one) { return one && test(*one); });
  }

  template <class Bind>
  WarpRule rule(Bind bind) const {
    WarpRule made{form, inverse, {}};
    for (std::size_t i = 0; i < numbers.size() && numbers[i] != nullptr; ++i) {
      made.arguments[i] = bind(*numbers[i], rank());
    }
    return made;
  }
};

Arguments arguments_of(const WarpAffine& how) { return {Form::affine, {&how.matrix}, how.inverse}; }
Arguments arguments_of(const WarpPerspective& how) {
  return {Form::perspective, {&how.matrix}, how.inverse};
}
Arguments arguments_of(const Rotate& how) {
  return {Form::rotate,
          {&how.angle, &how.scale, &how.center_x, &how.center_y, &how.shift_x, &how.shift_y}};
}
Arguments arguments_of(const Turn& how) { return {Form::turn, {&how.quarters}}; }
Arguments arguments_of(const Transpose& /*how*/) { return {Form::transpose}; }
Arguments arguments_of(const Reframe& how) {
  return {Form::reframe,
          {&how.x, &how.y, &how.left, &how.top, &how.crop_width, &how.crop_height, &how.flip_code}};
}

std::optional<Arguments> arguments_in(const Step& step) {
  std::optional<Arguments> found;
  const auto take = [&](const auto*... hows) {
    ((hows != nullptr ? void(found = arguments_of(*hows)) : void()), ...);
  };
  take(step.get_if<WarpAffine>(), step.get_if<WarpPerspective>(), step.get_if<Rotate>(),
       step.get_if<Turn>(), step.get_if<Transpose>(), step.get_if<Reframe>());
  return found;
}

Size extent_of(const Picture& picture) { return {picture.width, picture.height}; }

// Gives the pass the Warps that the host makes: one for all tasks, unless they `differ` or their
// sizes do.
void share_warps(fused::Pass& pass, std::span<const Task> tasks, bool differ, Context& context,
                 const std::function<Warp(int64_t, Size, Size)>& make) {
  differ = differ || std::ranges::any_of(tasks, [&](const Task& task) {
             return extent_of(task.source) != extent_of(tasks[0].source) ||
                    extent_of(task.target) != extent_of(tasks[0].target);
           });
  std::vector<Warp> warps(differ ? context.images() : 1);
  for (const Task& task : differ ? tasks : tasks.first(1)) {
    warps[differ ? task.image : 0] =
        make(task.image, extent_of(task.source), extent_of(task.target));
  }
  pass.warp = context.share<Warp>(warps);
  pass.warp_step = differ ? 1 : 0;
}

fused::Pass& warp_by(Plan& plan, const Arguments& arguments, Filter filter = Filter::nearest,
                     Like like = Like::opencv, Border border = Border::constant,
                     const PerChannel& fill = 0) {
  const auto bind = [arguments](fused::Pass& pass, std::span<const Task> tasks, Context& context) {
    if (!arguments.any([](const Numbers& one) { return static_cast<bool>(one.tensor()); })) {
      const bool differ =
          arguments.any([&](const Numbers& one) { return is_per_image(one, arguments.rank()); });
      share_warps(pass, tasks, differ, context, arguments.rule(on_host));
      return;
    }
    const MakeWarps make{
        arguments.rule([&](const Numbers& one, int rank) { return context.bind(one, rank); }),
        context.list(tasks), context.allocate<Warp>(context.images())};
    context.work().pad_structs(make.warps, context.images() * std::int64_t{sizeof(Warp)});
    context.for_each(std::ssize(tasks), make);
    pass.warp = make.warps;
    pass.warp_step = 1;
  };
  fused::Pass& pass = plan.warp(filter, like, border, fill, bind);
  pass.mapping = arguments.form == Form::perspective ? Mapping::perspective
                 : arguments.form <= Form::rotate    ? Mapping::affine
                                                     : Mapping::whole;
  return pass;
}

// What the steps with a filter and a size of their own have in common.

template <class How>
void check_sampling(const How& how) {
  using enum Filter;
  require(fused::is_opencv(how.like), step_name<How>, ": like is ", how.like,
          " but must be opencv or opencv5");
  require(how.filter <= lanczos || how.filter == catmull_rom, step_name<How>, ": filter is ",
          how.filter,
          " but must be one of nearest, nearest_exact, linear, cubic, catmull_rom, lanczos");
}

template <class How>
fused::Pass& plan_sampling(const How& how, Plan& plan) {
  return warp_by(plan, arguments_of(how), how.filter, how.like, how.border, how.fill);
}

template <class How>
Motion sized(const How& how, const Site& site, Size otherwise) {
  return site.resized(site.side(how.width, otherwise.width),
                      site.side(how.height, otherwise.height));
}

template <class How>
bool sizes_vary(const How& how) {
  return is_per_image(how.width) || is_per_image(how.height);
}

template <class How>
bool has_one_size(const How& how) {
  return how.width && how.height && !sizes_vary(how);
}

void check(const WarpAffine& how) {
  require_shape("warp_affine", "matrix", how.matrix, {2, 3});
  check_sampling(how);
}
void plan(const WarpAffine& how, Plan& plan) { plan_sampling(how, plan); }
Motion move(const WarpAffine& how, const Site& site) { return sized(how, site, site.size); }
bool varies(const WarpAffine& how) { return sizes_vary(how); }
bool fixes_size(const WarpAffine& how) { return has_one_size(how); }

void check(const WarpPerspective& how) {
  require_shape("warp_perspective", "matrix", how.matrix, {3, 3});
  check_sampling(how);
}
void plan(const WarpPerspective& how, Plan& plan) { plan_sampling(how, plan); }
Motion move(const WarpPerspective& how, const Site& site) { return sized(how, site, site.size); }
bool varies(const WarpPerspective& how) { return sizes_vary(how); }
bool fixes_size(const WarpPerspective& how) { return has_one_size(how); }

void check(const Rotate& how) {
  check_sampling(how);
  require(std::ranges::count(how.scale.values(), 0) == 0, "rotate: scale is 0");
  if (!how.expand) return;
  require(!how.width && !how.height && !how.center_x && !how.center_y,
          "rotate: expand decides the size and the centre, so they cannot be given too");
  require(!how.angle.tensor() && !how.scale.tensor(),
          "rotate: with expand, angle and scale decide the size and so must be on the host");
}

void plan(const Rotate& how, Plan& plan) { plan_sampling(how, plan).warp_clips = how.clip; }

Motion move(const Rotate& how, const Site& site) {
  if (!how.expand) return sized(how, site, site.size);
  const Heading heading = heading_of(on_host(how.angle)(site.image));
  const auto side = [&](int along, int across) {
    const double span = along * std::abs(heading.cosine) + across * std::abs(heading.sine);
    const double scaled = span * std::abs(on_host(how.scale).value_or(site.image, 1));
    return static_cast<int64_t>(std::ceil(std::min(scaled, 0x1p60) - 1e-6));
  };
  return site.resized(side(site.size.width, site.size.height),
                      side(site.size.height, site.size.width));
}

bool varies(const Rotate& how) {
  return sizes_vary(how) || (how.expand && (is_per_image(how.angle) || is_per_image(how.scale)));
}
bool fixes_size(const Rotate& how) { return has_one_size(how); }

void plan(const Turn& how, Plan& plan) { warp_by(plan, arguments_of(how)); }
bool varies(const Turn& how) { return is_per_image(how.quarters); }

Motion move(const Turn& how, const Site& site) {
  const Size in = site.size;
  return site.side(how.quarters, 1) % 2 == 0 ? site.resized(in.width, in.height)
                                             : site.resized(in.height, in.width);
}

void plan(const Transpose& how, Plan& plan) { warp_by(plan, arguments_of(how)); }

Motion move(const Transpose& /*how*/, const Site& site) {
  return site.resized(site.size.height, site.size.width);
}

void plan(const Reframe& how, Plan& plan) {
  warp_by(plan, arguments_of(how), Filter::nearest, Like::opencv, how.border, how.fill);
}
Motion move(const Reframe& how, const Site& site) { return sized(how, site, site.size); }
bool varies(const Reframe& how) { return sizes_vary(how); }
bool fixes_size(const Reframe& how) { return has_one_size(how); }

void check(const Remap& how) {
  check_sampling(how);
  require(how.map_filter == Filter::nearest_exact || how.map_filter == Filter::linear ||
              how.map_filter == Filter::catmull_rom,
          "remap: map_filter is ", how.map_filter,
          " but must be one of nearest_exact, linear, catmull_rom");
  const int64_t count = side_count("remap", "map", how.map);
  require(!how.map_y || side_count("remap", "map_y", how.map_y) == count,
          "remap: map and map_y must have as many pictures");
  for (int64_t i = 0; i < count; ++i) {
    const Tensor map = side_picture("remap", "map", how.map, i);
    require(pixel::is_float(map.dtype()), "remap: map is ", map.dtype(), " but must hold floats");
    require(map.channels() == (how.map_y ? 1 : 2), "remap: map has the shape ", map.shape(),
            " but needs two channels, x and y, or one with map_y");
    require(map.width() <= max_side && map.height() <= max_side, "remap: map has the shape ",
            map.shape(), " but no side may exceed ", max_side);
    if (!how.map_y) continue;
    const Tensor other = side_picture("remap", "map_y", how.map_y, i);
    require(other.shape() == map.shape() && other.dtype() == map.dtype(), "remap: map_y is ",
            other.shape(), " ", other.dtype(), " but map is ", map.shape(), " ", map.dtype());
  }
}

fused::MapAxis map_axis(const Remap& how, int in, int out, int map) {
  const auto ratio = [out](int size) { return static_cast<float>(size) / static_cast<float>(out); };
  const auto last = static_cast<float>(in - 1);
  fused::MapAxis axis{.size = map, .read_scale = ratio(map)};
  if (how.map_kind == MapKind::relative) axis.own = 1;
  if (how.map_kind == MapKind::normalized) {
    axis.gain = (how.align_corners ? last : last + 1) / 2;
    axis.offset = last / 2;
  }
  if (how.map_kind == MapKind::relative_normalized) {
    axis.read_offset = how.align_corners ? 0 : 0.5F;
    axis.read_scale = ratio(map - 1);
    axis.own = ratio(in);
    axis.gain = last;
    axis.offset = axis.read_offset * (axis.own - 1);
  }
  return axis;
}

void plan(const Remap& how, Plan& plan) {
  const auto bind = [&how](fused::Pass& pass, std::span<const Task> tasks, Context& context) {
    const std::vector<Picture> xs = context.pictures(how.map);
    const std::vector<Picture> ys = how.map_y ? context.pictures(how.map_y) : xs;
    const auto make = [&](int64_t image, Size in, Size out) {
      const auto& item = how.map.items()[std::min<std::size_t>(image, how.map.items().size() - 1)];
      const DType dtype = std::get<Tensor>(item).dtype();
      const int element = size_of(dtype);
      fused::Map map{
          .x = map_axis(how, in.width, out.width, xs[image].width),
          .y = map_axis(how, in.height, out.height, xs[image].height),
          .column = how.map_y ? element : 2 * element,
          .dtype = dtype,
          .filter = how.map_filter,
          .is_direct = extent_of(xs[image]) == out && how.map_kind != MapKind::relative_normalized};
      map.x.data = xs[image].data;
      map.x.row = xs[image].row;
      map.y.data = ys[image].data + (how.map_y ? 0 : element);
      map.y.row = ys[image].row;
      return Warp{.map = map};
    };
    share_warps(pass, tasks, side_count("remap", "map", how.map) > 1, context, make);
  };
  plan.warp(how.filter, how.like, how.border, how.fill, bind).mapping = Mapping::map;
}

Motion move(const Remap& how, const Site& site) {
  if (how.width && how.height) return sized(how, site, {});
  const Tensor map = side_picture("remap", "map", how.map, site.image);
  return sized(how, site, {static_cast<int>(map.width()), static_cast<int>(map.height())});
}

bool varies(const Remap& how) {
  return sizes_vary(how) || (how.map.is_list() && !(how.width && how.height));
}
bool fixes_size(const Remap& how) { return !varies(how); }

constexpr double far = fused::Place::far;

}  // namespace

bool is_warp(const Step& step) { return arguments_in(step).has_value(); }

Matrix matrix_of(const Step& step, Size in, Size out, int64_t image) {
  const std::optional<Arguments> arguments = arguments_in(step);
  const Warp warp = arguments ? arguments->rule(on_host)(image, in, out) : Warp{};
  return std::to_array(warp.m);
}

#define PIXLOOM_SAMPLING_FIELDS                                                     \
  PIXLOOM_FIELD(width).side(), PIXLOOM_FIELD(height).side(), PIXLOOM_FIELD(filter), \
      PIXLOOM_FIELD(border), PIXLOOM_FIELD(fill), PIXLOOM_FIELD(like)

PIXLOOM_STEP(
    WarpAffine,
    "Warps by a matrix of (2, 3), or (N, 2, 3) for one each, as OpenCV's `warpAffine`.\n\n"
    "The matrix leads from input to result, or with `inverse` back. The size is by default the\n"
    "input's.\n\n"
    "filter: nearest, nearest_exact, linear, cubic, catmull_rom or lanczos.\n"
    "border: constant (`fill`), replicate, reflect, reflect101 or wrap.\n"
    "like: opencv, which rounds places to 1/32 pixel, or opencv5, which does not.",
    PIXLOOM_FIELD(matrix).required().positional().ranks(2, 3), PIXLOOM_SAMPLING_FIELDS,
    PIXLOOM_FIELD(inverse));

PIXLOOM_STEP(WarpPerspective,
             "As `warp_affine`, with a matrix of (3, 3) or (N, 3, 3): OpenCV's `warpPerspective`.",
             PIXLOOM_FIELD(matrix).required().positional().ranks(2, 3), PIXLOOM_SAMPLING_FIELDS,
             PIXLOOM_FIELD(inverse));

PIXLOOM_STEP(
    Remap,
    "Takes each pixel from where a map says, as OpenCV's `remap`.\n\n"
    "`map` is (H, W, 2) floats, x and y, or a batch or list of one for each image. With `map_y`\n"
    "they are two of (H, W). The size is by default the map's; otherwise `map_filter` stretches\n"
    "it. The other arguments are those of `warp_affine`.\n\n"
    "map_kind: absolute or relative, in pixels; normalized, from -1 to 1 as in `grid_sample`,\n"
    "    with `align_corners`; or relative_normalized.",
    PIXLOOM_FIELD(map).required().positional(), PIXLOOM_FIELD(map_y).positional(),
    PIXLOOM_SAMPLING_FIELDS, PIXLOOM_FIELD(map_kind), PIXLOOM_FIELD(align_corners),
    PIXLOOM_FIELD(map_filter));

PIXLOOM_STEP(
    Rotate,
    "Rotates counter-clockwise by `angle` degrees and scales about a centre, then shifts.\n\n"
    "By default the middle of the input goes to the middle of the result. Each number may be one\n"
    "for each image. With `expand` the result just holds all of the input. With `clip`, places\n"
    "outside the input give `fill` whatever the border. The rest is as in `warp_affine`.",
    PIXLOOM_FIELD(angle).required().positional(), PIXLOOM_FIELD(scale), PIXLOOM_FIELD(center_x),
    PIXLOOM_FIELD(center_y), PIXLOOM_FIELD(shift_x), PIXLOOM_FIELD(shift_y), PIXLOOM_FIELD(expand),
    PIXLOOM_SAMPLING_FIELDS, PIXLOOM_FIELD(clip));

PIXLOOM_STEP(Turn, "Rotates counter-clockwise by quarter turns, as `numpy.rot90`.",
             PIXLOOM_FIELD(quarters).positional().on_host().whole().within(-far, far));

PIXLOOM_STEP(Transpose, "Swaps rows and columns.");

PIXLOOM_STEP(
    Reframe,
    "Crops, pads and mirrors by whole pixels, with arguments for each image, perhaps on a GPU.\n\n"
    "The crop starts at the input's pixel (x - left, y - top), and shows `border` outside it.\n"
    "`flip_code` mirrors it: 1 horizontally, 0 vertically, -1 both. It is the top left of a "
    "result\n"
    "of `width` by `height`, by default the input's; beyond `crop_width` and `crop_height` that "
    "is\n"
    "`fill`.",
    PIXLOOM_FIELD(x).whole().within(-far, far), PIXLOOM_FIELD(y).whole().within(-far, far),
    PIXLOOM_FIELD(left).whole().within(-far, far), PIXLOOM_FIELD(top).whole().within(-far, far),
    PIXLOOM_FIELD(width).side(), PIXLOOM_FIELD(height).side(),
    PIXLOOM_FIELD(crop_width).whole().within(0, far),
    PIXLOOM_FIELD(crop_height).whole().within(0, far), PIXLOOM_FIELD(flip_code).whole(),
    PIXLOOM_FIELD(border), PIXLOOM_FIELD(fill));

}  // namespace pixloom::ops
