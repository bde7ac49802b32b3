#include "operators.hpp"

namespace pixloom::python {
namespace {

using enum Given;

Operator resize() {
  return {
      "resize",
      Resize{},
      {parameter("width", &Resize::width), parameter("height", &Resize::height),
       parameter("shorter", &Resize::shorter), parameter("longer", &Resize::longer),
       parameter("max_size", &Resize::max_size), parameter("filter", &Resize::filter),
       parameter("like", &Resize::like)},
      "Resizes with the pixels of the reference `like`.\n\n"
      "Give `width` and `height`, or one of `width`, `height`, `shorter` and `longer`: then the\n"
      "other side keeps the aspect ratio and rounds down. With `shorter`, `max_size` limits the\n"
      "longer side.\n\n"
      "filter: nearest, nearest_exact, linear, cubic, lanczos; for OpenCV also area, and for\n"
      "    Pillow box and hamming.\n"
      "like: opencv, opencv5, pillow, torchvision or torchvision_v1."};
}

Operator crop() {
  return {
      "crop",
      Crop{},
      {parameter("x", &Crop::x), parameter("y", &Crop::y),
       parameter("width", &Crop::width, required), parameter("height", &Crop::height, required)},
      "Copies a rectangle, which must lie inside every image. `Tensor.region` gives a view."};
}

Operator center_crop() {
  return {
      "center_crop",
      CenterCrop{},
      {parameter("width", &CenterCrop::width, required),
       parameter("height", &CenterCrop::height, required), parameter("like", &CenterCrop::like)},
      "Copies the middle. The offset rounds down; torchvision rounds halves to even."};
}

Operator letterbox() {
  return {"letterbox",
          Letterbox{},
          {parameter("width", &Letterbox::width, required),
           parameter("height", &Letterbox::height, required), parameter("fill", &Letterbox::fill),
           parameter("filter", &Letterbox::filter), parameter("like", &Letterbox::like)},
          "Scales by the smaller ratio, rounds the size, and centres the image on `fill`.\n\n"
          "`Pipeline.geometry` maps boxes back."};
}

Operator crop_resize() {
  return {
      "crop_resize",
      CropResize{},
      {parameter("box_format", &CropResize::box_format, required),
       parameter("width", &CropResize::width, required),
       parameter("height", &CropResize::height, required), parameter("filter", &CropResize::filter),
       parameter("like", &CropResize::like), parameter("fill", &CropResize::fill)},
      "Cuts each of N boxes out of one image and resizes it. The result has a leading N.\n\n"
      "The boxes are (N, 4) as `box_format` says (xywh or xyxy), on the host or the device. Each\n"
      "is rounded outward to whole pixels and clipped; an empty or non-finite one gives `fill`."};
}

Operator pad() {
  return {"pad",
          Pad{},
          {parameter("top", &Pad::top), parameter("bottom", &Pad::bottom),
           parameter("left", &Pad::left), parameter("right", &Pad::right),
           parameter("border", &Pad::border), parameter("fill", &Pad::fill)},
          "Adds rows and columns.\n\n"
          "border: constant (`fill`), replicate, reflect, reflect101 or wrap, as in OpenCV."};
}

Operator pad_to() {
  return {"pad_to",
          PadTo{},
          {parameter("width", &PadTo::width), parameter("height", &PadTo::height),
           parameter("multiple", &PadTo::multiple), parameter("anchor", &PadTo::anchor),
           parameter("border", &PadTo::border), parameter("fill", &PadTo::fill)},
          "Pads to `width` by `height`, or to the next `multiple` on both axes.\n\n"
          "anchor: top_left or center. `border` and `fill` are those of `pad`."};
}

Operator flip() {
  return {"flip",
          Flip{},
          {parameter("direction", &Flip::direction, positional)},
          "Mirrors: horizontal swaps left and right, vertical top and bottom, or both."};
}

Operator convert_color() {
  return {
      "convert_color",
      ConvertColor{},
      {parameter("source", &ConvertColor::source, optional_positional),
       parameter("target", &ConvertColor::target, positional),
       parameter("matrix", &ConvertColor::matrix), parameter("range", &ConvertColor::range),
       parameter("like", &ConvertColor::like)},
      "Converts to `target`, which is required: gray, rgb, bgr, rgba or bgra.\n\n"
      "source: one of those, or nv12, nv21, i420, yuyv or uyvy. By default the image's tag, or\n"
      "    without one gray, rgb or rgba by the number of channels.\n"
      "matrix, range: for YUV, bt601, bt709 or bt2020, and limited or full. By default an\n"
      "    Image's own, else bt601 and limited.\n"
      "like: whose gray."};
}

Operator normalize() {
  return {"normalize",
          Normalize{},
          {parameter("scale", &Normalize::scale), parameter("mean", &Normalize::mean),
           parameter("std", &Normalize::std), parameter("dtype", &Normalize::dtype),
           parameter("like", &Normalize::like)},
          "`(x * scale - mean) / std`, each step rounded to float32 in the order of `like`.\n\n"
          "With opencv it is `(x - mean) * (scale / std)`, as `blobFromImage`.\n"
          "dtype: float32, float16 or bfloat16."};
}

Operator cast() {
  return {
      "cast",
      Cast{},
      {parameter("dtype", &Cast::dtype, positional), parameter("scale", &Cast::scale),
       parameter("offset", &Cast::offset)},
      "`x * scale + offset` in float32. Integers round half to even and saturate; NaN gives 0."};
}

Operator to_layout() {
  return {"to_layout",
          ToLayout{},
          {parameter("layout", &ToLayout::layout, positional)},
          "Rearranges to HWC, CHW or, for one channel, HW.\n\n"
          "A batch keeps its N; a leading N gives one to a single image."};
}

}  // namespace

const std::vector<Operator>& operators() {
  // Never destroyed: a daemon thread may still be in a call when the process ends.
  static const auto* const all = new std::vector<Operator>{
      resize(), crop(), center_crop(),   letterbox(), crop_resize(), pad(),
      pad_to(), flip(), convert_color(), normalize(), cast(),        to_layout()};
  return *all;
}

}  // namespace pixloom::python
