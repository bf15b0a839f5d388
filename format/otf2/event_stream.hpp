#pragma once

#include <optional>
#include <vector>

#include "format/otf2/definition_reader.hpp"
#include "format/otf2/reader.hpp"
#include "format/otf2/ticks.hpp"
#include "model/foreign_records.hpp"
#include "model/stream.hpp"

namespace tracefold::otf2 {

/// What the first reading of a location finds out for the later ones.
struct LocationNotes {
  bool is_complete = false;
  std::vector<std::int64_t> first_counters;
  std::uint64_t overlaps = 0;  ///< Leaves that are not the innermost region's.
  bool has_extra_records = false;
  bool has_stray_times = false;
  bool has_stray_messages = false;
  bool has_unknown_records = false;
};

/// Makes one location's records into what an EventSink expects: in time order, nested, inside the program.
class EventStream {
 public:
  EventStream(ArchiveDefinitions& archive, std::uint32_t location, LocationNotes& notes, Detail detail,
              EventSink& sink);

  /// For the calls that follow.
  void set_time(OTF2_TimeStamp ticks);
  void set_counters(std::span<const OTF2_MetricValue> values);
  void enter(RegionId region);
  void leave(RegionId region);
  void flush_until(OTF2_TimeStamp stop);
  void finish();
  [[nodiscard]] bool is_in_mpi() const;

  template <class Operation>
  void add(const Operation& operation) {
    add_at(ticks_, operation);
  }

  /// Counts only in the first reading.
  void lose(Losses::Kind kind, const std::string& name);

 private:
  struct Flush {
    OTF2_TimeStamp start, stop;
  };

  template <class Operation>
  void add_at(OTF2_TimeStamp ticks, const Operation& operation) {
    open_program();
    const auto fields = fields_of(operation);
    pass_on(ticks, {.data = fields.data(), .kind = Operation::kKind, .size = fields.size()});
  }
  void add_foreign(OTF2_TimeStamp ticks, std::int64_t record, std::int64_t value = op::kUnknown);
  void check_times();
  void open_program();
  void take_counters();
  void close_innermost(bool is_recorded);
  void add_region_event(EventKind kind, OTF2_TimeStamp ticks);
  void settle_flush(OTF2_TimeStamp ticks, Event& event);
  void pass_on(OTF2_TimeStamp ticks, Event event);

  ArchiveDefinitions& archive_;
  Origin::Location& origin_;
  LocationNotes& notes_;
  bool keeps_records_;
  EventBatcher batcher_;
  TickRate rate_;
  FineTicks fine_ticks_;
  std::optional<OTF2_TimeStamp> begin_;
  OTF2_TimeStamp ticks_ = 0;
  OTF2_TimeStamp last_event_ = 0;
  std::optional<Flush> flush_;
  std::vector<RegionId> stack_;
  std::vector<std::uint32_t> times_open_;  ///< By region, above the bottom of the stack.
  std::vector<std::int64_t> counters_;
  std::optional<OTF2_TimeStamp> unused_counters_;  ///< When they were read, if no event has them yet.
};

}  // namespace tracefold::otf2
