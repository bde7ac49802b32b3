#pragma once

#include "ops/detection/rivals.cuh"

// How a block finds the next best boxes of a list without sorting all of it.

namespace pixloom::ops::detection {

// The boxes that suppression takes at a time.
constexpr int chunk = max_threads;

// Up to this length a block finds the next chunk itself, by passes over the scores. A detector
// seldom needs a second chunk, so most boxes are never sorted.
constexpr int max_selected_length = 1 << 15;
// A key is a rank and an index, in five digits.
constexpr int digit_bits = 10;
constexpr int index_bits = 18;
constexpr uint64_t key_end = uint64_t{1} << (32 + index_bits);
static_assert(1 << digit_bits == chunk);

class Selection {
 public:
  __device__ Selection(const BoxLists& lists, int list)
      : lists_(lists), list_(list), length_(lists.length_of(list)) {}

  // The index of the thread's box in the next chunk, or -1.
  __device__ int next() {
    __shared__ uint64_t keys[chunk];
    if (from_ > 0 && left_ == 0) return -1;
    uint64_t end = key_end;
    if (left_ <= chunk) left_ = gather(keys, end);
    int found = left_;
    if (left_ > chunk) {  // then the block has the full size
      end = end_of_chunk();
      found = gather(keys, end);
    }
    left_ -= found;
    from_ = end;
    const uint64_t key = sorted(keys, found);
    return key == key_end ? -1 : static_cast<int>(key % (1 << index_bits));
  }

 private:
  template <class Visit>
  __device__ void each_key(uint64_t from, uint64_t end, const Visit& visit) const {
    for (int i = own_thread(); i < length_; i += block_threads()) {
      const uint64_t rank = lists_.rank(list_, i);
      const uint64_t key = rank << index_bits | i;
      if (rank != no_rank && key >= from && key < end) visit(key);
    }
  }

  // Counts the keys that are left below `end`, and stores those that fit.
  __device__ int gather(uint64_t* keys, uint64_t end) const {
    __shared__ int found;
    __syncthreads();
    if (own_thread() == 0) found = 0;
    __syncthreads();
    each_key(from_, end, [&](uint64_t key) {
      const int place = atomicAdd(&found, 1);
      if (place < chunk) keys[place] = key;
    });
    __syncthreads();
    return found;
  }

  // A key below which half a chunk to a whole one is left, found digit by digit.
  __device__ uint64_t end_of_chunk() const {
    __shared__ int tallies[chunk];
    uint64_t end = 0;
    for (int taken = 0, shift = 4 * digit_bits; taken < chunk / 2 && shift >= 0;
         shift -= digit_bits) {
      tallies[own_thread()] = 0;
      __syncthreads();
      each_key(pixel::max(from_, end), end + (uint64_t{chunk} << shift),
               [&](uint64_t key) { atomicAdd(&tallies[(key >> shift) % chunk], 1); });
      __syncthreads();
      const int own = tallies[own_thread()];
      const int before = taken + block_sums(own).before;
      tallies[own_thread()] = before;
      const int digit = pixel::min(__syncthreads_count(before + own <= chunk), chunk - 1);
      taken = tallies[digit];
      end += static_cast<uint64_t>(digit) << shift;
      __syncthreads();
    }
    return end;
  }

  // The thread's key after a bitonic sort.
  __device__ static uint64_t sorted(uint64_t* keys, int count) {
    const int thread = own_thread();
    uint64_t key = thread < count ? keys[thread] : key_end;
    for (int size = 2; size < 2 * count; size *= 2) {
      for (int step = size / 2; step > 0; step /= 2) {
        uint64_t other = 0;
        if (step < warp_size) {
          other = __shfl_xor_sync(whole_warp, key, step);
        } else {
          keys[thread] = key;
          __syncthreads();
          other = keys[thread ^ step];
          __syncthreads();
        }
        const bool takes_less = ((thread & size) == 0) == ((thread & step) == 0);
        if ((other < key) == takes_less) key = other;
      }
    }
    return key;
  }

  const BoxLists& lists_;
  int list_;
  int length_;
  // The least key that was in no chunk yet.
  uint64_t from_ = 0;
  // How many there are from there on, once they are counted.
  int left_ = 0;
};

}  // namespace pixloom::ops::detection
