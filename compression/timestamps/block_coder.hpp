// The pieces of a block, for both directions. docs/tfold-timestamps.md describes them.
#pragma once

#include <array>
#include <span>
#include <vector>

#include "compression/timestamps/clock_step.hpp"
#include "compression/timestamps/lattice.hpp"
#include "compression/timestamps/number_coder.hpp"
#include "model/event.hpp"

namespace tracefold::timestamps {

inline constexpr unsigned kPeriodBits = 6;
inline constexpr std::size_t kMostSeries = std::size_t{1} << 16U;

/// Masks have one bit for the time, and then one for each counter.
inline constexpr std::uint32_t kTimeBit = 1;
constexpr std::uint32_t counter_bit(std::size_t counter) { return 2U << counter; }

/// What a block says of a context at its first event.
struct ContextPlan {
  std::uint32_t moving = 0;   ///< What does not move has no series and costs nothing.
  std::uint32_t falling = 0;  ///< The counters whose changes need a sign.
  std::uint32_t period = 1;   ///< Events take turns among this many sets of series.
};

struct ContextState {
  bool is_planned = false;
  std::uint8_t role = 0;  ///< Enter, Leave or operation.
  std::uint32_t moving = 0;
  std::uint32_t falling = 0;
  std::uint32_t first_series = 0;
  std::uint32_t next_series = 0;
  std::uint32_t end_series = 0;
};

/// A span of time as it is coded.
struct Interval {
  std::uint64_t units = 0;  ///< Steps of the clock, or under a bound an index into a lattice.
  Nanoseconds length = 0;
};

struct Pause {
  Interval interval;
  bool is_last = false;
};

/// The reader ignores the values that it is given, and returns those that it reads.
template <class Coder>
class BlockCoder {
 public:
  BlockCoder(Coder coder, Nanoseconds bound, std::size_t counters, std::uint64_t clock_step)
      : coder_{std::move(coder)}, bound_{bound}, counters_{counters} {
    if (bound == 0 && coder_.bits(1, clock_step != 0) != 0) clock_step_ = code_plain(coder_, clock_step);
    const Nanoseconds unit = std::max<Nanoseconds>(bound != 0 ? 2 * bound : clock_step_ >> kStepBits, 1);
    // Before any evidence, a delta is 2 us, give or take a factor of 8.
    for (Series& firsts : first_deltas_) firsts.start_at(2048 / unit, 3 * kOctave, 4);
  }

  [[gnu::noinline]] ContextState code_plan(EventKind kind, ContextPlan plan) {
    ContextState context{true, std::min(static_cast<std::uint8_t>(kind), kOperation)};
    // A call whose operation took its time usually ends with it.
    FlagChance& time_moves = time_moves_[context.role][planned_timed_operation_ ? 1 : 0];
    if (coder_.flag(time_moves, (plan.moving & kTimeBit) != 0)) context.moving = kTimeBit;
    planned_timed_operation_ = is_operation(kind) && context.moving != 0;
    for (std::size_t i = 0; i < counters_ && !is_operation(kind); ++i) {
      if (!coder_.flag(counter_moves_[i], (plan.moving & counter_bit(i)) != 0)) continue;
      context.moving |= counter_bit(i);
      if (coder_.flag(counter_falls_, (plan.falling & counter_bit(i)) != 0)) {
        context.falling |= counter_bit(i);
      }
    }
    std::size_t period = 1;
    if (context.moving != 0 && coder_.flag(has_period_, plan.period > 1)) {
      period += coder_.bits(kPeriodBits, plan.period - 1);
    }
    const std::size_t end = series_.size() + period * static_cast<std::size_t>(std::popcount(context.moving));
    if (end > kMostSeries) throw Error{"a block of timestamps has too many contexts"};
    context.first_series = context.next_series = static_cast<std::uint32_t>(series_.size());
    context.end_series = static_cast<std::uint32_t>(end);
    series_.resize(end);
    return context;
  }

  /// 1 if the next event has a pause, 2 if the one after it has, and so on; 0 if none has.
  std::uint64_t code_pause_distance(std::uint64_t events) { return code_alone(pause_distances_, events); }

  [[gnu::noinline]] Pause code_pause(Pause pause) {
    Interval& interval = pause.interval;
    interval.units = code_alone(pause_units_, interval.units);
    interval.length = bound_ != 0 ? interval.units * 2 * bound_ : code_length(interval);
    pause.is_last = coder_.flag(pause_is_last_, pause.is_last);
    return pause;
  }

  /// The time since the event before, less the pause. `lattice` counts only at the start of a series.
  Nanoseconds code_delta(ContextState& context, Interval delta, LatticeCode lattice) {
    surprise_ = 0;
    if ((context.moving & kTimeBit) == 0) return 0;
    LatticeSeries& series = next_series(context);
    if (series.seen == 0) [[unlikely]] {
      if (bound_ != 0) series.lattice = Lattice{code_lattice(lattice), bound_};
      delta.units = code_first(series, first_deltas_[context.role], delta.units);
    } else {
      const NumberCoder::Coded coded = numbers_.code(coder_, series, slowness_, delta.units);
      delta.units = coded.number;
      surprise_ = coded.surprise;
      slowness_ += (surprise_ - slowness_) >> 3;
    }
    return bound_ != 0 ? series.lattice.at(delta.units) : code_length(delta);
  }

  /// As code_delta() for each, without a bound or counters. Stops where a context or a series has to be
  /// started, and returns how many it coded.
  std::size_t code_exact_deltas(std::span<ContextState> contexts, std::span<const std::uint16_t> indices,
                                std::span<const Nanoseconds> lengths, auto units_in) {
    // All addresses are worked out first, so that the coder never waits for one.
    struct Job {
      Series* series;
      std::uint64_t units;
      Nanoseconds length;
    };
    std::array<Job, 128> jobs;
    Job* end = jobs.data();
    std::size_t count = 0;
    for (const std::size_t most = std::min(indices.size(), jobs.size()); count < most; ++count) {
      ContextState& context = contexts[indices[count]];
      if (!context.is_planned) break;
      if (context.moving == 0) continue;
      if (series_[context.next_series].seen == 0) break;
      *end++ = {&next_series(context), units_in(lengths[count]), lengths[count]};
    }
    for (const Job& job : std::span{jobs.data(), end}) {
      const Hint surprise = numbers_.code(coder_, *job.series, slowness_, job.units).surprise;
      slowness_ += (surprise - slowness_) >> 3;
      code_length({job.units, job.length});
    }
    return count;
  }

  std::int64_t code_counter_change(ContextState& context, std::size_t counter, std::int64_t change) {
    if ((context.moving & counter_bit(counter)) == 0) return 0;
    const bool has_sign = (context.falling & counter_bit(counter)) != 0;
    std::uint64_t number = has_sign ? zigzag(change) : static_cast<std::uint64_t>(change);
    Series& series = next_series(context);
    number = series.seen == 0 ? code_first(series, first_changes_[counter], number)
                              : numbers_.code(coder_, series, surprise_, number).number;
    return has_sign ? unzigzag(number) : static_cast<std::int64_t>(number);
  }

  void reserve_series(std::size_t count) { series_.reserve(count); }
  Bytes finish() { return coder_.finish(); }

 private:
  struct LatticeSeries : Series {
    Lattice lattice;
  };
  static constexpr std::uint8_t kOperation = 2;
  static constexpr std::int64_t kNanosecond = std::int64_t{1} << kStepBits;
  static constexpr std::int64_t kPhaseAtEdge = kNanosecond * 17 / 32;

  LatticeSeries& next_series(ContextState& context) {
    const std::uint32_t index = context.next_series;
    const std::uint32_t wraps = index + 1 == context.end_series ? 1 : 0;
    context.next_series = index + 1 - wraps * (context.end_series - context.first_series);
    return series_[index];
  }

  [[gnu::noinline]] std::uint64_t code_alone(Series& series, std::uint64_t number) {
    if (series.seen != 0) return numbers_.code(coder_, series, 0, number).number;
    number = code_plain(coder_, number);
    series.start_at(number);
    return number;
  }

  /// The first numbers of all series of one sort form a series of their own.
  std::uint64_t code_first(Series& series, Series& firsts, std::uint64_t number) {
    number = code_alone(firsts, number);
    series.start_at(number);
    return number;
  }

  [[gnu::noinline]] LatticeCode code_lattice(LatticeCode code) {
    if (!coder_.flag(has_lattice_, code != LatticeCode{})) return {};
    code.fineness = static_cast<std::uint8_t>(coder_.bits(LatticeCode::kFinenessBits, code.fineness));
    code.base = static_cast<std::uint8_t>(coder_.bits(LatticeCode::kBaseBits, code.base));
    return code;
  }

  /// Turns steps into nanoseconds. Knowing where the last reading of the clock was within its nanosecond
  /// nearly always tells which way the next one was rounded.
  Nanoseconds code_length(Interval interval) {
    if (clock_step_ == 0) return interval.units;
    if (interval.units == 0) {
      return coder_.flag(is_instant_, interval.length == 0) ? 0 : code_alone(misses_, interval.length);
    }
    const std::uint64_t place =
        interval.units * clock_step_ + static_cast<std::uint64_t>(phase_ + kNanosecond / 2);
    const Nanoseconds nearest = place >> kStepBits;
    const std::int64_t excess = static_cast<std::int64_t>(low_bits(place, kStepBits)) - kNanosecond / 2;
    // Over many steps, the phase is less certain.
    std::size_t reach = 0;
    if (interval.units >= 1U << 8U) reach = interval.units >= 1U << 16U ? 2 : 1;
    const auto doubt = static_cast<std::size_t>((excess < 0 ? ~excess : excess) >> (kStepBits - 4));
    if (coder_.flag(is_nearest_[reach][doubt], interval.length == nearest)) [[likely]] {
      phase_ = excess;
      return nearest;
    }
    const std::int64_t side = excess < 0 ? -1 : 1;
    const auto miss = static_cast<std::int64_t>(interval.length - nearest);
    if (coder_.flag(is_second_[reach], miss == side)) {
      phase_ = -side * kPhaseAtEdge;
      return nearest + static_cast<Nanoseconds>(side);
    }
    phase_ = 0;
    return nearest + static_cast<Nanoseconds>(unzigzag(code_alone(misses_, zigzag(miss))));
  }

  Coder coder_;
  Nanoseconds bound_;
  std::size_t counters_;
  std::uint64_t clock_step_ = 0;
  std::int64_t phase_ = 0;  ///< How far the clock's last step was after the last timestamp.
  Hint slowness_ = 0;       ///< A cold cache or a busy neighbour slows many events in a row.
  Hint surprise_ = 0;       ///< Counters rise with the time of their event.
  bool planned_timed_operation_ = false;

  std::vector<LatticeSeries> series_;
  NumberCoder numbers_;
  std::array<Series, kOperation + 1> first_deltas_;
  std::array<Series, kMaxValues> first_changes_;
  Series pause_distances_, pause_units_, misses_;

  std::array<std::array<FlagChance, 2>, kOperation + 1> time_moves_;
  std::array<FlagChance, kMaxValues> counter_moves_;
  std::array<std::array<FlagChance, 8>, 3> is_nearest_;
  std::array<FlagChance, 3> is_second_;
  FlagChance counter_falls_, has_period_, has_lattice_, pause_is_last_, is_instant_;
};

}  // namespace tracefold::timestamps
