#include "support/strides.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <numeric>

namespace pixloom::test {
namespace {

int64_t round_up(int64_t value, int64_t unit) { return (value + unit - 1) / unit * unit; }

// Calls `visit(offset, bytes)` for the runs of contiguous elements, in row-major order.
template <class Visit>
void for_each_run(const Dims& shape, const Dims& strides, DType dtype, Visit visit) {
  if (std::ranges::count(shape, 0) != 0) return;
  int64_t run = size_of(dtype);
  auto rank = std::ssize(shape);
  while (rank > 0 && strides[rank - 1] == run) run *= shape[--rank];
  Dims at(rank);
  for (int64_t offset = 0, axis = 0; axis >= 0;) {
    visit(offset, run);
    for (axis = rank - 1; axis >= 0 && at[axis] + 1 == shape[axis]; --axis) {
      offset -= at[axis] * strides[axis];
      at[axis] = 0;
    }
    if (axis >= 0) {
      ++at[axis];
      offset += strides[axis];
    }
  }
}

void scatter(const Bytes& values, std::uint8_t* first, const Dims& shape, const Dims& strides,
             DType dtype) {
  const std::uint8_t* next = values.data();
  for_each_run(shape, strides, dtype, [&](int64_t offset, int64_t bytes) {
    std::memcpy(first + offset, next, bytes);
    next += bytes;
  });
}

struct Pattern {
  Dims strides;
  int64_t misalignment = 0;
};

Pattern random_pattern(Random& random, const Tensor& like) {
  const int rank = like.rank();
  const int64_t element = size_of(like.dtype());
  const int64_t kind = random.between(0, 99);
  const bool pitched = kind >= 35 && kind < 50;
  const bool region = kind >= 50 && kind < 72;
  const bool wild = kind >= 72;
  const int64_t unit = random.percent(25) ? 1 : element;

  std::vector<int> order(rank);
  std::iota(order.begin(), order.end(), 0);
  if (wild && random.percent(45)) {
    for (int i = rank - 1; i > 0; --i) std::swap(order[i], order[random.between(0, i)]);
  }
  Pattern pattern{Dims(rank), region || wild ? unit * random.between(0, 17) : 0};
  int64_t stride = element;
  for (int i = rank - 1; i >= 0; --i) {
    const int axis = order[i];
    const char label = like.layout().empty() ? '?' : like.layout()[axis];
    if (pitched && label == 'H') stride = round_up(stride, random.pick({4, 16, 32, 256}));
    if (region && (label == 'H' || label == 'N')) stride += unit * random.between(0, 19);
    if (wild && random.percent(25)) stride += unit * (random.percent(85) ? 1 : 9);
    pattern.strides[axis] = wild && random.percent(30) ? -stride : stride;
    stride *= std::max<int64_t>(like.shape()[axis], 1);
  }
  return pattern;
}

// Host bytes that begin, or end, at a page that cannot be accessed.
Tensor guarded(int64_t bytes, bool at_end) {
  const int64_t page = sysconf(_SC_PAGESIZE);
  const int64_t inner = round_up(bytes, page);
  void* block = mmap(nullptr, inner + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  std::uint8_t* first = static_cast<std::uint8_t*>(block) + page;
  if (block == MAP_FAILED || mprotect(first, inner, PROT_READ | PROT_WRITE) != 0) {
    throw std::bad_alloc();
  }
  return wrap(first + (at_end ? inner - bytes : 0),
              {.shape = {bytes}, .release = [=] { munmap(block, inner + 2 * page); }});
}

}  // namespace

Bytes gather(const std::uint8_t* first, const Dims& shape, const Dims& strides, DType dtype) {
  Bytes values(
      std::accumulate(shape.begin(), shape.end(), int64_t{size_of(dtype)}, std::multiplies{}));
  std::uint8_t* next = values.data();
  for_each_run(shape, strides, dtype, [&](int64_t offset, int64_t bytes) {
    std::memcpy(next, first + offset, bytes);
    next += bytes;
  });
  return values;
}

Scattered::Scattered(Random& random, const Tensor& like, bool with_values, Device device,
                     std::optional<Memory> memory) {
  const auto [strides, misalignment] = random_pattern(random, like);
  const bool has_guard = random.percent(60) && device.is_cpu() && !memory;
  const bool at_end = random.percent(65);
  // A tensor that is only read gets no margin, so that a sanitizer sees reads beyond it.
  const int64_t margin = with_values ? 0 : 256;
  offset_ = has_guard && !at_end ? 0 : margin + misalignment;
  int64_t bytes = size_of(like.dtype()) + (has_guard && at_end ? 0 : margin);
  for (int i = 0; i < like.rank(); ++i) {
    const int64_t reach = strides[i] * std::max<int64_t>(like.shape()[i] - 1, 0);
    (reach < 0 ? offset_ : bytes) += std::abs(reach);
  }
  bytes += offset_;

  initial_ = random_bytes(bytes, random.bits());
  if (with_values) scatter(bytes_of(like), &initial_[offset_], like.shape(), strides, like.dtype());
  if (has_guard) guard_ = at_end ? ", ends at a guard page" : ", begins at a guard page";
  buffer_ = has_guard ? guarded(bytes, at_end)
                      : Tensor::empty({bytes}, DType::uint8, {.device = device, .memory = memory});
  copy(wrap(initial_.data(), {.shape = {bytes}}), buffer_);
  tensor_ = wrap(static_cast<std::uint8_t*>(buffer_.data()) + offset_,
                 {.shape = like.shape(),
                  .strides = strides,
                  .dtype = like.dtype(),
                  .layout = like.layout(),
                  .color = like.color(),
                  .device = device,
                  .owner = std::make_shared<Tensor>(buffer_)});
}

std::string Scattered::str() const {
  std::ostringstream out;
  out << tensor_.str() << " in " << name_of(tensor_.memory()) << " memory, strides "
      << testing::PrintToString(tensor_.strides())
      << ", address % 256 = " << reinterpret_cast<std::uintptr_t>(tensor_.address()) % 256
      << guard_;
  return out.str();
}

testing::AssertionResult Scattered::holds(const Tensor& expected) const {
  tensor_.synchronize();
  const Bytes now = bytes_of(buffer_);
  const Bytes values = gather(&now[offset_], tensor_.shape(), tensor_.strides(), tensor_.dtype());
  if (testing::AssertionResult result = same(values, expected); !result) return result;
  Bytes allowed = initial_;
  scatter(values, &allowed[offset_], tensor_.shape(), tensor_.strides(), tensor_.dtype());
  if (allowed == now) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "the byte at offset " << std::ranges::mismatch(now, allowed).in1 - now.begin() - offset_
         << " was written but belongs to no element";
}

}  // namespace pixloom::test
