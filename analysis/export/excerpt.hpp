#pragma once

#include <optional>
#include <unordered_set>

#include "analysis/export/local_pairs.hpp"
#include "analysis/export/selection.hpp"
#include "compression/prefix.hpp"
#include "model/foreign_records.hpp"
#include "model/stream.hpp"

namespace tracefold {

/// What the pairing of all locations found for an event.
enum class Fate : std::uint8_t {
  Dropped,  ///< Also any event that is no end of a message or collective.
  Kept,
  Carried,  ///< A receive that is posted before the selection for a message in it.
};

/// Cuts one location's events down to the selection, and leaves no operation with only one of its ends.
class Excerpt {
 public:
  Excerpt(const Selection& selection, const Prefix& prefix, LocalPairs& pairs, EventSink& sink);

  /// False once the selection is over.
  bool add(const Event& event, Fate fate);
  /// Leaves the regions that are still open.
  void finish();

 private:
  void enter_open_regions();
  void add_operation(const Event& event, Fate fate);
  bool keeps(const Event& event, Fate fate);
  [[nodiscard]] bool keeps_foreign(std::int64_t record, bool is_whole) const;
  void start_receive(std::int64_t request);
  template <class Operation>
  void pass_on_instead(Event event, const Operation& operation);
  void pass_on(Event event);

  const Selection& selection_;
  LocalPairs& pairs_;
  EventBatcher batcher_;
  bool has_started_ = false;
  Nanoseconds last_time_ = 0;
  std::vector<RegionId> open_regions_;
  std::vector<std::int64_t> carried_requests_;
  std::unordered_set<std::int64_t> started_requests_;
  /// The start of an imported collective, held until its end shows whether it is kept.
  std::optional<std::pair<Event, op::Foreign>> collective_begin_;
};

}  // namespace tracefold
