// Made-up runs, for testing the formats without MPI.
#pragma once

#include "compression/folder.hpp"
#include "model/operations.hpp"
#include "model/timing_mode.hpp"
#include "support.hpp"

namespace tracefold::test {

/// Regions 1 to 5 are functions, and 6 to 9 are MPI calls.
inline constexpr RegionId kFirstMpiRegion = 6;
inline constexpr RegionId kRegionCount = 10;
inline constexpr SiteId kSiteCount = 40;

/// Writes one rank's events. The program region is open from the start.
class Script {
 public:
  Script(int own_rank, int rank_count, std::size_t counters);

  void enter(RegionId region, SiteId site = kUnknownSite);
  void leave();
  /// Makes some of the time before the latest event the recorder's own.
  void mark_pause(std::uint32_t longest, bool is_last);
  void spend(Nanoseconds time) { time_ += time; }
  void operation(EventKind kind, std::vector<std::int64_t> fields);
  /// A whole MPI call.
  template <class Operation>
  void call(SiteId site, const Operation& fields) {
    enter(kFirstMpiRegion, site);
    const auto values = fields_of(fields);
    operation(Operation::kKind, {values.begin(), values.end()});
    leave();
  }

  const int rank;
  const int ranks;
  Events events;

 private:
  std::vector<std::int64_t> counters();

  Nanoseconds time_ = 1'000'000;
  std::vector<std::int64_t> counters_;
  std::vector<RegionId> open_;
};

struct SyntheticRun {
  Definitions definitions;
  std::vector<Events> events;  ///< By rank.
  std::size_t folding_memory = Folder::kDefaultMemory;

  SyntheticRun(int ranks, const std::function<void(Script&)>& program, std::size_t counters = 0);

  /// One trace, or several stretches.
  [[nodiscard]] std::vector<FoldedTrace> fold(std::uint32_t rank) const;
  [[nodiscard]] EventFeed event_feed() const;
  /// With a thread for each rank, so that the merge runs as a tree.
  void write_tfold(const std::filesystem::path& path, TimingMode timing = {}) const;
};

class RunSource final : public EventSource {
 public:
  explicit RunSource(const SyntheticRun& run) : RunSource{run.definitions, run.events} {}
  RunSource(const Definitions& definitions, const std::vector<Events>& events)
      : definitions_{definitions}, events_{events} {}

  [[nodiscard]] const Definitions& definitions() const override { return definitions_; }
  [[nodiscard]] bool has_timestamps() const override { return true; }
  void read(std::uint32_t location, EventSink& sink) override { feed(events_[location], sink); }
  std::unique_ptr<EventBatches> batches_of(std::uint32_t location) override;

 private:
  const Definitions& definitions_;
  const std::vector<Events>& events_;
};

/// Nested calls, loops and branches, whose trip counts and arguments are constant, periodic, rising, tied
/// to the rank or random. All ranks run the program that `seed` gives.
void random_program(Script& script, std::uint64_t seed);

/// Such a program on a few ranks, some with counters, and some folded in so little memory that they spill.
SyntheticRun random_run(std::uint64_t seed);

}  // namespace tracefold::test
