#pragma once

#include "ops/context.hpp"

// The frame of a function that is no step, because it takes or gives other things than pictures:
//
//   const Gallery gallery(op, "the image", images);              check all arguments
//   Analysis call(op, run, {images, how.mask}, gallery.count, 1);
//   const Tensor counts = call.result("counts", shape, dtype);   ask for all results, in order
//   const std::vector<Task> tasks = call.tasks(gallery);         then bring the inputs
//   call.launching([&] { ... });
//   return call.finish()[0];

namespace pixloom::ops {

/// The pictures of one argument, checked: tensors of one type and number of channels.
struct Gallery {
  /// `name` is the argument's. `images` must outlive this. An empty list holds gray bytes.
  Gallery(const char* op, const char* name, const Images& images);

  Size size(std::int64_t image) const { return sizes[sizes.size() == 1 ? 0 : image]; }
  /// `one`, behind `count` if the argument was a list or had an N.
  Dims batched(Dims one) const;

  const Images& images;
  DType dtype = DType::uint8;
  int channels = 1;
  std::int64_t count = 0;
  bool is_batch = false;
  /// One for each item of `images`.
  std::vector<Size> sizes;
};

class Analysis final : private core::Work, public Context {
 public:
  /// Works on `run.device`, else on the first GPU that holds one of `inputs` or of `run.out`, else
  /// on the CPU. Inputs that are not given are skipped. `images` is for `Context::images`.
  /// `results` is how many the function has at most.
  Analysis(const char* op, const Run& run, std::initializer_list<Images> inputs,
           std::int64_t images, int results);

  using Context::allocate;
  using Work::device;

  /// The next result: packed, aligned to its elements, on the work's device and not initialised.
  /// Small ones share a block. Throws if its place in `run.out` holds a tensor that does
  /// not fit.
  Tensor result(const char* name, Dims shape, DType dtype, std::string_view layout = {});
  /// The next result is not made. Throws if `run.out` has a tensor for it.
  void no_result(const char* name);

  /// `tensor` on the work's device, packed and aligned to its elements.
  Tensor packed(const Tensor& tensor);
  /// A task for each picture, with a target that has its size and no memory.
  std::vector<Task> tasks(const Gallery& gallery);

  /// Ends the work, and returns the results: those of `run.out` once they are filled.
  std::vector<Tensor> finish();

 private:
  Tensor next_out();
  /// Memory for the next result, and its first byte.
  std::pair<core::StoragePtr, std::byte*> place(std::int64_t bytes,
                                                const std::shared_ptr<Allocator>& allocator);

  const char* op_;
  const Run& arguments_;
  std::vector<Tensor> results_;
  int most_results_;
  /// The block that small results share, and the part of it that is left.
  core::StoragePtr shared_;
  std::byte* next_ = nullptr;
  std::int64_t room_ = 0;
};

/// The first element of a tensor that the work has declared.
template <class T>
T* elements(const Tensor& tensor) {
  return tensor ? static_cast<T*>(tensor.address()) : nullptr;
}

}  // namespace pixloom::ops
