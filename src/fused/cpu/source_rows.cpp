#include "fused/cpu/source_rows.hpp"

#include <algorithm>
#include <span>

namespace pixloom::fused::simd {

int ready_period(const Pass& pass, const Job& job) {
  if (pass.before.count > 0 || pass.is_yuv || job.x.view.step < 0) return 0;
  const int size = size_of(pass.source_type);
  const auto planes = std::span(job.source.planes, pass.source_channels);
  const auto is_aligned = [&](const Plane& plane) {
    return ((reinterpret_cast<std::uintptr_t>(plane.data) | plane.row) & (size - 1)) == 0;
  };
  if (!std::ranges::all_of(planes, is_aligned)) return 0;
  if (job.source.is_interleaved(pass.source_channels, size)) return pass.source_channels;
  return std::ranges::all_of(planes, [&](const Plane& plane) { return plane.column == size; }) ? 1
                                                                                               : 0;
}

SourceRows::SourceRows(const Pass& pass, const Job& job, Span columns, int extra, Scratch& scratch,
                       int ready_period)
    : pass_(pass), job_(job), columns_(columns), ready_period_(ready_period) {
  if (is_ready()) {
    plan_ready(scratch, extra);
    return;
  }
  const Window& view = job.x.view;
  const bool inside = view.holds(columns.begin) && view.holds(columns.end - 1);
  read_ = shown_by(view, inside ? columns : Span{view.begin, view.begin + view.count});
  const int odd = pass.is_yuv ? read_.begin % 2 : 0;  // decoding starts at a whole pair
  read_.begin -= odd;

  const std::size_t room = read_.size() + extra;
  plan_reads(scratch, room);
  if (pass.is_yuv) decoded_ = scratch.planes(3, room * size_of(pass.source_type));
  const int size = size_of(pass.sample_type);
  if (pass.before.count > 0) {
    before_.emplace(pass.before, pass.source_type, pass.source_channels, pass.sample_type,
                    pass.sample_channels, read_.size(), scratch);
    prepared_ = scratch.planes(pass.sample_channels, room * size);
  }
  if (!inside || view.step < 0 || odd != 0 || pass.has_border) {
    viewed_ = scratch.planes(pass.sample_channels,
                             static_cast<std::size_t>(columns.size() + extra) * size);
  }
}

void SourceRows::plan_ready(Scratch& scratch, int extra) {
  const Window& view = job_.x.view;
  pixel_ = std::int64_t{ready_period_} * size_of(pass_.source_type);
  overrun_ = extra * pixel_ + static_cast<std::int64_t>(slack);
  middle_.begin = std::clamp(view.begin, columns_.begin, columns_.end);
  middle_.end = std::clamp(view.begin + view.count, middle_.begin, columns_.end);
  read_ = shown_by(view, middle_);
  for (int c = 0; c < pass_.source_channels; c += ready_period_) {
    reads_[read_count_++] = {.plane = job_.source.planes[c],
                             .channels = ready_period_,
                             .first = read_.begin,
                             .count = read_.size()};
  }
  viewed_ = scratch.planes(read_count_, (columns_.size() + extra) * pixel_);
  if (pass_.border == Border::constant) return;
  for (int x = columns_.begin; x < middle_.begin; ++x)
    sides_[0].push_back(view.shown(pass_.border, x) * pixel_);
  for (int x = middle_.end; x < columns_.end; ++x)
    sides_[1].push_back(view.shown(pass_.border, x) * pixel_);
}

// Whether what follows the part of a row that is read is the caller's memory too: it must end
// before the last row does, and touch no page that lies wholly between two rows.
bool SourceRows::may_overrun(const Plane& plane, int row) const {
  constexpr std::int64_t page = 4096;
  const Window& view = job_.y.view;
  const std::int64_t behind = std::max((view.first - row) * plane.row,
                                       (view.inner(view.begin + view.count - 1) - row) * plane.row);
  const auto last = reinterpret_cast<std::uintptr_t>(plane.at(read_.end, row)) - 1;
  return behind >= overrun_ && (std::abs(plane.row) - read_.size() * pixel_ < page ||
                                last / page == (last + overrun_) / page);
}

Planes SourceRows::get_ready(int y, const Planes& spare) const {
  const int row = job_.y.view.shown(pass_.border, y);
  Planes rows = spare;
  for (int c = 0; c < read_count_; ++c) {
    const Plane& plane = reads_[c].plane;
    const auto target = [&](int x) { return spare[c] + (x - columns_.begin) * pixel_; };
    const auto fill = [&](Span span) {
      fill_pixels(target(span.begin), pass_.sample_type, ready_period_, span.size(),
                  &pass_.border_fill.v[c]);
    };
    if (row < 0) {
      fill(columns_);
    } else if (middle_.size() == columns_.size() && may_overrun(plane, row)) {
      rows[c] = const_cast<Row>(plane.at(read_.begin, row));
    } else {
      move_.copy(plane.at(read_.begin, row), middle_.size() * pixel_, target(middle_.begin));
      if (pass_.border == Border::constant) {
        fill({columns_.begin, middle_.begin});
        fill({middle_.end, columns_.end});
      } else {
        gather_pixels(plane.at(0, row), sides_[0], pixel_, target(columns_.begin));
        gather_pixels(plane.at(0, row), sides_[1], pixel_, target(middle_.end));
      }
    }
  }
  return rows;
}

void SourceRows::plan_reads(Scratch& scratch, std::size_t room) {
  const int size = size_of(pass_.source_type);
  const Plane* planes = job_.source.planes;
  raw_ = scratch.planes(pass_.source_channels, room * size);
  for (int c = 0; c < pass_.source_channels;) {
    const bool is_chroma = pass_.is_yuv && c > 0;
    Read& read = reads_[read_count_++];
    read = {.plane = planes[c],
            .first = is_chroma ? read_.begin / 2 : read_.begin,
            .count = is_chroma ? (read_.size() + 1) / 2 : read_.size(),
            .row_shift = is_chroma ? pass_.chroma_shift : 0};
    // The channels that interleave with this one, in any order, perhaps with unused ones between.
    const std::int64_t column = read.plane.column;
    const int group_end = pass_.is_yuv && c == 0 ? 1 : pass_.source_channels;
    const auto group = std::span(planes + c, planes + group_end);
    const std::uint8_t* lowest = std::ranges::min(group, {}, &Plane::data).data;
    unsigned taken = 0;
    bool interleaved =
        column > size && column <= std::int64_t{max_channels} * size && column % size == 0;
    for (const Plane& plane : group) {
      const std::int64_t offset = plane.data - lowest;
      interleaved = interleaved && plane.row == read.plane.row && plane.column == column &&
                    offset < column && offset % size == 0 && (taken >> (offset / size) & 1) == 0;
      if (!interleaved) break;
      taken |= 1U << (offset / size);
      read.to[static_cast<int>(offset / size)] = raw_[static_cast<int>(&plane - planes)];
    }
    if (interleaved) {
      read.plane.data = lowest;
      read.channels = static_cast<int>(column / size);
      read.has_gaps = std::ssize(group) < read.channels;
      for (int k = 0; k < read.channels; ++k) {
        if ((taken >> k & 1) == 0) read.to[k] = nullptr;
      }
      if (read.has_gaps && unused_ == nullptr) unused_ = scratch.row(room * size);
    } else {
      read.to = {{raw_[c]}};
    }
    c = interleaved ? group_end : c + 1;
  }
}

void SourceRows::fetch(Read& read, int row) {
  if (row == read.last_row) return;  // chroma, which nothing changes
  if (read.row_shift > 0) read.last_row = row;
  const int size = size_of(pass_.source_type);
  const std::uint8_t* from = read.plane.at(read.first, row);
  if (read.channels == 1) {
    copy_elements(from, read.plane.column, read.to[0], size, size, read.count);
    return;
  }
  // An unused channel of the last pixel may lie outside the caller's memory.
  const std::int64_t whole = read.has_gaps ? read.count - 1 : read.count;
  Planes to = read.to;
  std::ranges::replace(to.v, nullptr, unused_);
  move_.split(from, size, read.channels, whole, to);
  for (int k = 0; read.has_gaps && k < read.channels; ++k) {
    if (read.to[k] == nullptr) continue;
    std::memcpy(read.to[k] + whole * size, from + (whole * read.channels + k) * size, size);
  }
}

void SourceRows::apply_view(const Planes& from) {
  const Window& view = job_.x.view;
  const std::int64_t size = size_of(pass_.sample_type);
  const int begin = std::clamp(view.begin, columns_.begin, columns_.end);
  const int end = std::clamp(view.begin + view.count, begin, columns_.end);
  for (int c = 0; c < pass_.sample_channels; ++c) {
    const auto source = [&](int column) { return from[c] + (column - read_.begin) * size; };
    const auto target = [&](int x) { return viewed_[c] + (x - columns_.begin) * size; };
    if (begin < end && view.step > 0) {
      std::memcpy(target(begin), source(view.inner(begin)), (end - begin) * size);
    } else if (begin < end) {
      move_.reverse(source(view.inner(end - 1)), static_cast<int>(size), end - begin,
                    target(begin));
    }
    for (const Span side : {Span{columns_.begin, begin}, Span{end, columns_.end}}) {
      if (pass_.border == Border::constant) {
        fill_row(target(side.begin), pass_.sample_type, side.size(), pass_.border_fill[c]);
        continue;
      }
      for (int x = side.begin; x < side.end; ++x)
        std::memcpy(target(x), source(view.shown(pass_.border, x)), size);
    }
  }
}

std::span<const Upcoming> SourceRows::memory_of(int y) {
  if (!job_.y.view.holds(y)) return {};
  std::size_t count = 0;
  for (const Read& read : std::span(reads_, read_count_)) {
    const int row = job_.y.view.inner(y) >> read.row_shift;
    if (row == read.last_row) continue;
    upcoming_[count++] = {
        read.plane.at(read.first, row),
        static_cast<std::size_t>(read.count) * read.channels * size_of(pass_.source_type)};
  }
  return {upcoming_, count};
}

Planes SourceRows::get(int y) {
  if (is_ready()) return get_ready(y, viewed_);
  const int row = job_.y.view.shown(pass_.border, y);
  if (row < 0 || read_.size() == 0) {
    for (int c = 0; c < pass_.sample_channels; ++c) {
      fill_row(viewed_[c], pass_.sample_type, columns_.size(), pass_.border_fill[c]);
    }
    return viewed_;
  }
  for (Read& read : std::span(reads_, read_count_)) fetch(read, row >> read.row_shift);
  Planes rows = raw_;
  if (pass_.keeps_yuv) {
    for (const int c : {1, 2}) {  // interleaving a row with itself doubles it
      move_.merge({{raw_[c], raw_[c]}}, size_of(pass_.source_type), 2, (read_.size() + 1) / 2,
                  decoded_[c]);
      rows[c] = decoded_[c];
    }
  } else if (pass_.is_yuv) {
    pixel_kernels().decode_yuv(pass_.yuv, rows, read_.size(), decoded_);
    rows = decoded_;
  }
  if (before_) {
    before_->run(rows, prepared_);
    rows = prepared_;
  }
  if (viewed_[0] == nullptr) return rows;
  apply_view(rows);
  return viewed_;
}

}  // namespace pixloom::fused::simd
