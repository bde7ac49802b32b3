// Pipeline, but for its builders, and the Geometry that it gives.

#include "call.hpp"
#include "files.hpp"

namespace pixloom::python {
namespace {

using nb::handle;
using nb::sig;

Py_hash_t hash_of(const Pipeline& self) {
  try {
    return nb::hash(to_python(self.to_json()));
  } catch (const InvalidArgument&) {
    return 0;  // one that cannot be stored
  }
}

std::string explain(const Pipeline& self, handle images, handle boxes, handle out, handle device) {
  const Call call("explain", {images, boxes, out, device});
  return without_gil([&] {
    return call.boxes ? self.explain(call.images, call.boxes, call.run)
                      : self.explain(call.images, call.run);
  });
}

Pipeline from_json(handle text) {
  return Pipeline::from_json(read_text({"from_json", "text", text}));
}

Pipeline joined(const Pipeline& self, handle more) {
  const Argument from{"then", "more", more};
  if (from.get_if<Pipeline>() == nullptr) from.must_be("a Pipeline");
  return self.then(*from.get_if<Pipeline>());
}

// Points (..., 2), or with a format boxes (..., 4), as a new float64 array.
template <bool Forward>
nb::object mapped(const Geometry& self, handle coordinates, handle box_format) {
  const char* op = Forward ? "to_output" : "to_input";
  const Argument from{op, "coordinates", coordinates};
  const auto format = read_as<std::optional<BoxFormat>>({op, "box_format", box_format});
  nb::object array = nb::module_::import_("numpy").attr("array")(
      from.is_list() ? from.as_numpy("an array, or nested lists of numbers of equal lengths")
                     : export_numpy(import_tensor(from)),
      "float64", nb::arg("order") = "C");
  const Tensor numbers = import_tensor(from.with(array)).tensor;
  const std::int64_t group = format ? 4 : 2;
  if (numbers.shape() == Dims{0}) return array.attr("reshape")(0, group);
  if (numbers.rank() == 0 || numbers.shape().back() != group) {
    from.fail(std::string("the shape is ") + nb::repr(to_python(numbers.shape())).c_str() +
              " but must end in 2 for points, or in 4 for boxes with a box_format");
  }
  const auto map = [&](const auto&... what) {
    return Forward ? self.to_output(what...) : self.to_input(what...);
  };
  auto* const first = static_cast<double*>(numbers.address());
  for (double* at = first; at != first + numbers.size(); at += group) {
    if (format) {
      const Box box = map(Box{at[0], at[1], at[2], at[3]}, *format);
      std::copy(box.begin(), box.end(), at);
    } else {
      const Point point = map(Point{at[0], at[1]});
      at[0] = point.x;
      at[1] = point.y;
    }
  }
  return array;
}

// Six numbers, and the nine of a warp.
nb::tuple state_of(const Geometry& self) {
  nb::list state(nb::make_tuple(self.width, self.height, self.scale_x, self.scale_y, self.offset_x,
                                self.offset_y));
  for (std::size_t i = 0; self.warp && i < self.warp->size(); ++i) state.append((*self.warp)[i]);
  return nb::tuple(state);
}

void restore_geometry(Geometry* self, handle state) {
  const Argument from{"Geometry", "the pickle", state};
  const nb::tuple parts = from.items("a tuple");
  const auto side = [&](int i) { return read_as<std::int64_t>(from.with(parts[i])); };
  const auto number = [&](int i) { return read_as<double>(from.with(parts[i])); };
  if ((parts.size() != 6 && parts.size() != 15) || std::min(side(0), side(1)) < 1) {
    from.fail("this release cannot read the pickle");
  }
  new (self) Geometry{side(0), side(1), number(2), number(3), number(4), number(5)};
  if (parts.size() == 6) return;
  for (int next = 6; double& entry : self->warp.emplace()) entry = number(next++);
}

nb::object matrix_of(const Geometry& self) {
  nb::list numbers;
  for (const double number : self.matrix()) numbers.append(number);
  return nb::module_::import_("numpy").attr("array")(numbers).attr("reshape")(3, 3);
}

void bind_geometry(nb::module_& module) {
  nb::class_<Geometry>(
      module, "Geometry",
      "Where a pipeline puts an image of one size: output = input * scale + offset.\n\n"
      "A flip makes a scale negative. After a warp that they cannot describe, scales and offsets\n"
      "are NaN. A box becomes the least one around its corners. Nothing is clipped.")
      .def_ro("width", &Geometry::width, "Of the output.")
      .def_ro("height", &Geometry::height, "Of the output.")
      .def_ro("scale_x", &Geometry::scale_x)
      .def_ro("scale_y", &Geometry::scale_y)
      .def_ro("offset_x", &Geometry::offset_x)
      .def_ro("offset_y", &Geometry::offset_y)
      .def_prop_ro("matrix", &matrix_of, sig("def matrix(self) -> NDArray[Any]"),
                   "The whole mapping from input to output, 3 by 3.")
      .def("to_output", &mapped<true>, any("coordinates"), maybe("box_format"),
           sig("def to_output(self, coordinates: Coordinates, box_format: str | None = None)"
               " -> NDArray[Any]"),
           "Maps points (..., 2), or with `box_format` boxes (..., 4), onto the output.")
      .def("to_input", &mapped<false>, any("coordinates"), maybe("box_format"),
           sig("def to_input(self, coordinates: Coordinates, box_format: str | None = None)"
               " -> NDArray[Any]"),
           "Maps points (..., 2), or with `box_format` boxes (..., 4), back onto the input.")
      .def("__getstate__", &state_of, sig("def __getstate__(self) -> tuple[Any, ...]"))
      .def("__setstate__", &restore_geometry, any("state"),
           sig("def __setstate__(self, state: tuple[Any, ...], /) -> None"))
      .def("__repr__", [](const Geometry& self) {
        if (self.warp) {
          return nb::str("Geometry(width={}, height={}, matrix={})")
              .format(self.width, self.height, matrix_of(self).attr("tolist")());
        }
        return nb::str(
                   "Geometry(width={}, height={}, scale_x={:g}, scale_y={:g}, offset_x={:g}, "
                   "offset_y={:g})")
            .format(*state_of(self));
      });
}

void bind_call(nb::class_<Pipeline>& type) {
  const auto call = [](const Pipeline& self, handle images, handle boxes, handle out, handle device,
                       handle stream, handle seed) {
    return run_pipeline("pipeline", self, {images, boxes, out, device, stream, seed});
  };
  // The first form takes every call. The second tells type checkers what a list gives.
  for (const bool list : {false, true}) {
    const std::string signature =
        list ? std::string(
                   "def __call__(self, images: Sequence[Picture], boxes: None = None, *, "
                   "out: Array | Sequence[Array] | None = None, ") +
                   run_parameters + ", seed: int = 0) -> Tensor | list[Tensor]"
             : std::string(
                   "def __call__(self, images: Picture, boxes: Coordinates | None = None, "
                   "*, out: Array | None = None, ") +
                   run_parameters + ", seed: int = 0) -> Tensor";
    type.def(
        "__call__", call, any("images"), maybe("boxes"), nb::kw_only(), maybe("out"),
        maybe("device"), maybe("stream"), maybe("seed"), sig(signature.c_str()),
        "Runs the steps. GPU work is only queued: the result remembers it.\n\n"
        "A list gives one stacked tensor if the steps fix the size, else a list. With `out`,\n"
        "the result is a view of it. `boxes` is (N, 4), for a `crop_resize` step. `seed` joins\n"
        "that of each random step, so that one pipeline can draw anew in each call.");
  }
}

}  // namespace

nb::object run_pipeline(const char* op, const Pipeline& pipeline, const CallArguments& given) {
  Call call(op, given);
  if (call.boxes) {
    return call.deliver(call.perform([&] { return pipeline(call.images, call.boxes, call.run); }));
  }
  if (!call.images.is_list()) {
    const auto one = [&](const auto& image) { return pipeline(image, call.run); };
    return call.deliver(call.perform([&] { return std::visit(one, call.images.items()[0]); }));
  }
  if (call.run.out ? !call.run.out.is_list() : pipeline.fixes_size()) {
    return call.deliver(call.perform([&] { return pipeline(call.images, call.run).tensor(); }));
  }
  return call.deliver_each(call.perform([&] { return pipeline(call.images, call.run).list(); }));
}

// What needs other Python libraries is in the package's own modules.
void bind_recipes(nb::class_<Pipeline>& pipeline) {
  pipeline.def_static(
      "from_huggingface",
      [](handle name_or_path, handle like, handle revision) {
        const auto reference = read_as<Like>({"from_huggingface", "like", like});
        const nb::object path =
            nb::module_::import_("pixloom._huggingface").attr("locate")(name_or_path, revision);
        return Pipeline::from_huggingface(
            path_of("from_huggingface", path, "name_or_path").native(), reference);
      },
      any("name_or_path"), nb::kw_only(), any("like") = "pillow", maybe("revision"),
      sig("def from_huggingface(name_or_path: Path, *, like: str = 'pillow', "
          "revision: str | None = None) -> Pipeline"),
      "The steps of a Hugging Face image processor.\n\n"
      "Takes a preprocessor_config.json, a model's folder, or a name on the hub, which needs\n"
      "huggingface_hub. `like` is the back end of transformers: pillow or torchvision.");
  pipeline.def_static(
      "from_torchvision",
      [](handle transform, handle input) {
        return nb::module_::import_("pixloom._torchvision").attr("translate")(transform, input);
      },
      any("transform"), nb::kw_only(), maybe("input"),
      sig("def from_torchvision(transform: Any, *, input: str | None = None) -> Pipeline"),
      "The steps of a deterministic transform, a Compose, or pretrained weights.\n\n"
      "torchvision resizes PIL images and tensors differently. `input` says which the transform\n"
      "is given, 'pil' or 'tensor'; by default PIL images, unless it can only take tensors.");
}

nb::class_<Pipeline> bind_pipeline(nb::module_& module) {
  bind_geometry(module);
  nb::class_<Pipeline> type(
      module, "Pipeline",
      "An immutable list of steps that runs in as few passes over the pixels as it can.\n\n"
      "The result is that of running them one by one. Each builder returns a longer pipeline.\n"
      "Threads may share one, and it pickles.");
  type.def(nb::init<>(), "A pipeline without steps.");
  bind_call(type);
  type.def("then", &joined, any("more"), sig("def then(self, more: Pipeline) -> Pipeline"),
           "These steps, and then those of `more`.")
      .def_prop_ro("fixes_size", &Pipeline::fixes_size,
                   "Whether the steps give every input the same width and height.")
      .def("explain", &explain, any("images"), maybe("boxes"), nb::kw_only(), maybe("out"),
           maybe("device"),
           sig("def explain(self, images: Picture | Sequence[Picture], "
               "boxes: Coordinates | None = None, *, out: Array | Sequence[Array] | None = None, "
               "device: DeviceLike | None = None) -> str"),
           "The passes that such a call takes and the bytes it moves, as text. Runs nothing.")
      .def(
          "geometry",
          [](const Pipeline& self, handle width, handle height, handle image, handle seed) {
            return self.geometry(read_as<std::int64_t>({"geometry", "width", width}),
                                 read_as<std::int64_t>({"geometry", "height", height}),
                                 read_as<std::optional<std::int64_t>>({"geometry", "image", image}),
                                 read_optional<std::int64_t>({"geometry", "seed", seed}));
          },
          nb::kw_only(), any("width"), any("height"), maybe("image"), maybe("seed"),
          sig("def geometry(self, *, width: int, height: int, image: int | None = None, "
              "seed: int = 0) -> Geometry"),
          "Maps points and boxes between a picture of this size and its result.\n\n"
          "Steps that are random or have arguments for each image need `image`, the picture's\n"
          "place in the call, and the call's `seed`.")
      .def("to_json", &Pipeline::to_json, "Versioned JSON, which every later release reads.")
      .def_static("from_json", &from_json, any("text"),
                  sig("def from_json(text: str | bytes) -> Pipeline"),
                  "Reads what `to_json` writes.")
      .def("__getstate__", &Pipeline::to_json)
      .def(
          "__setstate__",
          [](Pipeline* self, handle state) {
            new (self) Pipeline(Pipeline::from_json(read_text({"Pipeline", "the pickle", state})));
          },
          any("state"), sig("def __setstate__(self, state: str, /) -> None"))
      .def(
          "__eq__", [](const Pipeline& self, const Pipeline& other) { return self == other; },
          nb::is_operator(), sig("def __eq__(self, other: object, /) -> bool"))
      .def("__hash__", &hash_of);
  module.def(
      "preset",
      [](handle name) { return presets::by_name(read_as<std::string>({"by_name", "name", name})); },
      any("name"), sig("def preset(name: str) -> Pipeline"));
  return type;
}

}  // namespace pixloom::python
