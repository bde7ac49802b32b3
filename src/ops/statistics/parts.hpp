#pragma once

#include "ops/task.hpp"

// Images are measured in parts, each by one block of the GPU or one job of the CPU. A task's mask,
// if there is one, is its target.

struct CUstream_st;

namespace pixloom::ops {

using Count = unsigned long long;

namespace statistics {

using std::int64_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;

inline constexpr int byte_levels = 256;

/// The threads of a block. Any number of channels divides it, so a thread that steps by so many
/// values stays in its channel.
inline constexpr int part_lanes = 384;
/// Of the parts of all but histograms, whose parts are multiples of it.
inline constexpr int part_pixels = 64 * part_lanes;

PIXLOOM_HD int64_t area_of(const Picture& picture) {
  return int64_t{picture.width} * picture.height;
}

/// Pixels that follow each other in raster order, which start at `x` in the first of some rows.
struct Part {
  /// At most `most` pixels of `pixel_bytes`, from number `first` on.
  PIXLOOM_HD Part(const Task& task, int pixel_bytes, bool masked, int64_t first, int most)
      : data(task.source.data),
        mask(masked ? task.target.data : nullptr),
        row(task.source.row),
        mask_row(masked ? task.target.row : 0),
        first(first),
        count(static_cast<int>(pixel::min<int64_t>(area_of(task.source) - first, most))),
        width(task.source.width),
        pixel_bytes(pixel_bytes) {
    if (row == int64_t{width} * pixel_bytes && (!masked || mask_row == width)) {
      data += first * pixel_bytes;
      if (masked) mask += first;
      width = pixel::max(count, 1);
    } else if (first > 0) {
      const int64_t y = first / width;
      x = static_cast<int>(first - y * width);
      data += y * row;
      if (masked) mask += y * mask_row;
    }
  }

  /// Whether it has no gaps.
  PIXLOOM_HD bool is_run() const { return count <= width - x; }

  struct Place {
    const uint8_t* data;
    const uint8_t* mask;
    /// The pixels from here on that have no gaps.
    int run;

    PIXLOOM_HD bool counts() const { return mask == nullptr || *mask != 0; }
  };
  /// That of the part's pixel `i`.
  PIXLOOM_HD Place at(int i) const {
    const int y = x + i < width ? 0 : (x + i) / width;
    const int column = x + i - y * width;
    return {data + y * row + int64_t{column} * pixel_bytes,
            mask == nullptr ? nullptr : mask + y * mask_row + column,
            pixel::min(width - column, count - i)};
  }

  const uint8_t* data;
  const uint8_t* mask;
  int64_t row;
  int64_t mask_row;
  int64_t first;
  int count;
  int width;
  int pixel_bytes;
  int x = 0;
};

/// The parts of all tasks, in their order. Channel `c` of a task has the slot
/// `task * channels + c` in the results.
struct PartList {
  TaskList tasks;
  DType dtype;
  int channels;
  bool masked;
  /// Of each part but a task's last.
  int pixels = 0;
  int count = 0;
  /// The first part of each task, and then `count`; or if that is null, the parts of every task.
  const int* starts = nullptr;
  int each = 0;

  PIXLOOM_HD int64_t slots() const { return int64_t{tasks.count} * channels; }
  PIXLOOM_HD int start_of(int task) const { return starts != nullptr ? starts[task] : task * each; }
  PIXLOOM_HD int task_of(int part) const {
    if (starts == nullptr) return part / each;
    int task = 0;
    for (int end = tasks.count; end - task > 1;) {
      const int middle = task + (end - task) / 2;
      (starts[middle] <= part ? task : end) = middle;
    }
    return task;
  }
  PIXLOOM_HD Part part(int task, int index) const {
    return {tasks[task], channels * size_of(dtype), masked,
            int64_t{index - start_of(task)} * pixels, pixels};
  }
};

/// The element of `size` bytes at an address that is aligned to it.
PIXLOOM_HD uint64_t bits_at(const uint8_t* address, int size) {
  if (size == 1) return *address;
  if (size == 2) return pixel::read<std::uint16_t>(address);
  return size == 4 ? pixel::read<uint32_t>(address) : pixel::read<uint64_t>(address);
}

/// The element of `dtype`, which has the size of `Bits`: 2, 4 or 8 bytes.
template <class Bits>
PIXLOOM_HD double number_of(DType dtype, Bits bits) {
  if constexpr (sizeof(Bits) == 8) {
    return dtype == DType::float64 ? pixel::bits_as<double>(bits)
                                   : static_cast<double>(static_cast<int64_t>(bits));
  } else {
    // Conversions are slow on a GPU, so an integer goes into the last bits of 2^52.
    const bool is_signed = dtype == DType::int16 || dtype == DType::int32;
    const uint32_t bias = is_signed ? 1U << (8 * sizeof(Bits) - 1) : 0;
    const auto above = [](uint32_t low) {
      return pixel::bits_as<double>(0x4330000000000000 | low);
    };
    const double whole = above(bits ^ bias) - above(bias);
    auto real = pixel::bits_as<float>(uint32_t{bits} << (32 - 8 * sizeof(Bits)));
    if constexpr (sizeof(Bits) == 2) real = dtype == DType::float16 ? pixel::from_half(bits) : real;
    return pixel::is_float(dtype) ? real : whole;
  }
}

}  // namespace statistics
}  // namespace pixloom::ops
