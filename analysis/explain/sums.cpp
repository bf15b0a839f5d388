#include "analysis/explain/sums.hpp"

#include <algorithm>

#include "analysis/explain/metric_names.hpp"
#include "analysis/waits/tally.hpp"

namespace tracefold::explain {
namespace {

template <class Row, class Size>
std::vector<Row> largest_first(std::vector<Row> rows, Size size) {
  std::ranges::stable_sort(rows, std::greater{}, size);
  return rows;
}

}  // namespace

std::array<double, waits::kMetrics> metric_totals(const waits::Outcome& outcome) {
  std::array<double, waits::kMetrics> totals{};
  for (const waits::ThreadResult& thread : outcome.threads) {
    for (const waits::Cell& cell : thread.cells) totals[static_cast<std::size_t>(cell.metric)] += cell.value;
  }
  for (double& total : totals) total = seconds_from(total);
  return totals;
}

double total_waiting(const waits::Outcome& outcome) {
  const std::array totals = metric_totals(outcome);
  double sum = 0;
  for (std::size_t metric = 0; metric < kWaitMetrics; ++metric)
    sum += is_waiting(static_cast<waits::Metric>(metric)) ? totals[metric] : 0;
  return sum;
}

waits::Figures summed_figures(const waits::Outcome& outcome) {
  waits::Figures sum;
  for (const waits::ThreadResult& thread : outcome.threads) {
    const waits::Figures& own = thread.figures;
    sum.messages += own.messages;
    sum.unmatched_ends += own.unmatched_ends;
    sum.unmatched_collectives += own.unmatched_collectives;
    sum.corrections += own.corrections;
    sum.largest_correction = std::max(sum.largest_correction, own.largest_correction);
  }
  return sum;
}

std::optional<double> overlap_of(const waits::Outcome& outcome) {
  double hidden = 0;
  double exposed = 0;
  for (const waits::ThreadResult& thread : outcome.threads) {
    hidden += seconds_from(thread.figures.hidden);
    exposed += seconds_from(thread.figures.exposed);
  }
  if (hidden + exposed <= 0) return std::nullopt;
  return hidden / (hidden + exposed);
}

std::vector<WaitRow> waits_by_rank(const Definitions& definitions, const waits::Outcome& outcome) {
  waits::Tally<waits::WideKey, WaitRow> rows;
  for (std::size_t location = 0; location < outcome.threads.size(); ++location) {
    const std::uint32_t rank = definitions.locations[location].rank;
    for (const auto& [metric, spot, value] : outcome.threads[location].cells) {
      const auto number = static_cast<std::uint32_t>(metric);
      if (number < kWaitMetrics)
        rows.at({waits::joined_key(rank, number), spot.key()}, {metric, spot, rank}).seconds +=
            seconds_from(value);
    }
  }
  return largest_first(rows.rows(), &WaitRow::seconds);
}

std::vector<CauseRow> causes_by_rank(const Definitions& definitions, const waits::Outcome& outcome) {
  waits::Tally<std::uint64_t, CauseRow> rows;
  for (std::size_t location = 0; location < outcome.threads.size(); ++location) {
    const std::uint32_t rank = definitions.locations[location].rank;
    for (const waits::Link& link : outcome.threads[location].links) {
      if (link.kind == waits::WaitKind::AtFinalize) continue;
      CauseRow& row = rows.at(waits::joined_key(rank, link.cause), {link.cause, rank});
      row.short_term += seconds_from(link.short_term);
      row.long_term += seconds_from(link.long_term);
    }
  }
  return largest_first(rows.rows(), &CauseRow::seconds);
}

std::vector<CriticalRow> critical_path_of(const Definitions& definitions, const waits::Outcome& outcome) {
  waits::Tally<std::uint64_t, CriticalRow> rows;
  std::vector<double> largest(outcome.tree.size());
  for (std::size_t location = 0; location < outcome.threads.size(); ++location) {
    for (const auto& [metric, spot, value] : outcome.threads[location].cells) {
      if (metric == waits::Metric::CriticalImbalance)
        rows.at(spot.path, {spot.path}).imbalance += seconds_from(value);
      if (metric != waits::Metric::CriticalPath) continue;
      CriticalRow& row = rows.at(spot.path, {spot.path});
      row.seconds += seconds_from(value);
      if (value <= largest[spot.path]) continue;
      largest[spot.path] = value;
      row.rank = definitions.locations[location].rank;
    }
  }
  return largest_first(rows.rows(), &CriticalRow::seconds);
}

}  // namespace tracefold::explain
