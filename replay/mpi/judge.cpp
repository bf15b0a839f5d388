#include "replay/mpi/judge.hpp"

#include <mpi.h>

#include <iostream>

namespace tracefold::replay {
namespace {

std::vector<RankTimes> gathered(RankTimes own, std::size_t ranks) {
  std::vector<RankTimes> all(ranks);
  PMPI_Gather(&own, sizeof own, MPI_BYTE, all.data(), sizeof own, MPI_BYTE, 0, MPI_COMM_WORLD);
  return all;
}

template <class Number>
void combine(std::vector<Number>& numbers, MPI_Datatype type, MPI_Op operation) {
  PMPI_Allreduce(MPI_IN_PLACE, numbers.data(), static_cast<int>(numbers.size()), type, operation,
                 MPI_COMM_WORLD);
}

/// Over all threads of all ranks.
SiteTable summed_sites(std::span<const ThreadTimes> threads, const Definitions& definitions) {
  SiteTable sum{definitions};
  const auto numbers_of = [](auto& row) {
    return std::array{&row.calls, &row.recorded.in_mpi, &row.recorded.compute, &row.replayed.in_mpi,
                      &row.replayed.compute};
  };
  std::vector<double> numbers(sum.rows.size() * numbers_of(sum.rows.front()).size());
  std::vector<RegionId> lowest(sum.rows.size(), INT32_MAX);
  std::vector<RegionId> highest(sum.rows.size());
  for (const ThreadTimes& thread : threads) {
    auto place = numbers.begin();
    for (std::size_t row = 0; row < thread.sites.rows.size(); ++row) {
      for (const double* number : numbers_of(thread.sites.rows[row])) *place++ += *number;
      lowest[row] = std::min(lowest[row], thread.sites.functions[row].lowest);
      highest[row] = std::max(highest[row], thread.sites.functions[row].highest);
    }
  }
  combine(numbers, MPI_DOUBLE, MPI_SUM);
  combine(lowest, MPI_INT32_T, MPI_MIN);
  combine(highest, MPI_INT32_T, MPI_MAX);
  auto place = numbers.begin();
  for (std::size_t row = 0; row < sum.rows.size(); ++row) {
    for (double* number : numbers_of(sum.rows[row])) *number = *place++;
    sum.functions[row] = {lowest[row], highest[row]};
  }
  return sum;
}

}  // namespace

bool judge(std::span<const ThreadTimes> threads, const Definitions& definitions, const Options& options,
           const std::map<std::string, std::uint64_t>& skipped) {
  const std::vector<RankTimes> recorded = gathered(threads.front().recorded, definitions.processes.size());
  const std::vector<RankTimes> replayed = gathered(threads.front().replayed, definitions.processes.size());
  const SiteTable sites = summed_sites(threads, definitions);
  std::vector seconds{to_seconds(threads.front().behind), 0.0, 0.0};
  for (const ThreadTimes& other : threads.subspan(1)) {
    for (const SiteTable::Row& row : other.sites.rows) {
      seconds[1] += row.recorded.in_mpi / 1e9;
      seconds[2] += row.replayed.in_mpi / 1e9;
    }
  }
  combine(seconds, MPI_DOUBLE, MPI_SUM);

  int rank = 0;
  PMPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int is_kept = 0;
  if (rank == 0) {
    Verdict verdict = compare(recorded, replayed, sites, definitions);
    verdict.behind = seconds[0];
    verdict.other_threads = {{.mpi = seconds[1]}, {.mpi = seconds[2]}};
    verdict.skipped = skipped;
    verdict.is_complete = definitions.run.complete;
    verdict.options = options;
    (options.as_json ? write_json : write_text)(std::cout, verdict);
    std::cout.flush();
    is_kept = verdict.exceeds_tolerance() ? 0 : 1;
  }
  PMPI_Bcast(&is_kept, 1, MPI_INT, 0, MPI_COMM_WORLD);
  return is_kept != 0;
}

}  // namespace tracefold::replay
