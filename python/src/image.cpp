#include "bindings.hpp"

namespace pixloom::python {
namespace {

using nb::handle;
using nb::sig;

Surface surface_of(Color format, std::vector<Handle> planes, YuvMatrix matrix, YuvRange range) {
  std::vector<Tensor> tensors;
  tensors.reserve(planes.size());
  for (const Handle& plane : planes) tensors.push_back(plane.tensor);
  Image image(format, std::move(tensors), matrix, range);
  for (std::size_t i = 0; i < planes.size(); ++i) planes[i].tensor = image.planes()[i];
  return {std::move(image), std::move(planes)};
}

void construct(Surface* self, handle format, handle planes, handle matrix, handle range) {
  const Argument list{"Image", "planes", planes};
  if (!list.is_list()) list.must_be("a list of arrays");
  std::vector<Handle> handles;
  for (const handle plane : planes) handles.push_back(import_lasting({"Image", "a plane", plane}));
  new (self) Surface(surface_of(read_as<Color>({"Image", "format", format}), std::move(handles),
                                read_as<YuvMatrix>({"Image", "matrix", matrix}),
                                read_as<YuvRange>({"Image", "range", range})));
}

Surface allocate_image(handle format, handle width, handle height, handle device,
                       handle row_alignment) {
  Image image = Image::empty(
      read_as<Color>({"Image", "format", format}), read_as<std::int64_t>({"Image", "width", width}),
      read_as<std::int64_t>({"Image", "height", height}),
      {.device = read_optional<Device>({"Image", "device", device}),
       .row_alignment = read_as<std::int64_t>({"Image", "row_alignment", row_alignment})});
  std::vector<Handle> planes(image.planes().begin(), image.planes().end());
  return {std::move(image), std::move(planes)};
}

Surface moved(const Surface& self, handle device, handle stream) {
  std::vector<Handle> planes = self.planes;
  for (Handle& plane : planes) {
    plane = moved_to(plane, read_as<Device>({"to", "device", device}),
                     read_optional<Stream>({"to", "stream", stream}));
  }
  return surface_of(self.image.format(), std::move(planes), self.image.matrix(),
                    self.image.range());
}

nb::list planes_of(const Surface& self) {
  nb::list planes;
  for (const Handle& plane : self.planes) planes.append(Handle(plane));
  return planes;
}

nb::tuple image_state(const Surface& self) {
  return nb::make_tuple(to_python(self.image.format()), planes_of(self),
                        to_python(self.image.matrix()), to_python(self.image.range()));
}

nb::str describe_image(const Surface& self) {
  const Image& image = self.image;
  const nb::str yuv =
      image.format() < Color::nv12 || image.format() > Color::ycrcb
          ? nb::str("")
          : nb::str(" {} {}").format(to_python(image.matrix()), to_python(image.range()));
  return nb::str("Image({}x{} {}{}, {})")
      .format(image.width(), image.height(), to_python(image.format()), yuv,
              to_python(image.device().str()));
}

}  // namespace

void bind_image(nb::module_& module) {
  nb::class_<Surface>(module, "Image",
                      "One picture whose planes may lie apart, such as a video decoder's surface.")
      .def("__init__", &construct, any("format"), any("planes"), any("matrix") = "bt601",
           any("range") = "limited",
           sig("def __init__(self, format: str, planes: Sequence[Array], matrix: str = 'bt601', "
               "range: str = 'limited') -> None"),
           "Wraps the planes without a copy. Halves round up.\n\n"
           "nv12, nv21, p010 (uint16): luma (H, W) and chroma (H/2, W/2, 2) or (H/2, W).\n"
           "i420: luma, then U and V of (H/2, W/2). yv12: luma, V and U.\n"
           "yuyv, uyvy, yvyu: one (H, W, 2).\n"
           "Any other, such as rgb or yuv: one (H, W) for each channel.")
      .def_static("empty", &allocate_image, any("format"), nb::kw_only(), any("width"),
                  any("height"), maybe("device"), any("row_alignment") = 1,
                  sig("def empty(format: str, *, width: int, height: int, "
                      "device: DeviceLike | None = None, row_alignment: int = 1) -> Image"),
                  "Allocates each plane without initialising it.")
      .def_prop_ro("format", [](const Surface& self) { return name_of(self.image.format()); })
      .def_prop_ro("matrix", [](const Surface& self) { return name_of(self.image.matrix()); })
      .def_prop_ro("range", [](const Surface& self) { return name_of(self.image.range()); })
      .def_prop_ro("dtype", [](const Surface& self) { return name_of(self.image.dtype()); })
      .def_prop_ro("device", [](const Surface& self) { return self.image.device().str(); })
      .def_prop_ro("width", [](const Surface& self) { return self.image.width(); })
      .def_prop_ro("height", [](const Surface& self) { return self.image.height(); })
      .def_prop_ro("planes", &planes_of, sig("def planes(self) -> list[Tensor]"))
      .def("to", &moved, any("device"), nb::kw_only(), maybe("stream"),
           sig("def to(self, device: DeviceLike, *, stream: StreamLike | None = None) -> Image"),
           "This image if it is on `device`, else a copy there.")
      .def("__getstate__", &image_state, sig("def __getstate__(self) -> tuple[Any, ...]"))
      .def(
          "__setstate__",
          [](Surface* self, handle pickle) {
            const nb::tuple state = Argument{"Image", "the pickle", pickle}.items("a tuple");
            if (state.size() != 4)
              throw InvalidArgument("Image: this release cannot read the pickle");
            construct(self, state[0], state[1], state[2], state[3]);
          },
          any("state"), sig("def __setstate__(self, state: tuple[Any, ...], /) -> None"))
      .def("__repr__", &describe_image);
}

}  // namespace pixloom::python
