#pragma once

#include "support/cases.hpp"

namespace pixloom::test {

/// Runs `count` random cases on `device`, with the SIMD target in force and with inputs, boxes and
/// `out` scattered in every kind of memory. Each must give the bits that the reference gives for
/// packed input.
void expect_reference_results(Device device, int count);

}  // namespace pixloom::test
