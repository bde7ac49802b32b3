// What only the library's own interface reaches. tests/python holds the codecs to Pillow's pixels.

#include <cstring>
#include <fstream>
#include <iterator>

#include "io/worker.hpp"
#include "support/lazy_gpu.hpp"

namespace pixloom::test {
namespace {

namespace fs = std::filesystem;

Bytes contents_of(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), {}};
}

class Files : public DeviceTest, protected WithFolder {};
PIXLOOM_ON_EACH_DEVICE(Files);

TEST_P(Files, PngKeepsStridedViewsOfEveryDepth) {
  for (const DType dtype : {DType::uint8, DType::uint16}) {
    for (int channels = 1; channels <= 4; ++channels) {
      const Tensor whole = noise({channels, 9, 20}, channels, dtype, "CHW").to(device());
      const Tensor view = whole.slice(2, 17, 7, -2);
      EXPECT_TRUE(same(decode(encode(view, "png"), {.color = {}}), view.permute("HWC")));
      EXPECT_EQ(encode(view.permute("HWC"), ".PNG"), encode(view, "png"));
    }
  }
}

TEST_P(Files, LoadTagsWhatSaveHonours) {
  const Tensor rgb = noise({5, 7, 3});
  save(folder / "a.png", rgb.to(device()));
  const Tensor bgr = load(folder / "a.png", {.color = Color::bgr});
  EXPECT_EQ(bgr.color(), Color::bgr);
  EXPECT_TRUE(bgr.is_packed());
  EXPECT_TRUE(same(bgr, rgb.slice(2, 2, 3, -1)));
  EXPECT_EQ(encode(bgr.to(device()), "png"), contents_of(folder / "a.png"));
}

TEST_P(Files, TaggedYuvIsSavedAsItsPicture) {
  const Tensor nv12 = noise({9, 8}).with_color(Color::nv12);
  EXPECT_TRUE(same(decode(encode(nv12.to(device()), "png")), convert_color(nv12, {})));
}

TEST_P(Files, OnlyOnePictureFitsAnImageFile) {
  const Tensor batch = noise({2, 5, 7, 3}).to(device());
  EXPECT_TRUE(same(decode(encode(batch.slice(0, 1, 1), "png")), batch[1]));
  EXPECT_INVALID("not a batch of 2", save(folder / "a.png", batch));
  EXPECT_INVALID("give its layout", save(folder / "a.png", noise({3, 5, 7})));
  EXPECT_INVALID("empty", save(folder / "a.png", Tensor::empty({0, 5, 3})));
  EXPECT_INVALID("quality is 0", save(folder / "a.jpg", batch[0], {.quality = 0}));
  EXPECT_INVALID("use one of jpg", save(folder / "a.gif", batch[0]));
  EXPECT_INVALID("null", save(folder / std::string("a\0.png", 6), batch[0]));
  EXPECT_TRUE(fs::is_empty(folder));
}

TEST_P(Files, NpyWrittenInBatchesEqualsOneSave) {
  const Tensor rows = noise({12, 3, 4}, 1, DType::int16).to(device()).slice(2, 3, 2, -2);
  NpyWriter writer(folder / "parts.npy");
  writer.append(rows.slice(0, 0, 5));
  EXPECT_INVALID("cannot append (1, 3, 2) uint8", writer.append(noise({1, 3, 2})));
  writer.append(rows.slice(0, 0, 0));
  writer.append(rows.slice(0, 5, 7));
  EXPECT_FALSE(fs::exists(folder / "parts.npy"));
  writer.finish();
  EXPECT_INVALID("has finished", writer.append(rows));

  save(folder / "whole.npy", rows);
  EXPECT_EQ(contents_of(folder / "parts.npy"), contents_of(folder / "whole.npy"));
  EXPECT_EQ(contents_of(folder / "parts.npy"), encode(rows, "npy"));
}

TEST_P(Files, AnAbandonedNpyLeavesNothing) {
  NpyWriter(folder / "a.npy").append(noise({2, 3}).to(device()));
  EXPECT_INVALID("nothing was appended", NpyWriter(folder / "a.npy").finish());
  EXPECT_TRUE(fs::is_empty(folder));
}

TEST(Decode, DamagedBytesGiveAPictureOrAnIoError) {
  for (const char* format : {"jpeg", "png"}) {
    const Bytes whole = encode(noise({16, 24, 3}), format);
    int refused = 0;
    for (std::size_t at = 0; at < whole.size(); ++at) {
      Bytes damaged = whole;
      damaged[at] ^= random_bytes(1, at)[0];
      try {
        EXPECT_EQ(decode(damaged, {.max_pixels = 1 << 16}).channels(), 3);
      } catch (const IoError&) {
        ++refused;
      }
    }
    EXPECT_GT(refused, 0) << format;
  }
}

TEST(Decode, RefusesYuvAsItsColour) {
  EXPECT_INVALID("color is nv12", decode(encode(noise({2, 2}), "png"), {.color = Color::nv12}));
}

TEST_P(Files, ALoaderIsARangeOfBatches) {
  std::vector<fs::path> paths;
  for (int i = 0; i < 5; ++i)
    save(paths.emplace_back(folder / (std::to_string(i) + ".png")), noise({4, 6, 3}, i));
  paths.insert(paths.begin() + 2, folder / "absent.png");
  Loader first(paths, Pipeline().crop({.width = 6, .height = 4}),
               {.batch_size = 3, .device = device()});
  EXPECT_ERROR(IoError, "absent.png", first.next());
  Loader loader = std::move(first);
  EXPECT_TRUE(loader.ready(std::chrono::milliseconds::max()));
  std::vector<int64_t> indices;
  for (const Loaded& batch : loader) {
    for (int64_t i = 0; i < batch.images.size(); ++i) {
      EXPECT_TRUE(same(batch.images.tensor()[i], noise({4, 6, 3}, indices.size())));
      indices.push_back(batch.indices[i]);
    }
  }
  EXPECT_EQ(indices, (std::vector<int64_t>{0, 1, 3, 4, 5}));
  EXPECT_EQ(loader.failures().size(), 1U);
  EXPECT_FALSE(loader.next());
}

// The loader's GPU path where work that is not ordered, or memory reused too soon, is always wrong.
class LazyLoader : public testing::Test, protected WithFolder {
 protected:
  // Stands in for nvJPEG: it writes at once, as the hardware does, a picture that is upside down.
  // It declines files of width 70, and fails every batch with one of width 71 or a damaged one.
  class Decoder final : public io::GpuJpeg {
    std::string_view name() const override { return "a stand-in"; }
    bool takes(io::Bytes file) override { return io::read_jpeg_header(file, {}).width != 70; }
    bool decode(std::span<const Job> jobs, const Stream& /*stream*/) override try {
      for (const Job& job : jobs) {
        if (job.pixels.width() == 71) return false;
        const Tensor picture = flip(pixloom::decode(job.file), Direction::vertical);
        std::memcpy(job.pixels.address(), picture.data(), picture.nbytes());
      }
      return true;
    } catch (const IoError&) {
      return false;
    }
  };

  // Pinned memory must not pass between this GPU and a real one.
  struct NoSpares {
    NoSpares() { io::Slab::drop_spares(); }
  };

  LazyLoader() {
    io::Worker::open_decoder = [](Device) -> std::shared_ptr<io::GpuJpeg> {
      return std::make_shared<Decoder>();
    };
  }
  ~LazyLoader() override {
    io::Worker::open_decoder = io::open_nvjpeg;
    io::Slab::drop_spares();
  }

  void add(const std::string& extension, const Tensor& image) {
    save(paths.emplace_back(folder / (std::to_string(paths.size()) + extension)), image);
  }

  NoSpares before;
  LazyGpu gpu;
  std::vector<fs::path> paths;
};

TEST_F(LazyLoader, SlabsAreNotFilledAgainBeforeTheyAreSent) {
  // Several to a slab, one that outgrows it, and some that take another way for their colour.
  for (int i = 0; i < 60; ++i) {
    const int side = i == 33 ? 1300 : 300 + 7 * i;
    const Tensor image = filled({side, side, i % 9 == 8 ? 1 : 3}, i);
    add(i % 5 == 4 ? ".npy" : ".jpg", i % 9 == 8 ? image.select(2, 0) : image);
  }
  const Pipeline steps = Pipeline().center_crop({.width = 9, .height = 8});
  for (const int threads : {1, 3}) {
    int64_t count = 0;
    for (const Loaded& batch :
         Loader(paths, steps, {.batch_size = 25, .device = Device::cuda(1), .threads = threads})) {
      EXPECT_EQ(batch.images.tensor().device(), Device::cuda(1));
      for (const Tensor& image : batch.images.list())
        EXPECT_TRUE(same(image, filled({8, 9, 3}, count++)));
    }
    EXPECT_EQ(count, 60);
  }
}

TEST_F(LazyLoader, BatchesThatAreDroppedUnreadSpoilNoOtherAndGoBackToThePool) {
  constexpr int files = 23;  // a prime, so that a buffer used again holds other pictures
  const auto picture = [](int64_t index) { return noise({100, 100, 3}, index % files); };
  for (int i = 0; i < files; ++i) add(".npy", picture(i));
  Loader loader([this, next = 0]() mutable { return paths[next++ % files]; }, {},
                {.batch_size = 10, .device = Device::cuda(), .threads = 2});
  for (int number = 0; number < 350; ++number) {
    const Loaded batch = loader.next().value();
    if (number % 50 != 49) continue;
    for (int i = 0; i < 10; ++i) ASSERT_TRUE(same(batch.images[i], picture(10 * number + i)));
  }
  EXPECT_LT(memory_stats().peak, 50 << 20);  // of 105 MB that went through
}

TEST_F(LazyLoader, TheCpuTakesWhatTheGpuCannotDecode) {
  for (int i = 0; i < 24; ++i) add(i % 7 == 6 ? ".png" : ".jpg", noise({64, 60 + i, 3}, i));
  const Bytes whole = contents_of(paths[15]);
  const auto keep = [&](std::size_t index, std::size_t head, std::size_t tail) {
    std::ofstream file(paths[index], std::ios::binary);
    file << io::as_text(std::span(whole).first(head)) << io::as_text(std::span(whole).last(tail));
  };
  keep(15, 1000, 0);
  keep(16, 1000, 1000);

  Loader loader(paths, {},
                {.device = Device::cuda(), .skip_bad = true, .gpu_decode = true, .threads = 1});
  EXPECT_EQ(loader.decoder(), "a stand-in");
  const Loaded batch = loader.next().value();
  ASSERT_EQ(batch.images.size(), 22);
  for (int i = 0; i < 22; ++i) {
    const Tensor exact = load(batch.paths[i]);
    const bool by_cpu =
        batch.paths[i].extension() == ".png" || exact.width() < 64 || exact.width() / 2 == 35;
    EXPECT_TRUE(same(batch.images[i], by_cpu ? exact : flip(exact, Direction::vertical)))
        << batch.paths[i];
  }
  ASSERT_EQ(loader.failures().size(), 2U);
  EXPECT_TRUE(contains(loader.failures()[0].message, "15.jpg\": the file is truncated"));
  EXPECT_TRUE(contains(loader.failures()[1].message, "16.jpg\": Corrupt JPEG data"));
}

}  // namespace
}  // namespace pixloom::test
