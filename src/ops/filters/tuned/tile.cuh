#pragma once

#include "core/strided.hpp"
#include "cuda/copies.cuh"
#include "ops/filters/tuned/kernels.hpp"
#include "pixel/border.hpp"

// The tuned filters see a row as bytes, whose neighbours lie `channels` apart, so that one kernel
// serves any number of channels. A block first brings its tile into shared memory, aligned and with
// the border filled in; the arithmetic then has no edges.

namespace pixloom::ops::tuned {

using namespace cuda;

/// How a launch cuts its tasks into tiles.
struct Tiling {
  /// Each tile gives `bytes` by `rows` of the result.
  Tiling(const Window& window, int tile_bytes, int tile_rows)
      : tasks(window.tasks),
        channels(window.channels),
        border(window.border),
        fill(window.fill),
        size(window.element_size),
        bytes(tile_bytes),
        rows(tile_rows),
        reach(window.width / 2 * channels),
        halo(window.height / 2),
        lead(static_cast<int>(core::round_up(reach, 16))),
        chunks((bytes + 2 * lead) / 16),
        pitch(16 * chunks),
        across(static_cast<int>(core::ceil_div(std::int64_t{tasks.most.width} * channels, bytes))) {
  }

  /// Launches `kernel(*this, arguments...)`, with room for `spare_rows` more rows that it may read.
  template <class Kernel, class... Arguments>
  bool launch(Kernel kernel, int threads, int spare_rows, cudaStream_t stream,
              const Arguments&... arguments) const {
    const int shared = pitch * (rows + 2 * halo + spare_rows) + 16;
    const std::int64_t tiles = across * core::ceil_div(tasks.most.height, rows);
    if (shared > shared_limit - 4096 || tiles > INT32_MAX || chunks > threads) return false;
    kernel<<<grid_of(tiles, tasks.count), threads, shared, stream>>>(*this, arguments...);
    return true;
  }

  TaskList tasks;
  int channels;
  Border border;
  pixel::Channels<std::uint32_t> fill;
  int size;
  int bytes;
  int rows;
  /// The bytes beside, and the rows above and below, that a result depends on.
  int reach;
  int halo;
  /// In shared memory: the bytes in front of the tile's own, the 16-byte chunks of a row, and the
  /// bytes from row to row.
  int lead;
  int chunks;
  int pitch;
  int across;
};

/// The block's tile.
class Tile {
 public:
  __device__ __forceinline__ explicit Tile(const Tiling& tiling)
      : task(tiling.tasks[min(grid_image(), tiling.tasks.count - 1)]),
        row_bytes(task.source.width * tiling.channels),
        x(blockIdx.x % tiling.across * tiling.bytes),
        y(blockIdx.x / tiling.across * tiling.rows),
        rows(min(tiling.rows, task.source.height - y)),
        exists(grid_image() < tiling.tasks.count && x < row_bytes && rows > 0),
        tiling_(tiling) {}

  Task task;
  int row_bytes;
  /// The first byte and row of the result, and how many rows the image has from there.
  int x;
  int y;
  int rows;
  /// False for the tiles that a smaller image does not have.
  bool exists;

  /// Row 0 is `halo` above the first of the result, and byte 0 is `lead` in front.
  template <class T = std::uint8_t>
  __device__ __forceinline__ T* at(int row, int byte) const {
    extern __shared__ uint4 memory[];
    return reinterpret_cast<T*>(reinterpret_cast<std::uint8_t*>(memory) + row * tiling_.pitch +
                                byte);
  }

  /// The whole block fills the tile, and waits for it.
  __device__ __forceinline__ void load() const {
    const int origin = x - tiling_.lead;
    const int all_rows = rows + 2 * tiling_.halo;
    const int whole_end = row_bytes & ~15;
    const int step = blockDim.x / tiling_.chunks;
    const int first_row = threadIdx.x / tiling_.chunks;
    const int byte = (threadIdx.x - first_row * tiling_.chunks) * 16;
    if (first_row < step && origin + byte >= 0 && origin + byte < whole_end) {
      if (!has_whole_words(task.source)) {
        load_shifted(first_row, step, all_rows, byte, origin + byte);
      } else {
        for (int row = first_row; row < all_rows; row += step) {
          const int from = source_row(row);
          if (from >= 0)
            copy_words_to(copy_target(at(row, byte)), task.source.line(from) + origin + byte);
        }
      }
    }
    // What whole chunks of the image do not cover: left, right, and a constant above and below.
    const int begin = x - tiling_.reach;
    const int end = min(x + tiling_.bytes, row_bytes) + tiling_.reach;
    const int top = tiling_.halo - y;
    const int bottom = top + task.source.height;
    const bool has_constant = tiling_.border == Border::constant && (top > 0 || bottom < all_rows);
    const int parts = has_constant ? 4 : begin < 0 || end > whole_end ? 2 : 0;
#pragma unroll 1
    for (int part = 0; part < parts; ++part) {
      load_bytes(part == 3 ? bottom : 0, part == 2 ? top : all_rows,
                 max(begin, part == 0   ? begin
                            : part == 1 ? whole_end
                                        : 0),
                 min(end, part == 0   ? 0
                          : part == 1 ? end
                                      : whole_end));
    }
    finish_copies();
    __syncthreads();
  }

  /// Stores `N` words of the result, as far as the image has them. The whole warp must call it, and
  /// each `Run` lanes have adjacent bytes.
  template <int Run, int N>
  __device__ __forceinline__ void store(int row, int byte, const unsigned (&words)[N]) const {
    const int room = row_bytes - x - byte;
    std::uint8_t* to = task.target.line(y + row) + x + byte;
    const auto put_bytes = [](std::uint8_t* first, unsigned word, int count) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        if (i < count) __stwb(first + i, static_cast<std::uint8_t>(word >> 8 * i));
      }
    };
    const bool is_whole = has_whole_words(task.target);
    if (is_whole ? room < 4 * N : __any_sync(whole_warp, room < 4 * N)) {
#pragma unroll
      for (int i = 0; i < N; ++i) put_bytes(to + 4 * i, words[i], row < rows ? room - 4 * i : 0);
    } else if (is_whole) {
      if (row >= rows) return;
      if (N == 2 && low_bits(to) % 8 == 0)
        return __stwb(reinterpret_cast<uint2*>(to), {words[0], words[N - 1]});
#pragma unroll
      for (int i = 0; i < N; ++i) __stwb(reinterpret_cast<unsigned*>(to) + i, words[i]);
    } else {
      // Each aligned word starts with the bytes of the one before. A run's ends remain.
      const int lead = low_bits(to) % 4;
      const bool starts = threadIdx.x % Run == 0 && lead > 0;
      const bool ends = threadIdx.x % Run == Run - 1;
      const unsigned before = __shfl_up_sync(whole_warp, words[N - 1], 1);
      if (row >= rows) return;
#pragma unroll
      for (int i = 0; i < N; ++i) {
        const unsigned word = __funnelshift_l(i == 0 ? before : words[0], words[i], 8 * lead);
        if (i > 0 || !starts) __stwb(reinterpret_cast<unsigned*>(to - lead) + i, word);
      }
      put_bytes(starts ? to : to + 4 * N - lead,
                starts ? words[0] : __funnelshift_l(words[N - 1], 0, 8 * lead),
                starts ? 4 - lead
                : ends ? lead
                       : 0);
    }
  }

 private:
  __device__ __forceinline__ static bool has_whole_words(const Picture& picture) {
    return (low_bits(picture.data) | static_cast<unsigned>(picture.row)) % 4 == 0;
  }

  // One chunk of every `step`th row, through registers. Several rows wait for memory at once.
  __device__ __forceinline__ void load_shifted(int first, int step, int end, int byte,
                                               int offset) const {
    constexpr int at_once = 4;
#pragma unroll 1
    for (int top = first; top < end; top += at_once * step) {
      unsigned words[at_once][5];
      unsigned shifts[at_once];
#pragma unroll
      for (int i = 0; i < at_once; ++i) {
        const std::uint8_t* from =
            task.source.line(max(source_row(min(top + i * step, end - 1)), 0)) + offset;
        shifts[i] = low_bits(from) % 4 * 8;
#pragma unroll
        for (int k = 0; k < 5; ++k)
          words[i][k] = k < 4 || shifts[i] != 0 ? __ldg(word_of(from) + k) : 0;
      }
#pragma unroll
      for (int i = 0; i < at_once; ++i) {
        const int row = top + i * step;
        const auto word = [&](int k) {
          return __funnelshift_r(words[i][k], words[i][k + 1], shifts[i]);
        };
        if (row < end && (tiling_.border != Border::constant || source_row(row) >= 0))
          *at<uint4>(row, byte) = {word(0), word(1), word(2), word(3)};
      }
    }
  }

  __device__ __forceinline__ int source_row(int row) const {
    return pixel::fold(tiling_.border, y - tiling_.halo + row, task.source.height);
  }

  // Those rows of the tile, and bytes of the image's rows, one at a time.
  __device__ __forceinline__ void load_bytes(int top, int bottom, int begin, int end) const {
    const int count = end - begin;
    const int channels = tiling_.channels;
    if (count <= 0 || top >= bottom) return;
#pragma unroll 1
    for (int i = threadIdx.x; i < count * (bottom - top); i += blockDim.x) {
      const int row = top + i / count;
      const int byte = begin + i % count;
      const int channel = (byte + tiling_.reach) % channels;
      const int column =
          pixel::fold(tiling_.border, (byte - channel) / channels, task.source.width);
      const int from = source_row(row);
      *at(row, byte - x + tiling_.lead) =
          from < 0 || column < 0
              ? tiling_.fill.pick(task.channel + (channel >> tiling_.size / 2)) >>
                    8 * (channel & (tiling_.size - 1))
              : __ldg(task.source.line(from) + column * channels + channel);
    }
  }

  const Tiling& tiling_;
};

/// The four bytes from `byte` on, in a row of shared memory.
__device__ __forceinline__ unsigned word_at(const std::uint8_t* row, int byte) {
  const auto* words = reinterpret_cast<const unsigned*>(row + (byte & ~3));
  return __funnelshift_r(words[0], words[1], byte * 8);
}

}  // namespace pixloom::ops::tuned
