// Tensors, images, batches and allocators: their references, memory and views.

#include <cvcuda/OpResize.hpp>
#include <cvcuda/Workspace.hpp>
#include <thread>

#include "support.hpp"

namespace pixloom::test {
namespace {

class CompatObjects : public CompatTest {
 protected:
  static nvcv::Image image(nvcv::Size2D size, nvcv::ImageFormat format = nvcv::FMT_RGB8) {
    return nvcv::Image(size, format, allocator());
  }

  // As a client describes its own memory on this device.
  static nvcv::TensorData describe(const nvcv::TensorShape& shape, nvcv::DataType type,
                                   const Dims& strides, void* first) {
    nvcv::TensorDataStrided::Buffer buffer;
    std::ranges::copy(strides, buffer.strides);
    buffer.basePtr = static_cast<NVCVByte*>(first);
    if (device().is_cpu()) return nvcv::TensorDataStridedHost(shape, type, buffer);
    return nvcv::TensorDataStridedCuda(shape, type, buffer);
  }
  static nvcv::ImageData describe(nvcv::ImageFormat format,
                                  const nvcv::ImageBufferStrided& buffer) {
    if (device().is_cpu()) return nvcv::ImageDataStridedHost(format, buffer);
    return nvcv::ImageDataStridedCuda(format, buffer);
  }

  static Dims strides_of(const nvcv::Tensor& tensor) {
    const auto data = *tensor.exportData<nvcv::TensorDataStrided>();
    return {&data.stride(0), &data.stride(0) + data.rank()};
  }

  const Tensor& memory() {
    if (!memory_) memory_ = Tensor::empty({1 << 16}, DType::uint8, {.device = device()});
    return memory_;
  }
  NVCVByte* bytes() { return static_cast<NVCVByte*>(memory().data()); }

 private:
  Tensor memory_;
};
PIXLOOM_ON_EACH_DEVICE(CompatObjects);

TEST_P(CompatObjects, AFlatCopyOfAResultIsThePicture) {
  const cv::Mat photo = picture(1280, 960);
  for (const nvcv::Size2D size : {nvcv::Size2D(320, 240), nvcv::Size2D(300, 225)}) {
    const nvcv::Tensor out(1, size, nvcv::FMT_RGB8, {}, allocator());
    cvcuda::Resize{}(stream, to_nvcv(photo, device()), out, NVCV_INTERP_LINEAR);
    wrap(out).synchronize();
    const auto data = out.exportData<nvcv::TensorDataStrided>();
    EXPECT_EQ(data->IsCompatible<nvcv::TensorDataStridedCuda>(), device().is_cuda());
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(data->basePtr()) % 512, 0);
    const Tensor flat = wrap(data->basePtr(), {.shape = {size.h, size.w, 3}, .device = device()});
    EXPECT_TRUE(same_mat(to_mat(flat), cv_resize(photo, size.w, size.h)));
  }
}

TEST_P(CompatObjects, CopiesShareAndMovesEmpty) {
  nvcv::Tensor first = allocate({{2, 3}, "HW"}, nvcv::TYPE_F32);
  NVCVTensorHandle handle = first.handle();
  nvcv::Tensor second = first;
  first.setUserPointer(&first);
  EXPECT_TRUE(first == second && second.refCount() == 2 && second.userPointer() == &first);
  const nvcv::Tensor third = std::move(first);
  EXPECT_TRUE(first.empty() && first.refCount() == 0);  // NOLINT(bugprone-use-after-move)
  EXPECT_EQ(static_cast<const nvcv::Tensor&>(nvcv::TensorWrapHandle(handle)).refCount(), 2);
  EXPECT_EQ(nvcv::Tensor::FromHandle(handle, true).refCount(), 3);
  EXPECT_EQ(second.reset(), 1);
  EXPECT_EQ(third.shape(), nvcv::TensorShape({2, 3}, "HW"));
  EXPECT_EQ(third.dtype(), nvcv::TYPE_F32);

  int64_t shape[3];
  int32_t rank = 3;
  EXPECT_EQ(nvcvTensorGetShape(handle, &rank, shape), NVCV_SUCCESS);
  EXPECT_EQ((Dims{rank, shape[0], shape[1], shape[2]}), (Dims{2, 1, 2, 3}));
  rank = 1;
  EXPECT_EQ(nvcvTensorGetShape(handle, &rank, shape), NVCV_SUCCESS);
  EXPECT_EQ(shape[0], 3);
}

TEST_P(CompatObjects, NullAndDestroyedHandlesAreErrors) {
  NVCVTensorHandle destroyed = allocate({{4}, "N"}, nvcv::TYPE_U8).handle();
  const nvcv::Image other = image({2, 2});
  int count = -1;
  NVCVTensorData data;
  for (NVCVTensorHandle handle :
       {NVCVTensorHandle{}, destroyed, reinterpret_cast<NVCVTensorHandle>(other.handle())}) {
    EXPECT_EQ(nvcvTensorExportData(handle, &data), NVCV_ERROR_INVALID_ARGUMENT);
    EXPECT_EQ(nvcvTensorIncRef(handle, nullptr), NVCV_ERROR_INVALID_ARGUMENT);
    EXPECT_EQ(nvcvTensorRefCount(handle, &count), NVCV_ERROR_INVALID_ARGUMENT);
    EXPECT_EQ(nvcvTensorDecRef(handle, &count),
              handle == nullptr ? NVCV_SUCCESS : NVCV_ERROR_INVALID_ARGUMENT);
  }
  EXPECT_EQ(count, 0);
  EXPECT_EQ(nvcvImageGetFormat(other.handle(), nullptr), NVCV_ERROR_INVALID_ARGUMENT);
  EXPECT_STATUS(INVALID_OPERATION, "empty", nvcv::Tensor().exportData());
  EXPECT_STATUS(INVALID_OPERATION, "empty", nvcv::Image().exportData<nvcv::ImageDataStridedCuda>());
  EXPECT_REFUSED("tensor is empty", nvcv::Tensor().shape());
  EXPECT_REFUSED("image batch is empty", nvcv::ImageBatchVarShape().pushBack(other));
  EXPECT_REFUSED("image is empty", nvcv::ImageBatchVarShape(1).pushBack(nvcv::Image()));
}

TEST_P(CompatObjects, EditedStridesTakeEffect) {
  auto needs = nvcv::Tensor::CalcRequirements(2, {5, 4}, nvcv::FMT_RGB8);
  needs.strides[1] = 1000;
  needs.strides[0] = 4000;
  const nvcv::Tensor wide(needs, allocator());
  EXPECT_EQ(strides_of(wide), (Dims{4000, 1000, 3, 1}));
  const Mats mats = pictures(2, 5, 4);
  cvcuda::Resize{}(stream, tensor(mats), wide, NVCV_INTERP_LINEAR);
  EXPECT_TRUE(close(download(wide), mats));
  needs.strides[0] = 10;
  EXPECT_REFUSED("would overlap", nvcv::Tensor(needs, allocator()));
  EXPECT_EQ(nvcv::Tensor(0, {5, 4}, nvcv::FMT_RGB8, {}, allocator()).shape()[0], 0);
  EXPECT_STATUS(OUT_OF_MEMORY, "cannot allocate",
                allocate({{int64_t{1} << 50}, "N"}, nvcv::TYPE_U8));
}

TEST_P(CompatObjects, WrapsAnyStridesThatFitTheShape) {
  const cv::Mat mat = picture(9, 7);
  copy(mat, memory().slice(0, 0, 189).reshape({7, 9, 3}));
  const auto seen = [&](const nvcv::TensorShape& shape, const Dims& strides, int offset) {
    return to_mat(nvcv::TensorWrapData(describe(shape, nvcv::TYPE_U8, strides, bytes() + offset)));
  };
  cv::Mat upside_down;
  cv::flip(mat, upside_down, 0);
  EXPECT_TRUE(same_mat(seen({{1, 7, 9, 3}, "NHWC"}, {0, -27, 3, 1}, 162), upside_down));
  EXPECT_TRUE(same_mat(seen({{9, 7, 3}, "HWC"}, {3, 27, 1}, 0), mat.t()));

  EXPECT_REFUSED("{189, 26, 3, 1} do not describe the shape NHWC{1, 7, 9, 3}",
                 seen({{1, 7, 9, 3}, "NHWC"}, {189, 26, 3, 1}, 0));
  EXPECT_REFUSED("{63, 63, 7, 1} do not describe the shape NHWC{1, 9, 7, 1}",
                 seen({{1, 9, 7, 1}, "NHWC"}, {63, 63, 7, 1}, 0));
  EXPECT_REFUSED("below 1", seen({{0, 9}, "HW"}, {9, 1}, 0));
  EXPECT_REFUSED("basePtr is null",
                 nvcv::TensorWrapData(describe({{1}, "N"}, nvcv::TYPE_U8, {1}, nullptr)));
}

TEST(CompatWrapping, MemoryThatNobodyCanReadIsRefusedByOperators) {
  const nvcv::TensorDataStridedCuda::Buffer buffer{{3, 3, 1}, reinterpret_cast<NVCVByte*>(0x100)};
  const nvcv::Tensor wild =
      nvcv::TensorWrapData(nvcv::TensorDataStridedCuda({{1, 1, 3}, "HWC"}, nvcv::TYPE_U8, buffer));
  EXPECT_REFUSED("0x100",
                 cvcuda::Resize{}(nullptr, wild, to_nvcv(picture(2, 2)), NVCV_INTERP_LINEAR));
}

TEST(CompatWrapping, TheDefaultAllocatorUsesAGpuOrSaysWhatToDo) {
  const auto allocate = [] { return nvcv::Tensor(1, {2, 2}, nvcv::FMT_U8); };
  if (cuda_device_count() == 0) {
    EXPECT_STATUS(INTERNAL, "nvcv::HostAllocator()", allocate());
  } else {
    EXPECT_EQ(wrap(allocate()).device(), Device::cuda());
  }
}

TEST_P(CompatObjects, CleanupRunsOnceWithTheLastReference) {
  const nvcv::TensorData data = describe({{4, 6}, "HW"}, nvcv::TYPE_U8, {6, 1}, bytes());
  int runs = 0;
  nvcv::Tensor whole = nvcv::TensorWrapData(
      data, [&runs, only = std::make_unique<int>(1)](const nvcv::TensorData& given) {
        runs += given.shape(1) == 6 ? *only : 100;
      });
  nvcv::Tensor view = whole.reshape({{24}, "W"});
  EXPECT_EQ(whole.reset(), 1);
  Tensor native = wrap(view);
  view.reset();
  EXPECT_EQ(runs, 0);
  native = {};
  EXPECT_EQ(runs, 1);

  const auto count = [&](const auto& /*data*/) { ++runs; };
  EXPECT_REFUSED("overlap", nvcv::TensorWrapData(
                                describe({{4, 6}, "HW"}, nvcv::TYPE_U8, {5, 1}, bytes()), count));
  EXPECT_NO_THROW(nvcv::TensorWrapData(data, std::function<nvcv::TensorDataCleanupFunc>()));
  EXPECT_EQ(runs, 1);

  // An operator leaves no reference behind in a batch that it has used.
  nvcv::ImageBatchVarShape in(1);
  in.pushBack(nvcv::ImageWrapData(describe(nvcv::FMT_RGB8, {1, {{8, 8, 24, bytes()}}}), count));
  cvcuda::Resize{}(stream, in, batch(pictures(1, 3, 3)), NVCV_INTERP_LINEAR);
  EXPECT_EQ(runs, 1);
  in.clear();
  EXPECT_EQ(runs, 2);
}

TEST_P(CompatObjects, ReshapeIsAViewThatKeepsOffThePadding) {
  const nvcv::Tensor whole = allocate({{1, 225, 300, 3}, "NHWC"}, nvcv::TYPE_U8);
  const nvcv::Tensor rows = whole.reshape({{225, 900}, "HW"});
  EXPECT_EQ((Dims{whole.refCount(), rows.refCount()}), (Dims{2, 1}));
  EXPECT_EQ(strides_of(rows), (Dims{928, 1}));
  EXPECT_EQ(wrap(rows).address(), wrap(whole).address());
  EXPECT_EQ(strides_of(whole.reshape({{15, 15, 300, 3}, "NHWC"})), (Dims{13920, 928, 3, 1}));
  EXPECT_REFUSED("has no view", whole.reshape({{202500}, "W"}));
  EXPECT_REFUSED("does not hold", whole.reshape({{225, 300}, "HW"}));

  // More dimensions than Pixloom's own tensors have, and back.
  const Mats mats = pictures(1, 32, 16);
  const nvcv::Tensor deep = tensor(mats).reshape({{2, 2, 2, 2, 2, 2, 2, 2, 2, 3}, ""});
  EXPECT_TRUE(close(download(deep.reshape({{16, 32, 3}, "HWC"})), mats));
  EXPECT_REFUSED("more than 8", wrap(deep));
  EXPECT_EQ(
      wrap(allocate({{1, 1, 1, 1, 1, 1, 1, 1, 1, 8}, ""}, nvcv::TYPE_2F32).reshape({{8}, "W"}))
          .shape(),
      (Dims{8, 2}));
}

TEST_P(CompatObjects, AnImageBecomesATensor) {
  const nvcv::Image gray({300, 225}, nvcv::FMT_U8, allocator(), nvcv::MemAlignment().rowAddr(32));
  const nvcv::Tensor view = nvcv::TensorWrapImage(gray);
  EXPECT_EQ(gray.refCount(), 2);
  EXPECT_EQ(view.shape(), nvcv::TensorShape({1, 1, 225, 300}, "NCHW"));
  EXPECT_EQ(strides_of(view), (Dims{72000, 72000, 320, 1}));
  EXPECT_EQ(nvcv::TensorWrapImage(image({5, 4})).shape(), nvcv::TensorShape({1, 4, 5, 3}, "NHWC"));

  const auto planes = [&](int second, int third) {
    return nvcv::ImageWrapData(describe(
        nvcv::FMT_RGB8p,
        {3, {{5, 4, 8, bytes()}, {5, 4, 8, bytes() + second}, {5, 4, 8, bytes() + third}}}));
  };
  EXPECT_EQ(strides_of(nvcv::TensorWrapImage(planes(100, 200))), (Dims{300, 100, 8, 1}));
  EXPECT_REFUSED("evenly spaced", nvcv::TensorWrapImage(planes(100, 300)));
  EXPECT_REFUSED("subsampled", nvcv::TensorWrapImage(image({4, 4}, nvcv::FMT_NV12)));
}

TEST_P(CompatObjects, BadImagesAreRefused) {
  const auto wrapped = [&](nvcv::ImageFormat format, const nvcv::ImageBufferStrided& buffer) {
    return nvcv::ImageWrapData(describe(format, buffer));
  };
  EXPECT_REFUSED("numPlanes is 0", wrapped(nvcv::FMT_U8, {}));
  EXPECT_REFUSED("is empty", wrapped(nvcv::FMT_U8, {1, {{0, 4, 8, bytes()}}}));
  EXPECT_REFUSED("is null", wrapped(nvcv::FMT_U8, {1, {{4, 4, 8, nullptr}}}));
  EXPECT_REFUSED("block-linear", wrapped(nvcv::FMT_U8_BL, {1, {{4, 4, 8, bytes()}}}));
  EXPECT_REFUSED("buffer type 3", nvcv::ImageWrapData(nvcv::ImageDataCudaArray(nvcv::FMT_U8, {})));

  const auto resize = [&](const nvcv::Image& one) {
    nvcv::ImageBatchVarShape in(1);
    in.pushBack(one);
    cvcuda::Resize{}(stream, in, batch(pictures(1, 3, 3)), NVCV_INTERP_LINEAR);
  };
  EXPECT_REFUSED("rowStride 8 is less than a row's 12",
                 resize(wrapped(nvcv::FMT_RGB8, {1, {{4, 4, 8, bytes()}}})));
  EXPECT_REFUSED("it has 1 planes", resize(wrapped(nvcv::FMT_RGB8p, {1, {{4, 4, 8, bytes()}}})));
  EXPECT_REFUSED("subsampled", resize(image({4, 4}, nvcv::FMT_YUYV)));
}

TEST_P(CompatObjects, AnImageBatchHoldsReferencesUpToItsCapacity) {
  const std::vector images{image({5, 9}), image({7, 2}), image({1, 1}, nvcv::FMT_U8)};
  nvcv::ImageBatchVarShape all(4);
  EXPECT_EQ(all.maxSize(), nvcv::Size2D(0, 0));
  all.pushBack(images.begin(), images.begin() + 2);
  EXPECT_EQ(all.uniqueFormat(), nvcv::FMT_RGB8);
  EXPECT_STATUS(OVERFLOW, "no room", all.pushBack(images.begin(), images.end()));
  EXPECT_STATUS(OVERFLOW, "no room", all.pushBack([&] { return images[0]; }));
  EXPECT_EQ((Dims{all.numImages(), images[0].refCount(), images[2].refCount()}), (Dims{2, 2, 1}));

  NVCVImageHandle raw = nvcv::Image(images[2]).release();
  all.pushBack(&raw, &raw + 1);
  EXPECT_EQ(images[2].refCount(), 2);
  EXPECT_EQ(std::vector(all.begin(), all.end()), images);
  EXPECT_EQ((all.end() - 2)->size(), nvcv::Size2D(7, 2));
  EXPECT_EQ(all.maxSize(), nvcv::Size2D(7, 9));
  EXPECT_EQ(all.uniqueFormat(), nvcv::FMT_NONE);

  const auto data = *all.exportData<nvcv::ImageBatchVarShapeDataStrided>(stream);
  synchronize(device());
  nvcv::ImageBufferStrided second;
  NVCVImageFormat third = 0;
  const auto fetch = [](const auto* from, auto* to) {
    copy(wrap(from, {.shape = {sizeof *to}, .device = device()}),
         wrap(to, {.shape = {sizeof *to}}));
  };
  fetch(data.imageList() + 1, &second);
  fetch(data.formatList() + 2, &third);
  EXPECT_EQ(second.planes[0].basePtr,
            images[1].exportData<nvcv::ImageDataStrided>()->plane(0).basePtr);
  EXPECT_TRUE(third == nvcv::FMT_U8 && data.hostFormatList()[2] == third);

  EXPECT_STATUS(OVERFLOW, "past the end", all[3]);
  EXPECT_REFUSED("negative", all[-1]);
  EXPECT_STATUS(UNDERFLOW, "cannot take 4", all.popBack(4));
  EXPECT_REFUSED("negative", all.popBack(-1));
  EXPECT_REFUSED("negative", nvcv::ImageBatchVarShape(-1));
  all.popBack();
  EXPECT_EQ(images[2].refCount(), 1);
  all.reset();
  EXPECT_EQ(images[0].refCount(), 1);
}

TEST_P(CompatObjects, ATensorBatchTakesOneRankTypeAndLayout) {
  nvcv::TensorBatch all(2);
  EXPECT_TRUE(all.rank() == -1 && all.dtype() == nvcv::DataType() &&
              all.layout() == nvcv::TENSOR_NONE);
  const nvcv::Tensor first = allocate({{2, 3}, "HW"}, nvcv::TYPE_S16);
  all.pushBack(first);
  EXPECT_REFUSED("differs", all.pushBack(allocate({{2, 3}, "NW"}, nvcv::TYPE_S16)));
  EXPECT_REFUSED("differs", all.setTensor(0, allocate({{2, 3}, "HW"}, nvcv::TYPE_U16)));
  all.pushBack(allocate({{9, 70}, "HW"}, nvcv::TYPE_S16));
  EXPECT_STATUS(OVERFLOW, "no room", all.pushBack(first));
  EXPECT_TRUE(all[0] == first && all.numTensors() == 2 && all.rank() == 2);

  const auto* list = all.exportData(stream).cast<nvcv::TensorBatchDataStrided>()->buffer().tensors;
  synchronize(device());
  NVCVTensorBatchElementStrided second;
  copy(wrap(list + 1, {.shape = {sizeof second}, .device = device()}),
       wrap(&second, {.shape = {sizeof second}}));
  EXPECT_EQ((Dims{second.shape[1], second.stride[0]}), (Dims{70, 160}));

  EXPECT_STATUS(UNDERFLOW, "cannot take 3", all.popTensors(3));
  all.setTensor(0, all[1]);
  EXPECT_EQ(first.refCount(), 1);
}

TEST_P(CompatObjects, ACustomAllocatorSeesOneBlockForEachObject) {
  std::vector<Dims> log;
  nvcv::Tensor kept;
  {
    const nvcv::CustomAllocator mine{
        nvcv::CustomCudaMemAllocator{[&](int64_t size, int32_t align) -> void* {
                                       log.push_back({size, align});
                                       return size > memory().size() ? nullptr : bytes();
                                     },
                                     [&](void* data, int64_t size, int32_t align) {
                                       log.push_back({data == bytes() ? -size : 0, align});
                                     }}};
    kept = nvcv::Tensor(1, {10, 10}, nvcv::FMT_RGB8, nvcv::MemAlignment().baseAddr(64), mine);
    EXPECT_EQ(mine.refCount(), 2);
    EXPECT_STATUS(OUT_OF_MEMORY, "no 1000448 bytes", nvcv::Image({1000, 1000}, nvcv::FMT_U8, mine));
    void* block = mine.hostMem().alloc(64, 32);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(block) % 32, 0);
    mine.hostMem().free(block, 64, 32);
    EXPECT_REFUSED("not a multiple", mine.hostMem().alloc(65, 32));
  }
  kept.reset();
  EXPECT_EQ(log, (std::vector<Dims>{{320, 64}, {1000448, 512}, {-320, 64}}));

  const auto host = [] {
    return nvcv::CustomHostMemAllocator([](int64_t, int32_t) { return nullptr; },
                                        [](void*, int64_t, int32_t) {});
  };
  EXPECT_REFUSED("given twice", nvcv::CreateCustomAllocator(host(), host()));
  EXPECT_REFUSED("is null", nvcv::CustomHostMemAllocator(std::function<void*(int64_t, int32_t)>(),
                                                         [](void*, int64_t, int32_t) {}));
  EXPECT_EQ(nvcv::CustomAllocator<>{}.refCount(), 1);

  cvcuda::UniqueWorkspace workspace =
      cvcuda::AllocateWorkspace({{100, 64}, {}, {device().is_cuda() ? 100U : 0U, 256}});
  EXPECT_EQ(workspace.get().hostMem.req.size, 128);
  EXPECT_EQ(workspace.get().cudaMem.data != nullptr, device().is_cuda());
  workspace = {};
  EXPECT_EQ(workspace.get().hostMem.data, nullptr);
}

TEST_P(CompatObjects, PixloomsTensorsAndMatsConvertWithoutACopy) {
  namespace px = pixloom;
  const cv::Mat photo = picture(64, 48)({3, 2, 50, 40});
  const nvcv::Tensor small(1, {30, 20}, nvcv::FMT_BGR8, {}, allocator());

  const nvcv::Tensor image = px::to_nvcv(photo, device());
  cvcuda::Resize{}(stream, image, small, NVCV_INTERP_LINEAR);
  const cv::Mat result = px::to_mat(small);

  EXPECT_TRUE(same_mat(result, cv_resize(photo, 30, 20)));
  EXPECT_TRUE(same_mat(to_mat(resize(image, {.width = 30, .height = 20})), result));
  EXPECT_EQ(to_nvcv(photo).exportData<nvcv::TensorDataStridedHost>()->basePtr(),
            reinterpret_cast<nvcv::Byte*>(photo.data));
  EXPECT_EQ(wrap(image).color(), Color::bgr);
  EXPECT_EQ(wrap(to_nvcv(memory())).address(), memory().address());
  EXPECT_REFUSED("bfloat16", to_nvcv(Tensor::empty({2}, DType::bfloat16)));
  EXPECT_REFUSED("C64", wrap(allocate({{2}, "N"}, nvcv::TYPE_C64)));
}

TEST_P(CompatObjects, ThreadsShareOperatorsAndInputs) {
  const cvcuda::Resize op;
  const Mats inputs = mixed_pictures();
  const nvcv::ImageBatchVarShape in = batch(inputs);
  std::vector<std::jthread> threads;
  threads.reserve(4);
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([&, t] {
      for (int width = 1; width < 80; ++width) {  // more pipelines than the cache holds
        const Mats expected =
            mapped(inputs, [&](const cv::Mat& mat, int) { return cv_resize(mat, width, t + 1); });
        const nvcv::ImageBatchVarShape out = batch_for(expected);
        op(stream, nvcv::ImageBatchVarShape(in), out, NVCV_INTERP_LINEAR);
        EXPECT_TRUE(close(download(out), expected));
      }
    });
  }
}

}  // namespace
}  // namespace pixloom::test
