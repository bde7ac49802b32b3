#include "core/check.hpp"
#include "fused/upload.hpp"
#include "pipeline/call.hpp"

namespace pixloom::pipeline {
namespace {

using std::int64_t;

std::string counted(int64_t count, const char* one, const char* many) {
  return core::text(count, " ", count == 1 ? one : many);
}

int64_t target_bytes(const fused::Launch& launch) {
  int64_t pixels = 0;
  for (const fused::Job& job : launch.jobs) pixels += int64_t{job.x.size} * job.y.size;
  return pixels * launch.repeat * launch.pass.target_channels * size_of(launch.pass.target_type);
}

const char* sampler_name(fused::Sampler sampler) {
  constexpr std::array<const char*, fused::sampler_count> names{
      "none",  "two taps",          "polynomial", "cell mean", "antialias", "antialias, rows first",
      "float", "float, rows first", "warp"};
  return names.at(static_cast<std::size_t>(sampler));
}

}  // namespace

std::string Call::explain() {
  std::ostringstream body;
  body.exceptions(std::ios::badbit);
  body.imbue(std::locale::classic());
  int64_t passes = 0;
  int64_t launches = 0;
  for (Group& group : groups_) {
    const std::vector<Recipe::Stage>& stages = group.recipe->stages;
    for (std::size_t stage = 0; stage < stages.size(); ++stage) {
      const Recipe::Stage& own = stages[stage];
      const fused::Launch launch = launch_of(group, stage);
      const bool uploads = stage == 0 && first_.device.is_cpu() && device_.is_cuda();
      if (is_left_out(group, stage)) {
        if (uploads) body << "uploads " << fused::source_bytes(launch) << " bytes first\n";
        continue;
      }
      body << "pass " << ++passes << ":";
      for (int i = own.begin; i < own.end; ++i) {
        body << (i == own.begin ? " " : ", ") << plans_.steps()[i].name();
      }
      if (own.begin == own.end) body << " copy";
      body << "\n  " << counted(launch.images(), "image", "images");
      const std::vector<fused::Sampler> samplers = fused::samplers_of(launch);
      for (const fused::Sampler sampler : samplers) {
        if (!own.routine)
          body << (sampler == samplers[0] ? ", sampler: " : "; ") << sampler_name(sampler);
      }
      launches += std::ssize(samplers) + (launch.boxes ? 1 : 0);

      int64_t read = 0;
      if (stage == 0) {
        read = fused::source_bytes(launch);
      } else {
        read = target_bytes(launch_of(group, stage - 1));
      }
      body << "\n  reads " << (stage > 0 || launch.boxes ? "up to " : "") << read
           << " bytes, writes " << (own.only_measures ? 0 : target_bytes(launch)) << " bytes\n";
      if (uploads) body << "  uploads " << read << " bytes first\n";
    }
  }
  std::string summary = core::text(counted(passes, "pass", "passes"), " on ", device_);
  if (device_.is_cuda()) summary += ", " + counted(launches, "launch", "launches");
  return summary + "\n" + body.str();
}

}  // namespace pixloom::pipeline
