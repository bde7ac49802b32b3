// The operators on boxes and contours.

#include <cvcuda/OpMinAreaRect.h>
#include <cvcuda/OpNonMaximumSuppression.h>

#include <pixloom/detection.hpp>

#include "cvcuda/call.hpp"

using namespace pixloom;
using namespace pixloom::compat;

namespace {

// Without the 1 that may follow [N,K].
Tensor without_one(const Tensor& tensor, int rank) {
  return tensor.rank() == rank + 1 && tensor.shape()[2] == 1 ? tensor.select(2, 0) : tensor;
}

}  // namespace

NVCVStatus cvcudaNonMaximumSuppressionCreate(NVCVOperatorHandle* handle) {
  return create(handle, "NonMaximumSuppression");
}
CVCUDA_SUBMIT(NonMaximumSuppressionSubmit, NVCVTensorHandle in, NVCVTensorHandle out,
              NVCVTensorHandle scores, float scoreThreshold, float iouThreshold) {
  return submit("NonMaximumSuppression", handle, stream, [&](Call& call) {
    require(iouThreshold > 0 && iouThreshold <= 1, "iouThreshold is ", iouThreshold,
            " but must be above 0 and at most 1");
    const Tensor boxes = without_one(call.parameter(in, "in", DType::int16), 3);
    require(boxes.rank() == 3 && boxes.shape()[2] == 4, "in has the shape ", boxes.shape(),
            " but must be [N,K,4], or [N,K] of 4S16");
    dominant_boxes(
        boxes, without_one(call.parameter(scores, "scores", DType::float32), 2),
        {.box_format = BoxFormat::xywh, .iou = iouThreshold, .min_score = scoreThreshold},
        {.out = without_one(call.parameter(out, "out", DType::uint8), 2), .stream = call.stream});
  });
}

NVCVStatus cvcudaMinAreaRectCreate(NVCVOperatorHandle* handle, int maxContourNum) {
  return create_checked(handle, "MinAreaRect", 0, [&] {
    require(maxContourNum >= 0, "the largest number of contours ", maxContourNum, " is negative");
    return maxContourNum;
  });
}
CVCUDA_SUBMIT(MinAreaRectSubmit, NVCVTensorHandle in, NVCVTensorHandle out,
              NVCVTensorHandle numPointsInContour, int totalContours) {
  return submit("MinAreaRect", handle, stream, [&](Call& call) {
    require(totalContours >= 0 && totalContours <= call.settings<int>(), "totalContours is ",
            totalContours, " but the operator was made for 0 to ", call.settings<int>());
    const Tensor points = call.parameter(in, "in");
    const DType dtype = points.dtype();
    require(dtype == DType::uint16 || dtype == DType::int16 || dtype == DType::int32 ||
                dtype == DType::float32,
            "in is ", name_of(dtype), " but must be U16, S16, S32 or F32");
    const Tensor counts = call.parameter(numPointsInContour, "numPointsInContour", DType::int32);
    const Tensor corners = call.parameter(out, "out", DType::float32);
    require(points.rank() == 3 && points.shape()[0] >= totalContours && points.shape()[2] == 2,
            "in has the shape ", points.shape(), " but must be [K,P,2] with a K of ", totalContours,
            " or more");
    require(counts.size() >= totalContours, "numPointsInContour has the shape ", counts.shape(),
            " but must hold ", totalContours);
    require(corners.rank() == 2 && corners.shape()[0] >= totalContours && corners.shape()[1] == 8,
            "out has the shape ", corners.shape(), " but must be [K,8] with a K of ", totalContours,
            " or more");
    if (totalContours == 0) return;
    const auto used = [&](const Tensor& all) { return all.slice(0, 0, totalContours); };
    min_area_rect(used(points), {.count = used(counts.reshape({-1}))},
                  {.out = std::vector{Tensor(), used(corners).reshape({totalContours, 4, 2})},
                   .stream = call.stream});
  });
}
