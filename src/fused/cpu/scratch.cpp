#include "fused/cpu/scratch.hpp"

#include <algorithm>
#include <new>

namespace pixloom::fused::simd {

struct Scratch::Block {
  hwy::AlignedFreeUniquePtr<std::uint8_t[]> data;
  std::size_t size;
};

namespace {

std::vector<Scratch::Block>& thread_blocks() {
  thread_local std::vector<Scratch::Block> blocks;
  return blocks;
}

template <class T>
void copy_as(const std::uint8_t* from, std::int64_t from_stride, std::uint8_t* to,
             std::int64_t to_stride, std::int64_t count) {
  for (std::int64_t i = 0; i < count; ++i)
    pixel::write(to + i * to_stride, pixel::read<T>(from + i * from_stride));
}

}  // namespace

Scratch::Scratch() : blocks_(thread_blocks()) {}

Scratch::~Scratch() {
  std::size_t kept = 0;
  std::erase_if(blocks_, [&](const Block& block) { return (kept += block.size) > (8 << 20); });
}

Row Scratch::row(std::size_t bytes) {
  // One row's slack is also the next one's on the left, where kernels only read.
  bytes = (bytes + 63) / 64 * 64 + slack;
  for (;; ++current_, used_ = 0) {
    if (current_ == blocks_.size()) {
      const std::size_t size = std::max<std::size_t>(slack + bytes, 1 << 20);
      auto data = hwy::AllocateAligned<std::uint8_t>(size);
      if (!data) throw std::bad_alloc();
      std::memset(data.get(), 0, size);
      blocks_.push_back({std::move(data), size});
    }
    if (slack + used_ + bytes <= blocks_[current_].size) break;
  }
  used_ += bytes;
  return &blocks_[current_].data[slack + used_ - bytes];
}

Planes Scratch::planes(int channels, std::size_t bytes) {
  Planes result{};
  for (int c = 0; c < channels; ++c) result[c] = row(bytes);
  return result;
}

void fill_row(Row row, DType dtype, std::size_t count, float value) {
  if (count == 0) return;
  pixel::store(dtype, row, value);
  const std::size_t bytes = count * size_of(dtype);
  for (std::size_t done = size_of(dtype); done < bytes; done *= 2) {
    std::memcpy(row + done, row, std::min(done, bytes - done));
  }
}

void copy_elements(const std::uint8_t* from, std::int64_t from_stride, std::uint8_t* to,
                   std::int64_t to_stride, int size, std::size_t count) {
  if (from_stride == size && to_stride == size) {
    std::memcpy(to, from, count * size);
    return;
  }
  const auto copy = size == 1   ? copy_as<std::uint8_t>
                    : size == 2 ? copy_as<std::uint16_t>
                                : copy_as<std::uint32_t>;
  copy(from, from_stride, to, to_stride, static_cast<std::int64_t>(count));
}

}  // namespace pixloom::fused::simd
