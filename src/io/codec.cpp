#include "io/codec.hpp"

#include <algorithm>
#include <array>
#include <pixloom/step.hpp>

#include "core/check.hpp"

namespace pixloom::io {
namespace {

using namespace std::string_view_literals;
using Head = std::string_view;

bool has_at(Head head, std::size_t offset, std::initializer_list<std::string_view> marks) {
  head.remove_prefix(std::min(offset, head.size()));
  return std::ranges::any_of(marks, [&](std::string_view mark) { return head.starts_with(mark); });
}

// Text can start as BMP and PNM do, so these look further.
bool is_bmp(Head head) { return head.starts_with("BM") && has_at(head, 15, {"\0\0\0"sv}); }

bool is_pnm(Head head) {
  const std::size_t next = head.find_first_not_of(" \t\r\n", 2);
  return has_at(head, 0, {"P1", "P2", "P3", "P4", "P5", "P6"}) && next > 2 && next < head.size() &&
         "#123456789"sv.find(head[next]) != Head::npos;
}

constexpr std::array codecs{
    Codec{"jpeg", [](Head h) { return h.starts_with("\xFF\xD8\xFF"); }, read_jpeg, write_jpeg},
    Codec{"png", [](Head h) { return h.starts_with("\x89PNG"); }, read_png, write_png},
    Codec{"webp", [](Head h) { return h.starts_with("RIFF") && has_at(h, 8, {"WEBP"}); }, read_webp,
          write_webp},
    Codec{"tiff", [](Head h) { return has_at(h, 0, {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}); },
          read_tiff, write_tiff},
    Codec{"gif", [](Head h) { return has_at(h, 0, {"GIF87a", "GIF89a"}); }},
    Codec{"heic", [](Head h) { return has_at(h, 4, {"ftyphei", "ftyphev", "ftypmif1"}); }},
    Codec{"avif", [](Head h) { return has_at(h, 4, {"ftypavi"}); }},
    Codec{"jxl", [](Head h) { return has_at(h, 0, {"\xFF\x0A", "\0\0\0\x0CJXL "sv}); }},
    Codec{"jpeg2000",
          [](Head h) { return has_at(h, 0, {"\xFF\x4F\xFF\x51", "\0\0\0\x0CjP  "sv}); }},
    Codec{"exr", [](Head h) { return h.starts_with("v/1\x01"); }},
    Codec{"npy", [](Head h) { return h.starts_with("\x93NUMPY"); }, read_npy},
    Codec{"bmp", is_bmp, read_bmp},
    Codec{"pnm", is_pnm, read_pnm},
};

}  // namespace

const Codec* codec_of(Bytes head) {
  const Head text = as_text(head).substr(0, head_size);
  for (const Codec& codec : codecs) {
    if (codec.matches(text)) return &codec;
  }
  return nullptr;
}

const Codec* codec_named(std::string_view name) {
  for (const Codec& codec : codecs) {
    if (codec.name == name) return &codec;
  }
  return nullptr;
}

const Codec& reader_of(Bytes head) {
  constexpr const char* readable = "JPEG, PNG, WebP, TIFF, BMP, PNM and .npy";
  if (head.empty()) throw IoError("the file is empty");
  const Codec* codec = codec_of(head);
  if (codec == nullptr) {
    core::fail<IoError>("it is not an image: it starts unlike ", readable, " files");
  }
  if (codec->read == nullptr) {
    core::fail<IoError>("its format is ", codec->name, ", but only ", readable, " can be read");
  }
  return *codec;
}

void Reading::check_size(std::int64_t width, std::int64_t height) const {
  if (width <= 0 || height <= 0) core::fail<IoError>("its size is ", width, "x", height);
  if (width > max_side || height > max_side) {
    core::fail<IoError>("it is ", width, "x", height, " but a side can be at most ", max_side);
  }
  if (width * height > max_pixels) {
    core::fail<IoError>("it is ", width, "x", height, ", which is ", width * height,
                        " pixels, but max_pixels is ", max_pixels);
  }
}

Tensor Reading::picture(std::int64_t width, std::int64_t height, std::int64_t channels,
                        DType dtype) const {
  check_size(width, height);
  const Dims shape{height, width, channels};
  return place ? place(shape, dtype) : Tensor::empty(shape, dtype);
}

Tensor spread_gray(const Tensor& gray) {
  const Tensor colors = Tensor::empty({gray.height(), gray.width(), gray.channels() + 2});
  for (int c = 0; c < colors.channels(); ++c) copy(gray.select(2, c / 3), colors.select(2, c));
  return colors;
}

void check_depth(const Tensor& pixels, const char* format, bool takes_16_bits) {
  const DType dtype = pixels.dtype();
  core::require(dtype == DType::uint8 || (takes_16_bits && dtype == DType::uint16), "the image is ",
                dtype, " but ", format, " holds uint8", takes_16_bits ? " or uint16" : "",
                "; cast it, or use the tiff or npy format");
}

}  // namespace pixloom::io
