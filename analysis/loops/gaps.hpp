// The histograms of a folded trace, with the places in the program that they belong to.
#pragma once

#include <string>
#include <vector>

#include "compression/histogram.hpp"
#include "model/definitions.hpp"

namespace tracefold {

namespace tfold {
class Reader;
}

/// The time from one event to the next, on one call path.
struct Gap {
  std::vector<RegionId> callpath;
  SiteId site = kUnknownSite;  ///< Of the last call in the path, if that is an MPI call.
  std::string after;           ///< A call or operation; empty for the start of the region.
  std::string before;          ///< Likewise, or its end.
  RankList ranks;              ///< Empty for all that get here and have no histogram of their own.
  Histogram deltas;
};

/// By falling total. There are at most 1,000.
std::vector<Gap> longest_gaps(const tfold::Reader& file);

/// Count, mean, the extremes with their ranks, and the means of the bins.
std::string histogram_text(const Definitions& definitions, const Histogram& deltas);

}  // namespace tracefold
