// Turns the declarations in operators.cpp into functions and methods.

#include <algorithm>

#include "operators.hpp"

namespace pixloom::python {
namespace {

using nb::handle;

// Python's own way of matching arguments to parameters, with its kind of messages.
class Signature {
 public:
  static constexpr std::size_t capacity = 16;
  using Values = std::array<handle, capacity>;

  explicit Signature(const char* op) : op_(op) {}

  void add(const char* name, Given given) {
    if (given >= Given::optional_positional) ++positional_;
    slots_.push_back({name, given == Given::required || given == Given::positional});
  }

  Values match(const nb::args& args, const nb::kwargs& kwargs) const {
    if (args.size() > positional_) {
      refuse("got " + std::to_string(args.size()) + " positional arguments but takes " +
             std::to_string(positional_) + "; give the others by name: " + names(positional_));
    }
    Values values{};
    for (std::size_t i = 0; i < args.size(); ++i) values.at(i) = args[i];
    for (const auto& [key, value] : kwargs) {
      const std::string_view name = nb::borrow<nb::str>(key).c_str();
      const auto slot = std::ranges::find(slots_, name, &Slot::name);
      if (slot == slots_.end()) {
        refuse("got an unexpected keyword argument '" + std::string(name) + "'; it takes " +
               names(0));
      }
      handle& place = values.at(slot - slots_.begin());
      if (place.is_valid()) refuse("got multiple values for argument '" + std::string(name) + "'");
      place = value;
    }
    for (std::size_t i = 0; i < slots_.size(); ++i) {
      if (slots_[i].required && !values.at(i).is_valid()) {
        refuse("is missing the argument '" + std::string(slots_[i].name) + "'");
      }
    }
    return values;
  }

 private:
  struct Slot {
    std::string_view name;
    bool required;
  };

  std::string names(std::size_t first) const {
    std::string text;
    for (std::size_t i = first; i < slots_.size(); ++i) {
      text.append(i == first ? "" : ", ").append(slots_[i].name);
    }
    return text;
  }

  [[noreturn]] void refuse(const std::string& problem) const {
    throw nb::type_error((op_ + ("() " + problem)).c_str());
  }

  const char* op_;
  std::size_t positional_ = 0;
  std::vector<Slot> slots_;
};

Step step_of(const Operator& op, const handle* values) {
  Step step = op.defaults;
  for (const Parameter& parameter : op.parameters) {
    if (const handle value = *values++) parameter.set({op.name, parameter.name, value}, step);
  }
  return step;
}

// Such as ", dtype: DTypeLike, *, scale: float = 1.0". Ends among the keyword-only parameters.
std::string declaration(const Operator& op) {
  std::string text;
  bool starred = false;
  bool after_default = false;
  for (const Parameter& parameter : op.parameters) {
    if (!parameter.is_positional() && !std::exchange(starred, true)) text += ", *";
    text.append(", ").append(parameter.name).append(": ").append(parameter.type);
    if (!parameter.is_required()) {
      text.append(" = ").append(nb::repr(parameter.get(op.defaults)).c_str());
      after_default = true;
    } else if (after_default && !starred) {
      text += " = ...";  // Python has no other way to write it
    }
  }
  return starred ? text : text + ", *";
}

void add_builder(nb::class_<Pipeline>& type, const Operator& op) {
  Signature signature(op.name);
  for (const Parameter& parameter : op.parameters) signature.add(parameter.name, parameter.given);
  std::string parameters = declaration(op);
  if (parameters.ends_with(", *")) parameters.resize(parameters.size() - 3);
  const std::string text = "def " + (op.name + ("(self" + parameters)) + ") -> Pipeline";
  type.def(
      op.name,
      [&op, signature](const Pipeline& self, const nb::args& args, const nb::kwargs& kwargs) {
        return self.then(step_of(op, signature.match(args, kwargs).data()));
      },
      nb::sig(text.c_str()), op.doc);
}

void add_function(nb::module_& module, const Operator& op) {
  const bool takes_boxes = std::holds_alternative<CropResize>(op.defaults);
  Signature signature(op.name);
  signature.add(takes_boxes ? "image" : "images", Given::positional);
  if (takes_boxes) signature.add("boxes", Given::positional);
  for (const Parameter& parameter : op.parameters) signature.add(parameter.name, parameter.given);
  for (const char* name : {"out", "device", "stream"}) signature.add(name, Given::optional);

  const auto call = [&op, signature, takes_boxes](const nb::args& args, const nb::kwargs& kwargs) {
    const Signature::Values values = signature.match(args, kwargs);
    const handle* own = values.data() + (takes_boxes ? 2 : 1);
    const handle* last = own + op.parameters.size();
    return run_pipeline(op.name, Pipeline{}.then(step_of(op, own)),
                        {values[0], takes_boxes ? values[1] : handle(), last[0], last[1], last[2]});
  };
  const auto add_form = [&](const char* inputs, const char* out, const char* result) {
    const std::string text = std::string("def ") + op.name + "(" + inputs + declaration(op) +
                             ", out: " + out + " = None, " + run_parameters + ") -> " + result;
    module.def(op.name, call, nb::sig(text.c_str()), op.doc);
  };
  // The first form takes every call. The second tells type checkers what a list gives.
  add_form(takes_boxes ? "image: Picture, boxes: Coordinates" : "images: Picture", "Array | None",
           "Tensor");
  if (!takes_boxes) {
    add_form("images: Sequence[Picture]", "Array | Sequence[Array] | None",
             "Tensor | list[Tensor]");
  }
}

// Python that builds the same pipeline.
std::string describe(const Pipeline& pipeline) {
  std::string text = "Pipeline()";
  for (const Step& step : pipeline.steps()) {
    const Operator& op = *std::ranges::find(
        operators(), step.index(), [](const Operator& one) { return one.defaults.index(); });
    text.append(".").append(op.name).append("(");
    for (const Parameter& parameter : op.parameters) {
      const nb::object value = parameter.get(step);
      if (!parameter.is_required() && value.equal(parameter.get(op.defaults))) continue;
      text.append(text.back() == '(' ? "" : ", ").append(parameter.name).append("=");
      text += nb::repr(value).c_str();
    }
    text += ')';
  }
  return text;
}

}  // namespace

void bind_operators(nb::module_& module, nb::class_<Pipeline>& pipeline) {
  for (const Operator& op : operators()) {
    add_builder(pipeline, op);
    add_function(module, op);
  }
  pipeline.def("__repr__", &describe);
}

}  // namespace pixloom::python
