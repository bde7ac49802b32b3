#include <algorithm>
#include <pixloom/dlpack.hpp>

#include "exchange.hpp"

namespace pixloom::python {
namespace {

// Null for bfloat16, which only DLPack can name.
const Spelling* spelling_of(DType dtype) {
  const auto* found = std::ranges::find(spellings, dtype, &Spelling::dtype);
  return found == spellings.end() ? nullptr : found;
}

// The consumer of some GPU memory, which may have work queued when it lets go.
class Consumer {
 public:
  Consumer(const Handle& handle, Stream stream) : tensor_(handle.tensor) {
    if (!stream) return;
    // A handle may be destroyed before the export ends, unless it is the default stream, comes from
    // PyTorch's everlasting pool, or belongs to a CuPy object that we keep.
    bool lasts = stream.handle() == nullptr;
    for (const Framework framework : frameworks) {
      const Stream current = current_stream(framework, tensor_.device());
      if (!current || current.handle() != stream.handle()) continue;
      handle.peers->add(framework);
      candidates_.push_back(framework);
      lasts = true;
      if (framework == Framework::cupy) {
        const nb::handle cuda = loaded_module("cupy.cuda");
        keeps_stream_ = keep_alive(cuda.attr("get_current_stream")(tensor_.device().index()));
      }
    }
    const bool per_thread = reinterpret_cast<std::uintptr_t>(stream.handle()) == 2;
    if (lasts && !per_thread) stream_ = std::move(stream);
  }

  bool is_known() const { return static_cast<bool>(stream_); }

  // Holds the memory until the consumer's stream, and the one it has moved to since, get this far.
  void release() const noexcept {
    if (!is_known()) {
      quarantine(tensor_);
      return;
    }
    const WithGil gil;
    if (!gil) {
      quarantine(tensor_);
      return;
    }
    const nb::error_scope unwinding;  // the consumer may be letting go because of an exception
    try {
      tensor_.record(stream_);
      for (const Framework framework : candidates_) {
        const Stream now = current_stream(framework, tensor_.device());
        if (now && now.handle() != stream_.handle()) tensor_.record(now);
      }
    } catch (const std::exception&) {
      quarantine(tensor_);
    }
  }

 private:
  Tensor tensor_;
  Stream stream_;
  std::vector<Framework> candidates_;
  std::shared_ptr<const void> keeps_stream_;
};

// Deletes a tensor that no consumer took. One that does renames the capsule.
template <class Managed>
void drop_capsule(PyObject* capsule) noexcept {
  const char* name = std::is_same_v<Managed, DLManagedTensor> ? dlpack::legacy : dlpack::versioned;
  if (PyCapsule_IsValid(capsule, name) == 0) return;
  const nb::error_scope unwinding;
  delete_dlpack(static_cast<Managed*>(PyCapsule_GetPointer(capsule, name)));
}

template <class Managed>
nb::object capsule_of(Managed* managed, const char* name) {
  PyObject* capsule = PyCapsule_New(managed, name, &drop_capsule<Managed>);
  if (capsule != nullptr) return nb::steal(capsule);
  delete_dlpack(managed);
  throw nb::python_error();
}

// Where a consumer wants a tensor, and as what kind of memory. Unless asked, pinned and managed
// memory go as plain CPU and CUDA memory, which is all that PyTorch and JAX take.
std::pair<Device, Memory> destination(const Tensor& tensor, nb::handle dl_device) {
  if (dl_device.is_none()) {
    return {tensor.device(), tensor.device().is_cpu() ? Memory::host : Memory::device};
  }
  const auto place = read_as<Dims>({"__dlpack__", "dl_device", dl_device});
  if (place.size() == 2 && place[1] >= 0 && place[1] <= INT_MAX) {
    const Device gpu = Device::cuda(static_cast<int>(place[1]));
    if (place[0] == dlpack::cpu) return {Device::cpu(), Memory::host};
    if (place[0] == dlpack::cuda) return {gpu, Memory::device};
    if (place[0] == dlpack::pinned && tensor.memory() == Memory::pinned) {
      return {Device::cpu(), Memory::pinned};
    }
    if (place[0] == dlpack::managed && tensor.memory() == Memory::managed &&
        tensor.device() == gpu) {
      return {gpu, Memory::managed};
    }
  }
  throw nb::buffer_error(
      ("__dlpack__: " + tensor.str() + " cannot go to the device " + nb::repr(dl_device).c_str())
          .c_str());
}

// Why `tensor` cannot go out as it is; null if it can.
const char* reason_to_copy(const Tensor& tensor, Device device, bool versioned) {
  if (device != tensor.device()) return "it is on another device";
  const auto address = reinterpret_cast<std::uintptr_t>(tensor.address());
  if (!fits_dlpack(tensor) || address % size_of(tensor.dtype()) != 0) return "it is not aligned";
  if (tensor.read_only() && !versioned) return "it is read-only, which needs max_version=(1, 0)";
  return nullptr;
}

bool runs_backwards(const Tensor& tensor) {
  return std::ranges::any_of(tensor.strides(), [](std::int64_t stride) { return stride < 0; });
}

}  // namespace

Handle moved_to(const Handle& self, Device device, const Stream& stream) {
  if (device == self.tensor.device()) return self;
  Ordering ordering(stream, device);
  ordering.reads(self);
  return ordering.result(
      ordering.run([&](const Stream& on) { return self.tensor.to(device, on); }));
}

Handle cloned(const Handle& self, const Stream& stream) {
  Ordering ordering(stream);
  ordering.reads(self);
  return ordering.result(ordering.run([&](const Stream& on) { return self.tensor.clone(on); }));
}

nb::object export_dlpack(const Handle& self, nb::handle stream, nb::handle max_version,
                         nb::handle dl_device, nb::handle copy) {
  const auto version = read_optional<Dims>({"__dlpack__", "max_version", max_version});
  const bool versioned = !version.empty() && version[0] >= 1;
  const auto [device, memory] = destination(self.tensor, dl_device);
  const auto wish = read_as<std::optional<bool>>({"__dlpack__", "copy", copy});
  const bool must_copy = wish.value_or(false);
  const bool may_copy = wish.value_or(true);

  // None is the legacy default stream, and -1 asks for no ordering.
  Stream consumer_stream;
  const Argument given{"__dlpack__", "stream", stream};
  if (device.is_cuda() && !stream.equal(nb::int_(-1))) {
    consumer_stream = given.is_none() ? stream_of(0) : read_as<Stream>(given);
  }

  const char* reason = reason_to_copy(self.tensor, device, versioned);
  if (reason != nullptr && !may_copy) {
    throw nb::buffer_error(
        ("__dlpack__: copy is False, but " + self.tensor.str() + " needs one: " + reason).c_str());
  }
  // PyTorch cannot take negative strides, so only a consumer that forbids a copy gets them.
  const bool copies = must_copy || reason != nullptr || (may_copy && runs_backwards(self.tensor));
  Handle shared = self;
  if (copies) {
    shared = device == self.tensor.device() ? cloned(self, consumer_stream)
                                            : moved_to(self, device, consumer_stream);
  }

  DLPackExport how{.ordered = false, .memory = memory, .copied = copies};
  if (device.is_cpu() || (copies && !consumer_stream)) wait_for(shared);
  if (device.is_cuda()) {
    if (consumer_stream) {
      Ordering ordering(consumer_stream);
      ordering.reads(shared);
      ordering.run([&](const Stream& on) { return shared.tensor.data(on); });
    }
    const Consumer consumer(shared, consumer_stream);
    if (!consumer.is_known()) clear_quarantine(false);
    how.release = [consumer] { consumer.release(); };
  }
  if (versioned) {
    return capsule_of(to_dlpack_versioned(shared.tensor, std::move(how)), dlpack::versioned);
  }
  return capsule_of(to_dlpack(shared.tensor, std::move(how)), dlpack::legacy);
}

nb::object dlpack_device(const Handle& self) {
  const Device device = self.tensor.device();
  return device.is_cpu() ? nb::make_tuple(dlpack::cpu, 0)
                         : nb::make_tuple(dlpack::cuda, device.index());
}

nb::object export_cuda_array(const Handle& self) {
  const Tensor& tensor = self.tensor;
  const Spelling* spelling = spelling_of(tensor.dtype());
  if (tensor.device().is_cpu() || spelling == nullptr) {
    throw nb::attribute_error((tensor.str() + " has no __cuda_array_interface__").c_str());
  }
  // The consumer names no stream, and not every consumer heeds ours.
  clear_quarantine(false);
  wait_for(self);
  self.peers->lent = tensor;
  for (const Framework framework : frameworks) {
    if (current_stream(framework, tensor.device())) self.peers->add(framework);
  }
  const int size = size_of(tensor.dtype());
  const auto address = reinterpret_cast<std::uintptr_t>(tensor.address());
  nb::dict interface;
  interface["version"] = 3;
  interface["shape"] = to_python(tensor.shape());
  interface["strides"] = tensor.is_packed() ? nb::none() : to_python(tensor.strides());
  interface["typestr"] =
      to_python(std::string{size == 1 ? '|' : '<', spelling->kind, static_cast<char>('0' + size)});
  interface["data"] = nb::make_tuple(tensor.size() == 0 ? 0 : address, tensor.read_only());
  interface["stream"] = nb::none();
  return interface;
}

int export_buffer(PyObject* self, Py_buffer* view, int flags) {
  static_assert(std::is_same_v<Py_ssize_t, Dims::value_type>);
  view->obj = nullptr;
  const auto refuse = [](const char* why) {
    PyErr_Format(PyExc_BufferError, "the tensor has no such buffer: %s", why);
    return -1;
  };
  if (!nb::inst_ready(self)) return refuse("it is not initialised");
  const Handle& handle = *nb::inst_ptr<Handle>(self);
  const Tensor& tensor = handle.tensor;
  const Spelling* spelling = spelling_of(tensor.dtype());
  const auto asks = [&](int flag) { return (flags & flag) == flag; };
  if (tensor.device().is_cuda()) return refuse("it is on a GPU; use numpy()");
  if (spelling == nullptr && asks(PyBUF_FORMAT)) return refuse("only DLPack knows bfloat16");
  if (tensor.read_only() && asks(PyBUF_WRITABLE)) return refuse("it is read-only");
  const bool needs_packed = !asks(PyBUF_STRIDES) || asks(PyBUF_C_CONTIGUOUS) ||
                            asks(PyBUF_F_CONTIGUOUS) || asks(PyBUF_ANY_CONTIGUOUS);
  if (needs_packed && !tensor.is_packed()) return refuse("it is not packed; use packed()");
  if (asks(PyBUF_F_CONTIGUOUS) && tensor.rank() > 1) return refuse("it is row-major");
  try {
    wait_for(handle);
  } catch (const std::exception& error) {
    return refuse(error.what());
  }
  // A handle never changes, so its shape and strides last as long as `self`.
  *view = {
      .buf = tensor.address(),
      .obj = Py_NewRef(self),
      .len = tensor.nbytes(),
      .itemsize = size_of(tensor.dtype()),
      .readonly = tensor.read_only() ? 1 : 0,
      .ndim = asks(PyBUF_ND) ? tensor.rank() : 1,
      .format = asks(PyBUF_FORMAT) ? const_cast<char*>(spelling->format) : nullptr,
      .shape = asks(PyBUF_ND) ? const_cast<Py_ssize_t*>(tensor.shape().data()) : nullptr,
      .strides = asks(PyBUF_STRIDES) ? const_cast<Py_ssize_t*>(tensor.strides().data()) : nullptr,
      .suboffsets = nullptr,
      .internal = nullptr};
  return 0;
}

nb::object export_numpy(const Handle& self) {
  if (self.tensor.dtype() == DType::bfloat16) {
    throw InvalidArgument("numpy: NumPy has no bfloat16; cast to float32, or use DLPack");
  }
  static nb::handle as_array;
  if (!as_array.is_valid()) {
    as_array = nb::getattr(nb::module_::import_("numpy"), "asarray").release();
  }
  const Handle host = moved_to(self, Device::cpu());
  wait_for(host);  // here an error can be raised as itself
  return as_array(nb::cast(host));
}

}  // namespace pixloom::python
