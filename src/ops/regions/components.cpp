// connected_components: its checks and its results.

#include "ops/regions/components.hpp"

#include <pixloom/regions.hpp>

#include "core/check.hpp"
#include "core/strided.hpp"
#include "ops/analysis.hpp"

namespace pixloom {
namespace ops::regions {
namespace {

using core::require;
using std::int64_t;

constexpr const char* op = "connected_components";

// An argument's images or volumes. A volume is one tall picture.
struct Input {
  DType dtype = DType::uint8;
  int64_t count = 0;
  bool is_batch = false;
  int depth = 1;
  // One for each item.
  std::vector<Size> sizes;
  std::vector<std::string> layouts;

  Size size(int64_t image) const { return sizes[sizes.size() == 1 ? 0 : image]; }
  Dims shape(int64_t image, bool is_volume) const {
    const auto [width, rows] = size(image);
    return is_volume ? Dims{depth, rows / depth, width} : Dims{rows, width};
  }
};

const Tensor& item(const Images& images, std::size_t index) {
  return std::get<Tensor>(images.items()[index]);
}

Input read_pictures(const char* name, const Images& images) {
  const Gallery gallery(op, name, images);
  require(gallery.channels == 1, op, ": ", name, " has ", gallery.channels,
          " channels but must have 1");
  Input input{gallery.dtype, gallery.count, gallery.is_batch, 1, gallery.sizes, {}};
  for (std::size_t i = 0; i < input.sizes.size(); ++i) {
    require_countable(op, input.sizes[i].width, input.sizes[i].height);
    input.layouts.push_back(item(images, i).layout());
  }
  return input;
}

Input read_volumes(const char* name, const Images& images) {
  require(images && !images.is_list() && std::holds_alternative<Tensor>(images.items()[0]), op,
          ": with a connectivity of 6, ", name, " must be one tensor");
  const Tensor& tensor = item(images, 0);
  const Dims& shape = tensor.shape();
  std::string layout = tensor.layout();
  // Arrays come with the layout of pictures, which says nothing here.
  if (layout.find('D') == std::string::npos && tensor.rank() >= 3 && tensor.rank() <= 5) {
    layout = std::array{"DHW", "NDHW", "NDHWC"}[tensor.rank() - 3];
  }
  const int first = layout.starts_with('N') ? 1 : 0;
  const std::string labels = layout.substr(first);
  require(labels == "DHW" || (labels == "DHWC" && shape.back() == 1), op, ": ", name,
          " has the shape ", shape, " and the layout \"", layout,
          "\", but with a connectivity of 6 must be DHW or NDHW, perhaps with a last C of 1");
  for (int i = first; i < first + 3; ++i) {
    require(shape[i] >= 1 && shape[i] <= max_side, op, ": ", name, " has the shape ", shape,
            " but each side must be between 1 and ", max_side);
  }
  const int64_t count = first == 1 ? shape[0] : 1;
  require(count <= INT32_MAX, op, ": there are ", count, " volumes, but at most ", INT32_MAX,
          " are allowed");
  const int64_t rows = shape[first] * shape[first + 1];
  require_countable(op, shape[first + 2], rows);
  return {tensor.dtype(),
          count,
          first == 1,
          static_cast<int>(shape[first]),
          {{static_cast<int>(shape[first + 2]), static_cast<int>(rows)}},
          {layout}};
}

void check_numbers(const char* name, const Numbers& numbers, int64_t images, double least,
                   double most, bool is_whole) {
  require(numbers.rank() == 0 ||
              (numbers.rank() == 1 && (numbers.shape()[0] == 1 || numbers.shape()[0] == images)),
          op, ": ", name, " has the shape ", numbers.shape(),
          " but must be one number, or one for each of ", images, " images");
  for (const double value : numbers.values()) {
    require(value >= least && value <= most && (!is_whole || value == std::floor(value)), op, ": ",
            name, " is ", value, " but must be a ", is_whole ? "whole " : "", "number from ", least,
            " to ", most);
  }
}

void check(const ConnectedComponents& how, const Input& input) {
  require(!pixel::is_float(input.dtype), op, ": the image is ", input.dtype,
          " but must be of integers; threshold and cast make a mask of it");
  constexpr int64_t most_regions = 1 << 24;
  require(how.max_count >= 0 && how.max_count <= most_regions, op, ": max_count is ", how.max_count,
          " but must be between 0 and ", most_regions);
  require(how.background || how.by_value, op,
          ": without a background all pixels would be one region; give one, or set by_value");
  require(!how.keep || how.min_area, op, ": keep has no effect without min_area");
  check_numbers("background", how.background, input.count, -INFINITY, INFINITY, true);
  check_numbers("low", how.low, input.count, -INFINITY, INFINITY, false);
  check_numbers("high", how.high, input.count, -INFINITY, INFINITY, false);
  check_numbers("min_area", how.min_area, input.count, 0, INFINITY, false);
  check_numbers("background_label", how.background_label, input.count, INT32_MIN, UINT32_MAX, true);
}

void check_keep(const Input& keep, const Input& input, bool is_volume) {
  require(size_of(keep.dtype) == 1, op, ": keep is ", keep.dtype, " but must be uint8 or int8");
  require(keep.count == 1 || keep.count == input.count, op, ": keep has ", keep.count,
          " masks but must have 1, or one for each of ", input.count, " images");
  const auto sizes = static_cast<int64_t>(std::max(keep.sizes.size(), input.sizes.size()));
  for (int64_t i = 0; i < std::min(sizes, input.count); ++i) {
    require(keep.size(i) == input.size(i) && keep.depth == input.depth, op, ": keep is ",
            keep.shape(i, is_volume), " but image ", i, " is ", input.shape(i, is_volume));
  }
}

// Picture `index` of those that lie packed in `tensor`.
Picture packed_picture(const Tensor& tensor, Size size, int64_t index) {
  const int64_t row = int64_t{size.width} * size_of(tensor.dtype());
  return {elements<std::uint8_t>(tensor) + index * size.height * row, row, size.width, size.height};
}

// One for each image of the call, with a target that has no memory yet.
std::vector<Task> tasks_of(const Images& images, const Input& input, bool is_volume,
                           Analysis& call) {
  const Tensor volumes = is_volume ? call.packed(item(images, 0)) : Tensor();
  const std::vector<Picture> pictures = is_volume ? std::vector<Picture>() : call.pictures(images);
  std::vector<Task> tasks;
  tasks.reserve(call.images());
  for (int i = 0; i < call.images(); ++i) {
    const Size size = input.size(i);
    tasks.push_back(
        {is_volume ? packed_picture(volumes, size, input.count == 1 ? 0 : i) : pictures[i],
         {.width = size.width, .height = size.height},
         i});
  }
  return tasks;
}

PerImage<Setting> settings_of(const ConnectedComponents& how, DType dtype, Analysis& call) {
  const bool is_same = is_constant(how.background) && is_constant(how.low) &&
                       is_constant(how.high) && is_constant(how.min_area) &&
                       is_constant(how.background_label);
  return Fill<MakeSetting>{{dtype, call.bind(how.background), call.bind(how.low),
                            call.bind(how.high), call.bind(how.min_area),
                            call.bind(how.background_label)}}
      .run(is_same, call);
}

// The type of result `index`.
DType integer_type(const Run& run, std::size_t index) {
  const std::vector<Images::Item>& outs = run.out.items();
  const Tensor* out = index < outs.size() ? std::get_if<Tensor>(&outs[index]) : nullptr;
  return out != nullptr && *out && out->dtype() == DType::uint32 ? DType::uint32 : DType::int32;
}

Components<Batch> find_components(const Images& images, const ConnectedComponents& how,
                                  const Run& run) {
  const bool is_volume = how.connectivity == 6;
  require(is_volume || how.connectivity == 4 || how.connectivity == 8, op, ": connectivity is ",
          how.connectivity, " but must be 4 or 8, or 6 for volumes");
  const auto read = is_volume ? read_volumes : read_pictures;
  const Input input = read("the image", images);
  check(how, input);
  const Input keep = how.keep ? read("keep", how.keep) : Input();
  if (how.keep) check_keep(keep, input, is_volume);

  const std::size_t items = images.items().size();
  Analysis call(op, run,
                {images, how.keep, how.background.tensor(), how.low.tensor(), how.high.tensor(),
                 how.min_area.tensor(), how.background_label.tensor()},
                input.count, static_cast<int>(items) + 3);
  std::vector<Tensor> labels;
  labels.reserve(items);
  for (std::size_t i = 0; i < items; ++i) {
    labels.push_back(
        call.result("labels", item(images, i).shape(), integer_type(run, i), input.layouts[i]));
  }
  const auto batched = [&](Dims one) {
    if (input.is_batch) one.insert(one.begin(), input.count);
    return one;
  };
  const Tensor counts = call.result("count", batched({}), integer_type(run, items));
  Report report{.records = nullptr, .axes = is_volume ? 3 : 2, .stats = {}, .centroids = {}};
  if (how.max_count > 0) {
    report.stats = elements<std::uint32_t>(call.result(
        "stats", batched({how.max_count, 2 * report.axes + 3}), integer_type(run, items + 1)));
    report.centroids = elements<double>(
        call.result("centroids", batched({how.max_count, report.axes}), DType::float64));
  } else {
    call.no_result("stats");
    call.no_result("centroids");
  }

  if (input.count > 0) {
    std::vector<Task> tasks = tasks_of(images, input, is_volume, call);
    for (Task& task : tasks) {
      task.target = packed_picture(labels[images.is_list() ? task.image : 0],
                                   input.size(task.image), images.is_list() ? 0 : task.image);
    }
    const std::vector<Task> masks =
        how.keep ? tasks_of(how.keep, keep, is_volume, call) : std::vector<Task>();
    const int64_t records = input.count * how.max_count;
    call.launching([&] {
      const Labeling labeling{.size = size_of(input.dtype),
                              .connectivity = static_cast<int>(how.connectivity),
                              .depth = input.depth,
                              .by_value = how.by_value,
                              .has_thresholds = how.low || how.high,
                              .removes = static_cast<bool>(how.min_area),
                              .sequential = how.sequential,
                              .count_removed = how.count_removed,
                              .settings = settings_of(how, input.dtype, call),
                              .counts = elements<std::uint32_t>(counts),
                              .records = records > 0 ? call.allocate<Record>(records) : nullptr,
                              .capacity = static_cast<std::uint32_t>(how.max_count)};
      if (!call.on_gpu()) {
        label_on_cpu(labeling, tasks, masks);
      } else if constexpr (with_cuda) {
        label_on_gpu(labeling, tasks, masks, call);
      }
      report.records = labeling.records;
      call.for_each(records, report);
    });
  }
  const std::vector<Tensor> results = call.finish();
  return {Batch(std::vector(results.begin(), results.end() - 3)), results[items],
          results[items + 1], results[items + 2]};
}

}  // namespace

void require_countable(const char* op, std::int64_t width, std::int64_t rows) {
  core::require(rows <= INT32_MAX / core::round_up(width, 32), op, ": the image has ", rows,
                " rows of ", width, " pixels, but with the width rounded up to a multiple of 32",
                " there must be fewer than 2^31 pixels");
}

}  // namespace ops::regions

Components<Batch> detail::connected_components(const Images& images, const ConnectedComponents& how,
                                               const Run& run) {
  return ops::regions::find_components(images, how, run);
}

}  // namespace pixloom
