// The list of operators, and what holds for all their arguments.

#include "ops/kind.hpp"

#include <algorithm>
#include <cmath>

namespace pixloom {
namespace {

using core::require;
using std::int64_t;

// Filled before main, and never destroyed: a daemon thread may be in a call when the process ends.
std::vector<const Operator*>& declared() {
  static auto* const all = new std::vector<const Operator*>;
  return *all;
}

auto place_of(std::string_view name) {
  return std::ranges::lower_bound(declared(), name, {},
                                  [](const Operator* op) { return std::string_view(op->name); });
}

const ops::Kind& kind_called(std::string_view name) {
  const auto place = place_of(name);
  require(place != declared().end() && (*place)->name == name, "there is no operator ", name);
  return static_cast<const ops::Kind&>(**place);
}

void check_present(const Step& step) {
  require(step.internal() != nullptr, step.name(),
          ": this Step has no arguments: it was moved from");
}

struct FieldCheck {
  const char* op;
  const ops::Field& field;

  void in_range(double value) const {
    if (value >= field.least && value <= field.most) return;
    const auto shown = [](double number) {
      const bool whole = number == std::floor(number) && std::abs(number) < 0x1p63;
      return whole ? core::text(static_cast<int64_t>(number)) : core::text(number);
    };
    require(std::isfinite(field.most), op, ": ", field.name, " = ", shown(value), " is less than ",
            shown(field.least));
    core::fail(op, ": ", field.name, " = ", shown(value), " is not between ", shown(field.least),
               " and ", shown(field.most));
  }

  void operator()(std::monostate /*nothing*/) const {
    require(field.is_optional, op, ": ", field.name, " is required");
  }
  void operator()(int64_t value) const { in_range(static_cast<double>(value)); }
  void operator()(double value) const {
    require(std::isfinite(static_cast<float>(value)), op, ": ", field.name, " = ", value,
            " is not a finite float32");
    require(!field.is_whole || value == std::floor(value), op, ": ", field.name, " = ", value,
            " is not a whole number");
    in_range(value);
  }
  void operator()(const PerChannel& each) const {
    require(!each.values.empty() && each.values.size() <= pixel::max_channels, op, ": ", field.name,
            " has ", each.values.size(), " values; give one, or one for each of up to 4 channels");
    for (const double value : each.values) (*this)(value);
  }
  void operator()(const Numbers& numbers) const {
    require(numbers.rank() <= field.most_rank, op, ": ", field.name, " has the shape ",
            numbers.shape(), " but can have at most ", field.most_rank,
            field.most_rank == 1 ? " dimension" : " dimensions",
            field.is_listed ? "" : ", the first for the images");
    // Each image's own list of shapes, such as a detector's boxes, may be empty, and its operator
    // leaves out those that are not finite.
    if (field.is_listed && field.rank < field.most_rank) return;
    // There may be no images, but no image has no values.
    const auto own =
        numbers.shape().begin() + (numbers.rank() > field.rank - (field.is_listed ? 1 : 0) ? 1 : 0);
    require(std::count(own, numbers.shape().end(), 0) == 0, op, ": ", field.name, " has the shape ",
            numbers.shape(), ", which is empty");
    require(!field.is_on_host || !numbers.tensor(), op, ": ", field.name,
            " is on a GPU, but decides the plan and so must be on the host");
    for (const double value : numbers.values()) (*this)(value);
  }
  void operator()(const Tensor& tensor) const {
    if (field.is_written) core::check_writable(op, field.name, tensor);
  }
  void operator()(const Images& side) const { ops::side_count(op, field.name, side); }
  void operator()(bool /*flag*/) const {}
  void operator()(const std::string& /*word*/) const {}
};

}  // namespace

std::span<const Operator* const> operators() { return declared(); }

Step::Step(std::string_view name, const void* how)
    : op_(&kind_called(name)), how_(ops::kind_of(*this).make(how)) {}

Step::Step(const Operator& op, std::span<const std::optional<Value>> arguments)
    : op_(&kind_called(op.name != nullptr ? op.name : "")) {
  const ops::Kind& kind = ops::kind_of(*this);
  require(arguments.size() <= kind.fields.size(), op.name, ": there are ", arguments.size(),
          " arguments for ", kind.fields.size(), " parameters");
  const std::shared_ptr<void> how = kind.make(nullptr);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const ops::Field& field = kind.fields[i];
    bool fits = true;
    try {
      fits = !arguments[i] || field.set(field.locate(how.get()), *arguments[i]);
    } catch (const InvalidArgument& error) {
      core::fail(op.name, ": ", error.what());
    }
    require(fits, op.name, ": ", field.name, " is of the wrong type");
  }
  how_ = how;
}

Value Step::argument(std::size_t index) const {
  check_present(*this);
  const std::vector<ops::Field>& fields = ops::kind_of(*this).fields;
  require(index < fields.size(), name(), " has no parameter ", index);
  return fields[index].get(fields[index].locate(const_cast<void*>(how_.get())));
}

namespace ops {

template <class T>
Value Slot<T>::get(const void* member) {
  const T& value = *static_cast<const T*>(member);
  if constexpr (type >= Parameter::Type::numbers) {
    if (!value) return {};
  }
  return Value(std::in_place_type<T>, value);
}

template <class T>
bool Slot<T>::set(void* member, const Value& value) {
  if constexpr (type >= Parameter::Type::numbers) {
    if (value.index() == 0) *static_cast<T*>(member) = T();
    if (value.index() == 0) return true;
  }
  const T* own = std::get_if<T>(&value);
  if (own != nullptr) *static_cast<T*>(member) = *own;
  return own != nullptr;
}

template struct Slot<bool>;
template struct Slot<int64_t>;
template struct Slot<double>;
template struct Slot<std::string>;
template struct Slot<PerChannel>;
template struct Slot<Numbers>;
template struct Slot<Tensor>;
template struct Slot<Images>;

bool declare(Kind kind) {
  const std::shared_ptr<void> defaults = kind.make(nullptr);
  for (Field& field : kind.fields) {
    field.is_optional = !field.is_required && field.get(field.locate(defaults.get())).index() == 0;
    kind.parameters.push_back(field);
  }
  const auto place = place_of(kind.name);
  declared().insert(place, new Kind(std::move(kind)));
  return true;
}

void validate(const Step& step) {
  check_present(step);
  const Kind& kind = kind_of(step);
  for (std::size_t i = 0; i < kind.fields.size(); ++i) {
    std::visit(FieldCheck{kind.name, kind.fields[i]}, step.argument(i));
  }
  kind.check(step.internal());
}

void require_shape(const char* op, const char* name, const Numbers& numbers, const Dims& shape) {
  Dims own = numbers.shape();
  if (own.size() == shape.size() + 1) own.erase(own.begin());
  require(own == shape, op, ": ", name, " has the shape ", numbers.shape(), " but must be ", shape,
          ", or that for each image");
}

Size Site::sized(int64_t width, int64_t height) const {
  require(width <= max_side && height <= max_side, op, ": image ", image, " would become ", width,
          "x", height, ", but no side may exceed ", max_side);
  return {static_cast<int>(std::max<int64_t>(width, 1)),
          static_cast<int>(std::max<int64_t>(height, 1))};
}

}  // namespace ops
}  // namespace pixloom
