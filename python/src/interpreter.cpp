#include "interpreter.hpp"

#include <unistd.h>

namespace pixloom::python {
namespace {

// Before 3.14, Python ends a thread that asks for the GIL during exit by unwinding it, which aborts
// the process at the first destructor. Such a thread waits for the process to end instead.
template <class Take>
void take_gil(Take take) {
  try {
    take();
  } catch (...) {
    while (true) pause();
  }
}

}  // namespace

WithoutGil::~WithoutGil() {
  take_gil([this] { PyEval_RestoreThread(state_); });
}

WithGil::WithGil() : held_(Py_IsInitialized() != 0) {
  if (held_) take_gil([this] { state_ = PyGILState_Ensure(); });
}

WithGil::~WithGil() {
  if (held_) PyGILState_Release(state_);
}

std::shared_ptr<const void> keep_alive(nb::handle object) {
  return {object.inc_ref().ptr(), [](PyObject* kept) {
            if (const WithGil gil{}) Py_DECREF(kept);
          }};
}

nb::handle loaded_module(const char* name) {
  PyObject* module = PyDict_GetItemString(PyImport_GetModuleDict(), name);
  return module == Py_None ? nullptr : module;
}

nb::object attribute(nb::handle value, const char* name) {
  nb::object found = nb::steal(PyObject_GetAttrString(value.ptr(), name));
  if (!found.is_valid()) {
    if (PyErr_ExceptionMatches(PyExc_AttributeError) == 0) throw nb::python_error();
    PyErr_Clear();
  }
  return found;
}

std::string class_name(nb::handle value) { return Py_TYPE(value.ptr())->tp_name; }

}  // namespace pixloom::python
