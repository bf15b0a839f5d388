// What the wrappers of threads and of mutexes share.
//
// They call the real functions by name, and never take their addresses: that could give the program's own
// stub, which leads back to them. None is noexcept, since a thread that is cancelled unwinds through them.
#pragma once

#include <pthread.h>

#include <atomic>

#include "runtime/hooks/region_hooks.hpp"

namespace tracefold::pthreads {

constexpr RegionDescription call(std::string_view name, RegionRole role = RegionRole::Wrapper) {
  return {.name = name, .file = "PTHREAD", .paradigm = Paradigm::Pthread, .role = role};
}

inline constinit std::atomic<pthread_t> main_thread{};
inline constinit std::atomic<bool> locks_start_recording = false;

/// Threads that a library has started for itself, such as MPI's, have no recorder and get none.
[[gnu::always_inline]] inline bool records_call(bool may_start_recording) {
  const HookState& state = tracefold_hook_state;
  return state.activity == Activity::Idle && state.nesting == Nesting::Outside &&
         (state.recorder != nullptr || (may_start_recording && pthread_self() == main_thread));
}

/// In line, so that the frame and the site are the wrapper's.
[[gnu::always_inline]] inline void enter_call(const DescribedRegion& region) {
  enter_region(region, address_of(__builtin_dwarf_cfa()), address_of(__builtin_return_address(0)));
}

struct Wrapper {
  Wrapper(const DescribedRegion& region, auto* wrapper)
      : name{region.description.name}, address{reinterpret_cast<void*>(wrapper)} {}

  std::string_view name;
  void* address;
};

// These give null if the name is not among theirs.
void* wrapper_among(std::string_view name, std::initializer_list<Wrapper> wrappers);
void* thread_wrapper_of(std::string_view name);
void* mutex_wrapper_of(std::string_view name);

}  // namespace tracefold::pthreads
