#include "call.hpp"

#include <charconv>

namespace pixloom::python {
namespace {

using nb::handle;

// Boxes written out as nested lists.
Tensor boxes_of(const Argument& from) {
  const nb::tuple rows = from.items("a list of boxes");
  const Tensor boxes = Tensor::empty({static_cast<std::int64_t>(rows.size()), 4}, DType::float64);
  auto* next = static_cast<double*>(boxes.data());
  for (const handle row : rows) {
    const Argument box{from.op, "a box", row};
    const nb::tuple numbers = box.items("4 numbers, since boxes is a list of boxes");
    if (numbers.size() != 4) {
      box.fail("a box has " + std::to_string(numbers.size()) + " numbers but must have 4");
    }
    for (const handle number : numbers) read({from.op, "a coordinate", number}, *next++);
  }
  return boxes;
}

Images single(const Images::Item& item) {
  return std::visit([](const auto& one) { return Images(one); }, item);
}

// Calls `read_one` on item `index` of a list, which messages name by its place.
template <class ReadOne>
Images::Item read_item(const char* op, handle item, std::size_t index, const ReadOne& read_one) {
  std::array<char, 32> name{"item "};
  std::to_chars(&name[5], &name.back(), index);
  return read_one({op, name.data(), item});
}

// Null unless `value` is Python's Tensor. `nb::cast` would look the type up each time.
const Handle* as_handle(handle value) {
  static const handle type = nb::type<Handle>();
  return value.type().is(type) && nb::inst_ready(value) ? nb::inst_ptr<Handle>(value) : nullptr;
}

}  // namespace

Call::Call(const char* op, const CallArguments& given)
    : run{.device = read_as<std::optional<Device>>({op, "device", given.device}),
          .stream = read_optional<Stream>({op, "stream", given.stream}),
          .seed = read_optional<std::int64_t>({op, "seed", given.seed})},
      op_(op),
      ordering_(run.stream, run.device) {
  if (given.images) images = read_images({op, "the image", given.images}, input_);
  if (const Argument out{op, "out", given.out}; !out.is_none()) run.out = read_outs(out);
  for (const auto& [other, written] : given.others) {
    written ? ordering_.writes(other) : ordering_.reads(other);
  }
  if (const Argument list{op, "boxes", given.boxes}; !list.is_none()) {
    boxes = list.is_list() ? boxes_of(list) : read_array(list);
  }
}

Tensor Call::read_tensor(const char* name, handle value) {
  const Argument from{op_, name, value};
  if (!from.is_list() && !PyLong_Check(value.ptr()) && !PyFloat_Check(value.ptr())) {
    return read_array(from);
  }
  return read_array(
      from.with(from.as_numpy("an array, or nested lists of numbers of equal lengths")));
}

Tensor Call::maybe_tensor(const char* name, handle value) {
  return Argument{op_, name, value}.is_none() ? Tensor() : read_tensor(name, value);
}

Images Call::maybe_images(const char* name, handle value) {
  const Argument from{op_, name, value};
  return from.is_none() ? Images() : read_images(from, other_inputs_.emplace_back());
}

nb::object Call::deliver(Tensor result, std::size_t index) const {
  if (!result) return nb::none();
  const bool is_given = index < outs_.size() && outs_[index].tensor;
  return nb::cast(is_given ? outs_[index].view(std::move(result))
                           : ordering_.result(std::move(result)));
}

nb::list Call::deliver_each(std::vector<Tensor> results) const {
  nb::list items;
  for (Tensor& result : results) items.append(deliver(std::move(result), items.size()));
  return items;
}

nb::object Call::deliver(const char* type, std::initializer_list<Tensor> results) const {
  // An import and the type's own constructor would each take about as long as a launch.
  const handle package = loaded_module("pixloom");
  const nb::object kind =
      package ? nb::getattr(package, type) : nb::getattr(nb::module_::import_("pixloom"), type);
  return handle(&PyTuple_Type).attr("__new__")(kind, deliver_each(results));
}

Tensor Call::read_array(const Argument& from) {
  Handle one = import_tensor(from, run.stream);
  Tensor tensor = one.tensor;
  ordering_.reads(std::move(one));
  return tensor;
}

Images::Item Call::read_image(const Argument& from) {
  const auto* surface = from.get_if<Surface>();
  if (surface == nullptr) return read_array(from);
  for (const Handle& plane : surface->planes) ordering_.reads(plane);
  return surface->image;
}

Images Call::read_images(const Argument& from, nb::object& holder) {
  if (!from.is_list()) {
    ordering_.expect(2);
    const Handle* own = as_handle(from.value);
    if (own == nullptr) return single(read_image(from));
    holder = nb::borrow(from.value);
    ordering_.uses(*own, false);
    return own->tensor;
  }
  const handle list = holder = from.items("a list");
  const std::span objects(PySequence_Fast_ITEMS(list.ptr()), PyTuple_GET_SIZE(list.ptr()));
  ordering_.expect(objects.size() + 2);
  std::vector<Images::Item> items;
  items.reserve(objects.size());
  for (const handle item : objects) {
    if (const Handle* own = as_handle(item)) {  // the short way, for long lists
      ordering_.uses(*own, false);
      items.emplace_back(own->tensor);
    } else {
      items.push_back(read_item(from.op, item, items.size(),
                                [&](const Argument& one) { return read_image(one); }));
    }
  }
  return {std::move(items)};
}

Images Call::read_outs(const Argument& from) {
  const auto read_one = [&](const Argument& one) -> const Tensor& {
    if (one.is_none()) return outs_.emplace_back().tensor;
    ordering_.uses(outs_.emplace_back(import_tensor(one, run.stream)), true);
    return outs_.back().tensor;
  };
  if (!from.is_list()) return read_one(from);
  const nb::tuple list = from.items("a list");
  outs_.reserve(list.size());  // so that they stay in their places
  std::vector<Images::Item> items;
  for (const handle item : list) items.push_back(read_item(op_, item, items.size(), read_one));
  return {std::move(items)};
}

}  // namespace pixloom::python
