// How a session ends without MPI_Finalize, and whether it then has results to write.
#include <sys/resource.h>
#include <unistd.h>

#include "runtime/messages.hpp"
#include "runtime/own_work.hpp"
#include "runtime/recorder/thread_recorder.hpp"
#include "runtime/session/session.hpp"

namespace tracefold {

void Session::give_up(std::string_view reason) {
  if (phase_ == Phase::Recording && is_first_launched()) say("warning: " + std::string{reason});
  close_threads();
  withdraw_lone_journal();
}

/// Whether the threads have nothing but I/O and samples. It may close them.
bool Session::has_only_watched() {
  if (has_tried_lone_journal_) return false;
  bool has_watched = settings_.samples_per_second != 0;
  for (const ThreadRecorder* thread : close_threads()) {
    for (const Catalog::RegionSource& region : thread->catalog().regions()) {
      const bool is_watched = region.paradigm == Paradigm::Io || region.paradigm == Paradigm::Sampling;
      if (!is_watched && region.paradigm != Paradigm::Measurement) return false;
      has_watched |= is_watched;
    }
  }
  return has_watched;
}

/// A script under `tracefold run` records nothing itself, and must not displace what its children wrote.
bool Session::is_program_of_run() const {
  rusage own{};
  rusage children{};
  getrusage(RUSAGE_SELF, &own);
  getrusage(RUSAGE_CHILDREN, &children);
  const auto seconds = [](const rusage& usage) {
    return static_cast<double>(usage.ru_utime.tv_sec) + 1e-6 * static_cast<double>(usage.ru_utime.tv_usec);
  };
  const bool did_the_work = settings_.samples_per_second != 0 && seconds(own) > 0.05 + 4 * seconds(children);
  return is_run_target_ && (children.ru_minflt == 0 || did_the_work);
}

void Session::finish_alone() noexcept {
  if (phase_ != Phase::Recording || static_cast<std::uint64_t>(getpid()) != pid_) return;
  const OwnWork own_work;
  reserve_.release();
  try {
    if (joined_) {
      keeper_.stop();
      checkpoint_threads();
      if (is_first_launched()) {
        say("the program ended without MPI_Finalize; 'tracefold recover " + directory_.path().string() +
            "' writes what was recorded");
      }
      return;
    }
    if (all_threads().empty() && !has_lost_thread_) {
      if (!is_program_of_run()) return withdraw_lone_journal();
      if (!job_is_split_)
        warn(
            "the program made no MPI call and has no instrumented function, so only its run time was "
            "recorded");
    } else if (!has_lost_thread_ && !is_program_of_run() && has_only_watched()) {
      return withdraw_lone_journal();
    }
  } catch (...) {
    return;
  }
  SoloTeam team;
  finish(team, {});
}

}  // namespace tracefold
