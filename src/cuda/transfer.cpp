#include "cuda/transfer.hpp"

#include <algorithm>
#include <deque>
#include <utility>

#include "cpu/copy.hpp"
#include "cpu/threads.hpp"
#include "cuda/runtime.hpp"
#include "cuda/staging.hpp"

namespace pixloom::cuda {
namespace {

using core::CopyPlan;
using std::int64_t;

// For less, ordering a second stream costs more than the overlap saves.
constexpr int64_t least_overlapped_bytes = 16 << 10;

// Uploads up to this size, such as the jobs of a list, take turns in a few lasting blocks. To
// allocate, order and free a new one would cost the host more than the upload itself.
constexpr int64_t slot_bytes = 512 << 10;

// The stream on which uploads and tables for another are made, beside the work that one has queued.
struct Lane {
  std::uint64_t serves;
  Stream stream;
  core::Queue queue;
  // What was queued before the last large upload. The next waits for it, so blocks cannot pile up.
  core::FencePtr last_call{};
  std::array<core::StoragePtr, 4> slots{};
  std::size_t turn = 0;
};

// Each thread keeps those of the last few streams it used.
Lane& lane_for(const core::Queue& queue) {
  thread_local std::deque<Lane> lanes;
  const auto found = std::ranges::find(lanes, queue.id, &Lane::serves);
  if (found != lanes.end()) return *found;
  if (lanes.size() == 8) lanes.pop_front();
  const Stream stream = Stream::create(queue.device);
  return lanes.emplace_back(Lane{queue.id, stream, core::open_queue(queue.device, stream)});
}

// The lane's next slot, which its stream may now write. Null if an unfinished Work holds it, since
// that has not yet noted its reads.
core::StoragePtr take_slot(Lane& lane) {
  core::StoragePtr& slot = lane.slots.at(lane.turn);
  if (slot.use_count() > 1) return nullptr;
  if (!slot) slot = core::Work(lane.queue.device, lane.stream).allocate(slot_bytes);
  lane.turn = (lane.turn + 1) % lane.slots.size();
  slot->hold(lane.queue, core::Access::write);
  return slot;
}

// Calls `part(from, to)` on the threads, for pieces of bytes `begin` to `end`.
template <class Part>
void in_pieces(int64_t begin, int64_t end, const Part& part) {
  constexpr int64_t piece = 256 << 10;
  cpu::parallel_for(core::ceil_div(end - begin, piece), [&](int64_t i) {
    part(begin + i * piece, std::min(begin + (i + 1) * piece, end));
  });
}

// Returns the end of the transfer, unless a graph captures it.
core::FencePtr send(std::byte* target, int64_t bytes, const core::Gpu::Fill& fill,
                    const core::Queue& queue) {
  core::FencePtr sent;
  for (int64_t begin = 0; begin < bytes; begin += Staging::max_bytes) {
    const int64_t end = std::min(begin + Staging::max_bytes, bytes);
    Staging staging(end - begin);
    in_pieces(begin, end,
              [&](int64_t from, int64_t to) { fill(staging.data() + (from - begin), from, to); });
    check(cudaMemcpyAsync(target + begin, staging.data(), end - begin, cudaMemcpyDefault,
                          queue.handle),
          "upload");
    sent = staging.sent(queue);
  }
  return sent;
}

// The strides of the plan's runs one after the other, as they cross the link.
std::array<int64_t, max_rank> wire_strides(const CopyPlan& plan) {
  std::array<int64_t, max_rank> strides{};
  int64_t stride = plan.run;
  for (int i = plan.rank - 1; i >= 0; --i) {
    strides[i] = stride;
    stride *= plan.shape[i];
  }
  return strides;
}

bool is_wire(const std::array<int64_t, max_rank>& strides, const CopyPlan& plan) {
  return std::equal(strides.begin(), strides.begin() + plan.rank, wire_strides(plan).begin());
}

// The plan cut in two at a packed buffer.
CopyPlan into_wire(CopyPlan plan, std::byte* wire) {
  plan.target = wire;
  plan.target_strides = wire_strides(plan);
  return plan;
}
CopyPlan out_of_wire(CopyPlan plan, const std::byte* wire) {
  plan.source = wire;
  plan.source_strides = wire_strides(plan);
  return plan;
}

void copy_on_device(const CopyPlan& plan, cudaStream_t stream) {
  if (plan.rank == 0) {
    check(cudaMemcpyAsync(plan.target, plan.source, plan.run, cudaMemcpyDefault, stream), "copy");
  } else {
    launch_copy(plan, stream);
    check(cudaGetLastError(), "launch a copy");
  }
}

void copy_up(const Tensor& source, const Tensor& target, core::Work& work) {
  // In the host's order: the GPU rearranges faster.
  const CopyPlan reversed =
      core::plan_copy(target, source);  // NOLINT(readability-suspicious-call-argument)
  CopyPlan plan = reversed;
  plan.source = reversed.target;
  plan.target = static_cast<std::byte*>(target.address());
  std::swap(plan.source_strides, plan.target_strides);

  const bool direct = is_wire(plan.target_strides, plan);
  std::byte* wire = direct ? plan.target : work.allocate(target.nbytes())->data();
  const auto fill = [&](std::byte* to, int64_t begin, int64_t end) {
    cpu::copy_part(into_wire(plan, to - begin), begin, end);
  };
  send(wire, target.nbytes(), fill, work.queue());
  if (!direct) copy_on_device(out_of_wire(plan, wire), work.queue().handle);
}

void copy_down(const CopyPlan& plan, core::Work& work) {
  const core::Queue& queue = work.queue();
  const int64_t bytes = plan.runs() * plan.run;
  const std::byte* wire = plan.source;
  if (!is_wire(plan.source_strides, plan)) {
    std::byte* packed = work.allocate(bytes)->data();
    copy_on_device(into_wire(plan, packed), queue.handle);
    wire = packed;
  }
  const auto end_of = [&](int64_t begin) { return std::min(begin + Staging::max_bytes, bytes); };
  const auto request = [&](int64_t begin) {
    auto staging = std::make_unique<Staging>(end_of(begin) - begin);
    check(cudaMemcpyAsync(staging->data(), wire + begin, end_of(begin) - begin, cudaMemcpyDefault,
                          queue.handle),
          "download");
    staging->sent(queue);
    return staging;
  };
  // One chunk travels while the one before is put in place.
  std::unique_ptr<Staging> next = request(0);
  for (int64_t begin = 0; begin < bytes; begin = end_of(begin)) {
    const auto chunk =
        std::exchange(next, end_of(begin) < bytes ? request(end_of(begin)) : nullptr);
    chunk->wait();
    const CopyPlan rest = out_of_wire(plan, chunk->data() - begin);
    in_pieces(begin, end_of(begin),
              [&](int64_t from, int64_t to) { cpu::copy_part(rest, from, to); });
  }
}

}  // namespace

Stream lane_beside(const core::Queue& queue) { return lane_for(queue).stream; }

const std::byte* upload(int64_t bytes, const core::Gpu::Fill& fill, core::Work& work) {
  if (bytes < least_overlapped_bytes || work.queue().capturing) {
    std::byte* block = work.allocate(bytes)->data();
    send(block, bytes, fill, work.queue());
    return block;
  }
  Lane& lane = lane_for(work.queue());
  core::StoragePtr block = bytes <= slot_bytes ? take_slot(lane) : nullptr;
  if (block) {
    block->note(send(block->data(), bytes, fill, lane.queue), core::Access::write);
  } else {
    const core::FencePtr earlier =
        std::exchange(lane.last_call, std::make_shared<const core::Fence>(work.queue()));
    core::Work transfer(work.device(), lane.stream);
    if (earlier) earlier->hold(transfer.queue());
    block = transfer.allocate(bytes);
    send(block->data(), bytes, fill, transfer.queue());
    transfer.finish();
  }
  work.use(block, core::Access::read);
  return block->data();
}

void copy(const Tensor& source, const Tensor& target, core::Work& work) {
  if (source.device() == target.device()) {
    copy_on_device(core::plan_copy(source, target), work.queue().handle);
    return;
  }
  if (source.device().is_cpu()) {
    copy_up(source, target, work);
  } else {
    copy_down(core::plan_copy(source, target), work);
  }
}

}  // namespace pixloom::cuda
