#pragma once

#include <pixloom/steps.hpp>
#include <tuple>

// Each step's name and arguments, declared once for JSON, checks and messages. The names are part
// of the stored format.

namespace pixloom::pipeline {

template <class Owner, class T>
struct Field {
  const char* name;
  T Owner::* member;
};
template <class Owner, class T>
Field(const char*, T Owner::*) -> Field<Owner, T>;

template <class... Fields>
struct Declaration {
  constexpr explicit Declaration(const char* step, Fields... all) : name(step), fields(all...) {}
  const char* name;
  std::tuple<Fields...> fields;
};

template <class S>
inline constexpr std::nullptr_t declaration{};

#define PIXLOOM_FIELD(member) \
  Field { #member, &S::member }
#define PIXLOOM_DECLARE(Type, ...)               \
  template <>                                    \
  inline constexpr auto declaration<Type> = [] { \
    using S = Type;                              \
    return Declaration(__VA_ARGS__);             \
  }()

PIXLOOM_DECLARE(Resize, "resize", PIXLOOM_FIELD(width), PIXLOOM_FIELD(height),
                PIXLOOM_FIELD(shorter), PIXLOOM_FIELD(longer), PIXLOOM_FIELD(max_size),
                PIXLOOM_FIELD(filter), PIXLOOM_FIELD(like));
PIXLOOM_DECLARE(Crop, "crop", PIXLOOM_FIELD(x), PIXLOOM_FIELD(y), PIXLOOM_FIELD(width),
                PIXLOOM_FIELD(height));
PIXLOOM_DECLARE(CenterCrop, "center_crop", PIXLOOM_FIELD(width), PIXLOOM_FIELD(height),
                PIXLOOM_FIELD(like));
PIXLOOM_DECLARE(Letterbox, "letterbox", PIXLOOM_FIELD(width), PIXLOOM_FIELD(height),
                PIXLOOM_FIELD(fill), PIXLOOM_FIELD(filter), PIXLOOM_FIELD(like));
PIXLOOM_DECLARE(CropResize, "crop_resize", PIXLOOM_FIELD(box_format), PIXLOOM_FIELD(width),
                PIXLOOM_FIELD(height), PIXLOOM_FIELD(filter), PIXLOOM_FIELD(like),
                PIXLOOM_FIELD(fill));
PIXLOOM_DECLARE(Pad, "pad", PIXLOOM_FIELD(top), PIXLOOM_FIELD(bottom), PIXLOOM_FIELD(left),
                PIXLOOM_FIELD(right), PIXLOOM_FIELD(border), PIXLOOM_FIELD(fill));
PIXLOOM_DECLARE(PadTo, "pad_to", PIXLOOM_FIELD(width), PIXLOOM_FIELD(height),
                PIXLOOM_FIELD(multiple), PIXLOOM_FIELD(anchor), PIXLOOM_FIELD(border),
                PIXLOOM_FIELD(fill));
PIXLOOM_DECLARE(Flip, "flip", PIXLOOM_FIELD(direction));
PIXLOOM_DECLARE(ConvertColor, "convert_color", PIXLOOM_FIELD(source), PIXLOOM_FIELD(target),
                PIXLOOM_FIELD(matrix), PIXLOOM_FIELD(range), PIXLOOM_FIELD(like));
PIXLOOM_DECLARE(Normalize, "normalize", PIXLOOM_FIELD(scale), PIXLOOM_FIELD(mean),
                PIXLOOM_FIELD(std), PIXLOOM_FIELD(dtype), PIXLOOM_FIELD(like));
PIXLOOM_DECLARE(Cast, "cast", PIXLOOM_FIELD(dtype), PIXLOOM_FIELD(scale), PIXLOOM_FIELD(offset));
PIXLOOM_DECLARE(ToLayout, "to_layout", PIXLOOM_FIELD(layout));

#undef PIXLOOM_DECLARE
#undef PIXLOOM_FIELD

/// Calls `visit(name, value)` for each argument of `step`.
template <class S, class Visit>
void for_each_field(S& step, Visit visit) {
  std::apply([&](const auto&... field) { (visit(field.name, step.*field.member), ...); },
             declaration<std::remove_const_t<S>>.fields);
}

inline const char* step_name(const Step& step) {
  return std::visit([]<class S>(const S&) { return declaration<S>.name; }, step);
}

}  // namespace pixloom::pipeline
