// What each command makes of a run whose times are known, from each kind of file.
#include <catch2/catch.hpp>
#include <sstream>

#include "analysis/explain/output.hpp"
#include "analysis/export/cube_export.hpp"
#include "analysis/files/import.hpp"
#include "analysis/files/inventory.hpp"
#include "analysis/page/region_table.hpp"
#include "analysis/page/shown_tree.hpp"
#include "analysis/page/wait_measures.hpp"
#include "analysis/report/output.hpp"
#include "analysis/score/sizes.hpp"
#include "analysis/top/standing.hpp"
#include "format/otf2/writer.hpp"
#include "synthetic_run.hpp"

namespace tracefold::test::totals_test {

using Catch::Contains;

enum : RegionId { kWork = 1, kWrite, kFileWrite = kFirstMpiRegion };
constexpr Nanoseconds kMillisecond = 1'000'000;

void call_for(Script& script, RegionId region, Nanoseconds milliseconds) {
  script.enter(region);
  script.spend(milliseconds * kMillisecond);
  script.leave();
}

/// Both ranks run for 100 ms. Rank 0 works for 30 and rank 1 for 10, both write for 10, and the rest goes to
/// one MPI call, nearly all of it to the library's own write.
void write_for_100_ms(Script& script) {
  call_for(script, kWork, script.rank == 0 ? 30 : 10);
  call_for(script, kWrite, 10);
  script.enter(kFileWrite, 1);
  script.spend(kMillisecond);
  call_for(script, kWrite, script.rank == 0 ? 59 : 79);
  script.leave();
}

SyntheticRun writing_run() {
  SyntheticRun run{2, write_for_100_ms};
  run.definitions.regions[kWork].name = "work";
  run.definitions.regions[kWrite] = {.name = "pwrite", .paradigm = Paradigm::Io, .role = RegionRole::FileIo};
  run.definitions.regions[kFileWrite].name = "MPI_File_write";
  return run;
}

/// As traces.otf2, trace.tfold with histograms, and profile.cubex.
void write_files(const SyntheticRun& run, const ScratchFolder& folder) {
  SoloTeam team;
  otf2::write(folder.path(), team, run.definitions, run.event_feed());
  run.write_tfold(folder / "trace.tfold");
  export_cube({{FileKind::Otf2, folder / "traces.otf2"}, std::make_unique<RunSource>(run)},
              folder / "profile.cubex");
}

Analysis analysis_of_file(const std::filesystem::path& path) {
  SoloTeam team;
  return Analyzer{path}.run(team);
}

TEST_CASE("the MPI library's own I/O is time in MPI, in report, top and the page", "[totals]") {
  const ScratchFolder folder;
  write_files(writing_run(), folder);
  const Report report = report_on(folder / GENERATE("traces.otf2", "trace.tfold", "profile.cubex"));
  CHECK(reporting::seconds_of(report.mpi.total.mpi) == Approx(0.14));
  const reporting::CallSite& site = report.mpi.sites.at(0);
  CHECK(reporting::seconds_of(site.time) == Approx(0.14));
  if (site.has_extremes) CHECK((site.shortest == 60 * kMillisecond && site.longest == 80 * kMillisecond));
  std::ostringstream text;
  write_text(text, report, reporting::View{});
  CHECK_THAT(text.str(), Contains("70.0% in MPI") && Contains("Of that, 100.0% went to MPI_File_write"));

  top::Watch watch;
  const top::Shares outside = watch.update(top::Snapshot::of_finished(report)).outside_mpi;
  CHECK(outside.least == Approx(0.2));
  CHECK(outside.most == Approx(0.4));

  page::RegionTable regions;
  page::shown_tree(report.definitions, report.profile, 100, regions);
  page::PageData data;
  regions.write(data);
  CHECK_THAT(data.result(), Contains(R"("pwrite","place":"","kind":"file")") &&
                                Contains(R"("pwrite","place":"","kind":"code")"));
}

TEST_CASE("an imported trace without timestamps has the efficiency of the run", "[totals]") {
  enum : RegionId { kInit = kFileWrite + 1, kFinalize };
  const bool has_ends = GENERATE(false, true);
  SyntheticRun run{2, [has_ends](Script& script) {
                     if (has_ends) call_for(script, kInit, 500);
                     write_for_100_ms(script);
                     if (has_ends) call_for(script, kFinalize, 50);
                   }};
  run.definitions.regions = writing_run().definitions.regions;
  run.definitions.regions[kInit].name = "MPI_Init";
  run.definitions.regions[kFinalize].name = "MPI_Finalize";
  const ScratchFolder folder;
  write_files(run, folder);
  import_trace(*otf2::open(folder / "traces.otf2", otf2::Detail::Records), {}, folder / "imported.tfold");
  for (const char* name : {"traces.otf2", "profile.cubex", "imported.tfold"}) {
    CAPTURE(name);
    const Analysis analysis = analysis_of_file(folder / name);
    CHECK(analysis.efficiency.factors().parallel.value_or(0) == Approx(0.3).epsilon(0.005));
    CHECK(analysis.efficiency.factors().load_balance.value_or(0) == Approx(0.75).epsilon(0.005));
    if (analysis.effort) CHECK(to_seconds(analysis.effort->ranks.at(1).time) == Approx(0.02).epsilon(0.005));
  }
}

TEST_CASE("a preempted rank in a profile with threads gets its part of the run", "[totals]") {
  SyntheticRun run = writing_run();
  run.definitions.locations.push_back(run.definitions.locations.back());
  run.definitions.locations.back().thread = 1;
  run.events.push_back(run.events.back());
  run.definitions.metrics.preemptions = {{20 * kMillisecond, 0}, {0, 0}};
  const ScratchFolder folder;
  export_cube({{FileKind::Otf2, folder / "none"}, std::make_unique<RunSource>(run)},
              folder / "profile.cubex");
  const Analysis analysis = analysis_of_file(folder / "profile.cubex");
  CHECK_FALSE(analysis.efficiency.factors().parallel);
  std::ostringstream text;
  write_text(text, analysis, 10);
  CHECK_THAT(text.str(), Contains("About 10.0 ms, or 10% of the run"));
}

TEST_CASE("a counter that stands still adds nothing to the estimate of a folded trace", "[totals]") {
  const auto estimate = [](std::uint64_t total) {
    RunVisits run{writing_run().definitions, Profile{1}};
    run.definitions.counters = {"faults"};
    run.by_rank.resize(kRegionCount);
    const PathId path = run.profile.child(run.profile.child(CallTree::kTop, 0), kWork);
    run.profile.totals(path).visits = 8000;
    run.profile.counters(path)[0] = run.profile.counters(1)[0] = total;
    return estimate_sizes(run, std::vector<bool>(kRegionCount)).by_region[kWork].folded;
  };
  CHECK(estimate(0) == Approx(11 + 2 * 8000 * 0.5 / 8));
  CHECK(estimate(80) - estimate(0) == Approx(60));
  CHECK(estimate(1'000'000) - estimate(0) == Approx(6000));
}

TEST_CASE("info gives a format's version apart from its name, and does not call synthesized times exact",
          "[totals]") {
  const ScratchFolder folder;
  SyntheticRun run = writing_run();
  run.definitions.run.warnings.emplace_back(kSynthesizedWarning);
  write_files(run, folder);
  CHECK(inventory_of(folder / "traces.otf2").timing == "synthesized");
  CHECK(inventory_of(folder / "trace.tfold").timing == "histogram");
  std::ostringstream json;
  write_json(json, inventory_of(folder / "trace.tfold"));
  CHECK_THAT(json.str(), Contains(R"("format": "tfold",)") && Contains(R"("format_version": 1,)"));
}

TEST_CASE("the page keeps the waits among threads apart from those in MPI", "[totals]") {
  const SyntheticRun run = writing_run();
  waits::Outcome outcome;
  const PathId path = outcome.tree.child(CallTree::kTop, kWork);
  outcome.threads.resize(2);
  for (const waits::WaitKind kind :
       {waits::WaitKind::LateSender, waits::WaitKind::AtThreadBarrier, waits::WaitKind::InJoin})
    outcome.threads[0].cells.push_back({waits::metric_of(kind), {path}, 100});
  std::map<std::string, double> by_parent;
  for (const page::Measure& measure : page::wait_measures(run.definitions, outcome, outcome.tree))
    measure.values(kNone, [&](PathId /*path*/, double value) { by_parent[measure.parent] += value; });
  CHECK(by_parent == std::map<std::string, double>{{"", 200}, {"thread_waiting", 200}, {"waiting", 100}});
}

TEST_CASE("an OTF2 archive names the cause of a failure after one that was opened earlier is closed",
          "[totals]") {
  const ScratchFolder folder;
  write_files(writing_run(), folder);
  std::unique_ptr<EventSource> earlier = otf2::open(folder / "traces.otf2");
  const std::unique_ptr<EventSource> later = otf2::open(folder / "traces.otf2");
  earlier.reset();
  std::filesystem::remove(folder / "traces" / "1.evt");
  CHECK_THROWS_WITH(events_of(*later, 1), Contains("does not exist"));
}

}  // namespace tracefold::test::totals_test
