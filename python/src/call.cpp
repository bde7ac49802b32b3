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

template <class ReadOne>
Images gather(const Argument& from, const ReadOne& read_one) {
  if (!from.is_list()) {
    return std::visit([](const auto& one) { return Images(one); }, read_one(from));
  }
  const nb::tuple list = from.items("a list");
  std::vector<Images::Item> items;
  items.reserve(list.size());
  std::array<char, 32> name{"item "};
  for (const handle item : list) {
    std::to_chars(&name[5], &name.back(), items.size());  // the number never gets shorter
    items.push_back(read_one({from.op, name.data(), item}));
  }
  return {std::move(items)};
}

}  // namespace

Call::Call(const char* op, const CallArguments& given)
    : run{.device = read_as<std::optional<Device>>({op, "device", given.device}),
          .stream = read_optional<Stream>({op, "stream", given.stream}),
          .seed = read_optional<std::int64_t>({op, "seed", given.seed})},
      op_(op),
      ordering_(run.stream, run.device) {
  if (given.images) {
    if (PyList_CheckExact(given.images.ptr())) ordering_.expect(nb::len(given.images) + 2);
    images = gather({op, "the image", given.images},
                    [&](const Argument& one) { return read_image(one); });
  }
  if (const Argument out{op, "out", given.out}; !out.is_none()) {
    run.out = gather(out, [&](const Argument& one) -> Images::Item {
      if (one.is_none()) return outs_.emplace_back().tensor;
      ordering_.writes(outs_.emplace_back(import_tensor(one, run.stream)));
      return outs_.back().tensor;
    });
  }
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
  nb::object array;
  try {
    array = nb::module_::import_("numpy").attr("array")(value);
  } catch (const nb::python_error&) {
    from.must_be("an array, or nested lists of numbers of equal lengths");
  }
  return read_array(from.with(array));
}

Tensor Call::maybe_tensor(const char* name, handle value) {
  return Argument{op_, name, value}.is_none() ? Tensor() : read_tensor(name, value);
}

Images Call::maybe_images(const char* name, handle value) {
  const Argument from{op_, name, value};
  if (from.is_none()) return {};
  return gather(from, [&](const Argument& one) { return read_image(one); });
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
  if (nb::isinstance<Handle>(from.value)) {  // the short way, for long lists
    const Handle& own = nb::cast<const Handle&>(from.value);
    ordering_.reads(own);
    return own.tensor;
  }
  if (!nb::isinstance<Surface>(from.value)) return read_array(from);
  const auto& surface = nb::cast<const Surface&>(from.value);
  for (const Handle& plane : surface.planes) ordering_.reads(plane);
  return surface.image;
}

}  // namespace pixloom::python
