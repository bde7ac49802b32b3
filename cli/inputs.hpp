#pragma once

#include <set>
#include <vector>

#include "text.hpp"

namespace pixloom::cli {

/// The files that one run reads.
class Inputs {
 public:
  /// A file is taken as it is; a folder gives its images in the order of their names.
  explicit Inputs(const std::vector<std::string>& arguments);

  const std::vector<Path>& images() const { return images_; }
  /// Subfolders and other files that were passed over, hidden ones aside.
  std::size_t skipped() const { return skipped_; }

  /// Notes another file that is read.
  void protect(const Path& path);
  /// Throws if `output` is one of the files that are read, under any name.
  void check_apart(const Path& output) const;

 private:
  void add_folder(const Path& folder);

  std::vector<Path> images_;
  std::size_t skipped_ = 0;
  std::set<std::pair<std::uint64_t, std::uint64_t>> identities_;
};

}  // namespace pixloom::cli
