#pragma once

#include <cstdint>

// DLPack's binary layout under names of our own, since distributions still ship a header from
// before version 1. The tests hold these to that header, to NumPy and to PyTorch.

namespace pixloom::core::dl {

enum class Place : std::int32_t { cpu = 1, cuda = 2, pinned = 3, managed = 13 };  // NOLINT(*-size)
enum class Number : std::uint8_t { signed_int = 0, unsigned_int = 1, ieee = 2, bfloat = 4 };

struct View {
  void* data;
  Place place = Place::cpu;
  std::int32_t device_index;
  std::int32_t rank;
  Number number;
  std::uint8_t bits;
  std::uint16_t lanes;
  std::int64_t* shape;
  /// In elements. Null: packed.
  std::int64_t* strides;
  std::uint64_t byte_offset;
};

struct Legacy {
  View view;
  void* context;
  void (*deleter)(Legacy*);
};

struct Versioned {
  static constexpr std::uint64_t read_only = 1;
  static constexpr std::uint64_t copied = 2;

  std::uint32_t major;
  std::uint32_t minor;
  void* context;
  void (*deleter)(Versioned*);
  std::uint64_t flags;
  View view;
};

}  // namespace pixloom::core::dl
