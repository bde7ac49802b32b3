// Marks row by row. Long runs of one colour take whole vectors; the pixels along an outline go in
// groups, since they are few in each row.

#include "ops/drawing/rows.hpp"

#include <algorithm>
#include <utility>

#include "cpu/targets.hpp"

// Highway compiles the rest of this file once for each target.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/drawing/rows.cpp"
#include <hwy/foreach_target.h>

#include "cpu/simd-inl.hpp"
#include "ops/drawing/brush-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace pixloom::ops::drawing::HWY_NAMESPACE {
namespace {
#if HWY_TARGET != HWY_SCALAR

void paint_frame(const Mark& mark, const Area& part, const Brush& brush) {
  const Area hole = mark.area.grown(-mark.size);
  const int begin = hole.is_empty() ? part.bottom : clamp(hole.top, part.top, part.bottom);
  const int end = clamp(hole.bottom, begin, part.bottom);
  brush.fill({part.left, part.top, part.right, begin});
  brush.fill({part.left, begin, min(hole.left, part.right), end});
  brush.fill({max(hole.right, part.left), begin, part.right, end});
  brush.fill({part.left, end, part.right, part.bottom});
}

// `Mark::coverage_at`.
HWY_INLINE Group coverage_at(const Mark& mark, Reals distance) {
  const Reals share = hn::Sub(hn::Set(df, mark.reach), distance);
  const Reals full = hn::Set(df, 255.F);
  const Reals half = hn::Set(df, 0.5F);
  const Reals smooth =
      hn::Add(hn::Mul(hn::Min(hn::ZeroIfNegative(share), hn::Set(df, 1.F)), full), half);
  const Reals cover = mark.is_smooth ? smooth : hn::IfThenElseZero(hn::Ge(share, half), full);
  return hn::DemoteTo(dg, hn::ConvertTo(hn::RebindToSigned<decltype(df)>{}, cover));
}

HWY_INLINE Reals places_from(int x) {
  const hn::RebindToSigned<decltype(df)> di;
  return hn::ConvertTo(df, hn::Add(hn::Iota(di, 0), hn::Set(di, x)));
}

// `Edge::distance`.
HWY_INLINE Reals distance_to(const Edge& edge, int x, int y) {
  const Reals px = places_from(x);
  const auto py = static_cast<float>(y);
  const Reals along = hn::Add(hn::Mul(px, hn::Set(df, edge.dx)), hn::Set(df, py * edge.dy));
  const Reals off =
      hn::Sub(hn::Set(df, py * edge.dx - edge.across), hn::Mul(px, hn::Set(df, edge.dy)));
  const Reals past = hn::ZeroIfNegative(
      hn::Max(hn::Sub(hn::Set(df, edge.start), along), hn::Sub(along, hn::Set(df, edge.end))));
  return hn::Sqrt(hn::Add(hn::Mul(off, off), hn::Mul(past, past)));
}

HWY_INLINE Span clipped(Span span, const Area& part) {
  return {max(span.begin, part.left), min(span.end, part.right)};
}

void paint_ring(const Mark mark, const Area& part, const Brush brush) {
  for (int y = part.top; y < part.bottom; ++y) {
    const Span outer = clipped(mark.outer(y), part);
    Span inner = clipped(mark.inner(y), part);
    if (inner.begin >= inner.end) inner = {outer.end, outer.end};
    if (!mark.is_smooth) {
      brush.fill({outer.begin, inner.begin}, y);
      brush.fill({inner.end, outer.end}, y);
      continue;
    }
    const float dy = static_cast<float>(y) - mark.y;
    // `Mark::ring_distance`.
    const auto coverage = [&](int x) HWY_ATTR {
      const Reals dx = hn::Sub(places_from(x), hn::Set(df, mark.x));
      const Reals off = hn::Sub(hn::Sqrt(hn::Add(hn::Mul(dx, dx), hn::Set(df, dy * dy))),
                                hn::Set(df, mark.radius));
      return coverage_at(mark, mark.is_filled ? hn::ZeroIfNegative(off) : hn::Abs(off));
    };
    if (outer.end - outer.begin <= 2 * group) {
      brush.stroke(outer, y, [&](int x) HWY_ATTR {
        const Group inside = hn::AndNot(first(inner.begin - x), first(inner.end - x));
        const Group own = coverage(x);
        return mark.is_filled ? hn::Or(inside, own) : hn::AndNot(inside, own);
      });
      continue;
    }
    for (const Span side : {Span{outer.begin, inner.begin}, Span{inner.end, outer.end}}) {
      brush.stroke(side, y, coverage);
    }
    if (mark.is_filled) brush.fill({inner.begin, y, inner.end, y + 1});
  }
}

void paint_line(const Mark mark, const Edge edge, const Area& part, const Brush brush) {
  for (int y = part.top; y < part.bottom; ++y) {
    const Span span = clipped(edge.span(y), part);
    if (mark.covers_span(edge, y)) {
      brush.fill(span, y);
      continue;
    }
    brush.stroke(span, y,
                 [&](int x) HWY_ATTR { return coverage_at(mark, distance_to(edge, x, y)); });
  }
}

// A pixel takes the most that any edge covers, so a row's coverage is gathered before it is drawn.
void paint_path_row(const Mark& mark, const Area& part, int y, const Brush& brush,
                    Workspace& workspace) {
  std::uint16_t* const cover = workspace.cover.data();
  std::vector<Span>& spans = workspace.spans;
  std::vector<int>& crossings = workspace.numbers;
  spans.clear();
  crossings.clear();
  for (const Edge* edge : workspace.in_rows) {
    if (y < edge->area.top || y >= edge->area.bottom) continue;
    if (mark.is_filled && edge->crossed.holds(y)) crossings.push_back(edge->crossing(y));
    const Span span = clipped(edge->span(y), part);
    if (span.begin >= span.end) continue;
    const bool is_whole = mark.covers_span(*edge, y);
    for (int x = span.begin; x < span.end; x += group) {
      const Group own = is_whole ? hn::Set(dg, 255) : coverage_at(mark, distance_to(*edge, x, y));
      const Group most = hn::Max(hn::LoadU(dg, cover + x), hn::And(first(span.end - x), own));
      hn::StoreU(most, dg, cover + x);
    }
    // Edges that follow each other mostly touch.
    if (!spans.empty() && span.begin <= spans.back().end && span.end >= spans.back().begin) {
      spans.back() = {min(span.begin, spans.back().begin), max(span.end, spans.back().end)};
    } else {
      spans.push_back(span);
    }
  }
  std::sort(crossings.begin(), crossings.end());
  for (std::size_t i = 0; i + 1 < crossings.size(); i += 2) {
    const Span inside = clipped({crossings[i], crossings[i + 1]}, part);
    if (inside.begin >= inside.end) continue;
    brush.fill({inside.begin, y, inside.end, y + 1});
    std::fill(cover + inside.begin, cover + inside.end, 0);
  }
  for (const Span span : spans) {
    // Whole groups, so that no coverage is cleared before it is drawn.
    const int end = span.begin + (span.end - span.begin + group - 1) / group * group;
    brush.stroke({span.begin, min(end, part.right)}, y, [&](int x) HWY_ATTR {
      const Group own = hn::LoadU(dg, cover + x);
      hn::StoreU(hn::Zero(dg), dg, cover + x);
      return own;
    });
  }
}

void paint_path(const Mark& mark, const Edge* edges, const Area& part, const Brush& brush,
                Workspace& workspace) {
  if (std::ssize(workspace.cover) < part.right + group) workspace.cover.resize(part.right + group);
  const auto reaches = [](const Edge* edge, int top, int bottom) {
    return edge->area.top < bottom && edge->area.bottom > top;
  };
  workspace.in_band.clear();
  for (const Edge* edge = edges; edge != edges + mark.size; ++edge) {
    if (reaches(edge, part.top, part.bottom)) workspace.in_band.push_back(edge);
  }
  constexpr int rows = 8;
  for (int top = part.top; top < part.bottom; top += rows) {
    workspace.in_rows.clear();
    for (const Edge* edge : workspace.in_band) {
      if (reaches(edge, top, top + rows)) workspace.in_rows.push_back(edge);
    }
    for (int y = top; y < min(top + rows, part.bottom); ++y) {
      paint_path_row(mark, part, y, brush, workspace);
    }
  }
}

void paint_mask(const Sheet& sheet, const Mark& mark, const Area& part, const Brush brush,
                Workspace& workspace) {
  const Area& area = mark.area;
  const int width = part.right - part.left;
  const bool is_direct = mark.shape == Shape::stamp && mark.width == area.right - area.left;
  std::vector<int>& columns = workspace.numbers;
  if (!is_direct) {
    workspace.bytes.resize(width + stamp_slack);
    columns.resize(width);
    for (int x = 0; x < width; ++x) {
      columns[x] = stretched(part.left + x - area.left, mark.width, area.right - area.left);
    }
  }
  uint8_t* const picked = workspace.bytes.data();
  const int* const column = columns.data();
  const uint8_t* cover = picked;
  for (int y = part.top, last = -1; y < part.bottom; ++y) {
    const int row = stretched(y - area.top, mark.height, area.bottom - area.top);
    if (std::exchange(last, row) != row) {
      if (mark.shape == Shape::stencil) {
        const Stencil stencil = sheet.stencils[mark.first];
        for (int x = 0; x < width; ++x) picked[x] = stencil.coverage(column[x], row);
      } else if (const uint8_t* line = sheet.bytes + mark.first + int64_t{row} * mark.width;
                 is_direct) {
        cover = line + (part.left - area.left);
      } else {
        for (int x = 0; x < width; ++x) picked[x] = line[column[x]];
      }
    }
    const int left = part.left;
    brush.stroke({left, part.right}, y,
                 [&](int x) HWY_ATTR { return load_wide(dg, cover + (x - left)); });
  }
}

void paint(const Sheet& sheet, const Mark& mark, const Area& part, const Picture& target,
           int channels, Workspace& workspace) {
  const Brush brush(target, channels, ink_of(mark.color, channels, sheet.is_blue_first));
  if (mark.shape == Shape::frame) {
    paint_frame(mark, part, brush);
  } else if (mark.shape == Shape::ring) {
    paint_ring(mark, part, brush);
  } else if (mark.shape != Shape::path) {
    paint_mask(sheet, mark, part, brush, workspace);
  } else if (mark.size == 1) {
    paint_line(mark, sheet.edges[mark.first], part, brush);
  } else {
    paint_path(mark, sheet.edges + mark.first, part, brush, workspace);
  }
}

// Adds one row to the sums of columns, and perhaps takes another away.
void slide(const uint8_t* in, const uint8_t* out, int count, std::uint16_t* sums) {
  const DU16 d;
  constexpr int n = hn::MaxLanes(d);
  int i = 0;
  for (; i + n <= count; i += n) {
    const auto more = hn::Add(hn::LoadU(d, sums + i), load_wide(d, in + i));
    hn::StoreU(out != nullptr ? hn::Sub(more, load_wide(d, out + i)) : more, d, sums + i);
  }
  for (; i < count; ++i) sums[i] += in[i] - (out != nullptr ? out[i] : 0);
}

// `Mean`, with room for a whole vector past the end of both rows.
void average(const int* totals, int count, const Mean mean, uint8_t* to) {
  const DI32 d;
  if (mean.tie == 0 && mean.area < 128 * 128) {
    // Half a step keeps the quotient further from a whole number than float32 errs. Taking a half
    // off it and adding `rounder` leaves its whole part in the low bits.
    const DF dr;
    const VF shift = hn::Set(dr, static_cast<float>(2 * mean.bias + 1 - mean.area) / 2);
    const VF rounder = hn::Set(dr, 0x1.8p23F);
    for (int i = 0; i < count; i += lanes) {
      const VF sum = hn::Add(hn::ConvertTo(dr, hn::LoadU(d, totals + i)), shift);
      const VF own = hn::Add(hn::Mul(sum, hn::Set(dr, mean.unit)), rounder);
      store_narrow(hn::Sub(hn::BitCast(d, own), hn::BitCast(d, rounder)), to + i);
    }
    return;
  }
  const VI32 area = hn::Set(d, mean.area);
  for (int i = 0; i < count; i += lanes) {
    const VI32 sum = hn::Add(hn::LoadU(d, totals + i), hn::Set(d, mean.bias));
    VI32 own = hn::ConvertTo(d, hn::Mul(hn::ConvertTo(DF{}, sum), hn::Set(DF{}, mean.unit)));
    const VI32 rest = hn::Sub(sum, hn::Mul(own, area));
    own = hn::Sub(own, hn::VecFromMask(d, hn::Gt(rest, hn::Set(d, mean.area - 1))));
    own = hn::Add(own, hn::BroadcastSignBit(rest));
    const auto is_tie = hn::Or(hn::Eq(rest, hn::Zero(d)), hn::Eq(rest, area));
    store_narrow(hn::AndNot(hn::IfThenElseZero(is_tie, hn::Set(d, mean.tie)), own), to + i);
  }
}

void blur(const Picture& source, int size, const Area& part, const Picture& target, int channels,
          Workspace& workspace) {
  // A column more than the windows need, so that the border reflects only columns that are here.
  const Span all{part.left - size / 2, part.right - size / 2 + size};
  const Span real{max(all.begin, 0), min(all.end, source.width)};
  const int count = (part.right - part.left) * channels;
  workspace.sums.assign((all.end - all.begin) * channels + 4, 0);
  workspace.numbers.assign(count + lanes + 4, 0);
  workspace.bytes.resize(count + lanes);
  std::uint16_t* const sums = workspace.sums.data();
  int* const totals = workspace.numbers.data();
  const auto column = [&](int x) { return sums + (x - all.begin) * channels; };
  const auto line = [&](int y) {
    return source.line(pixel::fold(Border::reflect101, y - size / 2, source.height)) +
           real.begin * channels;
  };
  const int bytes = (real.end - real.begin) * channels;
  const Mean mean(size);
  for (int y = part.top - size + 1; y < part.bottom; ++y) {
    slide(line(y + size - 1), y > part.top ? line(y - 1) : nullptr, bytes, column(real.begin));
    if (y < part.top) continue;
    for (const Span border : {Span{all.begin, real.begin}, Span{real.end, all.end - 1}}) {
      for (int x = border.begin; x < border.end; ++x) {
        std::copy_n(column(pixel::fold(Border::reflect101, x, source.width)), channels, column(x));
      }
    }
    // One pixel at a time, with a lane for each channel.
    const hn::FixedTag<int, 4> d;
    auto running = hn::Zero(d);
    const int window = size * channels;
    for (int i = 0; i < window; i += channels) running = hn::Add(running, load_wide(d, sums + i));
    HWY_UNROLL(4)
    for (int i = 0; i < count; i += channels) {
      hn::StoreU(running, d, totals + i);
      running = hn::Add(running, hn::Sub(load_wide(d, sums + i + window), load_wide(d, sums + i)));
    }
    average(totals, count, mean, workspace.bytes.data());
    std::memcpy(target.line(y) + part.left * channels, workspace.bytes.data(), count);
  }
}

void tint(const uint8_t* from, const std::uint32_t* inks, int width, int channels, uint8_t* to) {
  using Bytes = hn::Vec<DU8>;
  const DU8 d;
  constexpr int n = hn::MaxLanes(d);
  int x = 0;
  for (; x + n <= width; x += n) {
    Bytes ink[4];
    hn::LoadInterleaved4(d, reinterpret_cast<const uint8_t*>(inks + x), ink[0], ink[1], ink[2],
                         ink[3]);
    // The even and the odd pixels each take 16 bits.
    const auto even = [](Bytes v) HWY_ATTR {
      return hn::And(hn::BitCast(DU16{}, v), hn::Set(DU16{}, 255));
    };
    const auto odd = [](Bytes v) HWY_ATTR { return hn::ShiftRight<8>(hn::BitCast(DU16{}, v)); };
    const auto mixed = [&](Bytes own, Bytes other) HWY_ATTR {
      const auto high = hn::ShiftLeft<8>(mix(odd(own), odd(other), odd(ink[3])));
      return hn::BitCast(d, hn::Or(mix(even(own), even(other), even(ink[3])), high));
    };
    Bytes v[4];
    if (channels == 1) {
      hn::StoreU(mixed(hn::LoadU(d, from + x), ink[0]), d, to + x);
    } else if (channels == 3) {
      hn::LoadInterleaved3(d, from + 3 * x, v[0], v[1], v[2]);
      hn::StoreInterleaved3(mixed(v[0], ink[0]), mixed(v[1], ink[1]), mixed(v[2], ink[2]), d,
                            to + 3 * x);
    } else {
      hn::LoadInterleaved4(d, from + 4 * x, v[0], v[1], v[2], v[3]);
      hn::StoreInterleaved4(mixed(v[0], ink[0]), mixed(v[1], ink[1]), mixed(v[2], ink[2]),
                            mixed(v[3], hn::Set(d, 255)), d, to + 4 * x);
    }
  }
  for (; x < width; ++x) {
    blend_pixel(from + x * channels, inks[x], inks[x] >> 24, channels, to + x * channels);
  }
}

constexpr RowKernels kernels{paint, blur, tint};

#else
constexpr RowKernels kernels{};  // never selected
#endif

const RowKernels& all_kernels() { return kernels; }

}  // namespace
}  // namespace pixloom::ops::drawing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pixloom::ops::drawing {
HWY_EXPORT(all_kernels);
const RowKernels& row_kernels() { return PIXLOOM_DISPATCH(all_kernels)(); }
}  // namespace pixloom::ops::drawing
#endif
