// resize_volume: one stage for each axis that changes, with floats between them.

#include <algorithm>
#include <pixloom/step.hpp>
#include <pixloom/volume.hpp>
#include <utility>

#include "core/check.hpp"
#include "core/layout.hpp"
#include "cpu/targets.hpp"
#include "fused/resample.hpp"
#include "fused/tables.hpp"
#include "ops/analysis.hpp"
#include "ops/volume/cpu.hpp"

namespace pixloom {
namespace {

using core::require;
using ops::VolumeStage;
using std::int64_t;

constexpr const char* op = "resize_volume";

void run_stage(VolumeStage stage, ops::Context& context) {
  if (context.on_gpu()) {
    stage.axis.words = context.share(std::span(stage.axis.words, stage.axis.table.words()));
  }
  if (context.on_gpu() || cpu::use_reference()) {
    context.launching([&] { context.for_each(stage.count(), stage); });
  } else {
    ops::run_on_cpu(stage);
  }
}

std::string layout_of(const Tensor& volume, const ResizeVolume& how) {
  std::string layout = volume.layout();
  if (!how.layout.empty()) {
    layout = core::checked_layout(op, how.layout, volume.shape());
  } else if (volume.rank() == 5 && layout.empty()) {
    layout = "NDHWC";
  } else if ((how.depth || how.region.size() == 6) && (layout == "HWC" || layout == "NHWC")) {
    layout = layout == "HWC" ? "DHW" : "DHWC";
  }
  const auto has = [&](char label) { return layout.find(label) != std::string::npos; };
  require(has('H') && has('W') && (has('D') || !how.depth) &&
              layout.find_first_not_of("NDHWC") == std::string::npos,
          op, ": the shape ", volume.shape(), " has the layout \"", layout,
          "\", but that must have ", how.depth ? "D, " : "",
          "H and W, and no letters but N, D, H, W and C");
  const std::size_t corners = has('D') ? 6 : 4;
  require(how.region.empty() || how.region.size() == corners, op, ": region has ",
          how.region.size(), " numbers but needs ", corners, " for the layout ", layout);
  return layout;
}

void check(const Tensor& volume, const ResizeVolume& how) {
  require(pixel::is_pixel_type(volume.dtype()), op, ": the volume is ", volume.dtype(),
          " but must be one of uint8, int8, uint16, int16, float16, bfloat16, float32");
  const DType dtype = how.dtype.value_or(volume.dtype());
  require(dtype == volume.dtype() || dtype == DType::float32, op, ": dtype is ", dtype,
          " but must be the volume's, ", volume.dtype(), ", or float32");
  for (const Filter filter : {how.filter, how.grow_filter.value_or(how.filter)}) {
    name_of(filter);
    require(fused::has_filter(Like::torchvision_v1, filter), op, ": there is no filter ", filter,
            "; use one of nearest, nearest_exact, linear, cubic, lanczos, gaussian, catmull_rom");
  }
}

// `which` is 0 for the width, 1 for the height and 2 for the depth.
fused::Axis axis_of(const ResizeVolume& how, std::size_t which, int64_t in) {
  const char* name = std::array{"width", "height", "depth"}[which];
  const int64_t out = std::array{how.width, how.height, how.depth}[which].value_or(in);
  require(std::min(in, out) >= 1 && std::max(in, out) <= max_side, op, ": the ", name,
          " is to go from ", in, " to ", out, ", but both must be between 1 and ", max_side);
  fused::Axis axis{.view = {},
                   .place = {.count = static_cast<int>(out)},
                   .size = static_cast<int>(out),
                   .table = {}};
  pixel::Table& table = axis.table;
  table = {.coding = pixel::Coding::real,
           .widens = how.antialias,
           .in = static_cast<int>(in),
           .out = axis.size};
  if (!how.region.empty()) {
    const auto from = static_cast<float>(how.region[which]);
    const auto to = static_cast<float>(how.region[which + how.region.size() / 2]);
    const auto [low, high] = std::minmax({from, to});
    require(std::abs(from) <= max_side && std::abs(to) <= max_side && low < high && high > 0 &&
                low < static_cast<float>(in),
            op, ": the region spans ", from, " to ", to, " of the ", name,
            ", but must have part of 0 to ", in, " and stay within ", max_side);
    if (low != 0 || high != static_cast<float>(in)) {
      table.low = low;
      table.high = high;
    }
    if (from > to) axis.place.mirror(axis.size);
  }
  if (!table.is_unchanged()) {
    const fused::Pass like{.like = Like::torchvision_v1, .antialias = how.antialias};
    table.kernel = fused::kernel_of(
        like, table.ratio() > 1 ? how.filter : how.grow_filter.value_or(how.filter));
  }
  return axis;
}

// An axis that changes.
struct Change {
  int dimension;
  fused::Axis axis;
  fused::TableWords words;
};

// `source` and `target` are packed, and declared to the work.
void run_changes(const std::vector<Change>& changes, const Tensor& source, const Tensor& target,
                 ops::Context& context) {
  Dims shape = source.shape();
  VolumeStage stage{.target = static_cast<std::uint8_t*>(source.address()),
                    .target_type = source.dtype(),
                    .axis = {}};
  for (const Change& change : changes) {
    shape[change.dimension] = change.axis.size;
    core::check_shape(op, shape, DType::float32);
    stage = {.source = stage.target, .source_type = stage.target_type, .axis = change.axis};
    for (int i = 0; i < std::ssize(shape); ++i) {
      if (i != change.dimension) (i < change.dimension ? stage.outer : stage.inner) *= shape[i];
    }
    if (&change == &changes.back()) {
      stage.target = static_cast<std::uint8_t*>(target.address());
      stage.target_type = target.dtype();
    } else {
      stage.target = reinterpret_cast<std::uint8_t*>(context.allocate<float>(stage.count()));
    }
    run_stage(stage, context);
  }
}

}  // namespace

Tensor resize_volume(const Tensor& volume, const ResizeVolume& how, const Run& run) {
  check(volume, how);
  const std::string layout = layout_of(volume, how);
  Dims shape = volume.shape();
  Tensor needed = volume;
  std::vector<Change> changes;
  for (const std::size_t which : {0, 1, 2}) {
    const auto dimension = static_cast<int>(layout.find("WHD"[which]));
    if (dimension < 0) continue;
    fused::Axis axis = axis_of(how, which, shape[dimension]);
    shape[dimension] = axis.size;
    // If nothing changes, a stage still has to copy.
    const bool is_last = which == 2 || (which == 1 && layout.find('D') == std::string::npos);
    if (axis.table.is_unchanged() && axis.place.step > 0 && !(is_last && changes.empty())) continue;
    fused::TableWords words = fused::bind_host_table(axis);
    const fused::Span inputs = axis.table.has_region() ? fused::inputs_of(axis, {0, axis.size})
                                                       : fused::Span{0, axis.table.in};
    axis.view = {.begin = inputs.begin, .count = inputs.size()};
    needed = needed.slice(dimension, inputs.begin, inputs.size());
    changes.push_back({dimension, axis, std::move(words)});
  }

  require(!run.out.is_list(), op, ": out must be one tensor");
  ops::Analysis call(op, run, {volume}, 1, 1);
  const Tensor result =
      call.result("the result", shape, how.dtype.value_or(volume.dtype()), layout);
  if (result.size() > 0) run_changes(changes, call.packed(needed), result, call);
  const Tensor labelled = call.finish()[0];
  return layout == volume.layout() ? labelled.with_color(volume.color()) : labelled;
}

}  // namespace pixloom
