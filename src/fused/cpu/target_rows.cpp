#include "fused/cpu/target_rows.hpp"

#include <algorithm>

namespace pixloom::fused::simd {

using Form = pixel::Shortcut::Form;

namespace {

// For rows of interleaved pixels that fill those of an interleaved target, if they only move.
std::optional<PixelMove> pixel_move_of(const Pass& pass, const Job& job, int period) {
  const bool selects = pass.shortcut.form == Form::bytes && !pass.shortcut.grays;
  const int size = size_of(pass.target_type);
  PixelMove move{.from_pixel = period * size,
                 .to_pixel = pass.target_channels * size,
                 .mirrors = job.x.place.step < 0};
  move.pixels = 16 / std::max(move.from_pixel, move.to_pixel);
  if ((pass.after.count > 0 && !selects) ||
      placed(job.x).size() < std::max(job.x.size, move.pixels))
    return std::nullopt;
  std::uint8_t* order = move.order;
  for (int x = 0; x < move.pixels; ++x) {
    const int first = (move.mirrors ? move.pixels - 1 - x : x) * move.from_pixel;
    for (int c = 0; c < pass.target_channels; ++c) {
      const int from = selects ? pass.shortcut.from[c] : c;
      for (int byte = 0; byte < size; ++byte)
        *order++ = from == pixel::Op::opaque ? 0xff : first + from * size + byte;
    }
  }
  return move;
}

// One line for each that is streamed, which takes as long.
Fetcher beside_stores(std::span<const Upcoming> upcoming) {
  std::size_t lines = 0;
  for (const Upcoming& row : upcoming) lines += row.bytes / 64 + 2;
  return {upcoming, lines / (stream_turn / 64) + 1};
}

}  // namespace

bool keeps_pixels(const Pass& pass, const Job& job) {
  const int size = size_of(pass.target_type);
  return job.x.place.step > 0 && job.target.channel == size &&
         job.target.column == size * pass.target_channels &&
         suits_pixels(pass.after, pass.sample_type, pass.sample_channels);
}

TargetRows::TargetRows(const Pass& pass, const Job& job, bool streams, int period, Scratch& scratch)
    : pass_(pass),
      job_(job),
      streams_(streams),
      period_(period),
      kept_(period > 1 && period == pass.target_channels && keeps_pixels(pass, job) ? period : 1),
      rows_(pass.target_channels / kept_),
      placed_{placed(job.x).begin * kept_, placed(job.x).end * kept_},
      width_(static_cast<std::size_t>(job.x.size) * kept_),
      size_(size_of(pass.target_type)) {
  const std::size_t count = placed_.size();
  const std::size_t line_bytes = width_ * size_;
  const int channels = rows_;
  if (period > kept_) parted_ = scratch.planes(period, count * size_of(pass.sample_type));
  if (job.x.place.step < 0)
    mirrored_ = scratch.planes(pass.sample_channels, count * size_of(pass.sample_type));
  const Form form = pass.shortcut.form;
  if (pass.after.count > 0 && form != Form::bytes &&
      (form == Form::none || form == Form::table || pixels_.shortcut == nullptr)) {
    after_.emplace(pass.after, pass.sample_type, pass.sample_channels / kept_, pass.target_type,
                   channels, count, scratch, kept_);
  } else if (form != Form::none &&
             std::ranges::count(pass.shortcut.from.v, pixel::Op::opaque) > 0) {
    opaque_ = scratch.row(count);
    std::memset(opaque_, 255, count);
  }
  if (!after_ && pass.shortcut.grays) gray_ = scratch.row(count);
  line_ = scratch.planes(channels, line_bytes);
  if (count < width_ || placed(job.y).size() < job.y.size) {
    filled_ = scratch.planes(channels, line_bytes);
    for (int c = 0; c < channels; ++c) {
      fill_pixels(filled_[c], pass.target_type, kept_, job.x.size, &pass.fill.v[c]);
      std::memcpy(line_[c], filled_[c], line_bytes);
    }
  }
  if (channels > 1 && job.target.channel == size_ &&
      job.target.column == std::int64_t{channels} * size_) {
    merged_ = scratch.row(line_bytes * channels);
    if (period > 1) pixel_move_ = pixel_move_of(pass, job, period);
  }
}

TargetRows::~TargetRows() {
  if (streams_) move_.finish_streams();
}

Planes TargetRows::finish(int y, const Planes& sampled) {
  const pixel::Shortcut& shortcut = pass_.shortcut;
  const std::size_t count = placed_.size();
  const std::size_t end = static_cast<std::size_t>(placed_.end) * size_;
  const std::size_t margin = width_ * size_ - end;
  Planes rows = line_;
  Planes inner{};
  for (int c = 0; c < rows_; ++c) inner[c] = line_[c] + end - count * size_;
  if (after_) after_->run(sampled, inner, {placed_.begin, y, job_.image});
  for (int c = 0; c < rows_; ++c) {
    if (!after_) {
      const int from = shortcut.form == Form::none ? c : shortcut.from[c];
      const Row input = from == pixel::Op::opaque ? opaque_ : sampled[from];
      if (shortcut.form == Form::fma || shortcut.form == Form::split) {
        pixels_.shortcut(shortcut, c, input, pass_.target_type, count, inner[c]);
      } else if (count < width_) {
        std::memcpy(inner[c], input, count * size_);
      } else {
        rows[c] = input;
      }
    }
    // The last vector may have run over into the fill.
    if (margin > 0) std::memcpy(line_[c] + end, filled_[c], std::min<std::size_t>(margin, 64));
  }
  return rows;
}

void TargetRows::put(int y, Planes sampled, std::span<const Upcoming> upcoming) {
  // So that the memory is never idle, the next row is fetched while this one's pixels are moved or
  // parted. Streamed stores take over its second half.
  Upcoming early;
  Upcoming late;
  std::span<const Upcoming> first;
  if (period_ > kept_ && upcoming.size() == 1) {
    const auto [data, bytes] = upcoming[0];
    early = {data, streams_ ? bytes / 2 : bytes};
    late = {data + early.bytes, bytes - early.bytes};
    first = {&early, 1};
    upcoming = {&late, 1};
  }
  if (pixel_move_) {
    move_pixels(*pixel_move_, sampled[0], width_, merged_, first);
    const std::size_t bytes = width_ * pixel_move_->to_pixel;
    Fetcher fetcher = beside_stores(upcoming);
    return store_bytes(merged_, bytes, job_.target.at(0, y), fetcher);
  }
  if (parted_[0] != nullptr) {
    move_.split_and_fetch(sampled[0], size_of(pass_.sample_type), period_, placed_.size(), parted_,
                          first);
    sampled = parted_;
  }
  if (mirrored_[0] != nullptr) {
    for (int c = 0; c < pass_.sample_channels; ++c) {
      move_.reverse(sampled[c], size_of(pass_.sample_type), placed_.size(), mirrored_[c]);
    }
    sampled = mirrored_;
  }
  if (gray_ != nullptr) {
    pixels_.gray_bytes(pass_.shortcut, sampled, placed_.size(), gray_);
    sampled[0] = gray_;
  }
  store(y, finish(y, sampled), upcoming);
}

void TargetRows::fill(int y) { store(y, filled_, {}); }

void TargetRows::store_bytes(const std::uint8_t* from, std::size_t bytes, std::uint8_t* to,
                             Fetcher& fetcher) const {
  if (!streams_) {
    std::memcpy(to, from, bytes);
    return;
  }
  // A cache line that a row only partly covers is stored as usual, and all later stores would wait
  // for it to be read. So those of the next row are fetched now.
  const std::uintptr_t next = reinterpret_cast<std::uintptr_t>(to) + job_.target.row;
  for (const std::uintptr_t edge : {next, next + bytes}) {
    if (edge % 64 != 0) __builtin_prefetch(reinterpret_cast<const void*>(edge), 1);
  }
  move_.stream(from, bytes, to, fetcher);
}

void TargetRows::store(int y, const Planes& rows, std::span<const Upcoming> upcoming) const {
  const Target& target = job_.target;
  const std::size_t bytes = width_ * size_;
  Fetcher fetcher = beside_stores(upcoming);
  if (merged_ != nullptr) {
    move_.merge(rows, size_, rows_, width_, merged_);
    store_bytes(merged_, bytes * rows_, target.at(0, y), fetcher);
    return;
  }
  for (int c = 0; c < rows_; ++c) {
    std::uint8_t* to = target.at(0, y) + c * target.channel;
    if (target.column == std::int64_t{kept_} * size_) {
      store_bytes(rows[c], bytes, to, fetcher);
    } else {
      copy_elements(rows[c], size_, to, target.column, size_, width_);
    }
  }
}

}  // namespace pixloom::fused::simd
