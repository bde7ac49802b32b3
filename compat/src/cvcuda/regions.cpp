// Label.

#include <cvcuda/OpLabel.h>

#include <pixloom/regions.hpp>

#include "cvcuda/call.hpp"

using namespace pixloom;
using namespace pixloom::compat;

namespace {

// The tensors of one submission, in the shapes that Pixloom takes.
class Arguments {
 public:
  explicit Arguments(Call& call) : call_(call) {}

  // Empty for a null handle.
  Tensor any(NVCVTensorHandle handle, const char* name) {
    return handle == nullptr ? Tensor() : call_.parameter(handle, name);
  }

  // As NHW or NDHW.
  Tensor samples(NVCVTensorHandle handle, const char* name, const std::string& axes) {
    const Tensor tensor = call_.parameter(handle, name);
    const std::string& layout = tensor.layout();
    const std::string labels = layout.substr(layout.starts_with('N') ? 1 : 0);
    require((labels == axes || labels == axes + "C") && tensor.channels() == 1, name, " is ",
            tensor.shape(), " ", layout, " but for this connectivity must be [N]", axes,
            "[C] with one channel");
    Dims shape(tensor.shape().begin(), tensor.shape().end() - (labels == axes ? 0 : 1));
    if (labels == layout) shape.insert(shape.begin(), 1);
    return tensor.with_color({}).reshape(shape, "N" + axes);
  }

  // As (N).
  Tensor each(NVCVTensorHandle handle, const char* name, std::int64_t count) {
    const Tensor tensor = any(handle, name);
    if (!tensor) return {};
    require(tensor.size() == count, name, " has the shape ", tensor.shape(),
            " but must hold one value for each of ", count, " samples");
    return tensor.reshape({count}, "N");
  }

 private:
  Call& call_;
};

Tensor of_32_bits(const Tensor& tensor, const char* name) {
  if (tensor) {
    require(tensor.dtype() == DType::int32 || tensor.dtype() == DType::uint32, name, " is ",
            tensor.dtype(), " but must be S32 or U32");
  }
  return tensor;
}

void needs(const void* handle, const char* name, const void* other, const char* other_name) {
  require(handle == nullptr || other != nullptr, name, " needs ", other_name, ", which is empty");
}

}  // namespace

NVCVStatus cvcudaLabelCreate(NVCVOperatorHandle* handle) { return create(handle, "Label"); }

CVCUDA_SUBMIT(LabelSubmit, NVCVTensorHandle in, NVCVTensorHandle out, NVCVTensorHandle bgLabel,
              NVCVTensorHandle minThresh, NVCVTensorHandle maxThresh, NVCVTensorHandle minSize,
              NVCVTensorHandle count, NVCVTensorHandle stats, NVCVTensorHandle mask,
              NVCVConnectivityType connectivity, NVCVLabelType assignLabels,
              NVCVLabelMaskType maskType) {
  return submit("Label", handle, stream, [&](Call& call) {
    require(static_cast<unsigned>(connectivity) <= NVCV_CONNECTIVITY_8_2D, "the connectivity ",
            static_cast<int>(connectivity), " is not 4_2D, 8_2D or 6_3D");
    require(static_cast<unsigned>(assignLabels) <= NVCV_LABEL_SEQUENTIAL,
            static_cast<int>(assignLabels), " is not a label type");
    require(mask == nullptr || maskType == NVCV_REMOVE_ISLANDS_OUTSIDE_MASK_ONLY,
            static_cast<int>(maskType), " is not a mask type");
    const bool sequential = assignLabels == NVCV_LABEL_SEQUENTIAL;
    require(!sequential || stats != nullptr, "SEQUENTIAL needs stats, which is empty");
    needs(stats, "stats", count, "count");
    needs(minSize, "minSize", bgLabel, "bgLabel");
    needs(minSize, "minSize", stats, "stats");
    needs(mask, "mask", minSize, "minSize");

    Arguments given(call);
    const bool is_volume = connectivity == NVCV_CONNECTIVITY_6_3D;
    const std::string axes = is_volume ? "DHW" : "HW";
    Tensor input = given.samples(in, "in", axes);
    const Tensor labels = of_32_bits(given.samples(out, "out", axes), "out");
    const std::int64_t samples = input.shape()[0];
    const auto values = [&](NVCVTensorHandle values, const char* name) {
      const Tensor tensor = given.each(values, name, samples);
      if (tensor) {
        require(tensor.dtype() == input.dtype(), name, " is ", tensor.dtype(), " but in is ",
                input.dtype());
      }
      return Numbers(tensor);
    };
    const Numbers background = values(bgLabel, "bgLabel");
    ConnectedComponents how{
        .connectivity = is_volume                                ? 6
                        : connectivity == NVCV_CONNECTIVITY_4_2D ? 4
                                                                 : 8,
        .by_value = true,
        .background = background,
        .low = values(minThresh, "minThresh"),
        .high = values(maxThresh, "maxThresh"),
        .min_area = of_32_bits(given.each(minSize, "minSize", samples), "minSize"),
        .keep = mask != nullptr ? Images(given.samples(mask, "mask", axes)) : Images(),
        .sequential = sequential,
        .background_label = background ? background : Numbers(-1),
        .count_removed = true};

    const Tensor counts = of_32_bits(given.each(count, "count", samples), "count");
    const Tensor table = of_32_bits(given.any(stats, "stats"), "stats");
    const std::int64_t columns = is_volume ? 9 : 7;
    Tensor whole_table;
    if (table) {
      const Dims& shape = table.shape();
      require(shape.size() == 3 && shape[0] == samples &&
                  (shape[2] == columns || (shape[2] == columns - 1 && mask == nullptr)),
              "stats has the shape ", shape, " but must be (", samples, ", M, ", columns, ")");
      how.max_count = shape[1];
      if (shape[2] == columns) {
        whole_table = table;
      } else {
        whole_table = Tensor::empty({samples, shape[1], columns}, table.dtype(),
                                    {.device = table.device(), .stream = stream});
      }
    }
    if (input.address() == labels.address()) input = input.clone(stream);
    connected_components(
        input, how,
        {.out = std::vector{labels, counts, how.max_count > 0 ? whole_table : Tensor()},
         .stream = stream});
    if (table && table.shape()[2] < columns) {
      copy(whole_table.slice(2, 0, columns - 1), table, stream);
    }
  });
}
