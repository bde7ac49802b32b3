// Real GPU memory: the caller's pointers, the pool, and large tensors.

#include <dlfcn.h>
#include <unistd.h>

#include "support/cuda.hpp"

namespace pixloom::test {
namespace {

constexpr int64_t mebibyte = 1 << 20;

using CudaMemory = CudaTest;

TEST_F(CudaMemory, EveryKindOfPointerIsRecognisedAndUsable) {
  const Tensor values = noise({30, 41, 3});
  for (const Memory memory : {Memory::device, Memory::pinned, Memory::managed}) {
    SCOPED_TRACE(name_of(memory));
    const std::shared_ptr<void> block = own_memory(memory, 2 * values.nbytes() + 1);
    const Tensor pair =
        wrap(static_cast<std::byte*>(block.get()) + 1, {.shape = {2, 30, 41, 3}, .owner = block});
    EXPECT_EQ(pair.memory(), memory);
    EXPECT_EQ(pair.device(), memory == Memory::pinned ? Device::cpu() : Device::cuda());
    check(cudaMemcpy(pair.data(), values.data(), values.nbytes(), cudaMemcpyDefault));
    flip(pair[0], both, {.out = pair[1], .device = Device::cuda()});
    Bytes read(values.nbytes());
    check(cudaMemcpy(read.data(), pair[1].data(), read.size(), cudaMemcpyDefault));
    EXPECT_TRUE(same(read, flip(values, both)));
    EXPECT_TRUE(same(flip(pair[1], both, {.device = Device::cpu()}), values));
  }
}

TEST_F(CudaMemory, AllocatedPinnedAndManagedMemoryIsWhatItSays) {
  const Tensor pinned = Tensor::empty({64}, DType::uint8, {.memory = Memory::pinned});
  const Tensor managed =
      Tensor::empty({64}, DType::uint8, {.device = Device::cuda(), .memory = Memory::managed});
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, pinned.data()));
  EXPECT_EQ(attributes.type, cudaMemoryTypeHost);
  check(cudaPointerGetAttributes(&attributes, managed.data()));
  EXPECT_EQ(attributes.type, cudaMemoryTypeManaged);
}

TEST_F(CudaMemory, PitchedRowsAreReadAndWrittenInPlace) {
  const Tensor values = noise({50, 101, 3});
  const PitchedMemory rows(303, 100);
  const auto pitch = static_cast<int64_t>(rows.pitch);
  check(cudaMemset(rows.block.get(), 7, rows.pitch * 100));
  check(cudaMemcpy2D(rows.block.get(), rows.pitch, values.data(), 303, 303, 50, cudaMemcpyDefault));
  const Tensor pair = wrap(rows.block.get(), {.shape = {2, 50, 101, 3}, .pitch = pitch});
  EXPECT_TRUE(same(flip(pair[0], both, {.out = pair[1]}), flip(values, both)));
  const Tensor all = wrap(rows.block.get(), {.shape = {100, pitch}});
  EXPECT_TRUE(same(all.slice(1, 303, pitch - 303), filled({100, pitch - 303}, 7)));
}

TEST_F(CudaMemory, AWrongClaimIsAnError) {
  const std::shared_ptr<void> device = own_memory(Memory::device, 16);
  const std::shared_ptr<void> pinned = own_memory(Memory::pinned, 16);
  EXPECT_INVALID("said to be on cpu but is device memory on cuda:0",
                 wrap(device.get(), {.shape = {16}, .device = Device::cpu()}));
  EXPECT_INVALID("said to be on cuda:0 but is pinned memory on cpu",
                 wrap(pinned.get(), {.shape = {16}, .device = Device::cuda()}));
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
}

TEST_F(CudaMemory, TenThousandRandomCropsLeaveThePoolFlat) {
  const Tensor frame = noise({1080, 1920, 3}).to(Device::cuda());
  trim_memory();
  const MemoryStats before = memory_stats();
  Random random(1);
  int64_t most = 0;
  for (int i = 0; i < 10'000; ++i) {
    crop(frame, {.width = random.between(1, 1920), .height = random.between(1, 1080)});
    most = std::max(most, memory_stats().reserved);
  }
  // Kept, the crops would take 15 GB. The driver grows a pool by 32 MiB at a time.
  EXPECT_LE(most, before.reserved + 64 * mebibyte);
  trim_memory();
  EXPECT_EQ(memory_stats().used, before.used);
}

TEST_F(CudaMemory, AHundredThousandWrapsLeaveMemoryFlat) {
  const std::shared_ptr<void> surface = own_memory(Memory::device, 1920 * 1080 * 3);
  check(cudaMemset(surface.get(), 0, 1920 * 1080 * 3));
  const Tensor out = Tensor::empty({4, 4, 3}, DType::uint8, {.device = Device::cuda()});
  int releases = 0;
  const auto frames = [&](int count) {
    for (int i = 0; i < count; ++i) {
      const Tensor frame =
          wrap(surface.get(), {.shape = {1080, 1920, 3}, .release = [&] { ++releases; }});
      crop(frame, {.width = 4, .height = 4}, {.out = out});
    }
    synchronize();
  };
  frames(10'000);
  const MemoryStats before = memory_stats();
  const int64_t resident = resident_bytes();
  frames(90'000);
  EXPECT_EQ(releases, 100'000);
  EXPECT_LE(memory_stats().reserved, before.reserved);
  EXPECT_LE(resident_bytes(), resident + 8 * mebibyte);  // under 100 bytes a frame
}

TEST_F(CudaMemory, ThePoolShrinksWhenTrimmedOrOverItsLimit) {
  const auto use = [] {
    Tensor::empty({256 * mebibyte}, DType::uint8, {.device = Device::cuda()});
  };
  trim_memory();
  const MemoryStats before = memory_stats();
  EXPECT_EQ(before.limit, 1024 * mebibyte);
  use();
  synchronize();
  EXPECT_GE(memory_stats().reserved, 256 * mebibyte);
  EXPECT_GE(memory_stats().peak, 256 * mebibyte);
  trim_memory();
  EXPECT_LE(memory_stats().reserved, before.reserved + 32 * mebibyte);

  set_pool_limit(0);
  use();
  synchronize();  // hands the block to the pool
  synchronize();
  EXPECT_LE(memory_stats().reserved, before.reserved + 32 * mebibyte);
  set_pool_limit(before.limit);
}

TEST_F(CudaMemory, AnImageOfMoreThanFourGigabytesWorks) {
  constexpr int64_t side = 40'000;
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total));
  if (free < (std::size_t{12} << 30)) GTEST_SKIP() << "needs 12 GiB on the GPU";
  const Tensor tile = noise({100, 100, 3});
  const Pad repeat{.bottom = side - 100, .right = side - 100, .border = Border::wrap};
  const Rect corner{side - 100, side - 100, 100, 100};
  {
    const Tensor large = pad(tile, repeat, {.device = Device::cuda()});
    EXPECT_TRUE(same(large.region(corner), tile));
    EXPECT_TRUE(same(large.permute("CHW").packed().region(corner), tile.permute("CHW")));
    EXPECT_TRUE(same(flip(large, both).region(corner), flip(tile, both)));
    // At a quarter, the last pixels depend on the last tiles alone.
    for (const Like like : {Like::opencv, Like::pillow}) {
      const Tensor quarter = resize(large, {.width = side / 4, .like = like});
      EXPECT_TRUE(same(quarter.region({side / 4 - 20, side / 4 - 20, 20, 20}),
                       resize(tile, {.width = 25, .like = like}).region({5, 5, 20, 20})));
    }
  }
  trim_memory();
}

TEST_F(CudaMemory, TransfersLargerThanTheStagingBuffersWork) {
  const Tensor values = noise({5000, 4001, 3});
  const Rect part{1, 2, 3999, 4990};
  const Tensor there = values.to(Device::cuda());
  EXPECT_TRUE(same(there, values));
  EXPECT_TRUE(same(values.region(part).to(Device::cuda()), there.region(part)));
  EXPECT_TRUE(same(flip(values, both, {.device = Device::cuda()}), flip(values, both)));
}

bool has_context() {
  void* driver = dlopen("libcuda.so.1", RTLD_LAZY);
  const auto state =
      reinterpret_cast<int (*)(int, unsigned*, int*)>(dlsym(driver, "cuDevicePrimaryCtxGetState"));
  unsigned flags = 0;
  int active = 0;
  return state(0, &flags, &active) == 0 && active != 0;
}

TEST_F(CudaMemory, NoContextExistsBeforeTheFirstGpuCall) {
  const auto fresh_process = [] {
    Bytes bytes(48);
    const Tensor image = wrap(bytes.data(), {.shape = {4, 4, 3}});
    const Tensor result = presets::yolo()(image);
    presets::yolo().explain(image, {.device = Device::parse("auto")});
    if (has_context()) _exit(1);
    result.to(Device::cuda());
    _exit(has_context() ? 0 : 2);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // runs the binary anew
  EXPECT_EXIT(fresh_process(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace pixloom::test
