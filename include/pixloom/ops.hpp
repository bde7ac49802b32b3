#pragma once

#include <pixloom/pipeline.hpp>

// Each operator is a pipeline of one step; steps.hpp says what the arguments mean. `images` is
// anything that `Images` accepts, or a braced list of tensors.

namespace pixloom {

template <class Input = std::vector<Tensor>>
Result<Input> resize(const Input& images, const Resize& how, const Run& run = {}) {
  return Pipeline{}.resize(how)(images, run);
}

template <class Input = std::vector<Tensor>>
Result<Input> crop(const Input& images, const Crop& how, const Run& run = {}) {
  return Pipeline{}.crop(how)(images, run);
}

template <class Input = std::vector<Tensor>>
Result<Input> center_crop(const Input& images, const CenterCrop& how, const Run& run = {}) {
  return Pipeline{}.center_crop(how)(images, run);
}

template <class Input = std::vector<Tensor>>
Result<Input> letterbox(const Input& images, const Letterbox& how, const Run& run = {}) {
  return Pipeline{}.letterbox(how)(images, run);
}

inline Tensor crop_resize(const Images& image, const Tensor& boxes, const CropResize& how,
                          const Run& run = {}) {
  return Pipeline{}.crop_resize(how)(image, boxes, run);
}

template <class Input = std::vector<Tensor>>
Result<Input> pad(const Input& images, const Pad& how, const Run& run = {}) {
  return Pipeline{}.pad(how)(images, run);
}

template <class Input = std::vector<Tensor>>
Result<Input> pad_to(const Input& images, const PadTo& how, const Run& run = {}) {
  return Pipeline{}.pad_to(how)(images, run);
}

template <class Input = std::vector<Tensor>>
Result<Input> flip(const Input& images, Direction direction, const Run& run = {}) {
  return Pipeline{}.flip(direction)(images, run);
}

template <class Input = std::vector<Tensor>>
Result<Input> convert_color(const Input& images, const ConvertColor& how, const Run& run = {}) {
  return Pipeline{}.convert_color(how)(images, run);
}

template <class Input = std::vector<Tensor>>
Result<Input> convert_color(const Input& images, Color source, Color target, const Run& run = {}) {
  return Pipeline{}.convert_color(source, target)(images, run);
}

template <class Input = std::vector<Tensor>>
Result<Input> normalize(const Input& images, const Normalize& how = {}, const Run& run = {}) {
  return Pipeline{}.normalize(how)(images, run);
}

template <class Input = std::vector<Tensor>>
Result<Input> cast(const Input& images, const Cast& how, const Run& run = {}) {
  return Pipeline{}.cast(how)(images, run);
}

template <class Input = std::vector<Tensor>>
Result<Input> cast(const Input& images, DType dtype, const Run& run = {}) {
  return Pipeline{}.cast(dtype)(images, run);
}

template <class Input = std::vector<Tensor>>
Result<Input> to_layout(const Input& images, std::string_view layout, const Run& run = {}) {
  return Pipeline{}.to_layout(layout)(images, run);
}

}  // namespace pixloom
