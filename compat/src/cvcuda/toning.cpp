// The operators that change tone, and those that add patches and noise.

#include <cvcuda/OpBrightnessContrast.h>
#include <cvcuda/OpColorTwist.h>
#include <cvcuda/OpComposite.h>
#include <cvcuda/OpErase.h>
#include <cvcuda/OpGammaContrast.h>
#include <cvcuda/OpGaussianNoise.h>
#include <cvcuda/OpThreshold.h>

#include <bit>
#include <pixloom/color.hpp>
#include <pixloom/tone.hpp>

#include "cvcuda/call.hpp"

using namespace pixloom;
using namespace pixloom::compat;

namespace {

// Parameters are F64 where float32 cannot hold the pixels.
DType parameter_type(const Call& call) {
  const auto is_wide = [](DType dtype) { return size_of(dtype) > 2 && dtype != DType::float32; };
  return is_wide(call.in.element.dtype) || is_wide(call.out.element.dtype) ? DType::float64
                                                                           : DType::float32;
}

NVCVStatus twist_all(NVCVOperatorHandle handle, cudaStream_t stream, Operand::Handle in,
                     Operand::Handle out, NVCVTensorHandle twist) {
  return submit("ColorTwist", handle, stream, in, out, {}, [&](Call& call) {
    const Tensor all = call.parameter(twist, "twist", parameter_type(call));
    const Dims& shape = all.shape();
    require((all.rank() == 2 || all.rank() == 3) && shape.end()[-2] == 3 && shape.back() == 4,
            "twist has the shape ", shape, " but must be [3,4] or [N,3,4]");
    call.run(Pipeline{}.color_twist(
        {all.size() == 12 ? all : call.per_image(twist, "twist", all.dtype(), {3, 4})}));
  });
}

NVCVStatus brighten(NVCVOperatorHandle handle, cudaStream_t stream, Operand::Handle in,
                    Operand::Handle out, NVCVTensorHandle brightness, NVCVTensorHandle contrast,
                    NVCVTensorHandle shift, NVCVTensorHandle center) {
  constexpr Allow allow{.other_type = true, .planar = true};
  return submit("BrightnessContrast", handle, stream, in, out, allow, [&](Call& call) {
    BrightnessContrast how{.dtype = call.out.element.dtype};
    const auto take = [&](Numbers& numbers, NVCVTensorHandle given, const char* name) {
      if (given == nullptr) return;
      const Tensor all = call.parameter(given, name, parameter_type(call));
      numbers = all.size() == 1 ? all.reshape({1}, "N") : call.per_image(given, name, all.dtype());
    };
    take(how.brightness, brightness, "brightness");
    take(how.contrast, contrast, "contrast");
    take(how.offset, shift, "brightnessShift");
    take(how.center, center, "contrastCenter");
    call.run(Pipeline{}.brightness_contrast(how));
  });
}

struct ThresholdType {
  ThresholdMode mode;
  ThresholdMethod method;
};

ThresholdType threshold_type_of(uint32_t type) {
  const uint32_t mode = type & NVCV_THRESH_MASK;
  const uint32_t method = type - mode;
  require(std::has_single_bit(mode) &&
              (method == 0 || method == NVCV_THRESH_OTSU || method == NVCV_THRESH_TRIANGLE),
          "the type is ", type, " but must be one mode, perhaps with either OTSU or TRIANGLE");
  // The modes' bits are in Pixloom's order.
  return {static_cast<ThresholdMode>(std::countr_zero(mode)), method == 0 ? ThresholdMethod::fixed
                                                              : method == NVCV_THRESH_OTSU
                                                                  ? ThresholdMethod::otsu
                                                                  : ThresholdMethod::triangle};
}

NVCVStatus threshold_all(NVCVOperatorHandle handle, cudaStream_t stream, Operand::Handle in,
                         Operand::Handle out, NVCVTensorHandle thresh, NVCVTensorHandle maxval) {
  return submit("Threshold", handle, stream, in, out, {}, [&](Call& call) {
    const auto [mode, method] = call.settings<ThresholdType>();
    const Tensor levels = call.per_image(thresh, "thresh", DType::float64);
    const Tensor values = call.per_image(maxval, "maxval", DType::float64);
    // What is not used is not passed on, since clients leave it uninitialised.
    Threshold how{.mode = mode, .method = method};
    if (mode <= ThresholdMode::binary_inverse) how.value = values;
    if (method == ThresholdMethod::fixed) {
      how.level = levels;
    } else {
      require(call.in.type == nvcv::TYPE_U8 && call.in.channels == 1,
              "OTSU and TRIANGLE need U8 with one channel");
      how.chosen = levels;
    }
    call.run(Pipeline{}.threshold(how));
  });
}

NVCVStatus composite_all(NVCVOperatorHandle handle, cudaStream_t stream, Operand::Handle foreground,
                         Operand::Handle background, Operand::Handle mask, Operand::Handle out) {
  constexpr Allow allow{.other_channels = true};
  return submit("Composite", handle, stream, foreground, out, allow, [&](Call& call) {
    const std::int64_t added = call.out.channels - call.in.channels;
    require(added == 0 || added == 1, "the output has ", call.out.channels,
            " channels but must have the foreground's ", call.in.channels, ", or one more");
    call.run(Pipeline{}.composite({.background = call.one_each(background, "background"),
                                   .mask = call.one_each(mask, "fgMask"),
                                   .add_alpha = added == 1}));
  });
}

struct Areas {
  NVCVTensorHandle anchor;
  NVCVTensorHandle erasing;
  NVCVTensorHandle values;
  NVCVTensorHandle image;
  bool random;
  uint32_t seed;
};

NVCVStatus erase_all(NVCVOperatorHandle handle, cudaStream_t stream, Operand::Handle in,
                     Operand::Handle out, const Areas& areas) {
  return submit("Erase", handle, stream, in, out, {}, [&](Call& call) {
    const std::int64_t count =
        (call.parameter(areas.anchor, "anchor", DType::int32).size() + 1) / 2;
    require(count <= call.settings<int32_t>(), "there are ", count,
            " areas but the operator was made for ", call.settings<int32_t>());
    if (count == 0) return call.run(Pipeline{});
    // As (K, `each`). Clients give 4 values an area whatever the channels, so there may be more.
    const auto list = [&](NVCVTensorHandle given, const char* name, DType dtype,
                          std::int64_t each) {
      Tensor all = call.parameter(given, name, dtype);
      require(all.size() >= count * each, name, " has the shape ", all.shape(), " but must hold ",
              each, " for each of ", count, " areas");
      if (all.size() > count * each)
        all = all.packed(call.stream).reshape({-1}).slice(0, 0, count * each);
      return all.reshape({count, each});
    };
    const Tensor corners = list(areas.anchor, "anchor", DType::int32, 2);
    const Tensor extents = list(areas.erasing, "erasing", DType::int32, 3);
    Erase how{.x = corners.select(1, 0),
              .y = corners.select(1, 1),
              .width = at_least(extents.select(1, 0), 0),
              .height = at_least(extents.select(1, 1), 0),
              .image = list(areas.image, "imgIdx", DType::int32, 1).select(1, 0),
              .channel_mask = changed_on_host(
                  extents.select(1, 2),
                  [](double bits) -> double { return static_cast<int32_t>(bits) & 15; }),
              .random = areas.random,
              .seed = areas.seed};
    if (!areas.random) how.fill = list(areas.values, "values", DType::float32, call.in.channels);
    call.run(Pipeline{}.erase(how));
  });
}

// Counts an operator's calls since its seed last changed.
class NoiseSequence {
 public:
  std::int64_t next(std::uint64_t seed) {
    const std::scoped_lock lock(mutex_);
    if (std::exchange(seed_, seed) != seed) calls_ = 0;
    return calls_++;
  }

 private:
  std::mutex mutex_;
  std::uint64_t seed_ = 0;
  std::int64_t calls_ = 0;
};

NVCVStatus add_noise(NVCVOperatorHandle handle, cudaStream_t stream, Operand::Handle in,
                     Operand::Handle out, NVCVTensorHandle mu, NVCVTensorHandle sigma,
                     bool per_channel, std::uint64_t seed) {
  return submit("GaussianNoise", handle, stream, in, out, {}, [&](Call& call) {
    // A step's seed has 53 bits. The other 11 go with the call's.
    const Pipeline steps =
        Pipeline{}.gaussian_noise({.sigma = call.per_image(sigma, "sigma", DType::float32),
                                   .mean = call.per_image(mu, "mu", DType::float32),
                                   .per_channel = per_channel,
                                   .seed = static_cast<std::int64_t>(seed >> 11)});
    const std::int64_t number = call.settings<std::shared_ptr<NoiseSequence>>()->next(seed);
    steps(call.in.images, {.out = call.out.images,
                           .stream = call.stream,
                           .seed = number << 11 | static_cast<std::int64_t>(seed & 0x7ff)});
  });
}

}  // namespace

NVCVStatus cvcudaColorTwistCreate(NVCVOperatorHandle* handle) {
  return create(handle, "ColorTwist");
}
CVCUDA_SUBMIT(ColorTwistSubmit, NVCVTensorHandle in, NVCVTensorHandle out, NVCVTensorHandle twist) {
  return twist_all(handle, stream, in, out, twist);
}
CVCUDA_SUBMIT(ColorTwistVarShapeSubmit, NVCVImageBatchHandle in, NVCVImageBatchHandle out,
              NVCVTensorHandle twist) {
  return twist_all(handle, stream, in, out, twist);
}

NVCVStatus cvcudaBrightnessContrastCreate(NVCVOperatorHandle* handle) {
  return create(handle, "BrightnessContrast");
}
CVCUDA_SUBMIT(BrightnessContrastSubmit, NVCVTensorHandle in, NVCVTensorHandle out,
              NVCVTensorHandle brightness, NVCVTensorHandle contrast,
              NVCVTensorHandle brightnessShift, NVCVTensorHandle contrastCenter) {
  return brighten(handle, stream, in, out, brightness, contrast, brightnessShift, contrastCenter);
}
CVCUDA_SUBMIT(BrightnessContrastVarShapeSubmit, NVCVImageBatchHandle in, NVCVImageBatchHandle out,
              NVCVTensorHandle brightness, NVCVTensorHandle contrast,
              NVCVTensorHandle brightnessShift, NVCVTensorHandle contrastCenter) {
  return brighten(handle, stream, in, out, brightness, contrast, brightnessShift, contrastCenter);
}

NVCVStatus cvcudaGammaContrastCreate(NVCVOperatorHandle* handle, int32_t maxVarShapeBatchSize,
                                     int32_t maxVarShapeChannelCount) {
  return create_checked(handle, "GammaContrast", maxVarShapeBatchSize, [&] {
    require(maxVarShapeChannelCount >= 0, "the largest number of channels ",
            maxVarShapeChannelCount, " is negative");
    return maxVarShapeChannelCount;
  });
}
CVCUDA_SUBMIT(GammaContrastVarShapeSubmit, NVCVImageBatchHandle in, NVCVImageBatchHandle out,
              NVCVTensorHandle gamma) {
  return submit("GammaContrast", handle, stream, in, out, {}, [&](Call& call) {
    require(call.in.channels <= call.settings<int32_t>(), "in has ", call.in.channels,
            " channels but the operator was made for ", call.settings<int32_t>());
    const Tensor all = call.parameter(gamma, "gamma", DType::float32);
    require(all.size() == call.in.count || all.size() == call.in.count * call.in.channels,
            "gamma has the shape ", all.shape(), " but must hold 1 or ", call.in.channels,
            " for each of ", call.in.count, " images");
    call.run(
        Pipeline{}.adjust_gamma({.gamma = all.reshape({call.in.count, -1}), .like = Like::opencv}));
  });
}

NVCVStatus cvcudaThresholdCreate(NVCVOperatorHandle* handle, uint32_t type, int32_t maxBatchSize) {
  return create_checked(handle, "Threshold", maxBatchSize, [&] { return threshold_type_of(type); });
}
CVCUDA_SUBMIT(ThresholdSubmit, NVCVTensorHandle in, NVCVTensorHandle out, NVCVTensorHandle thresh,
              NVCVTensorHandle maxval) {
  return threshold_all(handle, stream, in, out, thresh, maxval);
}
CVCUDA_SUBMIT(ThresholdVarShapeSubmit, NVCVImageBatchHandle in, NVCVImageBatchHandle out,
              NVCVTensorHandle thresh, NVCVTensorHandle maxval) {
  return threshold_all(handle, stream, in, out, thresh, maxval);
}

NVCVStatus cvcudaCompositeCreate(NVCVOperatorHandle* handle) { return create(handle, "Composite"); }
CVCUDA_SUBMIT(CompositeSubmit, NVCVTensorHandle foreground, NVCVTensorHandle background,
              NVCVTensorHandle fgMask, NVCVTensorHandle output) {
  return composite_all(handle, stream, foreground, background, fgMask, output);
}
CVCUDA_SUBMIT(CompositeVarShapeSubmit, NVCVImageBatchHandle foreground,
              NVCVImageBatchHandle background, NVCVImageBatchHandle fgMask,
              NVCVImageBatchHandle output) {
  return composite_all(handle, stream, foreground, background, fgMask, output);
}

NVCVStatus cvcudaEraseCreate(NVCVOperatorHandle* handle, int32_t maxErasingAreas) {
  return create_checked(handle, "Erase", 0, [&] {
    require(maxErasingAreas >= 0, "the largest number of areas ", maxErasingAreas, " is negative");
    return maxErasingAreas;
  });
}
CVCUDA_SUBMIT(EraseSubmit, NVCVTensorHandle in, NVCVTensorHandle out, NVCVTensorHandle anchor,
              NVCVTensorHandle erasing, NVCVTensorHandle values, NVCVTensorHandle imgIdx,
              int8_t random, uint32_t seed) {
  return erase_all(handle, stream, in, out, {anchor, erasing, values, imgIdx, random != 0, seed});
}
CVCUDA_SUBMIT(EraseVarShapeSubmit, NVCVImageBatchHandle in, NVCVImageBatchHandle out,
              NVCVTensorHandle anchor, NVCVTensorHandle erasing, NVCVTensorHandle values,
              NVCVTensorHandle imgIdx, int8_t random, uint32_t seed) {
  return erase_all(handle, stream, in, out, {anchor, erasing, values, imgIdx, random != 0, seed});
}

NVCVStatus cvcudaGaussianNoiseCreate(NVCVOperatorHandle* handle, int32_t maxBatchSize) {
  return create_checked(handle, "GaussianNoise", maxBatchSize,
                        [] { return std::make_shared<NoiseSequence>(); });
}
CVCUDA_SUBMIT(GaussianNoiseSubmit, NVCVTensorHandle in, NVCVTensorHandle out, NVCVTensorHandle mu,
              NVCVTensorHandle sigma, int8_t perChannel, unsigned long long seed) {
  return add_noise(handle, stream, in, out, mu, sigma, perChannel != 0, seed);
}
CVCUDA_SUBMIT(GaussianNoiseVarShapeSubmit, NVCVImageBatchHandle in, NVCVImageBatchHandle out,
              NVCVTensorHandle mu, NVCVTensorHandle sigma, int8_t perChannel,
              unsigned long long seed) {
  return add_noise(handle, stream, in, out, mu, sigma, perChannel != 0, seed);
}
