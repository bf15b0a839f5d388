#pragma once

#include "replay/predict/scripts.hpp"

namespace tracefold::predict {

/// In nanoseconds from the end of MPI_Init, where all ranks start together.
struct SimulatedRun {
  struct Rank {
    double end = 0;
    double compute = 0;  ///< Of its first thread.
  };
  struct Function {
    double time = 0;
    double kept = 0;  ///< The part of that which is as recorded.
  };

  std::vector<Rank> ranks;
  std::vector<Function> functions;  ///< By region, over all threads.
  std::uint64_t most_waits = 0;     ///< Of any thread.
  std::int64_t buffered = -1;       ///< The largest send that would have hung unless it was buffered.
  bool has_accesses = false;
  /// Where the first thread is that cannot go on, if any: "rank 3 in MPI_Recv".
  std::string stuck;

  [[nodiscard]] double end() const;
};

SimulatedRun simulate(Scripts& scripts, const Machine& machine);

}  // namespace tracefold::predict
