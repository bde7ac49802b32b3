#pragma once

#include "fused/cpu/scratch.hpp"
#include "fused/cpu/tone_rows.hpp"

namespace pixloom::fused::simd {

/// What a program makes of each byte, in each channel.
struct ByteTable;

/// Whether the program can run on rows of `from` in which `channels` interleave.
bool suits_pixels(const pixel::Program& program, DType from, int channels);

/// Runs a program on rows: through a table if it has a shortcut from bytes, else through floats.
class RowProgram {
 public:
  /// With a `period`, so many channels interleave in the one row; see `suits_pixels`.
  RowProgram(const pixel::Program& program, DType from, int from_channels, DType to,
             int to_channels, std::size_t count, Scratch& scratch, int period = 1);
  /// The rows of `to` may be unaligned. `where` is the first pixel's. Where one channel of bytes
  /// becomes bytes by a table, both rows may be the caller's memory.
  void run(const Planes& from, const Planes& to, pixel::Where where = {}) const;

 private:
  void look_up(Planes from, const Planes& to) const;

  const pixel::Program& program_;
  const PixelKernels& kernels_ = pixel_kernels();
  const ToneKernels& tones_ = tone_kernels();
  DType from_type_;
  DType to_type_;
  int from_channels_;
  int to_channels_;
  std::size_t count_;
  int period_;
  pixel::Shortcut shortcut_;
  std::shared_ptr<const ByteTable> table_;
  Row rows_[2 * max_channels]{};
  Channels<float*> deviates_{};
  /// For each operation, a bit for each channel of its result that is used.
  unsigned live_[pixel::Program::capacity]{};
};

}  // namespace pixloom::fused::simd
