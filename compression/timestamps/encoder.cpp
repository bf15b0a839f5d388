#include "compression/timestamps/encoder.hpp"

#include <cmath>

#include "compression/timestamps/period.hpp"
#include "compression/timestamps/sample.hpp"

namespace tracefold {

using namespace timestamps;

namespace {

// Both limits are a little below a power of two, so that a few more events do not double the vectors.
constexpr std::size_t kMostValues = (std::size_t{1} << 19U) - 20'000;
constexpr std::size_t kMostContexts = kMostSeries / 2 - 1000;
constexpr std::size_t kLatticeSample = 256;

/// Rounds lengths to whole steps of a clock. Any count is lossless; the nearest is the cheapest.
class StepCounter {
 public:
  explicit StepCounter(std::uint64_t clock_step)
      : steps_per_nanosecond_{clock_step == 0 ? 0
                                              : std::ldexp(1 / static_cast<double>(clock_step), kStepBits)} {}

  std::uint64_t operator()(Nanoseconds length) const {
    if (steps_per_nanosecond_ == 0) return length;
    const auto nanoseconds = static_cast<double>(static_cast<std::int64_t>(length % (Nanoseconds{1} << 61U)));
    return static_cast<std::uint64_t>(static_cast<std::int64_t>(2 * nanoseconds * steps_per_nanosecond_) +
                                      1) /
           2;
  }

 private:
  double steps_per_nanosecond_;
};

}  // namespace

TimestampEncoder::TimestampEncoder(Nanoseconds bound, Nanoseconds begin, std::size_t counters)
    : bound_{std::min(bound, kLargestBound)},
      counter_count_{counters},
      true_time_{begin},
      last_time_{begin},
      headroom_{bound_} {
  if (counters > kMaxValues) throw Error{"a location has too many counters"};
}

bool TimestampEncoder::is_full() const {
  return deltas_.size() + pauses_.size() + counter_changes_.size() >= kMostValues ||
         std::max(series_count_, contexts_.size()) >= kMostContexts;
}

inline TimestampEncoder::Context& TimestampEncoder::context_for(std::uint32_t number, EventKind kind) {
  if (number >= index_of_context_.size()) index_of_context_.resize(std::size_t{number} + 1, kNone);
  std::uint32_t& index = index_of_context_[number];
  if (index == kNone) {
    index = static_cast<std::uint32_t>(contexts_.size());
    contexts_.push_back({.number = number, .kind = kind});
  }
  context_of_event_.push_back(index);
  return contexts_[index];
}

void TimestampEncoder::start_moving(Context& context, std::uint32_t bit) {
  if ((context.plan.moving & bit) != 0) return;
  context.plan.moving |= bit;
  ++series_count_;
}

void TimestampEncoder::add(std::uint32_t context_number, const Event& event) {
  Context& context = context_for(context_number, event.kind);
  ++context.events;
  Nanoseconds delta = std::max(event.time, true_time_) - true_time_;
  true_time_ += delta;
  if (event.pause != 0) [[unlikely]] {
    Nanoseconds pause = std::min<Nanoseconds>(event.pause, delta);
    // Rounding down leaves the rest of the delta free to take any error.
    if (bound_ != 0) pause -= pause % (2 * bound_);
    if (pause != 0) {
      pauses_.push_back({static_cast<std::uint32_t>(deltas_.size()), static_cast<std::uint32_t>(pause),
                         event.pause_is_last});
    }
    delta -= pause;
  }
  deltas_.push_back(delta);
  if (delta != 0) start_moving(context, kTimeBit);

  for (std::size_t i = 0; i < counter_count_ && !is_operation(context.kind); ++i) {
    const std::int64_t value = i < event.size ? event.data[i] : counters_[i];
    const std::int64_t change = wrapping_sub(value, std::exchange(counters_[i], value));
    counter_changes_.push_back(change);
    if (change != 0) start_moving(context, counter_bit(i));
    if (change < 0) context.plan.falling |= counter_bit(i);
  }
}

/// Finds each context's period, and under a bound a lattice for each turn in it.
void TimestampEncoder::plan_contexts(std::uint64_t clock_step) {
  std::vector<std::uint32_t> ends;
  ends.reserve(contexts_.size());
  std::uint32_t total = 0;
  for (const Context& context : contexts_) ends.push_back(std::exchange(total, total + context.events));
  std::vector<std::uint32_t> by_context(deltas_.size());
  for (std::uint32_t event = 0; event < deltas_.size(); ++event)
    by_context[ends[context_of_event_[event]]++] = event;

  // Differences that are finer than what is kept make no period.
  const StepCounter units_in{bound_ == 0 ? clock_step
                                         : std::min<Nanoseconds>(bound_, UINT32_MAX) << kStepBits};
  std::vector<std::uint64_t> sample;
  for (std::size_t index = 0; index < contexts_.size(); ++index) {
    Context& context = contexts_[index];
    if ((context.plan.moving & kTimeBit) == 0) continue;
    const std::span<const std::uint32_t> events =
        std::span{by_context}.first(ends[index]).last(context.events);

    sample.clear();
    const std::size_t sampled = std::min(events.size(), kPeriodSample);
    for (const std::uint32_t event : events.subspan((events.size() - sampled) / 2, sampled)) {
      sample.push_back(units_in(deltas_[event]));
    }
    const auto width = static_cast<std::size_t>(std::popcount(context.plan.moving));
    const std::size_t affordable = 1 + (kMostSeries - std::min(series_count_, kMostSeries)) / width;
    const std::uint32_t period =
        find_period(sample, events.size(), std::min<std::size_t>(affordable, 1U << kPeriodBits));
    context.plan.period = period;
    series_count_ += (period - 1) * width;

    context.first_turn = static_cast<std::uint32_t>(fits_.size());
    for (std::size_t turn = 0; turn < period && bound_ != 0; ++turn) {
      const std::size_t count = (events.size() - turn + period - 1) / period;
      sample.clear();
      for_spread_sample(count, kLatticeSample,
                        [&](std::size_t i) { sample.push_back(deltas_[events[turn + i * period]]); });
      fits_.emplace_back(sample, count, bound_);
    }
  }
}

void TimestampEncoder::fit_to_bound() {
  std::vector<std::uint32_t> turns(contexts_.size());
  std::vector<std::uint32_t> fit_of_event;
  fit_of_event.reserve(deltas_.size());
  for (const std::uint32_t index : context_of_event_) {
    std::uint32_t& turn = turns[index];
    fit_of_event.push_back(contexts_[index].first_turn + turn);
    turn = turn + 1 == contexts_[index].plan.period ? 0 : turn + 1;
  }
  headroom_ = fit_to_lattices(deltas_, fit_of_event, fits_, bound_, headroom_);

  // Many short deltas have become 0.
  for (Context& context : contexts_) context.plan.moving &= ~kTimeBit;
  for (std::size_t event = 0; event < deltas_.size(); ++event) {
    contexts_[context_of_event_[event]].plan.moving |= deltas_[event] != 0 ? kTimeBit : 0;
  }
}

[[gnu::flatten]] Bytes TimestampEncoder::write(std::uint64_t clock_step) {
  const StepCounter steps_in{clock_step};
  BlockCoder<EntropyWriter> block{{}, bound_, counter_count_, clock_step};
  block.reserve_series(series_count_);
  std::vector<ContextState> states(contexts_.size());
  auto pause = pauses_.begin();
  auto change = counter_changes_.begin();
  block.code_pause_distance(pause == pauses_.end() ? 0 : pause->event + 1);

  for (std::uint32_t event = 0; event < deltas_.size(); ++event) {
    Context& context = contexts_[context_of_event_[event]];
    ContextState& state = states[context_of_event_[event]];
    if (!state.is_planned) state = block.code_plan(context.kind, context.plan);
    if (pause != pauses_.end() && pause->event == event) {
      const std::uint64_t units = bound_ == 0 ? steps_in(pause->length) : pause->length / (2 * bound_);
      block.code_pause({{units, pause->length}, pause->is_last});
      ++pause;
      block.code_pause_distance(pause == pauses_.end() ? 0 : pause->event - event);
    }
    // A context's first events start its series, one for each turn.
    const bool needs_lattice =
        bound_ != 0 && (state.moving & kTimeBit) != 0 && context.written < context.plan.period;
    const LatticeCode lattice =
        needs_lattice ? fits_[context.first_turn + context.written++].code() : LatticeCode{};
    block.code_delta(state, {steps_in(deltas_[event]), deltas_[event]}, lattice);
    for (std::size_t i = 0; i < counter_count_ && !is_operation(context.kind); ++i) {
      block.code_counter_change(state, i, *change++);
    }
  }
  return block.finish();
}

void TimestampEncoder::clear() {
  for (const Context& context : contexts_) index_of_context_[context.number] = kNone;
  contexts_.clear();
  series_count_ = 0;
  fits_.clear();
  counters_ = {};
  context_of_event_.clear();
  deltas_.clear();
  counter_changes_.clear();
  pauses_.clear();
}

Bytes TimestampEncoder::take_block() {
  const std::uint64_t clock_step = bound_ == 0 ? find_clock_step(deltas_) : 0;
  plan_contexts(clock_step);
  if (bound_ != 0) fit_to_bound();
  Bytes block = write(clock_step);
  last_time_ = true_time_ + bound_ - headroom_;
  clear();
  return block;
}

}  // namespace tracefold
