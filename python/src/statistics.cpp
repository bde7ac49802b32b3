// The measurements. The steps of this family are bound from their declarations.

#include <pixloom/statistics.hpp>

#include "call.hpp"

namespace pixloom::python {
namespace {

using nb::handle;

nb::object run_histogram(handle images, handle mask, handle bins, handle range, handle out,
                         handle device, handle stream) {
  const char* op = "histogram";
  Histogram how{.bins = read_as<std::int64_t>({op, "bins", bins})};
  if (const Argument from{op, "range", range}; !from.is_none()) {
    const nb::tuple ends = from.items("two numbers");
    if (ends.size() != 2) from.must_be("two numbers");
    how.range = {read_as<double>(from.with(ends[0])), read_as<double>(from.with(ends[1]))};
  }
  Call call(op, {images, {}, out, device, stream});
  how.mask = call.maybe_images("mask", mask);
  return call.deliver(call.perform([&] { return histogram(call.images, how, call.run); }));
}

nb::object run_min_max(handle images, handle mask, handle capacity, handle out, handle device,
                       handle stream) {
  const char* op = "min_max";
  Call call(op, {images, {}, out, device, stream});
  const MinMax how{call.maybe_images("mask", mask),
                   read_as<std::optional<std::int64_t>>({op, "capacity", capacity})};
  const Extremes found = call.perform([&] { return min_max(call.images, how, call.run); });
  return call.deliver("Extremes", {found.min, found.max, found.min_location, found.max_location,
                                   found.min_count, found.max_count});
}

nb::object run_count_nonzero(handle images, handle mask, handle out, handle device, handle stream) {
  Call call("count_nonzero", {images, {}, out, device, stream});
  const CountNonzero how{call.maybe_images("mask", mask)};
  return call.deliver(call.perform([&] { return count_nonzero(call.images, how, call.run); }));
}

nb::object run_mean_std(handle images, handle mask, handle out, handle device, handle stream) {
  Call call("mean_std", {images, {}, out, device, stream});
  const MeanStd how{call.maybe_images("mask", mask)};
  const Moments found = call.perform([&] { return mean_std(call.images, how, call.run); });
  return call.deliver("Moments", {found.mean, found.std});
}

nb::object run_image_area(handle images, handle out, handle device, handle stream) {
  Call call("image_area", {images, {}, out, device, stream});
  return call.deliver(call.perform([&] { return image_area(call.images, call.run); }));
}

// `own` are the parameters between the images and `out`. `tuple` names several results.
std::string measure_signature(const std::string& name, const std::string& own,
                              const std::string& tuple = {}) {
  return "def " + name + "(images: Array | Sequence[Array], *, " + own +
         "out: " + (tuple.empty() ? "Array" : "Sequence[Array | None]") + " | None = None, " +
         run_parameters + ") -> " + (tuple.empty() ? "Tensor" : "pixloom." + tuple);
}

}  // namespace

#define PIXLOOM_MEASURES                                                                       \
  "\n\nEach channel is measured on its own, and results have the images' N and C, if any.\n\n" \
  "mask: one uint8 picture for all images, or one for each. Pixels count where it is not 0."

void bind_statistics(nb::module_& module) {
  const std::string mask = "mask: Array | Sequence[Array] | None = None, ";
  module.def(
      "histogram", &run_histogram, any("images"), nb::kw_only(), maybe("mask"), any("bins") = 256,
      maybe("range"), maybe("out"), maybe("device"), maybe("stream"),
      nb::sig(measure_signature("histogram",
                                mask + "bins: int = 256, range: Sequence[float] | None = None, ")
                  .c_str()),
      "The int64 counts of `bins` of equal width, as `cv2.calcHist` finds them." PIXLOOM_MEASURES
      "\nrange: (start, end), without the end. By default all values of an 8- or 16-bit integer.");
  module.def(
      "min_max", &run_min_max, any("images"), nb::kw_only(), maybe("mask"), maybe("capacity"),
      maybe("out"), maybe("device"), maybe("stream"),
      nb::sig(
          measure_signature("min_max", mask + "capacity: int | None = None, ", "Extremes").c_str()),
      "The extremes and their first (x, y), as `cv2.minMaxLoc` finds them. NaN is left "
      "out." PIXLOOM_MEASURES
      "\ncapacity: asks for the first so many locations of each, and for their number.");
  module.def("count_nonzero", &run_count_nonzero, any("images"), nb::kw_only(), maybe("mask"),
             maybe("out"), maybe("device"), maybe("stream"),
             nb::sig(measure_signature("count_nonzero", mask).c_str()),
             "How many values are not 0, as int64." PIXLOOM_MEASURES);
  module.def(
      "mean_std", &run_mean_std, any("images"), nb::kw_only(), maybe("mask"), maybe("out"),
      maybe("device"), maybe("stream"),
      nb::sig(measure_signature("mean_std", mask, "Moments").c_str()),
      "The float64 mean and standard deviation, as `cv2.meanStdDev` has them." PIXLOOM_MEASURES);
  module.def("image_area", &run_image_area, any("images"), nb::kw_only(), maybe("out"),
             maybe("device"), maybe("stream"), nb::sig(measure_signature("image_area", "").c_str()),
             "The number of pixels of each image, as int64.");
}

}  // namespace pixloom::python
