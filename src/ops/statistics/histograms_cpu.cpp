// The CPU's histograms, and the tables that equalise them.

#include <algorithm>
#include <mutex>

#include "cpu/threads.hpp"
#include "ops/statistics/rows.hpp"

namespace pixloom::ops::statistics {

using std::size_t;

void ByteTallies::add_run(const uint8_t* from, int64_t bytes) {
  int64_t i = 0;
  for (; i + ways <= bytes; i += ways) {
    size_t levels[ways];  // read first, so that no load waits behind a count's store
#pragma GCC unroll 12
    for (int way = 0; way < ways; ++way) levels[way] = from[i + way];
#pragma GCC unroll 12
    for (int way = 0; way < ways; ++way) ++counts_[way][levels[way]];
  }
  for (int way = 0; i + way < bytes; ++way) ++counts_[way][from[i + way]];
}

// Eight pixels at a time, which most masks either hide or show.
template <int C>
void ByteTallies::add_masked(const uint8_t* from, const uint8_t* mask, int pixels) {
  int64_t i = 0;
  for (; i + 8 <= pixels; i += 8) {
    if (pixel::read<uint64_t>(mask + i) == 0) continue;
#pragma GCC unroll 8
    for (int k = 0; k < 8; ++k) {
      const uint32_t shown = mask[i + k] != 0 ? 1 : 0;
#pragma GCC unroll 4
      for (int c = 0; c < C; ++c) counts_[(k * C + c) % ways][from[(i + k) * C + c]] += shown;
    }
  }
  for (; i < pixels; ++i) {
    for (int c = 0; c < C && mask[i] != 0; ++c) ++counts_[c][from[i * C + c]];
  }
}

void ByteTallies::add(const Part& part) {
  constexpr std::array masked{&ByteTallies::add_masked<1>, &ByteTallies::add_masked<2>,
                              &ByteTallies::add_masked<3>, &ByteTallies::add_masked<4>};
  for (int done = 0; done < part.count;) {
    const Part::Place place = part.at(done);
    if (place.mask == nullptr) {
      add_run(place.data, int64_t{place.run} * channels_);
    } else {
      (this->*masked[channels_ - 1])(place.data, place.mask, place.run);
    }
    done += place.run;
  }
}

std::array<uint32_t, byte_levels> ByteTallies::totals(int c) const {
  std::array<uint32_t, byte_levels> sums{};
  for (int way = c; way < ways; way += channels_) {
    for (int level = 0; level < byte_levels; ++level) sums[level] += counts_[way][level];
  }
  return sums;
}

void run_on_cpu(const CountBytes& job) {
  const PartList& parts = job.parts;
  std::fill_n(job.counts, parts.slots() * byte_levels, 0);
  std::mutex mutex;
  cpu::parallel_for(parts.count, [&](int64_t index) {
    const int task = parts.task_of(static_cast<int>(index));
    ByteTallies tallies(parts.channels);
    tallies.add(parts.part(task, static_cast<int>(index)));
    for (int c = 0; c < parts.channels; ++c) {
      const auto totals = tallies.totals(c);
      Count* to = job.counts + (int64_t{task} * parts.channels + c) * byte_levels;
      const std::scoped_lock lock(mutex);
      for (int level = 0; level < byte_levels; ++level) to[level] += totals[level];
    }
  });
}

void run_on_cpu(const CountValues& job) {
  const PartList& parts = job.parts;
  const int bins = job.binning.bins;
  std::fill_n(job.counts, parts.slots() * bins, 0);
  // As in ByteTallies, while the tables fit the cache. Each has a last bin for what is in none.
  const size_t ways = bins <= 2048 ? 4 : 1;
  const size_t length = bins + 1;
  const size_t step = ways == 1 ? 0 : length;
  std::mutex mutex;
  cpu::parallel_for(parts.count, [&](int64_t index) {
    const int task = parts.task_of(static_cast<int>(index));
    const Part part = parts.part(task, static_cast<int>(index));
    Reader reader(parts);
    std::vector<uint32_t> counts(parts.channels * ways * length);
    std::int32_t found[Reader::most + 3];
    for (int done = 0; done < part.count;) {
      const int count = reader.read(part, done, true);
      done += count;
      std::fill_n(found + count, 3, bins);
      for (int c = 0; c < parts.channels; ++c) {
        const Stretch values = reader.channel(c);
        row_kernels().find_bins(job.binning.shift >= 0 ? values : reader.reals(values), job.binning,
                                found);
        uint32_t* own = counts.data() + c * ways * length;
        for (int i = 0; i < count; i += 4) {
#pragma GCC unroll 4
          for (int k = 0; k < 4; ++k) ++(own + k * step)[found[i + k]];
        }
      }
    }
    const std::scoped_lock lock(mutex);
    for (size_t table = 0; table < parts.channels * ways; ++table) {
      Count* to = job.counts + (int64_t{task} * parts.channels + table / ways) * bins;
      for (int bin = 0; bin < bins; ++bin) to[bin] += counts[table * length + bin];
    }
  });
}

void run_on_cpu(const MakeEqualizers& job) {
  for (int64_t slot = 0; slot < int64_t{job.tasks.count} * job.channels; ++slot) {
    const Count* counts = job.counts + slot * byte_levels;
    Count first = 0;
    Count last = 0;
    Count total = 0;
    for (int level = 0; level < byte_levels; ++level) {
      if (first == 0) first = counts[level];
      if (counts[level] != 0) last = counts[level];
      total += counts[level];
    }
    float* table = job.table_of(slot);
    Count below = 0;
    for (int level = 0; level < byte_levels; below += counts[level++]) {
      table[level] = job.entry(level, below, counts[level], first, last, total);
    }
  }
}

}  // namespace pixloom::ops::statistics
