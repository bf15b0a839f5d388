#include "analysis/report.hpp"

#include <algorithm>
#include <map>

#include "format/cube/reader.hpp"
#include "format/otf2/reader.hpp"
#include "format/tfold/reader.hpp"

namespace tracefold {
namespace {

Report read_file(const RunFile& file) {
  if (file.kind == FileKind::Profile) {
    const cube::Contents contents = cube::read(file.path);
    return {contents.definitions, totals_by_region(contents.profile)};
  }
  if (file.kind == FileKind::Folded) {
    const tfold::Reader reader{file.path};
    reader.verify();
    return {reader.definitions(), totals_by_region(reader.profile()), longest_gaps(reader)};
  }
  const std::unique_ptr<EventSource> source = otf2::open(file.path);
  return {source->definitions(), totals_by_region(profile_of(*source))};
}

}  // namespace

std::vector<RegionTotals> totals_by_region(const Profile& profile) {
  const CallTree& tree = profile.tree();
  std::vector<Nanoseconds> in_callees(tree.size());
  for (PathId path = 1; path < tree.size(); ++path)
    in_callees[tree[path].parent] += profile.totals(path).inclusive;

  std::map<RegionId, RegionTotals> by_region;
  std::map<RegionId, std::size_t> times_open;
  std::vector<RegionId> stack;
  for (const auto [path, depth] : tree.preorder()) {
    for (; stack.size() > depth; stack.pop_back()) --times_open[stack.back()];
    const RegionId region = stack.emplace_back(tree[path].region);
    const PathTotals& own = profile.totals(path);
    RegionTotals& totals = by_region[region];
    totals.region = region;
    totals.visits += own.visits;
    totals.exclusive += own.inclusive - std::min(own.inclusive, in_callees[path]);
    totals.traffic.add(own.traffic);
    totals.counters.resize(profile.counter_count());
    if (times_open[region]++ > 0) continue;
    totals.inclusive += own.inclusive;
    for (std::size_t i = 0; i < totals.counters.size(); ++i) totals.counters[i] += profile.counters(path)[i];
  }

  std::vector<RegionTotals> regions;
  regions.reserve(by_region.size());
  for (auto& [region, totals] : by_region) regions.push_back(std::move(totals));
  std::ranges::stable_sort(regions, std::greater{}, &RegionTotals::exclusive);
  return regions;
}

void update_facts(const RunFile& file, RunFacts& facts) {
  if (std::optional<RunFacts> later = manifest_beside(file, facts)) {
    later->intrusion = std::move(facts.intrusion);
    facts = std::move(*later);
  }
  if (facts.warns_that(kExcerptWarning)) facts.intrusion.mean = facts.intrusion.worst = {};
}

Report report_on(const std::filesystem::path& run) {
  const RunFile file = find_run_file(run, {FileKind::Profile, FileKind::Folded, FileKind::Otf2});
  Report report = read_file(file);
  update_facts(file, report.definitions.run);
  return report;
}

}  // namespace tracefold
