#include "analysis/score_visits.hpp"

#include <map>
#include <numeric>

#include "analysis/headroom.hpp"
#include "analysis/report.hpp"
#include "compression/flow_counts.hpp"
#include "format/cube/reader.hpp"
#include "format/otf2/reader.hpp"
#include "format/tfold/reader.hpp"

namespace tracefold {
namespace {

void add_location(RunVisits& run, std::size_t location, const Profile& profile) {
  run.profile.add(profile);
  for (PathId path = 1; path < profile.tree().size(); ++path)
    run.count(run.definitions.locations[location].rank, profile.tree()[path].region,
              profile.totals(path).visits);
}

RunVisits read_profile(const std::filesystem::path& path) {
  RunVisits run{{}, Profile{}, {}};
  cube::Contents contents = cube::read(path, std::bind_front(&RunVisits::count, &run));
  run.definitions = std::move(contents.definitions);
  run.profile = std::move(contents.profile);
  run.grid = std::move(contents.grid);
  return run;
}

void add_visits(RunVisits& run, const FoldedTrace& trace) {
  const auto count = [&](std::uint32_t member, RegionId region, std::uint64_t visits) {
    if (visits > 0) run.count(run.definitions.locations[trace.members[member].location].rank, region, visits);
  };
  if (trace.members.size() == 1) {
    for (const FlowNode& node : std::span{trace.nodes}.subspan(1)) count(0, node.region, node.visits);
    return;
  }
  for (const std::vector<std::uint32_t>& alike : flow_classes(trace)) {
    const FlowCounts counts = flow_counts(trace, trace.members[alike.front()].location);
    std::map<RegionId, std::uint64_t> visits;
    for (std::size_t id = 1; id < counts.size(); ++id)
      visits[trace.nodes[id].region] += std::reduce(counts[id].front().begin(), counts[id].front().end());
    for (const std::uint32_t member : alike) {
      for (const auto& [region, own] : visits) count(member, region, own);
    }
  }
}

RunVisits read_folded(const std::filesystem::path& path) {
  const tfold::Reader reader{path};
  reader.verify();
  RunVisits run{reader.definitions(), reader.profile(), {}};
  naming_file(path, [&] {
    require_memory(static_cast<double>(run.definitions.regions.size() * run.definitions.processes.size()) *
                       sizeof(std::uint64_t),
                   "the visits of each rank");
    for (std::size_t part = 0; part < reader.part_count(); ++part) add_visits(run, *reader.part(part));
  });
  return run;
}

RunVisits read_trace(const std::filesystem::path& path) {
  const std::unique_ptr<EventSource> source = otf2::open(path);
  const Definitions& definitions = source->definitions();
  RunVisits run{definitions, Profile{definitions.counters.size()}, {}};
  for (std::uint32_t location = 0; location < definitions.locations.size(); ++location) {
    ProfileBuilder builder{definitions.locations[location].has_counters ? definitions.counters.size() : 0};
    source->read(location, builder);
    add_location(run, location, builder.profile());
  }
  return run;
}

}  // namespace

void RunVisits::count(std::uint32_t rank, RegionId region, std::uint64_t visits) {
  if (region >= by_rank.size()) by_rank.resize(std::size_t{region} + 1);
  if (rank >= by_rank[region].size()) by_rank[region].resize(std::size_t{rank} + 1);
  by_rank[region][rank] += visits;
}

RunVisits visits_of(const std::filesystem::path& run) {
  const RunFile file = find_run_file(run, {FileKind::Profile, FileKind::Folded, FileKind::Otf2});
  RunVisits visits = file.kind == FileKind::Profile  ? read_profile(file.path)
                     : file.kind == FileKind::Folded ? read_folded(file.path)
                                                     : read_trace(file.path);
  update_facts(file, visits.definitions.run);
  visits.by_rank.resize(visits.definitions.regions.size());
  if (const std::vector<CommId> grids = visits.definitions.cartesian_communicators(); !grids.empty())
    visits.grid = visits.definitions.communicators[grids.front()].grid;
  return visits;
}

}  // namespace tracefold
