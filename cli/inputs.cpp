#include "inputs.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <pixloom/error.hpp>
#include <pixloom/io.hpp>

namespace pixloom::cli {
namespace {

namespace fs = std::filesystem;

std::optional<std::pair<std::uint64_t, std::uint64_t>> identity_of(const Path& path) {
  struct stat status{};
  if (::stat(path.c_str(), &status) != 0) return {};
  return std::pair(status.st_dev, status.st_ino);
}

// A file that is named as an image counts even if it is broken or of a format that cannot be read.
// It then fails the run, where skipping it would silently shift the rows of the result.
bool is_image(const fs::directory_entry& entry) {
  constexpr std::array extensions{"jpg", "jpeg", "jpe", "jfif", "mpo",  "png",  "webp",
                                  "tif", "tiff", "bmp", "gif",  "heic", "heif", "avif",
                                  "jxl", "pbm",  "pgm", "ppm",  "pnm"};
  std::error_code ignored;
  if (entry.is_directory(ignored) || entry.is_other(ignored)) return false;
  return std::ranges::count(extensions, extension_of(entry.path())) != 0 ||
         (entry.is_regular_file(ignored) && !file_format(entry.path()).empty());
}

}  // namespace

Inputs::Inputs(const std::vector<std::string>& arguments) {
  for (const std::string& argument : arguments) {
    std::error_code error;
    const fs::file_status status = fs::status(argument, error);
    if (error) throw IoError("cannot read " + in_quotes(argument) + ": " + error.message());
    if (fs::is_directory(status)) {
      add_folder(argument);
    } else {
      images_.emplace_back(argument);
    }
  }
  for (const Path& image : images_) protect(image);
}

void Inputs::add_folder(const Path& folder) {
  std::error_code error;
  const fs::directory_iterator entries(folder, error);
  if (error) throw IoError("cannot read " + in_quotes(folder) + ": " + error.message());
  std::vector<std::string> names;
  bool has_subfolders = false;
  for (const fs::directory_entry& entry : entries) {
    std::string name = entry.path().filename().string();
    if (name.starts_with('.')) continue;  // among them the "._photo.jpg" that macOS leaves
    if (is_image(entry)) {
      names.push_back(std::move(name));
    } else {
      ++skipped_;
      has_subfolders = has_subfolders || entry.is_directory(error);
    }
  }
  if (names.empty()) {
    throw InvalidArgument("the folder " + in_quotes(folder) + " has no images" +
                          (has_subfolders ? "; subfolders are not searched, so name them" : ""));
  }
  std::ranges::sort(names);
  for (const std::string& name : names) images_.push_back(folder / name);
}

void Inputs::protect(const Path& path) {
  if (const auto identity = identity_of(path)) identities_.insert(*identity);
}

void Inputs::check_apart(const Path& output) const {
  const auto identity = identity_of(output);
  if (identity && identities_.contains(*identity)) {
    throw InvalidArgument("the output " + in_quotes(output) + " would overwrite an input");
  }
}

}  // namespace pixloom::cli
