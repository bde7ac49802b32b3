#pragma once

#include "arguments.hpp"
#include "sharing.hpp"

// Other libraries' arrays as tensors (import.cpp), and tensors as theirs (export.cpp).

namespace pixloom::python {

/// A tensor over the memory of any array. A producer that asks for a stream is given `stream`, or
/// the thread's current one.
Handle import_tensor(const Argument& from, const Stream& stream = {});

/// The same for a tensor that outlives the call: it remembers the work its owner has queued so far.
Handle import_lasting(const Argument& from);

/// `__dlpack__`.
nb::object export_dlpack(const Handle& self, nb::handle stream, nb::handle max_version,
                         nb::handle dl_device, nb::handle copy);
/// `__dlpack_device__`.
nb::object dlpack_device(const Handle& self);
/// `__cuda_array_interface__`.
nb::object export_cuda_array(const Handle& self);
/// The buffer protocol's slots.
int export_buffer(PyObject* self, Py_buffer* view, int flags);
/// A NumPy array: over the same memory on the CPU, a copy from a GPU.
nb::object export_numpy(const Handle& self);

/// `self` if it is on `device`, else a copy there.
Handle moved_to(const Handle& self, Device device, const Stream& stream = {});
/// A packed copy.
Handle cloned(const Handle& self, const Stream& stream = {});

/// How NumPy spells an element: its kind (u, i or f), and its letter in the buffer protocol.
struct Spelling {
  DType dtype;
  char kind;
  const char* format;
};
inline constexpr std::array<Spelling, 10> spellings{{{DType::uint8, 'u', "B"},
                                                     {DType::int8, 'i', "b"},
                                                     {DType::uint16, 'u', "H"},
                                                     {DType::int16, 'i', "h"},
                                                     {DType::uint32, 'u', "I"},
                                                     {DType::int32, 'i', "i"},
                                                     {DType::int64, 'i', "l"},
                                                     {DType::float16, 'f', "e"},
                                                     {DType::float32, 'f', "f"},
                                                     {DType::float64, 'f', "d"}}};

/// DLPack's numbers for kinds of device, and its names for capsules.
namespace dlpack {
inline constexpr int cpu = 1;
inline constexpr int cuda = 2;
inline constexpr int pinned = 3;
inline constexpr int managed = 13;
inline constexpr const char* legacy = "dltensor";
inline constexpr const char* versioned = "dltensor_versioned";
}  // namespace dlpack

}  // namespace pixloom::python
