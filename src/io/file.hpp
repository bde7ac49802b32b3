#pragma once

#include <sys/types.h>

#include <cerrno>

#include "core/check.hpp"
#include "io/codec.hpp"

// Files that throw IoError with the system's reason.

namespace pixloom::io {

/// A file or a pipe, read from its start.
class InputFile {
 public:
  explicit InputFile(const std::filesystem::path& path);
  ~InputFile();
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;

  /// The first `head_size` bytes, or all of a shorter file.
  Bytes head() { return read_until(head_size); }
  /// Throws if there are more than a picture of `max_pixels` can need.
  Bytes all(std::int64_t max_pixels);

 private:
  Bytes read_until(std::size_t size);

  int descriptor_;
  std::vector<std::uint8_t> bytes_;
};

/// A hidden file beside `path` that takes its name on `commit`, and is removed otherwise.
class OutputFile {
 public:
  explicit OutputFile(const std::filesystem::path& path);
  ~OutputFile();
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write_at(std::int64_t offset, Bytes bytes) const;
  void commit();

 private:
  std::filesystem::path path_;
  std::filesystem::path temporary_;
  int descriptor_ = -1;
  bool replaces_ = false;
  /// A forked child that exits must not remove its parent's file.
  pid_t owner_ = 0;
};

/// Runs `work`, and puts `subject` before the message of what it throws. A file is not blamed for a
/// lack of memory, which libpng, libtiff and libwebp report as they do damage.
template <class Work>
auto about(const std::string& subject, Work work) {
  errno = 0;
  try {
    return work();
  } catch (const IoError& error) {
    if (errno == ENOMEM) core::fail<OutOfMemory>(subject, ": out of host memory");
    core::fail<IoError>(subject, ": ", error.what());
  } catch (const InvalidArgument& error) {
    core::fail(subject, ": ", error.what());
  } catch (const std::bad_alloc&) {
    core::fail<OutOfMemory>(subject, ": out of host memory");
  }
}

/// For example `load "cat.jpg"`.
inline std::string subject(const char* op, const std::filesystem::path& path) {
  std::string name = path.string();
  std::erase(name, '\0');
  return core::text(op, " \"", name, '"');
}

}  // namespace pixloom::io
