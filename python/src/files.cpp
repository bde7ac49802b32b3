#include "files.hpp"

#include <algorithm>
#include <mutex>

#include "bindings.hpp"

namespace pixloom::python {
namespace {

using nb::handle;
using nb::sig;

Save save_options(const char* op, handle quality, handle lossless) {
  const auto wanted = read_as<std::int64_t>({op, "quality", quality});
  return {.quality = static_cast<int>(std::clamp<std::int64_t>(wanted, INT_MIN, INT_MAX)),
          .lossless = read_as<bool>({op, "lossless", lossless})};
}

Tensor on_host(const char* op, const char* name, handle array) {
  return moved_to(import_tensor({op, name, array}), Device::cpu()).tensor;
}

Handle load_file(handle path, handle color, handle upright, handle max_pixels) {
  const std::filesystem::path file = path_of("load", path);
  const Load how = load_options("load", color, upright, max_pixels);
  return Handle(without_gil([&] { return load(file, how); }));
}

Handle decode_bytes(handle data, handle color, handle upright, handle max_pixels) {
  const Load how = load_options("decode", color, upright, max_pixels);
  const Tensor bytes = on_host("decode", "data", data);
  if (size_of(bytes.dtype()) != 1) {
    throw InvalidArgument("decode: data is " + bytes.str() + " but must be bytes");
  }
  return Handle(without_gil([&] {
    const Tensor packed = bytes.packed();
    return decode(std::span(static_cast<const std::uint8_t*>(packed.data()), packed.size()), how);
  }));
}

void save_file(handle path, handle image, handle quality, handle lossless) {
  const std::filesystem::path file = path_of("save", path);
  const Save how = save_options("save", quality, lossless);
  const Tensor tensor = on_host("save", "the image", image);
  without_gil([&] { save(file, tensor, how); });
}

nb::bytes encode_image(handle image, handle format, handle quality, handle lossless) {
  const auto extension = read_as<std::string>({"encode", "format", format});
  const Save how = save_options("encode", quality, lossless);
  const Tensor tensor = on_host("encode", "the image", image);
  const auto bytes = without_gil([&] { return encode(tensor, extension, how); });
  return nb::bytes(bytes.data(), bytes.size());
}

// Python's NpyWriter, which a `with` block can give up before the object goes.
class OpenNpy {
 public:
  explicit OpenNpy(handle path) : writer_(std::in_place, path_of("NpyWriter", path)) {}

  void append(handle batch) {
    const Tensor tensor = on_host("append", "the batch", batch);
    in_turn([&] { writer().append(tensor); });
  }
  void finish() {
    in_turn([&] {
      writer().finish();
      writer_.reset();
    });
  }
  void leave(bool finishes) {
    in_turn([&] {
      if (writer_ && finishes) writer_->finish();
      writer_.reset();
    });
  }

 private:
  template <class Work>
  void in_turn(const Work& work) {
    const WithoutGil released;
    const std::scoped_lock lock(mutex_);
    work();
  }

  NpyWriter& writer() {
    if (!writer_) throw InvalidArgument("NpyWriter: the writer has finished");
    return *writer_;
  }

  std::mutex mutex_;
  std::optional<NpyWriter> writer_;
};

void bind_npy_writer(nb::module_& module) {
  nb::class_<OpenNpy>(
      module, "NpyWriter",
      "Writes a .npy file batch by batch, so that it may be larger than memory.\n\n"
      "The file appears with `finish`, or at the end of a `with` block without an exception.\n"
      "Otherwise nothing stays on disk, and an older file of that name is kept.")
      .def(nb::init<handle>(), any("path"), sig("def __init__(self, path: Path) -> None"))
      .def("append", &OpenNpy::append, any("batch"), sig("def append(self, batch: Array) -> None"),
           "Extends the first dimension. The others, and the dtype, are the first batch's.")
      .def("finish", &OpenNpy::finish, "Puts the file in place.")
      .def(
          "__enter__", [](handle self) { return nb::borrow(self); },
          sig("def __enter__(self) -> NpyWriter"))
      .def(
          "__exit__",
          [](OpenNpy& self, const nb::args& error) {
            self.leave(error.empty() || error[0].is_none());
          },
          sig("def __exit__(self, *error: object) -> None"));
}

}  // namespace

std::filesystem::path path_of(const char* op, handle path, const char* name) {
  const Argument from{op, name, path};
  PyObject* encoded = nullptr;
  if (PyUnicode_FSConverter(path.ptr(), static_cast<void*>(&encoded)) == 0) {
    if (PyErr_ExceptionMatches(PyExc_TypeError) != 0) from.must_be("a string or a Path");
    if (PyErr_ExceptionMatches(PyExc_ValueError) == 0) throw nb::python_error();
    PyErr_Clear();
    from.fail(name + std::string(" has a null character, or one that no file name can hold"));
  }
  return nb::steal<nb::bytes>(encoded).c_str();
}

Load load_options(const char* op, handle color, handle upright, handle max_pixels) {
  return {.color = read_as<std::optional<Color>>({op, "color", color}),
          .upright = read_as<bool>({op, "upright", upright}),
          .max_pixels = read_as<std::int64_t>({op, "max_pixels", max_pixels})};
}

void bind_files(nb::module_& module) {
  bind_npy_writer(module);
  const Load loading;
  const std::string options =
      ", color: str | None = 'rgb', *, upright: bool = True, max_pixels: int = " +
      std::to_string(loading.max_pixels) + ") -> Tensor";
  module.def(
      "load", &load_file, any("path"), any("color") = "rgb", nb::kw_only(), any("upright") = true,
      any("max_pixels") = loading.max_pixels, sig(("def load(path: Path" + options).c_str()),
      "Reads JPEG, PNG, WebP, TIFF, BMP, PNM or .npy into a packed HWC tensor with a colour "
      "tag.\n\n"
      "color: gray, rgb, bgr, rgba or bgra as uint8; None keeps the file's channels and depth.\n"
      "upright: turn the picture as its EXIF orientation says.\n"
      "max_pixels: a file that claims more is refused before they are allocated.");
  module.def("decode", &decode_bytes, any("data"), any("color") = "rgb", nb::kw_only(),
             any("upright") = true, any("max_pixels") = loading.max_pixels,
             sig(("def decode(data: Array" + options).c_str()), "`load` for a file's bytes.");
  module.def(
      "file_format", [](handle path) { return file_format(path_of("file_format", path)); },
      any("path"), sig("def file_format(path: Path) -> str"),
      R"(The image format that the file's first bytes show, such as "jpeg"; "" if none.)");

  const Save saving;
  const std::string quality =
      ", *, quality: int = " + std::to_string(saving.quality) + ", lossless: bool = False)";
  module.def("save", &save_file, any("path"), any("image"), nb::kw_only(),
             any("quality") = saving.quality, any("lossless") = false,
             sig(("def save(path: Path, image: Array" + quality + " -> None").c_str()),
             "Writes .jpg, .png, .webp, .tif or .npy, by the extension, whole or not at all.\n\n"
             "Honours the colour tag; untagged means RGB. `quality` is from 1 to 100, for\n"
             "JPEG and WebP. `lossless` makes WebP keep every value.");
  module.def(
      "encode", &encode_image, any("image"), any("format"), nb::kw_only(),
      any("quality") = saving.quality, any("lossless") = false,
      sig(("def encode(image: Array, format: str" + quality + " -> bytes").c_str()),
      "The bytes that `save` would write. `format` is an extension, with or without the dot.");
}

}  // namespace pixloom::python
