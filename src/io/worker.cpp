#include "io/worker.hpp"

#include <algorithm>
#include <bit>
#include <thread>
#include <utility>

#include "core/fork_mutex.hpp"
#include "core/storage.hpp"
#include "core/strided.hpp"
#include "io/file.hpp"
#include "io/orientation.hpp"

namespace pixloom::io {
namespace {

using std::int64_t;

// Enough for the link's full rate, and for a group's calls to cost little beside its decoding.
constexpr int64_t least_slab_bytes = 4 << 20;
// A larger picture gets memory of its own.
constexpr int64_t most_slab_bytes = 64 << 20;
constexpr int64_t most_group_bytes = 32 << 20;
constexpr int64_t alignment = 256;
// The CPU decodes a smaller JPEG in the time that it takes to hand it over.
constexpr int64_t least_gpu_side = 64;

// Pinning takes about as long as decoding into the memory once, and unpinning waits for the GPU.
// So some is kept for the next loader, as each epoch may make its own.
struct Spares {
  static constexpr int64_t most_bytes = 256 << 20;

  static Spares& instance() {
    static auto* const spares = new Spares;  // tensors cannot be freed once the driver has gone
    return *spares;
  }

  std::vector<Tensor> blocks;
  int64_t bytes = 0;
};

Tensor pinned_block(int64_t bytes) {
  {
    const std::scoped_lock lock(core::fork_mutex<Spares>());
    Spares& spares = Spares::instance();
    const auto found = std::ranges::find(spares.blocks, bytes, &Tensor::nbytes);
    if (found != spares.blocks.end()) {
      Tensor block = std::move(*found);
      spares.blocks.erase(found);
      spares.bytes -= bytes;
      return block;
    }
  }
  return Tensor::empty({bytes}, DType::uint8, {.memory = Memory::pinned});
}

// A packed HWC picture, or a run of bytes, at `offset` in a block.
Tensor part_of(const Tensor& block, int64_t offset, const Dims& shape, DType dtype) {
  const core::TensorData& whole = block.internal();
  return core::TensorData{whole.storage, whole.first + offset,
                          shape,         core::packed_strides(shape, dtype),
                          dtype,         shape.size() == 3 ? "HWC" : ""}
      .handle();
}

Bytes file_in(const Tensor& bytes) {
  return {static_cast<const std::uint8_t*>(bytes.address()),
          static_cast<std::size_t>(bytes.size())};
}

// CUDA's own wait spins, which would keep a core busy for each worker.
void sleep_until_done(Device device, const Stream& stream) {
  const core::Fence end(core::open_queue(device, stream));
  for (int naps = 0; naps < 200 && !end.reached(); ++naps) {
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  end.wait();
}

bool has_seed(const Step& step) {
  return std::ranges::any_of(step.op().parameters, [](const Parameter& parameter) {
    return std::string_view(parameter.name) == "seed";
  });
}

}  // namespace

Slab::~Slab() {
  try {
    give_back();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a failed GPU reads no more
  }
}

void Slab::give_back() {
  if (!mapped_) return;
  std::exchange(mapped_, {}).synchronize();
  const Tensor block = std::exchange(memory_, {});
  const std::scoped_lock lock(core::fork_mutex<Spares>());
  Spares& spares = Spares::instance();
  if (spares.bytes + block.nbytes() > Spares::most_bytes) return;
  spares.blocks.push_back(block);
  spares.bytes += block.nbytes();
}

void Slab::drop_spares() {
  Spares dropped;
  const std::scoped_lock lock(core::fork_mutex<Spares>());
  std::swap(dropped, Spares::instance());
}

void Slab::reset(int64_t bytes) {
  used_ = 0;
  if (mapped_) mapped_.synchronize();
  if (has_room(bytes)) return;
  give_back();
  bytes = std::max<int64_t>(std::bit_ceil<std::uint64_t>(bytes), least_slab_bytes);
  memory_ = device_.is_cpu() ? Tensor::empty({bytes}) : pinned_block(bytes);
  if (device_.is_cpu()) return;
  // A copy from the host is staged and waited for. One within a device is neither.
  core::TensorData view = memory_.internal();
  view.storage = std::make_shared<core::Storage>(core::Location{device_, Memory::managed},
                                                 view.first, nullptr);
  mapped_ = std::move(view).handle();
}

Tensor Slab::peek(const Dims& shape, DType dtype) const {
  return part_of(memory_, used_, shape, dtype);
}

bool Slab::holds(const Tensor& pixels) const {
  return memory_ && pixels.internal().storage == memory_.internal().storage;
}

void Slab::keep(int64_t bytes) { used_ += core::round_up(bytes, alignment); }

Tensor Slab::send(const Stream& stream) const { return mapped_.slice(0, 0, used_).clone(stream); }

Tensor Slab::moved(const Tensor& pixels, const Tensor& sent) const {
  core::TensorData view = pixels.internal();
  view.storage = sent.internal().storage;
  view.first = sent.internal().first + (view.first - memory_.internal().first);
  return std::move(view).handle();
}

Worker::Worker(const Pipeline& pipeline, const Loading& how)
    : pipeline_(pipeline),
      how_(how),
      is_random_(std::ranges::any_of(pipeline.steps(), has_seed)),
      reading_{how.load, [this](const Dims& shape, DType dtype) { return place(shape, dtype); }},
      slabs_{Slab(how.device), Slab(how.device)} {
  done_.reserve(max_group + 1);  // so that an error can always be handed back
}

Tensor Worker::place(const Dims& shape, DType dtype) {
  const int64_t bytes = core::element_count(shape) * size_of(dtype);
  if (bytes > most_slab_bytes) return Tensor::empty(shape, dtype);
  if (has_group() && !slab().has_room(bytes)) flush();
  if (!has_group()) slab().reset(bytes);
  return slab().peek(shape, dtype);
}

void Worker::add(Item item) {
  Member member{std::move(item), {}};
  try {
    if (how_.device.is_cuda() && !stream_) stream_ = Stream::create(how_.device);
    about(subject("load", member.item.path), [&] { read(member); });
    const Tensor& pixels = member.decoded.pixels;
    if (how_.device.is_cuda() && slab().holds(pixels) && pixels.is_packed()) {
      slab().keep(pixels.nbytes());
      group_bytes_ += last_result_bytes_.value_or(most_group_bytes) +
                      (member.header ? 3 * member.header->width * member.header->height : 0);
      group_.push_back(std::move(member));
      if (group_.size() == max_group || group_bytes_ >= most_group_bytes) flush();
      return;
    }
    run_alone(member);
  } catch (...) {
    member.item.error = std::current_exception();
  }
  done_.push_back(std::move(member.item));
}

void Worker::read(Member& member) {
  InputFile file(member.item.path);
  const Codec& codec = reader_of(file.head());
  const Bytes data = file.all(reading_.max_pixels);
  if (codec.name == "jpeg" && leave_to_gpu(data, member)) return;
  member.decoded = io::read(codec, data, reading_);
}

bool Worker::leave_to_gpu(Bytes file, Member& member) {
  if (!decodes_on_gpu(how_) || std::ssize(file) > most_slab_bytes) return false;
  if (!decoder_) decoder_ = open_decoder(how_.device);
  const JpegHeader header = read_jpeg_header(file, reading_);
  if (!header.is_plain || std::min(header.width, header.height) < least_gpu_side ||
      !decoder_->takes(file)) {
    return false;
  }
  member.header = header;
  member.decoded = {place({std::ssize(file)}, DType::uint8),
                    how_.load.upright ? header.orientation : 1};
  std::ranges::copy(file, static_cast<std::uint8_t*>(member.decoded.pixels.address()));
  return true;
}

void Worker::flush() {
  try {
    if (!std::ranges::all_of(group_,
                             [](const Member& member) { return member.header.has_value(); })) {
      const Tensor sent = slab().send(stream_);
      for (Member& member : group_) {
        if (!member.header) member.decoded.pixels = slab().moved(member.decoded.pixels, sent);
      }
    }
    decode_on_gpu();
    run_group();
  } catch (...) {
    for (Member& member : group_) {
      if (!member.item.result && !member.item.error) member.item.error = std::current_exception();
    }
  }
  for (Member& member : group_) done_.push_back(std::move(member.item));
  group_.clear();
  group_bytes_ = 0;
  turn_ = 1 - turn_;
}

void Worker::decode_on_gpu() {
  std::vector<Member*> members;
  std::vector<int64_t> offsets{0};
  for (Member& member : group_) {
    if (!member.header) continue;
    members.push_back(&member);
    offsets.push_back(offsets.back() +
                      core::round_up(3 * member.header->width * member.header->height, alignment));
  }
  if (members.empty()) return;
  const Tensor block =
      Tensor::empty({offsets.back()}, DType::uint8, {.device = how_.device, .stream = stream_});
  std::vector<GpuJpeg::Job> jobs;
  for (const Member* member : members) {
    const Dims shape{member->header->height, member->header->width, 3};
    jobs.push_back(
        {file_in(member->decoded.pixels),
         part_of(block, offsets[jobs.size()], shape, DType::uint8).with_color(how_.load.color)});
  }
  block.synchronize();
  const auto decode = [&](std::span<const GpuJpeg::Job> some) {
    const bool decoded = decoder_->decode(some, stream_);
    sleep_until_done(how_.device, stream_);
    return decoded;
  };
  // One file can fail them all. Each then gets its own try, so that its pixels never depend on the
  // files that it happened to be with.
  const bool all_decoded = decode(jobs);
  for (std::size_t i = 0; i < jobs.size(); ++i) {
    Member& member = *members[i];
    member.decoded.pixels = jobs[i].pixels;
    if (all_decoded || decode({&jobs[i], 1})) continue;
    try {
      about(subject("load", member.item.path), [&] {
        copy(io::read(reader_of(jobs[i].file), jobs[i].file, {how_.load}).pixels, jobs[i].pixels,
             stream_);
      });
    } catch (const IoError&) {
      member.item.error = std::current_exception();
    }
  }
}

void Worker::run_group() {
  std::vector<Member*> members;
  std::vector<Tensor> pictures;
  for (Member& member : group_) {
    if (member.item.error) continue;
    members.push_back(&member);
    pictures.push_back(upright(member.decoded.pixels, member.decoded.orientation));
  }
  std::optional<Batch> results;
  try {
    if (!is_random_) results = pipeline_(pictures, {.stream = stream_});
  } catch (const InvalidArgument&) {  // NOLINT(bugprone-empty-catch): alone, those at fault show
  }
  for (int64_t i = 0; i < std::ssize(members); ++i) {
    if (results) {
      note_result(members[i]->item, pictures[i], (*results)[i]);
    } else {
      run_alone(*members[i]);
    }
  }
}

void Worker::run_alone(Member& member) {
  try {
    const Tensor picture = upright(member.decoded.pixels, member.decoded.orientation);
    const auto seed =
        static_cast<int64_t>((static_cast<std::uint64_t>(how_.seed) << 32) + member.item.index);
    const Run run{.device = how_.device, .stream = stream_, .seed = seed};
    note_result(member.item, picture, pipeline_(std::vector{picture}, run)[0]);
  } catch (const InvalidArgument& error) {
    member.item.error = std::make_exception_ptr(
        InvalidArgument(core::text(subject("load", member.item.path), ": ", error.what())));
  }
}

void Worker::note_result(Item& item, const Tensor& picture, Tensor result) {
  item.width = picture.width();
  item.height = picture.height();
  last_result_bytes_ = result.nbytes();
  item.result = std::move(result);
}

}  // namespace pixloom::io
