#pragma once

#include "core/strided.hpp"

namespace pixloom::cpu {

/// Copies bytes `begin` to `end` of the plan, counted through its runs in order, on this thread.
void copy_part(const core::CopyPlan& plan, std::int64_t begin, std::int64_t end);

}  // namespace pixloom::cpu
