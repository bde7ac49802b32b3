// Bad input throws, names the cause, and leaves `out` alone.

#include "support/wrong_calls.hpp"

// One test asks for more memory than there is, which AddressSanitizer would make fatal.
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() {
  return "allocator_may_return_null=1";
}

namespace pixloom::test {
namespace {

TEST(BadSteps, AreRefusedWhenTheyAreAdded) {
  const Pipeline p;
  EXPECT_INVALID("resize: width = 0 is not between 1 and", p.resize({.width = 0, .height = 4}));
  EXPECT_INVALID("height = 16777217", p.resize({.width = 1, .height = max_side + 1}));
  EXPECT_INVALID("give width and height", p.resize({}));
  EXPECT_INVALID("give width and height", p.resize({.width = 4, .shorter = 4}));
  EXPECT_INVALID("max_size only goes with shorter", p.resize({.longer = 4, .max_size = 9}));
  EXPECT_INVALID("pillow has no filter area; it has nearest",
                 p.resize({.width = 4, .filter = Filter::area, .like = Like::pillow}));
  EXPECT_INVALID("crop: height = 0", p.crop({.width = 4}));
  EXPECT_INVALID("crop: x = -1", p.crop({.x = -1, .width = 4, .height = 4}));
  EXPECT_INVALID("pad: left = -2", p.pad({.left = -2}));
  EXPECT_INVALID("fill = nan", p.pad({.fill = NAN}));
  EXPECT_INVALID("fill has 5 values", p.pad({.fill = {1, 2, 3, 4, 5}}));
  EXPECT_INVALID("pad_to: give width and height, or multiple", p.pad_to({.width = 4}));
  EXPECT_INVALID("box_format is required", p.crop_resize({.width = 4, .height = 4}));
  EXPECT_INVALID("average_chroma only goes with", p.convert_color({.average_chroma = true}));
  EXPECT_INVALID("only go with a YUV source",
                 p.convert_color({.source = Color::bgr, .range = YuvRange::full}));
  EXPECT_INVALID("std has a 0", p.normalize({.std = {1, 0, 1}}));
  EXPECT_INVALID("dtype is uint8", p.normalize({.dtype = DType::uint8}));
  EXPECT_INVALID("\"WHC\" is not one of", p.to_layout("WHC"));
  EXPECT_INVALID("unknown preset \"resnet\"", presets::by_name("resnet"));
}

TEST(BadSteps, APipelineHasLimits) {
  Pipeline longest;
  for (int i = 0; i < max_steps; ++i) longest = longest.flip(Direction::both);
  EXPECT_TRUE(same(longest(noise({3, 3})), noise({3, 3})));
  EXPECT_INVALID("at most 256 steps", longest.flip(Direction::both));
  const Pipeline boxed =
      Pipeline{}.crop_resize({.box_format = BoxFormat::xywh, .width = 4, .height = 4});
  EXPECT_INVALID("only one", boxed.then(boxed));
}

TEST(Names, ParseInAnyCaseAndListTheValidOnes) {
  for (const std::string_view name : names<DType>()) EXPECT_EQ(name_of(parse<DType>(name)), name);
  EXPECT_EQ(parse<Color>("Nv12"), Color::nv12);
  EXPECT_INVALID("constant, replicate", parse<Border>("mirror"));
  EXPECT_INVALID("99", name_of(static_cast<Filter>(99)));
  EXPECT_EQ(Device::parse("CUDA:3"), Device::cuda(3));
  EXPECT_EQ(Device::parse("auto").is_cuda(), cuda_device_count() > 0);
  for (const char* text : {"", "gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999"}) {
    EXPECT_INVALID("use cpu, cuda, cuda:N or auto", Device::parse(text));
  }
  EXPECT_INVALID("reference", set_simd_target("MMX"));
}

TEST(AMissingGpu, IsADeviceErrorAndTheCpuStillWorks) {
  const Device missing = Device::cuda(cuda_device_count());
  const std::string message = missing.str() + " is not available: ";
  const Tensor out = filled({6, 8, 3}, 7);
  EXPECT_ERROR(DeviceError, message, noise({4, 4}).to(missing));
  EXPECT_ERROR(DeviceError, message, Stream::create(missing));
  EXPECT_ERROR(DeviceError, message, memory_stats(missing));
  EXPECT_ERROR(DeviceError, message, wrap(out.data(), {.shape = {4}, .device = missing}));
  EXPECT_ERROR(DeviceError, message,
               resize(noise({9, 9, 3}), to_8x6, {.out = out, .device = missing}));
  EXPECT_TRUE(same(resize(filled({9, 9, 3}, 7), to_8x6), out));
}

class BadCalls : public DeviceTest {
 protected:
  static Tensor image(Dims shape, DType dtype = DType::uint8) {
    return noise(std::move(shape), 1, dtype).to(device());
  }
};
PIXLOOM_ON_EACH_DEVICE(BadCalls);

TEST_P(BadCalls, ARectangleThatLeavesALaterImageWritesNothing) {
  const std::vector<Tensor> list{image({9, 700, 3}), image({9, 650, 3}), image({9, 660, 3}),
                                 image({9, 640, 3})};
  const Tensor out = filled({4, 5, 50, 3}, 7).to(device());
  EXPECT_INVALID("crop: x + width = 650 exceeds the width 640 of image 3",
                 crop(list, {.x = 600, .width = 50, .height = 5}, {.out = out}));
  EXPECT_INVALID("crop: y + height = 10 exceeds the height 9 of image 0",
                 crop(list, {.y = 5, .width = 50, .height = 5}, {.out = out}));
  const Pipeline late =
      Pipeline{}.resize({.height = 9}).resize({.height = 9}).center_crop({645, 5});
  EXPECT_INVALID("center_crop: 645x5 exceeds the size 640x9 of image 3",
                 late.resize({.width = 50, .height = 5})(list, {.out = out}));
  EXPECT_TRUE(same(out, filled({4, 5, 50, 3}, 7)));
}

TEST_P(BadCalls, AnImageOfTheWrongKind) {
  EXPECT_INVALID("resize: image 0 is 5x0", resize(image({0, 5, 3}), to_8x6));
  EXPECT_INVALID("has 32 channels but 1 to 4 are allowed", resize(image({3, 32, 32}), to_8x6));
  EXPECT_INVALID("must be HW, HWC, CHW", resize(image({5}), to_8x6));
  EXPECT_INVALID("must be HW, HWC, CHW", resize(image({5, 5, 3}).permute("WHC"), to_8x6));
  EXPECT_INVALID("image 0 is int32", resize(image({5, 5}, DType::int32), to_8x6));
  EXPECT_INVALID("refers to nothing", resize(Tensor{}, to_8x6));
  EXPECT_INVALID("item 1 of the list is a batch",
                 resize({image({4, 4}), image({1, 4, 4, 1})}, to_8x6));
  EXPECT_INVALID("is nv12; convert_color it",
                 resize(image({6, 4}).with_color(Color::nv12), to_8x6));
  EXPECT_INVALID("no side may exceed", resize(image({1, 4096}), {.height = 1 << 13}));
  EXPECT_INVALID("pad_to: 4x4 is smaller", pad_to(image({5, 5}), {.width = 4, .height = 4}));
}

TEST_P(BadCalls, AWrongChannelCount) {
  const Tensor rgba = image({4, 4, 4});
  EXPECT_INVALID("bgr has 3 channels but image 0 has 4",
                 convert_color(rgba, Color::bgr, Color::rgb));
  EXPECT_INVALID("mean has 3 values but the image has 4", normalize(rgba, {.mean = {1, 2, 3}}));
  EXPECT_INVALID("fill has 2 values", pad(rgba, {.top = 1, .fill = {1, 2}}));
  EXPECT_INVALID("HW has room for 1 channel", to_layout(rgba, "HW"));
  EXPECT_INVALID("2 channels and no color tag", convert_color(image({4, 4, 2}), {}));
  EXPECT_INVALID("even width", convert_color(image({6, 5}), Color::nv12, Color::rgb));
  EXPECT_INVALID("3 rows for every 2", convert_color(image({7, 4}), Color::i420, Color::rgb));
  EXPECT_INVALID("must be uint8",
                 convert_color(image({6, 4}, DType::uint16), Color::nv12, Color::rgb));
}

TEST_P(BadCalls, AnOutThatDoesNotFit) {
  const Tensor in = image({9, 9, 3});
  const Tensor out = filled({2, 6, 8, 3}, 7).to(device());
  EXPECT_INVALID("out is (2, 6, 8, 3) uint8 but the result is (6, 8, 3) uint8",
                 resize(in, to_8x6, {.out = out}));
  EXPECT_INVALID("but the result is (6, 8, 3) float32",
                 Pipeline{}.resize(to_8x6).normalize()(in, {.out = out[0]}));
  EXPECT_INVALID("out is a list", resize(in, to_8x6, {.out = std::vector{out[0]}}));
  EXPECT_INVALID("out has 1 tensors for 2 images",
                 resize({in, in}, to_8x6, {.out = std::vector{out[0]}}));
  EXPECT_INVALID("out is one tensor", flip({out[0].clone(), in}, Direction::both, {.out = out}));
  EXPECT_INVALID("not an Image", resize(in, to_8x6, {.out = Image::empty(Color::rgb, 8, 6)}));
  EXPECT_TRUE(same(out, filled({2, 6, 8, 3}, 7)));
}

TEST_P(BadCalls, AnOutThatOverlaps) {
  const Tensor canvas = image({6, 20, 3});
  const Tensor left = canvas.region({0, 0, 8, 6});
  const Tensor middle = canvas.region({7, 0, 8, 6});
  const Tensor other = image({6, 8, 3});
  EXPECT_INVALID("flip: out overlaps the input", flip(left, Direction::both, {.out = left}));
  EXPECT_INVALID("out overlaps the input", flip(left, Direction::both, {.out = middle}));
  EXPECT_INVALID("out overlaps the input",
                 flip({other, left}, Direction::both, {.out = std::vector{middle, other.clone()}}));
  EXPECT_INVALID("out overlaps another tensor of out",
                 flip({other, other}, Direction::both, {.out = std::vector{left, middle}}));
  EXPECT_TRUE(same(canvas, image({6, 20, 3})));
  EXPECT_TRUE(same(flip(left, Direction::both, {.out = canvas.region({8, 0, 8, 6})}),
                   flip(left, Direction::both)));
}

TEST_P(BadCalls, BoxesThatAreMissingOrMisshapen) {
  const CropResize how{.box_format = BoxFormat::xywh, .width = 4, .height = 4};
  const Tensor in = image({9, 9, 3});
  const Tensor boxes = boxes_of({{0, 0, 4, 4}});
  EXPECT_INVALID("the call needs boxes", Pipeline{}.crop_resize(how)(in));
  EXPECT_INVALID("no step is crop_resize", Pipeline{}.resize(to_8x6)(in, boxes));
  EXPECT_INVALID("(3, 5) but must be (N, 4)", crop_resize(in, image({3, 5}), how));
  EXPECT_INVALID("not a batch of 2", crop_resize(image({2, 9, 9, 3}), boxes, how));
  EXPECT_INVALID("not a list", crop_resize(std::vector{in}, boxes, how));
}

TEST_P(BadCalls, MoreMemoryThanThereIsLeavesTheLibraryWorking) {
  const Tensor in = image({9, 9, 3});
  const Pipeline huge = Pipeline{}.resize({.width = max_side, .height = max_side});
  EXPECT_ERROR(OutOfMemory, "cannot allocate 844424930131968 bytes", huge(in));
  const Tensor out = filled({6, 8, 3}, 7).to(device());
  EXPECT_ERROR(OutOfMemory, device().str(), huge.resize(to_8x6)(in, {.out = out}));
  EXPECT_TRUE(same(out, filled({6, 8, 3}, 7)));
  EXPECT_TRUE(same(resize(in, to_8x6), resize(noise({9, 9, 3}), to_8x6)));
}

// Whether `action` throws an Error. Any other exception fails the test.
bool is_refused(const std::function<void()>& action) {
  return message_of<Error>(action) != message_of<Error>([] {});
}

TEST(EveryFunction, RefusesItsWrongCalls) {
  for (const WrongCall& wrong : wrong_calls()) {
    SCOPED_TRACE(wrong.function);
    std::string message;
    EXPECT_NO_THROW(message = message_of<Error>(wrong.call));
    EXPECT_TRUE(contains(message, wrong.part));
    EXPECT_FALSE(contains(message, "nothing was thrown"));
  }
}

// Tensors that few calls can use.
Tensors odd_tensors(Device device) {
  Tensors all{noise({}),         noise({0}),          noise({1}),
              noise({0, 2}),     noise({0, 4}),       noise({3, 0}),
              noise({2, 2, 0}),  noise({1, 1, 1}),    noise({2, 2, 5}),
              noise(Dims(8, 1)), noise({0, 2, 2, 3}), noise({3, 4}, 1, DType::float64)};
  for (Tensor& tensor : all) tensor = tensor.to(device);
  return all;
}

// Pictures that none can.
std::vector<Images> no_pictures() {
  const Image hollow = moved_from(Image::empty(Color::rgb, 4, 4));
  return {Tensor(), Tensors{Tensor()}, hollow, std::vector{hollow}, noise({}), noise({5, 0, 3})};
}

TEST_P(BadCalls, EachArgumentOfEachOperator) {
  const Scenery scenery{.device = device()};
  const std::vector<Step> steps = usual_steps(scenery);
  std::vector<Value> wrong{"?",
                           std::string(1, '\0'),
                           INT64_MIN,
                           INT64_MAX,
                           double{NAN},
                           double{INFINITY},
                           moved_from(PerChannel(1)),
                           PerChannel(NAN),
                           Numbers(noise(Dims(8, 1)))};
  for (const Images& images : no_pictures()) wrong.emplace_back(images);
  std::vector<Value> odd{{},
                         true,
                         int64_t{0},
                         -1.0,
                         3e38,
                         moved_from(Numbers(1)),
                         Numbers(-3e38),
                         Numbers(3e38),
                         Tensor(),
                         Images(),
                         Images(Tensors{})};
  for (const Tensor& tensor : odd_tensors(device())) {
    odd.insert(odd.end(), {Value(tensor), Value(Images(tensor)), Value(Numbers(tensor))});
  }

  for (const Operator* op : operators()) {
    const auto usual = std::ranges::find(steps, op, [](const Step& step) { return &step.op(); });
    ASSERT_NE(usual, steps.end()) << "add " << op->name << " to usual_steps";
    const Tensor input = scenery.input_of(*usual);
    for (std::size_t i = 0; i < op->parameters.size(); ++i) {
      const auto refuses = [&](const Value& value) {
        std::vector<std::optional<Value>> arguments(op->parameters.size());
        for (std::size_t k = 0; k < arguments.size(); ++k) {
          arguments[k] = k == i ? value : usual->argument(k);
        }
        return is_refused(
            [&] { run_step(Pipeline{}.then({*op, arguments}), input).synchronize(); });
      };
      SCOPED_TRACE(testing::Message() << op->name << ": " << op->parameters[i].name);
      EXPECT_FALSE(refuses(usual->argument(i)));
      for (const Value& value : wrong) EXPECT_TRUE(refuses(value)) << &value - wrong.data();
      for (const Value& value : odd) EXPECT_NO_THROW(refuses(value)) << &value - odd.data();
    }
  }
}

TEST_P(BadCalls, EachInputOfEachOperatorAndFunction) {
  const Scenery scenery{.device = device()};
  const Tensors odd = odd_tensors(device());
  for (const Step& step : usual_steps(scenery)) {
    SCOPED_TRACE(step.name());
    const Pipeline one = Pipeline{}.then(step);
    for (const Images& images : no_pictures()) EXPECT_TRUE(is_refused([&] { one(images); }));
    for (const Tensor& tensor : odd) EXPECT_NO_THROW(is_refused([&] { run_step(one, tensor); }));
  }
  for (const Function& function : usual_functions(scenery)) {
    for (std::size_t i = 0; i < function.inputs.size(); ++i) {
      const auto refuses = [&](const Tensor& tensor) {
        Tensors inputs = function.inputs;
        inputs[i] = tensor;
        return is_refused([&] { joined_bytes(function.call(inputs, {})); });
      };
      SCOPED_TRACE(testing::Message() << function.name << ", input " << i);
      EXPECT_TRUE(refuses({}));
      for (const Tensor& tensor : odd) EXPECT_NO_THROW(refuses(tensor)) << tensor.str();
    }
  }
}

TEST_P(BadCalls, EachRunOfEachOperatorAndFunction) {
  struct Crooked final : Allocator {
    void* allocate(int64_t, int64_t, Device) override { return reinterpret_cast<void*>(1); }
    void deallocate(void*, int64_t, Device) noexcept override {}
  };
  const Image hollow = moved_from(Image::empty(Color::rgb, 4, 4));
  for (const Sample& sample : usual_samples({.device = device()})) {
    SCOPED_TRACE(sample.name);
    const Tensor right = sample.call({})[0].to(Device::cpu());
    const Foreign same{.shape = right.shape(), .dtype = right.dtype(), .layout = right.layout()};
    const Tensor read_only = wrap(static_cast<const void*>(right.data()), same);
    std::vector<pixloom::Run> runs{{.out = hollow},
                                   {.out = std::vector{hollow}},
                                   {.out = read_only},
                                   {.out = noise({7, 7, 7, 7, 7})},
                                   {.out = Tensors(99, right)}};
    if (sample.name != "find_contours") {  // which runs on the CPU, in Pixloom's own memory
      runs.push_back({.device = Device::cuda(INT32_MAX)});
      runs.push_back({.allocator = std::make_shared<Crooked>()});
    }
    for (const pixloom::Run& run : runs) {
      EXPECT_TRUE(is_refused([&] { sample.call(run); })) << &run - runs.data();
    }
    for (const Images& out : {Images(Tensor()), Images(Tensors{}), Images(Tensors(2))}) {
      EXPECT_NO_THROW(is_refused([&] { sample.call({.out = out, .seed = INT64_MIN}); }));
    }
  }
}

}  // namespace
}  // namespace pixloom::test
