#include "arguments.hpp"

#include <sys/mman.h>
#include <unistd.h>

namespace pixloom::python {
namespace {

// Longer sequences are no shape and no value for each channel. Refusing them unread is quick.
constexpr Py_ssize_t max_items = 64;

// Lists may share their rows and a range has none, so a small object can stand for any number.
constexpr double max_values = 1 << 26;

// Ctrl-C inside a value's own methods is no fault of the value.
void clear_error() {
  if (PyErr_Occurred() != nullptr && PyErr_ExceptionMatches(PyExc_Exception) == 0) {
    throw nb::python_error();
  }
  PyErr_Clear();
}

// Negative if it has none.
Py_ssize_t length_of(nb::handle value) {
  const Py_ssize_t count = PyObject_Length(value.ptr());
  clear_error();
  return count;
}

// Text and bytes are sequences too, but never meant as one of numbers.
bool is_sequence(nb::handle value) {
  return PySequence_Check(value.ptr()) != 0 && !PyUnicode_Check(value.ptr()) &&
         !PyBytes_Check(value.ptr()) && !PyByteArray_Check(value.ptr());
}

nb::tuple few_items(const Argument& from, const char* wanted) {
  const Py_ssize_t count = is_sequence(from.value) ? length_of(from.value) : -1;
  if (count < 0) from.must_be(wanted);
  if (count > max_items) {
    from.fail(from.name + (" has " + std::to_string(count)) + " values but must be " + wanted);
  }
  // By index, since an iterator need not agree with the length, or ever end.
  auto items = nb::steal<nb::tuple>(PyTuple_New(count));
  for (Py_ssize_t i = 0; i < count; ++i) {
    PyObject* const item = PySequence_GetItem(from.value.ptr(), i);
    if (item == nullptr) from.must_be(wanted);
    PyTuple_SET_ITEM(items.ptr(), i, item);
  }
  return items;
}

// Refuses what NumPy would read for ever. `part` lies `depth` lists deep, as one of `copies`.
void check_nesting(const Argument& from, const char* wanted, nb::handle part, double copies = 1,
                   int depth = 0) {
  if (PyFloat_Check(part.ptr()) || PyLong_Check(part.ptr()) || !is_sequence(part)) return;
  const nb::object shape = from.with(part).is_list() ? nb::object() : attribute(part, "shape");
  const Dims extents = shape.is_valid() ? read_as<Dims>(from.with(shape)) : Dims{length_of(part)};
  for (const std::int64_t extent : extents) copies *= static_cast<double>(extent);
  if (copies < 0 || depth == max_rank) from.must_be(wanted);
  if (copies > max_values) {
    from.fail(from.name + (" has more than " + std::to_string(std::lrint(max_values))) + " values");
  }
  for (Py_ssize_t i = 0; !shape.is_valid() && i < extents[0]; ++i) {
    const nb::object item = nb::steal(PySequence_GetItem(part.ptr(), i));
    if (!item.is_valid()) from.must_be(wanted);
    check_nesting(from, wanted, item, copies, depth + 1);
  }
}

// The driver follows a stream's handle as a pointer, and would crash on one that leads nowhere.
bool may_be_stream(std::int64_t number) {
  static std::int64_t last_good = 0;  // the GIL guards it
  if ((number >= 0 && number <= 2) || number == last_good) return true;
  unsigned char is_resident = 0;
  void* const page = reinterpret_cast<void*>(number & -getpagesize());  // NOLINT(*-no-int-to-ptr)
  if (number < 0 || (mincore(page, 1, &is_resident) != 0 && errno == ENOMEM)) return false;
  last_good = number;
  return true;
}

template <class T>
nb::object tuple_of(const std::vector<T>& values) {
  nb::list list;
  for (const T value : values) list.append(value);
  return nb::tuple(list);
}

}  // namespace

void Argument::must_be(const char* wanted) const {
  clear_error();
  const bool plain = value.is_none() || PyFloat_Check(value.ptr()) || PyBool_Check(value.ptr()) ||
                     PyLong_Check(value.ptr()) || PyUnicode_Check(value.ptr());
  const std::string found = plain ? nb::repr(value).c_str() : "of type " + class_name(value);
  PyErr_Format(PyExc_TypeError, "%s: %s is %.100s but must be %s", op, name, found.c_str(), wanted);
  throw nb::python_error();
}

void Argument::fail(const std::string& message) const {
  throw InvalidArgument(op + (": " + message));
}

nb::tuple Argument::items(const char* wanted) const {
  if (!is_list()) return few_items(*this, wanted);
  return PyList_Check(value.ptr()) ? nb::steal<nb::tuple>(PyList_AsTuple(value.ptr()))
                                   : nb::borrow<nb::tuple>(value);
}

nb::object Argument::as_numpy(const char* wanted) const {
  check_nesting(*this, wanted, value);
  const nb::object convert = nb::module_::import_("numpy").attr("asarray");
  nb::object array = nb::steal(PyObject_CallOneArg(convert.ptr(), value.ptr()));
  if (!array.is_valid()) must_be(wanted);
  const nb::str kind(array.attr("dtype").attr("kind"));
  if (std::string_view("biuf").find(kind.c_str()) == std::string_view::npos) must_be(wanted);
  return array;
}

std::string_view read_text(const Argument& from) {
  PyObject* const value = from.value.ptr();
  if (PyBytes_Check(value)) return {PyBytes_AS_STRING(value), nb::len(from.value)};
  if (!PyUnicode_Check(value)) from.must_be("a string, or UTF-8 bytes");
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(value, &size);
  if (text == nullptr) {
    clear_error();
    from.fail(from.name + std::string(" has a lone surrogate, which UTF-8 cannot hold"));
  }
  return {text, static_cast<std::size_t>(size)};
}

void read(const Argument& from, bool& to) {
  if (!PyBool_Check(from.value.ptr()) && class_name(from.value) != "numpy.bool") {
    from.must_be("True or False");
  }
  to = PyObject_IsTrue(from.value.ptr()) == 1;
}

void read(const Argument& from, std::int64_t& to) {
  int overflow = 0;
  to = PyLong_AsLongLongAndOverflow(from.value.ptr(), &overflow);
  if (PyErr_Occurred() != nullptr || PyBool_Check(from.value.ptr())) from.must_be("an integer");
  if (overflow != 0) from.fail(std::string(from.name) + " does not fit in 64 bits");
}

void read(const Argument& from, double& to) {
  to = PyFloat_AsDouble(from.value.ptr());
  if (PyErr_Occurred() != nullptr || PyBool_Check(from.value.ptr())) from.must_be("a number");
}

void read(const Argument& from, std::string& to) {
  if (!PyUnicode_Check(from.value.ptr())) from.must_be("a string");
  to = read_text(from);
  if (to.find('\0') != std::string::npos)
    from.fail(from.name + std::string(" has a null character"));
}

void read(const Argument& from, DType& to) {
  nb::object name = nb::borrow(from.value);
  if (class_name(name) == "torch.dtype") {
    name = nb::str(name).attr("removeprefix")("torch.");
  } else if (PyType_Check(name.ptr()) || nb::hasattr(name, "byteorder")) {
    // The text of a NumPy type in the other byte order is no name of ours.
    name = nb::str(nb::module_::import_("numpy").attr("dtype")(name));
  } else if (!PyUnicode_Check(name.ptr())) {
    from.must_be("a name such as \"float32\", or a NumPy or PyTorch dtype");
  }
  read<DType>(from.with(name), to);
}

void read(const Argument& from, Device& to) {
  if (PyUnicode_Check(from.value.ptr()) || class_name(from.value) == "torch.device") {
    to = Device::parse(read_as<std::string>(from.with(nb::str(from.value))));
  } else if (class_name(from.value).starts_with("cupy.") && nb::hasattr(from.value, "id")) {
    to = Device::cuda(nb::cast<int>(from.value.attr("id")));
  } else {
    from.must_be(R"("cpu", "cuda", "cuda:N", "auto", or a PyTorch or CuPy device)");
  }
}

Stream stream_of(std::uintptr_t handle) {
  return {reinterpret_cast<CUstream_st*>(handle == 1 ? 0 : handle)};  // NOLINT(*-no-int-to-ptr)
}

void read(const Argument& from, Stream& to) {
  if (const auto* own = from.get_if<Stream>()) {
    to = *own;
    return;
  }
  nb::object handle = nb::borrow(from.value);
  if (PyIndex_Check(handle.ptr()) == 0) {
    handle = attribute(from.value, "cuda_stream");
    if (!handle.is_valid()) handle = attribute(from.value, "ptr");
    if (!handle.is_valid()) {
      const nb::object protocol = attribute(from.value, "__cuda_stream__");
      if (!protocol.is_valid()) from.must_be("a Stream, a handle, or a PyTorch or CuPy stream");
      handle = protocol()[1];
    }
  }
  const auto number = read_as<std::int64_t>(from.with(handle));
  // Another library's stream object is trusted further than a bare number.
  if (handle.is(from.value) ? !may_be_stream(number) : number < 0) {
    from.fail(from.name + (" = " + std::to_string(number)) + " is not the handle of a CUDA stream");
  }
  to = stream_of(number);
}

void read(const Argument& from, PerChannel& to) {
  const bool is_number = PyFloat_Check(from.value.ptr()) || PyLong_Check(from.value.ptr()) ||
                         length_of(from.value) < 0;
  to.values.clear();
  if (is_number) {
    to.values.push_back(read_as<double>(from));
    return;
  }
  for (const nb::handle item : few_items(from, "a number, or one for each channel")) {
    to.values.push_back(read_as<double>(from.with(item)));
  }
}

void read(const Argument& from, Dims& to) {
  to.clear();
  if (PySequence_Check(from.value.ptr()) == 0) {
    to.push_back(read_as<std::int64_t>(from));
    return;
  }
  for (const nb::handle item : few_items(from, "a sequence of integers")) {
    to.push_back(read_as<std::int64_t>(from.with(item)));
  }
}

nb::object to_python(std::int64_t value) { return nb::int_(value); }
nb::object to_python(double value) { return nb::float_(value); }
nb::object to_python(std::string_view value) { return nb::str(value.data(), value.size()); }
nb::object to_python(const Dims& values) { return tuple_of(values); }
nb::object to_python(const PerChannel& each) {
  return each.values.size() == 1 ? to_python(each.values[0]) : tuple_of(each.values);
}

}  // namespace pixloom::python
