#pragma once

#include "fused/cpu/rows.hpp"
#include "fused/warp.hpp"

// The SIMD kernels of a warp. Each works on a run of outputs in one row; see rows.hpp.

namespace pixloom::fused::simd {

/// No run is longer. A row of this many floats fits the `slack`.
inline constexpr int tile_width = 128;

/// The `Place` of each output.
struct Places {
  int* x;
  int* y;
  float* u;
  float* v;

  Places from(int first) const { return {x + first, y + first, u + first, v + first}; }
};

/// Channels of the source that lie within four elements of each other, so that one load takes them.
/// They start `x_origin + (x >> x_shift) * column` bytes along a row that is `y_origin + (y >>
/// y_shift) * row` bytes from `base`. The sums wrap around in 32 bits.
struct Gather {
  /// The lowest byte of the view's first row.
  const std::uint8_t* base = nullptr;
  int x_origin = 0;
  int y_origin = 0;
  int column = 0;
  int row = 0;
  int x_shift = 0;
  int y_shift = 0;
  /// From the lowest byte to the highest: of a row, and of one pixel.
  int row_bytes = 0;
  int pixel_bytes = 0;
  int first_channel = 0;
  int channels = 0;
  /// Of each channel, in elements.
  Channels<int> offsets{};

  /// The elements that kernels leave for each pixel.
  int width() const { return channels == 1 ? 1 : max_channels; }
};

/// What a tap shows in place of a source position. The fill of the view's border is -1.
inline constexpr int shows_warp_fill = -2;

/// Outputs that can be treated alike.
struct Stretch {
  enum class Kind : std::uint8_t { inner, filled, mixed };
  Kind kind;
  int count;
};

/// The weights along each axis, a row for each tap, and each output's `Remainder`.
struct Weights {
  float* across[8]{};
  float* down[8]{};
  /// Null unless the weights are fixed.
  int* rest_taps = nullptr;
  float* rest_weights = nullptr;
};

struct WarpKernels {
  /// `place_of` for outputs from (x, y) on. A quantised affine warp needs `terms`, the two
  /// `affine_column`s from x on, or null if they pass 30 bits. For a map, `to.u` and `to.v` must
  /// hold its values.
  void (*locate)(const Pass& pass, const Job& job, int x, int y, int count, const int* const* terms,
                 const Places& to);
  /// The first whole vectors, up to `count` outputs, that all lie within the indices `inner`, or
  /// all `gives_fill`, or neither.
  Stretch (*survey)(const Pass& pass, const Job& job, const Span* inner, const Places& places,
                    int count);
  /// The linear filter on bytes, where the pixels are at most four bytes apart, and eight bytes can
  /// be read at the lower one of each pair. `gather` counts in inputs.
  void (*blend_bytes)(const Gather& gather, bool is_fixed, const Places& places, int count,
                      const Planes& to);

  /// Any filter on uint8, uint16, int16 or float32, where four elements can be read at each tap.
  /// `gather` counts in inputs. Leaves floats, `gather.width()` for each output.
  void (*blend_pixels)(const Gather& gather, DType dtype, int taps, const float* products,
                       const Places& places, int count, float* to);

  /// The source positions of the inputs `indices + tap`. Returns whether any shows a fill.
  bool (*resolve)(const Pass& pass, const Axis& axis, const int* indices, int tap, int count,
                  int* to);
  /// Leaves `gather.width()` elements of `size` bytes for each output; any value for a fill.
  void (*gather)(const Gather& gather, int size, const int* columns, const int* rows, int count,
                 Row to);
  /// With a U and a V for each Y.
  void (*decode_yuv)(const pixel::YuvWeights& weights, const Planes& yuv, int count,
                     const Planes& rgb);
  /// `axis_weights` for up to four taps, a row for each.
  void (*weigh)(Filter filter, const float* fractions, int count, float* const* to);
  /// The weight of each tap, counted row by row, in rows that are `tile_width` apart.
  void (*multiply)(const Weights& weights, int taps, int count, float* products);
  /// `values` are bytes or floats. The `first` tap starts the sums.
  void (*add_tap)(const float* weights, bool first, const std::uint8_t* values, bool are_bytes,
                  int count, float* sums);
  void (*round_halves_up)(float* values, int count);

  /// Element `x + j` of row `to[i]` becomes element `i` of row `j` of `from`, for a square of 16
  /// bytes and each further one along `from`'s `count` elements.
  void (*transpose)(const std::uint8_t* from, std::size_t pitch, int size, int count, const Row* to,
                    int x);
};

const WarpKernels& warp_kernels();

}  // namespace pixloom::fused::simd
