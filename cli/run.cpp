#include <atomic>
#include <chrono>
#include <cstdio>
#include <pixloom/pixloom.hpp>
#include <utility>

#include "outputs.hpp"
#include "workers.hpp"

namespace pixloom::cli {
namespace {

// A chunk ends once its images and their results may take this much memory. Each thread can
// overshoot by the image it has begun.
constexpr std::int64_t chunk_bytes = std::int64_t{512} << 20;
constexpr std::size_t chunk_images = 256;
constexpr std::int64_t most_bytes_a_pixel = 16;

// Runs `work`, and names `file` if it finds fault with the image.
template <class Work>
auto about(const Path& file, Work work) {
  try {
    return work();
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(in_quotes(file) + ": " + error.what());
  }
}

// Decodes as many of the first files as fit in a chunk: at least one.
std::vector<Tensor> decode_chunk(std::span<const Path> files, const Load& how,
                                 const Pipeline& pipeline) {
  std::vector<Tensor> images(std::min(files.size(), chunk_images));
  std::atomic<std::int64_t> bytes{0};
  images.resize(for_each_index(images.size(), [&](std::size_t i) {
    const Tensor& image = images[i] = load(files[i], how);
    const Geometry result =
        about(files[i], [&] { return pipeline.geometry(image.width(), image.height()); });
    return (bytes += image.nbytes() + result.width * result.height * most_bytes_a_pixel) <
           chunk_bytes;
  }));
  return images;
}

Batch process(const Pipeline& pipeline, const std::vector<Tensor>& images,
              std::span<const Path> files, Device device) {
  try {
    Batch results = pipeline(images, {.device = device});
    if (device.is_cuda()) synchronize(device);
    return results;
  } catch (const InvalidArgument&) {
    // The message counts images within the chunk. Plan each alone to learn its file.
    for (std::size_t i = 0; i < images.size(); ++i) {
      about(files[i], [&] { return pipeline.explain(images[i]); });
    }
    throw;
  }
}

class Stopwatch {
 public:
  // The seconds since the last call.
  double lap() {
    const Clock::time_point before = std::exchange(last_, Clock::now());
    return std::chrono::duration<double>(last_ - before).count();
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point last_ = Clock::now();
};

}  // namespace

void run(const RunOptions& options) {
  const Pipeline pipeline = pipeline_of(options.steps);
  if (options.threads != 0) set_num_threads(options.threads);
  const Device device = Device::parse(options.device);
  // Starts the GPU: a missing one fails before any work, and its start-up is not timed.
  Tensor::empty({1}, DType::uint8, {.device = device});

  Inputs inputs(options.inputs);
  for (const StepArgument& step : options.steps) {
    if (step.is_file()) inputs.protect(step.value);
  }
  defer_interrupts();
  const std::unique_ptr<Output> output = open_output(options, inputs);

  const std::span files = inputs.images();
  Stopwatch watch;
  double decoding = 0;
  double processing = 0;
  double writing = 0;
  for (std::size_t done = 0; done < files.size();) {
    const std::vector<Tensor> images = decode_chunk(files.subspan(done), options.load, pipeline);
    decoding += watch.lap();
    const Batch results = process(pipeline, images, files.subspan(done), device);
    processing += watch.lap();
    output->write(results, done);
    writing += watch.lap();
    done += images.size();
  }
  check_interrupt();
  const std::string written = output->finish();
  writing += watch.lap();

  const double total = decoding + processing + writing;
  std::printf("device      %s (%s), %s\n", device.str().c_str(), device_name(device).c_str(),
              counted(num_threads(), "thread").c_str());
  if (inputs.skipped() > 0) {
    std::printf("skipped     %s\n", counted(inputs.skipped(), "non-image item").c_str());
  }
  std::printf("output      %s: %s\n", options.output.c_str(), written.c_str());
  std::printf("throughput  %.1f images/s: %s in %.1f ms (decode %.1f, pipeline %.1f, write %.1f)\n",
              static_cast<double>(files.size()) / total, counted(files.size(), "image").c_str(),
              1e3 * total, 1e3 * decoding, 1e3 * processing, 1e3 * writing);
}

}  // namespace pixloom::cli
