#include "format/cube/layout.hpp"

namespace tracefold::cube {

std::vector<Metric> metrics_for(const std::vector<std::string>& counters, const Metrics& forms) {
  std::vector<Metric> metrics{{"visits", "Visits", "UINT64", "occ", false},
                              {"time", "Time", "DOUBLE", "sec", true},
                              {"min_time", "Minimum Inclusive Time", "MINDOUBLE", "sec", false},
                              {"max_time", "Maximum Inclusive Time", "MAXDOUBLE", "sec", false}};
  for (const std::string_view name : Traffic::kNames)
    metrics.push_back({std::string{name}, std::string{name}, "UINT64", "bytes", false});
  for (const std::string& name : counters) {
    const MetricForm* const form = forms.form_of(name);
    const std::string unit = form == nullptr ? "" : form->unit_text();
    metrics.push_back(
        {name, name, forms.is_real(name) ? "DOUBLE" : "UINT64", unit.empty() ? "#" : unit, true});
  }
  return metrics;
}

std::vector<std::uint32_t> row_order(const std::vector<std::vector<std::uint32_t>>& children,
                                     bool inclusive) {
  std::vector<std::uint32_t> rows;
  for (const std::uint32_t root : children.front()) {
    if (inclusive) rows.push_back(root);
    for (std::vector<std::uint32_t> pending{root}; !pending.empty();) {
      const std::uint32_t node = pending.back();
      pending.pop_back();
      if (inclusive) {
        rows.insert(rows.end(), children[node].begin(), children[node].end());
      } else {
        rows.push_back(node);
      }
      pending.insert(pending.end(), children[node].rbegin(), children[node].rend());
    }
  }
  return rows;
}

}  // namespace tracefold::cube
