#include "analysis/export/outline.hpp"

#include "analysis/export/landing.hpp"
#include "analysis/export/milestone_finder.hpp"

namespace tracefold {
namespace {

void line_up(Outline::Series& series) {
  series.end_whole = series.seen.size() < series.members ? 0 : UINT64_MAX;
  for (const auto& [rank, count] : series.before) series.first_whole = std::max(series.first_whole, count);
  for (const auto& [rank, count] : series.seen)
    series.end_whole = std::min(series.end_whole, series.end_of(rank));
}

/// The counts know no tags, and messages with different tags may be received in another order than they
/// were sent. That is most likely among those sent in one go, so pairing starts with the next such burst.
void move_to_bursts(Outline& outline, MilestoneRange range, std::uint32_t rank) {
  constexpr std::uint64_t kLongestBurst = 64;
  struct Sender {
    std::uint64_t sent = 0, burst = 0;
    bool is_settled = false;
  };
  std::map<LaneId, Sender> senders;
  std::uint64_t burst = 0;
  for (MilestoneCursor cursor{outline.milestones, range}; !cursor.at_end(); cursor.advance()) {
    const Milestone& milestone = cursor.current();
    if (milestone.kind == Milestone::Kind::Complete || milestone.kind == Milestone::Kind::Finish) ++burst;
    if (milestone.kind != Milestone::Kind::Send) continue;
    const auto lane = outline.lanes.find({milestone.comm, rank, milestone.peer});
    if (lane == outline.lanes.end()) continue;
    Sender& sender = senders[lane->first];
    std::uint64_t& first = lane->second.first_paired;
    const std::uint64_t number = lane->second.sends_before + sender.sent++;
    const bool starts_burst = std::exchange(sender.burst, burst) != burst;
    if (sender.is_settled || number < first || !starts_burst) continue;
    if (number - first <= kLongestBurst) first = number;
    sender.is_settled = true;
  }
}

}  // namespace

std::uint64_t events_to_read(const Definitions& definitions, const Selection& selection, Nanoseconds from,
                             Nanoseconds to) {
  const Nanoseconds begin = definitions.global_begin();
  const Nanoseconds end = std::max(begin, definitions.global_end());
  from = std::clamp(from, begin, end);
  const double share =
      (static_cast<double>(std::clamp(to, from, end) - from) + 1) / (static_cast<double>(end - begin) + 1);
  double events = 0;
  for (const Location& location : definitions.locations)
    events += selection.has_rank(location.rank) ? share * static_cast<double>(location.events) : 0;
  return static_cast<std::uint64_t>(events);
}

Outline outline_of(const OpenTrace& trace, const Selection& selection, const Reach& reach,
                   const std::filesystem::path& scratch) {
  const Definitions& definitions = trace.events->definitions();
  const std::vector<Location>& locations = definitions.locations;
  Outline outline{MilestoneFile{scratch}, reach, std::vector<Outline::Passage>(locations.size())};
  const std::vector<Nanoseconds> landings = reach.moves_back
                                                ? causal_landings(trace, selection, reach.jump_to)
                                                : std::vector<Nanoseconds>(locations.size(), reach.jump_to);
  Progress progress{"finding messages", events_to_read(definitions, selection, reach.jump_to, reach.stop_at)};
  MilestoneFinder finder{trace, selection, outline, progress};
  for (std::uint32_t index = 0; index < locations.size(); ++index) {
    if (selection.has_rank(locations[index].rank)) finder.add_location(index, landings[index]);
  }
  outline.milestones.flush();

  for (auto& [comm, series] : outline.series) line_up(series);
  for (auto& [id, lane] : outline.lanes)
    lane.first_paired = std::max({lane.first_paired, lane.sends_before, lane.receives_before});
  for (std::uint32_t index = 0; index < locations.size() && !outline.lanes.empty(); ++index) {
    // Where threads share a lane, no one of them knows the numbers of its messages.
    const bool has_threads =
        locations[index].thread != 0 || (index + 1 < locations.size() && locations[index + 1].thread != 0 &&
                                         outline.passages[index + 1].communicates);
    if (!has_threads) move_to_bursts(outline, outline.passages[index].milestones, locations[index].rank);
  }
  return outline;
}

}  // namespace tracefold
