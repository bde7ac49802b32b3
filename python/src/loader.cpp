// One pass of a loader over its files. pixloom/_loader.py has the classes that users see.

#include <algorithm>
#include <pixloom/loader.hpp>

#include "bindings.hpp"
#include "files.hpp"

namespace pixloom::python {
namespace {

using nb::handle;

nb::object name_of_file(const std::filesystem::path& path) {
  return nb::steal(PyUnicode_DecodeFSDefault(path.c_str()));
}

nb::object iterator_of(handle files) {
  nb::object iterator = nb::steal(PyObject_GetIter(files.ptr()));
  if (iterator.is_valid()) return iterator;
  if (PyErr_ExceptionMatches(PyExc_TypeError) == 0) throw nb::python_error();
  Argument{"Loader", "files", files}.must_be("an iterable of paths");
}

class LoaderPass {
 public:
  LoaderPass(handle files, const Pipeline& pipeline, const Loading& how)
      : files_(iterator_of(files)), stacks_(pipeline.fixes_size()) {
    without_gil([&] { loader_.emplace([this] { return next_file(); }, pipeline, how); });
  }
  // A worker may need the GIL, to release an array that GPU work has kept.
  ~LoaderPass() {
    without_gil([&] { loader_.reset(); });
  }
  LoaderPass(const LoaderPass&) = delete;
  LoaderPass& operator=(const LoaderPass&) = delete;

  nb::object next() {
    // The first call takes the file names, so that the GIL does not change hands for each.
    for (bool ready = loader_->ready(); !ready;) {
      ready = without_gil([&] { return loader_->ready(std::chrono::milliseconds(100)); });
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    }
    const std::optional<Loaded> batch = without_gil([&] { return loader_->next(); });
    if (!batch) return nb::none();
    nb::list paths;
    for (const std::filesystem::path& path : batch->paths) paths.append(name_of_file(path));
    return nb::make_tuple(images_of(batch->images), nb::list(to_python(batch->indices)), paths,
                          nb::list(to_python(batch->widths)), nb::list(to_python(batch->heights)));
  }

  nb::list failures(std::size_t first) const {
    nb::list found;
    const std::vector<Failure>& all = loader_->failures();
    for (const Failure& failure : std::span(all).subspan(std::min(first, all.size()))) {
      const nb::bytes message(failure.message.c_str());
      found.append(nb::make_tuple(failure.index, name_of_file(failure.path),
                                  message.attr("decode")("utf-8", "backslashreplace")));
    }
    return found;
  }

  std::string_view decoder() const { return loader_->decoder(); }

 private:
  std::optional<std::filesystem::path> next_file() const {
    const WithGil gil;
    if (!gil) return {};
    const nb::object file = nb::steal(PyIter_Next(files_.ptr()));
    if (file.is_valid()) return path_of("Loader", file);
    if (PyErr_Occurred() != nullptr) throw nb::python_error();
    return {};
  }

  nb::object images_of(const Batch& images) const {
    if (stacks_) return nb::cast(Handle(images.tensor()));
    nb::list list;
    for (Tensor& image : images.list()) list.append(Handle(std::move(image)));
    return list;
  }

  nb::object files_;
  bool stacks_;
  std::optional<Loader> loader_;
};

void begin_pass(LoaderPass* self, handle files, handle pipeline, const nb::kwargs& options) {
  const Argument steps{"Loader", "pipeline", pipeline};
  if (steps.get_if<Pipeline>() == nullptr) steps.must_be("a Pipeline");
  // The dictionary keeps each value alive.
  const auto given = [&](const char* name) {
    return Argument{"Loader", name, PyDict_GetItemString(options.ptr(), name)};
  };

  const auto threads = read_optional<std::int64_t>(given("threads"));
  const Loading how{
      .batch_size = read_as<std::int64_t>(given("batch_size")),
      .device = read_optional<Device>(given("device")),
      .load = load_options("Loader", given("color").value, given("upright").value,
                           given("max_pixels").value),
      .skip_bad = read_as<bool>(given("skip_bad")),
      .gpu_decode = read_as<bool>(given("gpu_decode")),
      .seed = read_as<std::int64_t>(given("seed")),
      .threads = static_cast<int>(std::clamp<std::int64_t>(threads, INT_MIN, INT_MAX)),
      .prefetch_bytes = read_as<std::int64_t>(given("prefetch_bytes"))};
  new (self) LoaderPass(files, *steps.get_if<Pipeline>(), how);
}

}  // namespace

void bind_loader(nb::module_& module) {
  nb::class_<LoaderPass>(module, "LoaderPass", "For pixloom.Loader, and one thread at a time.")
      .def("__init__", &begin_pass,
           nb::sig("def __init__(self, files: Any, pipeline: Pipeline, /, **options: Any) -> None"))
      .def("next", &LoaderPass::next, nb::sig("def next(self) -> tuple[Any, ...] | None"))
      .def("failures", &LoaderPass::failures,
           nb::sig("def failures(self, first: int, /) -> list[tuple[int, str, str]]"))
      .def("decoder", &LoaderPass::decoder);
}

}  // namespace pixloom::python
