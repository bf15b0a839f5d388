// MPI runs with times to the nanosecond, for the analysis to find them again.
#pragma once

#include <map>

#include "analysis/explain/analysis.hpp"
#include "synthetic_run.hpp"

namespace tracefold::test {

class StagedRun {
 public:
  /// Each rank's time only rises. A call lasts from the thread's time until `until`.
  class Actor {
   public:
    Actor(StagedRun& run, std::size_t location) : run_{run}, location_{location} {}

    Actor& enter(const std::string& name);
    Actor& leave(Nanoseconds at);
    Actor& work(const std::string& name, Nanoseconds until) { return enter(name).leave(until); }
    /// The recorder holds the thread up until then.
    Actor& pause(Nanoseconds until);
    template <class Operation>
    Actor& does(const Operation& operation, Nanoseconds at = 0) {
      const auto values = fields_of(operation);
      return add({Operation::kKind, std::max(at, now()), 0, kUnknownSite, {values.begin(), values.end()}});
    }

    Actor& send(int to, Nanoseconds until, int tag = 0, std::int64_t bytes = 8);
    Actor& receive(int from, Nanoseconds until, int tag = 0, std::int64_t bytes = 8);
    Actor& collective(op::CollectiveKind kind, Nanoseconds until, int root = op::kAnyPeer, CommId comm = 0,
                      std::int64_t bytes = 8);
    [[nodiscard]] Nanoseconds now() const { return run_.events_[location_].back().time; }

   private:
    Actor& add(StoredEvent event);

    StagedRun& run_;
    std::size_t location_;
  };

  /// Communicator 2 has the ranks in reverse, and 3 has the first two.
  explicit StagedRun(int ranks, int threads = 1);

  Actor operator[](int location) { return {*this, static_cast<std::size_t>(location)}; }
  Definitions& definitions() { return definitions_; }
  /// Ends the threads where they are.
  Analysis analysis(int processes = 1, std::size_t ranks_worth_a_replayer = 0);

 private:
  RegionId region_named(const std::string& name);

  Definitions definitions_;
  std::vector<Events> events_;
  std::vector<std::vector<RegionId>> open_;
};

/// In nanoseconds, over the call paths that end in `region`. An empty name and a negative location mean all.
double sum_of(const Analysis& analysis, waits::Metric metric, int location = -1,
              const std::string& region = "");
inline double sum_of(const Analysis& analysis, waits::WaitKind kind, int location = -1) {
  return sum_of(analysis, waits::metric_of(kind), location);
}

}  // namespace tracefold::test
