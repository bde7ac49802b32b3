#pragma once

#include <pixloom/steps.hpp>

namespace pixloom::pipeline {

/// Throws for arguments that no image could make right.
void validate(const Step& step);

/// Throws unless operators can read and write `dtype`. `role` is what has that dtype.
void check_pixel_type(const char* op, const char* role, DType dtype);

}  // namespace pixloom::pipeline
