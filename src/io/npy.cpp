#include "io/npy.hpp"

#include <bit>

#include "io/file.hpp"

namespace pixloom {

using core::require;

std::vector<std::uint8_t> io::npy_header(const Dims& shape, DType dtype) {
  require(dtype != DType::bfloat16, "NumPy has no bfloat16; use float16 or float32");
  const char native = std::endian::native == std::endian::little ? '<' : '>';
  const char kind = name_of(dtype).front();  // u, i or f, as NumPy has them
  std::string extents;
  for (const std::int64_t extent : shape) extents += core::text(extent, ", ");
  std::string fields =
      core::text("{'descr': '", size_of(dtype) == 1 ? '|' : native, kind, size_of(dtype),
                 "', 'fortran_order': False, 'shape': (", extents, ")}");
  // Room for `max_rank` extents of 19 digits, and a multiple of 64 as the format asks.
  constexpr std::size_t size = 256;
  std::vector<std::uint8_t> header{0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0, size - 10, 0};
  fields.resize(size - header.size() - 1, ' ');
  for (const char c : fields + '\n') header.push_back(c);
  return header;
}

struct NpyWriter::State {
  explicit State(const std::filesystem::path& path) : subject(io::subject("save", path)) {
    io::about(subject, [&] { file.emplace(path); });
  }

  io::OutputFile& open_file() {
    if (!file) core::fail("the writer has finished");
    return *file;
  }

  std::string subject;
  std::optional<io::OutputFile> file;
  Dims shape;  // empty before the first batch
  DType dtype{};
  std::int64_t bytes = 0;  // of the elements so far
};

NpyWriter::NpyWriter(const std::filesystem::path& path) : state_(std::make_unique<State>(path)) {}

NpyWriter::~NpyWriter() = default;

void NpyWriter::append(const Tensor& batch) {
  State& state = *state_;
  io::about(state.subject, [&] {
    require(batch.rank() > 0, "a batch needs a first dimension");
    Dims shape = batch.shape();
    if (!state.shape.empty()) {
      shape[0] = state.shape[0];
      require(shape == state.shape && batch.dtype() == state.dtype, "cannot append ", batch.shape(),
              " ", batch.dtype(), " to ", state.shape, " ", state.dtype);
      shape[0] += batch.shape()[0];
    }
    const std::int64_t start = std::ssize(io::npy_header(shape, batch.dtype()));
    const Tensor host = batch.to(Device::cpu()).packed();
    state.open_file().write_at(start + state.bytes, io::bytes_of(host));
    state.bytes += host.nbytes();
    state.shape = shape;
    state.dtype = batch.dtype();
  });
}

void NpyWriter::finish() {
  State& state = *state_;
  io::about(state.subject, [&] {
    require(!state.shape.empty(), "nothing was appended, so the shape is unknown");
    io::OutputFile& file = state.open_file();
    file.write_at(0, io::npy_header(state.shape, state.dtype));
    file.commit();
    state.file.reset();
  });
}

}  // namespace pixloom
