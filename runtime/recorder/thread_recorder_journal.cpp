// How a recorder keeps its thread's part of the journal up to date.
#include <chrono>
#include <thread>

#include "model/wait_notes.hpp"
#include "runtime/own_work.hpp"
#include "runtime/recorder/thread_recorder.hpp"
#include "runtime/session/session.hpp"

namespace tracefold {
namespace {

using journal::ThreadStream;

/// The two are the recorded thread's own, and it takes no lock for them.
[[gnu::no_sanitize_thread]] void send_down_slow_path(HookState& state) { state.limit = nullptr; }
[[gnu::no_sanitize_thread]] Waits waits_in(const journal::Slot& slot) {
  Waits copy;
  for (std::size_t i = 0; i < Waits::kWords; ++i)
    copy.words[i] = *static_cast<const volatile std::int64_t*>(&slot.head.waits.words[i]);
  return copy;
}

}  // namespace

journal::ThreadState ThreadRecorder::journal_state() const {
  constexpr std::size_t kUsualBytes = 512;
  ByteWriter decoder;
  decoder.reserve(kUsualBytes);
  decoder_->save(decoder);
  const bool is_in_slot = slot_ != nullptr && slot_ == journal_->slot();
  return {.thread = number_,
          .is_main = is_main_ ? 1U : 0U,
          .has_ended = has_ended_ ? 1U : 0U,
          .logs_events = journal_->logs_events() ? 1U : 0U,
          .counter_count = counters_.count(),
          .stack_low = state_ == nullptr ? 0 : state_->stack_low,
          .stack_high = state_ == nullptr ? 0 : state_->stack_high,
          .written = decoded_at_,
          .events = decoder_->event_count(),
          .note_bytes = catalog().notes().size(),
          .first_word = !is_in_slot ? 0 : (address_of(decoded_) - address_of(&slot_->buffers)) / sizeof(Word),
          .seal = is_in_slot ? seal_of_decoded_ : 0,
          .decoder = decoder.take()};
}

void ThreadRecorder::alert() noexcept {
  const std::scoped_lock lock{mutex_};
  if (state_ != nullptr && !closed_) send_down_slow_path(*state_);
}

void ThreadRecorder::commit() {
  if (journal_) journal_->commit(journal_state(), catalog().notes(), sinks_);
}

/// One short slice, and true once there is nothing more to do.
bool ThreadRecorder::advance_checkpoint(bool takes_fresh_records) {
  if (!journal_->is_checkpointing()) {
    if (sinks_.folder && !sinks_.folder->live().settle()) return false;
    if (takes_fresh_records) decode_in_place();
    // Those of a later call than the state's would be worse than none.
    Waits waits = slot_ == nullptr ? Waits{} : waits_in(*slot_);
    if (!fresh_records().empty()) note::drop_blocking_note(waits);
    const journal::ThreadState state = journal_state();
    if (!journal_->commit(state, catalog().notes(), sinks_) || !journal_->needs_checkpoint(state))
      return true;
    if (sinks_.folder && !sinks_.folder->live().settle()) return false;
    journal_->start_checkpoint(state, waits, sinks_);
  }
  journal_->continue_checkpoint(sinks_);
  return !journal_->is_checkpointing();
}

/// Leaves no record undecoded that was there before.
void ThreadRecorder::checkpoint_at_once() {
  for (int rounds = journal_->is_checkpointing() ? 2 : 1; rounds > 0;) {
    if (advance_checkpoint(true)) --rounds;
    journal_->write_pieces();
  }
}

void ThreadRecorder::checkpoint() noexcept {
  const std::scoped_lock whole{checkpoint_mutex_};
  for (bool is_done = false; !is_done;) {
    std::unique_lock lock{mutex_};
    if (closed_ || !journal_) return;
    try {
      // Decoding for a busy thread would build a second graph in this thread's heap.
      constexpr Nanoseconds kIdleAfter = 100'000'000;
      is_done = advance_checkpoint(monotonic_now() > decoded_at_.time + kIdleAfter);
      // The file system may be slow, and only a thread without a keeper writes pieces of its own.
      if (has_keeper_) lock.unlock();
      journal_->write_pieces();
    } catch (...) {
      if (!lock) lock.lock();
      return break_down();
    }
    if (lock) lock.unlock();
    // The program may have only the core that this runs on.
    if (!is_done) std::this_thread::sleep_for(std::chrono::microseconds{100});
  }
}

void ThreadRecorder::attach(journal::Journal& journal, bool has_keeper) noexcept {
  const SignalHold signals;
  const std::scoped_lock whole{checkpoint_mutex_};
  const std::scoped_lock lock{mutex_};
  try {
    if (closed_) return;
    if (!decoder_) make_sinks();
    if (journal_) checkpoint_at_once();
    const bool logs_all_events = session_.settings_for_sinks().keeps_events();
    if (!journal_ || &journal_->journal() != &journal) {
      if (!logs_all_events) sinks_.log.reset();
      log_blocks_.move_to(journal.log(), journal::stream_of(number_, ThreadStream::Events));
      if (sinks_.folder)
        sinks_.folder->stretches().move_to(journal.log(),
                                           journal::stream_of(number_, ThreadStream::Stretches));
      journal_ = std::make_unique<journal::ThreadJournal>(journal, number_, logs_all_events);
      wants_slot_ = true;
      if (state_ != nullptr) send_down_slow_path(*state_);
    }
    has_keeper_ = has_keeper;
    if (!has_keeper) journal_->start_tail(sinks_);
    decoder_->set_shortcut(sinks_.shortcut_for(decoder_));
    checkpoint_at_once();
    if (state_ != nullptr) return;
    closed_ = true;
    close_sinks(0, {});
    leave_journal();
  } catch (...) {
    break_down();
  }
}

void ThreadRecorder::move_to_slot() noexcept {
  const SignalHold signals;
  const ProgramState saved;
  const std::scoped_lock lock{mutex_};
  wants_slot_ = false;
  try {
    if (journal::Slot* const slot = closed_ ? nullptr : journal_->slot()) {
      // Its page faults would be counted as the program's.
      if (counters_.count() > 0) slot->buffers = {};
      slot_ = slot;
      state_->seal = &slot->head.seal;
      state_->waits = &slot->head.waits;
      restart_in(slot->buffers[0].data());
      own_buffer_.reset();
    }
  } catch (...) {
    break_down();
  }
  set_limit();
}

void ThreadRecorder::leave_journal() noexcept {
  // If the log has stopped, the slot is all that is left of this thread.
  if (journal_ && journal_->journal().is_going())
    FirstFailure{}.attempt([this] { journal_->give_back_slot(); });
  if (!broken_ && !has_keeper_ && !session_.settings_for_sinks().keeps_events()) sinks_.log.reset();
  journal_.reset();
}

}  // namespace tracefold
