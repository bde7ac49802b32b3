// The flags come from `operators()`, so the library alone declares the names, types and defaults of
// the arguments.

#include "steps.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <fstream>
#include <pixloom/error.hpp>
#include <pixloom/io.hpp>
#include <system_error>

#include "text.hpp"

namespace pixloom::cli {
namespace {

using Texts = std::vector<std::string>;

struct ShortForm {
  std::string_view op;
  const char* form;
  const char* parameters;
};

// That of any other operator is its first parameter.
constexpr ShortForm short_forms[] = {{"resize", "WxH", "width,height"},
                                     {"center_crop", "WxH", "width,height"},
                                     {"letterbox", "WxH", "width,height"},
                                     {"pad_to", "WxH", "width,height"},
                                     {"random_resized_crop", "WxH", "width,height"},
                                     {"crop", "X,Y,W,H", "x,y,width,height"},
                                     {"erase", "X,Y,W,H", "x,y,width,height"},
                                     {"reframe", "X,Y,W,H", "x,y,width,height"},
                                     {"pad", "T,B,L,R", "top,bottom,left,right"},
                                     {"convert_color", "TARGET", "target"},
                                     {"normalize", "DTYPE", "dtype"},
                                     {"sobel", "DX,DY", "dx,dy"},
                                     {"canny", "LOW,HIGH", "low,high"}};

std::string trimmed(std::string_view text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
  while (text.ends_with(' ')) text.remove_suffix(1);
  return std::string(text);
}

Texts split(std::string_view text, std::string_view separators) {
  Texts parts;
  while (true) {
    const std::size_t end = text.find_first_of(separators);
    parts.push_back(trimmed(text.substr(0, end)));
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
}

std::string replaced(std::string text, char old, char with) {
  std::ranges::replace(text, old, with);
  return text;
}

// The names of its parameters but those in `except`. A file cannot be one that calls write to.
std::string parameter_names(const Operator& op, const Texts& except = {}) {
  std::string names;
  for (const Parameter& parameter : op.parameters) {
    if (parameter.is_written || std::ranges::count(except, parameter.name) != 0) continue;
    names.append(names.empty() ? "" : ", ").append(parameter.name);
  }
  return names;
}

StepFlag flag_for(const Operator& op) {
  const std::string_view summary = op.summary;
  StepFlag flag{.name = "--" + replaced(op.name, '_', '-'),
                .form = {},
                .help = std::string(summary.substr(0, summary.find("\n\n"))),
                .takes = StepFlag::Takes::nothing,
                .op = &op};
  if (op.parameters.empty()) return flag;
  flag.takes = std::ranges::any_of(op.parameters, &Parameter::is_required)
                   ? StepFlag::Takes::a_value
                   : StepFlag::Takes::maybe_a_value;
  const auto* special = std::ranges::find(short_forms, op.name, &ShortForm::op);
  const bool is_special = special != std::end(short_forms);
  flag.unnamed = split(is_special ? special->parameters : op.parameters[0].name, ",");
  flag.form = is_special ? special->form : in_capitals(flag.unnamed[0]);
  const std::string others = parameter_names(op, flag.unnamed);
  if (!others.empty()) flag.help += "\nAlso: " + others;
  return flag;
}

std::optional<double> plain_number(const std::string& text) {
  double value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return error == std::errc() && stop == end ? std::optional(value) : std::nullopt;
}

// The text of one argument, as the type of its parameter.
class ValueReader {
 public:
  ValueReader(const Parameter& parameter, Texts& files) : parameter_(parameter), files_(files) {}

  Value operator()(const std::string& text) const {
    using enum Parameter::Type;
    switch (parameter_.type) {
      case flag: return truth_of(text);
      case integer: return whole_of(text);
      case number: return number_of(text);
      case per_channel: return PerChannel(row_of(text));
      case numbers: return extension_of(text) == "npy" ? Numbers(file(text)) : rows_of(text);
      case tensor: return file(text);
      case images: return Images(file(text));
      default: return text;
    }
  }

 private:
  [[noreturn]] void must_be(const std::string& text, const char* wanted) const {
    throw InvalidArgument(parameter_.name + (" is " + in_quotes(text)) + " but must be " + wanted);
  }

  bool truth_of(const std::string& text) const {
    const std::string word = in_small_letters(text);
    if (word != "true" && word != "false") must_be(text, "true or false");
    return word == "true";
  }

  // It may be a fraction, such as 1/255.
  double number_of(const std::string& text) const {
    const Texts parts = split(text, "/");
    const std::optional<double> above = plain_number(parts[0]);
    const std::optional<double> below = parts.size() == 1 ? 1.0 : plain_number(parts[1]);
    if (parts.size() > 2 || !above || !below || !std::isfinite(*above / *below)) {
      must_be(text, "a number");
    }
    return *above / *below;
  }

  std::int64_t whole_of(const std::string& text) const {
    const double value = number_of(text);
    if (value != std::floor(value) || std::abs(value) >= 0x1p53) must_be(text, "a whole number");
    return static_cast<std::int64_t>(value);
  }

  std::vector<double> row_of(const std::string& text) const {
    std::vector<double> row;
    for (const std::string& one : split(text, ",")) row.push_back(number_of(one));
    return row;
  }

  // A number, a row with commas, or rows with colons. The last colon makes one row a matrix.
  Numbers rows_of(const std::string& text) const {
    Texts rows = split(text, ":");
    if (rows.size() == 1) {
      const std::vector<double> row = row_of(text);
      return row.size() == 1 ? Numbers(row[0]) : Numbers(row);
    }
    if (rows.back().empty()) rows.pop_back();
    const std::size_t length = row_of(rows[0]).size();
    std::vector<double> values;
    for (const std::string& one : rows) {
      const std::vector<double> row = row_of(one);
      if (row.size() != length) must_be(text, "rows of one length");
      values.insert(values.end(), row.begin(), row.end());
    }
    return {std::move(values), Dims{std::ssize(rows), static_cast<std::int64_t>(length)}};
  }

  Tensor file(const std::string& path) const {
    return load(files_.emplace_back(path), {.color = std::nullopt});
  }

  const Parameter& parameter_;
  Texts& files_;
};

// Each argument's name and text. A part without a name continues the text before it.
std::vector<std::pair<std::string, std::string>> named_texts(const StepFlag& flag,
                                                             const std::string& value) {
  std::vector<std::pair<std::string, std::string>> named;
  Texts unnamed;
  for (const std::string& part : value.empty() ? Texts{} : split(value, ",")) {
    const std::size_t sign = part.find('=');
    const std::string text = trimmed(sign == std::string::npos ? part : part.substr(sign + 1));
    if (text.empty()) throw InvalidArgument("a value is missing");
    if (sign != std::string::npos) {
      named.emplace_back(replaced(in_small_letters(trimmed(part.substr(0, sign))), '-', '_'), text);
    } else if (!named.empty()) {
      named.back().second += ',' + text;
    } else if (flag.unnamed.size() == 1) {
      named.emplace_back(flag.unnamed[0], text);
    } else {
      for (const std::string& one : split(text, flag.form == "WxH" ? "xX" : "")) {
        unnamed.push_back(one);
      }
    }
  }
  if (!unnamed.empty() && unnamed.size() != flag.unnamed.size()) {
    throw InvalidArgument("give " + flag.form + ", or name=value for any of " +
                          parameter_names(*flag.op));
  }
  for (std::size_t i = 0; i < unnamed.size(); ++i) named.emplace_back(flag.unnamed[i], unnamed[i]);
  return named;
}

Step step_of(const StepArgument& argument, Texts& files) {
  const Operator& op = *argument.flag->op;
  std::vector<std::optional<Value>> values(op.parameters.size());
  for (const auto& [name, text] : named_texts(*argument.flag, argument.value)) {
    const auto parameter = std::ranges::find(op.parameters, name, &Parameter::name);
    if (parameter == op.parameters.end() || parameter->is_written) {
      throw InvalidArgument("unknown argument " + in_quotes(name) + "; use one of " +
                            parameter_names(op));
    }
    std::optional<Value>& value = values[parameter - op.parameters.begin()];
    if (value) throw InvalidArgument(name + " is given twice");
    value = ValueReader(*parameter, files)(text);
  }
  return {op, values};
}

std::string read_text(const std::string& path) {
  // Steps may hold tensors, but a device such as /dev/zero must not be read for ever.
  constexpr std::size_t limit = 128 << 20;
  std::string text;
  std::ifstream file(path, std::ios::binary);
  for (std::array<char, 1 << 16> part{}; file; text.append(part.data(), file.gcount())) {
    if (text.size() > limit) throw IoError("the file exceeds the limit of 128 MiB");
    file.read(part.data(), part.size());
  }
  if (!file.eof()) throw IoError(std::generic_category().message(errno));
  return text;
}

Pipeline steps_of(const StepArgument& argument, Texts& files) {
  if (argument.flag->op != nullptr) return Pipeline{}.then(step_of(argument, files));
  if (argument.flag->name == "--preset") return presets::by_name(argument.value);
  Pipeline stored = Pipeline::from_json(read_text(files.emplace_back(argument.value)));
  for (const Step& step : stored.steps()) {
    if (step.get_if<CropResize>() != nullptr) {
      throw InvalidArgument("crop_resize needs boxes, which only C++ and Python can give");
    }
  }
  return stored;
}

}  // namespace

const std::vector<StepFlag>& step_flags() {
  static const std::vector<StepFlag> flags = [] {
    std::vector<StepFlag> all{{"--preset", "NAME", "The steps of imagenet, clip or yolo."},
                              {"--pipeline", "FILE", "The steps of a pipeline's JSON file."}};
    for (const Operator* op : operators()) {
      if (op->name != step_name<CropResize>) all.push_back(flag_for(*op));
    }
    return all;
  }();
  return flags;
}

Steps read_steps(const std::vector<StepArgument>& arguments) {
  Steps steps;
  for (const StepArgument& argument : arguments) {
    try {
      steps.pipeline = steps.pipeline.then(steps_of(argument, steps.files));
    } catch (const Error& error) {
      throw InvalidArgument(trimmed(argument.flag->name + ' ' + argument.value) + ": " +
                            error.what());
    }
  }
  return steps;
}

}  // namespace pixloom::cli
