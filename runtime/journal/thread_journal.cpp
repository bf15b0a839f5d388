#include "runtime/journal/thread_journal.hpp"

namespace tracefold::journal {

void ThreadJournal::Tail::append(ByteSpan block) {
  if (stream != nullptr) stream->append(block);
  bytes += block.size();
}

void ThreadJournal::Pieces::append(ByteSpan block) {
  Bytes& piece =
      blocks.emplace_back(1 + block.size(), static_cast<std::uint8_t>(CheckpointBlock::FolderPiece));
  std::ranges::copy(block, piece.begin() + 1);
}

ThreadJournal::ThreadJournal(Journal& journal, std::uint32_t thread, bool logs_all_events)
    : journal_{journal}, thread_{thread}, logs_all_events_{logs_all_events} {
  if (journal.live() == nullptr || !journal.is_going()) return;
  lease_ = journal.live()->take();
  if (lease_.slot == nullptr) journal.note_failure(errno);
}

SpoolStream ThreadJournal::stream(ThreadStream kind, std::uint64_t of_pair) const {
  return SpoolStream{journal_.log(), SpoolStream::Overflow::Lost, stream_of(thread_, kind, of_pair)};
}

void ThreadJournal::give_back_slot() {
  if (lease_.slot != nullptr) journal_.live()->give_back(std::exchange(lease_, {}));
}

void ThreadJournal::start_tail(Sinks& sinks) {
  has_tail_ = !logs_all_events_;
  if (has_tail_) sinks.log.emplace(tail_);
}

bool ThreadJournal::commit(const ThreadState& state, ByteSpan notes, Sinks& sinks) {
  if (!journal_.is_going()) {
    tail_.stream = nullptr;
    return false;
  }
  notes_.append(notes.subspan(std::exchange(noted_bytes_, notes.size())));
  if (sinks.log) sinks.log->end_block();
  if (!journal_.is_going()) return false;
  if (lease_.slot == nullptr) return true;
  ByteWriter out;
  out.reserve(sizeof state + state.decoder.size());
  state.put(out);
  if (journal_.live()->commit(lease_, out.bytes())) return true;
  journal_.note_failure(errno);
  std::atomic_ref{lease_.slot->head.commits}.store(0, std::memory_order_release);
  return true;
}

bool ThreadJournal::needs_checkpoint(const ThreadState& state) const {
  if (checkpoints_begun_ == 0 || state.has_ended != 0 || lease_.slot == nullptr || journal_.is_remote())
    return true;
  if (has_tail_) return tail_.stream == nullptr || has_long_tail();
  return state.events != checkpoint_events_;
}

void ThreadJournal::start_checkpoint(const ThreadState& state, const Waits& waits, Sinks& sinks) {
  Checkpoint checkpoint{++checkpoints_begun_, state, waits};
  checkpoint_events_ = state.events;
  checkpoint_bytes_ = 0;
  must_rewind_ = true;
  if (!logs_all_events_ && sinks.profile) checkpoint.profile = pack_profile(sinks.profile->profile());
  if (!logs_all_events_ && sinks.folder) {
    checkpoint.resumption = sinks.folder->live().resumption();
    checkpoint.spilled_blocks = sinks.folder->stretches().blocks_in_file();
    sinks.folder->live().start_copy(pieces_);
  }
  ByteWriter head;
  head.number(static_cast<std::uint64_t>(CheckpointBlock::Head));
  checkpoint.put(head);
  head_ = head.take();
  if (!has_tail_) return;
  tail_.stream = &tails_[checkpoints_begun_ % 2];
  tail_.stream->rewind();
  tail_.stream->append(spool::bytes_of(state.events));
  tail_.bytes = 0;
}

void ThreadJournal::continue_checkpoint(Sinks& sinks) {
  if (logs_all_events_ || !sinks.folder || sinks.folder->live().continue_copy())
    pieces_.blocks.push_back(*std::exchange(head_, std::nullopt));
}

void ThreadJournal::write_pieces() {
  SpoolStream& stream = checkpoints_[checkpoints_begun_ % 2];
  if (std::exchange(must_rewind_, false)) stream.rewind();
  for (const Bytes& block : std::exchange(pieces_.blocks, {})) {
    if (journal_.is_going()) stream.append(block);
    checkpoint_bytes_ += block.size();
  }
}

}  // namespace tracefold::journal
