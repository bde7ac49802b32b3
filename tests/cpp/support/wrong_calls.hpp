#pragma once

#include <pixloom/dlpack.hpp>

#include "core/dlpack.hpp"
#include "support/calls.hpp"

// Wrong calls of all that is public and takes no `Run`, and of the functions' own options.
// tests/python/test_argument_tables.py sees to it that no function is left out.

namespace pixloom::test {

/// What is left of `value` when it has been moved from.
template <class T>
T moved_from(T value) {
  const T other = std::move(value);
  return value;  // NOLINT(bugprone-use-after-move)
}

struct WrongCall {
  const char* function;
  /// Of the message of the Error that it throws.
  const char* part;
  std::function<void()> call;
};

inline std::vector<WrongCall> wrong_calls() {
  static const Tensor none;
  static const Tensor rgb = noise({6, 8, 3});
  static const Tensor gray = noise({6, 8});
  static const Tensor scalar = noise({});
  static const Tensor four = noise({6, 4});
  static const Tensor points = noise({6, 2});
  static const Tensor scores = noise({6});
  static const Device missing = Device::cuda(INT32_MAX);
  static const Pipeline steps = Pipeline{}.flip(both);
  static const Image hollow = moved_from(Image::empty(Color::nv12, 4, 4));
  static constexpr int64_t least = INT64_MIN;
  static constexpr int64_t most = INT64_MAX;
  static constexpr BoxFormat xywh = BoxFormat::xywh;
  static constexpr const char* nothing = "refers to nothing";
  static constexpr const char* nowhere = "/dev/null/no.png";
  static const std::vector<std::filesystem::path> files{nowhere};
#define NO(Enum) static_cast<Enum>(200)
#define WRONG(function, part, ...)      \
  {                                     \
    function, part, [] { __VA_ARGS__; } \
  }
  return {
    WRONG("Tensor::empty", "negative", Tensor::empty({least})),
        WRONG("Tensor::empty", "address space", Tensor::empty({most, most})),
        WRONG("Tensor::empty", "rank 9", Tensor::empty(Dims(9, 1))),
        WRONG("Tensor::empty", "dtype 200", Tensor::empty({1}, NO(DType))),
        WRONG("Tensor::empty", "memory 200", Tensor::empty({1}, {}, {.memory = NO(Memory)})),
        WRONG("Tensor::empty", "alignment", Tensor::empty({1, 1}, {}, {.row_alignment = least})),
        WRONG("Tensor::empty", "alignment", Tensor::empty({1}, {}, {.alignment = most})),
        WRONG("Tensor::empty", "not available", Tensor::empty({1}, {}, {.device = missing})),
        WRONG("Tensor::shape", nothing, moved_from(rgb).shape()),
        WRONG("Tensor::width", "has no W", scalar.width()),
        WRONG("Tensor::data", nothing, none.data(Stream{})),
        WRONG("Tensor::record", nothing, none.record({})),
        WRONG("Tensor::to", "not available", rgb.to(missing)),
        WRONG("Tensor::packed", nothing, none.packed()),
        WRONG("Tensor::clone", nothing, none.clone()),
        WRONG("Tensor::operator[]", "out of range", scalar[0]),
        WRONG("Tensor::select", "out of range", rgb.select(INT32_MIN, 0)),
        WRONG("Tensor::select", "out of range", rgb.select(0, least)),
        WRONG("Tensor::slice", "leave the extent", rgb.slice(0, 5, 2, least)),
        WRONG("Tensor::slice", "leave the extent", rgb.slice(0, most, most, most)),
        WRONG("Tensor::slice", "negative", rgb.slice(0, 0, least)),
        WRONG("Tensor::region", "leaves the image", rgb.region({most, most, most, most})),
        WRONG("Tensor::region", "empty", rgb.region({0, 0, least, 1})),
        WRONG("Tensor::permute", "out of range", rgb.permute({0, 1, INT32_MAX})),
        WRONG("Tensor::permute", "no reordering", rgb.permute("HWW")),
        WRONG("Tensor::reshape", "negative", rgb.reshape({-1, -1})),
        WRONG("Tensor::reshape", "does not hold", rgb.reshape({0, -1})),
        WRONG("Tensor::reshape", "address space", rgb.reshape({most, most, 0})),
        WRONG("Tensor::with_layout", "layout", rgb.with_layout("HHC")),
        WRONG("Tensor::with_color", "color 200", gray.with_color(NO(Color))),
        WRONG("Tensor::with_color", "color 200", rgb.with_color(NO(Color))),
        WRONG("wrap", "null", wrap(static_cast<void*>(nullptr), {.shape = {1}})),
        WRONG("wrap", "address space", wrap(rgb.data(), {.shape = {3}, .strides = {least}})),
        WRONG("wrap", "pitch", wrap(rgb.data(), {.shape = {2, 2}, .pitch = most})),
        WRONG("wrap", "dtype 200", wrap(rgb.data(), {.shape = {1}, .dtype = NO(DType)})),
        WRONG("wrap", "color 200", wrap(rgb.data(), {.shape = {1, 1, 3}, .color = NO(Color)})),
        WRONG("wrap", "the buffer has", wrap(rgb.data(), {.shape = {1}, .buffer_size = least})),
        WRONG("copy", nothing, copy(rgb, none)), WRONG("copy", "overlap", copy(rgb, rgb)),
        WRONG("Batch::Batch", "no dimension", Batch(scalar).size()),
        WRONG("Batch::Batch", nothing, Batch(Tensors{rgb, none}).tensor()),
        WRONG("Batch::operator[]", "out of range", Batch{rgb}[least]),
        WRONG("Images::Images", "", steps(Images())),
        WRONG("Image::Image", "first plane", Image(Color::nv12, {})),
        WRONG("Image::Image", nothing, Image(Color::nv12, {gray, none})),
        WRONG("Image::Image", "color 200", Image(NO(Color), {gray})),
        WRONG("Image::Image", "matrix 200", Image(Color::gray, {gray}, NO(YuvMatrix))),
        WRONG("Image::Image", "range 200", Image(Color::gray, {gray}, {}, NO(YuvRange))),
        WRONG("Image::empty", "empty", Image::empty(Color::nv12, least, 2)),
        WRONG("Image::empty", "address space", Image::empty(Color::nv12, most, most)),
        WRONG("Image::width", "moved", hollow.width()),
        WRONG("Image::to", "not available", Image::empty(Color::nv12, 2, 2).to(missing)),
        WRONG("PerChannel::PerChannel", "0 values", pad(rgb, {.fill = moved_from(PerChannel(1))})),
        WRONG("Numbers::Numbers", "values for the shape", Numbers({1, 2}, Dims{3})),
        WRONG("Numbers::Numbers", "address space", Numbers({}, Dims{most, most, 0})),
        WRONG("Numbers::Numbers", "a row has", Numbers({{1, 2}, {3, 4, 5}})),
        WRONG("Numbers::Numbers", "required", rotate(rgb, {.angle = moved_from(Numbers(1))})),

        WRONG("name_of", "filter 200", name_of(NO(Filter))),
        WRONG("parse", "unknown", parse<DType>({})),
        WRONG("Device::cuda", "negative", Device::cuda(INT32_MIN)),
        WRONG("Device::parse", "unknown device", Device::parse({})),
        WRONG("Stream::create", "needs a GPU", Stream::create(Device::cpu())),
        WRONG("Stream::current", "no streams", Stream::current(Device::cpu())),
        WRONG("Stream::synchronize", "not available", Stream::current(missing).synchronize()),
        WRONG("StreamScope::StreamScope", "default-constructed", StreamScope{Stream{}}),
        WRONG("StreamScope::StreamScope", "default-constructed",
              StreamScope{moved_from(Stream::current())}),
        WRONG("device_name", "not available", device_name(missing)),
        WRONG("synchronize", "not available", synchronize(missing)),
        WRONG("memory_stats", "needs a GPU", memory_stats(Device::cpu())),
        WRONG("set_pool_limit", "negative", set_pool_limit(least)),
        WRONG("trim_memory", "needs a GPU", trim_memory(Device::cpu())),
        WRONG("set_num_threads", "not between", set_num_threads(INT32_MAX)),
        WRONG("set_simd_target", "not available", set_simd_target("?")),

        WRONG("from_dlpack", "null", from_dlpack(static_cast<DLManagedTensor*>(nullptr))),
        WRONG("from_dlpack", "null", from_dlpack(static_cast<DLManagedTensorVersioned*>(nullptr))),
        WRONG("from_dlpack", "rank", core::dl::Legacy bad{}; bad.view.rank = -1;
              from_dlpack(reinterpret_cast<DLManagedTensor*>(&bad))),
        WRONG("fits_dlpack", nothing, fits_dlpack(none)),
        WRONG("to_dlpack", "memory 200", to_dlpack(rgb, {.memory = NO(Memory)})),
        WRONG("to_dlpack_versioned", nothing, to_dlpack_versioned(none)),

        WRONG("Step::Step", "no operator", Step(Operator{}, {})),
        WRONG("Step::Step", "no operator", Step(Operator{nullptr, nullptr, {}}, {})),
        WRONG("Step::Step", "arguments for",
              Step(*operators()[0], std::vector<std::optional<Value>>(99))),
        WRONG("Step::argument", "no parameter", Step(Flip{}).argument(SIZE_MAX)),
        WRONG("Step::argument", "moved", moved_from(Step(Flip{})).argument(0)),
        WRONG("Pipeline::then", "moved", steps.then(moved_from(Step(Invert{})))),
        WRONG("Pipeline::flip", "direction 200", steps.flip(NO(Direction))),
        WRONG("Pipeline::convert_color", "color 200", steps.convert_color(NO(Color), Color::rgb)),
        WRONG("Pipeline::cast", "dtype 200", steps.cast(NO(DType))),
        WRONG("Pipeline::to_layout", "is not one of", steps.to_layout(std::string_view())),
        WRONG("Pipeline::operator()", nothing, moved_from(steps)(none)),
        WRONG("Pipeline::explain", nothing, steps.explain(none)),
        WRONG("Pipeline::explain", "", steps.explain(Images(), none)),
        WRONG("Pipeline::geometry", "each side", steps.geometry(most, 1)),
        WRONG("Pipeline::geometry", "less than 0", steps.geometry(1, 1, least)),
        WRONG("Pipeline::from_json", "pipeline JSON", Pipeline::from_json({})),
        WRONG("Pipeline::from_huggingface", "", Pipeline::from_huggingface(nowhere, NO(Like))),
        WRONG("by_name", "unknown preset", presets::by_name({})),
        WRONG("Geometry::to_output", "box_format 200", Geometry{}.to_output({}, NO(BoxFormat))),
        WRONG("Geometry::to_input", "box_format 200", Geometry{}.to_input({}, NO(BoxFormat))),
        WRONG("flip", "direction 200", flip(rgb, NO(Direction))),
        WRONG("cast", "dtype 200", cast(rgb, NO(DType))),
        WRONG("to_layout", "is not one of", to_layout(rgb, "")),
        WRONG("convert_color", "color 200", convert_color(rgb, Color::rgb, NO(Color))),
        WRONG("crop_resize", "", crop_resize(rgb, none, {xywh, 2, 2})),
        WRONG("crop_resize", "", crop_resize(Images(), four, {xywh, 2, 2})),

        WRONG("histogram", "bins", histogram(rgb, {.bins = most})),
        WRONG("histogram", "range", histogram(rgb, {.range = {{NAN, 1}}})),
        WRONG("min_max", "capacity", min_max(rgb, {.capacity = most})),
        WRONG("min_max", "capacity", min_max(rgb, {.capacity = least})),
        WRONG("count_nonzero", "mask", count_nonzero(rgb, {.mask = hollow})),
        WRONG("mean_std", "mask", mean_std(rgb, {.mask = Tensors{}})),
        WRONG("image_area", "missing", image_area(Images())),
        WRONG("nms", "box_format 200", nms(four, scores, {NO(BoxFormat)})),
        WRONG("nms", "iou", nms(four, scores, {xywh, NAN})),
        WRONG("nms_padded", "max_count",
              nms_padded(four, scores, {.box_format = xywh, .max_count = most})),
        WRONG("dominant_boxes", "min_score",
              dominant_boxes(four, scores, {.box_format = xywh, .min_score = NAN})),
        WRONG("min_area_rect", "offsets", min_area_rect(points, {.offsets = scalar})),
        WRONG("find_contours", "200", find_contours(gray, {NO(ContourMode)})),
        WRONG("connected_components", "connectivity",
              connected_components(gray, {.connectivity = least})),
        WRONG("connected_components", "max_", connected_components(gray, {.max_count = most})),
        WRONG("sift", "max_count", sift(gray, {.max_count = most})),
        WRONG("sift", "sigma", sift(gray, {.sigma = NAN})),
        WRONG("match_descriptors", "200", match_descriptors(gray, gray, {NO(Norm)})),
        WRONG("match_descriptors", "k", match_descriptors(gray, gray, {.k = most})),
        WRONG("find_homography", "200",
              find_homography(points, points, {.method = NO(HomographyMethod)})),
        WRONG("find_homography", "200", find_homography(points, points, {.dtype = NO(DType)})),
        WRONG("find_homography", "iterations",
              find_homography(points, points, {.iterations = most})),
        WRONG("resize_volume", "filter 200",
              resize_volume(rgb, {.width = 2, .filter = NO(Filter)})),
        WRONG("resize_volume", "filter 200",
              resize_volume(rgb, {.width = 2, .grow_filter = NO(Filter)})),
        WRONG("resize_volume", "dtype 200", resize_volume(rgb, {.width = 2, .dtype = NO(DType)})),
        WRONG("resize_volume", "width", resize_volume(rgb, {.width = most})),
        WRONG("split_channels", nothing, split_channels(Tensors{rgb, none})),
        WRONG("merge_channels", "no parts", merge_channels(std::vector<Batch>{})),

        WRONG("text_size", "size", text_size("a", {.size = most})),
        WRONG("text_size", "padding", text_size("a", {.padding = least})),
        WRONG("Drawing::box", "box_format 200", Drawing().box({}, NO(BoxFormat))),
        WRONG("Drawing::rotated_box", "thickness",
              Drawing().rotated_box({}, 1, 1, 0, {.thickness = most})),
        WRONG("Drawing::line", "thickness", Drawing().line({}, {}, {.thickness = least})),
        WRONG("Drawing::arrow", "thickness", Drawing().arrow({}, {}, {.thickness = least})),
        WRONG("Drawing::polyline", "thickness", Drawing().polyline({}, {.thickness = least})),
        WRONG("Drawing::polygon", "thickness", Drawing().polygon({}, {.thickness = least})),
        WRONG("Drawing::circle", "radius", Drawing().circle({}, -1)),
        WRONG("Drawing::point", "radius", Drawing().point({}, {}, -1)),
        WRONG("Drawing::text", "UTF-8", Drawing().text("\xff", {})),
        WRONG("Drawing::mask", "", Drawing().mask(none)),
        WRONG("Drawing::mask", "box_format 200", Drawing().mask(gray, {}, NO(BoxFormat))),
        WRONG("Drawing::blur", "size", Drawing().blur({}, xywh, most)),
        WRONG("Drawing::blur", "box_format 200", Drawing().blur({}, NO(BoxFormat), 3)),
        WRONG("draw", "drawings", draw(rgb, std::vector<Drawing>(2))),
        WRONG("draw", "", draw(Images(), moved_from(Drawing().point({})))),

        WRONG("load", "color 200", load(nowhere, {NO(Color)})), WRONG("load", "", load({})),
        WRONG("decode", "", decode(std::string_view())),
        WRONG("decode", "max_pixels", decode(encode(rgb, "png"), {.max_pixels = least})),
        WRONG("file_format", "", file_format({})), WRONG("save", "", save(nowhere, none)),
        WRONG("encode", "quality", encode(rgb, "jpg", {INT32_MIN})),
        WRONG("encode", nothing, encode(none, "png")), WRONG("encode", "", encode(rgb, {})),
        WRONG("NpyWriter::NpyWriter", "", NpyWriter("/dev/null/no.npy")),
        WRONG("NpyWriter::append", nothing,
              NpyWriter(testing::TempDir() + "never.npy").append(none)),
        WRONG("NpyWriter::append", "", NpyWriter(testing::TempDir() + "never.npy").append(scalar)),
        WRONG("Loader::Loader", "source", Loader(Loader::Source(), steps)),
        WRONG("Loader::Loader", "batch_size", Loader(files, steps, {.batch_size = least})),
        WRONG("Loader::Loader", "color 200", Loader(files, steps, {.load = {NO(Color)}})),
        WRONG("Loader::ready", "moved", Loader one(files, steps);
              one.ready(std::chrono::milliseconds::min()); const Loader other = std::move(one);
              one.ready()),  // NOLINT(bugprone-use-after-move)
        WRONG("preview", "max_size", preview(rgb, {}, least)),
        WRONG("preview", "low", preview(rgb, {.low = NAN})), WRONG("preview", "", preview(hollow)),
        WRONG("show", "", show(Images())),
        WRONG("Window::Window", "high", Window({.high = NAN}).update(rgb)),
        WRONG("Window::update", nothing, Window().update(none)),
        WRONG("Window::wait", "", Window().wait(NAN)),
  };
#undef WRONG
#undef NO
}

}  // namespace pixloom::test
