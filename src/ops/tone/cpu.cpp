// The CPU's schedules for what the tone operators do outside a pass.

#include <mutex>

#include "cpu/targets.hpp"
#include "fused/cpu/scratch.hpp"
#include "fused/cpu/tone_rows.hpp"
#include "ops/bands.hpp"
#include "ops/tone/kernels.hpp"

namespace pixloom::ops {
namespace {

using namespace fused::simd;
using pixel::Channels;
using pixel::max_channels;
using std::size_t;
using std::uint8_t;

// Rows of the caller's memory as a scratch row for each channel.
class Lines {
 public:
  Lines(DType dtype, int channels, size_t width, Scratch& scratch)
      : dtype_(dtype),
        channels_(channels),
        width_(width),
        raw_(scratch.planes(channels, width * size_of(dtype))),
        wide_(dtype == DType::float32 ? raw_ : scratch.planes(channels, width * sizeof(float))) {}

  const Planes& read(const uint8_t* interleaved) const {
    if (channels_ == 1) {
      read_plane(0, interleaved);
    } else {
      move_kernels().split(interleaved, size_of(dtype_), channels_, width_, raw_);
    }
    return raw_;
  }
  void read_plane(int c, const uint8_t* plane) const {
    std::memcpy(raw_[c], plane, width_ * size_of(dtype_));
  }
  Row raw(int c) const { return raw_[c]; }
  // What was read, as floats.
  float* widen(int c) const {
    if (wide_[c] != raw_[c]) pixel_kernels().widen(raw_[c], dtype_, width_, floats(wide_[c]));
    return floats(wide_[c]);
  }

 private:
  DType dtype_;
  int channels_;
  size_t width_;
  Planes raw_;
  Planes wide_;
};

Channels<pixel::Summary> summarise(const Survey& survey, const Task* planes, int begin, int end) {
  const int width = planes->source.width;
  const int channels = survey.channels * survey.planes;
  const bool by_reference = cpu::use_reference();
  Scratch scratch;
  const Lines lines(survey.dtype, channels, width, scratch);
  float* gray = floats(scratch.row(width * sizeof(float)));
  Channels<pixel::Summary> summaries{};
  for (int y = begin; y < end; ++y) {
    Channels<const uint8_t*> starts{};
    for (int c = 0; c < survey.planes; ++c) starts[c] = planes[c].source.line(y);
    if (by_reference) {
      for (int x = 0; x < width; ++x) survey.take(starts, x, summaries);
      continue;
    }
    if (survey.planes == 1) lines.read(starts[0]);
    for (int c = 0; survey.planes > 1 && c < channels; ++c) lines.read_plane(c, starts[c]);
    if (survey.sums_gray && channels == 3) {
      const auto& from = survey.gray.from;
      pixel_kernels().gray(survey.gray, lines.widen(from[0]), lines.widen(from[1]),
                           lines.widen(from[2]), width, gray);
      tone_kernels().add(gray, width, summaries[0]);
      continue;
    }
    for (int c = 0; c < channels; ++c) {
      if (survey.sums_gray) {
        tone_kernels().add(lines.widen(c), width, summaries[c]);
      } else if (survey.dtype == DType::uint8) {
        tone_kernels().include_bytes(lines.raw(c), width, summaries[c]);
      } else {
        tone_kernels().include(lines.widen(c), width, summaries[c]);
      }
    }
  }
  return summaries;
}

void lay_over(const Overlay& overlay, const Task& task, int begin, int end) {
  const size_t width = task.source.width;
  const int size = size_of(overlay.dtype);
  const int channels = overlay.channels + (overlay.adds_alpha ? 1 : 0);
  const auto white = static_cast<float>(pixel::white_of(overlay.mask_dtype));
  Scratch scratch;
  const Lines over(overlay.dtype, overlay.channels, width, scratch);
  const Lines under(overlay.dtype, overlay.channels, width, scratch);
  const Lines mask(overlay.mask_dtype, 1, width, scratch);
  const Row merged = scratch.row(width * size * channels);
  const Row alpha = scratch.row(width * size);
  fill_row(alpha, overlay.dtype, width, static_cast<float>(pixel::white_of(overlay.dtype)));
  for (int y = begin; y < end; ++y) {
    Planes result = over.read(task.source.line(y));
    const Planes& background = under.read(overlay.backgrounds[task.image].line(y));
    const Row mask_bytes = mask.read(overlay.masks[task.image].line(y))[0];
    const float* weights = overlay.is_bytes() ? nullptr : mask.widen(0);
    for (int c = 0; c < overlay.channels; ++c) {
      if (overlay.is_bytes()) {
        tone_kernels().mix_bytes(background[c], mask_bytes, width, result[c]);
        continue;
      }
      float* values = over.widen(c);
      tone_kernels().mix(under.widen(c), weights, white, width, values);
      pixel_kernels().narrow(values, overlay.dtype, width, result[c]);
    }
    if (overlay.adds_alpha) result[overlay.channels] = alpha;
    if (channels > 1) move_kernels().merge(result, size, channels, width, merged);
    std::memcpy(task.target.line(y), channels > 1 ? merged : result[0], width * size * channels);
  }
}

void paint(const Patchwork& work, const Patch& patch, const Task& task, int begin, int end) {
  const int left = std::max(patch.left, 0);
  const int right = std::min(patch.right, task.target.width);
  if (left >= right) return;
  const int all = (1 << work.channels) - 1;
  const bool is_solid = !work.is_random && (patch.channel_mask >> task.channel & all) == all;
  const size_t pixel = static_cast<size_t>(work.channels) * size_of(work.dtype);
  const size_t bytes = (right - left) * pixel;
  for (int y = std::max(begin, patch.top); y < std::min(end, patch.bottom); ++y) {
    for (int x = left; x < (is_solid ? left + 1 : right); ++x) work.paint(patch, task, x, y);
    if (is_solid) repeat_bytes(task.target.line(y) + left * pixel, pixel, bytes);
  }
}

}  // namespace

void run_on_cpu(const Survey& survey, std::int64_t images, std::span<const Task> tasks) {
  std::fill_n(survey.out, images * max_channels, pixel::Summary{});
  std::mutex mutex;
  for_each_band(tasks, [&](size_t index, int begin, int end) {
    if (tasks[index].channel != 0) return;  // the first plane's task takes them all
    const Channels<pixel::Summary> part = summarise(survey, &tasks[index], begin, end);
    pixel::Summary* to = survey.out + std::int64_t{tasks[index].image} * max_channels;
    const std::scoped_lock lock(mutex);
    for (int c = 0; c < max_channels; ++c) to[c].join(part[c]);
  });
}

void run_on_cpu(const Overlay& overlay, std::span<const Task> tasks) {
  for_each_band(tasks, [&](size_t index, int begin, int end) {
    const Task& task = tasks[index];
    if (!cpu::use_reference()) return lay_over(overlay, task, begin, end);
    for (int y = begin; y < end; ++y) {
      for (int x = 0; x < task.source.width; ++x) {
        overlay.evaluate(task.source.line(y), overlay.backgrounds[task.image].line(y),
                         overlay.masks[task.image].line(y), task.target.line(y), x);
      }
    }
  });
}

void run_on_cpu(const Patchwork& work, std::span<const Task> tasks) {
  std::vector<Patch> patches(work.patches, work.patches + work.count);
  if (!work.is_one_each) std::ranges::stable_sort(patches, {}, &Patch::image);
  for_each_band(tasks, [&](size_t index, int begin, int end) {
    const Task& task = tasks[index];
    const size_t bytes =
        static_cast<size_t>(task.source.width) * work.channels * size_of(work.dtype);
    for (int y = begin; y < end; ++y) std::memcpy(task.target.line(y), task.source.line(y), bytes);
    auto patch = std::ranges::lower_bound(patches, task.image, {}, &Patch::image);
    for (; patch != patches.end() && patch->image == task.image; ++patch) {
      paint(work, *patch, task, begin, end);
    }
  });
}

}  // namespace pixloom::ops
