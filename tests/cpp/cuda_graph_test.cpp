// Calls captured in a CUDA graph.

#include "support/cuda.hpp"

namespace pixloom::test {
namespace {

class CudaGraph : public CudaTest {
 protected:
  void SetUp() override {
    CudaTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    owner_ = own_stream();
    stream = owner_.get();
  }
  void TearDown() override {
    if (graph == nullptr) return;
    cudaGraphExecDestroy(runnable);
    cudaGraphDestroy(graph);
  }

  // Ends the capture even if `calls` throws. The global mode is the strictest.
  void capture(const std::function<void()>& calls) {
    check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    EXPECT_NO_THROW(calls());
    check(cudaStreamEndCapture(stream, &graph));
    check(cudaGraphInstantiateWithFlags(&runnable, graph, 0));
  }

  // Makes far more tables than are cached, and hands back whatever the pool can spare.
  void churn() const {
    const Tensor small = noise({5, 1, 3}).to(Device::cuda());
    const std::vector<Tensor> mixed{small, noise({7, 2, 3}).to(Device::cuda())};
    for (int i = 0; i < 200; ++i) {
      resize(small, {.width = 1, .height = 60'000 + i}, {.stream = stream});
      resize(mixed, {.width = 3 + i, .height = 9, .like = Like::pillow}, {.stream = stream});
    }
    trim_memory();
    const Tensor spoiled = Tensor::empty({64 << 20}, DType::uint8, {.device = Device::cuda()});
    check(cudaMemsetAsync(spoiled.data(), 0xdd, spoiled.nbytes()));
    synchronize();
  }

  // `call(inputs, run)` gives one tensor. Each replay must follow the new values of the inputs.
  void expect_replays(
      const std::function<std::vector<Tensor>(std::uint64_t seed)>& make_inputs,
      const std::function<Tensor(const std::vector<Tensor>&, const pixloom::Run&)>& call) {
    std::vector<Tensor> inputs = make_inputs(1);
    for (Tensor& input : inputs) input = input.to(Device::cuda());
    const Tensor out = call(inputs, {.stream = stream});
    Tensor allocated;
    capture([&] {
      call(inputs, {.out = out, .stream = stream});
      allocated = call(inputs, {.stream = stream});
    });
    for (const std::uint64_t seed : {2, 3}) {
      churn();
      const std::vector<Tensor> values = make_inputs(seed);
      for (std::size_t i = 0; i < values.size(); ++i) copy(values[i], inputs[i], stream);
      const Tensor expected = call(values, {});
      EXPECT_FALSE(same(out, expected)) << "only the replay may write it";
      check(cudaGraphLaunch(runnable, stream));
      out.record(stream);
      allocated.record(stream);
      EXPECT_TRUE(same(out, expected));
      EXPECT_TRUE(same(allocated, expected));
    }
  }

  cudaStream_t stream = nullptr;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;

 private:
  OwnStream owner_{nullptr, cudaStreamDestroy};
};

const Pipeline two_passes = Pipeline{}
                                .resize({.shorter = 40, .like = Like::pillow})
                                .letterbox({.width = 64, .height = 48})
                                .normalize({.dtype = DType::float16})
                                .to_layout("CHW");

TEST_F(CudaGraph, ReplaysAUniformBatch) {
  expect_replays([](std::uint64_t seed) { return std::vector{noise({3, 90, 121, 3}, seed)}; },
                 [](const auto& inputs, const auto& run) { return two_passes(inputs[0], run); });
}

TEST_F(CudaGraph, ReplaysMixedSizes) {
  expect_replays(
      [](std::uint64_t seed) {
        std::vector<Tensor> list(70);
        for (int i = 0; i < 70; ++i) list[i] = noise({30 + i, 110 - i, 3}, seed + i);
        return list;
      },
      [](const auto& inputs, const auto& run) { return two_passes(inputs, run).tensor(); });
}

TEST_F(CudaGraph, ReplaysBoxesThatChangeOnTheDevice) {
  expect_replays(
      [](std::uint64_t seed) {
        Random random(seed);
        std::vector<Box> boxes(17);
        for (Box& box : boxes) {
          for (double& value : box) value = random.real(-5, 90);
        }
        return std::vector{noise({120, 160, 3}, seed), boxes_of(boxes)};
      },
      [](const auto& inputs, const auto& run) {
        return crop_resize(inputs[0], inputs[1], {BoxFormat::xywh, 24, 32}, run);
      });
}

TEST_F(CudaGraph, ReplaysAStridedCopy) {
  expect_replays([](std::uint64_t seed) { return std::vector{noise({20, 30, 3}, seed)}; },
                 [](const std::vector<Tensor>& inputs, const pixloom::Run& run) {
                   const Tensor planes = inputs[0].permute("CHW");
                   if (!run.out) return planes.clone(run.stream);
                   Tensor out = std::get<Tensor>(run.out.items()[0]);
                   copy(planes, out, run.stream);
                   return out;
                 });
}

TEST_F(CudaGraph, SurvivesRefusedCallsAndDroppedTensors) {
  const Tensor input = noise({20, 30, 3}).to(Device::cuda());
  const Tensor out = flip(input, Direction::vertical, {.stream = stream});
  Tensor dropped = flip(input, Direction::both);
  capture([&] {
    const char* reason = "a CUDA graph can only capture";
    EXPECT_INVALID(reason,
                   flip(noise({20, 30, 3}), Direction::both, {.out = out, .stream = stream}));
    EXPECT_INVALID(reason, input.to(Device::cpu(), stream));
    dropped = {};
    flip(input, Direction::both, {.out = out, .stream = stream});
  });
  check(cudaGraphLaunch(runnable, stream));
  out.record(stream);
  EXPECT_TRUE(same(out, flip(noise({20, 30, 3}), Direction::both)));
}

}  // namespace
}  // namespace pixloom::test
