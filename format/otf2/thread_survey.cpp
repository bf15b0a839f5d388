#include "format/otf2/thread_survey.hpp"

#include <algorithm>
#include <queue>
#include <tuple>

#include "format/otf2/library.hpp"
#include "model/support/flat_map.hpp"

namespace tracefold::otf2 {
namespace {

/// From this parallel region on, the location has this index in the team.
struct Seating {
  std::int64_t team, region, index;
  std::uint32_t location;
  auto operator<=>(const Seating&) const = default;
};

/// What one location did with teams, tasks, locks and threads.
class ThreadNotes final : public EventSink {
 public:
  struct InTeam {
    std::int64_t index = 0;
    std::uint64_t created = 0, begun = 0;  ///< Unnamed tasks.
  };

  ThreadNotes(std::uint32_t index, std::vector<Seating>& seatings) : location{index}, seatings_{&seatings} {}

  void consume(std::span<const Event> events) override {
    for (const Event& event : events) {
      if (is_thread_operation(event.kind)) note(event);
    }
  }

  std::uint32_t location;
  std::map<std::int64_t, InTeam> teams;
  ByteWriter acquisitions;  ///< Each is the time since the one before, and the lock.
  bool is_in_contingent = false;

 private:
  void note(const Event& event) {
    switch (event.kind) {
      case EventKind::TeamBegin: return begin_team(event.as<op::TeamBegin>());
      case EventKind::TeamEnd:
        if (!open_teams_.empty()) open_teams_.pop_back();
        return;
      case EventKind::TaskCreate:
        if (!open_teams_.empty() && event.as<op::TaskCreate>().generation == op::kUnknown)
          ++teams[open_teams_.back()].created;
        return;
      case EventKind::TaskBegin:
        if (!open_teams_.empty() && event.as<op::TaskBegin>().generation == op::kUnknown)
          ++teams[open_teams_.back()].begun;
        return;
      case EventKind::LockAcquire:
        acquisitions.number(event.time - std::exchange(last_acquired_, event.time));
        return acquisitions.number(lock_key(event.as<op::LockAcquire>()));
      default: is_in_contingent |= event.kind >= EventKind::ThreadCreate;
    }
  }

  void begin_team(const op::TeamBegin& begin) {
    const std::int64_t region = counts_.next(begin);
    const bool is_new = !teams.contains(begin.team);
    if (std::exchange(teams[begin.team].index, begin.index) != begin.index || is_new || begin.missed != 0)
      seatings_->push_back({begin.team, region, begin.index, location});
    open_teams_.push_back(begin.team);
  }

  std::vector<Seating>* seatings_;
  RegionCounts counts_;
  std::vector<std::int64_t> open_teams_;
  Nanoseconds last_acquired_ = 0;
};

/// Goes through the acquisitions of all threads in the order of their times.
std::vector<ByteWriter> orders_of(const std::vector<ThreadNotes>& threads) {
  using Next = std::pair<Nanoseconds, std::size_t>;
  std::priority_queue<Next, std::vector<Next>, std::greater<>> queue;
  std::vector<ByteReader> readers;
  readers.reserve(threads.size());
  for (const ThreadNotes& thread : threads) {
    ByteReader& in = readers.emplace_back(thread.acquisitions.bytes());
    if (!in.at_end()) queue.emplace(in.number(), readers.size() - 1);
  }
  std::vector<ByteWriter> orders(threads.size());
  std::vector<std::int64_t> latest(threads.size());
  FlatMap<std::uint64_t, std::int64_t> counts;
  while (!queue.empty()) {
    const auto [time, thread] = queue.top();
    queue.pop();
    ByteReader& in = readers[thread];
    const std::int64_t order = ++counts.find_or_add(in.number(), [] { return 0; });
    orders[thread].signed_number(order - std::exchange(latest[thread], order));
    if (!in.at_end()) queue.emplace(time + in.number(), thread);
  }
  return orders;
}

void find_lineups(std::vector<Seating> seatings, ThreadSurvey::ProcessFacts& facts) {
  std::ranges::sort(seatings);
  std::map<std::vector<std::uint64_t>, std::uint32_t> known;
  std::map<std::int64_t, std::uint32_t> seats;
  for (auto seating = seatings.begin(); seating != seatings.end(); ++seating) {
    seats[seating->index] = seating->location;
    const auto next = seating + 1;
    const bool ends_team = next == seatings.end() || next->team != seating->team;
    if (!ends_team && next->region == seating->region) continue;
    std::vector<std::uint64_t> members;
    members.reserve(seats.size());
    for (const auto& [index, location] : seats) members.push_back(location);
    const auto [entry, is_new] = known.try_emplace(members, static_cast<std::uint32_t>(facts.lineups.size()));
    if (is_new)
      facts.lineups.push_back({"", kIsDefinedParadigm + OTF2_PARADIGM_OPENMP, 0, std::move(members)});
    facts.teams[seating->team].lineups[seating->region] = entry->second;
    if (ends_team) {
      seats.clear();
      known.clear();
    }
  }
}

}  // namespace

bool ThreadSurvey::is_needed(const Definitions& definitions) {
  return !definitions.origin && std::ranges::any_of(definitions.regions, is_threading, &Region::paradigm);
}

ThreadSurvey::ThreadSurvey(Team& team, const Definitions& definitions, const EventFeed& feed) {
  if (!is_needed(definitions)) return;
  std::map<std::uint32_t, std::vector<std::uint32_t>> by_rank;
  failure_.attempt([&] {
    for (const std::uint32_t index : locations_of(team, definitions))
      by_rank[definitions.locations[index].rank].push_back(index);
    for (const auto& [rank, locations] : by_rank) survey_process(rank, locations, feed);
  });
  share_lineups(team);
}

void ThreadSurvey::survey_process(std::uint32_t rank, std::span<const std::uint32_t> locations,
                                  const EventFeed& feed) {
  std::vector<Seating> seatings;
  std::vector<ThreadNotes> threads;
  threads.reserve(locations.size());
  for (const std::uint32_t location : locations) feed(location, threads.emplace_back(location, seatings));

  ProcessFacts facts;
  find_lineups(std::move(seatings), facts);
  std::vector<ByteWriter> orders = orders_of(threads);
  std::map<std::int64_t, ThreadNotes::InTeam> sums;
  Origin::Team contingent{"Thread contingent", kIsDefinedParadigm + OTF2_PARADIGM_PTHREAD};
  for (std::size_t index = 0; index < threads.size(); ++index) {
    LocationFacts& own = locations_[threads[index].location];
    own.orders = orders[index].take();
    for (const auto& [number, part] : threads[index].teams) {
      ThreadNotes::InTeam& sum = sums[number];
      if (part.created > 0) facts.teams[number].creators[sum.created] = part.index;
      if (part.begun > 0) own.first_tasks[number] = sum.begun;
      sum.created += part.created;
      sum.begun += part.begun;
    }
    if (threads[index].is_in_contingent) contingent.locations.push_back(threads[index].location);
  }
  facts.contingent = static_cast<std::uint32_t>(facts.lineups.size());
  if (!contingent.locations.empty()) facts.lineups.push_back(std::move(contingent));
  processes_[rank] = std::move(facts);
}

void ThreadSurvey::share_lineups(Team& team) {
  ByteWriter own;
  for (const auto& [rank, facts] : processes_) {
    for (const Origin::Team& lineup : facts.lineups) {
      own.text(lineup.name);
      own.number(lineup.paradigm);
      own.number(lineup.locations.size());
      for (const std::uint64_t location : lineup.locations) own.number(location);
    }
  }
  ByteWriter firsts;
  for (const Bytes& message : gather(team, own.bytes())) {
    firsts.number(lineups_.size());
    for (ByteReader in{message}; !in.at_end();) {
      Origin::Team& lineup = lineups_.emplace_back(Origin::Team{in.text(), in.number()});
      if (lineup.name.empty()) lineup.name = "Thread team " + std::to_string(lineups_.size() - 1);
      lineup.locations.resize(in.count());
      for (std::uint64_t& location : lineup.locations) location = in.number();
    }
  }
  const Bytes shared = broadcast(team, firsts.take());
  ByteReader in{shared};
  std::uint64_t next = 0;
  for (int rank = 0; rank <= team.rank(); ++rank) next = in.number();
  for (auto& [rank, facts] : processes_) {
    facts.first_lineup = static_cast<std::uint32_t>(next);
    next += facts.lineups.size();
  }
}

const ThreadSurvey::ProcessFacts* ThreadSurvey::process(std::uint32_t rank) const {
  failure_.rethrow();
  const auto found = processes_.find(rank);
  return found == processes_.end() ? nullptr : &found->second;
}

const ThreadSurvey::LocationFacts* ThreadSurvey::location(std::uint32_t index) const {
  const auto found = locations_.find(index);
  return found == locations_.end() ? nullptr : &found->second;
}

}  // namespace tracefold::otf2
