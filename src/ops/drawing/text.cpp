// Sets UTF-8 text with FreeType, left to right, one glyph for each character.

#include <ft2build.h>
#include FT_FREETYPE_H

#include <array>
#include <list>
#include <unordered_map>
#include <utility>

#include "core/check.hpp"
#include "core/fork_mutex.hpp"
#include "core/text.hpp"
#include "ops/drawing/content.hpp"
#include "ops/drawing/fonts.hpp"

namespace pixloom {
namespace ops::drawing {
namespace {

using core::require;
using std::int64_t;

constexpr int64_t max_font_size = 1024;
constexpr std::size_t max_text_bytes = 1 << 16;
constexpr int64_t max_text_pixels = 1 << 26;
// What is kept between calls: the fonts last used, and for each this much of glyphs.
constexpr std::size_t kept_fonts = 8;
constexpr int64_t kept_bytes = 2 << 20;

std::u32string decode(const char* op, std::string_view text) {
  std::u32string result;
  result.reserve(text.size());
  for (std::size_t at = 0; at < text.size();) {
    const std::optional<core::Character> next = core::first_character(text.substr(at));
    if (!next) {
      core::fail(op, ": the text is not UTF-8: no valid character starts at byte ", at,
                 ", which is ", int{static_cast<std::uint8_t>(text[at])});
    }
    result.push_back(next->code);
    at += next->length;
  }
  return result;
}

// FreeType counts in 64ths of a pixel.
int64_t pixels_of(int64_t sixty_fourths) { return (sixty_fourths + 32) >> 6; }

struct Glyph {
  FT_UInt index = 0;
  FT_Pos advance = 0;
  // From the pen, on the baseline.
  Area area;
  // Zeros fill each row up to whole chunks.
  int row = 0;
  std::vector<std::uint8_t> bytes;
};
constexpr int chunk = 16;
static_assert(chunk <= stamp_slack);

// A glyph, and how far the pen moves between the one before and it.
struct Step {
  const Glyph* glyph = nullptr;
  FT_Pos kerning = 0;
};

// Each has a library of its own, and its file in memory, where no one can change it.
class Font {
 public:
  Font(const char* op, std::string name) : name_(std::move(name)), file_(read_font(op, name_)) {
    FT_Library library = nullptr;
    if (FT_Init_FreeType(&library) != 0) core::fail<OutOfMemory>(op, ": cannot start FreeType");
    library_.reset(library);
    if (FT_New_Memory_Face(library, file_.data(), std::ssize(file_), 0, &face_) != 0 ||
        !FT_IS_SCALABLE(face_)) {
      core::fail<IoError>(op, ": the font \"", name_,
                          "\" is not a TrueType, OpenType or other font of outlines");
    }
  }

  const std::string& name() const { return name_; }

  const FT_Size_Metrics& use_size(const char* op, int64_t size) {
    if (std::exchange(size_, 0) != size) check(op, FT_Set_Pixel_Sizes(face_, 0, size));
    size_ = size;
    return face_->size->metrics;
  }

  void trim() {
    if (bytes_ <= kept_bytes) return;
    glyphs_.clear();
    recent_.fill({});
    bytes_ = 0;
  }

  // `previous` is the index of the glyph before, or 0. Searching the font for a pair takes longer
  // than drawing it, so the recent ones are kept, each in the one place that its hash gives.
  Step step(const char* op, FT_UInt previous, char32_t code) {
    static_assert(max_font_size < 1 << 11);
    const std::uint64_t key = std::uint64_t{previous} << 32 | size_ << 21 | code;
    auto& [known, step] = recent_[key * 0x9e3779b97f4a7c15 >> (64 - recent_bits)];
    if (known != key) {
      const Glyph& found = glyph(op, code);
      step = {&found, kerning(previous, found.index)};
      known = key;
    }
    return step;
  }

 private:
  static constexpr int recent_bits = 11;

  const Glyph& glyph(const char* op, char32_t code) {
    const int64_t key = size_ << 32 | code;
    if (const auto found = glyphs_.find(key); found != glyphs_.end()) return found->second;
    Glyph made = render(op, code);
    bytes_ += std::ssize(made.bytes) + 128;
    return glyphs_.emplace(key, std::move(made)).first->second;
  }

  FT_Pos kerning(FT_UInt left, FT_UInt right) const {
    FT_Vector delta{};
    if (left != 0 && FT_HAS_KERNING(face_)) {
      FT_Get_Kerning(face_, left, right, FT_KERNING_DEFAULT, &delta);
    }
    return delta.x;
  }

  void check(const char* op, FT_Error error) const {
    if (error == 0) return;
    core::fail<IoError>(op, ": the font \"", name_, "\" is damaged: FreeType's error ", error);
  }

  Glyph render(const char* op, char32_t code) const {
    const FT_UInt index = FT_Get_Char_Index(face_, code);
    check(op, FT_Load_Glyph(face_, index, FT_LOAD_NO_BITMAP));
    const FT_GlyphSlotRec& slot = *face_->glyph;
    const FT_Bitmap& bitmap = slot.bitmap;
    // Loading has given the bitmap its size.
    check(op, int64_t{bitmap.width} * bitmap.rows > max_text_pixels
                  ? FT_Err_Raster_Overflow
                  : FT_Render_Glyph(face_->glyph, FT_RENDER_MODE_NORMAL));
    const auto width = static_cast<int>(bitmap.width);
    const auto height = static_cast<int>(bitmap.rows);
    if (width * height > 0 && bitmap.pixel_mode != FT_PIXEL_MODE_GRAY) {
      check(op, FT_Err_Invalid_Glyph_Format);
    }
    const Area area{slot.bitmap_left, -slot.bitmap_top, slot.bitmap_left + width,
                    height - slot.bitmap_top};
    const int row = (width + chunk - 1) / chunk * chunk;
    Glyph made{index, slot.advance.x, area, row, std::vector<std::uint8_t>(row * height)};
    for (int y = 0; width > 0 && y < height; ++y) {
      std::copy_n(bitmap.buffer + y * bitmap.pitch, width, made.bytes.data() + y * row);
    }
    return made;
  }

  std::string name_;
  std::vector<std::uint8_t> file_;
  // It owns the face.
  std::unique_ptr<FT_LibraryRec_, decltype(&FT_Done_FreeType)> library_{nullptr, FT_Done_FreeType};
  FT_Face face_ = nullptr;
  int64_t size_ = 0;
  std::unordered_map<int64_t, Glyph> glyphs_;
  std::array<std::pair<std::uint64_t, Step>, 1 << recent_bits> recent_{};
  int64_t bytes_ = 0;
};

// Needs the lock.
Font& font_called(const char* op, const std::string& font) {
  static auto* const known = new std::list<Font>;
  std::error_code ignored;
  const bool is_relative = !font.empty() && font[0] != '/' && is_path(font);
  const std::string absolute =
      is_relative ? (std::filesystem::current_path(ignored) / font).string() : "";
  const std::string& name = is_relative ? absolute : font;
  if (const auto found = std::ranges::find(*known, name, &Font::name); found != known->end()) {
    known->splice(known->begin(), *known, found);
  } else {
    known->emplace_front(op, name);
    if (known->size() > kept_fonts) known->pop_back();
  }
  return known->front();
}

struct Letter {
  const Glyph* glyph;
  Area area;
  // Whether it may cover pixels of the letters before it.
  bool overlaps;
};

// Where letters overlap, one lies over the other. This is `pixel::premultiply` in 16 bits, which
// the compiler vectorises.
template <bool Overlaps>
void lay_chunk(const std::uint8_t* __restrict from, std::uint8_t* __restrict to) {
  for (int i = 0; i < chunk; ++i) {
    // If one of the two is 0, this comes to their sum.
    const std::uint16_t product = to[i] * (255 - from[i]) + 128;
    to[i] =
        from[i] + (Overlaps ? static_cast<std::uint16_t>(product + (product >> 8)) >> 8 : to[i]);
  }
}

// It may rewrite a chunk past the letter as it is.
template <bool Overlaps>
void lay(const Letter& letter, const Area& all, std::uint8_t* bytes) {
  const int64_t row = all.right - all.left;
  const int64_t width = letter.glyph->row;
  const int rows = letter.area.bottom - letter.area.top;
  const std::uint8_t* const from = letter.glyph->bytes.data();
  std::uint8_t* const to =
      bytes + (letter.area.top - all.top) * row + (letter.area.left - all.left);
  for (int x = 0; x < width; x += chunk) {
    for (int y = 0; y < rows; ++y) lay_chunk<Overlaps>(from + y * width + x, to + y * row + x);
  }
}

// Fills `letters`.
Lettering set_in(const char* op, Font& font, const std::u32string& text, const TextStyle& style,
                 std::vector<Letter>& letters) {
  const FT_Size_Metrics& metrics = font.use_size(op, style.size);
  const int64_t ascent = pixels_of(metrics.ascender);
  const int64_t line = ascent - pixels_of(metrics.descender);
  Lettering result{.size = {0, line, style.padding + ascent}, .area = {}};
  letters.reserve(text.size());
  int64_t pen = 0;
  int64_t inked = 0;
  FT_UInt previous = 0;
  const auto limit = [&](bool fits) {
    require(fits, op, ": the text at size ", style.size, " exceeds the limit of ", max_text_pixels,
            " pixels, or of ", max_side, " on a side");
  };
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '\r' && text[i + 1] == '\n') continue;
    if (text[i] == '\n') {
      pen = previous = 0;
      result.size.height += line;
      limit(std::abs(result.size.height) <= max_side);
      continue;
    }
    const Step step = font.step(op, previous, text[i]);
    const Glyph& glyph = *step.glyph;
    previous = glyph.index;
    pen += step.kerning;
    const auto x = static_cast<int>(style.padding + pixels_of(pen));
    const auto y = static_cast<int>(result.size.baseline + result.size.height - line);
    pen += glyph.advance;
    result.size.width = std::max(result.size.width, pixels_of(pen));
    inked += std::ssize(glyph.bytes);
    limit(inked <= max_text_pixels && std::abs(pixels_of(pen)) <= max_side);
    if (glyph.area.is_empty()) continue;
    const Area own{x + glyph.area.left, y + glyph.area.top, x + glyph.area.right,
                   y + glyph.area.bottom};
    Area& all = result.area;
    const bool overlaps = !own.within(all).is_empty();
    all = letters.empty() ? own
                          : Area{min(all.left, own.left), min(all.top, own.top),
                                 max(all.right, own.right), max(all.bottom, own.bottom)};
    letters.push_back({&glyph, own, overlaps});
  }
  result.size.width += 2 * style.padding;
  result.size.height += 2 * style.padding;
  const int64_t pixels =
      int64_t{result.area.right - result.area.left} * (result.area.bottom - result.area.top);
  limit(pixels <= max_text_pixels);
  return result;
}

}  // namespace

TextSize set_text(const char* op, std::string_view text, const TextStyle& style,
                  const std::function<std::uint8_t*(const Lettering&)>& place) {
  require(style.size >= 1 && style.size <= max_font_size, op, ": size = ", style.size,
          " is not between 1 and ", max_font_size);
  require(style.padding >= 0 && style.padding <= max_side, op, ": padding = ", style.padding,
          " is not between 0 and ", max_side);
  require(text.size() <= max_text_bytes, op, ": the text has ", text.size(), " bytes, but at most ",
          max_text_bytes, " are allowed");
  const std::u32string characters = decode(op, text);
  const std::scoped_lock lock(core::fork_mutex<Font>());
  Font& font = font_called(op, style.font);
  // The glyphs of a text must last while it is set, so the bound is restored afterwards.
  const std::unique_ptr<Font, void (*)(Font*)> trim(&font, [](Font* used) { used->trim(); });
  std::vector<Letter> letters;
  const Lettering lettering = set_in(op, font, characters, style, letters);
  if (std::uint8_t* const bytes = place(lettering)) {
    for (const Letter& letter : letters) {
      (letter.overlaps ? lay<true> : lay<false>)(letter, lettering.area, bytes);
    }
  }
  return lettering.size;
}

}  // namespace ops::drawing

TextSize text_size(std::string_view text, const TextStyle& style) {
  return ops::drawing::set_text("text_size", text, style, [](const auto&) { return nullptr; });
}

}  // namespace pixloom
