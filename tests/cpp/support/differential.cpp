#include "support/differential.hpp"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <deque>
#include <map>

#include "support/strides.hpp"

namespace pixloom::test {
namespace {

// Prints `text` if the process faults, as it does on a guard page.
class FaultNote {
 public:
  explicit FaultNote(const std::string& text) {
    shown = text;
    struct sigaction action{};
    action.sa_handler = [](int) {
      [[maybe_unused]] const auto written = write(STDERR_FILENO, shown.data(), shown.size());
      sigaction(SIGSEGV, &earlier, nullptr);  // the access is tried again, and faults as usual
    };
    sigaction(SIGSEGV, &action, &earlier);
  }
  ~FaultNote() { sigaction(SIGSEGV, &earlier, nullptr); }
  FaultNote(const FaultNote&) = delete;
  FaultNote& operator=(const FaultNote&) = delete;

 private:
  static inline std::string_view shown;
  static inline struct sigaction earlier;
};

struct Solved {
  Case problem;
  std::vector<Tensor> results;
};

// The reference takes most of the time, so the back ends share its results while they are few.
Solved solved(std::uint64_t seed) {
  static std::map<std::uint64_t, Solved> known;
  if (const auto found = known.find(seed); found != known.end()) return found->second;
  Solved result{random_case(seed), {}};
  const std::string target = simd_target();
  set_simd_target("reference");
  result.results = result.problem();
  set_simd_target(target);
  if (known.size() < 10'000) known.emplace(seed, result);
  return result;
}

bool alike(const Tensor& a, const Tensor& b) {
  return a.shape() == b.shape() && a.dtype() == b.dtype() && a.layout() == b.layout();
}

// One case, placed in memory at random.
class Trial {
 public:
  Trial(std::uint64_t seed, Device device)
      : random_(seed), expected_(solved(seed)), call_(expected_.problem), device_(device) {
    threads_ = random_.pick({1, 1, 2, 3, 7});
    text_ = "PIXLOOM_TEST_SEED=" + std::to_string(seed) + ", " + std::to_string(threads_) +
            " threads\n" + call_.pipeline.to_json();
    const Device source = somewhere(65);
    if (source != device || random_.percent(20)) run_.device = device;
    for (Images::Item& item : call_.items) place_input(item, source);
    if (call_.boxes) call_.boxes = place("boxes", call_.boxes, somewhere(65), inputs_);
    if (random_.percent(55)) place_out(somewhere(75));
    text_ += call_.boxes ? call_.pipeline.explain(call_.images(), call_.boxes, run_)
                         : call_.pipeline.explain(call_.images(), run_);
  }

  const std::string& str() const { return text_; }

  testing::AssertionResult check() const {
    const FaultNote note(text_);
    set_num_threads(threads_);
    const std::vector<Tensor> results = call_(run_);
    if (results.size() != expected_.results.size()) {
      return testing::AssertionFailure() << results.size() << " results";
    }
    for (std::size_t i = 0; i < results.size(); ++i) {
      const Tensor& result = results[i];
      const Tensor& right = expected_.results[i];
      if (!alike(result, right) ||
          (!run_.out && (result.device() != device_ || !result.is_packed())))
        return testing::AssertionFailure() << "result " << i << " is " << result.str();
      if (auto equal = same(result, right); !equal) return equal << "\nin result " << i;
    }
    for (std::size_t i = 0; i < outs_.size(); ++i) {
      if (auto equal = outs_[i].holds(wanted_[i]); !equal) return equal << "\nin out " << i;
    }
    return testing::AssertionSuccess();
  }

 private:
  Device somewhere(int chance) { return random_.percent(chance) ? device_ : Device::cpu(); }

  Tensor place(const std::string& role, const Tensor& tensor, Device device,
               std::deque<Scattered>& all) {
    std::optional<Memory> memory;
    if (random_.percent(15) && device != device_) memory = Memory::pinned;
    const Scattered& placed = all.emplace_back(random_, tensor, &all == &inputs_, device, memory);
    if (all.size() <= 16) text_ += role + ": " + placed.str() + "\n";
    return placed.tensor();
  }

  void place_input(Images::Item& item, Device device) {
    if (auto* tensor = std::get_if<Tensor>(&item)) {
      *tensor = place("input", *tensor, device, inputs_);
      return;
    }
    const Image& image = std::get<Image>(item);
    std::vector<Tensor> planes = image.planes();
    for (Tensor& plane : planes) {
      plane = place("plane of " + std::string(name_of(image.format())), plane, device, inputs_);
    }
    item = Image(image.format(), planes, image.matrix(), image.range());
  }

  void place_out(Device device) {
    wanted_ = expected_.results;
    const auto like_first = [&](const Tensor& other) { return alike(other, wanted_[0]); };
    const bool stacks =
        call_.is_list && std::ranges::all_of(wanted_, like_first) && random_.percent(70);
    if (stacks) wanted_ = {Batch(wanted_).tensor()};
    std::vector<Tensor> out = wanted_;
    for (Tensor& tensor : out) tensor = place("out", tensor, device, outs_);
    run_.out = call_.is_list && !stacks ? Images(out) : Images(out[0]);
  }

  Random random_;
  Solved expected_;
  Case call_;
  Device device_;
  int threads_ = 1;
  Run run_;
  std::deque<Scattered> inputs_;
  std::deque<Scattered> outs_;
  std::vector<Tensor> wanted_;  // in `outs_`
  std::string text_;
};

}  // namespace

void expect_reference_results(Device device, int count) {
  int failures = 0;
  for (const std::uint64_t seed : seeds(count)) {
    std::string text = "PIXLOOM_TEST_SEED=" + std::to_string(seed);
    try {
      const Trial trial(seed, device);
      text = trial.str();
      const testing::AssertionResult result = trial.check();
      if (result) continue;
      ADD_FAILURE() << result.message() << "\n" << text;
    } catch (const Error& error) {
      ADD_FAILURE() << "threw: " << error.what() << "\n" << text;
    }
    if (++failures == 8) break;
  }
  set_num_threads(0);
}

}  // namespace pixloom::test
