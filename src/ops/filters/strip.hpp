#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "fused/cpu/scratch.hpp"
#include "ops/filters/evaluate.hpp"
#include "ops/filters/rows.hpp"

// What all filters share on the CPU: a thread moves down a strip of a picture with a ring of the
// window's rows, which have their borders and whatever was done along x.

namespace pixloom::ops::filters {

using fused::simd::floats;

/// A rectangle of a task's target.
struct Part {
  const Task* task;
  int left;
  int right;
  int top;
  int bottom;
};

/// The taps of a window that count.
struct Footprint {
  struct Place {
    int row;
    size_t byte;
  };
  std::vector<Place> places;
  std::vector<float> weights;
  std::vector<Row> taps;

  /// `weight(x, y)` is 0 for the others, and a column takes `bytes`.
  template <class Weight>
  Footprint(int width, int height, size_t bytes, const Weight& weight) {
    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        if (weight(x, y) == 0) continue;
        places.push_back({y, x * bytes});
        weights.push_back(weight(x, y));
      }
    }
    taps.resize(places.size());
  }

  Taps in(Taps rows) {
    for (size_t i = 0; i < taps.size(); ++i) taps[i] = rows[places[i].row] + places[i].byte;
    return taps;
  }
};

class Strip {
 public:
  Strip(const Stencil& stencil, const Part& part) : job_(stencil, *part.task), part_(part) {}

 protected:
  /// `enter(y, row)` fills a row of the ring, which has `bytes`, from row `y` of the source.
  /// `make(y, rows)` puts row `y` of the target in `results_[0]`. If `together` is 2, it gets one
  /// more row and makes the next result too, without overrunning the first.
  template <class Enter, class Make>
  void sweep(size_t bytes, const Enter& enter, const Make& make, int together = 1) {
    const int height = window_.height + together - 1;
    std::vector<Row> ring(2 * height);  // twice, so that any window is a run of it
    for (int j = 0; j < height; ++j) ring[j] = ring[j + height] = scratch_.row(bytes);
    const fused::simd::Planes spare = scratch_.planes(together, result_bytes_);
    int from = part_.top - window_.top;
    int next = 0;
    for (int y = part_.top; y < part_.bottom; y += together) {
      for (; from < y - window_.top + height; ++from) {
        ahead_ = upcoming(from + 1);
        enter(from, ring[next]);
        if (++next == height) next = 0;
      }
      const bool in_place = can_overrun(y + together - 1);
      for (int j = 0; j < together; ++j) results_[j] = in_place ? target_line(y + j) : spare[j];
      make(y, Taps(&ring[next], height));
      for (int j = 0; j < std::min(together, part_.bottom - y); ++j) {
        finish(y + j, results_[j]);
        if (!in_place) std::memcpy(target_line(y + j), results_[j], result_bytes_);
      }
    }
  }

  const std::uint8_t* upcoming(int y) const {
    return source_.line(std::clamp(y, 0, source_.height - 1)) + part_.left * pixel_;
  }
  Row target_line(int y) const {
    return job_.task.target.line(y) + part_.left * step_ * size_of(stencil_.target_type);
  }
  /// Whether the target's row `y` can stand for a scratch row: its slack is the strip's next rows.
  bool can_overrun(int y) const {
    const std::int64_t row = job_.task.target.row;
    return row == static_cast<std::int64_t>(result_bytes_) && row >= 64 &&
           (part_.bottom - 1 - y) * row >= std::int64_t{fused::simd::slack};
  }

  /// The strip's columns of row `y`, and those that its windows reach.
  void read(const Picture& picture, int channels, int y, Row to) const {
    const size_t pixel = size_ * channels;
    const int begin = part_.left - window_.left;
    const int end = begin + static_cast<int>(columns_);
    const auto fill = [&](int first, int last) {
      Row const start = to + (first - begin) * pixel;
      const size_t bytes = (last - first) * pixel;
      for (int c = 0; c < channels && bytes > 0; ++c) {
        std::memcpy(start + c * size_, &stencil_.fill[job_.task.channel + c], size_);
      }
      fused::simd::repeat_bytes(start, pixel, bytes);
    };
    y = fold_y(job_, y);
    if (y < 0) return fill(begin, end);
    const std::uint8_t* line = picture.line(y);
    const auto outside = [&](int first, int last) {
      if (stencil_.border == Border::constant) return fill(first, last);
      for (int x = first; x < last; ++x) {
        std::memcpy(to + (x - begin) * pixel, line + fold_x(job_, x) * pixel, pixel);
      }
    };
    const int first = std::max(begin, 0);
    const int last = std::min(end, picture.width);
    std::memcpy(to + (first - begin) * pixel, line + first * pixel, (last - first) * pixel);
    outside(begin, first);
    outside(last, end);
  }
  void read(int y, Row to) const { read(source_, stencil_.channels, y, to); }

  void finish(int y, Row result) const {
    if (is_selection(stencil_.method)) keys_.rekey(stencil_.target_type, result, count_);
    if (stencil_.thresholds) {
      std::memcpy(raw_, source_.line(y) + part_.left * pixel_, count_);
      sums_.threshold(window_, stencil_.inverts, raw_, count_, result);
    }
  }

  void widen(Row from, size_t count, float* to) const {
    if (stencil_.source_type == DType::int32) return sums_.widen_words(from, count, to);
    fused::simd::pixel_kernels().widen(from, stencil_.source_type, count, to);
  }
  void narrow(const float* from, size_t count, Row to) const {
    if (stencil_.target_type == DType::int32) return sums_.narrow_words(from, count, to);
    fused::simd::pixel_kernels().narrow(from, stencil_.target_type, count, to);
  }

  void read_floats(int y, Row to) const {
    if (stencil_.source_type == DType::float32) return read(y, to);
    read(y, raw_);
    widen(raw_, values_, floats(to));
  }

  const Job job_;
  const Part part_;
  const Stencil& stencil_ = job_.stencil;
  const Window& window_ = job_.window;
  const Picture& source_ = job_.task.source;
  // The values and the bytes from one pixel of the source to the next, and the bytes of a value.
  const size_t step_ = stencil_.channels;
  const size_t size_ = size_of(stencil_.source_type);
  const size_t pixel_ = step_ * size_;
  // The values of a result's row; the pixels and the values of a bordered row.
  const size_t count_ = (part_.right - part_.left) * step_;
  const size_t columns_ = part_.right - part_.left + window_.width - 1;
  const size_t values_ = columns_ * step_;
  const size_t result_bytes_ = count_ * size_of(stencil_.target_type);

  const SumKernels& sums_ = sum_kernels();
  const SelectKernels& keys_ = select_kernels(static_cast<int>(size_));
  const fused::simd::MoveKernels& moves_ = fused::simd::move_kernels();
  fused::simd::Scratch scratch_;
  Row const raw_ =
      scratch_.row(columns_ * size_ * std::max<size_t>(step_, stencil_.guide_channels));
  std::array<Row, 2> results_{};
  const std::uint8_t* ahead_ = nullptr;
};

}  // namespace pixloom::ops::filters
