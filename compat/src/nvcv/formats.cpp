// Image formats: building them from parts, and their queries.

#include "nvcv/fields.hpp"

using namespace pixloom::compat;

namespace {

// Video4Linux's codes.
constexpr Named fourccs[] = {{"NV12", NVCV_IMAGE_FORMAT_NV12}, {"NV21", NVCV_IMAGE_FORMAT_NV21},
                             {"NV24", NVCV_IMAGE_FORMAT_NV24}, {"UYVY", NVCV_IMAGE_FORMAT_UYVY},
                             {"VYUY", NVCV_IMAGE_FORMAT_VYUY}, {"YUYV", NVCV_IMAGE_FORMAT_YUYV},
                             {"YUY2", NVCV_IMAGE_FORMAT_YUYV}, {"GREY", NVCV_IMAGE_FORMAT_Y8},
                             {"Y16 ", NVCV_IMAGE_FORMAT_Y16},  {"RGB3", NVCV_IMAGE_FORMAT_RGB8},
                             {"BGR3", NVCV_IMAGE_FORMAT_BGR8}, {"AB24", NVCV_IMAGE_FORMAT_RGBA8},
                             {"AR24", NVCV_IMAGE_FORMAT_BGRA8}};

uint32_t code_of(const Named& fourcc) {
  uint32_t code = 0;
  for (int i = 0; i < 4; ++i) code |= static_cast<uint32_t>(fourcc.name[i]) << 8 * i;
  return code;
}

int plane_count(uint64_t format) {
  int count = 0;
  while (plane_packing(format, count) != 0) ++count;
  return count;
}

// Those of the planes before `end`, without extra channels.
int components(uint64_t format, int end = 4) {
  int count = 0;
  for (int p = 0; p < end; ++p) count += packing_of(plane_packing(format, p)).components;
  return count;
}

int plane_bits(uint64_t format, int plane) {
  const int extra = plane == 0 ? extra_count.of(format) * extra_bytes.of(format) * 8 : 0;
  return pixel_bits(plane_packing(format, plane)) + extra;
}

// The format's swizzle as it applies to the components of one plane.
int plane_swizzle(uint64_t format, int plane) {
  if (plane_packing(format, plane) == 0) return 0;
  if (plane_count(format) == 1) return swizzle_field.of(format);
  std::string letters(letters_of(swizzle_field.of(format)));
  for (char& letter : letters) {
    const auto component = static_cast<int>(channel_letters.find(letter));
    const int before = components(format, plane);
    const bool here = component > before && component <= components(format, plane + 1);
    letter = channel_letters[here ? component - before : 0];
  }
  return swizzle_of(letters);
}

void check_spec(int spec) {
#define ENTRY(name, value) value,
  constexpr int known[] = {NVCV_DETAIL_COLOR_SPECS(ENTRY)};
#undef ENTRY
  require(std::ranges::count(known, spec) > 0, spec, " is not a color spec");
}

int checked_pattern(int pattern) {
  require(pattern >= 0 && pattern <= NVCV_RAW_BAYER_GBRG, pattern, " is not a raw pattern");
  return pattern;
}

uint64_t with_spec(uint64_t format, NVCVColorSpec spec) {
  check_spec(spec);
  const int model = model_field.of(format);
  require((model != NVCV_COLOR_MODEL_UNDEFINED && model != NVCV_COLOR_MODEL_RAW) ||
              spec == NVCV_COLOR_SPEC_UNDEFINED,
          nvcv::ImageFormat(format), " cannot have a color spec");
  return model == NVCV_COLOR_MODEL_RAW ? format : spec_field.with(format, spec);
}

uint64_t with_layout(uint64_t format, NVCVMemLayout layout) {
  require(layout >= 0 && layout <= NVCV_MEM_LAYOUT_BLOCK32_LINEAR, static_cast<int>(layout),
          " is not a memory layout");
  return layout_field.with(format, layout);
}

NVCVStatus make(NVCVImageFormat* result, int model, int spec, int subsampling,
                NVCV_DETAIL_FORMAT_PARTS) {
  return answer(result, [&] {
    require(model <= NVCV_COLOR_MODEL_RGB ||
                (model >= NVCV_COLOR_MODEL_RAW && model <= NVCV_COLOR_MODEL_YCCK),
            model, " is not a color model");
    if (model == NVCV_COLOR_MODEL_RAW) {
      checked_pattern(spec);
    } else {
      check_spec(spec);
    }
    uint64_t format = spec_field.with(model_field.with(with_layout(0, layout), model), spec);
    format = subsampling_field.with(kind_field.with(format, checked_kind(kind)), subsampling);
    format = alpha_field.with(swizzle_field.with(format, swizzle_of(letters_of(swizzle))), alpha);
    int plane = 0;
    for (const NVCVPacking packing : {p0, p1, p2, p3}) {
      require(packing == 0 || plane_count(format) == plane, "plane ", plane,
              " follows an unused one");
      format = packing_fields[plane++].with(format, packing);
    }
    require(components(format) >= 1 && components(format) <= 4, "the planes have ",
            components(format), " channels, but 1 to 4 are allowed");
    if (extra == nullptr || extra->numChannels == 0) return format;
    require(plane_count(format) == 1 && extra->bitsPerPixel > 0 && extra->bitsPerPixel % 8 == 0,
            "extra channels need a single plane and whole bytes");
    format =
        extra_bytes.with(extra_count.with(format, extra->numChannels), extra->bitsPerPixel / 8);
    return extra_type.with(extra_kind.with(format, checked_kind(extra->datakind)),
                           extra->channelType);
  });
}

// Changes one part of an existing format.
template <class Change>
NVCVStatus alter(NVCVImageFormat* format, const Change& change) {
  return answer(format, [&] {
    require(*format != NVCV_IMAGE_FORMAT_NONE, "the format is NONE");
    return change(*format);
  });
}

uint64_t of_model(uint64_t format, NVCVColorModel model, const char* part) {
  require(model_field.of(format) == model, nvcv::ImageFormat(format), " has no ", part);
  return format;
}

}  // namespace

#define PARTS layout, kind, swizzle, p0, p1, p2, p3, alpha, extra
NVCVStatus nvcvMakeNonColorImageFormat(NVCVImageFormat* format, NVCV_DETAIL_FORMAT_PARTS) {
  return make(format, NVCV_COLOR_MODEL_UNDEFINED, NVCV_COLOR_SPEC_UNDEFINED, NVCV_CSS_NONE, PARTS);
}
NVCVStatus nvcvMakeYCbCrImageFormat(NVCVImageFormat* format, NVCVColorSpec spec,
                                    NVCVChromaSubsampling subsampling, NVCV_DETAIL_FORMAT_PARTS) {
  return make(format, NVCV_COLOR_MODEL_YCbCr, spec, subsampling, PARTS);
}
NVCVStatus nvcvMakeColorImageFormat(NVCVImageFormat* format, NVCVColorModel model,
                                    NVCVColorSpec spec, NVCV_DETAIL_FORMAT_PARTS) {
  return make(format, model, spec, NVCV_CSS_NONE, PARTS);
}
NVCVStatus nvcvMakeRawImageFormat(NVCVImageFormat* format, NVCVRawPattern pattern,
                                  NVCV_DETAIL_FORMAT_PARTS) {
  return make(format, NVCV_COLOR_MODEL_RAW, pattern, NVCV_CSS_NONE, PARTS);
}
#undef PARTS

NVCVStatus nvcvMakeImageFormatFromPlanes(NVCVImageFormat* format, NVCVImageFormat p0,
                                         NVCVImageFormat p1, NVCVImageFormat p2,
                                         NVCVImageFormat p3) {
  return answer(format, [&] {
    require(plane_count(p0) == 1, "the first part must have one plane");
    const auto common = [](uint64_t part) {
      return swizzle_field.with(packing_fields[0].with(part, 0), 0);
    };
    uint64_t whole = p0;
    std::string letters(letters_of(swizzle_field.of(p0)));
    for (const uint64_t part : {p1, p2, p3}) {
      if (part == NVCV_IMAGE_FORMAT_NONE) break;
      require(common(part) == common(p0), nvcv::ImageFormat(part),
              " does not go with the first plane");
      require(components(whole) + components(part) <= 4, "the planes have more than 4 channels");
      for (std::size_t i = 0; i < 4; ++i) {
        const auto component =
            static_cast<int>(channel_letters.find(letters_of(swizzle_field.of(part))[i]));
        if (component >= 1 && component <= components(part))
          letters[i] = channel_letters[components(whole) + component];
      }
      whole = packing_fields[plane_count(whole)].with(whole, plane_packing(part, 0));
    }
    // The named formats of planar BGR say that their missing alpha is opaque.
    return swizzle_field.with(whole,
                              swizzle_of(letters == "ZYX0" && whole != p0 ? "ZYX1" : letters));
  });
}

NVCVStatus nvcvMakeImageFormatFromFourCC(NVCVImageFormat* format, uint32_t fourcc,
                                         NVCVColorSpec spec, NVCVMemLayout layout) {
  return answer(format, [&] {
    const auto* found = std::ranges::find(fourccs, fourcc, code_of);
    require(found != std::end(fourccs), "no format has the FourCC ", fourcc);
    const bool is_yuv = model_field.of(found->value) == NVCV_COLOR_MODEL_YCbCr;
    return with_layout(is_yuv ? with_spec(found->value, spec) : found->value, layout);
  });
}
NVCVStatus nvcvImageFormatGetFourCC(NVCVImageFormat format, uint32_t* fourcc) {
  return answer(fourcc, [&] {
    const auto bare = [](uint64_t value) {
      return spec_field.with(layout_field.with(value, 0), 0);
    };
    const auto* found = std::ranges::find(fourccs, bare(format),
                                          [&](const Named& known) { return bare(known.value); });
    require(found != std::end(fourccs), nvcv::ImageFormat(format), " has no FourCC");
    return code_of(*found);
  });
}

NVCVStatus nvcvImageFormatGetNumPlanes(NVCVImageFormat format, int32_t* count) {
  return answer(count, [&] { return plane_count(format); });
}
NVCVStatus nvcvImageFormatGetNumChannels(NVCVImageFormat format, int32_t* count) {
  return answer(count, [&] { return components(format) + extra_count.of(format); });
}
NVCVStatus nvcvImageFormatGetBitsPerChannel(NVCVImageFormat format, int32_t* bits) {
  return protect([&] {
    require(components(format) <= 4, "the value is not a format");
    int32_t* next = &given(bits);
    for (int p = 0; p < 4; ++p) {
      const Packing& known = packing_of(plane_packing(format, p));
      next = std::fill_n(next, known.components, known.bits);
    }
    std::fill(next, bits + 4, 0);
  });
}
NVCVStatus nvcvImageFormatGetDataKind(NVCVImageFormat format, NVCVDataKind* kind) {
  return answer(kind, [&] { return checked_kind(kind_field.of(format)); });
}
NVCVStatus nvcvImageFormatGetMemLayout(NVCVImageFormat format, NVCVMemLayout* layout) {
  return answer(layout, [&] { return layout_field.of(format); });
}
NVCVStatus nvcvImageFormatGetSwizzle(NVCVImageFormat format, NVCVSwizzle* swizzle) {
  return answer(swizzle, [&] { return swizzle_field.of(format); });
}
NVCVStatus nvcvImageFormatGetColorModel(NVCVImageFormat format, NVCVColorModel* model) {
  return answer(model, [&] { return model_field.of(format); });
}
NVCVStatus nvcvImageFormatGetColorSpec(NVCVImageFormat format, NVCVColorSpec* spec) {
  const bool has_one =
      format != NVCV_IMAGE_FORMAT_NONE && model_field.of(format) != NVCV_COLOR_MODEL_RAW;
  return answer(spec, [&] { return has_one ? spec_field.of(format) : +NVCV_COLOR_SPEC_UNDEFINED; });
}
NVCVStatus nvcvImageFormatGetChromaSubsampling(NVCVImageFormat format,
                                               NVCVChromaSubsampling* subsampling) {
  return answer(subsampling, [&] { return subsampling_field.of(format); });
}
NVCVStatus nvcvImageFormatGetRawPattern(NVCVImageFormat format, NVCVRawPattern* pattern) {
  return answer(pattern, [&] {
    return spec_field.of(of_model(format, NVCV_COLOR_MODEL_RAW, "raw pattern"));
  });
}
NVCVStatus nvcvImageFormatGetAlphaType(NVCVImageFormat format, NVCVAlphaType* alpha) {
  return answer(alpha, [&] { return alpha_field.of(format); });
}
NVCVStatus nvcvImageFormatGetExtraChannelInfo(NVCVImageFormat format, NVCVExtraChannelInfo* extra) {
  return answer(extra, [&] {
    return NVCVExtraChannelInfo{extra_count.of(format), extra_bytes.of(format) * 8,
                                static_cast<NVCVDataKind>(extra_kind.of(format)),
                                static_cast<NVCVExtraChannel>(extra_type.of(format))};
  });
}

NVCVStatus nvcvImageFormatSetDataKind(NVCVImageFormat* format, NVCVDataKind kind) {
  return alter(format, [&](uint64_t old) { return kind_field.with(old, checked_kind(kind)); });
}
NVCVStatus nvcvImageFormatSetMemLayout(NVCVImageFormat* format, NVCVMemLayout layout) {
  return alter(format, [&](uint64_t old) { return with_layout(old, layout); });
}
NVCVStatus nvcvImageFormatSetColorSpec(NVCVImageFormat* format, NVCVColorSpec spec) {
  return alter(format, [&](uint64_t old) { return with_spec(old, spec); });
}
NVCVStatus nvcvImageFormatSetChromaSubsampling(NVCVImageFormat* format,
                                               NVCVChromaSubsampling subsampling) {
  return alter(format, [&](uint64_t old) {
    if (subsampling != NVCV_CSS_NONE) of_model(old, NVCV_COLOR_MODEL_YCbCr, "chroma");
    return subsampling_field.with(old, subsampling);
  });
}
NVCVStatus nvcvImageFormatSetRawPattern(NVCVImageFormat* format, NVCVRawPattern pattern) {
  return alter(format, [&](uint64_t old) {
    return spec_field.with(of_model(old, NVCV_COLOR_MODEL_RAW, "raw pattern"),
                           checked_pattern(pattern));
  });
}
NVCVStatus nvcvImageFormatSetAlphaType(NVCVImageFormat* format, NVCVAlphaType alpha) {
  return alter(format, [&](uint64_t old) { return alpha_field.with(old, alpha); });
}

NVCVStatus nvcvImageFormatGetPlaneDataType(NVCVImageFormat format, int32_t plane,
                                           NVCVDataType* type) {
  return answer(type, [&] {
    const int packing = plane_packing(format, plane);
    return data_type(kind_field.of(format), is_pair(packing) ? +NVCV_PACKING_X8_Y8 : packing);
  });
}
NVCVStatus nvcvImageFormatGetPlanePixelStrideBytes(NVCVImageFormat format, int32_t plane,
                                                   int32_t* bytes) {
  return answer(bytes, [&] { return plane_bits(format, plane) / 8; });
}
NVCVStatus nvcvImageFormatGetPlaneNumChannels(NVCVImageFormat format, int32_t plane,
                                              int32_t* count) {
  return answer(count, [&] {
    return packing_of(plane_packing(format, plane)).components +
           (plane == 0 ? extra_count.of(format) : 0);
  });
}
NVCVStatus nvcvImageFormatGetPlaneBitsPerPixel(NVCVImageFormat format, int32_t plane,
                                               int32_t* bits) {
  return answer(bits, [&] { return plane_bits(format, plane); });
}
NVCVStatus nvcvImageFormatGetPlanePacking(NVCVImageFormat format, int32_t plane,
                                          NVCVPacking* packing) {
  return answer(packing, [&] { return plane_packing(format, plane); });
}
NVCVStatus nvcvImageFormatGetPlaneRowAlignment(NVCVImageFormat format, int32_t plane,
                                               int32_t* bytes) {
  return answer(bytes, [&] { return packing_of(plane_packing(format, plane)).bits / 8; });
}
NVCVStatus nvcvImageFormatGetPlaneSwizzle(NVCVImageFormat format, int32_t plane,
                                          NVCVSwizzle* swizzle) {
  return answer(swizzle, [&] { return plane_swizzle(format, plane); });
}
NVCVStatus nvcvImageFormatGetPlaneFormat(NVCVImageFormat format, int32_t plane,
                                         NVCVImageFormat* result) {
  return answer(result, [&] {
    if (plane_packing(format, plane) == 0) return NVCV_IMAGE_FORMAT_NONE;
    uint64_t part = swizzle_field.with(format, plane_swizzle(format, plane));
    for (int p = 0; p < 4; ++p)
      part = packing_fields[p].with(part, p == 0 ? plane_packing(format, plane) : 0);
    return part;
  });
}
NVCVStatus nvcvImageFormatGetPlaneSize(NVCVImageFormat format, int32_t plane, int32_t width,
                                       int32_t height, int32_t* plane_width,
                                       int32_t* plane_height) {
  return protect([&] {
    require(plane_width != nullptr || plane_height != nullptr, "both results are null");
    require(width >= 0 && height >= 0, "the size ", width, "x", height, " is negative");
    constexpr NVCVSize2D cells[] = {{1, 1}, {2, 1}, {1, 2}, {4, 1}, {1, 4}, {2, 2}, {4, 2}, {2, 4}};
    const NVCVSize2D cell = cells[plane == 0 ? 0 : subsampling_field.of(format)];
    const auto divide = [&](int64_t side, int by) {
      return plane_packing(format, plane) == 0 ? 0 : static_cast<int32_t>((side + by - 1) / by);
    };
    if (plane_width != nullptr) *plane_width = divide(width, cell.w);
    if (plane_height != nullptr) *plane_height = divide(height, cell.h);
  });
}

NVCVStatus nvcvImageFormatHasSameDataLayout(NVCVImageFormat a, NVCVImageFormat b, int8_t* same) {
  return answer(same, [&] {
    const auto order = [](uint64_t format) {
      return letters_of(swizzle_field.of(format)).substr(0, 3);
    };
    uint64_t differing = a ^ b;
    for (const Field field : {model_field, spec_field, swizzle_field, alpha_field})
      differing = field.with(differing, 0);
    return differing == 0 && order(a) == order(b);
  });
}
