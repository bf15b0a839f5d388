// Where a thread's time went, recorded and replayed.
#pragma once

#include <vector>

#include "model/definitions.hpp"

namespace tracefold::replay {

/// One rank, from the end of MPI_Init to the start of MPI_Finalize.
struct RankTimes {
  Nanoseconds wall = 0;
  Nanoseconds in_mpi = 0;
  // The recorder's own part of the time outside MPI.
  Nanoseconds paused = 0;
  Nanoseconds hooks = 0;
  /// An estimate of how much sooner the rank could have finished without the recorder.
  Nanoseconds delay = 0;
};

/// In nanoseconds.
struct SiteTimes {
  double in_mpi = 0;
  double compute = 0;  ///< Since the call before.
};

/// A row for each call site, and then one for each function, for its calls from unknown places.
struct SiteTable {
  struct Row {
    double calls = 0;
    SiteTimes recorded;
    SiteTimes replayed;
  };
  /// A site that calls through a pointer may have several.
  struct Functions {
    RegionId lowest = kNone;
    RegionId highest = 0;
  };

  SiteTable() = default;
  explicit SiteTable(const Definitions& definitions)
      : sites{definitions.sites.size()}, rows(sites + definitions.regions.size()), functions(rows.size()) {}

  [[nodiscard]] std::size_t row_of(RegionId region, SiteId site) const {
    return site == kUnknownSite ? sites + region : site;
  }
  /// Returns the row.
  std::size_t note(RegionId region, SiteId site, std::uint64_t calls) {
    const std::size_t row = row_of(region, site);
    rows[row].calls += static_cast<double>(calls);
    functions[row] = {std::min(functions[row].lowest, region), std::max(functions[row].highest, region)};
    return row;
  }

  std::size_t sites = 0;
  std::vector<Row> rows;
  std::vector<Functions> functions;
};

struct ThreadTimes {
  RankTimes recorded;
  RankTimes replayed;
  /// How much longer than planned it computed, because the replayer could not keep up or lost its core.
  Nanoseconds behind = 0;
  SiteTable sites;
};

}  // namespace tracefold::replay
