// One run, made ready to be held against others.
#pragma once

#include "analysis/report/report.hpp"

namespace tracefold::comparing {

struct RunSummary {
  std::string name;     ///< As the user gave it.
  std::string program;  ///< Without its folder; empty if the file does not say.
  std::string arguments;
  std::size_t ranks = 0;
  std::size_t threads = 0;  ///< All that ever ran.
  std::size_t workers = 0;  ///< The ranks' first threads and OpenMP's workers.
  double seconds = 0;       ///< The slowest rank's wall time.
  double net_seconds = 0;   ///< The same without MPI_Init and MPI_Finalize, which vary most.
  bool complete = true;     ///< False for an excerpt too.
  std::vector<std::string> warnings;
  reporting::Sum fingerprint = 0;  ///< The nanoseconds in regions, which tell a run from its repeats.
};

struct MeasuredRun {
  /// `run` is an experiment directory or one of its files.
  explicit MeasuredRun(const std::string& run);
  MeasuredRun(std::string name, Report contents);

  [[nodiscard]] const CallTree& tree() const { return report.profile.tree(); }
  [[nodiscard]] const Region& region_at(PathId path) const {
    return report.definitions.regions[tree()[path].region];
  }
  /// Whether it is a root that stands for the whole program, and not for a part of it.
  [[nodiscard]] bool is_program(PathId path) const;
  [[nodiscard]] reporting::Certainty certainty() const {
    return report.profile.certainty_by_rank(reporting::kTime);
  }

  Report report;
  RunSummary summary;
  std::vector<bool> is_start_or_end;  ///< By path: MPI_Init, MPI_Finalize, and all inside them.
  std::vector<double> net_seconds_by_rank;
};

/// The sum of `values` over the paths that are marked.
reporting::Sum sum_where(const std::vector<bool>& is_marked, const reporting::Values& values);

/// "4 ranks", or "4 ranks, 16 threads" with OpenMP.
std::string size_of(const RunSummary& run);

}  // namespace tracefold::comparing
