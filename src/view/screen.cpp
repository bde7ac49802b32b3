// Windows with SDL2. One thread makes every SDL call. It lives, and the display is connected, only
// while there is a window.

#include "view/screen.hpp"

// SDL would include every header of intrinsics.
#define SDL_DISABLE_IMMINTRIN_H
#include <SDL2/SDL.h>
#include <dlfcn.h>
#include <unistd.h>

#include <condition_variable>
#include <list>
#include <thread>
#include <utility>

#include "core/check.hpp"
#include "core/fork_mutex.hpp"
#include "core/text.hpp"
#include "view/view.hpp"

namespace pixloom::view {
namespace {

// The library

void* sdl_symbol(const char* name) {
  void* library = dlopen("libSDL2-2.0.so.0", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) core::fail<Error>("SDL2 (libsdl2-2.0-0) is not installed");
  void* symbol = dlsym(library, name);
  if (symbol == nullptr) core::fail<Error>("the installed SDL2 lacks ", name);
  return symbol;
}

// NOLINTBEGIN(bugprone-macro-parentheses): declares a member
#define PIXLOOM_SDL(name) \
  decltype(&SDL_##name) name = reinterpret_cast<decltype(&SDL_##name)>(sdl_symbol("SDL_" #name))
// NOLINTEND(bugprone-macro-parentheses)

struct Sdl {
  PIXLOOM_SDL(ConvertPixels);
  PIXLOOM_SDL(CreateWindow);
  PIXLOOM_SDL(DestroyWindow);
  PIXLOOM_SDL(GetCurrentVideoDriver);
  PIXLOOM_SDL(GetDisplayUsableBounds);
  PIXLOOM_SDL(GetError);
  PIXLOOM_SDL(GetWindowID);
  PIXLOOM_SDL(GetWindowSurface);
  PIXLOOM_SDL(InitSubSystem);
  PIXLOOM_SDL(PollEvent);
  PIXLOOM_SDL(QuitSubSystem);
  PIXLOOM_SDL(SetHint);
  PIXLOOM_SDL(SetWindowTitle);
  PIXLOOM_SDL(UpdateWindowSurface);
  PIXLOOM_SDL(WasInit);
};

bool is_set(const char* variable) { return !core::environment(variable).empty(); }

// The connection to the display. Throws with the reason if there is none.
struct Video : Sdl {
  Video() {
    // SDL has one queue of events, which two threads cannot share.
    if (WasInit(SDL_INIT_EVENTS) != 0) core::fail<Error>("this program uses SDL2 itself");
    // SDL's defaults suit games. Ctrl-C, the screen saver and the compositor are not ours to take.
    SetHint("SDL_NO_SIGNAL_HANDLERS", "1");
    SetHint("SDL_VIDEO_ALLOW_SCREENSAVER", "1");
    SetHint("SDL_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR", "0");
    SetHint("SDL_MOUSE_FOCUS_CLICKTHROUGH", "1");
    SetHint("SDL_VIDEODRIVER", is_set("WAYLAND_DISPLAY") ? "x11,wayland" : "x11");
    const bool started = InitSubSystem(SDL_INIT_VIDEO) == 0;
    const std::string driver = started ? GetCurrentVideoDriver() : "";
    if (driver != "x11" && driver != "wayland") {
      const std::string reason = started ? "SDL's driver is " + driver : GetError();
      if (started) QuitSubSystem(SDL_INIT_VIDEO);
      core::fail<Error>("the display cannot be opened (", reason, ")");
    }
    // X11 takes pixels without OpenGL, which is slow to start and may not work over SSH.
    SetHint("SDL_FRAMEBUFFER_ACCELERATION", driver == "x11" ? "0" : "1");
  }
  ~Video() { QuitSubSystem(SDL_INIT_VIDEO); }
  Video(const Video&) = delete;
  Video& operator=(const Video&) = delete;
};

// What the threads share

struct Mailbox {
  enum class Stage { opening, open, gone };

  std::string title;
  /// Not yet taken by the window.
  std::shared_ptr<const Scene> scene;
  Stage stage = Stage::opening;
  bool should_close = false;
  std::string obstacle{};
};

struct Screen {
  std::condition_variable changed;
  std::vector<std::shared_ptr<Mailbox>> arrivals;
  std::thread thread;
  bool running = false;
  bool exiting = false;
  /// Of the process that `thread` is in.
  pid_t process = 0;

  /// A forked child has its parent's memory and connection, but not the thread.
  bool is_inherited() const { return running && process != getpid(); }
};

// Guards the Screen and every Mailbox.
std::unique_lock<std::mutex> lock_screen() { return std::unique_lock(core::fork_mutex<Screen>()); }

Screen& screen() {
  static auto* const one = new Screen;  // outlives windows in static storage
  return *one;
}

// One window, on the screen's thread

// Titles hold file names, and X11 takes only UTF-8. Bytes that are not become question marks.
std::string valid_utf8(std::string text) {
  for (std::size_t i = 0; i < text.size();) {
    const auto next = core::first_character(std::string_view(text).substr(i));
    if (!next || next->code < ' ') text[i] = '?';
    i += next ? next->length : 1;
  }
  return text;
}

class Frame {
 public:
  Frame(const Sdl& sdl, std::shared_ptr<Mailbox> mailbox, const std::shared_ptr<const Scene>& scene)
      : sdl_(sdl), mailbox_(std::move(mailbox)), view_(scene, window_size(*scene, room())) {
    window_ = sdl_.CreateWindow("", SDL_WINDOWPOS_UNDEFINED, SDL_WINDOWPOS_UNDEFINED,
                                view_.size().width, view_.size().height, SDL_WINDOW_RESIZABLE);
    if (window_ == nullptr) core::fail<Error>("no window can be made (", sdl_.GetError(), ")");
  }
  ~Frame() { sdl_.DestroyWindow(window_); }
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;

  const std::shared_ptr<Mailbox>& mailbox() const { return mailbox_; }

  void handle(const SDL_Event& event) {
    const Uint32 id = sdl_.GetWindowID(window_);
    if (event.type == SDL_WINDOWEVENT && event.window.windowID == id) {
      if (event.window.event == SDL_WINDOWEVENT_CLOSE) closed_ = true;
      if (event.window.event == SDL_WINDOWEVENT_LEAVE) view_.point_at({});
    } else if (event.type == SDL_MOUSEMOTION && event.motion.windowID == id) {
      if (event.motion.state != 0) view_.pan(event.motion.xrel, event.motion.yrel);
      view_.point_at(Point{event.motion.x + 0.5, event.motion.y + 0.5});
    } else if (event.type == SDL_MOUSEWHEEL && event.wheel.windowID == id) {
      view_.zoom_by(event.wheel.y);
    } else if (event.type == SDL_KEYDOWN && event.key.windowID == id) {
      // A key that is held down must not close the next window too.
      if (event.key.repeat == 0 || !closes(event.key.keysym.sym)) press(event.key.keysym.sym);
    } else if (event.type == SDL_TEXTINPUT && event.text.windowID == id) {
      type(event.text.text[0]);
    } else {
      return;
    }
    stale_ = true;
  }

  /// Takes the mail, and draws if anything has changed. False once it should close.
  bool refresh() {
    std::shared_ptr<const Scene> scene;
    {
      const auto lock = lock_screen();
      if (closed_ || mailbox_->should_close || screen().exiting) return false;
      scene = std::move(mailbox_->scene);
    }
    if (scene) view_.show(scene);
    if (std::exchange(stale_, false) || scene) draw();
    return true;
  }

 private:
  Size room() const {
    SDL_Rect bounds{0, 0, 1280, 720};
    sdl_.GetDisplayUsableBounds(0, &bounds);
    return {bounds.w * 9 / 10, bounds.h * 9 / 10};
  }

  static bool closes(SDL_Keycode key) { return key == SDLK_ESCAPE || key == SDLK_q; }

  void press(SDL_Keycode key) {
    constexpr int stride = 64;
    if (closes(key)) closed_ = true;
    if (key == SDLK_LEFT || key == SDLK_RIGHT) view_.pan(key == SDLK_LEFT ? stride : -stride, 0);
    if (key == SDLK_UP || key == SDLK_DOWN) view_.pan(0, key == SDLK_UP ? stride : -stride);
  }

  // Signs and digits lie on other keys in each keyboard layout, so they are taken as text.
  void type(char letter) {
    if (letter == '+' || letter == '=') view_.zoom_by(4);
    if (letter == '-') view_.zoom_by(-4);
    if (letter == '1') view_.zoom_to(1);
    if (letter == '0' || letter == 'f') view_.fit();
  }

  void draw() {
    const SDL_Surface* surface = sdl_.GetWindowSurface(window_);
    if (surface == nullptr) core::fail<Error>("the window cannot be drawn (", sdl_.GetError(), ")");
    const Size size{surface->w, surface->h};
    view_.resize(size);
    pixels_.resize(static_cast<std::size_t>(size.width) * size.height * 3);
    view_.draw({pixels_.data(), size});
    sdl_.ConvertPixels(size.width, size.height, SDL_PIXELFORMAT_RGB24, pixels_.data(),
                       size.width * 3, surface->format->format, surface->pixels, surface->pitch);
    sdl_.UpdateWindowSurface(window_);
    sdl_.SetWindowTitle(window_, valid_utf8(view_.caption(mailbox_->title)).c_str());
  }

  const Sdl& sdl_;
  std::shared_ptr<Mailbox> mailbox_;
  View view_;
  SDL_Window* window_ = nullptr;
  std::vector<std::uint8_t> pixels_;
  bool stale_ = true;
  bool closed_ = false;
};

// The screen's thread

void announce(Mailbox& mailbox, Mailbox::Stage stage, const std::string& obstacle = {}) {
  const auto lock = lock_screen();
  mailbox.stage = stage;
  mailbox.obstacle = obstacle;
  screen().changed.notify_all();
}

class Desk {
 public:
  void run() {
    while (admit()) {
      // SDL's own wait wakes itself with a message to a window. If that window closes first, Xlib
      // ends the process. Polling also spares the other threads from calling SDL.
      std::this_thread::sleep_for(std::chrono::milliseconds(8));
      for (SDL_Event event; video_ && video_->PollEvent(&event) != 0;) {
        for (Frame& frame : frames_) frame.handle(event);
      }
      for (auto next = frames_.begin(); next != frames_.end();) refresh(next++);
    }
  }

 private:
  // Opens the windows that were asked for. False if none is left, and then the thread must end.
  bool admit() {
    auto lock = lock_screen();
    const auto arrivals = std::exchange(screen().arrivals, {});
    if (arrivals.empty() && frames_.empty()) {
      screen().running = false;
      screen().thread.detach();
      screen().changed.notify_all();
      return false;
    }
    lock.unlock();
    for (const std::shared_ptr<Mailbox>& mailbox : arrivals) {
      try {
        if (!video_) video_.emplace();
        // Its owner waits for this stage to end, so the scene does not change.
        frames_.emplace_back(*video_, mailbox, mailbox->scene);
        refresh(std::prev(frames_.end()));
      } catch (const std::exception& error) {
        if (frames_.empty()) video_.reset();
        announce(*mailbox, Mailbox::Stage::gone, error.what());
      }
    }
    return true;
  }

  void refresh(std::list<Frame>::iterator frame) {
    const std::shared_ptr<Mailbox> mailbox = frame->mailbox();
    std::string obstacle;
    try {
      if (frame->refresh()) {
        if (mailbox->stage != Mailbox::Stage::open) announce(*mailbox, Mailbox::Stage::open);
        return;
      }
    } catch (const std::exception& error) {
      obstacle = error.what();
    }
    frames_.erase(frame);
    if (frames_.empty()) video_.reset();
    announce(*mailbox, Mailbox::Stage::gone, obstacle);
  }

  std::optional<Video> video_;
  std::list<Frame> frames_;
};

// SDL and Xlib must be idle before their own destructors run. Xlib itself calls `exit` on the
// screen's thread when the display dies.
void close_all() {
  auto lock = lock_screen();
  Screen& all = screen();
  if (all.is_inherited() || all.thread.get_id() == std::this_thread::get_id()) return;
  all.exiting = true;
  all.changed.wait_for(lock, std::chrono::seconds(2), [&] { return !all.running; });
}

// The other threads' side

class SdlPane final : public Pane {
 public:
  explicit SdlPane(std::shared_ptr<Mailbox> mailbox) : mailbox_(std::move(mailbox)) {}
  ~SdlPane() override { close(); }
  SdlPane(const SdlPane&) = delete;
  SdlPane& operator=(const SdlPane&) = delete;

  void show(std::shared_ptr<const Scene> scene) override {
    const auto lock = lock_screen();
    mailbox_->scene.swap(scene);  // an older one is freed after the lock
  }

  bool wait(double seconds) override {
    auto lock = lock_screen();
    return screen().is_inherited() ||
           screen().changed.wait_for(lock, std::chrono::duration<double>(seconds),
                                     [&] { return mailbox_->stage == Mailbox::Stage::gone; });
  }

  void close() override {
    {
      const auto lock = lock_screen();
      mailbox_->should_close = true;
    }
    wait(2);
  }

 private:
  std::shared_ptr<Mailbox> mailbox_;
};

}  // namespace

std::shared_ptr<Pane> open_pane(const std::string& title, const std::shared_ptr<const Scene>& scene,
                                std::string& obstacle) {
  auto lock = lock_screen();
  Screen& all = screen();
  obstacle = !is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY") ? "there is no display"
             : all.is_inherited() ? "this process was forked while a window was open"
             : all.exiting        ? "the program is ending"
                                  : "";
  if (!obstacle.empty()) return nullptr;
  [[maybe_unused]] static const int registered = std::atexit(&close_all);
  if (!all.running) {
    all.thread = std::thread([] { Desk().run(); });
    all.running = true;
    all.process = getpid();
  }
  const auto mailbox = std::make_shared<Mailbox>(Mailbox{title, scene});
  all.arrivals.push_back(mailbox);
  all.changed.wait(lock, [&] { return mailbox->stage != Mailbox::Stage::opening; });
  obstacle = mailbox->obstacle;
  return obstacle.empty() ? std::make_shared<SdlPane>(mailbox) : nullptr;
}

}  // namespace pixloom::view
