// Sends and receives whose other end does not come.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/hangs/findings.hpp"
#include "model/operations.hpp"

namespace tracefold::hang {
namespace {

void add_near_miss(Inquiry& inquiry, const Stop& stop, const Wait& receive, const Wait& send,
                   bool send_waits) {
  const bool in_tag = send.comm == receive.comm;
  const auto envelope = [&](const Wait& wait) {
    return in_tag ? "with " + tag_text(wait.tag)
                  : "on " + communicator_text(inquiry.scene.definitions(), wait.comm);
  };
  inquiry.add(
      in_tag ? "tag_mismatch" : "communicator_mismatch", RankList::range(stop.rank, 1),
      fmt::format("{} may differ: rank {} waits for a message {} from rank {}, {} {}",
                  in_tag ? "tags" : "communicators", stop.rank, envelope(receive), receive.peer,
                  send_waits ? "which sends it one" : "whose latest message went to it", envelope(send)));
}

/// A thread that keeps the rank from counting as stuck.
const Stop* busy_thread_of(const Inquiry& inquiry, Rank rank) {
  if (inquiry.graph.seems_stuck(rank)) return nullptr;
  const Stop* busy = nullptr;
  for (const Stop& stop : inquiry.scene.stops_of(rank)) {
    const bool waits_for_rank = stop.is_held && std::ranges::any_of(stop.waits, [](const Wait& wait) {
                                  return wait.is_message() || wait.kind == note::Kind::Collective;
                                });
    if (waits_for_rank && !stop.among_threads && !stop.polls) return nullptr;
    if (!waits_for_rank && (busy == nullptr || (!busy->call.empty() && stop.call.empty()))) busy = &stop;
  }
  return busy;
}

}  // namespace

void add_envelope_mismatch(Inquiry& inquiry, const Stop& stop) {
  for (const Wait& receive : stop.waits) {
    if (!stop.is_held || receive.kind != note::Kind::Receive || receive.looks_matched || receive.peer < 0)
      continue;
    const auto peer = static_cast<Rank>(receive.peer);
    if (!inquiry.graph.seems_stuck(peer)) continue;
    const auto is_near_miss = [&](const Wait& send) {
      return send.kind == note::Kind::Send && !send.looks_matched && send.peer == stop.rank &&
             (send.comm == receive.comm) != (receive.tag == op::kAnyTag || send.tag == receive.tag);
    };
    for (const Stop& sender : inquiry.scene.stops_of(peer)) {
      const auto waiting = std::ranges::find_if(sender.waits, is_near_miss);
      if (waiting != sender.waits.end()) return add_near_miss(inquiry, stop, receive, *waiting, true);
      // Among several receives, this one may have got its message long ago.
      if (std::ranges::count(stop.waits, note::Kind::Receive, &Wait::kind) == 1 && sender.latest_send &&
          is_near_miss(*sender.latest_send))
        return add_near_miss(inquiry, stop, receive, *sender.latest_send, false);
    }
  }
}

void add_awaited_ranks(Inquiry& inquiry, Fate fate, const std::string& kind) {
  struct Parties {
    std::vector<int> waiting;
    std::vector<int> awaited;
  };
  std::map<std::pair<bool, std::string>, Parties> found;
  std::map<Rank, std::string> places;
  for (const Stop& stop : inquiry.scene.stops()) {
    for (const Wait& wait : stop.waits) {
      if (!stop.is_held || !wait.is_message() || wait.looks_matched || wait.peer < 0) continue;
      const auto peer = static_cast<Rank>(wait.peer);
      if (inquiry.scene.fate(peer) != fate) continue;
      const auto [place, is_new] = places.try_emplace(peer);
      if (is_new && fate != Fate::Alive) {
        place->second = where(inquiry.scene, peer);
      } else if (const Stop* busy = is_new ? busy_thread_of(inquiry, peer) : nullptr) {
        place->second =
            where(inquiry.scene, *busy) +
            (inquiry.scene.stops_of(peer).size() == 1 ? "" : fmt::format(" on thread {}", busy->thread));
      }
      if (place->second.empty()) continue;
      Parties& parties = found[{stop.waits.size() > 1, place->second}];
      parties.waiting.push_back(static_cast<int>(stop.rank));
      parties.awaited.push_back(static_cast<int>(peer));
    }
  }
  for (const auto& [key, parties] : found) {
    const auto& [is_one_of_several, place] = key;
    const RankList waiting = list_of(parties.waiting);
    const RankList awaited = list_of(parties.awaited);
    inquiry.add(kind, waiting,
                fmt::format("{} for {}, which {} {}",
                            is_one_of_several ? subject(waiting, "may wait", "may wait")
                                              : subject(waiting, "waits", "wait"),
                            ranks_text(awaited), awaited.size() == 1 ? "is" : "are", place));
  }
}

void add_lone_wildcards(Inquiry& inquiry) {
  std::vector<int> ranks;
  for (Rank rank = 0; rank < inquiry.scene.ranks(); ++rank) {
    const WaitGraph::Step& step = inquiry.graph.step_of(rank);
    if (step.stop != nullptr && step.wait->is_message() && step.wait->peer == op::kAnyPeer &&
        inquiry.scene.is_through(step.target))
      ranks.push_back(static_cast<int>(rank));
  }
  if (ranks.empty()) return;
  const RankList waiting = list_of(std::move(ranks));
  inquiry.add(
      "no_sender", waiting,
      subject(waiting, "waits", "wait") +
          " for a message from any rank, but all others that could send it are in MPI_Finalize or have "
          "ended");
}

}  // namespace tracefold::hang
