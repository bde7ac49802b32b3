#include "view/scene.hpp"

#include <algorithm>
#include <charconv>
#include <limits>
#include <pixloom/color.hpp>

#include "core/check.hpp"
#include "core/color.hpp"
#include "pipeline/training.hpp"
#include "pixel/numeric.hpp"

namespace pixloom::view {
namespace {

using core::require;
using std::int64_t;

constexpr int64_t most_tiles = int64_t{1} << 20;
constexpr double infinity = std::numeric_limits<double>::infinity();

// The copy

template <class Picture>
Tensor decoded(const Picture& image) {
  return Pipeline{}.convert_color({.target = Color::rgb})(image).to(Device::cpu());
}

// Packed on the host, and shared with nobody.
Tensor snapshot(const Tensor& tensor) {
  if (tensor.color() && !core::is_direct(*tensor.color())) {
    try {
      return decoded(tensor);
    } catch (const InvalidArgument&) {
      // A dtype or layout that cannot be converted is still worth seeing as it is.
      return snapshot(tensor.with_color({}));
    }
  }
  return tensor.device().is_cpu() ? tensor.clone() : tensor.to(Device::cpu());
}

Tensor snapshot(const Image& image) {
  if (!core::is_direct(image.format())) return decoded(image);
  const int64_t count = std::ssize(image.planes());
  const Tensor planes =
      Tensor::empty({count, image.height(), image.width()}, image.dtype(), {.layout = "CHW"});
  for (int64_t c = 0; c < count; ++c) copy(image.planes()[c], planes[c]);
  return planes.with_color(image.format());
}

// Which dimension is which

// -1 for one that the tensor lacks.
struct Axes {
  int row = -1;
  int column = -1;
  int channel = -1;
};

Axes axes_of(const Tensor& tensor) {
  const int rank = tensor.rank();
  const auto find = [&](char label) { return static_cast<int>(tensor.layout().find(label)); };
  Axes axes{find('H'), find('W'), find('C')};
  if (axes.row < 0 || axes.column < 0) {
    if (rank < 3) return {std::max(rank - 2, -1), rank - 1};
    axes = {rank - 3, rank - 2, rank - 1};
  }
  if (axes.row != rank - 3 || axes.column != rank - 2 || axes.channel != rank - 1) return axes;
  // HWC is also what a tensor is called when nobody said, and PyTorch's have their channels first.
  const Dims& shape = tensor.shape();
  const int64_t first = shape[axes.row];
  const int64_t last = shape[axes.channel];
  const bool channels_first =
      last > 4 && (first <= 4 || (shape[axes.column] == last && first != last));
  return channels_first ? Axes{rank - 2, rank - 1, rank - 3} : axes;
}

// Whether the channels make one picture, or each its own.
bool is_one_picture(const Tensor& tensor, int64_t channels) {
  if (channels == 1 || channels == 3) return true;
  const bool as_in_files = tensor.dtype() == DType::uint8 || tensor.dtype() == DType::uint16;
  return channels <= 4 && (tensor.color() || as_in_files);
}

// The choice of scaling

// Of the finite values.
struct Extent {
  double low = infinity;
  double high = -infinity;
};

Extent extent_of(const Source& source, std::span<const Tile> tiles, int64_t offset) {
  Extent extent;
  for (const Tile& tile : tiles) {
    for (int64_t y = 0; y < source.height; ++y) {
      const std::uint8_t* row = tile.first + y * source.row + offset;
      for (int64_t x = 0; x < source.width; ++x) {
        const double value = pixel::load_number(source.dtype, row + x * source.column);
        if (!std::isfinite(value)) continue;
        extent = {std::min(extent.low, value), std::max(extent.high, value)};
      }
    }
  }
  return extent;
}

Scaling between(double low, double high) { return {{low, low, low}, {high, high, high}}; }

Scaling normalised(std::string_view name, const pipeline::ColorStatistics& colors) {
  Scaling scaling{.name = name};
  for (int c = 0; c < 3; ++c) {
    scaling.low[c] = -colors.mean[c] / colors.std[c];
    scaling.high[c] = (1 - colors.mean[c]) / colors.std[c];
  }
  return scaling;
}

// How far a sample of the values lies from the 256 levels of `scaling`, on average and in levels:
// 0 if they came from bytes that way, else about 1/4.
double misfit(const Source& source, std::span<const Tile> tiles, const Scaling& scaling) {
  constexpr int64_t samples = 1024;
  double sum = 0;
  int count = 0;
  for (int64_t i = 0; i < samples; ++i) {
    const std::uint8_t* at = tiles[i % tiles.size()].first +
                             i * source.height / samples * source.row +
                             i * 389 % samples * source.width / samples * source.column;
    for (int c = 0; c < source.colors(); ++c) {
      const double value = pixel::load_number(source.dtype, at + source.offset_of(c));
      if (value == 0 || !std::isfinite(value)) continue;  // zeros may be padding
      const double level = (value - scaling.low[c]) / (scaling.high[c] - scaling.low[c]) * 255;
      sum += std::abs(level - std::round(level));
      ++count;
    }
  }
  return sum / std::max(count, 1);
}

Scaling choose_scaling(const Source& source, std::span<const Tile> tiles) {
  const int colors = source.colors();
  if (source.dtype == DType::uint8 && source.channels > 1) return {};
  std::array<Extent, 3> each{};
  Extent all;
  for (int c = 0; c < colors; ++c) {
    each[c] = extent_of(source, tiles, source.offset_of(c));
    all = {std::min(all.low, each[c].low), std::max(all.high, each[c].high)};
  }
  if (source.dtype == DType::uint8) return between(0, all.high == 1 ? 1 : 255);

  // The usual ranges that hold every value, the likeliest first.
  std::vector<Scaling> usual{between(0, 1), between(-1, 1)};
  if (colors == 3 && pixel::is_float(source.dtype)) {
    usual.push_back(normalised("ImageNet", pipeline::imagenet_colors));
    usual.push_back(normalised("CLIP", pipeline::clip_colors));
  }
  if (colors == 3 && all.high > 16) usual.push_back(between(0, 255));
  std::erase_if(usual, [&](const Scaling& scaling) {
    for (int c = 0; c < colors; ++c) {
      const double slack = (scaling.high[c] - scaling.low[c]) / 255;
      if (each[c].low < scaling.low[c] - slack || each[c].high > scaling.high[c] + slack) {
        return true;
      }
    }
    return false;
  });
  // Values that use little of a range are something else, such as gradients.
  const auto spans = [&](const Scaling& scaling, int levels) {
    return all.low >= all.high ||
           all.high - all.low > (scaling.high[0] - scaling.low[0]) / 255 * levels;
  };
  for (const Scaling& scaling : usual) {
    if (spans(scaling, 2) && misfit(source, tiles, scaling) < 0.1) return scaling;
  }
  for (const Scaling& scaling : usual) {
    if (spans(scaling, 64)) return scaling;
  }
  if (all.low < all.high) return between(all.low, all.high);
  return between(std::min(all.low, 0.0), std::max(all.high, 0.0));
}

Scaling scaling_of(const Source& source, std::span<const Tile> tiles, const Show& how) {
  Scaling scaling = how.low && how.high ? Scaling{} : choose_scaling(source, tiles);
  if (how.low || how.high) {
    const double low = how.low.value_or(std::ranges::min(scaling.low));
    const double high = how.high.value_or(std::ranges::max(scaling.high));
    scaling = low < high ? between(low, high)
              : how.low  ? between(low, low + 1)
                         : between(high - 1, high);
  }
  if (source.has_alpha() && source.dtype != DType::uint8) {
    const double most = extent_of(source, tiles, source.alpha_offset()).high;
    scaling.opaque = source.dtype == DType::uint16 ? 65535 : most <= 2 ? 1 : std::max(most, 255.0);
  }
  return scaling;
}

// Text

std::string number_text(DType dtype, const std::uint8_t* address) {
  if (dtype == DType::int64) return std::to_string(pixel::read<int64_t>(address));
  const double value = pixel::load_number(dtype, address);
  if (!pixel::is_float(dtype)) return std::to_string(static_cast<int64_t>(value));
  if (std::isnan(value)) return "nan";
  std::array<char, 32> text{};
  char* const end = &text.back();
  if (dtype == DType::float64) {
    std::to_chars(text.data(), end, value);
  } else if (dtype == DType::float32) {
    std::to_chars(text.data(), end, static_cast<float>(value));
  } else {
    std::to_chars(text.data(), end, value, std::chars_format::general, 5);
  }
  return text.data();
}

std::string describe(const Images::Item& item, const Scaling& scaling, bool channels_first) {
  std::string text;
  if (const Image* image = std::get_if<Image>(&item)) {
    text = core::text("Image(", image->width(), 'x', image->height(), ' ', image->format(), ", ",
                      image->device(), ')');
  } else {
    text = std::get<Tensor>(item).str();
  }
  if (channels_first) text += ", channels first";
  if (!scaling.name.empty()) return core::text(text, ", ", scaling.name, " normalisation undone");
  return core::text(text, ", ", scaling.low[0], " to ", scaling.high[0]);
}

// The grid

void add(Scene& scene, const char* op, const Images::Item& item, const Show& how) {
  const Tensor values = std::visit([](const auto& one) { return snapshot(one); }, item);
  const Dims& shape = values.shape();
  require(values.size() > 0, op, ": image ", scene.sources.size(), " has the shape ", shape,
          ", which is empty");
  const Axes axes = axes_of(values);
  const auto extent = [&](int axis) { return axis < 0 ? 1 : shape[axis]; };
  const auto stride = [&](int axis) { return axis < 0 ? 0 : values.strides()[axis]; };
  const int64_t channels = extent(axes.channel);
  const int64_t parts = is_one_picture(values, channels) ? 1 : channels;
  Source source{.values = values,
                .dtype = values.dtype(),
                .width = extent(axes.column),
                .height = extent(axes.row),
                .row = stride(axes.row),
                .column = stride(axes.column),
                .channel = stride(axes.channel),
                .channels = static_cast<int>(channels / parts),
                .blue_first = values.color() == Color::bgr || values.color() == Color::bgra};

  const int64_t pictures = values.size() / (source.width * source.height * channels);
  const int64_t before = std::ssize(scene.tiles);
  require(before + pictures * parts <= most_tiles, op, ": the shape ", shape, " makes ",
          before + pictures * parts, " pictures but at most ", most_tiles, " fit; show a slice");
  for (int64_t picture = 0; picture < pictures; ++picture, ++scene.pictures) {
    const auto* first = static_cast<const std::uint8_t*>(values.address());
    int64_t rest = picture;
    for (int axis = values.rank() - 1; axis >= 0; --axis) {
      if (axis == axes.row || axis == axes.column || axis == axes.channel) continue;
      first += rest % shape[axis] * stride(axis);
      rest /= shape[axis];
    }
    for (int64_t part = 0; part < parts; ++part) {
      scene.tiles.push_back({scene.sources.size(), first + part * source.channel, scene.pictures,
                             parts > 1 ? part : -1});
    }
  }
  source.scaling = scaling_of(source, std::span(scene.tiles).subspan(before), how);
  const bool guessed = values.layout().ends_with("HWC") && axes.channel != values.rank() - 1;
  source.description = describe(item, source.scaling, guessed);
  scene.sources.push_back(std::move(source));
}

// Equal cells in rows, about as wide as high in all, with each tile in the middle of its own.
void arrange(Scene& scene) {
  int64_t width = 0;
  int64_t height = 0;
  for (const Source& source : scene.sources) {
    width = std::max(width, source.width);
    height = std::max(height, source.height);
  }
  const int64_t gap = std::max<int64_t>(1, std::min(width, height) / 48);
  const int64_t count = std::ssize(scene.tiles);
  const double square =
      std::sqrt(static_cast<double>(count) * static_cast<double>(height + gap) / (width + gap));
  const int64_t columns = std::clamp<int64_t>(std::llround(std::ceil(square)), 1, count);
  for (int64_t i = 0; i < count; ++i) {
    Tile& tile = scene.tiles[i];
    const Source& source = scene.sources[tile.source];
    tile.x = i % columns * (width + gap) + (width - source.width) / 2;
    tile.y = i / columns * (height + gap) + (height - source.height) / 2;
  }
  scene.width = columns * (width + gap) - gap;
  scene.height = ((count - 1) / columns + 1) * (height + gap) - gap;
}

}  // namespace

void check(const char* op, const Show& how) {
  for (const auto& [name, value] : {std::pair("low", how.low), std::pair("high", how.high)}) {
    require(std::isfinite(value.value_or(0)), op, ": ", name, " is ", value.value_or(0),
            " but must be finite");
  }
  if (how.low && how.high) {
    require(*how.low < *how.high, op, ": low is ", *how.low, " but must be below high, which is ",
            *how.high);
  }
}

Scene::Scene(const char* op, const Images& images, const Show& how) : labels(how.labels) {
  check(op, how);
  require(!images.items().empty(), op, ": there are no images");
  for (const Images::Item& item : images.items()) add(*this, op, item, how);
  arrange(*this);
}

Reading Scene::read(int64_t x, int64_t y) const {
  for (const Tile& tile : tiles) {
    const Source& source = sources[tile.source];
    const int64_t column = x - tile.x;
    const int64_t row = y - tile.y;
    if (column < 0 || row < 0 || column >= source.width || row >= source.height) continue;
    std::string text = pictures > 1 ? core::text('#', tile.picture, ' ') : "";
    if (tile.channel >= 0) text += core::text("c=", tile.channel, ' ');
    text += core::text("x=", column, " y=", row, ':');
    const std::uint8_t* at = tile.first + row * source.row + column * source.column;
    for (int c = 0; c < source.channels; ++c) {
      text.append(" ").append(number_text(source.dtype, at + c * source.channel));
    }
    return {text, tile.picture < std::ssize(labels) ? labels[tile.picture] : "",
            source.description};
  }
  return {.description =
              sources.size() > 1 ? core::text(pictures, " images") : sources[0].description};
}

}  // namespace pixloom::view
