// Wrong arguments to every C function, and each of its allocations failing in turn.
// tests/python/test_argument_tables.py sees to it that no function is left out.

#include "operator_rows.hpp"
#include "support/heap.hpp"
#include "type_rows.hpp"

namespace pixloom::test::c {
namespace {

std::string last_message() {
  char message[NVCV_MAX_STATUS_MESSAGE_LENGTH];
  nvcvGetLastErrorMessage(message, sizeof message);
  return message;
}

// What the call's tensors hold, but for that of argument `skipped`.
Bytes contents(const Bound& call, std::size_t skipped = SIZE_MAX) {
  Bytes all;
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    if (i == skipped || !call.arguments[i].is_tensor) continue;
    NVCVTensorHandle handle = nullptr;
    std::memcpy(static_cast<void*>(&handle), call.arguments[i].bytes.data(), sizeof(void*));
    int references = 0;
    if (nvcvTensorRefCount(handle, &references) != NVCV_SUCCESS) continue;  // the call dropped it
    const Tensor tensor = compat::native_of(handle);
    const auto* first = static_cast<const std::uint8_t*>(tensor.data());
    all.insert(all.end(), first, first + tensor.nbytes());
  }
  return all;
}

std::vector<Row> all_rows() {
  std::vector<Row> rows = type_rows();
  std::ranges::copy(operator_rows(), std::back_inserter(rows));
  return rows;
}

// Returns false when argument `i` has no wrong value number `k`.
bool try_wrong_value(const Row& row, std::size_t i, int k) {
  World world;
  Bound call = row.make(world);
  Argument& argument = call.arguments[i];
  const Change change = argument.spoil(world, argument.bytes.data(), k);
  if (change == Change::none || (argument.trait == Trait::length && k == 3)) return false;
  const Bytes before = contents(call, i);
  nvcvGetLastError();
  const NVCVStatus status = call();
  const std::string message = last_message();
  const auto where = [&] {
    return testing::Message() << row.name << ", argument " << i << ", wrong value " << k << ": "
                              << nvcvStatusGetName(status) << ", " << message;
  };
  if (status == NVCV_SUCCESS) {
    EXPECT_TRUE(change == Change::odd || argument.trait == Trait::lax ||
                (change == Change::null && argument.trait == Trait::nullable))
        << where();
  } else {
    // The default allocator needs a GPU.
    EXPECT_TRUE(status != NVCV_ERROR_INTERNAL || contains(message, "HostAllocator")) << where();
    EXPECT_TRUE(!message.empty() && message != "success") << where();
    EXPECT_TRUE(contents(call, i) == before) << where() << ", yet a tensor changed";
  }
  return true;
}

TEST(EveryCFunction, RefusesWrongArgumentsAndSurvivesOddOnes) {
  int64_t calls = 0;
  for (const Row& row : all_rows()) {
    World world;
    Bound valid = row.make(world);
    EXPECT_EQ(valid(), NVCV_SUCCESS) << row.name << ": " << last_message();
    for (std::size_t i = 0; i < valid.arguments.size(); ++i) {
      for (int k = 0; try_wrong_value(row, i, k); ++k) ++calls;
    }
  }
  RecordProperty("calls", std::to_string(calls));
}

TEST(EveryCFunction, ReportsThatMemoryRanOutAndLeaksNothing) {
  set_num_threads(1);
  int64_t failures = 0;
  for (const Row& row : all_rows()) {
    const auto result = [&](Bound& call) {
      EXPECT_EQ(call(), NVCV_SUCCESS) << row.name << ": " << last_message();
      return contents(call);
    };
    World first;
    Bound valid = row.make(first);
    const Bytes expected = result(valid);
    // These draw anew even in a call that fails.
    const bool is_random = contains(row.name, "Random") || contains(row.name, "Noise");
    const int64_t blocks = Shortage::live_blocks;
    for (int64_t n = 0; n == 0 || Shortage::struck(); ++n) {
      World world;
      Bound call = row.make(world);
      const NVCVStatus status = (Shortage(n, n % 2 == 1), call());
      failures += status == NVCV_SUCCESS ? 0 : 1;
      EXPECT_TRUE(status == NVCV_SUCCESS || status == NVCV_ERROR_OUT_OF_MEMORY)
          << row.name << ", at allocation " << n << ": " << last_message();
      const Bytes found = status == NVCV_SUCCESS ? contents(call) : result(call);
      EXPECT_TRUE(found == expected || is_random) << row.name << ", at allocation " << n;
    }
    // Nobody drops the reference of the one, and each new box of the other adds to a cache.
    if (contains(row.name, "IncRef") || contains(row.name, "RandomResizedCrop")) continue;
    EXPECT_LE(Shortage::live_blocks, blocks) << row.name << " leaks";
  }
  set_num_threads(0);
  EXPECT_GT(failures, 0);
  RecordProperty("failures", std::to_string(failures));
}

TEST(CFunctionsWithoutAStatus, TakeAnyValue) {
  for (const int value : {-1, 1000, INT_MIN, INT_MAX}) {
    EXPECT_TRUE(contains(nvcvStatusGetName(NVCVStatus{value}), "unknown"));
    EXPECT_TRUE(contains(nvcvResourceTypeGetName(NVCVResourceType{value}), "unknown"));
    EXPECT_TRUE(contains(nvcvColorSpecGetName(NVCVColorSpec{value}), "unknown"));
    EXPECT_TRUE(contains(nvcvDataTypeGetName(value), "NVCVDataType("));
    EXPECT_TRUE(contains(nvcvImageFormatGetName(value), "NVCVImageFormat("));
    nvcvOperatorDestroy(reinterpret_cast<NVCVOperatorHandle>(std::intptr_t{value}));

    nvcvSetThreadStatus(NVCVStatus{value}, nullptr);  // through nvcvSetThreadStatusVarArgList
    char one = 'x';
    EXPECT_EQ(nvcvPeekAtLastErrorMessage(nullptr, value), value);
    EXPECT_EQ(nvcvGetLastErrorMessage(&one, std::min(value, 0)), value);
    EXPECT_EQ(one, 'x');
  }
}

TEST(CFunctionsWithoutAStatus, ReadNoLabelOutsideALayout) {
  for (const int rank : {-1, 1000, INT_MIN, INT_MAX}) {
    const NVCVTensorLayout bad{"NHWC", rank};
    for (const int index : {0, -1, 999, INT_MIN, INT_MAX}) {
      EXPECT_EQ(nvcvTensorLayoutFindDimIndex(bad, 'Z', index), -1);
      EXPECT_EQ(nvcvTensorLayoutGetLabel(bad, index), 0);
      EXPECT_EQ(nvcvTensorLayoutGetLabel(NVCV_TENSOR_NONE, index), 0);
    }
    EXPECT_EQ(nvcvTensorLayoutGetNumDim(bad), 0);
    EXPECT_EQ(nvcvTensorLayoutCompare(bad, bad), 0);
    EXPECT_NE(nvcvTensorLayoutCompare(bad, NVCV_TENSOR_NHWC), 0);
    EXPECT_FALSE(nvcvTensorLayoutStartsWith(bad, NVCV_TENSOR_NHW));
    EXPECT_FALSE(nvcvTensorLayoutEndsWith(bad, NVCV_TENSOR_HWC));
  }
  EXPECT_STREQ(nvcvTensorLayoutGetName(nullptr), "");
}

TEST(OsdElements, WithExtremeNumbersAreDrawnOrRefused) {
  World w;
  NVCVOperatorHandle osd = w.op(cvcudaOSDCreate);
  NVCVTensorHandle canvas = w.pictures();
  const auto submit = [&](NVCVOSDType type, auto element) {
    NVCVElement one{type, &element};
    const NVCVStatus status = cvcudaOSDSubmit(osd, nullptr, canvas, canvas, {1, w.keep(1), &one});
    const std::string message = last_message();
    EXPECT_TRUE(status == NVCV_SUCCESS || status == NVCV_ERROR_INVALID_ARGUMENT ||
                contains(message, "there is no font"))
        << "type " << type << ": " << message;
    return status;
  };
  constexpr NVCVColorRGBA red{255, 0, 0, 255};
  for (const int a : {3, -1, 0, INT_MIN, INT_MAX}) {
    for (const int b : {3, -1, 0, INT_MIN, INT_MAX}) {
      std::int32_t points[] = {a, b, b, a, 5, 5};
      float score = 1;
      submit(NVCV_OSD_POINT, NVCVPoint{{a, a}, b, red});
      submit(NVCV_OSD_LINE, NVCVLine{{a, b}, {5, a}, b, red, true});
      submit(NVCV_OSD_CIRCLE, NVCVCircle{{a, 5}, b, a, red, red});
      submit(NVCV_OSD_ARROW, NVCVArrow{{a, b}, {5, 5}, a, b, red, true});
      submit(NVCV_OSD_POLYLINE, NVCVPolyLine{points, nullptr, 3, b, true, red, red, true});
      submit(NVCV_OSD_ROTATED_RECT,
             NVCVRotatedBox{{a, 5}, b, a, a == 0 ? NAN : 1, 2, red, red, true});
      submit(NVCV_OSD_SEGMENT,
             NVCVSegment{{a, 1, b, b}, 1, &score, std::min(a, 1), 1, 0, red, red});
      submit(NVCV_OSD_TEXT, NVCVText{"a", b, nullptr, {a, a}, red, red});
      submit(NVCV_OSD_CLOCK,
             NVCVClock{NVCVClockFormat{a}, b * (1L << 32), 9, nullptr, {}, red, red});
    }
  }
  EXPECT_NE(submit(NVCV_OSD_TEXT, NVCVText{nullptr, 9, nullptr, {}, red, red}), NVCV_SUCCESS);
  EXPECT_NE(submit(NVCV_OSD_SEGMENT, NVCVSegment{{}, 1, nullptr, 1, 1, 0, red, red}), NVCV_SUCCESS);
  EXPECT_NE(submit(NVCV_OSD_POLYLINE, NVCVPolyLine{nullptr, nullptr, 3, 1, true, red, red, true}),
            NVCV_SUCCESS);
}

}  // namespace
}  // namespace pixloom::test::c
