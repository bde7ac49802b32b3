// The functions that take channels apart and put them together.

#include <pixloom/color.hpp>

#include "call.hpp"

namespace pixloom::python {
namespace {

using nb::handle;

std::vector<Tensor> read_arrays(Call& call, const Argument& list) {
  if (!list.is_list()) list.must_be("a list");
  std::vector<Tensor> tensors;
  for (const handle image : list.items("a list")) {
    tensors.push_back(call.read_array({list.op, "an image", image}));
  }
  return tensors;
}

nb::list split(handle images, handle out, handle device, handle stream) {
  const Argument given{"split_channels", "images", images};
  Call call(given.op, {.out = out, .device = device, .stream = stream});
  if (!given.is_list()) {
    const Tensor tensor = call.read_array({given.op, "the image", images});
    return call.deliver_each(call.perform([&] { return split_channels(tensor, call.run); }));
  }
  const std::vector<Tensor> list = read_arrays(call, given);
  nb::list channels;
  for (const Batch& one : call.perform([&] { return split_channels(list, call.run); })) {
    channels.append(call.deliver_each(one.list()));
  }
  return channels;
}

nb::object merge(handle parts, handle out, handle device, handle stream) {
  const Argument given{"merge_channels", "parts", parts};
  Call call(given.op, {.out = out, .device = device, .stream = stream});
  if (!given.is_list() || nb::len(parts) == 0 || !given.with(given.items("a list")[0]).is_list()) {
    const std::vector<Tensor> tensors = read_arrays(call, given);
    return call.deliver(call.perform([&] { return merge_channels(tensors, call.run); }));
  }
  std::vector<Batch> lists;
  for (const handle part : given.items("a list")) {
    lists.emplace_back(read_arrays(call, {given.op, "a part", part}));
  }
  const Batch merged = call.perform([&] { return merge_channels(lists, call.run); });
  if (call.run.out && !call.run.out.is_list()) return call.deliver(merged.tensor());
  return call.deliver_each(merged.list());
}

}  // namespace

// The first form of each takes every call. The second tells type checkers what lists give.
void bind_channels(nb::module_& module) {
  const auto add = [&](const char* name, auto function, const char* input, const char* type,
                       const char* out, const char* result, const char* summary) {
    const std::string text = std::string("def ") + name + "(" + input + ": " + type +
                             ", *, out: " + out + " = None, " + run_parameters + ") -> " + result;
    module.def(name, function, any(input), nb::kw_only(), maybe("out"), maybe("device"),
               maybe("stream"), nb::sig(text.c_str()), summary);
  };
  add("split_channels", &split, "images", "Array", "Sequence[Array] | None", "list[Tensor]",
      "Each channel as a packed HW or NHW tensor. `out` has a tensor for each.");
  add("split_channels", &split, "images", "Sequence[Array]", "None", "list[list[Tensor]]",
      "For a list of images, a list for each channel.");
  add("merge_channels", &merge, "parts", "Sequence[Array]", "Array | None", "Tensor",
      "The channels of `parts`, 4 at most, one after the other in an HWC or NHWC tensor.");
  add("merge_channels", &merge, "parts", "Sequence[Sequence[Array]]",
      "Array | Sequence[Array] | None", "Tensor | list[Tensor]",
      "For lists, image `i` of the result is made of image `i` of each.");
}

}  // namespace pixloom::python
