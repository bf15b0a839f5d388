#include <fmt/format.h>

#include <algorithm>

#include "analysis/hang_report.hpp"
#include "analysis/report.hpp"
#include "analysis/report_intrusion.hpp"
#include "analysis/report_table.hpp"
#include "analysis/units.hpp"
#include "format/json_output.hpp"
#include "model/text.hpp"

namespace tracefold {
namespace {

constexpr std::size_t kRegionsPerHistogram = 4;

void write_summary(std::ostream& out, const Report& report, Nanoseconds total) {
  const Definitions& definitions = report.definitions;
  out << headline_of(definitions);
  Nanoseconds in_mpi = 0;
  for (const RegionTotals& totals : report.regions)
    in_mpi += definitions.regions[totals.region].paradigm == Paradigm::Mpi ? totals.exclusive : 0;
  out << (in_mpi > 0 ? ", " + share_text(in_mpi, total) + " in MPI\n" : "\n");
  write_warnings(out, definitions.run);
}

std::string place_of(const Definitions& definitions, const Gap& gap) {
  std::string text = "in " + call_text(definitions, gap.callpath.back(), gap.site);
  if (definitions.regions[gap.callpath.back()].paradigm != Paradigm::Mpi) {
    if (!gap.after.empty()) text += ", after " + gap.after;
    if (!gap.before.empty()) text += ", before " + gap.before;
  }
  if (!gap.ranks.empty()) text += (gap.ranks.size() == 1 ? ", rank " : ", ranks ") + gap.ranks.to_string();
  return printable(text);
}

void write_gaps(std::ostream& out, const Report& report, std::size_t limit) {
  if (report.gaps.empty()) return;
  out << "\nHistograms with the most time; the bins hold equal counts\n";
  for (const Gap& gap : std::span{report.gaps}.first(std::min(limit, report.gaps.size()))) {
    out << fmt::format("{:>9}  {}\n{:11}{}\n", duration_text(to_seconds(gap.deltas.sum)),
                       place_of(report.definitions, gap), "", histogram_text(report.definitions, gap.deltas));
  }
}

Json json_of(const Definitions& definitions, const Gap& gap) {
  const Histogram& deltas = gap.deltas;
  Json callpath = Json::array();
  for (const RegionId region : gap.callpath) callpath.push_back(definitions.regions[region].name);
  Json bins = Json::array();
  for (const Histogram::Bin& bin : deltas.bins)
    bins.push_back({{"count", bin.count}, {"mean_seconds", to_seconds(bin.mean)}});
  return {{"callpath", callpath},
          {"site", gap.site == kUnknownSite ? "" : definitions.sites[gap.site].to_string()},
          {"after", gap.after},
          {"before", gap.before},
          {"ranks", gap.ranks.to_string()},
          {"count", deltas.count},
          {"seconds", to_seconds(deltas.sum)},
          {"min_seconds", to_seconds(deltas.min)},
          {"min_rank", definitions.locations[deltas.min_location].rank},
          {"max_seconds", to_seconds(deltas.max)},
          {"max_rank", definitions.locations[deltas.max_location].rank},
          {"bins", bins}};
}

}  // namespace

void write_text(std::ostream& out, const Report& report, std::size_t limit, const HangReport* hang) {
  Nanoseconds total = 0;
  Traffic traffic;
  for (const RegionTotals& totals : report.regions) {
    total += totals.exclusive;
    traffic.add(totals.traffic);
  }
  write_summary(out, report, total);
  if (hang != nullptr) write_text(out << '\n', *hang);

  Table rows{{"share", "exclusive", "inclusive", "visits"}};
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
    const bool is_muted = report.definitions.run.intrusion.muting_of(totals.region) != nullptr;
    rows.push_back({share_text(totals.exclusive, total), duration_text(to_seconds(totals.exclusive)),
                    duration_text(to_seconds(totals.inclusive)),
                    count_text(totals.visits) + (is_muted ? "+" : "")});
    for (const std::size_t kind : kinds)
      rows.back().push_back(totals.traffic.bytes[kind] == 0 ? "-" : size_text(totals.traffic.bytes[kind]));
    for (const std::uint64_t count : totals.counters) rows.back().push_back(count_text(count));
    rows.back().push_back(label_of(report.definitions.regions[totals.region]) +
                          (is_muted ? "  [muted]" : ""));
  }
  out << '\n';
  write_table(out, rows);
  if (report.regions.size() > limit)
    out << fmt::format("... and {} more regions; --top 0 shows all\n", report.regions.size() - limit);
  if (report.definitions.locations.size() > 1) out << "\nThe table sums over all ranks and threads.\n";
  write_intrusion(out, report.definitions, limit);
  write_gaps(out, report, std::max<std::size_t>(limit / kRegionsPerHistogram, 1));
}

void write_json(std::ostream& out, const Report& report, const HangReport* hang) {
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
                       {"muted", definitions.run.intrusion.muting_of(totals.region) != nullptr},
                       {"inclusive_seconds", to_seconds(totals.inclusive)},
                       {"exclusive_seconds", to_seconds(totals.exclusive)}});
    for (std::size_t kind = 0; kind < Traffic::kKinds; ++kind)
      regions.back()[std::string{Traffic::kNames[kind]}] = totals.traffic.bytes[kind];
    regions.back()["counters"] = counters;
  }
  Json histograms = Json::array();
  for (const Gap& gap : report.gaps) histograms.push_back(json_of(definitions, gap));
  Json json{{"ranks", definitions.processes.size()},
            {"threads", definitions.locations.size()},
            {"seconds", to_seconds(definitions.wall_time())},
            {"complete", definitions.run.complete},
            {"warnings", definitions.run.warnings}};
  if (hang != nullptr) json.update(json_of(*hang));
  json.update(intrusion_json(definitions));
  json["regions"] = std::move(regions);
  json["histograms"] = std::move(histograms);
  write_object(out, json);
}

}  // namespace tracefold
