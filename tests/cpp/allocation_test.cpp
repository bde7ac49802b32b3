// Each allocation of a call fails in turn: the host's, those of the caller's allocator, and a
// GPU's. The call must throw OutOfMemory or std::bad_alloc, or give the right result all the same.
// Nothing may leak, and the next call must work.

#include <csignal>
#include <fstream>
#include <thread>

#include "cpu/threads.hpp"
#include "support/calls.hpp"
#include "support/heap.hpp"
#include "support/lazy_gpu.hpp"
#include "support/scarce_gpu.hpp"

namespace pixloom::test {
namespace {

// Empty if memory ran out.
std::optional<Tensors> unless_out_of_memory(const std::function<Tensors()>& call) {
  try {
    return call();
  } catch (const std::bad_alloc&) {
    return {};
  } catch (const OutOfMemory&) {
    return {};
  }
}

// `settle` waits for all that a call leaves to be done later.
void expect_to_survive_the_heap(
    const std::string& name, const std::function<Tensors()>& call,
    const std::function<void()>& settle = [] {}) {
  SCOPED_TRACE(name);
  // Calls `check` after each call that a shortage strikes, and returns their number.
  const auto starve = [&](bool lasting, const auto& check) {
    for (int64_t n = 0;; ++n) {
      std::optional<Tensors> results;
      try {
        const Shortage shortage(n, lasting);
        results = unless_out_of_memory(call);
      } catch (const std::exception& error) {
        ADD_FAILURE() << name << ", at allocation " << n << ": " << error.what();
        return n;
      }
      if (!Shortage::struck()) return n;
      check(n, results);
    }
  };

  // First while the caches, and all that a thread keeps, have still to be made.
  std::vector<Bytes> early;
  std::thread([&] {
    starve(false, [&](int64_t /*n*/, const std::optional<Tensors>& results) {
      if (results) early.push_back(joined_bytes(*results));
    });
  }).join();
  const Bytes expected = joined_bytes(call());
  for (const Bytes& bytes : early) ASSERT_TRUE(bytes == expected);

  for (const bool lasting : {false, true}) {
    settle();
    const int64_t blocks = Shortage::live_blocks;
    const int64_t failures = starve(lasting, [&](int64_t n, const std::optional<Tensors>& results) {
      const bool is_right = joined_bytes(results ? *results : call()) == expected;
      EXPECT_TRUE(is_right) << (results ? "at" : "after") << " allocation " << n;
    });
    settle();
    EXPECT_GT(failures, 0);
    EXPECT_LE(Shortage::live_blocks, blocks) << "blocks leak";
  }
}

Tensors as_tensors(const auto& bytes) {
  return {tensor_of({std::ssize(bytes)}, DType::uint8, bytes.data())};
}

class NoHostMemory : public testing::Test, protected WithFolder {
 protected:
  NoHostMemory() { set_num_threads(1); }
  ~NoHostMemory() override { set_num_threads(0); }

  // Sizes that no other test has left in the caches.
  const Scenery scenery{.width = 27, .height = 19};
  const Tensor rgb = scenery.picture(3);
};

TEST_F(NoHostMemory, InEveryOperatorAndFunction) {
  for (const Sample& sample : usual_samples(scenery)) {
    expect_to_survive_the_heap(sample.name, [&] { return sample.call({}); });
  }
}

TEST_F(NoHostMemory, InBuildingAndDescribingAPipeline) {
  const auto build = [&] {
    return presets::imagenet()
        .to_layout("HWC")
        .warp_affine({.matrix = {{1, 0, 2}, {0, 1, 3}}})
        .inpaint({.mask = Tensors{filled({224, 224}, 0).slice(0, 0, 2).slice(1, 0, 2)}});
  };
  const std::string json = build().to_json();
  std::ofstream(folder / "preprocessor_config.json")
      << R"({"image_processor_type": "CLIPImageProcessor", "size": {"shortest_edge": 20},
             "crop_size": 18, "image_mean": [0.1, 0.2, 0.3]})";
  const std::string model = folder;
  expect_to_survive_the_heap("to_json", [&] { return as_tensors(build().to_json()); });
  expect_to_survive_the_heap("from_json",
                             [&] { return as_tensors(Pipeline::from_json(json).to_json()); });
  expect_to_survive_the_heap("from_huggingface",
                             [&] { return Tensors{Pipeline::from_huggingface(model)(rgb)}; });
  expect_to_survive_the_heap("explain", [&] { return as_tensors(presets::yolo().explain(rgb)); });
  expect_to_survive_the_heap("preview", [&] { return Tensors{preview(Tensors{rgb, rgb})}; });
}

TEST_F(NoHostMemory, InCodecsAndFiles) {
  for (const std::string format : {"jpg", "png", "webp", "tif", "npy"}) {
    const std::filesystem::path path = folder / ("picture." + format);
    expect_to_survive_the_heap(format, [&] {
      save(path, rgb);
      return Tensors{load(path)};
    });
  }
  const std::filesystem::path path = folder / "batches.npy";
  expect_to_survive_the_heap("NpyWriter", [&] {
    NpyWriter writer(path);
    writer.append(rgb);
    writer.finish();
    return Tensors{load(path)};
  });
  using Entries = std::filesystem::directory_iterator;
  EXPECT_EQ(std::distance(Entries(folder), Entries()), 6) << "temporary files are left";
}

TEST_F(NoHostMemory, InALoaderAndItsThreads) {
  std::vector<std::filesystem::path> paths;
  for (int i = 0; i < 3; ++i) {
    save(paths.emplace_back(folder / (std::to_string(i) + ".npy")), filled({4, 4, 3}, i));
  }
  paths.insert(paths.begin() + 1, folder / "missing.png");
  const Pipeline small = Pipeline{}.resize({.width = 2, .height = 2});
  expect_to_survive_the_heap("Loader", [&] {
    Loader loader(paths, small, {.batch_size = 2, .skip_bad = true, .threads = 1});
    Tensors batches;
    try {
      for (const Loaded& batch : loader) batches.push_back(batch.images.tensor());
    } catch (const std::exception&) {
      // One that is used further must neither hang nor mix up its files.
      for (const Loaded& batch : loader) {
        for (int64_t i = 0; i < batch.images.size(); ++i) {
          const int64_t value = std::max<int64_t>(batch.indices.at(i) - 1, 0);
          if (bytes_of(batch.images[i])[0] != value) throw std::logic_error("a wrong index");
        }
      }
      throw;
    }
    if (loader.failures().size() != 1) throw std::logic_error("a bad file was not noted");
    return batches;
  });
}

TEST_F(NoHostMemory, InStartingThePoolsThreads) {
  const auto grow = [] {
    // Each round needs a thread more, and another of its allocations fails.
    for (int n = 0; n < 8; ++n) {
      set_num_threads(n + 2);
      std::atomic<int> visits = 0;
      const std::function<Tensors()> loop = [&] {
        cpu::parallel_for(20, [&](int64_t) { ++visits; });
        return Tensors{};
      };
      const bool is_done = (Shortage(n % 4, n >= 4), unless_out_of_memory(loop).has_value());
      EXPECT_EQ(visits, is_done ? 20 : 0);
      sigset_t blocked;
      pthread_sigmask(SIG_SETMASK, nullptr, &blocked);
      EXPECT_EQ(sigismember(&blocked, SIGINT), 0);
    }
    _exit(HasFailure() ? 1 : 0);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // a process without a pool yet
  EXPECT_EXIT(grow(), testing::ExitedWithCode(0), "");
}

TEST_F(NoHostMemory, InWrapWhichThenReleasesNothing) {
  expect_to_survive_the_heap("wrap", [&] {
    int released = 0;
    try {
      wrap(rgb.data(), {.shape = rgb.shape(), .release = [&released] { ++released; }});
    } catch (const std::bad_alloc&) {
      if (released == 0) throw;
      throw std::logic_error("wrap threw, but released the memory");
    }
    return Tensors{filled({1}, released)};
  });
}

TEST_F(NoHostMemory, WhileAGpuHasWorkInFlight) {
  LazyGpu gpu;
  const Device device = Device::cuda();
  const Stream one = Stream::create();
  const Stream other = Stream::create();
  const Pipeline twice = Pipeline{}.resize({.width = 9}).resize({.width = 14}).normalize();
  const std::function<Tensors()> call = [&] {
    const Tensor first = twice(rgb, {.device = device, .stream = one});
    return Tensors{flip(first, both, {.stream = other}).clone(Stream::create())};
  };
  // The stand-in never frees what it knows of a stream or a block, so its pool tells of leaks.
  const Bytes expected = joined_bytes(call());
  for (const bool lasting : {false, true}) {
    for (int64_t n = 0; n == 0 || Shortage::struck(); ++n) {
      const auto results = (Shortage(n, lasting), unless_out_of_memory(call));
      ASSERT_TRUE(joined_bytes(results ? *results : call()) == expected) << n;
    }
  }
  synchronize(device);
  EXPECT_EQ(memory_stats(device).used, 0);
}

// Has room for so many blocks.
class Rationed final : public Allocator {
 public:
  Rationed(int64_t blocks, bool throws) : left_(blocks), throws_(throws) {}

  void* allocate(int64_t bytes, int64_t alignment, Device device) override {
    if (left_-- <= 0) return throws_ ? throw std::bad_alloc() : nullptr;
    const Tensor block =
        Tensor::empty({bytes}, DType::uint8, {.device = device, .alignment = alignment});
    return held_.emplace(block.data(), block).first->first;
  }
  void deallocate(void* data, int64_t /*bytes*/, Device /*device*/) noexcept override {
    EXPECT_EQ(held_.erase(data), 1U);
  }

  bool ran_out() const { return left_ < 0; }
  bool is_idle() const { return held_.empty(); }

 private:
  int64_t left_;
  bool throws_;
  std::map<void*, Tensor> held_;
};

using NoRoom = DeviceTest;
PIXLOOM_ON_EACH_DEVICE(NoRoom);

TEST_P(NoRoom, InTheCallersAllocator) {
  for (const Sample& sample : usual_samples({.device = device()})) {
    if (sample.name == "find_contours") continue;  // its results are always Pixloom's own
    const Bytes expected = joined_bytes(sample.call({}));
    for (int64_t n = 0;; ++n) {
      const auto allocator = std::make_shared<Rationed>(n, n % 2 == 1);
      auto results = unless_out_of_memory([&] { return sample.call({.allocator = allocator}); });
      ASSERT_EQ(results.has_value(), !allocator->ran_out()) << sample.name << " " << n;
      const bool is_last = results.has_value();
      ASSERT_TRUE(joined_bytes(is_last ? *results : sample.call({})) == expected) << sample.name;
      results.reset();
      synchronize(device());
      ASSERT_TRUE(allocator->is_idle()) << sample.name << " " << n;
      if (!is_last) continue;
      EXPECT_GT(n, 0) << sample.name << " does not use the allocator";
      break;
    }
  }
}

TEST_F(NoHostMemory, AfterTheCallersAllocatorGaveABlock) {
  const auto allocator = std::make_shared<Rationed>(INT64_MAX, false);
  expect_to_survive_the_heap("flip",
                             [&] { return Tensors{flip(rgb, both, {.allocator = allocator})}; });
  EXPECT_TRUE(allocator->is_idle());
}

void expect_to_survive_the_gpu(const Sample& sample) {
  const auto gpu = ScarceGpu::install();
  const Device device = Device::cuda();
  const std::function<Tensors()> call = [&] { return sample.call({.device = device}); };
  const auto used = [&] {
    synchronize(device);
    return memory_stats(device).used;
  };
  // The first round fills the cache of tables, which counts as used.
  std::optional<Bytes> expected;
  for (const int failures : {1000, 1000, 1}) {
    const int64_t before = used();
    for (int64_t n = 0;; ++n) {
      gpu->ration(n, failures);
      const std::optional<Tensors> results = unless_out_of_memory(call);
      const bool struck = gpu->ration(0, 0) < failures;
      // After one failure the pool is trimmed and asked again.
      ASSERT_TRUE(results || (struck && failures > 1)) << sample.name << " " << n;
      if (expected) {
        ASSERT_TRUE(joined_bytes(results ? *results : call()) == expected)
            << sample.name << " " << n;
      }
      if (!struck) break;
    }
    EXPECT_TRUE(!expected || used() <= before) << sample.name << " leaks";
    expected = joined_bytes(call());
  }
}

TEST(NoGpuMemory, InPassesAndCopies) {
  const LazyGpu gpu;
  const Tensor rgb = Scenery{}.picture(3);
  const Pipeline twice = Pipeline{}.resize({.width = 9}).resize({.width = 14}).normalize();
  const Tensors list{rgb, rgb.region({1, 2, 13, 11})};
  expect_to_survive_the_gpu(
      {"a list", [&](const pixloom::Run& run) { return twice(list, run).list(); }});
  expect_to_survive_the_gpu({"copies", [&](const pixloom::Run& run) {
                               return Tensors{rgb.to(*run.device).permute("CHW").packed()};
                             }});
}

class NoMemoryOnARealGpu : public testing::Test {
 protected:
  void SetUp() override { need_gpu(); }
};

TEST_F(NoMemoryOnARealGpu, InEveryOperatorAndFunction) {
  for (const Device home : {Device::cpu(), Device::cuda()}) {
    for (const Sample& sample : usual_samples({29, home.is_cpu() ? 21 : 23, home})) {
      expect_to_survive_the_gpu(sample);
    }
  }
}

}  // namespace
}  // namespace pixloom::test
