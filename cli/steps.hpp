#pragma once

#include <pixloom/pipeline.hpp>

namespace pixloom::cli {

/// A flag that adds steps: --preset, --pipeline, or the name of an operator. An operator's value
/// lists its arguments with commas: first the short form, if wanted, and then others as name=value.
struct StepFlag {
  enum class Takes : std::uint8_t { nothing, maybe_a_value, a_value };

  std::string name;
  /// The short form, as the help shows it.
  std::string form;
  std::string help;
  Takes takes = Takes::a_value;
  /// Null for --preset and --pipeline.
  const Operator* op = nullptr;
  /// The parameters that the short form gives. If there is one, it gets all the values.
  std::vector<std::string> unnamed{};
};

const std::vector<StepFlag>& step_flags();

struct StepArgument {
  const StepFlag* flag;
  std::string value;
};

struct Steps {
  Pipeline pipeline;
  /// The files that they were read from, which no output may replace.
  std::vector<std::string> files;
};

/// Throws with the flag and its value if one is wrong.
Steps read_steps(const std::vector<StepArgument>& arguments);

}  // namespace pixloom::cli
