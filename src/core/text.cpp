#include "core/text.hpp"

#include <bit>
#include <cstdint>
#include <cstdlib>

namespace pixloom::core {
namespace {

// `from` and `to` are the first letters of two alphabets.
std::string recased(std::string_view text, char from, char to) {
  std::string result(text);
  for (char& c : result) {
    if (c >= from && c < from + 26) c = static_cast<char>(c - from + to);
  }
  return result;
}

}  // namespace

std::string capitals(std::string_view text) { return recased(text, 'a', 'A'); }
std::string lower_case(std::string_view text) { return recased(text, 'A', 'a'); }

std::optional<Character> first_character(std::string_view text) {
  if (text.empty()) return {};
  const auto lead = static_cast<std::uint8_t>(text[0]);
  if (lead < 0x80) return Character{lead, 1};
  const int length = std::countl_one(lead);
  if (length < 2 || length > 4 || length > std::ssize(text)) return {};
  char32_t code = lead & (0x7f >> length);
  for (const char byte : text.substr(1, length - 1)) {
    if ((byte & 0xc0) != 0x80) return {};
    code = code << 6 | (byte & 0x3f);
  }
  const char32_t least = length == 2 ? 0x80 : length == 3 ? 0x800 : 0x10000;
  const bool is_surrogate = code >= 0xd800 && code < 0xe000;
  if (code < least || code > 0x10ffff || is_surrogate) return {};
  return Character{code, length};
}

std::string environment(const char* name, std::string_view otherwise) {
  const char* value = std::getenv(name);
  return std::string(value != nullptr && *value != '\0' ? value : otherwise);
}

}  // namespace pixloom::core
