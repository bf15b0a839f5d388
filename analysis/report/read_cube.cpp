#include "analysis/events/mpi_time.hpp"
#include "analysis/report/mpi_tally.hpp"
#include "analysis/report/reading.hpp"
#include "format/cube/layout.hpp"
#include "format/cube/reader.hpp"

namespace tracefold::reporting {
namespace {

class CubeCollector final : public cube::Listener {
 public:
  explicit CubeCollector(Purpose purpose) : purpose_{purpose} {}

  void begin(const Definitions& definitions, const CallTree& tree) override {
    report_ = empty_report(definitions, purpose_);
    for (PathId path = 1; path < tree.size(); ++path)
      report_.profile.child(tree[path].parent, tree[path].region);
    without_minimum_.resize(tree.size());
  }

  void value(std::uint32_t rank, PathId path, std::size_t slot, std::uint64_t value) override {
    if (slot == cube::kMinTime || slot == cube::kMaxTime) {
      without_minimum_[path] += slot == cube::kMaxTime ? 1 : -1;
      return;
    }
    const Metric metric = slot == cube::kTime     ? kTime
                          : slot == cube::kVisits ? kVisits
                                                  : slot - cube::kFirstTraffic + kFirstBytes;
    report_.profile.add_total(metric, path, value);
    report_.profile.add_to_rank(rank, metric, path, value);
  }

  Report finish(cube::Contents contents) {
    report_.definitions = std::move(contents.definitions);
    report_.annotations = std::move(contents.annotations);
    report_.grid = std::move(contents.grid);
    for (PathId path = 1; path < without_minimum_.size(); ++path) {
      PathTotals& totals = contents.profile.totals(path);
      if (without_minimum_[path] > 0) totals.shortest = 0;
      report_.profile.add_extremes(path, totals.shortest, totals.longest);
    }
    if (report_.definitions.run.warns_that(kDealtOutWarning)) {
      report_.profile.doubt(kFirstCounter, report_.profile.metric_count(), Certainty::Unknown,
                            "The counters of single ranks are not known, since this profile was made from "
                            "histograms.");
    }
    if (purpose_ != Purpose::Visits) add_sites(contents.profile);
    return std::move(report_);
  }

 private:
  void add_sites(const Profile& profile) {
    const CallTree& tree = profile.tree();
    const Values exclusive = report_.profile.total(kTime, Scope::Exclusive);
    Values of_calls(tree.size());
    for (PathId path = 1; path < tree.size(); ++path)
      of_calls[mpi_call_of(report_.definitions, tree, path)] += exclusive[path];
    const Values inclusive = report_.profile.total(kTime, Scope::Inclusive);
    MpiTally tally{report_.definitions};
    for (PathId path = 1; path < tree.size(); ++path) {
      const PathTotals& totals = profile.totals(path);
      CallSite* site = tally.site_of(tree[path].region, kUnknownSite, tree[tree[path].parent].region);
      if (site == nullptr || totals.visits == 0) continue;
      site->calls += totals.visits;
      site->time += of_calls[path];
      site->traffic.add(totals.traffic);
      // A profile's extremes include the callees.
      if (of_calls[path] != inclusive[path] || totals.shortest > totals.longest) site->has_extremes = false;
      site->shortest = std::min(site->shortest, totals.shortest);
      site->longest = std::max(site->longest, totals.longest);
    }
    tally.forget_operations("A profile has no lines of calls, no message sizes and no communication matrix.");
    report_.mpi = tally.finish();
  }

  Purpose purpose_;
  Report report_;
  /// By path: the threads that have a longest visit and no shortest, which is how a shortest of 0 is stored.
  std::vector<std::int64_t> without_minimum_;
};

}  // namespace

Report read_cube(const std::filesystem::path& path, Purpose purpose) {
  CubeCollector collector{purpose};
  return collector.finish(cube::read(path, &collector));
}

}  // namespace tracefold::reporting
