#include <pixloom/color.hpp>
#include <pixloom/framing.hpp>
#include <pixloom/values.hpp>

#include "core/color.hpp"
#include "core/text.hpp"
#include "io/file.hpp"
#include "io/npy.hpp"

namespace pixloom {
namespace {

using core::require;

// The codec for an extension; null for .npy, which holds tensors and not pictures.
const io::Codec* writer_of(std::string_view format, const Save& how) {
  require(how.quality >= 1 && how.quality <= 100, "quality is ", how.quality,
          " but must be between 1 and 100");
  const std::string name = core::lower_case(format.substr(format.starts_with('.') ? 1 : 0));
  if (name == "npy") return nullptr;
  const io::Codec* codec = io::codec_named(name == "jpg" ? "jpeg" : name == "tif" ? "tiff" : name);
  require(codec != nullptr && codec->write != nullptr, "cannot write the format \"", format,
          "\"; use one of jpg, jpeg, png, webp, tif, tiff, npy");
  return codec;
}

// What a codec takes: packed HWC on the host, with red first.
Tensor picture_of(Tensor image) {
  if (image.layout().starts_with('N')) {
    require(image.shape()[0] == 1, "a file holds one image, not a batch of ", image.shape()[0]);
    image = image[0];
  }
  const std::string layout = image.layout();
  require(layout == "HW" || layout == "HWC" || layout == "CHW", "the image has the shape ",
          image.shape(), " and the layout \"", layout, "\", but must be HW, HWC or CHW");
  require(image.channels() <= 4, "the image has ", image.channels(),
          " channels but 1 to 4 are allowed; if the shape ", image.shape(), " is not ", layout,
          ", give its layout");
  require(image.size() > 0, "the image has the shape ", image.shape(), ", which is empty");
  const Color color = image.color().value_or(Color::rgb);
  Pipeline steps;
  if (color == Color::bgra) steps = steps.convert_color({.target = Color::rgba});
  if (color == Color::bgr || !core::is_direct(color))
    steps = steps.convert_color({.target = Color::rgb});
  if (layout != "HWC" || !steps.steps().empty()) image = steps.to_layout("HWC")(image);
  return image.to(Device::cpu()).packed();
}

}  // namespace

void save(const std::filesystem::path& path, const Tensor& image, const Save& how) {
  io::about(io::subject("save", path), [&] {
    const io::Codec* codec = writer_of(path.extension().native(), how);
    io::OutputFile file(path);
    if (codec != nullptr) {
      file.write_at(0, codec->write(picture_of(image), how));
    } else {
      const std::vector<std::uint8_t> header = io::npy_header(image.shape(), image.dtype());
      file.write_at(0, header);
      file.write_at(std::ssize(header), io::bytes_of(image.to(Device::cpu()).packed()));
    }
    file.commit();
  });
}

std::vector<std::uint8_t> encode(const Tensor& image, std::string_view format, const Save& how) {
  return io::about("encode", [&] {
    if (const io::Codec* codec = writer_of(format, how))
      return codec->write(picture_of(image), how);
    std::vector<std::uint8_t> bytes = io::npy_header(image.shape(), image.dtype());
    const Tensor host = image.to(Device::cpu()).packed();
    const io::Bytes elements = io::bytes_of(host);
    bytes.insert(bytes.end(), elements.begin(), elements.end());
    return bytes;
  });
}

}  // namespace pixloom
