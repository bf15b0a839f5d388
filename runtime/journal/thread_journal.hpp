#pragma once

#include "runtime/journal/journal.hpp"
#include "runtime/journal/thread_state.hpp"
#include "runtime/recorder/sinks.hpp"

namespace tracefold::journal {

/// One thread's part of a journal. Its recorder's lock is held for all but write_pieces().
///
/// Where every event is logged, the log and the slot's buffer hold all there is. Other modes need checkpoints
/// of their sinks. A keeper takes those even while the thread is blocked. Without one, the thread logs the
/// events since its last checkpoint, its tail.
class ThreadJournal {
 public:
  ThreadJournal(Journal& journal, std::uint32_t thread, bool logs_all_events);
  ThreadJournal(const ThreadJournal&) = delete;
  ThreadJournal& operator=(const ThreadJournal&) = delete;
  ~ThreadJournal() = default;

  [[nodiscard]] Journal& journal() const { return journal_; }

  /// Null if there was no room for one.
  [[nodiscard]] Slot* slot() const { return lease_.slot; }
  void give_back_slot();

  [[nodiscard]] bool logs_events() const { return logs_all_events_ || has_tail_; }
  /// From now on, `sinks` log to the tail. A checkpoint must follow.
  void start_tail(Sinks& sinks);
  /// Makes `state` the one to recover from. False if the log has stopped.
  bool commit(const ThreadState& state, ByteSpan notes, Sinks& sinks);

  /// Whether the tail has grown so long that a checkpoint is worth its time.
  [[nodiscard]] bool has_long_tail() const { return tail_.bytes > kLeastTail + 4 * checkpoint_bytes_; }
  /// Whether a recovery would lack anything of `state` without another checkpoint.
  [[nodiscard]] bool needs_checkpoint(const ThreadState& state) const;
  [[nodiscard]] bool is_checkpointing() const { return head_.has_value(); }
  /// `state` has just been committed, and the folder is settled.
  void start_checkpoint(const ThreadState& state, const Waits& waits, Sinks& sinks);
  /// A short slice.
  void continue_checkpoint(Sinks& sinks);
  /// Stores what the slices have given. One thread at a time.
  void write_pieces();

 private:
  static constexpr std::uint64_t kLeastTail = std::uint64_t{4} << 20U;

  struct Tail final : BlockSink {
    SpoolStream* stream = nullptr;
    std::uint64_t bytes = 0;
    void append(ByteSpan block) override;
  };
  struct Pieces final : BlockSink {
    std::vector<Bytes> blocks;
    void append(ByteSpan block) override;
  };

  [[nodiscard]] SpoolStream stream(ThreadStream kind, std::uint64_t of_pair = 0) const;

  Journal& journal_;
  std::uint32_t thread_;
  bool logs_all_events_;
  bool has_tail_ = false;
  LiveFile::Lease lease_;
  SpoolStream notes_ = stream(ThreadStream::Notes);
  std::size_t noted_bytes_ = 0;
  std::array<SpoolStream, 2> checkpoints_{stream(ThreadStream::Checkpoint, 0),
                                          stream(ThreadStream::Checkpoint, 1)};
  std::array<SpoolStream, 2> tails_{stream(ThreadStream::Tail, 0), stream(ThreadStream::Tail, 1)};
  Tail tail_;
  Pieces pieces_;
  std::optional<Bytes> head_;  ///< Of the checkpoint that is under way.
  bool must_rewind_ = false;
  std::uint64_t checkpoints_begun_ = 0;
  std::uint64_t checkpoint_events_ = 0;
  std::uint64_t checkpoint_bytes_ = 0;
};

}  // namespace tracefold::journal
