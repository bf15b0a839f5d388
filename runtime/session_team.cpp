// What the sessions of a job's ranks do together, at its start and at its end.
#include "format/otf2/writer.hpp"
#include "model/version.hpp"
#include "runtime/clock_sync.hpp"
#include "runtime/filter/exclusions.hpp"
#include "runtime/messages.hpp"
#include "runtime/output.hpp"
#include "runtime/own_work.hpp"
#include "runtime/session.hpp"
#include "runtime/thread_recorder.hpp"

namespace tracefold {
namespace {

Bytes pack_choice(const Settings& settings) {
  ByteWriter out;
  for (const bool flag : {settings.modes.profile, settings.modes.trace, settings.modes.folded,
                          settings.timing.keeps_timestamps})
    out.number(flag ? 1 : 0);
  out.number(settings.timing.bound);
  return out.take();
}

void unpack_choice(ByteSpan bytes, Settings& settings) {
  ByteReader in{bytes};
  for (bool* flag : {&settings.modes.profile, &settings.modes.trace, &settings.modes.folded,
                     &settings.timing.keeps_timestamps})
    *flag = in.number() != 0;
  settings.timing.bound = in.number();
}

}  // namespace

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
    apply_filter_to_new_modules(clock_.now());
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
  const Nanoseconds start = monotonic_now();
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
    agree_on_settings(team);
    if (settings_.modes.any()) {
      agree_on_filter(team);
      if (const auto problem = directory_.create(team)) {
        warn(*problem + "; nothing is recorded");
        const std::scoped_lock lock{settings_mutex_};
        settings_.modes = {};
      }
    }
    warnings_.publish(team);
    if (!settings_.modes.any()) return;
    // Until the end, the manifest says that the run is not complete.
    Definitions unfinished;
    unfinished.run = facts_;
    unfinished.run.complete = false;
    unfinished.run.warnings = warnings_.published();
    if (team.is_root()) write_manifest(unfinished, static_cast<std::size_t>(team.size()), 0);
    if (mpi_thread_ != nullptr) mpi_thread_->hook_meter().time_events(*mpi_thread_);
    first_offset_ = measure_clock_offset(team);
  });
  joining_ = monotonic_now() - start;
  if (!failure && settings_.modes.any()) return true;
  phase_ = Phase::Over;
  FirstFailure{}.attempt([this] { close_threads(); });
  return false;
}

void Session::finish(Team& team, std::span<const Communicator> communicators) noexcept {
  {
    const OwnWork own_work;
    try {
      write_results(team, communicators);
    } catch (const std::exception& error) {
      if (team.is_root())
        FirstFailure{}.attempt([&] { say(std::string{"no results were written: "} + error.what()); });
    }
  }
  tracefold_hook_state.activity = Activity::Deaf;
}

void Session::count_lost_events(Team& team, std::span<ThreadRecorder* const> threads) {
  std::uint64_t lost = 0;
  for (const ThreadRecorder* thread : threads) lost += thread->lost_events();
  reduce(
      team, [&lost](ByteSpan theirs) { lost += ByteReader{theirs}.number(); },
      [&lost] {
        ByteWriter out;
        out.number(lost);
        return out.take();
      });
  if (team.is_root() && lost > 0)
    warn(std::to_string(lost) +
         " enters and exits in signal handlers are missing, because the signal came while an event was being "
         "recorded");
}

Intrusion Session::own_intrusion(std::span<ThreadRecorder* const> threads) {
  const HookCosts costs =
      mpi_thread_ != nullptr ? facts_.hook_costs : threads_.front()->hook_meter().costs(clock_.scale());
  Intrusion intrusion;
  intrusion.mean = intrusion.worst =
      overhead_of(threads, costs, {start_up_ + joining_, joining_}, mpi_thread_);
  if (const Filter* filter = filter_in_use()) intrusion.filter = filter->path();
  return intrusion;
}

void Session::write_results(Team& team, std::span<const Communicator> communicators) {
  if (mpi_thread_ != nullptr) facts_.hook_costs = mpi_thread_->hook_meter().costs(clock_.scale());
  ProcessRecord record{.facts = facts_,
                       .process = {},
                       .communicators = communicators,
                       .counters = counter_names_,
                       .threads = {}};
  FirstFailure failure;
  failure.attempt([&] {
    record.threads = close_threads();
    record.facts.intrusion = own_intrusion(record.threads);
  });
  if (!joined_) first_offset_ = {clock_.start_time(), 0};
  record.process = {host_name(), pid_, first_offset_, measure_clock_offset(team), {}};
  if (!all_agree(team, !failure)) throw Error{"out of memory"};
  const Nanoseconds all_arrived = monotonic_now();

  Settings settings = settings_;
  if (const int reason = spool_.failure(); reason != 0 && !settings.keeps_events()) {
    warn(system_failure("folded events could not be stored during the run, and stayed in memory", reason)
             .what());
  } else if (reason != 0) {
    note_loss(system_failure("events could not be stored during the run, so the trace ends early and a "
                             "folded trace has only histograms",
                             reason)
                  .what());
  }
  settings.timing.keeps_timestamps =
      all_agree(team, settings.timing.keeps_timestamps && spool_.failure() == 0);
  if (!settings.timing.keeps_timestamps) settings.timing.bound = 0;

  count_lost_events(team, record.threads);
  UnifiedRun run = unify(team, record, settings.modes.trace, warnings_);
  if (!joined_) directory_.stage();
  write_outputs(team, settings, directory_.path(), run, warnings_);
  if (!team.is_root()) return;
  write_manifest(run.definitions, run.definitions.processes.size(), monotonic_now() - all_arrived);
  if (!joined_) directory_.unstage();
}

void Session::write_manifest(const Definitions& definitions, std::size_t ranks,
                             Nanoseconds write_time) const noexcept {
  try {
    Manifest manifest{definitions.run,
                      settings_.as_given,
                      {{"tracefold", std::string{kTracefoldVersion}}, {"otf2", otf2::library_version()}},
                      {},
                      ranks,
                      {},
                      definitions.regions,
                      write_time};
    if (!facts_.mpi_library.empty()) manifest.versions["mpi"] = facts_.mpi_library;
    if (counter_source_ != nullptr) manifest.versions["papi"] = counter_source_->version();
    std::int64_t rank = 0;
    for (const Process& process : definitions.processes) manifest.hosts[process.host].push_back(rank++);
    for (const std::string_view name : {kProfileName, kOtf2Name, kFoldedName}) {
      if (std::filesystem::exists(directory_.path() / name)) manifest.files.emplace_back(name);
    }
    tracefold::write_manifest(directory_.path() / kManifestName, manifest);
  } catch (const std::exception& error) {
    // If data was lost as well, the user has had that warning, with the same cause.
    if (definitions.run.complete) FirstFailure{}.attempt([&] { say(error.what()); });
  }
}

}  // namespace tracefold
