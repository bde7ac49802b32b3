#include "sharing.hpp"

#include <algorithm>
#include <mutex>
#include <pixloom/runtime.hpp>

#include "arguments.hpp"

namespace pixloom::python {
namespace {

// A scope left open when its thread ends is leaked: the library's own list may be gone by then.
thread_local std::vector<std::pair<StreamScope*, CUstream_st*>> scopes;

Stream torch_stream(Device device) {
  static nb::handle raw_stream;  // once PyTorch uses a GPU, it does for good
  if (!raw_stream.is_valid()) {
    const nb::handle cuda = loaded_module("torch.cuda");
    if (!cuda.is_valid() || !nb::cast<bool>(cuda.attr("is_initialized")())) return {};
    // What compiled PyTorch code calls. The public way costs more than a launch.
    raw_stream = attribute(loaded_module("torch._C"), "_cuda_getCurrentRawStream").release();
    if (!raw_stream.is_valid()) {
      return read_as<Stream>({"torch", "stream", cuda.attr("current_stream")(device.index())});
    }
  }
  return stream_of(nb::cast<std::uintptr_t>(raw_stream(device.index())));
}

Stream cupy_stream(Device device) {
  const nb::handle cuda = loaded_module("cupy.cuda");
  if (!cuda.is_valid()) return {};
  const nb::object stream = cuda.attr("get_current_stream")(device.index());
  return stream_of(nb::cast<std::uintptr_t>(stream.attr("ptr")));
}

// Asks each framework once in a call.
class CurrentStreams {
 public:
  const Stream& get(Framework framework, Device device) {
    Known& known = known_.at(static_cast<std::size_t>(framework));
    if (known.device != device) known = {device, current_stream(framework, device)};
    return known.stream;
  }

 private:
  struct Known {
    Device device;
    Stream stream;
  };
  std::array<Known, frameworks.size() + 1> known_;
};

// The higher, the better the claim of `handle`'s framework to choose the stream.
std::pair<int, Framework> claim(const Handle& handle, bool is_in_scope) {
  if (handle.is_foreign) return {handle.peers ? 4 : 3, handle.follows};
  if (is_in_scope) return {0, Framework::none};
  if (handle.follows != Framework::none) return {2, handle.follows};
  for (const Framework framework : frameworks) {
    if (handle.peers && handle.peers->has(framework)) return {1, framework};
  }
  return {0, Framework::none};
}

struct Quarantine {
  static constexpr std::int64_t max_bytes = std::int64_t{256} << 20;
  static constexpr std::size_t max_tensors = 64;

  static Quarantine& instance() {
    static auto* const all = new Quarantine;  // tensors cannot be freed once the driver has gone
    return *all;
  }

  std::mutex mutex;
  std::vector<Tensor> tensors;
  std::int64_t bytes = 0;
};

bool torch_is_capturing() {
  return torch_stream(Device::cuda()) &&
         nb::cast<bool>(loaded_module("torch.cuda").attr("is_current_stream_capturing")());
}

}  // namespace

Stream current_stream(Framework framework, Device device) {
  if (framework == Framework::none) return {};
  return framework == Framework::torch ? torch_stream(device) : cupy_stream(device);
}

Peers::~Peers() {
  if (lent) quarantine(std::move(lent));
}

Handle::Handle(Tensor own, Framework framework) : tensor(std::move(own)), follows(framework) {
  if (const Device device = tensor.device(); device.is_cuda())
    peers = std::make_shared<Peers>(device);
}

Handle Handle::view(Tensor other) const {
  Handle result = *this;
  result.tensor = std::move(other);
  return result;
}

void Ordering::plan() {
  Device gpu = device_.value_or(Device::cpu());
  int best = 0;
  const bool is_in_scope = !scopes.empty();
  for (const Use& use : uses_) {
    if (gpu.is_cpu()) gpu = use.handle->tensor.device();
    if (const auto [strength, framework] = claim(*use.handle, is_in_scope); strength > best) {
      best = strength;
      follows_ = framework;
    }
  }
  if (gpu.is_cpu()) return;

  CurrentStreams current;
  if (!stream_) stream_ = current.get(follows_, gpu);
  const CUstream_st* own = (stream_ ? stream_ : Stream::current(gpu)).handle();
  for (const Use& use : uses_) {
    const Tensor& tensor = use.handle->tensor;
    const Peers* peers = use.handle->peers.get();
    if (peers == nullptr) continue;
    const Device device = peers->device;
    const auto order_with = [&](const Stream& other) {
      if (other && (other.handle() != own || device != gpu)) {
        others_.emplace_back(tensor, other);
      }
    };
    order_with(peers->stream);
    for (const Framework framework : frameworks) {
      if (peers->has(framework)) order_with(current.get(framework, device));
    }
    if (use.is_written && peers->opaque_owner) awaited_.push_back(tensor);
  }
}

void Ordering::before() const {
  for (const auto& [tensor, stream] : others_) tensor.record(stream);
}

void Ordering::after() const {
  for (const auto& [tensor, stream] : others_) tensor.data(stream);
  for (const Tensor& tensor : awaited_) tensor.synchronize();
}

void wait_for(const Handle& handle) {
  if (handle.tensor.memory() == Memory::host) return;
  std::vector<Stream> streams;
  if (handle.peers) {
    streams.push_back(handle.peers->stream);
    for (const Framework framework : frameworks) {
      if (!handle.peers->has(framework)) continue;
      streams.push_back(current_stream(framework, handle.tensor.device()));
    }
  }
  const WithoutGil released;
  for (const Stream& stream : streams) {
    if (stream) handle.tensor.record(stream);
  }
  handle.tensor.synchronize();
}

void enter_stream(const Stream& stream) {
  scopes.emplace_back(new StreamScope(stream), stream.handle());
}

void leave_stream(const Stream& stream) {
  // Generators and coroutines may leave in another order than they entered.
  const auto found = std::find_if(scopes.rbegin(), scopes.rend(), [&](const auto& scope) {
    return scope.second == stream.handle();
  });
  if (found == scopes.rend()) throw InvalidArgument("Stream: this thread did not enter it");
  delete found->first;
  scopes.erase(std::next(found).base());
}

void quarantine(Tensor tensor) noexcept {
  Quarantine& all = Quarantine::instance();
  const std::scoped_lock lock(all.mutex);
  all.bytes += tensor.nbytes();
  all.tensors.push_back(std::move(tensor));
}

void clear_quarantine(bool always) {
  Quarantine& all = Quarantine::instance();
  std::unique_lock lock(all.mutex);
  const bool full =
      all.bytes > Quarantine::max_bytes || all.tensors.size() > Quarantine::max_tensors;
  if (all.tensors.empty() || !(always || full)) return;
  lock.unlock();
  if (torch_is_capturing()) return;  // waiting for the GPU would spoil the graph

  std::vector<Tensor> tensors;
  lock.lock();
  tensors.swap(all.tensors);
  all.bytes = 0;
  lock.unlock();
  const WithoutGil released;
  std::vector<Device> idle;
  for (const Tensor& tensor : tensors) {
    if (std::ranges::count(idle, tensor.device()) == 0) {
      synchronize(idle.emplace_back(tensor.device()));
    }
  }
}

}  // namespace pixloom::python
