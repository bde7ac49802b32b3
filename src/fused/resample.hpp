#pragma once

#include "fused/pass.hpp"

// Which sampler and tables reproduce a reference's resize. It depends on the sizes, which for boxes
// only the device knows.

namespace pixloom::fused {

constexpr bool is_opencv(Like like) { return like == Like::opencv || like == Like::opencv5; }
constexpr bool is_nearest(Filter filter) {
  return filter == Filter::nearest || filter == Filter::nearest_exact;
}

/// Whether the reference has this filter.
constexpr bool has_filter(Like like, Filter filter) {
  switch (filter) {
    case Filter::area: return is_opencv(like);
    case Filter::box:
    case Filter::hamming: return like == Like::pillow;
    case Filter::gaussian:
    case Filter::catmull_rom: return !is_opencv(like);
    default: return true;
  }
}

/// The kernel of a filter, leaving aside OpenCV's special cases.
PIXLOOM_HD pixel::Kernel kernel_of(const Pass& pass, Filter filter) {
  using pixel::Kernel;
  const bool opencv = is_opencv(pass.like);
  if (is_nearest(filter)) {
    const bool exact = filter == Filter::nearest_exact;
    if (pass.like == Like::pillow) {
      return pass.sample_type == DType::uint16 ? Kernel::nearest_center : Kernel::nearest_running;
    }
    if (!opencv) return exact ? Kernel::nearest_torch_exact : Kernel::nearest_torch;
    if (!exact) return Kernel::nearest_opencv;
    return pass.like == Like::opencv ? Kernel::nearest_opencv4_exact : Kernel::nearest_running;
  }
  switch (filter) {
    case Filter::linear: return opencv ? Kernel::linear : Kernel::wide_linear;
    case Filter::cubic:
      if (opencv) return Kernel::cubic;
      return pass.antialias || pass.like == Like::pillow ? Kernel::wide_cubic : Kernel::torch_cubic;
    case Filter::catmull_rom: return Kernel::wide_cubic;
    case Filter::gaussian: return Kernel::wide_gaussian;
    case Filter::lanczos: return opencv ? Kernel::lanczos4 : Kernel::wide_lanczos;
    case Filter::box: return Kernel::wide_box;
    case Filter::hamming: return Kernel::wide_hamming;
    default: return Kernel::area;
  }
}

/// Completes a job whose tables have their `in` and `out`.
PIXLOOM_HD void choose_sampler(const Pass& pass, Job& job) {
  using pixel::Coding;
  using pixel::Kernel;
  pixel::Table& x = job.x.table;
  pixel::Table& y = job.y.table;
  const bool bytes = pass.sample_type == DType::uint8;
  const bool unchanged = x.is_unchanged() && y.is_unchanged();
  const bool has_region = x.has_region() || y.has_region();

  Kernel kernel = kernel_of(pass, pass.filter);
  if (kernel == Kernel::nearest_opencv4_exact && has_region) kernel = Kernel::nearest_center;
  if (kernel == Kernel::area && (x.in < x.out || y.in < y.out)) kernel = Kernel::linear_area;
  if (bytes && !has_region && (kernel == Kernel::area || kernel == Kernel::linear)) {
    const auto whole = [](const pixel::Table& t) {
      return t.in % t.out == 0 && fabs(t.inverted_ratio() - t.ratio()) < 0x1p-52;
    };
    if (x.in == 2 * x.out && y.in == 2 * y.out) {
      // OpenCV halves with one routine for both filters. It rounds like linear, but for 2 channels.
      kernel = pass.sample_channels == 2 ? Kernel::block : Kernel::linear;
    } else if (kernel == Kernel::area && whole(x) && whole(y)) {
      kernel = Kernel::block;
    }
  }
  x.kernel = y.kernel = kernel;
  x.widens = y.widens = pass.antialias;
  if (pass.has_grow_filter) {
    if (x.ratio() <= 1) x.kernel = kernel_of(pass, pass.grow_filter);
    if (y.ratio() <= 1) y.kernel = kernel_of(pass, pass.grow_filter);
  }
  if (x.out + y.out <= 128) {
    if (x.kernel == Kernel::nearest_torch_exact) x.kernel = Kernel::nearest_torch_small;
    if (y.kernel == Kernel::nearest_torch_exact) y.kernel = Kernel::nearest_torch_small;
  }
  // The other axis is then wide too, or nearest, which any coding can hold.
  const bool is_wide = x.is_wide() || y.is_wide();

  const bool pillow_filter = pass.like == Like::pillow && is_wide;
  const bool tall = pillow_filter && y.out < y.in && y.in > std::int64_t{100} * x.in;
  job.rounds_between = pillow_filter && !pixel::is_float(pass.sample_type);

  // The order of the axes matters where overshoot is clamped between them.
  Coding coding = Coding::real;
  job.sampler = tall && job.rounds_between ? Sampler::real_tall : Sampler::real;
  if (bytes && !is_wide &&
      (x.is_nearest() || kernel == Kernel::linear || kernel == Kernel::linear_area)) {
    coding = Coding::pair;
    job.sampler = Sampler::linear;
  } else if (bytes && is_wide && pass.like != Like::torchvision_v1) {
    coding = pass.like == Like::pillow ? Coding::fixed22 : Coding::fixed16;
    job.sampler = tall ? Sampler::antialias_tall : Sampler::antialias;
  } else if (bytes && !is_wide && kernel != Kernel::area) {
    coding = Coding::fixed11;
    job.sampler = kernel == Kernel::block ? Sampler::block : Sampler::polynomial;
  }
  x.coding = coding;
  y.coding = coding == Coding::pair ? Coding::pair_vertical : coding;

  job.premultiplies =
      pillow_filter && pass.has_alpha && bytes && pass.sample_channels % 2 == 0 && !unchanged;

  // Every filter leaves an axis of unchanged length alone, so one tap will do.
  if (kernel != Kernel::block) {
    if (x.is_unchanged()) x.kernel = Kernel::nearest_opencv;
    if (y.is_unchanged()) y.kernel = Kernel::nearest_opencv;
  }
}

/// Narrows a job that resizes a whole image to box `index` of it. An empty box leaves only fill.
PIXLOOM_HD void apply_box(const Pass& pass, const Boxes& boxes, std::int64_t index, Job& job) {
  bool empty = false;
  const auto narrow = [&](Axis& axis, int column) {
    const std::uint8_t* box = boxes.data + index * boxes.row + column * boxes.column;
    const double low = pixel::load_number(boxes.dtype, box);
    const double other = pixel::load_number(boxes.dtype, box + 2 * boxes.column);
    const double high = boxes.format == BoxFormat::xywh ? low + other : other;
    const double length = axis.table.in;
    const bool usable = high > low && low > -HUGE_VAL && high < HUGE_VAL;  // false for NaN
    const int begin = usable ? static_cast<int>(pixel::clamp(floor(low), 0.0, length)) : 0;
    const int end = usable ? static_cast<int>(pixel::clamp(ceil(high), 0.0, length)) : 0;
    empty = empty || begin == end;
    axis.view.move(begin == end ? 0 : begin);
    axis.table.in = pixel::max(end - begin, 1);
  };
  narrow(job.x, 0);
  narrow(job.y, 1);
  if (empty) job.x.place.count = job.y.place.count = 0;
  choose_sampler(pass, job);
}

}  // namespace pixloom::fused
