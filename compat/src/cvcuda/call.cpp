#include "cvcuda/call.hpp"

#include <cvcuda/Version.h>

#include <cmath>
#include <numeric>
#include <unordered_map>

namespace pixloom::compat {
namespace {

struct OperatorObject : Object {
  static constexpr Kind kind = Kind::op;

  std::string_view name;
  std::int64_t max_batch = 0;
  std::any settings;
};

std::shared_ptr<OperatorObject> find_operator(NVCVOperatorHandle handle, const char* name) {
  auto op = find<OperatorObject>(handle);
  if (op->name != name) fail(NVCV_ERROR_NOT_COMPATIBLE, "the handle is that of ", op->name);
  return op;
}

void add_size(Pictures& all, nvcv::Size2D size, std::int64_t count) {
  const bool same = all.same_size() && all.size() == size;
  if (all.same_size() && !same) all.sizes.resize(all.count, all.size());
  if (!same) all.sizes.insert(all.sizes.end(), all.count == 0 ? 1 : count, size);
  all.count += count;
}

// Returns the tensor as NHWC or NCHW.
Tensor add_tensor(Pictures& all, const TensorObject& object, const char* name) {
  require(object.problem.empty(), name, " cannot be used: ", object.problem);
  const Tensor& native = object.native;
  const nvcv::TensorLayout given(object.data.layout);
  const std::string_view labels =
      std::string_view(native.layout()).substr(given[0] == 'N' && !native.layout().empty() ? 1 : 0);
  require(given.endsWith(nvcv::TENSOR_HW) || given.endsWith(nvcv::TENSOR_HWC), name, " is ",
          object.shape(), " but must be NHWC or HWC");
  require(labels == "HWC" || labels == "CHW" || labels == "HW", name, " is ", object.shape(),
          " of ", nvcv::DataType(object.data.dtype), ", which is not one image or a batch of them");
  require(native.width() <= max_side && native.height() <= max_side, name, " is ", object.shape(),
          " but no side may exceed ", max_side);
  require(all.count == 0 || native.channels() == all.channels, "the tensors of ", name,
          " differ in their channels");
  all.type = nvcv::DataType(object.data.dtype).channelType(0);
  all.element = object.element;
  all.channels = native.channels();
  all.planar = labels == "CHW";
  all.has_channels = labels != "HW";
  all.pinned = all.pinned || native.memory() == Memory::pinned;
  Dims shape{given[0] == 'N' ? native.shape()[0] : 1, native.height(), native.width()};
  shape.insert(all.planar ? shape.begin() + 1 : shape.end(), all.channels);
  if (shape[0] > 0)
    add_size(all, {static_cast<int32_t>(native.width()), static_cast<int32_t>(native.height())},
             shape[0]);
  return native.with_color({}).reshape(shape, all.planar ? "NCHW" : "NHWC");
}

Pictures read(const TensorObject& tensor, const char* name) {
  Pictures all;
  all.images = add_tensor(all, tensor, name);
  return all;
}

Pictures read(const TensorBatchObject& batch, const char* name) {
  Pictures all;
  std::vector<Images::Item> items;
  for (const auto& object : batch.items) {
    const Tensor tensor = add_tensor(all, *object, name);
    for (std::int64_t i = 0; i < tensor.shape()[0]; ++i) items.emplace_back(tensor[i]);
  }
  all.images = std::move(items);
  return all;
}

Pictures read(const ImageBatchObject& batch, const char* name) {
  Pictures all;
  std::vector<Images::Item> items;
  items.reserve(batch.items.size());
  for (const auto& image : batch.items) {
    require(image->problem.empty(), "image ", all.count, " of ", name,
            " cannot be used: ", image->problem);
    const nvcv::ImageFormat format(image->data.format);
    const nvcv::ImageFormat first(batch.items[0]->data.format);
    if (all.count == 0) {
      all.type = format.planeDataType(0).channelType(0);
      all.element = element_of(all.type);
      all.channels = format.numChannels();
      all.planar = format.numPlanes() > 1;
    } else if (format != first) {
      require(format.planeDataType(0) == first.planeDataType(0) &&
                  format.numPlanes() == first.numPlanes(),
              "image ", all.count, " of ", name, " is ", format, " but image 0 is ", first);
    }
    add_size(all, image->size(), 1);
    all.pinned =
        all.pinned || (image->whole ? image->whole : image->planes[0]).memory() == Memory::pinned;
    if (image->whole) {
      items.emplace_back(image->whole);
    } else {
      items.emplace_back(Image(all.channels == 4 ? Color::rgba : Color::rgb, image->planes));
    }
  }
  all.images = std::move(items);
  return all;
}

template <class T>
std::shared_ptr<const Pictures> pictures_of(Object& base, const char* name) {
  T& object = static_cast<T&>(base);
  const std::scoped_lock lock(object.mutex);
  if (!object.pictures) object.pictures = std::make_shared<const Pictures>(read(object, name));
  return object.pictures;
}

void check(const Pictures& in, const Pictures& out, const Allow& allow) {
  for (const auto& [side, name] : {std::pair(&in, "in"), std::pair(&out, "out")}) {
    require(allow.planar || !side->planar, name, " is planar but must be NHWC or HWC");
    require(allow.no_channels || side->has_channels, name, " has no C but must be NHWC or HWC");
    require(allow.any_type || side->element.exact, name, " is ", side->type,
            ", which is not supported");
  }
  require(allow.other_layout || in.planar == out.planar,
          "one of in and out is planar and the other is not");
  require(allow.other_type || in.type == out.type, "in is ", in.type, " but out is ", out.type);
  require(allow.other_channels || in.channels == out.channels, "in has ", in.channels,
          " channels but out has ", out.channels);
  for (std::size_t i = 0; !allow.other_size && i < std::max(in.sizes.size(), out.sizes.size());
       ++i) {
    require(in.size(i) == out.size(i), "image ", i, " of in is ", in.size(i),
            " but that of out is ", out.size(i));
  }
}

// The addresses of a tensor's first byte and of the one past its last.
std::pair<std::intptr_t, std::intptr_t> bounds(const Tensor& tensor) {
  auto begin = reinterpret_cast<std::intptr_t>(tensor.address());
  std::intptr_t end = begin + size_of(tensor.dtype());
  for (int i = 0; i < tensor.rank(); ++i) {
    const std::int64_t reach = tensor.strides()[i] * (tensor.shape()[i] - 1);
    (reach < 0 ? begin : end) += reach;
  }
  return {begin, end};
}

// Whether the call is in place. Other overlaps between lists are left for Pixloom to refuse.
bool share_memory(const Images& in, const Images& out) {
  if (in.is_list() != out.is_list()) return false;
  return !std::ranges::equal(in.items(), out.items(),
                             [&](const Images::Item& a, const Images::Item& b) {
                               const Tensor* from = std::get_if<Tensor>(&a);
                               const Tensor* to = std::get_if<Tensor>(&b);
                               if (from == nullptr || to == nullptr) return true;
                               if (in.is_list()) return from->address() != to->address();
                               return bounds(*from).second <= bounds(*to).first ||
                                      bounds(*to).second <= bounds(*from).first;
                             });
}

}  // namespace

Numbers Pictures::sides(std::int32_t NVCVSize2D::* side) const {
  if (same_size()) return size().*side;
  std::vector<double> all;
  all.reserve(sizes.size());
  for (const nvcv::Size2D& one : sizes) all.push_back(one.*side);
  return {std::move(all), Dims{count}};
}

Images each(const Images& images, const std::function<Tensor(const Tensor&)>& view) {
  std::vector<Images::Item> items;
  for (const Images::Item& item : images.items()) {
    const Tensor* tensor = std::get_if<Tensor>(&item);
    require(tensor != nullptr, "the planes of an image must be evenly spaced upward");
    items.emplace_back(view(*tensor));
  }
  return images.is_list() ? Images(std::move(items)) : Images(std::get<Tensor>(items[0]));
}

Entry find_named(const void* handle, Kind kind, const char* name) {
  require(handle != nullptr, name, " is empty: its handle is null");
  return look_up(handle, kind);
}

Operand::Operand(Handle handle, const char* name)
    : object_(find_named(handle.value, handle.kind, name).object),
      pictures_(handle.kind == Kind::tensor ? pictures_of<TensorObject>(*object_, name)
                : handle.kind == Kind::image_batch
                    ? pictures_of<ImageBatchObject>(*object_, name)
                    : pictures_of<TensorBatchObject>(*object_, name)) {}

Pipeline Call::laid_out(const Pipeline& steps) const {
  // Planes that lie apart count as interleaved, so a planar input names its layout too.
  return in.planar || out.planar ? steps.to_layout(out.planar ? "CHW" : "HWC") : steps;
}

// One cache serves all operators, since clients often make a new one for each call.
Pipeline Call::cached(std::string key, const std::function<Pipeline()>& build) const {
  constexpr std::size_t limit = 256;
  static auto* const known = new std::unordered_map<std::string, Pipeline>;
  static std::mutex mutex;
  key += static_cast<char>((in.planar ? 1 : 0) + (out.planar ? 2 : 0));
  const std::scoped_lock lock(mutex);
  if (const auto found = known->find(key); found != known->end()) return found->second;
  if (known->size() == limit) known->clear();
  return known->emplace(std::move(key), laid_out(build())).first->second;
}

void Call::execute(const Pipeline& steps, const Images& from, const Images& to) const {
  steps(from, {.out = to, .stream = stream});
}

void Call::run(const Pipeline& steps) const { execute(laid_out(steps), in.images, out.images); }

void Call::copy(const Images& from, const Tensor& to) const {
  // A pass is one launch for a list, and far faster on pixels that change their layout or
  // alignment.
  if (out.channels <= 4) return execute(plan([] { return Pipeline{}; }), from, to);
  for (std::int64_t i = 0; i < std::ssize(from.items()); ++i) {
    const Tensor target = from.is_list() ? to[i] : to;
    pixloom::copy(std::get<Tensor>(from.items()[i]).permute(target.layout()), target, stream);
  }
}

Tensor Call::parameter(NVCVTensorHandle handle, const char* name, std::optional<DType> dtype) {
  const auto& tensor = static_cast<const TensorObject&>(
      *parameters_.emplace_back(find_named(handle, Kind::tensor, name).object));
  require(tensor.problem.empty(), name, " cannot be used: ", tensor.problem);
  const nvcv::DataType found(tensor.data.dtype);
  if (dtype && !(tensor.element.exact && tensor.element.dtype == *dtype)) {
    fail(NVCV_ERROR_INVALID_ARGUMENT, name, " is ", found, " but must be ",
         nvcv::DataType(data_type_of(*dtype)));
  }
  require(tensor.element.exact, name, " is ", found, ", which is not supported");
  if (tensor.native.memory() == Memory::pinned) stream.synchronize();
  return tensor.native;
}

Tensor Call::per_image(NVCVTensorHandle handle, const char* name, DType dtype, const Dims& shape) {
  const Tensor all = parameter(handle, name, dtype);
  const std::int64_t one =
      std::accumulate(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies{});
  require(all.size() % one == 0 && all.size() / one >= in.count, name, " has the shape ",
          all.shape(), " but must hold ", one, " for each of ", in.count, " images");
  Dims whole = shape;
  whole.insert(whole.begin(), all.size() / one);
  return all.reshape(whole, std::string_view("NABDEFGI").substr(0, whole.size()))
      .slice(0, 0, in.count);
}

const Pictures& Call::side(Operand::Handle handle, const char* name) {
  const Pictures& pictures = *sides_.emplace_back(handle, name);
  if (pictures.pinned) stream.synchronize();
  return pictures;
}

Images Call::one_each(Operand::Handle handle, const char* name) {
  const Pictures& all = side(handle, name);
  require(all.count == in.count, name, " has ", all.count, " images but must have ", in.count);
  if (!share_memory(all.images, out.images)) return all.images;
  return each(all.images, [&](const Tensor& tensor) { return tensor.clone(stream); });
}

NVCVStatus create(NVCVOperatorHandle* handle, const char* name, std::int64_t max_batch,
                  std::any settings) {
  return protect(
      [&] {
        NVCVOperatorHandle& result = given(handle);
        require(max_batch >= 0, "the largest batch size ", max_batch, " is negative");
        const auto op = std::make_shared<OperatorObject>();
        op->name = name;
        op->max_batch = max_batch;
        op->settings = std::move(settings);
        result = static_cast<NVCVOperatorHandle>(publish(op));
      },
      name);
}

void check_operator(NVCVOperatorHandle handle, const char* name) { find_operator(handle, name); }

NVCVStatus submit(const char* name, NVCVOperatorHandle handle, cudaStream_t stream,
                  Operand::Handle in, Operand::Handle out, const Allow& allow, Body body) {
  return protect(
      [&] {
        const auto op = find_operator(handle, name);
        const Operand input(in, "in");
        const Operand output(out, "out");
        require(allow.spare_samples ? input->count <= output->count : input->count == output->count,
                "in has ", input->count, " images but out has ", output->count);
        require(in.kind == Kind::tensor || op->max_batch == 0 || input->count <= op->max_batch,
                "in has ", input->count, " images but the operator was made for ", op->max_batch);
        if (input->count == 0) return;
        check(*input, *output, allow);
        // The host will touch this memory, which the client's work on the stream may still use.
        if (input->pinned || output->pinned) Stream(stream).synchronize();
        std::optional<Pictures> copied;
        if (share_memory(input->images, output->images)) {
          copied.emplace(*input).images =
              each(input->images, [&](const Tensor& tensor) { return tensor.clone(stream); });
        }
        Call call(copied ? *copied : *input, *output, stream, op->settings);
        body(call);
      },
      name);
}

NVCVStatus submit(const char* name, NVCVOperatorHandle handle, cudaStream_t stream, Body body) {
  return protect(
      [&] {
        const auto op = find_operator(handle, name);
        const Pictures none;
        Call call(none, none, stream, op->settings);
        body(call);
      },
      name);
}

Numbers changed_on_host(const Numbers& numbers, const std::function<double(double)>& change) {
  if (numbers.tensor()) return numbers;
  std::vector<double> values = numbers.values();
  std::ranges::transform(values, values.begin(), change);
  return {std::move(values), numbers.shape()};
}

Border border_of(NVCVBorderType border) {
  constexpr Border by_value[] = {Border::constant, Border::replicate, Border::reflect, Border::wrap,
                                 Border::reflect101};
  require(static_cast<unsigned>(border) < std::size(by_value), static_cast<int>(border),
          " is not a border type");
  return by_value[border];
}

PerChannel fill_of(float4 value, const Pictures& images) {
  std::vector<double> fill{value.x, value.y, value.z, value.w};
  fill.resize(std::min<std::int64_t>(images.channels, 4));
  if (images.type.dataKind() != nvcv::DataKind::FLOAT) {
    for (double& one : fill) one = std::trunc(one);
  }
  return fill;
}

}  // namespace pixloom::compat

uint32_t cvcudaGetVersion() { return CVCUDA_VERSION; }

void nvcvOperatorDestroy(NVCVOperatorHandle handle) {
  pixloom::compat::let_go(handle, pixloom::compat::Kind::op);
}
