// Arithmetic coding of a short series of numbers that mostly repeat, at a fraction of a bit each.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "model/support/bytes.hpp"

namespace tracefold {

/// A binary arithmetic coder that either writes or reads, so that one function describes both.
class BitCoder {
 public:
  static constexpr std::uint32_t kCertain = 1U << 16U;

  BitCoder() = default;
  /// Zeros are taken to follow `bytes`.
  explicit BitCoder(ByteSpan bytes);

  /// `chance` is that of a 1, above 0 and below kCertain. A reader ignores `bit`. Returns the bit.
  bool code(std::uint32_t chance, bool bit);
  Bytes finish();

 private:
  void shift_in();

  bool reads_ = false;
  std::uint64_t low_ = 0;
  std::uint64_t high_ = UINT64_MAX;
  std::uint64_t window_ = 0;
  ByteSpan unread_;
  Bytes written_;
};

/// Predicts each bit of a number in several contexts, and learns how far to trust each.
class NumberModel {
 public:
  static constexpr std::size_t kSlots = 64;

  /// `count` is that of all numbers; it sets the size of the table.
  NumberModel(BitCoder& coder, std::uint64_t count);

  /// `slot` says what the number means, and `hint` what else predicts it. A reader ignores `value`.
  std::uint64_t code(std::size_t slot, std::uint64_t hint, std::uint64_t value);
  /// For a value that is as likely as any other below `limit`.
  std::uint64_t code_below(std::uint64_t limit, std::uint64_t value);

 private:
  static constexpr std::size_t kContexts = 7;
  static constexpr std::size_t kStages = 4;
  static constexpr std::size_t kTrustLevels = 4;

  struct Cell {
    std::uint16_t check = 0;
    std::array<std::uint8_t, 2> seen{};
  };

  bool code_bit(std::size_t stage, bool bit);

  BitCoder& coder_;
  std::vector<Cell> cells_;
  std::array<std::int32_t, kStages * kContexts * kTrustLevels> weights_{};
  std::array<std::uint64_t, kContexts> contexts_{};
  std::uint64_t bits_so_far_ = 0;
  std::array<std::uint64_t, kSlots> latest_in_slot_{};
  std::array<std::uint64_t, 8> latest_{};
};

}  // namespace tracefold
