#pragma once

#include <array>

// What well-known models were trained with.
namespace pixloom::pipeline {

/// Of red, green and blue, for a white of 1.
struct ColorStatistics {
  std::array<double, 3> mean;
  std::array<double, 3> std;
};

inline constexpr ColorStatistics imagenet_colors{{0.485, 0.456, 0.406}, {0.229, 0.224, 0.225}};
inline constexpr ColorStatistics clip_colors{{0.48145466, 0.4578275, 0.40821073},
                                             {0.26862954, 0.26130258, 0.27577711}};

}  // namespace pixloom::pipeline
