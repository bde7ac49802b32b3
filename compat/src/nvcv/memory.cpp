// Allocators, requirements, alignments, and the lifetime of memory.

#include "nvcv/memory.hpp"

#include <nvcv/Config.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <map>
#include <mutex>
#include <nvcv/ImageFormat.hpp>
#include <pixloom/runtime.hpp>

namespace pixloom::compat {
namespace {

constexpr std::int64_t max_bytes = std::int64_t{1} << 56;

// CUDA's texture alignment, which clients rely on.
constexpr std::int32_t default_base_alignment = 512;

std::atomic<std::int32_t> chosen_row_alignment = 0;

struct Depth {
  DType dtype;
  NVCVDataType type;
};
constexpr Depth depths[] = {
    {DType::uint8, NVCV_DATA_TYPE_U8},    {DType::int8, NVCV_DATA_TYPE_S8},
    {DType::uint16, NVCV_DATA_TYPE_U16},  {DType::int16, NVCV_DATA_TYPE_S16},
    {DType::uint32, NVCV_DATA_TYPE_U32},  {DType::int32, NVCV_DATA_TYPE_S32},
    {DType::int64, NVCV_DATA_TYPE_S64},   {DType::float16, NVCV_DATA_TYPE_F16},
    {DType::float32, NVCV_DATA_TYPE_F32}, {DType::float64, NVCV_DATA_TYPE_F64}};

void check_alignment(const char* what, std::int64_t bytes) {
  require(bytes > 0 && bytes <= (1 << 30) && std::has_single_bit(static_cast<std::uint64_t>(bytes)),
          what, " is ", bytes, " but must be a power of two");
}

std::int32_t default_row_alignment() {
  if (const std::int32_t chosen = chosen_row_alignment) return chosen;
  constexpr const char* variable = "PIXLOOM_NVCV_ROW_ALIGNMENT";
  const char* value = std::getenv(variable);
  if (value == nullptr || *value == 0) return 1;
  std::int32_t bytes = 0;
  const auto [end, error] = std::from_chars(value, value + std::strlen(value), bytes);
  require(error == std::errc{} && *end == 0, variable, " is \"", value, "\" but must be a number");
  check_alignment(variable, bytes);
  return bytes;
}

void check_block(std::int64_t size, std::int32_t alignment) {
  check_alignment("the alignment", alignment);
  require(size >= 0 && size % alignment == 0, "the size ", size,
          " is not a multiple of the alignment ", alignment);
}

NVCVResourceType checked(NVCVResourceType type) {
  require(static_cast<unsigned>(type) < NVCV_NUM_RESOURCE_TYPES, static_cast<int>(type),
          " is not a resource type");
  return type;
}

// Allocating on a stream that never has other work lets the host wait for the allocation alone.
Stream idle_stream(Device device) {
  static auto* const streams = new std::map<int, Stream>;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  Stream& stream = (*streams)[device.index()];
  if (!stream) stream = Stream::create(device);
  return stream;
}

Tensor default_block(NVCVResourceType type, std::int64_t size, std::int32_t alignment) {
  Allocation how{.alignment = alignment};
  if (type != NVCV_RESOURCE_MEM_HOST && cuda_device_count() == 0) {
    fail(NVCV_ERROR_INTERNAL,
         built_with_cuda() ? "there is no usable GPU" : "Pixloom was built without CUDA",
         "; for host memory, pass nvcv::HostAllocator()");
  }
  if (type == NVCV_RESOURCE_MEM_HOST_PINNED) how.memory = Memory::pinned;
  if (type == NVCV_RESOURCE_MEM_CUDA) {
    how.device = current_cuda_device();
    how.stream = idle_stream(how.device);
  }
  Tensor block = Tensor::empty({size}, DType::uint8, how);
  block.synchronize();
  return block;
}

// The blocks that clients took from the default allocator themselves.
class Loans {
 public:
  template <NVCVResourceType type>
  static void* allocate(void* /*context*/, std::int64_t size, std::int32_t alignment) {
    void* data = nullptr;
    protect([&] {
      check_block(size, alignment);
      auto block = std::make_unique<Backing>(nullptr, type, size, alignment);
      block->expose();
      const std::scoped_lock lock(instance().mutex_);
      void* const first = block->data();
      instance().blocks_[first] = std::move(block);
      data = first;
    });
    return data;
  }

  static void free(void* /*context*/, void* data, std::int64_t /*size*/,
                   std::int32_t /*alignment*/) {
    std::unique_lock lock(instance().mutex_);
    const auto block = instance().blocks_.extract(data);
    lock.unlock();  // freeing waits for the GPU
  }

 private:
  static Loans& instance() {
    static auto* const loans = new Loans;
    return *loans;
  }

  std::mutex mutex_;
  std::map<void*, std::unique_ptr<Backing>> blocks_;
};

NVCVResourceAllocator source_of(NVCVAllocatorHandle handle, NVCVResourceType type) {
  NVCVResourceAllocator source = allocator_of(handle)->sources[checked(type)];
  if (source.res.mem.fnAlloc != nullptr) return source;
  constexpr NVCVMemAllocFunc by_type[] = {Loans::allocate<NVCV_RESOURCE_MEM_HOST>,
                                          Loans::allocate<NVCV_RESOURCE_MEM_CUDA>,
                                          Loans::allocate<NVCV_RESOURCE_MEM_HOST_PINNED>};
  return {nullptr, type, {{by_type[type], Loans::free}}, nullptr};
}

void* take(const NVCVResourceAllocator& source, std::int64_t size, std::int32_t alignment) {
  check_block(size, alignment);
  void* data = source.res.mem.fnAlloc(source.ctx, size, alignment);
  if (data == nullptr && source.res.mem.fnFree == Loans::free)
    nvcv::detail::CheckThrow(nvcvPeekAtLastError());
  if (data == nullptr && size > 0)
    fail(NVCV_ERROR_OUT_OF_MEMORY, "the allocator has no ", size, " bytes");
  return data;
}

NVCVStatus allocate(NVCVAllocatorHandle handle, NVCVResourceType type, void** data,
                    std::int64_t size, std::int32_t alignment) {
  return answer(data, [&] { return take(source_of(handle, type), size, alignment); });
}

NVCVStatus give_back(NVCVAllocatorHandle handle, NVCVResourceType type, void* data,
                     std::int64_t size, std::int32_t alignment) {
  return protect([&] {
    const NVCVResourceAllocator source = source_of(handle, type);
    if (data != nullptr) source.res.mem.fnFree(source.ctx, data, size, alignment);
  });
}

std::int64_t total_of(const NVCVMemRequirements& memory) {
  std::int64_t total = 0;
  for (int i = 0; i < std::ssize(memory.numBlocks); ++i)
    total += product(memory.numBlocks[i], std::int64_t{1} << i);
  return total;
}

}  // namespace

AllocatorObject::~AllocatorObject() {
  for (NVCVResourceAllocator& source : sources) {
    if (source.cleanup != nullptr) source.cleanup(source.ctx, &source);
  }
}

Ref<AllocatorObject> allocator_of(NVCVAllocatorHandle handle) {
  static void* const standard = publish(std::make_shared<AllocatorObject>());
  return Ref<AllocatorObject>(handle != nullptr ? handle : standard);
}

// Shared with Pixloom's tensors over the memory, so it ends after the last of them.
struct Backing::Owner {
  ~Owner() {
    if (cleanup) cleanup();
  }
  Tensor block;
  void* taken = nullptr;  // in its place, from the client's allocator
  std::function<void()> cleanup;
};

Backing::Backing() : owner_(std::make_shared<Owner>()) {}

Backing::Backing(const std::shared_ptr<AllocatorObject>& allocator, NVCVResourceType type,
                 std::int64_t size, std::int32_t alignment)
    : Backing() {
  if (!allocator || allocator->sources[type].res.mem.fnAlloc == nullptr) {
    owner_->block = default_block(type, size, alignment);
    data_ = static_cast<NVCVByte*>(owner_->block.address());
    return;
  }
  // First, since nothing may fail once the block is taken.
  then([allocator, type, size, alignment, &data = owner_->taken] {
    const NVCVResourceAllocator& source = allocator->sources[type];
    if (data != nullptr) source.res.mem.fnFree(source.ctx, data, size, alignment);
  });
  owner_->taken = take(allocator->sources[type], size, alignment);
  data_ = static_cast<NVCVByte*>(owner_->taken);
}

Backing::Backing(const Tensor& native) : Backing() {
  owner_->block = native;
  is_native_ = true;
}

Backing::~Backing() {
  try {
    const Tensor& block = owner_->block;
    if (block && exposed_ && block.device().is_cuda()) {
      synchronize(block.device());
    } else if (block || owner_->cleanup) {
      for (const Tensor& view : views_) view.synchronize();
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a failed GPU runs nothing more
  }
}

Tensor Backing::view(void* first, Foreign what) {
  what.owner = owner_;
  return views_.emplace_back(wrap(first, std::move(what)));
}

void Backing::then(std::function<void()> cleanup) { owner_->cleanup = std::move(cleanup); }

void Backing::expose() {
  // The client cannot know on which stream Pixloom is still filling its tensor.
  if (is_native_ && !exposed_) owner_->block.synchronize();
  exposed_ = true;
}

Element element_of(NVCVDataType type) {
  const nvcv::DataType whole(type);
  require(type != NVCV_DATA_TYPE_NONE, "the data type is NONE");
  require(whole == nvcv::DataType(whole.dataKind(), whole.packing()), nvcvImageFormatGetName(type),
          " is not a data type");
  const auto* depth = std::ranges::find(depths, whole.channelType(0), &Depth::type);
  if (depth != std::end(depths)) return {depth->dtype, whole.strideBytes() / size_of(depth->dtype)};
  return {DType::uint8, whole.strideBytes(), false};
}

NVCVDataType data_type_of(DType dtype) {
  const auto* depth = std::ranges::find(depths, dtype, &Depth::dtype);
  require(depth != std::end(depths), "nvcv has no data type for ", dtype);
  return depth->type;
}

std::string check_cuda_claim(const Tensor& tensor) {
  if (tensor.memory() != Memory::host || tensor.size() == 0) return {};
  // Host memory under that name does no harm, but device memory that this build cannot use would.
  char byte = 0;
  const iovec to{&byte, 1};
  const iovec from{tensor.address(), 1};
  if (process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1 || errno != EFAULT) return {};
  return text("its address ", tensor.address(),
              built_with_cuda() ? " is neither device nor host memory"
                                : " is not host memory, and Pixloom was built without CUDA");
}

Alignments alignments_of(std::int32_t base, std::int32_t row, NVCVDataType type) {
  if (base == 0) base = default_base_alignment;
  if (row == 0) row = default_row_alignment();
  check_alignment("the base alignment", base);
  check_alignment("the row alignment", row);
  row = std::max(row, nvcv::DataType(type).alignment());
  return {std::max(base, row), row};
}

std::int64_t product(std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  require(!__builtin_mul_overflow(a, b, &result) && result <= max_bytes && result >= -max_bytes, a,
          " times ", b, " exceeds any address space");
  return result;
}

std::int64_t round_up(std::int64_t size, std::int64_t unit) {
  return product(size / unit + (size % unit > 0 ? 1 : 0), unit);
}

void add_buffer(NVCVMemRequirements& memory, std::int64_t size, std::int64_t alignment) {
  check_alignment("the alignment", alignment);
  std::int64_t& count = memory.numBlocks[std::countr_zero(static_cast<std::uint64_t>(alignment))];
  const std::int64_t blocks = round_up(std::abs(product(size, 1)), alignment) / alignment;
  count = std::max<std::int64_t>(product(count, 1) + (size < 0 ? -blocks : blocks), 0);
}

std::int64_t block_size(const NVCVRequirements& needs, std::int64_t span, std::int32_t alignment) {
  check_alignment("alignBytes", alignment);
  return round_up(std::max(total_of(needs.cudaMem), span), alignment);
}

}  // namespace pixloom::compat

using namespace pixloom::compat;

NVCVStatus nvcvConfigSetRowAlignment(int32_t bytes) {
  return protect([&] {
    if (bytes != 0) check_alignment("the row alignment", bytes);
    chosen_row_alignment = bytes;
  });
}
NVCVStatus nvcvConfigSetMaxImageCount(int32_t /*count*/) { return NVCV_SUCCESS; }
NVCVStatus nvcvConfigSetMaxImageBatchCount(int32_t /*count*/) { return NVCV_SUCCESS; }
NVCVStatus nvcvConfigSetMaxTensorCount(int32_t /*count*/) { return NVCV_SUCCESS; }
NVCVStatus nvcvConfigSetMaxArrayCount(int32_t /*count*/) { return NVCV_SUCCESS; }
NVCVStatus nvcvConfigSetMaxAllocatorCount(int32_t /*count*/) { return NVCV_SUCCESS; }

NVCVStatus nvcvRequirementsInit(NVCVRequirements* requirements) {
  return answer(requirements, [] { return NVCVRequirements{}; });
}
NVCVStatus nvcvRequirementsAdd(NVCVRequirements* sum, const NVCVRequirements* more) {
  return protect([&] {
    NVCVRequirements total = given(sum);
    for (const auto kind : {&NVCVRequirements::cudaMem, &NVCVRequirements::hostMem,
                            &NVCVRequirements::hostPinnedMem}) {
      int64_t* blocks = (total.*kind).numBlocks;
      for (const int64_t count : (given(more).*kind).numBlocks) {
        *blocks = product(*blocks, 1) + product(count, 1);
        ++blocks;
      }
    }
    *sum = total;
  });
}
NVCVStatus nvcvMemRequirementsAddBuffer(NVCVMemRequirements* memory, int64_t size,
                                        int64_t alignment) {
  return protect([&] { add_buffer(given(memory), size, alignment); });
}
NVCVStatus nvcvMemRequirementsCalcTotalSizeBytes(const NVCVMemRequirements* memory, int64_t* size) {
  return answer(size, [&] { return total_of(given(memory)); });
}

NVCVStatus nvcvAllocatorConstructCustom(const NVCVResourceAllocator* sources, int32_t count,
                                        NVCVAllocatorHandle* handle) {
  return answer(handle, [&] {
    require(count == 0 || (count > 0 && sources != nullptr), "the list of ", count,
            " allocators is not valid");
    decltype(AllocatorObject::sources) chosen{};
    for (const NVCVResourceAllocator& source : std::span(sources, count)) {
      NVCVResourceAllocator& place = chosen[checked(source.resType)];
      require(place.res.mem.fnAlloc == nullptr, nvcvResourceTypeGetName(source.resType),
              " is given twice");
      require(source.res.mem.fnAlloc != nullptr && source.res.mem.fnFree != nullptr,
              "a function of the allocator is null");
      place = source;
    }
    const auto allocator = std::make_shared<AllocatorObject>();
    void* made = publish(allocator);
    allocator->sources = chosen;  // last, so that a failure leaves their cleanup to the caller
    return made;
  });
}
NVCVStatus nvcvAllocatorConstructHost(NVCVAllocatorHandle* handle) {
  return answer(handle, [] {
    const auto allocator = std::make_shared<AllocatorObject>();
    allocator->home = NVCV_RESOURCE_MEM_HOST;
    return publish(allocator);
  });
}
NVCVStatus nvcvAllocatorGet(NVCVAllocatorHandle handle, NVCVResourceType type,
                            NVCVResourceAllocator* source) {
  return answer(source, [&] { return source_of(handle, type); });
}

#define MEMORY_FUNCTIONS(Name, type)                                                               \
  NVCVStatus nvcvAllocatorAlloc##Name##Memory(NVCVAllocatorHandle handle, void** data,             \
                                              int64_t size, int32_t alignment) {                   \
    return allocate(handle, type, data, size, alignment);                                          \
  }                                                                                                \
  NVCVStatus nvcvAllocatorFree##Name##Memory(NVCVAllocatorHandle handle, void* data, int64_t size, \
                                             int32_t alignment) {                                  \
    return give_back(handle, type, data, size, alignment);                                         \
  }
MEMORY_FUNCTIONS(Host, NVCV_RESOURCE_MEM_HOST)
MEMORY_FUNCTIONS(HostPinned, NVCV_RESOURCE_MEM_HOST_PINNED)
MEMORY_FUNCTIONS(Cuda, NVCV_RESOURCE_MEM_CUDA)

const char* nvcvResourceTypeGetName(NVCVResourceType type) {
  constexpr const char* names[] = {"NVCV_RESOURCE_MEM_HOST", "NVCV_RESOURCE_MEM_CUDA",
                                   "NVCV_RESOURCE_MEM_HOST_PINNED"};
  return static_cast<unsigned>(type) < std::size(names) ? names[type] : "an unknown resource type";
}
