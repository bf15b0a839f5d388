#include "runtime/journal/keeper.hpp"

#include <link.h>

#include <algorithm>
#include <ctime>

#include "model/team.hpp"
#include "runtime/own_work.hpp"
#include "runtime/private_heap.hpp"

namespace tracefold::journal {
namespace {

constexpr long kBeat = 250'000'000;
constexpr Nanoseconds kLongestBetweenCheckpoints = 4'000'000'000;

/// The C library cuts every thread's variables from its stack, and Fortran's can be huge.
std::size_t stack_bytes() {
  std::size_t bytes = std::size_t{1} << 20U;
  dl_iterate_phdr(
      [](dl_phdr_info* module, std::size_t /*size*/, void* sum) {
        for (const ElfW(Phdr) & segment : std::span{module->dlpi_phdr, module->dlpi_phnum})
          *static_cast<std::size_t*>(sum) += segment.p_type == PT_TLS ? segment.p_memsz + segment.p_align : 0;
        return 0;
      },
      &bytes);
  return bytes;
}

/// False if the semaphore was posted meanwhile.
bool sleep_a_beat(sem_t& stop) {
  constexpr long kSecond = 1'000'000'000;
  timespec until{};
  clock_gettime(CLOCK_MONOTONIC, &until);
  until = {until.tv_sec + (until.tv_nsec + kBeat) / kSecond, (until.tv_nsec + kBeat) % kSecond};
  return sem_clockwait(&stop, CLOCK_MONOTONIC, &until) != 0;
}

}  // namespace

bool Keeper::start(Duties duties) {
  if (is_running_) return true;
  duties_ = std::move(duties);
  sem_init(&stop_, 0, 0);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, stack_bytes());
  const SignalHold inherited;
  const auto run = [](void* keeper) -> void* {
    if (share_private_heap != nullptr) share_private_heap();
    static_cast<Keeper*>(keeper)->run();
    if (leave_private_heap != nullptr) leave_private_heap();
    return nullptr;
  };
  is_running_ = pthread_create(&thread_, &attributes, run, this) == 0;
  pthread_attr_destroy(&attributes);
  return is_running_;
}

void Keeper::stop() {
  if (!is_running_.exchange(false)) return;
  sem_post(&stop_);
  pthread_join(thread_, nullptr);
}

void Keeper::run() {
  tracefold_hook_state.activity = Activity::Deaf;
  pthread_setname_np(pthread_self(), "tracefold");
  const Nanoseconds started = monotonic_now();
  Nanoseconds due = started;
  while (sleep_a_beat(stop_)) {
    FirstFailure{}.attempt(duties_.beat);
    const Nanoseconds now = monotonic_now();
    if (now < due) continue;
    FirstFailure{}.attempt(duties_.checkpoint);
    due = now + std::min((now - started) / 2, kLongestBetweenCheckpoints);
  }
}

}  // namespace tracefold::journal
