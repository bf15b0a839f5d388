#include <catch2/catch.hpp>
#include <map>
#include <sstream>

#include "analysis/export/cube_export.hpp"
#include "analysis/report/output.hpp"
#include "analysis/report/reading.hpp"
#include "format/tfold/reader.hpp"
#include "synthetic_run.hpp"

using namespace tracefold;
using namespace tracefold::test;
using Catch::Matchers::Contains;

namespace {

using reporting::Certainty;
using reporting::Purpose;
using reporting::Scope;
using reporting::Sheet;

Report report_from_events(const SyntheticRun& run) {
  RunSource source{run};
  return reporting::read_events(source, Purpose::Everything);
}

Report report_from_graph(const SyntheticRun& run, TimingMode timing = {}) {
  const ScratchFolder folder;
  run.write_tfold(folder / "a.tfold", timing);
  return reporting::read_graph(tfold::Reader{folder / "a.tfold"}, Purpose::Everything);
}

/// By the regions on each path, since the ids of paths depend on the order of reading.
std::map<std::vector<RegionId>, reporting::Sum> by_call_path(const Report& report,
                                                             const reporting::Values& values) {
  std::map<std::vector<RegionId>, reporting::Sum> found;
  const CallTree& tree = report.profile.tree();
  for (PathId path = 1; path < tree.size(); ++path) {
    std::vector<RegionId> regions;
    for (PathId step = path; step != CallTree::kTop; step = tree[step].parent)
      regions.push_back(tree[step].region);
    found[regions] = values[path];
  }
  return found;
}

void compare_profiles(const Report& folded, const Report& direct) {
  for (reporting::Metric metric = 0; metric < direct.profile.metric_count(); ++metric) {
    CAPTURE(metric);
    REQUIRE((by_call_path(folded, folded.profile.total(metric, Scope::Exclusive)) ==
             by_call_path(direct, direct.profile.total(metric, Scope::Exclusive))));
    if (folded.profile.certainty_by_rank(metric) != Certainty::Exact) {
      REQUIRE(reporting::is_measured_inclusively(metric));
      continue;
    }
    for (std::uint32_t rank = 0; rank < direct.definitions.processes.size(); ++rank) {
      REQUIRE((by_call_path(folded, folded.profile.of_rank(rank, metric, Scope::Inclusive)) ==
               by_call_path(direct, direct.profile.of_rank(rank, metric, Scope::Inclusive))));
    }
  }
}

/// Returns how many of the sites have their extremes.
std::size_t compare_sites(const reporting::MpiSummary& folded, const reporting::MpiSummary& direct) {
  REQUIRE(folded.sites.size() == direct.sites.size());
  std::size_t with_extremes = 0;
  for (std::size_t i = 0; i < direct.sites.size(); ++i) {
    const reporting::CallSite& own = folded.sites[i];
    const reporting::CallSite& right = direct.sites[i];
    REQUIRE((own.label() == right.label() && own.caller == right.caller && own.calls == right.calls &&
             own.time == right.time && own.traffic == right.traffic && own.sizes == right.sizes));
    if (!own.has_extremes) continue;
    // Stray nanoseconds before and after the operation are ignored.
    REQUIRE((right.shortest - own.shortest <= 20 && right.longest - own.longest <= 20));
    ++with_extremes;
  }
  return with_extremes;
}

std::string report_text(const Report& report, std::size_t rows = 40) {
  std::ostringstream out;
  write_text(out, report, reporting::View{.rows = rows});
  return out.str();
}

}  // namespace

TEST_CASE("report: all that the folded graph gives as exact is what the events give") {
  std::size_t with_extremes = 0;
  std::size_t cells = 0;
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    CAPTURE(seed);
    const SyntheticRun run = random_run(seed);
    const Report direct = report_from_events(run);
    const Report folded =
        report_from_graph(run, seed % 3 == 0 ? TimingMode{true, seed % 2 * 500} : TimingMode{});
    compare_profiles(folded, direct);
    with_extremes += compare_sites(folded.mpi, direct.mpi);
    REQUIRE((folded.mpi.matrix.cells() == direct.mpi.matrix.cells() && folded.mpi.sizes == direct.mpi.sizes));
    cells += direct.mpi.matrix.cells().size();
  }
  CHECK(with_extremes > 40);
  CHECK(cells > 5);
}

TEST_CASE("report: histograms give no extremes for a call that has time on both sides of an operation") {
  const SyntheticRun run{1, [](Script& script) {
                           for (const Nanoseconds before : {10U, 90U}) {
                             script.enter(kFirstMpiRegion, 1);
                             script.spend(before);
                             script.operation(EventKind::Send, {0, 0, 0, 8});
                             script.spend(100 - before);
                             script.leave();
                           }
                         }};
  CHECK(report_from_events(run).mpi.sites.at(0).shortest == 100);
  CHECK_FALSE(report_from_graph(run).mpi.sites.at(0).has_extremes);
}

TEST_CASE("report: a stray nanosecond does not cost a site its extremes") {
  const SyntheticRun run{1, [](Script& script) {
                           for (Nanoseconds call = 0; call < 9; ++call) {
                             script.enter(kFirstMpiRegion, 1);
                             script.spend(100 + call);
                             script.operation(EventKind::SendDone, {0});
                             script.spend(call == 4 ? 1 : 0);
                             script.leave();
                           }
                         }};
  const reporting::CallSite site = report_from_graph(run).mpi.sites.at(0);
  CHECK((site.has_extremes && site.shortest == 100 && site.longest == 108));
}

TEST_CASE("report: estimates name a rank only if it stands out") {
  const SyntheticRun run{6, [](Script& script) {
                           const auto rank = static_cast<Nanoseconds>(script.rank);
                           for (const RegionId region : {1U, 2U}) {
                             script.enter(region);
                             script.spend(region == 1 ? 2'000'000 + rank : (rank == 4 ? 900'000 : 1000));
                             script.leave();
                           }
                         }};
  const auto holders = [](const Report& report) {
    const auto spreads = Sheet{report.definitions, report.profile, Sheet::Layout::Flat}.spreads(
        reporting::kTime, Scope::Exclusive);
    return std::vector{spreads[0].max_rank, spreads[1].max_rank};
  };
  CHECK(holders(report_from_events(run)) == std::vector<std::uint32_t>{5, 4});
  CHECK(holders(report_from_graph(run)) == std::vector<std::uint32_t>{kNone, 4});
}

TEST_CASE("report: the summed time may pass 2^64 ns") {
  const SyntheticRun run{20, [](Script& script) {
                           script.enter(1);
                           script.spend(1'000'000'000'000'000'000);
                           script.leave();
                         }};
  const ScratchFolder folder;
  run.write_tfold(folder / "a.tfold");
  const Report folded = report_on(folder / "a.tfold");
  double in_histograms = 0;
  for (const Gap& gap : folded.gaps) in_histograms += to_seconds(gap.deltas.sum);
  CHECK(in_histograms == Approx(2e10));
  export_cube({{FileKind::Otf2, "made up"}, std::make_unique<RunSource>(run)}, folder / "a.cubex");
  for (const Report& report : {folded, report_on(folder / "a.cubex"), report_from_events(run)}) {
    CHECK_THAT(report_text(report), Contains("100.0%  20000000000 s  20000000000 s      20"));
    CHECK(report.definitions.run.warnings == run.definitions.run.warnings);
  }
}

TEST_CASE("report: too many ranks times paths cost the spread, and not the totals") {
  Definitions definitions;
  definitions.processes.resize(1U << 17U);
  reporting::RunProfile profile{definitions, reporting::RunProfile::ByRank::All};
  PathId path = CallTree::kTop;
  for (RegionId region = 0; region < 300; ++region) {
    path = profile.child(path, region);
    profile.add_total(reporting::kVisits, path, 2);
    profile.add_to_rank(7, reporting::kVisits, path, 2);
    if (region == 100) CHECK((profile.of_rank(7, reporting::kVisits, Scope::Inclusive)[1] == 202));
  }
  CHECK(profile.certainty_by_rank(reporting::kVisits) == Certainty::Unknown);
  CHECK_THAT(profile.doubts().at(0), Contains("no figures by rank"));
  CHECK((profile.total(reporting::kVisits, Scope::Inclusive)[1] == 600));
}

TEST_CASE("report: a matrix with too many pairs is joined into blocks, and loses no message") {
  reporting::MessageMatrix matrix;
  for (std::uint32_t pair = 0; pair < 100 * 100; ++pair) matrix.add({pair % 100, pair / 100, 1, 8});
  matrix.settle(1000);
  REQUIRE(matrix.ranks_per_block() == 4);
  CHECK(matrix.cells().size() == 625);
  CHECK((matrix.cells()[26] == reporting::MessageMatrix::Cell{4, 4, 16, 128}));
  const reporting::MessageMatrix coarse = matrix.in_blocks_of(13);
  REQUIRE(coarse.ranks_per_block() == 16);
  CHECK((coarse.cells().back() == reporting::MessageMatrix::Cell{96, 96, 16, 128}));
}
