#include "compression/expander.hpp"

#include "compression/fast_forward.hpp"
#include "compression/flow_counts.hpp"
#include "model/support/flat_map.hpp"

namespace tracefold {
namespace {

std::vector<DeltaSampler> samplers_for(const Walker& walker, const FoldedTrace& trace, std::uint32_t location,
                                       Nanoseconds duration, Expander::Times times, std::uint64_t seed) {
  const bool counts_visits = !trace.is_stretch && times != Expander::Times::Means;
  const FlowCounts counts = counts_visits ? flow_counts(trace, location) : FlowCounts{};
  std::vector<std::pair<const Histogram*, std::uint64_t>> uses;
  double total = 0;
  for (const Walker::Place& place : walker.places()) {
    for (const Walker::Exit& exit : walker.exits().subspan(place.first_exit, place.exit_count)) {
      const Histogram& histogram = exit.edge->timing.at(location);
      const auto edge =
          static_cast<std::size_t>(exit.edge - trace.nodes[place.node].steps[place.step].edges.data());
      uses.emplace_back(&histogram, counts_visits ? counts[place.node][place.step][edge] : histogram.count);
      total += histogram.mean() * static_cast<double>(uses.back().second);
    }
  }
  const double factor = trace.is_stretch || times != Expander::Times::Drawn || total == 0
                            ? 1
                            : static_cast<double>(duration) / total;
  constexpr double kCenturies = 4e18;
  if (total * factor > kCenturies) throw Error{"a histogram is malformed"};
  std::vector<DeltaSampler> samplers;
  samplers.reserve(uses.size());
  std::uint64_t shuffle = mix_hash(mix_hash(seed, 1), location);
  for (const auto& [histogram, visits] : uses) {
    shuffle = times == Expander::Times::Scattered ? mix_hash(shuffle, 1) : 0;
    samplers.emplace_back(*histogram, times == Expander::Times::Means ? 1 : visits, factor, shuffle);
  }
  return samplers;
}

}  // namespace

Expander::Expander(const FoldedTrace& trace, const Definitions& definitions, std::uint32_t location,
                   Times times, Nanoseconds begin, std::uint64_t seed)
    : trace_{trace}, walker_{trace, location}, time_{FineTime{begin} << kFractionBits} {
  for (const Walker::Place& place : walker_.places()) {
    const Step& step = trace.nodes[place.node].steps[place.step];
    fields_.push_back(is_operation(step.kind) ? std::make_unique<FieldCursor>(step, definitions, location)
                                              : nullptr);
  }
  if (times != Times::None)
    samplers_ = samplers_for(walker_, trace, location, definitions.locations[location].duration, times, seed);
}

[[gnu::flatten]] std::int64_t* Expander::take(std::span<Event> events, std::span<std::uint32_t> exits,
                                              std::int64_t* values) {
  walker_.take(exits);
  exit_ = exits.back();
  const Walker::Exit* const all_exits = walker_.exits().data();
  const std::uint32_t* index = exits.data();
  const Nanoseconds now = time();
  for (Event& event : events) {
    const Walker::Exit& exit = all_exits[*index++];
    event = {now, values, exit.region, exit.site, exit.kind};
    if (!is_operation(exit.kind)) continue;
    event.size = static_cast<std::uint8_t>(fields_[exit.target]->copy_next(requests_, values));
    values += event.size;
  }
  for (std::size_t each = 0; each < events.size() && !samplers_.empty(); ++each) {
    time_ += samplers_[exits[each]].next();
    events[each].time = time();
  }
  return values;
}

Expander::Repeats Expander::skip_empty_repeats() {
  const Walker::Repeats passed = walker_.skip_empty_repeats();
  if (passed.calls == 0 || samplers_.empty()) return {passed.calls};
  const auto spend = [&](std::uint32_t exit) {
    const Nanoseconds before = time();
    time_ += samplers_[exit].skip(passed.calls);
    return time() - before;
  };
  return {passed.calls, spend(passed.enter), spend(passed.leave)};
}

void Expander::skip_events(std::uint64_t count, Prefix& prefix) {
  skip(std::vector<double>(walker_.exits().size(), 1), static_cast<double>(count), prefix);
}

void Expander::skip_until(Nanoseconds time, Prefix& prefix) {
  std::vector<double> means;
  means.reserve(samplers_.size());
  for (const DeltaSampler& sampler : samplers_) means.push_back(sampler.mean());
  skip(means, time > this->time() ? static_cast<double>(time - this->time()) : -1, prefix);
}

void Expander::skip(std::span<const double> costs, double budget, Prefix& prefix) {
  const std::vector<std::uint64_t> taken = FastForward{walker_, costs}.run(budget);
  std::vector<std::uint64_t> arrivals(fields_.size());
  for (std::size_t exit = 0; exit < taken.size(); ++exit) {
    if (is_operation(walker_.exits()[exit].kind)) arrivals[walker_.exits()[exit].target] += taken[exit];
    if (!samplers_.empty()) time_ += samplers_[exit].skip(taken[exit]);
  }
  for (std::size_t place = 0; place < arrivals.size(); ++place) {
    if (arrivals[place] == 0) continue;
    fields_[place]->skip(
        arrivals[place], requests_, FieldCursor::Detail::Channels,
        [&prefix](const Event& operation, std::uint64_t times) { prefix.add(operation, times); });
  }
  prefix.open_calls.clear();
  for (const std::uint32_t caller : walker_.callers()) {
    const Walker::Place& place = walker_.places()[caller];
    const Step& call = trace_.nodes[place.node].steps[place.step];
    prefix.open_calls.push_back({trace_.nodes[call.callee].region, call.site});
  }
}

}  // namespace tracefold
