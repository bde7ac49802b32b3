// Allocation, views and copies.

#include <algorithm>
#include <numeric>

#include "support/strides.hpp"

namespace pixloom::test {
namespace {

// 0, 1, 2 and so on.
Tensor counting(Dims shape, Device device = {}) {
  const Tensor tensor = Tensor::empty(std::move(shape));
  auto* first = static_cast<std::uint8_t*>(tensor.data());
  std::iota(first, first + tensor.size(), 0);
  return tensor.to(device);
}

std::uintptr_t address_of(const Tensor& tensor) {
  return reinterpret_cast<std::uintptr_t>(tensor.address());
}

using Tensors = DeviceTest;
PIXLOOM_ON_EACH_DEVICE(Tensors);

TEST_P(Tensors, ArePackedByDefault) {
  const Tensor image = Tensor::empty({225, 300, 3}, DType::float16, {.device = device()});
  EXPECT_EQ(image.strides(), (Dims{1800, 6, 2}));
  EXPECT_TRUE(image.is_packed());
  EXPECT_EQ((Dims{image.width(), image.height(), image.channels()}), (Dims{300, 225, 3}));
  EXPECT_EQ(image.nbytes(), 225 * 1800);
  EXPECT_EQ(image.memory(), device().is_cpu() ? Memory::host : Memory::device);
  EXPECT_EQ(image.with_color(Color::bgr).str(),
            "Tensor(225x300x3 HWC float16 bgr, " + device().str() + ")");
}

TEST_P(Tensors, AlignRowsAndAddressOnRequest) {
  const Tensor planar = Tensor::empty({2, 3, 5, 33}, DType::uint8,
                                      {.layout = "nchw", .device = device(), .row_alignment = 32});
  EXPECT_EQ(planar.layout(), "NCHW");
  EXPECT_EQ(planar.strides(), (Dims{960, 320, 64, 1}));
  EXPECT_FALSE(planar.is_packed());
  for (const int64_t alignment : {1, 256, 512, 1 << 16}) {
    const Tensor line =
        Tensor::empty({9}, DType::uint8, {.device = device(), .alignment = alignment});
    EXPECT_EQ(address_of(line) % alignment, 0U);
    copy(counting({9}), line);
    EXPECT_TRUE(same(line, counting({9})));
  }
}

TEST_P(Tensors, MayBeEmptyOrScalar) {
  const Tensor none = Tensor::empty({0, 4, 4, 3}, DType::uint8, {.device = device()});
  EXPECT_EQ(none.to(Device::cpu()).shape(), none.shape());
  EXPECT_EQ(resize(none, {.width = 2, .height = 3}).shape(), (Dims{0, 3, 2, 3}));
  const Tensor scalar = counting({2, 3}, device())[1][-1];
  EXPECT_EQ(scalar.rank(), 0);
  EXPECT_EQ(bytes_of(scalar.clone()), Bytes{5});
}

TEST_P(Tensors, ViewsShowTheRightElements) {
  const Tensor image = counting({3, 4, 2}, device());
  EXPECT_EQ(bytes_of(image[1]), (Bytes{8, 9, 10, 11, 12, 13, 14, 15}));
  EXPECT_EQ(bytes_of(image.select(-2, -1)), (Bytes{6, 7, 14, 15, 22, 23}));
  EXPECT_EQ(bytes_of(image.select(2, 0).slice(1, 3, 2, -2)), (Bytes{6, 2, 14, 10, 22, 18}));
  const Tensor corner = image.region({.x = 2, .y = 1, .width = 2, .height = 2});
  EXPECT_EQ(address_of(corner), address_of(image) + 12);
  EXPECT_EQ(bytes_of(corner.permute("CHW")), (Bytes{12, 14, 20, 22, 13, 15, 21, 23}));
  EXPECT_EQ(corner.permute({2, 0, 1}).layout(), "CHW");
  EXPECT_TRUE(same(image.permute("CHW").region({2, 1, 2, 2}), corner.permute("CHW")));
  EXPECT_EQ(image.slice(0, 7, 0).shape(), (Dims{0, 4, 2}));
}

TEST_P(Tensors, AViewKeepsItsParentAlive) {
  const Tensor batch = noise({30, 16, 16, 3});
  const Tensor seventh = batch.to(device()).clone()[7];
  const Tensor reusing = filled({30, 16, 16, 3}, 0).to(device());
  EXPECT_EQ(seventh.layout(), "HWC");
  EXPECT_TRUE(same(seventh, batch[7]));
}

TEST_P(Tensors, CopyOnlyWhenTheyMust) {
  const Tensor image = counting({4, 4, 3}, device()).with_color(Color::bgr);
  EXPECT_EQ(image.to(device()).address(), image.address());
  EXPECT_EQ(image.packed().address(), image.address());
  EXPECT_NE(image.clone().address(), image.address());
  const Tensor planes = image.permute("CHW").packed();
  EXPECT_EQ(planes.strides(), (Dims{16, 4, 1}));
  EXPECT_EQ(planes.color(), Color::bgr);
  EXPECT_TRUE(same(planes, counting({4, 4, 3}).permute("CHW")));
}

TEST_P(Tensors, CopyBetweenAnyStrides) {
  for (const std::uint64_t seed : seeds(400)) {
    Random random(seed);
    Dims shape(random.between(0, 5));
    for (int64_t& extent : shape) extent = random.between(1, 6);
    if (!shape.empty()) shape[random.between(0, std::ssize(shape) - 1)] = random.between(1, 70);
    if (random.percent(2)) shape = {random.between(300, 700), random.between(200, 400), 3};
    const auto dtype = static_cast<DType>(random.between(0, std::ssize(names<DType>()) - 1));
    const Tensor values = noise(shape, seed, dtype);
    const auto somewhere = [&](bool with_values) {
      const int64_t kind = device().is_cpu() ? 0 : random.between(0, 5);
      return Scattered(random, values, with_values, kind < 3 ? device() : Device::cpu(),
                       kind == 5 ? std::optional(Memory::pinned) : std::nullopt);
    };
    const Scattered source = somewhere(true);
    const Scattered target = somewhere(false);
    copy(source.tensor(), target.tensor());
    ASSERT_TRUE(target.holds(values)) << "PIXLOOM_TEST_SEED=" << seed << "\n"
                                      << source.str() << "\n"
                                      << target.str();
  }
}

TEST_P(Tensors, AStrideOfZeroRepeats) {
  const Tensor row = counting({5, 3}, device());
  const Tensor rows = wrap(row.data(), {.shape = {2, 4, 5, 3}, .strides = {0, 0, 3, 1}});
  EXPECT_TRUE(same(rows.clone()[1][3], row));
  EXPECT_TRUE(same(resize(rows, {.width = 5, .height = 9})[1][8], row));
  EXPECT_INVALID("overlap each other", copy(noise(rows.shape()), rows));
}

TEST_P(Tensors, PartsOfOneImageThatOnlyInterleaveMayBeCopied) {
  const Tensor image = counting({2, 4, 2}, device());
  copy(image.region({0, 0, 2, 2}), image.region({2, 0, 2, 2}));
  copy(image.select(2, 0), image.select(2, 1));
  EXPECT_EQ(bytes_of(image), (Bytes{0, 0, 2, 2, 0, 0, 2, 2, 8, 8, 10, 10, 8, 8, 10, 10}));
  EXPECT_INVALID("overlap", copy(image.region({0, 0, 2, 2}), image.region({1, 0, 2, 2})));
}

// A random view with `shape` of a one-dimensional tensor.
Tensor random_view(Random& random, const Tensor& line, const Dims& shape) {
  Dims strides(shape.size());
  int64_t stride = 1;
  for (auto i = std::ssize(shape) - 1; i >= 0; --i) {
    strides[i] = stride + random.pick({0, 0, 0, 1});
    stride = strides[i] * shape[i];
  }
  Tensor view = wrap(line[random.between(0, 6)].data(), {.shape = shape, .strides = strides});
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (random.percent(25)) view = view.slice(axis, shape[axis] - 1, shape[axis], -1);
  }
  return view;
}

TEST(Copies, RefuseEveryOverlap) {
  const Tensor line = counting({250});  // each element names its address
  int refused = 0;
  for (const std::uint64_t seed : seeds(2000)) {
    Random random(seed);
    const Dims shape{random.between(1, 3), random.between(1, 3), random.between(1, 2)};
    const Tensor a = random_view(random, line, shape);
    const Tensor b = random_view(random, line, shape);
    const Bytes in_a = bytes_of(a);
    if (std::ranges::find_first_of(in_a, bytes_of(b)) == in_a.end()) continue;
    ASSERT_THROW(copy(a, b), InvalidArgument) << seed;
    ++refused;
  }
  EXPECT_GT(refused, 0);
}

// Whether some strides step through `addresses` in `shape`.
bool is_strided(const Bytes& addresses, const Dims& shape) {
  for (int64_t i = 0; i < std::ssize(addresses); ++i) {
    int64_t address = addresses[0];
    int64_t unit = 1;
    for (auto axis = std::ssize(shape) - 1; axis >= 0; unit *= shape[axis--]) {
      if (shape[axis] > 1) address += i / unit % shape[axis] * (addresses[unit] - addresses[0]);
    }
    if (address != addresses[i]) return false;
  }
  return true;
}

TEST(Reshape, GivesAViewWheneverThereIsOne) {
  const Tensor line = counting({250});
  for (const std::uint64_t seed : seeds(1000)) {
    Random random(seed);
    const auto random_shape = [&] {
      Dims shape(random.between(1, 4), 1);
      for (const int factor : {2, 2, 2, 3})
        shape[random.between(0, std::ssize(shape) - 1)] *= factor;
      return shape;
    };
    const Tensor view = random_view(random, line, random_shape());
    const Dims shape = random_shape();
    if (is_strided(bytes_of(view), shape)) {
      ASSERT_EQ(bytes_of(view.reshape(shape)), bytes_of(view)) << seed;
    } else {
      EXPECT_INVALID("call packed() first", view.reshape(shape));
    }
  }
}

TEST(Reshape, InfersOneExtent) {
  EXPECT_EQ(counting({4, 6}).reshape({2, -1, 3}).shape(), (Dims{2, 4, 3}));
  EXPECT_INVALID("(5, -1) does not hold the 24 elements", counting({4, 6}).reshape({5, -1}));
  EXPECT_INVALID("negative", counting({4, 6}).reshape({-1, -1}));
}

TEST(ColorTag, LastsWhileThePixelsStayWhole) {
  const Tensor image = counting({4, 4, 3}).with_color(Color::bgr);
  EXPECT_EQ(image.region({1, 1, 2, 2}).color(), Color::bgr);
  EXPECT_EQ(image.reshape({1, 4, 4, 3})[0].color(), Color::bgr);
  EXPECT_EQ(image.slice(2, 2, 3, -1).color(), std::nullopt);
  EXPECT_EQ(image.select(2, 0).color(), std::nullopt);
  EXPECT_EQ(image.reshape({4, 12}).color(), std::nullopt);
  EXPECT_EQ(image.with_layout("CHW").color(), std::nullopt);
  EXPECT_EQ(counting({6, 4}).with_color(Color::nv12).region({0, 0, 4, 4}).color(), std::nullopt);
  EXPECT_INVALID("rgba has 4 channels", image.with_color(Color::rgba));
}

TEST(Views, NameWhatIsOutOfRange) {
  const Tensor image = counting({3, 4, 2});
  EXPECT_INVALID("index 3 is out of range for 3", image[3]);
  EXPECT_INVALID("axis -4 is out of range for 3", image.select(-4, 0));
  EXPECT_INVALID("leave the extent 4", image.slice(1, 1, 3, -1));
  EXPECT_INVALID("leave the extent 4", image.slice(1, 0, 2, INT64_MAX));
  EXPECT_INVALID("leave the extent 4", image.slice(1, 3, 2, INT64_MIN));
  EXPECT_INVALID("must not be 0", image.slice(1, 0, 2, 0));
  EXPECT_INVALID("is empty", image.region({0, 0, 0, 1}));
  EXPECT_INVALID("2x2 at (3, 0) leaves the image of 4x3", image.region({3, 0, 2, 2}));
  EXPECT_INVALID("leaves the image", image.region({INT64_MAX, 0, INT64_MAX, 1}));
  EXPECT_INVALID("given twice", image.permute({0, 1, 1}));
  EXPECT_INVALID("no reordering", image.permute("NCHW"));
  EXPECT_INVALID("distinct letters", image.with_layout("HHC"));
  EXPECT_INVALID("refers to nothing", Tensor{}.shape());
}

TEST(Allocation, RefusesWhatCannotBe) {
  EXPECT_INVALID("negative extent", Tensor::empty({2, -1}));
  EXPECT_INVALID("rank 9 exceeds the limit 8", Tensor::empty(Dims(9, 1)));
  EXPECT_INVALID("exceeds any address space", Tensor::empty({1 << 30, 1 << 30, 1 << 30}));
  EXPECT_INVALID("names 2 dimensions", Tensor::empty({1, 2, 3}, DType::uint8, {.layout = "HW"}));
  EXPECT_INVALID("power of two", Tensor::empty({2, 2}, DType::uint8, {.row_alignment = 24}));
  EXPECT_INVALID("needs an H", Tensor::empty({2}, DType::uint8, {.row_alignment = 32}));
  EXPECT_INVALID("cannot live on cpu",
                 Tensor::empty({2}, DType::uint8, {.memory = Memory::device}));
  EXPECT_INVALID("the target is (3, 2) uint8", copy(counting({2, 3}), counting({3, 2})));
}

}  // namespace
}  // namespace pixloom::test
