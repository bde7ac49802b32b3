// Tensors: their layouts, requirements, construction and views.

#include <numeric>
#include <pixloom/nvcv.hpp>

#include "nvcv/objects.hpp"

namespace pixloom::compat {
namespace {

constexpr auto rank_limit = NVCV_TENSOR_MAX_RANK;

std::string_view labels_of(const NVCVTensorLayout& layout) {
  require(layout.rank >= 0 && layout.rank <= rank_limit, "the layout has the rank ", layout.rank);
  return {layout.data, static_cast<std::size_t>(layout.rank)};
}

NVCVTensorLayout layout_of(std::string_view labels) {
  require(labels.size() <= rank_limit, "the layout has ", labels.size(), " labels but at most ",
          rank_limit, " are allowed");
  NVCVTensorLayout layout{{}, static_cast<int32_t>(labels.size())};
  labels.copy(layout.data, labels.size());
  return layout;
}

Dims checked_shape(int32_t rank, const int64_t* extents, const NVCVTensorLayout& layout,
                   int64_t least) {
  require(rank >= 1 && rank <= rank_limit, "the rank is ", rank, " but must be 1 to ", rank_limit);
  Dims shape(&given(extents), extents + rank);
  const std::string_view labels = labels_of(layout);
  require(labels.empty() || layout.rank == rank, "the layout ", labels, " does not fit the shape ",
          shape);
  require(std::ranges::min(shape) >= least, "the shape ", shape, " has an extent below ", least);
  return shape;
}

Dims strides_of(const NVCVTensorData& data) {
  return {data.buffer.strided.strides, data.buffer.strided.strides + data.rank};
}

int64_t count_of(const Dims& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, product);
}

NVCVTensorData describe(NVCVDataType dtype, const NVCVTensorLayout& layout, const Dims& shape,
                        const Dims& strides, NVCVTensorBufferType type, void* first) {
  NVCVTensorData data{
      dtype, layout_of(labels_of(layout)), static_cast<int32_t>(shape.size()), {}, type, {}};
  std::ranges::copy(shape, data.shape);
  std::ranges::copy(strides, data.buffer.strided.strides);
  data.buffer.strided.basePtr = static_cast<NVCVByte*>(first);
  return data;
}

// Refuses strides that cannot be meant for the shape. Any order and sign will do, and 0 repeats.
void check_strides(const Dims& shape, const Dims& strides, std::string_view labels,
                   int64_t element) {
  std::vector<std::pair<int64_t, int64_t>> axes;
  for (std::size_t i = 0; i < shape.size(); ++i) {
    if (shape[i] > 1 && strides[i] != 0)
      axes.emplace_back(std::abs(product(strides[i], 1)), shape[i]);
  }
  std::ranges::sort(axes);
  int64_t span = element;
  bool overlap = false;
  for (const auto& [stride, extent] : axes) {
    overlap = overlap || stride < span;
    span += product(stride, extent - 1);
  }
  // With one channel, NCHW's strides under an NHWC shape need not overlap, but they leave the
  // buffer.
  const bool planar = labels == "NHWC" && shape[3] == 1 && shape[2] > 1 && strides[3] == element &&
                      strides[2] >= product(shape[2], element) &&
                      strides[1] == product(shape[1], strides[2]) && strides[0] == strides[1];
  require(!overlap && !planar, "the strides ", strides, " do not describe the shape ", labels,
          shape, planar ? "; they are those of NCHW" : "; its elements would overlap");
}

// The bytes from the first element on that strides of one sign reach.
int64_t reach(const Dims& shape, const Dims& strides, int sign) {
  int64_t bytes = 0;
  for (std::size_t i = 0; i < shape.size(); ++i)
    bytes += std::max<int64_t>(sign * product(strides[i], shape[i] - 1), 0);
  return bytes;
}

// The tensor as Pixloom describes it; empty if it has too many dimensions for that.
std::optional<Foreign> foreign_of(const NVCVTensorData& data, Element element) {
  Foreign what{.shape = Dims(data.shape, data.shape + data.rank),
               .strides = strides_of(data),
               .dtype = element.dtype,
               .layout = std::string(labels_of(data.layout))};
  std::string& labels = what.layout;
  if (element.lanes > 1) {
    if (labels.ends_with('C') && what.shape.back() == 1) {
      labels.pop_back();
      what.shape.pop_back();
      what.strides.pop_back();
    }
    what.shape.push_back(element.lanes);
    what.strides.push_back(size_of(element.dtype));
    labels += labels.find('C') == std::string::npos ? 'C' : 'E';
  }
  const auto is_label = [&](char c) {
    return c >= 'A' && c <= 'Z' && std::ranges::count(labels, c) == 1;
  };
  if (labels.size() != what.shape.size() || !std::ranges::all_of(labels, is_label)) labels.clear();
  if (what.shape.size() > max_rank) return std::nullopt;
  return what;
}

// Completes an object that has its `backing`. A view passes the tensor that it is `cut_from`, so
// that both know of the same pending work.
NVCVTensorHandle finish(const std::shared_ptr<TensorObject>& tensor, const NVCVTensorData& data,
                        const Tensor& cut_from = {}) {
  tensor->data = data;
  tensor->element = element_of(data.dtype);
  std::optional<Foreign> what = foreign_of(data, tensor->element);
  NVCVByte* first = data.buffer.strided.basePtr;
  if (!what) {
    tensor->problem = text("it has more than ", max_rank, " dimensions");
    tensor->native =
        cut_from ? cut_from : tensor->backing->view(first, {.shape = {first == nullptr ? 0 : 1}});
  } else if (!cut_from) {
    tensor->native = tensor->backing->view(first, std::move(*what));
  } else if (cut_from.dtype() == what->dtype && cut_from.size() == count_of(what->shape)) {
    tensor->native = cut_from.reshape(what->shape, what->layout);
  } else {
    what->owner = std::make_shared<Tensor>(cut_from);
    tensor->native = wrap(first, std::move(*what));
  }
  if (data.bufferType == NVCV_TENSOR_BUFFER_STRIDED_CUDA) {
    tensor->old_data = data;
    if (what) tensor->problem = check_cuda_claim(tensor->native);
  }
  return static_cast<NVCVTensorHandle>(publish(tensor));
}

NVCVTensorRequirements requirements_of(const Dims& shape, NVCVDataType dtype,
                                       const NVCVTensorLayout& layout, int32_t base, int32_t row) {
  const Element element = element_of(dtype);
  const Alignments alignments = alignments_of(base, row, dtype);
  const auto rank = static_cast<int32_t>(shape.size());
  NVCVTensorRequirements needs{dtype, layout_of(labels_of(layout)), rank, {}, {}, alignments.base,
                               {}};
  const int outside_row = rank - (labels_of(layout).ends_with("WC") ? 3 : 2);
  int64_t bytes = element.lanes * size_of(element.dtype);
  for (int i = rank - 1; i >= 0; --i) {
    needs.shape[i] = shape[i];
    needs.strides[i] = i == outside_row ? round_up(bytes, alignments.row) : bytes;
    bytes = product(needs.strides[i], shape[i]);
  }
  add_buffer(needs.mem.cudaMem, bytes, alignments.base);
  return needs;
}

// Strides for the same elements in another shape. A run of evenly spaced dimensions may be cut
// anew.
Dims reshaped_strides(const NVCVTensorData& old, const Dims& shape) {
  const Dims old_shape(old.shape, old.shape + old.rank);
  const Dims old_strides = strides_of(old);
  require(count_of(shape) == count_of(old_shape), "the shape ", shape,
          " does not hold the elements of ", old_shape);
  std::vector<std::pair<int64_t, int64_t>> runs;  // count and stride, the innermost last
  for (std::size_t i = 0; i < old_shape.size(); ++i) {
    if (old_shape[i] == 1) continue;
    const bool continues =
        !runs.empty() && runs.back().second == product(old_strides[i], old_shape[i]);
    if (!continues) runs.emplace_back(1, 0);
    runs.back() = {runs.back().first * old_shape[i], old_strides[i]};
  }
  Dims strides(shape.size());
  int64_t left = 1;
  int64_t stride = nvcv::DataType(old.dtype).strideBytes();
  for (auto i = std::ssize(shape) - 1; i >= 0; --i) {
    if (left == 1 && shape[i] > 1) {
      std::tie(left, stride) = runs.back();
      runs.pop_back();
    }
    require(left % shape[i] == 0, "the shape ", old_shape, " with strides ", old_strides,
            " has no view of shape ", shape);
    strides[i] = stride;
    stride *= shape[i];
    left /= shape[i];
  }
  return strides;
}

// The type of one channel, for a format that a tensor can hold.
nvcv::DataType channel_type(nvcv::ImageFormat format, NVCVStatus if_exotic) {
  require(format != nvcv::FMT_NONE, "the format is NONE");
  if (format.memLayout() != nvcv::MemLayout::PL ||
      format.chromaSubsampling() != nvcv::ChromaSubsampling::NONE) {
    fail(if_exotic, "a tensor cannot hold ", format, ", which is block-linear or subsampled");
  }
  const nvcv::DataType type = format.planeDataType(0).channelType(0);
  const int planes = format.numPlanes();
  bool alike =
      planes > 1 || format.planePixelStrideBytes(0) == format.numChannels() * type.strideBytes();
  for (int p = 0; planes > 1 && p < planes; ++p) alike = alike && format.planeDataType(p) == type;
  require(alike, "a tensor cannot hold ", format,
          ": it needs channels of one type, in one plane or in one each");
  return type;
}

}  // namespace

Tensor native_of(NVCVTensorHandle handle) {
  Tensor native;
  nvcv::detail::CheckThrow(protect([&] {
    const auto tensor = find<TensorObject>(handle);
    require(tensor->problem.empty(), "Pixloom cannot use the tensor: ", tensor->problem);
    require(tensor->element.exact, "Pixloom has no dtype for ", nvcv::DataType(tensor->data.dtype));
    native = tensor->native;
  }));
  return native;
}

NVCVTensorHandle handle_of(const Tensor& tensor) {
  NVCVTensorHandle handle = nullptr;
  nvcv::detail::CheckThrow(protect([&] {
    require(tensor.rank() > 0, "an nvcv::Tensor needs at least one dimension");
    const auto object = std::make_shared<TensorObject>();
    object->backing = std::make_shared<Backing>(tensor);
    const auto type = tensor.device().is_cuda() ? NVCV_TENSOR_BUFFER_STRIDED_CUDA
                                                : NVCV_TENSOR_BUFFER_STRIDED_HOST;
    handle = finish(object,
                    describe(data_type_of(tensor.dtype()), layout_of(tensor.layout()),
                             tensor.shape(), tensor.strides(), type, tensor.address()),
                    tensor);
    object->native = tensor;  // with its colour tag
  }));
  return handle;
}

}  // namespace pixloom::compat

using namespace pixloom::compat;
using pixloom::Dims;

NVCVStatus nvcvTensorLayoutMake(const char* labels, NVCVTensorLayout* layout) {
  return answer(layout, [&] { return layout_of(labels != nullptr ? labels : ""); });
}
NVCVStatus nvcvTensorLayoutMakeRange(const char* begin, const char* end, NVCVTensorLayout* layout) {
  return answer(layout, [&] {
    require(begin != nullptr && end != nullptr && begin <= end, "the range of labels is not valid");
    return layout_of({begin, end});
  });
}
NVCVStatus nvcvTensorLayoutMakeSubRange(NVCVTensorLayout whole, int32_t begin, int32_t end,
                                        NVCVTensorLayout* layout) {
  return answer(layout, [&] {
    const std::string_view labels = labels_of(whole);
    const auto place = [&](int32_t at) {
      return std::clamp(at < 0 ? at + whole.rank : at, 0, whole.rank);
    };
    return layout_of(labels.substr(place(begin), std::max(place(end) - place(begin), 0)));
  });
}
NVCVStatus nvcvTensorLayoutMakeFirst(NVCVTensorLayout whole, int32_t count,
                                     NVCVTensorLayout* layout) {
  return nvcvTensorLayoutMakeSubRange(whole, std::min(count, 0), count < 0 ? whole.rank : count,
                                      layout);
}
NVCVStatus nvcvTensorLayoutMakeLast(NVCVTensorLayout whole, int32_t count,
                                    NVCVTensorLayout* layout) {
  return nvcvTensorLayoutMakeFirst(whole, -std::max(count, -rank_limit), layout);
}
NVCVStatus nvcvTensorShapePermute(NVCVTensorLayout source_layout, const int64_t* source,
                                  NVCVTensorLayout target_layout, int64_t* target) {
  return protect([&] {
    const std::string_view from = labels_of(source_layout);
    const Dims extents(&given(source), source + from.size());
    std::ranges::transform(labels_of(target_layout), &given(target), [&](char label) {
      return from.find(label) < from.size() ? extents[from.find(label)] : 1;
    });
  });
}

NVCVStatus nvcvTensorCalcRequirements(int32_t rank, const int64_t* shape, NVCVDataType dtype,
                                      NVCVTensorLayout layout, int32_t base_alignment,
                                      int32_t row_alignment, NVCVTensorRequirements* requirements) {
  return answer(requirements, [&] {
    return requirements_of(checked_shape(rank, shape, layout, 0), dtype, layout, base_alignment,
                           row_alignment);
  });
}

NVCVStatus nvcvTensorCalcRequirementsForImages(int32_t count, int32_t width, int32_t height,
                                               NVCVImageFormat format, int32_t base_alignment,
                                               int32_t row_alignment,
                                               NVCVTensorRequirements* requirements) {
  return answer(requirements, [&] {
    const nvcv::ImageFormat pixels(format);
    const nvcv::DataType type = channel_type(pixels, NVCV_ERROR_NOT_IMPLEMENTED);
    const bool planar = pixels.numPlanes() > 1;
    const NVCVTensorLayout layout = planar ? NVCV_TENSOR_NCHW : NVCV_TENSOR_NHWC;
    Dims shape{count, height, width};
    shape.insert(planar ? shape.begin() + 1 : shape.end(), pixels.numChannels());
    return requirements_of(checked_shape(4, shape.data(), layout, 0), type, layout, base_alignment,
                           row_alignment);
  });
}

NVCVStatus nvcvTensorConstruct(const NVCVTensorRequirements* requirements,
                               NVCVAllocatorHandle allocator, NVCVTensorHandle* handle) {
  return answer(handle, [&] {
    const NVCVTensorRequirements& needs = given(requirements);
    const Dims shape = checked_shape(needs.rank, needs.shape, needs.layout, 0);
    const Dims strides(needs.strides, needs.strides + needs.rank);
    const Element element = element_of(needs.dtype);
    int64_t span = 0;
    if (count_of(shape) > 0) {
      const int bytes = element.lanes * size_of(element.dtype);
      check_strides(shape, strides, {}, bytes);
      require(reach(shape, strides, -1) == 0, "the strides ", strides,
              " of a new tensor are negative");
      span = std::max(reach(shape, strides, 1) + bytes, product(strides[0], shape[0]));
    }
    const auto tensor = std::make_shared<TensorObject>();
    tensor->allocator = allocator_of(allocator);
    const NVCVResourceType home = tensor->allocator->home;
    tensor->backing =
        std::make_shared<Backing>(tensor->allocator.shared(), home,
                                  block_size(needs.mem, span, needs.alignBytes), needs.alignBytes);
    const auto type = home == NVCV_RESOURCE_MEM_CUDA ? NVCV_TENSOR_BUFFER_STRIDED_CUDA
                                                     : NVCV_TENSOR_BUFFER_STRIDED_HOST;
    return finish(
        tensor, describe(needs.dtype, needs.layout, shape, strides, type, tensor->backing->data()));
  });
}

NVCVStatus nvcvTensorWrapDataConstruct(const NVCVTensorData* data,
                                       NVCVTensorDataCleanupFunc cleanup, void* ctx,
                                       NVCVTensorHandle* handle) {
  return answer(handle, [&] {
    const NVCVTensorBufferType type = given(data).bufferType;
    require(type == NVCV_TENSOR_BUFFER_STRIDED_CUDA || type == NVCV_TENSOR_BUFFER_STRIDED_HOST,
            "the buffer type ", static_cast<int>(type), " cannot be wrapped");
    require(data->buffer.strided.basePtr != nullptr, "basePtr is null");
    const Dims shape = checked_shape(data->rank, data->shape, data->layout, 1);
    const Dims strides = strides_of(*data);
    const Element element = element_of(data->dtype);
    check_strides(shape, strides, labels_of(data->layout), element.lanes * size_of(element.dtype));
    const auto tensor = std::make_shared<TensorObject>();
    tensor->backing = std::make_shared<Backing>();
    const NVCVTensorData own =
        describe(data->dtype, data->layout, shape, strides, type, data->buffer.strided.basePtr);
    std::function<void()> last;  // made now, since nothing may fail once there is a handle
    if (cleanup != nullptr) last = [cleanup, ctx, own] { cleanup(ctx, &own); };
    NVCVTensorHandle made = finish(tensor, own);
    tensor->backing->then(std::move(last));
    return made;
  });
}

NVCVStatus nvcvTensorWrapImageConstruct(NVCVImageHandle image, NVCVTensorHandle* handle) {
  return answer(handle, [&] {
    const auto tensor = std::make_shared<TensorObject>();
    tensor->image = Ref<ImageObject>(image);
    const ImageObject& source = *tensor->image;
    const nvcv::DataType dtype =
        channel_type(nvcv::ImageFormat(source.data.format), NVCV_ERROR_INVALID_ARGUMENT);
    require(static_cast<bool>(source.whole),
            "a tensor needs planes of one size and row stride, evenly spaced upward");
    const NVCVImageBufferStrided& buffer = source.data.buffer.strided;
    const auto [width, height, row, first] = buffer.planes[0];
    const int64_t channels = nvcv::ImageFormat(source.data.format).numChannels();
    const int64_t element = dtype.strideBytes();
    const int64_t plane =
        buffer.numPlanes > 1 ? buffer.planes[1].basePtr - first : int64_t{row} * height;
    const bool interleaved = buffer.numPlanes == 1 && channels > 1;
    const auto type =
        source.old_data ? NVCV_TENSOR_BUFFER_STRIDED_CUDA : NVCV_TENSOR_BUFFER_STRIDED_HOST;
    tensor->backing = source.backing;
    return finish(tensor,
                  interleaved ? describe(dtype, NVCV_TENSOR_NHWC, {1, height, width, channels},
                                         {plane, row, channels * element, element}, type, first)
                              : describe(dtype, NVCV_TENSOR_NCHW, {1, channels, height, width},
                                         {channels * plane, plane, row, element}, type, first),
                  source.whole);
  });
}

NVCVStatus nvcvTensorReshape(NVCVTensorHandle handle, int32_t rank, const int64_t* shape,
                             NVCVTensorLayout layout, NVCVTensorHandle* view) {
  return answer(view, [&] {
    const auto tensor = std::make_shared<TensorObject>();
    tensor->parent = Ref<TensorObject>(handle);
    const NVCVTensorData& old = tensor->parent->data;
    const Dims extents = checked_shape(rank, shape, layout, 1);
    tensor->backing = tensor->parent->backing;
    return finish(tensor,
                  describe(old.dtype, layout, extents, reshaped_strides(old, extents),
                           old.bufferType, old.buffer.strided.basePtr),
                  tensor->parent->native);
  });
}

NVCVStatus nvcvTensorGetShape(NVCVTensorHandle handle, int32_t* rank, int64_t* shape) {
  return answer(rank, [&] {
    const auto tensor = find<TensorObject>(handle);
    const NVCVTensorData& data = tensor->data;
    require(shape == nullptr || *rank >= 0, "the length ", *rank, " of shape is negative");
    for (int i = 0; shape != nullptr && i < *rank; ++i) {
      const int from = i + data.rank - *rank;
      shape[i] = from < 0 ? 1 : data.shape[from];
    }
    return data.rank;
  });
}
NVCVStatus nvcvTensorGetLayout(NVCVTensorHandle handle, NVCVTensorLayout* layout) {
  return answer(layout, [&] { return find<TensorObject>(handle)->data.layout; });
}
NVCVStatus nvcvTensorGetDataType(NVCVTensorHandle handle, NVCVDataType* dtype) {
  return answer(dtype, [&] { return find<TensorObject>(handle)->data.dtype; });
}
NVCVStatus nvcvTensorGetAllocator(NVCVTensorHandle handle, NVCVAllocatorHandle* allocator) {
  return answer(allocator, [&] { return find<TensorObject>(handle)->allocator.lend(); });
}
NVCVStatus nvcvTensorExportData(NVCVTensorHandle handle, NVCVTensorData* data) {
  return answer(data, [&] {
    const auto tensor = find<TensorObject>(handle);
    tensor->backing->expose();
    return tensor->data;
  });
}
NVCVStatus nvcv::detail::nvcvDetailTensorExportPointer(NVCVTensorHandle handle,
                                                       const TensorDataStridedCuda** data) {
  return answer(data, [&] {
    const auto tensor = find<TensorObject>(handle);
    tensor->backing->expose();
    return tensor->old_data ? &*tensor->old_data : nullptr;
  });
}
