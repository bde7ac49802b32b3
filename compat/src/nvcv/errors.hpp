#pragma once

#include <nvcv/Status.h>

#include <pixloom/tensor.hpp>
#include <sstream>

// Inside the layer a failure is an exception; `protect` turns it into a status at the C boundary.

namespace pixloom::compat {

[[noreturn]] PIXLOOM_API void raise(NVCVStatus status, const std::string& message);

/// Makes the exception being handled the thread's status, after "`context`: " if that is not null.
PIXLOOM_API NVCVStatus report(const char* context) noexcept;

PIXLOOM_API std::ostream& operator<<(std::ostream& out, const Dims& dims);
inline std::ostream& operator<<(std::ostream& out, DType dtype) { return out << name_of(dtype); }

template <class... Parts>
[[gnu::cold]] std::string text(const Parts&... parts) {
  std::ostringstream out;
  out.exceptions(std::ios::badbit);  // or a lack of memory would cut the text short
  out.imbue(std::locale::classic());
  (out << ... << parts);
  return out.str();
}

template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(NVCVStatus status, const Parts&... parts) {
  raise(status, text(parts...));
}

/// Fails with ERROR_INVALID_ARGUMENT unless `ok`.
template <class... Parts>
void require(bool ok, const Parts&... parts) {
  if (!ok) fail(NVCV_ERROR_INVALID_ARGUMENT, parts...);
}

/// What a required pointer points to.
template <class T>
T& given(T* pointer) {
  require(pointer != nullptr, "a required pointer is null");
  return *pointer;
}

template <class Action>
NVCVStatus protect(const Action& action, const char* context = nullptr) noexcept {
  try {
    action();
    return NVCV_SUCCESS;
  } catch (...) {
    return report(context);
  }
}

/// The body of a C function with one result.
template <class T, class Query>
NVCVStatus answer(T* result, const Query& query) noexcept {
  return protect([&] {
    T& place = given(result);
    place = static_cast<T>(query());
  });
}

}  // namespace pixloom::compat
