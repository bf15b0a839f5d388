#pragma once

#include <memory>
#include <vector>

#include "compression/delta_sampler.hpp"
#include "compression/field_cursor.hpp"
#include "compression/prefix.hpp"
#include "compression/walker.hpp"
#include "model/definitions.hpp"

namespace tracefold {

/// Gives back one location's events, one at a time, in memory that does not depend on their number.
/// Communicators have the run's ids. Counter values are absent.
class Expander {
 public:
  /// Drawn times come in the same order on all locations and edges; scattered ones in unrelated orders.
  enum class Times { None, Drawn, Scattered, Means };

  /// Times start at `begin`. Drawn ones add up to the location's duration, unless the trace is a stretch.
  Expander(const FoldedTrace& trace, const Definitions& definitions, std::uint32_t location, Times times,
           Nanoseconds begin = 0, std::uint64_t seed = 0);

  /// False at the end. The event's values last until the next call.
  bool next(Event& event) {
    if (walker_.events_left() == 0) return false;
    exit_ = walker_.next();
    const Walker::Exit& exit = walker_.exits()[exit_];
    if (!samplers_.empty()) time_ += samplers_[exit_].next();
    event.time = time();
    event.region = exit.region;
    event.site = exit.site;
    event.kind = exit.kind;
    event.pause_is_last = false;
    event.pause = 0;
    const std::span<const std::int64_t> values =
        is_operation(exit.kind) ? fields_[exit.target]->next(requests_) : std::span<const std::int64_t>{};
    event.data = values.data();
    event.size = static_cast<std::uint8_t>(values.size());
    return true;
  }

  /// As next() for each, but quicker. There must be so many left. `values` has room for kMaxValues an event;
  /// returns where those of the operations end.
  std::int64_t* take(std::span<Event> events, std::span<std::uint32_t> exits, std::int64_t* values);

  struct Repeats {
    std::uint64_t calls = 0;
    Nanoseconds between = 0;  ///< In all.
    Nanoseconds inside = 0;
  };
  /// After a Leave: passes over the calls from the same place that follow at once and have no events inside.
  Repeats skip_empty_repeats();

  // Both pass over whole loops at once, and add what they passed to `prefix`.
  void skip_events(std::uint64_t count, Prefix& prefix);
  /// As far as the mean times reach.
  void skip_until(Nanoseconds time, Prefix& prefix);

  /// Which of the walker's exits the latest event took.
  [[nodiscard]] std::uint32_t exit() const { return exit_; }
  [[nodiscard]] Nanoseconds time() const { return static_cast<Nanoseconds>(time_ >> kFractionBits); }
  Walker& walker() { return walker_; }

 private:
  void skip(std::span<const double> costs, double budget, Prefix& prefix);

  const FoldedTrace& trace_;
  Walker walker_;
  std::vector<std::unique_ptr<FieldCursor>> fields_;  ///< By place.
  std::vector<DeltaSampler> samplers_;                ///< By exit; empty unless times are drawn.
  RequestSteps requests_;
  std::uint32_t exit_ = 0;
  FineTime time_;
};

}  // namespace tracefold
