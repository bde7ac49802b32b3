#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstring>
#include <mutex>
#include <pixloom/io.hpp>
#include <utility>

#include "core/check.hpp"
#include "core/text.hpp"
#include "view/screen.hpp"
#include "view/view.hpp"

namespace pixloom {
namespace {

using Clock = std::chrono::steady_clock;
using view::Scene;

constexpr std::int64_t largest_file = 4096;
constexpr std::int64_t largest_preview = 32768;

Tensor picture_of(const Scene& scene, std::int64_t max_size) {
  const double zoom =
      std::min(static_cast<double>(max_size) / std::max(scene.width, scene.height), 1.0);
  const auto scaled = [&](std::int64_t side) {
    return std::max(static_cast<int>(std::ceil(static_cast<double>(side) * zoom - 0.5)), 1);
  };
  const view::Size size{scaled(scene.width), scaled(scene.height)};
  const Tensor picture = Tensor::empty({size.height, size.width, 3});
  view::draw(scene, {.zoom = zoom}, {static_cast<std::uint8_t*>(picture.data()), size});
  return picture.with_color(Color::rgb);
}

// A new, empty file that only this user can read.
std::filesystem::path claim_file(const std::string& obstacle) {
  const std::string folder = core::environment("TMPDIR", "/tmp");
  std::string name = std::filesystem::absolute(folder) / "pixloom-XXXXXX.png";
  const int descriptor = mkstemps(name.data(), 4);
  if (descriptor < 0) {
    core::fail<IoError>("show: ", obstacle, ", and no PNG file can be made in \"", folder,
                        "\": ", std::strerror(errno));
  }
  close(descriptor);
  return name;
}

}  // namespace

struct Window::State {
  explicit State(Show how) : how_(std::move(how)) { view::check("show", how_); }

  bool update(const Images& images) {
    if (!is_open()) return false;
    auto scene = std::make_shared<const Scene>("show", images, how_);
    const std::scoped_lock lock(mutex_);
    if (closed_) return false;
    if (pane_) {
      pane_->show(std::move(scene));
    } else if (file_.empty()) {
      open(scene);
    } else {
      unwritten_ = std::move(scene);
      if (Clock::now() - written_ > std::chrono::seconds(1)) write();
    }
    return true;
  }

  bool is_open() const {
    const std::scoped_lock lock(mutex_);
    return !closed_ && !(pane_ && pane_->wait(0));
  }

  bool wait(std::optional<double> seconds) {
    core::require(seconds.value_or(0) >= 0, "wait: seconds is ", seconds.value_or(0),
                  " but must not be negative");
    std::unique_lock lock(mutex_);
    write();
    const std::shared_ptr<view::Pane> pane = pane_;
    lock.unlock();
    constexpr double forever = 1e9;
    return !pane || pane->wait(std::min(seconds.value_or(forever), forever));
  }

  void close() {
    const std::scoped_lock lock(mutex_);
    closed_ = true;
    if (pane_) pane_->close();
    write();
  }

  std::filesystem::path file() const {
    const std::scoped_lock lock(mutex_);
    return file_;
  }

 private:
  void open(const std::shared_ptr<const Scene>& scene) {
    std::string obstacle;
    pane_ = view::open_pane(how_.title, scene, obstacle);
    if (pane_) return;
    file_ = claim_file(obstacle);
    unwritten_ = scene;
    try {
      write();
    } catch (...) {
      unlink(std::exchange(file_, {}).c_str());
      throw;
    }
    std::fprintf(stderr, "pixloom: %s, so the picture is in %s\n", obstacle.c_str(), file_.c_str());
  }

  void write() {
    if (!unwritten_) return;
    save(file_, picture_of(*std::exchange(unwritten_, {}), largest_file));
    written_ = Clock::now();
  }

  Show how_;
  mutable std::mutex mutex_;
  bool closed_ = false;
  std::shared_ptr<view::Pane> pane_;
  std::filesystem::path file_;
  std::shared_ptr<const Scene> unwritten_;
  Clock::time_point written_;
};

Window::Window(Show how) : state_(std::make_unique<State>(std::move(how))) {}

Window::~Window() {
  try {
    close();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "pixloom: %s\n", error.what());
  }
}

bool Window::update(const Images& images) { return state_->update(images); }
bool Window::is_open() const { return state_->is_open(); }
bool Window::wait(std::optional<double> seconds) { return state_->wait(seconds); }
void Window::close() { state_->close(); }
std::filesystem::path Window::file() const { return state_->file(); }

std::filesystem::path show(const Images& images, const Show& how) {
  Window window(how);
  window.update(images);
  window.wait();
  return window.file();
}

Tensor preview(const Images& images, const Show& how, std::int64_t max_size) {
  core::require(max_size >= 1 && max_size <= largest_preview, "preview: max_size is ", max_size,
                " but must be between 1 and ", largest_preview);
  return picture_of(Scene("preview", images, how), max_size);
}

}  // namespace pixloom
