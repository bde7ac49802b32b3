// Histograms and extremes.

#include <cvcuda/OpHistogram.h>
#include <cvcuda/OpHistogramEq.h>
#include <cvcuda/OpMinMaxLoc.h>

#include <pixloom/statistics.hpp>
#include <pixloom/values.hpp>

#include "cvcuda/call.hpp"

using namespace pixloom;
using namespace pixloom::compat;

namespace {

// An output as (N, `each`), where -1 stands for any number. Only a single image may lack its N.
Tensor rows_of(Call& call, NVCVTensorHandle handle, const char* name, DType dtype,
               std::int64_t count, std::int64_t each) {
  const Tensor all = call.parameter(handle, name, dtype);
  require((all.shape()[0] == count || count == 1) && (each < 0 || all.size() == count * each), name,
          " has the shape ", all.shape(), " but must have a row ",
          each < 0 ? "" : "of " + std::to_string(each) + " ", "for each of ", count, " images");
  return all;
}

// Both hold as many values, and `from` is packed.
void convert(const Call& call, const Tensor& from, const Tensor& to, std::int64_t count) {
  const Pipeline cast = call.plan([](DType dtype) { return Pipeline{}.cast(dtype); }, to.dtype());
  call.execute(cast, from.reshape({count, -1}, "HW"), to.with_color({}).reshape({count, -1}, "HW"));
}

struct Handles {
  NVCVTensorHandle values;
  NVCVTensorHandle locations;
  NVCVTensorHandle counts;
};

// The outputs of one extreme. They are empty if it is not wanted.
struct Side {
  Side(Call& call, const Pictures& in, const Handles& given, std::array<const char*, 3> names) {
    if (given.values == nullptr && given.locations == nullptr && given.counts == nullptr) return;
    DType dtype = in.element.dtype;
    if (in.type.dataKind() == nvcv::DataKind::UNSIGNED) dtype = DType::uint32;
    if (in.type.dataKind() == nvcv::DataKind::SIGNED) dtype = DType::int32;
    values = rows_of(call, given.values, names[0], dtype, in.count, 1);
    locations = rows_of(call, given.locations, names[1], DType::int32, in.count, -1);
    counts = rows_of(call, given.counts, names[2], DType::int32, in.count, 1);
    require(locations.shape().back() == 2 && locations.rank() > 1, names[1], " has the shape ",
            locations.shape(), " but must be [N,M] 2S32 or [N,M,2] S32");
    capacity = locations.size() / in.count / 2;
    locations = locations.reshape({in.count, capacity, 2});
  }

  void fill(const Call& call, const Tensor& value, const Tensor& location,
            const Tensor& count) const {
    if (!values) return;
    const std::int64_t images = locations.shape()[0];
    convert(call, value, values, images);
    convert(call, count, counts, images);
    copy(location.reshape({images, -1, 2}).slice(1, 0, capacity), locations, call.stream);
  }

  Tensor values;
  Tensor locations;
  Tensor counts;
  std::int64_t capacity = 0;
};

NVCVStatus find_extremes(NVCVOperatorHandle handle, cudaStream_t stream, Operand::Handle images,
                         const Handles& of_min, const Handles& of_max) {
  return submit("MinMaxLoc", handle, stream, [&](Call& call) {
    const Pictures& in = call.side(images, "in");
    if (in.count == 0) return;
    require(in.channels == 1 && in.element.exact && in.element.dtype != DType::int64, "in has ",
            in.channels, " channels of ", in.type,
            " but must have 1 of a float, or of an integer of up to 32 bits");
    const Side least(call, in, of_min, {"minVal", "minLoc", "numMin"});
    const Side most(call, in, of_max, {"maxVal", "maxLoc", "numMax"});
    require(least.values || most.values,
            "the outputs of the minimum, those of the maximum, or both must be given");
    const Extremes found = min_max(in.images, {.capacity = std::max(least.capacity, most.capacity)},
                                   {.stream = call.stream});
    least.fill(call, found.min, found.min_location, found.min_count);
    most.fill(call, found.max, found.max_location, found.max_count);
  });
}

NVCVStatus equalize_all(NVCVOperatorHandle handle, cudaStream_t stream, Operand::Handle in,
                        Operand::Handle out) {
  return submit("HistogramEq", handle, stream, in, out, {},
                [](Call& call) { call.run([] { return Pipeline{}.equalize(); }); });
}

}  // namespace

NVCVStatus cvcudaHistogramCreate(NVCVOperatorHandle* handle) { return create(handle, "Histogram"); }
CVCUDA_SUBMIT(HistogramSubmit, NVCVTensorHandle in, NVCVTensorHandle mask,
              NVCVTensorHandle histogram) {
  return submit("Histogram", handle, stream, [&](Call& call) {
    const Images masks = mask != nullptr ? call.side(mask, "mask").images : Images();
    const Pictures& images = call.side(in, "in");
    if (images.count == 0) return;
    require(images.type == nvcv::TYPE_U8 && images.channels == 1, "in has ", images.channels,
            " channels of ", images.type, " but must have 1 of U8");
    const Tensor out = rows_of(call, histogram, "histogram", DType::int32, images.count, 256);
    const Tensor counts =
        pixloom::histogram(images.images, {.mask = masks}, {.stream = call.stream});
    convert(call, counts, out, images.count);
  });
}

NVCVStatus cvcudaHistogramEqCreate(NVCVOperatorHandle* handle, uint32_t maxBatchSize) {
  return create(handle, "HistogramEq", maxBatchSize);
}
CVCUDA_SUBMIT(HistogramEqSubmit, NVCVTensorHandle in, NVCVTensorHandle out) {
  return equalize_all(handle, stream, in, out);
}
CVCUDA_SUBMIT(HistogramEqVarShapeSubmit, NVCVImageBatchHandle in, NVCVImageBatchHandle out) {
  return equalize_all(handle, stream, in, out);
}

NVCVStatus cvcudaMinMaxLocCreate(NVCVOperatorHandle* handle) { return create(handle, "MinMaxLoc"); }
CVCUDA_SUBMIT(MinMaxLocSubmit, NVCVTensorHandle in, NVCVTensorHandle minVal,
              NVCVTensorHandle minLoc, NVCVTensorHandle numMin, NVCVTensorHandle maxVal,
              NVCVTensorHandle maxLoc, NVCVTensorHandle numMax) {
  return find_extremes(handle, stream, in, {minVal, minLoc, numMin}, {maxVal, maxLoc, numMax});
}
CVCUDA_SUBMIT(MinMaxLocVarShapeSubmit, NVCVImageBatchHandle in, NVCVTensorHandle minVal,
              NVCVTensorHandle minLoc, NVCVTensorHandle numMin, NVCVTensorHandle maxVal,
              NVCVTensorHandle maxLoc, NVCVTensorHandle numMax) {
  return find_extremes(handle, stream, in, {minVal, minLoc, numMin}, {maxVal, maxLoc, numMax});
}
