#include "replay/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "format/json_output.hpp"
#include "model/definitions.hpp"

namespace tracefold {
namespace {

struct Totals {
  double wall = 0;
  double mpi = 0;
  double compute = 0;
  double paused = 0;
};

/// Without the recorder's pauses. The job is taken to have waited for the rank that paused longest.
Totals totals_of(const std::vector<RankTimes>& ranks) {
  Nanoseconds delay = 0;
  for (const RankTimes& rank : ranks) delay = std::max(delay, rank.paused);
  Totals totals;
  for (const RankTimes& rank : ranks) {
    const Nanoseconds compute = rank.wall - rank.in_mpi - rank.paused;
    totals.wall =
        std::max(totals.wall, to_seconds(std::max(compute, rank.wall - std::min(rank.wall, delay))));
    totals.mpi += to_seconds(rank.in_mpi);
    totals.compute += to_seconds(compute);
    totals.paused += to_seconds(rank.paused);
  }
  return totals;
}

Json json_of(const std::vector<RankTimes>& ranks) {
  const Totals totals = totals_of(ranks);
  return {{"seconds", totals.wall}, {"mpi_seconds", totals.mpi}, {"compute_seconds", totals.compute}};
}

}  // namespace

double Verdict::error() const { return totals_of(replayed).wall / totals_of(recorded).wall - 1; }

bool Verdict::exceeds_tolerance() const { return tolerance && std::abs(error()) > *tolerance; }

void write_text(std::ostream& out, const Verdict& verdict) {
  const Totals recorded = totals_of(verdict.recorded);
  const Totals replayed = totals_of(verdict.replayed);
  const auto row = [&out](std::string_view name, double before, double after) {
    const std::string change = before > 0 ? fmt::format("{:+.1f}%", 100 * (after / before - 1)) : "-";
    out << fmt::format("{:<26}{:>12.6f} s{:>12.6f} s{:>12}\n", name, before, after, change);
  };
  out << fmt::format("{:<26}{:>14}{:>14}{:>12}\n", fmt::format("replay of {} ranks", verdict.recorded.size()),
                     "recorded", "replayed", "difference");
  row("wall time, slowest rank", recorded.wall, replayed.wall);
  row("MPI time, all ranks", recorded.mpi, replayed.mpi);
  row("compute time, all ranks", recorded.compute, replayed.compute);
  constexpr double kShareWorthALine = 0.01;
  if (recorded.paused > kShareWorthALine * recorded.wall)
    out << fmt::format(
        "The recorder's own pauses, {:.6f} s over all ranks, are left out of its wall and compute time.\n",
        recorded.paused);
  if (verdict.tolerance) {
    out << fmt::format("The wall time is {} the tolerance of {:g}%.\n",
                       verdict.exceeds_tolerance() ? "OUTSIDE" : "within", 100 * *verdict.tolerance);
  }
}

void write_json(std::ostream& out, const Verdict& verdict) {
  Json json{{"ranks", verdict.recorded.size()},
            {"recorded", json_of(verdict.recorded)},
            {"replayed", json_of(verdict.replayed)},
            {"paused_seconds", totals_of(verdict.recorded).paused},
            {"error", verdict.error()},
            {"skipped", verdict.skipped}};
  if (verdict.tolerance) json["within_tolerance"] = !verdict.exceeds_tolerance();
  write_object(out, json);
}

}  // namespace tracefold
