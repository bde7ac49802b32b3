// Drawing, draw and text_size.

#include <pixloom/drawing.hpp>

#include "call.hpp"
#include "files.hpp"

namespace pixloom::python {
namespace {

using nb::handle;

// Reads a tuple or a list of Python's own numbers where it lies, and returns how many it has: 0 for
// anything else, or if they do not fit. Asking each to become a float would take most of the time
// that a shape costs.
std::size_t read_plain(handle value, std::span<double> to) {
  PyObject* const all = value.ptr();
  if (!PyTuple_CheckExact(all) && !PyList_CheckExact(all)) return 0;
  const auto count = static_cast<std::size_t>(PySequence_Fast_GET_SIZE(all));
  if (count > to.size()) return 0;
  for (std::size_t i = 0; i < count; ++i) {
    PyObject* const item = PySequence_Fast_ITEMS(all)[i];
    int overflow = 0;
    if (PyLong_CheckExact(item)) {
      to[i] = static_cast<double>(PyLong_AsLongAndOverflow(item, &overflow));
    } else if (PyFloat_CheckExact(item)) {
      to[i] = PyFloat_AS_DOUBLE(item);
    } else {
      return 0;
    }
    if (overflow != 0) return 0;
  }
  return count;
}

template <std::size_t N>
std::array<double, N> numbers_of(const Argument& from, const char* wanted) {
  std::array<double, N> numbers{};
  if (read_plain(from.value, numbers) == N) return numbers;
  const nb::tuple items = from.items(wanted);
  if (items.size() != N) {
    from.fail(from.name + (" has " + std::to_string(items.size())) + " values but must be " +
              wanted);
  }
  for (std::size_t i = 0; i < N; ++i) read(from.with(items[i]), numbers[i]);
  return numbers;
}

Box box_of(const char* op, handle box) { return numbers_of<4>({op, "box", box}, "4 numbers"); }

Point point_of(const Argument& from) {
  const auto [x, y] = numbers_of<2>(from, "a pair of x and y");
  return {x, y};
}

Rgba color_of(const Argument& from) {
  const char* wanted = "3 or 4 numbers from 0 to 255: red, green, blue and perhaps alpha";
  std::array<double, 4> all{0, 0, 0, 255};
  if (const Py_ssize_t count = PyObject_Length(from.value.ptr()); count == 4) {
    all = numbers_of<4>(from, wanted);
  } else {
    if (count < 0) PyErr_Clear();
    std::ranges::copy(numbers_of<3>(from, wanted), all.begin());
  }
  const auto byte = [&](double value) {
    if (!(value >= 0 && value <= 255)) {
      from.fail(from.name + (" has " + std::string(nb::repr(nb::float_(value)).c_str())) +
                " but must be " + wanted);
    }
    return static_cast<std::uint8_t>(value + 0.5);
  };
  return {byte(all[0]), byte(all[1]), byte(all[2]), byte(all[3])};
}

std::optional<Rgba> maybe_color(const Argument& from) {
  return from.is_none() ? std::nullopt : std::optional(color_of(from));
}

// A list of pairs, or an array of (K, 2) or, as OpenCV's contours, (K, 1, 2).
std::vector<Point> points_of(const Argument& from) {
  std::vector<Point> points;
  if (from.is_list()) {
    for (const handle point : from.items("a list"))
      points.push_back(point_of({from.op, "a point", point}));
    return points;
  }
  const Tensor all = moved_to(import_tensor(from), Device::cpu()).tensor;
  const Dims& shape = all.shape();
  if (all.rank() < 2 || shape.back() != 2 || all.size() != 2 * shape[0]) {
    from.fail("points is " + all.str() + " but must be (K, 2) or (K, 1, 2)");
  }
  const Numbers numbers(all);
  const std::vector<double>& values = numbers.values();
  points.reserve(shape[0]);
  for (std::size_t i = 0; i < values.size(); i += 2) points.push_back({values[i], values[i + 1]});
  return points;
}

ShapeStyle style_of(const char* op, handle color, handle fill, handle thickness,
                    handle antialias = Py_True) {
  return {maybe_color({op, "color", color}), maybe_color({op, "fill", fill}),
          read_as<std::int64_t>({op, "thickness", thickness}),
          read_as<bool>({op, "antialias", antialias})};
}

std::string_view text_of(const char* op, handle text) { return read_text({op, "the text", text}); }

TextStyle text_style_of(const char* op, handle size, handle font, handle padding) {
  TextStyle style{.size = read_as<std::int64_t>({op, "size", size}),
                  .padding = read_as<std::int64_t>({op, "padding", padding})};
  if (PyUnicode_Check(font.ptr()) && PyUnicode_IS_ASCII(font.ptr()) != 0) {
    read({op, "font", font}, style.font);  // far quicker than making a path of it
  } else if (!font.is_none()) {
    style.font = path_of(op, font, "font").string();
  }
  return style;
}

// One on a GPU is copied, so that a drawing never changes with its arguments.
Tensor mask_of(handle mask) {
  nb::object array = nb::borrow(mask);
  // Truth values, of any library, become bytes.
  const std::string dtype = nb::str(nb::getattr(mask, "dtype", nb::none())).c_str();
  if (dtype.ends_with("bool")) {
    array = dtype == "bool" ? mask.attr("astype")("uint8") : mask.attr("byte")();
  }
  const Handle own = import_tensor({"mask", "the mask", array});
  return own.tensor.device().is_cuda() ? cloned(own).tensor : own.tensor;
}

nb::object run_draw(handle images, handle drawings, handle out, handle device, handle stream) {
  // Copies, which another thread cannot change while this one works without the GIL.
  std::vector<Drawing> all;
  const Argument from{"draw", "drawings", drawings};
  for (const handle one : from.is_list() ? from.items("a list") : nb::make_tuple(drawings)) {
    const auto* drawing = from.with(one).get_if<Drawing>();
    if (drawing == nullptr) from.with(one).must_be("a Drawing, or a list of them");
    all.push_back(*drawing);
  }
  Call call("draw", {images, {}, out, device, stream});
  const Batch batch = call.perform([&] { return draw(call.images, all, call.run); });
  if (!call.images.is_list()) return call.deliver(batch[0]);
  if (call.run.out && !call.run.out.is_list()) return call.deliver(batch.tensor());
  return call.deliver_each(batch.list());
}

nb::object run_text_size(handle text, handle size, handle font, handle padding) {
  const char* op = "text_size";
  const TextSize block = text_size(text_of(op, text), text_style_of(op, size, font, padding));
  return nb::module_::import_("pixloom").attr("TextSize")(block.width, block.height,
                                                          block.baseline);
}

// Adds a method that returns the drawing itself. In `parameters`, `@` stands for a colour.
template <class Function, class... Extra>
void add(nb::class_<Drawing>& type, const char* name, std::string parameters, const char* help,
         const Function& function, const Extra&... extra) {
  for (std::size_t at = 0; (at = parameters.find('@')) != std::string::npos;) {
    parameters.replace(at, 1, "Sequence[float] | NDArray[Any]");
  }
  const std::string text = std::string("def ") + name + "(self, " + parameters + ") -> Drawing";
  type.def(name, function, extra..., nb::rv_policy::none, nb::sig(text.c_str()), help);
}

void add_shapes(nb::class_<Drawing>& type) {
  const std::string closed = "color: @ | None = None, fill: @ | None = None, thickness: int = 2";
  const std::string open = "color: @ | None = None, thickness: int = 2, antialias: bool = True";
  const std::string smooth = closed + ", antialias: bool = True";
  const auto color = maybe("color");
  const auto fill = maybe("fill");
  const auto thickness = any("thickness") = 2;
  const auto antialias = any("antialias") = true;
  const nb::kw_only named;

  add(
      type, "box", "box: Coordinates, *, box_format: str, " + closed,
      "A box, rounded outward to whole pixels. Its outline lies inside it.",
      [](Drawing& self, handle box, handle format, handle color, handle fill, handle thickness) {
        return &self.box(box_of("box", box), read_as<BoxFormat>({"box", "box_format", format}),
                         style_of("box", color, fill, thickness));
      },
      any("box"), named, any("box_format"), color, fill, thickness);
  add(
      type, "rotated_box",
      "center: Coordinates, *, width: float, height: float, angle: float, " + smooth,
      "A box turned clockwise by `angle` degrees, as OpenCV's RotatedRect.",
      [](Drawing& self, handle center, handle width, handle height, handle angle, handle color,
         handle fill, handle thickness, handle antialias) {
        const char* op = "rotated_box";
        return &self.rotated_box(
            point_of({op, "center", center}), read_as<double>({op, "width", width}),
            read_as<double>({op, "height", height}), read_as<double>({op, "angle", angle}),
            style_of(op, color, fill, thickness, antialias));
      },
      any("center"), named, any("width"), any("height"), any("angle"), color, fill, thickness,
      antialias);
  add(
      type, "line", "start: Coordinates, end: Coordinates, *, " + open, "A line with round ends.",
      [](Drawing& self, handle start, handle end, handle color, handle thickness,
         handle antialias) {
        return &self.line(point_of({"line", "start", start}), point_of({"line", "end", end}),
                          style_of("line", color, {}, thickness, antialias));
      },
      any("start"), any("end"), named, color, thickness, antialias);
  add(
      type, "arrow", "start: Coordinates, end: Coordinates, *, head: float | None = None, " + open,
      "A line with two strokes of `head` pixels at its end; by default a tenth of its length.",
      [](Drawing& self, handle start, handle end, handle head, handle color, handle thickness,
         handle antialias) {
        return &self.arrow(point_of({"arrow", "start", start}), point_of({"arrow", "end", end}),
                           style_of("arrow", color, {}, thickness, antialias),
                           read_as<std::optional<double>>({"arrow", "head", head}));
      },
      any("start"), any("end"), named, maybe("head"), color, thickness, antialias);
  add(
      type, "polyline", "points: Coordinates, *, " + open, "Lines from each point to the next.",
      [](Drawing& self, handle points, handle color, handle thickness, handle antialias) {
        return &self.polyline(points_of({"polyline", "points", points}),
                              style_of("polyline", color, {}, thickness, antialias));
      },
      any("points"), named, color, thickness, antialias);
  add(
      type, "polygon", "points: Coordinates, *, " + smooth,
      "A closed polyline. Its fill follows the even-odd rule.",
      [](Drawing& self, handle points, handle color, handle fill, handle thickness,
         handle antialias) {
        return &self.polygon(points_of({"polygon", "points", points}),
                             style_of("polygon", color, fill, thickness, antialias));
      },
      any("points"), named, color, fill, thickness, antialias);
  add(
      type, "circle", "center: Coordinates, *, radius: float, " + smooth, "A circle.",
      [](Drawing& self, handle center, handle radius, handle color, handle fill, handle thickness,
         handle antialias) {
        return &self.circle(point_of({"circle", "center", center}),
                            read_as<double>({"circle", "radius", radius}),
                            style_of("circle", color, fill, thickness, antialias));
      },
      any("center"), named, any("radius"), color, fill, thickness, antialias);
  add(
      type, "point", "center: Coordinates, *, color: @ = (0, 255, 0), radius: float = 2",
      "A filled circle.",
      [](Drawing& self, handle center, handle color, handle radius) {
        return &self.point(point_of({"point", "center", center}),
                           color_of({"point", "color", color}),
                           read_as<double>({"point", "radius", radius}));
      },
      any("center"), named, any("color") = nb::make_tuple(0, 255, 0), any("radius") = 2);
}

void add_others(nb::class_<Drawing>& type) {
  add(
      type, "text",
      "text: str | bytes, corner: Coordinates, *, color: @ = (255, 255, 255), "
      "background: @ | None = None, size: int = 16, font: Path | None = None, padding: int = 0",
      "Text, in the block that `text_size` measures. `corner` is its top-left pixel.",
      [](Drawing& self, handle text, handle corner, handle color, handle background, handle size,
         handle font, handle padding) {
        TextStyle style = text_style_of("text", size, font, padding);
        style.color = color_of({"text", "color", color});
        style.background = maybe_color({"text", "background", background});
        return &self.text(text_of("text", text), point_of({"text", "corner", corner}), style);
      },
      any("text"), any("corner"), nb::kw_only(), any("color") = nb::make_tuple(255, 255, 255),
      maybe("background"), any("size") = 16, maybe("font"), any("padding") = 0);
  add(
      type, "mask",
      "mask: Array, box: Coordinates | None = None, *, box_format: str | None = None, "
      "color: @ = (0, 255, 0, 128), threshold: float | None = 0.5",
      "`color` where the mask is above `threshold`; without one, weighed by the mask.\n\n"
      "The mask is stretched over `box`, or else starts at the image's first pixel.",
      [](Drawing& self, handle mask, handle box, handle format, handle color, handle threshold) {
        const MaskStyle style{color_of({"mask", "color", color}),
                              read_as<std::optional<double>>({"mask", "threshold", threshold})};
        if (box.is_none()) return &self.mask(mask_of(mask), style);
        return &self.mask(mask_of(mask), box_of("mask", box),
                          read_as<BoxFormat>({"mask", "box_format", format}), style);
      },
      any("mask"), maybe("box"), nb::kw_only(), maybe("box_format"),
      any("color") = nb::make_tuple(0, 255, 0, 128), any("threshold") = 0.5);
  add(
      type, "blur", "box: Coordinates, *, box_format: str, size: int",
      "Shows in the box what `box_blur` makes of the image without any drawing.",
      [](Drawing& self, handle box, handle format, handle size) {
        return &self.blur(box_of("blur", box), read_as<BoxFormat>({"blur", "box_format", format}),
                          read_as<std::int64_t>({"blur", "size", size}));
      },
      any("box"), nb::kw_only(), any("box_format"), any("size"));
}

}  // namespace

void bind_drawing(nb::module_& module) {
  nb::class_<Drawing> type(
      module, "Drawing",
      "What `draw` puts on one image, in order. Each method adds an element and returns it.\n\n"
      "Colours are (red, green, blue) or with alpha, from 0 to 255. A shape has an outline in\n"
      "`color` over a `fill`; with neither, a green outline. Boxes run between the edges of\n"
      "pixels; in points, which are (x, y), whole numbers are the centres of pixels.");
  type.def(nb::init<>(), "A drawing without elements.")
      .def("__len__", &Drawing::size)
      .def("clear", &Drawing::clear, "Removes all elements.")
      .def(
          "copy", [](const Drawing& self) { return self; }, "The same elements, to add others to.");
  add_shapes(type);
  add_others(type);

  const auto add_form = [&](const char* images, const char* out, const char* result) {
    const std::string text = std::string("def draw(images: ") + images +
                             ", drawings: Drawing | Sequence[Drawing], *, out: " + out +
                             " | None = None, " + run_parameters + ") -> " + result;
    module.def("draw", &run_draw, any("images"), any("drawings"), nb::kw_only(), maybe("out"),
               maybe("device"), maybe("stream"), nb::sig(text.c_str()),
               "Draws on uint8 images: one drawing for all, or one for each.\n\n"
               "out: may be `images` itself, to draw in place.");
  };
  // The first form takes every call. The second tells type checkers what a list gives.
  add_form("Picture", "Array", "Tensor");
  add_form("Sequence[Picture]", "Array | Sequence[Array]", "Tensor | list[Tensor]");

  module.def(
      "text_size", &run_text_size, any("text"), nb::kw_only(), any("size") = 16, maybe("font"),
      any("padding") = 0,
      nb::sig("def text_size(text: str | bytes, *, size: int = 16, font: Path | None = None, "
              "padding: int = 0) -> pixloom.TextSize"),
      "The block that `Drawing.text` fills with this text.\n\n"
      "size: the pixels of one em.\n"
      "font: the path of a font file, or the name of one among the system's without its\n"
      "    extension. By default a sans-serif font of the system.");
}

}  // namespace pixloom::python
