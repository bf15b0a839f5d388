#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "runtime/decoder/record_decoder.hpp"
#include "runtime/hooks/farewell.hpp"
#include "runtime/hooks/hooks.hpp"
#include "runtime/journal/thread_journal.hpp"
#include "runtime/metering/counter_reader.hpp"
#include "runtime/muting/silencer.hpp"
#include "runtime/recorder/hook_meter.hpp"
#include "runtime/recorder/sinks.hpp"

namespace tracefold {

class Session;

/// One thread's buffer, and what its events have become so far. A drain takes a lock, for which only a
/// checkpoint or the end of the measurement ever contends.
class ThreadRecorder {
 public:
  /// Made on the thread that it records, or with no `state` for a thread that recorded nothing.
  ThreadRecorder(Session& session, HookState* state, std::uint32_t number, bool is_main, ThreadMeters meters);

  // For the recorded thread.
  [[nodiscard]] bool is_full() const { return state_->cursor >= buffer_ + kBufferWords; }
  [[nodiscard]] Ticks now() const { return clock_.now(); }
  CounterReader& counters() { return counters_; }
  /// Makes room in the buffer: all of it, unless that takes too long. False once this thread records no more.
  bool drain() noexcept;
  /// For a hook on the slow path, which may be one that is to be silenced.
  void show_hook(Word header) noexcept {
    if (wants_slot_.load(std::memory_order_relaxed)) [[unlikely]] {
      move_to_slot();
    }
    if (silencer_.is_watching()) [[unlikely]] {
      watch_hook(header);
    }
  }
  /// Whether the latest mark of the program's switch in the buffer says off.
  [[nodiscard]] bool is_marked_off() const { return is_marked_off_; }
  void note_mark(bool is_off) {
    is_marked_off_ = is_off;
    set_limit();
  }
  void end_thread() noexcept;
  HookMeter& hook_meter() { return hook_meter_; }
  void ask_for_place(std::uint64_t place) {
    if (place_ == kLastPlace) place_ = place;
  }

  // From any thread.
  Farewell& farewell() { return farewell_; }
  /// Where the files list it, among the threads after the first.
  [[nodiscard]] std::uint64_t place() const { return place_; }
  /// Keeps the events, also those so far, in the journal. Without a keeper, the thread sees to its
  /// checkpoints.
  void attach(journal::Journal& journal, bool has_keeper) noexcept;
  void checkpoint() noexcept;
  /// Sends the thread's next hook through the slow path.
  void alert() noexcept;
  /// Takes what has been recorded so far, and closes all regions.
  void close() noexcept;
  [[nodiscard]] std::uint32_t number() const { return number_; }

  // From any thread, in thread_totals.cpp.
  struct RegionTime {
    Nanoseconds time = 0;
    bool is_muted = false;
    bool lacks_start = false;
  };
  void keep_totals() noexcept;
  /// Decodes what has been recorded so far, and returns the regions that are new to the caller.
  std::vector<Catalog::RegionSource> catch_up(std::size_t known_regions);
  RegionTime time_in(std::span<const RegionId> regions);

  // After close().
  [[nodiscard]] bool is_main() const { return is_main_; }
  /// True if a failure left the sinks in no state to be used.
  [[nodiscard]] bool is_broken() const { return broken_; }
  /// Those of signal handlers that interrupted a hook.
  [[nodiscard]] std::uint64_t lost_events() const { return lost_events_; }
  [[nodiscard]] const Catalog& catalog() const { return decoder_->catalog(); }
  [[nodiscard]] const Location& summary() const { return decoder_->summary(); }
  [[nodiscard]] RecordDecoder::Tally tally() const { return decoder_->tally(); }
  [[nodiscard]] const Profile& profile() const { return sinks_.profile->profile(); }
  SpooledFolder& folder() { return *sinks_.folder; }
  /// Call once.
  std::vector<RoundSeries> take_rounds() {
    return sinks_.rounds ? sinks_.rounds->finish() : std::vector<RoundSeries>{};
  }
  [[nodiscard]] const SpoolStream& log() const { return log_blocks_; }

 private:
  static constexpr std::uint64_t kLastPlace = UINT64_MAX;

  void watch_hook(Word header) noexcept;
  void set_limit();
  /// Those that are not yet decoded.
  [[nodiscard]] std::span<const Word> fresh_records() const;
  void decode_buffer(const std::function<bool()>& should_stop);
  /// From any thread: takes all fresh records, and makes no room.
  void decode_in_place();
  /// For the recorded thread: moves the fresh records to the start of `buffer`, which they must not overlap
  /// if it is in the journal, and goes on there.
  void restart_in(Word* buffer);
  void make_sinks();
  void say_farewell();
  void close_sinks(Nanoseconds end, std::span<const std::int64_t> counters);
  void break_down() noexcept;

  // In thread_recorder_journal.cpp.
  void move_to_slot() noexcept;
  [[nodiscard]] journal::ThreadState journal_state() const;
  void commit();
  bool advance_checkpoint(bool takes_fresh_records);
  void checkpoint_at_once();
  void leave_journal() noexcept;

  Session& session_;
  const Clock& clock_;
  HookState* state_;  ///< Null once the thread has ended.
  std::uint32_t number_;
  bool is_main_;
  CounterReader counters_;
  Nanoseconds begin_;
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): a vector would touch every page.
  std::unique_ptr<Word[]> own_buffer_;  ///< Until there is a slot.
  Word own_seal_ = 0;
  Word* buffer_ = nullptr;
  std::atomic<bool> wants_slot_ = false;
  std::atomic<bool> has_ended_ = false;
  bool is_marked_off_ = false;
  std::atomic<std::uint64_t> place_ = kLastPlace;
  Farewell farewell_;
  Silencer silencer_;
  HookMeter hook_meter_;

  std::mutex checkpoint_mutex_;  ///< Held for a whole checkpoint, and taken first.
  std::mutex mutex_;
  const Word* decoded_ = nullptr;
  Word seal_of_decoded_ = 0;
  ClockReading decoded_at_{};
  std::unique_ptr<journal::ThreadJournal> journal_;
  journal::Slot* slot_ = nullptr;
  bool has_keeper_ = true;
  std::size_t regions_without_totals_ = 0;  ///< Those that it met before keep_totals().
  bool closed_ = false;
  bool broken_ = false;
  std::uint64_t lost_events_ = 0;
  std::optional<RecordDecoder> decoder_;
  SpoolStream log_blocks_;
  Sinks sinks_;
};

}  // namespace tracefold
