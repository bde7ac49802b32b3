#pragma once

#include <pixloom/error.hpp>
#include <pixloom/numbers.hpp>

#include "interpreter.hpp"

// Python values as the library's arguments, and back. nanobind's own conversions are not used for
// these, because its errors do not say which argument is wrong.

namespace pixloom::python {

/// A value on its way in, and what to call it in a message.
struct Argument {
  const char* op;
  const char* name;
  nb::handle value;

  Argument with(nb::handle part) const { return {op, name, part}; }
  bool is_none() const { return !value.is_valid() || value.is_none(); }
  bool is_list() const { return PyList_Check(value.ptr()) || PyTuple_Check(value.ptr()); }
  /// Raises TypeError: "resize: width is 2.5 but must be an integer".
  [[noreturn]] void must_be(const char* wanted) const;
  /// Throws InvalidArgument: the operator's name, then `message`.
  [[noreturn]] void fail(const std::string& message) const;
  /// The items of a list or a tuple, or of an array or another sequence that has few.
  nb::tuple items(const char* wanted) const;
  /// A number, an array, or nested sequences of them, as a NumPy array of numbers or truth values.
  nb::object as_numpy(const char* wanted) const;

  /// The bound object, or null if the value is of another class.
  template <class T>
  const T* get_if() const {
    if (!nb::isinstance<T>(value)) return nullptr;
    if (!nb::inst_ready(value)) must_be("initialised, which __new__ alone does not do");
    return nb::inst_ptr<T>(value);
  }
};

void read(const Argument& from, bool& to);
void read(const Argument& from, std::int64_t& to);
void read(const Argument& from, double& to);
/// A name or a word, which has no null character.
void read(const Argument& from, std::string& to);
/// Also NumPy's, CuPy's, JAX's and PyTorch's types.
void read(const Argument& from, DType& to);
/// Also PyTorch's and CuPy's devices.
void read(const Argument& from, Device& to);
/// A Stream, a raw handle, or another library's stream.
void read(const Argument& from, Stream& to);
void read(const Argument& from, PerChannel& to);
void read(const Argument& from, Dims& to);

template <class Enum>
  requires std::is_enum_v<Enum>
void read(const Argument& from, Enum& to) {
  std::string name;
  read(from, name);
  try {
    to = parse<Enum>(name);
  } catch (const InvalidArgument& error) {
    from.fail(error.what());
  }
}

template <class T>
void read(const Argument& from, std::optional<T>& to) {
  if (from.is_none()) {
    to.reset();
  } else {
    read(from, to.emplace());
  }
}

/// None gives `T{}`.
template <class T>
T read_optional(const Argument& from) {
  T value{};
  if (!from.is_none()) read(from, value);
  return value;
}

template <class T>
T read_as(const Argument& from) {
  T value{};
  read(from, value);
  return value;
}

/// The UTF-8 of a string, or the contents of bytes. It lasts as long as the value.
std::string_view read_text(const Argument& from);

/// The stream behind a `cudaStream_t` as a number. Both 0 and 1 are the legacy default stream.
Stream stream_of(std::uintptr_t handle);

nb::object to_python(std::int64_t value);
nb::object to_python(double value);
nb::object to_python(std::string_view value);
nb::object to_python(const Dims& values);
nb::object to_python(const PerChannel& each);

template <class Enum>
  requires std::is_enum_v<Enum>
nb::object to_python(Enum value) {
  return to_python(name_of(value));
}

template <class T>
nb::object to_python(const std::optional<T>& value) {
  return value ? to_python(*value) : nb::none();
}

}  // namespace pixloom::python
