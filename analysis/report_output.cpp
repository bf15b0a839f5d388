#include <fmt/format.h>

#include <algorithm>

#include "analysis/report.hpp"
#include "analysis/units.hpp"
#include "format/json_output.hpp"
#include "model/text.hpp"

namespace tracefold {
namespace {

std::string share_text(Nanoseconds part, Nanoseconds whole) {
  return fmt::format("{:.1f}%",
                     whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole));
}

std::string label_of(const Region& region) {
  if (region.line == 0) return printable(region.name);
  return printable(fmt::format("{}  ({}:{})", region.name,
                               std::filesystem::path{region.file}.filename().string(), region.line));
}

/// All columns but the last are aligned to the right.
void write_table(std::ostream& out, const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths(rows.front().size() - 1);
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column)
      widths[column] = std::max(widths[column], row[column].size());
  }
  for (const auto& row : rows) {
    for (std::size_t column = 0; column < widths.size(); ++column)
      out << fmt::format("{:>{}}  ", row[column], widths[column]);
    out << row.back() << '\n';
  }
}

void write_summary(std::ostream& out, const Report& report, Nanoseconds total) {
  const Definitions& definitions = report.definitions;
  const std::size_t ranks = definitions.processes.size();
  out << fmt::format("{}: {} rank{}", printable(joined(definitions.run.command, " ")), ranks,
                     ranks == 1 ? "" : "s");
  if (definitions.locations.size() > ranks) out << fmt::format(", {} threads", definitions.locations.size());
  out << ", " << duration_text(to_seconds(definitions.wall_time()));
  Nanoseconds in_mpi = 0;
  for (const RegionTotals& totals : report.regions)
    in_mpi += definitions.regions[totals.region].paradigm == Paradigm::Mpi ? totals.exclusive : 0;
  out << (in_mpi > 0 ? ", " + share_text(in_mpi, total) + " in MPI\n" : "\n");
  if (!definitions.run.complete) out << "The run's data is NOT COMPLETE.\n";
  for (const std::string& warning : definitions.run.warnings)
    out << "warning: " << printable(warning) << '\n';
}

}  // namespace

void write_text(std::ostream& out, const Report& report, std::size_t limit) {
  Nanoseconds total = 0;
  bool has_traffic = false;
  for (const RegionTotals& totals : report.regions) {
    total += totals.exclusive;
    has_traffic = has_traffic || totals.bytes_sent > 0 || totals.bytes_received > 0;
  }
  write_summary(out, report, total);

  std::vector<std::vector<std::string>> rows{{"share", "exclusive", "inclusive", "visits"}};
  if (has_traffic) rows.back().insert(rows.back().end(), {"sent", "received"});
  for (const std::string& counter : report.definitions.counters) rows.back().push_back(printable(counter));
  rows.back().emplace_back("region");
  for (const RegionTotals& totals : std::span{report.regions}.first(std::min(limit, report.regions.size()))) {
    rows.push_back({share_text(totals.exclusive, total), duration_text(to_seconds(totals.exclusive)),
                    duration_text(to_seconds(totals.inclusive)), count_text(totals.visits)});
    for (const std::uint64_t bytes : {totals.bytes_sent, totals.bytes_received}) {
      if (has_traffic) rows.back().push_back(bytes == 0 ? "-" : size_text(bytes));
    }
    for (const std::uint64_t count : totals.counters) rows.back().push_back(count_text(count));
    rows.back().push_back(label_of(report.definitions.regions[totals.region]));
  }
  out << '\n';
  write_table(out, rows);
  if (report.regions.size() > limit)
    out << fmt::format("... and {} more regions; --top 0 shows all\n", report.regions.size() - limit);
  if (report.definitions.locations.size() > 1) out << "\nThe table sums over all ranks and threads.\n";
}

void write_json(std::ostream& out, const Report& report) {
  const Definitions& definitions = report.definitions;
  Json regions = Json::array();
  for (const RegionTotals& totals : report.regions) {
    const Region& region = definitions.regions[totals.region];
    Json counters = Json::object();
    for (std::size_t i = 0; i < totals.counters.size(); ++i)
      counters[definitions.counters[i]] = totals.counters[i];
    regions.push_back({{"name", region.name},
                       {"paradigm", name_of(region.paradigm)},
                       {"file", region.file},
                       {"line", region.line},
                       {"visits", totals.visits},
                       {"inclusive_seconds", to_seconds(totals.inclusive)},
                       {"exclusive_seconds", to_seconds(totals.exclusive)},
                       {"bytes_sent", totals.bytes_sent},
                       {"bytes_received", totals.bytes_received},
                       {"counters", counters}});
  }
  write_object(out, {{"ranks", definitions.processes.size()},
                     {"threads", definitions.locations.size()},
                     {"seconds", to_seconds(definitions.wall_time())},
                     {"complete", definitions.run.complete},
                     {"warnings", definitions.run.warnings},
                     {"regions", regions}});
}

}  // namespace tracefold
