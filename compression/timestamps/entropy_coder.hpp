// A range coder that fills a block from its front, and plain bits that fill it from its back.
//
// Writer and reader share three calls. Each takes what is to be written and returns what was
// written or read, so that one function describes a piece of the format for both directions.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>

#include "compression/timestamps/symbol_table.hpp"
#include "model/support/bytes.hpp"

namespace tracefold::timestamps {

/// The range is topped up by 32 bits whenever it falls below this.
inline constexpr std::uint64_t kLeastRange = std::uint64_t{1} << 32U;
inline constexpr unsigned kMostBitsAtOnce = 56;

constexpr std::uint64_t low_bits(std::uint64_t value, unsigned count) {
  return value & ((std::uint64_t{1} << count) - 1);
}

class EntropyWriter {
 public:
  unsigned symbol(SymbolTable& table, unsigned symbol) {
    narrow(table.start(symbol), table.end(symbol));
    table.learn(symbol);
    return symbol;
  }
  bool flag(FlagChance& chance, bool flag) {
    narrow(flag ? 0 : chance.of_true(), flag ? chance.of_true() : kCertain);
    chance.learn(flag);
    return flag;
  }
  /// The lowest `count` bits of `value`; at most kMostBitsAtOnce.
  std::uint64_t bits(unsigned count, std::uint64_t value) {
    if (pending_count_ + count >= 64) [[unlikely]] {
      flush_whole_bytes();
    }
    pending_ |= low_bits(value, count) << pending_count_;
    pending_count_ += count;
    return low_bits(value, count);
  }

  Bytes finish();

 private:
  void narrow(std::uint32_t start, std::uint32_t end) {
    const std::uint64_t unit = range_ >> kChanceBits;
    raise_low(unit * start);
    range_ = unit * (end - start);
    if (range_ < kLeastRange) [[unlikely]] {
      shift_out();
    }
  }
  void raise_low(std::uint64_t amount) {
    low_ += amount;
    carries_ += low_ < amount ? 1 : 0;
  }
  void settle_carries();
  void shift_out();
  void flush_whole_bytes();

  std::uint64_t low_ = 0;
  std::uint64_t range_ = UINT64_MAX;
  std::uint64_t carries_ =
      0;  ///< Into the bytes that are out. Counted, since a branch could not be predicted.
  std::uint64_t pending_ = 0;
  unsigned pending_count_ = 0;
  std::vector<std::uint32_t> front_;
  Bytes back_;
  std::size_t back_size_ = 0;
};

class EntropyReader {
 public:
  explicit EntropyReader(ByteSpan block);

  unsigned symbol(SymbolTable& table, unsigned /*unknown*/) {
    const std::uint64_t unit = range_ >> kChanceBits;
    // Only a damaged block points beyond the last symbol.
    const unsigned symbol = table.find(static_cast<std::uint32_t>(offset_ / unit % kCertain));
    narrow(unit * table.start(symbol), unit * table.end(symbol));
    table.learn(symbol);
    return symbol;
  }
  bool flag(FlagChance& chance, bool /*unknown*/) {
    const std::uint64_t unit = range_ >> kChanceBits;
    const std::uint64_t split = unit * chance.of_true();
    if (offset_ < split) {
      narrow(0, split);
      chance.learn(true);
      return true;
    }
    narrow(split, unit * kCertain);
    chance.learn(false);
    return false;
  }
  std::uint64_t bits(unsigned count, std::uint64_t /*unknown*/) {
    const std::uint64_t value = low_bits(peek(), count);
    skip(count);
    return value;
  }
  /// At least the next kMostBitsAtOnce plain bits, the first one lowest.
  [[nodiscard]] std::uint64_t peek() const {
    const std::size_t bytes = bits_read_ / 8;
    if (bytes + 8 > block_.size()) [[unlikely]] {
      return peek_near_front();
    }
    return big_endian(block_.data() + block_.size() - 8 - bytes) >> (bits_read_ % 8);
  }
  void skip(unsigned count) { bits_read_ += count; }

 private:
  static std::uint64_t big_endian(const std::uint8_t* bytes) {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return std::endian::native == std::endian::big ? word : __builtin_bswap64(word);
  }
  void narrow(std::uint64_t start, std::uint64_t end) {
    offset_ -= start;
    range_ = end - start;
    if (range_ < kLeastRange) {
      range_ <<= 32U;
      offset_ = offset_ << 32U | next_word();
    }
  }
  std::uint64_t next_word() {
    if (bytes_read_ + 8 > block_.size()) [[unlikely]] {
      return next_word_near_back();
    }
    return big_endian(block_.data() + std::exchange(bytes_read_, bytes_read_ + 4)) >> 32U;
  }
  std::uint32_t next_word_near_back();
  [[nodiscard]] std::uint64_t peek_near_front() const;

  ByteSpan block_;
  std::size_t bytes_read_ = 0;
  std::size_t bits_read_ = 0;
  std::uint64_t offset_ = 0;
  std::uint64_t range_ = UINT64_MAX;
};

}  // namespace tracefold::timestamps
