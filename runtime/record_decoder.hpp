#pragma once

#include <array>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "model/stream.hpp"
#include "runtime/catalog.hpp"
#include "runtime/clock.hpp"

namespace tracefold {

/// Turns one thread's raw records into the balanced, ordered events that sinks expect.
///
/// Exceptions, longjmp and exit skip leave hooks. So each open region remembers its stack frame, and a
/// record from that frame or one further out closes it.
class RecordDecoder {
 public:
  struct Setup {
    std::size_t counter_count = 0;
    Word stack_low = 0;  ///< Frames outside these bounds, as on a coroutine's stack, cannot be compared.
    Word stack_high = 0;
    std::function<void(const std::string&)> warn;
  };

  /// What the thread's recording has cost, over its whole life.
  struct Tally {
    std::uint64_t region_events = 0;  ///< Enters and leaves of functions and user regions, also dropped ones.
    std::uint64_t library_calls = 0;
    Nanoseconds paused = 0;
  };

  /// Opens the program region at `begin`, with counters at zero.
  RecordDecoder(Setup setup, Nanoseconds begin, EventSink& sink);

  /// The sink has all resulting events when this returns.
  void decode(std::span<const Word> records, TickScale scale);
  /// Closes all regions at `end`, or at the last event if that is later. Without `counters`, at their last
  /// values.
  void close(Nanoseconds end, std::span<const std::int64_t> counters);

  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  /// Without rank and thread.
  [[nodiscard]] const Location& summary() const { return summary_; }
  [[nodiscard]] Tally tally() const;

 private:
  enum class Kind : std::uint8_t { Program, Function, UnplacedFunction, Library, User };

  struct OpenRegion {
    Word frame;  ///< For a region without one of its own, that of the region around it.
    Word header;
    Word site;
    RegionId region;
    Kind kind;
  };

  struct Moment {
    Nanoseconds time;
    const std::int64_t* counters;
  };

  struct HeldBegin {
    Catalog::Call call;
    Nanoseconds time;
    std::array<std::int64_t, kMaxValues> counters;
  };

  const Word* decode_plain_calls(const Word* record, const Word* end, TickScale scale);
  const Word* decode_other(const Word* record, Nanoseconds time, TickScale scale);
  void enter_function(const Word* record, Moment now);
  void leave_function(Word frame, Moment now);
  void leave_addressed(const Word* record, Moment now);
  void enter_library(const Word* record, Moment now);
  void leave_library(Moment now);
  void begin_user(std::string_view name, const Word* record, Moment now);
  void end_user(std::string_view name, Moment now);

  void note_pause(Nanoseconds start, Nanoseconds end);
  void attach_pause(Event& event, Nanoseconds before);
  void push(OpenRegion region, SiteId site, Moment now);
  void pop(Moment now);
  void pop_frames_up_to(Word frame, Moment now);
  void release_held_begins();
  void retire_modules_unloaded_before(Ticks ticks);
  [[nodiscard]] bool is_placed(Word frame) const {
    return frame - setup_.stack_low <= setup_.stack_high - setup_.stack_low;
  }
  [[nodiscard]] Moment leave_moment(Moment now) const;
  void emit(EventKind kind, Catalog::Call call, Moment now, std::size_t size);
  void flush();
  /// Call before the memory that emitted events point into is reused.
  void keep_counters_and_flush();

  Setup setup_;
  EventSink& sink_;
  Catalog catalog_;
  const Unload* unloads_ = &unload_history();  ///< The latest that the catalog knows of.
  std::vector<OpenRegion> stack_;
  /// A user region that is begun as the last thing in a helper function belongs to that function's
  /// caller, so a begin waits here until a record other than a function's leave follows.
  std::vector<HeldBegin> held_;
  Nanoseconds last_time_;
  const std::int64_t* last_counters_;
  std::array<std::int64_t, kMaxValues> kept_counters_{};

  Location summary_;
  std::uint64_t library_calls_ = 0;
  std::uint64_t operations_ = 0;
  Nanoseconds paused_ = 0;
  /// A record may be written after a pause with a time from before it, so the pause waits for its event.
  Nanoseconds pause_ = 0;
  Nanoseconds pause_middle_ = 0;
  std::size_t library_depth_ = 0;
  Nanoseconds library_entered_ = 0;  ///< Of the outermost call.
  Nanoseconds mpi_started_ = 0;
  bool mpi_ended_ = false;

  std::array<Event, 256> batch_{};
  std::size_t batch_size_ = 0;
};

}  // namespace tracefold
