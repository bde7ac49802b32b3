#include "cpu/targets.hpp"

#include <hwy/targets.h>

#include <algorithm>
#include <atomic>
#include <fstream>
#include <pixloom/runtime.hpp>

#include "core/backend.hpp"
#include "core/check.hpp"

namespace pixloom {
namespace {

constexpr std::string_view reference_name = "reference";
constexpr std::int64_t reference = -1;
std::atomic<std::int64_t> selected = 0;  // one of Highway's bits, `reference`, or 0 for the best

const std::vector<std::int64_t>& available() {
  // Never destroyed: a daemon thread may be in a call when the process ends.
  static const auto* const targets = new std::vector<std::int64_t>([] {
    std::vector<std::int64_t> found = hwy::SupportedAndGeneratedTargets();
    // The row kernels shuffle bytes within 16-byte blocks, which a single lane cannot.
    std::erase(found, HWY_SCALAR);
    found.push_back(reference);
    return found;
  }());
  return *targets;
}

std::string name_of_target(std::int64_t target) {
  return std::string(target == reference ? reference_name : hwy::TargetName(target));
}

std::int64_t current() { return selected != 0 ? selected.load() : available().front(); }

}  // namespace

bool cpu::use_reference() { return current() == reference; }

std::size_t cpu::target_index() {
  if ((HWY_TARGETS & (HWY_TARGETS - 1)) == 0) return 0;  // the tables have one entry
  // Kernels ask for each row. Highway's atomic store would then wait for all streamed stores.
  thread_local std::int64_t known = 0;
  thread_local std::size_t index = 0;
  if (const std::int64_t target = current(); target != known) {
    hwy::ChosenTarget choice;
    choice.Update(target == reference ? available().front() : target);
    index = choice.GetIndex();
    known = target;
  }
  return index;
}

std::vector<std::string> simd_targets() {
  std::vector<std::string> result;
  std::ranges::transform(available(), std::back_inserter(result), name_of_target);
  return result;
}

std::string simd_target() { return name_of_target(current()); }

void set_simd_target(std::string_view name) {
  const auto found = std::ranges::find(available(), name, name_of_target);
  if (!name.empty() && found == available().end()) {
    std::string allowed;
    for (const std::string& target : simd_targets()) core::add_word(allowed, target);
    core::fail("set_simd_target: \"", name, "\" is not available; use one of ", allowed);
  }
  selected = name.empty() ? 0 : *found;
}

std::string core::processor_name() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

}  // namespace pixloom
