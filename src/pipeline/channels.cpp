// split_channels and merge_channels, which have several results or inputs and so are no steps.

#include <algorithm>
#include <numeric>
#include <pixloom/color.hpp>
#include <pixloom/framing.hpp>

#include "pipeline/picture.hpp"

namespace pixloom {
namespace {

using core::require;
using pipeline::Picture;
using std::int64_t;

Pipeline channel(int index) {
  return Pipeline{}.reorder_channels({std::vector{index}}).to_layout("HW");
}

// What `parts` have in common, with the sum of their channels.
Picture survey(const std::vector<Tensor>& parts) {
  require(!parts.empty(), "merge_channels: there are no parts");
  Picture all = pipeline::read_picture("merge_channels", parts[0], 0);
  for (int64_t i = 1; i < std::ssize(parts); ++i) {
    const Picture part = pipeline::read_picture("merge_channels", parts[i], i);
    require(part.size == all.size && part.count == all.count &&
                part.format.dtype == all.format.dtype && part.device == all.device,
            "merge_channels: part ", i, " is ", parts[i].str(), " but part 0 is ", parts[0].str(),
            "; they may differ only in their channels and layout");
    all.format.channels += part.format.channels;
  }
  require(all.format.channels <= pixel::max_channels, "merge_channels: the parts have ",
          all.format.channels, " channels but at most 4 are allowed");
  return all;
}

// Views of the channels of single pictures, as one. No format has 2 planes, so there a third
// repeats.
Image as_planes(const std::vector<Tensor>& parts) {
  std::vector<Tensor> planes;
  for (const Tensor& part : parts) {
    const auto axis = part.layout().find('C');
    for (int64_t c = 0; c < part.channels(); ++c) {
      planes.push_back(axis == std::string::npos ? part : part.select(static_cast<int>(axis), c));
    }
  }
  if (planes.size() == 2) planes.push_back(planes[0]);
  const Color format = planes.size() == 1   ? Color::gray
                       : planes.size() == 3 ? Color::rgb
                                            : Color::rgba;
  return {format, std::move(planes)};
}

Pipeline first_channels(int count) {
  std::vector<int> order(count);
  std::iota(order.begin(), order.end(), 0);
  return Pipeline{}.reorder_channels({order});
}

}  // namespace

std::vector<Tensor> split_channels(const Tensor& images, const Run& run) {
  const Picture picture = pipeline::read_picture("split_channels", images, 0);
  const Tensor plain = images.with_color({});
  const int channels = picture.format.channels;
  std::vector<Tensor> results;
  Run own = run;
  if (run.out) {
    const auto is_tensor = [](const Images::Item& item) {
      return item.index() == 0 && std::get<Tensor>(item);
    };
    require(run.out.is_list() && std::ssize(run.out.items()) == channels &&
                std::ranges::all_of(run.out.items(), is_tensor),
            "split_channels: out must be a list of ", channels, " tensors, one for each channel");
    const auto aim = [&](int c) -> const Run& {
      own.out = std::get<Tensor>(run.out.items()[c]);
      return own;
    };
    // Explaining checks each `out` before any is written.
    for (int c = 0; c < channels; ++c) channel(c).explain(plain, aim(c));
    for (int c = 0; c < channels; ++c) results.push_back(channel(c)(plain, aim(c)));
    return results;
  }
  // One pass fills one allocation, which has the channels first.
  Dims shape{channels, picture.size.height, picture.size.width};
  if (picture.count) shape.insert(shape.begin() + 1, *picture.count);
  const Tensor all = Tensor::empty(shape, images.dtype(),
                                   {.layout = picture.count ? "CNHW" : "CHW",
                                    .device = run.device.value_or(images.device()),
                                    .stream = run.stream,
                                    .allocator = run.allocator});
  own.out = picture.count ? all.permute("NCHW") : all;
  to_layout(plain, "CHW", own);
  for (int c = 0; c < channels; ++c) results.push_back(all[c]);
  return results;
}

std::vector<Batch> split_channels(const std::vector<Tensor>& images, const Run& run) {
  require(!run.out, "split_channels: a list of images cannot have an out");
  std::vector<Tensor> plain;
  int channels = 0;
  for (const Tensor& image : images) {
    const int own =
        pipeline::read_picture("split_channels", image, std::ssize(plain)).format.channels;
    require(plain.empty() || own == channels, "split_channels: image ", plain.size(), " has ", own,
            " channels but image 0 has ", channels);
    channels = own;
    plain.push_back(image.with_color({}));
  }
  std::vector<Batch> results(channels);
  for (int c = 0; c < channels; ++c) results[c] = channel(c)(plain, run);
  return results;
}

Tensor merge_channels(const std::vector<Tensor>& parts, const Run& run) {
  const Picture all = survey(parts);
  const int channels = all.format.channels;
  if (!all.count) return first_channels(channels)(as_planes(parts), run);
  require(!run.out.is_list(), "merge_channels: out is a list, but the parts are not");
  if (*all.count == 0) {  // a list without images would have no shape
    const Dims shape{0, all.size.height, all.size.width, channels};
    return first_channels(channels)(Tensor::empty(shape, all.format.dtype, {.device = all.device}),
                                    run);
  }
  return merge_channels(std::vector<Batch>(parts.begin(), parts.end()), run).tensor();
}

Batch merge_channels(const std::vector<Batch>& parts, const Run& run) {
  require(!parts.empty(), "merge_channels: there are no parts");
  for (std::size_t i = 0; i < parts.size(); ++i) {
    require(parts[i].size() == parts[0].size(), "merge_channels: part ", i, " has ",
            parts[i].size(), " images but part 0 has ", parts[0].size());
  }
  std::vector<Image> images;
  std::vector<Tensor> own(parts.size());
  int channels = 1;
  for (int64_t image = 0; image < parts[0].size(); ++image) {
    std::ranges::transform(parts, own.begin(), [&](const Batch& part) { return part[image]; });
    const Picture all = survey(own);
    require(!all.count, "merge_channels: item ", image, " is a batch; a list holds single images");
    require(image == 0 || all.format.channels == channels, "merge_channels: image ", image, " has ",
            all.format.channels, " channels but image 0 has ", channels);
    channels = all.format.channels;
    images.push_back(as_planes(own));
  }
  return first_channels(channels)(images, run);
}

}  // namespace pixloom
