#include "runtime/unification.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <numeric>

#include "compression/common_definitions.hpp"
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
  std::map<RegionId, Nanoseconds> muted;
  for (ThreadRecorder* thread : record.threads) {
    LocationIds ids;
    for (const auto& source : thread->catalog().regions()) {
      ids.regions.push_back(unifier.add(region_for(source, record.facts, symbols)));
      if (source.muted_at == 0) continue;
      Nanoseconds& earliest = muted.try_emplace(ids.regions.back(), source.muted_at).first->second;
      earliest = std::min(earliest, source.muted_at);
    }
    for (const CodeAddress& address : thread->catalog().sites())
      ids.sites.push_back(unifier.add(symbols.site_at(address)));
    definitions.locations.emplace_back(thread->summary()).thread =
        static_cast<std::uint32_t>(own.threads.size());
    own.threads.push_back({thread, std::move(ids)});
  }
  for (const auto& [region, local_time] : muted) {
    const Nanoseconds time = record.process.global_time(local_time);
    definitions.run.intrusion.muted.push_back({region, 1, time, time});
  }
  return own;
}

void adopt_common_ids(UnifiedRun& run, CommonDefinitions common, int rank, Warnings& warnings) {
  const std::vector<std::string>& own_counters = run.definitions.counters;
  const std::vector<std::string>& counters = common.definitions.counters;
  std::vector<std::uint32_t> kept;
  kept.reserve(counters.size());
  for (const std::string& name : counters)
    kept.push_back(static_cast<std::uint32_t>(std::ranges::find(own_counters, name) - own_counters.begin()));
  for (const std::string& name : own_counters) {
    if (std::ranges::find(counters, name) == counters.end()) {
      warnings.add("the counter " + name + " is left out, because some ranks did not count it", Loss::None);
    }
  }
  for (const Communicator& communicator : run.definitions.communicators)
    run.memberships.push_back(membership_in(communicator, rank));

  std::uint32_t location = common.first_location;
  for (auto& [recorder, ids] : run.threads) {
    ids.location = location++;
    for (RegionId& id : ids.regions) id = common.own_ids.regions[id];
    for (SiteId& id : ids.sites) id = common.own_ids.sites[id];
    if (recorder->summary().has_counters) ids.kept_counters = kept;
  }
  run.communicators = std::move(common.own_ids.communicators);
  run.definitions = std::move(common.definitions);
}

}  // namespace

UnifiedRun unify(Team& team, const ProcessRecord& record, bool all_need_everything, Warnings& warnings) {
  FirstFailure failure;
  UnifiedRun run;
  failure.attempt([&] { run = name_everything(record); });
  stop_together(team, failure);
  CommonDefinitions common = agree_on_definitions(team, run.definitions, all_need_everything);
  failure.attempt([&] { adopt_common_ids(run, std::move(common), team.rank(), warnings); });
  stop_together(team, failure);
  return run;
}

}  // namespace tracefold
