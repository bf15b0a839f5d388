// What recording did to a run: the time that it took, and the regions that it left out to take less.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "model/event.hpp"

namespace tracefold {

/// A function that throttling left out from some time on. Its later time is its callers'.
struct MutedFunction {
  RegionId region = 0;
  std::uint32_t ranks = 0;
  // When the first and the last of those ranks muted it, from the start of the run.
  Nanoseconds earliest = 0;
  Nanoseconds latest = 0;
  bool operator==(const MutedFunction&) const = default;
};

/// An estimate of the time that recording added to one rank.
struct Overhead {
  Nanoseconds hooks = 0;
  Nanoseconds drains = 0;
  Nanoseconds start_up = 0;

  [[nodiscard]] Nanoseconds total() const { return hooks + drains + start_up; }
  bool operator==(const Overhead&) const = default;
};

struct Intrusion {
  std::vector<MutedFunction> muted;  ///< By rising region.
  std::string filter;                ///< The path of the filter file, if a rank used one.
  Overhead mean;
  Overhead worst;
  std::uint32_t worst_rank = 0;

  /// False for another tool's run.
  [[nodiscard]] bool knows_overhead() const { return worst.total() != 0; }
  /// Null if it was not muted.
  [[nodiscard]] const MutedFunction* muting_of(RegionId region) const;

  /// Adds `higher`, of the `higher_ranks` ranks that follow this one's `ranks`. `regions` renumbers its ids.
  void append_ranks(std::size_t ranks, const Intrusion& higher, std::size_t higher_ranks,
                    std::span<const RegionId> regions);
  /// After the last rank: counts the times of muting from `begin`, and makes the estimates rough.
  void settle(Nanoseconds begin);
  /// For readers: throws unless it fits a run of this size.
  void check(std::size_t regions, std::size_t ranks) const;
  bool operator==(const Intrusion&) const = default;
};

// An estimate keeps six significant bits, so that it takes little room and is the same in every file.
inline constexpr std::uint64_t kRoughCodes = 1856;
std::uint64_t rough_code(Nanoseconds time);
Nanoseconds rough_time(std::uint64_t code);

}  // namespace tracefold
