#include <pixloom/pixloom.hpp>

#include "commands.hpp"
#include "inputs.hpp"

namespace pixloom::cli {
namespace {

Tensor read(const Path& file, const ViewOptions& options, const Pipeline& pipeline) {
  Load how = options.load;
  // Steps get what `run` would give them. Without any, the file's own values are of more interest.
  const bool is_array = is_regular_file(file) && file_format(file) == "npy";
  if (is_array || pipeline.steps().empty()) how.color.reset();
  const Tensor image = load(file, how);
  try {
    const Tensor named =
        !is_array || options.layout.empty() ? image : image.with_layout(options.layout);
    return pipeline.steps().empty() ? named : pipeline(named);
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(in_quotes(file) + ": " + error.what());
  }
}

}  // namespace

bool view(const ViewOptions& options) {
  const Steps steps = read_steps(options.steps);
  Inputs inputs(options.inputs);
  for (const std::string& file : steps.files) inputs.protect(file);
  if (!options.output.empty()) inputs.check_apart(options.output);

  std::span files = inputs.images();
  if (files.size() > options.limit) {
    complain("showing the first " + std::to_string(options.limit) + " of " +
             counted(files.size(), "file") + "; --limit changes that");
    files = files.first(options.limit);
  }
  Show how{.title = options.inputs.size() == 1 ? options.inputs[0] : counted(files.size(), "file"),
           .low = options.low,
           .high = options.high};
  for (const std::string& failure : inputs.failures()) complain(failure);
  std::vector<Tensor> images;
  for (const std::string& file : files) {
    try {
      images.push_back(read(file, options, steps.pipeline));
    } catch (const IoError& error) {
      complain(error.what());
      continue;
    }
    if (files.size() > 1) {
      const bool is_batch = images.back().layout().starts_with('N');
      how.labels.insert(how.labels.end(), is_batch ? images.back().shape()[0] : 1, file);
    }
  }
  if (images.empty()) return false;
  if (options.output.empty()) {
    show(images, how);
  } else {
    save(options.output, preview(images, how));
  }
  return images.size() == files.size() && inputs.failures().empty();
}

}  // namespace pixloom::cli
