// The signal that asks a thread for a sample, and the timer that sends it.
//
// The signal is one that the C library keeps for itself, to cancel threads. So no program can handle, block,
// ignore or wait for it. The timers count a thread's own time on the processor, and the kernel raises their
// signal only on the way back to user code. So it never finds a system call to interrupt.
#pragma once

#include <sys/types.h>
#include <ucontext.h>

#include <cstdint>

namespace tracefold::sampling {

/// `periods` is how many the signal stands for. It runs with all signals held off.
using TickHandler = void(const ucontext_t& interrupted, unsigned periods) noexcept;

/// Again after the C library has put its own handler there, which gets all that is no tick.
void handle_ticks(TickHandler* handler) noexcept;
/// False if the C library's handler has taken its place unnoticed.
bool handles_ticks() noexcept;

/// Plain data, so that it can be kept for a thread.
class Ticker {
 public:
  /// False if the kernel has no timer that leaves system calls alone.
  bool start(pid_t thread, unsigned per_second) noexcept;
  void stop() noexcept;

 private:
  bool start_timer(pid_t thread, std::uint64_t period);
  bool start_event(pid_t thread, std::uint64_t period);

  int timer_ = -1;
  void* event_page_ = nullptr;
};

}  // namespace tracefold::sampling
