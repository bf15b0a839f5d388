#include "compression/timestamps/encoder.hpp"

#include <cmath>

#include "compression/timestamps/period.hpp"
#include "compression/timestamps/sample.hpp"

namespace tracefold {

using namespace timestamps;

namespace {

constexpr std::size_t kMostValues = (std::size_t{1} << 19U) - 20'000;
constexpr std::size_t kSpareEvents = 1000;
constexpr std::size_t kMostContexts = kMostSeries / 2 - kSpareEvents;
/// Periods take the series no further than this, which is 2 MiB of them.
constexpr std::size_t kMostSeriesWithPeriods = kMostSeries / 4;
/// Beyond a few, each context takes the memory of so many values.
constexpr std::size_t kFewContexts = 8192;
constexpr std::size_t kValuesPerContext = 16;
constexpr std::size_t kLatticeSample = 256;

/// Rounds lengths to whole steps of a clock. Any count is lossless; the nearest is the cheapest.
class StepCounter {
 public:
  explicit StepCounter(std::uint64_t clock_step)
      : steps_per_nanosecond_{clock_step == 0 ? 1
                                              : std::ldexp(1 / static_cast<double>(clock_step), kStepBits)},
        fixed_rate_{static_cast<std::uint64_t>(std::ldexp(steps_per_nanosecond_, kRateBits))},
        is_identity_{clock_step == 0} {}

  std::uint64_t operator()(Nanoseconds length) const {
    if (length < kShort) [[likely]] {
      return (length * fixed_rate_ + (std::uint64_t{1} << (kRateBits - 1))) >> kRateBits;
    }
    if (is_identity_) return length;
    const auto nanoseconds = static_cast<double>(static_cast<std::int64_t>(length % (Nanoseconds{1} << 61U)));
    return static_cast<std::uint64_t>(static_cast<std::int64_t>(2 * nanoseconds * steps_per_nanosecond_) +
                                      1) /
           2;
  }

 private:
  // A step is at least a nanosecond, so the product of these two fits.
  static constexpr unsigned kRateBits = 40;
  static constexpr Nanoseconds kShort = Nanoseconds{1} << 23U;

  double steps_per_nanosecond_;
  std::uint64_t fixed_rate_;
  bool is_identity_;
};

[[gnu::noinline, gnu::flatten]] std::size_t write_usual(BlockCoder<EntropyWriter>& block,
                                                        std::span<ContextState> states,
                                                        std::span<const std::uint16_t> indices,
                                                        std::span<const std::uint64_t> deltas,
                                                        StepCounter steps_in) {
  std::size_t done = 0;
  while (const std::size_t count =
             block.code_exact_deltas(states, indices.subspan(done), deltas.subspan(done), steps_in))
    done += count;
  return done;
}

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
  const std::size_t for_contexts =
      kValuesPerContext * (std::max(contexts_.size(), kFewContexts) - kFewContexts);
  return deltas_.size() + pauses_.size() + counter_changes_.size() + for_contexts >= kMostValues ||
         std::max(series_count_, contexts_.size()) >= kMostContexts;
}

std::uint32_t TimestampEncoder::index_for(std::uint32_t number, EventKind kind) {
  if (number >= index_of_context_.size()) index_of_context_.resize(std::size_t{number} + 1, kNone);
  std::uint32_t& index = index_of_context_[number];
  if (index == kNone) {
    if (contexts_.size() > UINT16_MAX) throw Error{"a block of timestamps has too many contexts"};
    index = static_cast<std::uint32_t>(contexts_.size());
    contexts_.push_back({.number = number, .kind = kind});
  }
  return index;
}

void TimestampEncoder::start_moving(Context& context, std::uint32_t bit) {
  if ((context.plan.moving & bit) != 0) return;
  context.plan.moving |= bit;
  ++series_count_;
}

void TimestampEncoder::add(std::span<const std::uint32_t> context_numbers, std::span<const Event> events) {
  for (std::size_t done = 0; done < events.size(); ++done) {
    if (counter_count_ == 0) done += add_usual(context_numbers.subspan(done), events.subspan(done));
    if (done < events.size()) add(context_numbers[done], events[done]);
  }
}

/// Stops at an event that has a pause, or is news for its context's plan.
std::size_t TimestampEncoder::add_usual(std::span<const std::uint32_t> context_numbers,
                                        std::span<const Event> events) {
  constexpr std::size_t kBatch = 256;
  std::array<std::uint16_t, kBatch> indices;
  std::array<std::uint64_t, kBatch> deltas;
  const std::span<const std::uint32_t> known = index_of_context_;
  Context* const contexts = contexts_.data();
  Nanoseconds time = true_time_;
  std::size_t count = 0;
  for (const Event& event : events.first(std::min(events.size(), kBatch))) {
    const std::uint32_t number = context_numbers[count];
    if (number >= known.size() || known[number] == kNone || event.pause != 0 || event.time < time) break;
    Context& context = contexts[known[number]];
    if (context.plan.moving == 0 && event.time != time) break;
    indices[count] = static_cast<std::uint16_t>(known[number]);
    deltas[count++] = event.time - std::exchange(time, event.time);
    ++context.events;
  }
  true_time_ = time;
  context_of_event_.insert(context_of_event_.end(), indices.data(), indices.data() + count);
  deltas_.insert(deltas_.end(), deltas.data(), deltas.data() + count);
  return count;
}

void TimestampEncoder::add(std::uint32_t context_number, const Event& event) {
  if (deltas_.capacity() == 0) {
    // Pages that are never touched cost nothing, while growing would take half as much again.
    context_of_event_.reserve(kMostValues + kSpareEvents);
    deltas_.reserve(kMostValues + kSpareEvents);
    if (counter_count_ != 0) counter_changes_.reserve(kMostValues + kSpareEvents * counter_count_);
  }
  const std::uint32_t index = index_for(context_number, event.kind);
  Context& context = contexts_[index];
  ++context.events;
  context_of_event_.push_back(static_cast<std::uint16_t>(index));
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
  // Lists each context's events, though without a bound only those in the middle, which give the period.
  struct Window {
    std::uint32_t passed = 0;  ///< Wraps, before the window.
    std::uint32_t size = 0;
    std::uint32_t start = 0;
  };
  std::vector<Window> windows;
  windows.reserve(contexts_.size());
  std::uint32_t total = 0;
  for (const Context& context : contexts_) {
    // Among thousands of contexts, the rare ones gain too little from a period to pay for the search.
    const bool is_rare = contexts_.size() > kFewContexts / 4 && context.events < contexts_.size() / 32;
    const std::uint32_t size =
        bound_ != 0 ? context.events : std::min<std::uint32_t>(context.events, is_rare ? 0 : kPeriodSample);
    windows.push_back({0 - (context.events - size) / 2, size, std::exchange(total, total + size)});
  }
  std::vector<std::uint32_t> by_context(total);
  for (std::uint32_t event = 0; const std::uint16_t index : context_of_event_) {
    Window& window = windows[index];
    if (const std::uint32_t place = window.passed++; place < window.size)
      by_context[window.start + place] = event;
    ++event;
  }

  // Differences that are finer than what is kept make no period.
  const StepCounter units_in{bound_ == 0 ? clock_step
                                         : std::min<Nanoseconds>(bound_, UINT32_MAX) << kStepBits};
  std::vector<std::uint64_t> sample;
  for (std::size_t index = 0; index < contexts_.size(); ++index) {
    Context& context = contexts_[index];
    if ((context.plan.moving & kTimeBit) == 0) continue;
    const std::span<const std::uint32_t> events =
        std::span{by_context}.subspan(windows[index].start, windows[index].size);

    sample.clear();
    const std::size_t sampled = std::min(events.size(), kPeriodSample);
    for (const std::uint32_t event : events.subspan((events.size() - sampled) / 2, sampled)) {
      sample.push_back(units_in(deltas_[event]));
    }
    const auto width = static_cast<std::size_t>(std::popcount(context.plan.moving));
    const std::size_t affordable =
        1 + (kMostSeriesWithPeriods - std::min(series_count_, kMostSeriesWithPeriods)) / width;
    const std::uint32_t period =
        find_period(sample, context.events, std::min<std::size_t>(affordable, 1U << kPeriodBits));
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

  const std::span<const std::uint16_t> indices = context_of_event_;
  const std::span<const std::uint64_t> deltas = deltas_;
  std::uint32_t paused = pause == pauses_.end() ? kNone : pause->event;
  for (std::uint32_t event = 0; event < deltas.size(); ++event) {
    if (bound_ == 0 && counter_count_ == 0) {
      const std::size_t before_pause = std::min<std::size_t>(paused, deltas.size() - 1) - event;
      event += static_cast<std::uint32_t>(
          write_usual(block, states, indices.subspan(event, before_pause), deltas.subspan(event), steps_in));
    }
    Context& context = contexts_[indices[event]];
    ContextState& state = states[indices[event]];
    if (!state.is_planned) [[unlikely]] {
      state = block.code_plan(context.kind, context.plan);
    }
    if (event == paused) [[unlikely]] {
      const std::uint64_t units = bound_ == 0 ? steps_in(pause->length) : pause->length / (2 * bound_);
      block.code_pause({{units, pause->length}, pause->is_last});
      paused = ++pause == pauses_.end() ? kNone : pause->event;
      block.code_pause_distance(paused == kNone ? 0 : paused - event);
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

void TimestampEncoder::release_memory() {
  context_of_event_.shrink_to_fit();
  deltas_.shrink_to_fit();
  counter_changes_.shrink_to_fit();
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
