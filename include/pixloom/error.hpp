#pragma once

#include <pixloom/export.hpp>
#include <stdexcept>

namespace pixloom {

/// The base of every exception Pixloom throws. A message names the operator, the value found and
/// what is allowed.
class PIXLOOM_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument, or a combination of arguments, that the call does not accept.
class PIXLOOM_API InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// A file or byte string that cannot be read, decoded or written.
class PIXLOOM_API IoError : public Error {
 public:
  using Error::Error;
};

/// Host or device memory ran out. The library stays usable.
class PIXLOOM_API OutOfMemory : public Error {
 public:
  using Error::Error;
};

/// There is no such GPU, or the CUDA runtime reported a failure.
class PIXLOOM_API DeviceError : public Error {
 public:
  using Error::Error;
};

}  // namespace pixloom
