#pragma once

#include <chrono>
#include <iterator>
#include <pixloom/io.hpp>
#include <pixloom/pipeline.hpp>

namespace pixloom {

/// How a Loader works.
struct Loading {
  /// Only the last batch has fewer images.
  std::int64_t batch_size = 32;
  /// Where the pipeline runs and the batches live.
  Device device{};
  Load load{};
  /// A file that cannot be read, or that the pipeline refuses, is noted in `failures` and left out
  /// without an exception.
  bool skip_bad = false;
  /// On a GPU, lets nvJPEG decode the JPEGs that it can. Its pixels are close to Pillow's, not
  /// equal.
  bool gpu_decode = false;
  /// For random steps: file `i` gets what a call on it alone would with the seed
  /// `(seed << 32) + i`.
  std::int64_t seed = 0;
  /// How many threads decode. 0: `num_threads()`.
  int threads = 0;
  /// No file beyond the next batch is begun while results of this size wait there.
  std::int64_t prefetch_bytes = std::int64_t{256} << 20;
};

/// One batch. The lists have an entry for each image.
struct Loaded {
  /// Stacked already if the pipeline fixes the size. GPU work on it may be pending, as on any
  /// result.
  Batch images;
  /// Counted among all the files, bad ones included: the key to their labels.
  std::vector<std::int64_t> indices;
  std::vector<std::filesystem::path> paths;
  /// Of the pictures as they entered the pipeline, for `Pipeline::geometry`.
  std::vector<std::int64_t> widths;
  std::vector<std::int64_t> heights;
};

/// A file that gave no image.
struct Failure {
  std::int64_t index = 0;
  std::filesystem::path path;
  /// Names the file and the cause.
  std::string message;
};

/// Turns files into batches, in order, while threads of its own decode, upload and run the pipeline
/// on the files that follow. Its memory does not grow with their number. For one thread at a time.
class PIXLOOM_API Loader {
 public:
  /// Gives the next file, or nothing at the end. Called only within `next` and `ready`.
  using Source = std::function<std::optional<std::filesystem::path>()>;

  Loader(Source files, const Pipeline& pipeline, const Loading& how = {});
  Loader(std::vector<std::filesystem::path> files, const Pipeline& pipeline,
         const Loading& how = {});
  /// Waits for the files that are being decoded, and no others.
  ~Loader();
  Loader(Loader&&) noexcept;
  Loader& operator=(Loader&&) noexcept;

  /// The next batch, or nothing at the end. Throws once for each bad file, unless `skip_bad`; the
  /// next call goes on without that file, and with all the others.
  std::optional<Loaded> next();
  /// Whether `next` would not have to wait, after waiting at most `patience` for that.
  bool ready(std::chrono::milliseconds patience = {});

  /// The bad files that have been reached so far, in order.
  const std::vector<Failure>& failures() const;
  /// What decodes ordinary JPEGs: "libjpeg-turbo", "nvJPEG (hardware)" or "nvJPEG (CUDA)".
  std::string_view decoder() const;

  /// For `for (const Loaded& batch : loader)`, which takes the batches that are left.
  class Iterator {
   public:
    using value_type = Loaded;
    using difference_type = std::ptrdiff_t;

    explicit Iterator(Loader& loader) : loader_(&loader), batch_(loader.next()) {}
    const Loaded& operator*() const { return *batch_; }
    Iterator& operator++() {
      batch_.reset();  // its memory can serve the next
      batch_ = loader_->next();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t) const { return !batch_; }

   private:
    Loader* loader_;
    std::optional<Loaded> batch_;
  };
  Iterator begin() { return Iterator(*this); }
  std::default_sentinel_t end() const { return {}; }

 private:
  class State;
  struct Release {
    void operator()(State* state) const noexcept;
  };

  State& state() const;

  std::unique_ptr<State, Release> state_;
};

}  // namespace pixloom
