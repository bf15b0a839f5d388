#include "compression/fast_forward.hpp"

#include <algorithm>

#include "compression/limits.hpp"

namespace tracefold {

FastForward::FastForward(Walker& walker, std::span<const double> costs)
    : walker_{walker},
      costs_{costs},
      now_{std::vector<std::uint64_t>(costs.size()), std::vector<std::uint64_t>(walker.places_.size())} {
  constexpr std::uint64_t kLongestLifetime = std::uint64_t{1} << 30U;
  // Remembering a moment takes time in proportion to the graph.
  for (std::uint64_t lifetime = 16 + costs.size() / 2; lifetime < kLongestLifetime; lifetime *= 8)
    moments_.push_back({.lifetime = lifetime});
}

std::uint64_t FastForward::repeats_since(Moment& moment, double budget) {
  const Progress& then = moment.progress;
  std::uint64_t repeats = walker_.events_left_ / (now_.events - then.events);
  if (const double cost = now_.cost - then.cost; cost * static_cast<double>(repeats) > budget - now_.cost)
    repeats = static_cast<std::uint64_t>(std::max(budget - now_.cost, 0.0) / cost);
  const auto ask = [&](std::size_t place) {
    const std::uint64_t period = now_.visits[place] - then.visits[place];
    if (period != 0) repeats = std::min(repeats, walker_.places_[place].branch.repeating(period) / period);
    moment.objector = place;
  };
  ask(moment.objector);
  for (std::size_t place = 0; repeats > 0 && place < now_.visits.size(); ++place) ask(place);
  return repeats;
}

void FastForward::jump(const Progress& since, std::uint64_t repeats) {
  for (std::size_t place = 0; place < now_.visits.size(); ++place) {
    const std::uint64_t visits = repeats * (now_.visits[place] - since.visits[place]);
    walker_.places_[place].branch.skip(visits);
    now_.visits[place] += visits;
  }
  now_.cost = 0;
  for (std::size_t exit = 0; exit < now_.taken.size(); ++exit) {
    now_.taken[exit] += repeats * (now_.taken[exit] - since.taken[exit]);
    now_.cost += static_cast<double>(now_.taken[exit]) * costs_[exit];
  }
  const std::uint64_t events = repeats * (now_.events - since.events);
  now_.events += events;
  walker_.events_left_ -= events;
}

std::vector<std::uint64_t> FastForward::run(double budget) {
  for (std::uint64_t walked = 0; walker_.events_left_ > 0 && now_.cost + costs_[walker_.peek()] <= budget;
       ++walked) {
    if (walked == limits::kEventsTriedOneByOne) limits::check_one_by_one(walker_.events_left_);
    ++now_.visits[walker_.current_];
    const std::uint32_t exit = walker_.next();
    ++now_.taken[exit];
    ++now_.events;
    now_.cost += costs_[exit];
    for (Moment& moment : moments_) {
      if (moment.place == walker_.current_ && moment.callers == walker_.callers_) {
        if (const std::uint64_t repeats = repeats_since(moment, budget); repeats > 0)
          jump(moment.progress, repeats);
      }
      if (walked < moment.expires) continue;
      moment.expires = walked + moment.lifetime;
      moment.place = walker_.current_;
      moment.callers = walker_.callers_;
      moment.progress = now_;
    }
  }
  return std::move(now_.taken);
}

}  // namespace tracefold
