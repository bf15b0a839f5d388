// Where the time went: by region, by call path, by rank, and in MPI.
#pragma once

#include <filesystem>
#include <vector>

#include "analysis/loops/gaps.hpp"
#include "analysis/report/mpi_summary.hpp"
#include "analysis/report/run_profile.hpp"
#include "format/run_files.hpp"
#include "model/annotation_table.hpp"

namespace tracefold {

struct Report {
  Definitions definitions;
  reporting::RunProfile profile;
  reporting::MpiSummary mpi;
  std::vector<Gap> gaps;                 ///< Of a folded trace.
  std::vector<CartesianDimension> grid;  ///< Of the first Cartesian communicator.
  AnnotationTable annotations;           ///< By the paths of `profile`.
};

/// `run` is an experiment directory or one of its files. A directory's profile is joined by the call sites
/// and messages of a trace beside it.
Report report_on(const std::filesystem::path& run);

/// Summed over all ranks and threads. Inclusive figures count a recursion once.
struct RegionTotals {
  RegionId region = 0;
  std::uint64_t visits = 0;
  Nanoseconds inclusive = 0;
  Nanoseconds exclusive = 0;
  Traffic traffic;
  std::vector<std::uint64_t> counters;  ///< Inclusive.
};

/// Those visited, by falling exclusive time.
std::vector<RegionTotals> totals_by_region(const Profile& profile);

}  // namespace tracefold
