#pragma once

#include <pixloom/error.hpp>
#include <pixloom/tensor.hpp>
#include <sstream>
#include <string>
#include <type_traits>

namespace pixloom::core {

/// Writes a value as messages show it: enumerators by name, shapes as "(2, 3)".
template <class T>
void print(std::ostream& out, const T& value) {
  if constexpr (std::is_enum_v<T>) {
    out << name_of(value);
  } else if constexpr (std::is_same_v<T, Device>) {
    out << value.str();
  } else if constexpr (std::is_same_v<T, Dims>) {
    out << '(';
    for (std::size_t i = 0; i < value.size(); ++i) out << (i == 0 ? "" : ", ") << value[i];
    out << ')';
  } else {
    out << value;
  }
}

template <class... Parts>
std::string text(const Parts&... parts) {
  std::ostringstream out;
  out.exceptions(std::ios::badbit);  // or a lack of memory would cut the text short
  out.imbue(std::locale::classic());
  (print(out, parts), ...);
  return out.str();
}

/// Adds `word` to a list that a message shows as "a, b, c".
inline void add_word(std::string& list, std::string_view word) {
  list.append(list.empty() ? "" : ", ").append(word);
}

template <class Kind = InvalidArgument, class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(const Parts&... parts) {
  throw Kind(text(parts...));
}

/// Throws InvalidArgument unless `ok`. The message is only put together on failure.
template <class... Parts>
void require(bool ok, const Parts&... parts) {
  if (!ok) fail(parts...);
}

}  // namespace pixloom::core
