#include "outputs.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <map>
#include <pixloom/error.hpp>

#include "workers.hpp"

namespace pixloom::cli {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail_to_write(const Path& path, const std::string& cause) {
  throw IoError("cannot write " + in_quotes(path) + ": " + cause);
}

std::string system_reason() { return std::generic_category().message(errno); }

// One row for each image.
class Stack final : public Output {
 public:
  Stack(const Path& path, const Inputs& inputs) : writer_(path), images_(inputs.images()) {}

  void write(const Batch& results, std::size_t first) override {
    for (std::int64_t i = 0; i < results.size(); ++i) {
      const Tensor row = results[i];
      if (row_.empty()) row_ = describe(row);
      if (describe(row) == row_) continue;
      throw InvalidArgument("a .npy file needs results of one shape and type, but " +
                            in_quotes(images_[0]) + " gives " + row_ + " and " +
                            in_quotes(images_[first + i]) + " gives " + describe(row) +
                            "; add a step that fixes the size, or write to a folder");
    }
    writer_.append(results.tensor());
  }

  std::string finish() override {
    writer_.finish();
    std::string whole = std::to_string(images_.size()) + 'x' + row_;
    return whole.insert(whole.find(' ') + 1, "N");
  }

 private:
  NpyWriter writer_;
  const std::vector<Path>& images_;
  std::string row_;
};

class Picture final : public Output {
 public:
  Picture(Path path, const Save& how) : path_(std::move(path)), how_(how) {}

  void write(const Batch& results, std::size_t /*first*/) override { image_ = results[0]; }

  std::string finish() override {
    save(path_, image_, how_);
    return describe(image_);
  }

 private:
  Path path_;
  Save how_;
  Tensor image_;
};

// One file for each image. They gather in a hidden subfolder until all are written.
class Folder final : public Output {
 public:
  Folder(const RunOptions& options, const Inputs& inputs)
      : path_(options.output), how_(options.save) {
    const std::string extension = '.' + (options.format.empty() ? "png" : options.format);
    std::map<std::string, const Path*> sources;
    for (const Path& image : inputs.images()) {
      const std::string& name = names_.emplace_back(image.stem().string() + extension);
      const Path target = path_ / name;
      if (const auto [other, is_new] = sources.emplace(name, &image); !is_new) {
        fail_to_write(target, "it would be the result of both " + in_quotes(*other->second) +
                                  " and " + in_quotes(image));
      }
      inputs.check_apart(target);
      if (std::error_code ignored; !fs::exists(target, ignored)) continue;
      if (!fs::is_regular_file(target)) fail_to_write(target, "it is not a regular file");
      if (::access(target.c_str(), W_OK) != 0) fail_to_write(target, system_reason());
    }
    std::error_code error;
    is_new_ = fs::create_directory(path_, error);
    if (error) fail_to_write(path_, error.message());
    std::string staging = path_ / ".pixloom-XXXXXX";
    if (::mkdtemp(staging.data()) == nullptr) {
      const std::string reason = system_reason();
      if (is_new_) fs::remove(path_, error);
      fail_to_write(path_, reason);
    }
    staging_ = staging;
  }

  ~Folder() override {
    std::error_code ignored;
    fs::remove_all(staging_, ignored);
    if (is_new_) fs::remove(path_, ignored);  // only if it is empty
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  void write(const Batch& results, std::size_t first) override {
    for_each_index(results.size(), [&](std::size_t i) {
      const std::string& name = names_[first + i];
      try {
        save(staging_ / name, results[static_cast<std::int64_t>(i)], how_);
      } catch (const Error& error) {
        // Name the file as the user would have found it.
        std::string message = error.what();
        const std::string hidden = staging_.filename().string() + '/';
        if (const std::size_t at = message.find(hidden); at != std::string::npos) {
          message.erase(at, hidden.size());
        }
        throw Error(message);
      }
      return true;
    });
  }

  std::string finish() override {
    for (const std::string& name : names_) fs::rename(staging_ / name, path_ / name);
    return counted(names_.size(), "file");
  }

 private:
  Path path_;
  Save how_;
  std::vector<std::string> names_;
  Path staging_;
  bool is_new_ = false;
};

}  // namespace

std::unique_ptr<Output> open_output(const RunOptions& options, const Inputs& inputs) {
  const Path path = options.output;
  if (path.empty()) throw InvalidArgument("the name of the output is empty");
  inputs.check_apart(path);
  const std::string extension = extension_of(path);
  std::error_code ignored;
  if (extension.empty() || fs::is_directory(path, ignored)) {
    return std::make_unique<Folder>(options, inputs);
  }
  if (!options.format.empty()) {
    throw InvalidArgument("--format is for a folder, but " + in_quotes(path) + " names a file");
  }
  if (extension == "npy") return std::make_unique<Stack>(path, inputs);
  if (extension != "png" && extension != "jpg" && extension != "jpeg") {
    fail_to_write(path, "the name must end in .npy, .png, .jpg or .jpeg, or for a folder in /");
  }
  if (inputs.images().size() > 1) {
    fail_to_write(path, "it holds one image but there are " +
                            std::to_string(inputs.images().size()) +
                            "; name a .npy file or a folder");
  }
  return std::make_unique<Picture>(path, options.save);
}

}  // namespace pixloom::cli
