#include <pixloom/volume.hpp>

#include "call.hpp"

namespace pixloom::python {
namespace {

using nb::handle;

nb::object run_resize_volume(handle volume, handle width, handle height, handle depth,
                             handle filter, handle grow_filter, handle antialias, handle region,
                             handle dtype, handle layout, handle out, handle device,
                             handle stream) {
  const char* op = "resize_volume";
  using Side = std::optional<std::int64_t>;
  ResizeVolume how{.width = read_as<Side>({op, "width", width}),
                   .height = read_as<Side>({op, "height", height}),
                   .depth = read_as<Side>({op, "depth", depth}),
                   .filter = read_as<Filter>({op, "filter", filter}),
                   .grow_filter = read_as<std::optional<Filter>>({op, "grow_filter", grow_filter}),
                   .antialias = read_as<bool>({op, "antialias", antialias}),
                   .dtype = read_as<std::optional<DType>>({op, "dtype", dtype}),
                   .layout = read_optional<std::string>({op, "layout", layout})};
  if (const Argument corners{op, "region", region}; !corners.is_none()) {
    for (const handle number : corners.items("a list of numbers")) {
      how.region.push_back(read_as<double>(corners.with(number)));
    }
  }
  Call call(op, {volume, {}, out, device, stream});
  const Tensor* input =
      call.images.is_list() ? nullptr : std::get_if<Tensor>(call.images.items().data());
  if (input == nullptr) Argument{op, "volume", volume}.must_be("one array");
  return call.deliver(call.perform([&] { return resize_volume(*input, how, call.run); }));
}

}  // namespace

void bind_volume(nb::module_& module) {
  const std::string signature =
      std::string(
          "def resize_volume(volume: Array, *, width: int | None = None, "
          "height: int | None = None, depth: int | None = None, filter: str = 'linear', "
          "grow_filter: str | None = None, antialias: bool = True, "
          "region: Sequence[float] | None = None, dtype: DTypeLike | None = None, "
          "layout: str | None = None, out: Array | None = None, ") +
      run_parameters + ") -> Tensor";
  module.def(
      "resize_volume", &run_resize_volume, any("volume"), nb::kw_only(), maybe("width"),
      maybe("height"), maybe("depth"), any("filter") = "linear", maybe("grow_filter"),
      any("antialias") = true, maybe("region"), maybe("dtype"), maybe("layout"), maybe("out"),
      maybe("device"), maybe("stream"), nb::sig(signature.c_str()),
      "Resizes up to three axes, with any number of channels. A side not given stays.\n\n"
      "The filters are those of `resize` like torchvision_v1.\n\n"
      "region: two corners, (x, y, z, x, y, z) or (x, y, x, y). A reversed axis is mirrored.\n"
      "dtype: that of the volume, or float32.\n"
      "layout: of H, W and perhaps N, D and C. With a `depth`, an array is by default DHW,\n"
      "    DHWC or NDHWC.");
}

}  // namespace pixloom::python
