// A preprocessor_config.json as a pipeline. The file holds only what differs from the defaults of
// the processor's class, and what its numbers mean depends on that class too.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <pixloom/color.hpp>
#include <pixloom/framing.hpp>
#include <pixloom/values.hpp>

#include "core/check.hpp"
#include "pipeline/document.hpp"
#include "pipeline/training.hpp"

namespace pixloom {
namespace {

using core::require;
using pipeline::clip_colors;
using pipeline::ColorStatistics;
using pipeline::Document;
using pipeline::imagenet_colors;
using pipeline::Json;
using std::int64_t;
using Path = std::filesystem::path;

constexpr ColorStatistics halves{{0.5, 0.5, 0.5}, {0.5, 0.5, 0.5}};

// What a `size` that is one number means.
enum class Sizing {
  square,
  shorter,
  convnext,  // below 384, the side of a crop that takes `crop_pct` of the shorter side
  detr,      // the shorter side, with `max_size` for the longer
};

// A class of transformers, and its defaults.
struct Processor {
  std::string_view name;
  /// The `model_type`s of config.json that mean it, between spaces.
  std::string_view models;
  Sizing sizing;
  int size;
  /// 0 if it has none.
  int crop_size;
  Filter filter;
  ColorStatistics statistics;
  /// The switches `do_...` that are on, and those that are off but may be set, between spaces.
  std::string_view on;
  std::string_view off;
};

// clang-format off: one class a row
constexpr std::array<Processor, 11> processors{{
    {"Beit", " beit data2vec-vision ", Sizing::square, 224, 224, Filter::cubic, halves, " normalize ", " center_crop "},
    {"Bit", " bit dinov2 ", Sizing::shorter, 224, 224, Filter::cubic, clip_colors, " center_crop normalize ", " pad "},
    {"Blip", " blip blip-2 ", Sizing::square, 384, 0, Filter::cubic, clip_colors, " normalize ", " center_crop pad "},
    {"CLIP", " clip ", Sizing::shorter, 224, 224, Filter::cubic, clip_colors, " center_crop normalize ", " pad "},
    {"ConvNext", " convnext convnextv2 cvt regnet resnet ", Sizing::convnext, 384, 0, Filter::cubic, halves, " normalize ", ""},
    {"DeiT", " deit ", Sizing::square, 256, 224, Filter::cubic, halves, " center_crop normalize ", " pad "},
    {"Detr", " detr table-transformer ", Sizing::detr, 800, 0, Filter::linear, imagenet_colors, " normalize pad ", ""},
    {"MobileNetV2", " mobilenet_v2 ", Sizing::shorter, 256, 224, Filter::linear, halves, " center_crop normalize ", ""},
    {"MobileViT", " mobilevit ", Sizing::shorter, 224, 256, Filter::cubic, halves, " center_crop flip_channel_order ", ""},
    {"Siglip", " siglip ", Sizing::shorter, 224, 0, Filter::cubic, halves, " normalize ", " center_crop pad "},
    {"ViT", " swin swinv2 vit vit_mae vit_msn ", Sizing::square, 224, 0, Filter::linear, halves, " normalize ", " center_crop pad "},
}};
// clang-format on

bool lists(std::string_view words, const std::string& word) {
  return words.find(' ' + word + ' ') != std::string_view::npos;
}

// Files

// Empty if there is no such file.
Document read_object(const Path& path) {
  constexpr std::size_t most_bytes = 16 << 20;
  constexpr int most_depth = 32;
  std::error_code ignored;
  if (!exists(path, ignored)) return {};
  std::ifstream file(path, std::ios::binary);
  std::string text;
  for (std::array<char, 4096> block{}; file; text.append(block.data(), file.gcount())) {
    require(text.size() <= most_bytes, path.filename(), " exceeds ", most_bytes, " bytes");
    file.read(block.data(), block.size());
  }
  if (!file.eof() && errno == ENOMEM) throw std::bad_alloc();
  if (!file.eof()) core::fail<IoError>("cannot read ", path.filename(), ": ", std::strerror(errno));
  const Path name = path.filename();
  const auto watch = [&](const pipeline::Token& token) {
    require(token.depth <= most_depth, name, " is nested too deeply");
  };
  Document json =
      pipeline::parse_json(text, {.watch = watch, .complaint = core::text(name, " is not JSON: ")});
  require(json->is_object(), name, " holds no JSON object");
  return json;
}

// A JSON object. A null turns a switch off, as it does in transformers, and else counts as absent.
class Settings {
 public:
  explicit Settings(Document object) : owner_(std::move(object)), object_(*owner_) {}

  const Json& all() const { return object_; }
  const Json* find(const std::string& key) const {
    const auto found = object_.find(key);
    return found == object_.end() || found->is_null() ? nullptr : &*found;
  }
  [[noreturn]] void refuse(const std::string& key, std::string_view why) const {
    core::fail(key, " is ", object_.at(key).dump(-1, ' ', true).substr(0, 100), why);
  }

  bool flag(const std::string& key, bool otherwise) const {
    const Json* value = find(key);
    if (value != nullptr && !value->is_boolean()) refuse(key, " but must be true or false");
    return value != nullptr ? value->get<bool>() : otherwise && !object_.contains(key);
  }
  double number(const std::string& key, double otherwise) const {
    const Json* value = find(key);
    if (value != nullptr && !value->is_number()) refuse(key, " but must be a number");
    return value != nullptr ? value->get<double>() : otherwise;
  }
  std::string text(const std::string& key) const {
    const Json* value = find(key);
    if (value != nullptr && !value->is_string()) refuse(key, " but must be a string");
    return value != nullptr ? value->get<std::string>() : "";
  }
  std::vector<double> per_channel(const std::string& key, std::array<double, 3> otherwise) const {
    const Json* value = find(key);
    if (value == nullptr) return {otherwise.begin(), otherwise.end()};
    if (value->is_number()) return {value->get<double>()};
    if (!value->is_array() || value->size() != 3 ||
        !std::ranges::all_of(*value, &Json::is_number)) {
      refuse(key, " but must be one number or three");
    }
    return value->get<std::vector<double>>();
  }

 private:
  Document owner_;
  const Json& object_;
};

Settings read_settings(const Path& path, bool is_folder) {
  Document json = read_object(is_folder ? path / "preprocessor_config.json" : path);
  if (!json && is_folder) json = read_object(path / "processor_config.json");
  if (!json) {
    core::fail<IoError>(is_folder ? "the folder has no preprocessor_config.json"
                                  : "there is no such file or folder");
  }
  // A processor of images and text keeps the part for images under a key.
  const auto part = json->find("image_processor");
  return Settings(part != json->end() && part->is_object() ? Document(json, &*part) : json);
}

const Processor& processor_of(const Settings& settings, const Path& folder) {
  if (const Json* code = settings.find("auto_map");
      code != nullptr && code->contains("AutoImageProcessor")) {
    settings.refuse("auto_map", ", and a model's own code is not supported");
  }
  std::string type = settings.text("image_processor_type");
  if (type.empty()) type = settings.text("feature_extractor_type");
  std::string model;
  if (type.empty()) {
    const Document config = read_object(folder / "config.json");
    if (config) model = Settings(config).text("model_type");
    require(!model.empty(),
            "it has no image_processor_type, and no config.json beside it has a model_type");
  }
  std::string supported;
  for (const Processor& processor : processors) {
    if (type.starts_with(processor.name) &&
        lists(" ImageProcessor ImageProcessorFast ImageProcessorPil FeatureExtractor ",
              type.substr(processor.name.size()))) {
      return processor;
    }
    if (lists(processor.models, model)) return processor;
    core::add_word(supported, processor.name);
  }
  core::fail(type.empty() ? "the processor of the model_type " + model : type,
             " is not supported; the image processors of ", supported, " are");
}

// Steps

// Either `width` and `height`, or `shorter` and perhaps `longer`; the others are 0.
struct Extent {
  int64_t width = 0;
  int64_t height = 0;
  int64_t shorter = 0;
  int64_t longer = 0;
};

class Translator {
 public:
  Translator(const Settings& settings, const Processor& processor, Like like)
      : settings_(settings), processor_(processor), like_(like) {}

  Pipeline run() {
    refuse_the_unknown();
    steps_ = steps_.convert_color({.target = Color::rgb});
    if (settings_.flag("do_resize", true)) resize();
    if (does("center_crop")) center_crop(rectangle("crop_size", processor_.crop_size));
    if (does("flip_channel_order")) steps_ = steps_.convert_color(Color::rgb, Color::bgr);
    normalize();
    // Without a size, transformers pads to the largest of each batch, which no step can know.
    if (does("pad") && settings_.find("pad_size") != nullptr) {
      const Extent size = rectangle("pad_size", 0);
      steps_ = steps_.pad_to({.width = size.width, .height = size.height});
    }
    return steps_.to_layout("CHW");
  }

 private:
  bool does(const std::string& what) const {
    return settings_.flag("do_" + what, lists(processor_.on, what));
  }

  void refuse_the_unknown() const {
    // Besides the two that every class has, these do not concern the pixels of an RGB image.
    constexpr std::string_view common =
        " resize rescale convert_rgb convert_annotations reduce_labels ";
    const std::string why = core::text(", which is not supported for ", processor_.name);
    for (const auto& [key, value] : settings_.all().items()) {
      if (value != true || !(key.starts_with("do_") || key == "use_square_size")) continue;
      // Older files of MobileViT have a shorter name for its default.
      const std::string what = key == "do_flip_channels" ? "flip_channel_order" : key.substr(3);
      if (!lists(common, what) && !lists(processor_.on, what) && !lists(processor_.off, what)) {
        settings_.refuse(key, why);
      }
    }
    const std::string format = settings_.text("data_format");
    if (!format.empty() && format != "channels_first") settings_.refuse("data_format", why);
  }

  int64_t side(const std::string& key, const Json& value) const {
    const double number = value.is_number() ? value.get<double>() : 0;
    if (number < 1 || number > max_side || number != std::floor(number)) {
      settings_.refuse(key, core::text(" but sides must be whole numbers from 1 to ", max_side));
    }
    return static_cast<int64_t>(number);
  }

  Extent extent(const std::string& key, const Json& value, bool square) const {
    if (value.is_array() && value.size() == 2) return {side(key, value[1]), side(key, value[0])};
    if (!value.is_object()) {
      const int64_t one = side(key, value);
      return square ? Extent{one, one} : Extent{.shorter = one};
    }
    Extent size;
    bool known = true;
    for (const auto& [name, number] : value.items()) {
      if (number.is_null()) continue;
      int64_t* member = name == "width"           ? &size.width
                        : name == "height"        ? &size.height
                        : name == "shortest_edge" ? &size.shorter
                        : name == "longest_edge"  ? &size.longer
                                                  : nullptr;
      known = known && member != nullptr;
      if (known) *member = side(key, number);
    }
    const bool fixed = size.width != 0 && size.height != 0 && size.shorter + size.longer == 0;
    if (!known || !(fixed || (size.shorter != 0 && size.width + size.height == 0))) {
      settings_.refuse(key,
                       ", but only height with width, and shortest_edge with or without "
                       "longest_edge, are supported");
    }
    return size;
  }

  Extent rectangle(const std::string& key, int otherwise) const {
    const Json* value = settings_.find(key);
    require(value != nullptr || otherwise != 0, key, " is missing");
    const Extent size = value != nullptr ? extent(key, *value, true) : extent(key, otherwise, true);
    if (size.width == 0) settings_.refuse(key, " but must have a height and a width");
    return size;
  }

  Extent wanted_size() const {
    const Json* value = settings_.find("size");
    const bool square = processor_.sizing == Sizing::square;
    Extent size = value != nullptr
                      ? extent("size", *value, settings_.flag("default_to_square", square))
                      : extent("size", processor_.size, square || processor_.name == "Siglip");
    if (processor_.sizing == Sizing::detr && (value == nullptr || value->is_number())) {
      const Json* limit = value != nullptr ? settings_.find("max_size") : nullptr;
      size.longer = limit != nullptr ? side("max_size", *limit) : 1333;
    }
    return size;
  }

  Filter filter() const {
    // In the order of Pillow's numbers. Its nearest is torchvision's exact one.
    const std::array filters{like_ == Like::pillow ? Filter::nearest : Filter::nearest_exact,
                             Filter::lanczos,
                             Filter::linear,
                             Filter::cubic,
                             Filter::box,
                             Filter::hamming};
    const Json* value = settings_.find("resample");
    if (value == nullptr) return processor_.filter;
    if (!value->is_number_unsigned() || value->get<std::size_t>() >= filters.size()) {
      settings_.refuse("resample", " but must be one of Pillow's filters, from 0 to 5");
    }
    return filters[value->get<std::size_t>()];
  }

  void resize() {
    const Extent size = wanted_size();
    if (processor_.sizing != Sizing::convnext) return resize(size);
    if (size.shorter == 0) settings_.refuse("size", " but ConvNext needs a shortest_edge");
    const Extent square{size.shorter, size.shorter};
    if (size.shorter >= 384) return resize(square);
    const double larger = static_cast<double>(size.shorter) / settings_.number("crop_pct", 0.875);
    if (!(larger >= 1 && larger <= max_side)) settings_.refuse("crop_pct", ", which gives no size");
    resize({.shorter = static_cast<int64_t>(larger)});
    center_crop(square);
  }

  void resize(const Extent& size) {
    Resize how{.filter = filter(), .like = like_};
    if (size.shorter == 0) {
      how.width = size.width;
      how.height = size.height;
      least_ = size;
    } else if (size.longer == 0) {
      how.shorter = size.shorter;
      least_ = {size.shorter, size.shorter};
    } else {
      how.shorter = size.shorter;
      how.max_size = size.longer;
      how.size_rule = SizeRule::detr;
    }
    steps_ = steps_.resize(how);
  }

  // Both back ends round the offset down, but they put an odd row of padding on opposite sides.
  void center_crop(const Extent& size) {
    CenterCrop how{.width = size.width, .height = size.height};
    if (size.width > least_.width || size.height > least_.height) {
      require(like_ == Like::pillow, "crop_size may exceed the resized image, and padding that is ",
              "only supported like pillow");
      how.fill = 0;
    }
    steps_ = steps_.center_crop(how);
  }

  void normalize() {
    const bool rescales = settings_.flag("do_rescale", true);
    Normalize how{.scale = rescales ? settings_.number("rescale_factor", 1.0 / 255) : 1,
                  .like = like_};
    if (!does("normalize")) {
      if (rescales) steps_ = steps_.normalize(how);
      return;
    }
    how.mean = settings_.per_channel("image_mean", processor_.statistics.mean);
    how.std = settings_.per_channel("image_std", processor_.statistics.std);
    if (like_ == Like::torchvision) {
      // This back end moves the scale into the statistics, in float32.
      const auto inverse = static_cast<float>(1 / how.scale);
      for (PerChannel* each : {&how.mean, &how.std}) {
        for (double& value : each->values) value = static_cast<float>(value) * inverse;
      }
      how.scale = 1;
    }
    steps_ = steps_.normalize(how);
  }

  const Settings& settings_;
  const Processor& processor_;
  Like like_;
  Pipeline steps_;
  /// A size that every image has reached.
  Extent least_;
};

}  // namespace

Pipeline Pipeline::from_huggingface(const std::string& path, Like like) {
  require(like == Like::pillow || like == Like::torchvision, "from_huggingface: like is ", like,
          " but must be pillow or torchvision");
  const std::string subject = "from_huggingface \"" + path + "\": ";
  try {
    std::error_code ignored;
    const bool is_folder = std::filesystem::is_directory(path, ignored);
    const Settings settings = read_settings(path, is_folder);
    const Path folder = is_folder ? Path(path) : Path(path).parent_path();
    return Translator(settings, processor_of(settings, folder), like).run();
  } catch (const InvalidArgument& error) {
    core::fail(subject, error.what());
  } catch (const IoError& error) {
    core::fail<IoError>(subject, error.what());
  }
}

}  // namespace pixloom
