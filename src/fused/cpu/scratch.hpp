#pragma once

#include <algorithm>
#include <cstring>

#include "fused/cpu/rows.hpp"

namespace pixloom::fused::simd {

/// Hands out scratch rows from memory that the thread keeps between calls, up to 8 MiB.
/// A thread has one at a time.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  /// With `slack` on both sides.
  Row row(std::size_t bytes);
  Planes planes(int channels, std::size_t bytes);

  struct Block;

 private:
  std::vector<Block>& blocks_;
  std::size_t current_ = 0;
  std::size_t used_ = 0;
};

inline float* floats(Row row) { return reinterpret_cast<float*>(row); }

/// Fills `bytes` with copies of the first `period` of them.
inline void repeat_bytes(std::uint8_t* first, std::size_t period, std::size_t bytes) {
  for (std::size_t done = period; done < bytes; done *= 2) {
    std::memcpy(first + done, first, std::min(done, bytes - done));
  }
}

/// Sets `count` elements of `dtype` to `value`.
void fill_row(Row row, DType dtype, std::size_t count, float value);

/// Sets `count` pixels of so many interleaved `channels` to `values`.
void fill_pixels(Row row, DType dtype, int channels, std::size_t count, const float* values);

/// Copies a pixel of `size` bytes from each of the byte `offsets`, into a row without gaps.
void gather_pixels(const std::uint8_t* from, std::span<const std::int64_t> offsets,
                   std::size_t size, Row to);

/// Copies `count` elements of `size` bytes between any two strides.
void copy_elements(const std::uint8_t* from, std::int64_t from_stride, std::uint8_t* to,
                   std::int64_t to_stride, int size, std::size_t count);

}  // namespace pixloom::fused::simd
