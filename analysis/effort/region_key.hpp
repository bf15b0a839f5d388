// What tells effort regions and loops apart, and their names.
#pragma once

#include <compare>
#include <string>

#include "model/definitions.hpp"

namespace tracefold::effort {

// In place of a region.
inline constexpr RegionId kProgramEdge = kNone;
inline constexpr RegionId kStepEdge = kNone - 1;
inline constexpr RegionId kSeveral = kNone - 2;  ///< Of calls or phases, which cannot be told apart.
inline constexpr RegionId kNoPhase = kNone;

/// A call at which effort regions begin and end.
struct Border {
  RegionId region = kProgramEdge;
  SiteId site = kUnknownSite;
  RegionId caller = kNone;  ///< Stands in for an unknown site.

  static Border at(RegionId region, SiteId site, RegionId caller) {
    return {region, site, site == kUnknownSite ? caller : kNone};
  }
  [[nodiscard]] bool is_call() const { return region < kSeveral; }
  auto operator<=>(const Border&) const = default;  // NOLINT(modernize-use-nullptr): misfires on <=>
};

struct RegionKey {
  Border from;
  Border to;
  RegionId phase = kNoPhase;                           ///< Its marker.
  auto operator<=>(const RegionKey&) const = default;  // NOLINT(modernize-use-nullptr): misfires on <=>
};

struct LoopName {
  Border head;                      ///< The first call of each pass.
  std::uint64_t passes_around = 0;  ///< Of the loop around it, if that might be taken for the steps too.
};

// These give the program's own text, which is not yet printable.

/// For example "MPI_Wait at ring.c:12", or "MPI_Wait in exchange".
std::string border_text(const Definitions& definitions, const Border& border, bool is_start);
std::string phase_name(const Definitions& definitions, RegionId marker);
std::string region_text(const Definitions& definitions, const RegionKey& key);
/// "file:line" of the call or else of its caller, "module+0xoffset", or nothing.
std::string source_of(const Definitions& definitions, const Border& border);

}  // namespace tracefold::effort
