#pragma once

#include "bindings.hpp"

namespace pixloom::python {

/// The arguments of one call as the library's, and its results as Python's. It orders the call
/// against the other users of their memory. It is made and dropped with the GIL held.
class Call {
 public:
  /// Reads those of `given` that are not null. An item of a list `out` may be None.
  Call(const char* op, const CallArguments& given);

  /// A further array that the call reads.
  Tensor read_array(const Argument& from);
  /// The same, but nested lists and numbers become what NumPy makes of them.
  Tensor read_tensor(const char* name, nb::handle value);
  /// The same, but None gives an empty Tensor.
  Tensor maybe_tensor(const char* name, nb::handle value);
  /// One picture or a list; None gives no Images.
  Images maybe_images(const char* name, nb::handle value);

  /// Returns `work()`, which runs without the GIL, once `run` has its stream.
  template <class Work>
  auto perform(const Work& work) {
    return ordering_.run([&](const Stream& stream) {
      run.stream = stream;
      return work();
    });
  }

  /// `index` is the result's place in a list `out`. An empty Tensor gives None.
  nb::object deliver(Tensor result, std::size_t index = 0) const;
  /// The first results, as a list.
  nb::list deliver_each(std::vector<Tensor> results) const;
  /// Several results as the named tuple `type` of the package.
  nb::object deliver(const char* type, std::initializer_list<Tensor> results) const;

  Run run;
  Images images;
  Tensor boxes;

 private:
  Images::Item read_image(const Argument& from);
  Images read_images(const Argument& from, nb::object& holder);
  Images read_outs(const Argument& from);

  const char* op_;
  // `ordering_` points to the handles in these.
  nb::object input_;
  std::vector<nb::object> other_inputs_;
  std::vector<Handle> outs_;
  Ordering ordering_;
};

}  // namespace pixloom::python
