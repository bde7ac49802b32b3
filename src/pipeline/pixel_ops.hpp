#pragma once

#include <pixloom/steps.hpp>

#include "pixel/program.hpp"

// The per-pixel steps as operations of a pass.

namespace pixloom::pipeline {

/// `each` for an image with `channels`, rounded to float32. Throws if the count does not fit.
pixel::Pixel per_channel(const char* op, const char* name, const PerChannel& each, int channels);

/// Between two of gray, rgb, bgr, rgba and bgra.
pixel::Op color_op(Color source, Color target, Like like, DType dtype);
pixel::Op normalize_op(const Normalize& how, int channels);
pixel::Op cast_op(const Cast& how);

}  // namespace pixloom::pipeline
