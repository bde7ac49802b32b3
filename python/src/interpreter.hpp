#pragma once

#include <nanobind/nanobind.h>

#include <memory>
#include <string>

// The GIL, and Python objects that the library lets go of later and on any thread.

namespace pixloom::python {

namespace nb = nanobind;

/// Releases the GIL for a scope. During the interpreter's exit, a daemon thread never leaves it.
class WithoutGil {
 public:
  WithoutGil() : state_(PyEval_SaveThread()) {}
  ~WithoutGil();
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;

 private:
  PyThreadState* state_;
};

template <class Function>
auto without_gil(const Function& function) {
  const WithoutGil released;
  return function();
}

/// Takes the GIL on any thread. False once the interpreter is exiting: then leak, and touch
/// nothing.
class WithGil {
 public:
  WithGil();
  ~WithGil();
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;
  explicit operator bool() const { return held_; }

 private:
  bool held_ = false;
  PyGILState_STATE state_{};
};

/// A reference to `object` that any thread may drop.
std::shared_ptr<const void> keep_alive(nb::handle object);

/// The module of this name if the program has imported it, else null.
nb::handle loaded_module(const char* name);

/// `value.name`, or null if there is no such attribute. Other errors propagate.
nb::object attribute(nb::handle value, const char* name);

/// The type's name, as messages show it.
std::string class_name(nb::handle value);

}  // namespace pixloom::python
