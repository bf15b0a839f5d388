// Groups the threads that are in the same place.
#pragma once

#include "analysis/hangs/hang_report.hpp"
#include "analysis/hangs/scene.hpp"

namespace tracefold::hang {

std::vector<HangReport::Place> places_in(const Scene& scene);

/// "file.c:12", "module+0x1f", or nothing.
std::string site_text(const Definitions& definitions, SiteId site);
/// "MPI_COMM_WORLD", or "communicator 3 (ranks 0-6:2)". Likewise for a window or file.
std::string communicator_text(const Definitions& definitions, CommId comm);
/// "rank 3", or "ranks 0-2,5". A long list is cut.
std::string ranks_text(const RankList& ranks);

}  // namespace tracefold::hang
