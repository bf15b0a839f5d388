#include "analysis/report/sheet.hpp"

#include <algorithm>

namespace tracefold::reporting {

Sheet::Sheet(const Definitions& definitions, const RunProfile& profile, Layout layout)
    : definitions_{definitions}, profile_{profile} {
  layout == Layout::Flat ? list_regions() : list_paths();
  totals_ = figures_of(std::nullopt);
}

void Sheet::list_regions() {
  adder_.emplace(profile_.tree());
  const Values times = adder_->by_region(profile_.total(kTime, Scope::Exclusive), Scope::Exclusive);
  for (const RegionId region : adder_->regions()) rows_.push_back({region});
  std::ranges::stable_sort(rows_, std::greater{}, [&times](const Row& row) { return times[row.region]; });
}

void Sheet::list_paths() {
  const CallTree& tree = profile_.tree();
  const Values times = profile_.total(kTime, Scope::Inclusive);
  std::vector<std::vector<PathId>> children = tree.children();
  std::vector<Row> pending;
  const auto schedule = [&](PathId caller, std::uint32_t row, std::uint32_t depth) {
    // The last comes out first. Names break ties, since ids differ between the files of a run.
    std::ranges::sort(children[caller], [&](PathId left, PathId right) {
      return std::tie(times[left], definitions_.regions[tree[right].region].name, right) <
             std::tie(times[right], definitions_.regions[tree[left].region].name, left);
    });
    for (const PathId path : children[caller]) pending.push_back({tree[path].region, path, row, depth});
  };
  rows_.reserve(tree.size());
  for (schedule(CallTree::kTop, kNone, 0); !pending.empty();) {
    const Row row = rows_.emplace_back(pending.back());
    pending.pop_back();
    schedule(row.path, static_cast<std::uint32_t>(rows_.size() - 1), row.depth + 1);
  }
}

Values Sheet::by_row(const Values& by_path, Scope scope) const {
  const Values by_region = adder_ ? adder_->by_region(by_path, scope) : Values{};
  Values values;
  values.reserve(rows_.size());
  for (const Row& row : rows_) values.push_back(adder_ ? by_region[row.region] : by_path[row.path]);
  return values;
}

Figures Sheet::figures_of(std::optional<std::uint32_t> rank) const {
  Figures figures;
  for (Metric metric = 0; metric < profile_.metric_count(); ++metric) {
    figures.is_known_.push_back(!rank || profile_.certainty_by_rank(metric) != Certainty::Unknown);
    for (const Scope scope : {Scope::Exclusive, Scope::Inclusive}) {
      const Values by_path = rank ? profile_.of_rank(*rank, metric, scope) : profile_.total(metric, scope);
      const bool has_any = std::ranges::any_of(by_path, [](Sum value) { return value > 0; });
      figures.columns_.push_back(has_any ? by_row(by_path, scope) : Values{});
    }
  }
  return figures;
}

Figures Sheet::of_rank(std::uint32_t rank) const { return figures_of(rank); }

std::vector<Spread> Sheet::spreads(Metric metric, Scope scope) const {
  const Certainty certainty = profile_.certainty_by_rank(metric);
  if (certainty == Certainty::Unknown) return {};
  const std::size_t ranks = definitions_.processes.size();
  std::vector<Spread> spreads(rows_.size(), {.min = ~Sum{0}});
  for (std::uint32_t rank = 0; rank < ranks; ++rank) {
    const Values own = by_row(profile_.of_rank(rank, metric, scope), scope);
    for (std::size_t row = 0; row < own.size(); ++row) {
      const auto offer = [&](bool is_beyond, Sum& extreme, std::uint32_t& holder) {
        if (is_beyond || rank == 0) {
          extreme = own[row];
          holder = rank;
        } else if (own[row] == extreme && certainty == Certainty::Estimated) {
          holder = kNone;
        }
      };
      Spread& spread = spreads[row];
      offer(own[row] < spread.min, spread.min, spread.min_rank);
      offer(own[row] > spread.max, spread.max, spread.max_rank);
    }
  }
  for (std::size_t row = 0; row < spreads.size(); ++row) {
    // Estimates are rounded down, so the true mean can lie a little above them.
    Spread& spread = spreads[row];
    const Sum total = totals_.at(row, metric, scope);
    spread.max = std::max(spread.max, (total + ranks - 1) / ranks);
    spread.mean = static_cast<double>(total) / static_cast<double>(ranks);
  }
  return spreads;
}

}  // namespace tracefold::reporting
