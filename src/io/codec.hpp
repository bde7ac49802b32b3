#pragma once

#include <pixloom/io.hpp>

// A codec is one file with a `read_` and a `write_` function, and one row of the table in
// codec.cpp. It throws IoError with the cause alone; `load` and `save` add the file's name.

namespace pixloom::io {

using Bytes = std::span<const std::uint8_t>;

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// For the callbacks of C libraries, which must not throw. False if memory ran out.
inline bool try_resize(std::vector<std::uint8_t>& bytes, std::size_t size) noexcept {
  try {
    bytes.resize(size);
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

/// A picture as its file stores it.
struct Decoded {
  /// HWC: gray, gray with alpha, RGB or RGBA. uint8, or uint16 if `Load::color` is empty.
  Tensor pixels{};
  /// As EXIF numbers it.
  int orientation = 1;
};

struct Codec {
  std::string_view name;
  /// Whether a file that starts with `head` has this format.
  bool (*matches)(std::string_view head);
  /// Null for a format that is recognised only to name it in messages.
  Decoded (*read)(Bytes data, const Load& how) = nullptr;
  /// `pixels` is packed, on the host, and has the channels of `Decoded::pixels`.
  std::vector<std::uint8_t> (*write)(const Tensor& pixels, const Save& how) = nullptr;
};

/// How many of a file's first bytes decide its format.
inline constexpr std::size_t head_size = 32;

/// Null if there is none.
const Codec* codec_of(Bytes head);
const Codec* codec_named(std::string_view name);

/// Throws unless a picture of this size may be decoded. Readers call it before they allocate.
void check_size(std::int64_t width, std::int64_t height, const Load& how);

Decoded read_jpeg(Bytes data, const Load& how);
std::vector<std::uint8_t> write_jpeg(const Tensor& pixels, const Save& how);

Decoded read_png(Bytes data, const Load& how);
std::vector<std::uint8_t> write_png(const Tensor& pixels, const Save& how);

}  // namespace pixloom::io
