#include "analysis/report/mpi_tally.hpp"
#include "analysis/report/reading.hpp"
#include "model/support/progress.hpp"

namespace tracefold::reporting {
namespace {

/// Passes one thread's events on to its profile, and tallies the MPI calls among them.
class CallFollower final : public EventSink {
 public:
  CallFollower(const Definitions& definitions, MpiTally& tally, std::uint32_t rank, EventSink& profile)
      : regions_{definitions.regions}, tally_{tally}, rank_{rank}, profile_{profile} {}

  void consume(std::span<const Event> events) override {
    // It refuses a leave without an enter.
    profile_.consume(events);
    for (const Event& event : events) {
      if (event.kind == EventKind::Enter) {
        stack_.push_back(
            {event.region, event.time, 0, tally_.site_of(event.region, event.site, stack_.back().region)});
      } else if (event.kind == EventKind::Leave) {
        leave(event.time);
      } else {
        CallSite* site = stack_.back().site;
        if (site != nullptr) site->traffic.add(event);
        tally_.add_operation(site, rank_, event, 1);
      }
    }
  }

 private:
  struct Frame {
    RegionId region = kNone;
    Nanoseconds entered = 0;
    Nanoseconds in_callees = 0;
    CallSite* site = nullptr;
  };

  void leave(Nanoseconds time) {
    const Frame call = stack_.back();
    stack_.pop_back();
    // The library's own I/O is a part of its call; see is_mpi_time().
    const bool is_callers_own = regions_[call.region].paradigm == Paradigm::Io;
    stack_.back().in_callees += is_callers_own ? call.in_callees : time - call.entered;
    if (call.site == nullptr) return;
    const Nanoseconds own = time - call.entered - call.in_callees;
    ++call.site->calls;
    call.site->time += own;
    call.site->shortest = std::min(call.site->shortest, own);
    call.site->longest = std::max(call.site->longest, own);
  }

  const std::vector<Region>& regions_;
  MpiTally& tally_;
  std::uint32_t rank_;
  EventSink& profile_;
  std::vector<Frame> stack_{Frame{}};
};

void add_thread(Report& report, std::uint32_t rank, const Profile& thread) {
  RunProfile& run = report.profile;
  const CallTree& tree = thread.tree();
  std::vector<PathId> paths{CallTree::kTop};
  for (PathId own = 1; own < tree.size(); ++own)
    paths.push_back(run.child(paths[tree[own].parent], tree[own].region));
  report.annotations.add(thread.annotations(), report.definitions, rank, paths);
  for (PathId own = 1; own < tree.size(); ++own) {
    const auto add = [&](Metric metric, std::uint64_t value) {
      run.add_total(metric, paths[own], value);
      run.add_to_rank(rank, metric, paths[own], value);
    };
    const PathTotals& totals = thread.totals(own);
    run.add_extremes(paths[own], totals.shortest, totals.longest);
    add(kTime, totals.inclusive);
    add(kVisits, totals.visits);
    for (std::size_t kind = 0; kind < Traffic::kKinds; ++kind)
      add(kFirstBytes + kind, totals.traffic.bytes[kind]);
    for (std::size_t i = 0; i < thread.counter_count(); ++i) add(kFirstCounter + i, thread.counters(own)[i]);
  }
}

}  // namespace

Report read_events(EventSource& source, Purpose purpose) {
  const Definitions& definitions = source.definitions();
  Report report = empty_report(definitions, purpose);
  MpiTally tally{definitions};
  Progress progress{"adding up", definitions.event_count()};
  for (std::uint32_t location = 0; location < definitions.locations.size(); ++location) {
    const std::uint32_t rank = definitions.locations[location].rank;
    ProfileBuilder builder{definitions.counters.size()};
    CallFollower follower{definitions, tally, rank, builder};
    ProgressSink counted{progress, purpose == Purpose::Visits ? static_cast<EventSink&>(builder) : follower};
    source.read(location, counted);
    builder.finish();
    add_thread(report, rank, builder.profile());
  }
  report.mpi = tally.finish();
  return report;
}

}  // namespace tracefold::reporting
