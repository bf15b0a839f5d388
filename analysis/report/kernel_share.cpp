#include "analysis/report/kernel_share.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "analysis/report/text_parts.hpp"
#include "analysis/text/table.hpp"
#include "analysis/text/units.hpp"
#include "model/support/text.hpp"

namespace tracefold::reporting {
namespace {

std::string dash_or_time(Sum time) { return time == 0 ? "-" : time_text(time); }

void write_time_off(std::ostream& out, const Definitions& definitions, const Sheet& flat, OsMetrics os,
                    std::size_t limit) {
  const auto at = [&flat](std::size_t row, Metric metric) {
    return flat.totals().at(row, metric, Scope::Exclusive);
  };
  std::vector<std::size_t> rows(flat.rows().size());
  std::iota(rows.begin(), rows.end(), 0);
  Sum blocked = 0;
  Sum preempted = 0;
  for (const std::size_t row : rows) {
    blocked += at(row, os.blocked);
    preempted += at(row, os.preempted);
  }
  out << fmt::format(
      "\nThe kernel's share: threads were blocked for {} of their time, and preempted for {}\n",
      percent_text(blocked, all_time(flat)), percent_text(preempted, all_time(flat)));
  // A fault takes about a microsecond, which puts a region that has only those in its place.
  const auto weight = [&](std::size_t row) {
    return at(row, os.blocked) + at(row, os.preempted) + 1000 * at(row, os.faults);
  };
  std::erase_if(rows, [&](std::size_t row) { return weight(row) == 0; });
  std::ranges::stable_sort(rows, std::greater{}, weight);
  Table table{{"exclusive", "blocked", "preempted", "page faults", "migrations", "region"}};
  for (const std::size_t row : std::span{rows}.first(std::min(limit, rows.size()))) {
    table.push_back({time_text(at(row, kTime)), dash_or_time(at(row, os.blocked)),
                     dash_or_time(at(row, os.preempted)),
                     count_text(static_cast<std::uint64_t>(at(row, os.faults))),
                     count_text(static_cast<std::uint64_t>(at(row, os.migrations))),
                     label_of(definitions.regions[flat.rows()[row].region])});
  }
  if (!rows.empty()) write_table(out, table);
  write_more(out, limit, rows.size(), "region");
}

void write_nodes(std::ostream& out, const Definitions& definitions, std::size_t limit) {
  std::vector<NodeLoad> nodes = definitions.metrics.nodes;
  const auto taken = [](const NodeLoad& node) {
    return Sum{node.hard_interrupts.value_or(0)} + node.soft_interrupts + node.stolen;
  };
  std::ranges::stable_sort(nodes, std::greater{}, taken);
  Table table{{"hard interrupts", "soft interrupts", "hypervisor", "share", "cores", "node"}};
  for (const NodeLoad& node : std::span{nodes}.first(std::min(limit, nodes.size()))) {
    table.push_back({node.hard_interrupts ? time_text(*node.hard_interrupts) : "not timed",
                     time_text(node.soft_interrupts), time_text(node.stolen),
                     percent_text(taken(node), Sum{node.span} * node.cores), count_text(node.cores),
                     printable(definitions.processes[node.rank].host)});
  }
  write_table(out << "\nTaken from all cores of a node, in the kernel's steps of 10 ms\n", table);
  write_more(out, limit, nodes.size(), "node");
}

std::string_view mode_name(MetricForm::Mode mode) {
  constexpr std::array<std::string_view, MetricForm::kModes> kNames{
      "accumulated_start", "accumulated_point", "accumulated_last", "accumulated_next", "absolute_point",
      "absolute_last",     "absolute_next",     "relative_point",   "relative_last",    "relative_next"};
  return kNames[static_cast<std::size_t>(mode)];
}

/// The least, the mean and the most.
std::array<std::optional<double>, 3> figures_of_gauge(const Gauge& gauge) {
  if (gauge.count == 0) return {};
  return {gauge.least, gauge.sum / static_cast<double>(gauge.count), gauge.most};
}

}  // namespace

std::optional<OsMetrics> OsMetrics::of(const Definitions& definitions) {
  std::array<Metric, 4> found{};
  Metric* next = found.data();
  for (const std::string_view name : {kBlockedCounter, kPreemptedCounter, kFaultCounter, kMigrationCounter}) {
    const auto counter = std::ranges::find(definitions.counters, name);
    if (counter == definitions.counters.end()) return std::nullopt;
    *next++ = kFirstCounter + static_cast<std::size_t>(counter - definitions.counters.begin());
  }
  return OsMetrics{found[0], found[1], found[2], found[3]};
}

bool is_real(const Definitions& definitions, Metric metric) {
  return metric >= kFirstCounter && definitions.metrics.is_real(definitions.counters[metric - kFirstCounter]);
}

std::string counter_title(const Definitions& definitions, const std::string& counter) {
  const MetricForm* const form = definitions.metrics.form_of(counter);
  const std::string unit = form == nullptr ? "" : form->unit_text();
  return unit.empty() || unit == "#" ? counter : fmt::format("{} ({})", counter, unit);
}

void write_kernel_share(std::ostream& out, const Report& report, const Sheet& flat, std::size_t rows) {
  if (const std::optional<OsMetrics> os = OsMetrics::of(report.definitions))
    write_time_off(out, report.definitions, flat, *os, rows);
  if (!report.definitions.metrics.nodes.empty()) write_nodes(out, report.definitions, rows);
}

void write_gauges(std::ostream& out, const Definitions& definitions) {
  if (definitions.metrics.gauges.empty()) return;
  Table table{{"samples", "min", "mean", "max", "unit", "metric"}};
  for (const Gauge& gauge : definitions.metrics.gauges) {
    std::vector<std::string>& cells = table.emplace_back(1, count_text(gauge.count));
    for (const std::optional<double> value : figures_of_gauge(gauge))
      cells.push_back(value ? fmt::format("{:.7g}", *value) : "-");
    cells.push_back(printable(gauge.form.unit_text()));
    cells.push_back(printable(gauge.form.name));
  }
  write_table(out << "\nSampled metrics, over all who read them\n", table);
}

Json metrics_json(const Definitions& definitions) {
  Json json = Json::object();
  for (const std::string& counter : definitions.counters) {
    if (const MetricForm* form = definitions.metrics.form_of(counter);
        form != nullptr && !form->unit_text().empty())
      json["counter_units"][counter] = form->unit_text();
  }
  for (const Gauge& gauge : definitions.metrics.gauges) {
    Json item{{"name", gauge.form.name},
              {"unit", gauge.form.unit_text()},
              {"mode", mode_name(gauge.form.mode)},
              {"samples", gauge.count}};
    const auto figures = figures_of_gauge(gauge);
    const std::optional<double>* figure = figures.data();
    for (const char* key : {"min", "mean", "max"}) {
      item[key] = figure->has_value() ? Json(**figure) : Json();
      ++figure;
    }
    json["gauges"].push_back(std::move(item));
  }
  for (const NodeLoad& node : definitions.metrics.nodes) {
    const Nanoseconds hard = node.hard_interrupts.value_or(0);
    json["nodes"].push_back(
        {{"host", definitions.processes[node.rank].host},
         {"cores", node.cores},
         {"seconds", to_seconds(node.span)},
         {"interrupt_seconds", to_seconds(hard) + to_seconds(node.soft_interrupts)},
         {"hard_interrupt_seconds", node.hard_interrupts ? Json(to_seconds(hard)) : Json()},
         {"soft_interrupt_seconds", to_seconds(node.soft_interrupts)},
         {"stolen_seconds", to_seconds(node.stolen)}});
  }
  return json;
}

}  // namespace tracefold::reporting
