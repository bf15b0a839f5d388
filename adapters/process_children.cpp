// The ways to make a process that run no handler of pthread_atfork. Its buffer would still be its parent's,
// since that is mapped from the journal.
#include <sched.h>
#include <unistd.h>

#include <cstdarg>

#include "adapters/linking/redirect.hpp"
#include "runtime/session/session.hpp"

namespace {

using namespace tracefold;

using Fork = pid_t();

constinit Fork* real_fork = nullptr;
constinit decltype(clone)* real_clone = nullptr;

/// Early, because _Fork() is meant for signal handlers, where nothing can be looked up.
[[gnu::constructor]] void find_real_functions() {
  real_fork = reinterpret_cast<Fork*>(hidden_function("_Fork"));
  real_clone = reinterpret_cast<decltype(clone)*>(hidden_function("clone"));
}

struct Task {
  int (*function)(void*);
  void* argument;
};

int run_in_child(void* task) {
  Session::leave_to_parent();
  return static_cast<Task*>(task)->function(static_cast<Task*>(task)->argument);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] pid_t _Fork() noexcept {
  if (real_clone == nullptr) find_real_functions();
  // A C library before 2.34 has none.
  const pid_t child = real_fork != nullptr && real_fork != _Fork ? real_fork() : fork();
  if (child == 0) Session::leave_to_parent();
  return child;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" [[gnu::visibility("default")]] int clone(int (*function)(void*), void* stack, int flags,
                                                    void* argument, ...) noexcept {
  if (real_clone == nullptr) find_real_functions();
  va_list rest;
  va_start(rest, argument);
  auto* const parent_id = va_arg(rest, pid_t*);
  auto* const variables = va_arg(rest, void*);
  auto* const child_id = va_arg(rest, pid_t*);
  va_end(rest);
  Task task{function, argument};
  if (function == nullptr || (flags & (CLONE_VM | CLONE_SETTLS)) != 0)
    return real_clone(function, stack, flags, argument, parent_id, variables, child_id);
  return real_clone(run_in_child, stack, flags, &task, parent_id, variables, child_id);
}
