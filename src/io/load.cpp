#include <bit>
#include <pixloom/color.hpp>

#include "core/color.hpp"
#include "core/storage.hpp"
#include "io/file.hpp"
#include "io/orientation.hpp"

namespace pixloom {
namespace {

std::optional<Color> color_of(std::int64_t channels) {
  switch (channels) {
    case 1: return Color::gray;
    case 3: return Color::rgb;
    case 4: return Color::rgba;
    default: return {};
  }
}

Tensor tagged(const Tensor& pixels) {
  return pixels.color() ? pixels : pixels.with_color(color_of(pixels.channels()));
}

Tensor in_color(Tensor pixels, Color color) {
  if (pixels.dtype() == DType::uint16) pixels = io::high_bytes(pixels);
  if (pixels.dtype() != DType::uint8) {
    core::fail<IoError>("its samples are ", pixels.dtype(),
                        ", which have no fixed range to turn into ", color,
                        "; an empty color (None, or --color keep) reads them as they are");
  }
  if (pixels.channels() == 2) {
    pixels = core::channels_of(color) == 4 ? io::spread_gray(pixels) : pixels.slice(2, 0, 1);
  }
  pixels = tagged(pixels);
  if (pixels.color() == color) return pixels;
  return convert_color(pixels, {.target = color, .like = Like::pillow});
}

Tensor whole(const io::Codec& codec, io::Bytes data, const Load& how) {
  const io::Decoded stored = io::read(codec, data, {how});
  return io::upright(stored.pixels, stored.orientation).packed();
}

}  // namespace

void io::check(const Load& how) {
  if (how.color && !core::is_direct(*how.color)) {
    core::fail("color is ", *how.color, " but must be gray, rgb, bgr, rgba or bgra");
  }
  core::require(how.max_pixels > 0, "max_pixels is ", how.max_pixels, " but must be positive");
}

Tensor io::high_bytes(const Tensor& wide) {
  core::TensorData view = wide.internal();
  view.dtype = DType::uint8;
  if constexpr (std::endian::native == std::endian::little) ++view.first;
  return std::move(view).handle();
}

io::Decoded io::read(const Codec& codec, Bytes data, const Reading& how) {
  Decoded stored = codec.read(data, how);
  if (!how.upright) stored.orientation = 1;
  if (stored.is_picture) {
    stored.pixels = how.color ? in_color(stored.pixels, *how.color) : tagged(stored.pixels);
  }
  return stored;
}

Tensor load(const std::filesystem::path& path, const Load& how) {
  return io::about(io::subject("load", path), [&] {
    io::check(how);
    io::InputFile file(path);
    // A foreign file may be huge: refuse it by its first bytes.
    const io::Codec& codec = io::reader_of(file.head());
    return whole(codec, file.all(how.max_pixels), how);
  });
}

Tensor decode(std::span<const std::uint8_t> data, const Load& how) {
  return io::about("decode", [&] {
    io::check(how);
    return whole(io::reader_of(data), data, how);
  });
}

std::string_view file_format(const std::filesystem::path& path) {
  return io::about(io::subject("read", path), [&] {
    const io::Codec* codec = io::codec_of(io::InputFile(path).head());
    return codec == nullptr ? std::string_view() : codec->name;
  });
}

}  // namespace pixloom
