// The stored form of a pipeline:
//
//   {"format": "pixloom-pipeline", "version": 1, "steps": [{"op": "flip", "direction": "both"}]}
//
// Steps and their arguments have the names in fields.hpp. One that is left out has its default.

#include <nlohmann/json.hpp>
#include <pixloom/pipeline.hpp>

#include "core/check.hpp"
#include "core/layout.hpp"
#include "pipeline/fields.hpp"

namespace pixloom {
namespace {

using Json = nlohmann::ordered_json;
using core::require;

constexpr std::string_view format_name = "pixloom-pipeline";
constexpr int format_version = 1;
constexpr std::size_t max_bytes = 1 << 20;
constexpr int max_depth = 4;  // document, steps, step, values

// A value as messages quote it.
std::string shown(const Json& value) {
  const std::string text = value.dump(-1, ' ', true, Json::error_handler_t::replace);
  return text.size() <= 40 ? text : text.substr(0, 37) + "...";
}

bool same_word(std::string_view a, std::string_view b) {
  return core::capitals(a) == core::capitals(b);
}

template <class T>
Json written(const T& value) {
  if constexpr (std::is_enum_v<T>) {
    return name_of(value);
  } else if constexpr (std::is_same_v<T, PerChannel>) {
    return value.values.size() == 1 ? Json(value.values[0]) : Json(value.values);
  } else {
    return value;
  }
}

template <class T>
Json written(const std::optional<T>& value) {
  return value ? written(*value) : Json();
}

template <class T>
void read(const char* name, const Json& json, T& value) {
  const auto expect = [&](bool ok, const char* kind) {
    if (!ok) core::fail(name, " is ", shown(json), " but must be ", kind);
  };
  if constexpr (std::is_same_v<T, std::int64_t>) {
    const double number = json.is_number() ? json.get<double>() : 0.5;
    expect(number == std::floor(number) && std::abs(number) < 0x1p53, "a whole number");
    value = static_cast<T>(number);
  } else if constexpr (std::is_same_v<T, double>) {
    expect(json.is_number(), "a number");
    value = json.get<double>();
  } else if constexpr (std::is_same_v<T, PerChannel>) {
    const Json list = json.is_array() ? json : Json::array({json});
    expect(std::ranges::all_of(list, &Json::is_number), "a number or a list of numbers");
    value.values = list.get<std::vector<double>>();
  } else {
    expect(json.is_string(), "a string");
    if constexpr (std::is_enum_v<T>) {
      value = parse<T>(json.get<std::string>());
    } else {
      value = json.get<std::string>();
    }
  }
}

template <class T>
void read(const char* name, const Json& json, std::optional<T>& value) {
  if (!json.is_null()) read(name, json, value.emplace());
}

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

template <std::size_t... Kind>
Step default_step(const Json& op, std::index_sequence<Kind...> /*kinds*/) {
  std::string allowed;
  for (const Step& step : {Step(std::in_place_index<Kind>)...}) {
    if (op.is_string() && same_word(op.get<std::string>(), pipeline::step_name(step))) return step;
    core::add_word(allowed, pipeline::step_name(step));
  }
  core::fail("unknown op ", shown(op), "; use one of ", allowed);
}

Step read_step(const Json& json) {
  Members members(json, "the step");
  const Json* op = members.find("op");
  if (op == nullptr) core::fail("\"op\" is missing");
  Step step = default_step(*op, std::make_index_sequence<std::variant_size_v<Step>>{});
  const auto read_field = [&](const char* name, auto& value) {
    if (const Json* member = members.find(name)) read(name, *member, value);
  };
  std::visit([&](auto& how) { pipeline::for_each_field(how, read_field); }, step);
  members.check_all_known();
  return step;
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

Json parse_document(std::string_view text) {
  require(text.size() <= max_bytes, text.size(), " bytes exceed the limit of ", max_bytes);
  // The keys of each open object. The parser would let the last of two equal keys win silently.
  std::array<std::vector<std::string>, max_depth + 1> keys;
  int objects = 0;
  const auto watch = [&](int depth, Json::parse_event_t event, const Json& parsed) {
    require(depth <= max_depth, "it is nested deeper than a pipeline can be");
    if (event == Json::parse_event_t::object_start && depth < max_depth) keys.at(depth + 1).clear();
    if (event == Json::parse_event_t::object_start) {
      require(++objects <= max_steps + 1, "a pipeline has at most ", max_steps, " steps");
    }
    if (event != Json::parse_event_t::key) return true;
    std::vector<std::string>& seen = keys.at(depth);
    const std::string key = core::capitals(parsed.get<std::string>());
    if (std::ranges::count(seen, key) != 0)
      core::fail("the key ", shown(parsed), " is given twice");
    require(seen.size() < 64, "an object has more keys than any step");
    seen.push_back(key);
    return true;
  };
  try {
    return Json::parse(narrowed(text), watch, true, true);
  } catch (const Json::exception& error) {
    std::string message = error.what();
    message = message.substr(message.find("] ") + 2, 200);
    for (char& c : message) c = c >= ' ' && c <= '~' ? c : '?';
    core::fail(message);
  }
}

}  // namespace

std::string Pipeline::to_json() const {
  std::string text = core::text("{\n  \"format\": \"", format_name,
                                "\",\n  \"version\": ", format_version, ",\n  \"steps\": [");
  for (const Step& step : steps()) {
    Json json{{"op", pipeline::step_name(step)}};
    const auto write_field = [&](const char* name, const auto& value) {
      if (Json field = written(value); !field.is_null()) json[name] = std::move(field);
    };
    std::visit([&](const auto& how) { pipeline::for_each_field(how, write_field); }, step);
    text += (&step == steps().data() ? "\n    " : ",\n    ") + json.dump();
  }
  return text + "\n  ]\n}\n";
}

Pipeline Pipeline::from_json(std::string_view text) {
  std::string place = "pipeline JSON";
  try {
    const Json document = parse_document(text);
    Members members(document, "the document");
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
    Pipeline result;
    for (const Json& step : *list) {
      place = core::text("pipeline JSON, step ", result.steps().size() + 1);
      result = result.then(read_step(step));
    }
    return result;
  } catch (const InvalidArgument& error) {
    core::fail(place, ": ", error.what());
  }
}

}  // namespace pixloom
