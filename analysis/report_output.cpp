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
  Traffic traffic;
  for (const RegionTotals& totals : report.regions) {
    total += totals.exclusive;
    traffic.add(totals.traffic);
  }
  write_summary(out, report, total);

  std::vector<std::vector<std::string>> rows{{"share", "exclusive", "inclusive", "visits"}};
  // Kinds of traffic come in pairs, which are shown or left out together.
  constexpr std::array<const char*, Traffic::kKinds> kTitles{"sent", "received", "put",
                                                             "got",  "read",     "written"};
  std::vector<std::size_t> kinds;
  for (std::size_t kind = 0; kind < Traffic::kKinds; ++kind) {
    if (traffic.bytes[kind] == 0 && traffic.bytes[kind ^ 1U] == 0) continue;
    kinds.push_back(kind);
    rows.back().emplace_back(kTitles[kind]);
  }
  for (const std::string& counter : report.definitions.counters) rows.back().push_back(printable(counter));
  rows.back().emplace_back("region");
  for (const RegionTotals& totals : std::span{report.regions}.first(std::min(limit, report.regions.size()))) {
    rows.push_back({share_text(totals.exclusive, total), duration_text(to_seconds(totals.exclusive)),
                    duration_text(to_seconds(totals.inclusive)), count_text(totals.visits)});
    for (const std::size_t kind : kinds)
      rows.back().push_back(totals.traffic.bytes[kind] == 0 ? "-" : size_text(totals.traffic.bytes[kind]));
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
                       {"exclusive_seconds", to_seconds(totals.exclusive)}});
    for (std::size_t kind = 0; kind < Traffic::kKinds; ++kind)
      regions.back()[std::string{Traffic::kNames[kind]}] = totals.traffic.bytes[kind];
    regions.back()["counters"] = counters;
  }
  write_object(out, {{"ranks", definitions.processes.size()},
                     {"threads", definitions.locations.size()},
                     {"seconds", to_seconds(definitions.wall_time())},
                     {"complete", definitions.run.complete},
                     {"warnings", definitions.run.warnings},
                     {"regions", regions}});
}

}  // namespace tracefold
