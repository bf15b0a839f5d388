// Turns the numbers that one process's threads gave their regions and sites into definitions.
#pragma once

#include "compression/adoption.hpp"
#include "model/unifier.hpp"
#include "runtime/decoder/catalog.hpp"
#include "runtime/symbols/symbolizer.hpp"

namespace tracefold {

/// What a process has when its recording is over, apart from its threads.
struct ProcessRecord {
  RunFacts facts;
  Process process;
  std::span<const Communicator> communicators;
  std::vector<std::string> counters;
  std::vector<Label> labels;
  Metrics metrics;
};

struct ThreadRecord {
  const Catalog* catalog;
  Location summary;
};

struct NamedProcess {
  Definitions definitions;  ///< As if it were a run of its own.
  std::vector<LocationIds> threads;
  std::vector<Membership> memberships;  ///< Its place in each of its communicators.

  /// Turns the threads' ids into those of the whole run. Returns the counters that the run lacks.
  std::vector<std::string> adopt(const Definitions& run, const IdMap& own_ids, std::uint32_t first_location,
                                 int rank);
};

Region region_for(const Catalog::RegionSource& source, const RunFacts& facts, Symbolizer& symbols);

NamedProcess name_process(const ProcessRecord& record, std::span<const ThreadRecord> threads,
                          Symbolizer& symbols);

}  // namespace tracefold
