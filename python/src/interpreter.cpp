#include "interpreter.hpp"

#include <unistd.h>
#include <unwind.h>

// Before 3.14, Python ends a thread that asks for the GIL during exit by unwinding its stack. That
// can happen inside any Python code that a binding calls, and the destructors above it would then
// touch Python without the GIL. So the linker puts this in front of the routine that runs this
// module's destructors, and such a thread waits for the process to end, as it does from 3.14 on.
// NOLINTBEGIN(*-reserved-identifier, *-identifier-naming): the linker's names
extern "C" _Unwind_Reason_Code __real___gxx_personality_v0(int, _Unwind_Action,
                                                           _Unwind_Exception_Class,
                                                           _Unwind_Exception*, _Unwind_Context*);

extern "C" [[gnu::used]] _Unwind_Reason_Code __wrap___gxx_personality_v0(
    int version, _Unwind_Action actions, _Unwind_Exception_Class kind, _Unwind_Exception* exception,
    _Unwind_Context* context) {
  if ((actions & _UA_FORCE_UNWIND) != 0) {
    while (true) pause();
  }
  return __real___gxx_personality_v0(version, actions, kind, exception, context);
}
// NOLINTEND(*-reserved-identifier, *-identifier-naming)

namespace pixloom::python {

WithoutGil::~WithoutGil() { PyEval_RestoreThread(state_); }

WithGil::WithGil() : held_(Py_IsInitialized() != 0) {
  if (held_) state_ = PyGILState_Ensure();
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
