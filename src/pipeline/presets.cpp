#include <pixloom/color.hpp>
#include <pixloom/framing.hpp>
#include <pixloom/values.hpp>

#include "core/check.hpp"
#include "core/text.hpp"
#include "pipeline/training.hpp"

namespace pixloom::presets {

namespace {

Normalize normalization(const pipeline::ColorStatistics& colors, Like like) {
  const auto& [mean, deviation] = colors;
  return {.mean = {mean[0], mean[1], mean[2]},
          .std = {deviation[0], deviation[1], deviation[2]},
          .like = like};
}

}  // namespace

Pipeline imagenet() {
  return Pipeline{}
      .convert_color({.target = Color::rgb})
      .resize({.shorter = 256, .like = Like::pillow})
      .center_crop({.width = 224, .height = 224, .like = Like::torchvision_v1})
      .normalize(normalization(pipeline::imagenet_colors, Like::torchvision_v1))
      .to_layout("CHW");
}

Pipeline clip() {
  return Pipeline{}
      .convert_color({.target = Color::rgb})
      .resize({.shorter = 224, .filter = Filter::cubic, .like = Like::pillow})
      .center_crop({.width = 224, .height = 224})
      .normalize(normalization(pipeline::clip_colors, Like::pillow))
      .to_layout("CHW");
}

Pipeline yolo() {
  return Pipeline{}
      .convert_color({.target = Color::rgb})
      .letterbox({.width = 640, .height = 640})
      .normalize({.like = Like::torchvision_v1})
      .to_layout("CHW");
}

Pipeline by_name(std::string_view name) {
  const std::string key = core::capitals(name);
  if (key == "IMAGENET") return imagenet();
  if (key == "CLIP") return clip();
  if (key == "YOLO") return yolo();
  core::fail("unknown preset \"", name, "\"; use one of imagenet, clip, yolo");
}

}  // namespace pixloom::presets
