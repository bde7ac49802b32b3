#pragma once

#include <pixloom/io.hpp>

#include "arguments.hpp"

namespace pixloom::python {

/// Names that are not UTF-8 pass through unchanged.
std::filesystem::path path_of(const char* op, nb::handle path, const char* name = "path");
Load load_options(const char* op, nb::handle color, nb::handle upright, nb::handle max_pixels);

}  // namespace pixloom::python
