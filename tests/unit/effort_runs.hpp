// Made-up runs for the tests of effort, and the ways to measure them.
#pragma once

#include <catch2/catch.hpp>
#include <sstream>

#include "analysis/effort/effort.hpp"
#include "format/json_output.hpp"
#include "format/tfold/reader.hpp"
#include "model/markers.hpp"
#include "synthetic_run.hpp"

namespace tracefold::test::effort_test {

enum : RegionId { kSolve = 1, kTiny, kProgress, kPhaseA, kPhaseB, kAllreduce, kWait, kIsend, kTest };
inline constexpr Nanoseconds kMillisecond = 1'000'000;
inline constexpr TimingMode kExact{true, 0};
using Times = std::vector<Nanoseconds>;

/// Some effort, and then a call that takes 7 us.
inline void work_then(Script& script, Nanoseconds work, RegionId call, SiteId site) {
  script.spend(work);
  script.enter(call, site);
  script.spend(7000);
  script.leave();
}

/// Only the regions that the program calls are markers.
inline SyntheticRun run_of(int ranks, const std::function<void(Script&)>& program) {
  SyntheticRun run{ranks, program};
  std::vector<Region>& regions = run.definitions.regions;
  regions[kSolve].name = "solve";
  regions[kAllreduce].name = "MPI_Allreduce";
  regions[kWait].name = "MPI_Wait";
  regions[kIsend].name = "MPI_Isend";
  regions[kTest].name = "MPI_Test";
  for (const Events& events : run.events) {
    for (const StoredEvent& event : events) {
      if (event.region == kProgress) regions[kProgress].name = kProgressMarker;
      if (event.region == kPhaseA) regions[kPhaseA].name = "tracefold_phase: a";
      if (event.region == kPhaseB) regions[kPhaseB].name = "tracefold_phase: b";
    }
  }
  return run;
}

/// Each location of a file also as if by a process of its own, which must give the same.
inline Effort effort_from(EventSource& source) {
  const auto measure = [&source](EffortMeters& meters, std::uint32_t location) {
    const std::unique_ptr<EffortMeter> meter = meters.meter_for(location);
    if (!meter) return Bytes{};
    source.read(location, *meter);
    return meter->finish();
  };
  std::vector<Bytes> results;
  EffortMeters meters{source};
  for (std::uint32_t location = 0; location < source.definitions().locations.size(); ++location) {
    results.push_back(measure(meters, location));
    if (dynamic_cast<tfold::Reader*>(&source) == nullptr) continue;
    EffortMeters alone{source};
    CHECK(measure(alone, location) == results.back());
  }
  return combine_effort(source.definitions(), results);
}

inline Effort effort_from(const SyntheticRun& run) {
  RunSource source{run};
  return effort_from(source);
}

inline Effort effort_from_file(const SyntheticRun& run, TimingMode timing) {
  const ScratchFolder folder;
  run.write_tfold(folder / "run.tfold", timing);
  tfold::Reader file{folder / "run.tfold"};
  return timing.keeps_timestamps ? effort_from(file) : effort_without_timestamps(file);
}

/// The events and an exact file must agree, though their loops are found in different ways.
inline Effort effort_both_ways(const SyntheticRun& run) {
  Effort effort = effort_from(run);
  CHECK(json_text(json_of(run.definitions, effort_from_file(run, kExact))) ==
        json_text(json_of(run.definitions, effort)));
  return effort;
}

inline std::string effort_text(const SyntheticRun& run, const Effort& effort) {
  std::ostringstream out;
  write_text(out, run.definitions, effort, 10);
  return out.str();
}

inline std::string name_at(const SyntheticRun& run, const Effort& effort, std::size_t region) {
  return effort::region_text(run.definitions, effort.regions.at(region).key.value());
}

/// Steps of `load(step, rank)` nanoseconds that end in a collective.
inline SyntheticRun stepping(int ranks, int steps, const std::function<double(int, int)>& load) {
  return run_of(ranks, [&](Script& script) {
    for (int step = 1; step <= steps; ++step)
      work_then(script, static_cast<Nanoseconds>(load(step, script.rank)), kAllreduce, 1);
  });
}

inline std::optional<Drift> drift_in(const SyntheticRun& run) {
  return drift_of(run.definitions, effort_from(run));
}

}  // namespace tracefold::test::effort_test
