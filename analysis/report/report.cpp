#include "analysis/report/report.hpp"

#include <algorithm>

#include "analysis/report/reading.hpp"
#include "analysis/text/units.hpp"
#include "model/support/error.hpp"

namespace tracefold {
namespace {

std::uint64_t mpi_calls_in(const reporting::MpiSummary& summary) {
  std::uint64_t calls = 0;
  for (const reporting::CallSite& site : summary.sites) calls += site.calls;
  return calls;
}

/// Takes the sites and messages of `trace`. Otherwise returns why not, since the profile is of use without.
std::string join_trace(Report& report, const RunFile& trace) {
  const std::string name = trace.path.filename().string();
  if (trace.kind == FileKind::Otf2 && report.definitions.event_count() > reporting::kMostOptionalEvents) {
    return name + " has over " + count_text(reporting::kMostOptionalEvents) +
           " events, so it is read only if you name it.";
  }
  try {
    Report other = reporting::read_file(trace, reporting::Purpose::Messages);
    if (other.definitions.processes.size() != report.definitions.processes.size() ||
        mpi_calls_in(other.mpi) != mpi_calls_in(report.mpi))
      return name + " is not used, since it has other MPI calls than the profile.";
    report.mpi = std::move(other.mpi);
    return {};
  } catch (const Error& error) {
    return name + " cannot be used: " + error.what() + ".";
  }
}

void complete_profile(Report& report, const RunFile& profile, bool was_named) {
  std::vector<std::string> reasons;
  for (const FileKind kind : {FileKind::Folded, FileKind::Otf2}) {
    const RunFile trace{kind, profile.path.parent_path() / file_name_of(kind)};
    std::error_code ignored;
    if (profile.path.filename() != file_name_of(profile.kind) ||
        !std::filesystem::exists(trace.path, ignored))
      continue;
    reasons.push_back(was_named ? "Name its directory to add what the trace there has."
                                : join_trace(report, trace));
    if (was_named || reasons.back().empty()) break;
  }
  if (reasons.empty()) reasons.emplace_back("Record with TRACEFOLD_MODE=profile,folded to get them.");
  if (reasons.back().empty()) reasons.pop_back();
  report.mpi.notes.insert(report.mpi.notes.end(), reasons.begin(), reasons.end());
}

}  // namespace

Report report_on(const std::filesystem::path& run) {
  const RunFile file = find_run_file(run, {FileKind::Profile, FileKind::Folded, FileKind::Otf2});
  Report report = reporting::read_file(file, reporting::Purpose::Everything);
  if (report.mpi.empty()) return report;
  if (file.kind == FileKind::Profile) complete_profile(report, file, file.path == run);
  const std::vector<reporting::CallSite>& sites = report.mpi.sites;
  if (report.mpi.knows_messages && !sites.empty() &&
      std::ranges::all_of(sites, &std::string::empty, &reporting::CallSite::place)) {
    report.mpi.notes.emplace_back(
        "This trace has no lines of calls, so a site is all calls from one region. Record with "
        "TRACEFOLD_MODE=folded to get them.");
  }
  add_shares(report.mpi, report.definitions, report.profile);
  return report;
}

std::vector<RegionTotals> totals_by_region(const Profile& profile) {
  using reporting::Scope;
  const CallTree& tree = profile.tree();
  const reporting::RegionAdder adder{tree};
  const auto by_region = [&](reporting::Metric metric, Scope scope, const auto& measured) {
    reporting::Values values(tree.size());
    for (PathId path = 1; path < tree.size(); ++path) values[path] = measured(path);
    return adder.by_region(reporting::in_scope(tree, metric, scope, std::move(values)), scope);
  };
  const auto time = [&profile](PathId path) { return profile.totals(path).inclusive; };
  const reporting::Values inclusive = by_region(reporting::kTime, Scope::Inclusive, time);
  const reporting::Values exclusive = by_region(reporting::kTime, Scope::Exclusive, time);
  std::vector<PathTotals> own(inclusive.size());
  for (PathId path = 1; path < tree.size(); ++path) own[tree[path].region].add(profile.totals(path));

  std::vector<RegionTotals> regions;
  for (const RegionId region : adder.regions()) {
    regions.push_back({region, own[region].visits, static_cast<Nanoseconds>(inclusive[region]),
                       static_cast<Nanoseconds>(exclusive[region]), own[region].traffic});
  }
  for (std::size_t i = 0; i < profile.counter_count(); ++i) {
    const reporting::Values counts = by_region(reporting::kFirstCounter + i, Scope::Inclusive,
                                               [&](PathId path) { return profile.counters(path)[i]; });
    for (RegionTotals& totals : regions)
      totals.counters.push_back(static_cast<std::uint64_t>(counts[totals.region]));
  }
  std::ranges::stable_sort(regions, std::greater{}, &RegionTotals::exclusive);
  return regions;
}

}  // namespace tracefold
