#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

// Reading JSON that may be hostile.
namespace pixloom::pipeline {

using Json = nlohmann::json;

/// A value, a key or a bracket, before it is stored.
struct Token {
  enum class Kind : std::uint8_t { object_start, key, other };

  Kind kind;
  /// How many objects and lists it lies in.
  int depth;
  std::string_view key{};
};

struct Parsing {
  /// Sees each token, and may throw to refuse the text. It must limit the depth.
  std::function<void(const Token&)> watch;
  bool allows_comments = false;
  /// Goes before the parser's message, if the text is not JSON.
  std::string complaint{};
};

/// A Json's destructor allocates for each list or object that is not empty, and so ends the process
/// if memory is out. This one's does not. Do not copy lists or objects out of it.
using Document = std::shared_ptr<const Json>;

/// Takes time in proportion to the text. Throws InvalidArgument.
Document parse_json(std::string_view text, const Parsing& how);

}  // namespace pixloom::pipeline
