// pixloom_soak [cpu|cuda] [SECONDS]
//
// 16 threads call every operator, on shared and on their own pipelines and streams, and check each
// result. Memory must stay flat once the caches are full. Returns 77 if there is no GPU.

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <mutex>
#include <thread>

#include "support/calls.hpp"

#ifdef PIXLOOM_SOAK_CUDA
#include "support/cuda.hpp"
#endif

namespace pixloom::test {
namespace {

constexpr int thread_count = 16;
constexpr double mebibyte = 1 << 20;

// A result on its way to the thread that checks and drops it.
struct Parcel {
  const Sample* sample = nullptr;
  const Bytes* expected = nullptr;
  Tensors results;
};

class Traffic {
 public:
  explicit Traffic(Device device) : device_(device) {
    if (device.is_cuda()) shared_stream_ = Stream::create(device);
    // Half of the inputs are on the host, so that a GPU's uploads are part of it.
    sceneries_ = {{17, 19, device}, {64, 48}, {131, 37, device}, {40, 150}, {320, 200, device}};
    for (const Scenery& scenery : sceneries_) {
      steps_.push_back(usual_steps(scenery));
      shared_.push_back(usual_samples(scenery));
      expected_.emplace_back();
      for (const Sample& sample : shared_.back()) {
        expected_.back().push_back(joined_bytes(sample.call({.device = device})));
      }
    }
  }

  int64_t calls() const { return calls_; }
  int64_t faults() const { return faults_; }

  void serve(const std::stop_token& stop, int thread) {
    Random random(thread);
    const Stream own = device_.is_cuda() ? Stream::create(device_) : Stream{};
    while (!stop.stop_requested()) {
      try {
        const bool is_fresh = device_.is_cuda() && random.percent(2);
        const Run run{.device = device_,
                      .stream = is_fresh ? Stream::create(device_)
                                         : random.pick({Stream{}, shared_stream_, own, own})};
        random.percent(10) ? resize_anew(random, run) : call_known(random, run);
      } catch (const std::exception& error) {
        report(error.what());
      }
      ++calls_;
    }
  }

  void check_last() { check(parcel_); }

 private:
  void report(const std::string& what) {
    if (faults_++ < 20) std::fprintf(stderr, "fault: %s\n", what.c_str());
  }

  void check(const Parcel& parcel) {
    if (parcel.sample == nullptr || joined_bytes(parcel.results) == *parcel.expected) return;
    report(parcel.sample->name + " gave other bytes than it does alone");
  }

  void call_known(Random& random, const Run& run) {
    // The largest takes longer than all the others together.
    const int64_t size = random.percent(2) ? 4 : random.between(0, 3);
    const int64_t which = random.between(0, std::ssize(shared_[size]) - 1);
    Parcel parcel{&shared_[size][which], &expected_[size][which], {}};
    if (which < std::ssize(steps_[size]) && random.percent(30)) {
      const Step& step = steps_[size][which];
      parcel.results = {run_step(Pipeline{}.then(step), sceneries_[size].input_of(step), run)};
    } else {
      parcel.results = parcel.sample->call(run);
    }
    if (random.percent(30)) {
      const std::scoped_lock lock(mutex_);
      std::swap(parcel, parcel_);
    }
    check(parcel);
  }

  // Sizes that hardly repeat, so that the caches of tables keep evicting what others may be using.
  void resize_anew(Random& random, const Run& run) {
    const Tensor row = noise({2, random.between(8, 3000), 1}, random.bits());
    const Resize how{.width = random.between(8, 3000),
                     .height = 2,
                     .filter = random.pick({Filter::linear, Filter::cubic}),
                     .like = random.pick({Like::opencv, Like::pillow})};
    const Tensor fused = Pipeline{}.resize(how).flip(both)(row, run);
    if (joined_bytes({fused}) == joined_bytes({flip(resize(row, how), both)})) return;
    report("a resize of " + row.str() + " to " + fused.str() +
           " differs from its steps on the CPU");
  }

  Device device_;
  Stream shared_stream_;
  // By scenery, then by sample.
  std::vector<Scenery> sceneries_;
  std::vector<std::vector<Step>> steps_;
  std::vector<std::vector<Sample>> shared_;
  std::vector<std::vector<Bytes>> expected_;
  std::mutex mutex_;
  Parcel parcel_;
  std::atomic<int64_t> calls_ = 0;
  std::atomic<int64_t> faults_ = 0;
};

// One kind of memory, in MiB.
struct Gauge {
  const char* name;
  /// How far the mean may rise by chance: caches swing, and pools grow in large steps.
  double slack;
  std::function<double()> read;
  std::vector<double> readings{};

  double mean(int third) const {
    const std::size_t count = readings.size() / 3;
    double sum = 0;
    for (std::size_t i = 0; i < count; ++i) sum += readings[third * count + i];
    return sum / static_cast<double>(count);
  }
};

std::vector<Gauge> gauges_of(Device device) {
  std::vector<Gauge> gauges;
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)  // they hold on to memory
  gauges.push_back({"host, resident", 32, [] { return resident_bytes() / mebibyte; }});
  gauges.push_back({"host, allocated", 24, [] {
                      const struct mallinfo2 heap = mallinfo2();
                      return static_cast<double>(heap.uordblks + heap.hblkhd) / mebibyte;
                    }});
#endif
  if (device.is_cpu()) return gauges;
  gauges.push_back({"GPU, used", 16, [=] { return memory_stats(device).used / mebibyte; }});
  gauges.push_back({"GPU, reserved", 64, [=] { return memory_stats(device).reserved / mebibyte; }});
#ifdef PIXLOOM_SOAK_CUDA
  gauges.push_back({"GPU, by the driver", 64, [=] {
                      std::size_t free = 0;
                      std::size_t total = 0;
                      check(cudaSetDevice(device.index()));
                      check(cudaMemGetInfo(&free, &total));
                      return static_cast<double>(total - free) / mebibyte;
                    }});
#endif
  return gauges;
}

bool soak(Device device, double seconds) {
  using std::chrono::duration;
  // Each cache fills and evicts several times in a fifth of this. The rest is for the heaps of
  // malloc, which keep the pages of each thread's busiest moment.
  constexpr int64_t warm_up_calls = 60000;
  constexpr int readings = 90;
  if (num_threads() < 4) set_num_threads(4);
  Traffic traffic(device);
  std::vector<Gauge> gauges = gauges_of(device);
  {
    std::vector<std::jthread> threads;
    threads.reserve(thread_count);
    for (int i = 0; i < thread_count; ++i) {
      threads.emplace_back([&traffic, i](const std::stop_token& stop) { traffic.serve(stop, i); });
    }
    while (!gauges.empty() && traffic.calls() < warm_up_calls) {
      std::this_thread::sleep_for(duration<double>(0.01));
    }
    for (int i = 0; i < readings; ++i) {
      std::this_thread::sleep_for(duration<double>(seconds / readings));
      for (Gauge& gauge : gauges) gauge.readings.push_back(gauge.read());
    }
    for (std::jthread& thread : threads) thread.request_stop();
  }
  traffic.check_last();

  std::printf("%d threads on %s, %g s after the warm-up: %lld calls, %lld faults\n", thread_count,
              device_name(device).c_str(), seconds, static_cast<long long>(traffic.calls()),
              static_cast<long long>(traffic.faults()));
  std::printf("%-20s %10s %10s %10s %10s\n", "mean MiB in third", "1", "2", "3", "peak");
  bool is_flat = true;
  for (const Gauge& gauge : gauges) {
    const bool grows = gauge.mean(2) > gauge.mean(0) + gauge.slack;
    std::printf("%-20s %10.1f %10.1f %10.1f %10.1f%s\n", gauge.name, gauge.mean(0), gauge.mean(1),
                gauge.mean(2), std::ranges::max(gauge.readings), grows ? "  GROWS" : "");
    is_flat = is_flat && !grows;
  }
  return is_flat && traffic.faults() == 0;
}

}  // namespace
}  // namespace pixloom::test

int main(int argc, char** argv) try {
  const auto device = pixloom::Device::parse(argc > 1 ? argv[1] : "cpu");
  char* end = nullptr;
  const double seconds = std::strtod(argc > 2 ? argv[2] : "1", &end);
  if (argc > 3 || *end != 0 || !(seconds > 0 && seconds < 1e9)) {
    std::fputs("usage: pixloom_soak [cpu|cuda] [SECONDS]\n", stderr);
    return 2;
  }
  if (device.is_cuda() && pixloom::cuda_device_count() == 0) {
    std::fputs("there is no GPU\n", stderr);
    const char* required = std::getenv("PIXLOOM_REQUIRE_CUDA");
    return required != nullptr && std::string_view(required) == "1" ? 1 : 77;
  }
  return pixloom::test::soak(device, seconds) ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
