#include "analysis/waits/crew.hpp"

#include <algorithm>

namespace tracefold::waits {

Crew::Crew(Team& team, std::size_t ranks)
    : team_{team},
      allotment_{ranks, team.size()},
      first_{allotment_.first_of(team.rank())},
      end_{allotment_.first_of(team.rank() + 1)},
      outboxes_(std::size_t(team.size())) {}

bool Crew::swap_letters(const std::function<void(ByteReader&)>& read) {
  bool has_any = std::ranges::any_of(outboxes_, [](const ByteWriter& box) { return !box.bytes().empty(); });
  for (int other = 0; other < team_.size(); ++other) {
    if (other == team_.rank()) continue;
    ByteWriter& box = outboxes_[std::size_t(other)];
    box.number(has_any ? 1 : 0);
    team_.send(other, std::exchange(box, {}).bytes());
  }
  for (int other = 0; other < team_.size(); ++other) {
    if (other == team_.rank()) continue;
    const Bytes parcel = team_.receive(other);
    has_any |= parcel.back() != 0;
    for (ByteReader in{ByteSpan{parcel}.first(parcel.size() - 1)}; !in.at_end();) read(in);
  }
  return has_any;
}

Crew::Proposal Crew::least(const Proposal& own) {
  if (team_.size() == 1) return own;
  Proposal best = own;
  const auto written = [&best] {
    ByteWriter out;
    std::apply([&out](auto... numbers) { (out.signed_number(numbers), ...); }, best);
    return out.take();
  };
  const auto parsed = [](ByteSpan bytes) {
    ByteReader in{bytes};
    return Proposal{in.signed_number(), in.signed_number(), in.signed_number()};
  };
  reduce(
      team_, [&](ByteSpan theirs) { best = std::min(best, parsed(theirs)); }, written);
  return parsed(broadcast(team_, written()));
}

}  // namespace tracefold::waits
