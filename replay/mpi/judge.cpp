#include "replay/mpi/judge.hpp"

#include <mpi.h>

#include <iostream>

namespace tracefold::replay {

bool judge(std::span<const ThreadTimes> threads, const Definitions& definitions, const Options& options,
           const std::map<std::string, std::uint64_t>& skipped) {
  const auto gathered = [&](RankTimes own) {
    std::vector<RankTimes> all(definitions.processes.size());
    PMPI_Allgather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, MPI_COMM_WORLD);
    return all;
  };
  const Verdict verdict{gathered(threads.front().recorded), gathered(threads.front().replayed), skipped,
                        options.tolerance};
  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) (options.as_json ? write_json : write_text)(std::cout, verdict);
  std::cout.flush();
  return !verdict.exceeds_tolerance();
}

}  // namespace tracefold::replay
