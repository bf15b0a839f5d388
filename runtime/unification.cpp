#include "runtime/unification.hpp"

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "format/tfold/definitions_codec.hpp"
#include "model/text.hpp"
#include "model/unifier.hpp"
#include "runtime/symbols/symbolizer.hpp"

namespace tracefold {
namespace {

Region region_for(const Catalog::RegionSource& source, const RunFacts& facts, Symbolizer& symbols) {
  switch (source.paradigm) {
    case Paradigm::Compiler: return symbols.function_at(source.code);
    case Paradigm::Mpi:
      return {source.library_call().name, source.library_call().name, "MPI", 0, Paradigm::Mpi,
              source.library_call().role};
    case Paradigm::User: return {source.name, source.name, "", 0, Paradigm::User, RegionRole::Code};
    default:
      return {std::filesystem::path{facts.command.front()}.filename(),
              joined(facts.command, " "),
              "",
              0,
              Paradigm::Measurement,
              RegionRole::Program};
  }
}

/// This process's definitions, as if it were a run of its own.
UnifiedRun name_everything(const ProcessRecord& record) {
  UnifiedRun own;
  Definitions& definitions = own.definitions;
  definitions.run = record.facts;
  definitions.counters = record.counters;
  definitions.communicators.assign(record.communicators.begin(), record.communicators.end());
  std::vector<CommId>& numbered = definitions.processes.emplace_back(record.process).communicators;
  numbered.resize(record.communicators.size());
  std::iota(numbered.begin(), numbered.end(), 0);

  Unifier unifier{definitions};
  Symbolizer symbols;
  for (ThreadRecorder* thread : record.threads) {
    LocationIds ids;
    for (const auto& source : thread->catalog().regions())
      ids.regions.push_back(unifier.add(region_for(source, record.facts, symbols)));
    for (const CodeAddress& address : thread->catalog().sites())
      ids.sites.push_back(unifier.add(symbols.site_at(address)));
    definitions.locations.emplace_back(thread->summary()).thread =
        static_cast<std::uint32_t>(own.threads.size());
    own.threads.push_back({thread, std::move(ids)});
  }
  return own;
}

/// `higher` holds the ranks that come right after those of `merged`.
void append_ranks(Definitions& merged, Unifier& unifier, Definitions higher) {
  const IdMap map = unifier.add_all(higher);
  for (Location& location : higher.locations) {
    location.rank += static_cast<std::uint32_t>(merged.processes.size());
    merged.locations.push_back(location);
  }
  for (Process& process : higher.processes) {
    for (CommId& id : process.communicators) id = map.communicators[id];
    merged.processes.push_back(std::move(process));
  }
  std::erase_if(merged.counters, [&](const std::string& name) {
    return std::ranges::find(higher.counters, name) == higher.counters.end();
  });
}

void adopt_common_ids(UnifiedRun& run, Definitions common, const Team& team, Warnings& warnings) {
  const IdMap map = Unifier{common}.add_all(run.definitions);
  std::vector<std::uint32_t> kept;
  for (const std::string& name : common.counters) {
    kept.push_back(static_cast<std::uint32_t>(std::ranges::find(run.definitions.counters, name) -
                                              run.definitions.counters.begin()));
  }
  for (const std::string& name : run.definitions.counters) {
    if (std::ranges::find(common.counters, name) == common.counters.end()) {
      warnings.add("the counter " + name + " is left out, because some ranks did not count it", Loss::None);
    }
  }
  for (Location& location : common.locations) location.has_counters &= !kept.empty();

  const std::vector<std::uint32_t> locations = locations_of(team, common);
  for (std::size_t thread = 0; thread < run.threads.size(); ++thread) {
    LocationIds& ids = run.threads[thread].ids;
    ids.location = locations.at(thread);
    for (RegionId& id : ids.regions) id = map.regions[id];
    for (SiteId& id : ids.sites) id = map.sites[id];
    if (common.locations[ids.location].has_counters) ids.kept_counters = kept;
  }
  run.definitions = std::move(common);
}

}  // namespace

UnifiedRun unify(Team& team, const ProcessRecord& record, Warnings& warnings) {
  FirstFailure failure;
  const auto stop_together = [&] {
    if (all_agree(team, !failure)) return;
    failure.rethrow();
    throw Error{"another rank ran out of memory"};
  };
  UnifiedRun run;
  Definitions merged;
  failure.attempt([&] {
    run = name_everything(record);
    merged = run.definitions;
  });
  stop_together();

  Bytes common;
  failure.attempt([&] {
    Unifier unifier{merged};
    reduce(
        team, [&](ByteSpan higher) { append_ranks(merged, unifier, tfold::unpack_definitions(higher)); },
        [&] { return tfold::pack(merged); });
    if (team.is_root()) common = tfold::pack(merged);
  });
  common = broadcast(team, std::move(common));
  failure.attempt([&] { adopt_common_ids(run, tfold::unpack_definitions(common), team, warnings); });
  stop_together();
  return run;
}

}  // namespace tracefold
