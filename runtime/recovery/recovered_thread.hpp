#pragma once

#include "compression/event_log_reader.hpp"
#include "format/spool/spool.hpp"
#include "runtime/recovery/stored_process.hpp"

namespace tracefold::journal {

/// All that a journal has of one thread, with its open regions closed. The ids are the thread's own.
class RecoveredThread {
 public:
  /// One that did nothing.
  explicit RecoveredThread(Nanoseconds begin);
  /// Throws an Error if nothing of it can be trusted.
  RecoveredThread(const StoredProcess& process, std::uint32_t number, bool logs_all_events);

  [[nodiscard]] std::uint32_t number() const { return number_; }
  [[nodiscard]] bool is_main() const { return is_main_; }
  [[nodiscard]] std::size_t counter_count() const { return counter_count_; }
  [[nodiscard]] const Location& summary() const { return summary_; }
  /// How long before the process's last sign of life its events stop, although it went on.
  [[nodiscard]] Nanoseconds missing_time() const { return missing_time_; }
  /// Whether the log lacks events that it was known to have.
  [[nodiscard]] bool has_damaged_log() const { return has_damaged_log_; }

  /// Whether it should be in the live file, and is not.
  [[nodiscard]] bool lacks_slot() const { return lacks_slot_; }

  /// It points into the process, and goes with forget_catalog().
  [[nodiscard]] const Catalog& catalog() const { return decoder_->catalog(); }
  void forget_catalog();

  // `log` is the process's, or null for a thread that did nothing.
  /// All events only if the mode logs them.
  void feed(const spool::StoredSpool* log, EventSink& sink, Renumbering renumbering = {}) const;
  [[nodiscard]] Profile profile(const spool::StoredSpool* log) const;
  /// A function that gives the folded trace or its stretches, and then nothing.
  [[nodiscard]] std::function<std::optional<FoldedTrace>()> folded(const spool::StoredSpool* log,
                                                                   std::size_t memory, Spool& spool) const;

 private:
  class Attempt;

  bool follow_live(const StoredProcess& process, const LiveThread& live);
  void follow_log(const StoredProcess& process, const ThreadState* checkpointed);
  void take(Attempt& attempt);
  void check_ids(const FoldedTrace& trace) const;

  std::uint32_t number_ = kNone;
  bool is_main_ = true;
  std::size_t counter_count_ = 0;
  Location summary_;
  Nanoseconds missing_time_ = 0;
  bool has_damaged_log_ = false;
  bool lacks_slot_ = false;
  std::unique_ptr<RecordDecoder> decoder_;
  std::vector<bool> is_mpi_;  ///< By region.
  std::size_t sites_ = 0;

  // The events are those of the checkpoint or of the log, and then the rest.
  std::optional<StoredCheckpoint> base_;
  std::vector<Event> open_at_base_;
  std::uint64_t logged_events_ = 0;
  std::vector<Bytes> rest_;
};

}  // namespace tracefold::journal
