// GpuMat headers over memory from the CUDA runtime, which need no OpenCV built with CUDA.

#include "opencv/mats.hpp"
#include "support/cuda.hpp"

namespace pixloom::test {
namespace {

struct OwnGpuMat {
  OwnGpuMat(int width, int height) : rows(width * 3, height) {
    mat = cv::cuda::GpuMat(height, width, CV_8UC3, rows.block.get(), rows.pitch);
  }

  PitchedMemory rows;
  cv::cuda::GpuMat mat;
};

using GpuMats = CudaTest;

TEST_F(GpuMats, AreInputsAndOuts) {
  const cv::Mat photo = random_mat(641, 479);
  const OwnGpuMat input(641, 479);
  const OwnGpuMat output(101, 50);
  const OwnStream stream = own_stream();
  check(cudaMemcpy2DAsync(input.mat.data, input.mat.step, photo.data, photo.step, 641 * 3, 479,
                          cudaMemcpyDefault, stream.get()));
  const cv::Rect part(17, 33, 300, 200);
  const Tensor region = wrap(input.mat(part), {}, stream.get());
  EXPECT_EQ(region.device(), Device::cuda());
  EXPECT_EQ(region.color(), Color::bgr);

  resize(region, {.width = 101, .height = 50}, {.out = output.mat}).synchronize();
  const cv::Mat result(50, 101, CV_8UC3);
  check(cudaMemcpy2D(result.data, result.step, output.mat.data, output.mat.step, 101 * 3, 50,
                     cudaMemcpyDefault));
  EXPECT_TRUE(same_mat(result, cv_resize(photo(part), 101, 50)));
  EXPECT_TRUE(same_mat(to_mat(input.mat), photo));
  const Batch both = resize(std::vector{input.mat, output.mat}, {.width = 30, .height = 20});
  EXPECT_TRUE(same_mat(to_mat(both[1]), cv_resize(result, 30, 20)));
}

TEST_F(GpuMats, AreAllocatedByOpenCv) {
  if (cv::cuda::getCudaEnabledDeviceCount() == 0) GTEST_SKIP() << "this OpenCV has no CUDA";
  const cv::Mat photo = random_mat(101, 50);
  cv::Mat result;
  to_gpu_mat(to_layout(photo, "CHW", {.device = Device::cuda()})).download(result);
  EXPECT_TRUE(same_mat(result, photo));
}

}  // namespace
}  // namespace pixloom::test
