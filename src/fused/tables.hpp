#pragma once

#include <compare>
#include <memory>
#include <vector>

#include "fused/pass.hpp"

namespace pixloom::fused {

/// All of a table's fields in two numbers.
struct TableKey {
  std::uint64_t form;
  std::uint64_t region;
  auto operator<=>(const TableKey&) const = default;
};

inline TableKey key_of(const pixel::Table& table) {
  const auto bits = [](float edge) { return std::uint64_t{pixel::bits_as<std::uint32_t>(edge)}; };
  return {static_cast<std::uint64_t>(table.in) << 36 | static_cast<std::uint64_t>(table.out) << 9 |
              static_cast<unsigned>(table.widens) << 8 | static_cast<unsigned>(table.kernel) << 3 |
              static_cast<unsigned>(table.coding),
          bits(table.low) << 32 | bits(table.high)};
}

using TableWords = std::shared_ptr<const std::vector<int>>;

/// Points `axis` to its table in host memory, which lives as long as the result does.
/// Tables are cached, up to 32 MiB.
[[nodiscard]] TableWords bind_host_table(Axis& axis);

/// Positions `begin` up to `end`.
struct Span {
  int begin = 0;
  int end = 0;
  int size() const { return end - begin; }
};

/// The target positions that show the image and not the fill.
Span placed(const Axis& axis);
/// The sampler's outputs that they show.
Span outputs_of(const Axis& axis);
/// The inputs that `outputs` depend on, by the table that is bound.
Span inputs_of(const Axis& axis, Span outputs);
/// What positions `span`, which the window holds, show.
Span shown_by(const Window& window, Span span);

}  // namespace pixloom::fused
