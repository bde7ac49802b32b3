#include <pixloom/batch.hpp>

#include "core/check.hpp"

namespace pixloom {

using core::require;

std::int64_t Batch::size() const {
  if (!stacked_) return std::ssize(images_);
  require(stacked_.rank() > 0, "Batch: the tensor has no dimension to count its images");
  return stacked_.shape()[0];
}

Tensor Batch::operator[](std::int64_t index) const {
  require(index >= -size() && index < size(), "Batch: index ", index, " is out of range for ",
          size());
  return stacked_ ? stacked_[index] : images_[index < 0 ? index + size() : index];
}

std::vector<Tensor> Batch::list() const {
  if (!stacked_) return images_;
  std::vector<Tensor> images;
  images.reserve(size());
  for (std::int64_t i = 0; i < size(); ++i) images.push_back(stacked_[i]);
  return images;
}

Tensor Batch::tensor() const {
  if (stacked_) return stacked_;
  require(!images_.empty(), "Batch: an empty list has no shape to stack");
  const Tensor& first = images_[0];
  bool same_color = true;
  for (std::size_t i = 1; i < images_.size(); ++i) {
    const Tensor& image = images_[i];
    if (image.shape() != first.shape() || image.dtype() != first.dtype() ||
        image.layout() != first.layout()) {
      core::fail("Batch: cannot stack image ", i, ", ", image.str(), ", with image 0, ",
                 first.str());
    }
    same_color = same_color && image.color() == first.color();
  }
  // Equal images lie apart only when the caller placed them.
  Dims shape = first.shape();
  shape.insert(shape.begin(), size());
  const Tensor stacked = Tensor::empty(shape, first.dtype(),
                                       {.layout = "N" + first.layout(), .device = first.device()});
  for (std::int64_t i = 0; i < size(); ++i) copy(images_[i], stacked[i]);
  return same_color ? stacked.with_color(first.color()) : stacked;
}

}  // namespace pixloom
