#include "runtime/results/process_naming.hpp"

#include <algorithm>
#include <filesystem>
#include <map>
#include <numeric>

#include "model/support/text.hpp"
#include "runtime/sampling/stack_source.hpp"

namespace tracefold {
namespace {

Region described_region_for(const Catalog::RegionSource& source, Symbolizer& symbols) {
  const RegionDescription& about = source.described->description;
  Region region{std::string{about.name}, {}, std::string{about.file}, about.line, about.paradigm, about.role};
  if (Site site = about.code == 0 ? Site{} : symbols.site_at(source.code); !site.module.empty()) {
    region.file = site.file;
    region.line = site.line;
    site.file = std::filesystem::path{site.file}.filename();
    region.name += " @" + site.to_string();
  }
  region.canonical_name = region.name;
  return region;
}

Region sampled_region_for(CodeAddress code, Symbolizer& symbols) {
  const char* const name = code.address == kNoSamples           ? "[no samples]"
                           : code.address == kUnknownCallers    ? "[unknown callers]"
                           : code.address == kOpenMpRuntime     ? "[OpenMP runtime]"
                           : code.address == kPythonInterpreter ? "[Python interpreter]"
                                                                : nullptr;
  Region region = name != nullptr ? Region{name, name} : symbols.function_at(code);
  region.paradigm = Paradigm::Sampling;
  return region;
}

}  // namespace

Region region_for(const Catalog::RegionSource& source, const RunFacts& facts, Symbolizer& symbols) {
  if (source.described != nullptr) return described_region_for(source, symbols);
  switch (source.paradigm) {
    case Paradigm::Compiler: return symbols.function_at(source.code);
    case Paradigm::Sampling: return sampled_region_for(source.code, symbols);
    case Paradigm::Mpi:
      return {source.library_call->name, source.library_call->name, "MPI", 0, Paradigm::Mpi,
              source.library_call->role};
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

NamedProcess name_process(const ProcessRecord& record, std::span<const ThreadRecord> threads,
                          Symbolizer& symbols) {
  NamedProcess own;
  Definitions& definitions = own.definitions;
  definitions.run = record.facts;
  definitions.counters = record.counters;
  definitions.metrics = record.metrics;
  definitions.communicators.assign(record.communicators.begin(), record.communicators.end());
  std::vector<CommId>& numbered = definitions.processes.emplace_back(record.process).communicators;
  numbered.resize(record.communicators.size());
  std::iota(numbered.begin(), numbered.end(), 0);

  Unifier unifier{definitions};
  for (const Label& label : record.labels) definitions.processes.front().labels.push_back(unifier.add(label));
  std::map<RegionId, Nanoseconds> muted;
  std::vector<const FileLedger*> ledgers;
  for (const ThreadRecord& thread : threads) {
    ledgers.push_back(&thread.catalog->files());
    LocationIds ids;
    for (const auto& source : thread.catalog->regions()) {
      ids.regions.push_back(unifier.add(region_for(source, record.facts, symbols)));
      if (source.muted_at == 0) continue;
      Nanoseconds& earliest = muted.try_emplace(ids.regions.back(), source.muted_at).first->second;
      earliest = std::min(earliest, source.muted_at);
    }
    for (const CodeAddress& address : thread.catalog->sites())
      ids.sites.push_back(unifier.add(symbols.site_at(address)));
    definitions.locations.emplace_back(thread.summary).thread =
        static_cast<std::uint32_t>(own.threads.size());
    // A worker's life starts in a parallel region.
    definitions.locations.back().is_openmp_worker =
        !own.threads.empty() && ids.regions.size() > 1 &&
        definitions.regions[ids.regions[1]].role == RegionRole::Parallel;
    own.threads.push_back(std::move(ids));
  }
  definitions.run.files = FileLedger::totals_of(ledgers, record.labels, record.communicators);
  for (const auto& [region, local_time] : muted) {
    const Nanoseconds time = record.process.global_time(local_time);
    definitions.run.intrusion.muted.push_back({region, 1, time, time});
  }
  return own;
}

std::vector<std::string> NamedProcess::adopt(const Definitions& run, const IdMap& own_ids,
                                             std::uint32_t first_location, int rank) {
  std::vector<std::string> left_out = definitions.counters;
  std::vector<std::uint32_t> kept;
  kept.reserve(run.counters.size());
  for (const std::string& name : run.counters) {
    kept.push_back(static_cast<std::uint32_t>(std::ranges::find(definitions.counters, name) -
                                              definitions.counters.begin()));
    std::erase(left_out, name);
  }
  for (const Communicator& communicator : definitions.communicators)
    memberships.push_back(membership_in(communicator, rank));

  for (std::uint32_t thread = 0; thread < threads.size(); ++thread) {
    LocationIds& ids = threads[thread];
    ids.location = first_location + thread;
    for (RegionId& id : ids.regions) id = own_ids.regions[id];
    for (SiteId& id : ids.sites) id = own_ids.sites[id];
    if (definitions.locations[thread].has_counters) ids.kept_counters = kept;
  }
  return left_out;
}

}  // namespace tracefold
