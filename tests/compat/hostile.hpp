#pragma once

#include <cvcuda/OpHQResize.h>
#include <cvcuda/OpOSD.h>

#include <cfloat>
#include <climits>
#include <deque>

#include "support.hpp"

// A valid call of a C function whose arguments can be spoiled one at a time. The type of each says
// which wrong values it gets, and which of them the function must refuse.

namespace pixloom::test::c {

/// Owns the objects of one call. All lie in host memory, and all pictures are two of 16 by 12.
class World {
 public:
  World() = default;
  ~World() {
    for (const auto& undo : undos_) undo();
  }
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  template <class T>
  T* keep(T value) {
    return static_cast<T*>(kept_.emplace_back(std::make_shared<T>(std::move(value))).get());
  }
  void later(std::function<void()> undo) { undos_.push_back(std::move(undo)); }

  /// Each element is `value`.
  NVCVTensorHandle tensor(const Dims& shape, const char* layout, nvcv::DataType type,
                          double value = 1) {
    const nvcv::TensorShape whole(shape.data(), static_cast<int>(shape.size()), layout);
    const nvcv::Tensor& made = *keep(nvcv::Tensor(whole, type, {}, host_));
    if (std::ssize(shape) >= max_rank || type == nvcv::TYPE_C64) return made.handle();
    const Tensor all = wrap(made);
    const Tensor one = cast(tensor_of({1, 1}, DType::float64, &value), all.dtype());
    for (int64_t i = 0; i < all.nbytes(); i += one.nbytes()) {
      std::memcpy(static_cast<char*>(all.address()) + i, one.address(), one.nbytes());
    }
    return made.handle();
  }
  NVCVTensorHandle pictures(int64_t channels = 3, nvcv::DataType type = nvcv::TYPE_U8) {
    return tensor({2, 12, 16, channels}, "NHWC", type);
  }
  /// One for each picture.
  NVCVTensorHandle each(nvcv::DataType type, double value = 1) {
    return tensor({2}, "N", type, value);
  }
  NVCVImageHandle image(nvcv::ImageFormat format = nvcv::FMT_RGB8, nvcv::Size2D size = {16, 12}) {
    const nvcv::Image& made = *keep(nvcv::Image(size, format, host_));
    const auto data = made.exportData<nvcv::ImageDataStrided>();
    for (int p = 0; p < data->numPlanes() && size.w > 0; ++p) {
      std::memset(data->plane(p).basePtr, 0, data->plane(p).rowStride * data->plane(p).height);
    }
    return made.handle();
  }
  NVCVImageBatchHandle batch(const std::vector<NVCVImageHandle>& images) {
    NVCVImageBatchHandle made = keep(nvcv::ImageBatchVarShape(4))->handle();
    nvcvImageBatchVarShapePushImages(made, images.data(), static_cast<int>(images.size()));
    return made;
  }
  NVCVImageBatchHandle batch(nvcv::ImageFormat format = nvcv::FMT_RGB8) {
    return batch({image(format), image(format)});
  }
  NVCVTensorBatchHandle tensors(const std::vector<NVCVTensorHandle>& items) {
    NVCVTensorBatchHandle made = keep(nvcv::TensorBatch(4))->handle();
    nvcvTensorBatchPushTensors(made, items.data(), static_cast<int>(items.size()));
    return made;
  }
  NVCVTensorBatchHandle tensors() { return tensors({pictures()}); }
  NVCVAllocatorHandle allocator() { return keep(nvcv::HostAllocator())->handle(); }
  template <class... Parameters>
  NVCVOperatorHandle op(NVCVStatus (*create)(NVCVOperatorHandle*, Parameters...),
                        std::type_identity_t<Parameters>... arguments) {
    NVCVOperatorHandle* made = result<NVCVOperatorHandle>();
    nvcv::detail::CheckThrow(create(made, arguments...));
    return *made;
  }

  /// Room for four results. A handle that is put there is released.
  template <class T>
  T* result() {
    // NOLINTNEXTLINE(bugprone-invalid-enum-default-initialization): it is only written
    T* place = keep(std::array<T, 4>{})->data();
    if constexpr (requires { release(place); }) later([place] { release(place); });
    return place;
  }

 private:
  static void release(NVCVOperatorHandle* handle) { nvcvOperatorDestroy(*handle); }
  static void release(NVCVAllocatorHandle* handle) { nvcvAllocatorDecRef(*handle, nullptr); }
  static void release(NVCVTensorHandle* handle) { nvcvTensorDecRef(*handle, nullptr); }
  static void release(NVCVImageHandle* handle) { nvcvImageDecRef(*handle, nullptr); }
  static void release(NVCVImageBatchHandle* handle) { nvcvImageBatchDecRef(*handle, nullptr); }
  static void release(NVCVTensorBatchHandle* handle) { nvcvTensorBatchDecRef(*handle, nullptr); }

  const nvcv::Allocator host_ = nvcv::HostAllocator();
  std::vector<std::shared_ptr<void>> kept_;
  std::vector<std::function<void()>> undos_;
};

/// What became of an argument.
enum class Change : std::uint8_t {
  none,   ///< there are no more wrong values
  odd,    ///< it may be refused or have a meaning
  null,   ///< it must be refused, unless the argument is `nullable`
  wrong,  ///< it must be refused, unless the argument is `lax`
};

template <class T, class... Any>
concept OneOf = (std::same_as<T, Any> || ...);
template <class T>
concept Handle = OneOf<T, NVCVTensorHandle, NVCVImageHandle, NVCVImageBatchHandle,
                       NVCVTensorBatchHandle, NVCVAllocatorHandle, NVCVOperatorHandle>;

// Each `spoil` gives `value` its wrong value number `k`.

/// The first `wrongs` of the choices must be refused.
template <class T>
Change choose(T& value, int k, int wrongs, std::initializer_list<std::type_identity_t<T>> choices) {
  if (k >= std::ssize(choices)) return Change::none;
  value = choices.begin()[k];
  return k < wrongs ? Change::wrong : Change::odd;
}

/// Each word of a struct in turn. Of its pointers, only null can be told to be wrong.
inline Change spoil_words(void* first, int bytes, int width, int k) {
  constexpr std::int32_t narrow[] = {0, -1, INT32_MIN, INT32_MAX, 0x7f7fffff /* FLT_MAX */};
  constexpr int64_t wide[] = {0, -1, INT64_MIN, INT64_MAX, 0x7fefffffffffffff /* DBL_MAX */};
  if (k / 5 * width >= bytes) return Change::none;
  const void* word = width == 8 ? static_cast<const void*>(&wide[k % 5]) : &narrow[k % 5];
  std::memcpy(static_cast<char*>(first) + k / 5 * width, word, width);
  return Change::odd;
}

inline Change spoil_object(World& w, NVCVTensorHandle& value, int k) {
  using namespace nvcv;
  if (k < 3) {  // the same, with extreme values
    const pixloom::Tensor all = compat::native_of(value);
    std::memset(all.data(), std::array{0xff, 0x7f, 0x80}[k], all.nbytes());
    return Change::odd;
  }
  const std::tuple<Dims, const char*, DataType> kinds[] = {{{5}, "", TYPE_U8},
                                                           {{0}, "N", TYPE_S32},
                                                           {{2, 0}, "NW", TYPE_F32},
                                                           {{2, 1}, "NW", TYPE_F64},
                                                           {{2, 0, 2}, "NWC", TYPE_S32},
                                                           {{2, 0, 4}, "NWC", TYPE_F32},
                                                           {{12, 16, 3}, "HWC", TYPE_U8},
                                                           {{0, 12, 16, 3}, "NHWC", TYPE_U8},
                                                           {{2, 0, 16, 3}, "NHWC", TYPE_U8},
                                                           {{2, 12, 16, 0}, "NHWC", TYPE_U8},
                                                           {{2, 1, 1, 3}, "NHWC", TYPE_U8},
                                                           {{2, 12, 16, 5}, "NHWC", TYPE_U8},
                                                           {{2, 3, 12, 16}, "NCHW", TYPE_U8},
                                                           {{2, 12, 16}, "NHW", TYPE_3U8},
                                                           {{2, 12, 16, 3}, "NHWC", TYPE_F64},
                                                           {{2, 12, 16, 3}, "NHWC", TYPE_C64},
                                                           {Dims(15, 1), "", TYPE_F32}};
  if (k - 3 >= std::ssize(kinds)) return Change::none;
  const auto& [shape, layout, type] = kinds[k - 3];
  value = w.tensor(shape, layout, type);
  return Change::odd;
}

inline Change spoil_object(World& w, NVCVImageHandle& value, int k) {
  using namespace nvcv;
  const ImageFormat formats[] = {FMT_NV12, FMT_RGB8p, FMT_RGBAf32, FMT_U8, FMT_YUYV};
  if (k > std::ssize(formats) + 1) return Change::none;
  value = k < 2 ? w.image(FMT_RGB8, {k, k}) : w.image(formats[k - 2]);
  return Change::odd;
}

inline Change spoil_object(World& w, NVCVImageBatchHandle& value, int k) {
  if (k < 2) {
    value = w.batch(std::vector(k, w.image()));
    return Change::odd;
  }
  // An odd image twice, and behind a usual one.
  NVCVImageHandle image = nullptr;
  if (spoil_object(w, image, k / 2 - 1) == Change::none) return Change::none;
  value = w.batch({k % 2 == 0 ? image : w.image(), image});
  return Change::odd;
}

inline Change spoil_object(World& w, NVCVTensorBatchHandle& value, int k) {
  NVCVTensorHandle tensor = w.pictures();
  if (spoil_object(w, tensor, k) == Change::none) return Change::none;
  value = w.tensors(std::vector(k == 0 ? 0 : 1, tensor));
  return Change::odd;
}

inline Change spoil_object(World& w, NVCVOperatorHandle& value, int k) {
  if (k > 0) return Change::none;
  const bool is_osd = cvcudaOSDSubmit(value, nullptr, w.pictures(), w.pictures(), {}) == 0;
  value = w.op(is_osd ? cvcudaHQResizeCreate : cvcudaOSDCreate);
  return Change::wrong;
}

inline Change spoil_object(World& /*w*/, NVCVAllocatorHandle& /*value*/, int /*k*/) {
  return Change::none;
}

/// A struct with a number of items and pointers to them.
template <class List, class Item>
Change spoil_list(List& list, std::int32_t List::* count, Item* List::* items, int k) {
  if (k < 3) return choose(list.*count, k, 3, {-1, INT32_MIN, INT32_MAX});
  if (k == 3) return choose(list.*items, 0, 1, {nullptr});
  if constexpr (std::same_as<Item, NVCVElement>) {
    if (k == 4) return choose((list.*items)->data, 0, 1, {nullptr});
    return choose((list.*items)->type, k - 5, 2, {NVCVOSDType{-1}, NVCV_OSD_MAX});
  }
  return spoil_words(list.*items, sizeof(Item), 4, k - 4);
}

template <class T>
Change spoil(World& w, T& value, int k) {
  if constexpr (OneOf<T, bool, std::int8_t, unsigned long long, void*, cudaStream_t>) {
    return Change::none;  // every value is right, or none can be told to be wrong
  } else if constexpr (Handle<T>) {
    if (k > 3) return spoil_object(w, value, k - 4);
    // Null, one that is gone, one of another kind, and something that never was one.
    void* other = std::same_as<T, NVCVImageHandle> ? static_cast<void*>(w.allocator()) : w.image();
    void* handles[] = {nullptr, nvcv::HostAllocator().handle(), other, &w};
    value = static_cast<T>(handles[k]);
    return k == 0 ? Change::null : Change::wrong;
  } else if constexpr (std::is_pointer_v<T>) {
    using Target = std::remove_pointer_t<T>;
    if (k == 0) value = nullptr;
    if (k == 0) return Change::null;
    if constexpr (std::is_const_v<Target> && !std::same_as<Target, const char>) {
      return spoil(w, const_cast<std::remove_const_t<Target>&>(*value), k - 1);
    }
    return Change::none;
  } else if constexpr (std::is_enum_v<T>) {
    return choose(value, k, 3, {T{-1}, T{1000}, T{INT_MAX}});
  } else if constexpr (std::is_floating_point_v<T>) {
    constexpr T most = std::numeric_limits<T>::max();
    return choose(value, k, 1, {NAN, INFINITY, -INFINITY, most, -most, 0, -1, T{FLT_TRUE_MIN}});
  } else if constexpr (std::same_as<T, std::uint64_t>) {  // a format or a data type
    const T flipped = value ^ T{1} << k % 64;
    return k < 64 ? choose(value, 0, 0, {flipped}) : choose(value, k - 64, 0, {0, ~T{0}});
  } else if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<std::make_signed_t<T>>;
    return choose(value, k, 1, {T(Limits::min()), T(-1), 0, Limits::max()});
  } else if constexpr (OneOf<T, NVCVBndBoxesI, NVCVBlurBoxesI>) {
    if (k == 0) return choose(value.numBoxes, 0, 1, {nullptr});
    return spoil_list(value, &T::batch, &T::boxes, k - 1);
  } else if constexpr (std::same_as<T, NVCVElements>) {
    if (k == 0) return choose(*value.numElements, 0, 1, {-1});
    return spoil_list(value, &T::batch, &T::elements, k - 1);
  } else if constexpr (std::same_as<T, HQResizeRoisF>) {
    return spoil_list(value, &T::size, &T::roi, k);
  } else if constexpr (std::same_as<T, NVCVResourceAllocator>) {
    if (k == 0) return choose(value.res.mem.fnAlloc, 0, 1, {nullptr});
    if (k == 1) return choose(value.res.mem.fnFree, 0, 1, {nullptr});
    return spoil(w, value.resType, k - 2);
  } else {
    return spoil_words(&value, sizeof value, sizeof value > 8 && alignof(T) == 8 ? 8 : 4, k);
  }
}

enum class Trait : std::uint8_t { usual, nullable, lax, length };
template <class T>
struct Marked {
  T value;
  Trait trait;
};
template <class T>
Marked<T> nullable(T value) {
  return {value, Trait::nullable};
}
/// Not read, or every value has a meaning.
template <class T>
Marked<T> lax(T value) {
  return {value, Trait::lax};
}
/// That of an array, which the function cannot know to be too long.
inline Marked<int> length(int value) { return {value, Trait::length}; }
/// Stands for `World::result` of the parameter's type.
struct Out {
  World& world;
};

struct Argument {
  alignas(16) std::array<std::byte, 32> bytes{};
  Trait trait = Trait::usual;
  Change (*spoil)(World&, void*, int) = nullptr;
  bool is_tensor = false;
};

template <class T>
struct Typed : Argument {
  Typed(T value, Trait kind = Trait::usual) {
    static_assert(sizeof(T) <= sizeof bytes);
    new (bytes.data()) T(value);
    trait = kind;
    spoil = [](World& w, void* own, int k) { return c::spoil(w, *static_cast<T*>(own), k); };
    is_tensor = std::same_as<T, NVCVTensorHandle>;
  }
  template <class U>
  Typed(Marked<U> marked) : Typed(marked.value, marked.trait) {}
  Typed(Out out, Trait kind = Trait::usual)
      : Typed(out.world.result<std::remove_pointer_t<T>>(), kind) {}
};

struct Bound {
  std::vector<Argument> arguments;
  void (*function)();
  NVCVStatus (*invoke)(Bound&);

  NVCVStatus operator()() { return invoke(*this); }
};

template <class... Parameters>
Bound bind(NVCVStatus (*function)(Parameters...),
           const std::type_identity_t<Typed<Parameters>>&... arguments) {
  const auto invoke = [](Bound& self) {
    return [&]<std::size_t... i>(std::index_sequence<i...>) {
      return reinterpret_cast<NVCVStatus (*)(Parameters...)>(self.function)(
          *reinterpret_cast<Parameters*>(self.arguments[i].bytes.data())...);
    }(std::index_sequence_for<Parameters...>{});
  };
  return {{arguments...}, reinterpret_cast<void (*)()>(function), invoke};
}

struct Row {
  const char* name;
  Bound (*make)(World&);
};

}  // namespace pixloom::test::c

/// The arguments may use the World `w`, and `out`.
#define ROW(function, ...)                   \
  Row {                                      \
    #function, [](World& w) {                \
      [[maybe_unused]] const Out out{w};     \
      return c::bind(function, __VA_ARGS__); \
    }                                        \
  }
