// How the adapter reaches the core, which exports nothing but its hooks.
#pragma once

#include <atomic>

#include "runtime/hooks/library_hooks.hpp"
#include "runtime/hooks/mpi_host.hpp"

namespace tracefold::mpi {

class CoreLink {
 public:
  /// Threads that race to the first MPI call each do this, with the same result.
  static void connect(MpiHost& host) {
    const MpiHost::ThreadVariables own = host.thread_variables();
    hook_offset = address_of(own.hooks) - thread_anchor();
    wrapper_offset = address_of(own.wrappers) - thread_anchor();
    the_host = &host;
  }

  static MpiHost& host() { return *the_host.load(std::memory_order_relaxed); }
  static HookState& hook_state() { return variable_at<HookState>(hook_offset); }
  static WrapperState& wrapper_state() { return variable_at<WrapperState>(wrapper_offset); }

 private:
  template <class Variable>
  static Variable& variable_at(const std::atomic<Word>& offset) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return *reinterpret_cast<Variable*>(thread_anchor() + offset.load(std::memory_order_relaxed));
  }

  static inline std::atomic<MpiHost*> the_host = nullptr;
  static inline std::atomic<Word> hook_offset = 0;
  static inline std::atomic<Word> wrapper_offset = 0;
};

using Hooks = LibraryHooks<CoreLink>;

}  // namespace tracefold::mpi
