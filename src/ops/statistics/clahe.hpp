#pragma once

#include "ops/statistics/parts.hpp"
#include "pixel/border.hpp"

// Contrast-limited adaptive histogram equalisation: a table for each tile, and for each pixel a
// blend of the four tables whose tiles' centres surround it. The roundings are OpenCV's.

namespace pixloom::ops::statistics {

inline constexpr int word_levels = 1 << 16;

/// Where a column or a row lies between the centres of tiles `cell - 1` and `cell`.
struct Between {
  int cell;
  /// The weight of the second.
  float share;
};

/// The tiles along one side of an image.
struct TileAxis {
  PIXLOOM_HD TileAxis(int tiles, int size)
      : tiles(tiles), size(size), inverse(1.F / static_cast<float>(size)) {}

  PIXLOOM_HD Between between(int at) const {
    const float position = static_cast<float>(at) * inverse - 0.5F;
    const float before = floorf(position);
    return {pixel::min(static_cast<int>(before) + 1, tiles), position - before};
  }
  /// Side 0 or 1 of a cell. The outer cells have one tile on both.
  PIXLOOM_HD int tile_at(int cell, int side) const {
    return pixel::clamp(cell - 1 + side, 0, tiles - 1);
  }

  int tiles;
  int size;
  float inverse;
};

/// Before it is rounded. The corners are in raster order.
PIXLOOM_HD float blend(float a, float b, float c, float d, float left, float right, float top,
                       float bottom) {
  return (a * left + b * right) * top + (c * left + d * right) * bottom;
}

/// One tile, which may reach beyond its image into a reflection.
struct Tile {
  Picture image;
  int pixel_bytes;
  int left;
  int top;
  Size size;
  /// Of what lies in the image.
  Size inner;

  PIXLOOM_HD int area() const { return size.width * size.height; }
  PIXLOOM_HD Part inside() const {
    Task task;
    task.source = {image.data, image.row, 1, 0};
    if (inner.width > 0 && inner.height > 0) {
      task.source = {image.line(top) + int64_t{left} * pixel_bytes, image.row, inner.width,
                     inner.height};
    }
    return {task, pixel_bytes, false, 0, INT32_MAX};
  }
  PIXLOOM_HD int reflections() const { return area() - inner.width * inner.height; }
  /// Those to the right of the inner part come first, and then the rows below it.
  PIXLOOM_HD const uint8_t* reflection(int i) const {
    const int beside = (size.width - inner.width) * inner.height;
    const int width = i < beside ? size.width - inner.width : size.width;
    const int index = i < beside ? i : i - beside;
    const int x = left + size.width - width + index % width;
    const int y = top + (i < beside ? 0 : inner.height) + index / width;
    return image.line(pixel::fold(Border::reflect101, y, image.height)) +
           int64_t{pixel::fold(Border::reflect101, x, image.width)} * pixel_bytes;
  }
};

/// The table of one tile, from the counts that are within the limit. What exceeds it is shared
/// among all levels, and the remainder of that among evenly spaced ones.
struct TileTable {
  PIXLOOM_HD TileTable(int levels, int area, int kept)
      : scale(static_cast<float>(levels - 1) / static_cast<float>(area)),
        each((area - kept) / levels),
        remainder((area - kept) % levels),
        spacing(levels / pixel::max(remainder, 1)) {}

  /// `kept` is the sum up to and with `level`.
  PIXLOOM_HD int entry(int level, int kept) const {
    const int sum = kept + each * (level + 1) + pixel::min(level / spacing + 1, remainder);
    return static_cast<int>(rintf(static_cast<float>(sum) * scale));
  }

  float scale;
  int each;
  int remainder;
  int spacing;
};

/// Equalises some tasks of uint8 or uint16.
struct EqualizeTiles {
  TaskList tasks;
  DType dtype;
  int channels;
  int tiles_x;
  int tiles_y;
  double clip_limit;
  /// For uint8: for each task, row of cells, cell, channel and level, the entries of the cell's
  /// four tiles as bytes, so that a pixel takes one look-up.
  uint32_t* cells = nullptr;
  /// For uint16: a table for each task, tile and channel; on a GPU also a histogram.
  std::uint16_t* tables = nullptr;
  uint32_t* counts = nullptr;

  PIXLOOM_HD int tiles() const { return tiles_x * tiles_y; }
  PIXLOOM_HD int cells_in_row() const { return (tiles_x + 1) * channels * byte_levels; }
  PIXLOOM_HD uint32_t* cell_row(int task, int row) const {
    return cells + (int64_t{task} * (tiles_y + 1) + row) * cells_in_row();
  }
  PIXLOOM_HD std::uint16_t* table_of(int task, int x, int y, int c) const {
    return tables + ((int64_t{task} * tiles() + y * tiles_x + x) * channels + c) * word_levels;
  }

  /// If either side does not divide, OpenCV extends both, even one that does.
  PIXLOOM_HD Size tile_size(Size image) const {
    const int more = image.width % tiles_x == 0 && image.height % tiles_y == 0 ? 0 : 1;
    return {image.width / tiles_x + more, image.height / tiles_y + more};
  }
  PIXLOOM_HD Tile tile(const Picture& image, int x, int y) const {
    const Size size = tile_size({image.width, image.height});
    const int left = x * size.width;
    const int top = y * size.height;
    return {image,
            channels * size_of(dtype),
            left,
            top,
            size,
            {pixel::clamp(image.width - left, 0, size.width),
             pixel::clamp(image.height - top, 0, size.height)}};
  }
  /// The most that a level counts.
  PIXLOOM_HD int limit(int area, int levels) const {
    const double most = clip_limit > 0 ? clip_limit * area / levels : area;
    return static_cast<int>(pixel::clamp<double>(most, 1, area));
  }

  /// Calls `fill(entries)` for each corner of `cells` that has tile (x, y). Those are 4 bytes
  /// apart.
  template <class Fill>
  PIXLOOM_HD void each_corner(int task, int x, int y, int c, const Fill& fill) const {
    // Along an axis, cell k has the sides 2k and 2k + 1.
    for (int v = y == 0 ? 0 : 2 * y + 1; v <= 2 * y + (y + 1 == tiles_y ? 3 : 2); ++v) {
      for (int u = x == 0 ? 0 : 2 * x + 1; u <= 2 * x + (x + 1 == tiles_x ? 3 : 2); ++u) {
        uint32_t* words = cell_row(task, v / 2) + int64_t{u / 2 * channels + c} * byte_levels;
        fill(reinterpret_cast<uint8_t*>(words) + (v % 2 * 2 + u % 2));
      }
    }
  }
};

void run_on_cpu(const EqualizeTiles& job);
void run_on_gpu(const EqualizeTiles& job, CUstream_st* stream);

}  // namespace pixloom::ops::statistics
