#include "bindings.hpp"

namespace pixloom::python {
namespace {

[[noreturn]] void bad_index(const std::string& message) { throw nb::index_error(message.c_str()); }

// A new first dimension is a batch and a new last one holds channels. Others have no known meaning.
Tensor with_new_axis(const Tensor& tensor, int axis) {
  Dims shape = tensor.shape();
  shape.insert(shape.begin() + axis, 1);
  std::string layout = tensor.layout();
  const char label = axis == 0 ? 'N' : axis == tensor.rank() ? 'C' : '\0';
  const bool named = label != 0 && !layout.empty() && layout.find(label) == std::string::npos;
  return tensor.reshape(shape, named ? layout.insert(axis, 1, label) : "");
}

Tensor sliced(const Tensor& tensor, int axis, nb::handle slice) {
  Py_ssize_t start = 0;
  Py_ssize_t stop = 0;
  Py_ssize_t step = 0;
  if (PySlice_Unpack(slice.ptr(), &start, &stop, &step) != 0) throw nb::python_error();
  const Py_ssize_t count = PySlice_AdjustIndices(tensor.shape()[axis], &start, &stop, step);
  return tensor.slice(axis, start, count, step);
}

Tensor selected(const Tensor& tensor, int axis, nb::handle item) {
  const Py_ssize_t index = PyNumber_AsSsize_t(item.ptr(), PyExc_IndexError);
  if (PyErr_Occurred() != nullptr || PyBool_Check(item.ptr())) {
    PyErr_Clear();
    bad_index("an index of type " + class_name(item) +
              " gives no view; use integers within range, slices, ... and None");
  }
  const std::int64_t extent = tensor.shape()[axis];
  if (index < -extent || index >= extent) {
    bad_index("index " + std::to_string(index) + " is out of range for an extent of " +
              std::to_string(extent));
  }
  return tensor.select(axis, index);
}

}  // namespace

Tensor indexed(const Tensor& tensor, nb::handle key) {
  const nb::tuple items =
      PyTuple_Check(key.ptr()) ? nb::borrow<nb::tuple>(key) : nb::make_tuple(key);
  int consumed = 0;
  int ellipses = 0;
  for (const nb::handle item : items) {
    if (item.ptr() == Py_Ellipsis) {
      ++ellipses;
    } else if (!item.is_none()) {
      ++consumed;
    }
  }
  if (ellipses > 1) bad_index("an index can have only one ...");
  if (consumed > tensor.rank()) {
    bad_index(std::to_string(consumed) + " indices are too many for " + tensor.str());
  }
  Tensor view = tensor;
  int axis = 0;
  for (const nb::handle item : items) {
    if (item.ptr() == Py_Ellipsis) {
      axis += tensor.rank() - consumed;
    } else if (item.is_none()) {
      view = with_new_axis(view, axis++);
    } else if (PySlice_Check(item.ptr())) {
      view = sliced(view, axis++, item);
    } else {
      view = selected(view, axis, item);
    }
  }
  return view;
}

}  // namespace pixloom::python
