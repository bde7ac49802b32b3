#include "ops/statistics/launch.hpp"

#include <algorithm>

#include "core/check.hpp"
#include "ops/statistics/histograms.hpp"

namespace pixloom::ops::statistics {

using core::require;

PartList parts_of(const Subject& subject, Context& context, int pixels) {
  PartList parts{context.list(subject.tasks), subject.dtype, subject.channels, subject.masked,
                 pixels};
  std::vector<int> starts{0};
  starts.reserve(subject.tasks.size() + 1);
  bool is_uniform = true;
  for (const Task& task : subject.tasks) {
    const int64_t own = (area_of(task.source) - 1) / pixels + 1;
    require(starts.back() + own <= INT32_MAX / pixel::max_channels, subject.op,
            ": the images have too many pixels; a call takes up to 2^43");
    starts.push_back(starts.back() + static_cast<int>(own));
    is_uniform = is_uniform && own == starts[1];
  }
  parts.count = starts.back();
  parts.each = starts[1];
  if (!is_uniform) parts.starts = context.share<int>(starts);
  return parts;
}

PartList histogram_parts(const Subject& subject, Context& context, int bins) {
  // About as many blocks as a large GPU runs at once.
  constexpr double blocks = 500;
  double total = 0;
  for (const Task& task : subject.tasks) total += static_cast<double>(area_of(task.source));
  const double pixels = context.on_gpu() ? std::clamp(total / blocks, 1.0, 0x1p18)
                                         : std::clamp(8.0 * bins, 0x1p17, 0x1p23);
  return parts_of(subject, context,
                  static_cast<int>(std::ceil(pixels / part_pixels)) * part_pixels);
}

TaskList count_bytes(const Subject& subject, Context& context, Count* counts) {
  const CountBytes job{histogram_parts(subject, context, byte_levels), counts};
  launch(job, context);
  return job.parts.tasks;
}

}  // namespace pixloom::ops::statistics
