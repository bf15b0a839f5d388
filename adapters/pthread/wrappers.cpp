#include "adapters/pthread/wrappers.hpp"

#include <unistd.h>

#include <algorithm>

#include "adapters/pthread/recorded_calls.hpp"

namespace tracefold::pthreads {

void* wrapper_among(std::string_view name, std::initializer_list<Wrapper> wrappers) {
  const auto* const found = std::ranges::find(wrappers, name, &Wrapper::name);
  return found == wrappers.end() ? nullptr : found->address;
}

void* wrapper_of(std::string_view name) {
  void* const of_threads = thread_wrapper_of(name);
  return of_threads != nullptr ? of_threads : mutex_wrapper_of(name);
}

void admit_main_thread(bool by_locking) {
  if (gettid() == getpid()) main_thread = pthread_self();
  locks_start_recording = by_locking;
}

}  // namespace tracefold::pthreads
