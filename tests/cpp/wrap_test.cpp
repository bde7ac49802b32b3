// Memory of the caller's: wrapped pointers and allocators.

#include <sys/mman.h>

#include "support/support.hpp"

namespace pixloom::test {
namespace {

using Wrapping = DeviceTest;
PIXLOOM_ON_EACH_DEVICE(Wrapping);

TEST_P(Wrapping, APitchedImageIsReadInPlaceAndItsPaddingKept) {
  const Tensor surface = noise({108, 256}).to(device());
  const Tensor image = wrap(surface.data(), {.shape = {108, 192}, .pitch = 256});
  EXPECT_EQ(image.address(), surface.address());
  EXPECT_EQ(image.device(), device());
  const Tensor flipped = flip(noise({108, 256}).region({0, 0, 192, 108}).packed(), Direction::both);
  EXPECT_TRUE(same(flip(image, Direction::both), flipped));

  flip(flipped, Direction::horizontal, {.out = image}).synchronize();
  EXPECT_TRUE(same(surface.region({192, 0, 64, 108}), noise({108, 256}).region({192, 0, 64, 108})));
}

TEST_P(Wrapping, ReleaseRunsOnceAfterTheLastView) {
  const Tensor memory = noise({4, 4, 3}).to(device());
  int releases = 0;
  auto owner = std::make_shared<int>();
  const std::weak_ptr<int> owned = owner;
  Tensor whole =
      wrap(memory.data(),
           {.shape = {4, 4, 3}, .owner = std::move(owner), .release = [&] { ++releases; }});
  Tensor view = whole.region({1, 1, 2, 2});
  const Tensor result = flip(view, Direction::both);
  whole = {};
  synchronize(device());
  EXPECT_EQ(releases, 0);
  EXPECT_FALSE(owned.expired());
  view = {};
  synchronize(device());
  EXPECT_EQ(releases, 1);
  EXPECT_TRUE(owned.expired());
}

TEST_P(Wrapping, AWrongClaimAboutTheDeviceIsAnError) {
  const Tensor memory = noise({4, 4}).to(device());
  EXPECT_EQ(wrap(memory.data(), {.shape = {4, 4}, .device = device()}).device(), device());
  if (device().is_cuda()) {
    EXPECT_INVALID("said to be on cpu but is device memory on cuda:0",
                   wrap(memory.data(), {.shape = {4, 4}, .device = Device::cpu()}));
    EXPECT_INVALID("said to be on cuda:0 but is host memory",
                   wrap(noise({4, 4}).data(), {.shape = {4, 4}, .device = device()}));
  }
}

TEST_P(Wrapping, OffsetsBeyondFourGigabytesWork) {
  constexpr int64_t step = (128 << 20) + 48;
  constexpr int64_t bytes = 40 * step;
  Tensor block;
  if (device().is_cuda()) {
    block = Tensor::empty({bytes}, DType::uint8, {.device = device()});
  } else {  // only the pages that are touched take memory
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    ASSERT_NE(pages, MAP_FAILED);
    block = wrap(pages, {.shape = {bytes}, .release = [=] { munmap(pages, bytes); }});
  }
  const auto far_apart = [&](const Tensor& like, int64_t offset) {
    Dims strides = like.strides();
    strides[0] = step;
    return wrap(block[offset].data(), {.shape = like.shape(), .strides = strides});
  };
  for (const Tensor& values : {noise({40, 64, 3}), noise({40, 40, 16, 3})}) {
    const Tensor input = far_apart(values, 0);
    copy(values, input);
    for (const Like like : {Like::opencv, Like::pillow}) {
      const Resize how{.width = 24, .height = 40, .like = like};
      const Tensor expected = resize(values, how);
      EXPECT_TRUE(same(resize(input, how, {.out = far_apart(expected, 1 << 16)}), expected));
      EXPECT_TRUE(same(resize(input, {.width = 9, .height = 31, .like = like}),
                       resize(values, {.width = 9, .height = 31, .like = like})));
    }
  }
  block = {};
  if (device().is_cuda()) trim_memory(device());
}

TEST(Wrap, ChecksTheStridesAgainstTheBufferSize) {
  Bytes bytes(100);
  const Foreign pitched{.shape = {3, 4, 3}, .pitch = 44, .buffer_size = 100};
  EXPECT_EQ(wrap(bytes.data(), pitched).strides(),
            (Dims{44, 3, 1}));  // the last row has no padding
  EXPECT_INVALID("spans bytes 0 to 102 but the buffer has 100",
                 wrap(bytes.data(), {.shape = {3, 4, 3}, .pitch = 45, .buffer_size = 100}));
  EXPECT_INVALID("spans bytes -4 to 4",
                 wrap(bytes.data(), {.shape = {2, 4}, .strides = {-4, 1}, .buffer_size = 100}));
}

TEST(Wrap, RefusesADescriptionThatContradictsItself) {
  Bytes bytes(100);
  void* data = bytes.data();
  EXPECT_INVALID("pitch 11 is less than a row's 12", wrap(data, {.shape = {3, 4, 3}, .pitch = 11}));
  EXPECT_INVALID("not both", wrap(data, {.shape = {3, 4}, .strides = {4, 1}, .pitch = 4}));
  EXPECT_INVALID("do not match the shape", wrap(data, {.shape = {3, 4}, .strides = {1}}));
  EXPECT_INVALID("any address space", wrap(data, {.shape = {3, 4}, .strides = {INT64_MAX, 1}}));
  EXPECT_INVALID("bgr has 3 channels", wrap(data, {.shape = {3, 4}, .color = Color::bgr}));
  EXPECT_INVALID("null", wrap(static_cast<void*>(nullptr), {.shape = {3, 4}}));
}

TEST(Wrap, DoesNotReleaseWhenItThrows) {
  Bytes bytes(4);
  int releases = 0;
  EXPECT_INVALID(
      "the buffer has 4",
      wrap(bytes.data(), {.shape = {5}, .buffer_size = 4, .release = [&] { ++releases; }}));
  EXPECT_EQ(releases, 0);
}

TEST(Wrap, AConstPointerIsReadOnlyInAllItsViews) {
  const Bytes bytes(16, 7);
  const Tensor fixed = wrap(bytes.data(), {.shape = {4, 4}});
  EXPECT_INVALID("read-only", copy(noise({2, 2}), fixed.region({0, 0, 2, 2})));
  EXPECT_INVALID("out is read-only", flip(noise({4, 4}), Direction::both, {.out = fixed}));
  EXPECT_FALSE(fixed.clone().read_only());
}

// Hands out one block again and again.
struct OneBlock : Allocator {
  void* allocate(int64_t bytes, int64_t /*alignment*/, Device device) override {
    EXPECT_EQ(device, block.device());
    if (bytes > block.size()) return nullptr;
    lent += bytes;
    return block.data();
  }
  void deallocate(void* data, int64_t bytes, Device /*device*/) noexcept override {
    lent -= data == block.address() ? bytes : 0;
  }

  Tensor block;
  int64_t lent = 0;
};

using Allocators = DeviceTest;
PIXLOOM_ON_EACH_DEVICE(Allocators);

TEST_P(Allocators, ServeResultsAndGetThemBack) {
  const auto own = std::make_shared<OneBlock>();
  own->block = Tensor::empty({1024}, DType::uint8, {.device = device()});
  const Pipeline twice = Pipeline{}.resize({.width = 40, .height = 40}).resize({.width = 8});
  Tensor result = twice(noise({9, 9, 3}), {.device = device(), .allocator = own});
  EXPECT_EQ(result.address(), own->block.address());
  EXPECT_TRUE(same(result, twice(noise({9, 9, 3}))));
  EXPECT_EQ(own->lent, 8 * 8 * 3);
  result = {};
  synchronize(device());
  EXPECT_EQ(own->lent, 0);
}

TEST_P(Allocators, ThatFailOrMisalignAreReported) {
  const auto own = std::make_shared<OneBlock>();
  own->block = Tensor::empty({1024}, DType::uint8, {.device = device()}).slice(0, 1, 1000);
  const Allocation how{.device = device(), .allocator = own};
  EXPECT_ERROR(OutOfMemory, "cannot allocate 4096 bytes", Tensor::empty({4096}, DType::uint8, how));
  EXPECT_INVALID("not a multiple of the alignment 64", Tensor::empty({16}, DType::uint8, how));
  EXPECT_EQ(own->lent, 0);
}

}  // namespace
}  // namespace pixloom::test
