#include "fused/cpu/row_program.hpp"

#include <algorithm>
#include <bit>
#include <deque>
#include <optional>
#include <span>
#include <string>

#include "cpu/targets.hpp"
#include "fused/shortcut.hpp"
#include "pixel/tone_ops.hpp"

namespace pixloom::fused::simd {

using pixel::Op;

struct ByteTable {
  /// All that the entries depend on.
  std::string key;
  alignas(64) std::uint8_t entries[max_channels][256 * sizeof(float)];
  /// A faster form of entries that are bytes, if they have one.
  std::optional<ByteMasks> masks[max_channels];
};

namespace {

// The longer the lower part is, the easier the upper one, so each takes all entries that it can.
std::optional<ByteMasks> masks_of(const std::uint8_t* entries) {
  ByteMasks masks{};
  int x = 0;
  for (int part = 0; part < 2 && x < 256; ++part) {
    // The bits that have been the same throughout in the entry, and in its difference from x.
    const int first = x;
    unsigned constant = 255;
    unsigned follows = 255;
    for (; x < 256; ++x) {
      const unsigned changed = entries[x] ^ entries[first];
      const unsigned departs = changed ^ x ^ first;
      if (((constant & ~changed) | (follows & ~departs)) != 255) break;
      constant &= ~changed;
      follows &= ~departs;
    }
    masks.keep[part] = ~constant;
    masks.flip[part] = entries[first] ^ (first & ~constant);
    if (part == 0) masks.last_lower = x - 1;
  }
  return x == 256 ? std::optional(masks) : std::nullopt;
}

std::string key_of(const pixel::Program& program, int from_channels, int to_channels) {
  std::string key;
  const auto add = [&](const auto&... parts) {
    (key.append(reinterpret_cast<const char*>(&parts), sizeof parts), ...);
  };
  add(from_channels, to_channels, cpu::target_index());
  for (const Op& op : std::span(program.ops, program.count)) {
    add(op.kind, op.variant, op.dtype, op.divide_by_a, op.divide_by_c, op.from, op.a, op.b, op.c);
    if (op.table == nullptr) continue;
    const auto entries = static_cast<std::size_t>(std::ranges::max(op.a.v) + op.b[0] + 1);
    key.append(reinterpret_cast<const char*>(op.table), entries * sizeof(float));
  }
  return key;
}

// A thread keeps its last few, so the strips and images that share a program share its table.
std::shared_ptr<const ByteTable> table_of(const pixel::Program& program, int from_channels,
                                          DType to, int to_channels, Scratch& scratch) {
  thread_local std::deque<std::shared_ptr<const ByteTable>> recent;
  std::string key = key_of(program, from_channels, to_channels);
  for (const auto& table : recent) {
    if (table->key == key) return table;
  }
  const auto table = std::make_shared<ByteTable>();
  table->key = std::move(key);
  const Row ramp = scratch.row(256 * sizeof(float));
  for (int byte = 0; byte < 256; ++byte) floats(ramp)[byte] = static_cast<float>(byte);
  auto& entries = table->entries;
  RowProgram(program, DType::float32, from_channels, to, to_channels, 256, scratch)
      .run({{ramp, ramp, ramp, ramp}}, {{entries[0], entries[1], entries[2], entries[3]}});
  for (int c = 0; size_of(to) == 1 && c < to_channels; ++c) table->masks[c] = masks_of(entries[c]);
  if (recent.size() == 4) recent.pop_back();
  return recent.emplace_front(table);
}

}  // namespace

bool suits_pixels(const pixel::Program& program, DType from, int channels) {
  const auto is_even = [&](const Pixel& each) {
    return std::memcmp(each.v, each.v + 1, sizeof(float) * (channels - 1)) == 0;
  };
  // Bytes take a shortcut or a table, which are one channel's.
  return std::all_of(program.ops, program.ops + program.count, [&](const Op& op) {
    return (op.kind == Op::Kind::affine && from != DType::uint8) ||
           ((op.kind == Op::Kind::affine || op.kind == Op::Kind::tone) && is_even(op.a) &&
            is_even(op.b) && is_even(op.c));
  });
}

RowProgram::RowProgram(const pixel::Program& program, DType from, int from_channels, DType to,
                       int to_channels, std::size_t count, Scratch& scratch, int period)
    : program_(program),
      from_type_(from),
      to_type_(to),
      from_channels_(from_channels),
      to_channels_(to_channels),
      count_(count),
      period_(period) {
  if (from == DType::uint8) shortcut_ = find_shortcut(program, to_channels, to);
  if (shortcut_.form != pixel::Shortcut::Form::none) {
    table_ = table_of(program, from_channels, to, to_channels, scratch);
    if (shortcut_.grays) rows_[0] = scratch.row(count);
    return;
  }
  const int rows = program.is_plain() ? max_channels + 1 : 2 * max_channels;
  for (Row& row : std::span(rows_, rows)) row = scratch.row(count * sizeof(float));
  // Going backwards finds the channels that each operation's successors read.
  unsigned live = (1U << to_channels) - 1;
  for (int i = program.count - 1; i >= 0; --i) {
    const Op& op = program.ops[i];
    live_[i] = live;
    if (op.kind == Op::Kind::noise && deviates_[0] == nullptr) {
      for (float*& row : deviates_.v) row = floats(scratch.row(count * sizeof(float)));
    }
    if (op.kind == Op::Kind::color) live = 0b1111;
    if (op.kind == Op::Kind::affine || op.kind >= Op::Kind::color) continue;
    const unsigned selectors = op.kind == Op::Kind::shuffle ? live : 0b111;
    live = 0;
    for (int c = 0; c < max_channels; ++c) {
      if (op.from[c] != Op::opaque) live |= (selectors >> c & 1) << op.from[c];
    }
  }
}

void RowProgram::look_up(Planes from, const Planes& to) const {
  if (shortcut_.grays) {
    kernels_.gray_bytes(shortcut_, from, count_, rows_[0]);
    from[0] = rows_[0];
  }
  for (int c = 0; c < to_channels_; ++c) {
    // All entries of an opaque channel are the same.
    const Row bytes = from[shortcut_.from[c] == Op::opaque ? 0 : shortcut_.from[c]];
    if (table_->masks[c]) {
      tones_.mask_bytes(*table_->masks[c], bytes, count_, to[c]);
    } else {
      tones_.look_up(table_->entries[c], size_of(to_type_), bytes, count_, to[c]);
    }
  }
}

void RowProgram::run(const Planes& from, const Planes& to, pixel::Where where) const {
  if (table_) return look_up(from, to);
  if (program_.count == 1 && program_.ops[0].kind == Op::Kind::color &&
      from_type_ == DType::uint8) {
    return color_bytes(program_.ops[0], from, to_channels_, count_, to);
  }
  Channels<float*> values{};
  Channels<float*> reading{};
  // A row that no channel uses.
  const auto spare = [&] {
    return floats(*std::ranges::find_if(rows_, [&](Row row) {
      return std::ranges::count(values.v, floats(row)) +
                 std::ranges::count(reading.v, floats(row)) ==
             0;
    }));
  };
  for (int c = 0; c < from_channels_; ++c) {
    values[c] = from_type_ == DType::float32 ? floats(from[c]) : spare();
    if (from_type_ != DType::float32) kernels_.widen(from[c], from_type_, count_, values[c]);
  }
  for (int i = 0; i < program_.count; ++i) {
    const Op& op = program_.ops[i];
    const Channels<float*> before = values;
    if (op.kind == Op::Kind::color) {
      reading = before;
      for (float*& row : reading.v) row = row != nullptr ? row : reading[0];
      for (float*& row : values.v) row = spare();
      color_row(op, reading, count_, values);
      reading = {};
      continue;
    }
    const bool is_gray = (op.variant & pixel::Noise::gray) != 0;
    if (op.kind == Op::Kind::noise) {
      tones_.deviates(op.seed, where, is_gray ? 1 : std::bit_width(live_[i]), count_, deviates_);
    }
    float* result = spare();
    for (int c = 0; c < max_channels; ++c) {
      if ((live_[i] >> c & 1) == 0) continue;
      if (op.kind != Op::Kind::shuffle && op.kind != Op::Kind::affine &&
          op.kind < Op::Kind::color) {
        kernels_.gray(op, before[op.from[0]], before[op.from[1]], before[op.from[2]], count_,
                      result);
      } else if (op.kind != Op::Kind::shuffle && before[c] == nullptr) {
        continue;  // a channel that the image lacks, which a later colour operation ignores
      } else if (op.kind == Op::Kind::tone) {
        result = spare();
        tones_.tone(op, c, before[c], count_, result);
      } else if (op.kind == Op::Kind::noise) {
        result = spare();
        tones_.add_noise(op, c, before[c], deviates_[is_gray ? 0 : c], count_, result);
      } else if (op.kind == Op::Kind::affine) {
        const bool is_final = i + 1 == program_.count && to_type_ == DType::float32;
        result = is_final ? floats(to[c]) : spare();
        (period_ > 1 ? kernels_.affine_pixels : kernels_.affine)(op, period_ > 1 ? period_ : c,
                                                                 before[c], count_, result);
      } else if (op.from[c] == Op::opaque) {
        std::fill_n(result, count_, op.a[0]);
      }
      // The last result is rounded as it is narrowed.
      if (op.kind >= Op::Kind::tone && op.dtype != DType::float32 && i + 1 < program_.count) {
        const Pixel one = pixel::all(1);
        kernels_.affine({.dtype = op.dtype, .a = one, .c = one}, 0, result, count_, result);
      }
      values[c] =
          op.kind == Op::Kind::shuffle && op.from[c] != Op::opaque ? before[op.from[c]] : result;
    }
  }
  for (int c = 0; c < to_channels_; ++c) {
    if (values[c] != floats(to[c])) kernels_.narrow(values[c], to_type_, count_, to[c]);
  }
}

}  // namespace pixloom::fused::simd
