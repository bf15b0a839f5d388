#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/event.hpp"

namespace tracefold {

/// The distribution of one time delta. Count, sum and extremes are exact; the bins are estimates.
struct Histogram {
  static constexpr std::size_t kBins = 8;

  struct Bin {
    std::uint64_t count = 0;
    Nanoseconds mean = 0;
    bool operator==(const Bin&) const = default;
  };

  std::uint64_t count = 0;
  Nanoseconds sum = 0;
  Nanoseconds min = 0;
  Nanoseconds max = 0;
  std::uint32_t min_location = 0;
  std::uint32_t max_location = 0;
  std::vector<Bin> bins;  ///< By rising mean, with similar counts that add up to `count`.

  [[nodiscard]] double mean() const {
    return count == 0 ? 0 : static_cast<double>(sum) / static_cast<double>(count);
  }
  void merge(const Histogram& other);
  /// Regroups any number of bins into at most kBins of its own.
  void balance(std::span<Bin> parts);
  bool operator==(const Histogram&) const = default;
};

}  // namespace tracefold
