#include <algorithm>
#include <cstdio>
#include <pixloom/pixloom.hpp>

#include "outputs.hpp"
#include "progress.hpp"
#include "workers.hpp"

namespace pixloom::cli {
namespace {

Loader loader_for(const Inputs& inputs, const Pipeline& pipeline, Device device,
                  const RunOptions& options) {
  const auto source = [&images = inputs.images(),
                       next = std::size_t{0}]() mutable -> std::optional<Path> {
    if (next == images.size()) return {};
    return images[next++];
  };
  // Enough to keep every thread encoding, and few enough to hold when each is a whole photograph.
  return {source,
          pipeline,
          {.batch_size = std::clamp(2 * num_threads(), 8, 64),
           .device = device,
           .load = options.load,
           .skip_bad = !options.fail_fast,
           .gpu_decode = options.gpu_decode,
           .seed = options.seed}};
}

struct Tally {
  std::size_t images = 0;
  double seconds = 0;
};

Tally write_all(Loader& loader, Output& output, std::size_t total) {
  Progress progress(total);
  std::size_t images = 0;
  for (;;) {
    do {
      check_interrupt();
      progress.show(images + loader.failures().size(), loader.failures().size());
    } while (!loader.ready(std::chrono::milliseconds(100)));
    const std::optional<Loaded> batch = loader.next();
    if (!batch) break;
    output.write(*batch);
    images += batch->indices.size();
  }
  check_interrupt();
  return {images, progress.seconds()};
}

// Returns how many there were.
std::size_t list_failures(const Inputs& inputs, const Loader& loader) {
  for (const std::string& message : inputs.failures()) complain(message);
  for (const Failure& failure : loader.failures()) complain(failure.message);
  return inputs.failures().size() + loader.failures().size();
}

}  // namespace

bool run(const RunOptions& options) {
  const Steps steps = read_steps(options.steps);
  if (options.threads != 0) set_num_threads(options.threads);
  const Device device = Device::parse(options.device);
  // Starts the GPU: a missing one fails before any work, and its start-up is not timed.
  Tensor::empty({1}, DType::uint8, {.device = device});

  Inputs inputs(options.inputs, options.output);
  if (options.fail_fast && !inputs.failures().empty()) throw IoError(inputs.failures()[0]);
  for (const std::string& file : steps.files) inputs.protect(file);
  // Before the output, so that what is unfinished is removed without waiting for the threads.
  Loader loader = loader_for(inputs, steps.pipeline, device, options);
  defer_interrupts();
  const std::unique_ptr<Output> output = open_output(options, inputs);

  const Tally tally = write_all(loader, *output, inputs.images().size());
  const std::size_t failed = list_failures(inputs, loader);
  if (tally.images == 0) throw Error("no input gave an image, so nothing was written");
  const std::string written = output->finish();

  std::printf("device      %s (%s), %s, %s\n", device.str().c_str(), device_name(device).c_str(),
              counted(num_threads(), "thread").c_str(), std::string(loader.decoder()).c_str());
  if (inputs.skipped() > 0) {
    std::printf("skipped     %s\n", counted(inputs.skipped(), "non-image file").c_str());
  }
  std::printf("output      %s\n", printable(options.output + ": " + written).c_str());
  std::printf("throughput  %.1f images/s: %s in %.3f s\n",
              static_cast<double>(tally.images) / tally.seconds,
              counted(tally.images, "image").c_str(), tally.seconds);
  if (failed == 0) return true;
  std::fflush(stdout);
  std::fprintf(stderr, "pixloom: %zu of %s failed; the output holds the rest\n", failed,
               counted(tally.images + failed, "input").c_str());
  return false;
}

}  // namespace pixloom::cli
