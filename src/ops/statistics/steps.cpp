// The steps that equalise histograms.

#include <pixloom/statistics.hpp>

#include "fused/resample.hpp"
#include "ops/kind.hpp"
#include "ops/statistics/clahe.hpp"
#include "ops/statistics/histograms.hpp"
#include "ops/statistics/launch.hpp"
#include "pixel/tone_ops.hpp"

namespace pixloom::ops {
namespace {

using namespace statistics;
using core::require;

class FindEqualizers final : public Routine {
 public:
  FindEqualizers(int channels, Like like)
      : channels_(channels), like_opencv_(fused::is_opencv(like)) {}

  bool takes_planes() const override { return true; }

  void run(std::span<const Task> tasks, int channels, Context& context) const override {
    auto* counts = context.allocate<Count>(std::ssize(tasks) * channels * byte_levels);
    auto* tables = context.allocate<float>(context.images() * channels_ * byte_levels);
    const TaskList list = count_bytes({"equalize", tasks, DType::uint8, channels}, context, counts);
    launch(MakeEqualizers{list, channels, channels_, like_opencv_, counts, tables}, context);
    context.measured = tables;
  }

 private:
  int channels_;
  bool like_opencv_;
};

// The look-up joins the pass of the steps that follow.
void plan(const Equalize& how, Plan& plan) {
  plan.require_dtype({DType::uint8});
  const int channels = plan.format.channels;
  plan.measure(std::make_shared<FindEqualizers>(channels, how.like));
  pixel::Op op{.kind = pixel::Op::Kind::tone,
               .variant = static_cast<uint8_t>(pixel::Tone::lookup),
               .dtype = DType::uint8};
  op.b = pixel::all(byte_levels - 1);
  for (int c = 0; c < pixel::max_channels; ++c) {
    op.a[c] = static_cast<float>(std::min(c, channels - 1) * byte_levels);
  }
  plan.compute(op, channels, [channels](pixel::Op& bound, Context& context) {
    bound.table = static_cast<const float*>(context.measured);
    bound.table_step = int64_t{channels} * byte_levels;
  });
}

class EqualizeLocally final : public Routine {
 public:
  EqualizeLocally(const Clahe& how, DType dtype)
      : job_{{},
             dtype,
             1,
             static_cast<int>(how.tiles_x),
             static_cast<int>(how.tiles_y),
             how.clip_limit} {}

  bool takes_planes() const override { return true; }

  Size size_of_result(Size size, int64_t image) const override {
    const Size tile = job_.tile_size(size);
    require(int64_t{tile.width} * tile.height <= 1 << 30, "clahe: the tiles of image ", image,
            " are ", tile.width, "x", tile.height, " but may have at most 2^30 pixels");
    return size;
  }

  // The tasks take turns with a limited amount of memory for their tables.
  void run(std::span<const Task> tasks, int channels, Context& context) const override {
    EqualizeTiles job = job_;
    job.channels = channels;
    const bool is_bytes = job.dtype == DType::uint8;
    const int64_t entries = is_bytes ? int64_t{job.cells_in_row()} * (job.tiles_y + 1)
                                     : int64_t{job.tiles()} * channels * word_levels;
    const int64_t room = context.on_gpu() ? 1 << 24 : 1 << 18;
    const int64_t group = std::clamp<int64_t>(room / entries, 1, std::ssize(tasks));
    if (is_bytes) {
      job.cells = context.allocate<uint32_t>(group * entries);
    } else {
      job.tables = context.allocate<std::uint16_t>(group * entries);
      if (context.on_gpu()) job.counts = context.allocate<uint32_t>(group * entries);
    }
    for (int64_t done = 0; done < std::ssize(tasks); done += group) {
      job.tasks = context.list(tasks.subspan(done, std::min(group, std::ssize(tasks) - done)));
      launch(job, context);
    }
  }

 private:
  EqualizeTiles job_;
};

void plan(const Clahe& how, Plan& plan) {
  const Format format = plan.format;
  plan.require_dtype({DType::uint8, DType::uint16});
  require(format.dtype == DType::uint8 || how.tiles_x * how.tiles_y <= 1024, "clahe: there are ",
          how.tiles_x, "x", how.tiles_y, " tiles, but uint16 allows at most 1024");
  plan.run(std::make_shared<EqualizeLocally>(how, format.dtype), format.dtype, format.channels);
}

}  // namespace

PIXLOOM_STEP(Equalize,
             "Flattens the histogram of each channel of uint8, as `cv2.equalizeHist` does.\n\n"
             "like: opencv; or pillow or torchvision, which share another rule.",
             PIXLOOM_FIELD(like));

PIXLOOM_STEP(
    Clahe,
    "Equalises each channel of uint8 or uint16 tile by tile, as `cv2.createCLAHE` does.\n\n"
    "clip_limit: how many times its mean a tile's histogram may reach; 0 sets no limit.\n"
    "tiles_x, tiles_y: the number of tiles across and down.",
    PIXLOOM_FIELD(clip_limit).at_least(0), PIXLOOM_FIELD(tiles_x).within(1, 256),
    PIXLOOM_FIELD(tiles_y).within(1, 256));

}  // namespace pixloom::ops
