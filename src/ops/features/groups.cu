// Cuts a call of SIFT into groups of images that use the same memory on the GPU in turn.

#include "cuda/runtime.hpp"
#include "ops/features/jobs.cuh"

namespace pixloom::ops::features {
namespace {

using pixel::max;
using std::int64_t;

// What an image needs. Photographs have a spot for every few thousand floats.
int capacity_of(const Pyramid& pyramid) { return pyramid.floats() / 512 + 64; }
int words_of(const Pyramid& pyramid) { return pyramid.floats() / 32 + 2; }

struct Needs {
  int64_t images = 0;
  int64_t floats = 0;
  // The count and the marks.
  int64_t words = 0;
  int64_t keys = 0;

  void add(const Pyramid& pyramid) {
    images += 1;
    floats += pyramid.floats();
    words += words_of(pyramid);
    keys += capacity_of(pyramid);
  }
};

}  // namespace

void search_on_gpu(const Search& search, Context& context) {
  const int max_count = search.rules.max_count;
  if (max_count == 0) {
    return set_bytes(search.results.count, 0, std::ssize(search.pyramids) * 4, context.stream());
  }
  const int64_t max_images = pixel::min((1 << 20) / max_count, 4096);
  std::vector<Needs> groups(1);
  Needs most;
  for (const Pyramid& pyramid : search.pyramids) {
    const Needs& open = groups.back();
    if (open.images == max_images ||
        (open.images > 0 && open.floats + pyramid.floats() > float_budget)) {
      groups.emplace_back();
    }
    Needs& own = groups.back();
    own.add(pyramid);
    most = {max(most.images, own.images), max(most.floats, own.floats), max(most.words, own.words),
            max(most.keys, own.keys)};
  }

  float* const floats = context.allocate<float>(most.floats);
  int* const words = context.allocate<int>(most.words);
  Key* const keys = context.allocate<Key>(most.keys);
  const int64_t slots = most.images * max_count;
  const Shortlist list{context.allocate<int>(most.images), context.allocate<Key>(slots),
                       context.allocate<int>(slots), context.allocate<Oriented>(slots),
                       context.allocate<int>(slots)};

  std::vector<Job> jobs;
  for (const Needs& group : groups) {
    for (Needs used; used.images < group.images; used.add(jobs.back().pyramid)) {
      Pyramid pyramid = search.pyramids[jobs.size()];
      pyramid.data = floats + used.floats;
      jobs.push_back({pyramid, reinterpret_cast<unsigned*>(words + used.words + 1),
                      words + used.words, keys + used.keys, capacity_of(pyramid)});
    }
  }
  const std::span<const Job> on_host(jobs);
  const Job* const shared = context.share(on_host);

  int64_t first = 0;
  for (const Needs& needs : groups) {
    const Group group{on_host.subspan(first, needs.images), shared + first, first,
                      context.stream()};
    set_bytes(words, 0, needs.words * 4, group.stream);
    find_spots(search, group);
    describe_spots(search, group, list);
    first += needs.images;
  }
}

}  // namespace pixloom::ops::features
