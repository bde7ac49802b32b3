// Several GPUs, the pool, uploads and graph capture, on GPUs made of host memory.

#include <thread>

#include "support/differential.hpp"
#include "support/lazy_gpu.hpp"

namespace pixloom::test {
namespace {

class OnLazyGpu : public testing::Test {
 protected:
  static Tensor picture(Device device = {}) { return noise({24, 32, 3}).to(device); }

  LazyGpu gpu;
  Device first = Device::cuda(0);
  Device second = Device::cuda(1);
};

using Uploads = OnLazyGpu;

TEST_F(Uploads, GiveTheReferenceResults) { expect_reference_results(second, 1000); }

TEST_F(Uploads, SendOnlyWhatThePassReads) {
  const Tensor frame = noise({400, 640, 3});
  crop(frame, {.x = 100, .y = 50, .width = 64, .height = 10}, {.device = first});
  EXPECT_EQ(gpu.uploaded_bytes(), 64 * 10 * 3);
  resize(frame, {.width = 640, .height = 20}, {.device = first});
  EXPECT_EQ(gpu.uploaded_bytes(), 64 * 10 * 3 + 640 * 40 * 3);
}

using TwoGpus = OnLazyGpu;

TEST_F(TwoGpus, AResultLivesOnItsInputsGpu) {
  for (const Device device : {first, second, first}) {
    const Tensor result = to_layout(picture(device), "CHW");
    EXPECT_EQ(result.device(), device);
    EXPECT_EQ(gpu.locate(result.data()).device, device);
    EXPECT_TRUE(same(result, picture().permute("CHW")));
  }
}

TEST_F(TwoGpus, HostInputGoesToTheGpuOfOut) {
  const Tensor out = Tensor::empty({24, 32, 3}, DType::uint8, {.device = second});
  flip(picture(), both, {.out = out});
  EXPECT_EQ(memory_stats(first).peak, 0);
  EXPECT_TRUE(same(out, flip(picture(), both)));
}

TEST_F(TwoGpus, DataMovesWhenTheCallerSaysSo) {
  const Tensor pending = flip(picture(first), both, {.stream = Stream::create(first)});
  const Tensor moved = flip(pending, both, {.device = second, .stream = Stream::create(second)});
  EXPECT_EQ(moved.device(), second);
  EXPECT_TRUE(same(moved.to(first), picture()));
  EXPECT_EQ(flip(pending, both, {.device = Device::cpu()}).device(), Device::cpu());
}

TEST_F(TwoGpus, MixingThemIsAnError) {
  const Tensor here = picture(first);
  const Tensor there = picture(second);
  EXPECT_INVALID("image 1 is on cuda:1 but image 0 is on cuda:0", flip({here, there}, both));
  EXPECT_INVALID("image 1 is on cpu but image 0 is on cuda:0", flip({here, picture()}, both));
  EXPECT_INVALID("out is on cuda:1 but the work is on cuda:0", flip(here, both, {.out = there}));
  EXPECT_INVALID("out 1 is on cuda:1 but out 0 is on cuda:0",
                 flip({picture(), picture()}, both, {.out = std::vector{here, there}}));
  EXPECT_INVALID("the boxes are on cuda:1 but the work is on cuda:0",
                 crop_resize(here, boxes_of({{0, 0, 4, 4}}).to(second), {BoxFormat::xywh, 4, 4}));
  EXPECT_INVALID(
      "the stream belongs to cuda:0 but the work is on cuda:1",
      flip(here, both, {.out = there, .device = second, .stream = Stream::create(first)}));
  EXPECT_INVALID("plane 1 is on cuda:1",
                 Image(Color::rgb, {here.select(2, 0), there.select(2, 0), here.select(2, 1)}));
  EXPECT_INVALID("said to be on cuda:0 but is device memory on cuda:1",
                 wrap(there.data(), {.shape = {4}, .device = first}));
  EXPECT_ERROR(DeviceError, "the last GPU is cuda:1", here.to(Device::cuda(2)));
  EXPECT_TRUE(same(there, picture()));
}

TEST_F(TwoGpus, ManagedMemoryServesEither) {
  const Tensor managed =
      Tensor::empty({24, 32, 3}, DType::uint8, {.device = first, .memory = Memory::managed});
  copy(picture(), managed);
  const Tensor claimed = wrap(managed.data(), {.shape = managed.shape(), .device = second});
  EXPECT_EQ(flip(claimed, both).device(), second);
  EXPECT_TRUE(same(flip(claimed, both), flip(picture(), both)));
  synchronize(second);
}

using Pool = OnLazyGpu;

TEST_F(Pool, StaysFlatWhileTheHostRunsAheadOfTheGpu) {
  const Tensor image = picture(first);
  Random random(1);
  for (int i = 0; i < 10'000; ++i)
    crop(image, {0, 0, random.between(1, 32), random.between(1, 24)});
  EXPECT_GE(gpu.backlog(), 10'000);
  EXPECT_LE(memory_stats().peak, 4096 + 2 * 4096);  // the image, and one block of each size
  EXPECT_LE(gpu.live_events(), 4);
}

TEST_F(Pool, AnInputReadOnShortLivedStreamsRemembersFewOfThem) {
  const Tensor image = picture(first);
  for (int i = 0; i < 200; ++i) flip(image, both, {.stream = Stream::create()}).synchronize();
  EXPECT_LE(gpu.live_events(), 4);
  EXPECT_EQ(memory_stats().peak, 2 * 4096);
}

TEST_F(Pool, WrappedFramesAreReleasedAsTheGpuFinishesWithThem) {
  const Tensor surface = picture(first);
  int live = 0;
  for (int i = 0; i < 1000; ++i) {
    ++live;
    crop(wrap(surface.data(), {.shape = {24, 32, 3}, .release = [&] { --live; }}), {0, 0, 2, 2});
    ASSERT_EQ(live, i % 10 + 1);
    if (i % 10 == 9) gpu.synchronize(first);  // behind the library's back
  }
  synchronize();
  EXPECT_EQ(live, 0);
}

TEST_F(Pool, TrimmingWaitsForDroppedTensorsAndKeepsLiveOnes) {
  const Tensor kept = flip(picture(first), both);
  EXPECT_EQ(memory_stats().reserved, 2 * 4096);
  trim_memory();
  EXPECT_EQ(memory_stats().reserved, 4096);
  EXPECT_TRUE(same(kept, flip(picture(), both)));
  EXPECT_INVALID("negative", set_pool_limit(-1));
}

TEST_F(Pool, RunningOutFirstReclaimsAndThenThrows) {
  gpu.set_capacity(16 << 10);
  const Tensor image = picture(first);
  const Resize large{.width = 50, .height = 50};
  resize(image, large, {.stream = Stream::create()});  // dropped, but still to run
  Tensor held = resize(image, large);
  EXPECT_ERROR(OutOfMemory, "bytes of device memory on cuda:0", resize(image, large));
  EXPECT_TRUE(same(held, resize(picture(), large)));
  held = {};
  EXPECT_TRUE(same(resize(image, large), resize(picture(), large)));
}

TEST_F(Pool, RunningOutHalfwayKeepsTheQueuedWorkSafe) {
  gpu.set_capacity(32 << 10);
  const Tensor out = filled({4, 4, 3}, 7).to(first);
  const Pipeline growing =
      Pipeline{}.resize({.width = 40}).resize({.width = 400}).resize({.width = 4, .height = 4});
  EXPECT_ERROR(OutOfMemory, "cannot allocate",
               growing(picture(), {.out = out, .stream = Stream::create()}));
  const Tensor next = flip(picture(first), both);
  next.synchronize();
  synchronize();
  EXPECT_TRUE(same(next, flip(picture(), both)));
  EXPECT_TRUE(same(out, filled({4, 4, 3}, 7)));
  EXPECT_EQ(memory_stats().used, 4096 + 256);
}

TEST_F(Pool, ThreadsShareIt) {
  const Tensor image = picture(first);
  const Bytes expected = bytes_of(picture().slice(0, 0, 2));
  std::atomic<int> right = 0;
  std::vector<std::thread> threads(16);
  for (std::thread& thread : threads) {
    thread = std::thread([&, own = Stream::create()] {
      for (int i = 0; i < 100; ++i) {
        const Tensor half =
            flip(image.slice(0, 0, 2), both, {.stream = i % 2 == 0 ? own : Stream{}});
        right += bytes_of(flip(half, both, {.stream = own})) == expected ? 1 : 0;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(right, 1600);
  synchronize();
  EXPECT_EQ(memory_stats().used, 4096);
}

using Capture = OnLazyGpu;

TEST_F(Capture, AGraphReplaysOnNewPixelsAndKeepsItsIntermediates) {
  const Pipeline twice = Pipeline{}.resize({.width = 20}).resize({.width = 9, .height = 9});
  const Stream stream = Stream::create();
  const Tensor input = picture(first);
  const Tensor out = Tensor::empty({9, 9, 3}, DType::uint8, {.device = first});
  gpu.begin_capture(stream);
  twice(input, {.out = out, .stream = stream});
  const LazyGpu::Graph graph = gpu.end_capture(stream);
  EXPECT_EQ(gpu.backlog(), 0) << "a graph cannot wait for the upload, so the host must have";

  trim_memory();
  const Tensor neighbour = filled({15, 20, 3}, 7).to(first);  // the size of the intermediate
  neighbour.synchronize();
  copy(noise(input.shape(), 2), input, stream);
  for (const LazyGpu::Task& task : graph) gpu.enqueue(stream, task);
  out.record(stream);
  EXPECT_TRUE(same(out, twice(noise(input.shape(), 2))));
  EXPECT_TRUE(same(neighbour, filled({15, 20, 3}, 7)));
  EXPECT_EQ(memory_stats().used, 4096 + 256 + 2 * 1024);
}

TEST_F(Capture, RefusesHostMemoryAndLeavesTheGraphEmpty) {
  const Stream stream = Stream::create();
  const Tensor input = picture(first);
  const char* reason = "a CUDA graph can only capture";
  gpu.begin_capture(stream);
  EXPECT_INVALID(reason, flip(picture(), both, {.device = first, .stream = stream}));
  EXPECT_INVALID(reason, flip(input, both, {.out = picture(), .stream = stream}));
  EXPECT_INVALID(reason, crop_resize(input, boxes_of({{0, 0, 4, 4}}), {BoxFormat::xywh, 4, 4},
                                     {.stream = stream}));
  EXPECT_INVALID(reason, copy(picture(), input, stream));
  EXPECT_INVALID(reason, input.to(Device::cpu(), stream));
  EXPECT_TRUE(gpu.end_capture(stream).empty());
  EXPECT_EQ(memory_stats().used, 4096);
}

}  // namespace
}  // namespace pixloom::test
