#pragma once

#include <pixloom/tensor.hpp>

namespace pixloom::io {

/// The orientation, 1 to 8, that a file's EXIF block or else its XMP packet gives. Either may be
/// empty. Damaged metadata gives 1: it is no reason to refuse the pixels.
int orientation_of(std::string_view exif, std::string_view xmp);

/// An upright view of an HWC picture that is stored with `orientation`.
Tensor upright(Tensor stored, int orientation);

}  // namespace pixloom::io
