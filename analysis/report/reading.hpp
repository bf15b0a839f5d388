// Makes a report's figures from one file, of any kind.
#pragma once

#include "analysis/report/report.hpp"

namespace tracefold::reporting {

enum class Purpose : std::uint8_t {
  Visits,    ///< The totals, and each rank's visits.
  Messages,  ///< The totals, and the call sites and messages.
  Everything,
};

/// So many events are read for figures that could be done without. It takes some seconds.
inline constexpr std::uint64_t kMostOptionalEvents = 50'000'000;

/// How the warning starts in a profile that was exported from histograms.
inline constexpr std::string_view kDealtOutWarning = "each thread's share of the totals is estimated";

/// The facts are updated by the manifest. The MPI summary has no shares yet.
Report read_file(const RunFile& file, Purpose purpose);

/// Without values, but ready for them.
Report empty_report(Definitions definitions, Purpose purpose);
Report read_cube(const std::filesystem::path& path, Purpose purpose);
Report read_events(EventSource& source, Purpose purpose);
Report read_graph(const tfold::Reader& file, Purpose purpose);

}  // namespace tracefold::reporting
