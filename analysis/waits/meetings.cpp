#include "analysis/waits/meetings.hpp"

namespace tracefold::waits {

const std::vector<Verdict>& Meetings::add(const Arrival& arrival) {
  verdicts_.clear();
  const WideKey key{arrival.comm, arrival.number};
  const std::uint32_t place = open_.find_or_add(key, [this] { return guests_.take(); });
  std::vector<Arrival>& guests = guests_[place];
  guests.push_back(arrival);
  if (guests.size() < cast_.group_of(arrival.comm).size) return verdicts_;
  decide(guests, true);
  guests.clear();
  guests_.give_back(place);
  open_.erase(key);
  return verdicts_;
}

const std::vector<Verdict>& Meetings::hurry(const Plea& plea) {
  verdicts_.clear();
  if (const std::uint32_t* const place = open_.find({plea.comm, plea.number})) decide(guests_[*place], false);
  std::erase_if(verdicts_, [&](const Verdict& verdict) { return verdict.ticket.rank != plea.ticket.rank; });
  if (verdicts_.empty()) verdicts_.push_back({plea.ticket});
  return verdicts_;
}

void Meetings::decide(std::vector<Arrival>& guests, bool are_all_there) {
  const Shape shape = guests.front().shape;
  Bound all;
  Bound givers;
  Bound root;
  Verdict common{.first_leave = kAfterAll, .is_whole = true};
  for (const Arrival& guest : guests) {
    all.add(guest.entry);
    if (guest.gives) givers.add(guest.entry);
    if (guest.is_root) root.add(guest.entry);
    common.first_leave = std::min(common.first_leave, guest.leave);
    common.is_whole &= guest.shape == shape;
  }
  const bool overlap = all.time <= common.first_leave;
  // One who takes from the root needs nobody else.
  if (!are_all_there) common.is_whole &= shape == Shape::FromRoot && root.time != kBeforeAll;
  if (common.is_whole && shape == Shape::Scan) return decide_scan(guests, common);
  const bool is_rooted = shape == Shape::FromRoot || shape == Shape::ToRoot;
  common.joins_all = common.is_whole && !is_rooted && (overlap || shape != Shape::AllToAll);
  for (const Arrival& guest : guests) {
    Verdict& verdict = verdicts_.emplace_back(common);
    verdict.ticket = guest.ticket;
    if (!common.is_whole) continue;
    if (common.joins_all) {
      verdict.needed = all;
    } else if (shape == Shape::FromRoot) {
      if (guest.takes) verdict.needed = root;
    } else if (shape == Shape::ToRoot ? guest.is_root : guest.takes) {
      verdict.needed = givers;
    }
  }
}

void Meetings::decide_scan(std::vector<Arrival>& guests, Verdict verdict) {
  const RankList& members = cast_.definitions().communicators[guests.front().comm].members;
  std::ranges::sort(guests, {}, [&members](const Arrival& guest) {
    return std::pair{members.index_of(guest.ticket.rank).value_or(-1), guest.ticket.rank};
  });
  for (const Arrival& guest : guests) {
    if (guest.gives) verdict.needed.add(guest.entry);
    verdict.ticket = guest.ticket;
    verdicts_.push_back(verdict);
  }
}

}  // namespace tracefold::waits
