#pragma once

#include <array>

#include "cuda/copies.cuh"
#include "cuda/together.cuh"
#include "fused/cuda/tile.cuh"

// The rows of a pass without a sampler on their way through shared memory. A segment is a tile's
// row of one plane, or of all if they interleave. Each lane works out the addresses of one segment,
// and the warp then asks that lane, which costs far less than working them out for each row.

namespace pixloom::fused::gpu {

/// One side's segments.
struct Segments {
  /// In a row. A tile has at most 32 on each side.
  int count;
  /// The bytes of a pixel in one, and from one to the next in shared memory.
  int pixel;
  int pitch;

  /// `slot / count`, without a division.
  __device__ __forceinline__ int row_of(unsigned slot) const {
    return static_cast<int>(count == 3 ? slot / 3 : slot >> count / 2);
  }
};

/// A team is the lanes that share a row. A warp takes several rows of a narrow tile at once.
struct Teams {
  constexpr explicit Teams(int lanes)
      : size(lanes),
        shift(lanes == 32   ? 5
              : lanes == 16 ? 4
                            : 3),
        count(32 >> shift) {}

  /// The lanes of each, 8, 16 or 32, and their logarithm.
  int size;
  int shift;
  /// In a warp. A tile's height is a multiple of it.
  int count;

  /// The lane's team, and its place in it.
  __device__ __forceinline__ int own() const { return own_lane() >> shift; }
  __device__ __forceinline__ int member() const { return threadIdx.x & (size - 1); }
};

template <class Byte>
__device__ __forceinline__ Byte* pointer_of_lane(Byte* own, int lane) {
  return reinterpret_cast<Byte*>(
      __shfl_sync(whole_warp, reinterpret_cast<std::uintptr_t>(own), lane));
}

template <int N>
using Words = std::array<unsigned, N>;

/// `N` words from any place in shared memory. It reads up to 16 bytes more.
template <int N>
__device__ __forceinline__ Words<N> words_at(const std::uint8_t* memory, int at) {
  Words<N + 4> words;
  if constexpr (N % 4 == 0) {
    // Lanes that lie whole chunks apart would meet in the same banks with single words.
    const auto* chunks = reinterpret_cast<const uint4*>(memory + (at & ~15));
    const auto read = [&](int i) {
      const uint4 chunk = chunks[i / 4];
      words[i] = chunk.x, words[i + 1] = chunk.y, words[i + 2] = chunk.z, words[i + 3] = chunk.w;
    };
#pragma unroll
    for (int i = 0; i < N; i += 4) read(i);
    if ((at & 15) != 0) {
      read(N);
#pragma unroll
      for (int i = 0; i < N + 2; ++i) words[i] = (at & 8) != 0 ? words[i + 2] : words[i];
#pragma unroll
      for (int i = 0; i < N + 1; ++i) words[i] = (at & 4) != 0 ? words[i + 1] : words[i];
#pragma unroll
      for (int i = 0; i < N; ++i) words[i] = __funnelshift_r(words[i], words[i + 1], at * 8);
    }
  } else {
    const auto* whole = reinterpret_cast<const unsigned*>(memory + (at & ~3));
#pragma unroll
    for (int i = 0; i < N; ++i) words[i] = __funnelshift_r(whole[i], whole[i + 1], at * 8);
  }
  Words<N> result;
#pragma unroll
  for (int i = 0; i < N; ++i) result[i] = words[i];
  return result;
}

/// Makes `word(0)` and so on the lane's `N` words of a segment.
template <int N, class Word>
__device__ __forceinline__ void put_words(std::uint8_t* segment, int member, const Word& word) {
  auto* to = reinterpret_cast<unsigned*>(segment) + N * member;
#pragma unroll
  for (int i = 0; i < N; i += N % 4 == 0 ? 4 : 1) {
    if constexpr (N % 4 == 0) {
      *reinterpret_cast<uint4*>(to + i) = {word(i), word(i + 1), word(i + 2), word(i + 3)};
    } else {
      to[i] = word(i);
    }
  }
}

/// The source of a warp's tile. Its pixels stay in the source's order, and keep their alignment.
class Input {
 public:
  /// Copies the tile to `memory`, with its border.
  __device__ __forceinline__ Input(const Pass& pass, const Batch& batch, const Tile& tile,
                                   const Segments& in, const Teams& teams, std::uint8_t* memory) {
    const Job& job = tile.job;
    const Window place = job.x.place;
    const Window view = job.x.view;
    const Window down = job.y.place;
    const int width = batch.tile_width;
    mirrors = place.step != view.step;
    shown_begin = max(place.begin - tile.x, 0);
    shown_end = min(min(place.begin + place.count, job.x.size) - tile.x, width);
    const int lowest = view.inner(place.inner(tile.x)) - (mirrors ? width - 1 : 0);

    const int y = tile.y + in.row_of(own_lane());
    const int index = own_lane() - in.row_of(own_lane()) * in.count;
    const bool is_chroma = pass.is_yuv && index > 0;
    const int row =
        y < tile.y_end && down.holds(y) ? job.y.view.shown(pass.border, down.inner(y)) : -1;
    const Plane plane = job.source.planes[index];
    const std::uint8_t* top =
        is_chroma ? pixel::min(plane.data, job.source.planes[2].data) : plane.data;
    const std::uint8_t* own = top + tile.image * batch.source_step +
                              (is_chroma ? row >> 1 : row) * plane.row + lowest * in.pixel;
    start_ = own_lane() * in.pitch + static_cast<int>(low_bits(own) % 16);
    shown_ = __ballot_sync(whole_warp, row >= 0);
    const int slots = (tile.y_end - tile.y) * in.count;
    fills =
        shown_begin > 0 || shown_end < min(job.x.size - tile.x, width) || __popc(shown_) < slots;

    // The shown pixels that lie in the view. The others are its border.
    const int near_end = place.step > 0 ? view.begin : view.begin + view.count - 1;
    const int view_begin = place.begin + place.step * (near_end - place.first) - tile.x;
    const int begin = max(shown_begin, view_begin);
    const int end = min(shown_end, view_begin + view.count);
    if (begin < end) {
      // Two pixels share their chroma. The luma of one that is not shown need not exist.
      const int pair = is_chroma ? 1 : 0;
      const int low = ((mirrors ? width - end : begin) & ~pair) * in.pixel;
      const int high = (((mirrors ? width - begin : end) + pair) & ~pair) * in.pixel;
      const int skew = start_ & 15;
      const int first = (low + skew) & ~15;
      const std::uint8_t* own_from = own - skew + first;
      const int own_to = start_ - skew + first;
      const int own_count = row >= 0 ? high + skew - first : 0;
#pragma unroll 1
      for (int done = 0; done < slots; done += teams.count) {
        const int slot = done + teams.own();
        const std::uint8_t* from = pointer_of_lane(own_from, slot);
        std::uint8_t* to = memory + __shfl_sync(whole_warp, own_to, slot);
        const int count = __shfl_sync(whole_warp, own_count, slot);
#pragma unroll 1
        for (unsigned at = 16 * teams.member(); static_cast<int>(at) < count;
             at += 16 * teams.size) {
          copy_to(copy_target(to + at), from + at);
        }
      }
      finish_copies();
      __syncwarp();
    }

    // The border, a pixel for each lane.
    const int inside = max(end - begin, 0);
#pragma unroll 1
    for (int first = shown_begin; first < shown_end - inside; first += teams.size) {
      const int p = first + teams.member() + (first + teams.member() < begin ? 0 : inside);
      const int column = view.shown(pass.border, place.inner(tile.x + p)) - lowest;
#pragma unroll 1
      for (int done = 0; done < slots; done += teams.count) {
        const int slot = done + teams.own();
        const std::uint8_t* from = pointer_of_lane(own, slot) + column * in.pixel;
        std::uint8_t* to = memory + start(slot) + (mirrors ? width - 1 - p : p) * in.pixel;
        if (!shows(slot) || p >= shown_end) continue;
#pragma unroll 1
        for (int byte = 0; byte < in.pixel; ++byte) to[byte] = __ldg(from + byte);
      }
    }
    __syncwarp();
  }

  /// Where pixel 0 of a segment is in `memory`. The whole warp must ask.
  __device__ __forceinline__ int start(int slot) const {
    return __shfl_sync(whole_warp, start_, slot);
  }

  /// False if the segment's row is fill, or past the tile's end.
  __device__ __forceinline__ bool shows(int slot) const { return (shown_ >> slot & 1) != 0; }

  /// Whether the target has the pixels in the other order.
  bool mirrors;
  /// Whether any pixel is fill, and the columns that are not.
  bool fills;
  int shown_begin;
  int shown_end;

 private:
  int start_;
  unsigned shown_;
};

/// What bytes become on their way out: 256 elements for each channel.
struct Tables {
  const std::uint8_t* memory;
  /// Those that take turns in a segment.
  int first;
  int channels;

  /// The element for `byte`, which is at `index` in its segment.
  template <class Element>
  __device__ __forceinline__ Element element(unsigned byte, unsigned index) const {
    const unsigned channel = channels == 3 ? index % 3 : first | (index & (channels - 1));
    return reinterpret_cast<const Element*>(memory)[channel * 256 + byte];
  }

  /// The 16 bytes that `words` become, which start there. The channels repeat after `Period`.
  template <class Element, int Period>
  __device__ __forceinline__ uint4 chunk(const Words<4 / sizeof(Element)>& words,
                                         unsigned index) const {
    constexpr unsigned size = sizeof(Element);
    Words<4> result{};
#pragma unroll
    for (int k = 0; k < 16 / size; ++k) {
      const unsigned place = index + k % Period;
      const unsigned channel = Period == 3 ? place % 3 : first | (place & (channels - 1));
      const unsigned at = __dp4a(words[k / 4], size << k % 4 * 8, channel * 256 * size);
      result[k * size / 4] += unsigned{*reinterpret_cast<const Element*>(memory + at)}
                              << k * size % 4 * 8;
    }
    return {result[0], result[1], result[2], result[3]};
  }
};

/// The team stores the `count` bytes at `from` in `memory`: as they are, or with `LooksUp` as their
/// elements in `tables`.
template <class Element, bool LooksUp>
__device__ __forceinline__ void emit(const Teams& teams, const std::uint8_t* memory, int from,
                                     int count, std::uint8_t* address, const Tables& tables) {
  if (!LooksUp && (low_bits(address) | from | count) % 16 == 0) {
#pragma unroll 1
    for (int at = 16 * teams.member(); at < count; at += 16 * teams.size) {
      __stwb(reinterpret_cast<uint4*>(address + at),
             *reinterpret_cast<const uint4*>(memory + from + at));
    }
    return;
  }
  constexpr int size = sizeof(Element);
  constexpr int at_once = 16 / size;
  auto* to = reinterpret_cast<Element*>(address);
  const int head = min(static_cast<int>(-low_bits(to) % 16 / size), count);
  const int end = head + ((count - head) & -at_once);
#pragma unroll 1
  for (int at = head + at_once * teams.member(); at < end; at += at_once * teams.size) {
    const auto words = words_at<at_once / 4>(memory, from + at);
    if constexpr (LooksUp) {
      __stwb(reinterpret_cast<uint4*>(to + at), tables.channels == 3
                                                    ? tables.chunk<Element, 3>(words, at)
                                                    : tables.chunk<Element, 4>(words, at));
    } else {
      __stwb(reinterpret_cast<uint4*>(to + at), {words[0], words[1], words[2], words[3]});
    }
  }
  // The elements on either side of the whole chunks.
#pragma unroll 1
  for (int i = teams.member(); i < count - (end - head); i += teams.size) {
    const int at = i < head ? i : i + end - head;
    const std::uint8_t byte = memory[from + at];
    __stwb(to + at, LooksUp ? tables.element<Element>(byte, at) : Element{byte});
  }
}

}  // namespace pixloom::fused::gpu
