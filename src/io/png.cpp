#include <png.h>

#include <array>
#include <bit>
#include <charconv>
#include <csetjmp>
#include <cstdio>
#include <cstring>

#include "core/check.hpp"
#include "io/codec.hpp"
#include "io/orientation.hpp"

namespace pixloom::io {
namespace {

// libpng's state. It reports an error by a long jump, which `call` turns into an exception.
struct PngSession {
  explicit PngSession(bool reading) : reads(reading) {
    const auto stop = [](png_structp state, png_const_charp why) {
      auto& text = static_cast<PngSession*>(png_get_error_ptr(state))->cause;
      std::snprintf(text.data(), text.size(), "%s", why);
      png_longjmp(state, 1);
    };
    const auto ignore = [](png_structp, png_const_charp) {};
    const auto create = reads ? png_create_read_struct : png_create_write_struct;
    png = create(PNG_LIBPNG_VER_STRING, this, stop, ignore);
    if (png == nullptr) throw std::bad_alloc();
    info = png_create_info_struct(png);
    // The library's own limit is a million pixels a side; ours is in `check_size`.
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  }
  ~PngSession() {
    if (reads) {
      png_destroy_read_struct(&png, &info, nullptr);
    } else {
      png_destroy_write_struct(&png, &info);
    }
  }
  PngSession(const PngSession&) = delete;
  PngSession& operator=(const PngSession&) = delete;

  // `work` must hold nothing that has a destructor.
  template <class Work>
  bool attempt(Work work) {
    if (setjmp(png_jmpbuf(png)) != 0) return false;
    work();
    return true;
  }

  template <class Work>
  void call(Work work) {
    if (info == nullptr) throw std::bad_alloc();
    if (!attempt(work)) throw IoError(cause.data());
  }

  bool reads;
  png_structp png = nullptr;
  png_infop info = nullptr;
  std::array<char, 200> cause{};
};

void take_bytes(png_structp png, png_bytep target, std::size_t count) {
  Bytes& rest = *static_cast<Bytes*>(png_get_io_ptr(png));
  if (count > rest.size()) png_error(png, truncated);
  std::memcpy(target, rest.data(), count);
  rest = rest.subspan(count);
}

void give_bytes(png_structp png, png_bytep source, std::size_t count) {
  auto& bytes = *static_cast<std::vector<std::uint8_t>*>(png_get_io_ptr(png));
  if (!try_resize(bytes, bytes.size() + count)) png_error(png, "out of host memory");
  std::copy_n(source, count, bytes.end() - static_cast<std::ptrdiff_t>(count));
}

// PNG is big-endian.
void use_native_order(png_structp png) {
  if constexpr (std::endian::native == std::endian::little) png_set_swap(png);
}

// ImageMagick keeps EXIF in a text chunk: three lines of heading, then lines of hexadecimal.
std::string raw_profile(std::string_view text) {
  for (int line = 0; line < 3; ++line) text.remove_prefix(text.find('\n') + 1);
  std::string bytes;
  while (text.size() >= 2) {
    std::uint8_t byte = 0;
    const std::array pair{text[0], text[1]};
    const bool is_pair =
        std::from_chars(pair.data(), pair.data() + 2, byte, 16).ptr == pair.data() + 2;
    if (is_pair) bytes += static_cast<char>(byte);
    text.remove_prefix(is_pair ? 2 : 1);
  }
  return bytes;
}

int orientation_in(const PngSession& reader) {
  std::string exif;
  std::string_view xmp;
  png_textp texts = nullptr;
  const int count = png_get_text(reader.png, reader.info, &texts, nullptr);
  for (const png_text& text : std::span(texts, count)) {
    const std::string_view key = text.key;
    if (key == "XML:com.adobe.xmp") xmp = text.text;
    if (key == "Raw profile type exif") exif = raw_profile(text.text);
  }
  png_bytep chunk = nullptr;
  png_uint_32 size = 0;
  if (png_get_eXIf_1(reader.png, reader.info, &size, &chunk) != 0) exif = as_text({chunk, size});
  return orientation_of(exif, xmp);
}

}  // namespace

Decoded read_png(Bytes data, const Reading& how) {
  PngSession reader(true);
  png_structp png = reader.png;
  png_infop info = reader.info;
  reader.call([&] {
    png_set_read_fn(png, &data, take_bytes);
    png_read_info(png, info);
  });
  const std::int64_t width = png_get_image_width(png, info);
  const std::int64_t height = png_get_image_height(png, info);
  how.check_size(width, height);

  // Gamma, background and colour profile are not applied, as in Pillow and OpenCV.
  int passes = 0;
  reader.call([&] {
    png_set_expand(png);
    if (how.color) {
      png_set_strip_16(png);
    } else {
      use_native_order(png);
    }
    if (how.color == Color::rgba || how.color == Color::bgra) {
      png_set_gray_to_rgb(png);
    } else if (how.color) {
      png_set_strip_alpha(png);
    }
    passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
  });
  const Tensor pixels =
      how.picture(width, height, png_get_channels(png, info),
                  png_get_bit_depth(png, info) == 16 ? DType::uint16 : DType::uint8);
  auto* const first = static_cast<std::uint8_t*>(pixels.data());
  const std::int64_t pitch = pixels.nbytes() / height;
  reader.call([&] {
    for (int pass = 0; pass < passes; ++pass) {
      for (std::int64_t y = 0; y < height; ++y) png_read_row(png, first + y * pitch, nullptr);
    }
  });
  // Metadata may follow the pixels. They have passed their checksums, so damage here is harmless.
  reader.attempt([&] { png_read_end(png, info); });
  return {pixels, orientation_in(reader)};
}

std::vector<std::uint8_t> write_png(const Tensor& pixels, const Save& /*how*/) {
  check_depth(pixels, "PNG", true);
  constexpr std::array types{PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                             PNG_COLOR_TYPE_RGB_ALPHA};
  const auto* const first = static_cast<const std::uint8_t*>(pixels.data());
  const std::int64_t height = pixels.height();
  const std::int64_t pitch = pixels.nbytes() / height;
  std::vector<std::uint8_t> bytes;
  PngSession writer(false);
  png_structp png = writer.png;
  writer.call([&] {
    png_set_write_fn(png, &bytes, give_bytes, [](png_structp) {});
    png_set_IHDR(png, writer.info, pixels.width(), height, 8 * size_of(pixels.dtype()),
                 types.at(pixels.channels() - 1), PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_write_info(png, writer.info);
    use_native_order(png);
    for (std::int64_t y = 0; y < height; ++y) png_write_row(png, first + y * pitch);
    png_write_end(png, nullptr);
  });
  return bytes;
}

}  // namespace pixloom::io
