#include "ops/plan.hpp"

#include <algorithm>

#include "core/check.hpp"

namespace pixloom::ops {

using core::require;

void Plan::require_dtype(std::initializer_list<DType> allowed) const {
  if (std::ranges::count(allowed, format.dtype) != 0) return;
  std::string list;
  for (const DType dtype : allowed) core::add_word(list, name_of(dtype));
  core::fail(op, ": image ", image, " is ", format.dtype, " but must be ",
             allowed.size() == 1 ? "" : "one of ", list);
}

void Plan::require_pixel_type() const {
  using enum DType;
  require_dtype({uint8, int8, uint16, int16, float16, bfloat16, float32});
}

void Plan::require_channels(std::initializer_list<int> allowed) const {
  if (std::ranges::count(allowed, format.channels) != 0) return;
  std::string list;
  for (const int count : allowed) list += (list.empty() ? "" : " or ") + core::text(count);
  core::fail(op, ": image ", image, " has ", format.channels,
             format.channels == 1 ? " channel" : " channels", " but must have ", list);
}

pixel::Pixel Plan::per_channel(const char* name, const PerChannel& each) const {
  const auto count = std::ssize(each.values);
  require(count == 1 || count == format.channels, op, ": ", name, " has ", count,
          " values but the image has ", format.channels,
          format.channels == 1 ? " channel" : " channels");
  pixel::Pixel result = pixel::all(each.values[0]);
  for (int c = 1; c < count; ++c) result[c] = static_cast<float>(each.values[c]);
  return result;
}

}  // namespace pixloom::ops
