// Border following, after Suzuki and Abe (1985), on an image of bits.
//
// A crack is a place in a row where the pixel differs from the one on its left. Each belongs to
// exactly one border, so the first crack in reading order that no border has passed starts a new
// one: an outer border if the pixel is set, else a hole's. The border of the crack before it in the
// row is then its sibling or its parent.

#include <array>
#include <bit>
#include <pixloom/detection.hpp>
#include <utility>

#include "core/check.hpp"
#include "core/names.hpp"
#include "cpu/threads.hpp"
#include "ops/detection/lanes.hpp"

namespace pixloom {

PIXLOOM_NAMES(ContourMode, "mode", "external", "list", "ccomp", "tree");

namespace {

using core::require;
using std::int32_t;
using std::int64_t;
using std::uint64_t;
using std::uint8_t;

static_assert(std::endian::native == std::endian::little, "bits are read as bytes and as words");

// A border passes a pixel four times at most, so its points and cracks can be counted in an int32.
constexpr int64_t max_pixels = int64_t{1} << 29;

// The eight directions, anticlockwise from the right.
constexpr int step_x[8] = {1, 1, 0, -1, -1, -1, 0, 1};
constexpr int step_y[8] = {0, -1, -1, -1, 0, 1, 1, 1};
constexpr int right = 0;
constexpr int left = 4;

// `around` is a square of nine bits, in reading order.
constexpr bool is_set(unsigned around, int direction) {
  return (around >> (3 * step_y[direction] + step_x[direction] + 4) & 1) != 0;
}

// By the direction of the last step and the square around a pixel: that of the next step, and
// whether the border passes the pixel's cracks on the way.
constexpr int passes_left = 8;
constexpr int passes_right = 16;
constexpr auto turns = [] {
  std::array<std::array<uint8_t, 512>, 8> table{};
  for (int last = 0; last < 8; ++last) {
    for (unsigned around = 0; around < 512; ++around) {
      int next = (last + 5) % 8;
      int passed = 0;
      for (int tried = 0; tried < 7 && !is_set(around, next); ++tried, next = (next + 1) % 8) {
        passed |= next == left ? passes_left : next == right ? passes_right : 0;
      }
      table[last][around] = next | passed;
    }
  }
  return table;
}();

// Without a call, where the processor's instruction cannot be assumed.
int count_bits(uint64_t bits) {
  bits -= bits >> 1 & 0x5555555555555555;
  bits = (bits & 0x3333333333333333) + (bits >> 2 & 0x3333333333333333);
  return static_cast<int>(((bits + (bits >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56);
}

struct Pixel {
  int32_t x, y;
};

struct Outline {
  // Of its points.
  int begin = 0, end = 0;
  bool is_hole = false;
  // Each border goes in front of its siblings, as in OpenCV.
  int next = -1, previous = -1, child = -1, parent = -1;
  // Its index in the result: parents come just before their children.
  int place = 0;
};

// The borders of one image, in the order in which they were found.
struct Outlines {
  std::vector<Outline> all;
  std::vector<Pixel> points;
  // At the top level.
  int first = -1;
};

class Tracer {
 public:
  Tracer(const ops::Picture& picture, const FindContours& how, Outlines& result)
      : how_(how),
        nests_(how.mode == ContourMode::ccomp || how.mode == ContourMode::tree),
        height_(picture.height),
        row_words_((picture.width + margin) / 64 + 1),
        bits_(row_words_ * (height_ + 2) + 1),
        passed_(bits_.size()),
        result_(result) {
    const auto pack = ops::detection::lane_kernels().pack_bits;
    for (int y = 0; y < height_; ++y) {
      pack(picture.line(y), picture.width,
           reinterpret_cast<uint8_t*>(&bits_[(y + 1) * row_words_]) + margin / 8);
    }
    for (int i = 0; i < 8; ++i) steps_[i] = step_y[i] * row_words_ * 64 + step_x[i];
    if (!nests_) return;
    cracks_before_.resize(bits_.size());
    int total = 0;
    for (int64_t word = row_words_; word < (height_ + 1) * row_words_; ++word) {
      cracks_before_[word] = total;
      if (const uint64_t found = cracks(word); found != 0) total += count_bits(found);
    }
    owners_.resize(total);
  }

  void scan() {
    // Whether the scan is within an outer border, for the external mode. Each row ends outside.
    bool inside = false;
    for (int64_t word = row_words_; word < (height_ + 1) * row_words_; ++word) {
      uint64_t unseen = cracks(word);
      if (how_.mode != ContourMode::external) {
        while ((unseen &= ~passed_[word]) != 0) start(word * 64 + std::countr_zero(unseen));
        continue;
      }
      for (; unseen != 0; unseen &= unseen - 1) {
        const int bit = std::countr_zero(unseen);
        if ((passed_[word] >> bit & 1) == 0) {
          if (inside) continue;
          start(word * 64 + bit);
        }
        inside = !inside;
      }
    }
  }

 private:
  // Clear bits on the left of each row. There is one or more on the right, and a row above and
  // below.
  static constexpr int margin = 8;

  uint64_t cracks(int64_t word) const {
    return bits_[word] ^ (bits_[word] << 1 | bits_[word - 1] >> 63);
  }
  int crack_index(uint64_t at) const {
    return cracks_before_[at / 64] + count_bits(cracks(at / 64) & ((uint64_t{1} << at % 64) - 1));
  }

  unsigned around(uint64_t at) const {
    const uint8_t* middle = reinterpret_cast<const uint8_t*>(bits_.data()) + (at - 1) / 8;
    const auto row = [&](int y) {
      return uint64_t{pixel::read<std::uint16_t>(middle + y * row_words_ * 8)} >> (at - 1) % 8 & 7;
    };
    return row(-1) | row(0) << 3 | row(1) << 6;
  }

  // The parent of the border that starts at `crack`. The last crack of an earlier row serves as
  // well as none, since it lies on an outer border at the top level.
  int parent_at(uint64_t crack, bool is_hole) const {
    if (!nests_ || (how_.mode == ContourMode::ccomp && !is_hole)) return -1;
    const int index = crack_index(crack);
    if (index == 0) return -1;
    const int other = owners_[index - 1];
    return result_.all[other].is_hole == is_hole ? result_.all[other].parent : other;
  }

  void start(uint64_t crack) {
    const auto index = static_cast<int>(result_.all.size());
    Outline outline{.begin = static_cast<int>(result_.points.size()),
                    .is_hole = (bits_[crack / 64] >> crack % 64 & 1) == 0};
    outline.parent = parent_at(crack, outline.is_hole);
    outline.next = std::exchange(
        outline.parent < 0 ? result_.first : result_.all[outline.parent].child, index);
    if (outline.next >= 0) result_.all[outline.next].previous = index;
    follow(outline.is_hole ? crack - 1 : crack, outline.is_hole ? right : left, index);
    outline.end = static_cast<int>(result_.points.size());
    result_.all.push_back(outline);
  }

  // From the pixel `first`, whose neighbour toward `outside` is clear.
  void follow(uint64_t first, int outside, int index) {
    const auto pass = [&](uint64_t crack) {
      passed_[crack / 64] |= uint64_t{1} << crack % 64;
      if (nests_) owners_[crack_index(crack)] = index;
    };
    const int64_t row_bits = row_words_ * 64;
    Pixel pixel{static_cast<int32_t>(first % row_bits - margin),
                static_cast<int32_t>(first / row_bits - 1)};
    const unsigned square = around(first);
    int back = (outside + 7) % 8;
    while (back != outside && !is_set(square, back)) back = (back + 7) % 8;
    if (back == outside) {  // alone
      pass(first);
      pass(first + 1);
      return result_.points.push_back(pixel);
    }
    const int closing = back ^ 4;
    uint64_t at = first;
    int last = closing;
    do {
      const int turn = turns[last][around(at)];
      const int next = turn % 8;
      if ((turn & passes_left) != 0) pass(at);
      if ((turn & passes_right) != 0) pass(at + 1);
      if (next != last || !how_.simplify) result_.points.push_back(pixel);
      pixel = {pixel.x + step_x[next], pixel.y + step_y[next]};
      at += steps_[next];
      last = next;
    } while (at != first || last != closing);
  }

  const FindContours how_;
  const bool nests_;
  const int height_;
  const int64_t row_words_;
  int64_t steps_[8] = {};
  std::vector<uint64_t> bits_;
  // The cracks of the borders found so far.
  std::vector<uint64_t> passed_;
  // Only if borders nest: for each word, and each crack's border.
  std::vector<int> cracks_before_;
  std::vector<int> owners_;
  Outlines& result_;
};

// Where an image's share of the results starts.
struct Share {
  int64_t contour = 0;
  int64_t point = 0;
};

void write(Outlines& found, int image, Share share, const Contours& to) {
  std::vector<Outline>& all = found.all;
  for (int i = found.first; i >= 0;) {
    Outline& one = all[i];
    one.place = static_cast<int>(share.contour++);
    std::copy(found.points.begin() + one.begin, found.points.begin() + one.end,
              ops::elements<Pixel>(to.points) + share.point);
    share.point += one.end - one.begin;
    ops::elements<int32_t>(to.offsets)[one.place + 1] = static_cast<int32_t>(share.point);
    ops::elements<int32_t>(to.image)[one.place] = image;
    if (one.child >= 0) {
      i = one.child;
      continue;
    }
    while (all[i].next < 0 && all[i].parent >= 0) i = all[i].parent;
    i = all[i].next;
  }
  auto* const hierarchy = ops::elements<int32_t>(to.hierarchy);
  for (const Outline& one : all) {
    int32_t* links = hierarchy + 4 * int64_t{one.place};
    for (const int other : {one.next, one.previous, one.child, one.parent}) {
      *links++ = other < 0 ? -1 : all[other].place;
    }
  }
}

}  // namespace

Contours find_contours(const Images& images, const FindContours& how, const Run& run) {
  const char* op = "find_contours";
  const ops::Gallery gallery(op, "the image", images);
  name_of(how.mode);  // throws for a number that is no mode
  require(gallery.dtype == DType::uint8 && gallery.channels == 1, op, ": the image has ",
          gallery.channels, " channels of ", gallery.dtype, " but must have 1 of uint8");
  for (const auto [width, height] : gallery.sizes) {
    require(int64_t{width} * height <= max_pixels, op, ": the image is ", width, "x", height,
            " but at most ", max_pixels, " pixels are allowed");
  }
  Run on_cpu = run;
  on_cpu.device = run.device.value_or(Device::cpu());
  require(on_cpu.device->is_cpu(), op, ": device is ", *on_cpu.device,
          " but it runs on the CPU only");
  require(!run.out, op, ": it takes no out, since the sizes of its results depend on the image");

  ops::Analysis call(op, on_cpu, {images}, gallery.count, 4);
  const std::vector<ops::Task> tasks = call.tasks(gallery);
  std::vector<Outlines> found(tasks.size());
  cpu::parallel_for(gallery.count,
                    [&](int64_t i) { Tracer(tasks[i].source, how, found[i]).scan(); });
  std::vector<Share> shares(1);
  for (const Outlines& one : found) {
    const Share last = shares.back();
    shares.push_back({last.contour + std::ssize(one.all), last.point + std::ssize(one.points)});
  }
  const Share total = shares.back();
  require(total.point <= INT32_MAX, op, ": the contours have ", total.point,
          " points, but at most ", INT32_MAX, " are allowed in one call");
  const Contours result{call.result("points", {total.point, 2}, DType::int32),
                        call.result("offsets", {total.contour + 1}, DType::int32),
                        call.result("hierarchy", {total.contour, 4}, DType::int32),
                        call.result("image", {total.contour}, DType::int32)};
  *ops::elements<int32_t>(result.offsets) = 0;
  cpu::parallel_for(gallery.count,
                    [&](int64_t i) { write(found[i], static_cast<int>(i), shares[i], result); });
  call.finish();
  return result;
}

}  // namespace pixloom
