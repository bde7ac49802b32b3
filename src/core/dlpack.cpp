#include "core/dlpack.hpp"

#include <pixloom/dlpack.hpp>

#include "core/check.hpp"

namespace pixloom {
namespace {

namespace dl = core::dl;
using core::require;

dl::Number number_of(DType dtype) {
  switch (dtype) {
    case DType::uint8:
    case DType::uint16:
    case DType::uint32: return dl::Number::unsigned_int;
    case DType::float16:
    case DType::float32:
    case DType::float64: return dl::Number::ieee;
    case DType::bfloat16: return dl::Number::bfloat;
    default: return dl::Number::signed_int;
  }
}

DType dtype_of(const dl::View& view) {
  for (std::size_t i = 0; i < names<DType>().size(); ++i) {
    const auto dtype = static_cast<DType>(i);
    if (number_of(dtype) == view.number && 8 * size_of(dtype) == view.bits) return dtype;
  }
  constexpr std::array<const char*, 7> kinds{"int",    "uint",    "float", "handle",
                                             "bfloat", "complex", "bool"};
  const auto code = static_cast<std::size_t>(view.number);
  core::fail("from_dlpack: elements of type ",
             code < kinds.size() ? kinds.at(code) : core::text("code ", code), " with ",
             int{view.bits}, " bits are not supported; convert to uint8 or float32");
}

Device device_of(const dl::View& view) {
  if (view.place == dl::Place::cpu || view.place == dl::Place::pinned) return Device::cpu();
  require(view.place == dl::Place::cuda || view.place == dl::Place::managed,
          "from_dlpack: the device type is ", static_cast<int>(view.place),
          " but must be CPU (1), CUDA (2), pinned (3) or managed (13)");
  return Device::cuda(view.device_index);
}

template <class Managed>
Tensor adopt(Managed* managed, bool read_only, const DLPackImport& how) {
  const dl::View& view = managed->view;
  require(view.rank >= 0 && view.rank <= max_rank, "from_dlpack: the rank is ", view.rank,
          " but must be between 0 and ", max_rank);
  require(view.rank == 0 || view.shape != nullptr, "from_dlpack: the shape is null");
  require(view.lanes > 0, "from_dlpack: an element has 0 lanes");
  Foreign what{.shape = Dims(view.shape, view.shape + view.rank),
               .dtype = dtype_of(view),
               .layout = how.layout,
               .color = how.color,
               .device = device_of(view),
               .read_only = read_only,
               .stream = how.stream};
  const std::int64_t element = std::int64_t{size_of(what.dtype)} * view.lanes;
  if (view.strides != nullptr) {
    what.strides.resize(view.rank);
    for (int i = 0; i < view.rank; ++i) {
      require(!__builtin_mul_overflow(view.strides[i], element, &what.strides[i]),
              "from_dlpack: the stride ", view.strides[i], " exceeds any address space");
    }
  }
  if (view.lanes > 1) {
    what.shape.push_back(view.lanes);
    if (view.strides != nullptr) what.strides.push_back(size_of(what.dtype));
  }
  if (managed->deleter != nullptr) what.release = [managed] { managed->deleter(managed); };
  auto* data = static_cast<std::byte*>(view.data);
  return wrap(data == nullptr ? data : data + view.byte_offset, std::move(what));
}

dl::Place place_of(const Tensor& tensor, std::optional<Memory> declared) {
  const Memory actual = tensor.memory();
  const Memory memory = declared.value_or(actual);
  require(memory == actual || (memory == Memory::host && actual != Memory::device) ||
              (memory == Memory::device && actual == Memory::managed),
          "to_dlpack: ", actual, " memory cannot be declared as ", memory);
  switch (memory) {
    case Memory::host: return dl::Place::cpu;
    case Memory::pinned: return dl::Place::pinned;
    case Memory::device: return dl::Place::cuda;
    default: return dl::Place::managed;
  }
}

template <class Managed>
struct Export {
  Managed managed{};
  Tensor tensor;
  DLPackExport how;
  Dims shape;
  Dims strides;

  static void destroy(Managed* managed) noexcept {
    const std::unique_ptr<Export> self(static_cast<Export*>(managed->context));
    if (self->how.release) self->how.release();
    if (!self->how.ordered || !self->how.stream) return;
    try {
      self->tensor.record(self->how.stream);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a lost GPU runs no work
    }
  }
};

template <class Managed>
Managed* share(const Tensor& tensor, DLPackExport how) {
  const int element = size_of(tensor.dtype());
  require(fits_dlpack(tensor), "to_dlpack: the strides ", tensor.strides(),
          " are not multiples of the element's ", element, " bytes; call packed() first");
  const dl::Place place = place_of(tensor, how.memory);
  if (how.ordered) how.stream ? tensor.data(how.stream) : tensor.data();

  auto self = std::make_unique<Export<Managed>>();
  self->tensor = tensor;
  self->how = std::move(how);
  self->shape = tensor.shape();
  for (const std::int64_t stride : tensor.strides()) self->strides.push_back(stride / element);
  const bool on_gpu = place == dl::Place::cuda || place == dl::Place::managed;
  // The offset stays 0, since several consumers ignore it.
  self->managed.view = {.data = tensor.address(),
                        .place = place,
                        .device_index = on_gpu ? tensor.device().index() : 0,
                        .rank = tensor.rank(),
                        .number = number_of(tensor.dtype()),
                        .bits = static_cast<std::uint8_t>(8 * element),
                        .lanes = 1,
                        .shape = self->shape.data(),
                        .strides = self->strides.data(),
                        .byte_offset = 0};
  self->managed.deleter = &Export<Managed>::destroy;
  self->managed.context = self.get();
  return &self.release()->managed;
}

template <class Managed>
void call_deleter(Managed* managed) {
  if (managed != nullptr && managed->deleter != nullptr) managed->deleter(managed);
}

}  // namespace

Tensor from_dlpack(DLManagedTensor* managed, const DLPackImport& how) {
  require(managed != nullptr, "from_dlpack: the tensor is null");
  return adopt(reinterpret_cast<dl::Legacy*>(managed), false, how);
}

Tensor from_dlpack(DLManagedTensorVersioned* managed, const DLPackImport& how) {
  require(managed != nullptr, "from_dlpack: the tensor is null");
  auto* versioned = reinterpret_cast<dl::Versioned*>(managed);
  require(versioned->major == 1, "from_dlpack: the version is ", versioned->major, ".",
          versioned->minor, " but this release reads 1.x");
  return adopt(versioned, (versioned->flags & dl::Versioned::read_only) != 0, how);
}

bool fits_dlpack(const Tensor& tensor) {
  for (int i = 0; i < tensor.rank(); ++i) {
    if (tensor.shape()[i] > 1 && tensor.strides()[i] % size_of(tensor.dtype()) != 0) return false;
  }
  return true;
}

DLManagedTensor* to_dlpack(const Tensor& tensor, DLPackExport how) {
  require(!tensor.read_only(),
          "to_dlpack: the tensor is read-only; use to_dlpack_versioned, or clone() it");
  return reinterpret_cast<DLManagedTensor*>(share<dl::Legacy>(tensor, std::move(how)));
}

DLManagedTensorVersioned* to_dlpack_versioned(const Tensor& tensor, DLPackExport how) {
  const std::uint64_t flags = (tensor.read_only() ? dl::Versioned::read_only : 0) |
                              (how.copied ? dl::Versioned::copied : 0);
  auto* managed = share<dl::Versioned>(tensor, std::move(how));
  managed->major = 1;
  managed->flags = flags;
  return reinterpret_cast<DLManagedTensorVersioned*>(managed);
}

void delete_dlpack(DLManagedTensor* managed) noexcept {
  call_deleter(reinterpret_cast<dl::Legacy*>(managed));
}

void delete_dlpack(DLManagedTensorVersioned* managed) noexcept {
  call_deleter(reinterpret_cast<dl::Versioned*>(managed));
}

}  // namespace pixloom
