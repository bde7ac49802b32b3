#include <iostream>
#include <pixloom/pixloom.hpp>

#include "commands.hpp"

namespace pixloom::cli {
namespace {

void describe_machine() {
  std::cout << "pixloom     " << version() << (built_with_cuda() ? ", with" : ", without")
            << " the CUDA back end\n"
            << "cpu         " << device_name(Device::cpu()) << ", "
            << counted(num_threads(), "thread") << "\nsimd       ";
  for (const std::string& target : simd_targets()) {
    std::cout << ' ' << (target == simd_target() ? '[' + target + ']' : target);
  }
  std::cout << '\n';
  for (int index = 0; index < cuda_device_count(); ++index) {
    std::string label = Device::cuda(index).str();
    label.resize(12, ' ');
    std::cout << label << device_name(Device::cuda(index)) << '\n';
  }
  if (cuda_device_count() == 0) std::cout << "cuda        no usable GPU\n";
}

void describe_file(const Path& file, Load how) {
  how.color.reset();
  const Tensor image = load(file, how);
  // A pipe cannot be read twice.
  const std::string_view format = is_regular_file(file) ? file_format(file) : "image";
  std::cout << printable(file) << ": " << format << ", ";
  if (format == "npy" || image.layout() != "HWC") {
    std::cout << describe(image.shape(), "array,", image.dtype()) << '\n';
    return;
  }
  const std::string bands =
      image.channels() == 2 ? "gray and alpha" : counted(image.channels(), "band");
  std::cout << image.width() << 'x' << image.height() << ", "
            << (image.color() ? name_of(*image.color()) : bands) << ", " << name_of(image.dtype())
            << '\n';
}

}  // namespace

bool info(const std::vector<std::string>& files, const Load& how) {
  if (files.empty()) describe_machine();
  bool all_read = true;
  for (const std::string& file : files) {
    try {
      describe_file(file, how);
    } catch (const IoError& error) {
      complain(error.what());
      all_read = false;
    }
  }
  return all_read;
}

}  // namespace pixloom::cli
