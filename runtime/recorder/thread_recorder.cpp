#include "runtime/recorder/thread_recorder.hpp"

#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>

#include "runtime/filter/exclusions.hpp"
#include "runtime/hooks/counter_watch.hpp"
#include "runtime/hooks/race_detector.hpp"
#include "runtime/hooks/recording_switch.hpp"
#include "runtime/own_work.hpp"
#include "runtime/sampling/stack_source.hpp"
#include "runtime/session/session.hpp"

extern "C" void* __libc_stack_end;

namespace tracefold {
namespace {

constexpr std::size_t kCoderMemory = std::size_t{2} << 20U;

void find_stack(HookState& state, bool is_main) {
  if (is_main) {
    // Asking pthreads would call malloc, and this may be running inside the program's own.
    rlimit limit{};
    getrlimit(RLIMIT_STACK, &limit);
    state.stack_high = address_of(__libc_stack_end);
    state.stack_low =
        state.stack_high - std::min<Word>({limit.rlim_cur, Word{1} << 36U, state.stack_high / 2});
    return;
  }
  pthread_attr_t attributes;
  void* low = nullptr;
  std::size_t size = 0;
  if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &low, &size);
    pthread_attr_destroy(&attributes);
  }
  state.stack_low = std::max<Word>(address_of(low), 1);
  state.stack_high = state.stack_low + size;
}

/// Never destroyed, since hooks may fire until the very end.
Mute& process_mutes() {
  static auto* const start = new Mute;
  return *start;
}

RoundMeter::Meaning meaning_of(const Catalog::RegionSource& region) {
  if (region.paradigm != Paradigm::Mpi) return RoundMeter::Meaning::Compute;
  return region.library_call->milestone == LibraryCall::Milestone::StartsMpi ? RoundMeter::Meaning::Init
                                                                             : RoundMeter::Meaning::Call;
}

}  // namespace

ThreadRecorder::ThreadRecorder(Session& session, HookState* state, std::uint32_t number, bool is_main,
                               ThreadMeters meters)
    : session_{session},
      clock_{session.clock()},
      state_{state},
      number_{number},
      is_main_{is_main},
      counters_{session, std::move(meters)},
      begin_{is_main ? clock_.start_time() : monotonic_now()},
      log_blocks_{session.spool()} {
  if (state == nullptr) return;
  // NOLINTNEXTLINE(modernize-avoid-c-arrays)
  own_buffer_ = std::make_unique_for_overwrite<Word[]>(kBufferCapacity);
  find_stack(*state, is_main);
  // Its page faults would be counted as the program's.
  if (counters_.count() > 0) std::fill_n(own_buffer_.get(), kBufferCapacity, 0);
  decoded_ = state->cursor = buffer_ = own_buffer_.get();
  state->seal = &own_seal_;
  set_limit();
}

void ThreadRecorder::set_limit() {
  const bool is_plain = clock_.uses_counter() && !counters_.needs_slow_path() && !silencer_.is_watching() &&
                        !wants_slot_ && stack_source == nullptr;
  tracefold_counter_watch.limit = buffer_ + kBufferWords;
  Word* const limit = counters_.count() > 0 ? watched_limit() : buffer_ + kBufferWords;
  state_->limit = is_plain ? limit : nullptr;
  // Afterwards, since that may have undone the alert of a thread that has just moved the switch.
  if (misses_switch(is_marked_off_)) state_->limit = nullptr;
}

void ThreadRecorder::watch_hook(Word header) noexcept {
  if (silencer_.wants(header)) {
    const SignalHold signals;
    const ProgramState saved;
    silencer_.silence(header);
  }
  set_limit();
}

/// Put off until the first drain, by which time the ranks have usually agreed on what to record.
void ThreadRecorder::make_sinks() {
  const Settings& settings = session_.settings_for_sinks();
  if (settings.modes.profile || session_.keeps_totals()) sinks_.profile.emplace(counters_.count());
  if (settings.modes.folded) {
    const auto is_mpi = [this](RegionId region) {
      return catalog().regions()[region].paradigm == Paradigm::Mpi;
    };
    // The timestamp coder needs the rest, at the end.
    const std::size_t memory =
        settings.folding_memory -
        (settings.timing.keeps_timestamps ? std::min(settings.folding_memory / 5, kCoderMemory) : 0);
    sinks_.folder.emplace(Folder::Setup{counters_.count(), is_mpi, memory}, session_.spool());
  }
  if (settings.modes.folded && !settings.timing.keeps_timestamps)
    sinks_.rounds.emplace([this](RegionId region) { return meaning_of(catalog().regions()[region]); });
  if (settings.keeps_events()) sinks_.log.emplace(log_blocks_);
  RecordDecoder::Setup setup{counters_.count(), 1, 1,
                             [this](const std::string& text) { session_.warn(text); }};
  if (state_ != nullptr) {
    setup.stack_low = state_->stack_low;
    setup.stack_high = state_->stack_high;
  }
  setup.mutes = &process_mutes();
  setup.throttles = settings.throttles;
  setup.excludes_function = [this](Word address) {
    return filter_excludes_function(address, decoder_->latest_unload());
  };
  setup.excludes_user_region = filter_excludes_user_region;
  setup.excludes_described = filter_excludes_described;
  setup.note_hidden_messages = [this] { session_.note_hidden_messages(); };
  setup.shortcut = sinks_.shortcut_for(decoder_);
  decoder_.emplace(std::move(setup), begin_, sinks_);
}

std::span<const Word> ThreadRecorder::fresh_records() const {
  if (state_ == nullptr) return {};
  const Word* const end = std::atomic_ref{state_->cursor}.load(std::memory_order_acquire);
  announce_acquire(&state_->cursor);
  // A thread that ended unnoticed may have left its variables to another.
  return {decoded_, end >= decoded_ && end <= buffer_ + kBufferCapacity ? end : decoded_};
}

void ThreadRecorder::decode_buffer(const std::function<bool()>& should_stop) {
  if (!decoder_) make_sinks();
  const std::span<const Word> records = fresh_records();
  decoded_at_ = clock_.read_both();
  decoded_ += decoder_->decode(records, clock_.scale_up_to(decoded_at_), should_stop);
}

void ThreadRecorder::decode_in_place() {
  const Word* const before = decoded_;
  decode_buffer({});
  seal_of_decoded_ += sum_of({before, decoded_});
}

void ThreadRecorder::restart_in(Word* buffer) {
  const std::span<const Word> rest = fresh_records();
  seal_of_decoded_ = *state_->seal - sum_of(rest);
  state_->cursor = std::ranges::copy(rest, buffer).out;
  decoded_ = buffer_ = buffer;
  commit();
  set_limit();
}

void ThreadRecorder::break_down() noexcept {
  closed_ = broken_ = true;
  sinks_.reset();
  session_.note_lost_thread();
}

bool ThreadRecorder::drain() noexcept {
  const std::scoped_lock lock{mutex_};
  if (closed_) return false;
  // An event on a new call path costs a hundred times as much as one in a tight loop.
  constexpr Nanoseconds kLongestDrain = 200'000;
  static_assert(RecordDecoder::kLeastWords > kLongestRecord + 3, "room for the pause and the next record");
  const Nanoseconds deadline = monotonic_now() + kLongestDrain;
  try {
    decode_buffer([deadline] { return monotonic_now() > deadline; });
    silencer_.watch_for(decoder_->take_needless_hooks(), decoder_->latest_unload());
    // Until the next commit, a recovery needs this buffer as it is.
    const bool changes_buffer = slot_ != nullptr && !fresh_records().empty();
    restart_in(changes_buffer ? slot_->buffers[buffer_ == slot_->buffers[0].data() ? 1 : 0].data() : buffer_);
    if (!has_keeper_ && (journal_->is_checkpointing() || journal_->has_long_tail())) {
      advance_checkpoint(true);
      journal_->write_pieces();
    }
    if (!has_keeper_) session_.note_metrics();
  } catch (...) {
    break_down();
  }
  return !closed_;
}

void ThreadRecorder::close() noexcept {
  const std::scoped_lock whole{checkpoint_mutex_};
  const std::scoped_lock lock{mutex_};
  if (std::exchange(closed_, true)) return;
  try {
    // The main thread lasts as long as the program. Any other ends with its last event, since it may
    // have been idle in a pool ever since.
    std::array<std::int64_t, kMaxValues> counters{};
    const std::size_t counted = is_main_ && state_ == &tracefold_hook_state ? counters_.read(counters) : 0;
    const Nanoseconds end = is_main_ ? monotonic_now() : 0;
    if (journal_) {
      checkpoint_at_once();
    } else {
      decode_buffer({});
    }
    say_farewell();
    close_sinks(end, std::span{counters}.first(counted));
    if (state_ != nullptr)
      lost_events_ = std::atomic_ref{state_->lost_events}.load(std::memory_order_relaxed);
  } catch (...) {
    break_down();
  }
}

void ThreadRecorder::close_sinks(Nanoseconds end, std::span<const std::int64_t> counters) {
  decoder_->close(end, counters);
  if (sinks_.log) sinks_.log->flush();
  if (sinks_.profile) sinks_.profile->finish();
}

/// After all that the thread has recorded.
void ThreadRecorder::say_farewell() {
  if (!farewell_.is_promised()) return;
  decode_in_place();
  const Ticks time = farewell_.time();
  decoder_->end_with(farewell_.kind(), farewell_.field(), time != 0 ? time : decoded_at_.ticks);
  farewell_.withdraw();
}

void ThreadRecorder::end_thread() noexcept {
  has_ended_ = true;
  if (const std::scoped_lock lock{mutex_}; !closed_) {
    try {
      say_farewell();
    } catch (...) {
      break_down();
    }
  }
  if (stack_source != nullptr) stack_source->end_thread();
  // A journal that comes later needs the decoder as it is now.
  if (is_main_ || !session_.may_get_journal()) close();
  counters_.stop();
  const std::scoped_lock whole{checkpoint_mutex_};
  const std::scoped_lock lock{mutex_};
  try {
    if (!closed_) decode_buffer({});
    if (!closed_ && sinks_.log) sinks_.log->flush();
    if (!closed_ && journal_) checkpoint_at_once();
  } catch (...) {
    break_down();
  }
  lost_events_ = state_->lost_events;
  state_->waits = nullptr;
  state_->limit = nullptr;
  state_ = nullptr;
  slot_ = nullptr;
  if (closed_) leave_journal();
  own_buffer_.reset();
  silencer_ = {};
}

}  // namespace tracefold
