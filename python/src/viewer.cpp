#include <cmath>
#include <pixloom/framing.hpp>
#include <pixloom/io.hpp>
#include <pixloom/view.hpp>

#include "bindings.hpp"

namespace pixloom::python {
namespace {

using nb::handle;
using nb::sig;

nb::object helper(const char* name) { return nb::module_::import_("pixloom._viewer").attr(name); }

// The viewer reads on the thread's own stream, so the work of the memory's other users ends first.
Images::Item read_item(const Argument& from) {
  if (const auto* surface = from.get_if<Surface>()) {
    for (const Handle& plane : surface->planes) wait_for(plane);
    return surface->image;
  }
  const nb::object array =
      from.get_if<Handle>() != nullptr ? nb::borrow(from.value) : helper("viewable")(from.value);
  const Handle tensor = import_tensor(from.with(array));
  wait_for(tensor);
  return tensor.tensor;
}

Images read_images(const char* op, handle images) {
  const Argument from{op, "the image", images};
  if (!from.is_list()) return std::vector{read_item(from)};
  std::vector<Images::Item> items;
  for (const handle item : from.items("a list")) {
    const std::string name = "item " + std::to_string(items.size());
    items.push_back(read_item({op, name.c_str(), item}));
  }
  return items;
}

Show read_options(const char* op, handle title, handle low, handle high, handle labels) {
  Show how{.low = read_as<std::optional<double>>({op, "low", low}),
           .high = read_as<std::optional<double>>({op, "high", high})};
  if (title.is_valid()) read({op, "title", title}, how.title);
  if (const Argument list{op, "labels", labels}; !list.is_none()) {
    if (!list.is_list()) list.must_be("a list");
    for (const handle label : labels) {
      // A path need not be UTF-8.
      const nb::object text = nb::str(label).attr("encode")("utf-8", "replace");
      how.labels.emplace_back(nb::cast<nb::bytes>(text).c_str());
    }
  }
  return how;
}

nb::object file_of(const Window& window) {
  const std::filesystem::path file = without_gil([&] { return window.file(); });
  if (file.empty()) return nb::none();
  return nb::module_::import_("pathlib").attr("Path")(
      nb::steal(PyUnicode_DecodeFSDefault(file.c_str())));
}

// In short waits, so that Ctrl-C gets through.
bool wait(Window& window, std::optional<double> seconds) {
  constexpr double slice = 0.05;
  for (double left = seconds.value_or(INFINITY);; left -= slice) {
    if (without_gil([&] { return window.wait(std::min(left, slice)); })) return true;
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (left <= slice) return false;
  }
}

// For a notebook: no larger than a page, and enlarged if it is too small to see.
nb::bytes inline_png(const Images& images, const Show& how) {
  const std::vector<std::uint8_t> bytes = without_gil([&] {
    const Tensor picture = preview(images, how, 1024);
    const std::int64_t zoom =
        std::max<std::int64_t>(256 / std::max(picture.width(), picture.height()), 1);
    return encode(resize(picture, {.width = picture.width() * zoom,
                                   .height = picture.height() * zoom,
                                   .filter = Filter::nearest_exact}),
                  "png");
  });
  return nb::bytes(bytes.data(), bytes.size());
}

// None leaves the text, as for an empty tensor or a vector.
nb::object repr_png(handle self) {
  const auto* own = Argument{"show", "self", self}.get_if<Handle>();
  if (own != nullptr && own->tensor.rank() < 2) return nb::none();
  try {
    return inline_png(read_images("show", self), {});
  } catch (const InvalidArgument&) {
    return nb::none();
  }
}

nb::object show_images(handle images, handle title, handle low, handle high, handle labels) {
  const Show how = read_options("show", title, low, high, labels);
  const Images items = read_images("show", images);
  if (nb::cast<bool>(helper("in_notebook")())) return helper("display")(inline_png(items, how));
  Window window(how);
  without_gil([&] { window.update(items); });
  wait(window, {});
  return file_of(window);
}

Handle preview_images(handle images, handle low, handle high, handle max_size) {
  const Show how = read_options("preview", {}, low, high, {});
  const auto size = read_as<std::int64_t>({"preview", "max_size", max_size});
  const Images items = read_images("preview", images);
  return Handle(without_gil([&] { return preview(items, how, size); }));
}

constexpr const char* range_parameters = "low: float | None = None, high: float | None = None";

std::string with_options(const char* start, const char* result) {
  return std::string(start) + ", *, title: str = 'pixloom', " + range_parameters +
         ", labels: Sequence[object] | None = None) -> " + result;
}

void bind_window(nb::module_& module) {
  const auto close = [](Window& self) { without_gil([&] { self.close(); }); };
  nb::class_<Window>(module, "Window",
                     "A window that does not block, for a video loop. The options are `show`'s.\n\n"
                     "It appears with its first picture, and closes with this object. With no\n"
                     "display, it keeps a PNG file up to date instead.")
      .def(
          "__init__",
          [](Window* self, handle title, handle low, handle high, handle labels) {
            new (self) Window(read_options("Window", title, low, high, labels));
          },
          nb::kw_only(), any("title") = "pixloom", maybe("low"), maybe("high"), maybe("labels"),
          sig(with_options("def __init__(self", "None").c_str()))
      .def(
          "update",
          [](Window& self, handle images) {
            const Images items = read_images("show", images);
            return without_gil([&] { return self.update(items); });
          },
          any("images"), sig("def update(self, images: Picture | Sequence[Picture]) -> bool"),
          "Shows a copy of `images`. False once the window is closed.")
      .def(
          "wait",
          [](Window& self, handle seconds) {
            return wait(self, read_as<std::optional<double>>({"wait", "seconds", seconds}));
          },
          maybe("seconds"), sig("def wait(self, seconds: float | None = None) -> bool"),
          "Blocks while it is on the screen, or for at most `seconds`. False if it still is.")
      .def("close", close, "Closes it for good.")
      .def_prop_ro(
          "is_open", [](const Window& self) { return without_gil([&] { return self.is_open(); }); },
          "True until the user or `close` has closed it.")
      .def_prop_ro("file", &file_of, sig("def file(self) -> pathlib.Path | None"),
                   "The PNG file that stands in for the window, if there is one.")
      .def(
          "__enter__", [](handle self) { return nb::borrow(self); },
          sig("def __enter__(self) -> Window"))
      .def(
          "__exit__", [close](Window& self, const nb::args& /*error*/) { close(self); },
          sig("def __exit__(self, *error: object) -> None"));
}

}  // namespace

void bind_viewer(nb::module_& module) {
  bind_window(module);
  const char* images = "(images: Picture | Sequence[Picture]";
  module.def("show", &show_images, any("images"), nb::kw_only(), any("title") = "pixloom",
             maybe("low"), maybe("high"), maybe("labels"),
             sig(("def show" + with_options(images, "pathlib.Path | None")).c_str()),
             "Opens a window on any array or list of arrays, and blocks until it is closed.\n\n"
             "In a notebook the picture appears in the cell. With no display it goes to a PNG\n"
             "file, whose path is printed and returned.\n\n"
             "low, high: the values that are black and white; by default chosen from the data.\n"
             "labels: a name for each picture, which the title bar gives under the cursor.");
  module.def("preview", &preview_images, any("images"), nb::kw_only(), maybe("low"), maybe("high"),
             any("max_size") = 4096,
             sig((std::string("def preview") + images + ", *, " + range_parameters +
                  ", max_size: int = 4096) -> Tensor")
                     .c_str()),
             "What `show` would show, as uint8 RGB, reduced if a side would exceed `max_size`.");
  for (const handle type : {nb::type<Handle>(), nb::type<Surface>()}) {
    nb::cpp_function_def(&repr_png, nb::scope(type), nb::name("_repr_png_"), nb::is_method(),
                         sig("def _repr_png_(self) -> bytes | None"), "The picture, for Jupyter.");
  }
}

}  // namespace pixloom::python
