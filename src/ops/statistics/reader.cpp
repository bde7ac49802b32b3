#include <algorithm>
#include <cstring>
#include <utility>

#include "ops/statistics/rows.hpp"

namespace pixloom::ops::statistics {
namespace {

template <class Bits>
void convert(const Stretch& values, double* to) {
  for (int i = 0; i < values.count; ++i) {
    to[i] = number_of(values.dtype, pixel::read<Bits>(values.data + i * sizeof(Bits)));
  }
}

}  // namespace

Reader::Reader(const PartList& parts)
    : dtype_(parts.dtype),
      channels_(parts.channels),
      gathered_(scratch_.row(std::size_t{most} * channels_ * size_of(dtype_))),
      gathered_mask_(scratch_.row(most)),
      spread_mask_(scratch_.row(std::size_t{most} * channels_)),
      converted_(scratch_.row(most * sizeof(double) * channels_)),
      planes_(scratch_.planes(channels_, std::size_t{most} * size_of(dtype_))) {}

int Reader::read(const Part& part, int i, bool whole) {
  // Shorter runs are cheaper to copy than to take one by one.
  constexpr int long_run = 512;
  place_ = part.at(i);
  is_split_ = false;
  int count = std::min(part.count - i, most);
  if (!whole && place_.run >= long_run)
    count = channels_ == 1 ? place_.run : std::min(place_.run, most);
  if (place_.run < count) {
    for (int done = 0; done < count;) {
      const Part::Place next = part.at(i + done);
      const std::size_t run = std::min(next.run, count - done);
      std::memcpy(gathered_ + int64_t{done} * part.pixel_bytes, next.data, run * part.pixel_bytes);
      if (next.mask != nullptr) std::memcpy(gathered_mask_ + done, next.mask, run);
      done += static_cast<int>(run);
    }
    place_ = {gathered_, place_.mask != nullptr ? gathered_mask_ : nullptr, count};
  }
  return place_.run = count;
}

Stretch Reader::channel(int c) {
  if (channels_ == 1) return {place_.data, place_.mask, place_.run, dtype_};
  const int size = size_of(dtype_);
  if (size == 8) {
    for (int64_t k = 0; k < place_.run; ++k) {
      std::memcpy(planes_[c] + k * 8, place_.data + (k * channels_ + c) * 8, 8);
    }
  } else if (!std::exchange(is_split_, true)) {
    fused::simd::move_kernels().split(place_.data, size, channels_, place_.run, planes_);
  }
  return {planes_[c], place_.mask, place_.run, dtype_};
}

Stretch Reader::values() {
  if (channels_ == 1 || place_.mask == nullptr) {
    return {place_.data, place_.mask, place_.run * channels_, dtype_};
  }
  uint8_t* mask = gathered_mask_;
  if (place_.mask != mask) std::memcpy(mask, place_.mask, place_.run);
  fused::simd::move_kernels().merge({{mask, mask, mask, mask}}, 1, channels_, place_.run,
                                    spread_mask_);
  return {place_.data, spread_mask_, place_.run * channels_, dtype_};
}

Stretch Reader::reals(Stretch values) {
  const int size = size_of(dtype_);
  if (dtype_ == DType::float32 || dtype_ == DType::float64) return values;
  if (size > 2) {
    (size == 4 ? convert<uint32_t> : convert<uint64_t>)(values,
                                                        reinterpret_cast<double*>(converted_));
    return {converted_, values.mask, values.count, DType::float64};
  }
  // Widening reads whole vectors, which the caller's memory may not have.
  if (place_.run < most && values.data == place_.data && values.data != gathered_) {
    std::memcpy(gathered_, values.data, static_cast<std::size_t>(values.count) * size);
    values.data = gathered_;
  }
  fused::simd::pixel_kernels().widen(values.data, dtype_, values.count,
                                     fused::simd::floats(converted_));
  return {converted_, values.mask, values.count, DType::float32};
}

}  // namespace pixloom::ops::statistics
