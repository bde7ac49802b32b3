// The operators on sets of descriptors and of points.

#include <cvcuda/OpFindHomography.h>
#include <cvcuda/OpPairwiseMatcher.h>

#include <pixloom/matching.hpp>

#include "cvcuda/call.hpp"

using namespace pixloom;
using namespace pixloom::compat;

namespace {

// Without the last dimensions of 1 that clients may add.
Tensor with_rank(Tensor tensor, const char* name, int rank) {
  while (tensor.rank() > rank && tensor.shape().back() == 1) tensor = tensor.select(-1, 0);
  require(tensor.rank() == rank, name, " has the shape ", tensor.shape(), " but must have ", rank,
          " dimensions");
  return tensor;
}

Tensor needed(Call& call, NVCVTensorHandle handle, const char* name, DType dtype, int rank) {
  return with_rank(call.parameter(handle, name, dtype), name, rank);
}

Tensor optional(Call& call, NVCVTensorHandle handle, const char* name, DType dtype, int rank) {
  return handle == nullptr ? Tensor() : needed(call, handle, name, dtype, rank);
}

// Each with three dimensions.
std::vector<Tensor> tensors_of(const Call& call, const Entry& batch, const char* name) {
  auto& object = static_cast<TensorBatchObject&>(*batch.object);
  const std::scoped_lock lock(object.mutex);
  std::vector<Tensor> all;
  all.reserve(object.items.size());
  for (const auto& item : object.items) {
    require(item->problem.empty(), name, " cannot be used: ", item->problem);
    require(item->element.exact && item->element.dtype == DType::float32, name, " is ",
            nvcv::DataType(item->data.dtype), " but must be F32");
    if (item->native.memory() == Memory::pinned) call.stream.synchronize();
    all.push_back(with_rank(item->native, name, 3));
  }
  return all;
}

Norm norm_of(NVCVNormType type) {
  require(type == NVCV_NORM_HAMMING || type == NVCV_NORM_L1 || type == NVCV_NORM_L2, "the norm is ",
          static_cast<int>(type), " but must be HAMMING, L1 or L2");
  return type == NVCV_NORM_HAMMING ? Norm::hamming : type == NVCV_NORM_L1 ? Norm::l1 : Norm::l2;
}

// Checks all before it fits any.
void fit_all(const std::vector<Tensor>& src, const std::vector<Tensor>& dst,
             const std::vector<Tensor>& models, const Stream& stream) {
  require(src.size() == dst.size() && src.size() == models.size(), "src, dst and models have ",
          src.size(), ", ", dst.size(), " and ", models.size(), " tensors but must have as many");
  for (std::size_t i = 0; i < src.size(); ++i) {
    const Dims& shape = src[i].shape();
    require(shape[1] >= 4 && shape[2] == 2, "src has the shape ", shape,
            " but must be [N,P,2] with a P of at least 4");
    require(dst[i].shape() == shape, "dst has the shape ", dst[i].shape(), " but src has ", shape);
    require(models[i].shape() == Dims{shape[0], 3, 3}, "models has the shape ", models[i].shape(),
            " but must be [", shape[0], ",3,3]");
  }
  for (std::size_t i = 0; i < src.size(); ++i) {
    find_homography(src[i], dst[i],
                    {.method = HomographyMethod::least_squares, .dtype = DType::float32},
                    {.out = models[i], .stream = stream});
  }
}

}  // namespace

NVCVStatus cvcudaPairwiseMatcherCreate(NVCVOperatorHandle* handle,
                                       NVCVPairwiseMatcherType algoChoice) {
  return create_checked(handle, "PairwiseMatcher", 0, [&] {
    require(algoChoice == NVCV_BRUTE_FORCE, "the algorithm is ", static_cast<int>(algoChoice),
            " but must be NVCV_BRUTE_FORCE");
    return algoChoice;
  });
}
CVCUDA_SUBMIT(PairwiseMatcherSubmit, NVCVTensorHandle set1, NVCVTensorHandle set2,
              NVCVTensorHandle numSet1, NVCVTensorHandle numSet2, NVCVTensorHandle matches,
              NVCVTensorHandle numMatches, NVCVTensorHandle distances, bool crossCheck,
              int matchesPerPoint, NVCVNormType normType) {
  return submit("PairwiseMatcher", handle, stream, [&](Call& call) {
    require(!crossCheck || numMatches != nullptr, "crossCheck needs numMatches");
    const std::vector<Tensor> out{needed(call, matches, "matches", DType::int32, 3),
                                  optional(call, distances, "distances", DType::float32, 2),
                                  optional(call, numMatches, "numMatches", DType::int32, 1)};
    const Tensor query = with_rank(call.parameter(set1, "set1"), "set1", 3);
    match_descriptors(query, needed(call, set2, "set2", query.dtype(), 3),
                      {.norm = norm_of(normType),
                       .k = matchesPerPoint,
                       .cross_check = crossCheck,
                       .query_count = optional(call, numSet1, "numSet1", DType::int32, 1),
                       .train_count = optional(call, numSet2, "numSet2", DType::int32, 1),
                       .max_count = out[0].shape()[1]},
                      {.out = out, .stream = call.stream});
  });
}

NVCVStatus cvcudaFindHomographyCreate(NVCVOperatorHandle* handle, int batchSize, int numPoints) {
  return create_checked(handle, "FindHomography", batchSize, [&] {
    require(numPoints >= 0, "the number of points ", numPoints, " is negative");
    return numPoints;
  });
}
CVCUDA_SUBMIT(FindHomographySubmit, NVCVTensorHandle src, NVCVTensorHandle dst,
              NVCVTensorHandle models) {
  return submit("FindHomography", handle, stream, [&](Call& call) {
    fit_all({needed(call, src, "src", DType::float32, 3)},
            {needed(call, dst, "dst", DType::float32, 3)},
            {needed(call, models, "models", DType::float32, 3)}, call.stream);
  });
}
CVCUDA_SUBMIT(FindHomographyVarShapeSubmit, NVCVTensorBatchHandle src, NVCVTensorBatchHandle dst,
              NVCVTensorBatchHandle models) {
  return submit("FindHomography", handle, stream, [&](Call& call) {
    const Entry batches[] = {find_named(src, Kind::tensor_batch, "src"),
                             find_named(dst, Kind::tensor_batch, "dst"),
                             find_named(models, Kind::tensor_batch, "models")};
    fit_all(tensors_of(call, batches[0], "src"), tensors_of(call, batches[1], "dst"),
            tensors_of(call, batches[2], "models"), call.stream);
  });
}
