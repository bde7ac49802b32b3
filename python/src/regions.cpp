#include <pixloom/regions.hpp>

#include "call.hpp"

namespace pixloom::python {
namespace {

using nb::handle;

constexpr const char* op = "connected_components";

// An array stays a Tensor until the call has waited for it.
struct LateNumbers {
  LateNumbers(Call& call, const char* name, handle value) {
    if (PyLong_Check(value.ptr()) || PyFloat_Check(value.ptr())) {
      one = read_as<double>({op, name, value});
    } else {
      each = call.maybe_tensor(name, value);
    }
  }
  Numbers get() const { return each ? Numbers(each) : Numbers(one); }

  std::optional<double> one;
  Tensor each;
};

nb::object run_components(handle images, handle connectivity, handle by_value, handle background,
                          handle low, handle high, handle min_area, handle keep, handle max_count,
                          handle sequential, handle background_label, handle count_removed,
                          handle out, handle device, handle stream) {
  Call call(op, {images, {}, out, device, stream});
  ConnectedComponents how{.connectivity = read_as<std::int64_t>({op, "connectivity", connectivity}),
                          .by_value = read_as<bool>({op, "by_value", by_value}),
                          .keep = call.maybe_images("keep", keep),
                          .max_count = read_as<std::int64_t>({op, "max_count", max_count}),
                          .sequential = read_as<bool>({op, "sequential", sequential}),
                          .count_removed = read_as<bool>({op, "count_removed", count_removed})};
  const std::pair<Numbers*, LateNumbers> numbers[] = {
      {&how.background, {call, "background", background}},
      {&how.low, {call, "low", low}},
      {&how.high, {call, "high", high}},
      {&how.min_area, {call, "min_area", min_area}},
      {&how.background_label, {call, "background_label", background_label}}};
  const Components<Batch> found = call.perform([&] {
    for (const auto& [member, given] : numbers) *member = given.get();
    return detail::connected_components(call.images, how, call.run);
  });
  const nb::list labels = call.deliver_each(found.labels.list());
  const std::size_t next = labels.size();
  return nb::module_::import_("pixloom").attr("Components")(
      call.images.is_list() ? nb::object(labels) : nb::object(labels[0]),
      call.deliver(found.count, next), call.deliver(found.stats, next + 1),
      call.deliver(found.centroids, next + 2));
}

}  // namespace

void bind_regions(nb::module_& module) {
  const std::string signature =
      std::string(
          "def connected_components(images: Array | Sequence[Array], *, connectivity: int = 8, "
          "by_value: bool = False, background: Numbers | None = 0, low: Numbers | None = None, "
          "high: Numbers | None = None, min_area: Numbers | None = None, "
          "keep: Array | Sequence[Array] | None = None, max_count: int = 0, "
          "sequential: bool = True, background_label: Numbers = 0, count_removed: bool = False, "
          "out: Array | Sequence[Array | None] | None = None, ") +
      run_parameters + ") -> pixloom.Components";
  module.def(
      op, &run_components, any("images"), nb::kw_only(), any("connectivity") = 8,
      any("by_value") = false, any("background") = 0, maybe("low"), maybe("high"),
      maybe("min_area"), maybe("keep"), any("max_count") = 0, any("sequential") = true,
      any("background_label") = 0, any("count_removed") = false, maybe("out"), maybe("device"),
      maybe("stream"), nb::sig(signature.c_str()),
      "Labels the connected regions of integer images, in raster order of their first pixels.\n\n"
      "connectivity: 4 or 8; or 6 for a volume (D, H, W) or a batch of them.\n"
      "by_value: neighbours join only if they are equal. Then `background` may be None.\n"
      "low, high: values in this range count as 1, and the others as 0.\n"
      "min_area: smaller regions become background, unless they touch the mask `keep`.\n"
      "max_count: the rows of `stats` and `centroids`, which are None without it.\n"
      "sequential: if False, a label is the index of its region's first pixel.\n"
      "background_label: what the background gets, and no region does.\n"
      "count_removed: removed regions keep their numbers, and their rows in `stats`.");
}

}  // namespace pixloom::python
