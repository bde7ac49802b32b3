// Passes without a sampler, between rows without gaps. Memory bounds them, so a warp first asks for
// all its rows at once, and writes each as whole aligned chunks, however the pixels lie in it. A
// lane works on several adjacent pixels, which share every branch.

#include <algorithm>

#include "fused/cuda/bytes.cuh"
#include "fused/cuda/lanes.cuh"
#include "pixel/apply.hpp"

namespace pixloom::fused::gpu {
namespace {

using pixel::Op;
using Form = pixel::Shortcut::Form;

constexpr int warps = 4;
// Of a tile, in pixels.
constexpr int least_width = 128;

// How the pixels get from the source's rows to the target's.
enum class Route : std::uint8_t {
  bytes,  // as words, by the shortcut
  color,  // the same, by one conversion of colour in integers
  plain,  // as floats, by a plain program
  any,
};

// As many as the registers hold.
constexpr int pixels_per_lane(Route route) { return route <= Route::color ? 16 : 4; }

struct Layout {
  Segments in;
  Segments out;
  Teams teams;
  // A warp's shared memory has the source, and from `results` on a row of results for each team.
  int results;
  int warp_bytes;
  // The size of the target's type if bytes become it through a table, on their way out; else 0.
  int entry_size;
  // Whether no byte changes its place in a pixel.
  bool keeps_places;
};

// Calls `function(dtype)`, so that the two most common are constants in it.
template <class Function>
__device__ __forceinline__ void with_common_type(DType dtype, const Function& function) {
  if (dtype == DType::float32) {
    function(DType::float32);
  } else if (dtype == DType::uint8) {
    function(DType::uint8);
  } else {
    function(dtype);
  }
}

__device__ __forceinline__ void convert_color(const Op& op, Words<16>& pixels) {
  pixel::with_color_variant(op, [&](auto variant) {
    if constexpr (constexpr auto V = decltype(variant)::value; pixel::is_whole(V)) {
      // `in_order`, on whole words.
      const unsigned order = op.from[0] == 2 ? 0x3012 : 0x3210;
#pragma unroll
      for (unsigned& word : pixels) {
        if (pixel::reads_rgb(V)) word = __byte_perm(word, 0, order);
        const auto out = pixel::convert_whole<V>(
            op, {{byte_of(word, 0), byte_of(word, 1), byte_of(word, 2)}}, 255);
        word = pack_clamped(out[0], out[1], pack_clamped(out[2], 0));
        if (pixel::writes_rgb(V)) word = __byte_perm(word, 0, order);
      }
    }
  });
}

__device__ __forceinline__ void apply_shortcut(const pixel::Shortcut& shortcut, Words<16>& pixels) {
  if (shortcut.grays) {
    const auto weights = pixel::bits_as<uint2>(shortcut.gray_weights);
#pragma unroll
    for (unsigned& word : pixels) {
      word = __dp2a_hi(weights.y, word, __dp2a_lo(weights.x, word, 0x8000U));
    }
  }
  // A gray is now in byte 2.
  const unsigned from = selector_of(shortcut);
  const unsigned selector = shortcut.grays ? from | (~from & 0x4444) / 2 : from;
#pragma unroll
  for (unsigned& word : pixels) word = __byte_perm(word, 0xff, selector);
}

// `Op::affine` of the first `channels`, with its choices made once for all pixels.
__device__ __forceinline__ void apply_affine(const Op& op, int channels, Floats& pixels) {
#pragma unroll
  for (int c = 0; c < max_channels; ++c) {
    if (c == channels) break;
    const auto each = [&](auto change) {
#pragma unroll
      for (Pixel& pixel : pixels) pixel[c] = change(pixel[c]);
    };
    const float a = op.a[c];
    const float b = op.b[c];
    const float last = op.c[c];
    op.divide_by_a ? each([&](float x) { return x / a - b; })
                   : each([&](float x) { return x * a - b; });
    op.divide_by_c ? each([&](float x) { return x / last; })
                   : each([&](float x) { return x * last; });
    with_common_type(
        op.dtype, [&](DType dtype) { each([&](float x) { return pixel::round_to(dtype, x); }); });
  }
}

template <Route R>
__device__ __forceinline__ void apply_op(const Op& op, int channels, pixel::Where where,
                                         Floats& pixels) {
  if (op.kind == Op::Kind::affine) return apply_affine(op, channels, pixels);
#pragma unroll 1
  for (int k = 0; k < 4; ++k, ++where.x) {
    const Pixel result =
        R == Route::plain ? op(pixels[0]) : pixel::apply_own(op, pixels[0], where, channels);
    pixels[0] = pixels[1];
    pixels[1] = pixels[2];
    pixels[2] = pixels[3];
    pixels[3] = result;
  }
}

// What the shortcut makes of each byte, in the target's type.
__device__ __forceinline__ void fill_tables(const Pass& pass, const Batch& batch, int image,
                                            std::uint8_t* tables) {
  const pixel::Shortcut& shortcut = pass.shortcut;
  const int size = size_of(pass.target_type);
  for (int i = threadIdx.x; i < 256 * pass.target_channels; i += 32 * warps) {
    const auto x = static_cast<float>(i % 256);
    const unsigned bits = shortcut.form == Form::table
                              ? __ldg(batch.lookup_of(image) + i)
                              : pixel::bits_of(pass.target_type, shortcut.form == Form::fma
                                                                     ? shortcut.fma(i / 256, x)
                                                                     : shortcut.split(i / 256, x));
    if (size == 4) reinterpret_cast<unsigned*>(tables)[i] = bits;
    if (size == 2) reinterpret_cast<std::uint16_t*>(tables)[i] = bits;
    if (size == 1) tables[i] = bits;
  }
  __syncthreads();
}

template <Route R>
__global__ void __launch_bounds__(32 * warps, resident(R == Route::any ? 5 : 8, 32 * warps))
    pixels_kernel(const __grid_constant__ Pass pass, const __grid_constant__ Batch batch,
                  const __grid_constant__ Layout layout) {
  extern __shared__ uint4 memory[];
  // Tables, or the image's own program.
  auto* shared = reinterpret_cast<std::uint8_t*>(memory) + warps * layout.warp_bytes;
  auto* own_ops = reinterpret_cast<Op*>(shared);
  const int warp = __shfl_sync(whole_warp, threadIdx.x / 32, 0);
  const Tile tile(batch, blockIdx.x * warps + warp);
  if (tile.image >= batch.images) return;
  if (R == Route::bytes && layout.entry_size != 0) fill_tables(pass, batch, tile.image, shared);
  if constexpr (R == Route::any) {
    if (threadIdx.x < pass.after.count)
      own_ops[threadIdx.x] = pass.after.ops[threadIdx.x].of(tile.place_in_call(batch));
    __syncthreads();
  }
  if (!tile.exists) return;
  const Segments& in = layout.in;
  const Segments& out = layout.out;
  const Target target = tile.job.target;
  constexpr int pixels = pixels_per_lane(R);
  const Teams teams = R == Route::bytes ? layout.teams : Teams(least_width / pixels);
  const int own_row = out.row_of(own_lane());
  std::uint8_t* own_target = target.at(tile.x, tile.y + own_row) +
                             (own_lane() - own_row * out.count) * target.channel +
                             tile.image * batch.target_step;
  const int count = min(tile.job.x.size - tile.x, batch.tile_width) * out.pixel;
  const bool v_first =
      pass.is_yuv && tile.job.source.planes[2].data < tile.job.source.planes[1].data;
  const int image = tile.place_in_call(batch);
  // A channel that some operation reads or makes.
  const int channels = pass.after.count == 1 ? pass.source_channels : max_channels;

  std::uint8_t* own = reinterpret_cast<std::uint8_t*>(memory) + warp * layout.warp_bytes;
  std::uint8_t* results = own + layout.results + teams.own() * out.count * out.pitch;
  const Input input(pass, batch, tile, in, teams, own);
  const int x = pixels * teams.member();
  const int rows = tile.y_end - tile.y;
  // A tile that needs no work on its pixels leaves as it came, in one step.
  const bool works = R != Route::bytes || !layout.keeps_places || input.mirrors || input.fills;
  const int step = works ? teams.count : rows;

#pragma unroll 1
  for (int top = 0; top < rows; top += step) {
    const int i = top + teams.own();
    const Row row{input, own, i * in.count, input.mirrors ? batch.tile_width - pixels - x : x};
    const auto mirror = [&](auto& values) {
#pragma unroll
      for (int k = 0; k < pixels / 2; ++k) {
        const auto left = values[k];
        const auto right = values[pixels - 1 - k];
        values[k] = input.mirrors ? right : left;
        values[pixels - 1 - k] = input.mirrors ? left : right;
      }
    };
    const auto place = [&](auto& values, const auto& fill) {
      if (!input.fills) return;
      const int end = input.shows(row.slot) ? input.shown_end : 0;
#pragma unroll
      for (int k = 0; k < pixels; ++k) {
        if (x + k < input.shown_begin || x + k >= end) values[k] = fill;
      }
    };
    if constexpr (R > Route::color) {
      Floats values = {};
      read_floats(pass, in, row, v_first, values);
      mirror(values);
#pragma unroll 1
      for (int k = 0; k < pass.after.count; ++k) {
        apply_op<R>(R == Route::any ? own_ops[k] : pass.after.ops[k], channels,
                    {tile.x + x, tile.y + i, image}, values);
      }
      place(values, pass.fill);
      write_floats(pass, out, values, results);
    } else if (works) {
      auto words = read_bytes<pixels>(pass, in, row, v_first);
      R == Route::color ? convert_color(pass.after.ops[0], words)
                        : apply_shortcut(pass.shortcut, words);
      if (input.mirrors || input.fills) {
        mirror(words);
        place(words, bytes_of(pass.fill));
      }
      write_bytes<pixels>(out, words, teams.member(), results);
    }
    __syncwarp();
    const int begin = top * out.count;
    const int end = min(top + step, rows) * out.count;
#pragma unroll 1
    for (int first = begin; first < end; first += teams.count) {
      const int slot = first + teams.own();
      const int start = input.start(slot);
      const int from = works ? layout.results + (slot - begin) * out.pitch : start;
      std::uint8_t* to = pointer_of_lane(own_target, slot);
      const auto look_up = [&](auto element) {
        const int plane = slot - out.row_of(slot) * out.count;
        emit<decltype(element), true>(teams, own, from, count, to, {shared, plane, out.pixel});
      };
      if (slot >= end) continue;
      if (R != Route::bytes || layout.entry_size == 0) {
        emit<std::uint8_t, false>(teams, own, from, count, to, {});
      } else if (layout.entry_size == 1) {
        look_up(std::uint8_t{});
      } else {
        layout.entry_size == 2 ? look_up(std::uint16_t{}) : look_up(0U);
      }
    }
    __syncwarp();
  }
}

// A block for each image.
__global__ void __launch_bounds__(256)
    lookup_kernel(const __grid_constant__ Pass pass, const __grid_constant__ Batch batch) {
  const int image =
      batch.jobs != nullptr ? batch.jobs[blockIdx.x].image : batch.job.image + blockIdx.x;
  const Pixel value = apply(pass.after, pixel::all(threadIdx.x), {.image = image});
  auto* words = const_cast<unsigned*>(batch.lookup_of(blockIdx.x));
  for (int c = 0; c < pass.target_channels; ++c) {
    words[256 * c + threadIdx.x] = pixel::bits_of(pass.target_type, value.pick(c));
  }
}

// A table has no entry for the fill.
Route route_of(const Pass& pass, bool fills_past_table) {
  const pixel::Op& first = pass.after.ops[0];
  if (pass.shortcut.form != Form::none && !fills_past_table) return Route::bytes;
  if (pass.after.is_plain()) return Route::plain;
  const bool converts_bytes = pass.source_type == DType::uint8 &&
                              pass.target_type == DType::uint8 && pass.after.count == 1 &&
                              first.kind == pixel::Op::Kind::color &&
                              pixel::is_whole(static_cast<pixel::ColorOp>(first.variant));
  return converts_bytes && first.each == nullptr ? Route::color : Route::any;
}

}  // namespace

void launch_lookup(const Pass& pass, const Batch& batch, std::int64_t count, cudaStream_t stream) {
  lookup_kernel<<<count, 256, 0, stream>>>(pass, batch);
}

bool launch_pixels(const Pass& pass, Batch& batch, const Survey& survey, cudaStream_t stream) {
  const bool looks_up = pass.shortcut.form != Form::none && pass.shortcut.form != Form::bytes;
  const Route route = route_of(pass, looks_up && survey.fills);
  const int in_size = size_of(pass.source_type);
  const int out_size = size_of(pass.target_type);
  const bool dense_source = pass.is_yuv ? survey.pairs_chroma && !pass.has_border
                                        : survey.interleaved || survey.column == in_size;
  if (!dense_source || !(survey.interleaved_target || survey.planar_target)) return false;

  // Wide tiles have fewer ends that are not whole chunks, but may leave lanes without pixels. That
  // is a gain while at most an eighth are, and if the arithmetic is as light as a shortcut.
  int width = route == Route::bytes ? 4 * least_width : least_width;
  while (width > least_width && core::round_up(survey.width, width) / 8 * 7 > survey.width)
    width /= 2;
  const Teams teams(width / pixels_per_lane(route));
  Layout layout{.teams = teams, .entry_size = looks_up && route == Route::bytes ? out_size : 0};
  Segments& in = layout.in;
  Segments& out = layout.out;
  in.count = pass.is_yuv ? 2 : survey.interleaved ? 1 : pass.source_channels;
  in.pixel = in_size * (survey.interleaved ? pass.source_channels : 1);
  in.pitch = width * in.pixel + 16;
  out.count = survey.interleaved_target ? 1 : pass.target_channels;
  out.pixel = (route == Route::bytes ? 1 : out_size) * pass.target_channels / out.count;
  out.pitch = width * out.pixel;
  layout.keeps_places =
      !pass.is_yuv && !pass.shortcut.grays && in.count == out.count && in.pixel == out.pixel;
  for (int c = 0; c < pass.target_channels; ++c) {
    layout.keeps_places = layout.keeps_places && pass.shortcut.from[c] == c;
  }

  // A tall tile shares out the work of starting a warp. But memory is fastest when the tiles that
  // are under way lie close together, and a small image needs enough warps.
  constexpr int tile_bytes = 8000;  // read and written
  const int moved = in.count * in.pitch + width * pass.target_channels * out_size;
  int steps = std::clamp(tile_bytes / (teams.count * moved), 1,
                         32 / (teams.count * std::max(in.count, out.count)));
  const std::int64_t columns = batch.images * core::ceil_div(survey.width, width);
  while (steps > 1 && columns * core::ceil_div(survey.height, steps * teams.count) <
                          32 * survey.multiprocessors) {
    steps /= 2;
  }
  const int rows = steps * teams.count;
  layout.results = rows * in.count * in.pitch;
  layout.warp_bytes = layout.results + teams.count * out.count * out.pitch + 16;
  const int shared = route == Route::any ? static_cast<int>(sizeof(pixel::Program))
                                         : 256 * pass.target_channels * layout.entry_size;

  constexpr std::array kernels{pixels_kernel<Route::bytes>, pixels_kernel<Route::color>,
                               pixels_kernel<Route::plain>, pixels_kernel<Route::any>};
  const dim3 grid = tile(batch, survey, width, rows, warps);
  kernels[static_cast<int>(
      route)]<<<grid, 32 * warps, warps * layout.warp_bytes + shared, stream>>>(pass, batch,
                                                                                layout);
  return true;
}

}  // namespace pixloom::fused::gpu
