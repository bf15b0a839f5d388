#include "adapters/sampling/x86_64/ticker.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <utility>

#include "adapters/perf/perf_event.hpp"

// Unwinders and debuggers know a signal's frame by these very instructions, if no table covers them.
extern "C" void tracefold_return_from_tick();
asm(R"(
  .pushsection .text
  .p2align 4
  nop
  .globl tracefold_return_from_tick
  .hidden tracefold_return_from_tick
  .type tracefold_return_from_tick, @function
tracefold_return_from_tick:
  movq $15, %rax
  syscall
  .size tracefold_return_from_tick, . - tracefold_return_from_tick
  .popsection
)");

namespace tracefold::sampling {
namespace {

constexpr int kTickSignal = __SIGRTMIN;
constexpr std::uint64_t kSecond = 1'000'000'000;

using SignalHandler = void(int, siginfo_t*, void*);

/// The C library's sigaction() refuses this signal.
struct KernelAction {
  SignalHandler* handler;
  unsigned long flags;
  void (*restorer)();
  std::uint64_t held;
};

constinit std::atomic<TickHandler*> tick_handler = nullptr;
constinit std::atomic<SignalHandler*> cancel_handler = nullptr;

/// A cancellation unwinds through this.
void on_signal(int signal, siginfo_t* about, void* context) {
  if (about->si_code == SI_TIMER || about->si_code == POLL_IN) {
    const int missed = about->si_code == SI_TIMER ? about->si_overrun : 0;
    tick_handler.load()(*static_cast<ucontext_t*>(context), 1 + static_cast<unsigned>(missed));
  } else if (SignalHandler* const handler = cancel_handler) {
    handler(signal, about, context);
  }
}

KernelAction current_action() {
  KernelAction action{};
  syscall(SYS_rt_sigaction, kTickSignal, nullptr, &action, sizeof action.held);
  return action;
}

/// Before 5.10, a timer's signal was raised in the interrupt, even in the middle of a system call.
bool has_harmless_timers() {
  utsname system{};
  uname(&system);
  char* rest = nullptr;
  const long major = std::strtol(system.release, &rest, 10);
  return major > 5 || (major == 5 && *rest == '.' && std::strtol(rest + 1, nullptr, 10) >= 10);
}

/// A timer is looked at only this often.
std::uint64_t kernel_tick() {
  timespec resolution{};
  clock_getres(CLOCK_MONOTONIC_COARSE, &resolution);
  return static_cast<std::uint64_t>(resolution.tv_nsec);
}

}  // namespace

bool handles_ticks() noexcept { return current_action().handler == on_signal; }

void handle_ticks(TickHandler* handler) noexcept {
  constexpr unsigned long kHasRestorer = 0x04000000;
  tick_handler = handler;
  const KernelAction before = current_action();
  if (before.handler == on_signal) return;
  if ((before.flags & SA_SIGINFO) != 0) cancel_handler = before.handler;
  const KernelAction action{on_signal, SA_SIGINFO | SA_RESTART | kHasRestorer, tracefold_return_from_tick,
                            UINT64_MAX};
  syscall(SYS_rt_sigaction, kTickSignal, &action, nullptr, sizeof action.held);
}

bool Ticker::start_timer(pid_t thread, std::uint64_t period) {
  constexpr unsigned kOneThreadsTime = 6;  // As pthread_getcpuclockid() makes it, which needs a pthread_t.
  const auto clock = static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3U | kOneThreadsTime);
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = kTickSignal;
  event._sigev_un._tid = thread;
  if (syscall(SYS_timer_create, clock, &event, &timer_) != 0) return false;
  const timespec interval{static_cast<time_t>(period / kSecond), static_cast<long>(period % kSecond)};
  const itimerspec times{interval, interval};
  return syscall(SYS_timer_settime, timer_, 0, &times, nullptr) == 0;
}

/// The mapped page keeps it alive, so the program finds no descriptor that it did not open.
bool Ticker::start_event(pid_t thread, std::uint64_t period) {
  perf_event_attr attributes = user_mode_event(PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK);
  attributes.sample_period = period;
  const Descriptor event = open_event(attributes, thread);
  if (!event.is_open()) return false;
  const f_owner_ex owner{F_OWNER_TID, thread};
  if (fcntl(event.get(), F_SETOWN_EX, &owner) == 0 && fcntl(event.get(), F_SETSIG, kTickSignal) == 0 &&
      fcntl(event.get(), F_SETFL, O_ASYNC) == 0)
    event_page_ = map_event(event.get(), page_size());
  return event_page_ != nullptr;
}

bool Ticker::start(pid_t thread, unsigned per_second) noexcept {
  const std::uint64_t period = kSecond / per_second;
  const bool may_use_timer = has_harmless_timers();
  if ((!may_use_timer || period < kernel_tick()) && start_event(thread, period)) return true;
  return may_use_timer && start_timer(thread, period);
}

void Ticker::stop() noexcept {
  if (timer_ >= 0) syscall(SYS_timer_delete, std::exchange(timer_, -1));
  if (event_page_ != nullptr) munmap(std::exchange(event_page_, nullptr), page_size());
}

}  // namespace tracefold::sampling
