// The order of work and the lifetime of memory across streams, on a GPU that only works when it is
// waited for. Each scenario must hold, and must fail once the ordering it rests on is taken away.

#include <cstring>
#include <thread>

#include "core/storage.hpp"
#include "support/lazy_gpu.hpp"

namespace pixloom::test {
namespace {

using Fault = LazyGpu::Fault;

Tensor small_picture(std::uint64_t seed = 1) { return noise({6, 8, 3}, seed); }
Tensor flipped(std::uint64_t seed = 1) { return flip(small_picture(seed), both); }

// Two streams, and a picture that is already on their GPU.
struct LazyScene {
  LazyScene() { image.synchronize(); }

  // What the memory holds right now.
  static Bytes peek(const void* address) {
    const auto* first = static_cast<const std::uint8_t*>(address);
    return {first, first + small_picture().nbytes()};
  }

  LazyGpu gpu;
  Stream a = Stream::create();
  Stream b = Stream::create();
  Tensor image = small_picture().to(Device::cuda());
};

void expect_only_with_order(Fault fault, const std::function<bool(LazyScene&)>& scenario) {
  for (const Fault active : {Fault::none, fault}) {
    LazyScene scene;
    scene.gpu.set_fault(active);
    EXPECT_EQ(scenario(scene), active == Fault::none)
        << (active == Fault::none ? "with" : "without") << " the ordering";
  }
}

TEST(Ordering, ACallOnlyQueuesItsWork) {
  LazyScene s;
  const Tensor result = flip(s.image, both, {.stream = s.a});
  const Tensor next =
      resize(small_picture(), {.width = 3}, {.device = Device::cuda(), .stream = s.a});
  EXPECT_EQ(LazyScene::peek(result.address()), Bytes(result.nbytes(), LazyGpu::poison));
  s.a.synchronize();
  EXPECT_EQ(s.gpu.backlog(), 0);
  EXPECT_TRUE(same(LazyScene::peek(result.address()), flipped()));
}

TEST(Ordering, TheHostWaitsBeforeItReads) {
  expect_only_with_order(Fault::host_does_not_wait, [](LazyScene& s) {
    return LazyScene::peek(flip(s.image, both, {.stream = s.a}).data()) == bytes_of(flipped());
  });
}

TEST(Ordering, AReadWaitsForAWriteOnAnotherStream) {
  expect_only_with_order(Fault::streams_do_not_wait, [](LazyScene& s) -> bool {
    const Tensor first = flip(s.image, both, {.stream = s.a});
    return same(flip(first, both, {.stream = s.b}), small_picture());
  });
}

TEST(Ordering, ASharedBlockIsWaitedForAtEachUse) {
  expect_only_with_order(Fault::streams_do_not_wait, [](LazyScene& s) -> bool {
    const core::StoragePtr& block = s.image.internal().storage;
    core::Work work(Device::cuda(), s.a);
    work.use(block, core::Access::read);
    bool is_written = false;
    s.gpu.enqueue(s.b, [&] { is_written = true; });
    s.image.record(s.b);
    work.use(block, core::Access::read);
    bool saw_it = false;
    s.gpu.enqueue(s.a, [&] { saw_it = is_written; });
    work.finish();
    s.a.synchronize();
    s.b.synchronize();
    return saw_it;
  });
}

TEST(Ordering, ADownloadWaitsForAWriteOnAnotherStream) {
  expect_only_with_order(Fault::streams_do_not_wait, [](LazyScene& s) -> bool {
    const Tensor view = flip(s.image, both, {.stream = s.a})[2];
    return same(view.to(Device::cpu(), s.b), flipped()[2]);
  });
}

TEST(Ordering, AWriteWaitsForReadsOnOtherStreams) {
  expect_only_with_order(Fault::streams_do_not_wait, [](LazyScene& s) -> bool {
    const Tensor first = flip(s.image, both, {.stream = s.a});
    const Tensor second = s.image.clone(Stream::create());
    flip(small_picture(2), both, {.out = s.image, .stream = s.b});
    s.b.synchronize();
    first.synchronize();
    second.synchronize();
    return same(first, flipped()) && same(second, small_picture());
  });
}

TEST(Ordering, AWriteWaitsForAWriteOnAnotherStream) {
  expect_only_with_order(Fault::streams_do_not_wait, [](LazyScene& s) -> bool {
    copy(small_picture(2), s.image, s.a);
    copy(small_picture(3), s.image, s.b);
    s.b.synchronize();
    s.a.synchronize();
    return same(s.image, small_picture(3));
  });
}

TEST(Ordering, ReadsDoNotWaitForEachOther) {
  LazyScene s;
  const Tensor slow = flip(s.image, both, {.stream = s.a});
  EXPECT_TRUE(same(flip(s.image, both, {.stream = s.b}), flipped()));
  EXPECT_EQ(s.gpu.backlog(), 1);
}

TEST(Ordering, BoxesAndPlanesAreWaitedForToo) {
  expect_only_with_order(Fault::streams_do_not_wait, [](LazyScene& s) -> bool {
    const Tensor boxes = boxes_of({{0, 0, 8, 6}}).to(Device::cuda(), s.a);
    return same(crop_resize(s.image, boxes, {BoxFormat::xywh, 8, 6}, {.stream = s.b})[0],
                small_picture());
  });
  expect_only_with_order(Fault::streams_do_not_wait, [](LazyScene& s) -> bool {
    const Tensor late = small_picture(2).select(2, 2).to(Device::cuda(), s.a);
    const Image planes(Color::rgb, {s.image.select(2, 0), s.image.select(2, 1), late});
    return same(flip(planes, both, {.stream = s.b}).select(2, 2), flipped(2).select(2, 2));
  });
}

TEST(Ordering, WrappedMemoryWaitsForTheStreamThatFillsIt) {
  expect_only_with_order(Fault::streams_do_not_wait, [](LazyScene& s) -> bool {
    void* memory = s.image.data();
    s.gpu.enqueue(s.a, [=] { std::memset(memory, 7, 6); });
    const Tensor foreign = wrap(memory, {.shape = {2, 3}, .stream = s.a.handle()});
    return same(flip(foreign, both, {.stream = s.b}), filled({2, 3}, 7));
  });
}

TEST(Ordering, TheCallersKernelWaitsAfterData) {
  expect_only_with_order(Fault::streams_do_not_wait, [](LazyScene& s) {
    const Tensor result = flip(s.image, both, {.stream = s.a});
    Bytes seen;
    s.gpu.enqueue(s.b, [&seen, memory = result.data(s.b)] { seen = LazyScene::peek(memory); });
    s.b.synchronize();
    return seen == bytes_of(flipped());
  });
}

TEST(Ordering, TheCallersKernelIsWaitedForAfterRecord) {
  expect_only_with_order(Fault::streams_do_not_wait, [](LazyScene& s) -> bool {
    s.gpu.enqueue(s.a, [memory = s.image.data(s.a)] { std::memset(memory, 7, 144); });
    s.image.record(s.a);
    return same(flip(s.image, both, {.stream = s.b}), filled({6, 8, 3}, 7));
  });
}

TEST(Ordering, CpuWorkWaitsForPinnedMemoryThatAStreamFills) {
  expect_only_with_order(Fault::host_does_not_wait, [](LazyScene& s) -> bool {
    const Tensor pinned = Tensor::empty({2, 3}, DType::uint8, {.memory = Memory::pinned});
    s.gpu.enqueue(s.a, [memory = pinned.data(s.a)] { std::memset(memory, 7, 6); });
    pinned.record(s.a);
    return same(flip(pinned, both), filled({2, 3}, 7));
  });
}

TEST(Ordering, HostInputIsConsumedAndHostOutCompleteOnReturn) {
  LazyScene s;
  const Tensor input = small_picture();
  const Tensor result = flip(input, both, {.device = Device::cuda(), .stream = s.a});
  const Tensor uploaded = input.to(Device::cuda(), s.a);
  std::memset(input.address(), 0, input.nbytes());
  EXPECT_TRUE(same(result, flipped()));
  EXPECT_TRUE(same(uploaded, small_picture()));
  flip(s.image, both, {.out = input, .stream = s.b});
  EXPECT_TRUE(same(LazyScene::peek(input.address()), flipped()));
}

TEST(Lifetimes, AResultOutlivesItsDroppedInput) {
  expect_only_with_order(Fault::events_fire_early, [](LazyScene& s) -> bool {
    const Tensor result = flip(s.image, both, {.stream = s.a});
    s.image = {};
    const Tensor other = small_picture(2).to(Device::cuda(), s.b);  // would gladly reuse the block
    s.b.synchronize();
    s.a.synchronize();
    return same(result, flipped());
  });
}

TEST(Lifetimes, ABlockThatTwoStreamsReadIsNotReusedByEither) {
  expect_only_with_order(Fault::events_fire_early, [](LazyScene& s) -> bool {
    const Tensor first = flip(s.image, both, {.stream = s.a});
    const Tensor second = flip(s.image, both, {.stream = s.b});
    s.image = {};
    const Tensor other = small_picture(2).to(Device::cuda(), s.a);
    s.a.synchronize();
    s.b.synchronize();
    return same(second, flipped());
  });
}

TEST(Lifetimes, ABlockReusedInStreamOrderIsSafeOnOtherStreams) {
  expect_only_with_order(Fault::streams_do_not_wait, [](LazyScene& s) -> bool {
    const void* block = flip(s.image, both, {.stream = s.a}).address();
    const Tensor reused =
        Tensor::empty({6, 8, 3}, DType::uint8, {.device = Device::cuda(), .stream = s.a});
    EXPECT_EQ(reused.address(), block);
    copy(small_picture(2), reused, s.b);
    s.b.synchronize();
    s.a.synchronize();
    return same(reused, small_picture(2));
  });
}

TEST(Lifetimes, IntermediatesOutliveTheCall) {
  expect_only_with_order(Fault::events_fire_early, [](LazyScene& s) -> bool {
    const Pipeline thrice =
        Pipeline{}.resize({.width = 9}).resize({.width = 7}).resize({.width = 8});
    const Tensor result = thrice(small_picture(), {.device = Device::cuda(), .stream = s.a});
    const Tensor other = small_picture(2).to(Device::cuda(), s.b);  // would gladly reuse one
    s.b.synchronize();
    s.a.synchronize();
    return same(result, thrice(small_picture())) && same(other, small_picture(2));
  });
}

TEST(Lifetimes, ReleaseRunsOnceAndOnlyAfterQueuedWork) {
  expect_only_with_order(Fault::events_fire_early, [](LazyScene& s) {
    std::vector<int64_t> backlog_at_release;
    Tensor foreign = wrap(s.image.data(), {.shape = {6, 8, 3}, .release = [&] {
                                             backlog_at_release.push_back(s.gpu.backlog());
                                           }});
    const Tensor first = flip(foreign, both, {.stream = s.a});
    const Tensor second = flip(foreign.slice(0, 0, 2), both, {.stream = s.b});
    foreign = {};
    s.a.synchronize();
    s.b.synchronize();
    synchronize();
    return backlog_at_release == std::vector<int64_t>{0};
  });
}

TEST(Lifetimes, ReleaseMayCallTheLibrary) {
  LazyScene s;
  Tensor made;
  flip(wrap(s.image.data(), {.shape = {6, 8, 3}, .release = [&] { made = s.image.clone(); }}),
       both);
  EXPECT_FALSE(made);
  synchronize();
  EXPECT_TRUE(same(made, small_picture()));
}

TEST(Lifetimes, ABorrowedStreamMayBeDestroyedWithWorkPending) {
  expect_only_with_order(Fault::streams_do_not_wait, [](LazyScene& s) -> bool {
    CUstream_st* handle = s.gpu.create_stream(Device::cuda());
    const Tensor result =
        flip(flip(small_picture(), both).to(Device::cuda(), handle), both, {.stream = handle});
    s.gpu.destroy_stream(Device::cuda(), handle);
    return same(result, small_picture());
  });
}

TEST(CurrentStream, NestsAndBelongsToOneThreadAndOneGpu) {
  LazyScene s;
  const StreamScope outer(s.a);
  {
    const StreamScope inner(s.b);
    const Tensor result = flip(s.image, both);
    s.b.synchronize();
    EXPECT_TRUE(same(LazyScene::peek(result.address()), flipped()));
  }
  EXPECT_EQ(Stream::current().handle(), s.a.handle());
  EXPECT_EQ(Stream::current(Device::cuda(1)).handle(), nullptr);
  std::thread([&] {
    EXPECT_EQ(Stream::current().handle(), nullptr);
    const StreamScope own(s.b);
    EXPECT_EQ(Stream::current().handle(), s.b.handle());
  }).join();
  EXPECT_EQ(Stream::current().handle(), s.a.handle());
}

TEST(Ordering, RandomWorkOnSeveralStreamsEqualsItsProgramOrder) {
  expect_only_with_order(Fault::streams_do_not_wait, [](LazyScene& s) {
    const std::array<Stream, 4> streams{s.a, s.b, Stream::create(), Stream{}};
    std::array<Tensor, 5> host;
    std::array<Tensor, 5> device;
    for (int i = 0; i < 5; ++i) {
      host[i] = small_picture(i);
      device[i] = host[i].to(Device::cuda());
    }
    Random random(1);
    bool right = true;
    for (int step = 0; step < 3000; ++step) {
      const Stream& stream = streams.at(random.between(0, 3));
      const int64_t from = random.between(0, 4);
      const int64_t to = (from + random.between(1, 4)) % 5;
      const int64_t kind = random.between(0, 19);
      if (kind == 0) {
        stream.synchronize();
      } else if (kind < 3) {
        right = same(device[to].to(Device::cpu(), stream), host[to]) && right;
      } else if (kind < 7) {
        host[to] = small_picture(step);
        copy(host[to], device[to], stream);
      } else {
        host[to] = flip(host[from], both);
        device[to] = flip(device[from], both,
                          {.out = kind < 13 ? Images(device[to]) : Images(), .stream = stream});
      }
    }
    return right;
  });
}

}  // namespace
}  // namespace pixloom::test
