// The checks and shapes of suppression and of the least rectangle.

#include <pixloom/detection.hpp>

#include "core/check.hpp"
#include "ops/detection/boxes.hpp"
#include "ops/detection/hull.hpp"

namespace pixloom {

using core::require;
using ops::elements;
using std::int64_t;
using namespace ops::detection;

void ops::detection::check_sizes(const char* op, const char* name, const Tensor& numbers,
                                 int64_t count, int64_t most, bool rising) {
  require(numbers.rank() <= 1 && numbers.size() == count, op, ": ", name, " has the shape ",
          numbers.shape(), " but must be (", count, ")");
  if (count == 0) return;
  require(!pixel::is_float(numbers.dtype()), op, ": ", name, " is ", numbers.dtype(),
          " but must be integers");
  if (!numbers.device().is_cpu()) return;
  const Strided all{.data = static_cast<const std::uint8_t*>(numbers.data()),
                    .strides = {numbers.rank() == 0 ? 0 : numbers.strides()[0]},
                    .dtype = numbers.dtype()};
  double least = 0;
  for (int i = 0; i < count; ++i) {
    const auto value = all.get<double>(i);
    require(value >= least && value <= static_cast<double>(most), op, ": ", name, "[", i, "] is ",
            value, " but must be between ", least, " and ", most);
    if (rising) least = value;
  }
}

namespace {

// Indices and their doubles then fit 32 bits.
constexpr int64_t max_items = int64_t{1} << 29;

// One call of suppression, with its arguments checked.
class Suppression {
 public:
  Suppression(const char* op, const Tensor& boxes, const Tensor& scores, const Nms& how)
      : op_(op), boxes_(boxes), scores_(scores), how_(how) {
    require(boxes && scores, op, ": ", boxes ? "scores" : "boxes", " is missing");
    require(how.box_format.has_value(), op, ": box_format is required: xywh or xyxy");
    name_of(*how.box_format);  // throws for a number that is no format
    require(how.iou >= 0 && how.iou <= 1, op, ": iou is ", how.iou, " but must be between 0 and 1");
    require(!std::isnan(how.min_score.value_or(0)), op, ": min_score is nan but must be a number");
    const int64_t most = how.max_count.value_or(0);
    require(most >= 0 && most <= max_boxes, op, ": max_count is ", most,
            " but must be between 0 and ", max_boxes);
    shape = boxes.shape() == Dims{0} ? Dims{0, 4} : boxes.shape();
    require((shape.size() == 2 || shape.size() == 3) && shape.back() == 4, op,
            ": boxes has the shape ", shape, " but must be (K, 4) or (N, K, 4)");
    shape.pop_back();
    for (const auto& [name, tensor] : {std::pair("scores", &scores), {"classes", &how.classes}}) {
      if (!*tensor) continue;
      require(tensor->shape() == shape, op, ": ", name, " has the shape ", tensor->shape(),
              " but must be ", shape, ", one for each box");
    }
    require(length() <= max_boxes, op, ": a list has ", length(), " boxes, but at most ", max_boxes,
            " are allowed");
    require(count() <= max_items / std::max<int64_t>({length(), most, 1}), op, ": there are ",
            count(), " lists of ", std::max(length(), most), " boxes, but at most ", max_items,
            " boxes are allowed in all");
    if (how.count) check_sizes(op, "count", how.count, count(), length());
  }

  bool has_n() const { return shape.size() == 2; }
  int64_t count() const { return has_n() ? shape[0] : 1; }
  int64_t length() const { return shape.back(); }

  // With `waits`, the caller will read the count.
  KeptBoxes greedy(int64_t width, bool waits, const Run& run) const {
    ops::Analysis call(op_, run, {boxes_, scores_, how_.classes, how_.count}, count(), 2);
    require(!waits || !call.work().queue().capturing, op_,
            ": a CUDA graph cannot capture it, since it reads the count back; use nms_padded");
    Dims dims(shape.begin(), shape.end() - 1);
    const Dims count_dims = dims;
    dims.push_back(width);
    const Tensor indices = call.result("indices", dims, DType::int64);
    const Tensor counts = call.result("count", count_dims, DType::int32);
    const Kept kept{elements<int64_t>(indices), elements<std::int32_t>(counts),
                    static_cast<int>(width)};
    if (count() > 0) {
      const BoxLists lists = bring(call);
      call.launching([&] {
        if (!call.on_gpu()) return suppress_on_cpu(lists, kept);
        if constexpr (ops::with_cuda) suppress_on_gpu(lists, kept, call);
      });
    }
    const std::vector<Tensor> results = call.finish();
    return {results[0], results[1]};
  }

  Tensor dominant(const Run& run) const {
    ops::Analysis call(op_, run, {boxes_, scores_, how_.classes, how_.count}, count(), 1);
    const Tensor mask = call.result("the mask", shape, DType::uint8);
    if (mask.size() > 0) {
      const BoxLists lists = bring(call);
      call.launching([&] {
        if (!call.on_gpu()) return dominate_on_cpu(lists, elements<std::uint8_t>(mask));
        if constexpr (ops::with_cuda) dominate_on_gpu(lists, elements<std::uint8_t>(mask), call);
      });
    }
    return call.finish()[0];
  }

  // That of the scores.
  Dims shape;

 private:
  BoxLists bring(ops::Analysis& call) const {
    return {.boxes = strided(call, boxes_, has_n()),
            .scores = strided(call, scores_, has_n()),
            .classes = strided(call, how_.classes, has_n()),
            .counts = strided(call, how_.count, true),
            .count = static_cast<int>(count()),
            .length = static_cast<int>(length()),
            .xywh = how_.box_format == BoxFormat::xywh,
            .has_min = how_.min_score.has_value(),
            .min_score = how_.min_score.value_or(0),
            .narrow_min_score = static_cast<float>(how_.min_score.value_or(0)),
            .iou = how_.iou};
  }

  const char* op_;
  const Tensor& boxes_;
  const Tensor& scores_;
  const Nms& how_;
};

}  // namespace

Tensor nms(const Tensor& boxes, const Tensor& scores, const Nms& how, const Run& run) {
  const Suppression all("nms", boxes, scores, how);
  require(!all.has_n(), "nms: boxes has the shape ", boxes.shape(),
          " but must be (K, 4); nms_padded takes a batch");
  require(run.out.items().size() <= 1, "nms: out has ", run.out.items().size(),
          " tensors, but there is one result");
  const KeptBoxes kept =
      all.greedy(std::min(all.length(), how.max_count.value_or(max_boxes)), true, run);
  const Tensor count = kept.count.to(Device::cpu(), run.stream);
  return kept.indices.slice(0, 0, *static_cast<const std::int32_t*>(count.data()));
}

KeptBoxes nms_padded(const Tensor& boxes, const Tensor& scores, const Nms& how, const Run& run) {
  const Suppression all("nms_padded", boxes, scores, how);
  return all.greedy(how.max_count.value_or(all.length()), false, run);
}

Tensor dominant_boxes(const Tensor& boxes, const Tensor& scores, const Nms& how, const Run& run) {
  require(!how.max_count, "dominant_boxes: max_count is given, but only nms takes one");
  return Suppression("dominant_boxes", boxes, scores, how).dominant(run);
}

RotatedRects min_area_rect(const Tensor& points, const MinAreaRect& how, const Run& run) {
  const char* op = "min_area_rect";
  require(static_cast<bool>(points), op, ": points is missing");
  const Dims shape = points.shape() == Dims{0} ? Dims{0, 2} : points.shape();
  const bool has_n = shape.size() == 3;
  require((shape.size() == 2 || has_n) && shape.back() == 2, op, ": points has the shape ", shape,
          " but must be (P, 2) or (N, P, 2)");
  const int64_t length = shape.end()[-2];
  int64_t count = has_n ? shape[0] : 1;
  require(length != 1 || count <= 1 || how.count, op, ": points has the shape ", shape,
          ", which is a batch of single points; reshape OpenCV's (P, 1, 2) to (P, 2)");
  if (how.offsets) {
    require(!how.count, op, ": both count and offsets are given, but only one is allowed");
    require(!has_n, op, ": points has the shape ", shape, " but with offsets must be (P, 2)");
    count = std::max<int64_t>(how.offsets.size() - 1, 0);
  }
  require(std::max({count, length, points.size() / 2}) <= max_items, op, ": there are ",
          points.size() / 2, " points in ", count, " sets, but at most ", max_items,
          " of each are allowed");
  if (how.offsets) check_sizes(op, "offsets", how.offsets, count + 1, length, true);
  if (how.count) check_sizes(op, "count", how.count, count, length);

  ops::Analysis call(op, run, {points, how.count, how.offsets}, count, 2);
  const bool is_batch = has_n || how.offsets;
  const Tensor rects = call.result("rects", is_batch ? Dims{count, 5} : Dims{5}, DType::float32);
  const Tensor corners =
      call.result("corners", is_batch ? Dims{count, 4, 2} : Dims{4, 2}, DType::float32);
  if (count > 0) {
    const PointSets sets{.points = strided(call, points, has_n),
                         .counts = strided(call, how.count, true),
                         .offsets = strided(call, how.offsets, true),
                         .count = static_cast<int>(count),
                         .length = static_cast<int>(length),
                         .rects = elements<float>(rects),
                         .corners = elements<float>(corners)};
    call.launching([&] {
      if (!call.on_gpu()) return fit_rects_on_cpu(sets);
      if constexpr (ops::with_cuda) fit_rects_on_gpu(sets, call);
    });
  }
  const std::vector<Tensor> results = call.finish();
  return {results[0], results[1]};
}

}  // namespace pixloom
