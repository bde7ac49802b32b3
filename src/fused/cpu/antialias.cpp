#include "fused/cpu/antialias.hpp"

#include <algorithm>
#include <bit>
#include <utility>

#include "core/cache.hpp"
#include "core/strided.hpp"
#include "fused/cpu/recent.hpp"

namespace pixloom::fused::simd {
namespace {

using std::size_t;

constexpr int header = pixel::Table::header;
// With 3 channels and 16 rows, this many pairs are 18 KiB.
constexpr int tile_pairs = 96;

Span joined(Span a, Span b) { return {std::min(a.begin, b.begin), std::max(a.end, b.end)}; }

// A filter that does not widen skips most rows of a large image.
std::vector<int> used_by(const Axis& axis, Span outputs, Span inputs) {
  std::vector<bool> is_used(inputs.size());
  for (int d = outputs.begin; d < outputs.end; ++d)
    std::fill_n(is_used.begin() + (axis.entry(d)[0] - inputs.begin), axis.entry(d)[1], true);
  std::vector<int> used;
  for (int i = 0; i < inputs.size(); ++i) {
    if (is_used[i]) used.push_back(inputs.begin + i);
  }
  return used;
}

void choose_parts(const Axis& axis, Span outputs, Paired& table) {
  unsigned bits = 0;
  unsigned largest = 0;
  for (int d = outputs.begin; d < outputs.end; ++d) {
    for (const int weight : std::span(axis.entry(d) + header, axis.entry(d)[1])) {
      bits |= static_cast<unsigned>(weight);
      largest = std::max<unsigned>(largest, std::abs(weight));
    }
  }
  table.shift = std::max(static_cast<int>(std::bit_width(largest)) - 15, 0);
  table.parts = table.shift <= std::countr_zero(bits) ? 1 : 2;
  if (table.parts == 2) table.shift = Paired::low_bits;
}

void cut_into_tiles(Paired& table) {
  // Neighbouring tiles both turn the pairs that they share, which should be a small part.
  const int most = std::max(tile_pairs, 4 * table.steps);
  for (int i = 0; i < std::ssize(table.pairs); i += Paired::group) {
    Span pairs = table.pairs[i];
    for (const Span each : std::span(&table.pairs[i], Paired::group))
      pairs = joined(pairs, {each.begin, each.begin + table.steps});
    if (table.tiles.empty() || joined(table.tiles.back().pairs, pairs).size() > most)
      table.tiles.push_back({{i, i}, pairs});
    Paired::Tile& tile = table.tiles.back();
    tile = {{tile.outputs.begin, i + Paired::group}, joined(tile.pairs, pairs)};
    table.longest_tile = std::max(table.longest_tile, tile.pairs.size());
  }
}

Paired make_paired(const Axis& axis, Span outputs, bool is_y) {
  Paired table;
  table.inputs = inputs_of(axis, outputs);
  if (is_y) table.used = used_by(axis, outputs, table.inputs);
  const auto position = [&](const int* entry) {
    return is_y ? static_cast<int>(std::ranges::lower_bound(table.used, entry[0]) -
                                   table.used.begin())
                : entry[0] - table.inputs.begin;
  };
  for (int d = outputs.begin; d < outputs.end; ++d) {
    const int first = position(axis.entry(d));
    table.pairs.push_back({first / 2, (first + std::max(axis.entry(d)[1], 1) + 1) / 2});
    table.steps = std::max(table.steps, table.pairs.back().size());
  }
  table.pairs.resize(core::round_up(outputs.size(), Paired::group), table.pairs.back());

  choose_parts(axis, outputs, table);
  table.weights.resize(table.pairs.size() * table.steps * table.parts);
  for (int i = 0; i < outputs.size(); ++i) {
    const int* entry = axis.entry(outputs.begin + i);
    std::int32_t* weights = table.weights.data() + (table.weights_of(i) - table.weights.data());
    const int odd = position(entry) % 2;
    for (int tap = 0; tap < entry[1]; ++tap) {
      const int weight = entry[header + tap];
      const int parts[2] = {weight >> table.shift, weight & ((1 << table.shift) - 1)};
      std::int32_t* pair =
          weights + static_cast<size_t>((tap + odd) / 2) * Paired::group * table.parts;
      for (int p = 0; p < table.parts; ++p)
        pair[p] |= static_cast<std::int32_t>((parts[p] & 0xffffU) << (tap + odd) % 2 * 16);
    }
  }
  if (!is_y) cut_into_tiles(table);
  return table;
}

// Entries `outputs` of the axis's table. Cached, up to 16 MiB.
std::shared_ptr<const Paired> paired(Axis axis, Span outputs, bool is_y) {
  using Key = std::tuple<TableKey, int, int, bool>;
  static auto* const cache = new core::Cache<Key, Paired>(16 << 20);
  const auto make = [&] {
    const TableWords words = bind_host_table(axis);
    Paired table = make_paired(axis, outputs, is_y);
    const auto bytes = std::span(table.used).size_bytes() + std::span(table.pairs).size_bytes() +
                       std::span(table.weights).size_bytes() + std::span(table.tiles).size_bytes();
    return std::pair(std::move(table), static_cast<std::int64_t>(bytes));
  };
  const Key key{key_of(axis.table), outputs.begin, outputs.end, is_y};
  return find_recent(axis.table, key, [&] { return cache->get(key, make); });
}

}  // namespace

AntialiasedRows::AntialiasedRows(const Pass& pass, const Job& job, Span columns, Span rows,
                                 Scratch& scratch)
    : pass_(pass),
      job_(job),
      first_output_(outputs_of(job.y).begin),
      x_(paired(job.x, columns, false)) {
  y_ = paired(is_tall(job.sampler) ? unchanged(job.y, job.y.table.out) : job.y, outputs_of(job.y),
              true);
  pairs_ = y_->pairs[rows.begin - first_output_];
  for (int y = rows.begin; y < rows.end; ++y) pairs_ = joined(pairs_, y_->pairs[y - first_output_]);

  const int extra = 2 * x_->steps + 16;
  if (is_tall(job.sampler)) {
    upright_job_ = std::make_unique<Job>(job);
    upright_job_->sampler = Sampler::antialias;
    upright_job_->x = unchanged(job.x, job.x.table.in);
    const Span inputs{input_of(0, 0), input_of(0, 2 * pairs_.size()) + 1};
    upright_ = std::make_unique<AntialiasedRows>(pass, *upright_job_, x_->inputs, inputs, scratch);
  } else {
    const int period = ready_period(pass, job);
    source_.emplace(pass, job, x_->inputs, extra, scratch,
                    job.premultiplies || period == 2 ? 0 : period);
    band_.period = source_->period();
  }

  band_.channels = pass.sample_channels;
  band_.plane = core::round_up(columns.size(), 16);
  band_.tile = scratch.row(size_t{4} * kernels_.rows * band_.channels * (x_->longest_tile + 8));
  const size_t count =
      core::round_up(static_cast<std::int64_t>(band_.plane) * pass.sample_channels, 64);
  // The odd line keeps the rows from competing for the same sets of the cache.
  band_.pitch = 4 * count + 64;
  result_ = scratch.row(count);
  for (Planes& spare : std::span(spare_, kernels_.rows)) {
    spare = scratch.planes(band_.channels / band_.period,
                           static_cast<size_t>(x_->inputs.size() + extra) * band_.period);
  }
  ring_.resize(core::ceil_div(y_->steps - 1, kernels_.rows / 2) + 1);
  for (Slot& slot : ring_) slot.pairs = scratch.row(band_.pitch * kernels_.rows / 2);
  taps_.resize(y_->steps);
}

int AntialiasedRows::input_of(int band, int row) const {
  const int end = std::min(2 * pairs_.end, static_cast<int>(y_->used.size()));
  return y_->used[std::min(2 * pairs_.begin + band * kernels_.rows + row, end - 1)];
}

Planes AntialiasedRows::read(int y, const Planes& spare) {
  if (source_ && source_->is_ready()) return source_->get_ready(y, spare);
  const Planes rows = upright_ ? upright_->get_premultiplied(y) : source_->get(y);
  const size_t count = x_->inputs.size();
  const int alpha = pass_.sample_channels - 1;
  for (int c = 0; c <= alpha; ++c) {
    std::memcpy(spare[c], rows[c], count);
    if (job_.premultiplies && !upright_ && c < alpha)
      pixel_kernels().premultiply(rows[alpha], count, spare[c]);
  }
  return spare;
}

void AntialiasedRows::make_band(int band, Row to) {
  const int next = band + job_.y.place.step;
  const bool has_next = source_ && next >= 0 && next * kernels_.rows < 2 * pairs_.size();
  size_t upcoming = 0;
  for (int row = 0; row < kernels_.rows; ++row) {
    const Planes planes = read(input_of(band, row), spare_[row]);
    for (int c = 0; c < max_channels; ++c) band_.rows[c][row] = planes[c];
    if (!has_next) continue;
    for (const Upcoming& part : source_->memory_of(input_of(next, row)))
      upcoming_[upcoming++] = part;
  }
  band_.upcoming = {upcoming_, upcoming};
  band_.to = to;
  kernels_.along_x(*x_, band_);
}

Planes AntialiasedRows::get_premultiplied(int y) {
  const Span pairs = y_->pairs[y - first_output_];
  const int band_pairs = kernels_.rows / 2;
  int band = (pairs.begin - pairs_.begin) / band_pairs;
  int pair = (pairs.begin - pairs_.begin) % band_pairs;
  for (int tap = 0; tap < pairs.size(); ++band, pair = 0) {
    Slot& slot = ring_[static_cast<unsigned>(band) % static_cast<unsigned>(ring_.size())];
    if (std::exchange(slot.band, band) != band) make_band(band, slot.pairs);
    for (; pair < band_pairs && tap < pairs.size(); ++pair)
      taps_[tap++] = slot.pairs + pair * band_.pitch;
  }
  kernels_.along_y(*y_, y - first_output_, taps_.data(), band_.plane * pass_.sample_channels,
                   result_);
  Planes rows{};
  for (int c = 0; c < pass_.sample_channels; ++c) rows[c] = result_ + c * band_.plane;
  return rows;
}

Planes AntialiasedRows::get(int y) {
  const Planes rows = get_premultiplied(y);
  const int alpha = pass_.sample_channels - 1;
  for (int c = 0; job_.premultiplies && c < alpha; ++c)
    pixel_kernels().unpremultiply(rows[alpha], band_.plane, rows[c]);
  return rows;
}

}  // namespace pixloom::fused::simd
