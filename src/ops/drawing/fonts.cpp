// Finds and reads font files.

#include "ops/drawing/fonts.hpp"

#include <algorithm>
#include <fstream>

#include "core/check.hpp"
#include "core/text.hpp"

namespace pixloom::ops::drawing {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t max_font_bytes = 128 << 20;

// The default font is the first of these that the system has.
constexpr const char* usual_fonts[] = {"DejaVuSans", "NotoSans-Regular", "LiberationSans-Regular",
                                       "FreeSans",   "Ubuntu-R",         "Arial"};

// Those of the XDG specification, and conda's.
std::vector<fs::path> font_folders() {
  std::vector<fs::path> folders;
  const std::string home = core::environment("HOME");
  if (!home.empty()) folders.emplace_back(home + "/.fonts");
  std::istringstream roots(
      core::environment("XDG_DATA_HOME", home.empty() ? "" : home + "/.local/share") + ":" +
      core::environment("XDG_DATA_DIRS", "/usr/local/share:/usr/share") + ":" +
      core::environment("CONDA_PREFIX"));
  for (std::string root; std::getline(roots, root, ':');) {
    if (!root.empty()) folders.push_back(fs::path(root) / "fonts");
  }
  return folders;
}

fs::path find_font(const char* op, const std::string& name) {
  std::vector<std::string> wanted{name};
  if (name.empty()) wanted.assign(std::begin(usual_fonts), std::end(usual_fonts));
  std::string names;
  for (std::string& one : wanted) {
    core::add_word(names, one);
    one = core::capitals(one);
  }
  std::string searched;
  fs::path best;
  auto rank = wanted.end();
  for (const fs::path& folder : font_folders()) {
    core::add_word(searched, folder.string());
    std::error_code error;
    fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied,
                                           error);
    for (; !error && entry != fs::end(entry); entry.increment(error)) {
      const std::string kind = core::capitals(entry->path().extension().string());
      if (kind != ".TTF" && kind != ".OTF" && kind != ".TTC") continue;
      const auto own =
          std::find(wanted.begin(), rank, core::capitals(entry->path().stem().string()));
      if (own == wanted.begin()) return entry->path();
      if (own != rank) best = entry->path();
      rank = own;
    }
  }
  if (best.empty()) {
    core::fail<IoError>(op, ": there is no font called ", name.empty() ? "any of " : "", names,
                        " under ", searched,
                        "; give the path of a font file, or install one, such as the package "
                        "fonts-dejavu-core");
  }
  return best;
}

}  // namespace

std::vector<std::uint8_t> read_font(const char* op, const std::string& font) {
  core::require(font.find('\0') == std::string::npos, op, ": font has a null character");
  const fs::path path = is_path(font) ? fs::path(font) : find_font(op, font);
  const auto refuse = [&](const std::string& reason) {
    core::fail<IoError>(op, ": cannot read the font \"", path.string(), "\": ", reason);
  };
  std::error_code error;
  const std::uintmax_t size = fs::file_size(path, error);
  if (error) refuse(error.message());
  if (size > max_font_bytes) refuse(core::text("it has more than ", max_font_bytes, " bytes"));
  std::vector<std::uint8_t> bytes(size);
  errno = EIO;
  std::ifstream file(path, std::ios::binary);
  if (!file.read(reinterpret_cast<char*>(bytes.data()), std::ssize(bytes))) {
    refuse(std::generic_category().message(errno));
  }
  return bytes;
}

}  // namespace pixloom::ops::drawing
