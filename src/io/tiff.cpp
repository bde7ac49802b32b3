// libtiff undoes the compression. Its own conversion to colours has only 8 bits and premultiplies
// alpha, so the samples are interpreted here, and it is left only the rare colour spaces.

#include <fcntl.h>
#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <limits>

#include "core/check.hpp"
#include "io/codec.hpp"

namespace pixloom::io {
namespace {

using std::int64_t;
using std::uint16_t;
using std::uint32_t;
using std::uint8_t;

// libtiff's state, on bytes in memory.
class TiffFile {
 public:
  /// With a `mode` for writing, `data` is empty and the file grows in `written`.
  TiffFile(Bytes data, const char* mode) : data_(data) {
    TIFFOpenOptions* const options = TIFFOpenOptionsAlloc();
    if (options == nullptr) throw std::bad_alloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options, note_error, this);
    TIFFOpenOptionsSetWarningHandlerExtR(
        options, [](TIFF*, void*, const char*, const char*, va_list) { return 1; }, nullptr);
    tiff = TIFFClientOpenExt(
        "TIFF", mode, this, read, write, seek, [](thandle_t) { return 0; },
        [](thandle_t self) -> toff_t { return of(self).data_.size(); }, nullptr, nullptr, options);
    TIFFOpenOptionsFree(options);
    if (tiff == nullptr) fail();
    cause_ = {};  // a damaged tag that the library could do without
  }
  ~TiffFile() {
    // Or closing would try to finish a file whose writing failed, which crashes the library.
    TIFFSetMode(tiff, O_RDONLY);
    TIFFClose(tiff);
  }
  TiffFile(const TiffFile&) = delete;
  TiffFile& operator=(const TiffFile&) = delete;

  /// Some decoders report damage, and then go on and claim success.
  void check(bool ok) const {
    if (!ok || cause_[0] != '\0') fail();
  }

  template <class T>
  T field(uint32_t tag, T absent = 0) const {
    TIFFGetField(tiff, tag, &absent);
    return absent;
  }

  TIFF* tiff = nullptr;
  std::vector<uint8_t> written;

 private:
  static TiffFile& of(void* self) { return *static_cast<TiffFile*>(self); }

  [[noreturn]] void fail() const {
    if (at_end_) throw IoError(truncated);
    throw IoError(cause_[0] != '\0' ? cause_.data() : "its TIFF data is damaged");
  }

  static int note_error(TIFF*, void* self, const char*, const char* format, va_list values) {
    auto& cause = of(self).cause_;
    if (cause[0] == '\0') std::vsnprintf(cause.data(), cause.size(), format, values);
    return 1;
  }

  static tmsize_t read(thandle_t handle, void* target, tmsize_t size) {
    TiffFile& self = of(handle);
    const Bytes rest = self.data_.subspan(std::min<toff_t>(self.position_, self.data_.size()));
    const tmsize_t count = std::min<tmsize_t>(size, std::ssize(rest));
    std::copy_n(rest.begin(), count, static_cast<uint8_t*>(target));
    self.position_ += count;
    self.at_end_ = self.at_end_ || (count < size && self.written.empty());
    return count;
  }

  static tmsize_t write(thandle_t handle, void* source, tmsize_t size) {
    TiffFile& self = of(handle);
    const toff_t end = self.position_ + size;
    if (end > self.written.size() && !try_resize(self.written, end)) return -1;
    std::copy_n(static_cast<const uint8_t*>(source), size, self.written.data() + self.position_);
    self.data_ = self.written;
    self.position_ = end;
    return size;
  }

  static toff_t seek(thandle_t handle, toff_t offset, int from) {
    TiffFile& self = of(handle);
    if (from != SEEK_SET) offset += from == SEEK_CUR ? self.position_ : self.data_.size();
    return self.position_ = offset;
  }

  Bytes data_;
  toff_t position_ = 0;
  bool at_end_ = false;
  std::array<char, 200> cause_{};
};

// TIFF's number for the kind of a dtype.
uint16_t sample_format(DType dtype) {
  const char kind = name_of(dtype).front();
  return kind == 'u' ? SAMPLEFORMAT_UINT : kind == 'i' ? SAMPLEFORMAT_INT : SAMPLEFORMAT_IEEEFP;
}

// What the tags say of the samples.
struct Samples {
  explicit Samples(const TiffFile& file)
      : width(file.field<uint32_t>(TIFFTAG_IMAGEWIDTH)),
        height(file.field<uint32_t>(TIFFTAG_IMAGELENGTH)),
        count(file.field<uint16_t>(TIFFTAG_SAMPLESPERPIXEL, 1)),
        bits(file.field<uint16_t>(TIFFTAG_BITSPERSAMPLE, 1)),
        is_planar(file.field<uint16_t>(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE),
        meaning(file.field<uint16_t>(TIFFTAG_PHOTOMETRIC,
                                     count < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB)) {
    uint16_t extras = 0;
    const uint16_t* kinds = nullptr;
    if (TIFFGetField(file.tiff, TIFFTAG_EXTRASAMPLES, &extras, &kinds) != 0 && extras > 0) {
      first_extra = kinds[0];
    }
  }

  /// How many of a pixel's samples make its colour; 0 in a space that is left to the library.
  int colors() const {
    switch (meaning) {
      case PHOTOMETRIC_MINISWHITE:
      case PHOTOMETRIC_MINISBLACK:
      case PHOTOMETRIC_PALETTE: return 1;
      case PHOTOMETRIC_RGB: return 3;
      case PHOTOMETRIC_SEPARATED: return 4;
      default: return 0;
    }
  }
  /// OpenCV and others write a fourth sample without saying what it is.
  bool has_alpha() const {
    return count > colors() && (first_extra != EXTRASAMPLE_UNSPECIFIED || count == colors() + 1);
  }
  int channels() const {
    return (colors() == 1 && meaning != PHOTOMETRIC_PALETTE ? 1 : 3) + (has_alpha() ? 1 : 0);
  }

  int64_t width;
  int64_t height;
  int count;
  int bits;
  bool is_planar;
  uint16_t meaning;
  uint16_t first_extra = EXTRASAMPLE_UNSPECIFIED;
};

DType dtype_of(const TiffFile& file, int bits) {
  uint16_t format = file.field<uint16_t>(TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT);
  if (format == SAMPLEFORMAT_VOID) format = SAMPLEFORMAT_UINT;
  if (format == SAMPLEFORMAT_UINT && bits >= 1 && bits <= 16) {
    return bits <= 8 ? DType::uint8 : DType::uint16;
  }
  for (const std::string_view name : names<DType>()) {
    const auto dtype = parse<DType>(name);
    if (dtype != DType::bfloat16 && sample_format(dtype) == format && 8 * size_of(dtype) == bits) {
      return dtype;
    }
  }
  core::fail<IoError>("its samples have ", bits, " bits and TIFF's sample format ", format,
                      ", which no tensor has");
}

// Copies `count` samples to places `step` bytes apart. Odd depths are packed from the high bit
// down.
void unpack(const uint8_t* source, int64_t count, int bits, uint8_t* target, int64_t step) {
  if (bits == 8 * step) {
    std::memcpy(target, source, count * step);
    return;
  }
  for (int64_t i = 0; i < count; ++i, target += step) {
    if (bits % 8 == 0) {
      std::memcpy(target, source + i * bits / 8, bits / 8);
      continue;
    }
    uint16_t value = 0;
    for (int64_t at = i * bits; at < (i + 1) * bits; ++at) {
      value = value << 1 | (source[at / 8] >> (7 - at % 8) & 1);
    }
    if (bits < 8) {
      *target = value;
    } else {
      std::memcpy(target, &value, sizeof value);
    }
  }
}

// The size of the strips or tiles, which the library and its decoders allocate.
std::pair<int64_t, int64_t> block_size(const TiffFile& file, const Samples& samples,
                                       const Reading& how) {
  if (TIFFIsTiled(file.tiff) == 0) {
    const int64_t rows = file.field<uint32_t>(TIFFTAG_ROWSPERSTRIP, UINT32_MAX);
    return {samples.width, std::clamp<int64_t>(rows, 1, samples.height)};
  }
  const int64_t width = file.field<uint32_t>(TIFFTAG_TILEWIDTH);
  const int64_t height = file.field<uint32_t>(TIFFTAG_TILELENGTH);
  // A tile of the usual sizes may exceed a small picture, and so a small limit.
  const int64_t most = std::max<int64_t>(how.max_pixels, 1 << 20);
  if (width == 0 || height == 0 || width > most / height / ((samples.count + 3) / 4)) {
    core::fail<IoError>("its tiles are ", width, "x", height, " but max_pixels is ",
                        how.max_pixels);
  }
  return {width, height};
}

void read_samples(const TiffFile& file, const Samples& samples, const Reading& how,
                  const Tensor& into) {
  const auto [block_width, block_height] = block_size(file, samples, how);
  const int planes = samples.is_planar ? samples.count : 1;
  const int together = samples.count / planes;
  const int64_t size = size_of(into.dtype());
  const int64_t pitch = (block_width * together * samples.bits + 7) / 8;
  const Tensor block = Tensor::empty({block_height, pitch});
  auto* const source = static_cast<uint8_t*>(block.data());
  auto* const first = static_cast<uint8_t*>(into.data());
  for (int plane = 0; plane < planes; ++plane) {
    for (int64_t top = 0; top < samples.height; top += block_height) {
      const int64_t rows = std::min(block_height, samples.height - top);
      for (int64_t left = 0; left < samples.width; left += block_width) {
        std::memset(source, 0, rows * pitch);  // the fax decoders may stop early without an error
        TIFF* const tiff = file.tiff;
        const tmsize_t got =
            TIFFIsTiled(tiff) != 0
                ? TIFFReadEncodedTile(tiff, TIFFComputeTile(tiff, left, top, 0, plane), source,
                                      block.nbytes())
                : TIFFReadEncodedStrip(tiff, TIFFComputeStrip(tiff, top, plane), source,
                                       rows * pitch);
        file.check(got >= rows * pitch);
        for (int64_t y = 0; y < rows; ++y) {
          const int64_t at = ((top + y) * samples.width + left) * samples.count + plane;
          unpack(source + y * pitch, std::min(block_width, samples.width - left) * together,
                 samples.bits, first + at * size, planes * size);
        }
      }
    }
  }
}

// Gray or RGB, with straight alpha if any, over the whole range of `To`.
template <class From, class To>
void interpret(const TiffFile& file, const Samples& samples, const From* source, To* target) {
  constexpr uint32_t full = std::numeric_limits<To>::max();
  constexpr int dropped = 8 * (sizeof(From) - sizeof(To));
  std::vector<To> levels(1 << samples.bits);
  for (uint32_t i = 0; i < levels.size(); ++i) {
    levels[i] = i * std::numeric_limits<From>::max() / (levels.size() - 1) >> dropped;
  }
  std::array<const uint16_t*, 3> palette{};
  if (samples.meaning == PHOTOMETRIC_PALETTE) {
    file.check(TIFFGetField(file.tiff, TIFFTAG_COLORMAP, &palette[0], &palette[1], &palette[2]) !=
               0);
  }
  const bool has_alpha = samples.has_alpha();
  const int colors = samples.channels() - (has_alpha ? 1 : 0);
  const int alpha_at = samples.colors();
  for (int64_t i = 0; i < samples.width * samples.height; ++i, source += samples.count) {
    const uint32_t alpha = has_alpha ? levels[source[alpha_at]] : full;
    for (int c = 0; c < colors; ++c) {
      uint32_t value = palette[c] != nullptr ? palette[c][source[0]] >> (16 - 8 * sizeof(To))
                                             : levels[source[c]];
      if (samples.meaning == PHOTOMETRIC_MINISWHITE) value = full - value;
      if (samples.meaning == PHOTOMETRIC_SEPARATED) {
        value = light_under(value, full - levels[source[3]], full);
      }
      if (samples.first_extra == EXTRASAMPLE_ASSOCALPHA && alpha != full) {
        value = alpha == 0 ? 0 : std::min(value * full / alpha, full);
      }
      *target++ = value;
    }
    if (has_alpha) *target++ = alpha;
  }
}

// YCbCr outside JPEG, Lab and the like.
Tensor read_by_library(const TiffFile& file, const Samples& samples, const Reading& how) {
  block_size(file, samples, how);
  const Tensor words = Tensor::empty({samples.height, samples.width}, DType::uint32);
  auto* word = static_cast<uint32_t*>(words.data());
  // Asking for the file's own orientation leaves the rows as they are stored.
  const int stored = file.field<uint16_t>(TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT);
  file.check(TIFFReadRGBAImageOriented(file.tiff, samples.width, samples.height, word, stored, 1) !=
             0);
  const Tensor pixels = how.picture(samples.width, samples.height, 3);
  auto* target = static_cast<uint8_t*>(pixels.data());
  for (const uint32_t* const end = word + words.size(); word != end; ++word) {
    for (int c = 0; c < 3; ++c) *target++ = *word >> 8 * c;
  }
  return pixels;
}

}  // namespace

Decoded read_tiff(Bytes data, const Reading& how) {
  const TiffFile file(data, "rm");
  Samples samples(file);
  how.check_size(samples.width, samples.height);
  if (samples.width * samples.height > how.max_pixels / ((samples.count + 3) / 4)) {
    core::fail<IoError>("it is ", samples.width, "x", samples.height, " with ", samples.count,
                        " bands, but max_pixels is ", how.max_pixels, ", each of at most 4 values");
  }
  const int orientation = std::clamp<int>(file.field<uint16_t>(TIFFTAG_ORIENTATION), 1, 8);
  const auto compression = file.field<uint16_t>(TIFFTAG_COMPRESSION);
  if (samples.meaning == PHOTOMETRIC_YCBCR && compression == COMPRESSION_JPEG &&
      !samples.is_planar) {
    TIFFSetField(file.tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
    samples.meaning = PHOTOMETRIC_RGB;
  }
  const DType dtype = dtype_of(file, samples.bits);
  if (samples.colors() == 0) return {read_by_library(file, samples, how), orientation};
  if (samples.count < samples.colors()) {
    core::fail<IoError>("it has ", samples.count, " samples a pixel but its colours need ",
                        samples.colors());
  }

  const bool has_bands = samples.count > samples.colors() + 1;
  if (has_bands && samples.colors() == 1 && how.color) {
    core::fail<IoError>("it has ", samples.count, " bands that name no colours; an empty color ",
                        "(None, or --color keep) reads them as they are");
  }
  const bool is_picture = !has_bands || how.color;
  const bool is_direct =
      samples.meaning == PHOTOMETRIC_MINISBLACK || samples.meaning == PHOTOMETRIC_RGB;
  const bool is_ready = is_direct && !has_bands && samples.bits % 8 == 0 &&
                        samples.first_extra != EXTRASAMPLE_ASSOCALPHA;
  if (is_ready || !is_picture || (dtype != DType::uint8 && dtype != DType::uint16)) {
    const Tensor pixels = how.picture(samples.width, samples.height, samples.count, dtype);
    read_samples(file, samples, how, pixels);
    return {pixels, orientation, how.color || (is_picture && is_direct)};
  }

  const Tensor raw = Tensor::empty({samples.height, samples.width, samples.count}, dtype);
  read_samples(file, samples, how, raw);
  // Like Pillow, this drops the low bytes before any arithmetic.
  const Tensor pixels = how.picture(samples.width, samples.height, samples.channels(),
                                    how.color ? DType::uint8 : dtype);
  const auto* const wide = static_cast<const uint16_t*>(raw.data());
  auto* const bytes = static_cast<uint8_t*>(pixels.data());
  if (dtype == DType::uint8) {
    interpret(file, samples, static_cast<const uint8_t*>(raw.data()), bytes);
  } else if (how.color) {
    interpret(file, samples, wide, bytes);
  } else {
    interpret(file, samples, wide, static_cast<uint16_t*>(pixels.data()));
  }
  return {pixels, orientation};
}

std::vector<uint8_t> write_tiff(const Tensor& pixels, const Save& /*how*/) {
  core::require(pixels.dtype() != DType::bfloat16, "TIFF has no bfloat16; use float16 or float32");
  // Offsets have 32 bits but in BigTIFF, which fewer programs read.
  TiffFile file({}, pixels.nbytes() > (int64_t{3} << 30) ? "w8" : "w");
  const auto set = [&](uint32_t tag, int64_t value) {
    file.check(TIFFSetField(file.tiff, tag, static_cast<uint32_t>(value)) != 0);
  };
  const int64_t pitch = pixels.nbytes() / pixels.height();
  const uint16_t format = sample_format(pixels.dtype());
  set(TIFFTAG_IMAGEWIDTH, pixels.width());
  set(TIFFTAG_IMAGELENGTH, pixels.height());
  set(TIFFTAG_SAMPLESPERPIXEL, pixels.channels());
  set(TIFFTAG_BITSPERSAMPLE, 8 * size_of(pixels.dtype()));
  set(TIFFTAG_SAMPLEFORMAT, format);
  set(TIFFTAG_PHOTOMETRIC, pixels.channels() < 3 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_RGB);
  set(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
  set(TIFFTAG_ROWSPERSTRIP, std::clamp<int64_t>((256 << 10) / pitch, 1, pixels.height()));
  set(TIFFTAG_COMPRESSION, COMPRESSION_ADOBE_DEFLATE);
  if (format != SAMPLEFORMAT_IEEEFP && size_of(pixels.dtype()) <= 2) {
    set(TIFFTAG_PREDICTOR, PREDICTOR_HORIZONTAL);
  }
  const uint16_t alpha = EXTRASAMPLE_UNASSALPHA;
  if (pixels.channels() % 2 == 0) {
    file.check(TIFFSetField(file.tiff, TIFFTAG_EXTRASAMPLES, 1, &alpha) != 0);
  }

  const auto* const first = static_cast<const uint8_t*>(pixels.data());
  std::vector<uint8_t> row(pitch);  // the predictor overwrites what it is given
  for (int64_t y = 0; y < pixels.height(); ++y) {
    std::copy_n(first + y * pitch, pitch, row.begin());
    file.check(TIFFWriteScanline(file.tiff, row.data(), y, 0) > 0);
  }
  file.check(TIFFWriteDirectory(file.tiff) != 0);
  return file.written;
}

}  // namespace pixloom::io
