#include <map>

#include "analysis/explain/metric_names.hpp"
#include "analysis/explain/output.hpp"
#include "analysis/explain/sums.hpp"
#include "format/cube/writer.hpp"

namespace tracefold {
namespace {

/// Readers expect the time of a call path to include that of its callees.
void add_inclusive_time(const waits::Outcome& outcome, std::uint32_t location,
                        std::vector<cube::Value>& values) {
  std::map<PathId, double, std::greater<>> times;
  for (const waits::Cell& cell : outcome.threads[location].cells) {
    if (cell.metric == waits::Metric::Time) times[cell.spot.path] += cell.value;
  }
  for (const auto& [path, time] : times) {
    if (path == CallTree::kTop) continue;
    times[outcome.tree[path].parent] += time;
    values.push_back({path, location, explain::seconds_from(time)});
  }
}

}  // namespace

void write_cube(const std::filesystem::path& path, const Analysis& analysis) {
  using waits::Metric;
  if (!analysis.waits) throw Error{"there are no waits to write"};
  // Viewers open on the first metric.
  std::vector<cube::Metric> metrics{{"time", "Time", "DOUBLE", "sec", true},
                                    {"visits", "Visits", "UINT64", "occ", false}};
  std::array<std::size_t, waits::kMetrics> place_of{};
  place_of[static_cast<std::size_t>(Metric::Visits)] = 1;
  for (std::size_t number = 0; number < waits::kMetrics; ++number) {
    const auto metric = static_cast<Metric>(number);
    if (metric == Metric::Time || metric == Metric::Visits) continue;
    explain::MetricName name = explain::name_of(metric);
    place_of[number] = metrics.size();
    metrics.push_back({std::move(name.cube_name), std::move(name.title), "DOUBLE", "sec", false});
  }
  metrics.push_back({"mpi_latesender_wo", "Late sender, in the wrong order", "DOUBLE", "sec", false});

  std::vector<std::vector<cube::Value>> values(metrics.size());
  for (std::uint32_t location = 0; location < analysis.waits->threads.size(); ++location) {
    add_inclusive_time(*analysis.waits, location, values.front());
    for (const auto& [metric, spot, amount] : analysis.waits->threads[location].cells) {
      if (spot.path == CallTree::kTop || metric == Metric::Time) continue;
      const cube::Value value{spot.path, location,
                              metric == Metric::Visits ? amount : explain::seconds_from(amount)};
      values[place_of[static_cast<std::size_t>(metric)]].push_back(value);
      if (metric == Metric::WrongOrderSameSource || metric == Metric::WrongOrderOtherSource)
        values.back().push_back(value);
    }
  }
  cube::write_sparse(path, analysis.definitions, analysis.waits->tree, metrics, std::move(values));
}

}  // namespace tracefold
