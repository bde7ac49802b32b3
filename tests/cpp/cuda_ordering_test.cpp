// The order of work across real streams. Each scenario holds one stream back. It must give the
// right result, and the wrong one when Pixloom is kept from knowing of the pending work. The second
// half needs streams that run side by side, which they do not under a sanitizer or a debugger.

#include <atomic>
#include <cstring>
#include <future>

#include "support/cuda.hpp"

namespace pixloom::test {
namespace {

using namespace std::chrono_literals;

Tensor picture(std::uint64_t seed = 1) { return noise({48, 64, 3}, seed); }
Tensor plain(std::uint8_t value) { return filled({48, 64, 3}, value); }

class Scene {
 public:
  enum class Mode : std::uint8_t { warm_up, ordered, unordered };

  // Holds stream `a` back. Ordered work would wait for ever, so then it goes on by itself.
  explicit Scene(Mode mode)
      : ordered(mode != Mode::unordered),
        patience_(mode == Mode::warm_up ? 0ms
                  : ordered             ? 100ms
                                        : 10'000ms) {
    check(cudaDeviceSynchronize());
    const auto wait = [](void* scene) {
      Scene& self = *static_cast<Scene*>(scene);
      self.opened_.wait_for(self.patience_);
      self.passed = true;
    };
    check(cudaLaunchHostFunc(a.get(), wait, this));
  }
  ~Scene() { open(); }
  Scene(const Scene&) = delete;
  Scene& operator=(const Scene&) = delete;

  // Without order, another tensor over the same memory, which knows nothing of the work on it.
  Tensor seen(const Tensor& tensor) const {
    return ordered ? tensor : wrap(tensor.address(), {.shape = tensor.shape()});
  }

  // Lets `b` finish first, if it can, and then `a`.
  void finish() {
    check(cudaStreamSynchronize(b.get()));
    open();
    synchronize();
  }

  const bool ordered;
  std::atomic<bool> passed = false;
  OwnStream a = own_stream();
  OwnStream b = own_stream();
  Tensor image = picture().to(Device::cuda());
  Tensor middle = plain(0).to(Device::cuda());
  Tensor out = plain(0).to(Device::cuda());

 private:
  void open() {
    if (opened_.wait_for(0ms) != std::future_status::ready) gate_.set_value();
    cudaDeviceSynchronize();
  }

  std::chrono::milliseconds patience_;
  std::promise<void> gate_;
  std::shared_future<void> opened_ = gate_.get_future();
};

void expect_only_with_order(const std::function<bool(Scene&)>& scenario) {
  // Loading a kernel may wait for the whole GPU, so that happens before a stream is held.
  for (const auto mode : {Scene::Mode::warm_up, Scene::Mode::ordered, Scene::Mode::unordered}) {
    Scene scene(mode);
    EXPECT_EQ(scenario(scene), scene.ordered) << (scene.ordered ? "with" : "without") << " order";
  }
}

using CudaOrdering = CudaTest;

TEST_F(CudaOrdering, AReadWaitsForAWriteOnAnotherStream) {
  expect_only_with_order([](Scene& s) -> bool {
    flip(s.image, both, {.out = s.middle, .stream = s.a.get()});
    flip(s.seen(s.middle), both, {.out = s.out, .stream = s.b.get()});
    s.finish();
    return same(s.out, picture());
  });
}

TEST_F(CudaOrdering, AWriteWaitsForAReadOnAnotherStream) {
  expect_only_with_order([](Scene& s) -> bool {
    flip(s.image, both, {.out = s.out, .stream = s.a.get()});
    flip(s.middle, both, {.out = s.seen(s.image), .stream = s.b.get()});
    s.finish();
    return same(s.out, flip(picture(), both));
  });
}

TEST_F(CudaOrdering, TheDefaultStreamsWaitForANonBlockingOne) {
  for (cudaStream_t stream : {cudaStream_t{}, cudaStreamLegacy, cudaStreamPerThread}) {
    expect_only_with_order([stream](Scene& s) -> bool {
      flip(s.image, both, {.out = s.middle, .stream = s.a.get()});
      flip(s.seen(s.middle), both, {.out = s.out, .stream = stream}).synchronize();
      s.finish();
      return same(s.out, picture());
    });
  }
}

TEST_F(CudaOrdering, ADownloadWaits) {
  expect_only_with_order([](Scene& s) -> bool {
    flip(s.image, both, {.out = s.out, .stream = s.a.get()});
    return same(s.seen(s.out).to(Device::cpu(), s.b.get()), flip(picture(), both));
  });
}

TEST_F(CudaOrdering, TheCallersWorkWaitsAfterData) {
  for (const bool on_host : {true, false}) {
    expect_only_with_order([on_host](Scene& s) -> bool {
      flip(s.image, both, {.out = s.middle, .stream = s.a.get()});
      const void* memory = on_host ? s.seen(s.middle).data() : s.seen(s.middle).data(s.b.get());
      check(cudaMemcpyAsync(s.out.address(), memory, s.out.nbytes(), cudaMemcpyDefault, s.b.get()));
      s.finish();
      return same(s.out, flip(picture(), both));
    });
  }
}

TEST_F(CudaOrdering, TheCallersWorkIsWaitedForAfterRecord) {
  expect_only_with_order([](Scene& s) -> bool {
    check(cudaMemsetAsync(s.middle.data(s.a.get()), 7, s.middle.nbytes(), s.a.get()));
    s.middle.record(s.a.get());
    flip(s.seen(s.middle), both, {.out = s.out, .stream = s.b.get()});
    s.finish();
    return same(s.out, plain(7));
  });
}

TEST_F(CudaOrdering, WrappedMemoryWaitsForTheStreamThatFillsIt) {
  expect_only_with_order([](Scene& s) -> bool {
    check(cudaMemsetAsync(s.middle.address(), 7, s.middle.nbytes(), s.a.get()));
    const Tensor foreign = wrap(s.middle.address(), {.shape = {48, 64, 3}, .stream = s.a.get()});
    flip(s.seen(foreign), both, {.out = s.out, .stream = s.b.get()});
    s.finish();
    return same(s.out, plain(7));
  });
}

TEST_F(CudaOrdering, ABorrowedStreamMayBeDestroyedWithWorkPending) {
  expect_only_with_order([](Scene& s) -> bool {
    flip(s.image, both, {.out = s.middle, .stream = s.a.get()});
    s.a.reset();
    flip(s.seen(s.middle), both, {.out = s.out, .stream = s.b.get()});
    s.finish();
    return same(s.out, picture());
  });
}

TEST_F(CudaOrdering, ReleaseRunsOnceAndOnlyAfterQueuedWork) {
  expect_only_with_order([](Scene& s) -> bool {
    int releases = 0;
    const auto spoil = [&] {
      ++releases;
      cudaMemsetAsync(s.image.address(), 0xdd, s.image.nbytes(), s.b.get());
    };
    flip(s.seen(wrap(s.image.address(), {.shape = {48, 64, 3}, .release = spoil})), both,
         {.out = s.out, .stream = s.a.get()});
    s.middle.synchronize();  // a call at which finished memory is released
    s.finish();
    EXPECT_EQ(releases, 1);
    return same(s.out, flip(picture(), both));
  });
}

TEST_F(CudaOrdering, ADroppedInputStaysOutOfThePool) {
  trim_memory();  // leaves the pool few blocks to choose from
  expect_only_with_order([](Scene& s) -> bool {
    flip(s.seen(s.image), both, {.out = s.out, .stream = s.a.get()});
    const void* block = s.image.address();
    s.image = {};
    // The pool may hand out any of its free blocks first, so ask until this one is covered.
    std::vector<Tensor> others;
    for (bool reused = false; !reused && !s.passed && others.size() < 20'000;) {
      const Tensor& other = others.emplace_back(Tensor::empty(
          s.out.shape(), DType::uint8, {.device = Device::cuda(), .stream = s.b.get()}));
      check(cudaMemsetAsync(other.data(s.b.get()), 0xdd, other.nbytes(), s.b.get()));
      check(cudaStreamSynchronize(s.b.get()));
      const auto* first = static_cast<const std::byte*>(other.address());
      reused = std::abs(first - static_cast<const std::byte*>(block)) < other.nbytes();
    }
    s.finish();
    return same(s.out, flip(picture(), both));
  });
}

TEST_F(CudaOrdering, PinnedInputIsConsumedOnReturn) {
  const Tensor input = Tensor::empty({48, 64, 3}, DType::uint8, {.memory = Memory::pinned});
  expect_only_with_order([&](Scene& s) -> bool {
    copy(picture(), input);
    if (s.ordered) {
      flip(input, both, {.out = s.out, .stream = s.a.get()});
    } else {  // a plain asynchronous upload reads the memory later
      check(cudaMemcpyAsync(s.middle.address(), input.address(), input.nbytes(), cudaMemcpyDefault,
                            s.a.get()));
      flip(s.middle, both, {.out = s.out, .stream = s.a.get()});
    }
    std::memset(input.address(), 0, input.nbytes());
    s.finish();
    return same(s.out, flip(picture(), both));
  });
}

TEST_F(CudaOrdering, ALargeUploadTravelsWhileItsStreamIsBusy) {
  // More than the pinned buffers hold, so the call only returns once most of it has travelled.
  const Tensor frames = noise({16, 1080, 1920, 3});
  const Tensor out = Tensor::empty(frames.shape(), DType::uint8, {.device = Device::cuda()});
  flip(frames, Direction::vertical, {.out = out});
  Scene s(Scene::Mode::unordered);
  flip(frames, both, {.out = out, .stream = s.a.get()});
  EXPECT_FALSE(s.passed) << "the upload waited for the stream";
  s.finish();
  EXPECT_TRUE(same(out, flip(frames, both)));
}

TEST_F(CudaOrdering, SmallUploadsThatRunAheadDoNotOverwriteEachOther) {
  // More calls than there are blocks for such uploads, all queued before the first can read its
  // own.
  constexpr int calls = 12;
  const auto frame = [](int seed) { return noise({96, 128, 3}, seed); };
  const Tensor out = Tensor::empty({calls, 96, 128, 3}, DType::uint8, {.device = Device::cuda()});
  flip(frame(0), both, {.out = out[0]});
  Scene s(Scene::Mode::unordered);
  for (int i = 0; i < calls; ++i) flip(frame(i), both, {.out = out[i], .stream = s.a.get()});
  s.finish();
  for (int i = 0; i < calls; ++i) EXPECT_TRUE(same(out[i], flip(frame(i), both))) << "call " << i;
}

TEST_F(CudaOrdering, TablesThatAreBuiltAheadAreWaitedFor) {
  // The passes are large, so their tables are built beside stream `a`. Stream `b` finds them
  // cached.
  const Tensor frames = noise({5, 1080, 1920, 3});
  const Tensor there = frames.to(Device::cuda());
  const auto steps = [](int i) {
    return Pipeline{}.resize(
        {.width = 41 + i, .height = 23 + i, .filter = Filter::cubic, .like = Like::pillow});
  };
  steps(0)(there).synchronize();
  const OwnStream a = own_stream();
  const OwnStream b = own_stream();
  std::vector<std::array<Tensor, 2>> results;
  for (int i = 1; i <= 8; ++i) {
    results.push_back({steps(i)(there, {.stream = a.get()}), steps(i)(there, {.stream = b.get()})});
  }
  for (int i = 1; i <= 8; ++i) {
    const Tensor expected = steps(i)(frames);
    for (const Tensor& result : results[i - 1]) EXPECT_TRUE(same(result, expected)) << "call " << i;
  }
}

}  // namespace
}  // namespace pixloom::test
