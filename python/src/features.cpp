#include <pixloom/features.hpp>

#include "call.hpp"

namespace pixloom::python {
namespace {

using nb::handle;

nb::object run_sift(handle images, handle max_count, handle layers, handle contrast_threshold,
                    handle edge_threshold, handle sigma, handle upscale, handle precise_upscale,
                    handle out, handle device, handle stream) {
  const char* op = "sift";
  const Sift how{
      .max_count = read_as<std::int64_t>({op, "max_count", max_count}),
      .layers = read_as<std::int64_t>({op, "layers", layers}),
      .contrast_threshold = read_as<double>({op, "contrast_threshold", contrast_threshold}),
      .edge_threshold = read_as<double>({op, "edge_threshold", edge_threshold}),
      .sigma = read_as<double>({op, "sigma", sigma}),
      .upscale = read_as<bool>({op, "upscale", upscale}),
      .precise_upscale = read_as<bool>({op, "precise_upscale", precise_upscale})};
  Call call(op, {images, {}, out, device, stream});
  const Features found = call.perform([&] { return sift(call.images, how, call.run); });
  return call.deliver("Features", {found.points, found.sizes, found.angles, found.responses,
                                   found.octaves, found.layers, found.descriptors, found.count});
}

}  // namespace

void bind_features(nb::module_& module) {
  const std::string signature =
      std::string(
          "def sift(images: Picture | Sequence[Picture], *, max_count: int = 4096, "
          "layers: int = 3, contrast_threshold: float = 0.04, edge_threshold: float = 10, "
          "sigma: float = 1.6, upscale: bool = True, precise_upscale: bool = False, "
          "out: Sequence[Array | None] | None = None, ") +
      run_parameters + ") -> pixloom.Features";
  const Sift defaults;
  module.def(
      "sift", &run_sift, any("images"), nb::kw_only(), any("max_count") = defaults.max_count,
      any("layers") = defaults.layers, any("contrast_threshold") = defaults.contrast_threshold,
      any("edge_threshold") = defaults.edge_threshold, any("sigma") = defaults.sigma,
      any("upscale") = defaults.upscale, any("precise_upscale") = defaults.precise_upscale,
      maybe("out"), maybe("device"), maybe("stream"), nb::sig(signature.c_str()),
      "Finds and describes the keypoints of gray uint8 images as cv2.SIFT does, strongest "
      "first.\n\n"
      "max_count: the room for each image's keypoints.\n"
      "layers: the scales that are searched in each octave.\n"
      "contrast_threshold: the least response, times `layers`.\n"
      "edge_threshold: the largest ratio of a keypoint's two curvatures.\n"
      "sigma: the blur of each octave's first layer.\n"
      "upscale: starts with an octave of twice the size.\n"
      "precise_upscale: does so without moving the points a quarter of a pixel right and down.\n"
      "out: arrays or None, in the order of `Features`.");
}

}  // namespace pixloom::python
