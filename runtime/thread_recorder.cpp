#include "runtime/thread_recorder.hpp"

#include <pthread.h>
#include <sys/resource.h>

#include <algorithm>

#include "runtime/race_detector.hpp"
#include "runtime/session.hpp"

extern "C" void* __libc_stack_end;

namespace tracefold {
namespace {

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

RoundMeter::Meaning meaning_of(const Catalog::RegionSource& region) {
  if (region.paradigm != Paradigm::Mpi) return RoundMeter::Meaning::Compute;
  return region.library_call().milestone == LibraryCall::Milestone::StartsMpi ? RoundMeter::Meaning::Init
                                                                              : RoundMeter::Meaning::Call;
}

}  // namespace

ThreadRecorder::ThreadRecorder(Session& session, HookState* state, bool is_main,
                               std::unique_ptr<ThreadCounters> counters, std::size_t counter_count)
    : session_{session},
      clock_{session.clock()},
      state_{state},
      is_main_{is_main},
      counters_{session, std::move(counters), counter_count},
      begin_{is_main ? clock_.start_time() : monotonic_now()},
      log_blocks_{session.spool()} {
  if (state == nullptr) return;
  // A block of this size has pages of its own, which go back to the system when the thread ends.
  buffer_.reserve(2 * kBufferWords);
  buffer_.resize(kBufferWords + kLongestRecord);
  find_stack(*state, is_main);
  state->cursor = buffer_.data();
  state->limit = clock_.uses_counter() && counters_.count() == 0 ? buffer_.data() + kBufferWords : nullptr;
}

/// Put off until the first drain, by which time the ranks have usually agreed on what to record.
void ThreadRecorder::make_sinks() {
  const Settings& settings = session_.settings_for_sinks();
  if (settings.modes.profile) profile_.emplace(counters_.count());
  if (settings.modes.folded) {
    const auto is_mpi = [this](RegionId region) {
      return catalog().regions()[region].paradigm == Paradigm::Mpi;
    };
    folder_.emplace(Folder::Setup{counters_.count(), is_mpi, settings.folding_memory}, session_.spool());
  }
  if (settings.modes.folded && !settings.timing.keeps_timestamps)
    rounds_.emplace([this](RegionId region) { return meaning_of(catalog().regions()[region]); });
  if (settings.keeps_events()) log_.emplace(log_blocks_);
  RecordDecoder::Setup setup{counters_.count(), 1, 1,
                             [this](const std::string& text) { session_.warn(text); }};
  if (state_ != nullptr) {
    setup.stack_low = state_->stack_low;
    setup.stack_high = state_->stack_high;
  }
  decoder_.emplace(std::move(setup), begin_, static_cast<EventSink&>(*this));
}

void ThreadRecorder::consume(std::span<const Event> events) {
  if (profile_) profile_->consume(events);
  if (folder_) folder_->consume(events);
  if (rounds_) rounds_->consume(events);
  if (log_) log_->consume(events);
}

void ThreadRecorder::decode_buffer() {
  if (!decoder_) make_sinks();
  if (state_ == nullptr) return;
  const Word* const end = std::atomic_ref{state_->cursor}.load(std::memory_order_acquire);
  announce_acquire(&state_->cursor);
  decoder_->decode({buffer_.data(), end}, clock_.scale());
}

void ThreadRecorder::break_down() noexcept {
  closed_ = broken_ = true;
  profile_.reset();
  folder_.reset();
  rounds_.reset();
  log_.reset();
  session_.note_loss("out of memory: a thread's events are missing");
}

bool ThreadRecorder::drain() noexcept {
  const std::scoped_lock lock{mutex_};
  if (closed_) return false;
  try {
    decode_buffer();
  } catch (...) {
    break_down();
  }
  state_->cursor = buffer_.data();
  return !closed_;
}

void ThreadRecorder::close() noexcept {
  const std::scoped_lock lock{mutex_};
  if (std::exchange(closed_, true)) return;
  try {
    // The main thread lasts as long as the program. Any other ends with its last event, since it may
    // have been idle in a pool ever since.
    std::array<std::int64_t, kMaxValues> counters{};
    const std::size_t counted = is_main_ && state_ == &tracefold_hook_state ? counters_.read(counters) : 0;
    const Nanoseconds end = is_main_ ? monotonic_now() : 0;
    decode_buffer();
    decoder_->close(end, std::span{counters}.first(counted));
    if (log_) log_->flush();
    if (state_ != nullptr)
      lost_events_ = std::atomic_ref{state_->lost_events}.load(std::memory_order_relaxed);
  } catch (...) {
    break_down();
  }
}

void ThreadRecorder::end_thread() noexcept {
  close();
  counters_.stop();
  buffer_ = std::vector<Word>{};
}

}  // namespace tracefold
