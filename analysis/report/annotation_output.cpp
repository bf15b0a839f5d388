#include "analysis/report/annotation_output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "analysis/report/text_parts.hpp"
#include "analysis/text/table.hpp"
#include "analysis/text/units.hpp"
#include "model/support/text.hpp"

namespace tracefold::reporting {
namespace {

template <class Totals>
struct AnnotationRow {
  std::string name;
  std::string detail;
  const Region* region;
  Totals totals;
};

/// By name, then by detail.
template <class Totals>
std::vector<AnnotationRow<Totals>> annotation_rows(const Report& report,
                                                   const std::map<AnnotationTable::Key, Totals>& by_path) {
  std::map<std::tuple<std::string, std::string, RegionId>, Totals> by_region;
  for (const auto& [key, totals] : by_path) {
    if (key.path != CallTree::kTop)
      by_region[{key.name, key.detail, report.profile.tree()[key.path].region}].add(totals);
  }
  std::vector<AnnotationRow<Totals>> rows;
  for (const auto& [key, totals] : by_region) {
    const auto& [name, detail, region] = key;
    rows.push_back({name, detail, &report.definitions.regions[region], totals});
  }
  return rows;
}

/// By name, and then those with the most time first.
std::vector<AnnotationRow<ParameterTotals>> parameter_rows(const Report& report) {
  auto rows = annotation_rows(report, report.annotations.parameters);
  std::ranges::stable_sort(rows, [](const auto& left, const auto& right) {
    return std::tie(left.name, right.totals.time, right.totals.count) <
           std::tie(right.name, left.totals.time, left.totals.count);
  });
  return rows;
}

double mean_of_readings(const ReadingTotals& totals) {
  return totals.sum / static_cast<double>(totals.count);
}

/// JSON has no infinity.
Record::Value if_finite(double number) {
  return std::isfinite(number) ? Record::Value{number} : Record::Value{};
}

void write_user_counters(std::ostream& out, const Report& report, std::size_t limit) {
  const auto rows = annotation_rows(report, report.annotations.readings);
  if (rows.empty()) return;
  const auto number = [](double value) { return fmt::format("{:.6g}", value); };
  Table table{{"values", "sum", "min", "mean", "max", "counter"}};
  for (const auto& [name, unit, region, totals] : std::span{rows}.first(std::min(limit, rows.size()))) {
    table.push_back({count_text(totals.count), number(totals.sum), number(totals.least),
                     number(mean_of_readings(totals)), number(totals.most),
                     printable(unit.empty() ? fmt::format("{} in {}", name, region->name)
                                            : fmt::format("{} [{}] in {}", name, unit, region->name))});
  }
  write_table(out << "\nThe program's counters\n", table);
  write_more(out, limit, rows.size(), "counter");
}

/// Those with the most time, so that one with many values does not crowd out the others.
void write_parameters(std::ostream& out, const Report& report, std::size_t limit) {
  const auto rows = parameter_rows(report);
  if (rows.empty()) return;
  std::vector<std::pair<std::size_t, std::size_t>> places;  // Among those of its name, and among all.
  places.reserve(rows.size());
  for (std::size_t row = 0; row < rows.size(); ++row)
    places.emplace_back(row > 0 && rows[row - 1].name == rows[row].name ? places.back().first + 1 : 0, row);
  std::ranges::sort(places);
  places.resize(std::min(limit, places.size()));
  std::ranges::sort(places, {}, [](const auto& place) { return place.second; });

  const bool knows_times = report.annotations.knows_times();
  Table table{{"times set", "inclusive", "parameter"}};
  for (const auto& place : places) {
    const auto& [name, value, region, totals] = rows[place.second];
    table.push_back({count_text(totals.count), knows_times ? time_text(totals.time) : "-",
                     printable(fmt::format("{}={} in {}", name, value, region->name))});
  }
  write_table(out << "\nParameters\n", table);
  write_more(out, limit, rows.size(), "value");
  if (!knows_times) out << "The time with each value is not known from histograms; a profile has it.\n";
}

}  // namespace

Records user_counter_records(const Report& report) {
  auto rows = annotation_rows(report, report.annotations.readings);
  return {rows.size(), [rows](Record& record, std::size_t row) {
            const auto& [name, unit, region, totals] = rows[row];
            record.put({"name"}, name);
            record.put({"unit"}, unit);
            record.put({"region"}, region->name);
            record.put({"count"}, totals.count);
            record.put({"sum"}, if_finite(totals.sum));
            record.put({"min"}, if_finite(totals.least));
            record.put({"mean"}, if_finite(mean_of_readings(totals)));
            record.put({"max"}, if_finite(totals.most));
          }};
}

Records parameter_records(const Report& report) {
  auto rows = parameter_rows(report);
  return {rows.size(),
          [rows, knows_times = report.annotations.knows_times()](Record& record, std::size_t row) {
            const auto& [name, value, region, totals] = rows[row];
            record.put({"name"}, name);
            record.put({"value"}, value);
            record.put({"region"}, region->name);
            record.put({"count"}, totals.count);
            record.put({"inclusive_seconds"},
                       knows_times ? Record::Value{to_seconds(totals.time)} : Record::Value{});
          }};
}

std::vector<UserCounterColumn> user_counter_columns(const Report& report, const Sheet& sheet) {
  if (report.annotations.readings.empty()) return {};
  const CallTree& tree = report.profile.tree();
  const bool is_flat = sheet.layout() == Sheet::Layout::Flat;
  // By region, or by the caller's row and region.
  std::map<std::pair<std::uint32_t, RegionId>, std::uint32_t> row_ids;
  for (std::uint32_t row = 0; row < sheet.rows().size(); ++row)
    row_ids[{is_flat ? kNone : sheet.rows()[row].parent, sheet.rows()[row].region}] = row;
  std::vector<std::uint32_t> rows(tree.size(), kNone);
  for (PathId path = 1; path < tree.size(); ++path) {
    const auto found = row_ids.find({is_flat ? kNone : rows[tree[path].parent], tree[path].region});
    if (found != row_ids.end()) rows[path] = found->second;
  }

  std::map<std::string_view, UserCounterColumn> columns;
  for (const auto& [key, totals] : report.annotations.readings) {
    if (rows[key.path] == kNone || std::ranges::count(report.definitions.counters, key.name) > 0) continue;
    UserCounterColumn& column = columns[key.name];
    column.name = key.name;
    column.inclusive.resize(sheet.rows().size());
    column.exclusive.resize(sheet.rows().size());
    column.exclusive[rows[key.path]] += totals.sum;
    std::set<std::uint32_t> around{kNone};
    for (PathId path = key.path; path != CallTree::kTop; path = tree[path].parent) {
      if (around.insert(rows[path]).second) column.inclusive[rows[path]] += totals.sum;
    }
  }
  std::vector<UserCounterColumn> list;
  list.reserve(columns.size());
  for (auto& entry : columns) list.push_back(std::move(entry.second));
  return list;
}

void write_annotations_text(std::ostream& out, const Report& report, std::size_t rows) {
  write_user_counters(out, report, rows);
  write_parameters(out, report, rows);
}

}  // namespace tracefold::reporting
