// Collectives that cannot end.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/hangs/findings.hpp"
#include "analysis/text/units.hpp"

namespace tracefold::hang {
namespace {

RankList guests_of(const Meeting& meeting) {
  std::vector<int> ranks;
  ranks.reserve(meeting.guests.size());
  for (const Meeting::Guest& guest : meeting.guests) ranks.push_back(static_cast<int>(guest.stop->rank));
  return list_of(std::move(ranks));
}

}  // namespace

void add_mismatch(Inquiry& inquiry, const Meeting& meeting) {
  if (meeting.number == 0) return;
  const bool has_one_root = !inquiry.scene.definitions().communicators[meeting.comm].is_inter();
  const Wait& first = *meeting.guests.front().wait;
  if (std::ranges::all_of(meeting.guests, [&](const Meeting::Guest& guest) {
        return guest.wait->collective == first.collective &&
               (!has_one_root || guest.wait->peer == first.peer);
      }))
    return;
  Groups calls;
  for (const auto& [stop, wait] : meeting.guests) {
    std::string text = wait->collective == stop->call ? where(inquiry.scene, *stop)
                                                      : fmt::format("waiting for {}", wait->collective);
    if (wait->peer >= 0) text += fmt::format(" with root {}", wait->peer);
    calls[text].push_back(static_cast<int>(stop->rank));
  }
  inquiry.add("mismatched_collectives", guests_of(meeting),
              fmt::format("the ranks disagree on collective {} of {}: {}", count_text(meeting.number),
                          communicator_text(inquiry.scene.definitions(), meeting.comm), groups_text(calls)));
}

void add_absence(Inquiry& inquiry, const Meeting& meeting) {
  if (meeting.missing.empty() && meeting.unknown.empty()) return;
  Groups places;
  for (const std::vector<int>* ranks : {&meeting.missing, &meeting.unknown}) {
    for (const int rank : *ranks) places[where(inquiry.scene, static_cast<Rank>(rank))].push_back(rank);
  }
  const HangReport::Absence absence{std::string{meeting.guests.front().wait->collective},
                                    communicator_text(inquiry.scene.definitions(), meeting.comm),
                                    guests_of(meeting), RankList{meeting.missing}};
  const std::string waiters = fmt::format("{} in {} on {}", subject(absence.waiting, "waits", "wait"),
                                          absence.call, absence.communicator);
  if (meeting.missing.empty())
    return inquiry.add("unknown_peer", absence.waiting, waiters + "; " + groups_text(places));
  inquiry.add("missing_from_collective", absence.waiting,
              fmt::format("{}, which {}: {}", waiters,
                          meeting.is_sure ? subject(absence.missing, "has not reached", "have not reached")
                                          : subject(absence.missing, "is not in", "are not in"),
                          groups_text(places)));
  inquiry.report.missing_from_collectives.push_back(absence);
}

void add_overtaking(Inquiry& inquiry, const Meeting& meeting) {
  const auto& [stop, wait] = meeting.guests.front();
  if (!meeting.missing.empty() || !meeting.unknown.empty() || meeting.started.empty() ||
      wait->collective != stop->call || !synchronizes(stop->call))
    return;
  const RankList waiting = guests_of(meeting);
  inquiry.add("passed_collective", waiting,
              fmt::format("{} in {}, collective {} of {}. {} gone past that number, perhaps in another call",
                          subject(waiting, "waits", "wait"), stop->call, count_text(meeting.number),
                          communicator_text(inquiry.scene.definitions(), meeting.comm),
                          "But " + subject(RankList{meeting.started}, "has", "have")));
}

}  // namespace tracefold::hang
