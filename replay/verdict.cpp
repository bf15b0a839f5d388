#include "replay/verdict.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tracefold::replay {
namespace {

void add_side(std::span<const RankTimes> ranks, Verdict::Totals Verdict::Comparison::*side,
              Verdict& verdict) {
  const std::vector<Verdict::Totals> totals = without_the_recorder(ranks);
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    (verdict.whole.*side).add_rank(verdict.ranks[index].*side = totals[index]);
    verdict.paused += to_seconds(ranks[index].paused);
    verdict.hooks += to_seconds(ranks[index].hooks);
  }
}

std::vector<Verdict::CallSite> worst_sites(const SiteTable& table, const Definitions& definitions) {
  constexpr std::size_t kMostSites = 10;
  const auto difference = [&table](std::size_t index) {
    const SiteTable::Row& row = table.rows[index];
    return std::abs(row.replayed.in_mpi - row.recorded.in_mpi) +
           std::abs(row.replayed.compute - row.recorded.compute);
  };
  std::vector<std::size_t> order(table.rows.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&table](std::size_t index) { return table.rows[index].calls == 0; });
  std::ranges::stable_sort(order, std::greater{}, difference);
  order.resize(std::min(order.size(), kMostSites));

  const auto totals_of = [](SiteTimes times) {
    return Verdict::Totals{0, times.in_mpi / 1e9, times.compute / 1e9};
  };
  std::vector<Verdict::CallSite> sites;
  for (const std::size_t index : order) {
    const SiteTable::Row& row = table.rows[index];
    const auto [lowest, highest] = table.functions[index];
    sites.push_back({{totals_of(row.recorded), totals_of(row.replayed)},
                     definitions.regions[lowest].name + (lowest == highest ? "" : " and others"),
                     definitions.sites[index < table.sites ? index : kUnknownSite].to_string(),
                     static_cast<std::uint64_t>(row.calls)});
  }
  return sites;
}

}  // namespace

std::vector<Verdict::Totals> without_the_recorder(std::span<const RankTimes> ranks) {
  Nanoseconds delay = 0;
  for (const RankTimes& rank : ranks) delay = std::max(delay, rank.delay);
  std::vector<Verdict::Totals> totals;
  for (const RankTimes& rank : ranks) {
    const Nanoseconds compute = rank.wall - std::min(rank.wall, rank.in_mpi + rank.paused + rank.hooks);
    totals.push_back({to_seconds(std::max(compute, rank.wall - std::min(rank.wall, delay))),
                      to_seconds(rank.in_mpi), to_seconds(compute)});
  }
  return totals;
}

double Verdict::error() const {
  return whole.recorded.wall > 0 ? whole.replayed.wall / whole.recorded.wall - 1 : 0;
}

bool Verdict::exceeds_tolerance() const {
  return options.tolerance && std::abs(error()) > *options.tolerance;
}

Verdict compare(std::span<const RankTimes> recorded, std::span<const RankTimes> replayed,
                const SiteTable& sites, const Definitions& definitions) {
  Verdict verdict{.ranks = std::vector<Verdict::Comparison>(recorded.size()),
                  .sites = worst_sites(sites, definitions)};
  add_side(recorded, &Verdict::Comparison::recorded, verdict);
  add_side(replayed, &Verdict::Comparison::replayed, verdict);
  return verdict;
}

}  // namespace tracefold::replay
