// resize_volume: one stage for each axis that changes, with floats between them.

#include <algorithm>
#include <pixloom/volume.hpp>
#include <utility>

#include "core/layout.hpp"
#include "cpu/targets.hpp"
#include "cpu/threads.hpp"
#include "fused/cpu/filter_rows.hpp"
#include "fused/cpu/scratch.hpp"
#include "fused/resample.hpp"
#include "ops/kind.hpp"
#include "ops/volume/stage.hpp"

namespace pixloom {
namespace {

using core::require;
using ops::VolumeStage;
using std::int64_t;
namespace simd = fused::simd;

constexpr const char* op = "resize_volume";

// The elements that a thread takes at a time.
constexpr int64_t task_elements = 1 << 16;

// Moves lines between the caller's memory and rows of floats.
class Lines {
 public:
  Lines(const VolumeStage& stage, int64_t longest, simd::Scratch& scratch)
      : stage_(stage), raw_(scratch.row(longest * sizeof(float))) {}

  // The elements of both lie `step` apart.
  void read(const std::uint8_t* from, int64_t step, int64_t count, simd::Row to) const {
    const int size = size_of(stage_.source_type);
    simd::copy_elements(from, step * size, size == 4 ? to : raw_, size, size, count);
    if (size < 4) kernels_.widen(raw_, stage_.source_type, count, simd::floats(to));
  }
  void write(simd::Row from, int64_t count, std::uint8_t* to, int64_t step) const {
    const int size = size_of(stage_.target_type);
    if (size < 4) kernels_.narrow(simd::floats(from), stage_.target_type, count, raw_);
    simd::copy_elements(size == 4 ? from : raw_, size, to, step * size, size, count);
  }

 private:
  const VolumeStage& stage_;
  const simd::PixelKernels& kernels_ = simd::pixel_kernels();
  simd::Row raw_;
};

// With few inner elements, the vectors run along the axis.
void run_along(const VolumeStage& stage) {
  const simd::FilterKernels& kernels = simd::filter_kernels();
  const int outputs = stage.axis.size;
  const auto table = simd::pack(stage.axis, {0, outputs}, kernels.lanes);
  const int64_t longest = std::max(table->inputs.size() + table->steps, outputs);
  const int64_t slabs = core::ceil_div(task_elements, longest * stage.inner);
  cpu::parallel_for(core::ceil_div(stage.outer, slabs), [&](int64_t task) {
    simd::Scratch scratch;
    const Lines lines(stage, longest, scratch);
    const simd::Planes rows = scratch.planes(2, longest * sizeof(float));
    for (int64_t slab = task * slabs; slab < std::min((task + 1) * slabs, stage.outer); ++slab) {
      const std::uint8_t* from = stage.input(slab, table->inputs.begin);
      std::uint8_t* to = stage.output(slab, stage.axis.place.inner(0));
      for (int64_t i = 0; i < stage.inner; ++i) {
        lines.read(from + i * size_of(stage.source_type), stage.inner, table->inputs.size(),
                   rows[0]);
        kernels.floats_along_x(*table, simd::floats(rows[0]), false, simd::floats(rows[1]), {});
        lines.write(rows[1], outputs, to + i * size_of(stage.target_type),
                    stage.inner * stage.axis.place.step);
      }
    }
  });
}

// With many, they run across it. A task takes some of them for some outputs, and keeps as many
// inputs in a ring as an output has taps.
void run_across(const VolumeStage& stage) {
  const fused::Axis& axis = stage.axis;
  const int taps = axis.table.taps();
  const int64_t width = std::min(stage.inner, std::clamp<int64_t>(task_elements / taps, 64, 2048));
  const int64_t pieces = core::ceil_div(stage.inner, width);
  const int64_t outputs = core::ceil_div(task_elements, width);
  const int64_t parts = core::ceil_div(axis.size, outputs);
  cpu::parallel_for(stage.outer * pieces * parts, [&](int64_t task) {
    const int64_t slab = task / (pieces * parts);
    const int64_t first = task / parts % pieces * width;
    const int64_t count = std::min(width, stage.inner - first);
    simd::Scratch scratch;
    const Lines lines(stage, count, scratch);
    const simd::FilterKernels& kernels = simd::filter_kernels();
    std::vector<std::pair<simd::Row, int>> ring(taps);
    for (auto& slot : ring) slot = {scratch.row(count * sizeof(float)), -1};
    std::vector<simd::Row> rows(taps);
    const simd::Row sums = scratch.row(count * sizeof(float));
    const auto begin = static_cast<int>(task % parts * outputs);
    for (int at = begin; at < std::min<int64_t>(begin + outputs, axis.size); ++at) {
      const int* entry = axis.entry(axis.place.inner(at));
      for (int tap = 0; tap < entry[1]; ++tap) {
        const int input = entry[0] + tap;
        auto& [row, held] = ring[input % taps];
        if (std::exchange(held, input) != input) {
          lines.read(stage.input(slab, input) + first * size_of(stage.source_type), 1, count, row);
        }
        rows[tap] = row;
      }
      kernels.along_y(fused::Sampler::real, entry, rows.data(), 0, count, sums);
      lines.write(sums, count, stage.output(slab, at) + first * size_of(stage.target_type), 1);
    }
  });
}

void run_stage(VolumeStage stage, ops::Context& context) {
  if (context.on_gpu()) {
    stage.axis.words = context.share(std::span(stage.axis.words, stage.axis.table.words()));
  }
  if (context.on_gpu() || cpu::use_reference()) {
    context.launching([&] { context.for_each(stage.count(), stage); });
  } else if (stage.inner < 8) {
    run_along(stage);
  } else {
    run_across(stage);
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

// `source` and `target` are packed, and on one device.
void run_changes(const std::vector<Change>& changes, const Tensor& source, const Tensor& target,
                 const Run& run) {
  core::Work work(source.device(), run.stream);
  work.use(source, core::Access::read);
  work.use(target, core::Access::write);
  ops::Context context(work, run, 1);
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
  work.finish();
}

// The caller's `out`, if there is one.
Tensor checked_out(const Run& run, const Tensor& volume, const Dims& shape, DType dtype) {
  if (!run.out) return {};
  const Tensor* out = run.out.is_list() ? nullptr : std::get_if<Tensor>(run.out.items().data());
  require(out != nullptr, op, ": out must be one tensor");
  require(out->shape() == shape && out->dtype() == dtype, op, ": out is ", out->shape(), " ",
          out->dtype(), " but the result is ", shape, " ", dtype);
  core::check_writable(op, "out", *out);
  require(!core::overlap(*out, volume), op, ": out overlaps the input");
  return *out;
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

  const DType dtype = how.dtype.value_or(volume.dtype());
  const Tensor out = checked_out(run, volume, shape, dtype);
  const Device device =
      run.device.value_or(volume.device().is_cuda() || !out ? volume.device() : out.device());
  require(!out || out.device().is_cpu() || out.device() == device, op, ": out is on ",
          out ? out.device() : device, " but the work is on ", device);
  const bool is_direct = out && out.device() == device && out.is_packed();
  const Tensor result = is_direct ? out
                                  : Tensor::empty(shape, dtype,
                                                  {.device = device,
                                                   .stream = run.stream,
                                                   .allocator = out ? nullptr : run.allocator});
  if (result.size() > 0)
    run_changes(changes, needed.to(device, run.stream).packed(run.stream), result, run);
  if (out && !is_direct) copy(result, out, run.stream);
  const Tensor labelled = (out ? out : result).with_layout(layout);
  return layout == volume.layout() ? labelled.with_color(volume.color()) : labelled;
}

}  // namespace pixloom
