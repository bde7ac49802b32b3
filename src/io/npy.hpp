#pragma once

#include "io/codec.hpp"

namespace pixloom::io {

/// What comes before the elements in a .npy file. Its length does not depend on the first extent,
/// so that it can be written again once that is known.
std::vector<std::uint8_t> npy_header(const Dims& shape, DType dtype);

/// The elements of a packed host tensor.
inline Bytes bytes_of(const Tensor& packed) {
  return {static_cast<const std::uint8_t*>(packed.data()),
          static_cast<std::size_t>(packed.nbytes())};
}

}  // namespace pixloom::io
