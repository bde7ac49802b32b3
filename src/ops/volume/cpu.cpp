// A stage of resize_volume on the CPU, with the row kernels of a pass.
#include "ops/volume/cpu.hpp"

#include <algorithm>
#include <utility>

#include "core/strided.hpp"
#include "cpu/threads.hpp"
#include "fused/cpu/filter_rows.hpp"
#include "fused/cpu/scratch.hpp"

namespace pixloom::ops {
namespace {

using std::int64_t;
namespace simd = fused::simd;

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
  const int64_t longest = std::max(table->inputs.size() + table->overrun, outputs);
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
      kernels.floats_along_y(entry, rows.data(), DType::float32, count, sums);
      lines.write(sums, count, stage.output(slab, at) + first * size_of(stage.target_type), 1);
    }
  });
}

}  // namespace

void run_on_cpu(const VolumeStage& stage) { (stage.inner < 8 ? run_along : run_across)(stage); }

}  // namespace pixloom::ops
