#pragma once

#include <cstdio>
#include <filesystem>
#include <pixloom/tensor.hpp>
#include <string>

namespace pixloom::cli {

using Path = std::filesystem::path;

inline std::string in_quotes(const Path& path) { return '"' + path.string() + '"'; }

/// With control characters masked: a terminal would obey those in a file's name.
inline std::string printable(std::string text) {
  for (char& c : text) c = static_cast<unsigned char>(c) < ' ' || c == '\x7F' ? '?' : c;
  return text;
}

/// Writes a line to standard error.
inline void complain(const std::string& message) {
  std::fprintf(stderr, "pixloom: %s\n", printable(message).c_str());
}

inline std::string in_capitals(std::string text) {
  for (char& c : text) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return text;
}

inline std::string in_small_letters(std::string text) {
  for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return text;
}

/// The extension without its dot, in small letters.
inline std::string extension_of(const Path& path) {
  return in_small_letters(path.extension().string().erase(0, 1));
}

/// For example "1 image" or "2 images".
inline std::string counted(std::size_t count, const std::string& noun) {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

/// For example "3x224x224 CHW float32".
inline std::string describe(const Dims& shape, const std::string& layout, DType dtype) {
  std::string text;
  for (const std::int64_t extent : shape) {
    text.append(text.empty() ? "" : "x").append(std::to_string(extent));
  }
  return text.append(" ").append(layout).append(" ").append(name_of(dtype));
}

inline std::string describe(const Tensor& tensor) {
  return describe(tensor.shape(), tensor.layout(), tensor.dtype());
}

}  // namespace pixloom::cli
