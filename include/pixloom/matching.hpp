#pragma once

#include <pixloom/batch.hpp>

// From the features of two images to the transform between them. These are no steps of a pipeline.
//
// An input is one set, or a batch of N sets. A single set beside a batch goes with each of its
// sets. A count says how many of a set's rows are in use: it is one integer or (N), may be on a
// GPU, and is clamped to the rows that there are. Both back ends give the same bits.

namespace pixloom {

/// How far two descriptors are apart.
enum class PIXLOOM_API Norm : std::uint8_t {
  hamming,  ///< the number of bits that differ
  l1,
  l2,  ///< with the root
};

struct MatchDescriptors {
  Norm norm = Norm::l2;
  /// How many of its nearest rows of `train` each query gets, from 1 to 64.
  std::int64_t k = 1;
  /// Keeps a match only if the query is also the nearest to its partner. Needs a `k` of 1.
  bool cross_check = false;
  /// Lowe's test: keeps a match only if there is a second nearest, and the distance is less than
  /// `ratio` times that one's. Above 0 and at most 1. Needs a `k` of 1.
  std::optional<double> ratio{};
  Tensor query_count{};
  Tensor train_count{};
  /// The rows M of the result, by default Q * k. Matches that do not fit are dropped.
  std::optional<std::int64_t> max_count{};
};

/// Ordered by query, then by distance, then by row of `train`.
struct Matches {
  /// ([N,] M, 2) int32: a row of `query` and a row of `train`. From `count` on, -1.
  Tensor pairs;
  /// ([N,] M) float32. NaN counts as infinity. From `count` on, 0.
  Tensor distances;
  /// ([N]) int32.
  Tensor count;
};

/// Compares each row of `query`, ([N,] Q, D), with each of `train`, ([N,] T, D), as cv::BFMatcher
/// does. They are uint8, uint32 or float32.
PIXLOOM_API Matches match_descriptors(const Tensor& query, const Tensor& train,
                                      const MatchDescriptors& how = {}, const Run& run = {});

enum class PIXLOOM_API HomographyMethod : std::uint8_t {
  ransac,         ///< fits the largest group of points that agree
  least_squares,  ///< fits all points
};

struct FindHomography {
  /// ([N,] M, 2) integers: which row of `source` goes with which of `target`, as in `Matches`.
  /// Pairs that name no row are left out. By default equal rows go together.
  Tensor pairs{};
  /// Of `pairs` if they are given, else of the points.
  Tensor count{};
  HomographyMethod method = HomographyMethod::ransac;
  /// An inlier lands less than this far from its target.
  double threshold = 3;
  /// RANSAC draws at most this many samples, and stops once it is `confidence` sure to have drawn
  /// one without outliers.
  std::int64_t iterations = 2000;
  double confidence = 0.995;
  /// Picks the samples, together with the call's seed.
  std::int64_t seed = 0;
  /// Of the matrix: float64 or float32.
  DType dtype = DType::float64;
};

/// Where the points determine no invertible homography, all three are 0.
struct Homography {
  /// ([N,] 3, 3), from source to target. Its last element is 1, unless that is too close to 0.
  Tensor matrix;
  /// ([N,] M) uint8: 1 for each pair that `matrix` fits, or with `least_squares` that was used.
  Tensor inliers;
  /// ([N]) int32: how many those are.
  Tensor count;
};

/// The homography with the least squared distance between the mapped points of `source` and those
/// of `target`. Each is ([N,] P, 2) with x and y, of any dtype, and is rounded to float32. Points
/// that are not finite are left out.
PIXLOOM_API Homography find_homography(const Tensor& source, const Tensor& target,
                                       const FindHomography& how = {}, const Run& run = {});

}  // namespace pixloom
