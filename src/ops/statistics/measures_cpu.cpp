// The CPU's extremes, matches and moments: threads summarise the parts, and then the slots.

#include <algorithm>

#include "cpu/threads.hpp"
#include "ops/statistics/rows.hpp"

namespace pixloom::ops::statistics {
namespace {

// Calls `work(reader, i)` for each `i` below `count`, on the threads.
void in_groups(const PartList& parts, int64_t count, int64_t group,
               const std::function<void(Reader&, int)>& work) {
  cpu::parallel_for((count + group - 1) / group, [&](int64_t index) {
    Reader reader(parts);
    for (int64_t i = index * group; i < std::min(index * group + group, count); ++i) {
      work(reader, static_cast<int>(i));
    }
  });
}

// `summarise(job, reader, part, first slot, summaries)` adds to empty summaries.
template <class Job, class Summarise>
void summarise_parts(const Job& job, const Summarise& summarise) {
  const PartList& parts = job.parts;
  const int group = 1 + 12 / (parts.channels * size_of(parts.dtype));
  in_groups(parts, parts.count, group, [&](Reader& reader, int index) {
    const int task = parts.task_of(index);
    auto* summaries = job.summaries + int64_t{index} * parts.channels;
    std::fill_n(summaries, parts.channels, typename Job::Summary{});
    summarise(job, reader, parts.part(task, index), int64_t{task} * parts.channels, summaries);
  });
}

template <class Job, class Summary = typename Job::Summary>
Summary slot_summary(const Job& job, int slot) {
  const PartList& parts = job.parts;
  const int first = parts.start_of(slot / parts.channels);
  const int count = parts.start_of(slot / parts.channels + 1) - first;
  Summary lanes[slot_lanes] = {};
  for (int i = 0; i < count; ++i) {
    lanes[i % slot_lanes].join(
        job.summaries[int64_t{first + i} * parts.channels + slot % parts.channels]);
  }
  for (int half = slot_lanes / 2; half > 0; half /= 2) {
    for (int i = 0; i < half; ++i) lanes[i].join(lanes[i + half]);
  }
  return lanes[0];
}

int count_shown(const Stretch& values) {
  if (values.mask == nullptr) return values.count;
  return row_kernels().differing({values.mask, nullptr, values.count, DType::uint8}, {0, 255});
}

// Calls `found(pixel)` for the matches among `values`, which start at `first`, in order. Stops and
// returns false once that does. Pieces without a match are passed over, and others cut finer.
template <int Piece, class Found>
bool find(const Stretch& values, int64_t first, const Pattern& pattern, const Found& found) {
  const int size = size_of(values.dtype);
  for (int i = 0; i < values.count; i += Piece) {
    const Stretch some{values.data + int64_t{i} * size,
                       values.mask == nullptr ? nullptr : values.mask + i,
                       std::min(Piece, values.count - i), values.dtype};
    if constexpr (Piece == 1) {
      const bool counts = some.mask == nullptr || *some.mask != 0;
      if (counts && !pattern.differs(bits_at(some.data, size)) && !found(first + i)) return false;
    } else if (row_kernels().differing(some, pattern) != count_shown(some)) {
      if (!find<(Piece > 128 ? 128 : 1)>(some, first + i, pattern, found)) return false;
    }
  }
  return true;
}

// The same for a channel of a part.
template <class Found>
void find(Reader& reader, const Part& part, int c, const Pattern& pattern, const Found& found) {
  for (int done = 0; done < part.count;) {
    const int count = reader.read(part, done, false);
    if (!find<2048>(reader.channel(c), part.first + done, pattern, found)) return;
    done += count;
  }
}

void find_ranges(const FindExtremes& job, Reader& reader, const Part& part, int64_t /*slot*/,
                 Range* ranges) {
  const RowKernels& kernels = row_kernels();
  for (int done = 0; done < part.count;) {
    const int64_t first = part.first + done;
    done += reader.read(part, done, false);
    for (int c = 0; c < job.parts.channels; ++c) {
      uint64_t ranks[2];
      if (!kernels.ranks(reader.channel(c), job.order, ranks)) continue;
      ranges[c].join({{Extreme::at(ranks[0], first), Extreme::at(ranks[1], first)}});
    }
  }
}

void count_matches(const CountMatches& job, Reader& reader, const Part& part, int64_t slot,
                   Tally* tallies) {
  const RowKernels& kernels = row_kernels();
  for (int done = 0; done < part.count;) {
    done += reader.read(part, done, false);
    const int shown = job.patterns != nullptr ? count_shown(reader.channel(0)) : 0;
    for (int c = 0; c < job.parts.channels; ++c) {
      const auto differing = [&](int side) {
        return kernels.differing(reader.channel(c), job.pattern(slot + c, side));
      };
      tallies[c].join(job.tally(shown, differing(0), job.patterns != nullptr ? differing(1) : 0));
    }
  }
}

void sum_bytes(const FindMoments& job, Reader& reader, const Part& part, int64_t /*slot*/,
               Sums* results) {
  const RowKernels& kernels = row_kernels();
  uint32_t sums[pixel::max_channels][2] = {};
  uint32_t count = 0;
  for (int done = 0; done < part.count;) {
    done += reader.read(part, done, false);
    count += count_shown(reader.channel(0));
    for (int c = 0; c < job.parts.channels; ++c) {
      kernels.sum_bytes(reader.channel(c), static_cast<uint8_t>(job.order.flip), sums[c]);
    }
  }
  for (int c = 0; c < job.parts.channels; ++c)
    results[c] = job.of_bytes(count, sums[c][0], sums[c][1]);
}

// Adds up the lanes in the order that `last_lanes` describes, and leaves each channel's first.
void fold(double (&lanes)[part_lanes], int channels) {
  for (int half = part_lanes / 2; half >= last_lanes; half /= 2) {
    for (int i = 0; i < half; ++i) lanes[i] += lanes[i + half];
  }
  for (int i = channels; i < last_lanes; ++i) lanes[i % channels] += lanes[i];
}

void sum_values(const FindMoments& job, Reader& reader, const Part& part, int64_t /*slot*/,
                Sums* results) {
  const int channels = job.parts.channels;
  Lanes lanes{};
  int count = 0;
  for (int done = 0; done < part.count;) {
    done += reader.read(part, done, true);
    Stretch values = reader.values();
    const int shown = count_shown(values) / channels;
    if (shown == 0) continue;
    values = reader.reals(values);
    if (count == 0) {
      int64_t first = 0;
      while (values.mask != nullptr && values.mask[first] == 0) ++first;
      for (int c = 0; c < channels; ++c) {
        const double pivot = Sums::pivot_for(
            pixel::load_number(values.dtype, values.data + (first + c) * size_of(values.dtype)));
        for (int i = c; i < part_lanes; i += channels) lanes.pivots[i] = pivot;
      }
    }
    count += shown;
    row_kernels().sum_reals(values, lanes);
  }
  fold(lanes.sums, channels);
  fold(lanes.squares, channels);
  for (int c = 0; c < channels; ++c) {
    results[c] = {static_cast<double>(count), lanes.pivots[c], lanes.sums[c], lanes.squares[c]};
  }
}

// Slots are little work, and a few are not worth a thread.
constexpr int slot_group = 16;

}  // namespace

void run_on_cpu(const FindExtremes& job) {
  const PartList& parts = job.parts;
  summarise_parts(job, find_ranges);
  in_groups(parts, parts.slots(), slot_group, [&](Reader& reader, int slot) {
    const Range range = slot_summary(job, slot);
    for (int side = 0; side < 2; ++side) {
      const Extreme extreme = range.sides[side];
      int64_t first = -1;
      if (extreme.lead != 0) {
        const Part part(parts.tasks[slot / parts.channels], parts.channels * size_of(parts.dtype),
                        parts.masked, extreme.from(), parts.pixels);
        const Pattern pattern = pattern_of(job.order, job.order.rank_of(side, extreme.rank));
        find(reader, part, slot % parts.channels, pattern, [&](int64_t pixel) {
          first = pixel;
          return false;
        });
      }
      job.store(slot, side, first);
    }
  });
}

void run_on_cpu(const CountMatches& job) {
  const PartList& parts = job.parts;
  summarise_parts(job, count_matches);
  in_groups(parts, parts.slots(), slot_group, [&](Reader& reader, int slot) {
    job.store(slot, slot_summary(job, slot));
    const int task = slot / parts.channels;
    const int c = slot % parts.channels;
    const int width = parts.tasks[task].source.width;
    for (int side = 0; side < 2 && job.capacity > 0; ++side) {
      int64_t listed = 0;
      for (int i = parts.start_of(task); i < parts.start_of(task + 1) && listed < job.capacity;
           ++i) {
        if (job.summaries[int64_t{i} * parts.channels + c].sides[side] == 0) continue;
        find(reader, parts.part(task, i), c, job.pattern(slot, side), [&](int64_t pixel) {
          job.locate(slot, side, listed++, pixel, width);
          return listed < job.capacity;
        });
      }
      std::fill_n(job.locations[side] + 2 * (slot * job.capacity + listed),
                  2 * (job.capacity - listed), -1);
    }
  });
}

void run_on_cpu(const FindMoments& job) {
  summarise_parts(job, size_of(job.parts.dtype) == 1 ? sum_bytes : sum_values);
  for (int slot = 0; slot < job.parts.slots(); ++slot) job.store(slot, slot_summary(job, slot));
}

}  // namespace pixloom::ops::statistics
