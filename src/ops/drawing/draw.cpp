// `draw`: checks a call, finds memory for its results, and brings its drawings to the device.

#include <algorithm>

#include "core/check.hpp"
#include "core/claims.hpp"
#include "core/color.hpp"
#include "ops/analysis.hpp"
#include "ops/drawing/content.hpp"
#include "ops/drawing/jobs.hpp"

namespace pixloom::ops::drawing {
namespace {

using core::require;
using std::int64_t;

constexpr const char* op = "draw";

std::vector<Tensor> tensors_of(const Images& images) {
  std::vector<Tensor> tensors;
  tensors.reserve(images.items().size());
  for (const Images::Item& item : images.items()) {
    require(item.index() == 0, op, ": out must be tensors, not an Image");
    require(static_cast<bool>(std::get<Tensor>(item)), op, ": item ", tensors.size(),
            " of out is missing; give a tensor for each image, or no out");
    tensors.push_back(std::get<Tensor>(item));
  }
  return tensors;
}

bool is_same_view(const Tensor& a, const Tensor& b) {
  return a.address() == b.address() && a.shape() == b.shape() && a.strides() == b.strides();
}

// Throws if an out shares memory with anything but its own image, of which it is the same view.
void check_apart(const std::vector<Tensor>& outs, const std::vector<const Tensor*>& read) {
  constexpr const char* rule =
      "; each of its images must be apart from all others, or the input's own";
  const core::Claims claims(outs);
  require(!claims.overlap_each_other(), op, ": out overlaps itself", rule);
  for (std::size_t i = 0; i < read.size(); ++i) {
    const bool is_own = i < outs.size() && is_same_view(outs[i], *read[i]);
    require(is_own || !claims.overlap(*read[i]), op, ": out overlaps an input", rule);
  }
}

// One for each of `inputs`, with its layout and tag; none if the call has no out.
std::vector<Tensor> checked_outs(const Images& images, const std::vector<Tensor>& inputs,
                                 const Images& out) {
  if (!out) return {};
  require(images.is_list() || !out.is_list(), op, ": out is a list, but the input is not");
  std::vector<Tensor> outs = tensors_of(out);
  if (images.is_list() && !out.is_list()) {
    require(outs[0].rank() > 0 && outs[0].shape()[0] == std::ssize(inputs), op, ": out is ",
            outs[0].shape(), " but must hold ", inputs.size(), " images");
    outs = Batch(outs[0]).list();
  }
  require(outs.size() == inputs.size(), op, ": out has ", outs.size(), " tensors for ",
          inputs.size(), " images");
  for (std::size_t i = 0; i < outs.size(); ++i) {
    const Tensor& input = inputs[i];
    require(outs[i].shape() == input.shape() && outs[i].dtype() == input.dtype(), op, ": out is ",
            outs[i].shape(), " ", outs[i].dtype(), " but must be ", input.shape(), " ",
            input.dtype());
    core::check_writable(op, "out", outs[i]);
    if (outs[i].layout() != input.layout()) outs[i] = outs[i].with_layout(input.layout());
    if (outs[i].color() != input.color()) outs[i] = outs[i].with_color(input.color());
  }
  return outs;
}

std::string interleaved(const std::string& layout) {
  return layout == "CHW" ? "HWC" : layout == "NCHW" ? "NHWC" : layout;
}

// Whether kernels can write it as it is.
bool is_dense(const Tensor& tensor) {
  const std::string& layout = tensor.layout();
  const Dims& strides = tensor.strides();
  return (tensor.channels() == 1 || strides[layout.find('C')] == 1) &&
         (tensor.width() == 1 || strides[layout.find('W')] == tensor.channels());
}

// Packed in the order of `layout`, and otherwise like `model`.
Tensor allocate_like(const Tensor& model, const std::string& layout, core::Work& work,
                     const std::shared_ptr<Allocator>& allocator) {
  const bool is_same = layout == model.layout();
  const Dims shape = is_same ? model.shape() : model.permute(layout).shape();
  const core::StoragePtr storage = work.allocate(std::max<int64_t>(model.size(), 1), 64, allocator);
  const Tensor made = core::TensorData{storage,      storage->data(),
                                       shape,        core::packed_strides(shape, DType::uint8),
                                       DType::uint8, layout,
                                       model.color()}
                          .handle();
  return is_same ? made : made.permute(model.layout());
}

// The sheets of the drawings. For a GPU their parts travel in one upload.
std::vector<Sheet> sheets_of(std::span<const Drawing> drawings, Context& context) {
  struct Part {
    int64_t offset;
    std::span<const std::byte> bytes;
  };
  std::vector<Part> parts;
  std::vector<std::vector<Stencil>> stencils(drawings.size());
  int64_t total = 0;
  const auto add = [&](const auto& items) {
    parts.push_back({total, std::as_bytes(std::span(items))});
    total += core::round_up(std::ssize(parts.back().bytes), 64);
  };
  for (std::size_t i = 0; i < drawings.size(); ++i) {
    const Content& content = drawings[i].internal();
    stencils[i] = content.stencils;
    for (std::size_t m = 0; m < content.masks.size(); ++m) {
      const Tensor here = context.reach(content.masks[m]);
      stencils[i][m].data = elements<std::uint8_t>(here);
      stencils[i][m].row = here.strides()[0];
      stencils[i][m].column = here.strides()[1];
    }
    add(content.marks);
    add(content.edges);
    add(content.bytes);
    add(stencils[i]);
  }
  const auto fill = [&](std::byte* to, int64_t begin, int64_t end) {
    for (const Part& part : parts) {
      const int64_t low = std::max(begin, part.offset);
      const int64_t high = std::min(end, part.offset + std::ssize(part.bytes));
      if (low < high) std::memcpy(to + (low - begin), &part.bytes[low - part.offset], high - low);
    }
  };
  const std::byte* uploaded = nullptr;
  if (context.on_gpu() && total > 0) {
    uploaded = core::gpu(context.work().device()).upload(total, fill, context.work());
  }
  const auto place = [&](std::size_t index) -> const void* {
    return uploaded != nullptr ? uploaded + parts[index].offset : parts[index].bytes.data();
  };
  std::vector<Sheet> sheets;
  for (std::size_t i = 0; i < drawings.size(); ++i) {
    const bool is_kept = context.on_gpu() || stencils[i].empty();
    sheets.push_back({static_cast<const Mark*>(place(4 * i)),
                      static_cast<const Edge*>(place(4 * i + 1)),
                      static_cast<const std::uint8_t*>(place(4 * i + 2)),
                      is_kept ? static_cast<const Stencil*>(place(4 * i + 3))
                              : context.share<Stencil>(stencils[i]),
                      static_cast<int>(drawings[i].internal().marks.size())});
  }
  return sheets;
}

// Room for what the blurs of images that are drawn in place read; null if there are none.
[[maybe_unused]] const Picture* allocate_originals(std::span<const Task> tasks,
                                                   std::span<const Drawing> drawings, int channels,
                                                   Context& context) {
  std::vector<Picture> originals(tasks.size());
  std::vector<int64_t> starts{0};
  for (const Task& task : tasks) {
    const bool needs = task.source.data == task.target.data &&
                       drawings[drawings.size() == 1 ? 0 : task.image].internal().blurs;
    const int64_t row = needs ? core::round_up(int64_t{task.source.width} * channels, 16) : 0;
    originals[task.image] = {nullptr, row, task.source.width, task.source.height};
    starts.push_back(starts.back() + row * task.source.height);
  }
  if (starts.back() == 0) return nullptr;
  auto* const memory = context.allocate<std::uint8_t>(starts.back());
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    if (originals[i].row != 0) originals[i].data = memory + starts[i];
  }
  return context.share<Picture>(originals);
}

void render(const Gallery& gallery, const std::vector<Tensor>& canvases,
            std::span<const Drawing> drawings, Context& context) {
  const std::vector<Picture> sources = context.pictures(gallery.images);
  const std::vector<Sheet> given = sheets_of(drawings, context);
  std::vector<Task> tasks;
  std::vector<Sheet> sheets;
  for (const Tensor& canvas : canvases) {
    const bool has_n = canvas.layout().starts_with('N');
    for (int64_t i = 0; i < (has_n ? canvas.shape()[0] : 1); ++i) {
      const auto image = static_cast<int>(tasks.size());
      const Picture& source = sources[image];
      tasks.push_back({source,
                       {elements<std::uint8_t>(canvas) + i * canvas.strides()[0],
                        canvas.strides()[canvas.layout().find('H')], source.width, source.height},
                       image});
      sheets.push_back(given[given.size() == 1 ? 0 : image]);
      sheets.back().is_blue_first = core::is_blue_first(canvas.color().value_or(Color::rgb));
    }
  }
  Job job{.first = sheets[0], .channels = gallery.channels};
  job.blurs =
      std::ranges::any_of(drawings, [](const Drawing& one) { return one.internal().blurs; });
  if (given.size() > 1 ||
      std::ranges::count(sheets, !job.first.is_blue_first, &Sheet::is_blue_first) != 0) {
    job.sheets = context.share<Sheet>(sheets);
  }
  if (!context.on_gpu()) {
    draw_on_cpu(job, tasks);
  } else if constexpr (with_cuda) {
    const Picture* originals = allocate_originals(tasks, drawings, job.channels, context);
    context.launching([&] {
      draw_on_gpu(job, context.list(tasks), originals, most_tiles(tasks), context.stream());
    });
  }
}

}  // namespace

void require_canvas(const char* op, int64_t image, DType dtype, int channels,
                    std::optional<Color> color) {
  require(dtype == DType::uint8, op, ": image ", image, " is ", dtype, " but must be uint8");
  require(channels == 1 || channels == 3 || channels == 4, op, ": image ", image, " has ", channels,
          " channels but must have 1 or 3 or 4");
  if (color && !core::is_direct(*color)) {
    core::fail(op, ": image ", image, " is ", *color,
               " but must be gray, rgb, bgr, rgba or bgra; convert_color makes it so");
  }
}

Batch draw_all(const Images& images, std::span<const Drawing> drawings, const Run& run) {
  const Gallery gallery(op, "the image", images);
  const std::vector<Tensor> inputs = tensors_of(images);
  for (int64_t i = 0; i < std::ssize(inputs); ++i) {
    require_canvas(op, i, gallery.dtype, gallery.channels, inputs[i].color());
  }
  require(drawings.size() == 1 || std::ssize(drawings) == gallery.count, op, ": there are ",
          drawings.size(), " drawings for ", gallery.count,
          gallery.count == 1 ? " image" : " images", "; give one for all, or one for each");
  std::vector<Tensor> results = checked_outs(images, inputs, run.out);

  std::vector<const Tensor*> used;
  used.reserve(2 * inputs.size());
  for (const Tensor& input : inputs) used.push_back(&input);
  for (const Drawing& drawing : drawings) {
    for (const Tensor& mask : drawing.internal().masks) used.push_back(&mask);
  }
  if (run.out) check_apart(results, used);
  for (const Tensor& out : results) used.push_back(&out);
  const auto on_gpu =
      std::ranges::find_if(used, [](const Tensor* one) { return one->device().is_cuda(); });
  const Device device =
      run.device.value_or(on_gpu == used.end() ? Device::cpu() : (*on_gpu)->device());
  for (const Tensor& out : results) {
    require(out.device().is_cpu() || out.device() == device, op, ": out is on ", out.device(),
            " but the work is on ", device);
  }

  core::Work work(device, run.stream);
  for (const Tensor* tensor : used) {
    require(!work.queue().capturing || tensor->device() == device, op,
            ": a CUDA graph can only capture calls whose images, masks and out are on the GPU");
  }
  Context context(work, run, gallery.count);
  // What kernels write: the results, or stand-ins that are copied to them.
  std::vector<Tensor> canvases;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const Tensor& input = inputs[i];
    if (!run.out) results.push_back(allocate_like(input, input.layout(), work, run.allocator));
    const Tensor& result = results[i];
    if (result.device() == device && is_dense(result)) {
      if (run.out) context.writes(result);
      work.keep_for_graph(result.internal().storage);
      canvases.push_back(result);
    } else {
      canvases.push_back(allocate_like(input, interleaved(input.layout()), work, nullptr));
    }
  }
  if (gallery.count > 0) render(gallery, canvases, drawings, context);
  work.finish();
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (canvases[i].address() != results[i].address()) copy(canvases[i], results[i], run.stream);
  }
  if (!images.is_list() || !run.out || run.out.is_list()) return Batch(std::move(results));
  const auto& stacked = std::get<Tensor>(run.out.items()[0]);
  if (inputs.empty()) return Batch(stacked);
  const bool share_tag = std::ranges::all_of(
      inputs, [&](const Tensor& input) { return input.color() == inputs[0].color(); });
  return Batch(stacked.with_layout("N" + inputs[0].layout())
                   .with_color(share_tag ? inputs[0].color() : std::nullopt));
}

}  // namespace pixloom::ops::drawing
