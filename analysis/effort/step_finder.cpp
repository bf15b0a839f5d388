#include "analysis/effort/step_finder.hpp"

#include <algorithm>

#include "compression/folder.hpp"
#include "format/tfold/event_cursor.hpp"

namespace tracefold::effort {
namespace {

/// Of a location that has to be folded first.
constexpr std::uint64_t kFewestEventsFolded = std::uint64_t{1} << 21U;
constexpr std::uint64_t kMostEventsFolded = std::uint64_t{1} << 23U;
/// Keeps the graph of a program with endless call paths, such as a recursive search, within bounds.
constexpr std::size_t kDeepestFolded = 32;

double time_in_histogram(const Edge& edge, std::uint32_t location, std::uint64_t visits) {
  return edge.timing.at(location).mean() * static_cast<double>(visits);
}

/// The program's calls, without what happens inside MPI.
FoldedTrace fold_calls(EventBatches& batches, const CallKinds& kinds, std::uint64_t events) {
  const std::uint64_t wanted = std::clamp(events / 4, kFewestEventsFolded, kMostEventsFolded);
  Folder folder{{.splits_by_site = [](RegionId /*region*/) { return false; }}};
  EventBatcher calls{folder};
  std::vector<RegionId> open;
  std::size_t unseen = 0;  // The open calls inside the innermost one that is folded.
  Nanoseconds time = 0;
  std::uint64_t count = 0;
  for (std::span batch = batches.next(); !batch.empty() && count < wanted; batch = batches.next()) {
    count += batch.size();
    for (const Event& event : batch) {
      time = event.time;
      if (is_operation(event.kind)) continue;
      if (event.kind == EventKind::Leave && unseen > 0) {
        --unseen;
        continue;
      }
      if (event.kind == EventKind::Leave) {
        open.pop_back();
      } else if (unseen > 0 || open.size() == kDeepestFolded ||
                 (!open.empty() && kinds[open.back()] != CallKind::Work)) {
        ++unseen;
        continue;
      } else {
        open.push_back(event.region);
      }
      calls.add({.time = time, .region = event.region, .site = event.site, .kind = event.kind});
    }
  }
  for (; !open.empty(); open.pop_back())
    calls.add({.time = time, .region = open.back(), .kind = EventKind::Leave});
  calls.flush();
  folder.close();
  return folder.finish();
}

/// For a file that leaves its histograms out, as only small ones do.
std::map<const Edge*, double> edge_times(const tfold::Reader& file, std::uint32_t location) {
  tfold::EventCursor cursor{file, location};
  const std::span<const Walker::Exit> exits = cursor.expander().walker().exits();
  std::vector<Nanoseconds> sums(exits.size());
  Nanoseconds time = file.definitions().locations[location].begin;
  Event event;
  for (std::uint64_t left = cursor.expander().walker().events_left(); left > 0 && cursor.next(event); --left)
    sums[cursor.expander().exit()] += event.time - std::exchange(time, event.time);
  std::map<const Edge*, double> times;
  for (std::size_t exit = 0; exit < exits.size(); ++exit)
    times[exits[exit].edge] += static_cast<double>(sums[exit]);
  return times;
}

bool has_times(const FoldedTrace& trace) {
  bool found = false;
  for_each_edge(trace, [&found](const FlowNode& /*node*/, const Step& /*step*/, const Edge& edge) {
    for (const Histogram& group : edge.timing.values) found = found || group.sum > 0;
  });
  return found;
}

}  // namespace

StepFinder::StepFinder(EventSource& source, const CallKinds& kinds)
    : source_{source}, file_{dynamic_cast<const tfold::Reader*>(&source)}, kinds_{kinds} {
  // Rank 0 and the last rank are the most likely to have a job of their own.
  const Definitions& definitions = source.definitions();
  const auto middle = std::ranges::lower_bound(definitions.locations, definitions.processes.size() / 2, {},
                                               [](const Location& each) { return std::size_t{each.rank}; });
  if (middle == definitions.locations.end()) return;
  const auto location = static_cast<std::uint32_t>(middle - definitions.locations.begin());
  model_ = loop_of(location);
  found_.emplace(location, model_);
}

std::shared_ptr<const StepLoop> StepFinder::loop_of(std::uint32_t location) {
  if (const auto known = found_.find(location); known != found_.end()) return known->second;
  if (file_ == nullptr) return find_by_folding(location);
  return naming_file(file_->path(), [&] {
    // A stretch begins anywhere, and so its graph does not show where a loop does.
    return file_->parts_of(location).size() > 1 ? find_by_folding(location) : find_in_file(location);
  });
}

StepFinder::Found StepFinder::find_in(const Flow& flow) const {
  std::optional<StepLoop> loop = find_step_loop(flow, source_.definitions(), kinds_, model_.get());
  return loop ? std::make_shared<const StepLoop>(std::move(*loop)) : nullptr;
}

StepFinder::Found StepFinder::find_by_folding(std::uint32_t location) {
  const FoldedTrace trace =
      fold_calls(*source_.batches_of(location), kinds_, source_.definitions().locations[location].events);
  return find_in({trace, 0, flow_counts(trace, 0),
                  [](const Edge& edge, std::uint64_t visits) { return time_in_histogram(edge, 0, visits); }});
}

std::uint32_t StepFinder::first_alike(const FoldedTrace& trace, std::uint32_t location) {
  if (!alike_.contains(location)) {
    for (const std::vector<std::uint32_t>& members : flow_classes(trace)) {
      for (const std::uint32_t member : members)
        alike_[trace.members[member].location] = trace.members[members.front()].location;
    }
  }
  return alike_.at(location);
}

StepFinder::Found StepFinder::find_in_file(std::uint32_t location) {
  const std::shared_ptr<const FoldedTrace> trace = file_->part(file_->parts_of(location).front());
  const std::uint32_t first = first_alike(*trace, location);
  if (const auto known = found_.find(first); known != found_.end()) return known->second;

  Flow flow{*trace, first, flow_counts(*trace, first), [first](const Edge& edge, std::uint64_t visits) {
              return time_in_histogram(edge, first, visits);
            }};
  if (file_->has_timestamps() && !has_times(*trace)) {
    flow.time_on = [times = edge_times(*file_, first)](const Edge& edge, std::uint64_t /*visits*/) {
      const auto time = times.find(&edge);
      return time == times.end() ? 0 : time->second;
    };
  }
  return found_[first] = find_in(flow);
}

}  // namespace tracefold::effort
