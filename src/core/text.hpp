#pragma once

#include <optional>
#include <string>
#include <string_view>

// Text that comes from the caller or the system. None of this depends on the locale.
namespace pixloom::core {

/// `text` with its ASCII letters in capitals.
std::string capitals(std::string_view text);
/// `text` with its ASCII letters in lower case.
std::string lower_case(std::string_view text);

struct Character {
  char32_t code;
  /// In bytes.
  int length;
};

/// The character at the start of `text`; none if that is not well-formed UTF-8.
std::optional<Character> first_character(std::string_view text);

/// The value of an environment variable, or `otherwise` if it is not set or empty.
std::string environment(const char* name, std::string_view otherwise = {});

}  // namespace pixloom::core
