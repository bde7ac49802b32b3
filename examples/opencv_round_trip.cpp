#include <opencv2/imgproc.hpp>
#include <pixloom/opencv.hpp>
namespace px = pixloom;

int main() {
  cv::Mat photo(960, 1280, CV_8UC3);
  cv::randu(photo, 0, 256);
  px::Tensor image = px::wrap(photo).to(px::Device::parse("auto"));  // the GPU, if there is one
  cv::Mat result = px::to_mat(px::resize(image, {.width = 300, .height = 225}));

  cv::resize(photo, photo, {300, 225});
  return cv::norm(result, photo) == 0 ? 0 : 1;  // the same bytes as OpenCV's
}
