#include "analysis/hangs/hang_report.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/hangs/findings.hpp"
#include "analysis/hangs/places.hpp"
#include "analysis/text/units.hpp"

namespace tracefold {
namespace hang {
namespace {

void add_aborts(Inquiry& inquiry) {
  Groups places;
  std::vector<int> ranks;
  for (const Stop& stop : inquiry.scene.stops()) {
    if (stop.call != "MPI_Abort") continue;
    places[place_of(inquiry.scene, stop)].push_back(ranks.emplace_back(static_cast<int>(stop.rank)));
  }
  if (!ranks.empty())
    inquiry.add("abort", list_of(ranks), "the program has ended the job: " + groups_text(places));
}

/// A launcher ends the others soon after one has crashed.
void add_first_to_end(Inquiry& inquiry, Fate fate) {
  const Scene::Ending& ending = inquiry.scene.first_ending();
  if (ending.ranks.empty() || !inquiry.report.findings.empty()) return;
  const auto first = static_cast<Rank>(ending.ranks.front());
  if (inquiry.scene.fate(first) != fate) return;
  const RankList ranks{ending.ranks};
  inquiry.add("first_to_end", ranks,
              fmt::format("{} ended first, about {} before the others were last seen. Rank {} was {}",
                          ranks_text(ranks), duration_text(to_seconds(ending.lead)), first,
                          place_of(inquiry.scene, inquiry.scene.stops_of(first).front())));
}

void add_summary(Inquiry& inquiry) {
  std::vector<int> held;
  std::vector<int> finalizing;
  Groups others;
  Nanoseconds shortest = UINT64_MAX;
  for (const Stop& stop : inquiry.scene.stops())
    shortest = stop.is_held ? std::min(shortest, stop.length) : shortest;
  for (Rank rank = 0; rank < inquiry.scene.ranks(); ++rank) {
    if (inquiry.scene.fate(rank) == Fate::Finalizing) {
      finalizing.push_back(static_cast<int>(rank));
    } else if (inquiry.scene.fate(rank) != Fate::Gone || !inquiry.scene.stops_of(rank).empty()) {
      others[where(inquiry.scene, rank)].push_back(static_cast<int>(rank));
    }
    if (std::ranges::any_of(inquiry.scene.stops_of(rank), &Stop::is_held))
      held.push_back(static_cast<int>(rank));
  }
  const std::string patience = duration_text(to_seconds(inquiry.scene.patience()));
  if (held.empty())
    return inquiry.add(
        "none", {}, "nothing shows a hang in MPI: no thread with a journal has waited there for " + patience);
  if (!finalizing.empty() && !others.empty()) {
    const RankList waiting{finalizing};
    return inquiry.add(
        "missing_from_finalize", waiting,
        subject(waiting, "waits", "wait") + " in MPI_Finalize for the others: " + groups_text(others));
  }
  const RankList waiting{held};
  inquiry.add("long_wait", waiting,
              subject(waiting, "has", "have") + " been in MPI for at least " +
                  duration_text(to_seconds(shortest)) + ", but nothing shows that this cannot end");
}

/// The most telling first.
void add_findings(Inquiry& inquiry) {
  add_aborts(inquiry);
  add_first_to_end(inquiry, Fate::Alive);
  for (const std::vector<WaitGraph::Step>& cycle : inquiry.graph.cycles()) add_cycle(inquiry, cycle);
  for (const Meeting& meeting : inquiry.graph.meetings()) add_mismatch(inquiry, meeting);
  for (const Stop& stop : inquiry.scene.stops()) add_envelope_mismatch(inquiry, stop);
  add_awaited_ranks(inquiry, Fate::Gone, "dead_peer");
  add_awaited_ranks(inquiry, Fate::Finalizing, "finalized_peer");
  add_lone_wildcards(inquiry);
  for (const Meeting& meeting : inquiry.graph.meetings()) add_absence(inquiry, meeting);
  for (const Meeting& meeting : inquiry.graph.meetings()) add_overtaking(inquiry, meeting);
  add_awaited_ranks(inquiry, Fate::Alive, "busy_peer");
  add_awaited_ranks(inquiry, Fate::Unknown, "unknown_peer");
  if (inquiry.report.findings.empty()) add_first_to_end(inquiry, Fate::Gone);
  if (inquiry.report.findings.empty()) add_summary(inquiry);
}

}  // namespace
}  // namespace hang

HangReport explain_whereabouts(const Whereabouts& whereabouts) {
  const hang::Scene scene{whereabouts};
  HangReport report{.ranks = scene.ranks(), .places = places_in(scene)};
  const hang::WaitGraph graph{scene};
  hang::Inquiry inquiry{scene, graph, report};
  hang::add_findings(inquiry);
  for (hang::Rank rank = 0; rank < scene.ranks(); ++rank) {
    if (!scene.stops_of(rank).empty()) continue;
    (scene.fate(rank) == hang::Fate::Gone ? report.ended : report.unknown).push_back(rank);
  }
  return report;
}

}  // namespace tracefold
