#include "analysis/report/reading.hpp"

#include "format/otf2/reader.hpp"
#include "format/tfold/reader.hpp"

namespace tracefold::reporting {
namespace {

Report read_tfold(const std::filesystem::path& path, Purpose purpose) {
  tfold::Reader file{path};
  file.verify();
  if (purpose != Purpose::Everything) return read_graph(file, purpose);
  std::vector<Gap> gaps = longest_gaps(file);
  // Ranks share the histograms of the graph, but each has its own timestamps.
  const bool expands = file.timing() == TimingMode{true, 0} && file.definitions().processes.size() > 1 &&
                       file.definitions().event_count() <= kMostOptionalEvents;
  Report report = expands ? read_events(file, purpose) : read_graph(file, purpose);
  report.gaps = std::move(gaps);
  return report;
}

Report read_by_kind(const RunFile& file, Purpose purpose) {
  if (file.kind == FileKind::Profile) return read_cube(file.path, purpose);
  if (file.kind == FileKind::Folded) return read_tfold(file.path, purpose);
  return read_events(*otf2::open(file.path), purpose);
}

}  // namespace

Report empty_report(Definitions definitions, Purpose purpose) {
  using ByRank = RunProfile::ByRank;
  const ByRank kept = purpose == Purpose::Everything ? ByRank::All
                      : purpose == Purpose::Visits   ? ByRank::VisitsOfRegions
                                                     : ByRank::Nothing;
  Report report{std::move(definitions)};
  report.profile = RunProfile{report.definitions, kept};
  if (const std::vector<CommId> grids = report.definitions.cartesian_communicators(); !grids.empty())
    report.grid = report.definitions.communicators[grids.front()].grid;
  return report;
}

Report read_file(const RunFile& file, Purpose purpose) {
  Report report = read_by_kind(file, purpose);
  update_facts(file, report.definitions.run);
  const RunFacts& facts = report.definitions.run;
  if (facts.warns_that(kDealtOutWarning) || facts.warns_that(kSynthesizedWarning)) {
    report.profile.doubt(
        kTime, kTime + 1, Certainty::Estimated,
        "The times of single ranks are estimates, since this file was made from histograms.");
  }
  report.mpi.source = file.path.string();
  return report;
}

}  // namespace tracefold::reporting
