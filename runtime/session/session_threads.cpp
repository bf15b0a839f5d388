// How a session starts and closes its threads' recorders.
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <climits>

#include "runtime/own_work.hpp"
#include "runtime/recorder/thread_recorder.hpp"
#include "runtime/session/session.hpp"

namespace tracefold {

void Session::end_thread(void* recorder) {
  // The program's own destructors of thread data may yet call MPI, so this asks to run again after them.
  // The last of the rounds is left to the sanitizers.
  [[gnu::tls_model("initial-exec")]] static constinit thread_local int round = 0;
  if (++round < PTHREAD_DESTRUCTOR_ITERATIONS - 1 &&
      pthread_setspecific(instance()->thread_exit_key_, recorder) == 0)
    return;
  const SignalHold signals;
  tracefold_hook_state.activity = Activity::Deaf;
  const ProgramState saved;
  static_cast<ThreadRecorder*>(recorder)->end_thread();
}

ThreadRecorder* Session::start_thread(HookState& state) noexcept {
  if (phase_ != Phase::Recording) return nullptr;
  try {
    const std::scoped_lock lock{threads_mutex_};
    if (phase_ != Phase::Recording) return nullptr;
    const Nanoseconds start = monotonic_now();
    if (metering_ && !std::exchange(has_started_counters_, true)) start_counters();
    ThreadMeters meters = metering_ ? metering_->start_thread() : ThreadMeters{};
    const bool is_main = static_cast<std::uint64_t>(gettid()) == pid_;
    threads_.push_back(std::make_unique<ThreadRecorder>(
        *this, &state, static_cast<std::uint32_t>(threads_.size()), is_main, std::move(meters)));
    pthread_setspecific(thread_exit_key_, threads_.back().get());
    if (threads_.size() == 1) {
      // A program without MPI has no other moment at which this thread is sure to be at hand.
      threads_.back()->hook_meter().time_events(*threads_.back());
    }
    if (journal::Journal* const journal = journal_) threads_.back()->attach(*journal, keeper_.is_running());
    if (threads_.size() == 1) start_up_ += monotonic_now() - start;
    return threads_.back().get();
  } catch (...) {
    note_lost_thread();
    return nullptr;
  }
}

std::vector<ThreadRecorder*> Session::all_threads() {
  const std::scoped_lock lock{threads_mutex_};
  std::vector<ThreadRecorder*> all(threads_.size());
  std::ranges::transform(threads_, all.begin(), &std::unique_ptr<ThreadRecorder>::get);
  return all;
}

std::vector<ThreadRecorder*> Session::close_threads() {
  const std::scoped_lock lock{threads_mutex_};
  phase_ = Phase::Over;
  std::vector<ThreadRecorder*> usable;
  for (const auto& thread : threads_) {
    thread->close();
    if (!thread->is_broken()) usable.push_back(thread.get());
  }
  // Every rank has a thread 0, even if all its events came from others.
  if (std::ranges::none_of(usable, &ThreadRecorder::is_main)) {
    usable.push_back(
        threads_.emplace_back(std::make_unique<ThreadRecorder>(*this, nullptr, kNone, true, ThreadMeters{}))
            .get());
    usable.back()->close();
    if (usable.back()->is_broken()) throw std::bad_alloc{};
  }
  std::ranges::stable_sort(usable, {}, &ThreadRecorder::place);
  std::stable_partition(usable.begin(), usable.end(), std::mem_fn(&ThreadRecorder::is_main));
  // Readers take thread 0 for the one that stands for the rank in MPI.
  std::stable_partition(usable.begin(), usable.end(),
                        [this](const auto* thread) { return thread == mpi_thread_; });
  return usable;
}

void Session::alert_threads() noexcept {
  const std::scoped_lock lock{threads_mutex_};
  for (const auto& thread : threads_) thread->alert();
}

}  // namespace tracefold
