#pragma once

#include <array>
#include <span>
#include <vector>

#include "compression/rhythm/rounds.hpp"
#include "compression/rhythm/slowest.hpp"

namespace tracefold {

/// All rounds of one kind, on locations that have equally many. The n-th of each are taken to belong
/// together.
struct RoundSeries {
  /// Scale s sums up blocks of 4^s rounds, in which short-lived differences cancel.
  static constexpr std::size_t kScales = 7;
  static constexpr unsigned block_bits(std::size_t scale) { return 2 * static_cast<unsigned>(scale); }
  /// About as many rows as all of a thread's series keep at a scale.
  static constexpr std::size_t rows_at(std::size_t scale) { return scale == 0 ? 16384 : 4096; }

  std::vector<RoundKey> keys;  ///< Ascending. Ranks may take the same steps from different call sites.
  std::uint64_t rounds = 0;    ///< Of each member.
  std::uint64_t start = 0;     ///< The number of all rounds before its first, on one member.
  std::uint64_t members = 1;
  Nanoseconds sum = 0;      ///< Of the members' totals.
  Nanoseconds longest = 0;  ///< Likewise.
  std::uint64_t pairs = 0;
  Nanoseconds pair_waiting =
      0;  ///< Of one in each pair of neighbouring ranks, had they waited for each other alone.
  std::array<Slowest, kScales> scales;
};

/// Gives one location's series the run's ids.
void adopt(std::vector<RoundSeries>& series, std::uint32_t location, std::span<const SiteId> sites);

/// Adds the series of other locations.
void merge(std::vector<RoundSeries>& series, std::vector<RoundSeries> others);

/// Drops all but the few that take most time.
void keep_heaviest(std::vector<RoundSeries>& series);

}  // namespace tracefold
