// Guards that hide Tracefold's own work from the program that it runs in.
#pragma once

#include <pthread.h>

#include <cerrno>
#include <cfenv>
#include <utility>

#include "runtime/hooks.hpp"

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
