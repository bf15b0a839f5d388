#include "adapters/sampling/sampler.hpp"

#include <pthread.h>
#include <unistd.h>

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>

#include "adapters/sampling/x86_64/ticker.hpp"
#include "adapters/sampling/x86_64/unwinder.hpp"
#include "adapters/threads/references.hpp"
#include "runtime/errno_keeper.hpp"
#include "runtime/own_work.hpp"
#include "runtime/recorder/thread_recorder.hpp"
#include "runtime/session/session.hpp"

namespace tracefold::sampling {
namespace {

struct SampledThread {
  Unwinder unwinder;
  Ticker ticker;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local SampledThread* sampled_thread = nullptr;

void append_stack(Ticks ticks, std::span<const Word> words) {
  append_slowly(header_of(RecordType::Stack, words.size() / 2), ticks, words);
}

Registers registers_in(const ucontext_t& context) {
  constexpr std::array<int, kRegisters> kPlaces{REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                                REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                                REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
  Registers registers;
  for (std::uint8_t number = 0; number < kRegisters; ++number)
    registers.set(number, static_cast<Word>(context.uc_mcontext.gregs[kPlaces[number]]));
  return registers;
}

bool has_stack_for_drain(const HookState& state, Word stack_pointer) {
  constexpr Word kNeeded = Word{48} << 10U;
  return stack_pointer > state.stack_low + kNeeded && stack_pointer < state.stack_high;
}

/// A shell or a launcher must not claim the directory, and is told from a program only by how little it
/// computes.
void open_journal_when_busy(const HookState& state, const Registers& registers, unsigned periods) {
  static constinit std::atomic<std::uint64_t> all_periods = 0;
  Session& session = *Session::instance();
  if (session.may_get_journal() && session.is_plain_run() &&
      2 * (all_periods += periods) > session.samples_per_second() && state.recorder != nullptr &&
      has_stack_for_drain(state, registers.values[kRsp] - (Word{256} << 10U)) &&
      !may_be_allocating(registers.values[kRip]))
    session.open_journal_if_alone();
}

void take_sample(const ucontext_t& interrupted, unsigned periods) noexcept {
  const HookState& state = tracefold_hook_state;
  if (state.activity != Activity::Idle || state.nesting != Nesting::Outside) return;
  const Registers registers = registers_in(interrupted);
  const ErrnoKeeper keeper;
  // A thread that is older than the measurement starts to record here, which needs malloc.
  if (state.recorder == nullptr && !may_be_allocating(registers.values[kRip])) start_recording_thread();
  if (const HookGuard guard;
      guard && sampled_thread != nullptr &&
      (!state.recorder->is_full() || has_stack_for_drain(state, registers.values[kRsp]))) {
    const Nanoseconds weight =
        Nanoseconds{1'000'000'000} / Session::instance()->samples_per_second() * periods;
    append_stack(kNow, sampled_thread->unwinder.unwind(registers, 0, weight));
  }
  open_journal_when_busy(state, registers, periods);
}

class Sampler final : public StackSource {
 public:
  void start_thread() noexcept override {
    Session& session = *Session::instance();
    const HookState& state = tracefold_hook_state;
    try {
      sampled_thread = new SampledThread{{state.stack_low, state.stack_high}, {}};
      const std::scoped_lock lock{mutex_};
      if (auto early = early_tickers_.extract(gettid())) early.mapped().stop();
    } catch (...) {
      return session.warn("out of memory: a thread is not sampled");
    }
    handle_ticks(take_sample);
    if (!sampled_thread->ticker.start(gettid(), session.samples_per_second())) {
      session.warn(
          "a thread is not sampled: the kernel gave it no timer that leaves system calls alone, which takes "
          "Linux 5.10 or perf_event_open");
    }
  }

  void end_thread() noexcept override {
    const std::unique_ptr<SampledThread> ended{std::exchange(sampled_thread, nullptr)};
    if (ended) ended->ticker.stop();
  }

  [[gnu::noinline]] void record_path(Word frame) noexcept override {
    if (sampled_thread == nullptr) return;
    Registers registers;
    Word* const values = registers.values.data();
    asm volatile("leaq 0(%%rip), %%rax; movq %%rax, %0; movq %%rsp, %1; movq %%rbp, %2; movq %%rbx, %3"
                 : "=m"(values[kRip]), "=m"(values[kRsp]), "=m"(values[kRbp]), "=m"(values[kRbx])
                 :
                 : "rax");
    registers.known = 1U << kRip | 1U << kRsp | 1U << kRbp | 1U << kRbx;
    append_stack(0, sampled_thread->unwinder.unwind(registers, frame, 0));
  }

  void finish() noexcept override {
    if (sampled_thread != nullptr && !handles_ticks())
      Session::instance()->warn("sampling ended early, when a library cancelled a thread");
    if (sampled_thread != nullptr) sampled_thread->ticker.stop();
  }

  /// Those that libraries have started in their constructors.
  void tick_on_other_threads() {
    const std::scoped_lock lock{mutex_};
    for (const auto& entry : std::filesystem::directory_iterator{"/proc/self/task"}) {
      const pid_t thread = std::stoi(entry.path().filename());
      if (thread != gettid()) early_tickers_[thread].start(thread, Session::instance()->samples_per_second());
    }
  }

 private:
  std::mutex mutex_;
  std::map<pid_t, Ticker> early_tickers_;
};

using ThreadBody = void*(void*);

struct ThreadStart {
  ThreadBody* body;
  void* argument;
};

void* run_sampled(void* given) {
  const ThreadStart start = *static_cast<ThreadStart*>(given);
  {
    const OwnWork own_work;
    delete static_cast<ThreadStart*>(given);
  }
  start_recording_thread();
  return start.body(start.argument);
}

int create_thread(pthread_t* thread, const pthread_attr_t* attributes, ThreadBody* body, void* argument) {
  auto* const real = real_function<"pthread_create", decltype(create_thread)>();
  ThreadStart* start = nullptr;
  if (shows_waits() && threads::admit_thread()) {
    const OwnWork own_work;
    FirstFailure{}.attempt([&] { start = new ThreadStart{body, argument}; });
  }
  if (start == nullptr) return real(thread, attributes, body, argument);
  const int result = real(thread, attributes, run_sampled, start);
  if (result != 0) {
    const OwnWork own_work;
    delete start;
  }
  return result;
}

/// The first call puts the C library's handler in place of Tracefold's.
int cancel_thread(pthread_t thread) {
  const int result = real_function<"pthread_cancel", int(pthread_t)>()(thread);
  const ErrnoKeeper keeper;
  handle_ticks(take_sample);
  return result;
}

}  // namespace

void prepare() noexcept {
  Session& session = *Session::instance();
  if (!session.is_recording() || session.samples_per_second() == 0) return;
  const OwnWork own_work;
  FirstFailure{}.attempt([] {
    find_owners();
    offer_waiting_calls();
    offer_stand_ins(
        std::array{for_program<"pthread_create">(create_thread), for_all<"pthread_cancel">(cancel_thread)});
    stack_source = std::make_unique<Sampler>().release();
  });
}

void start() noexcept {
  if (stack_source == nullptr || !Session::instance()->is_worth_watching()) return;
  start_recording_thread();
  if (sampled_thread == nullptr) return;
  const OwnWork own_work;
  FirstFailure{}.attempt([] { static_cast<Sampler*>(stack_source)->tick_on_other_threads(); });
}

}  // namespace tracefold::sampling
