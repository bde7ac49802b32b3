#pragma once

#include <cvcuda/Operator.h>

#include <any>
#include <pixloom/pipeline.hpp>

#include "cvcuda/pictures.hpp"

// What an operator's C functions are made of: `create`, and `submit` with a few lines that turn the
// arguments into a Pipeline.

namespace pixloom::compat {

/// Makes the handle of the operator `name`. Batches of more than `max_batch` are refused, unless
/// that is 0. `settings` are the constructor's other arguments.
NVCVStatus create(NVCVOperatorHandle* handle, const char* name, std::int64_t max_batch = 0,
                  std::any settings = {});

/// The same with `settings` that a function makes, which may fail.
template <class Make>
NVCVStatus create_checked(NVCVOperatorHandle* handle, const char* name, std::int64_t max_batch,
                          const Make& make) {
  std::any settings;
  const NVCVStatus status = protect([&] { settings = make(); }, name);
  return status != NVCV_SUCCESS ? status : create(handle, name, max_batch, std::move(settings));
}

/// Fails unless `handle` is a live operator called `name`.
void check_operator(NVCVOperatorHandle handle, const char* name);

/// What an operator allows beyond the usual: NHWC or HWC, and an output like the input in layout,
/// type, channels, number and size.
struct Allow {
  bool other_size = false;
  bool other_type = false;
  bool other_channels = false;
  /// NCHW and CHW.
  bool planar = false;
  /// A planar output for an interleaved input, or the reverse.
  bool other_layout = false;
  /// HW and NHW.
  bool no_channels = false;
  /// More images in the output.
  bool spare_samples = false;
  /// Complex numbers and the like, for `Call::copy`.
  bool any_type = false;
};

/// One submission, whose input and output have passed the checks and hold at least one image. If
/// the two share memory, `in` is a copy.
class Call {
 public:
  Call(const Pictures& input, const Pictures& output, cudaStream_t on, const std::any& settings)
      : in(input), out(output), stream(on), settings_(settings) {}

  /// Runs `steps` from `in` to `out`, in the layout of `out`.
  void run(const Pipeline& steps) const;

  /// The same for the pipeline `build(arguments...)`, which is planned only once for each value of
  /// the arguments. So `build` captures nothing, and they are plain values, not tensors.
  template <class Build, class... Arguments>
    requires std::is_invocable_r_v<Pipeline, Build, Arguments...>
  void run(const Build& build, const Arguments&... arguments) const {
    execute(plan(build, arguments...), in.images, out.images);
  }

  /// The same for `build(width, height, arguments...)`, with the Numbers of the output's sizes.
  template <class Build, class... Arguments>
  void run_to_size(const Build& build, const Arguments&... arguments) const {
    execute(plan_to_size(build, arguments...), in.images, out.images);
  }

  /// Copies images of the input's type to a tensor of the output's.
  void copy(const Images& from, const Tensor& to) const;

  // The halves of `run`, for operators that work on views.
  template <class Build, class... Arguments>
  Pipeline plan(const Build& build, const Arguments&... arguments) const {
    static_assert(std::is_empty_v<Build> && (std::is_trivially_copyable_v<Arguments> && ...));
    static char identity;
    const char* const address = &identity;
    std::string key;
    const auto add = [&](const auto& value) {
      key.append(reinterpret_cast<const char*>(&value), sizeof value);
    };
    add(address);
    (add(arguments), ...);
    return cached(std::move(key), [&] { return build(arguments...); });
  }
  template <class Build, class... Arguments>
  Pipeline plan_to_size(const Build& build, const Arguments&... arguments) const {
    if (!out.same_size()) return laid_out(build(out.widths(), out.heights(), arguments...));
    return plan([](nvcv::Size2D size,
                   const Arguments&... rest) { return Build{}(size.w, size.h, rest...); },
                out.size(), arguments...);
  }
  void execute(const Pipeline& steps, const Images& from, const Images& to) const;

  /// A parameter tensor as it is, with the channels of its type as a last dimension. It stays where
  /// it is. Fails unless it has `dtype`, or without that any type that Pixloom computes with.
  Tensor parameter(NVCVTensorHandle handle, const char* name, std::optional<DType> dtype = {});
  /// The same as (N, ...`shape`), whatever its layout. It may have entries to spare.
  Tensor per_image(NVCVTensorHandle handle, const char* name, DType dtype, const Dims& shape = {});
  /// More images, such as a mask. Nothing about them is checked.
  const Pictures& side(Operand::Handle handle, const char* name);
  /// The same if there is one for each image. They are a copy if they share memory with `out`.
  Images one_each(Operand::Handle handle, const char* name);

  /// What `create` was given.
  template <class T>
  const T& settings() const {
    return std::any_cast<const T&>(settings_);
  }

  const Pictures& in;
  const Pictures& out;
  const Stream stream;

 private:
  Pipeline laid_out(const Pipeline& steps) const;
  Pipeline cached(std::string key, const std::function<Pipeline()>& build) const;

  const std::any& settings_;
  std::vector<std::shared_ptr<Object>> parameters_;
  std::vector<Operand> sides_;
};

/// Refers to a callable. A std::function could throw as it is made, outside `protect`.
class Body {
 public:
  template <class Callable>
  Body(const Callable& callable)
      : callable_(&callable),
        invoke_([](const void* own, Call& call) { (*static_cast<const Callable*>(own))(call); }) {}
  void operator()(Call& call) const { invoke_(callable_, call); }

 private:
  const void* callable_;
  void (*invoke_)(const void*, Call&);
};

/// The body of a Submit function: checks the handles and `allow`, then calls `body`.
NVCVStatus submit(const char* name, NVCVOperatorHandle handle, cudaStream_t stream,
                  Operand::Handle in, Operand::Handle out, const Allow& allow, Body body);
/// The same for an operator that takes no images: the call's `in` and `out` hold none.
NVCVStatus submit(const char* name, NVCVOperatorHandle handle, cudaStream_t stream, Body body);

/// `change` of each value on the host, where Pixloom refuses what CV-CUDA gives a meaning. Values
/// on a GPU stay as they are: there Pixloom's own rules give them that meaning.
Numbers changed_on_host(const Numbers& numbers, const std::function<double(double)>& change);
inline Numbers at_least(const Numbers& numbers, double least) {
  return changed_on_host(numbers, [&](double value) { return std::max(value, least); });
}

/// Fails for a value that is no enumerator.
Border border_of(NVCVBorderType border);
/// A border value as these images hold it: one for each channel, and for integers truncated.
PerChannel fill_of(float4 value, const Pictures& images);
inline PerChannel fill_of(float value, const Pictures& images) {
  return fill_of({value, value, value, value}, images);
}

}  // namespace pixloom::compat
