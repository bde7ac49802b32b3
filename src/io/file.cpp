#include "io/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <utility>

namespace pixloom::io {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_system() { throw IoError(std::generic_category().message(errno)); }

// The system would stop at the null and so use another file.
void check_name(const fs::path& path) {
  core::require(path.native().find('\0') == std::string::npos, "the path has a null character");
}

// Saving through a link replaces the file it points to, not the link.
fs::path link_target(fs::path path) {
  std::error_code error;
  for (int hops = 0; hops < 40 && fs::is_symlink(path, error); ++hops) {
    path = path.parent_path() / fs::read_symlink(path, error);
  }
  return path;
}

}  // namespace

InputFile::InputFile(const fs::path& path) {
  check_name(path);
  descriptor_ = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) fail_system();
}

InputFile::~InputFile() { ::close(descriptor_); }

Bytes InputFile::read_until(std::size_t size) {
  std::size_t filled = bytes_.size();
  bytes_.resize(std::max(size, filled));
  while (filled < size) {
    const ssize_t count = ::read(descriptor_, bytes_.data() + filled, size - filled);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail_system();
    if (count > 0) filled += count;
  }
  bytes_.resize(filled);
  return bytes_;
}

Bytes InputFile::all(std::int64_t max_pixels) {
  // Four doubles for each pixel, and room for what else a file holds.
  const std::size_t most = 32 * std::min(max_pixels, std::int64_t{1} << 50) + (64 << 20);
  const auto check = [&](std::size_t size) {
    if (size <= most) return;
    core::fail<IoError>("it has more than the ", most,
                        " bytes that are allowed when max_pixels is ", max_pixels);
  };
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0) fail_system();
  check(status.st_size);
  // A pipe has no size, and a file may grow: only a short read shows the end.
  std::size_t size = std::max<std::size_t>(status.st_size + 1, 4096);
  for (; read_until(size).size() == size; size = std::min(2 * size, most + 1)) check(size);
  return bytes_;
}

OutputFile::OutputFile(const fs::path& path) : owner_(::getpid()) {
  check_name(path);
  if (path.empty()) throw IoError("the path is empty");
  path_ = link_target(path);
  struct stat old{};
  replaces_ = ::stat(path_.c_str(), &old) == 0;
  if (!replaces_ && errno != ENOENT) fail_system();
  if (replaces_ && !S_ISREG(old.st_mode)) throw IoError("it exists and is not a regular file");
  if (replaces_ && ::access(path_.c_str(), W_OK) != 0) fail_system();

  static std::atomic<unsigned> counter{0};
  while (descriptor_ < 0) {
    temporary_ = path_.parent_path() / core::text(".pixloom-", ::getpid(), '-', counter++, ".tmp");
    descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ < 0 && errno == ENOENT) throw IoError("its folder does not exist");
    if (descriptor_ < 0 && errno != EEXIST) fail_system();
  }
  // Some file systems have no permissions, so a failure is no error.
  if (replaces_) ::fchmod(descriptor_, old.st_mode & 0777);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) ::close(descriptor_);
  if (!temporary_.empty() && owner_ == ::getpid()) ::unlink(temporary_.c_str());
}

void OutputFile::write_at(std::int64_t offset, Bytes bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = ::pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_system();
    offset += count;
    bytes = bytes.subspan(count);
  }
}

void OutputFile::commit() {
  // A power cut must not take both the old contents and the new.
  if (replaces_ && ::fsync(descriptor_) != 0 && errno != EINVAL) fail_system();
  if (::close(std::exchange(descriptor_, -1)) != 0) fail_system();
  if (::rename(temporary_.c_str(), path_.c_str()) != 0) fail_system();
  temporary_.clear();
}

}  // namespace pixloom::io
