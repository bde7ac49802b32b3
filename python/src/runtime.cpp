// Streams, devices, threads and the pool.

#include <algorithm>
#include <pixloom/runtime.hpp>

#include "bindings.hpp"

namespace pixloom::python {
namespace {

using nb::handle;
using nb::sig;

Device device_of(const char* op, handle device) { return read_as<Device>({op, "device", device}); }

Stream create_stream(handle device) {
  const Device where = device_of("Stream", device);
  return without_gil([&] { return Stream::create(where); });
}

std::uintptr_t handle_of(const Stream& stream) {
  return reinterpret_cast<std::uintptr_t>(stream.handle());
}

nb::object home_of(const Stream& stream) {
  const std::optional<Device> device = stream.device();
  return device ? to_python(device->str()) : nb::none();
}

void bind_memory(nb::module_& module) {
  nb::class_<MemoryStats>(module, "MemoryStats", "The state of one GPU's pool, in bytes.")
      .def_ro("used", &MemoryStats::used, "Held by tensors and by cached tables.")
      .def_ro("reserved", &MemoryStats::reserved, "`used`, and what is kept for reuse.")
      .def_ro("peak", &MemoryStats::peak, "The highest `reserved` so far.")
      .def_ro("limit", &MemoryStats::limit, "See `set_pool_limit`.")
      .def("__repr__", [](const MemoryStats& self) {
        return nb::str("MemoryStats(used={}, reserved={}, peak={}, limit={})")
            .format(self.used, self.reserved, self.peak, self.limit);
      });
  module.def(
      "memory_stats",
      [](handle device) {
        const Device where = device_of("memory_stats", device);
        return without_gil([&] { return memory_stats(where); });
      },
      any("device") = "cuda", sig("def memory_stats(device: DeviceLike = 'cuda') -> MemoryStats"),
      "The state of one GPU's pool.");
  module.def(
      "set_pool_limit",
      [](handle bytes, handle device) {
        set_pool_limit(read_as<std::int64_t>({"set_pool_limit", "bytes", bytes}),
                       device_of("set_pool_limit", device));
      },
      any("bytes"), any("device") = "cuda",
      sig("def set_pool_limit(bytes: int, device: DeviceLike = 'cuda') -> None"),
      "Above `bytes`, the pool's unused memory goes back to the driver at each synchronisation.\n\n"
      "The default is 1 GiB. Live tensors are not limited.");
  module.def(
      "trim_memory",
      [](handle device) {
        const Device where = device_of("trim_memory", device);
        clear_quarantine(true);
        without_gil([&] { trim_memory(where); });
      },
      any("device") = "cuda", sig("def trim_memory(device: DeviceLike = 'cuda') -> None"),
      "Waits for work on dropped tensors, then returns the pool's unused memory to the driver.");
}

}  // namespace

void bind_stream(nb::module_& module) {
  nb::class_<Stream>(module, "Stream",
                     "A CUDA stream. Inside `with stream:` it is this thread's current one.")
      .def(
          "__init__", [](Stream* self, handle device) { new (self) Stream(create_stream(device)); },
          any("device") = "cuda", sig("def __init__(self, device: DeviceLike = 'cuda') -> None"),
          "A new non-blocking stream.")
      .def_static("create", &create_stream, any("device") = "cuda",
                  sig("def create(device: DeviceLike = 'cuda') -> Stream"),
                  "The same as `Stream(device)`.")
      .def_static(
          "current", [](handle device) { return Stream::current(device_of("current", device)); },
          any("device") = "cuda", sig("def current(device: DeviceLike = 'cuda') -> Stream"),
          "This thread's current stream on `device`: at first the legacy default stream.")
      .def_static(
          "borrow", [](handle stream) { return read_as<Stream>({"borrow", "stream", stream}); },
          any("stream"), nb::keep_alive<0, 1>(), sig("def borrow(stream: StreamLike) -> Stream"),
          "Another library's stream, or a raw handle, for use in a `with` block.")
      .def_prop_ro("handle", &handle_of, "The `cudaStream_t`; 0 is the legacy default stream.")
      .def_prop_ro("device", &home_of, sig("def device(self) -> str | None"),
                   "Its GPU. A borrowed stream takes that of the work.")
      .def(
          "synchronize", [](const Stream& self) { without_gil([&] { self.synchronize(); }); },
          "Blocks until the work queued so far is done.")
      .def(
          "__enter__",
          [](nb::handle_t<Stream> self) {
            enter_stream(read_as<Stream>({"Stream", "self", self}));
            return nb::borrow(self);
          },
          sig("def __enter__(self) -> Stream"))
      .def(
          "__exit__", [](const Stream& self, const nb::args&) { leave_stream(self); },
          sig("def __exit__(self, *exception: object) -> None"))
      .def(
          "__cuda_stream__", [](const Stream& self) { return nb::make_tuple(0, handle_of(self)); },
          sig("def __cuda_stream__(self) -> tuple[int, int]"))
      .def(
          "__eq__",
          [](const Stream& self, const Stream& other) { return self.handle() == other.handle(); },
          nb::is_operator(), sig("def __eq__(self, other: object, /) -> bool"))
      .def("__hash__", &handle_of)
      .def("__repr__", [](const Stream& self) {
        return nb::str("Stream({:#x}, {})")
            .format(handle_of(self), self.device() ? home_of(self) : to_python("borrowed"));
      });
}

void bind_runtime(nb::module_& module) {
  bind_memory(module);
  module.def("version", &version, R"(The library's version, as "major.minor.patch".)");
  module.def("built_with_cuda", &built_with_cuda, "Whether the CUDA back end was compiled in.");
  module.def(
      "cuda_device_count", [] { return without_gil(&cuda_device_count); },
      "The number of usable GPUs: 0 without a driver. Creates no context.");
  module.def(
      "current_cuda_device", [] { return without_gil(&current_cuda_device).str(); },
      "The GPU that this thread has selected in CUDA. Pixloom's own calls do not depend on it.");
  module.def(
      "device_name", [](handle device) { return device_name(device_of("device_name", device)); },
      any("device"), sig("def device_name(device: DeviceLike) -> str"),
      "The model of the processor or GPU.");
  module.def(
      "synchronize",
      [](handle device) {
        const Device where = device_of("synchronize", device);
        if (where.is_cuda()) clear_quarantine(true);
        without_gil([&] { synchronize(where); });
      },
      any("device") = "cuda", sig("def synchronize(device: DeviceLike = 'cuda') -> None"),
      "Blocks until all work on `device` is done, and releases the memory that waited for it.");
  module.def("num_threads", &num_threads,
             "How many threads a CPU call may use, the caller's included.");
  module.def(
      "set_num_threads",
      [](handle count) {
        const auto wanted = read_as<std::int64_t>({"set_num_threads", "count", count});
        set_num_threads(static_cast<int>(std::clamp<std::int64_t>(wanted, INT_MIN, INT_MAX)));
      },
      any("count"), sig("def set_num_threads(count: int) -> None"),
      "Up to 1024. 0 restores the default: PIXLOOM_NUM_THREADS, else the affinity mask's cores.");
  module.def(
      "simd_targets",
      [] {
        nb::list targets;
        for (const std::string& target : simd_targets()) targets.append(target);
        return targets;
      },
      sig("def simd_targets() -> list[str]"),
      R"(The instruction sets the CPU back end can use here, best first; the last is "reference".)");
  module.def("simd_target", &simd_target, "The one of `simd_targets()` in use.");
  module.def(
      "set_simd_target",
      [](handle name) { set_simd_target(read_as<std::string>({"set_simd_target", "name", name})); },
      any("name"), sig("def set_simd_target(name: str) -> None"),
      R"(Selects one for the process; "" restores the best. Results do not change.)");
}

}  // namespace pixloom::python
