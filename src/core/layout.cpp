#include "core/layout.hpp"

#include <algorithm>

#include "core/check.hpp"
#include "core/text.hpp"

namespace pixloom::core {

std::string checked_layout(const char* op, std::string_view layout, const Dims& shape) {
  const std::size_t rank = shape.size();
  if (layout.empty()) return rank == 2 ? "HW" : rank == 3 ? "HWC" : rank == 4 ? "NHWC" : "";
  std::string labels = capitals(layout);
  require(labels.size() == rank, op, ": the layout \"", layout, "\" names ", labels.size(),
          " dimensions but the shape ", shape, " has ", rank);
  for (const char label : labels) {
    require(label >= 'A' && label <= 'Z' && std::ranges::count(labels, label) == 1, op,
            ": the layout \"", layout, "\" must consist of distinct letters, such as HWC");
  }
  return labels;
}

}  // namespace pixloom::core
