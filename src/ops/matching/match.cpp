#include "core/check.hpp"
#include "core/names.hpp"
#include "ops/matching/batching.hpp"
#include "ops/matching/search.hpp"

namespace pixloom {

PIXLOOM_NAMES(Norm, "norm", "hamming", "l1", "l2");

namespace {

using core::require;
using namespace ops::matching;

constexpr const char* match_op = "match_descriptors";

void check_descriptors(const Tensor& query, const Tensor& train, Norm norm) {
  const DType dtype = query.dtype();
  const int64_t length = query.shape().back();
  require(dtype == DType::uint8 || dtype == DType::uint32 || dtype == DType::float32, match_op,
          ": query is ", dtype, " but must be uint8, uint32 or float32");
  require(train.dtype() == dtype && train.shape().back() == length, match_op,
          ": the descriptors of train are ", train.shape().back(), " of ", train.dtype(),
          " but those of query are ", length, " of ", dtype);
  require(norm <= Norm::l2, match_op, ": norm is ", static_cast<int>(norm),
          " but must be hamming, l1 or l2");
  require(norm != Norm::hamming || dtype != DType::float32, match_op,
          ": the descriptors are float32, but hamming needs uint8 or uint32");
  // Sums of squares of bytes must fit 31 bits.
  const int64_t longest = dtype == DType::uint8 ? 1 << 15 : 1 << 18;
  require(length >= 1 && length <= longest, match_op, ": a descriptor has ", length,
          " elements of ", dtype, " but must have 1 to ", longest);
}

void check_options(const MatchDescriptors& how, int queries) {
  require(how.k >= 1 && how.k <= max_neighbors, match_op, ": k is ", how.k,
          " but must be from 1 to ", max_neighbors);
  require(how.k == 1 || (!how.cross_check && !how.ratio), match_op, ": k is ", how.k,
          " but must be 1 with ", how.cross_check ? "cross_check" : "ratio");
  const double ratio = how.ratio.value_or(1);
  require(ratio > 0 && ratio <= 1, match_op, ": ratio is ", ratio,
          " but must be above 0 and at most 1");
  const int64_t most = how.max_count.value_or(0);
  const int64_t room = std::max<int64_t>(max_rows, queries * how.k);
  require(most >= 0 && most <= room, match_op, ": max_count is ", most, " but must be from 0 to ",
          room);
}

}  // namespace

Matches match_descriptors(const Tensor& query, const Tensor& train, const MatchDescriptors& how,
                          const Run& run) {
  Batching batching(match_op);
  const int queries = batching.add("query", query, "Q, D");
  batching.add("train", train, "T, D");
  batching.check_count("query_count", how.query_count);
  batching.check_count("train_count", how.train_count);
  check_descriptors(query, train, how.norm);
  check_options(how, queries);
  const int64_t capacity = how.max_count.value_or(queries * how.k);

  ops::Analysis call(match_op, run, {query, train, how.query_count, how.train_count},
                     batching.sets(), 3);
  const Tensor pairs = call.result("pairs", batching.batched({capacity, 2}), DType::int32);
  const Tensor distances = call.result("distances", batching.batched({capacity}), DType::float32);
  const Tensor count = call.result("count", batching.batched({}), DType::int32);
  if (batching.sets() > 0) {
    const Search search{.query = batching.bring(call, query, how.query_count),
                        .train = batching.bring(call, train, how.train_count),
                        .sets = batching.sets(),
                        .norm = how.norm,
                        .k = static_cast<int>(how.k),
                        .cross_check = how.cross_check,
                        .ratio = how.ratio.value_or(0),
                        .capacity = static_cast<int>(capacity),
                        .pairs = ops::elements<int>(pairs),
                        .distances = ops::elements<float>(distances),
                        .count = ops::elements<int>(count)};
    if (!call.on_gpu()) {
      search_on_cpu(search);
    } else if constexpr (ops::with_cuda) {
      call.launching([&] { search_on_gpu(search, call); });
    }
  }
  const std::vector<Tensor> results = call.finish();
  return {results[0], results[1], results[2]};
}

}  // namespace pixloom
