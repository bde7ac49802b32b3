// The main job as another project does it: a folder from scripts/main_job.py, to a model's input.

#include <algorithm>
#include <cstring>
#include <iostream>
#include <pixloom/pixloom.hpp>

namespace px = pixloom;

namespace {

bool gives_expected_tensor(const std::filesystem::path& job) {
  std::vector<std::filesystem::path> files(std::filesystem::directory_iterator(job / "pictures"),
                                           {});
  std::ranges::sort(files);
  std::vector<px::Tensor> pictures;
  pictures.reserve(files.size());
  for (const std::filesystem::path& file : files) pictures.push_back(px::load(file));

  const px::Run run{.device = px::Device::parse("auto")};
  const px::Tensor batch = px::presets::imagenet()(pictures, run).tensor().to(px::Device::cpu());
  const px::Tensor expected = px::load(job / "expected.npy", {.color = {}});
  return batch.shape() == expected.shape() && batch.dtype() == expected.dtype() &&
         std::memcmp(batch.data(), expected.data(), batch.nbytes()) == 0;
}

// This fails if the library hides the exception's type.
bool catches_by_type(const std::filesystem::path& job) {
  try {
    px::load(job / "absent.png");
  } catch (const px::IoError&) {
    return true;
  }
  return false;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc == 2 && gives_expected_tensor(argv[1]) && catches_by_type(argv[1])) return 0;
  std::cerr << "The main job failed.\n";
  return 1;
}
