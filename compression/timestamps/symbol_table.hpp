// Adaptive chances for a flag, and for one of 32 symbols.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace tracefold::timestamps {

inline constexpr unsigned kChanceBits = 15;
inline constexpr std::uint32_t kCertain = 1U << kChanceBits;

/// The position of the highest bit that is set, or 0.
constexpr unsigned top_bit(std::uint64_t value) {
  return 63U ^ static_cast<unsigned>(std::countl_zero(value | 1U));
}

/// Models learn fast from their first observations and then settle at this rate.
inline constexpr unsigned kSettledRate = 7;
inline constexpr std::uint16_t kSettledCount = 1U << kSettledRate;

class FlagChance {
 public:
  [[nodiscard]] std::uint32_t of_true() const { return chance_; }

  void learn(bool flag) {
    if (count_ < kSettledCount) [[unlikely]] {
      return move(flag, top_bit(count_++));
    }
    move(flag, kSettledRate);
  }

 private:
  /// Rounding keeps the chance off both ends.
  void move(bool flag, unsigned rate) {
    const std::uint32_t chance = chance_;
    chance_ =
        static_cast<std::uint16_t>(flag ? chance + ((kCertain - chance) >> rate) : chance - (chance >> rate));
  }

  std::uint16_t chance_ = kCertain / 2;
  std::uint16_t count_ = 3;
};

/// Where each symbol's share of kCertain starts. Every symbol keeps a share of at least 1.
class SymbolTable {
 public:
  static constexpr unsigned kSymbols = 32;

  SymbolTable() = default;
  explicit SymbolTable(const std::array<std::uint32_t, kSymbols>& weights) {
    std::uint64_t total = 0;
    for (const std::uint32_t weight : weights) total += weight;
    std::uint64_t below = 0;
    for (unsigned symbol = 0; symbol < kSymbols; below += weights[symbol++]) {
      starts_[symbol] = static_cast<std::uint16_t>(below * kSpare / total + symbol);
    }
    starts_.back() = kCertain;
  }

  [[nodiscard]] std::uint32_t start(unsigned symbol) const { return starts_[symbol]; }
  [[nodiscard]] std::uint32_t end(unsigned symbol) const { return starts_[symbol + 1]; }

  /// The symbol whose share holds `point`, which is below kCertain.
  [[nodiscard]] unsigned find(std::uint32_t point) const {
    const auto limit = static_cast<std::int16_t>(point);
    Lanes sum = (lanes(0) > limit) + (lanes(1) > limit) + ((lanes(2) > limit) + (lanes(3) > limit));
    sum += __builtin_shufflevector(sum, sum, 4, 5, 6, 7, 0, 1, 2, 3);
    sum += __builtin_shufflevector(sum, sum, 2, 3, 0, 1, 6, 7, 4, 5);
    sum += __builtin_shufflevector(sum, sum, 1, 0, 3, 2, 4, 5, 6, 7);
    // Each start beyond the point has counted -1.
    return static_cast<unsigned>(int{kSymbols} - 1 + sum[0]);
  }

  void learn(unsigned symbol) {
    if (count_ < kSettledCount) [[unlikely]] {
      return move(symbol, top_bit(count_++));
    }
    move(symbol, kSettledRate);
  }

  /// Keeps the shares, but learns fast again.
  void relearn() { count_ = kFirstCount / 2; }

 private:
  using Lanes [[gnu::vector_size(16)]] = std::int16_t;
  static constexpr unsigned kLanes = 8;
  static constexpr std::int16_t kSpare = kCertain - kSymbols;
  static constexpr std::uint16_t kFirstCount = 32;

  /// For each symbol, the starts of a table that is sure of it.
  static constexpr auto kGoals = [] {
    std::array<std::array<std::int16_t, kSymbols>, kSymbols> goals{};
    for (unsigned sure = 0; sure < kSymbols; ++sure) {
      for (unsigned symbol = 0; symbol < kSymbols; ++symbol) {
        goals[sure][symbol] = static_cast<std::int16_t>(symbol + (symbol > sure ? kSpare : 0));
      }
    }
    return goals;
  }();

  static Lanes load(const void* from) {
    Lanes lanes;
    std::memcpy(&lanes, from, sizeof lanes);
    return lanes;
  }
  [[nodiscard]] Lanes lanes(unsigned vector) const { return load(&starts_[vector * kLanes]); }

  /// Moves 2^-rate of all shares to `symbol`.
  void move(unsigned symbol, unsigned rate) {
#pragma GCC unroll 4
    for (unsigned vector = 0; vector < kSymbols / kLanes; ++vector) {
      const Lanes moved = lanes(vector) + ((load(&kGoals[symbol][vector * kLanes]) - lanes(vector)) >> rate);
      std::memcpy(&starts_[vector * kLanes], &moved, sizeof moved);
    }
  }

  alignas(Lanes) std::array<std::uint16_t, kSymbols + 1> starts_{};
  std::uint16_t count_ = kFirstCount;
};

}  // namespace tracefold::timestamps
