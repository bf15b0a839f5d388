// One rank's journal, as it is on disk.
#pragma once

#include <memory>

#include "format/filter/filter.hpp"
#include "runtime/decoder/record_decoder.hpp"
#include "runtime/journal/layout.hpp"
#include "runtime/journal/process_notes.hpp"
#include "runtime/recovery/live_reader.hpp"
#include "runtime/symbols/symbolizer.hpp"

namespace tracefold::journal {

struct RankPaths {
  std::filesystem::path log;
  std::filesystem::path live;  ///< Empty if it is not within reach.
};

struct StoredCheckpoint {
  Checkpoint head;
  std::vector<Bytes> folder_pieces;
};

class StoredProcess {
 public:
  /// Throws an Error, without the log's name, if there is nothing to go by.
  StoredProcess(RankPaths paths, std::uint64_t key, std::size_t ranks);

  [[nodiscard]] const RankPaths& paths() const { return paths_; }
  [[nodiscard]] const spool::StoredSpool& log() const { return log_; }
  [[nodiscard]] const ProcessNotes& notes() const { return *notes_; }
  [[nodiscard]] const LiveContents& live() const { return live_; }
  [[nodiscard]] bool is_running() const { return is_running_; }
  /// The latest moment at which it is known to have been there, on its own clock.
  [[nodiscard]] Nanoseconds last_sign() const { return last_sign_; }
  [[nodiscard]] Nanoseconds since_1970(Nanoseconds time) const {
    return pulse_.since_1970 + (time - pulse_.clock.time);
  }
  [[nodiscard]] TickScale scale() const { return notes_->clock.scale_up_to(latest_reading_); }
  [[nodiscard]] ClockReading latest_reading() const { return latest_reading_; }

  /// Rising.
  [[nodiscard]] std::vector<std::uint32_t> threads() const;
  /// Null if it has no slot.
  [[nodiscard]] const LiveThread* live_thread(std::uint32_t thread) const;
  /// The newest that is whole.
  [[nodiscard]] std::optional<StoredCheckpoint> checkpoint(std::uint32_t thread) const;

  /// Has `symbols` name this process's code from the files that it ran, or else from the copies in `folders`.
  /// Returns the instrumented ones that are no longer there.
  std::vector<std::string> find_code(Symbolizer& symbols, std::span<const std::filesystem::path> folders,
                                     const Filter* filter);
  /// After find_code(). One that goes on from `state`. With `knows_all`, or without a state, its catalog also
  /// has what came later, and it must not decode.
  [[nodiscard]] std::unique_ptr<RecordDecoder> decoder(std::uint32_t thread, const ThreadState* state,
                                                       bool knows_all, EventSink& sink) const;

 private:
  void read_pulse();
  void find_last_sign(std::size_t ranks);

  RankPaths paths_;
  // The live file is read first, since the log of a running process must have all that it refers to.
  LiveContents live_;
  spool::StoredSpool log_;
  std::unique_ptr<ProcessNotes> notes_;
  Pulse pulse_;
  ClockReading latest_reading_{};
  Nanoseconds last_sign_ = 0;
  bool is_running_ = false;
  Symbolizer* symbols_ = nullptr;
  const Filter* filter_ = nullptr;
};

}  // namespace tracefold::journal
