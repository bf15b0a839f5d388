// Recorded against replayed time.
#pragma once

#include <algorithm>
#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "replay/options.hpp"
#include "replay/times.hpp"

namespace tracefold::replay {

struct Verdict {
  /// In seconds, without the recorder's own time.
  struct Totals {
    double wall = 0;
    double mpi = 0;
    double compute = 0;

    void add_rank(const Totals& rank) {
      *this = {std::max(wall, rank.wall), mpi + rank.mpi, compute + rank.compute};
    }
  };
  struct Comparison {
    Totals recorded;
    Totals replayed;
  };
  /// Over all ranks. It has no wall time, and its computing is that since the call before.
  struct CallSite : Comparison {
    std::string function;
    std::string place;
    std::uint64_t calls = 0;
  };

  bool is_complete = true;  ///< The recording.
  Comparison whole;
  std::vector<Comparison> ranks;
  Comparison other_threads;     ///< Their MPI time, which is in no total.
  std::vector<CallSite> sites;  ///< Those that differ most, the worst first.
  // Seconds, over all ranks.
  double paused = 0;
  double hooks = 0;
  double behind = 0;
  std::map<std::string, std::uint64_t> skipped;  ///< Calls that were waited out, over all ranks.
  Options options;

  /// Of the slowest rank's wall time, as a fraction.
  [[nodiscard]] double error() const;
  [[nodiscard]] bool exceeds_tolerance() const;
};

/// Fills in the times. Both lists are by rank.
Verdict compare(std::span<const RankTimes> recorded, std::span<const RankTimes> replayed,
                const SiteTable& sites, const Definitions& definitions);

/// A line with both times and their difference, unless the recorded one is a negligible part of `wall`.
std::string totals_row(std::string_view name, int name_width, double recorded, double other, double wall);

void write_text(std::ostream& out, const Verdict& verdict);
void write_json(std::ostream& out, const Verdict& verdict);

/// For each rank. The job is taken to have waited for the rank whose recorder took longest.
std::vector<Verdict::Totals> without_the_recorder(std::span<const RankTimes> ranks);

}  // namespace tracefold::replay
