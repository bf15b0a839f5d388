#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "format/json_output.hpp"
#include "model/support/text.hpp"
#include "replay/verdict.hpp"

namespace tracefold::replay {
namespace {

constexpr double kShareWorthALine = 0.01;
constexpr double kNegligibleShare = 1e-4;

void write_totals(std::ostream& out, const Verdict& verdict) {
  const auto row = [&](std::string_view name, const Verdict::Comparison& times,
                       double Verdict::Totals::*time) {
    out << totals_row(name, 26, times.recorded.*time, times.replayed.*time, verdict.whole.recorded.wall);
  };
  out << fmt::format("{:<26}{:>14}{:>14}{:>12}\n", fmt::format("replay of {} ranks", verdict.ranks.size()),
                     "recorded", "replayed", "difference");
  const bool has_threads = verdict.other_threads.recorded.mpi > 0;
  row("wall time, slowest rank", verdict.whole, &Verdict::Totals::wall);
  row(has_threads ? "MPI time, first threads" : "MPI time, all ranks", verdict.whole, &Verdict::Totals::mpi);
  row(has_threads ? "other time, first threads" : "compute time, all ranks", verdict.whole,
      &Verdict::Totals::compute);
  if (has_threads) row("MPI time, other threads", verdict.other_threads, &Verdict::Totals::mpi);
}

std::string pair_of(const Verdict::Comparison& times, double Verdict::Totals::*time) {
  return fmt::format("{:>13.6f}{:>12.6f}", times.recorded.*time, times.replayed.*time);
}

std::string heading(std::string_view time) { return fmt::format("{:>13}{:>12}", time, "replayed"); }

void write_ranks(std::ostream& out, const Verdict& verdict) {
  constexpr std::size_t kMostRanks = 16;
  std::vector<std::size_t> shown(verdict.ranks.size());
  std::iota(shown.begin(), shown.end(), 0);
  std::ranges::stable_sort(shown, std::greater{}, [&](std::size_t rank) {
    return std::abs(verdict.ranks[rank].replayed.mpi - verdict.ranks[rank].recorded.mpi);
  });
  shown.resize(std::min(shown.size(), kMostRanks));
  std::ranges::sort(shown);
  out << (shown.size() == verdict.ranks.size()
              ? "\nSeconds by rank\n"
              : fmt::format("\nSeconds of the {} ranks whose MPI time differs most; --json has all\n",
                            kMostRanks));
  out << fmt::format("{:>8}", "rank") << heading("wall") << heading("MPI") << heading("compute") << '\n';
  for (const std::size_t rank : shown) {
    const Verdict::Comparison& times = verdict.ranks[rank];
    out << fmt::format("{:>8}", rank) << pair_of(times, &Verdict::Totals::wall)
        << pair_of(times, &Verdict::Totals::mpi) << pair_of(times, &Verdict::Totals::compute) << '\n';
  }
}

void write_sites(std::ostream& out, const Verdict& verdict) {
  if (verdict.sites.empty()) return;
  out << "\nSeconds at the call sites that differ most, over all ranks; compute is since the call before\n"
      << fmt::format("{:>12}", "calls") << heading("MPI") << heading("compute") << "  call\n";
  for (const Verdict::CallSite& site : verdict.sites) {
    out << fmt::format("{:>12}", site.calls) << pair_of(site, &Verdict::Totals::mpi)
        << pair_of(site, &Verdict::Totals::compute) << "  " << printable(site.function + " at " + site.place)
        << '\n';
  }
}

void write_remarks(std::ostream& out, const Verdict& verdict) {
  std::string remarks;
  if (verdict.options.compute_scale != 1)
    remarks += fmt::format("Compute times were multiplied by {:g}.\n", verdict.options.compute_scale);
  const double noticeable =
      kShareWorthALine * verdict.whole.recorded.wall * static_cast<double>(verdict.ranks.size());
  if (verdict.paused + verdict.hooks > noticeable) {
    remarks += fmt::format(
        "The recorder's own {:.6f} s over all ranks are left out of the recorded wall and compute time.\n",
        verdict.paused + verdict.hooks);
  }
  if (verdict.behind > noticeable && verdict.options.compute_scale > 0) {
    remarks += fmt::format(
        "The replay computed {:.6f} s too long over all ranks: it lacked a core for each, or the calls came "
        "faster "
        "than it can read them.\n",
        verdict.behind);
  }
  if (verdict.options.tolerance) {
    remarks +=
        fmt::format("The wall time is {} the tolerance of {:g}%.\n",
                    verdict.exceeds_tolerance() ? "OUTSIDE" : "within", 100 * *verdict.options.tolerance);
  }
  if (!remarks.empty()) out << '\n' << remarks;
}

void add_sides(Json& json, const Verdict::Comparison& times, bool has_wall) {
  for (const auto& [name, side] :
       {std::pair{"recorded", times.recorded}, std::pair{"replayed", times.replayed}}) {
    if (has_wall) json[name]["seconds"] = side.wall;
    json[name]["mpi_seconds"] = side.mpi;
    json[name]["compute_seconds"] = side.compute;
  }
}

}  // namespace

std::string totals_row(std::string_view name, int name_width, double recorded, double other, double wall) {
  const std::string change =
      recorded > kNegligibleShare * wall ? fmt::format("{:+.1f}%", 100 * (other / recorded - 1)) : "-";
  return fmt::format("{:<{}}{:>12.6f} s{:>12.6f} s{:>12}\n", name, name_width, recorded, other, change);
}

void write_text(std::ostream& out, const Verdict& verdict) {
  for (const auto write : {write_totals, write_ranks, write_sites, write_remarks}) write(out, verdict);
}

void write_json(std::ostream& out, const Verdict& verdict) {
  Json json{{"ranks", verdict.ranks.size()}};
  add_sides(json, verdict.whole, true);
  json["recorded"]["other_threads_mpi_seconds"] = verdict.other_threads.recorded.mpi;
  json["replayed"]["other_threads_mpi_seconds"] = verdict.other_threads.replayed.mpi;
  json["error"] = verdict.error();
  if (verdict.options.tolerance) json["within_tolerance"] = !verdict.exceeds_tolerance();
  json["compute_scale"] = verdict.options.compute_scale;
  json["seed"] = verdict.options.seed;
  json["paused_seconds"] = verdict.paused;
  json["hook_seconds"] = verdict.hooks;
  json["behind_seconds"] = verdict.behind;
  json["complete"] = verdict.is_complete;
  json["skipped"] = verdict.skipped;
  Json& ranks = json["by_rank"] = Json::array();
  for (const Verdict::Comparison& times : verdict.ranks) {
    Json rank{{"rank", ranks.size()}};
    add_sides(rank, times, true);
    ranks.push_back(std::move(rank));
  }
  Json& sites = json["call_sites"] = Json::array();
  for (const Verdict::CallSite& times : verdict.sites) {
    Json site{{"function", times.function}, {"site", times.place}, {"calls", times.calls}};
    add_sides(site, times, false);
    sites.push_back(std::move(site));
  }
  write_object(out, json);
}

}  // namespace tracefold::replay
