// What `top` shows: the regions of a job by the share of each rank's time that they take.
#pragma once

#include <map>
#include <ostream>

#include "analysis/report/report.hpp"
#include "model/unifier.hpp"

namespace tracefold::top {

enum class JobState : std::uint8_t { Running, Stopped, Finished };

/// Each rank's totals at one moment.
struct Snapshot {
  struct Totals {
    Nanoseconds exclusive = 0;
    std::uint64_t visits = 0;
  };
  struct Rank {
    Nanoseconds span = 0;  ///< Of its first thread; 0 if nothing is known of it.
    Nanoseconds in_mpi = 0;
    std::map<RegionId, Totals> regions;
  };

  /// For each location of a run in turn.
  void add(const Definitions& run, std::uint32_t location, const Profile& profile);
  static Snapshot of_finished(Report report);

  JobState state = JobState::Finished;
  Definitions definitions;
  std::vector<Rank> ranks;
};

/// Of the ranks' own times, since their journals do not reach equally far.
struct Shares {
  double least = 0;
  double mean = 0;
  double most = 0;
  std::uint32_t least_rank = 0;
  std::uint32_t most_rank = 0;
};

struct Standing {
  struct Row {
    Region region;
    Snapshot::Totals totals;
    Shares shares;
    bool is_muted = false;
  };

  JobState state = JobState::Finished;
  const Definitions* definitions = nullptr;
  bool is_whole_run = true;
  Nanoseconds span = 0;  ///< The longest that a rank's figures cover.
  Shares outside_mpi;
  std::vector<Row> rows;  ///< By falling mean share.
};

/// Follows a job from one snapshot to the next.
class Watch {
 public:
  /// While the job runs, each rank's figures cover the time between its two latest snapshots that differ.
  /// The result is valid until the next call.
  Standing update(Snapshot snapshot);

 private:
  struct Window {
    Snapshot::Rank start;
    Snapshot::Rank end;
  };

  Definitions latest_;
  Definitions known_;  ///< The regions of all snapshots, whose own ids differ.
  Unifier unifier_{known_};
  std::vector<Window> windows_;
};

void write_text(std::ostream& out, const Standing& standing, std::size_t rows);
void write_json(std::ostream& out, const Standing& standing, std::size_t rows);

}  // namespace tracefold::top
