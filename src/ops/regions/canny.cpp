// The step canny, and its schedule on the CPU.

#include <algorithm>
#include <memory>
#include <pixloom/regions.hpp>

#include "cpu/threads.hpp"
#include "fused/cpu/scratch.hpp"
#include "ops/kind.hpp"
#include "ops/regions/rows.hpp"

namespace pixloom::ops {
namespace regions {
namespace {

namespace simd = fused::simd;
using std::int64_t;

constexpr int max_size = 7;

// Gives the gradients of an image's rows, one after the other.
class GradientRows {
 public:
  GradientRows(const Edging& call, const EdgeKernels& kernels, const Picture& source, int first,
               simd::Scratch& scratch)
      : call_(call),
        kernels_(kernels),
        source_(source),
        bytes_(scratch.planes(call.channels, source.width)),
        next_(first - call.size / 2) {
    for (int c = 0; c < call.channels; ++c) {
      for (Filtered& row : std::span(filtered_[c], call.size)) {
        row.smooth = reinterpret_cast<std::int16_t*>(scratch.row(2 * source.width));
        row.slope = reinterpret_cast<std::int16_t*>(scratch.row(2 * source.width));
      }
    }
    for (int i = 1; i < call.size; ++i) advance();
  }

  void next(const Gradients& to) {
    advance();
    for (int c = 0; c < call_.channels; ++c) {
      kernels_.find_gradients(filtered_[c], source_.width, c == 0, to);
    }
  }

 private:
  void advance() {
    const int width = source_.width;
    const std::uint8_t* const line = source_.line(std::clamp(next_++, 0, source_.height - 1));
    if (call_.channels == 1) {
      std::copy_n(line, width, bytes_[0]);
    } else {
      moves_.split(line, 1, call_.channels, width, bytes_);
    }
    for (int c = 0; c < call_.channels; ++c) {
      std::fill_n(bytes_[c] - max_size / 2, max_size / 2, bytes_[c][0]);
      std::fill_n(bytes_[c] + width, max_size / 2, bytes_[c][width - 1]);
      std::rotate(filtered_[c], filtered_[c] + 1, filtered_[c] + call_.size);
      kernels_.filter(bytes_[c], width, filtered_[c][call_.size - 1]);
    }
  }

  const Edging& call_;
  const EdgeKernels& kernels_;
  const simd::MoveKernels& moves_ = simd::move_kernels();
  Picture source_;
  simd::Planes bytes_;
  Filtered filtered_[pixel::max_channels][max_size]{};
  int next_;
};

// The runs of `bits` that hold one of `seeds`, which are among them.
Word runs_with(Word bits, Word seeds) {
  Word found = (((bits + seeds) ^ bits) & bits) | seeds;  // the carry runs upward
  for (int gap = 1; gap < 64; gap *= 2) {
    found |= bits & found >> gap;
    bits &= bits >> gap;
  }
  return found;
}

class EdgeFinder {
 public:
  EdgeFinder(const Edging& call, const Task& task)
      : call_(call),
        task_(task),
        kernels_(edge_kernels(call.size, call.is_l2)),
        pitch_(words_for(task.source.width) + 1),
        words_(pitch_ * task.source.height),
        memory_(std::make_unique_for_overwrite<Word[]>(3 * words_ + 2 * (pitch_ + 1))),
        peaks_(memory_.get()),
        strong_(peaks_ + words_),
        weak_(strong_ + words_ + pitch_ + 1) {
    std::fill_n(weak_ - pitch_ - 1, pitch_ + 1, 0);
    std::fill_n(weak_ + words_, pitch_ + 1, 0);
  }

  void run() {
    const int height = task_.source.height;
    const int rows = std::max(1 + (1 << 17) / task_.source.width, 32);
    const int bands = 1 + (height - 1) / rows;
    cpu::parallel_for(
        bands, [&](int band) { find_peaks(band * rows, std::min(band * rows + rows, height)); });
    follow_edges();
    cpu::parallel_for(bands, [&](int band) {
      for (int y = band * rows; y < std::min(band * rows + rows, height); ++y) {
        kernels_.paint(peaks_ + y * pitch_, weak_ + y * pitch_, task_.target.width,
                       task_.target.line(y));
      }
    });
  }

 private:
  void find_peaks(int begin, int end) const {
    const Picture& source = task_.source;
    const std::size_t bytes = (call_.is_l2 ? 4 : 2) * std::size_t{64} * pitch_;
    simd::Scratch scratch;
    Gradients rows[3];
    for (Gradients& row : rows) row = {scratch.row(bytes), scratch.row(bytes), scratch.row(bytes)};
    GradientRows gradients(call_, kernels_, source, std::max(begin - 1, 0), scratch);
    for (int y = begin - 2; y < end; ++y) {
      std::rotate(rows, rows + 1, rows + 3);
      if (y + 1 >= 0 && y + 1 < source.height) {
        gradients.next(rows[2]);
      } else {
        std::fill_n(rows[2].magnitudes - 4, bytes + 4, 0);
      }
      if (y < begin) continue;
      const int64_t first = y * pitch_;
      const int64_t last = first + pitch_ - 1;
      kernels_.find_peaks(rows, source.width, call_.levels[task_.image], peaks_ + first,
                          strong_ + first);
      peaks_[last] = strong_[last] = 0;
      for (int64_t i = first; i <= last; ++i) weak_[i] = peaks_[i] & ~strong_[i];
    }
  }

  // Takes from the weak peaks all that a strong one leads to, a word at a time.
  void follow_edges() const {
    struct Reached {
      int64_t word;
      Word bits;
    };
    std::vector<Reached> stack;
    const auto reach = [&](int64_t word, Word bits) {
      const Word seeds = weak_[word] & bits;
      if (seeds == 0) return;
      const Word found = runs_with(weak_[word], seeds);
      weak_[word] &= ~found;
      stack.push_back({word, found});
    };
    const auto spread = [&](int64_t word, Word bits) {
      const Word around = bits | bits << 1 | bits >> 1;
      for (const int64_t near : {word - pitch_, word, word + pitch_}) {
        reach(near, around);
        reach(near - 1, bits << 63);
        reach(near + 1, bits >> 63);
      }
    };
    for (int64_t word = 0; word < words_; ++word) {
      if (strong_[word] == 0) continue;
      spread(word, strong_[word]);
      while (!stack.empty()) {
        const Reached top = stack.back();
        stack.pop_back();
        spread(top.word, top.bits);
      }
    }
  }

  const Edging& call_;
  const Task& task_;
  const EdgeKernels kernels_;
  // Each row ends in a word of 0, and `weak_` has a row of them on both sides.
  const int64_t pitch_;
  const int64_t words_;
  const std::unique_ptr<Word[]> memory_;
  Word* const peaks_;
  Word* const strong_;
  Word* const weak_;
};

class FindEdges final : public Routine {
 public:
  explicit FindEdges(const Canny& how) : how_(how) {}

  Size size_of_result(Size size, int64_t /*image*/) const override {
    require_countable("canny", size.width, size.height);
    return size;
  }

  void run(std::span<const Task> tasks, int channels, Context& context) const override {
    const int size = static_cast<int>(how_.size);
    Fill<MakeLevels> levels{
        {context.bind(how_.low), context.bind(how_.high), size, how_.l2_gradient}};
    const Edging call{size, channels, how_.l2_gradient,
                      levels.run(is_constant(how_.low) && is_constant(how_.high), context)};
    if (!context.on_gpu()) {
      cpu::parallel_for(std::ssize(tasks), [&](int64_t i) { EdgeFinder(call, tasks[i]).run(); });
    } else if constexpr (with_cuda) {
      find_edges_on_gpu(call, tasks, context);
    }
  }

 private:
  const Canny& how_;
};

}  // namespace
}  // namespace regions

namespace {

void check(const Canny& how) {
  core::require(how.size == 3 || how.size == 5 || how.size == 7, "canny: size is ", how.size,
                " but must be 3, 5 or 7");
}

void plan(const Canny& how, Plan& plan) {
  plan.require_dtype({DType::uint8});
  plan.run(std::make_shared<regions::FindEdges>(how), DType::uint8, 1);
  if (plan.format.color) plan.format.color = Color::gray;
}

}  // namespace

PIXLOOM_STEP(
    Canny,
    "Finds the edges that `cv2.Canny` does, as one channel of 0 and 255.\n\n"
    "low, high: an edge has gradients above `low` throughout, and above `high` somewhere.\n"
    "size: of the Sobel filter: 3, 5 or 7.\n"
    "l2_gradient: measures a gradient by its length, not by |dx| + |dy|.",
    PIXLOOM_FIELD(low).required().positional(), PIXLOOM_FIELD(high).required().positional(),
    PIXLOOM_FIELD(size), PIXLOOM_FIELD(l2_gradient));

}  // namespace pixloom::ops
