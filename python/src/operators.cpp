// Gives each of the library's operators its function, its builder, their signatures for help() and
// type checkers, and its part of a pipeline's repr.

#include <algorithm>
#include <cmath>

#include "bindings.hpp"

namespace pixloom::python {
namespace {

using nb::handle;
using Type = Parameter::Type;

// Python's own way of matching arguments to parameters, with its kind of messages.
class Signature {
 public:
  static constexpr std::size_t capacity = 24;
  using Values = std::array<handle, capacity>;

  explicit Signature(const char* op) : op_(op) {}

  void add(const Parameter& parameter) {
    if (parameter.is_positional) ++positional_;
    slots_.push_back({parameter.name, parameter.is_required});
  }

  Values match(const nb::args& args, const nb::kwargs& kwargs) const {
    if (args.size() > positional_) {
      refuse("got " + std::to_string(args.size()) + " positional arguments but takes " +
             std::to_string(positional_) + "; give the others by name: " + names(positional_));
    }
    Values values{};
    for (std::size_t i = 0; i < args.size(); ++i) values.at(i) = args[i];
    for (const auto& [key, value] : kwargs) {
      const std::string_view name = read_text({op_, "a keyword", key});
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

// Reads the arguments of one step.
class StepReader {
 public:
  // A step that `lasts` gets copies of its tensors, since a pipeline never changes.
  StepReader(bool lasts, Stream stream) : lasts_(lasts), stream_(std::move(stream)) {}

  Step step(const Operator& op, const handle* values) {
    std::vector<std::optional<Value>> arguments(op.parameters.size());
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const Parameter& parameter = op.parameters[i];
      if (values[i]) arguments[i] = argument({op.name, parameter.name, values[i]}, parameter);
    }
    return {op, arguments};
  }

  /// Those that are not copies, and whether each is written.
  std::vector<std::pair<Handle, bool>> tensors;

 private:
  Value argument(const Argument& from, const Parameter& parameter) {
    if (parameter.is_optional && from.is_none()) return {};
    switch (parameter.type) {
      case Type::flag: return read_as<bool>(from);
      case Type::integer: return read_as<std::int64_t>(from);
      case Type::number: return read_as<double>(from);
      case Type::word: return read_as<std::string>(from);
      case Type::dtype: return std::string(name_of(read_as<DType>(from)));
      case Type::per_channel: {
        PerChannel each = 0;
        read(from, each);
        return each;
      }
      case Type::numbers: return numbers(from);
      case Type::tensor: return tensor(from, parameter.is_written);
      default: break;
    }
    if (!from.is_list()) return Images(tensor(from));
    std::vector<Images::Item> list;
    for (const handle item : from.items("a list")) list.emplace_back(tensor(from.with(item)));
    return Images(std::move(list));
  }

  Tensor tensor(const Argument& from, bool written = false) {
    const Handle own = import_tensor(from, stream_);
    if (lasts_ && written) from.fail(from.name + std::string(" only goes with the function"));
    return lasts_ ? cloned(own).tensor : tensors.emplace_back(own, written).first.tensor;
  }

  Numbers numbers(const Argument& from) {
    PyObject* value = from.value.ptr();
    if (PyBool_Check(value) || from.is_none()) {
      from.must_be("a number, or an array or a list of numbers");
    }
    if (PyFloat_Check(value) || PyLong_Check(value)) return read_as<double>(from);
    if (from.get_if<Handle>() != nullptr) return tensor(from);
    // OpenCV's habit, which would pass for the sizes of two images.
    if (PyTuple_Check(value) && PyTuple_Size(value) == 2 && from.name == std::string_view("size")) {
      from.fail(
          "size is a pair; give one number, width and height, or a list with a size for each "
          "image");
    }
    const nb::object kind =
        nb::getattr(nb::getattr(from.value, "dtype", nb::none()), "kind", nb::none());
    const bool is_mask = nb::hasattr(from.value, "__array_interface__") && kind.equal(nb::str("b"));
    const bool is_array = !from.is_list() && !is_mask && nb::hasattr(from.value, "__dlpack__");
    if (is_array || nb::hasattr(from.value, "__cuda_array_interface__")) return tensor(from);
    const nb::object array =
        from.as_numpy("a number, or an array or a list of numbers with one length at each depth");
    return import_tensor(from.with(array.attr("astype")("float64"))).tensor;
  }

  bool lasts_;
  Stream stream_;
};

struct ToPython {
  static nb::object nested(const double*& next, std::span<const std::int64_t> shape) {
    if (shape.empty()) {
      const double number = *next++;
      const bool whole = number == std::floor(number) && std::abs(number) < 0x1p53;
      return whole ? to_python(static_cast<std::int64_t>(number)) : to_python(number);
    }
    nb::list list;
    for (std::int64_t i = 0; i < shape[0]; ++i) list.append(nested(next, shape.subspan(1)));
    return list;
  }

  nb::object operator()(std::monostate /*nothing*/) const { return nb::none(); }
  nb::object operator()(bool flag) const { return nb::bool_(flag); }
  nb::object operator()(const std::string& word) const { return to_python(std::string_view(word)); }
  nb::object operator()(const Numbers& numbers) const {
    const double* next = numbers.values().data();
    return numbers.tensor() ? (*this)(numbers.tensor()) : nested(next, numbers.shape());
  }
  nb::object operator()(const Tensor& tensor) const { return nb::cast(Handle(tensor)); }
  nb::object operator()(const Images& images) const {
    nb::list list;
    for (const Images::Item& item : images.items()) list.append((*this)(std::get<Tensor>(item)));
    return images.is_list() ? nb::object(list) : nb::object(list[0]);
  }
  template <class Plain>
  nb::object operator()(const Plain& value) const {
    return to_python(value);
  }
};

std::string repr_of(const Step& step, std::size_t index) {
  return nb::repr(std::visit(ToPython{}, step.argument(index))).c_str();
}

// Such as ", dtype: DTypeLike, *, scale: float = 1.0". Ends among the keyword-only parameters.
std::string declaration(const Operator& op) {
  constexpr std::array annotations{"bool",    "int",       "float",
                                   "str",     "DTypeLike", "PerChannel",
                                   "Numbers", "Array",     "Array | Sequence[Array]"};
  const Step defaults(op, {});
  std::string text;
  bool starred = false;
  bool after_default = false;
  for (std::size_t i = 0; i < op.parameters.size(); ++i) {
    const Parameter& parameter = op.parameters[i];
    if (!parameter.is_positional && !std::exchange(starred, true)) text += ", *";
    text.append(", ").append(parameter.name).append(": ");
    text.append(annotations.at(static_cast<std::size_t>(parameter.type)));
    if (parameter.is_optional) text += " | None";
    if (!parameter.is_required) {
      text.append(" = ").append(repr_of(defaults, i));
      after_default = true;
    } else if (after_default && !starred) {
      text += " = ...";  // Python has no other way to write it
    }
  }
  return starred ? text : text + ", *";
}

void add_builder(nb::class_<Pipeline>& type, const Operator& op) {
  Signature signature(op.name);
  for (const Parameter& parameter : op.parameters) signature.add(parameter);
  std::string parameters = declaration(op);
  if (parameters.ends_with(", *")) parameters.resize(parameters.size() - 3);
  const std::string text = "def " + (op.name + ("(self" + parameters)) + ") -> Pipeline";
  type.def(
      op.name,
      [&op, signature](const Pipeline& self, const nb::args& args, const nb::kwargs& kwargs) {
        return self.then(StepReader(true, {}).step(op, signature.match(args, kwargs).data()));
      },
      nb::sig(text.c_str()), op.summary);
}

void add_function(nb::module_& module, const Operator& op) {
  const bool takes_boxes = op.name == step_name<CropResize>;
  Signature signature(op.name);
  const auto add_input = [&](const char* name) {
    signature.add({.name = name, .is_required = true, .is_positional = true});
  };
  add_input(takes_boxes ? "image" : "images");
  if (takes_boxes) add_input("boxes");
  for (const Parameter& parameter : op.parameters) signature.add(parameter);
  for (const char* name : {"out", "device", "stream"}) signature.add({.name = name});

  const auto call = [&op, signature, takes_boxes](const nb::args& args, const nb::kwargs& kwargs) {
    const Signature::Values values = signature.match(args, kwargs);
    const handle* own = values.data() + (takes_boxes ? 2 : 1);
    const handle* last = own + op.parameters.size();
    StepReader reader(false, read_optional<Stream>({op.name, "stream", last[2]}));
    const Pipeline pipeline = Pipeline{}.then(reader.step(op, own));
    const handle boxes = takes_boxes ? values[1] : handle();
    return run_pipeline(op.name, pipeline,
                        {values[0], boxes, last[0], last[1], last[2], {}, reader.tensors});
  };
  const auto add_form = [&](const char* inputs, const char* out, const char* result) {
    const std::string text = std::string("def ") + op.name + "(" + inputs + declaration(op) +
                             ", out: " + out + " = None, " + run_parameters + ") -> " + result;
    module.def(op.name, call, nb::sig(text.c_str()), op.summary);
  };
  // The first form takes every call. The second tells type checkers what a list gives.
  add_form(takes_boxes ? "image: Picture, boxes: Coordinates" : "images: Picture", "Array | None",
           "Tensor");
  if (!takes_boxes) {
    add_form("images: Sequence[Picture]", "Array | Sequence[Array] | None",
             "Tensor | list[Tensor]");
  }
}

// Python that builds the same pipeline, unless an argument is a tensor.
std::string describe(const Pipeline& pipeline) {
  std::string text = "Pipeline()";
  for (const Step& step : pipeline.steps()) {
    const Step defaults(step.op(), {});
    text.append(".").append(step.name()).append("(");
    for (std::size_t i = 0; i < step.op().parameters.size(); ++i) {
      const Parameter& parameter = step.op().parameters[i];
      const std::string value = repr_of(step, i);
      if (!parameter.is_required && value == repr_of(defaults, i)) continue;
      text.append(text.back() == '(' ? "" : ", ").append(parameter.name).append("=").append(value);
    }
    text += ')';
  }
  return text;
}

}  // namespace

void bind_operators(nb::module_& module, nb::class_<Pipeline>& pipeline) {
  for (const Operator* op : operators()) {
    add_builder(pipeline, *op);
    add_function(module, *op);
  }
  pipeline.def("__repr__", &describe);
}

}  // namespace pixloom::python
