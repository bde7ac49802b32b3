#include "pipeline/recipe.hpp"

#include <algorithm>

#include "core/check.hpp"
#include "core/color.hpp"
#include "core/layout.hpp"
#include "fused/resample.hpp"
#include "fused/shortcut.hpp"
#include "pipeline/fields.hpp"
#include "pipeline/pixel_ops.hpp"

namespace pixloom::pipeline {
namespace {

using core::require;
using pixel::Op;
using pixel::Pixel;
using pixel::Program;

// Adds `op` to the program, as part of its last operation if both only move channels.
bool append(Program& program, const Op& op) {
  Op* last = program.count > 0 ? &program.ops[program.count - 1] : nullptr;
  if (last != nullptr && last->kind == Op::Kind::shuffle && op.kind == Op::Kind::shuffle) {
    const auto earlier = last->from;
    for (int c = 0; c < pixel::max_channels; ++c) {
      last->from[c] = op.from[c] == Op::opaque ? Op::opaque : earlier[op.from[c]];
    }
    return true;
  }
  if (program.count == Program::capacity) return false;
  program.ops[program.count++] = op;
  return true;
}

// Takes the steps in order and puts each in the open pass, starting another only if it must.
// A pass takes them on its input side until it meets a resize or a second kind of padding.
class Planner {
 public:
  Planner(const Format& input, std::int64_t image) : format_(input), image_(image) {
    recipe_.input = input;
    open();
  }

  Recipe run(std::span<const Step> steps) && {
    for (const Step& step : steps) {
      op_ = step_name(step);
      if (!std::holds_alternative<ConvertColor>(step)) require_decoded();
      std::visit([this](const auto& how) { add(how); }, step);
      ++index_;
    }
    require_decoded();
    close();
    recipe_.output = format_;
    return std::move(recipe_);
  }

 private:
  Recipe::Stage& stage() { return recipe_.stages.back(); }
  fused::Pass& pass() { return stage().pass; }

  void require_decoded() const {
    const Color color = format_.color.value_or(Color::rgb);
    require(!core::is_yuv(color), op_, ": image ", image_, " is ", color,
            "; convert_color it to rgb, bgr or gray first");
  }

  void open() {
    recipe_.stages.emplace_back();
    pass().source_type = format_.dtype;
    pass().source_channels = format_.channels;
    begin_ = index_;
    placing_ = false;
    has_fill_ = false;
  }

  // From this step on, the open pass works on its sampler's output.
  void start_placing() {
    placing_ = true;
    stage().first_placed = index_;
    pass().sample_type = format_.dtype;
    pass().sample_channels = format_.channels;
  }

  void close() {
    fused::Pass& p = pass();
    if (!placing_) {
      // Without a sampler the two sides are alike, and the output side is the faster.
      start_placing();
      if (!p.has_border || p.border == Border::constant) {
        stage().first_placed = begin_;
        p.fill = p.border_fill;
        p.has_border = false;
      }
    }
    hoist(p);
    stage().end = index_;
    p.target_type = format_.dtype;
    p.target_channels = format_.channels;
    if (p.sample_type == DType::uint8) {
      p.shortcut = fused::find_shortcut(p.after, p.target_channels, p.target_type);
    }
  }

  // Moves `before` behind the sampler where that cannot change a bit, so that the sampler reads
  // the source's own bytes.
  static void hoist(fused::Pass& p) {
    if (p.before.count == 0 || p.before.count + p.after.count > Program::capacity) return;
    const Op& first = p.before.ops[0];
    const bool only_selects = p.before.count == 1 && first.kind == Op::Kind::shuffle &&
                              std::ranges::count(first.from.v, Op::opaque) == 0;
    // Pillow takes the last of 2 or 4 channels as alpha.
    const bool alpha_changes = p.like == Like::pillow && p.source_channels != p.sample_channels &&
                               (p.source_channels % 2 == 0 || p.sample_channels % 2 == 0);
    if (p.resizes && (!only_selects || alpha_changes)) return;
    if (p.has_border && p.border == Border::constant) return;
    Program joined = p.before;
    for (const Op& op : std::span(p.after.ops, p.after.count)) append(joined, op);
    p.after = joined;
    p.before.count = 0;
    p.sample_type = p.source_type;
    p.sample_channels = p.source_channels;
  }

  void cut() {
    close();
    open();
    format_.is_pitched = false;
  }

  void add_resize(Filter filter, Like like) {
    if (placing_) cut();
    start_placing();
    pass().resizes = true;
    pass().filter = filter;
    pass().like = like;
  }

  void add_padding(Border border, const PerChannel& values) {
    Pixel fill = per_channel(op_, "fill", values, format_.channels);
    for (float& value : fill.v) value = pixel::round_to(format_.dtype, value);
    const auto same = [&](const Pixel& other) {
      return std::memcmp(fill.v, other.v, sizeof(float) * format_.channels) == 0;
    };
    const bool constant = border == Border::constant;
    if (!placing_ && pass().has_border) {
      if (constant && pass().border == Border::constant && same(pass().border_fill)) return;
      start_placing();
    }
    if (placing_ && (!constant || (has_fill_ && !same(pass().fill)))) cut();
    if (placing_) {
      has_fill_ = true;
      pass().fill = fill;
    } else {
      pass().has_border = true;
      pass().border = border;
      pass().border_fill = fill;
    }
  }

  void add_op(const Op& op, int channels) {
    while (!append(placing_ ? pass().after : pass().before, op)) placing_ ? cut() : start_placing();
    Pixel& fill = placing_ ? pass().fill : pass().border_fill;
    fill = op(fill);
    format_.dtype = op.dtype;
    set_channels(channels);
  }

  void set_channels(int channels) {
    format_.channels = channels;
    if (channels > 1 && format_.order == Order::hw) format_.order = Order::hwc;
  }

  // Decoding is the first thing a pass does. Returns the colour that it gives.
  Color add_decoding(Color source, const ConvertColor& how) {
    require(format_.dtype == DType::uint8, "convert_color: ", source, " must be uint8 but image ",
            image_, " is ", format_.dtype);
    // A row of I420 holds two of chroma, so with gaps no one stride leads from each to the next.
    if (index_ != begin_ || format_.is_pitched) cut();
    if (!format_.is_yuv_image) stage().packed_yuv = source;
    // As in OpenCV, the gray of YUV is its luma.
    const Color decoded = how.target == Color::gray ? Color::gray : Color::rgb;
    pass().is_yuv = decoded == Color::rgb;
    pass().source_channels = core::channels_of(decoded);
    pass().chroma_shift = core::is_yuv420(source) ? 1 : 0;
    pass().yuv =
        pixel::yuv_weights(how.matrix.value_or(format_.matrix), how.range.value_or(format_.range));
    format_.is_yuv_image = false;
    set_channels(pass().source_channels);
    return decoded;
  }

  Color source_color(const ConvertColor& how) const {
    const int channels = format_.channels;
    require(how.source || format_.color || channels != 2, "convert_color: image ", image_,
            " has 2 channels and no color tag; name its color");
    const Color untagged = channels == 1 ? Color::gray : channels == 4 ? Color::rgba : Color::rgb;
    const Color tag = format_.color.value_or(untagged);
    const Color source = how.source.value_or(tag);
    require(!format_.is_yuv_image || source == tag, "convert_color: the source is given as ",
            source, " but image ", image_, " is an Image in ", tag);
    require(core::channels_of(source) == channels, "convert_color: ", source, " has ",
            core::channels_of(source), " channels but image ", image_, " has ", channels);
    return source;
  }

  void add(const Resize& how) { add_resize(how.filter, how.like); }
  void add(const Letterbox& how) {
    add_resize(how.filter, how.like);
    add_padding(Border::constant, how.fill);
  }
  void add(const CropResize& how) {
    add_resize(how.filter, how.like);
    add_padding(Border::constant, how.fill);  // an empty box is all padding
    stage().box_format = how.box_format;
  }
  void add(const Pad& how) { add_padding(how.border, how.fill); }
  void add(const PadTo& how) { add_padding(how.border, how.fill); }
  void add(const Crop& /*how*/) {}
  void add(const CenterCrop& /*how*/) {}
  void add(const Flip& /*how*/) {}
  void add(const Normalize& how) { add_op(normalize_op(how, format_.channels), format_.channels); }
  void add(const Cast& how) {
    if (how.dtype == format_.dtype && how.scale == 1 && how.offset == 0) return;
    add_op(cast_op(how), format_.channels);
  }
  void add(const ConvertColor& how) {
    Color source = source_color(how);
    if (core::is_yuv(source)) source = add_decoding(source, how);
    if (source != how.target) {
      add_op(color_op(source, how.target, how.like, format_.dtype), core::channels_of(how.target));
    }
    format_.color = how.target;
  }
  void add(const ToLayout& how) {
    const std::string layout = core::capitals(how.layout);
    recipe_.adds_batch = recipe_.adds_batch || layout.starts_with('N');
    format_.order = layout.ends_with("HWC")   ? Order::hwc
                    : layout.ends_with("CHW") ? Order::chw
                                              : Order::hw;
    require(format_.order != Order::hw || format_.channels == 1, "to_layout: ", layout,
            " has room for 1 channel but image ", image_, " has ", format_.channels);
  }

  Recipe recipe_;
  Format format_;  // of the picture before step `index_`
  std::int64_t image_;
  const char* op_ = "pipeline";
  int index_ = 0;
  int begin_ = 0;
  bool placing_ = false;
  bool has_fill_ = false;
};

// The picture in a tensor of `size` that holds `format`.
Size unpacked(Color format, Size size, std::int64_t image) {
  require(size.width % 2 == 0, "convert_color: ", format, " needs an even width but image ", image,
          " has ", size.width);
  if (core::is_yuv422(format)) return size;
  require(size.height % 3 == 0, "convert_color: a tensor holds ", format,
          " as 3 rows for every 2 of the picture, but image ", image, " has ", size.height);
  return {size.width, size.height / 3 * 2};
}

inline void frame(fused::Window& window, int old_size, int origin, int size, bool mirror) {
  if (origin < 0 || origin + size > old_size) window.clip(old_size);
  window.move(origin);
  if (mirror) window.mirror(size);
}

}  // namespace

Recipe plan(std::span<const Step> steps, const Format& input, std::int64_t image) {
  return Planner(input, image).run(steps);
}

void lay_out(std::span<const Step> steps, const Recipe& recipe, std::size_t index, Size size,
             std::int64_t image, fused::Job& job) {
  const Recipe::Stage& stage = recipe.stages[index];
  if (stage.packed_yuv) size = unpacked(*stage.packed_yuv, size, image);
  job.x.view = {.count = size.width};
  job.y.view = {.count = size.height};
  const auto sample = [&](Size to) {
    job.x.table.in = size.width;
    job.y.table.in = size.height;
    job.x.table.out = job.x.place.count = to.width;
    job.y.table.out = job.y.place.count = to.height;
  };
  for (int i = index == 0 ? 0 : recipe.stages[index - 1].end; i < stage.end; ++i) {
    if (is_per_pixel(steps[i]) && i != stage.first_placed) continue;
    const Motion motion = motion_of(steps[i], size, image);
    if (i == stage.first_placed) sample(motion.resized);
    const bool placing = i >= stage.first_placed;
    frame(placing ? job.x.place : job.x.view, motion.resized.width, motion.x, motion.size.width,
          motion.mirror_x);
    frame(placing ? job.y.place : job.y.view, motion.resized.height, motion.y, motion.size.height,
          motion.mirror_y);
    size = motion.size;
  }
  if (stage.first_placed == stage.end) sample(size);
  job.x.size = size.width;
  job.y.size = size.height;
  if (stage.pass.resizes) fused::choose_sampler(stage.pass, job);
}

}  // namespace pixloom::pipeline
