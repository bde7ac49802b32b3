#pragma once

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>

#include <pixloom/pipeline.hpp>

#include "exchange.hpp"

namespace pixloom::python {

// Each adds one part of the interface to the module.
void bind_stream(nb::module_& module);
void bind_tensor(nb::module_& module);
void bind_image(nb::module_& module);
nb::class_<Pipeline> bind_pipeline(nb::module_& module);
void bind_operators(nb::module_& module, nb::class_<Pipeline>& pipeline);
void bind_recipes(nb::class_<Pipeline>& pipeline);
void bind_channels(nb::module_& module);
void bind_volume(nb::module_& module);
void bind_statistics(nb::module_& module);
void bind_detection(nb::module_& module);
void bind_regions(nb::module_& module);
void bind_drawing(nb::module_& module);
void bind_features(nb::module_& module);
void bind_matching(nb::module_& module);
void bind_files(nb::module_& module);
void bind_loader(nb::module_& module);
void bind_runtime(nb::module_& module);
void bind_viewer(nb::module_& module);

/// A parameter that takes any object, None included: arguments.hpp does the checking.
inline auto any(const char* name) { return nb::arg(name).none(); }
/// The same, None by default.
inline auto maybe(const char* name) { return nb::arg(name) = nb::none(); }

/// What a call gives besides the steps' own arguments. Null stands for None.
struct CallArguments {
  nb::handle images{};
  nb::handle boxes{};
  nb::handle out{};
  nb::handle device{};
  nb::handle stream{};
  nb::handle seed{};
  /// The steps' own tensors, and whether each is written.
  std::span<const std::pair<Handle, bool>> others{};
};

/// Runs `pipeline`. `op` is its name in messages.
nb::object run_pipeline(const char* op, const Pipeline& pipeline, const CallArguments& given);

/// NumPy's basic indexing.
Tensor indexed(const Tensor& tensor, nb::handle key);

/// The end of the signature of every call.
inline constexpr const char* run_parameters =
    "device: DeviceLike | None = None, stream: StreamLike | None = None";

}  // namespace pixloom::python
