// The stored form of a pipeline.

#include "support/cases.hpp"

namespace pixloom::test {
namespace {

// Users have files like this. Every later release must read it, so it is never edited.
constexpr std::string_view version_1 = R"({
  "format": "pixloom-pipeline",
  "version": 1,
  "steps": [
    {"op":"convert_color","source":"nv12","target":"bgr","matrix":"bt709","range":"full","like":"pillow"},
    {"op":"resize","shorter":256,"max_size":400,"filter":"cubic","like":"torchvision"},
    {"op":"resize","width":300,"height":200,"filter":"area","like":"opencv5"},
    {"op":"resize","longer":280,"filter":"nearest_exact","like":"opencv"},
    {"op":"crop","x":1,"y":2,"width":230,"height":170},
    {"op":"center_crop","width":224,"height":160,"like":"torchvision_v1"},
    {"op":"letterbox","width":64,"height":48,"fill":[1.0,2.0,3.0],"filter":"hamming","like":"pillow"},
    {"op":"crop_resize","box_format":"xyxy","width":20,"height":10,"filter":"lanczos","like":"opencv","fill":5.0},
    {"op":"pad","top":1,"bottom":2,"left":3,"right":4,"border":"reflect101","fill":6.0},
    {"op":"pad_to","multiple":32,"anchor":"center","border":"wrap","fill":7.0},
    {"op":"pad_to","width":40,"height":50,"anchor":"top_left","border":"constant","fill":8.0},
    {"op":"flip","direction":"vertical"},
    {"op":"normalize","scale":0.00392156862745098,"mean":[0.485,0.456,0.406],"std":0.25,"dtype":"bfloat16","like":"opencv"},
    {"op":"cast","dtype":"int8","scale":40.0,"offset":-0.5},
    {"op":"to_layout","layout":"NCHW"}
  ]
}
)";

Pipeline with_steps(const std::string& steps) {
  return Pipeline::from_json(R"({"steps": [)" + steps + "]}");
}

TEST(Json, ReadsVersion1) {
  const Pipeline expected =
      Pipeline{}
          .convert_color({Color::nv12, Color::bgr, YuvMatrix::bt709, YuvRange::full, Like::pillow})
          .resize(
              {.shorter = 256, .max_size = 400, .filter = Filter::cubic, .like = Like::torchvision})
          .resize({.width = 300, .height = 200, .filter = Filter::area, .like = Like::opencv5})
          .resize({.longer = 280, .filter = Filter::nearest_exact})
          .crop({1, 2, 230, 170})
          .center_crop({224, 160, Like::torchvision_v1})
          .letterbox({64, 48, {1, 2, 3}, Filter::hamming, Like::pillow})
          .crop_resize({BoxFormat::xyxy, 20, 10, Filter::lanczos, Like::opencv, 5})
          .pad({1, 2, 3, 4, Border::reflect101, 6})
          .pad_to({.multiple = 32, .anchor = Anchor::center, .border = Border::wrap, .fill = 7})
          .pad_to({.width = 40, .height = 50, .fill = 8})
          .flip(Direction::vertical)
          .normalize({1.0 / 255, {0.485, 0.456, 0.406}, 0.25, DType::bfloat16, Like::opencv})
          .cast({DType::int8, 40, -0.5})
          .to_layout("NCHW");
  EXPECT_EQ(Pipeline::from_json(version_1).to_json(), expected.to_json());
}

TEST(Json, ARoundTripKeepsTheResults) {
  for (const std::uint64_t seed : seeds(150)) {
    const Case before = random_case(seed);
    Case after = before;
    after.pipeline = Pipeline::from_json(before.pipeline.to_json());
    ASSERT_TRUE(after.pipeline == before.pipeline) << before.pipeline.to_json();
    ASSERT_TRUE(same(after()[0], before()[0])) << before.pipeline.to_json();
  }
}

TEST(Json, ReadsWhatEditorsWrite) {
  const Pipeline expected = Pipeline{}.resize({.width = 8, .filter = Filter::cubic});
  const std::string text =
      "{\r\n // a note\r\n \"Steps\": [{\"OP\": \"Resize\", \"width\": 8.0, \"height\": null, "
      "\"filter\": \"CUBIC\"}]}\r\n";
  EXPECT_TRUE(Pipeline::from_json(text) == expected);
  EXPECT_TRUE(Pipeline::from_json("\xEF\xBB\xBF" + text) == expected);
  std::string little = "\xFF\xFE";
  std::string big = "\xFE\xFF";
  for (const char c : text) {
    little += {c, '\0'};
    big += {'\0', c};
  }
  EXPECT_TRUE(Pipeline::from_json(little) == expected);
  EXPECT_TRUE(Pipeline::from_json(big) == expected);
  EXPECT_FALSE(with_steps(R"({"op": "resize", "width": 8})") == expected);
}

TEST(Json, NamesTheStepAndTheMistake) {
  EXPECT_INVALID("step 2: unknown op \"blur\"; use one of ",
                 with_steps(R"({"op": "flip"}, {"op": "blur"})"));
  EXPECT_INVALID("unknown key \"widht\"; use one of",
                 with_steps(R"({"op": "resize", "widht": 4})"));
  EXPECT_INVALID("shorter is 4.5 but must be a whole",
                 with_steps(R"({"op": "resize", "shorter": 4.5})"));
  EXPECT_INVALID("must be a whole", with_steps(R"({"op": "resize", "shorter": 1e300})"));
  EXPECT_INVALID("step 1: resize: width = -4", with_steps(R"({"op": "resize", "width": -4})"));
  EXPECT_INVALID("a list of numbers", with_steps(R"({"op": "pad", "fill": [1, "2"]})"));
  EXPECT_INVALID("fill has 0 values", with_steps(R"({"op": "pad", "fill": []})"));
  EXPECT_INVALID("given twice", with_steps(R"({"op": "pad", "top": 1, "TOP": 2})"));
  EXPECT_INVALID("\"op\" is missing", with_steps("{}"));
  EXPECT_INVALID("must be an object", with_steps("7"));
  EXPECT_INVALID("version is 2", Pipeline::from_json(R"({"version": 2, "steps": [], "new": 1})"));
  EXPECT_INVALID("format is \"other\"", Pipeline::from_json(R"({"format": "other"})"));
  EXPECT_INVALID("must be a list", Pipeline::from_json("{}"));
  EXPECT_INVALID("line 1", Pipeline::from_json(""));
}

TEST(Json, RefusesWhatIsPastItsLimits) {
  EXPECT_INVALID("exceed the limit of 134217728", with_steps(std::string(1 << 27, ' ')));
  EXPECT_INVALID("nested deeper", Pipeline::from_json(std::string(100'000, '[')));
  std::string steps = R"({"op": "flip"})";
  for (int i = 1; i < max_steps; ++i) steps += R"(, {"op": "flip"})";
  EXPECT_EQ(std::ssize(with_steps(steps).steps()), max_steps);
  EXPECT_INVALID("at most 256 steps", with_steps(steps + R"(, {"op": "flip"})"));
}

// A parser that searches the list after each object would take minutes.
TEST(Json, ALongListOfObjectsIsParsedInOnePass) {
  std::string list = "{}";
  for (int i = 0; i < 400'000; ++i) list += ",{}";
  EXPECT_INVALID("top is [{},{},", with_steps(R"({"op": "pad", "top": [)" + list + "]}"));
}

TEST(Json, DamagedTextIsReadOrRefusedAsAnInvalidArgument) {
  for (const std::uint64_t seed : seeds(500)) {
    Random random(seed);
    std::string text(version_1);
    text[random.between(0, std::ssize(text) - 1)] = static_cast<char>(random.bits());
    try {
      EXPECT_LE(Pipeline::from_json(text).steps().size(), 15U);
    } catch (const InvalidArgument& error) {
      EXPECT_TRUE(contains(error.what(), "pipeline JSON"));
    }
  }
}

}  // namespace
}  // namespace pixloom::test
