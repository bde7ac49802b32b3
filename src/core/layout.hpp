#pragma once

#include <pixloom/tensor.hpp>

namespace pixloom::core {

/// `layout` in capitals, or if it is empty the default for the rank. Throws unless it has one
/// distinct letter for each dimension.
std::string checked_layout(const char* op, std::string_view layout, const Dims& shape);

/// The dimension called `label`, or -1.
inline int axis_of(std::string_view layout, char label) {
  const std::size_t at = layout.find(label);
  return at == std::string_view::npos ? -1 : static_cast<int>(at);
}

}  // namespace pixloom::core
