#pragma once

#include "fused/launch.hpp"
#include "pipeline/output.hpp"

namespace pixloom::pipeline {

/// Checks `step`, and that it may follow `steps`, and adds it to them.
void append(std::vector<Step>& steps, const Step& step);

/// A pipeline's steps and the recipes made for them so far. Threads may share one.
class Plans {
 public:
  /// An argument that a call must check: one with values for each image, or in memory of its own.
  struct Live {
    const char* op;
    const Parameter* parameter;
    /// The images that it is for; 1 is for any number.
    std::int64_t count = 1;
    std::vector<Tensor> tensors{};
    /// Whether it comes after `crop_resize`, whose boxes are then the images.
    bool is_for_boxes = false;
  };

  explicit Plans(std::vector<Step> steps);

  const std::vector<Step>& steps() const { return steps_; }
  /// What messages call the pipeline: its step, if it has just one.
  const char* name() const;
  bool takes_boxes() const { return takes_boxes_; }
  /// Whether images of one size can differ in where their pixels go.
  bool varies() const { return varies_; }
  const std::vector<Live>& live_arguments() const { return live_; }
  /// Whether a step may take a tensor of this format as I420 or YV12.
  bool reads_i420(const Format& format) const;
  std::shared_ptr<const Recipe> recipe(const Format& format, std::int64_t image) const;

 private:
  std::vector<Step> steps_;
  std::vector<Live> live_;
  bool takes_boxes_ = false;
  bool varies_ = false;
  bool reads_i420_ = false;
  mutable std::vector<std::shared_ptr<const Recipe>> recipes_;
};

/// One call of a pipeline. The constructor checks and plans all of it, so that a bad argument is
/// found before any memory is written. The arguments must outlive it.
class Call {
 public:
  /// `boxes` may be null. There must be at least one image.
  Call(const Plans& plans, const Images& images, const Tensor* boxes, const Run& run);

  /// One tensor if the results are stacked or there is one picture, else one for each picture.
  std::vector<Tensor> execute();
  bool stacked() const { return output_->stacked(); }

  /// See Pipeline::explain.
  std::string explain();

 private:
  // The pictures that share a recipe, and so their launches.
  struct Group {
    std::shared_ptr<const Recipe> recipe;
    std::vector<std::size_t> pictures{};
    // For each stage, a job for each picture.
    std::vector<std::vector<fused::Job>> jobs{};
  };

  Picture read_item(std::size_t index) const;
  void add_picture(const Picture& picture, std::size_t index, Outcome& outcome);
  void check_boxes() const;
  void check_counts() const;
  void choose_device();

  // In stages.cpp.
  fused::Launch launch_of(Group& group, std::size_t stage) const;
  /// Whether stage `index` would only copy memory that the routine beside it can use as it is.
  bool is_left_out(const Group& group, std::size_t index) const;
  void run_group(Group& group, ops::Context& context);

  const Plans& plans_;
  const Run& run_;
  const Images& images_;
  Tensor boxes_;
  Picture first_;
  /// The images of the result, and how often each job runs.
  std::int64_t count_ = 0;
  std::int64_t repeat_ = 1;
  Device device_;
  std::vector<Group> groups_;
  std::optional<Output> output_;
};

}  // namespace pixloom::pipeline
