// Finds the latest moment up to which a journal has all of a thread.
#include "runtime/recovery/recovered_thread.hpp"

#include "compression/event_log.hpp"
#include "runtime/recovery/event_check.hpp"

namespace tracefold::journal {

/// One way through the thread's logs.
class RecoveredThread::Attempt final : BlockSink {
 public:
  EventCheck check;
  std::unique_ptr<RecordDecoder> decoder;
  std::uint64_t logged_events = 0;

  /// For a thread that did nothing.
  explicit Attempt(Nanoseconds begin)
      : decoder{std::make_unique<RecordDecoder>(RecordDecoder::Setup{}, begin, check)} {
    check.set_bounds({&decoder->catalog()});
    check.forward_to(writer_);
  }

  /// Reads the logs up to `state`, or to their end if `knows_all`.
  Attempt(const RecoveredThread& thread, const StoredProcess& process, const ThreadState* state,
          bool knows_all)
      : decoder{process.decoder(thread.number_, state, knows_all, check)} {
    const std::uint64_t limit = knows_all ? UINT64_MAX : state->events;
    check.set_bounds({&decoder->catalog(), process.notes().communicators.size(), thread.counter_count_});
    if (!thread.base_) {
      spool::BlockReader log = process.log().read(stream_of(thread.number_, ThreadStream::Events));
      check.read(log, limit);
      logged_events = check.count();
    }
    check.forward_to(writer_);
    if (!thread.base_) return;
    const Checkpoint& base = thread.base_->head;
    check.start_after(base.state.events, thread.open_at_base_, base.resumption.last_time);
    for (const std::uint64_t number : {base.number, base.number + 1}) {
      spool::BlockReader tail = process.log().read(stream_of(thread.number_, ThreadStream::Tail, number));
      const std::uint64_t events_before = check.count();
      if (std::ranges::equal(tail.next_block(), spool::bytes_of(events_before))) check.read(tail, limit);
    }
  }

  std::vector<Bytes> finish() {
    check.close();
    writer_.flush();
    return std::move(blocks_);
  }

 private:
  void append(ByteSpan block) override { blocks_.emplace_back(block.begin(), block.end()); }

  std::vector<Bytes> blocks_;
  EventLogWriter writer_{*this};
};

RecoveredThread::RecoveredThread(Nanoseconds begin) {
  Attempt attempt{begin};
  attempt.decoder->close(begin, {});
  take(attempt);
}

RecoveredThread::RecoveredThread(const StoredProcess& process, std::uint32_t number, bool logs_all_events)
    : number_{number} {
  std::optional<StoredCheckpoint> checkpoint = process.checkpoint(number);
  const std::optional<ThreadState> checkpointed =
      checkpoint ? std::optional{checkpoint->head.state} : std::nullopt;
  const LiveThread* live = process.live_thread(number);
  const ThreadState* state = live != nullptr ? &live->state : checkpointed ? &*checkpointed : nullptr;
  is_main_ = state != nullptr ? state->is_main != 0 : number == 0;
  counter_count_ = state != nullptr ? state->counter_count : process.notes().counters.size();
  if (!logs_all_events) {
    if (!checkpoint || checkpointed->counter_count != counter_count_)
      throw Error{"a thread has no whole checkpoint"};
    EventCheck unused;
    open_at_base_ = process.decoder(number, &*checkpointed, true, unused)->open_regions();
    for (Event& enter : open_at_base_) enter.site = kUnknownSite;
    base_ = std::move(checkpoint);
  }
  if (live != nullptr && follow_live(process, *live)) return;
  has_damaged_log_ |= live != nullptr && live->state.logs_events != 0;
  lacks_slot_ = live == nullptr && (!checkpointed || checkpointed->has_ended == 0);
  follow_log(process, checkpointed ? &*checkpointed : nullptr);
}

/// False if there is a gap before the slot's state, as after a drain that no checkpoint has followed.
bool RecoveredThread::follow_live(const StoredProcess& process, const LiveThread& live) {
  std::optional<Attempt> attempt;
  try {
    attempt.emplace(*this, process, &live.state, false);
    if (attempt->check.count() != live.state.events || attempt->check.has_refused()) return false;
    attempt->decoder->decode(live.records, process.scale());
  } catch (const Error&) {
    has_damaged_log_ = true;
    return false;
  }
  // Any other thread may have been idle in a pool since its last event.
  const bool lasts = live.state.has_ended == 0 && (is_main_ || attempt->decoder->open_regions().size() > 1);
  attempt->decoder->close_early(lasts && live.has_all_records ? process.last_sign() : 0);
  take(*attempt);
  if (!live.has_all_records)
    missing_time_ = process.last_sign() - std::min(process.last_sign(), attempt->check.last_time());
  return true;
}

void RecoveredThread::follow_log(const StoredProcess& process, const ThreadState* checkpointed) {
  std::optional<Attempt> attempt;
  try {
    attempt.emplace(*this, process, checkpointed, true);
  } catch (const Error&) {
    if (base_) throw;
    has_damaged_log_ = true;
    attempt.emplace(*this, process, checkpointed = nullptr, true);
  }
  EventCheck& check = attempt->check;
  if (check.count() == 0) throw Error{"a thread has no events"};
  const bool has_ended = checkpointed != nullptr && checkpointed->has_ended != 0;
  Nanoseconds known_until = 0;
  if (checkpointed != nullptr && check.count() == checkpointed->events) {
    known_until = checkpointed->written.time;
    const bool lasts = !has_ended && (is_main_ || attempt->decoder->open_regions().size() > 1);
    attempt->decoder->close_early(lasts ? known_until : 0);
  }
  has_damaged_log_ |= checkpointed != nullptr && check.count() < checkpointed->events;
  take(*attempt);
  known_until = std::max(known_until, check.last_time());
  if (!has_ended) missing_time_ = process.last_sign() - std::min(process.last_sign(), known_until);
}

void RecoveredThread::take(Attempt& attempt) {
  rest_ = attempt.finish();
  has_damaged_log_ |= attempt.check.has_refused();
  logged_events_ = attempt.logged_events;
  decoder_ = std::move(attempt.decoder);
  const Location closed = decoder_->summary();
  summary_ = {.has_counters = counter_count_ > 0,
              .events = attempt.check.count(),
              .begin = attempt.check.begin(),
              .duration = attempt.check.last_time() - attempt.check.begin()};
  // The times of MPI are known only if the decoder has seen the same events.
  if (closed.events == summary_.events && closed.mpi_span <= summary_.duration &&
      closed.mpi_time <= closed.mpi_span && closed.paused <= closed.mpi_span) {
    summary_.mpi_span = closed.mpi_span;
    summary_.mpi_time = closed.mpi_time;
    summary_.paused = closed.paused;
  }
}

void RecoveredThread::forget_catalog() {
  for (const Catalog::RegionSource& region : catalog().regions())
    is_mpi_.push_back(region.paradigm == Paradigm::Mpi);
  sites_ = catalog().sites().size();
  decoder_.reset();
}

}  // namespace tracefold::journal
