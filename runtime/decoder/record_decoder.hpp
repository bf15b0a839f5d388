#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "model/stream.hpp"
#include "model/support/call_stack.hpp"
#include "runtime/clock.hpp"
#include "runtime/decoder/catalog.hpp"
#include "runtime/decoder/plain_calls.hpp"
#include "runtime/muting/dropped_code.hpp"
#include "runtime/muting/mute_list.hpp"
#include "runtime/muting/throttle.hpp"
#include "runtime/sampling/timeline.hpp"

namespace tracefold {

/// Turns one thread's raw records into the balanced, ordered events that sinks expect.
///
/// Exceptions, longjmp and exit skip leave hooks. So each open region remembers its stack frame, and a
/// record from that frame or one further out closes it.
class RecordDecoder {
 public:
  static constexpr std::ptrdiff_t kLeastWords = 1024;

  struct Setup {
    std::size_t counter_count = 0;
    Word stack_low = 0;  ///< Frames outside these bounds, as on a coroutine's stack, cannot be compared.
    Word stack_high = 0;
    std::function<void(const std::string&)> warn;
    Mute* mutes = nullptr;  ///< The start of the list that all threads share.
    bool throttles = false;
    std::function<bool(Word address)> excludes_function;
    std::function<bool(std::string_view name)> excludes_user_region;
    std::function<bool(const RegionDescription&)> excludes_described;
    /// If set, it calls decode_plain() with lanes of the sink's, which spares those events the batch.
    std::function<const Word*(const Word* record, const Word* end)> shortcut;
    std::function<void()> note_hidden_messages;  ///< Once, if recording was off for an MPI operation.
    // For the records of another process.
    const Unload* unloads = &unload_history();
    Catalog::LibraryCallFinder find_library_call;
    Catalog::DescribedRegionFinder find_described_region;
  };

  /// What the thread's recording has cost, over its whole life.
  struct Tally {
    std::uint64_t region_events = 0;  ///< Enters and leaves of functions and user regions, also dropped ones.
    std::uint64_t library_calls = 0;
    Nanoseconds paused = 0;
  };

  /// Opens the program region at `begin`, with counters at zero.
  RecordDecoder(Setup setup, Nanoseconds begin, EventSink& sink);

  /// The sink has all resulting events when this returns. It asks `should_stop` now and then, never before it
  /// has taken kLeastWords. Returns how many words it took.
  std::size_t decode(std::span<const Word> records, TickScale scale,
                     const std::function<bool()>& should_stop = {});
  /// For a shortcut. Defined in plain_records.hpp.
  template <class Lane>
  const Word* decode_plain(const Word* record, const Word* end, Lane& lane);
  /// Closes all regions at `end`, or at the last event if that is later. Without `counters`, at their last
  /// values.
  void close(Nanoseconds end, std::span<const std::int64_t> counters);
  /// Closes all regions but the program, and adds an operation that has one field.
  void end_with(EventKind kind, std::int64_t field, Ticks ticks);

  void set_shortcut(decltype(Setup::shortcut) shortcut) { setup_.shortcut = std::move(shortcut); }

  // In decoder_saving.cpp. Between two calls of decode(), the catalog's notes and what save() writes are
  // all that another process needs to go on.
  void save(ByteWriter& out) const;
  /// For a new decoder, whose sink then gets only what follows. Without `saved`, it has just the catalog.
  void restore(ByteSpan notes, ByteSpan saved);
  /// The outermost first, each as its Enter without counters.
  std::vector<Event> open_regions();
  /// When the outermost of the wanted regions that are open was entered.
  [[nodiscard]] std::optional<Nanoseconds> open_since(const std::function<bool(RegionId)>& is_wanted) const;
  /// For a thread that did not reach its end.
  void close_early(Nanoseconds end);
  /// How many the sink has had.
  [[nodiscard]] std::uint64_t event_count() const {
    return 2 * (region_visits_ + library_calls_) + operations_ + stack_.size() - 1 - gate_.hidden +
           (gate_.off_region != kNone ? 1 : 0);
  }

  [[nodiscard]] const Catalog& catalog() const { return catalog_; }
  /// After close(). Without rank and thread.
  [[nodiscard]] const Location& summary() const { return summary_; }
  [[nodiscard]] Tally tally() const;
  /// Since the last call.
  NeedlessHooks take_needless_hooks() { return dropped_.take_needless(); }
  [[nodiscard]] const Unload& latest_unload() const { return *unloads_; }

 private:
  using Kind = OpenRegion::Kind;

  template <class Lane>
  class PlainReader;

  struct Moment {
    Nanoseconds time;
    const std::int64_t* counters;
  };

  /// What the program's switch for recording has done to this thread.
  struct Gate {
    bool is_off = false;
    bool has_hidden_messages = false;
    std::size_t hidden = 0;  ///< Of the open regions.
    /// While it is open. It is inside all that are shown, and not on the stack.
    RegionId off_region = kNone;
    Nanoseconds off_since = 0;

    [[nodiscard]] bool hides_any() const { return is_off || hidden > 0; }
  };

  struct HeldBegin {
    Catalog::Call call;
    Nanoseconds time;
    std::array<std::int64_t, kMaxValues> counters;
  };

  const PlainCall* admit_plain_call(const Word* record);
  [[nodiscard]] bool expects_plain_records() const;
  const Word* decode_plain_slice(const Word* record, const Word* end);
  const Word* decode_record(const Word* record);
  const Word* decode_other(const Word* record, Nanoseconds time);
  const Word* decode_operation(const Word* record, Nanoseconds time);
  void decode_named(const Word* record, Moment now);
  void enter_function(const Word* record, Moment now);
  void leave_function(const Word* record, Moment now);
  void leave_addressed(const Word* record, Moment now);
  void enter_library(const Word* record, Moment now);
  void leave_library(Moment now);
  void end_outermost_library_call(Nanoseconds entered, Nanoseconds left) {
    if (!mpi_ended_) summary_.mpi_time += left - entered;
    throttle_.note_landmark(left);
  }
  void note_pause(Nanoseconds start, Nanoseconds end);
  void attach_pause(Event& event, Nanoseconds before);
  [[nodiscard]] bool is_placed(Word frame) const {
    return frame >= setup_.stack_low && frame <= setup_.stack_high;
  }
  /// Call before the memory that emitted events point into is reused.
  void keep_counters_and_flush();

  // In decoder_regions.cpp.
  /// About the innermost one, which is a user region.
  void warn_of_open_region(std::string_view when);
  void release_held_begins();
  void begin_user(Catalog::Call call, const Word* record, Moment now);
  void end_user(std::string_view name, Moment now);
  [[nodiscard]] Kind kind_of_described(RegionId region) const;
  void enter_described(const Word* record, Moment now);
  void leave_described(const Word* record, Moment now);

  // In decoder_muting.cpp.
  [[nodiscard]] bool is_excluded(Word header) const;
  bool is_dropped(Word header, Nanoseconds time);
  void mute_due_function();
  void follow_mutes_up_to(Nanoseconds time);
  void mute(Word header, Nanoseconds since);
  void end_muted_visits(Moment now);
  void drop(Word header);
  void retire_modules_unloaded_before(Ticks ticks);
  void retire_next_module();

  // In decoder_switching.cpp.
  void switch_to(bool on, Moment now);
  void enter_off_region(Moment now);
  void leave_off_region(Moment now);
  /// False for a region that is shown all the same.
  bool hide_entered(OpenRegion region, Moment now);
  void pop_behind_gate(Moment now);
  bool hides_operation(EventKind kind);

  // In decoder_sampling.cpp.
  const Word* decode_stack(const Word* record, Nanoseconds time);
  void end_gap_before(const Word* record, Nanoseconds time);
  /// `place` tells the event that ends it from others.
  void end_gap(Moment now, Word place);
  /// The innermost measured one. Null if it takes no samples.
  const OpenRegion* region_for_samples();
  SampleTimeline::Edge start_of_gap();
  [[nodiscard]] SampleTimeline::Path shown_path() const;
  void show_paths(const std::vector<SampleTimeline::Change>& changes, Moment end);
  void enter_path(SampleTimeline::Path path, SampleTimeline::Path open, Moment now);

  // In decoder_saving.cpp.
  void restore_catalog(ByteSpan notes);
  void restore_stack(ByteReader& in);
  template <class Self>
  static auto running_totals_of(Self& decoder);

  // In decoder_stack.hpp.
  inline void emit(EventKind kind, Catalog::Call call, Moment now, std::size_t size);
  inline void flush();
  inline void push(OpenRegion region, SiteId site, Moment now);
  inline void pop_shown(Moment now);
  inline void count_for_throttle(const OpenRegion& left);
  inline void pop_one(Moment now);
  inline void pop(Moment now);
  inline void pop_frames_up_to(Word frame, Moment now);
  [[nodiscard]] inline Moment leave_moment(Moment now) const;

  Setup setup_;
  EventSink& sink_;
  Catalog catalog_{setup_.find_library_call, setup_.find_described_region};
  const Unload* unloads_ = setup_.unloads;  ///< The latest that the catalog knows of.
  TickScale scale_{0, 0, 0};
  PlainCalls plain_calls_;
  std::array<std::uint8_t, kEventKinds> field_counts_{};
  CallStack<OpenRegion> stack_;  ///< Its bottom is no region.
  /// A user region that is begun as the last thing in a helper function belongs to that function's
  /// caller, so a begin waits here until a record other than a function's leave follows.
  std::vector<HeldBegin> held_;
  Nanoseconds last_time_;
  const std::int64_t* last_counters_;
  std::array<std::int64_t, kMaxValues> kept_counters_{};

  Gate gate_;
  Throttle throttle_;
  Word due_for_muting_ = 0;
  DroppedCode dropped_;
  std::uint64_t dropped_user_records_ = 0;
  Mute* mutes_;  ///< The latest that this thread follows.

  std::unique_ptr<SampleTimeline> samples_;  ///< From the first stack on.
  SampleTimeline::Path next_path_ = SampleTimeline::kEmpty;
  Word place_before_gap_ = 0;
  Nanoseconds gap_start_ = 0;

  Location summary_;
  // Visits and calls are counted when they end.
  std::uint64_t region_visits_ = 0;
  std::uint64_t library_calls_ = 0;
  std::uint64_t operations_ = 0;
  Nanoseconds paused_ = 0;
  /// A record may be written after a pause with a time from before it, so the pause waits for its event.
  Nanoseconds pause_ = 0;
  Nanoseconds pause_middle_ = 0;
  std::size_t library_depth_ = 0;
  Nanoseconds mpi_started_ = 0;
  bool mpi_ended_ = false;

  std::vector<Event> batch_ = std::vector<Event>(2 * kLaneEnters);
  std::size_t batch_size_ = 0;
};

}  // namespace tracefold
