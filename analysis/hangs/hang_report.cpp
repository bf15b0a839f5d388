// Says in sentences what blocks the job.
#include "analysis/hangs/hang_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/hangs/places.hpp"
#include "analysis/hangs/wait_graph.hpp"
#include "analysis/text/units.hpp"
#include "model/operations.hpp"
#include "model/support/text.hpp"

namespace tracefold {
namespace {

using namespace hang;
using Step = WaitGraph::Step;
/// Ranks, by a text that holds for them.
using Groups = std::map<std::string, std::vector<int>>;

constexpr std::size_t kMostSteps = 4;
constexpr std::size_t kMostGroups = 3;

std::string sentence(std::string text) {
  text.front() = upper_case(text.substr(0, 1)).front();
  return text + '.';
}

/// "rank 3 is", or "ranks 0-2 are".
std::string subject(const RankList& ranks, std::string_view singular, std::string_view plural) {
  return ranks_text(ranks) + " " + std::string{ranks.size() == 1 ? singular : plural};
}

/// "rank 1 is in A; ranks 2,3 are in B", for the smallest groups, since those stand out.
std::string groups_text(const Groups& groups) {
  std::vector<std::pair<RankList, std::string_view>> sorted;
  for (const auto& [text, ranks] : groups) sorted.emplace_back(list_of(ranks), text);
  std::ranges::sort(sorted, {}, [](const auto& group) {
    return std::pair{group.first.size(), group.first.front()};
  });
  std::vector<std::string> parts;
  for (const auto& [ranks, text] : std::span{sorted}.first(std::min(kMostGroups, sorted.size())))
    parts.push_back(subject(ranks, "is ", "are ") + std::string{text});
  if (sorted.size() > kMostGroups) parts.emplace_back("the others are elsewhere");
  return joined(parts, "; ");
}

std::string tag_text(std::int64_t tag) { return tag == op::kAnyTag ? "any tag" : fmt::format("tag {}", tag); }

class Explainer {
 public:
  Explainer(const Scene& scene, HangReport& report) : scene_{scene}, graph_{scene}, report_{report} {}

  void explain() {
    add_aborts();
    add_first_to_end(Fate::Alive);
    for (const std::vector<Step>& cycle : graph_.cycles()) add_cycle(cycle);
    for (const Meeting& meeting : graph_.meetings()) add_mismatch(meeting);
    for (const Stop& stop : scene_.stops()) add_envelope_mismatch(stop);
    add_awaited_ranks(Fate::Gone, "dead_peer");
    add_awaited_ranks(Fate::Finalizing, "finalized_peer");
    add_lone_wildcards();
    for (const Meeting& meeting : graph_.meetings()) add_absence(meeting);
    for (const Meeting& meeting : graph_.meetings()) add_overtaking(meeting);
    add_awaited_ranks(Fate::Alive, "busy_peer");
    add_awaited_ranks(Fate::Unknown, "unknown_peer");
    if (report_.findings.empty()) add_first_to_end(Fate::Gone);
    if (report_.findings.empty()) add_summary();
  }

 private:
  void add(std::string kind, RankList ranks, std::string text) {
    report_.findings.push_back({std::move(kind), std::move(ranks), sentence(std::move(text))});
  }

  [[nodiscard]] std::string name_of(CommId comm) const {
    return communicator_text(scene_.definitions(), comm);
  }

  [[nodiscard]] std::string who(const Stop& stop) const {
    if (scene_.stops_of(stop.rank).size() == 1) return fmt::format("rank {}", stop.rank);
    return fmt::format("thread {} of rank {}", stop.thread, stop.rank);
  }

  /// "in MPI_Recv at app.c:12"
  [[nodiscard]] std::string where(const Stop& stop) const {
    if (scene_.fate(stop.rank) == Fate::Gone) return "dead, last seen " + place_of(stop);
    return stop.silence == 0 ? place_of(stop) : "giving no sign of life, last seen " + place_of(stop);
  }

  [[nodiscard]] std::string place_of(const Stop& stop) const {
    if (stop.stack.empty()) return stop.polls ? fmt::format("polling with {}", stop.call) : "outside MPI";
    const Region& region = scene_.definitions().regions.at(stop.stack.back().region);
    const std::string function = region.role == RegionRole::Program ? "" : " in " + region.name;
    if (stop.polls) return fmt::format("polling with {}{}", stop.call, function);
    if (stop.call.empty()) return function.empty() ? "outside MPI" : "outside MPI," + function;
    const std::string site = site_text(scene_.definitions(), stop.stack.back().site);
    return "in " + region.name + (site.empty() ? "" : " at " + site);
  }

  /// That of its first thread in MPI, if it has one.
  [[nodiscard]] std::string where(Rank rank) const {
    const std::span<const Stop> stops = scene_.stops_of(rank);
    if (scene_.fate(rank) == Fate::Unknown) return "without a journal here";
    if (stops.empty()) return scene_.fate(rank) == Fate::Gone ? "no longer running" : "outside MPI";
    const auto in_mpi = std::ranges::find_if(stops, [](const Stop& stop) { return !stop.call.empty(); });
    return where(in_mpi == stops.end() ? stops.front() : *in_mpi);
  }

  void add_aborts() {
    Groups places;
    std::vector<int> ranks;
    for (const Stop& stop : scene_.stops()) {
      if (stop.call != "MPI_Abort") continue;
      places[place_of(stop)].push_back(ranks.emplace_back(static_cast<int>(stop.rank)));
    }
    if (!ranks.empty()) add("abort", list_of(ranks), "the program has ended the job: " + groups_text(places));
  }

  /// A launcher ends the others soon after one has crashed.
  void add_first_to_end(Fate fate) {
    const Scene::Ending& ending = scene_.first_ending();
    if (ending.ranks.empty() || !report_.findings.empty()) return;
    const auto first = static_cast<Rank>(ending.ranks.front());
    if (scene_.fate(first) != fate) return;
    const RankList ranks{ending.ranks};
    add("first_to_end", ranks,
        fmt::format("{} ended first, about {} before the others were last seen. Rank {} was {}",
                    ranks_text(ranks), duration_text(to_seconds(ending.lead)), first,
                    place_of(scene_.stops_of(first).front())));
  }

  [[nodiscard]] std::string step_text(const Step& step) const {
    const Wait& wait = *step.wait;
    std::string need = fmt::format("rank {}", step.target);
    if (wait.kind == note::Kind::Collective) {
      need +=
          wait.collective == step.stop->call ? " to join it" : fmt::format(" to join {}", wait.collective);
    } else if (wait.peer == op::kAnyPeer) {
      need = fmt::format("any rank, such as {}, to send {}", need, tag_text(wait.tag));
    } else {
      need += (wait.kind == note::Kind::Send ? " to receive " : " to send ") + tag_text(wait.tag);
    }
    return fmt::format("{}, {}, waits for {}{}", who(*step.stop), where(*step.stop), need,
                       step.stop->waits.size() > 1 ? ", among other things" : "");
  }

  static std::string doubts_text(unsigned doubts) {
    std::vector<std::string> ways;
    if ((doubts & kPolls) != 0) ways.emplace_back("the polling stops by itself");
    if ((doubts & kUnseenThreads) != 0) ways.emplace_back("a thread that has not been seen yet calls MPI");
    if ((doubts & kSlowTransfer) != 0) ways.emplace_back("a message is still on its way");
    if ((doubts & kLooseCollective) != 0)
      ways.emplace_back("the collective can end without the ranks that are not in it");
    return ways.empty() ? "another rank that they wait for goes on" : joined(ways, ", or ");
  }

  void add_cycle(const std::vector<Step>& steps) {
    HangReport::Cycle cycle{.is_deadlock = true};
    std::vector<int> members;
    std::vector<std::string> parts;
    unsigned doubts = 0;
    Nanoseconds length = UINT64_MAX;
    for (const Step& step : steps) {
      const Stop& stop = *step.stop;
      cycle.steps.push_back({stop.rank, stop.thread, std::string{stop.call}});
      cycle.is_deadlock &= graph_.is_stuck(stop.rank);
      members.push_back(static_cast<int>(stop.rank));
      doubts |= graph_.doubts_about(stop.rank);
      length = std::min(length, stop.length);
      if (parts.size() + 1 < kMostSteps || &step == &steps.back()) {
        parts.push_back(sentence(step_text(step)));
      } else if (parts.size() + 1 == kMostSteps) {
        const std::size_t left_out = steps.size() - kMostSteps;
        parts.push_back(sentence(
            left_out == 1 ? step_text(step) : "so it goes on for " + count_text(left_out) + " more ranks"));
      }
    }
    const RankList ranks = list_of(std::move(members));
    std::string text = fmt::format("{}: {} for {}. {}", cycle.is_deadlock ? "deadlock" : "wait cycle",
                                   subject(ranks, "has waited for itself", "have waited for each other"),
                                   duration_text(to_seconds(length)), joined(parts, " "));
    text.pop_back();
    if (!cycle.is_deadlock) text += ". They wait for ever, unless " + doubts_text(doubts);
    add(cycle.is_deadlock ? "deadlock" : "wait_cycle", ranks, text);
    report_.wait_cycles.push_back(std::move(cycle));
  }

  static RankList guests_of(const Meeting& meeting) {
    std::vector<int> ranks;
    ranks.reserve(meeting.guests.size());
    for (const Meeting::Guest& guest : meeting.guests) ranks.push_back(static_cast<int>(guest.stop->rank));
    return list_of(std::move(ranks));
  }

  void add_mismatch(const Meeting& meeting) {
    if (meeting.number == 0) return;
    const bool has_one_root = !scene_.definitions().communicators[meeting.comm].is_inter();
    const Wait& first = *meeting.guests.front().wait;
    if (std::ranges::all_of(meeting.guests, [&](const Meeting::Guest& guest) {
          return guest.wait->collective == first.collective &&
                 (!has_one_root || guest.wait->peer == first.peer);
        }))
      return;
    Groups calls;
    for (const auto& [stop, wait] : meeting.guests) {
      std::string text =
          wait->collective == stop->call ? where(*stop) : fmt::format("waiting for {}", wait->collective);
      if (wait->peer >= 0) text += fmt::format(" with root {}", wait->peer);
      calls[text].push_back(static_cast<int>(stop->rank));
    }
    add("mismatched_collectives", guests_of(meeting),
        fmt::format("the ranks disagree on collective {} of {}: {}", count_text(meeting.number),
                    name_of(meeting.comm), groups_text(calls)));
  }

  /// A receive whose sender stands still, after sending to it with another tag or communicator.
  void add_envelope_mismatch(const Stop& stop) {
    for (const Wait& receive : stop.waits) {
      if (!stop.is_held || receive.kind != note::Kind::Receive || receive.looks_matched || receive.peer < 0)
        continue;
      const auto peer = static_cast<Rank>(receive.peer);
      if (!graph_.seems_stuck(peer)) continue;
      const auto is_near_miss = [&](const Wait& send) {
        return send.kind == note::Kind::Send && !send.looks_matched && send.peer == stop.rank &&
               (send.comm == receive.comm) != (receive.tag == op::kAnyTag || send.tag == receive.tag);
      };
      for (const Stop& sender : scene_.stops_of(peer)) {
        const auto waiting = std::ranges::find_if(sender.waits, is_near_miss);
        if (waiting != sender.waits.end()) return add_near_miss(stop, receive, *waiting, true);
        // Among several receives, this one may have got its message long ago.
        if (std::ranges::count(stop.waits, note::Kind::Receive, &Wait::kind) == 1 && sender.latest_send &&
            is_near_miss(*sender.latest_send))
          return add_near_miss(stop, receive, *sender.latest_send, false);
      }
    }
  }

  void add_near_miss(const Stop& stop, const Wait& receive, const Wait& send, bool send_waits) {
    const bool in_tag = send.comm == receive.comm;
    const auto envelope = [&](const Wait& wait) {
      return in_tag ? "with " + tag_text(wait.tag) : "on " + name_of(wait.comm);
    };
    add(in_tag ? "tag_mismatch" : "communicator_mismatch", RankList::range(stop.rank, 1),
        fmt::format("{} may differ: rank {} waits for a message {} from rank {}, {} {}",
                    in_tag ? "tags" : "communicators", stop.rank, envelope(receive), receive.peer,
                    send_waits ? "which sends it one" : "whose latest message went to it", envelope(send)));
  }

  /// A thread that keeps the rank from counting as stuck.
  [[nodiscard]] const Stop* busy_thread_of(Rank rank) const {
    if (graph_.seems_stuck(rank)) return nullptr;
    const Stop* busy = nullptr;
    for (const Stop& stop : scene_.stops_of(rank)) {
      const bool waits_for_rank = stop.is_held && std::ranges::any_of(stop.waits, [](const Wait& wait) {
                                    return wait.is_message() || wait.kind == note::Kind::Collective;
                                  });
      if (waits_for_rank && !stop.among_threads && !stop.polls) return nullptr;
      if (!waits_for_rank && (busy == nullptr || (!busy->call.empty() && stop.call.empty()))) busy = &stop;
    }
    return busy;
  }

  void add_awaited_ranks(Fate fate, const std::string& kind) {
    struct Parties {
      std::vector<int> waiting;
      std::vector<int> awaited;
    };
    std::map<std::pair<bool, std::string>, Parties> found;
    std::map<Rank, std::string> places;
    for (const Stop& stop : scene_.stops()) {
      for (const Wait& wait : stop.waits) {
        if (!stop.is_held || !wait.is_message() || wait.looks_matched || wait.peer < 0) continue;
        const auto peer = static_cast<Rank>(wait.peer);
        if (scene_.fate(peer) != fate) continue;
        const auto [place, is_new] = places.try_emplace(peer);
        if (is_new && fate != Fate::Alive) {
          place->second = where(peer);
        } else if (const Stop* busy = is_new ? busy_thread_of(peer) : nullptr) {
          place->second =
              where(*busy) +
              (scene_.stops_of(peer).size() == 1 ? "" : fmt::format(" on thread {}", busy->thread));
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
      add(kind, waiting,
          fmt::format("{} for {}, which {} {}",
                      is_one_of_several ? subject(waiting, "may wait", "may wait")
                                        : subject(waiting, "waits", "wait"),
                      ranks_text(awaited), awaited.size() == 1 ? "is" : "are", place));
    }
  }

  void add_lone_wildcards() {
    std::vector<int> ranks;
    for (Rank rank = 0; rank < scene_.ranks(); ++rank) {
      const Step& step = graph_.step_of(rank);
      if (step.stop != nullptr && step.wait->is_message() && step.wait->peer == op::kAnyPeer &&
          scene_.is_through(step.target))
        ranks.push_back(static_cast<int>(rank));
    }
    if (ranks.empty()) return;
    const RankList waiting = list_of(std::move(ranks));
    add("no_sender", waiting,
        subject(waiting, "waits", "wait") +
            " for a message from any rank, but all others that could send it are in MPI_Finalize or have "
            "ended");
  }

  void add_absence(const Meeting& meeting) {
    if (meeting.missing.empty() && meeting.unknown.empty()) return;
    Groups places;
    for (const std::vector<int>* ranks : {&meeting.missing, &meeting.unknown}) {
      for (const int rank : *ranks) places[where(static_cast<Rank>(rank))].push_back(rank);
    }
    const HangReport::Absence absence{std::string{meeting.guests.front().wait->collective},
                                      name_of(meeting.comm), guests_of(meeting), RankList{meeting.missing}};
    const std::string waiters = fmt::format("{} in {} on {}", subject(absence.waiting, "waits", "wait"),
                                            absence.call, absence.communicator);
    if (meeting.missing.empty())
      return add("unknown_peer", absence.waiting, waiters + "; " + groups_text(places));
    add("missing_from_collective", absence.waiting,
        fmt::format("{}, which {}: {}", waiters,
                    meeting.is_sure ? subject(absence.missing, "has not reached", "have not reached")
                                    : subject(absence.missing, "is not in", "are not in"),
                    groups_text(places)));
    report_.missing_from_collectives.push_back(absence);
  }

  /// Nobody is missing from a call that holds all members until the last has come, and yet some are past it.
  void add_overtaking(const Meeting& meeting) {
    const auto& [stop, wait] = meeting.guests.front();
    if (!meeting.missing.empty() || !meeting.unknown.empty() || meeting.started.empty() ||
        wait->collective != stop->call || !synchronizes(stop->call))
      return;
    const RankList waiting = guests_of(meeting);
    add("passed_collective", waiting,
        fmt::format("{} in {}, collective {} of {}. {} gone past that number, perhaps in another call",
                    subject(waiting, "waits", "wait"), stop->call, count_text(meeting.number),
                    name_of(meeting.comm), "But " + subject(RankList{meeting.started}, "has", "have")));
  }

  void add_summary() {
    std::vector<int> held;
    std::vector<int> finalizing;
    Groups others;
    Nanoseconds shortest = UINT64_MAX;
    for (const Stop& stop : scene_.stops())
      shortest = stop.is_held ? std::min(shortest, stop.length) : shortest;
    for (Rank rank = 0; rank < scene_.ranks(); ++rank) {
      if (scene_.fate(rank) == Fate::Finalizing) {
        finalizing.push_back(static_cast<int>(rank));
      } else if (scene_.fate(rank) != Fate::Gone || !scene_.stops_of(rank).empty()) {
        others[where(rank)].push_back(static_cast<int>(rank));
      }
      if (std::ranges::any_of(scene_.stops_of(rank), &Stop::is_held)) held.push_back(static_cast<int>(rank));
    }
    const std::string patience = duration_text(to_seconds(scene_.patience()));
    if (held.empty())
      return add("none", {},
                 "nothing shows a hang in MPI: no thread with a journal has waited there for " + patience);
    if (!finalizing.empty() && !others.empty()) {
      const RankList waiting{finalizing};
      return add(
          "missing_from_finalize", waiting,
          subject(waiting, "waits", "wait") + " in MPI_Finalize for the others: " + groups_text(others));
    }
    const RankList waiting{held};
    add("long_wait", waiting,
        subject(waiting, "has", "have") + " been in MPI for at least " + duration_text(to_seconds(shortest)) +
            ", but nothing shows that this cannot end");
  }

  const Scene& scene_;
  WaitGraph graph_;
  HangReport& report_;
};

}  // namespace

HangReport explain_whereabouts(const Whereabouts& whereabouts) {
  const Scene scene{whereabouts};
  HangReport report{.ranks = scene.ranks(), .places = places_in(scene)};
  Explainer{scene, report}.explain();
  for (Rank rank = 0; rank < scene.ranks(); ++rank) {
    if (!scene.stops_of(rank).empty()) continue;
    (scene.fate(rank) == Fate::Gone ? report.ended : report.unknown).push_back(rank);
  }
  return report;
}

}  // namespace tracefold
