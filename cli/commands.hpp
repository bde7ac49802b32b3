#pragma once

#include <pixloom/io.hpp>
#include <vector>

#include "steps.hpp"
#include "text.hpp"

namespace pixloom::cli {

/// The arguments of `pixloom run`.
struct RunOptions {
  std::vector<std::string> inputs;
  std::string output;
  /// In the order of the command line.
  std::vector<StepArgument> steps;
  std::string device = "auto";
  /// Of the files in an output folder. Empty: png.
  std::string format;
  int threads = 0;
  std::int64_t seed = 0;
  bool gpu_decode = false;
  bool fail_fast = false;
  Load load;
  Save save;
};

/// False if some inputs were bad, and the output holds only the others.
bool run(const RunOptions& options);

/// The arguments of `pixloom view`.
struct ViewOptions {
  std::vector<std::string> inputs;
  /// Empty: a window.
  std::string output;
  std::vector<StepArgument> steps;
  /// Of .npy files. Empty: by the shape.
  std::string layout;
  std::optional<double> low;
  std::optional<double> high;
  std::size_t limit = 64;
  Load load;
};

/// False if a file was unreadable.
bool view(const ViewOptions& options);

/// Describes the files, or without any the library and the machine. False if a file was unreadable.
bool info(const std::vector<std::string>& files, const Load& how);

}  // namespace pixloom::cli
