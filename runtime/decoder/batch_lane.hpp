#pragma once

#include "model/event.hpp"
#include "runtime/record.hpp"

namespace tracefold {

/// The lane for sinks that take their events in batches. It is the only one that takes counters.
class BatchLane {
 public:
  /// `counters` are the latest so far.
  BatchLane(Event* out, const std::int64_t* counters, std::size_t count)
      : out_{out}, counters_{counters}, count_{static_cast<std::uint8_t>(count)} {}

  /// For the next enter or leave. Returns their end.
  const Word* take_counters(const Word* words) {
    counters_ = reinterpret_cast<const std::int64_t*>(words);
    return words + count_;
  }
  void enter(RegionId region, SiteId site, Nanoseconds time) {
    *out_++ = {time, counters_, region, site, EventKind::Enter, count_};
  }
  void leave(RegionId region, Nanoseconds time) {
    *out_++ = {time, counters_, region, kUnknownSite, EventKind::Leave, count_};
  }
  void enter_library(RegionId region, SiteId site, Nanoseconds time) { enter(region, site, time); }
  void leave_library(RegionId region, Nanoseconds time) { leave(region, time); }
  void operation(const Event& event) { *out_++ = event; }

  [[nodiscard]] const Event* end() const { return out_; }
  [[nodiscard]] const std::int64_t* counters() const { return counters_; }

 private:
  Event* out_;
  const std::int64_t* counters_;
  std::uint8_t count_;
};

}  // namespace tracefold
