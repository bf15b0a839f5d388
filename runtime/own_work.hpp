// Guards that hide Tracefold's own work from the program that it runs in.
#pragma once

#include <pthread.h>

#include <cerrno>
#include <cfenv>
#include <csignal>
#include <utility>

#include "runtime/hooks/hooks.hpp"

namespace tracefold {

/// Puts back errno and the floating-point flags, and holds off floating-point traps and cancellation.
class ProgramState {
 public:
  ProgramState() {
    std::feholdexcept(&floating_point_);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation_);
  }
  ProgramState(const ProgramState&) = delete;
  ProgramState& operator=(const ProgramState&) = delete;
  ~ProgramState() {
    pthread_setcancelstate(cancellation_, nullptr);
    std::fesetenv(&floating_point_);
    errno = errno_;
  }

 private:
  int errno_ = errno;
  int cancellation_ = 0;
  std::fenv_t floating_point_{};
};

/// Puts signals off while a lock is held, since a handler may call exit() or jump away and never return.
class SignalHold {
 public:
  SignalHold() {
    sigset_t held;
    sigfillset(&held);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS}) sigdelset(&held, fault);
    pthread_sigmask(SIG_BLOCK, &held, &before_);
  }
  SignalHold(const SignalHold&) = delete;
  SignalHold& operator=(const SignalHold&) = delete;
  ~SignalHold() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

/// Swallows a signal that Tracefold's own writing raises, and that would end the program.
class SignalDiscard {
 public:
  explicit SignalDiscard(int signal) : signal_{signal} {
    sigemptyset(&held_);
    sigaddset(&held_, signal);
    pthread_sigmask(SIG_BLOCK, &held_, &before_);
  }
  SignalDiscard(const SignalDiscard&) = delete;
  SignalDiscard& operator=(const SignalDiscard&) = delete;
  ~SignalDiscard() {
    const timespec no_wait{};
    if (sigismember(&before_, signal_) == 0) sigtimedwait(&held_, nullptr, &no_wait);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  int signal_;
  sigset_t held_{};
  sigset_t before_{};
};

/// For work that calls other libraries, which may call the program's own instrumented malloc.
class OwnWork {
 public:
  OwnWork() = default;
  OwnWork(const OwnWork&) = delete;
  OwnWork& operator=(const OwnWork&) = delete;
  ~OwnWork() { tracefold_hook_state.activity = before_; }

 private:
  Activity before_ = std::exchange(tracefold_hook_state.activity, Activity::Deaf);
  ProgramState program_;
};

}  // namespace tracefold
