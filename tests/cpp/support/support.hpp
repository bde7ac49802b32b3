#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <pixloom/pixloom.hpp>

#include "support/random.hpp"

// The environment steers the tests:
//
//   PIXLOOM_REQUIRE_CUDA=1   a missing GPU is a failure, not a skip
//   PIXLOOM_TEST_SCALE=x     the property tests run x times as many cases
//   PIXLOOM_TEST_SEED=n      they run only this case

namespace pixloom {

void PrintTo(const Device& device, std::ostream* out);

namespace test {

using Bytes = std::vector<std::uint8_t>;
using std::int64_t;

/// The seeds of a property test that by default runs `count` cases.
std::vector<std::uint64_t> seeds(int count);

/// For `SetUp`: skips or fails the test if there is no GPU.
void need_gpu();

/// A test that runs on the CPU and on the first GPU. Instantiate with PIXLOOM_ON_EACH_DEVICE.
class DeviceTest : public testing::TestWithParam<Device> {
 protected:
  void SetUp() override;
  static Device device() { return GetParam(); }
};

#define PIXLOOM_ON_EACH_DEVICE(Suite)                                            \
  INSTANTIATE_TEST_SUITE_P(                                                      \
      , Suite, testing::Values(pixloom::Device::cpu(), pixloom::Device::cuda()), \
      [](const testing::TestParamInfo<pixloom::Device>& device) -> std::string { \
        return device.param.is_cpu() ? "cpu" : "cuda";                           \
      })

/// A base for tests that need a temporary folder.
class WithFolder {
 protected:
  WithFolder();
  ~WithFolder() { std::filesystem::remove_all(folder); }

  std::filesystem::path folder;
};

/// The memory that this process occupies.
int64_t resident_bytes();

inline constexpr Direction both = Direction::both;
inline const Resize to_8x6{.width = 8, .height = 6};

/// Seeded random bytes.
Bytes random_bytes(int64_t count, std::uint64_t seed);
/// A packed host tensor of them.
Tensor noise(Dims shape, std::uint64_t seed = 1, DType dtype = DType::uint8,
             const std::string& layout = {});
/// A packed host tensor with a copy of `data`.
Tensor tensor_of(Dims shape, DType dtype, const void* data, const std::string& layout = {});
/// A packed uint8 host tensor.
Tensor filled(Dims shape, std::uint8_t value);
/// Host boxes.
Tensor boxes_of(const std::vector<Box>& boxes);

/// The elements in row-major order. Host memory is read without the library's copies.
Bytes bytes_of(const Tensor& tensor);

/// Whether shape, dtype and every element's bits agree. All NaNs count as one.
testing::AssertionResult same(const Tensor& actual, const Tensor& expected);
/// The same for elements that have already been read.
testing::AssertionResult same(const Bytes& actual, const Tensor& expected);

/// Whether `text` contains `part`.
testing::AssertionResult contains(const std::string& text, const std::string& part);

/// The message of the `Kind` that `action` throws.
template <class Kind>
std::string message_of(const auto& action) {
  try {
    action();
  } catch (const Kind& error) {
    return error.what();
  }
  return "(nothing was thrown)";
}

/// Expects the statement to throw `Kind` with `part` in its message.
#define EXPECT_ERROR(Kind, part, ...) \
  EXPECT_TRUE(pixloom::test::contains(pixloom::test::message_of<Kind>([&] { __VA_ARGS__; }), part))
#define EXPECT_INVALID(part, ...) EXPECT_ERROR(pixloom::InvalidArgument, part, __VA_ARGS__)

}  // namespace test
}  // namespace pixloom
