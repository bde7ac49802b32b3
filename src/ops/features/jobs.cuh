#pragma once

#include <span>

#include "cuda/together.cuh"
#include "ops/features/search.hpp"

namespace pixloom::ops::features {

using namespace cuda;

/// An image on the GPU, and its spots in any order.
struct Job {
  Pyramid pyramid;
  /// A bit for each place, set if it has a spot.
  unsigned* marks;
  /// The number of spots, and their keys. Those beyond the capacity are only marked.
  int* count;
  Key* keys;
  int capacity;
};

/// Images that are searched together, one for each `blockIdx.y`.
struct Group {
  std::span<const Job> on_host;
  const Job* jobs;
  /// The first one's place among the call's images.
  std::int64_t first;
  cudaStream_t stream;

  dim3 grid(int blocks) const {
    return {static_cast<unsigned>(blocks), static_cast<unsigned>(on_host.size())};
  }
};

/// Builds the pyramids and notes their spots. The marks and counts must be zero.
void find_spots(const Search& search, const Group& group);

/// Scratch memory: `max_count` entries for each image of a group, and one of `count`.
struct Shortlist {
  int* count;
  Key* keys;
  /// The strongest first.
  int* places;
  Oriented* spots;
  /// For each keypoint: its spot times `max_angles`, plus which angle it has.
  int* owners;
};

/// Turns the strongest spots into the results.
void describe_spots(const Search& search, const Group& group, const Shortlist& list);

}  // namespace pixloom::ops::features
