#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "runtime/counter_reader.hpp"
#include "runtime/hook_meter.hpp"
#include "runtime/hooks.hpp"
#include "runtime/muting/silencer.hpp"
#include "runtime/record_decoder.hpp"
#include "runtime/sinks.hpp"

namespace tracefold {

class Session;

/// One thread's buffer, and what its events have become so far. Only drain() and close() take a lock,
/// and only the end of the measurement ever contends for it.
class ThreadRecorder {
 public:
  /// Made on the thread that it records, or with no `state` for a thread that recorded nothing.
  ThreadRecorder(Session& session, HookState* state, bool is_main, std::unique_ptr<ThreadCounters> counters,
                 std::size_t counter_count);

  // For the recorded thread.
  [[nodiscard]] bool is_full() const { return state_->cursor >= buffer_.get() + kBufferWords; }
  [[nodiscard]] Ticks now() const { return clock_.now(); }
  CounterReader& counters() { return counters_; }
  /// Makes room in the buffer: all of it, unless that takes too long. False once this thread records no more.
  bool drain() noexcept;
  /// For a hook on the slow path, which may be one that is to be silenced.
  void show_hook(Word header) noexcept {
    if (silencer_.is_watching()) [[unlikely]] {
      watch_hook(header);
    }
  }
  void end_thread() noexcept;
  HookMeter& hook_meter() { return hook_meter_; }

  /// From any thread: takes what has been recorded so far, and closes all regions.
  void close() noexcept;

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
  /// A drain's fixed cost is over a microsecond. This spreads it thin, and still stays in the second-level
  /// cache.
  static constexpr std::size_t kBufferWords = 16384;

  void watch_hook(Word header) noexcept;
  void set_limit();
  /// Returns the records that are left.
  std::span<const Word> decode_buffer(const std::function<bool()>& should_stop);
  void make_sinks();
  void break_down() noexcept;

  Session& session_;
  const Clock& clock_;
  HookState* state_;
  bool is_main_;
  CounterReader counters_;
  Nanoseconds begin_;
  std::unique_ptr<Word[]> buffer_;  // NOLINT(modernize-avoid-c-arrays): a vector would touch every page.
  Silencer silencer_;
  HookMeter hook_meter_;

  std::mutex mutex_;
  bool closed_ = false;
  bool broken_ = false;
  std::uint64_t lost_events_ = 0;
  std::optional<RecordDecoder> decoder_;
  SpoolStream log_blocks_;
  Sinks sinks_;
};

}  // namespace tracefold
