// The measurements: their checks, their results and their jobs.

#include <algorithm>
#include <pixloom/statistics.hpp>

#include "core/check.hpp"
#include "ops/analysis.hpp"
#include "ops/statistics/histograms.hpp"
#include "ops/statistics/launch.hpp"
#include "ops/statistics/measures.hpp"

namespace pixloom::ops::statistics {

using core::require;

namespace {

// A call that measures each channel of some images, perhaps under a mask.
class Measurement {
 public:
  Measurement(const char* op, const Images& images, const Images& mask, const Run& run, int results)
      : gallery(op, "the image", images),
        call(op, run, {images, mask}, gallery.count, results),
        op_(op),
        mask_(mask) {
    for (const Images::Item& item : images.items()) {
      const std::string& layout = std::get<Tensor>(item).layout();
      has_channels_ = has_channels_ || layout.find('C') != std::string::npos;
      is_planar_ = is_planar_ && layout.ends_with("CHW");
    }
    if (mask) check_mask();
  }

  // The next result, which has `one` for each channel of each image.
  Tensor result(const char* name, DType dtype, Dims one = {}) {
    if (has_channels_) one.insert(one.begin(), gallery.channels);
    return call.result(name, gallery.batched(std::move(one)), dtype);
  }

  // Calls `work(subject)` if there are images, and returns the results.
  template <class Work>
  std::vector<Tensor> finish(const Work& work) {
    if (gallery.count > 0) {
      const std::vector<Task> all = tasks();
      const Subject subject{op_, all, gallery.dtype, is_planar_ ? 1 : gallery.channels,
                            static_cast<bool>(mask_)};
      call.launching([&] { work(subject); });
    }
    return call.finish();
  }

  template <class Summary>
  Summary* summaries(const PartList& parts) {
    return call.allocate<Summary>(int64_t{parts.count} * parts.channels);
  }

  const Gallery gallery;
  Analysis call;

 private:
  void check_mask() const {
    const Gallery masks(op_, "the mask", mask_);
    require(masks.dtype == DType::uint8 && masks.channels == 1, op_, ": the mask has ",
            masks.channels, masks.channels == 1 ? " channel of " : " channels of ", masks.dtype,
            " but must have 1 of uint8");
    require(masks.count == 1 || masks.count == gallery.count, op_, ": there are ", masks.count,
            " masks for ", gallery.count, " images; give one for all, or one for each");
    const auto sizes = std::max(std::ssize(gallery.sizes), std::ssize(masks.sizes));
    for (int64_t i = 0; i < std::min<int64_t>(sizes, gallery.count); ++i) {
      const Size own = masks.size(i);
      const Size image = gallery.size(i);
      require(own == image, op_, ": the mask of image ", i, " is ", own.width, "x", own.height,
              " but must be ", image.width, "x", image.height);
    }
  }

  // One for each image, or for each plane if that saves interleaving them.
  std::vector<Task> tasks() {
    const int planes = is_planar_ ? gallery.channels : 1;
    require(gallery.count * planes <= INT32_MAX, op_, ": there are ", gallery.count * planes,
            " planes, but at most ", INT32_MAX, " are allowed");
    const std::vector<Picture> masks = mask_ ? call.pictures(mask_) : std::vector<Picture>();
    std::vector<Task> all(gallery.count * planes);
    for (int c = 0; c < planes; ++c) {
      const std::vector<Picture> sources = call.pictures(is_planar_ ? plane(c) : gallery.images);
      for (int i = 0; i < gallery.count; ++i) {
        const int index = i * planes + c;
        all[index] = {sources[i], mask_ ? masks[i] : sources[i], index};
      }
    }
    return all;
  }

  Images plane(int c) const {
    std::vector<Images::Item> items;
    for (const Images::Item& item : gallery.images.items()) {
      const auto& tensor = std::get<Tensor>(item);
      items.emplace_back(tensor.select(-3, c));
    }
    return items;
  }

  const char* op_;
  const Images& mask_;
  bool has_channels_ = false;
  bool is_planar_ = true;
};

Binning binning_of(const Histogram& how, DType dtype) {
  constexpr int most_bins = 1 << 20;
  require(how.bins >= 1 && how.bins <= most_bins, "histogram: bins is ", how.bins,
          " but must be between 1 and ", most_bins);
  const auto bins = static_cast<int>(how.bins);
  if (!how.range) {
    require(size_of(dtype) <= 2 && !pixel::is_float(dtype), "histogram: the image is ", dtype,
            ", which needs a range");
    return {dtype, bins, pixel::lowest(dtype), pixel::highest(dtype) + 1};
  }
  // OpenCV takes the range as float32, which matters for values that lie on an edge.
  const auto rounded = [&](double end) {
    const volatile auto narrow = static_cast<float>(end);  // GCC 12 drops a pair of round trips
    return pixel::is_pixel_type(dtype) ? narrow : end;
  };
  const auto [low, high] = *how.range;
  const Binning binning(dtype, bins, rounded(low), rounded(high));
  require(binning.scale > 0 && std::isfinite(binning.scale + binning.offset),
          "histogram: range is (", low, ", ", high, ") but must be finite and rise",
          pixel::is_pixel_type(dtype) ? ", as float32" : "");
  return binning;
}

}  // namespace
}  // namespace pixloom::ops::statistics

namespace pixloom {

using namespace ops::statistics;
using ops::Count;
using ops::elements;

Tensor histogram(const Images& images, const Histogram& how, const Run& run) {
  Measurement measurement("histogram", images, how.mask, run, 1);
  ops::Analysis& call = measurement.call;
  const DType dtype = measurement.gallery.dtype;
  const Binning binning = binning_of(how, dtype);
  auto* counts = elements<Count>(measurement.result("counts", DType::int64, {how.bins}));
  return measurement.finish([&](const Subject& subject) {
    if (size_of(dtype) > 1) {
      launch(CountValues{histogram_parts(subject, call, binning.bins), binning, counts}, call);
    } else if (dtype == DType::uint8 && binning.bins == byte_levels && binning.low == 0 &&
               binning.high == byte_levels) {
      count_bytes(subject, call, counts);
    } else {
      const int64_t slots = std::ssize(subject.tasks) * subject.channels;
      auto* levels = call.allocate<Count>(slots * byte_levels);
      count_bytes(subject, call, levels);
      call.for_each(slots * how.bins, MergeLevels{levels, dtype == DType::int8, binning, counts});
    }
  })[0];
}

Extremes min_max(const Images& images, const MinMax& how, const Run& run) {
  const int64_t capacity = how.capacity.value_or(0);
  constexpr int64_t most_locations = 1 << 24;
  require(capacity >= 0 && capacity <= most_locations, "min_max: capacity is ", capacity,
          " but must be between 0 and ", most_locations);
  Measurement measurement("min_max", images, how.mask, run, 6);
  ops::Analysis& call = measurement.call;
  const DType dtype = measurement.gallery.dtype;
  const auto value = [&](const char* name) {
    return elements<uint8_t>(measurement.result(name, dtype));
  };
  const auto location = [&](const char* name) {
    const Dims one = how.capacity ? Dims{capacity, 2} : Dims{2};
    return elements<std::int32_t>(measurement.result(name, DType::int32, one));
  };
  const auto count = [&](const char* name) -> int64_t* {
    if (how.capacity) return elements<int64_t>(measurement.result(name, DType::int64));
    call.no_result(name);
    return nullptr;
  };
  const std::array values{value("min"), value("max")};
  const std::array locations{location("min_location"), location("max_location")};
  const std::array counts{count("min_count"), count("max_count")};

  const std::vector<Tensor> all = measurement.finish([&](const Subject& subject) {
    // The CPU reads a usual part of bytes in less than a microsecond, so its ends would count.
    const bool is_quick = !call.on_gpu() && size_of(dtype) * subject.channels == 1;
    const PartList parts = parts_of(subject, call, (is_quick ? 3 : 1) * part_pixels);
    FindExtremes find{parts,
                      Ordering(dtype),
                      measurement.summaries<Range>(parts),
                      {values[0], values[1]},
                      {},
                      how.capacity ? call.allocate<Pattern>(2 * parts.slots()) : nullptr};
    if (!how.capacity) std::ranges::copy(locations, find.locations);
    launch(find, call);
    if (!how.capacity) return;
    launch(CountMatches{parts,
                        find.order,
                        measurement.summaries<Tally>(parts),
                        {counts[0], counts[1]},
                        find.patterns,
                        {locations[0], locations[1]},
                        capacity},
           call);
  });
  return {all[0], all[1], all[2], all[3], all[4], all[5]};
}

Tensor count_nonzero(const Images& images, const CountNonzero& how, const Run& run) {
  Measurement measurement("count_nonzero", images, how.mask, run, 1);
  auto* counts = elements<int64_t>(measurement.result("counts", DType::int64));
  return measurement.finish([&](const Subject& subject) {
    const PartList parts = parts_of(subject, measurement.call);
    Tally* tallies = measurement.call.on_gpu() ? nullptr : measurement.summaries<Tally>(parts);
    launch(CountMatches{parts, Ordering(parts.dtype), tallies, {counts}}, measurement.call);
  })[0];
}

Moments mean_std(const Images& images, const MeanStd& how, const Run& run) {
  Measurement measurement("mean_std", images, how.mask, run, 2);
  auto* means = elements<double>(measurement.result("mean", DType::float64));
  auto* deviations = elements<double>(measurement.result("std", DType::float64));
  const std::vector<Tensor> all = measurement.finish([&](const Subject& subject) {
    const PartList parts = parts_of(subject, measurement.call);
    launch(FindMoments{parts, Ordering(parts.dtype), measurement.summaries<Sums>(parts), means,
                       deviations},
           measurement.call);
  });
  return {all[0], all[1]};
}

Tensor image_area(const Images& images, const Run& run) {
  const ops::Gallery gallery("image_area", "the image", images);
  ops::Analysis call("image_area", run, {images}, gallery.count, 1);
  auto* out = elements<int64_t>(call.result("areas", gallery.batched({}), DType::int64));
  std::vector<int64_t> areas;
  areas.reserve(gallery.sizes.size());
  for (const ops::Size size : gallery.sizes) areas.push_back(int64_t{size.width} * size.height);
  if (gallery.count > 0) {
    const CopyArea copy{areas.size() > 1 ? call.share<int64_t>(areas) : nullptr, areas[0], out};
    call.launching([&] { call.for_each(gallery.count, copy); });
  }
  return call.finish()[0];
}

}  // namespace pixloom
