#include "core/dlpack.hpp"

#include <cstring>
#include <pixloom/dlpack.hpp>

#include "support/lazy_gpu.hpp"

#if __has_include(<dlpack/dlpack.h>)
#include <dlpack/dlpack.h>
#endif

namespace pixloom::test {
namespace {

namespace dl = core::dl;

// Another library's 2x3 uint16 tensor, after 4 bytes of something else.
struct Producer {
  Producer() {
    const dl::View view{numbers.data(), dl::Place::cpu, 0, 2, dl::Number::unsigned_int, 16, 1,
                        shape.data(),   nullptr,        4};
    const auto count = [](auto* self) { ++*static_cast<int*>(self->context); };
    legacy = {view, &deleted, count};
    versioned = {1, 3, &deleted, count, 0, view};
  }
  Tensor take_legacy() { return from_dlpack(reinterpret_cast<DLManagedTensor*>(&legacy)); }
  Tensor take(const DLPackImport& how = {}) {
    return from_dlpack(reinterpret_cast<DLManagedTensorVersioned*>(&versioned), how);
  }

  std::array<std::uint16_t, 8> numbers{99, 99, 0, 1, 2, 3, 4, 5};
  Dims shape{2, 3};
  int deleted = 0;
  dl::Legacy legacy{};
  dl::Versioned versioned{};
};

const dl::Versioned& inside(DLManagedTensorVersioned* managed) {
  return *reinterpret_cast<dl::Versioned*>(managed);
}

TEST(DLPack, NullStridesMeanPackedAndTheOffsetCounts) {
  Producer producer;
  for (const Tensor& tensor : {producer.take_legacy(), producer.take()}) {
    EXPECT_EQ(tensor.address(), &producer.numbers[2]);
    EXPECT_EQ(tensor.strides(), (Dims{6, 2}));
    EXPECT_EQ(tensor.str(), "Tensor(2x3 HW uint16, cpu)");
    EXPECT_FALSE(tensor.read_only());
  }
  EXPECT_EQ(producer.deleted, 2);
}

TEST(DLPack, StridesCountElementsAndMayBeNegative) {
  Producer producer;
  Dims strides{-1, 2};
  producer.versioned.view.strides = strides.data();
  producer.versioned.view.byte_offset = 6;
  const std::array<std::uint16_t, 6> expected{1, 3, 5, 0, 2, 4};
  EXPECT_TRUE(same(producer.take(), tensor_of({2, 3}, DType::uint16, expected.data())));
}

TEST(DLPack, LanesBecomeChannels) {
  Producer producer;
  Dims strides{1, 1};
  producer.shape[1] = 1;
  producer.versioned.view.lanes = 3;
  producer.versioned.view.strides = strides.data();
  const Tensor tensor = producer.take({.color = Color::bgr});
  EXPECT_EQ(tensor.str(), "Tensor(2x1x3 HWC uint16 bgr, cpu)");
  EXPECT_EQ(tensor.strides(), (Dims{6, 6, 2}));
}

TEST(DLPack, TheDeleterRunsOnceAfterTheLastView) {
  Producer producer;
  Tensor row = producer.take()[1];
  DLManagedTensor* passed_on = to_dlpack(row);
  row = {};
  EXPECT_EQ(producer.deleted, 0);
  delete_dlpack(passed_on);
  EXPECT_EQ(producer.deleted, 1);

  producer.versioned.deleter = nullptr;
  EXPECT_EQ(producer.take().size(), 6);
}

TEST(DLPack, ReadOnlyTravelsBothWays) {
  Producer producer;
  producer.versioned.flags = dl::Versioned::read_only;
  const Tensor tensor = producer.take();
  EXPECT_INVALID("read-only", copy(noise({2, 3}, 1, DType::uint16), tensor));
  EXPECT_INVALID("to_dlpack_versioned", to_dlpack(tensor));
  DLManagedTensorVersioned* shared = to_dlpack_versioned(tensor, {.copied = true});
  EXPECT_EQ(inside(shared).flags, 3U);
  EXPECT_EQ(inside(shared).major, 1U);
  EXPECT_TRUE(from_dlpack(shared).read_only());
}

TEST(DLPack, ARefusedTensorStaysTheCallers) {
  const auto refused = [](const char* part, const std::function<void(dl::Versioned&)>& spoil) {
    Producer producer;
    spoil(producer.versioned);
    EXPECT_INVALID(part, producer.take());
    EXPECT_EQ(producer.deleted, 0);
  };
  Dims vast{int64_t{1} << 62, 1};
  refused("version is 2.3", [](auto& t) { t.major = 2; });
  refused("rank is 9", [](auto& t) { t.view.rank = 9; });
  refused("rank is -1", [](auto& t) { t.view.rank = -1; });
  refused("shape is null", [](auto& t) { t.view.shape = nullptr; });
  refused("pointer is null", [](auto& t) { t.view.data = nullptr; });
  refused("uint with 64 bits", [](auto& t) { t.view.bits = 64; });
  refused("0 lanes", [](auto& t) { t.view.lanes = 0; });
  refused("device type is 10", [](auto& t) { t.view.place = dl::Place{10}; });
  refused("address space", [&](auto& t) { t.view.strides = vast.data(); });
  EXPECT_INVALID("null", from_dlpack(static_cast<DLManagedTensor*>(nullptr)));
}

TEST(DLPack, StridesOfPartElementsAreRefused) {
  Bytes bytes(32);
  const Tensor odd = wrap(bytes.data(), {.shape = {2, 3}, .pitch = 7, .dtype = DType::uint16});
  EXPECT_FALSE(fits_dlpack(odd));
  EXPECT_TRUE(fits_dlpack(odd.slice(0, 1, 1)));
  EXPECT_INVALID("packed()", to_dlpack(odd));
}

TEST(DLPack, AgreesWithTheRealHeader) {
#if __has_include(<dlpack/dlpack.h>)
  const Tensor tensor = noise({4, 5, 3}, 1, DType::bfloat16).permute("CHW");
  DLManagedTensor* managed = to_dlpack(tensor);
  const DLTensor& view = managed->dl_tensor;
  EXPECT_EQ(static_cast<char*>(view.data) + view.byte_offset, tensor.address());
  EXPECT_EQ(view.device.device_type, kDLCPU);
  EXPECT_EQ((Dims{view.dtype.code, view.dtype.bits, view.dtype.lanes}), (Dims{kDLBfloat, 16, 1}));
  EXPECT_EQ(Dims(view.shape, view.shape + view.ndim), (Dims{3, 4, 5}));
  EXPECT_EQ(Dims(view.strides, view.strides + view.ndim), (Dims{1, 15, 3}));
  managed->deleter(managed);
  EXPECT_EQ(static_cast<int>(dl::Place::cuda), kDLCUDA);
  EXPECT_EQ(static_cast<int>(dl::Place::pinned), kDLCUDAHost);
  EXPECT_EQ(static_cast<int>(dl::Place::managed), kDLCUDAManaged);
#else
  GTEST_SKIP() << "libdlpack-dev is not installed";
#endif
}

class DLPackOnDevice : public DeviceTest {};
PIXLOOM_ON_EACH_DEVICE(DLPackOnDevice);

TEST_P(DLPackOnDevice, EveryDTypeGoesOutAndComesBack) {
  for (const std::string_view name : names<DType>()) {
    const Tensor host = noise({4, 5, 3}, 1, parse<DType>(name));
    const Tensor view = host.to(device()).slice(1, 4, 3, -2);
    for (const Tensor& back :
         {from_dlpack(to_dlpack(view)), from_dlpack(to_dlpack_versioned(view))}) {
      EXPECT_EQ(back.address(), view.address());
      EXPECT_EQ(back.device(), device());
      EXPECT_TRUE(same(back, host.slice(1, 4, 3, -2)));
    }
  }
  for (const Dims& shape : {Dims{}, Dims{0, 4}}) {
    const Tensor tensor = Tensor::empty(shape, DType::float32, {.device = device()});
    EXPECT_EQ(from_dlpack(to_dlpack(tensor)).str(), tensor.str());
  }
}

TEST(DLPack, EachKindOfMemoryHasItsDeviceType) {
  const LazyGpu gpu;
  const auto declared = [](const Tensor& tensor, std::optional<Memory> memory) {
    DLManagedTensorVersioned* shared = to_dlpack_versioned(tensor, {.memory = memory});
    const dl::View view = inside(shared).view;
    EXPECT_EQ(from_dlpack(shared).memory(), tensor.memory());
    return Dims{static_cast<int>(view.place), view.device_index};
  };
  const Device second = Device::cuda(1);
  const Tensor plain = Tensor::empty({4}, DType::uint8, {.device = second});
  const Tensor pinned = Tensor::empty({4}, DType::uint8, {.memory = Memory::pinned});
  const Tensor managed =
      Tensor::empty({4}, DType::uint8, {.device = second, .memory = Memory::managed});
  EXPECT_EQ(declared(plain, {}), (Dims{2, 1}));
  EXPECT_EQ(declared(pinned, {}), (Dims{3, 0}));
  EXPECT_EQ(declared(pinned, Memory::host), (Dims{1, 0}));
  EXPECT_EQ(declared(managed, {}), (Dims{13, 1}));
  EXPECT_EQ(declared(managed, Memory::device), (Dims{2, 1}));
  EXPECT_INVALID("device memory cannot be declared as host", declared(plain, Memory::host));

  Producer liar;
  liar.versioned.view.place = dl::Place::cuda;
  EXPECT_INVALID("said to be on cuda:0", liar.take());
}

TEST(DLPack, AConsumersStreamWaitsAndIsWaitedFor) {
  const Tensor picture = noise({6, 8, 3});
  for (const bool ordered : {true, false}) {
    LazyGpu gpu;
    const Stream ours = Stream::create();
    const Stream theirs = Stream::create();
    DLManagedTensorVersioned* shared = to_dlpack_versioned(picture.to(Device::cuda(), ours),
                                                           {.stream = theirs, .ordered = ordered});
    Bytes seen(picture.nbytes());
    const void* data = inside(shared).view.data;
    gpu.enqueue(theirs, [&] { std::memcpy(seen.data(), data, seen.size()); });
    delete_dlpack(shared);
    const Tensor successor = filled({6, 8, 3}, 0).to(Device::cuda(), ours);
    ours.synchronize();
    theirs.synchronize();
    EXPECT_EQ(seen == bytes_of(picture), ordered);
  }
}

TEST(DLPack, AProducersStreamIsWaitedFor) {
  for (const bool named : {true, false}) {
    LazyGpu gpu;
    const Stream theirs = Stream::create();
    const Tensor memory = filled({2, 3}, 0).to(Device::cuda());
    void* data = memory.data();
    gpu.enqueue(theirs, [data] { std::memset(data, 7, 6); });
    const Tensor taken = from_dlpack(to_dlpack(memory), {.stream = named ? theirs : Stream()});
    EXPECT_EQ(bytes_of(taken) == Bytes(6, 7), named);
    theirs.synchronize();
  }
}

TEST(DLPack, FramesThatAreOnlyPassedOnAreReleasedAsTheLoopGoes) {
  for (const bool by_record : {true, false}) {
    LazyGpu gpu;
    const Stream decoder = Stream::create();
    const Tensor surface = filled({2, 3}, 0).to(Device::cuda());
    surface.synchronize();
    int released = 0;
    for (int frame = 0; frame < 5; ++frame) {
      gpu.synchronize(Device::cuda());  // the GPU catches up by itself, unseen by the library
      gpu.enqueue(decoder, [] {});
      const Tensor tensor =
          from_dlpack(to_dlpack(surface, {.ordered = false, .release = [&] { ++released; }}),
                      {.stream = by_record ? Stream() : decoder});
      if (by_record) tensor.record(decoder);
      EXPECT_EQ(released, frame);
    }
    decoder.synchronize();
  }
}

}  // namespace
}  // namespace pixloom::test
