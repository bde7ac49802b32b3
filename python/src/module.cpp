#include "bindings.hpp"

namespace pixloom::python {
namespace {

void raise_as(const char* name, const Error& error) {
  const nb::object type = nb::module_::import_("pixloom._errors").attr(name);
  // A message may quote a file name that is not UTF-8.
  const std::string text = error.what();
  const nb::object message =
      nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
  if (message.is_valid()) PyErr_SetObject(type.ptr(), message.ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InvalidArgument& error) {
    raise_as("InvalidArgument", error);
  } catch (const IoError& error) {
    raise_as("IoError", error);
  } catch (const OutOfMemory& error) {
    raise_as("OutOfMemory", error);
  } catch (const DeviceError& error) {
    raise_as("DeviceError", error);
  } catch (const Error& error) {
    raise_as("Error", error);
  }
}

void bind_all(nb::module_& module) {
  // Objects that GPU work or another library still holds at exit are left alive on purpose.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(&translate);
  bind_stream(module);
  bind_tensor(module);
  bind_image(module);
  nb::class_<Pipeline> pipeline = bind_pipeline(module);
  bind_operators(module, pipeline);
  bind_recipes(pipeline);
  bind_channels(module);
  bind_volume(module);
  bind_statistics(module);
  bind_detection(module);
  bind_regions(module);
  bind_drawing(module);
  bind_features(module);
  bind_matching(module);
  bind_files(module);
  bind_loader(module);
  bind_runtime(module);
  bind_viewer(module);
}

}  // namespace
}  // namespace pixloom::python

NB_MODULE(_core, module) { pixloom::python::bind_all(module); }  // NOLINT: nanobind's macro
