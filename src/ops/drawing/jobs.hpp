#pragma once

#include <span>

#include "ops/drawing/marks.hpp"

// What the back ends are given, and the functions that turn a step's arguments into marks on
// whichever device does the work.

struct CUstream_st;

namespace pixloom::ops::drawing {

/// Copies each task's source to its target, unless they are the same memory, and draws on that.
struct Job {
  /// That of image `i` is `sheets[i]` or, without those, `first` with its marks `i * step` further.
  Sheet first;
  const Sheet* sheets = nullptr;
  std::int64_t step = 0;
  int channels = 0;
  /// Whether a mark may be a blur.
  bool blurs = false;

  PIXLOOM_HD Sheet sheet(int image) const {
    if (sheets != nullptr) return sheets[image];
    Sheet own = first;
    own.marks += image * step;
    return own;
  }
};

/// Blends each pixel with the ink of its label.
struct Tinting {
  /// That of image `i` is `maps[i]` or, without those, `first` moved on by `i * step` bytes.
  Picture first;
  const Picture* maps = nullptr;
  std::int64_t step = 0;
  /// An integer type.
  DType dtype = DType::uint8;
  const std::uint32_t* inks = nullptr;
  int count = 0;
  int background = 0;
  int channels = 0;

  PIXLOOM_HD Picture map(int image) const {
    if (maps != nullptr) return maps[image];
    Picture own = first;
    own.data += image * step;
    return own;
  }
  /// A label that no int holds counts as negative.
  template <class T>
  PIXLOOM_HD std::uint32_t ink(T value) const {
    const int label = static_cast<int>(value);  // NOLINT(bugprone-signed-char-misuse): a number
    if (label < 0 || static_cast<T>(label) != value || label == background) return 0;
    return inks[label < count ? label : label % count];
  }
  /// Returns `function(T())` for the labels' type.
  template <class Function>
  PIXLOOM_HD auto with_type(const Function& function) const {
    if (dtype == DType::uint8) return function(std::uint8_t());
    if (dtype == DType::int64) return function(std::int64_t());
    if (dtype == DType::int8) return function(std::int8_t());
    if (dtype == DType::uint16) return function(std::uint16_t());
    if (dtype == DType::int16) return function(std::int16_t());
    return function(std::int32_t());
  }
};

/// A step's `colors`.
struct Palette {
  static constexpr int presets = 20;

  /// (count, channels), if they are given.
  Values values;
  int count = presets;
  int channels = 3;
  std::uint32_t preset[presets] = {};

  PIXLOOM_HD std::uint32_t operator[](int index) const {
    const int row = index % count;
    if (!values.given) return preset[row];
    std::uint32_t color = channels == 3 ? opaque : 0;
    for (int c = 0; c < channels; ++c) {
      const double value = values(0, row, c);
      color |= (value > 0 ? static_cast<std::uint32_t>(min(value, 255.0) + 0.5) : 0) << 8 * c;
    }
    return color;
  }
};

/// `color` with its alpha times `opacity`, rounded.
PIXLOOM_HD std::uint32_t faded(std::uint32_t color, double opacity) {
  return (color & ~opaque) | static_cast<std::uint32_t>((color >> 24) * opacity + 0.5) << 24;
}

struct MakeInks {
  Palette palette;
  double opacity = 0;
  int channels = 0;
  bool is_blue_first = false;
  std::uint32_t* out = nullptr;

  PIXLOOM_HD void operator()(std::int64_t index) const {
    out[index] = ink_of(faded(palette[static_cast<int>(index)], opacity), channels, is_blue_first);
  }
};

/// Makes `layers()` marks of each of the `count` shapes of each image.
struct MakeMarks {
  /// Frames, rings or blurs.
  Shape shape = Shape::frame;
  Values places;
  Values counts;
  Values classes;
  Values sizes;
  Palette palette;
  BoxFormat format = BoxFormat::xywh;
  int thickness = 0;
  double fill_opacity = 0;
  double radius = 0;
  bool is_smooth = false;
  int count = 0;
  Mark* out = nullptr;

  PIXLOOM_HD int layers() const { return fill_opacity > 0 ? 2 : 1; }

  PIXLOOM_HD void operator()(std::int64_t index) const {
    const Mark mark = make(index / count, static_cast<int>(index % count));
    out[(index + 1) * layers() - 1] = mark.shape == Shape::frame && thickness == 0 ? Mark() : mark;
    if (layers() == 1) return;
    Mark fill = mark;
    fill.size = solid;
    fill.color = faded(mark.color, fill_opacity);
    out[2 * index] = fill;
  }

 private:
  PIXLOOM_HD Mark make(std::int64_t image, int k) const {
    const double color = classes.given ? classes(image, k) : k;
    if (k >= counts.clamped(image, 0, count, count) || !(color >= 0 && color < 0x1p31)) return {};
    const double x = places(image, k, 0);
    const double y = places(image, k, 1);
    Mark mark;
    if (shape == Shape::ring) {
      mark = ring_of(x, y, radius, reach_of(1));
      mark.is_filled = true;
      mark.is_smooth = is_smooth;
    } else {
      mark.area = area_of(x, y, places(image, k, 2), places(image, k, 3), format);
      mark.shape = shape;
      mark.size = thickness;
    }
    if (shape == Shape::blur) {
      const double size = sizes(image, k);
      mark.size = size > 1 ? static_cast<int>(min<double>(size, max_blur)) : 1;
    } else {
      mark.color = palette[static_cast<int>(color)];
    }
    return mark;
  }
};

void draw_on_cpu(const Job& job, std::span<const Task> tasks);
void tint_on_cpu(const Tinting& tinting, std::span<const Task> tasks);

/// The pixels of a block of threads.
inline constexpr int tile_width = 128;
inline constexpr int tile_height = 32;

/// The most tiles of any task.
inline std::int64_t most_tiles(std::span<const Task> tasks) {
  std::int64_t most = 0;
  for (const Task& task : tasks) {
    const std::int64_t across = (task.source.width + tile_width - 1) / tile_width;
    most = max(most, across * ((task.source.height + tile_height - 1) / tile_height));
  }
  return most;
}

/// The blurs of a task that is drawn in place read its picture among `originals`, which a launch
/// before fills. That is null if there are no such blurs.
void draw_on_gpu(const Job& job, const TaskList& tasks, const Picture* originals,
                 std::int64_t tiles, CUstream_st* stream);
void tint_on_gpu(const Tinting& tinting, const TaskList& tasks, std::int64_t tiles,
                 CUstream_st* stream);

}  // namespace pixloom::ops::drawing
