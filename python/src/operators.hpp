#pragma once

#include <functional>

#include "bindings.hpp"

// One declaration of an operator gives its free function, its builder, their signatures for help()
// and type checkers, and its part of a pipeline's repr. Defaults are those of the C++ struct.

namespace pixloom::python {

/// How a caller gives an argument.
enum class Given : std::uint8_t { optional, required, optional_positional, positional };

struct Parameter {
  const char* name;
  const char* type;
  Given given;
  std::function<void(const Argument&, Step&)> set;
  std::function<nb::object(const Step&)> get;

  bool is_positional() const { return given >= Given::optional_positional; }
  bool is_required() const { return given == Given::required || given == Given::positional; }
};

template <class T>
constexpr const char* annotation(Given given) {
  if constexpr (std::is_same_v<T, std::int64_t>) return "int";
  if constexpr (std::is_same_v<T, std::optional<std::int64_t>>) return "int | None";
  if constexpr (std::is_same_v<T, double>) return "float";
  if constexpr (std::is_same_v<T, PerChannel>) return "PerChannel";
  if constexpr (std::is_same_v<T, DType>) return "DTypeLike";
  const bool may_be_none = requires(T value) { value.has_value(); };
  return may_be_none && given != Given::required ? "str | None" : "str";
}

template <class S, class T>
Parameter parameter(const char* name, T S::* member, Given given = Given::optional) {
  return {name, annotation<T>(given), given,
          [member](const Argument& from, Step& step) { read(from, std::get<S>(step).*member); },
          [member](const Step& step) { return to_python(std::get<S>(step).*member); }};
}

struct Operator {
  const char* name;
  Step defaults;
  /// Positional ones first.
  std::vector<Parameter> parameters;
  const char* doc;
};

/// Every operator, in operators.cpp.
const std::vector<Operator>& operators();

}  // namespace pixloom::python
