#include "io/orientation.hpp"

namespace pixloom::io {
namespace {

using namespace std::string_view_literals;

// EXIF is a TIFF file: a byte order, the offset of a directory, and there entries of 12 bytes.
std::optional<std::size_t> exif_orientation(std::string_view tiff) {
  while (tiff.starts_with("Exif\0\0"sv)) tiff.remove_prefix(6);
  const bool little = tiff.starts_with("II");
  if (!little && !tiff.starts_with("MM")) return {};
  // Zero past the end.
  const auto number = [&](std::size_t at, std::size_t bytes) {
    std::size_t value = 0;
    for (std::size_t i = 0; at + bytes <= tiff.size() && i < bytes; ++i) {
      value = value << 8 | static_cast<std::uint8_t>(tiff[at + (little ? bytes - 1 - i : i)]);
    }
    return value;
  };
  constexpr std::size_t orientation_tag = 0x112;
  constexpr std::size_t long_type = 4;  // the standard asks for a short, but some writers use this
  const std::size_t directory = number(4, 4);
  const std::size_t entries = number(directory, 2);
  for (std::size_t i = 0; i < entries; ++i) {
    const std::size_t entry = directory + 2 + 12 * i;
    if (number(entry, 2) != orientation_tag) continue;
    return number(entry + 8, number(entry + 2, 2) == long_type ? 4 : 2);
  }
  return {};
}

std::size_t xmp_orientation(std::string_view xmp) {
  for (const std::string_view key : {"tiff:Orientation=\"", "tiff:Orientation>"}) {
    const std::size_t at = xmp.find(key);
    if (at != std::string_view::npos && at + key.size() < xmp.size()) {
      return xmp[at + key.size()] - '0';
    }
  }
  return 1;
}

Tensor reversed(const Tensor& tensor, int axis) {
  const std::int64_t extent = tensor.shape()[axis];
  return tensor.slice(axis, extent - 1, extent, -1);
}

}  // namespace

int orientation_of(std::string_view exif, std::string_view xmp) {
  const std::optional<std::size_t> tag = exif_orientation(exif);
  const std::size_t value = tag ? *tag : xmp_orientation(xmp);
  return value >= 1 && value <= 8 ? static_cast<int>(value) : 1;
}

Tensor upright(Tensor stored, int orientation) {
  // 5 to 8 are 1 to 4 after a transposition.
  if (orientation > 4) stored = stored.permute({1, 0, 2}).with_layout("HWC");
  const int flips = (orientation - 1) % 4;
  if (flips == 1 || flips == 2) stored = reversed(stored, 1);
  if (flips >= 2) stored = reversed(stored, 0);
  return stored;
}

}  // namespace pixloom::io
