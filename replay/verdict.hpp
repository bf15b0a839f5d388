// Recorded against replayed time.
#pragma once

#include <map>
#include <optional>
#include <ostream>
#include <string>
#include <vector>

#include "model/event.hpp"

namespace tracefold {

/// One rank, from the end of MPI_Init to the start of MPI_Finalize.
struct RankTimes {
  Nanoseconds wall = 0;
  Nanoseconds in_mpi = 0;
  Nanoseconds paused = 0;  ///< By the recorder, outside MPI.
};

struct ThreadTimes {
  RankTimes recorded;
  RankTimes replayed;
};

struct Verdict {
  std::vector<RankTimes> recorded;
  std::vector<RankTimes> replayed;
  std::map<std::string, std::uint64_t> skipped;  ///< Calls that were waited out, over all ranks.
  std::optional<double> tolerance;               ///< As a fraction.

  /// Of the slowest rank's wall time, as a fraction.
  [[nodiscard]] double error() const;
  [[nodiscard]] bool exceeds_tolerance() const;
};

void write_text(std::ostream& out, const Verdict& verdict);
void write_json(std::ostream& out, const Verdict& verdict);

}  // namespace tracefold
