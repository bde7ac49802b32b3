#include <pixloom/matching.hpp>

#include "call.hpp"

namespace pixloom::python {
namespace {

using nb::handle;

nb::object run_match(handle query, handle train, handle norm, handle k, handle cross_check,
                     handle ratio, handle query_count, handle train_count, handle max_count,
                     handle out, handle device, handle stream) {
  const char* op = "match_descriptors";
  Call call(op, {.out = out, .device = device, .stream = stream});
  const Tensor queries = call.read_tensor("query", query);
  const Tensor trains = call.read_tensor("train", train);
  const MatchDescriptors how{
      .norm = read_as<Norm>({op, "norm", norm}),
      .k = read_as<std::int64_t>({op, "k", k}),
      .cross_check = read_as<bool>({op, "cross_check", cross_check}),
      .ratio = read_as<std::optional<double>>({op, "ratio", ratio}),
      .query_count = call.maybe_tensor("query_count", query_count),
      .train_count = call.maybe_tensor("train_count", train_count),
      .max_count = read_as<std::optional<std::int64_t>>({op, "max_count", max_count})};
  const Matches found =
      call.perform([&] { return match_descriptors(queries, trains, how, call.run); });
  return call.deliver("Matches", {found.pairs, found.distances, found.count});
}

// An empty list has neither columns nor a type of its own.
Tensor or_no_rows(const Tensor& tensor) {
  return tensor && tensor.shape() == Dims{0} ? Tensor::empty({0, 2}, DType::int32) : tensor;
}

nb::object run_homography(handle source, handle target, handle pairs, handle count, handle method,
                          handle threshold, handle iterations, handle confidence, handle seed,
                          handle dtype, handle out, handle device, handle stream) {
  const char* op = "find_homography";
  Call call(op, {.out = out, .device = device, .stream = stream});
  const Tensor sources = or_no_rows(call.read_tensor("source", source));
  const Tensor targets = or_no_rows(call.read_tensor("target", target));
  const FindHomography how{.pairs = or_no_rows(call.maybe_tensor("pairs", pairs)),
                           .count = call.maybe_tensor("count", count),
                           .method = read_as<HomographyMethod>({op, "method", method}),
                           .threshold = read_as<double>({op, "threshold", threshold}),
                           .iterations = read_as<std::int64_t>({op, "iterations", iterations}),
                           .confidence = read_as<double>({op, "confidence", confidence}),
                           .seed = read_as<std::int64_t>({op, "seed", seed}),
                           .dtype = read_as<DType>({op, "dtype", dtype})};
  const Homography found =
      call.perform([&] { return find_homography(sources, targets, how, call.run); });
  return call.deliver("Homography", {found.matrix, found.inliers, found.count});
}

}  // namespace

void bind_matching(nb::module_& module) {
  const std::string rest =
      std::string("out: Sequence[Array | None] | None = None, ") + run_parameters + ") -> pixloom.";
  const std::string match =
      "def match_descriptors(query: Array, train: Array, *, norm: str = 'l2', k: int = 1, "
      "cross_check: bool = False, ratio: float | None = None, query_count: Numbers | None = None, "
      "train_count: Numbers | None = None, max_count: int | None = None, " +
      rest + "Matches";
  module.def(
      "match_descriptors", &run_match, any("query"), any("train"), nb::kw_only(),
      any("norm") = "l2", any("k") = 1, any("cross_check") = false, maybe("ratio"),
      maybe("query_count"), maybe("train_count"), maybe("max_count"), maybe("out"), maybe("device"),
      maybe("stream"), nb::sig(match.c_str()),
      "Finds the `k` nearest rows of `train` for each row of `query`, as cv2.BFMatcher does.\n\n"
      "query, train: ([N,] Q, D) and ([N,] T, D), of uint8, uint32 or float32.\n"
      "norm: hamming, l1 or l2.\n"
      "k: from 1 to 64.\n"
      "cross_check: keeps a match only if the query is also the nearest to its partner.\n"
      "ratio: keeps a match only if it is nearer than `ratio` times the second nearest.\n"
      "query_count, train_count: the rows in use, one number or (N). They may be on a GPU.\n"
      "max_count: the rows of the result, by default Q * k.");

  const std::string homography =
      "def find_homography(source: Coordinates, target: Coordinates, *, "
      "pairs: Coordinates | None = None, count: Numbers | None = None, method: str = 'ransac', "
      "threshold: float = 3.0, iterations: int = 2000, confidence: float = 0.995, seed: int = 0, "
      "dtype: DTypeLike = 'float64', " +
      rest + "Homography";
  module.def(
      "find_homography", &run_homography, any("source"), any("target"), nb::kw_only(),
      maybe("pairs"), maybe("count"), any("method") = "ransac", any("threshold") = 3.0,
      any("iterations") = 2000, any("confidence") = 0.995, any("seed") = 0,
      any("dtype") = "float64", maybe("out"), maybe("device"), maybe("stream"),
      nb::sig(homography.c_str()),
      "Fits the homography that maps the points of `source` to those of `target`.\n\n"
      "Where they determine none, the matrix, the inliers and their count are all 0.\n\n"
      "source, target: ([N,] P, 2), with x and y.\n"
      "pairs: ([N,] M, 2), the rows that go together, as `match_descriptors` gives them.\n"
      "count: the pairs in use, or else the points: one number or (N). It may be on a GPU.\n"
      "method: ransac, or least_squares to fit all points.\n"
      "threshold: an inlier lands less than this far from its target.\n"
      "iterations, confidence: RANSAC draws at most that many samples, and stops once it is\n"
      "    that sure to have drawn one without outliers.\n"
      "dtype: of the matrix, float64 or float32.");
}

}  // namespace pixloom::python
