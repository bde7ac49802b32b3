// Tensor, and the functions that make one.

#include <algorithm>

#include "bindings.hpp"

namespace pixloom::python {
namespace {

using nb::handle;
using nb::sig;

template <auto query>
void add_property(nb::class_<Handle>& type, const char* name, const char* result, const char* doc) {
  const std::string signature = std::string("def ") + name + "(self) -> " + result;
  const auto get = [](const Handle& self) {
    const auto& value = (self.tensor.*query)();
    using Value = std::decay_t<decltype(value)>;
    if constexpr (std::is_integral_v<Value>) {
      return nb::cast(value);
    } else if constexpr (std::is_same_v<Value, Device>) {
      return to_python(value.str());
    } else {
      return to_python(value);
    }
  };
  type.def_prop_ro(name, get, sig(signature.c_str()), doc);
}

void add_properties(nb::class_<Handle>& type) {
  add_property<&Tensor::shape>(type, "shape", "tuple[int, ...]", "The extent of each dimension.");
  add_property<&Tensor::strides>(type, "strides", "tuple[int, ...]",
                                 "In bytes; may be zero, negative or unaligned.");
  add_property<&Tensor::rank>(type, "rank", "int", "The number of dimensions.");
  add_property<&Tensor::dtype>(type, "dtype", "str", R"(The element type, such as "uint8".)");
  add_property<&Tensor::layout>(type, "layout", "str", R"(One letter a dimension, such as "HWC".)");
  add_property<&Tensor::device>(type, "device", "str", R"("cpu" or "cuda:N".)");
  add_property<&Tensor::memory>(type, "memory", "str", "host, pinned, device or managed.");
  add_property<&Tensor::color>(type, "color", "str | None", "What the channels mean, if known.");
  add_property<&Tensor::read_only>(type, "read_only", "bool", "Whether it is refused as `out`.");
  add_property<&Tensor::size>(type, "size", "int", "The number of elements.");
  add_property<&Tensor::nbytes>(type, "nbytes", "int", "`size` times the size of an element.");
  add_property<&Tensor::is_packed>(type, "is_packed", "bool",
                                   "Whether the elements lie in row-major order without gaps.");
  add_property<&Tensor::width>(type, "width", "int", "The extent of W.");
  add_property<&Tensor::height>(type, "height", "int", "The extent of H.");
  add_property<&Tensor::channels>(type, "channels", "int", "The extent of C; 1 without a C.");
  type.def_prop_ro(
      "address",
      [](const Handle& self) { return reinterpret_cast<std::uintptr_t>(self.tensor.address()); },
      "The first element's address. Waits for nothing: call `synchronize` before using it.");
}

// NumPy takes `f(2, 3)` and `f((2, 3))` alike.
Dims spread(const char* op, const char* name, const nb::args& values) {
  return read_as<Dims>({op, name, values.size() == 1 ? handle(values[0]) : handle(values)});
}

void add_views(nb::class_<Handle>& type) {
  type.def(
      "__getitem__",
      [](const Handle& self, handle key) { return self.view(indexed(self.tensor, key)); },
      any("key"), sig("def __getitem__(self, key: Index | tuple[Index, ...]) -> Tensor"),
      "A view, by NumPy's rules for integers, slices, `...` and None.");
  type.def("__len__", [](const Handle& self) {
    if (self.tensor.rank() == 0) throw nb::type_error("a tensor of rank 0 has no length");
    return self.tensor.shape()[0];
  });
  type.def(
      "__iter__", [](handle self) { return nb::steal(PySeqIter_New(self.ptr())); },
      sig("def __iter__(self) -> Iterator[Tensor]"));
  type.def(
      "region",
      [](const Handle& self, handle x, handle y, handle width, handle height) {
        const auto number = [](const char* name, handle value) {
          return read_as<std::int64_t>({"region", name, value});
        };
        return self.view(self.tensor.region(
            {number("x", x), number("y", y), number("width", width), number("height", height)}));
      },
      nb::kw_only(), any("x") = 0, any("y") = 0, any("width"), any("height"),
      sig("def region(self, *, x: int = 0, y: int = 0, width: int, height: int) -> Tensor"),
      "A view of a rectangle of W and H.");
  type.def(
      "permute",
      [](const Handle& self, const nb::args& order) {
        if (order.size() == 1 && nb::isinstance<nb::str>(order[0])) {
          return self.view(
              self.tensor.permute(read_as<std::string>({"permute", "order", order[0]})));
        }
        std::vector<int> axes;
        for (const std::int64_t axis : spread("permute", "order", order)) {
          axes.push_back(static_cast<int>(std::clamp<std::int64_t>(axis, INT_MIN, INT_MAX)));
        }
        return self.view(self.tensor.permute(axes));
      },
      sig("def permute(self, *order: str | int | Sequence[int]) -> Tensor"),
      R"(A view with the dimensions reordered: `permute("CHW")` or `permute(2, 0, 1)`.)");
  type.def(
      "reshape",
      [](const Handle& self, const nb::args& shape, handle layout) {
        return self.view(
            self.tensor.reshape(spread("reshape", "shape", shape),
                                read_optional<std::string>({"reshape", "layout", layout})));
      },
      nb::arg("shape"), maybe("layout"),
      sig("def reshape(self, *shape: int | Sequence[int], layout: str | None = None) -> Tensor"),
      "A view of another shape; one extent may be -1. If the strides allow none, call `packed`.");
  type.def(
      "with_layout",
      [](const Handle& self, handle layout) {
        return self.view(
            self.tensor.with_layout(read_as<std::string>({"with_layout", "layout", layout})));
      },
      any("layout"), sig("def with_layout(self, layout: str) -> Tensor"),
      "A view whose dimensions have other names. Nothing moves.");
  type.def(
      "with_color",
      [](const Handle& self, handle color) {
        return self.view(
            self.tensor.with_color(read_as<std::optional<Color>>({"with_color", "color", color})));
      },
      any("color"), sig("def with_color(self, color: str | None) -> Tensor"),
      "A view with another colour tag. The pixels stay as they are.");
}

void add_copies(nb::class_<Handle>& type) {
  type.def(
      "to",
      [](const Handle& self, handle device, handle stream) {
        return moved_to(self, read_as<Device>({"to", "device", device}),
                        read_optional<Stream>({"to", "stream", stream}));
      },
      any("device"), nb::kw_only(), maybe("stream"),
      sig("def to(self, device: DeviceLike, *, stream: StreamLike | None = None) -> Tensor"),
      "This tensor if it is on `device`, else a packed copy there.");
  type.def(
      "packed",
      [](const Handle& self, handle stream) {
        const auto on = read_optional<Stream>({"packed", "stream", stream});
        return self.tensor.is_packed() ? self : cloned(self, on);
      },
      nb::kw_only(), maybe("stream"),
      sig("def packed(self, *, stream: StreamLike | None = None) -> Tensor"),
      "This tensor if it is packed, else a packed copy.");
  type.def(
      "clone",
      [](const Handle& self, handle stream) {
        return cloned(self, read_optional<Stream>({"clone", "stream", stream}));
      },
      nb::kw_only(), maybe("stream"),
      sig("def clone(self, *, stream: StreamLike | None = None) -> Tensor"),
      "A packed copy on the same device.");
  type.def("synchronize", &wait_for, "Blocks until the work pending on the tensor is done.");
}

nb::object as_array(const Handle& self, handle dtype, handle copy) {
  const auto wish = read_as<std::optional<bool>>({"__array__", "copy", copy});
  const bool downloads = self.tensor.device().is_cuda();
  if (downloads && wish == false) {
    throw InvalidArgument("__array__: copy is False, but " + self.tensor.str() + " is on a GPU");
  }
  const bool copies = wish == true && !downloads;
  const nb::object array = export_numpy(self);
  nb::object result =
      array.attr("astype")(dtype.is_none() ? nb::object(array.attr("dtype")) : nb::borrow(dtype),
                           nb::arg("copy") = copies);
  if (wish == false && !result.is(array)) {
    throw InvalidArgument("__array__: copy is False, but another dtype needs one");
  }
  return result;
}

// Pickles hold this tuple, so every later release must read it.
nb::tuple tensor_state(const Handle& self) {
  const Tensor& tensor = self.tensor;
  const Handle host = moved_to(self, Device::cpu());
  const Tensor packed = without_gil([&] { return host.tensor.packed(); });
  wait_for(host);
  return nb::make_tuple(nb::bytes(packed.address(), packed.nbytes()), to_python(tensor.shape()),
                        to_python(tensor.dtype()), to_python(tensor.layout()),
                        to_python(tensor.color()), to_python(tensor.device().str()));
}

void restore(Handle* self, handle pickle) {
  const Argument from{"Tensor", "the pickle", pickle};
  const nb::tuple state = from.items("a tuple");
  const auto part = [&](std::size_t i) { return from.with(state[i]); };
  if (state.size() != 6 || !nb::isinstance<nb::bytes>(state[0]))
    from.fail("this release cannot read the pickle");
  const auto bytes = nb::cast<nb::bytes>(state[0]);
  const Tensor stored =
      wrap(bytes.data(), {.shape = read_as<Dims>(part(1)),
                          .dtype = read_as<DType>(part(2)),
                          .layout = read_as<std::string>(part(3)),
                          .color = read_as<std::optional<Color>>(part(4)),
                          .buffer_size = static_cast<std::int64_t>(bytes.size())});
  const auto device = read_as<Device>(part(5));
  new (self)
      Handle(without_gil([&] { return device.is_cpu() ? stored.clone() : stored.to(device); }));
}

nb::object number_of(const Handle& self) {
  if (self.tensor.rank() != 0) {
    throw nb::type_error(
        ("only a tensor of rank 0 is a number, but this is " + self.tensor.str()).c_str());
  }
  return export_numpy(self).attr("item")();
}

// Without these, int() and float() would parse the tensor's bytes as text.
void add_numbers(nb::class_<Handle>& type) {
  type.def("__int__", [](const Handle& self) { return nb::int_(number_of(self)); });
  type.def("__float__", [](const Handle& self) { return nb::float_(number_of(self)); });
  type.def("__index__", [](const Handle& self) {
    return read_as<std::int64_t>({"Tensor", "an index", number_of(self)});
  });
  type.def("__bool__", [](const Handle& self) {
    return self.tensor.rank() == 0 ? !number_of(self).equal(nb::int_(0))
                                   : self.tensor.shape()[0] != 0;
  });
}

void add_protocols(nb::class_<Handle>& type) {
  type.def("numpy", &export_numpy, sig("def numpy(self) -> NDArray[Any]"),
           "A NumPy array, after waiting: over the same memory on the CPU, a copy from a GPU.");
  type.def("__array__", &as_array, maybe("dtype"), maybe("copy"),
           sig("def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]"));
  type.def("__dlpack__", &export_dlpack, nb::kw_only(), maybe("stream"), maybe("max_version"),
           maybe("dl_device"), maybe("copy"),
           sig("def __dlpack__(self, *, stream: Any = None, "
               "max_version: tuple[int, int] | None = None, "
               "dl_device: tuple[int, int] | None = None, copy: bool | None = None) -> Any"));
  type.def("__dlpack_device__", &dlpack_device,
           sig("def __dlpack_device__(self) -> tuple[int, int]"));
  type.def_prop_ro("__cuda_array_interface__", &export_cuda_array,
                   sig("def __cuda_array_interface__(self) -> dict[str, Any]"));
  type.def("__getstate__", &tensor_state, sig("def __getstate__(self) -> tuple[Any, ...]"));
  type.def("__setstate__", &restore, any("state"),
           sig("def __setstate__(self, state: tuple[Any, ...], /) -> None"));
  type.def(
      "__repr__", [](const Handle& self) { return to_python(self.tensor.str()); },
      sig("def __repr__(self) -> str"));
}

Handle wrap_array(handle array, handle layout, handle color) {
  Handle result = import_lasting({"wrap", "the argument", array});
  if (!layout.is_none()) {
    result.tensor = result.tensor.with_layout(read_as<std::string>({"wrap", "layout", layout}));
  }
  if (!color.is_none()) {
    result.tensor = result.tensor.with_color(read_as<Color>({"wrap", "color", color}));
  }
  return result;
}

Handle allocate(handle shape, handle dtype, handle layout, handle device, handle memory,
                handle row_alignment, handle alignment, handle stream) {
  const Allocation how{
      .layout = read_optional<std::string>({"empty", "layout", layout}),
      .device = read_optional<Device>({"empty", "device", device}),
      .memory = read_as<std::optional<Memory>>({"empty", "memory", memory}),
      .row_alignment = read_as<std::int64_t>({"empty", "row_alignment", row_alignment}),
      .alignment = read_as<std::int64_t>({"empty", "alignment", alignment}),
      .stream = read_optional<Stream>({"empty", "stream", stream})};
  const auto extents = read_as<Dims>({"empty", "shape", shape});
  const auto type = read_as<DType>({"empty", "dtype", dtype});
  return Handle(without_gil([&] { return Tensor::empty(extents, type, how); }));
}

void copy_array(handle source, handle target, handle stream) {
  const auto given = read_optional<Stream>({"copy", "stream", stream});
  const Handle from = import_tensor({"copy", "the source", source}, given);
  const Handle to = import_tensor({"copy", "the target", target}, given);
  Ordering ordering(given, to.tensor.device());
  ordering.reads(from);
  ordering.writes(to);
  ordering.run([&](const Stream& on) {
    copy(from.tensor, to.tensor, on);
    return true;
  });
}

}  // namespace

void bind_tensor(nb::module_& module) {
  static const std::array<PyType_Slot, 2> slots{
      {{Py_bf_getbuffer, reinterpret_cast<void*>(&export_buffer)}, {0, nullptr}}};
  nb::class_<Handle> type(module, "Tensor", nb::type_slots(slots.data()),
                          nb::is_weak_referenceable(),
                          "Strided memory on one device. Views share it and keep it alive.\n\n"
                          "Get one from `wrap`, `Tensor.empty`, `load` or an operator.");
  add_properties(type);
  add_views(type);
  add_copies(type);
  add_numbers(type);
  add_protocols(type);

  module.def(
      "wrap", &wrap_array, any("obj"), maybe("layout"), nb::kw_only(), maybe("color"),
      sig("def wrap(obj: Array, layout: str | None = None, *, color: str | None = None)"
          " -> Tensor"),
      "A Tensor over the memory of a buffer, a DLPack tensor or a CUDA array.\n\n"
      "Only a PIL image is copied. Without `layout`, ranks 2, 3 and 4 are HW, HWC and NHWC.");
  type.def_static("empty", &allocate, any("shape"), any("dtype") = "uint8", nb::kw_only(),
                  maybe("layout"), maybe("device"), maybe("memory"), any("row_alignment") = 1,
                  any("alignment") = 64, maybe("stream"),
                  sig("def empty(shape: int | Sequence[int], dtype: DTypeLike = 'uint8', *, "
                      "layout: str | None = None, device: DeviceLike | None = None, "
                      "memory: str | None = None, row_alignment: int = 1, alignment: int = 64, "
                      "stream: StreamLike | None = None) -> Tensor"),
                  "Allocates without initialising, by default on the CPU.\n\n"
                  "`memory` may be pinned on the CPU and managed on a GPU. The stride of H is a\n"
                  "multiple of `row_alignment`, and the address of `alignment`.");
  module.def("copy", &copy_array, any("source"), any("target"), nb::kw_only(), maybe("stream"),
             sig("def copy(source: Array, target: Array, *, stream: StreamLike | None = None)"
                 " -> None"),
             "Copies between arrays of one shape and dtype, with any strides, on any devices.");
}

}  // namespace pixloom::python
