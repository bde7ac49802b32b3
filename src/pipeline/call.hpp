#pragma once

#include "fused/launch.hpp"
#include "pipeline/output.hpp"

namespace pixloom::pipeline {

/// A pipeline's steps and the recipes made for them so far. Threads may share one.
class Plans {
 public:
  explicit Plans(std::vector<Step> steps) : steps_(std::move(steps)) {}

  const std::vector<Step>& steps() const { return steps_; }
  /// What messages call the pipeline: its step, if it has just one.
  const char* name() const;
  bool takes_boxes() const;
  /// Whether the first step takes a tensor of this format as I420.
  bool reads_i420(const Format& format) const;
  std::shared_ptr<const Recipe> recipe(const Format& format, std::int64_t image) const;

 private:
  std::vector<Step> steps_;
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

  Outcome add_picture(std::size_t index);
  void check_boxes() const;
  void choose_device();
  fused::Launch launch_of(Group& group, std::size_t stage) const;
  void run_group(Group& group, core::Work& work);

  const Plans& plans_;
  const Run& run_;
  const Images& images_;
  Tensor boxes_;
  Picture first_;
  Device device_;
  std::vector<Group> groups_;
  std::optional<Output> output_;
};

}  // namespace pixloom::pipeline
