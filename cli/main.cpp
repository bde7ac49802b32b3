// The only file that knows the parser.

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <map>
#include <pixloom/runtime.hpp>

#include "commands.hpp"
#include "workers.hpp"

namespace pixloom::cli {
namespace {

constexpr int usage_error = 2;

constexpr const char* run_examples =
    R"(A step's value takes more arguments after commas, as name=value. Examples:
  pixloom run photos --preset imagenet -o batch.npy
  pixloom run cat.jpg --crop 10,20,300,200 --resize 150x100,filter=area -o small.png
  pixloom run photos --resize shorter=256,like=pillow --format jpg -o small/
  pixloom run scans --convert-color gray --clahe 2 --gaussian-blur sigma=1.5 --invert -o clean/
  pixloom run photos --letterbox 640x640 --normalize float16,mean=.5,.4,.3 -o batch.npy)";

// Left to itself, the parser reads nothing as 0, 010 as 8, and too much as the most that fits.
template <class Number, class Target>
CLI::Option* add_number(CLI::App& command, const char* name, Target& target, const char* help) {
  const auto strictly = [](std::string& text) -> std::string {
    Number number{};
    const char* const end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, number);
    if (error == std::errc::result_out_of_range) return text + " is out of range";
    if (error != std::errc() || stop != end) {
      return '"' + text +
             (std::is_integral_v<Number> ? "\" is no whole number" : "\" is no number");
    }
    if constexpr (std::is_integral_v<Number>) text = std::to_string(number);
    return {};
  };
  return command.add_option(name, target, help)
      ->transform(CLI::Validator(strictly, ""))
      ->type_name(std::is_integral_v<Number> ? "N" : "X");
}

void add_reading_flags(CLI::App& command, Load& how) {
  command.add_flag_callback(
      "--no-upright", [&how] { how.upright = false; }, "Ignore EXIF orientation");
  add_number<std::int64_t>(command, "--max-pixels", how.max_pixels,
                           "Refuse images with more pixels")
      ->capture_default_str();
}

void add_step_flags(CLI::App& command) {
  for (const StepFlag& flag : step_flags()) {
    CLI::Option* option = command.add_option(flag.name, CLI::callback_t(), flag.help)
                              ->type_name(flag.form)
                              ->take_all()
                              ->group("Steps, applied in the order given");
    if (flag.takes == StepFlag::Takes::nothing) option->expected(0);
    if (flag.takes == StepFlag::Takes::maybe_a_value) option->expected(0, 1);
  }
}

void add_run_flags(CLI::App& command, RunOptions& options, std::string& color) {
  command.add_option("INPUT", options.inputs, "Image files, or folders with any depth of them")
      ->type_name("")
      ->required();
  command.add_option("-o,--output", options.output, "A .npy file, an image file or a folder")
      ->type_name("PATH")
      ->required();
  command.add_option("--device", options.device, "auto, cpu, cuda or cuda:N")
      ->type_name("DEVICE")
      ->capture_default_str();
  add_number<int>(command, "--threads", options.threads,
                  "CPU threads; by default one for each core");
  add_number<std::int64_t>(command, "--seed", options.seed,
                           "Of random steps, which draw anew for each file")
      ->capture_default_str();
  command.add_option("--color", color, "What to decode to; keep is the file's channels and depth")
      ->transform(CLI::IsMember({"rgb", "bgr", "gray", "rgba", "bgra", "keep"}, CLI::ignore_case))
      ->type_name("COLOR")
      ->capture_default_str();
  add_reading_flags(command, options.load);
  command.add_flag("--gpu-decode", options.gpu_decode, "Let nvJPEG decode: faster, and not exact");
  command.add_flag("--fail-fast", options.fail_fast,
                   "Stop at the first bad file, and write nothing");
  command
      .add_option("--format", options.format, "Of the files in an output folder; by default png")
      ->transform(
          CLI::IsMember({"png", "jpg", "jpeg", "webp", "tif", "tiff", "npy"}, CLI::ignore_case))
      ->type_name("FORMAT");
  add_number<int>(command, "--quality", options.save.quality, "Of JPEG and WebP output")
      ->check(CLI::Range(1, 100))
      ->capture_default_str();
  command.add_flag("--lossless", options.save.lossless, "Keep every value in WebP output");
  add_step_flags(command);
  command.footer(run_examples);
}

void add_view_flags(CLI::App& command, ViewOptions& options) {
  command.add_option("INPUT", options.inputs, "Image or .npy files, or folders of images")
      ->type_name("")
      ->required();
  command.add_option("-o,--output", options.output, "Write an image file and open no window")
      ->type_name("PATH");
  command.add_option("--layout", options.layout, "Of .npy files, such as NCHW")
      ->type_name("LAYOUT");
  add_number<double>(command, "--low", options.low, "The value that is black");
  add_number<double>(command, "--high", options.high, "The value that is white");
  add_number<int>(command, "--limit", options.limit, "The most files to show")
      ->check(CLI::Range(1, 1 << 20))
      ->capture_default_str();
  add_reading_flags(command, options.load);
  add_step_flags(command);
}

std::vector<StepArgument> steps_in_order(const CLI::App& command) {
  std::vector<StepArgument> steps;
  std::map<const CLI::Option*, std::size_t> uses;
  for (const CLI::Option* option : command.parse_order()) {
    const auto flag = std::ranges::find(step_flags(), option->get_name(), &StepFlag::name);
    if (flag == step_flags().end()) continue;
    const std::string& value = option->results().at(uses[option]++);
    steps.push_back({&*flag, flag->takes == StepFlag::Takes::nothing ? "" : value});
  }
  return steps;
}

int dispatch(int argc, char** argv) {
  CLI::App app("Exact, fused image processing for vision models, on the CPU and on CUDA",
               "pixloom");
  app.set_version_flag("--version", "pixloom " + std::string(version()));
  app.require_subcommand(0, 1);
  app.option_defaults()->disable_flag_override();  // a switch takes no value

  RunOptions options;
  std::string color = "rgb";
  CLI::App& run_command =
      *app.add_subcommand("run", "Turn image files into a tensor or into other images");
  add_run_flags(run_command, options, color);

  CLI::App& info_command =
      *app.add_subcommand("info", "Describe this build and machine, or image files");
  info_command.add_option("FILE", options.inputs, "Image files")->type_name("");
  add_reading_flags(info_command, options.load);

  ViewOptions viewing;
  CLI::App& view_command =
      *app.add_subcommand("view", "Show image files or tensors, or what steps make of them");
  add_view_flags(view_command, viewing);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : usage_error;
  }
  if (info_command.parsed()) return info(options.inputs, options.load) ? 0 : 1;
  if (view_command.parsed()) {
    viewing.steps = steps_in_order(view_command);
    return view(viewing) ? 0 : 1;
  }
  if (!run_command.parsed()) {
    std::cerr << app.help();
    return usage_error;
  }
  options.steps = steps_in_order(run_command);
  options.load.color = color == "keep" ? std::nullopt : std::optional(parse<Color>(color));
  return run(options) ? 0 : 1;
}

}  // namespace
}  // namespace pixloom::cli

int main(int argc, char** argv) {
  try {
    return pixloom::cli::dispatch(argc, argv);
  } catch (const std::exception& error) {
    pixloom::cli::complain(error.what());
    pixloom::cli::deliver_interrupt();
    return 1;
  }
}
