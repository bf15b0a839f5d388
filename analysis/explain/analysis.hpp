// A run explained: its efficiencies, its waits and their causes, and what would help.
#pragma once

#include <optional>

#include "analysis/effort/effort.hpp"
#include "analysis/events/open_trace.hpp"
#include "analysis/waits/search.hpp"

namespace tracefold {

/// The POP efficiencies, over each rank's first thread from the end of MPI_Init to the start of MPI_Finalize.
struct Efficiency {
  double span = 0;              ///< The slowest rank's, in seconds.
  std::vector<double> useful;   ///< By rank: the seconds outside MPI. Negative for one that an excerpt lacks.
  std::optional<double> ideal;  ///< The span, had communication taken no time.
  /// The seconds by which the spans of a rank's threads that communicate add up to more than `span`.
  double in_more_threads = 0;

  /// Seconds, summed over all threads of all ranks.
  struct Threads {
    double available = 0;
    double work = 0;
    double idle = 0;  ///< While the first thread is outside MPI.
    double for_team = 0;
  };
  std::optional<Threads> threads;  ///< Only if the trace tells how a rank's threads work together.

  [[nodiscard]] std::size_t ranks() const;
  /// What times that are summed over ranks and threads are a part of.
  [[nodiscard]] double whole() const { return span * static_cast<double>(ranks()) + in_more_threads; }
  /// By how much such a sum makes the run longer.
  [[nodiscard]] double gain_from(double seconds) const { return whole() > 0 ? seconds * span / whole() : 0; }
  [[nodiscard]] double median_useful() const;
  [[nodiscard]] double mean_useful() const;
  [[nodiscard]] std::uint32_t busiest_rank() const;
  [[nodiscard]] double most_useful() const { return useful[busiest_rank()]; }
  /// What the ranks lack to the busiest one, together.
  [[nodiscard]] double imbalance() const;

  struct Factors {
    std::optional<double> parallel, load_balance, communication, serialisation, transfer;
  };
  [[nodiscard]] Factors factors() const;

  /// `parallel` is that of Factors times `threads`, which is the product of the other three.
  struct Hybrid {
    double parallel, threads, serial, load_balance, synchronisation;
  };
  [[nodiscard]] std::optional<Hybrid> hybrid() const;
};

struct Finding {
  std::string kind;
  std::string problem;  ///< Whole sentences, as is the next. Names in them are made printable.
  std::string remedy;
  std::string source;  ///< "file:line", or what is known in its place.
  double seconds = 0;  ///< What a fix would save at best, summed over ranks.
};

/// A rank that something else kept from its core. All are seconds.
struct PreemptedRank {
  std::uint32_t rank = 0;
  double at_work = 0;
  double in_mpi = 0;
  std::optional<double> waiting;  ///< That this caused. Only from timestamps.
};

struct Analysis {
  Definitions definitions;
  Efficiency efficiency;
  std::optional<waits::Outcome> waits;  ///< Only from timestamps.
  std::optional<Effort> effort;         ///< Only from a trace.
  std::vector<Finding> findings;        ///< By falling seconds.
  std::vector<std::string> notes;       ///< Sentences on how far the figures hold.
  std::vector<std::string> needs_exact_timing;
  std::vector<PreemptedRank> preempted;  ///< Those that a finding names, the worst first.
};

class Analyzer {
 public:
  /// `run` is an experiment directory, of which it takes the file that tells most, or one of its files.
  explicit Analyzer(const std::filesystem::path& run);

  void require_timestamps() const;
  /// Collective, as waits::search() is. Only the root gets the analysis.
  Analysis run(Team& team);

 private:
  [[nodiscard]] bool has_timestamps() const;

  OpenTrace trace_;  ///< Without events for a profile.
};

/// Whether a run has several threads in a rank, and tells how they work together.
bool has_thread_events(const Definitions& definitions);

/// From the outcome of the search alone.
Analysis analysis_of(const Definitions& definitions, waits::Outcome outcome);

}  // namespace tracefold
