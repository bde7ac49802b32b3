#include "fused/cpu/scratch.hpp"

#include <hwy/aligned_allocator.h>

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

template <std::size_t Size>
void gather_as(const std::uint8_t* from, std::span<const std::int64_t> offsets, Row to) {
  const std::size_t count = offsets.size();
#pragma GCC unroll 4
  for (std::size_t i = 0; i < count; ++i) std::memcpy(to + i * Size, from + offsets[i], Size);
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
  fill_pixels(row, dtype, 1, count, &value);
}

void fill_pixels(Row row, DType dtype, int channels, std::size_t count, const float* values) {
  if (count == 0) return;
  const std::size_t size = size_of(dtype);
  for (int c = 0; c < channels; ++c) pixel::store(dtype, row + c * size, values[c]);
  repeat_bytes(row, channels * size, count * channels * size);
}

void gather_pixels(const std::uint8_t* from, std::span<const std::int64_t> offsets,
                   std::size_t size, Row to) {
  switch (size) {
    case 1: return gather_as<1>(from, offsets, to);
    case 2: return gather_as<2>(from, offsets, to);
    case 3: return gather_as<3>(from, offsets, to);
    case 4: return gather_as<4>(from, offsets, to);
    case 6: return gather_as<6>(from, offsets, to);
    case 8: return gather_as<8>(from, offsets, to);
    case 12: return gather_as<12>(from, offsets, to);
    default: return gather_as<16>(from, offsets, to);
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
