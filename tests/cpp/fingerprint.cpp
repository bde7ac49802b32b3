// Prints a hash of each result of many seeded calls of every operator. Two builds that print the
// same give the same bytes: `make release-check` compares compilers and processors by it. An
// argument selects one of `simd_targets()`.

#include <cstring>
#include <iostream>
#include <limits>
#include <set>

#include "support/calls.hpp"

namespace pixloom::test {
namespace {

std::set<std::string> succeeded;

// FNV-1a. All NaNs count as one, since x86-64 and Arm make theirs with different signs.
std::uint64_t hash_of(const Tensor& tensor) {
  Bytes bytes = bytes_of(tensor);
  const auto unify = [&]<class Bits>(Bits infinity) {
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(Bits)) {
      Bits bits = 0;
      std::memcpy(&bits, &bytes[at], sizeof bits);
      if ((bits & std::numeric_limits<Bits>::max() >> 1) > infinity) {
        std::memset(&bytes[at], 0xff, sizeof bits);
      }
    }
  };
  if (tensor.dtype() == DType::float16) unify(std::uint16_t{0x7c00});
  if (tensor.dtype() == DType::bfloat16) unify(std::uint16_t{0x7f80});
  if (tensor.dtype() == DType::float32) unify(std::uint32_t{0x7f800000});
  if (tensor.dtype() == DType::float64) unify(std::uint64_t{0x7ff} << 52);
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const std::uint8_t byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

// Most combinations that are tried are not allowed. Those print nothing.
void print(const std::string& name, const std::string& details, const auto& call) {
  try {
    for (const Tensor& result : call()) {
      std::cout << name << ' ' << details << ": " << std::hex << hash_of(result) << '\n';
    }
    succeeded.insert(name);
  } catch (const InvalidArgument&) {
    return;
  }
}

struct Input {
  std::string name;
  Tensor image;
};

// Each dtype with each number of channels. "wild" has any bits: NaN, infinities and denormals.
std::vector<Input> inputs_of(const Scenery& scenery) {
  std::vector<Input> inputs;
  for (const int64_t channels : {1, 2, 3, 4}) {
    const Dims shape{scenery.height, scenery.width, channels};
    const std::string size = std::to_string(scenery.width) + "x" + std::to_string(channels) + " ";
    for (const std::string_view name : names<DType>()) {
      const auto dtype = parse<DType>(name);
      const bool is_float = name.find("float") != std::string_view::npos;
      inputs.push_back(
          {size + (is_float ? "wild " : "") + std::string(name), noise(shape, 9, dtype)});
      if (!is_float) continue;
      const Tensor tame =
          cast(noise(shape, 9, DType::uint16), {.dtype = dtype, .scale = 1.0 / 65535});
      inputs.push_back({size + std::string(name), tame});
    }
  }
  return inputs;
}

// The step with another value for one parameter. Empty if it has none of that name, or refuses.
std::optional<Step> with(const Step& step, std::string_view parameter, const Value& value) {
  std::vector<std::optional<Value>> arguments;
  bool has_it = false;
  for (const Parameter& each : step.op().parameters) {
    has_it |= each.name == parameter;
    arguments.emplace_back(each.name == parameter ? value : step.argument(arguments.size()));
  }
  try {
    if (has_it) return Pipeline{}.then(Step(step.op(), arguments)).steps()[0];
  } catch (const InvalidArgument&) {
    return {};
  }
  return {};
}

struct Variant {
  std::string name;
  Step step;
};

// Adds a variant of the first `count` for each word of `Enum` that the parameter takes.
template <class Enum>
void vary(std::vector<Variant>& all, std::string_view parameter, std::size_t count = 1) {
  for (std::size_t index = 0; index < count; ++index) {
    for (const std::string_view word : names<Enum>()) {
      if (const auto step = with(all[index].step, parameter, std::string(word))) {
        all.push_back({all[index].name + " " + std::string(word), *step});
      }
    }
  }
}

std::vector<Variant> variants_of(const Step& step) {
  std::vector<Variant> all{{"", step}};
  vary<Like>(all, "like");
  vary<Filter>(all, "filter", all.size());
  vary<Color>(all, "source");
  vary<Color>(all, "target", all.size() * static_cast<int>(step.get_if<ConvertColor>() != nullptr));
  vary<Border>(all, "border");
  vary<DType>(all, "dtype");
  vary<ThresholdMode>(all, "mode");
  vary<AdaptiveMethod>(all, "method");
  for (const int size : {3, 5, 7, 11}) {
    if (!step.get_if<Canny>()) {
      if (const auto other = with(step, "size", Numbers(size))) {
        all.push_back({" size " + std::to_string(size), *other});
      }
    }
  }
  return all;
}

void print_steps(const Scenery& scenery) {
  std::vector<Step> steps = usual_steps(scenery);
  // Kernels differ with the ratio.
  steps.emplace_back(Resize{.width = scenery.width * 2 + 3, .height = scenery.height + 5});
  steps.emplace_back(Resize{.width = scenery.width / 2, .height = scenery.height / 2});
  steps.emplace_back(Resize{.width = scenery.width / 7, .height = scenery.height / 5});
  steps.emplace_back(Cast{.scale = 300.7, .offset = -0.5});
  const std::vector<Input> inputs = inputs_of(scenery);
  for (const Step& step : steps) {
    for (const Variant& variant : variants_of(step)) {
      const Pipeline one = Pipeline{}.then(variant.step);
      for (const Input& input : inputs) {
        print(step.name(), input.name + variant.name,
              [&] { return Tensors{run_step(one, input.image)}; });
      }
    }
  }
}

void print_functions(const Scenery& scenery) {
  const std::string size = std::to_string(scenery.width);
  for (const Sample& sample : usual_samples(scenery)) {
    print(sample.name, size, [&] { return sample.call({}); });
  }
  for (const Function& function : usual_functions(scenery)) {
    for (const std::string_view dtype : names<DType>()) {
      print(function.name, size + " " + std::string(dtype), [&] {
        Tensors inputs = function.inputs;
        const Tensor first = inputs[0];
        inputs[0] = cast(first.reshape({1, -1}), parse<DType>(dtype))
                        .reshape(first.shape(), first.layout());
        return function.call(inputs, {});
      });
    }
  }
  const Tensor nv12 = noise({scenery.height * 3 / 2, scenery.width}).with_color(Color::nv12);
  for (const char* name : {"imagenet", "clip", "yolo"}) {
    print(name, size, [&] { return Tensors{presets::by_name(name)(scenery.picture(3))}; });
    print(name, size + " nv12", [&] { return Tensors{presets::by_name(name)(nv12)}; });
  }
}

}  // namespace
}  // namespace pixloom::test

int main(int argc, char** argv) {
  namespace test = pixloom::test;
  if (argc > 1) pixloom::set_simd_target(argv[1]);
  // No width is a multiple of a vector's lanes.
  test::print_steps({.width = 70, .height = 18});
  for (const int width : {22, 70, 214})
    test::print_functions({.width = width, .height = width + 6});

  for (const pixloom::Operator* op : pixloom::operators()) {
    if (test::succeeded.contains(op->name)) continue;
    std::cerr << "No call of " << op->name << " succeeded.\n";
    return 1;
  }
  return 0;
}
