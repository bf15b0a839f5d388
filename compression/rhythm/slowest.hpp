#pragma once

#include <cstdint>
#include <vector>

#include "model/event.hpp"

namespace tracefold {

/// The slowest location's time at each position of a sequence that several locations go through, as a sample.
///
/// A time is kept with a chance in proportion to its length, and all locations roll the same die for a
/// position. So a position is known whenever its slowest time is, and no long one is ever missed.
struct Slowest {
  struct Row {
    std::uint64_t position = 0;
    Nanoseconds longest = 0;
    std::uint32_t holder = 0;
    std::uint32_t known = 1;  ///< How many locations' times were kept.
    Nanoseconds sum = 0;      ///< Of those.
  };

  Nanoseconds total = 0;      ///< Over all positions: exact for one location, or with no threshold.
  Nanoseconds threshold = 0;  ///< Longer times are always kept.
  std::vector<Row> rows;      ///< Ascending.

  /// Times up to this are not kept at that position.
  [[nodiscard]] Nanoseconds cut_at(std::uint64_t position) const {
    __extension__ using Wide = unsigned __int128;
    constexpr std::uint64_t kGoldenTurn = 0x9e3779b97f4a7c15;
    return static_cast<Nanoseconds>(Wide{threshold} * ((position + 1) * kGoldenTurn) >> 64U);
  }

  /// For one location. Returns whether the time was kept.
  bool add(std::uint64_t position, Nanoseconds time) {
    total += time;
    if (time <= cut_at(position)) return false;
    rows.push_back({.position = position, .longest = time, .sum = time});
    return true;
  }

  void raise_threshold(Nanoseconds at_least);
  void merge(Slowest other);
};

}  // namespace tracefold
