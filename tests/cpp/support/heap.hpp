#pragma once

#include <dlfcn.h>
#include <sys/prctl.h>

#include <atomic>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <new>
#include <utility>

// Makes allocations fail on demand, in the whole of a program that includes this.
//
// It stands in for glibc's malloc, so it reaches operator new and the codecs' libraries too, and it
// counts blocks. A sanitizer needs malloc for itself: there only operator new fails, and
// LeakSanitizer does the counting.

namespace pixloom::test {

/// While this lives, allocation number `first` (from 0) fails, on whichever thread but the CUDA
/// driver's makes it. If the shortage is `lasting`, so do all later ones.
class Shortage {
 public:
  Shortage(std::int64_t first, bool lasting) {
    ++serial_;
    struck_ = false;
    lasting_ = lasting;
    countdown_ = first;
    is_on_ = true;
  }
  ~Shortage() { is_on_ = false; }
  Shortage(const Shortage&) = delete;
  Shortage& operator=(const Shortage&) = delete;

  /// Whether the last one made anything fail.
  static bool struck() { return struck_; }

  /// Counts one allocation.
  static bool refuses() {
    if (!is_on_ || exemptions > 0 || is_drivers_thread()) return false;
    const std::int64_t left = countdown_--;
    if (left > 0 || (left < 0 && !lasting_)) return false;
    struck_ = true;
    errno = ENOMEM;
    return true;
  }
  static bool is_on() { return is_on_; }

  static void count_blocks(int change) {
    if (!is_drivers_thread()) live_blocks += change;
  }

  /// The blocks that the process holds. Always 0 under a sanitizer.
  static inline std::atomic<std::int64_t> live_blocks = 0;
  /// While this is positive, the thread's allocations neither count nor fail.
  static inline thread_local int exemptions = 0;

 private:
  // These wake at any time and allocate, and one failure there ends all use of the GPU. A thread
  // may allocate before it has its name, so each shortage asks again.
  static bool is_drivers_thread() {
    thread_local std::int64_t asked_in = -1;
    thread_local char name[16] = {};
    if (const std::int64_t now = serial_; std::exchange(asked_in, now) != now) {
      prctl(PR_GET_NAME, name);
    }
    return std::strncmp(name, "cuda", 4) == 0;
  }

  static inline std::atomic<std::int64_t> serial_ = 0;
  static inline std::atomic<bool> is_on_ = false;
  static inline std::atomic<bool> lasting_ = false;
  static inline std::atomic<bool> struck_ = false;
  static inline std::atomic<std::int64_t> countdown_ = 0;
};

}  // namespace pixloom::test

// Weak, so that several files may include them.
#define PIXLOOM_HOOK [[gnu::weak, gnu::visibility("default")]]
// NOLINTBEGIN(misc-definitions-in-headers, readability-inconsistent-declaration-parameter-name)

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)

PIXLOOM_HOOK void* operator new(std::size_t bytes) {
  static const auto real = reinterpret_cast<void* (*)(std::size_t)>(dlsym(RTLD_NEXT, "_Znwm"));
  if (pixloom::test::Shortage::refuses()) throw std::bad_alloc();
  return real(bytes);
}

#else

extern "C" {
void* __libc_malloc(std::size_t);
void* __libc_calloc(std::size_t, std::size_t);
void* __libc_realloc(void*, std::size_t);
void* __libc_memalign(std::size_t, std::size_t);
void __libc_free(void*);
}

namespace pixloom::test {

inline void* counted(void* block) {
  if (block != nullptr) Shortage::count_blocks(1);
  return block;
}

inline bool lies_in(const void* code, const char* library) {
  Dl_info found{};
  return dladdr(code, &found) != 0 && std::strstr(found.dli_fname, library) != nullptr;
}

}  // namespace pixloom::test

extern "C" {
PIXLOOM_HOOK void* malloc(std::size_t bytes) noexcept {
  using namespace pixloom::test;
  return Shortage::refuses() ? nullptr : counted(__libc_malloc(bytes));
}
PIXLOOM_HOOK void* calloc(std::size_t count, std::size_t bytes) noexcept {
  using namespace pixloom::test;
  // glibc ends the process if it has no room to note the destructor of a thread_local.
  const bool fails =
      Shortage::is_on() && !lies_in(__builtin_return_address(0), "/libc.so") && Shortage::refuses();
  return fails ? nullptr : counted(__libc_calloc(count, bytes));
}
PIXLOOM_HOOK void* realloc(void* old, std::size_t bytes) noexcept {
  using namespace pixloom::test;
  // libtiff 4.5 goes on with a null table of tags if it cannot enlarge that.
  if (bytes > 0 && Shortage::is_on() && !lies_in(__builtin_return_address(0), "/libtiff") &&
      Shortage::refuses()) {
    return nullptr;
  }
  if (old != nullptr && bytes == 0) Shortage::count_blocks(-1);
  return old == nullptr ? counted(__libc_malloc(bytes)) : __libc_realloc(old, bytes);
}
PIXLOOM_HOOK void* aligned_alloc(std::size_t alignment, std::size_t bytes) noexcept {
  using namespace pixloom::test;
  return Shortage::refuses() ? nullptr : counted(__libc_memalign(alignment, bytes));
}
PIXLOOM_HOOK int posix_memalign(void** block, std::size_t alignment, std::size_t bytes) noexcept {
  *block = aligned_alloc(alignment, bytes);
  return *block != nullptr ? 0 : ENOMEM;
}
PIXLOOM_HOOK void free(void* block) noexcept {
  if (block != nullptr) pixloom::test::Shortage::count_blocks(-1);
  __libc_free(block);
}
}

#endif

// NOLINTEND(misc-definitions-in-headers, readability-inconsistent-declaration-parameter-name)
#undef PIXLOOM_HOOK
