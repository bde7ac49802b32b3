#include "support/support.hpp"

#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <numeric>

#include "support/strides.hpp"

void pixloom::PrintTo(const Device& device, std::ostream* out) { *out << device.str(); }

namespace pixloom::test {
namespace {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::uint64_t element(const Bytes& bytes, DType dtype, int64_t index) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &bytes[index * size_of(dtype)], size_of(dtype));
  return bits;
}

bool is_nan(DType dtype, std::uint64_t bits) {
  switch (dtype) {
    case DType::float16: return (bits & 0x7fff) > 0x7c00;
    case DType::bfloat16: return (bits & 0x7fff) > 0x7f80;
    case DType::float32: return (bits & 0x7fffffff) > 0x7f800000;
    default: return false;
  }
}

std::string shown(DType dtype, std::uint64_t bits) {
  std::ostringstream out;
  out << "0x" << std::hex << bits << std::dec;
  if (dtype == DType::float32 || dtype == DType::bfloat16) {
    const auto wide = static_cast<std::uint32_t>(dtype == DType::float32 ? bits : bits << 16);
    out << " (" << std::bit_cast<float>(wide) << ")";
  } else if (dtype != DType::float16) {
    out << " (" << bits << ")";
  }
  return out.str();
}

Dims position_of(int64_t index, const Dims& shape) {
  Dims position(shape.size());
  for (auto i = std::ssize(shape) - 1; i >= 0; --i) {
    position[i] = index % shape[i];
    index /= shape[i];
  }
  return position;
}

}  // namespace

std::vector<std::uint64_t> seeds(int count) {
  if (const std::string only = environment("PIXLOOM_TEST_SEED"); !only.empty()) {
    return {std::stoull(only)};
  }
  const std::string scale = environment("PIXLOOM_TEST_SCALE");
  const double scaled = count * (scale.empty() ? 1 : std::stod(scale));
  std::vector<std::uint64_t> all(static_cast<std::size_t>(std::max(scaled, 1.0)));
  std::iota(all.begin(), all.end(), 1);
  return all;
}

void need_gpu() {
  if (cuda_device_count() > 0) return;
  if (environment("PIXLOOM_REQUIRE_CUDA") == "1") FAIL() << "PIXLOOM_REQUIRE_CUDA=1, but no GPU";
  GTEST_SKIP() << "no GPU";
}

void DeviceTest::SetUp() {
  if (device().is_cuda()) need_gpu();
}

WithFolder::WithFolder() {
  std::string pattern = testing::TempDir() + "pixloom-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::runtime_error("no temporary folder");
  folder = pattern;
}

int64_t resident_bytes() {
  int64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}

Bytes random_bytes(int64_t count, std::uint64_t seed) {
  Random random(Random(seed).bits());
  Bytes bytes(count + 8);
  for (int64_t i = 0; i < count; i += 8) {
    const std::uint64_t bits = random.bits();
    std::memcpy(&bytes[i], &bits, 8);
  }
  bytes.resize(count);
  return bytes;
}

Tensor noise(Dims shape, std::uint64_t seed, DType dtype, const std::string& layout) {
  const int64_t bytes =
      std::accumulate(shape.begin(), shape.end(), int64_t{size_of(dtype)}, std::multiplies{});
  return tensor_of(std::move(shape), dtype, random_bytes(bytes, seed).data(), layout);
}

Tensor tensor_of(Dims shape, DType dtype, const void* data, const std::string& layout) {
  Tensor tensor = Tensor::empty(std::move(shape), dtype, {.layout = layout});
  if (tensor.size() > 0) std::memcpy(tensor.data(), data, tensor.nbytes());
  return tensor;
}

Tensor filled(Dims shape, std::uint8_t value) {
  Tensor tensor = Tensor::empty(std::move(shape));
  std::memset(tensor.data(), value, tensor.nbytes());
  return tensor;
}

Tensor boxes_of(const std::vector<Box>& boxes) {
  return tensor_of({std::ssize(boxes), 4}, DType::float64, boxes.data());
}

Bytes bytes_of(const Tensor& tensor) {
  const Tensor host = tensor.to(Device::cpu());
  return gather(static_cast<const std::uint8_t*>(host.data()), host.shape(), host.strides(),
                host.dtype());
}

testing::AssertionResult same(const Tensor& actual, const Tensor& expected) {
  if (actual.shape() != expected.shape() || actual.dtype() != expected.dtype()) {
    return testing::AssertionFailure() << actual.str() << " should be " << expected.str();
  }
  return same(bytes_of(actual), expected);
}

testing::AssertionResult same(const Bytes& actual, const Tensor& expected) {
  const Bytes right = bytes_of(expected);
  if (actual == right) return testing::AssertionSuccess();
  if (actual.size() != right.size()) {
    return testing::AssertionFailure() << actual.size() << " bytes should be " << right.size();
  }
  const DType dtype = expected.dtype();
  int64_t first = 0;
  int64_t last = 0;
  int64_t count = 0;
  for (int64_t i = 0, size = expected.size(); i < size; ++i) {
    const std::uint64_t a = element(actual, dtype, i);
    const std::uint64_t b = element(right, dtype, i);
    if (a == b || (is_nan(dtype, a) && is_nan(dtype, b))) continue;
    if (count++ == 0) first = i;
    last = i;
  }
  if (count == 0) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << count << " elements of " << expected.str() << " differ; the first, at "
         << testing::PrintToString(position_of(first, expected.shape())) << ", is "
         << shown(dtype, element(actual, dtype, first)) << " but should be "
         << shown(dtype, element(right, dtype, first)) << "; the last is at "
         << testing::PrintToString(position_of(last, expected.shape()));
}

testing::AssertionResult contains(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "\"" << part << "\" is not in: " << text;
}

}  // namespace pixloom::test
