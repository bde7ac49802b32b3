// What only the library's own interface reaches. tests/cli holds the codecs to Pillow's pixels.

#include <fstream>
#include <iterator>

#include "support/support.hpp"

namespace pixloom::test {
namespace {

namespace fs = std::filesystem;

class Files : public DeviceTest {
 protected:
  Files() {
    std::string pattern = testing::TempDir() + "pixloom-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("no temporary folder");
    folder = pattern;
  }
  ~Files() override { fs::remove_all(folder); }

  static Bytes read(const fs::path& path) {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  fs::path folder;
};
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
  EXPECT_EQ(encode(bgr.to(device()), "png"), read(folder / "a.png"));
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
  EXPECT_INVALID("use one of jpg", save(folder / "a.webp", batch[0]));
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
  EXPECT_EQ(read(folder / "parts.npy"), read(folder / "whole.npy"));
  EXPECT_EQ(read(folder / "parts.npy"), encode(rows, "npy"));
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

}  // namespace
}  // namespace pixloom::test
