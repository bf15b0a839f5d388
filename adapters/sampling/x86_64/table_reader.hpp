// The encodings of numbers and addresses in .eh_frame.
#pragma once

#include <cstring>

#include "runtime/record.hpp"

namespace tracefold::sampling {

/// Past its end, or after anything that it does not know, it gives zeros and has_failed().
class TableReader {
 public:
  TableReader(const std::uint8_t* start, std::size_t size) : next_{start}, end_{start + size} {}

  [[nodiscard]] bool has_more() const { return next_ < end_; }
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  [[nodiscard]] const std::uint8_t* position() const { return next_; }
  void fail() {
    has_failed_ = true;
    next_ = end_;
  }

  /// The next `size` bytes.
  TableReader part(std::uint64_t size) {
    if (size > static_cast<std::uint64_t>(end_ - next_)) fail();
    const TableReader taken{next_, has_failed_ ? 0 : size};
    next_ = taken.end_;
    return taken;
  }

  template <class Number>
  Number fixed() {
    Number number = 0;
    if (const TableReader bytes = part(sizeof number); !has_failed_)
      std::memcpy(&number, bytes.next_, sizeof number);
    return number;
  }
  std::uint8_t byte() { return fixed<std::uint8_t>(); }
  std::uint64_t number() { return variable(false); }
  std::int64_t signed_number() { return static_cast<std::int64_t>(variable(true)); }

  /// Of a DW_EH_PE_ encoding. An indirect one is not followed.
  Word address(std::uint8_t encoding) {
    constexpr unsigned kFromHere = 0x10;
    const Word base = (encoding & 0x70U) == kFromHere ? address_of(next_) : 0;
    switch (encoding & 0x0fU) {
      case 0x0:
      case 0x4:
      case 0xc: return base + fixed<Word>();
      case 0x1: return base + number();
      case 0x2: return base + fixed<std::uint16_t>();
      case 0x3: return base + fixed<std::uint32_t>();
      case 0x9: return base + static_cast<Word>(signed_number());
      case 0xa: return base + static_cast<Word>(fixed<std::int16_t>());
      case 0xb: return base + static_cast<Word>(fixed<std::int32_t>());
      default: fail(); return 0;
    }
  }

 private:
  std::uint64_t variable(bool is_signed) {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint64_t piece = byte();
      value |= (piece & 0x7fU) << shift;
      if (piece >= 0x80) continue;
      const bool is_negative = is_signed && piece >= 0x40 && shift < 57;
      return is_negative ? value | ~std::uint64_t{0} << (shift + 7) : value;
    }
    fail();
    return 0;
  }

  const std::uint8_t* next_;
  const std::uint8_t* end_;
  bool has_failed_ = false;
};

}  // namespace tracefold::sampling
