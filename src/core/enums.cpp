#include <algorithm>
#include <array>
#include <pixloom/enums.hpp>

#include "core/check.hpp"

namespace pixloom {
namespace {

template <class... Names>
constexpr auto list(Names... names) {
  return std::array<std::string_view, sizeof...(Names)>{names...};
}

// Each list starts with what the enumeration is called in messages.
template <class Enum>
constexpr std::nullptr_t words{};
template <>
constexpr auto words<DType> = list("dtype", "uint8", "int8", "uint16", "int16", "uint32", "int32",
                                   "int64", "float16", "bfloat16", "float32", "float64");
template <>
constexpr auto words<Color> =
    list("color", "gray", "rgb", "bgr", "rgba", "bgra", "nv12", "nv21", "i420", "yuyv", "uyvy");
template <>
constexpr auto words<YuvMatrix> = list("matrix", "bt601", "bt709", "bt2020");
template <>
constexpr auto words<YuvRange> = list("range", "limited", "full");
template <>
constexpr auto words<Like> =
    list("reference", "opencv", "pillow", "torchvision", "opencv5", "torchvision_v1");
template <>
constexpr auto words<Filter> = list("filter", "nearest", "nearest_exact", "linear", "cubic",
                                    "lanczos", "area", "box", "hamming");
template <>
constexpr auto words<Border> =
    list("border", "constant", "replicate", "reflect", "reflect101", "wrap");
template <>
constexpr auto words<Direction> = list("direction", "horizontal", "vertical", "both");
template <>
constexpr auto words<Anchor> = list("anchor", "top_left", "center");
template <>
constexpr auto words<BoxFormat> = list("box_format", "xywh", "xyxy");
template <>
constexpr auto words<Memory> = list("memory", "host", "pinned", "device", "managed");

template <class Enum, class Found>
[[noreturn]] void unknown(const Found& found) {
  std::string allowed;
  for (const auto name : names<Enum>()) core::add_word(allowed, name);
  core::fail("unknown ", words<Enum>[0], " ", found, "; use one of ", allowed);
}

char lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c; }

}  // namespace

template <class Enum>
std::span<const std::string_view> names() {
  return std::span(words<Enum>).subspan(1);
}

template <class Enum>
std::string_view name_of(Enum value) {
  const auto index = static_cast<std::size_t>(value);
  if (index >= names<Enum>().size()) unknown<Enum>(index);
  return names<Enum>()[index];
}

template <class Enum>
Enum parse(std::string_view name) {
  const auto all = names<Enum>();
  for (std::size_t i = 0; i < all.size(); ++i) {
    if (std::ranges::equal(all[i], name, {}, {}, lower)) return static_cast<Enum>(i);
  }
  unknown<Enum>(core::text('"', name, '"'));
}

#define PIXLOOM_NAMED(Enum)                                 \
  template std::span<const std::string_view> names<Enum>(); \
  template std::string_view name_of(Enum);                  \
  template Enum parse(std::string_view)

PIXLOOM_NAMED(DType);
PIXLOOM_NAMED(Color);
PIXLOOM_NAMED(YuvMatrix);
PIXLOOM_NAMED(YuvRange);
PIXLOOM_NAMED(Like);
PIXLOOM_NAMED(Filter);
PIXLOOM_NAMED(Border);
PIXLOOM_NAMED(Direction);
PIXLOOM_NAMED(Anchor);
PIXLOOM_NAMED(BoxFormat);
PIXLOOM_NAMED(Memory);

}  // namespace pixloom
