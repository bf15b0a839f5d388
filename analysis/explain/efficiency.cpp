#include <algorithm>

#include "analysis/explain/analysis.hpp"

namespace tracefold {

std::size_t Efficiency::ranks() const {
  return static_cast<std::size_t>(std::ranges::count_if(useful, [](double time) { return time >= 0; }));
}

double Efficiency::mean_useful() const {
  double sum = 0;
  for (const double time : useful) sum += std::max(time, 0.0);
  return sum / static_cast<double>(std::max<std::size_t>(ranks(), 1));
}

double Efficiency::median_useful() const {
  std::vector<double> times = useful;
  std::erase_if(times, [](double time) { return time < 0; });
  if (times.empty()) return 0;
  std::ranges::sort(times);
  return times[(times.size() - 1) / 2];
}

std::uint32_t Efficiency::busiest_rank() const {
  return static_cast<std::uint32_t>(std::ranges::max_element(useful) - useful.begin());
}

double Efficiency::imbalance() const {
  return ranks() == 0 ? 0 : (most_useful() - mean_useful()) * static_cast<double>(ranks());
}

Efficiency::Factors Efficiency::factors() const {
  if (ranks() == 0 || most_useful() <= 0) return {};
  // The ranks do not leave MPI_Init at quite the same time, which can put these out of order by that much.
  const double run = std::max(span, most_useful());
  Factors result{mean_useful() / run, mean_useful() / most_useful(), most_useful() / run};
  if (ideal) {
    const double at_best = std::clamp(*ideal, most_useful(), run);
    result.serialisation = most_useful() / at_best;
    result.transfer = at_best / run;
  }
  return result;
}

std::optional<Efficiency::Hybrid> Efficiency::hybrid() const {
  const std::optional<double> mpi = factors().parallel;
  if (!threads || !mpi || threads->work <= 0) return std::nullopt;
  const double available = std::max(threads->available, threads->work);
  const double outside_mpi = *mpi * available;
  const double in_teams =
      std::clamp(outside_mpi - threads->idle, std::min(threads->work, outside_mpi), outside_mpi);
  const double even = std::clamp(in_teams - threads->for_team, std::min(threads->work, in_teams), in_teams);
  return Hybrid{threads->work / available, threads->work / outside_mpi, in_teams / outside_mpi,
                even / in_teams, threads->work / even};
}

}  // namespace tracefold
