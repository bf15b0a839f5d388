#include "analysis/hangs/wait_graph.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "model/operations.hpp"
#include "model/support/text.hpp"

namespace tracefold::hang {
namespace {

/// Each costs a pass over the members, and it is the earliest that hold up the rest.
constexpr std::size_t kMeetingsPerCommunicator = 8;

/// `names` are in lower case, and stand for the non-blocking and large-count forms too.
bool is_among(std::string_view call, std::initializer_list<std::string_view> names) {
  if (call.ends_with("_c")) call.remove_suffix(2);
  const std::string name = lower_case(call.substr(call.find('_') + 1));
  return std::ranges::any_of(names, [&name](std::string_view plain) {
    return name == plain || (name.starts_with('i') && name.substr(1) == plain);
  });
}

}  // namespace

bool synchronizes(std::string_view call) {
  return is_among(call,
                  {"barrier", "allreduce", "allgather", "alltoall", "reduce_scatter_block", "comm_split",
                   "comm_split_type", "comm_dup", "win_create", "win_allocate", "file_open"});
}

WaitGraph::WaitGraph(const Scene& scene)
    : scene_{scene}, nodes_(scene.ranks()), doubts_(scene.ranks()), steps_(scene.ranks()) {
  find_meetings();
  for (Rank rank = 0; rank < scene.ranks(); ++rank) add_rank(rank);
  free_ = spread_freedom(false);
  maybe_free_ = spread_freedom(true);
  choose_steps();
}

void WaitGraph::find_meetings() {
  // Those without a number are told apart by their call.
  std::map<std::tuple<CommId, std::int64_t, std::string_view>, std::vector<Meeting::Guest>> found;
  for (const Stop& stop : scene_.stops()) {
    if (scene_.fate(stop.rank) == Fate::Gone || stop.silence != 0) continue;
    for (const Wait& wait : stop.waits) {
      if (wait.kind == note::Kind::Collective && wait.comm != kNone && wait.comm != kSelfComm)
        found[{wait.comm, wait.tag, wait.tag == 0 ? wait.collective : ""}].push_back({&stop, &wait});
    }
  }
  std::size_t on_communicator = 0;
  for (auto& [key, guests] : found) {
    if (std::ranges::none_of(guests, [](const Meeting::Guest& guest) { return guest.stop->is_held; }))
      continue;
    if (meetings_.empty() || meetings_.back().comm != std::get<0>(key)) on_communicator = 0;
    if (++on_communicator > kMeetingsPerCommunicator) continue;
    for (const Meeting::Guest& guest : guests) meeting_of_[guest.wait] = meetings_.size();
    meetings_.push_back({std::get<0>(key), static_cast<std::uint32_t>(std::get<1>(key)), std::move(guests)});
    call_roll(meetings_.back());
  }
}

void WaitGraph::call_roll(Meeting& meeting) const {
  for (const int member : scene_.members(meeting.comm)) {
    const auto rank = static_cast<Rank>(member);
    if (std::ranges::binary_search(meeting.guests, rank, {},
                                   [](const Meeting::Guest& guest) { return guest.stop->rank; }))
      continue;
    const Scene::Count count = scene_.count_of(rank, meeting.comm);
    // The difference holds even if the counts have wrapped. A rank may have died in the last one that it
    // started.
    const auto lead = static_cast<std::int32_t>(count.collectives - meeting.number);
    const bool has_started = meeting.number != 0 && count.collectives != 0 && lead >= 0;
    const bool is_silent =
        scene_.fate(rank) == Fate::Gone || std::ranges::any_of(scene_.stops_of(rank), &Stop::silence);
    const bool may_be_inside = std::ranges::any_of(scene_.stops_of(rank), [&meeting](const Stop& stop) {
      return stop.waits.empty() && stop.call == meeting.guests.front().wait->collective;
    });
    if (scene_.fate(rank) == Fate::Unknown || (may_be_inside && !is_silent)) {
      meeting.unknown.push_back(member);
    } else if (has_started && (lead > 0 || !is_silent)) {
      meeting.started.push_back(member);
    } else {
      meeting.missing.push_back(member);
      meeting.is_sure &= meeting.number != 0 && count.is_exact && !has_started;
    }
  }
  for (std::vector<int>* ranks : {&meeting.missing, &meeting.started, &meeting.unknown})
    std::ranges::sort(*ranks);
}

void WaitGraph::add_rank(Rank rank) {
  if (scene_.is_through(rank)) return;
  const std::span<const Stop> stops = scene_.stops_of(rank);
  // Below MPI_THREAD_MULTIPLE, no other thread can call MPI while one is inside.
  const auto alone = std::ranges::find_if(stops, [](const Stop& stop) {
    return stop.is_held && !stop.waits.empty() && !stop.polls && !stop.among_threads;
  });
  if (alone != stops.end()) return add_waits(*alone);
  nodes_[rank].is_free = stops.empty();
  for (const Stop& stop : stops) add_waits(stop);
}

void WaitGraph::add_waits(const Stop& stop) {
  const Rank rank = stop.rank;
  const bool is_open =
      !stop.is_held || stop.waits_for_more || std::ranges::all_of(stop.waits, &Wait::looks_matched);
  if (is_open) {
    nodes_[rank].is_free = true;
    return;
  }
  if (stop.polls) doubts_[rank] |= kPolls;
  if (stop.among_threads) doubts_[rank] |= kUnseenThreads;
  if (stop.has_other_requests) doubts_[rank] |= kSlowTransfer;
  for (const Wait& wait : stop.waits) {
    if (wait.looks_matched) {
      doubts_[rank] |= kSlowTransfer;
    } else if (const std::optional<NodeId> node = node_for(stop, wait)) {
      nodes_[rank].needs.push_back(*node);
      edges_.push_back({&stop, &wait, *node});
    } else {
      nodes_[rank].is_free = true;
    }
  }
}

/// Nothing, if it may end without any rank's help.
std::optional<WaitGraph::NodeId> WaitGraph::node_for(const Stop& stop, const Wait& wait) {
  if (wait.kind == note::Kind::Collective) return node_for_collective(stop, wait);
  if (!wait.is_message() || wait.peer == kUnknownPeer) return std::nullopt;
  if (wait.peer == op::kAnyPeer) return node_for_group(scene_.peers(wait.comm, stop.rank), false);
  return static_cast<NodeId>(wait.peer);
}

std::optional<WaitGraph::NodeId> WaitGraph::node_for_collective(const Stop& stop, const Wait& wait) {
  const auto found = meeting_of_.find(&wait);
  if (found == meeting_of_.end() || meetings_[found->second].missing.empty()) return std::nullopt;
  const Meeting& meeting = meetings_[found->second];
  if (!meeting.is_sure) doubts_[stop.rank] |= kLooseCollective;
  if (!scene_.definitions().communicators[wait.comm].is_inter()) {
    if (synchronizes(wait.collective) ||
        (wait.peer == stop.rank && is_among(wait.collective, {"reduce", "gather"})))
      return node_for_group(meeting.missing, true);
    if (std::ranges::binary_search(meeting.missing, wait.peer) &&
        is_among(wait.collective, {"bcast", "scatter"}))
      return static_cast<NodeId>(wait.peer);
  }
  if (!meeting.unknown.empty()) return std::nullopt;
  doubts_[stop.rank] |= kLooseCollective;
  return node_for_group(meeting.missing, false);
}

/// All who wait for one group share its node, so that the graph stays as small as the job.
WaitGraph::NodeId WaitGraph::node_for_group(std::span<const int> ranks, bool needs_all) {
  const auto [entry, is_new] =
      groups_.try_emplace({ranks.data(), needs_all}, static_cast<NodeId>(nodes_.size()));
  if (is_new) nodes_.push_back({{ranks.begin(), ranks.end()}, needs_all});
  return entry->second;
}

std::vector<bool> WaitGraph::spread_freedom(bool with_doubts) const {
  std::vector<std::vector<NodeId>> needed_by(nodes_.size());
  std::vector<std::size_t> lacking(nodes_.size());
  std::vector<bool> is_free(nodes_.size());
  std::vector<NodeId> pending;
  for (NodeId id = 0; id < nodes_.size(); ++id) {
    for (const NodeId need : nodes_[id].needs) needed_by[need].push_back(id);
    lacking[id] = nodes_[id].needs_all ? nodes_[id].needs.size() : 1;
    is_free[id] = nodes_[id].is_free || (with_doubts && id < doubts_.size() && doubts_[id] != 0);
    if (is_free[id]) pending.push_back(id);
  }
  while (!pending.empty()) {
    const NodeId freed = pending.back();
    pending.pop_back();
    for (const NodeId id : needed_by[freed]) {
      if (is_free[id] || --lacking[id] > 0) continue;
      is_free[id] = true;
      pending.push_back(id);
    }
  }
  return is_free;
}

int WaitGraph::merit_of(Rank target) const {
  return (scene_.is_through(target) ? 0 : 2) + (is_stuck(target) ? 1 : 0);
}

void WaitGraph::choose_steps() {
  // Two of each group are enough, as one of them is not the rank that waits.
  std::vector<std::vector<Rank>> best(nodes_.size() - scene_.ranks());
  for (std::size_t group = 0; group < best.size(); ++group) {
    std::ranges::copy_if(nodes_[scene_.ranks() + group].needs, std::back_inserter(best[group]),
                         [this](Rank rank) { return seems_stuck(rank); });
    std::ranges::stable_sort(best[group], std::greater{}, [this](Rank rank) { return merit_of(rank); });
    best[group].resize(std::min<std::size_t>(best[group].size(), 2));
  }
  // A send is the likeliest request of a wait to be complete already.
  const auto merit = [this](const Step& step) {
    return std::tuple{step.target != step.stop->rank, merit_of(step.target),
                      step.wait->kind != note::Kind::Send};
  };
  for (const Edge& edge : edges_) {
    if (!seems_stuck(edge.stop->rank)) continue;
    Step& chosen = steps_[edge.stop->rank];
    const bool is_group = edge.node >= scene_.ranks();
    for (const Rank target :
         is_group ? std::span<const Rank>{best[edge.node - scene_.ranks()]} : std::span{&edge.node, 1}) {
      const Step step{edge.stop, edge.wait, target};
      if (chosen.stop == nullptr || merit(step) > merit(chosen)) chosen = step;
    }
  }
}

std::vector<std::vector<WaitGraph::Step>> WaitGraph::cycles() const {
  std::vector<std::vector<Step>> found;
  std::vector<Rank> reached_from(scene_.ranks(), kNone);
  for (Rank start = 0; start < scene_.ranks(); ++start) {
    Rank at = start;
    for (; reached_from[at] == kNone && steps_[at].stop != nullptr; at = steps_[at].target)
      reached_from[at] = start;
    if (reached_from[at] != start) continue;
    std::vector<Step>& cycle = found.emplace_back(1, steps_[at]);
    while (cycle.back().target != at) cycle.push_back(steps_[cycle.back().target]);
    const auto lowest = std::ranges::min_element(cycle, {}, [](const Step& step) { return step.stop->rank; });
    std::rotate(cycle.begin(), lowest, cycle.end());
  }
  return found;
}

}  // namespace tracefold::hang
