#include <algorithm>
#include <pixloom/dlpack.hpp>

#include "exchange.hpp"

namespace pixloom::python {
namespace {

using namespace nb::literals;

// A class of a module that the program may import at any time, or never.
class ForeignClass {
 public:
  constexpr ForeignClass(const char* module, const char* name) : module_(module), name_(name) {}

  bool has(nb::handle value) {
    if (type_ == nullptr) {
      const nb::handle module = loaded_module(module_);
      nb::object type = module.is_valid() ? attribute(module, name_) : nb::object();
      if (!type.is_valid() || !type.is_type()) return false;
      type_ = reinterpret_cast<PyTypeObject*>(type.release().ptr());
    }
    return PyObject_TypeCheck(value.ptr(), type_) != 0;
  }

  /// Once `has` was true.
  nb::handle type() const { return reinterpret_cast<PyObject*>(type_); }

 private:
  const char* module_;
  const char* name_;
  PyTypeObject* type_ = nullptr;
};

ForeignClass numpy_array("numpy", "ndarray");
ForeignClass torch_tensor("torch", "Tensor");
ForeignClass cupy_array("cupy", "ndarray");
ForeignClass pil_image("PIL.Image", "Image");

DType dtype_of(const Argument& from, char order, char kind, std::int64_t size,
               std::string_view spelled) {
  if (size > 1 && (order == '>' || order == '!')) {
    from.fail(std::string(from.name) + " is big-endian; convert it with astype() first");
  }
  for (const Spelling& spelling : spellings) {
    if (spelling.kind == kind && size_of(spelling.dtype) == size) return spelling.dtype;
  }
  const nb::object dtype = attribute(from.value, "dtype");
  from.fail(std::string(from.name) + " has elements of type " +
            (dtype.is_valid() ? nb::str(dtype).c_str() : std::string(spelled)) +
            ", which are not supported; convert to uint8 or float32");
}

DType buffer_dtype(const Argument& from, const Py_buffer& view) {
  const std::string_view format = view.format == nullptr ? "B" : view.format;
  const bool has_order = format.size() == 2 && std::strchr("@=<>!^", format[0]) != nullptr;
  const char letter = has_order || format.size() == 1 ? format.back() : '?';
  const auto among = [&](const char* letters) { return std::strchr(letters, letter) != nullptr; };
  const char kind = among("BHILQc") ? 'u' : among("bhilqn") ? 'i' : among("efd") ? 'f' : '?';
  return dtype_of(from, has_order ? format[0] : '=', kind, view.itemsize, format);
}

// Returns `make()`. The library's messages know neither the call nor the argument.
template <class Make>
Tensor wrapped(const Argument& from, const Make& make) {
  try {
    return make();
  } catch (const InvalidArgument& error) {
    from.fail(from.name + std::string(" is no usable array: ") + error.what());
  }
}

struct Buffer {
  Buffer() = default;
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() {
    if (const WithGil gil{}) PyBuffer_Release(&view);
  }
  Py_buffer view{};
};

// Null if there is no buffer, which arrays on a GPU say by raising.
Tensor from_buffer(const Argument& from) {
  if (PyObject_CheckBuffer(from.value.ptr()) == 0) return {};
  const auto buffer = std::make_shared<Buffer>();
  const Py_buffer& view = buffer->view;
  if (PyObject_GetBuffer(from.value.ptr(), &buffer->view, PyBUF_RECORDS_RO) != 0) {
    PyErr_Clear();
    // NumPy's other protocols would refuse its dates too, without naming the argument.
    if (numpy_array.has(from.value)) dtype_of(from, '=', '?', 1, "");
    return {};
  }
  const DType dtype = buffer_dtype(from, view);
  return wrapped(from, [&] {
    return wrap(
        view.buf,
        {.shape = Dims(view.shape, view.shape + view.ndim),
         .strides = view.strides == nullptr ? Dims{} : Dims(view.strides, view.strides + view.ndim),
         .dtype = dtype,
         .read_only = view.readonly != 0,
         .owner = buffer});
  });
}

Tensor from_capsule(const Argument& from, nb::handle capsule, const Stream& stream) {
  const bool versioned = PyCapsule_IsValid(capsule.ptr(), dlpack::versioned) != 0;
  if (!versioned && PyCapsule_IsValid(capsule.ptr(), dlpack::legacy) == 0) {
    from.fail(std::string(from.name) + " gave no DLPack capsule, or one that was used already");
  }
  void* managed =
      PyCapsule_GetPointer(capsule.ptr(), versioned ? dlpack::versioned : dlpack::legacy);
  const DLPackImport how{.stream = stream};
  Tensor tensor = wrapped(from, [&] {
    return versioned ? from_dlpack(static_cast<DLManagedTensorVersioned*>(managed), how)
                     : from_dlpack(static_cast<DLManagedTensor*>(managed), how);
  });
  PyCapsule_SetName(capsule.ptr(), versioned ? "used_dltensor_versioned" : "used_dltensor");
  return tensor;
}

Handle owned_by(Framework framework, Tensor tensor) {
  Handle handle(std::move(tensor), framework);
  handle.is_foreign = framework != Framework::none;
  if (handle.peers) {
    handle.peers->add(framework);
    handle.peers->opaque_owner = framework == Framework::none;
  }
  return handle;
}

// The start of the table of C functions that DLPack 1.3 lets an array's class offer.
struct ExchangeTable {
  std::uint32_t major;
  std::uint32_t minor;
  const void* earlier_table;
  void (*allocate)();
  int (*export_array)(void* array, DLManagedTensorVersioned** managed);
};

const ExchangeTable* exchange_table(nb::handle type) {
  constexpr const char* name = "dlpack_exchange_api";
  const nb::object capsule = attribute(type, "__dlpack_c_exchange_api__");
  if (!capsule.is_valid() || PyCapsule_IsValid(capsule.ptr(), name) == 0) return nullptr;
  const auto* table = static_cast<const ExchangeTable*>(PyCapsule_GetPointer(capsule.ptr(), name));
  return table->major == 1 && table->export_array != nullptr ? table : nullptr;
}

// A quarter of the time of `to_dlpack`. Null for an older PyTorch, a subclass, or a tensor that it
// refuses, so that those go the usual way and get its errors.
Tensor from_torch_table(nb::handle value) {
  static const ExchangeTable* table = nullptr;
  static bool is_known = false;  // the GIL guards both
  if (!is_known) table = exchange_table(torch_tensor.type());
  is_known = true;
  if (table == nullptr || !value.type().is(torch_tensor.type())) return {};
  DLManagedTensorVersioned* managed = nullptr;
  if (table->export_array(value.ptr(), &managed) != 0) {
    PyErr_Clear();
    return {};
  }
  try {
    return from_dlpack(managed);
  } catch (...) {
    delete_dlpack(managed);
    throw;
  }
}

// Tensor.__dlpack__ is written in Python and alone takes longer than a whole call may.
Handle from_torch(const Argument& from) {
  // Python finds an attribute much sooner by a string that it has seen before.
  static const nb::handle requires_grad = PyUnicode_InternFromString("requires_grad");
  static const nb::handle is_neg = PyUnicode_InternFromString("is_neg");
  if (from.value.attr(requires_grad).is(nb::handle(Py_True))) {
    from.fail(std::string(from.name) + " requires gradients, which would be lost; use detach()");
  }
  if (from.value.attr(is_neg)().is(nb::handle(Py_True))) {
    from.fail(std::string(from.name) + " is a lazily negated view; use resolve_neg()");
  }
  if (Tensor tensor = from_torch_table(from.value)) {
    return owned_by(Framework::torch, std::move(tensor));
  }
  static nb::handle to_capsule;
  if (!to_capsule.is_valid()) {
    to_capsule = nb::getattr(loaded_module("torch.utils.dlpack"), "to_dlpack").release();
  }
  return owned_by(Framework::torch, from_capsule(from, to_capsule(from.value), {}));
}

Handle from_dlpack_protocol(const Argument& from, nb::handle method, Stream stream) {
  const nb::object locate = attribute(from.value, "__dlpack_device__");
  const nb::object place = locate.is_valid() ? locate() : nb::none();
  if (!PyTuple_Check(place.ptr()) || nb::len(place) != 2) {
    from.fail(from.name +
              std::string(" has __dlpack__, but no __dlpack_device__ that gives a pair"));
  }
  const auto kind = read_as<std::int64_t>(from.with(nb::object(place[0])));
  nb::dict options;
  if (kind == dlpack::cuda || kind == dlpack::managed) {
    if (!stream) stream = Stream::current(Device::cuda(nb::cast<int>(place[1])));
    options["stream"] =
        std::max<std::uintptr_t>(reinterpret_cast<std::uintptr_t>(stream.handle()), 1);
  } else {
    stream = {};
  }
  nb::object capsule;
  try {
    capsule = method(**options, "max_version"_a = nb::make_tuple(1, 0));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
    capsule = method(**options);  // a producer from before DLPack 1
  }
  return owned_by(Framework::none, from_capsule(from, capsule, stream));
}

Tensor from_cuda_array(const Argument& from, nb::handle interface, std::optional<Device> device) {
  const auto entry = [&](const char* key) { return interface.attr("get")(key); };
  const nb::object data = nb::hasattr(interface, "get") ? entry("data") : nb::none();
  if (!from.with(data).is_list() || nb::len(data) != 2) {
    from.fail(from.name + std::string(" has a __cuda_array_interface__ without a pair of data"));
  }
  if (!entry("mask").is_none()) from.fail(std::string(from.name) + " has a mask");
  const auto type = read_as<std::string>({from.op, "typestr", entry("typestr")});
  const bool simple = type.size() == 3;

  const auto address = read_as<std::int64_t>({from.op, "data", nb::object(data[0])});
  const auto shape = read_as<Dims>({from.op, "shape", entry("shape")});
  // Without elements there is no address to ask the driver about.
  const bool is_empty = address == 0 || std::ranges::count(shape, 0) != 0;
  Foreign what{
      .shape = shape,
      .strides = read_optional<Dims>({from.op, "strides", entry("strides")}),
      .dtype = dtype_of(from, type[0], simple ? type[1] : '?', simple ? type[2] - '0' : 0, type),
      .device = is_empty ? device.value_or(Device::cuda()) : device,
      .read_only = nb::bool_(nb::object(data[1])).is(nb::handle(Py_True)),
      .owner = keep_alive(from.value)};
  Tensor tensor = wrap(reinterpret_cast<void*>(address), std::move(what));  // NOLINT(*-int-to-ptr)
  if (tensor.memory() == Memory::host) {
    from.fail(std::string(from.name) +
              " has a __cuda_array_interface__, but no GPU here knows its address");
  }
  return tensor;
}

Handle from_pil(const Argument& from) {
  const nb::object pixels = nb::module_::import_("pixloom._pillow").attr("pixels")(from.value);
  const Tensor tensor = from_buffer(from.with(nb::object(pixels[0])));
  return Handle(tensor.with_color(read_as<Color>(from.with(nb::object(pixels[1])))));
}

}  // namespace

Handle import_tensor(const Argument& from, const Stream& stream) {
  const nb::handle value = from.value;
  if (const auto* own = from.get_if<Handle>()) return *own;
  if (!numpy_array.has(value)) {
    if (torch_tensor.has(value)) return from_torch(from);
    if (cupy_array.has(value)) {
      // Unlike DLPack, this keeps strides in bytes.
      const Device device = Device::cuda(nb::cast<int>(value.attr("device").attr("id")));
      const nb::object interface = value.attr("__cuda_array_interface__");
      return owned_by(Framework::cupy, from_cuda_array(from, interface, device));
    }
  }
  if (Tensor tensor = from_buffer(from)) return owned_by(Framework::none, std::move(tensor));
  if (const nb::object method = attribute(value, "__dlpack__"); method.is_valid()) {
    return from_dlpack_protocol(from, method, stream);
  }
  if (const nb::object cuda = attribute(value, "__cuda_array_interface__"); cuda.is_valid()) {
    Handle handle = owned_by(Framework::none, from_cuda_array(from, cuda, {}));
    const auto own = read_optional<Stream>({from.op, "stream", cuda.attr("get")("stream")});
    if (own && handle.peers) {
      handle.peers->stream = own;
      handle.peers->opaque_owner = false;
    } else if (own) {
      without_gil([&] { own.synchronize(); });  // pinned memory, which the host will read
    }
    return handle;
  }
  if (PyCapsule_CheckExact(value.ptr())) {
    return owned_by(Framework::none, from_capsule(from, value, {}));
  }
  if (pil_image.has(value)) return from_pil(from);
  if (PyUnicode_Check(value.ptr()) || nb::hasattr(value, "__fspath__")) {
    from.must_be("an array; load() reads a file");
  }
  from.must_be("a Tensor, a NumPy, PyTorch, CuPy or JAX array, a buffer or a PIL image");
}

Handle import_lasting(const Argument& from) {
  Handle handle = import_tensor(from);
  if (handle.is_foreign && handle.peers) {
    if (const Stream stream = current_stream(handle.follows, handle.tensor.device())) {
      handle.tensor.record(stream);
    }
  }
  return handle;
}

}  // namespace pixloom::python
