// The operators that put other content into an image: composite and erase.

#include <pixloom/tone.hpp>

#include "ops/kind.hpp"
#include "ops/tone/kernels.hpp"
#include "ops/values/planning.hpp"

namespace pixloom::ops {
namespace {

using core::require;
using std::int64_t;

template <class Work>
void run_on_device(const Work& work, std::span<const Task> tasks, Context& context) {
  if (!context.on_gpu()) {
    run_on_cpu(work, tasks);
  } else if constexpr (with_cuda) {
    run_on_gpu(work, context.list(tasks), context.stream());
  }
}

class LayOver final : public Routine {
 public:
  LayOver(const Composite& how, const Format& format) : how_(how), format_(format) {}

  Size size_of_result(Size size, int64_t image) const override {
    const bool is_empty = side_count("composite", "mask", how_.mask) == 0 ||
                          side_count("composite", "background", how_.background) == 0;
    if (!is_empty) check(size, image);
    return size;
  }

  void run(std::span<const Task> tasks, int channels, Context& context) const override {
    // Of the images of one tensor, only the first has been checked.
    if (how_.background.is_list() || how_.mask.is_list()) {
      for (const Task& task : tasks) check({task.source.width, task.source.height}, task.image);
    }
    const std::vector<Picture> backgrounds = context.pictures(how_.background);
    const std::vector<Picture> masks = context.pictures(how_.mask);
    const Overlay overlay{format_.dtype,
                          mask_dtype(),
                          channels,
                          how_.add_alpha,
                          context.share(std::span(backgrounds)),
                          context.share(std::span(masks))};
    run_on_device(overlay, tasks, context);
  }

 private:
  DType mask_dtype() const { return side_picture("composite", "mask", how_.mask, 0).dtype(); }

  void check(Size size, int64_t image) const {
    const auto fit = [&](const char* name, const Images& side, int channels, DType dtype) {
      const Tensor picture = side_picture("composite", name, side, image);
      const Dims shape{size.height, size.width, channels};
      require(picture.shape() == shape && picture.dtype() == dtype, "composite: the ", name,
              " of image ", image, " is ", picture.shape(), " ", picture.dtype(), " but must be ",
              shape, " ", dtype);
    };
    fit("background", how_.background, format_.channels, format_.dtype);
    fit("mask", how_.mask, 1, mask_dtype());
    require(pixel::is_pixel_type(mask_dtype()), "composite: the mask is ", mask_dtype(),
            " but must be float32 or a type of 8 or 16 bits");
  }

  const Composite& how_;
  Format format_;
};

void plan(const Composite& how, Plan& plan) {
  plan.require_pixel_type();
  if (how.add_alpha) plan.require_channels({1, 3});
  plan.run(std::make_shared<LayOver>(how, plan.format), plan.format.dtype,
           plan.format.channels + (how.add_alpha ? 1 : 0));
  if (!how.add_alpha) return;
  std::optional<Color>& color = plan.format.color;
  color = color == Color::rgb   ? std::optional(Color::rgba)
          : color == Color::bgr ? std::optional(Color::bgra)
                                : std::nullopt;
}

// The number of rectangles that the arguments list; empty if each is one for all.
std::optional<int64_t> rectangles_of(const Erase& how) {
  std::optional<int64_t> count;
  const char* first = "";
  const auto include = [&](const char* name, const Numbers& numbers, int rank = 0) {
    if (!is_per_image(numbers, rank)) return;
    const int64_t own = numbers.shape()[0];
    require(count.value_or(own) == own, "erase: ", name, " is for ", own, " rectangles but ", first,
            " is for ", count.value_or(0));
    require(own <= 1 << 24, "erase: there are ", own, " rectangles, but at most ", 1 << 24,
            " are allowed");
    count = own;
    first = name;
  };
  include("x", how.x);
  include("y", how.y);
  include("width", how.width);
  include("height", how.height);
  include("image", how.image);
  include("channel_mask", how.channel_mask);
  include("fill", how.fill, 1);
  return count;
}

class Paint final : public Routine {
 public:
  Paint(const Erase& how, const Format& format) : how_(how), format_(format) {}

  bool takes_planes() const override { return true; }

  void run(std::span<const Task> tasks, int channels, Context& context) const override {
    const int64_t images = context.images();
    const int64_t count = rectangles_of(how_).value_or(how_.image ? 1 : images);
    require(how_.image || count == images, "erase: there are ", count, " rectangles for ", images,
            " images; give one for each, or say in `image` where each lies");
    for (const double image : how_.image.values()) {
      require(image < static_cast<double>(images), "erase: image has the index ", image,
              ", but the call has ", images, images == 1 ? " image" : " images");
    }
    const MakePatch make{
        context.bind(how_.x),       context.bind(how_.y),
        context.bind(how_.width),   context.bind(how_.height),
        context.bind(how_.image),   context.bind(how_.channel_mask),
        context.bind(how_.fill, 1), format_.dtype,
        format_.channels,           context.allocate<Patch>(std::max<int64_t>(count, 1))};
    context.for_each(count, make);
    const Patchwork work{format_.dtype,
                         channels,
                         make.out,
                         static_cast<int>(count),
                         !how_.image,
                         how_.random,
                         pixel::random_key(how_.seed, context.seed(), 1)};
    run_on_device(work, tasks, context);
  }

 private:
  const Erase& how_;
  Format format_;
};

void check(const Erase& how) { rectangles_of(how); }

void plan(const Erase& how, Plan& plan) {
  require_channels_fit(plan, "fill", how.fill, 1);
  plan.run(std::make_shared<Paint>(how, plan.format), plan.format.dtype, plan.format.channels);
}

}  // namespace

PIXLOOM_STEP(Composite,
             "Lays the images over `background` by `mask`, as Pillow's `Image.composite` does.\n\n"
             "background, mask: one picture for all images, or one for each. The mask has one\n"
             "    channel, in which its type's white shows the image and 0 the background.\n"
             "add_alpha: gives a result of 1 or 3 channels an opaque alpha.",
             PIXLOOM_FIELD(background).required().positional(),
             PIXLOOM_FIELD(mask).required().positional(), PIXLOOM_FIELD(add_alpha));

#define PIXLOOM_LISTED(member) PIXLOOM_FIELD(member).listed(1).whole()

PIXLOOM_STEP(Erase,
             "Fills K rectangles, clipped to their images. Where they overlap, the last shows.\n\n"
             "x, y, width, height: one number, or (K).\n"
             "image: the index of each one's image. Without it there is one in each image.\n"
             "fill: one number, (C) or (K, C).\n"
             "channel_mask: bit c says whether channel c is filled; by default all are.\n"
             "random: fills with uniform noise from 0 to the type's white instead.",
             PIXLOOM_LISTED(x).required().within(-0x1p28, 0x1p28),
             PIXLOOM_LISTED(y).required().within(-0x1p28, 0x1p28),
             PIXLOOM_LISTED(width).required().at_least(0),
             PIXLOOM_LISTED(height).required().at_least(0), PIXLOOM_LISTED(image).at_least(0),
             PIXLOOM_FIELD(fill).listed(2), PIXLOOM_LISTED(channel_mask).within(0, 15),
             PIXLOOM_FIELD(random), PIXLOOM_FIELD(seed).seed());

}  // namespace pixloom::ops
