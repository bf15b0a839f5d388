// How long each region keeps a run's slowest rank.
#pragma once

#include "analysis/compare/region_keys.hpp"

namespace tracefold::scaling {

/// By key: the seconds without callees on the rank that has most, or the mean if the file has no ranks'
/// times. Time in an OpenMP team is divided by the rank's workers. MPI_Init and MPI_Finalize get 0. `index`
/// is the run's place among those of `keys`.
std::vector<double> region_times(const comparing::MeasuredRun& run, const comparing::RegionKeys& keys,
                                 std::size_t index);

}  // namespace tracefold::scaling
