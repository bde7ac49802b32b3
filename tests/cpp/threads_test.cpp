// Callers on many threads, the thread pool, and fork.

#include "cpu/threads.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <thread>

#include "support/support.hpp"

namespace pixloom::test {
namespace {

// More threads than the tests' machine may have cores, so that the pool is always in use.
struct FourThreads {
  FourThreads() { set_num_threads(4); }
  ~FourThreads() { set_num_threads(0); }
  FourThreads(const FourThreads&) = delete;
  FourThreads& operator=(const FourThreads&) = delete;
};

using ManyCallers = DeviceTest;
PIXLOOM_ON_EACH_DEVICE(ManyCallers);

TEST_P(ManyCallers, SharePipelinesAndInputs) {
  const FourThreads pool;
  std::vector<Tensor> inputs;
  std::vector<Pipeline> pipelines;
  for (int i = 0; i < 20; ++i) {  // more formats than a pipeline keeps plans for
    const DType dtype = std::array{DType::uint8, DType::int8, DType::uint16, DType::int16}[i % 4];
    const Tensor input = noise({2, 20 + i, 30, i / 4 % 4 + 1}, i, dtype);
    inputs.push_back(i < 16 ? input : input.permute("NCHW"));
  }
  std::vector<Bytes> expected;
  for (const Like like : {Like::opencv, Like::pillow}) {
    pipelines.push_back(Pipeline{}.resize({.width = 14, .height = 9, .like = like}).normalize());
    for (const Tensor& input : inputs) expected.push_back(bytes_of(pipelines.back()(input)));
  }
  for (std::size_t i = 0; i < inputs.size(); i += 2) inputs[i] = inputs[i].to(device());

  std::atomic<int> right = 0;
  const auto call = [&](int thread) {
    Random random(thread);
    const Stream stream = device().is_cuda() && thread % 2 == 0 ? Stream::create() : Stream{};
    for (int i = 0; i < 150; ++i) {
      const int64_t which = random.between(0, 39);
      const Tensor result =
          pipelines[which / 20](inputs[which % 20], {.device = device(), .stream = stream});
      right += bytes_of(result) == expected[which] ? 1 : 0;
    }
  };
  std::vector<std::thread> threads(16);
  for (int i = 0; i < 16; ++i) threads[i] = std::thread(call, i);
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(right, 16 * 150);
}

TEST(ThreadPool, RunsEachIndexOnceAlsoWhenNested) {
  const FourThreads pool;
  std::vector<std::atomic<int>> visits(900);
  cpu::parallel_for(
      30, [&](int64_t i) { cpu::parallel_for(30, [&](int64_t j) { ++visits[i * 30 + j]; }); });
  for (const std::atomic<int>& count : visits) ASSERT_EQ(count, 1);
}

TEST(ThreadPool, HandsAnExceptionToTheCaller) {
  const FourThreads pool;
  EXPECT_ERROR(Error, "at 57", cpu::parallel_for(100, [](int64_t i) {
                 if (i == 57) throw Error("at 57");
               }));
}

TEST(ThreadPool, TakesItsSizeFromTheCallerOrTheEnvironment) {
  const auto check = [] {
    setenv("PIXLOOM_NUM_THREADS", "5", 1);
    set_num_threads(3);
    EXPECT_EQ(num_threads(), 3);
    set_num_threads(0);
    EXPECT_EQ(num_threads(), 5);
    setenv("PIXLOOM_NUM_THREADS", "many", 1);
    set_num_threads(0);
    EXPECT_INVALID("PIXLOOM_NUM_THREADS is \"many\"", num_threads());
    EXPECT_INVALID("not between 0 and 1024", set_num_threads(-1));
    _exit(HasFailure() ? 1 : 0);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // a process of its own
  EXPECT_EXIT(check(), testing::ExitedWithCode(0), "");
}

// Only returns if two threads of the pool meet.
void meet() {
  std::atomic<int> arrived = 0;
  cpu::parallel_for(2, [&](int64_t) {
    for (++arrived; arrived < 2;) std::this_thread::yield();
  });
}

TEST(Fork, AChildWorksThoughOtherThreadsWereInsideTheLibrary) {
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
  GTEST_SKIP() << "the sanitizers' own locks do not survive a fork among threads";
#endif
  const FourThreads pool;
  const Tensor batch = noise({4, 12, 16, 3});
  const Pipeline shared = Pipeline{}.resize({.width = 7, .like = Like::pillow}).normalize();
  const Bytes expected = bytes_of(shared(batch));
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) shared(batch);
  });
  for (int i = 0; i < 20; ++i) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(60);  // ends a child that hangs
      meet();
      _exit(bytes_of(shared(batch)) == expected ? 0 : 1);
    }
    int status = -1;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    ASSERT_EQ(status, 0);
  }
}

}  // namespace
}  // namespace pixloom::test
