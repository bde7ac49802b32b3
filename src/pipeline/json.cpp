// The stored form of a pipeline:
//
//   {"format": "pixloom-pipeline", "version": 1, "steps": [{"op": "flip", "direction": "both"}]}
//
// Steps and their arguments have the names that Python uses. One that is left out has its default.
// Numbers are a number or nested lists. A tensor is an object with its dtype, shape, layout and
// packed little-endian bytes in base64.

#include <pixloom/pipeline.hpp>

#include "core/check.hpp"
#include "core/strided.hpp"
#include "core/text.hpp"
#include "pipeline/call.hpp"
#include "pipeline/document.hpp"

namespace pixloom {
namespace {

using core::require;
using pipeline::Json;
using pipeline::Token;

constexpr std::string_view format_name = "pixloom-pipeline";
constexpr int format_version = 1;
constexpr std::int64_t max_bytes = 128 << 20;
constexpr int max_values = 1 << 20;
constexpr int max_depth = 7;  // document, steps, step, and four of lists

// A value as messages quote it.
std::string shown(const Json& value) {
  const std::string text = value.dump(-1, ' ', true, Json::error_handler_t::replace);
  return text.size() <= 40 ? text : text.substr(0, 37) + "...";
}

bool same_word(std::string_view a, std::string_view b) {
  return core::capitals(a) == core::capitals(b);
}

constexpr std::string_view base64_digits =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

std::string to_base64(std::span<const std::uint8_t> bytes) {
  std::string text;
  unsigned held = 0;
  int bits = 0;
  for (const std::uint8_t byte : bytes) {
    held = held << 8 | byte;
    for (bits += 8; bits >= 6; bits -= 6) text += base64_digits[held >> (bits - 6) & 63];
  }
  if (bits > 0) text += base64_digits[held << (6 - bits) & 63];
  return text.append((4 - text.size() % 4) % 4, '=');
}

// `text` has no padding.
void from_base64(std::string_view text, std::uint8_t* bytes) {
  unsigned held = 0;
  int bits = 0;
  for (const char digit : text) {
    const std::size_t value = base64_digits.find(digit);
    require(value != std::string_view::npos, "a tensor's data is not base64");
    held = held << 6 | value;
    bits += 6;
    if (bits < 8) continue;
    bits -= 8;
    *bytes++ = held >> bits;
  }
}

// A member of an object that has others before it. Keys are written by hand, to keep their order.
std::string further_member(const char* key, const std::string& json) {
  return core::text(",\"", key, "\":") + json;
}

// Lists are written by hand too: see Document.
template <class Write>
std::string list_text(std::int64_t count, const Write& write) {
  std::string text = "[";
  for (std::int64_t i = 0; i < count; ++i) text.append(i == 0 ? "" : ",").append(write(i));
  return text += ']';
}
template <class T>
std::string list_text(const std::vector<T>& numbers) {
  return list_text(std::ssize(numbers), [&](std::int64_t i) { return Json(numbers[i]).dump(); });
}

// Turns each kind of argument into JSON text.
struct Writer {
  static std::string nested(const double*& next, std::span<const std::int64_t> shape) {
    if (shape.empty()) {
      const double number = *next++;
      const bool whole =
          number == std::floor(number) && std::abs(number) < 0x1p53 && !std::signbit(number);
      return whole ? std::to_string(static_cast<std::int64_t>(number)) : Json(number).dump();
    }
    return list_text(shape[0], [&](std::int64_t) { return nested(next, shape.subspan(1)); });
  }

  std::string operator()(std::monostate /*nothing*/) const { return "null"; }
  std::string operator()(const PerChannel& each) const {
    return each.values.size() == 1 ? Json(each.values[0]).dump() : list_text(each.values);
  }
  std::string operator()(const Numbers& numbers) const {
    const Numbers here = numbers.tensor() ? numbers.tensor().to(Device::cpu()) : numbers;
    const double* next = here.values().data();
    return nested(next, here.shape());
  }
  std::string operator()(const Tensor& tensor) const {
    require(tensor.nbytes() <= max_bytes / 4 * 3, "to_json: an argument of ", tensor.nbytes(),
            " bytes exceeds the limit of ", max_bytes / 4 * 3);
    const Tensor here = tensor.to(Device::cpu()).packed();
    const std::span bytes(static_cast<const std::uint8_t*>(here.data()), here.nbytes());
    return core::text(R"({"dtype":")", here.dtype(), '"') +
           further_member("shape", list_text(here.shape())) +
           further_member("layout", Json(here.layout()).dump()) +
           further_member("data", '"' + to_base64(bytes) + '"') + '}';
  }
  std::string operator()(const Images& images) const {
    std::string list;
    for (const Images::Item& item : images.items()) {
      require(item.index() == 0, "to_json: an argument is an Image, but must be a tensor");
      list.append(list.empty() ? "" : ",").append((*this)(std::get<Tensor>(item)));
    }
    return images.is_list() ? '[' + list + ']' : list;
  }
  template <class Plain>
  std::string operator()(const Plain& value) const {
    return Json(value).dump();
  }
};

// An object whose keys may be in any letter case, each of which must be asked for.
class Members {
 public:
  Members(const Json& object, const char* what) : object_(object) {
    if (!object.is_object()) core::fail(what, " is ", shown(object), " but must be an object");
  }

  const Json* find(const char* name) {
    known_.emplace_back(name);
    for (auto member = object_.begin(); member != object_.end(); ++member) {
      if (same_word(member.key(), name)) return &*member;
    }
    return nullptr;
  }

  void check_all_known() const {
    for (const auto& member : object_.items()) {
      const auto is_it = [&](const std::string& name) { return same_word(name, member.key()); };
      if (std::ranges::any_of(known_, is_it)) continue;
      std::string allowed;
      for (const std::string& name : known_) core::add_word(allowed, name);
      core::fail("unknown key ", shown(member.key()), "; use one of ", allowed);
    }
  }

 private:
  const Json& object_;
  std::vector<std::string> known_;
};

// Turns JSON into the argument of one parameter.
class Reader {
 public:
  explicit Reader(const Parameter& parameter) : parameter_(parameter) {}

  Value operator()(const Json& json) const {
    using enum Parameter::Type;
    if (json.is_null() && parameter_.is_optional) return {};
    switch (parameter_.type) {
      case flag: expect(json, json.is_boolean(), "true or false"); return json.get<bool>();
      case integer: return whole(json);
      case number: expect(json, json.is_number(), "a number"); return json.get<double>();
      case per_channel: {
        if (json.is_number()) return PerChannel(json.get<double>());
        expect(json, json.is_array() && std::ranges::all_of(json, &Json::is_number),
               "a number or a list of numbers");
        return PerChannel(json.get<std::vector<double>>());
      }
      case numbers: return numbers_of(json);
      case tensor: return tensor_of(json);
      case images: {
        if (!json.is_array()) return Images(tensor_of(json));
        std::vector<Images::Item> list;
        for (const Json& one : json) list.emplace_back(tensor_of(one));
        return Images(std::move(list));
      }
      default: return word_of(json);
    }
  }

 private:
  void expect(const Json& json, bool ok, const char* kind) const {
    if (!ok) core::fail(parameter_.name, " is ", shown(json), " but must be ", kind);
  }

  std::string word_of(const Json& json) const {
    expect(json, json.is_string(), "a string");
    return json.get<std::string>();
  }

  std::int64_t whole(const Json& json) const {
    const double number = json.is_number() ? json.get<double>() : 0.5;
    expect(json, number == std::floor(number) && std::abs(number) < 0x1p53, "a whole number");
    return static_cast<std::int64_t>(number);
  }

  void gather(const Json& json, std::span<const std::int64_t> shape,
              std::vector<double>& values) const {
    // JSON writes what is not finite as null, and a list of boxes may hold such numbers.
    if (shape.empty() && json.is_null()) return values.push_back(std::nan(""));
    expect(json, shape.empty() ? json.is_number() : json.is_array() && std::ssize(json) == shape[0],
           "a number, or lists of numbers with one length at each depth");
    if (shape.empty()) return values.push_back(json.get<double>());
    for (const Json& part : json) gather(part, shape.subspan(1), values);
  }

  Numbers numbers_of(const Json& json) const {
    Dims shape;
    for (const Json* part = &json; part->is_array(); part = &part->front()) {
      shape.push_back(std::ssize(*part));
      if (part->empty()) break;
    }
    std::vector<double> values;
    gather(json, shape, values);
    return {std::move(values), std::move(shape)};
  }

  Tensor tensor_of(const Json& json) const {
    Members members(json, parameter_.name);
    const auto member = [&](const char* name) -> const Json& {
      const Json* found = members.find(name);
      require(found != nullptr, parameter_.name, " has no \"", name, "\"");
      return *found;
    };
    const DType dtype = parse<DType>(word_of(member("dtype")));
    Dims shape;
    for (const Json& extent : member("shape")) shape.push_back(whole(extent));
    core::check_shape(parameter_.name, shape, dtype);
    const std::string layout = word_of(member("layout"));
    std::string data = word_of(member("data"));
    members.check_all_known();
    data.erase(data.find_last_not_of('=') + 1);
    const std::int64_t bytes = core::element_count(shape) * size_of(dtype);
    require(std::ssize(data) * 3 / 4 == bytes, parameter_.name, " has ", data.size() * 3 / 4,
            " bytes of data, but ", shape, " ", dtype, " takes ", bytes);
    Tensor result = Tensor::empty(shape, dtype, {.layout = layout});
    from_base64(data, static_cast<std::uint8_t*>(result.data()));
    return result;
  }

  const Parameter& parameter_;
};

const Operator& operator_called(const Json& name) {
  std::string allowed;
  for (const Operator* op : operators()) {
    if (name.is_string() && same_word(name.get<std::string>(), op->name)) return *op;
    core::add_word(allowed, op->name);
  }
  core::fail("unknown op ", shown(name), "; use one of ", allowed);
}

Step read_step(const Json& json) {
  Members members(json, "the step");
  const Json* name = members.find("op");
  if (name == nullptr) core::fail("\"op\" is missing");
  const Operator& op = operator_called(*name);
  std::vector<std::optional<Value>> arguments;
  for (const Parameter& parameter : op.parameters) {
    const Json* member = members.find(parameter.name);
    arguments.push_back(member != nullptr ? std::optional(Reader(parameter)(*member))
                                          : std::nullopt);
  }
  members.check_all_known();
  return {op, arguments};
}

// UTF-16, which Windows PowerShell and Notepad write, as bytes. Every valid name is ASCII.
std::string narrowed(std::string_view text) {
  const bool little = text.starts_with("\xFF\xFE");
  if (!little && !text.starts_with("\xFE\xFF")) return std::string(text);
  std::string bytes;
  for (std::size_t i = 2; i + 1 < text.size(); i += 2) {
    const char low = text[little ? i : i + 1];
    bytes += text[little ? i + 1 : i] == 0 && (low & 0x80) == 0 ? low : '?';
  }
  return bytes;
}

pipeline::Document parse_document(std::string_view text) {
  require(std::ssize(text) <= max_bytes, text.size(), " bytes exceed the limit of ", max_bytes);
  // The keys of each open object. The parser would let the last of two equal keys win silently.
  std::array<std::vector<std::string>, max_depth + 1> keys;
  int steps = 0;
  int values = 0;
  const auto watch = [&](const Token& token) {
    const int depth = token.depth;
    require(depth <= max_depth, "it is nested deeper than a pipeline can be");
    require(++values <= max_values, "it has more than ", max_values, " values");
    if (token.kind == Token::Kind::object_start) {
      if (depth < max_depth) keys.at(depth + 1).clear();
      require(depth != 2 || ++steps <= max_steps, "a pipeline has at most ", max_steps, " steps");
    }
    if (token.kind != Token::Kind::key) return;
    std::vector<std::string>& seen = keys.at(depth);
    const std::string key = core::capitals(token.key);
    if (std::ranges::count(seen, key) != 0) {
      core::fail("the key ", shown(token.key), " is given twice");
    }
    require(seen.size() < 64, "an object has more keys than any step");
    seen.push_back(key);
  };
  return pipeline::parse_json(narrowed(text), {.watch = watch, .allows_comments = true});
}

}  // namespace

std::string Pipeline::to_json() const {
  std::string text = core::text("{\n  \"format\": \"", format_name,
                                "\",\n  \"version\": ", format_version, ",\n  \"steps\": [");
  for (const Step& step : steps()) {
    text += core::text(&step == steps().data() ? "" : ",", "\n    {\"op\":\"", step.name(), '"');
    for (std::size_t i = 0; const Parameter& parameter : step.op().parameters) {
      const Value argument = step.argument(i++);
      if (argument.index() == 0) continue;
      require(!parameter.is_written, "to_json: ", step.name(), " writes to its ", parameter.name,
              ", which cannot be stored");
      text += further_member(parameter.name, std::visit(Writer{}, argument));
    }
    text += '}';
  }
  text += "\n  ]\n}\n";
  // What is stored must open again.
  if (std::ssize(text) > max_values) {
    try {
      parse_document(text);
    } catch (const InvalidArgument& error) {
      core::fail("to_json: the pipeline is too large to store: ", error.what());
    }
  }
  return text;
}

Pipeline Pipeline::from_json(std::string_view text) {
  std::string place = "pipeline JSON";
  try {
    const pipeline::Document document = parse_document(text);
    Members members(*document, "the document");
    const Json* format = members.find("format");
    const Json* version = members.find("version");
    const Json* list = members.find("steps");
    if (format != nullptr &&
        !(format->is_string() && same_word(format->get<std::string>(), format_name))) {
      core::fail("format is ", shown(*format), ", not \"", format_name, "\"");
    }
    if (version != nullptr && *version != format_version) {
      core::fail("version is ", shown(*version), " but this release reads ", format_version);
    }
    members.check_all_known();
    if (list == nullptr || !list->is_array()) core::fail("\"steps\" must be a list");
    std::vector<Step> steps;
    for (const Json& step : *list) {
      place = core::text("pipeline JSON, step ", steps.size() + 1);
      pipeline::append(steps, read_step(step));
    }
    return Pipeline(std::move(steps));
  } catch (const InvalidArgument& error) {
    core::fail(place, ": ", error.what());
  }
}

}  // namespace pixloom
