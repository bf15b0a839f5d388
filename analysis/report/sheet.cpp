#include "analysis/report/sheet.hpp"

#include <algorithm>

#include "analysis/events/left_out.hpp"

namespace tracefold::reporting {
namespace {

/// Ranks share a histogram only where that misplaces less than this part of the run, outside MPI.
constexpr Nanoseconds kPartThatFoldingKeeps = 50;

struct Extreme {
  Sum value = 0;
  Nanoseconds lead = UINT64_MAX;  ///< Over the runner-up.
  std::uint32_t rank = kNone;

  void offer(Sum other, std::uint32_t other_rank, bool is_beyond) {
    const Sum distance = std::max(other, value) - std::min(other, value);
    if (rank != kNone)
      lead = static_cast<Nanoseconds>(std::min<Sum>(distance, is_beyond ? UINT64_MAX : lead));
    if (rank != kNone && !is_beyond) return;
    value = other;
    rank = other_rank;
  }
};

}  // namespace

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
  const std::vector<std::uint32_t> shown = ranks_shown(definitions_);
  const std::size_t ranks = shown.size();
  if (certainty == Certainty::Unknown || ranks == 0) return {};
  std::vector<Extreme> lows(rows_.size());
  std::vector<Extreme> highs(rows_.size());
  for (const std::uint32_t rank : shown) {
    const Values own = by_row(profile_.of_rank(rank, metric, scope), scope);
    for (std::size_t row = 0; row < own.size(); ++row) {
      lows[row].offer(own[row], rank, own[row] < lows[row].value);
      highs[row].offer(own[row], rank, own[row] > highs[row].value);
    }
  }
  const auto holder_of = [&,
                          margin = definitions_.wall_time() / kPartThatFoldingKeeps](const Extreme& extreme) {
    // A rank that was never there has a true 0.
    const bool is_alone = extreme.value == 0 || extreme.lead == extreme.value;
    return certainty == Certainty::Exact || is_alone || extreme.lead > margin ? extreme.rank : kNone;
  };
  std::vector<Spread> spreads;
  spreads.reserve(rows_.size());
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    const Sum total = totals_.at(row, metric, scope);
    // Estimates are rounded down, so the true mean can lie a little above them.
    spreads.push_back({lows[row].value, std::max(highs[row].value, (total + ranks - 1) / ranks),
                       static_cast<double>(total) / static_cast<double>(ranks), holder_of(lows[row]),
                       holder_of(highs[row])});
  }
  return spreads;
}

}  // namespace tracefold::reporting
