// What the sessions of a job's ranks do together at its start.
#include "runtime/filter/exclusions.hpp"
#include "runtime/messages.hpp"
#include "runtime/own_work.hpp"
#include "runtime/recorder/thread_recorder.hpp"
#include "runtime/session/clock_sync.hpp"
#include "runtime/session/session.hpp"

namespace tracefold {

/// A launcher need not pass the environment to other nodes, and ranks that disagreed would hang at the
/// end. So all take rank 0's choice, unless one has begun to record something else.
void Session::agree_on_settings(Team& team) {
  const Bytes wanted = broadcast(team, pack_choice(settings_));
  {
    const std::scoped_lock lock{settings_mutex_};
    if (!settings_in_use_ && phase_ == Phase::Recording) unpack_choice(wanted, settings_);
  }
  if (all_agree(team, pack_choice(settings_) == wanted)) return;
  warn(
      "the ranks have different TRACEFOLD_MODE or TRACEFOLD_TIMING, so only what all of them record is "
      "written; "
      "pass the variables to every rank (with Open MPI: mpirun -x NAME)");
  Settings common;
  unpack_choice(wanted, common);
  common.modes = {all_agree(team, settings_.modes.profile), all_agree(team, settings_.modes.trace),
                  all_agree(team, settings_.modes.folded)};
  common.timing.keeps_timestamps = all_agree(team, settings_.timing.keeps_timestamps);
  const std::scoped_lock lock{settings_mutex_};
  unpack_choice(pack_choice(common), settings_);
}

/// A rank without a filter takes rank 0's, as text, since it may not see the file either.
void Session::agree_on_filter(Team& team) {
  const Filter* own = filter_in_use();
  ByteWriter out;
  if (own != nullptr && team.is_root()) out.texts({own->path(), own->text()});
  const Bytes shared = broadcast(team, out.take());
  if (own == nullptr && shared.empty()) return;
  FirstFailure failure;
  bool is_the_same = false;
  failure.attempt([&] {
    if (shared.empty()) return;
    const std::vector<std::string> theirs = ByteReader{shared}.texts();
    if (own != nullptr) {
      is_the_same = own->text() == theirs[1];
      return;
    }
    use_filter({theirs[0], theirs[1]});
    if (has_finder_) apply_filter_to_new_modules(finder_.look().instrumented, clock_.now());
    const std::scoped_lock lock{settings_mutex_};
    is_the_same = !settings_in_use_;  // Otherwise a drain has already let regions through.
  });
  if (!is_the_same)
    warn(
        "the ranks did not all start with the same TRACEFOLD_FILTER, so some regions are recorded on only "
        "some "
        "ranks; pass the variable to every rank (with Open MPI: mpirun -x NAME)");
}

bool Session::join(Team& team, std::string_view mpi_library) noexcept {
  const OwnWork own_work;
  FirstFailure failure;
  failure.attempt([&] {
    joined_ = true;
    mpi_thread_ = tracefold_hook_state.recorder;
    facts_.mpi_library = mpi_library;
    if (team.size() == 1 && launcher_size() > 1) {
      note_split_job("the launcher started " + std::to_string(launcher_size()) +
                     " processes, but each is a job of its own to " + facts_.mpi_library +
                     "; start the program with that library's mpirun");
    }
    withdraw_lone_journal();
    agree_on_settings(team);
    if (settings_.modes.any()) {
      agree_on_filter(team);
      if (const auto problem = claim_directory(team)) {
        warn(*problem + "; nothing is recorded");
        const std::scoped_lock lock{settings_mutex_};
        settings_.modes = {};
      }
    }
    if (settings_.modes.any()) open_journal(static_cast<std::uint32_t>(team.rank()), true);
    if (settings_.modes.any()) share_out_duties(team);
    warnings_.publish(team);
    if (!settings_.modes.any()) return;
    if (mpi_thread_ != nullptr) mpi_thread_->hook_meter().time_events(*mpi_thread_);
    first_offset_ = measure_clock_offset(team);
    if (journal::Journal* const journal = journal_)
      journal->note(
          journal::joined_note(first_offset_, mpi_thread_ == nullptr ? kNone : mpi_thread_->number()));
  });
  if (!failure && settings_.modes.any()) return true;
  phase_ = Phase::Over;
  FirstFailure{}.attempt([this] { close_threads(); });
  return false;
}

}  // namespace tracefold
