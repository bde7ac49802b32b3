#include <pixloom/detection.hpp>

#include "call.hpp"

namespace pixloom::python {
namespace {

using nb::handle;

// A call of suppression, with its arguments read.
struct BoxCall : Call {
  BoxCall(const char* op, handle given_boxes, handle given_scores, handle box_format, handle iou,
          handle classes, handle count, handle min_score, handle max_count,
          const CallArguments& rest)
      : Call(op, rest),
        scores(read_tensor("scores", given_scores)),
        how{.box_format = read_as<std::optional<BoxFormat>>({op, "box_format", box_format}),
            .iou = read_as<double>({op, "iou", iou}),
            .classes = maybe_tensor("classes", classes),
            .count = maybe_tensor("count", count),
            .min_score = read_as<std::optional<double>>({op, "min_score", min_score}),
            .max_count = read_as<std::optional<std::int64_t>>({op, "max_count", max_count})} {
    boxes = read_tensor("boxes", given_boxes);
  }

  Tensor scores;
  Nms how;
};

nb::object run_nms(handle boxes, handle scores, handle box_format, handle iou, handle classes,
                   handle min_score, handle max_count, handle out, handle device, handle stream) {
  BoxCall call("nms", boxes, scores, box_format, iou, classes, {}, min_score, max_count,
               {.out = out, .device = device, .stream = stream});
  return call.deliver(
      call.perform([&] { return nms(call.boxes, call.scores, call.how, call.run); }));
}

nb::object run_nms_padded(handle boxes, handle scores, handle box_format, handle iou,
                          handle classes, handle count, handle min_score, handle max_count,
                          handle out, handle device, handle stream) {
  BoxCall call("nms_padded", boxes, scores, box_format, iou, classes, count, min_score, max_count,
               {.out = out, .device = device, .stream = stream});
  const KeptBoxes kept =
      call.perform([&] { return nms_padded(call.boxes, call.scores, call.how, call.run); });
  return call.deliver("KeptBoxes", {kept.indices, kept.count});
}

nb::object run_dominant_boxes(handle boxes, handle scores, handle box_format, handle iou,
                              handle classes, handle count, handle min_score, handle out,
                              handle device, handle stream) {
  BoxCall call("dominant_boxes", boxes, scores, box_format, iou, classes, count, min_score, {},
               {.out = out, .device = device, .stream = stream});
  return call.deliver(
      call.perform([&] { return dominant_boxes(call.boxes, call.scores, call.how, call.run); }));
}

nb::object run_min_area_rect(handle points, handle count, handle offsets, handle out, handle device,
                             handle stream) {
  Call call("min_area_rect", {.out = out, .device = device, .stream = stream});
  const Tensor all = call.read_tensor("points", points);
  const MinAreaRect how{call.maybe_tensor("count", count), call.maybe_tensor("offsets", offsets)};
  const RotatedRects found = call.perform([&] { return min_area_rect(all, how, call.run); });
  return call.deliver("RotatedRects", {found.rects, found.corners});
}

nb::object run_find_contours(handle images, handle mode, handle simplify, handle device,
                             handle stream) {
  const char* op = "find_contours";
  const FindContours how{read_as<ContourMode>({op, "mode", mode}),
                         read_as<bool>({op, "simplify", simplify})};
  Call call(op, {.images = images, .device = device, .stream = stream});
  const Contours found = call.perform([&] { return find_contours(call.images, how, call.run); });
  return call.deliver("Contours", {found.points, found.offsets, found.hierarchy, found.image});
}

std::string signature(const std::string& start, const char* result) {
  return "def " + start + ", " + run_parameters + ") -> " + result;
}

void bind_suppression(nb::module_& module) {
  const std::string first =
      "(boxes: Array | Sequence[object], scores: Array | Sequence[object], *, box_format: str, "
      "iou: float = 0.5, classes: Array | Sequence[object] | None = None, ";
  const std::string count = "count: Array | Sequence[int] | int | None = None, ";
  const std::string limits = "min_score: float | None = None, max_count: int | None = None, ";
  module.def(
      "nms", &run_nms, any("boxes"), any("scores"), nb::kw_only(), any("box_format"),
      any("iou") = 0.5, maybe("classes"), maybe("min_score"), maybe("max_count"), maybe("out"),
      maybe("device"), maybe("stream"),
      nb::sig(signature("nms" + first + limits + "out: Array | None = None", "Tensor").c_str()),
      "Greedy non-maximum suppression: the int64 indices of the boxes kept, best first.\n\n"
      "Equal to torchvision's. It waits for the GPU to learn their number; `nms_padded` "
      "does not.\n\n"
      "boxes, scores: (K, 4) and (K).\n"
      "box_format: xywh or xyxy.\n"
      "iou: a box is dropped if its overlap with a kept one is more than this.\n"
      "classes: (K). Only boxes of one class compete.\n"
      "min_score: boxes with less, or with NaN, are left out.\n"
      "out: as long as the least of K and `max_count`. The result is its start.");
  module.def("nms_padded", &run_nms_padded, any("boxes"), any("scores"), nb::kw_only(),
             any("box_format"), any("iou") = 0.5, maybe("classes"), maybe("count"),
             maybe("min_score"), maybe("max_count"), maybe("out"), maybe("device"), maybe("stream"),
             nb::sig(signature("nms_padded" + first + count + limits +
                                   "out: Sequence[Array | None] | None = None",
                               "pixloom.KeptBoxes")
                         .c_str()),
             "`nms` of one list (K, 4) or of a batch (N, K, 4), without waiting for the GPU.\n\n"
             "Each list gets `max_count` indices, or else K, padded with -1, and their count.\n\n"
             "count: (N). Only so many boxes of each list count.");
  module.def(
      "dominant_boxes", &run_dominant_boxes, any("boxes"), any("scores"), nb::kw_only(),
      any("box_format"), any("iou") = 0.5, maybe("classes"), maybe("count"), maybe("min_score"),
      maybe("out"), maybe("device"), maybe("stream"),
      nb::sig(signature("dominant_boxes" + first + count +
                            "min_score: float | None = None, out: Array | None = None",
                        "Tensor")
                  .c_str()),
      "Suppression that is not greedy: a uint8 mask of the scores' shape.\n\n"
      "A box gets 0 if it overlaps any with a higher score, or with the same score and a larger\n"
      "area, even one that gets 0 itself. The arguments are those of `nms_padded`.");
}

}  // namespace

void bind_detection(nb::module_& module) {
  bind_suppression(module);
  module.def("min_area_rect", &run_min_area_rect, any("points"), nb::kw_only(), maybe("count"),
             maybe("offsets"), maybe("out"), maybe("device"), maybe("stream"),
             nb::sig(signature("min_area_rect(points: Array | Sequence[object], *, "
                               "count: Array | Sequence[int] | int | None = None, "
                               "offsets: Array | Sequence[int] | None = None, "
                               "out: Sequence[Array | None] | None = None",
                               "pixloom.RotatedRects")
                         .c_str()),
             "The rotated rectangle of least area around each set of points.\n\n"
             "points: x, y of one set (P, 2), or of N sets (N, P, 2).\n"
             "count: (N). Only so many points of each set count.\n"
             "offsets: (N + 1). Cuts (P, 2) into N sets, as those of `find_contours` do.");
  module.def(
      "find_contours", &run_find_contours, any("images"), nb::kw_only(), any("mode") = "tree",
      any("simplify") = true, maybe("device"), maybe("stream"),
      nb::sig(signature("find_contours(images: Array | Sequence[Array], *, mode: str = 'tree', "
                        "simplify: bool = True",
                        "pixloom.Contours")
                  .c_str()),
      "The borders of what is not zero in uint8 images of one channel, as cv2.findContours.\n\n"
      "It runs on the CPU only: images on a GPU are downloaded.\n\n"
      "mode: external, list, ccomp or tree.\n"
      "simplify: keeps only the ends of straight runs.");
}

}  // namespace pixloom::python
