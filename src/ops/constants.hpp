#pragma once

#include "ops/task.hpp"
#include "pixel/program.hpp"

namespace pixloom::ops {

/// Makes each image's constants of an operation from a step's arguments. `Rule` is plain data with
///
///   PIXLOOM_HD void operator()(const Values* arguments, int64_t image, Constants& out) const;
///
/// and a .cu file says PIXLOOM_FOR_EACH(Derive<Rule>).
template <class Rule>
struct Derive {
  static constexpr int most_arguments = 4;

  Rule rule;
  Values arguments[most_arguments];
  pixel::Constants start;
  pixel::Constants* out;

  PIXLOOM_HD void operator()(std::int64_t image) const {
    pixel::Constants constants = start;
    rule(arguments, image, constants);
    out[image] = constants;
  }
};

}  // namespace pixloom::ops
