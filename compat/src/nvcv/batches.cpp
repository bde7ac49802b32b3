// Batches of images and of tensors.

#include <nvcv/ImageBatch.h>
#include <nvcv/TensorBatch.h>

#include "nvcv/objects.hpp"

using namespace pixloom::compat;

namespace {

constexpr int32_t list_alignment = alignof(NVCVTensorBatchElementStrided);
constexpr int64_t image_entry_bytes = sizeof(NVCVImageBufferStrided) + sizeof(NVCVImageFormat);
constexpr int64_t tensor_entry_bytes = sizeof(NVCVTensorBatchElementStrided);

// A batch, locked for one call. Items that leave it go after the lock, as that runs cleanups.
template <class Batch>
class Open {
 public:
  using Items = decltype(Batch::items);

  explicit Open(const void* handle) : batch_(find<Batch>(handle)), lock_(batch_->mutex) {}
  Batch* operator->() const { return batch_.get(); }
  const Items& items() const { return batch_->items; }

  void push(Items& more) {
    if (more.size() > batch_->capacity - items().size()) {
      fail(NVCV_ERROR_OVERFLOW, "the batch holds ", items().size(), " of ", batch_->capacity,
           " and has no room for ", more.size(), " more");
    }
    // In one go, so that a lack of memory adds none of them.
    Items& all = change();
    all.insert(all.end(), std::move_iterator(more.begin()), std::move_iterator(more.end()));
  }

  void pop(int64_t count) {
    require(count >= 0, "the count ", count, " is negative");
    if (count > std::ssize(items()))
      fail(NVCV_ERROR_UNDERFLOW, "cannot take ", count, " from a batch of ", items().size());
    leaving_.reserve(count);
    Items& all = change();
    std::move(all.end() - count, all.end(), std::back_inserter(leaving_));
    all.resize(all.size() - count);
  }

  /// `others` gets the old ones.
  void swap(int32_t first, Items& others) {
    check_range(first, std::ssize(others));
    std::swap_ranges(others.begin(), others.end(), change().begin() + first);
  }

  template <class Handle>
  void lend(int32_t first, Handle* handles, int32_t count) const {
    check_range(first, count);
    for (int32_t i = 0; i < count; ++i)
      (&given(handles))[i] = static_cast<Handle>(items()[first + i].lend());
  }

  /// Puts the first `bytes` of `entries` where `like` is, in room for a full batch.
  void* upload(const void* entries, int64_t bytes, int64_t entry_bytes, const pixloom::Tensor& like,
               CUstream stream) {
    const bool on_gpu = like.memory() != pixloom::Memory::host;
    pixloom::Tensor& list = batch_->list;
    if (!list || on_gpu != (list.memory() != pixloom::Memory::host)) {
      const int64_t size = round_up(product(batch_->capacity, entry_bytes), list_alignment);
      auto backing = std::make_unique<Backing>(
          batch_->allocator.shared(), on_gpu ? NVCV_RESOURCE_MEM_CUDA : NVCV_RESOURCE_MEM_HOST,
          size, list_alignment);
      backing->expose();
      list = backing->view(backing->data(), {.shape = {size}});
      batch_->list_backing = std::move(backing);
    }
    pixloom::copy(pixloom::wrap(entries, {.shape = {bytes}}), list.slice(0, 0, bytes), stream);
    return list.address();
  }

 private:
  Items& change() {
    batch_->pictures.reset();
    return batch_->items;
  }

  void check_range(int64_t first, int64_t count) const {
    require(first >= 0 && count >= 0, "the index ", first, " or the count ", count, " is negative");
    if (first + count > std::ssize(items()))
      fail(NVCV_ERROR_OVERFLOW, count, " from index ", first, " on are past the end of a batch of ",
           items().size());
  }

  std::shared_ptr<Batch> batch_;
  Items leaving_;
  std::scoped_lock<std::mutex> lock_;
};
using OpenImages = Open<ImageBatchObject>;
using OpenTensors = Open<TensorBatchObject>;

template <class Item, class Handle>
std::vector<Ref<Item>> references(const Handle* handles, int32_t count) {
  require(count == 0 || (count > 0 && handles != nullptr), "the list of ", count,
          " handles is not valid");
  return {handles, handles + count};
}

template <class Requirements>
NVCVStatus calculate(int32_t capacity, int64_t entry_bytes, Requirements* requirements) {
  return answer(requirements, [&] {
    require(capacity >= 0, "the capacity ", capacity, " is negative");
    Requirements needs{capacity, list_alignment, {}};
    add_buffer(needs.mem.cudaMem, capacity * entry_bytes, list_alignment);
    return needs;
  });
}

template <class Batch, class Requirements, class Handle>
NVCVStatus construct(const Requirements* requirements, NVCVAllocatorHandle allocator,
                     Handle* handle) {
  return answer(handle, [&] {
    const int32_t capacity = given(requirements).capacity;
    require(capacity >= 0, "the capacity ", capacity, " is negative");
    const auto batch = std::make_shared<Batch>();
    batch->allocator = allocator_of(allocator);
    batch->capacity = capacity;
    return publish(batch);
  });
}

nvcv::Size2D max_size(const OpenImages::Items& images) {
  nvcv::Size2D size;
  for (const auto& image : images) size = MaxSize(size, image->size());
  return size;
}

NVCVImageFormat unique_format(const OpenImages::Items& images) {
  const auto other = [&](const auto& image) {
    return image->data.format != images[0]->data.format;
  };
  return images.empty() || std::ranges::any_of(images, other) ? NVCV_IMAGE_FORMAT_NONE
                                                              : images[0]->data.format;
}

// What the tensors of a batch have in common.
NVCVTensorData common(const OpenTensors::Items& tensors) {
  if (!tensors.empty()) return tensors[0]->data;
  return {NVCV_DATA_TYPE_NONE, NVCV_TENSOR_NONE, -1, {}, NVCV_TENSOR_BUFFER_STRIDED_CUDA, {}};
}

void check_alike(const OpenTensors::Items& old, const OpenTensors::Items& more) {
  for (const auto& tensor : more) {
    const TensorObject& first = *(old.empty() ? more : old)[0];
    const NVCVTensorData& data = tensor->data;
    if (data.rank == first.data.rank && data.dtype == first.data.dtype &&
        nvcv::TensorLayout(data.layout) == first.data.layout &&
        data.bufferType == first.data.bufferType)
      continue;
    fail(NVCV_ERROR_INVALID_ARGUMENT, tensor->shape(), " of ", nvcv::DataType(data.dtype),
         " differs in rank, layout, type or memory from the batch's ", first.shape(), " of ",
         nvcv::DataType(first.data.dtype));
  }
}

}  // namespace

NVCVStatus nvcvImageBatchVarShapeCalcRequirements(
    int32_t capacity, NVCVImageBatchVarShapeRequirements* requirements) {
  return calculate(capacity, image_entry_bytes, requirements);
}
NVCVStatus nvcvImageBatchVarShapeConstruct(const NVCVImageBatchVarShapeRequirements* requirements,
                                           NVCVAllocatorHandle allocator,
                                           NVCVImageBatchHandle* handle) {
  return construct<ImageBatchObject>(requirements, allocator, handle);
}
NVCVStatus nvcvImageBatchGetType(NVCVImageBatchHandle handle, NVCVTypeImageBatch* type) {
  return answer(type, [&] {
    find<ImageBatchObject>(handle);
    return NVCV_TYPE_IMAGEBATCH_VARSHAPE;
  });
}
NVCVStatus nvcvImageBatchGetCapacity(NVCVImageBatchHandle handle, int32_t* capacity) {
  return answer(capacity, [&] { return OpenImages(handle)->capacity; });
}
NVCVStatus nvcvImageBatchGetNumImages(NVCVImageBatchHandle handle, int32_t* count) {
  return answer(count, [&] { return OpenImages(handle).items().size(); });
}
NVCVStatus nvcvImageBatchGetAllocator(NVCVImageBatchHandle handle, NVCVAllocatorHandle* allocator) {
  return answer(allocator, [&] { return OpenImages(handle)->allocator.lend(); });
}

NVCVStatus nvcvImageBatchExportData(NVCVImageBatchHandle handle, CUstream stream,
                                    NVCVImageBatchData* data) {
  return answer(data, [&] {
    OpenImages batch(handle);
    const auto& images = batch.items();
    const nvcv::Size2D size = max_size(images);
    NVCVImageBatchData result{static_cast<int32_t>(images.size()),
                              NVCV_IMAGE_BATCH_VARSHAPE_BUFFER_STRIDED_CUDA,
                              {{unique_format(images), size.w, size.h, nullptr, nullptr, nullptr}}};
    if (images.empty()) return result;
    // The buffers, and then the formats.
    std::vector<std::byte> entries(images.size() * image_entry_bytes);
    const std::size_t formats_at = images.size() * sizeof(NVCVImageBufferStrided);
    batch->formats.clear();
    for (std::size_t i = 0; i < images.size(); ++i) {
      const NVCVImageData& image = images[i]->data;
      require(image.bufferType == images[0]->data.bufferType,
              "the batch mixes host and device images");
      images[i]->backing->expose();
      std::memcpy(&entries[i * sizeof(NVCVImageBufferStrided)], &image.buffer.strided,
                  sizeof(NVCVImageBufferStrided));
      batch->formats.push_back(image.format);
    }
    std::memcpy(&entries[formats_at], batch->formats.data(), entries.size() - formats_at);
    const ImageObject& first = *images[0];
    auto* list =
        static_cast<std::byte*>(batch.upload(entries.data(), std::ssize(entries), image_entry_bytes,
                                             first.whole ? first.whole : first.planes[0], stream));
    if (!first.old_data) result.bufferType = NVCV_IMAGE_BATCH_VARSHAPE_BUFFER_STRIDED_HOST;
    result.buffer.varShapeStrided.imageList = reinterpret_cast<NVCVImageBufferStrided*>(list);
    result.buffer.varShapeStrided.formatList =
        reinterpret_cast<NVCVImageFormat*>(list + formats_at);
    result.buffer.varShapeStrided.hostFormatList = batch->formats.data();
    return result;
  });
}

NVCVStatus nvcvImageBatchVarShapePushImages(NVCVImageBatchHandle handle,
                                            const NVCVImageHandle* images, int32_t count) {
  return protect([&] {
    auto more = references<ImageObject>(images, count);
    OpenImages(handle).push(more);
  });
}
NVCVStatus nvcvImageBatchVarShapePushImagesCallback(NVCVImageBatchHandle handle,
                                                    NVCVPushImageFunc next, void* ctx) {
  return protect([&] {
    require(next != nullptr, "the callback is null");
    const std::size_t capacity = OpenImages(handle)->capacity;
    OpenImages::Items more;
    while (more.size() <= capacity) {
      NVCVImageHandle image = next(ctx);
      if (image == nullptr) break;
      Ref<ImageObject> own(image);
      let_go(image, Kind::image);
      more.push_back(std::move(own));
    }
    OpenImages(handle).push(more);
  });
}
NVCVStatus nvcvImageBatchVarShapePopImages(NVCVImageBatchHandle handle, int32_t count) {
  return protect([&] { OpenImages(handle).pop(count); });
}
NVCVStatus nvcvImageBatchVarShapeClear(NVCVImageBatchHandle handle) {
  return protect([&] {
    OpenImages batch(handle);
    batch.pop(std::ssize(batch.items()));
  });
}
NVCVStatus nvcvImageBatchVarShapeGetImages(NVCVImageBatchHandle handle, int32_t first,
                                           NVCVImageHandle* images, int32_t count) {
  return protect([&] { OpenImages(handle).lend(first, images, count); });
}
NVCVStatus nvcvImageBatchVarShapeGetMaxSize(NVCVImageBatchHandle handle, int32_t* width,
                                            int32_t* height) {
  return protect([&] {
    require(width != nullptr || height != nullptr, "both results are null");
    const nvcv::Size2D size = max_size(OpenImages(handle).items());
    if (width != nullptr) *width = size.w;
    if (height != nullptr) *height = size.h;
  });
}
NVCVStatus nvcvImageBatchVarShapeGetUniqueFormat(NVCVImageBatchHandle handle,
                                                 NVCVImageFormat* format) {
  return answer(format, [&] { return unique_format(OpenImages(handle).items()); });
}

NVCVStatus nvcvTensorBatchCalcRequirements(int32_t capacity,
                                           NVCVTensorBatchRequirements* requirements) {
  return calculate(capacity, tensor_entry_bytes, requirements);
}
NVCVStatus nvcvTensorBatchConstruct(const NVCVTensorBatchRequirements* requirements,
                                    NVCVAllocatorHandle allocator, NVCVTensorBatchHandle* handle) {
  return construct<TensorBatchObject>(requirements, allocator, handle);
}

NVCVStatus nvcvTensorBatchPushTensors(NVCVTensorBatchHandle handle, const NVCVTensorHandle* tensors,
                                      int32_t count) {
  return protect([&] {
    auto more = references<TensorObject>(tensors, count);
    OpenTensors batch(handle);
    check_alike(batch.items(), more);
    batch.push(more);
  });
}
NVCVStatus nvcvTensorBatchSetTensors(NVCVTensorBatchHandle handle, int32_t first,
                                     const NVCVTensorHandle* tensors, int32_t count) {
  return protect([&] {
    auto others = references<TensorObject>(tensors, count);
    OpenTensors batch(handle);
    check_alike(batch.items(), others);
    batch.swap(first, others);
  });
}
NVCVStatus nvcvTensorBatchPopTensors(NVCVTensorBatchHandle handle, int32_t count) {
  return protect([&] { OpenTensors(handle).pop(count); });
}
NVCVStatus nvcvTensorBatchClear(NVCVTensorBatchHandle handle) {
  return protect([&] {
    OpenTensors batch(handle);
    batch.pop(std::ssize(batch.items()));
  });
}
NVCVStatus nvcvTensorBatchGetTensors(NVCVTensorBatchHandle handle, int32_t first,
                                     NVCVTensorHandle* tensors, int32_t count) {
  return protect([&] { OpenTensors(handle).lend(first, tensors, count); });
}

NVCVStatus nvcvTensorBatchExportData(NVCVTensorBatchHandle handle, CUstream stream,
                                     NVCVTensorBatchData* data) {
  return answer(data, [&] {
    OpenTensors batch(handle);
    const NVCVTensorData all = common(batch.items());
    std::vector<NVCVTensorBatchElementStrided> entries;
    for (const auto& tensor : batch.items()) {
      tensor->backing->expose();
      NVCVTensorBatchElementStrided& entry = entries.emplace_back();
      entry.data = tensor->data.buffer.strided.basePtr;
      std::ranges::copy(tensor->data.shape, entry.shape);
      std::ranges::copy(tensor->data.buffer.strided.strides, entry.stride);
    }
    void* list = entries.empty()
                     ? nullptr
                     : batch.upload(entries.data(), std::ssize(entries) * tensor_entry_bytes,
                                    tensor_entry_bytes, batch.items()[0]->native, stream);
    return NVCVTensorBatchData{
        all.dtype,      all.layout,
        all.rank,       static_cast<int32_t>(entries.size()),
        all.bufferType, {{static_cast<NVCVTensorBatchElementStrided*>(list)}}};
  });
}

NVCVStatus nvcvTensorBatchGetNumTensors(NVCVTensorBatchHandle handle, int32_t* count) {
  return answer(count, [&] { return OpenTensors(handle).items().size(); });
}
NVCVStatus nvcvTensorBatchGetCapacity(NVCVTensorBatchHandle handle, int32_t* capacity) {
  return answer(capacity, [&] { return OpenTensors(handle)->capacity; });
}
NVCVStatus nvcvTensorBatchGetDType(NVCVTensorBatchHandle handle, NVCVDataType* dtype) {
  return answer(dtype, [&] { return common(OpenTensors(handle).items()).dtype; });
}
NVCVStatus nvcvTensorBatchGetLayout(NVCVTensorBatchHandle handle, NVCVTensorLayout* layout) {
  return answer(layout, [&] { return common(OpenTensors(handle).items()).layout; });
}
NVCVStatus nvcvTensorBatchGetRank(NVCVTensorBatchHandle handle, int32_t* rank) {
  return answer(rank, [&] { return common(OpenTensors(handle).items()).rank; });
}
NVCVStatus nvcvTensorBatchGetType(NVCVTensorBatchHandle handle, NVCVTensorBufferType* type) {
  return answer(type, [&] { return common(OpenTensors(handle).items()).bufferType; });
}
NVCVStatus nvcvTensorBatchGetAllocator(NVCVTensorBatchHandle handle,
                                       NVCVAllocatorHandle* allocator) {
  return answer(allocator, [&] { return OpenTensors(handle)->allocator.lend(); });
}
